"""The whole boot, with the stock firmware and with firmware that goes wrong."""

import json
import re

import pytest
from sdk import STOCK, build_firmware

ONE_XPU = ("--set", "xpus=1")
TILE = "xpu1.cluster2.tile5.tcp"
SERVE = "static struct maia_service s; maia_service_open(&s); maia_service_run(&s);"
PROGRAM = """
    version: 1
    buffers:
      a: {at: xpu0.hbm0, shape: [64], type: u8}
      b: {at: xpu0.hbm1, shape: [64], type: u8}
    queues:
      xpu0.dma:
        - copy: {from: a, to: b}
"""


@pytest.fixture
def stats(maia_vp, tmp_path):
    def boot(*options):
        maia_vp("boot", "--stats", "stats.json", *options)
        return json.loads((tmp_path / "stats.json").read_text())

    return boot


@pytest.fixture
def replaced(tmp_path):
    """The option that gives a role or a core a `main` with this body."""

    def option(target, body):
        source = f"int main(void) {{{body}\n}}"
        return "--firmware", f"{target}={build_firmware(tmp_path, target[-3:], source)}"

    return option


def settings(**values):
    return [word for key, value in values.items() for word in ("--set", f"{key}={value}")]


def test_all_212_processors_boot_quickly_and_cheaply(stats):
    result = stats()
    assert result["cores_booted"] == 4 * (1 + 4 + 4 * 12)
    assert 4_200_000 < result["simulated_ns"] < 8_000_000  # The HBM alone needs 4.2 ms.
    assert result["instructions"] < 10_000_000


@pytest.mark.parametrize(
    ("xpus", "clusters", "tiles"), [(1, 4, 12), (2, 4, 12), (3, 4, 12), (2, 1, 1), (1, 3, 31)]
)
def test_other_geometries_boot(stats, xpus, clusters, tiles):
    result = stats(*settings(xpus=xpus, clusters=clusters, tiles_per_cluster=tiles))
    assert result["cores_booted"] == xpus * (1 + clusters * (1 + tiles))


@pytest.mark.parametrize(("xpu", "partner_ports"), [(0, 16), (1, 16), (2, 0)])
def test_a_dcp_reports_the_ports_that_it_has(maia_vp, tmp_path, xpu, partner_ports):
    maia_vp("boot", *settings(xpus=3), "--console", f"xpu{xpu}.dcp=log")
    log = (tmp_path / "log").read_text()
    assert f"network: {partner_ports} ports up to the partner, 16 to the switch" in log


def test_ccps_and_tcps_boot_in_silence(maia_vp, tmp_path):
    maia_vp("boot", "--console", "xpu*.cluster*.ccp=ccp", "--console", "xpu*.*.*.tcp=tcp")
    assert (tmp_path / "ccp").read_text() + (tmp_path / "tcp").read_text() == ""


def test_an_xpu_boots_whose_partner_never_enables_its_ports(stats, replaced):
    idle = replaced("xpu1.dcp", "maia_host_report_ready(1, 0); maia_halt();")
    result = stats(*settings(xpus=2), *idle)
    assert result["cores_booted"] == 53 + 1
    assert result["faults_reported"] == []


def test_a_booted_node_feeds_its_watchdog_for_a_second(maia_vp):
    run = maia_vp("boot", *ONE_XPU, "--pass-on", "never printed", "--timeout", "1s", status=4)
    assert "watchdog" not in run.stderr


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("pll.lock_time", "while starting the clocks: the PLL did not lock"),
        ("die_link.training_time", "a die-to-die link did not train (xpu0.mem0)"),
        (
            "hbm.initialisation_time",
            "while starting the HBM: an HBM stack did not start (xpu0.mem0)",
        ),
        ("nic.port.training_time", "a network port did not come up (xpu0.io0)"),
    ],
)
def test_hardware_that_takes_too_long_fails_the_boot(maia_vp, key, words):
    assert words in maia_vp("boot", *ONE_XPU, "--set", f"{key}=90ms", status=1).stderr


def test_only_the_cores_named_run_a_replaced_image(maia_vp, replaced):
    run = maia_vp(
        "boot",
        *replaced("xpu*.cluster2.tile5.tcp", f'puts("mine"); {SERVE}'),
        "--console",
        "xpu*.*.*.tcp=stdio",
    )
    speakers = sorted(re.findall(r"(xpu\S+\.tcp)\b.*mine", run.stdout))
    assert speakers == [f"xpu{xpu}.cluster2.tile5.tcp" for xpu in range(4)]


def test_a_cores_own_image_wins_over_its_roles_whatever_the_order(stats, replaced):
    options = ("--firmware", f"xpu0.*.*.tcp={STOCK / 'tcp.elf'}", *replaced("tcp", "maia_halt();"))
    assert stats(*ONE_XPU, *options)["cores_booted"] == 53


