/* The routes to other XPUs, and the keys that admit their requests. */
#ifndef MAIA_HAL_TRANSPORT_H
#define MAIA_HAL_TRANSPORT_H

#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/regs/nic.h>
#include <maia/regs/transport.h>

static inline uint64_t maia_transport_registers(void) {
    return maia_xpu_base(maia_self_xpu()) + MAIA_TRANSPORT_OFFSET;
}

/* A port's bit in a route. */
static inline uint32_t maia_route_port(unsigned die, unsigned port) {
    return 1U << (die * MAIA_NIC__PORT__CONTROL_COUNT + port);
}

/* The first route that matches and has a port up is taken. */
static inline void maia_route_set(unsigned route, unsigned first_xpu, unsigned last_xpu,
                                  uint32_t ports) {
    const uint64_t transport = maia_transport_registers();
    maia_write32(transport + MAIA_TRANSPORT__ROUTE__XPUS(route),
                 MAIA_FIELD_PUT(MAIA_TRANSPORT__ROUTEX__XPUS__FIRST, first_xpu) |
                     MAIA_FIELD_PUT(MAIA_TRANSPORT__ROUTEX__XPUS__LAST, last_xpu));
    maia_write32(transport + MAIA_TRANSPORT__ROUTE__PORTS(route), ports);
}

/* Lets requests that carry `key` use these addresses. `rights` are bits of KEY_RIGHTS. */
static inline void maia_key_set(unsigned entry, uint32_t key, uint64_t first, uint64_t last,
                                uint32_t rights) {
    const uint64_t transport = maia_transport_registers();
    maia_write32(transport + MAIA_TRANSPORT__KEY__RIGHTS(entry), 0);
    maia_write32(transport + MAIA_TRANSPORT__KEY__SECRET(entry), key);
    maia_write64(transport + MAIA_TRANSPORT__KEY__FIRST(entry), first);
    maia_write64(transport + MAIA_TRANSPORT__KEY__LAST(entry), last);
    maia_write32(transport + MAIA_TRANSPORT__KEY__RIGHTS(entry), rights);
}

/* For this XPU's processors, and for its descriptors that name no key. */
static inline void maia_key_set_default(uint32_t key) {
    maia_write32(maia_transport_registers() + MAIA_TRANSPORT__DEFAULT_KEY, key);
}

/* Marks the requests that this XPU has made so far. */
static inline void maia_transport_mark(void) {
    maia_write32(maia_transport_registers() + MAIA_TRANSPORT__MARK, 0);
}

/* Whether none of the marked requests can land any more. */
static inline bool maia_transport_has_settled(void) {
    return maia_read32(maia_transport_registers() + MAIA_TRANSPORT__MARKED) &
           MAIA_TRANSPORT__MARKED__SETTLED_bm;
}

#endif
