"""What firmware sees and does when a memory, a lane, a training or the cooling fails."""

import json
import re

import numpy as np
import pytest
from sdk import build_firmware

SMALL = ("--set", "xpus=1", "--set", "clusters=2", "--set", "tiles_per_cluster=2")
XPU0 = 0x1000 << 42
SRAM = 0x4000_0000
DIE_LINK = 0xFFFF_FFFF

# The unit that reports name for each memory, and the memory's global address.
MEMORIES = {
    "xpu0.hbm1": ("xpu0.mem1", XPU0 + (26 << 37)),
    "xpu0.io1.sram": ("xpu0.io1", XPU0 + (2 << 32) + SRAM),
    "xpu0.cluster1.sram": ("xpu0.cluster1", XPU0 + (2 << 37) + SRAM),
    "xpu0.cluster1.tile1.sram": ("xpu0.cluster1.tile1", XPU0 + (2 << 37) + (2 << 32) + SRAM),
}
HBM1 = MEMORIES["xpu0.hbm1"][1]
STACK = "xpu0.mem1.stack1"


def after(function, delay):
    return {"on_symbol": {"core": "xpu0.dcp", "name": function}, "delay": delay}


FROM_POWER_ON = {}
IN_TRAINING = after("start_hbm", "4300us")
AFTER_THE_BOOT = after("serve_host", "100us")


@pytest.fixture
def suffer(maia_vp, tmp_path):
    """Runs a command with these faults. Gives standard error, the reports, and all statistics."""

    def run(faults, *command, status=0):
        (tmp_path / "c.yaml").write_text(json.dumps({"version": 1, "faults": {"inject": faults}}))
        options = ("--config", "c.yaml", *SMALL, "--stats", "s.json")
        stderr = maia_vp(*(command or ["boot"]), *options, status=status).stderr
        stats = json.loads((tmp_path / "s.json").read_text()) if status != 2 else {}
        keys = ("unit", "fault", "remedy", "detail")
        reports = [tuple(each[key] for key in keys) for each in stats.get("faults_reported", [])]
        return stderr, reports, stats

    return run


@pytest.fixture
def idle(suffer):
    """The reports of an XPU that boots and then has nothing to do."""

    def run(faults, until="12ms"):
        return suffer(faults, "boot", "--pass-on", "never", "--timeout", until, status=4)[1]

    return run


@pytest.fixture
def copy_out(suffer, tmp_path):
    """Copies 256 KiB out of a memory, a word of which has gone bad after it was loaded."""

    def run(memory, bits, *options, status=0, first=""):
        np.save(tmp_path / "a.npy", np.random.default_rng(1).integers(0, 256, 1 << 18, np.uint8))
        (tmp_path / "p.yaml").write_text(f"""
            buffers:
              a: {{at: {memory}, shape: [0x40000], type: u8, load: a.npy}}
              b: {{at: xpu0.hbm0, shape: [0x40000], type: u8, expect: a.npy}}
              spare: {{at: xpu0.io0.sram, shape: [0x40000], type: u8, load: a.npy}}
            queues:
              xpu0.dma: [{first} copy: {{from: a, to: b}}]""")
        start = suffer([], "run", "p.yaml", *options)[2]["program_start_ns"]
        fault = {"kind": "bit_error", "in": memory, "offset": 0x21003, "count": bits}
        return suffer([fault | {"at": f"{start}ns"}], "run", "p.yaml", *options, status=status)

    return run


def on_stack(kind, **fields):
    return {"kind": kind, "in": STACK, **fields}


def of_stack(fault, remedy, value):
    return ("xpu0.mem1", fault, remedy, 1 << 32 | value)


@pytest.mark.parametrize("memory", MEMORIES)
def test_a_flipped_bit_is_corrected_scrubbed_and_reported(copy_out, memory):
    unit, base = MEMORIES[memory]
    assert copy_out(memory, 1)[1] == [(unit, "corrected_error", "scrubbed", base + 0x21000)]


@pytest.mark.parametrize(("spares", "remedy"), [(1, "retired"), (0, "scrubbed")])
def test_two_flipped_bits_in_hbm_are_corrected_and_cost_a_spare_row(copy_out, spares, remedy):
    reports = copy_out("xpu0.hbm1", 2, "--set", f"hbm.spare_rows={spares}")[1]
    assert reports == [("xpu0.mem1", "corrected_error", remedy, HBM1 + 0x21000)]


