"""--trace and --register-log."""

import csv
import json
from itertools import pairwise

import pytest
from perfetto_trace import read_timeline
from tool import ROOT, run_tool

SMALL = ("--set", "xpus=2", "--set", "clusters=1", "--set", "tiles_per_cluster=2")
ONE = ("--set", "xpus=1", "--set", "clusters=1", "--set", "tiles_per_cluster=2")
TILES = [f"xpu0.cluster0.tile{number}.dma" for number in range(2)]
SIZE = 1 << 18

# One signal for two waiters, two signals for one waiter, and a signal to another XPU.
RELAY = f"""
buffers:
  here: {{at: xpu0.hbm0, shape: [{SIZE}], type: u8}}
  there: {{at: xpu1.hbm0, shape: [{SIZE}], type: u8}}
  own: {{at: xpu0.cluster0.tile*.sram, shape: [1024], type: u8}}
semaphores:
  filled: {{at: xpu0.cluster0.sync}}
  seen: {{at: xpu0.sync}}
  sent: {{at: xpu1.sync}}
queues:
  xpu0.cluster0.dma:
    - fill: {{to: here, value: 1, signal: {{sem: filled, count: 2}}}}
  xpu0.cluster0.tile*.dma:
    - fill: {{to: own, value: 2, wait: filled, signal: seen}}
  xpu0.dma:
    - copy: {{from: here, to: there, wait: {{sem: seen, count: 2}}, signal: sent}}
  xpu1.dma:
    - fill: {{to: there, value: 3, wait: sent}}
"""

SYNC = """
#include <maia/address.h>
#include <maia/regs/sync.h>
#include "runtime.h"
#define SYNC(offset) REG32(maia_xpu_base(0) + MAIA_SYNC_OFFSET + MAIA_SYNC__##offset)
"""


def rows_of(file):
    with file.open(newline="") as lines:
        return list(csv.DictReader(lines))


