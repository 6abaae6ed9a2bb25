/* The Ethernet ports, and the routes over them. */
#include <maia/hal/nic.h>
#include <maia/hal/transport.h>
#include <stdio.h>

#include "dcp.h"

/* How long the partner may lag, once the switch is there to stand in for it. */
#define PARTNER_GRACE_US 1000U

enum route { PARTNER_ROUTE, SWITCH_ROUTE };

/* The ports that are cabled to one kind of peer. */
struct ports {
    uint32_t mask;
    unsigned count;
    unsigned up;
    unsigned partner;
    maia_unit_t die_with_one_down;
};

static struct ports survey(const struct maia_geometry* geometry, enum maia_port_peer peer) {
    struct ports ports = {0};
    for (unsigned die = 0; die < MAIA_IO_DIES; ++die) {
        for (unsigned port = 0; port < geometry->ports_per_nic; ++port) {
            const struct maia_port_status status = maia_port_status(die, port);
            if (status.peer != peer) {
                continue;
            }
            ports.mask |= maia_route_port(die, port);
            ports.partner = status.partner;
            ++ports.count;
            if (status.up) {
                ++ports.up;
            } else {
                ports.die_with_one_down = maia_io_unit(geometry->xpu, die);
            }
        }
    }
    return ports;
}

void enable_ports(const struct maia_geometry* geometry) {
    for (unsigned die = 0; die < MAIA_IO_DIES; ++die) {
        for (unsigned port = 0; port < geometry->ports_per_nic; ++port) {
            if (maia_port_status(die, port).peer != MAIA_PORT_PEER_NONE) {
                maia_port_enable(die, port);
            }
        }
    }
}

void start_network(const struct maia_geometry* geometry) {
    struct maia_poll poll = maia_poll_for_us(STEP_TIMEOUT_US);
    struct ports switched = survey(geometry, MAIA_PORT_PEER_SWITCH);
    while (switched.up < switched.count) {
        pause_or_fail(&poll, MAIA_BOOT_ERROR_NETWORK, switched.die_with_one_down);
        switched = survey(geometry, MAIA_PORT_PEER_SWITCH);
    }

    /*
     * The host may boot the partner later, or never, so its ports being down is no error. Until
     * they come up, the hardware passes over their route and takes the next.
     */
    poll = maia_poll_for_us(switched.count != 0 ? PARTNER_GRACE_US : STEP_TIMEOUT_US);
    struct ports direct = survey(geometry, MAIA_PORT_PEER_PARTNER);
    while (direct.up < direct.count && maia_poll_again(&poll)) {
        direct = survey(geometry, MAIA_PORT_PEER_PARTNER);
    }

    maia_route_set(PARTNER_ROUTE, direct.partner, direct.partner, direct.mask);
    maia_route_set(SWITCH_ROUTE, 0, geometry->xpus - 1, switched.mask);
    printf("network: %u ports up to the partner, %u to the switch\n", direct.up, switched.up);
}