@pytest.mark.parametrize("memory", MEMORIES)
def test_poison_halts_the_queue_that_reads_it(copy_out, memory):
    unit, base = MEMORIES[memory]
    bits, remedy = (3, "retired") if "hbm" in memory else (2, "none")
    stderr, reports, _ = copy_out(memory, bits, status=1)
    assert "a read met data that ECC could not correct" in stderr
    assert f"poisoned word of {memory}, at offset 0x21000" in stderr
    assert reports == [(unit, "uncorrectable_error", remedy, base + 0x21000)]


def test_poison_that_is_overwritten_does_no_harm(copy_out):
    assert copy_out("xpu0.hbm1", 3, first="copy: {from: spare, to: a},")[1] == []


@pytest.mark.parametrize(("bits", "status"), [(1, 0), (3, 1)])
def test_errors_are_met_alike_without_dmi(copy_out, bits, status):
    runs = [
        copy_out("xpu0.hbm1", bits, "--set", f"simulation.dmi={dmi}", status=status)[2]
        for dmi in ("true", "false")
    ]
    assert runs[0]["faults_reported"]
    for key in ("faults_reported", "simulated_ns", "instructions"):
        assert runs[0][key] == runs[1][key]


def test_poison_is_a_precise_access_fault_for_a_core(suffer, tmp_path):
    source = """int main(void) {
        const uint64_t word = maia_sram_base(maia_self()) + 0x100;
        maia_write64(word, 1);
        for (;;) { maia_read32(word + 4); maia_sleep_us(10); }
    }"""
    core = "xpu0.cluster1.tile1.tcp"
    firmware = f"{core}={build_firmware(tmp_path, 'tcp', source)}"
    memory = "xpu0.cluster1.tile1.sram"
    fault = {"kind": "bit_error", "in": memory, "offset": 0x100, "count": 2, "at": "10ms"}
    stderr = suffer([fault], "boot", "--firmware", firmware, status=1)[0]
    assert f"load access fault at tcp.c:4 (main), mtval {MEMORIES[memory][1] + 0x104:#x}" in stderr


@pytest.mark.parametrize("memory", [*MEMORIES, "xpu0.boot_sram"])
def test_the_scrubber_finds_an_error_that_nobody_reads(idle, memory):
    [(unit, fault, remedy, _)] = idle(
        [{"kind": "bit_error", "in": memory} | AFTER_THE_BOOT], "45ms"
    )
    assert (fault, remedy) == ("corrected_error", "scrubbed")
    assert unit == MEMORIES.get(memory, ["xpu0"])[0]


def test_a_retired_page_is_rid_of_its_bad_row(idle):
    fault = {"kind": "bit_error", "in": "xpu0.hbm1", "offset": 0x400, "count": 2}
    reports = idle([fault | AFTER_THE_BOOT, fault | {"at": "45ms"}], "80ms")
    assert reports == [("xpu0.mem1", "corrected_error", "retired", HBM1 + 0x400)]


@pytest.mark.parametrize("when", [FROM_POWER_ON, IN_TRAINING, AFTER_THE_BOOT])
def test_a_bad_lane_in_each_of_two_channels_is_repaired(idle, when):
    reports = idle([on_stack("bad_lane", index=lane, **when) for lane in (63, 64)])
    assert reports == [of_stack("bad_lane", "repaired", lane) for lane in (63, 64)]


@pytest.mark.parametrize(
    ("when", "words"),
    [(FROM_POWER_ON, "boot failed while starting the HBM"), (AFTER_THE_BOOT, "firmware stopped")],
)
def test_a_second_bad_lane_in_a_channel_stops_the_xpu(suffer, when, words):
    faults = [on_stack("bad_lane", index=64), on_stack("bad_lane", index=127, **when)]
    stderr, reports, _ = suffer(faults, "boot", "--pass-on", "never", status=1)
    assert (
        f"{words}: an HBM stack has a bad lane, and no spare left to repair it (xpu0.mem1)"
        in stderr
    )
    assert reports == [of_stack("bad_lane", "repaired", 64), of_stack("bad_lane", "shut_down", 127)]


TRAINED = [
    (STACK, "xpu0.mem1", 1, "an HBM stack failed its training again and again"),
    ("xpu0.mem1.link", "xpu0.mem1", DIE_LINK, "a die-to-die link did not train"),
    ("xpu0.io1.link", "xpu0.io1", DIE_LINK, "a die-to-die link did not train"),
]