@pytest.fixture(scope="module")
def relay(tmp_path_factory):
    folder = tmp_path_factory.mktemp("relay")
    (folder / "relay.yaml").write_text(RELAY)
    outputs = ("--trace", "trace", "--register-log", "registers", "--stats", "stats")
    run_tool("run", "relay.yaml", *SMALL, *outputs, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def timeline(relay):
    return read_timeline(relay / "trace")


@pytest.fixture
def trace(maia_vp, tmp_path):
    def run(*arguments, status=0):
        maia_vp(*arguments, "--trace", "trace", status=status)
        return read_timeline(tmp_path / "trace")

    return run


def test_arrows_lead_from_each_signal_to_the_operation_that_waited(timeline):
    arrows = [(a, b) for a, b in timeline.arrows if b.name in ("fill", "copy")]
    assert sorted((a.track, a.name, a.details["count"], b.track, b.name) for a, b in arrows) == [
        *(("xpu0.cluster0.dma", "signal", 1, tile, "fill") for tile in TILES),
        *((tile, "signal", 1, "xpu0.dma", "copy") for tile in TILES),
        ("xpu0.dma", "signal", 1, "xpu1.dma", "fill"),
    ]
    for signal, waiter in arrows:
        work = [each for each in timeline.on(signal.track) if each.name in ("fill", "copy")][-1]
        assert work.start < signal.start <= work.end
        assert signal.start <= waiter.start


def test_an_engine_is_shown_waiting_until_its_operation_starts(timeline):
    fill = timeline.on("xpu1.dma", "fill")[-1]
    (wait,) = [each for each in timeline.on("xpu1.dma", "wait") if each.end == fill.start]
    (signal,) = [a for a, b in timeline.arrows if b is fill]
    assert wait.start < signal.start < wait.end
    assert wait.details["semaphore"] == signal.details["semaphore"]
    assert wait.details["semaphore"].startswith("xpu1.sync[")
    assert wait.depth == fill.depth


def test_a_semaphore_is_a_counter(timeline):
    (name,) = {
        a.details["semaphore"] for a, b in timeline.arrows if b.name == "fill" and b.track in TILES
    }
    assert [count for _, count in timeline.counters[name]][-3:] == [2, 1, 0]


def test_the_ports_carry_the_copy_and_their_rates_add_up_to_it(timeline):
    ports = {each.track for each in timeline.slices if ".nic.port" in each.track}
    total = 0
    for port in (port for port in ports if port.startswith("xpu0.")):
        carried = sum(each.details["bytes"] for each in timeline.on(port))
        rates = timeline.counters[port.replace(".busy", ".rate")]
        area = sum(a[1] * (b[0] - a[0]) for a, b in pairwise(rates)) / 1e9
        assert area == pytest.approx(carried, rel=0.05, abs=300)
        assert rates[-1][1] == 0
        total += carried
    assert SIZE < total < 1.1 * SIZE


def test_each_core_has_a_track_within_its_unit(timeline):
    cores = {each.track for each in timeline.slices if each.name == "running"}
    names = ["dcp", "cluster0.ccp", "cluster0.tile0.tcp", "cluster0.tile1.tcp"]
    assert cores == {f"xpu{xpu}.{name}" for xpu in range(2) for name in names}
    for track in timeline.tracks.values():
        if track.name in cores:
            assert timeline.tracks[track.parent_uuid].name == track.name.rsplit(".", 1)[0]


def test_tracing_changes_no_figure_and_the_way_of_simulating_changes_no_trace(relay):
    def figures(name):
        return json.loads((relay / name).read_text()) | {"wall_seconds": None}

    run_tool("run", "relay.yaml", *SMALL, "--stats", "plain", cwd=relay)
    assert figures("plain") == figures("stats")
    ways = ("--set", "simulation.reverse_build=true", "--set", "simulation.dmi=false")
    run_tool("run", "relay.yaml", *SMALL, *ways, "--trace", "again", cwd=relay)
    assert (relay / "again").read_bytes() == (relay / "trace").read_bytes()


def test_a_sleeping_core_has_a_gap_and_its_lines_are_marked(trace, build):
    elf = build("""#include "runtime.h"
        int main(void) {
            MTIMECMP = 500;
            CSR_WRITE(mie, MIE_MTIE);
            wfi();
            for (int i = 0; i < 300; ++i) print("z");
            print("\\n");
            return 0;
        }""")
    timeline = trace("run", elf, *ONE)
    before, after = timeline.on("xpu0.dcp", "running")
    assert (before.start, after.start) == (0, 50_000)  # 500 ticks at 10 MHz
    assert before.end < 1000
    assert [line.details for line in timeline.on("xpu0.dcp", "console")] == [{"text": "z" * 300}]


def test_arrows_pass_through_a_barrier_and_an_unused_signal_has_none(trace, build):
    elf = build(
        SYNC
        + """int main(void) {
            SYNC(BARRIER__CONTROL(0)) = 2 << 16 | 8 << 8 | 1;
            SYNC(ADD(1)) = 1;
            SYNC(ADD(1)) = 1;
            return !SYNC(TAKE_ONE(9));
        }"""
    )
    timeline = trace("run", elf, *ONE)
    assert [(a.track, a.details["semaphore"], b.track, b.name) for a, b in timeline.arrows] == [
        *2 * [("xpu0.dcp", "xpu0.sync[1]", "xpu0.sync", "barrier")],
        ("xpu0.sync", "xpu0.sync[9]", "xpu0.dcp", "take"),
    ]
    released = {each.details["semaphore"] for each in timeline.on("xpu0.sync", "signal")}
    assert released == {"xpu0.sync[8]", "xpu0.sync[9]"}


def test_a_wait_consumes_the_oldest_signals_and_only_the_latest_4096_have_arrows(trace, build):
    elf = build(
        SYNC
        + """int main(void) {
            for (int i = 0; i < 5000; ++i) SYNC(ADD(1)) = 1;
            SYNC(TAKE(1)) = 4990;
            return 0;
        }"""
    )
    timeline = trace("run", elf, *ONE)
    signals = timeline.on("xpu0.dcp", "signal")
    assert len(signals) == 5000
    assert [a for a, _ in timeline.arrows] == signals[-4096:-10]


def test_a_deadlock_leaves_a_trace_with_the_waits_that_never_ended(trace):
    timeline = trace("run", ROOT / "examples/deadlock.yaml", *SMALL, status=3)
    waits = [timeline.on(f"xpu{xpu}.dma")[-1] for xpu in range(2)]
    assert [wait.name for wait in waits] == ["wait", "wait"]
    assert waits[0].end == waits[1].end == max(each.end for each in timeline.slices)


def test_a_trace_can_start_from_a_checkpoint(trace, maia_vp, relay, timeline):
    middle = timeline.on("xpu0.dma", "copy")[-1].start
    maia_vp("run", relay / "relay.yaml", *SMALL, "--save", "saved", "--at", f"{middle}ns")
    rest = trace("resume", "saved")
    ours, whole = (each.on("xpu1.dma", "fill")[-1] for each in (rest, timeline))
    assert (ours.start, ours.end) == (whole.start, whole.end)


def test_a_filter_keeps_the_tracks_and_arrows_within_its_paths(trace, relay):
    only = ("--trace-only", "xpu0.cluster*.tile1", "--trace-only", "xpu0.dma")
    timeline = trace("run", relay / "relay.yaml", *SMALL, *only)
    tracks = {each.track for each in timeline.slices}
    assert all(name.startswith(("xpu0.cluster0.tile1.", "xpu0.dma")) for name in tracks)
    arrows = [(a.track, b.track) for a, b in timeline.arrows if b.name in ("fill", "copy")]
    assert arrows == [(TILES[1], "xpu0.dma")]


def test_the_register_log_names_fields_and_source_lines(maia_vp, build, tmp_path):
    source = SYNC + (
        "int main(void) {\n"
        "    SYNC(BARRIER__CONTROL(3)) = 2 << 16 | 32 << 8 | 1;\n"
        "    SYNC(ADD(7)) = 12;\n"
        "    UART(SCR) = 5;\n"
        "    return SYNC(COUNT(7)) != 12;\n"
        "}\n"
    )
    maia_vp("run", build(source, name="a, b.c"), *ONE, "--register-log", "log")
    rows = rows_of(tmp_path / "log")
    assert [tuple(row.values())[1:5] for row in rows] == [
        ("xpu0.dcp", "write", "xpu0.sync.BARRIER_CONTROL[3]", "0x22001"),
        ("xpu0.dcp", "write", "xpu0.sync.ADD[7]", "0xc"),
        ("xpu0.dcp", "write", "xpu0.dcp.uart.SCR", "0x5"),
        ("xpu0.dcp", "read", "xpu0.sync.COUNT[7]", "0xc"),
        ("xpu0.dcp", "write", "xpu0.dcp.finisher.FINISH", "0x5555"),
    ]
    assert rows[0]["fields"] == "arrive=1 release=0x20 parties=2"
    first = SYNC.count("\n") + 2
    assert [row["source"] for row in rows[:4]] == [f"a, b.c:{first + n} (main)" for n in range(4)]


def test_every_access_of_a_run_is_logged_by_name(relay):
    rows = rows_of(relay / "registers")
    assert [row for row in rows if "0x" in row["register"]] == []
    assert {"host", "xpu0.dcp", "xpu0.dma", "xpu1.transport"} <= {row["initiator"] for row in rows}


def test_a_filter_keeps_the_accesses_to_a_block_and_those_by_it(maia_vp, relay, tmp_path):
    only = ("--trace-only", "xpu1.dma")
    maia_vp("run", relay / "relay.yaml", *SMALL, "--register-log", "log", *only)
    whole = rows_of(relay / "registers")
    to = [row for row in whole if row["register"].startswith("xpu1.dma.")]
    by = [row for row in whole if row["initiator"] == "xpu1.dma"]
    assert to
    assert by
    assert rows_of(tmp_path / "log") == [row for row in whole if row in to or row in by]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--trace-only xpu0", "--trace-only needs --trace"),
        ("--trace kept --trace-only xpu0.dmaa", "no component matches 'xpu0.dmaa'; did you mean"),
        ("--trace kept --register-log ./kept", "--register-log: error: this run has another use"),
        ("--trace kept --stats kept", "this run has another use"),
        ("--trace missing/trace", "--trace: error:"),
        ("--trace kept --register-log /dev/full", "No space left"),
    ],
)
def test_a_refused_run_leaves_an_old_trace_alone(maia_vp, tmp_path, options, message):
    (tmp_path / "kept").write_text("old")
    assert message in maia_vp("boot", *ONE, *options.split(), status=2).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["kept"]
    assert (tmp_path / "kept").read_text() == "old"
