#ifndef MAIA_RUNTIME_REPORT_H
#define MAIA_RUNTIME_REPORT_H

#include <maia/address.h>
#include <maia/report.h>

/* Tells the host of a fault. It works on any processor, during the boot too, and never waits. */
void maia_report(enum maia_fault fault, enum maia_remedy remedy, maia_unit_t unit, uint64_t detail);

#endif
