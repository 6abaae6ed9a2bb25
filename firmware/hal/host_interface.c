#include <maia/hal/host_interface.h>
#include <maia/hal/identity.h>
#include <maia/mmio.h>

uint64_t maia_host_registers(void) {
    return maia_unit_base(maia_io_unit(maia_self_xpu(), 0)) + MAIA_HOST_INTERFACE_OFFSET;
}

void maia_host_enable_interrupts(uint32_t events) {
    maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__INTR_ENABLE, events);
}

uint32_t maia_host_take_events(void) {
    const uint64_t state = maia_host_registers() + MAIA_HOST_INTERFACE__INTR_STATE;
    const uint32_t events = maia_read32(state);
    maia_write32(state, events);
    return events;
}

void maia_host_notify(enum maia_vector vector) {
    maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__NOTIFY, vector);
}

void maia_host_set_stage(enum maia_boot_stage stage) {
    maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__BOOT_STAGE, stage);
}

void maia_host_heartbeat(void) {
    const uint64_t heartbeat = maia_host_registers() + MAIA_HOST_INTERFACE__HEARTBEAT;
    maia_write32(heartbeat, maia_read32(heartbeat) + 1);
}

void maia_host_set_harvested(unsigned cluster, uint32_t tiles) {
    maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__HARVESTED(cluster), tiles);
}

void maia_host_set_cores_online(unsigned cores_online) {
    maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__CORES_ONLINE, cores_online);
}

void maia_host_reset_xpu(void) {
    maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__RESET,
                 MAIA_HOST_INTERFACE__RESET__XPU_bm);
}

void maia_host_report_ready(unsigned cores_online, unsigned protocol_version) {
    maia_host_set_cores_online(cores_online);
    maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__PROTOCOL_VERSION, protocol_version);
    maia_host_set_stage(MAIA_BOOT_STAGE_READY);
    maia_host_notify(MAIA_VECTOR_STATUS);
}

void maia_host_report_error(enum maia_boot_error error, maia_unit_t unit) {
    maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__ERROR_DETAIL, unit);
    maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__BOOT_ERROR, error);
    maia_host_notify(MAIA_VECTOR_STATUS);
}
