/* The DCP's side of the host interface. */
#ifndef MAIA_HAL_HOST_INTERFACE_H
#define MAIA_HAL_HOST_INTERFACE_H

#include <maia/address.h>
#include <maia/command.h>
#include <maia/regs/host_interface.h>

uint64_t maia_host_registers(void);

/* `events` are bits of INTR_STATE. They raise MAIA_IRQ_HOST, and all others do not. */
void maia_host_enable_interrupts(uint32_t events);

/* Returns the bits of INTR_STATE, having cleared them. */
uint32_t maia_host_take_events(void);

void maia_host_notify(enum maia_vector vector);
void maia_host_set_stage(enum maia_boot_stage stage);
void maia_host_heartbeat(void);

/* `tiles` has a bit for each of the cluster's that is dead but not fused out. */
void maia_host_set_harvested(unsigned cluster, uint32_t tiles);
void maia_host_set_cores_online(unsigned cores_online);

/* The reset comes a moment later. */
void maia_host_reset_xpu(void);

/* Both notify the host. `protocol_version` is 0 for firmware that serves no rings. */
void maia_host_report_ready(unsigned cores_online, unsigned protocol_version);
void maia_host_report_error(enum maia_boot_error error, maia_unit_t unit);

#endif
