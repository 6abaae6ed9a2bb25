"""Lockstep finds no difference in our RTL, and finds each planted bug where it first shows."""

import json
import os
import re
import runpy
import subprocess
import sys

import pytest
from pywellen import Waveform
from rtl_traffic import ONE_XPU, PORTS, PROGRAMS, build_traffic, compared, replacing
from tool import BUILD, ROOT

SEEDS = range(int(os.environ.get("MAIA_LOCKSTEP_SEEDS", "2")))
STOCK = BUILD / "share/maia-vp/rtl"
PLANTER = runpy.run_path(str(ROOT / "tests/models/rtl/plant_bugs.py"))
DESTINATION = 0x40_0000_4001_0000


@pytest.fixture(scope="module")
def directed(tmp_path_factory):
    return build_traffic(tmp_path_factory.mktemp("directed"), "directed")


def with_bug(block, number):
    library = BUILD / f"tests/buggy_{block}.so"
    return *ONE_XPU, *replacing(f"xpu0.{block}", block, library, tie={"bug": number})


def line_of(comment):
    lines = (PROGRAMS / "directed.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {comment} */" in line)


def test_boot_passes_and_keeps_its_timing(maia_vp):
    run = maia_vp("boot", "--lockstep", "xpu0.cluster0.tile0.sync")
    assert compared(run.stderr)[0] > 0
    assert run.stdout == maia_vp("boot").stdout


@pytest.mark.parametrize("example", ["transpose", "ring", "barrier"])
def test_example_passes_with_every_block_of_the_device_level_and_a_cluster(
    maia_vp, tmp_path, example
):
    subprocess.run([sys.executable, ROOT / "examples/prepare.py", tmp_path], check=True)
    paths = ["xpu*.dma", "xpu*.sync", "xpu0.cluster0.dma", "xpu0.cluster0.sync", "xpu0.io0.dma"]
    options = [f"--lockstep={path}" for path in [*paths, "xpu0.cluster0.tile3.dma"]]
    run = maia_vp("run", f"{example}.yaml", *options)
    assert min(compared(run.stderr)) > 10


@pytest.mark.parametrize("seed", SEEDS)
def test_random_accesses_to_the_synchronizer_agree(maia_vp, tmp_path, seed):
    elf = build_traffic(tmp_path, "random_sync", SEED=seed)
    run = maia_vp("run", elf, *ONE_XPU, "--lockstep", "xpu0.sync")
    accesses, _, changes = compared(run.stderr)
    assert accesses > 5000
    assert changes > 1000
    assert "depended on timing" not in run.stderr


@pytest.mark.parametrize("disturb", [0, 1], ids=["undisturbed", "flushed and cancelled"])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_descriptors_agree(maia_vp, tmp_path, seed, disturb):
    elf = build_traffic(tmp_path, "random_dma", SEED=seed, DISTURB=disturb)
    # A slow model is mostly at work when it is disturbed, and is behind the RTL instead of ahead.
    slow = ["--set=device.dma.bandwidth=500MB/s"] if disturb else []
    run = maia_vp("run", elf, *ONE_XPU, *slow, "--lockstep=xpu0.dma", "--lockstep=xpu0.sync")
    accesses, written, _ = compared(run.stderr)
    assert accesses > 2000
    assert written > 30_000


def test_random_descriptors_agree_when_the_bus_stalls(maia_vp, tmp_path):
    elf = build_traffic(tmp_path, "random_dma", SEED=100)
    slow = replacing("xpu0.dma", "dma", STOCK / "maia_dma_rtl.so", stress={"stalls": 0.5})
    run = maia_vp("run", elf, *ONE_XPU, *slow, "--lockstep", "xpu0.dma")
    assert compared(run.stderr)[1] > 100_000


@pytest.mark.parametrize("block", ["sync", "dma"])
def test_copy_with_no_bug_chosen_passes(maia_vp, directed, block):
    run = maia_vp("run", directed, *with_bug(block, 0), "--lockstep", f"xpu0.{block}")
    assert compared(run.stderr)[0] > 4


def dma_write(size, offset, tag):
    address = DESTINATION + offset
    return f"the RTL's write of {size} bytes at {address:#x}, for the descriptor tagged {tag}"


# The transaction, what the model does, what the RTL does, and the comment on the firmware's line.
# The source's bytes count from 1.
FINDINGS = {
    "take_off_by_one": ("the write of 0x00000001 to TAKE[5]", "success", "a bus error", "take all"),
    "lost_wake": ("an output", "sends 5 on wake_tdata", "does not", "second signal"),
    "narrow_take": ("the read of COUNT[7]", "0x0001ffff", "0x0000ffff", "wide count"),
    "threshold_off_by_one": ("an output", "raises its interrupt", "does not", "threshold"),
    "party_left_out": ("an output", "sends 22 on wake_tdata", "does not", "barrier"),
    "extra_strobe": (
        *(dma_write(101, 0x1000, 2), "leaves those bytes alone"),
        *(f"writes 1 byte at {DESTINATION + 0x1000 + 100:#x}: 00", "doorbell"),
    ),
    "misaligned_source": (dma_write(100, 0x1000, 2), "04 05 06 07", "00 00 00 04", "doorbell"),
    "row_left_out": (
        "a signal, for the descriptor tagged 3",
        f"first writes 64 bytes at {DESTINATION + 0x2300:#x}: {1 + 0x300 % 251:02x}",
        *("writes 0x00000001 to xpu0.sync.ADD[30] before that", "doorbell"),
    ),
    "lost_signal": (
        *("a signal, for the descriptor tagged 3", "writes 0x00000002 to xpu0.sync.ADD[31]"),
        *("writes 0x00000003 to xpu0.sync.ADD[32]", "doorbell"),
    ),
    "early_completion": (
        *("an interrupt", "raises its interrupt after its last write"),
        *("raised it before that write", "doorbell"),
    ),
    "lost_key": (
        f"the read of 61 bytes at {DESTINATION - 0x10000 + 3:#x}, for the descriptor tagged 2",
        *("context 0, key 0x1234", "context 0, key 0x0", "doorbell"),
    ),
}