def test_memory_beyond_a_segments_file_size_is_zeroed_over_old_contents(maia_vp, tmp_path):
    """The CCP dirties a TCP's RAM, and then loads a program that does not clear its own."""
    ccp = """
        #include <maia/runtime/loader.h>
        static struct maia_descriptor ring;
        int main(void) {
            const maia_unit_t tile = maia_tile_unit(0, 0, 0);
            const struct maia_image_segment segment = {
                MAIA_LEVEL_TILE, MAIA_IMAGE_ANY_CORE, MAIA_RAM_BASE, MAIA_RAM_BASE, 0, 4, 7};
            const struct maia_image image = {maia_sram_base(maia_device_unit(0)), &segment, 1};
            struct maia_queue dma;
            maia_queue_open(&dma, maia_dma_queue(maia_self()), &ring, 1);
            maia_cluster_enable_tiles(maia_self(), 1);
            maia_write64(maia_unit_base(tile) + MAIA_RAM_OFFSET, UINT64_MAX);
            maia_load_program(&dma, &image, tile);
            printf("%lx\\n", maia_read64(maia_unit_base(tile) + MAIA_RAM_OFFSET));
            maia_halt();
        }"""
    elf = build_firmware(tmp_path, "ccp", ccp)
    expected = (b"MAIA" + bytes(3) + b"\xff")[::-1].hex()
    maia_vp("boot", *ONE_XPU, "--firmware", f"xpu0.cluster0.ccp={elf}", "--pass-on", expected)


def test_skipping_hbm_training_names_core_line_register_and_step(maia_vp, replaced):
    body = """
        maia_pll_enable(); maia_sleep_us(100); maia_device_clock_clusters(0xf);
        maia_die_link_enable(maia_memory_link(2)); maia_sleep_us(100);
        const uint64_t stack = maia_hbm_stack(2, 1);
        maia_hbm_power(stack); maia_sleep_us(MAIA_HBM_RESET_US);
        maia_hbm_release_reset(stack); maia_sleep_us(MAIA_HBM_SETTLE_US);
        maia_hbm_initialise(stack);"""
    stderr = maia_vp("boot", *replaced("xpu1.dcp", body), status=1).stderr
    assert re.search(r"xpu1\.dcp at dcp\.c:7 \(main\).*xpu1\.mem2\.stack1\.CONTROL", stderr)
    assert "train" in stderr
    assert "xpu1: boot failed while starting the DCP firmware: firmware took a trap" in stderr


def test_using_hbm_that_was_never_started_names_the_line(maia_vp, replaced):
    body = """
        maia_pll_enable(); maia_sleep_us(100); maia_device_clock_clusters(1);
        maia_die_link_enable(maia_memory_link(0)); maia_sleep_us(100);
        maia_write64(maia_hbm_base(0, 0), 1);"""
    stderr = maia_vp("boot", *ONE_XPU, *replaced("dcp", body), status=1).stderr
    assert re.search(
        r"xpu0\.dcp at dcp\.c:4 \(main\): wrote HBM before xpu0\.mem0\.stack0 was trained", stderr
    )


@pytest.mark.parametrize("core", ["xpu1.dcp", "xpu1.cluster2.ccp", TILE])
def test_a_crash_is_printed_logged_and_reported_to_the_host(maia_vp, replaced, tmp_path, core):
    crash = replaced(core, "\nmaia_write32(0x1234, 0);")
    stderr = maia_vp("boot", *crash, "--console", f"{core}=log", status=1).stderr
    assert f"firmware took a trap that it cannot handle ({core})" in stderr
    assert f"crash log has store access fault at {core[-3:]}.c:2 (main), mtval 0x1234" in stderr
    assert re.search("crash: mcause 0x7 mepc 0x8000.* mtval 0x1234", (tmp_path / "log").read_text())


def test_the_rom_reports_a_trap_in_a_program_that_has_no_handler(maia_vp, build):
    elf = build(".global _start\n_start: li sp, 0\nli gp, 0\nunimp\n", "bare.S")
    stderr = maia_vp("boot", *ONE_XPU, "--firmware", f"dcp={elf}", status=1).stderr
    assert "crash log has illegal instruction at bare.S:4" in stderr


def test_a_crash_after_the_boot_is_reported_too(maia_vp, replaced):
    late = replaced(TILE, 'maia_check_in(0); maia_sleep_us(3000); __asm__("ebreak");')
    stderr = maia_vp("boot", *late, "--pass-on", "never printed", status=1).stderr
    assert f"xpu1: firmware stopped: firmware took a trap that it cannot handle ({TILE})" in stderr


def test_a_tcp_in_a_trap_loop_is_diagnosed(maia_vp, replaced):
    looping = replaced(TILE, 'MAIA_CSR_WRITE(mtvec, 0);\n__asm__("unimp");')
    stderr = maia_vp("boot", *looping, status=3).stderr
    assert f"{TILE} at tcp.c:2 (main): trap loop" in stderr


