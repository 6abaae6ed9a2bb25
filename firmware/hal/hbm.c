#include <maia/hal/hbm.h>
#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/regs/hbm_controller.h>

uint64_t maia_hbm_stack(unsigned region, unsigned stack) {
    return maia_unit_base(maia_memory_unit(maia_self_xpu(), region)) +
           MAIA_HBM_CONTROLLER_OFFSET(stack);
}

void maia_hbm_power(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__CONTROL, MAIA_HBM_CONTROLLER__CONTROL__POWER_bm);
}

void maia_hbm_release_reset(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__CONTROL, MAIA_HBM_CONTROLLER__CONTROL__RELEASE_RESET_bm);
}

void maia_hbm_train(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__CONTROL, MAIA_HBM_CONTROLLER__CONTROL__TRAIN_bm);
}

bool maia_hbm_is_trained(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__STATUS) & MAIA_HBM_CONTROLLER__STATUS__TRAINED_bm;
}

void maia_hbm_initialise(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__CONTROL, MAIA_HBM_CONTROLLER__CONTROL__INITIALISE_bm);
}

bool maia_hbm_is_initialised(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__STATUS) & MAIA_HBM_CONTROLLER__STATUS__INITIALISED_bm;
}

void maia_hbm_enable(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__CONTROL, MAIA_HBM_CONTROLLER__CONTROL__ENABLE_bm);
}
