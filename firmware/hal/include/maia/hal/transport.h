/* The routes to other XPUs. The first that matches and has a port up is taken. */
#ifndef MAIA_HAL_TRANSPORT_H
#define MAIA_HAL_TRANSPORT_H

#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/regs/nic.h>
#include <maia/regs/transport.h>

/* A port's bit in a route. */
static inline uint32_t maia_route_port(unsigned die, unsigned port) {
    return 1U << (die * MAIA_NIC__PORT__CONTROL_COUNT + port);
}

static inline void maia_route_set(unsigned route, unsigned first_xpu, unsigned last_xpu,
                                  uint32_t ports) {
    const uint64_t transport = maia_xpu_base(maia_self_xpu()) + MAIA_TRANSPORT_OFFSET;
    maia_write32(transport + MAIA_TRANSPORT__ROUTE__XPUS(route),
                 MAIA_FIELD_PUT(MAIA_TRANSPORT__ROUTEX__XPUS__FIRST, first_xpu) |
                     MAIA_FIELD_PUT(MAIA_TRANSPORT__ROUTEX__XPUS__LAST, last_xpu));
    maia_write32(transport + MAIA_TRANSPORT__ROUTE__PORTS(route), ports);
}

#endif