@pytest.mark.parametrize("core", ["xpu1.cluster2.ccp", TILE])
def test_a_processor_that_never_checks_in_is_named(maia_vp, replaced, core):
    stderr = maia_vp("boot", *replaced(core, "maia_halt();"), status=1).stderr
    cause = f"a processor did not check in ({core})"
    assert f"xpu1: boot failed while starting the CCPs and TCPs: {cause}" in stderr


def test_a_ccp_that_leaves_its_tiles_off_gets_the_first_named(maia_vp, replaced):
    stderr = maia_vp("boot", *ONE_XPU, *replaced("xpu0.cluster3.ccp", SERVE), status=1).stderr
    assert "did not check in (xpu0.cluster3.tile0.tcp)" in stderr


def test_a_watchdog_reset_in_mid_boot_is_reported_once(maia_vp, replaced):
    hung = replaced("xpu2.dcp", "maia_watchdog_start(500); maia_halt();")
    stderr = maia_vp("boot", *hung, status=1).stderr
    assert stderr.count("xpu2: boot failed: the XPU was reset by the watchdog") == 1


def test_the_watchdogs_bark_shows_where_firmware_hangs(maia_vp, replaced):
    hung = replaced(
        "dcp", "maia_watchdog_start(500); maia_trap_on(MAIA_IRQ_WATCHDOG);\nfor (;;) {}"
    )
    stderr = maia_vp("boot", *ONE_XPU, *hung, status=1).stderr
    assert "firmware stopped feeding the watchdog (xpu0.dcp)" in stderr
    assert "external interrupt at dcp.c:2 (main)" in stderr


def test_a_boot_that_takes_too_long_says_where_each_xpu_stands(maia_vp, replaced):
    stuck = replaced("xpu2.dcp", "maia_host_set_stage(MAIA_BOOT_STAGE_HBM); maia_halt();")
    stderr = maia_vp("boot", *stuck, status=1).stderr
    assert "after 100 ms (host.boot_timeout)" in stderr
    assert "  xpu0: ready\n  xpu1: ready\n  xpu2: starting the HBM\n  xpu3: ready" in stderr


def test_ready_without_an_interrupt_is_explained(maia_vp, replaced):
    mute = replaced("dcp", "maia_host_set_stage(MAIA_BOOT_STAGE_READY); maia_halt();")
    assert "has not said so through NOTIFY" in maia_vp("boot", *ONE_XPU, *mute, status=1).stderr


@pytest.mark.parametrize(
    ("version", "words"),
    [(0, "takes no commands"), (9, "speaks another protocol"), (1, "HEARTBEAT stands still")],
)
def test_a_program_needs_firmware_that_serves_the_rings(
    maia_vp, replaced, tmp_path, version, words
):
    (tmp_path / "program.yaml").write_text(PROGRAM)
    deaf = replaced("dcp", f"maia_host_report_ready(1, {version}); maia_halt();")
    assert words in maia_vp("run", "program.yaml", *ONE_XPU, *deaf, status=1).stderr


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        (["dcp"], "is not ROLE=FILE.elf"),
        (["dcp="], "is not ROLE=FILE.elf"),
        (["dpc={stock}/dcp.elf"], "'dpc' is neither a role nor a core"),
        (["xpu9.dcp={stock}/dcp.elf"], "xpu9.dcp"),
        (["dcp=absent.elf"], "absent.elf"),
        (["dcp={stock}/maia.img"], "not an ELF"),
        (["dcp={stock}/rom.elf"], "the RAM of a dcp"),
        (["rom={stock}/dcp.elf"], "the ROM"),
        (["image=absent.img"], "absent.img"),
        (["image={stock}/maia.img", "tcp={stock}/tcp.elf"], "passed on as it is"),
    ],
)
def test_a_bad_choice_of_firmware_is_bad_input(maia_vp, choices, words):
    options = [word for choice in choices for word in ("--firmware", choice.format(stock=STOCK))]
    assert words in maia_vp("boot", *options, status=2).stderr


def test_a_program_too_large_for_its_role_is_bad_input_until_the_ram_grows(maia_vp, tmp_path):
    source = f"volatile char big[300 << 10]; int main(void) {{ big[sizeof big - 1] = 1; {SERVE} }}"
    elf = build_firmware(tmp_path, "tcp", source, "-Wl,--defsym=__ram_size=512K")
    options = ("boot", *ONE_XPU, "--firmware", f"tcp={elf}")
    assert "tcp.ram.size" in maia_vp(*options, status=2).stderr
    maia_vp(*options, "--set", "tcp.ram.size=512KiB")


def test_serve_is_refused_without_an_application(maia_vp):
    assert "this command is for libmaia" in maia_vp("serve", status=2).stderr