@pytest.mark.parametrize(("path", "unit", "detail", "words"), TRAINED)
def test_training_is_tried_four_times(suffer, path, unit, detail, words):
    retries = 3 * [(unit, "failed_training", "retried", detail)]
    fault = {"kind": "failed_training", "in": path}
    _, reports, stats = suffer([fault | {"count": 3}])
    assert (reports, stats["cores_booted"]) == (retries, 1 + 2 * 3)

    stderr, reports, _ = suffer([fault | {"count": 4}], status=1)
    assert f"{words} ({unit})" in stderr
    assert reports == [*retries, (unit, "failed_training", "shut_down", detail)]


def test_a_hot_stack_is_throttled_until_it_has_cooled(idle):
    assert idle([on_stack("overheating", celsius=100, duration="1ms", **AFTER_THE_BOOT)]) == [
        of_stack("overheating", "throttled", 100),
        of_stack("overheating", "recovered", 55),
    ]


def test_a_throttle_slows_a_program_only_while_it_lasts(suffer, tmp_path):
    (tmp_path / "p.yaml").write_text("""
        buffers: {a: {at: xpu0.hbm1, shape: [0x8000000], type: u8}}
        queues: {xpu0.cluster1.dma: [fill: {to: a, value: 0}]}""")
    cool = suffer([], "run", "p.yaml")[2]
    # Half the time, and twice the refresh.
    slowdown = 2 * (1 - 280 / 3900) / (1 - 560 / 3900)
    for duration, factor in (("1s", slowdown), (f"{cool['program_start_ns'] - 10_000}ns", 1)):
        fault = on_stack("overheating", celsius=90, duration=duration)
        _, reports, hot = suffer([fault], "run", "p.yaml")
        assert reports[0] == of_stack("overheating", "throttled", 90)
        assert hot["program_ns"] == pytest.approx(factor * cool["program_ns"], rel=0.01)


@pytest.mark.parametrize("when", [FROM_POWER_ON, IN_TRAINING, AFTER_THE_BOOT])
def test_a_trip_shuts_the_xpu_down(suffer, when):
    fault = on_stack("overheating", celsius=125, **when)
    stderr, reports, _ = suffer([fault], "boot", "--pass-on", "never", status=1)
    assert "an HBM stack has reached its catastrophic temperature (xpu0.mem1)" in stderr
    assert reports == [of_stack("overheating", "shut_down", 125)]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (on_stack("bad_lane", index=2048), "its lanes are 0 to 2047"),
        (on_stack("overheating", celsius=40), "above its usual 55"),
        ({"kind": "failed_training", "in": "xpu0.io0.link"}, "up out of reset"),
        (
            {"kind": "bit_error", "in": "xpu0.io0.sram", "offset": 96 << 20},
            "last offset is 0x5ffffff",
        ),
        ({"kind": "bit_error", "in": "xpu0.io0.sram", "count": 65}, "1 to 64 bits"),
    ],
)
def test_a_fault_that_cannot_happen_is_refused(suffer, fault, words):
    assert re.search(rf"c\.yaml:1:\d+: error: .*{words}", suffer([fault], status=2)[0])


def test_poison_read_from_another_xpu_halts_the_reader_and_is_reported_by_its_owner(
    maia_vp, tmp_path
):
    (tmp_path / "p.yaml").write_text("""
        buffers:
          a: {at: xpu0.hbm1, shape: [4096], type: u8}
          b: {at: xpu1.hbm0, shape: [4096], type: u8}
        queues: {xpu1.dma: [copy: {from: a, to: b}]}""")
    command = ("run", "p.yaml", *SMALL, "--set", "xpus=2", "--stats", "s.json")
    maia_vp(*command)
    start = json.loads((tmp_path / "s.json").read_text())["program_start_ns"]
    fault = {"kind": "bit_error", "in": "xpu0.hbm1", "offset": 64, "count": 3, "at": f"{start}ns"}
    (tmp_path / "c.yaml").write_text(json.dumps({"version": 1, "faults": {"inject": [fault]}}))
    assert "xpu1.dma" in maia_vp(*command, "--config", "c.yaml", status=1).stderr
    [report] = json.loads((tmp_path / "s.json").read_text())["faults_reported"]
    assert (report["fault"], report["detail"]) == ("uncorrectable_error", HBM1 + 64)


def test_the_seed_places_an_error_that_has_no_offset(suffer):
    def address(seed):
        fault = {"kind": "bit_error", "in": "xpu0.io1.sram"} | AFTER_THE_BOOT
        command = ("boot", "--pass-on", "never", "--timeout", "12ms", "--seed", seed)
        return suffer([fault], *command, status=4)[1][0][3]

    assert address(1) == address(1) != address(2)
