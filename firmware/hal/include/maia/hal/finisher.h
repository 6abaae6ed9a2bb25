/* The test finisher, which ends a simulation. */
#ifndef MAIA_HAL_FINISHER_H
#define MAIA_HAL_FINISHER_H

#include <maia/address.h>
#include <maia/mmio.h>
#include <maia/regs/finisher.h>

/* Code 0 is success. */
static inline void maia_finish(uint32_t code) {
    const uint32_t action = code == 0 ? MAIA_FINISH_PASS : MAIA_FINISH_FAIL;
    maia_write32(MAIA_FINISHER_BASE + MAIA_FINISHER__FINISH,
                 MAIA_FIELD_PUT(MAIA_FINISHER__FINISH__ACTION, action) |
                     MAIA_FIELD_PUT(MAIA_FINISHER__FINISH__CODE, code));
}

#endif