@pytest.mark.parametrize("bug", PLANTER["BUGS"])
def test_planted_bug_is_caught_where_it_first_shows(maia_vp, directed, bug):
    block = PLANTER["BUGS"][bug][0]
    transaction, model, rtl, comment = FINDINGS[bug]
    options = *with_bug(block, PLANTER["number_of"](bug)), "--lockstep", f"xpu0.{block}"
    lines = maia_vp("run", directed, *options, status=3).stderr.splitlines()
    assert lines[0].endswith(f" xpu0.{block}: the RTL differs from its model at {transaction}")
    assert lines[1].startswith(f"  model: {model}")
    assert lines[2].startswith(f"  RTL:   {rtl}")
    assert f"from xpu0.dcp at directed.c:{line_of(comment)} (" in lines[3]


@pytest.mark.parametrize("bug", PLANTER["BUGS"])
def test_random_traffic_also_finds_the_planted_bug(maia_vp, tmp_path, bug):
    block = PLANTER["BUGS"][bug][0]
    options = *with_bug(block, PLANTER["number_of"](bug)), "--lockstep", f"xpu0.{block}"
    run = maia_vp("run", build_traffic(tmp_path, f"random_{block}"), *options, status=3)
    # A strobe beyond a narrow beat breaks the protocol before it can write anything.
    assert re.search("differs from its model|axi_wstrb is", run.stderr)


def test_waveform_holds_the_wrong_value_and_replaces_no_file(maia_vp, tmp_path, directed):
    mine = tmp_path / "xpu0.sync.fst"
    mine.write_text("mine")
    options = *with_bug("sync", PLANTER["number_of"]("narrow_take")), "--lockstep", "xpu0.sync"
    assert "are in xpu0.sync-2.fst" in maia_vp("run", directed, *options, status=3).stderr
    assert mine.read_text() == "mine"

    waves = Waveform(str(tmp_path / "xpu0.sync-2.fst"))
    top = "xpu0.sync.lockstep.rtl"
    assert 0xFFFF in dict(waves[f"{top}.apb_prdata"].signal).values()
    assert 0x20000 in dict(waves[f"{top}.maia_sync.count"].signal).values()


def test_waveform_holds_the_access_that_a_block_with_no_idle_output_failed_to_act_on(
    maia_vp, tmp_path, directed
):
    plugin = {
        **{key: value for key, value in PORTS["sync"].items() if key != "idle"},
        "library": str(BUILD / "tests/buggy_sync.so"),
        "replaces": "xpu0.sync",
        "tie": {"bug": PLANTER["number_of"]("lost_wake")},
        "timeout_cycles": 10_000,
    }
    options = "--set", f"plugins={json.dumps({'mine': plugin})}", "--lockstep=xpu0.sync"
    assert "sends 5 on wake_tdata" in maia_vp("run", directed, *ONE_XPU, *options, status=3).stderr

    waves = Waveform(str(tmp_path / "xpu0.sync.fst"))
    clock, selected = (
        [time for time, value in waves[f"xpu0.sync.lockstep.rtl.{port}"].signal if value == 1]
        for port in ("clk", "apb_psel")
    )
    period = clock[-1] - clock[-2]
    assert clock[-1] - selected[-1] > 9000 * period
    assert sum(abs(time - selected[-1]) < 400 * period for time in clock) > 700
    assert len(clock) <= 2002


def test_rtl_can_be_the_reference_for_other_rtl(maia_vp, directed):
    def run(number, status):
        reference = {"library": str(STOCK / "maia_dma_rtl.so"), **PORTS["dma"]}
        library = BUILD / "tests/buggy_dma.so"
        pair = replacing("xpu0.dma", "dma", library, tie={"bug": number}, reference=reference)
        return maia_vp("run", directed, *ONE_XPU, *pair, "--lockstep=xpu0.dma", status=status)

    assert compared(run(0, 0).stderr)[1] == 128 + 100 + 4 * 64 + 3 * 4 + 0x1000
    assert "ADD[31]" in run(PLANTER["number_of"]("lost_signal"), 3).stderr


@pytest.mark.parametrize("option", ["--lockstep", "--rtl"])
def test_blocks_start_afresh_when_their_xpu_is_reset(maia_vp, option):
    hung = "faults.inject=[{kind: hung_engine, in: xpu0.io0.dma, count: 2}]"
    blocks = [f"{option}={path}" for path in ("xpu0.dma", "xpu0.sync", "xpu0.cluster0.dma")]
    run = maia_vp("boot", "--set", "xpus=1", "--set", hung, *blocks)
    assert "xpu0: reset by" in run.stderr
    assert option == "--rtl" or compared(run.stderr)[1] > 0


def test_model_that_runs_too_far_ahead_ends_the_run_at_the_limit(maia_vp, tmp_path):
    (tmp_path / "program.yaml").write_text(
        """
        version: 1
        buffers:
          a: {at: xpu0.hbm0, shape: [1073741824], type: u8}
        queues:
          xpu0.dma:
            - fill: {to: a, value: 0}
        """
    )
    run = maia_vp("run", "program.yaml", *ONE_XPU, "--lockstep=xpu0.dma", status=3)
    assert "lockstep's log has passed 512 MiB" in run.stderr
