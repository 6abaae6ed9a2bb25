"""The parts of the HBM driver that the stock firmware does not use."""

from sdk import build_firmware

SOURCE = """
    int main(void) {
        maia_pll_enable(); maia_sleep_us(100);
        maia_device_clock_clusters(1); maia_die_link_enable(maia_memory_link(0));
        maia_sleep_us(100);
        const uint64_t stack = maia_hbm_stack(0, 0), word = maia_hbm_base(0, 0);
        maia_hbm_power(stack); maia_sleep_us(MAIA_HBM_RESET_US);
        maia_hbm_release_reset(stack); maia_sleep_us(MAIA_HBM_SETTLE_US);
        maia_hbm_set_latencies(stack, 30, 20);
        maia_hbm_train(stack); maia_sleep_us(500);
        maia_hbm_initialise(stack); maia_sleep_us(100);
        maia_hbm_enable(stack);
        maia_write32(word, 77);

        maia_hbm_enter_self_refresh(stack); maia_sleep_us(1000);
        maia_hbm_leave_self_refresh(stack);
        while (maia_hbm_is_in_self_refresh(stack)) {}
        printf("%u of %u MiB, mode %x\\n", maia_read32(word), maia_hbm_size_mib(stack),
               maia_read32(stack + MAIA_HBM_CONTROLLER__MODE));
        maia_hbm_enter_self_refresh(stack);
        return maia_read32(word);
    }"""


def test_self_refresh_keeps_data_and_refuses_accesses(maia_vp, tmp_path):
    options = ("--set", "xpus=1", "--set", "hbm.stacks_per_region=1")
    elf = build_firmware(tmp_path, "dcp", SOURCE)
    run = maia_vp("boot", *options, "--firmware", f"dcp={elf}", status=1)
    assert f"77 of {36 * 1024} MiB, mode {20 << 16 | 30:x}" in run.stdout
    assert "read HBM while xpu0.mem0.stack0 was in self-refresh" in run.stderr
