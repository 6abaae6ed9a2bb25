/* Bare metal, on any core: maia-vp run hello.elf [--on xpu1.cluster2.tile3.tcp] */
#include <maia/hal/identity.h>
#include <stdio.h>

int main(void) {
    const maia_unit_t self = maia_self();
    printf("Hello from xpu%u", maia_unit_xpu(self));
    switch (maia_unit_level(self)) {
        case MAIA_LEVEL_DEVICE: printf(".dcp\n"); break;
        case MAIA_LEVEL_CLUSTER: printf(".cluster%u.ccp\n", maia_unit_cluster(self)); break;
        case MAIA_LEVEL_TILE:
            printf(".cluster%u.tile%u.tcp\n", maia_unit_cluster(self), maia_unit_tile(self));
            break;
    }
    return 0;
}
