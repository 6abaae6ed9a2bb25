"""What the stock firmware and the host do about dead tiles and hung engines."""

import os
import subprocess

import numpy as np
import pytest
from injection import BOOTED, SMALL_NODE_CORES, run_with_faults, write_configuration
from sdk import build_firmware
from tool import BUILD, PATIENCE_SECONDS, ROOT

TILE = "xpu0.cluster0.tile1"
DEAD = {"kind": "dead_tile", "in": TILE}
HARVESTED = [(TILE, "dead_tile", "harvested")]
FUSED_OUT, NEVER_STARTED, STOPPED_ANSWERING = range(3)

DATA = np.random.default_rng(1).integers(0, 256, 1 << 20, dtype=np.uint8)
RELAY = f"""\
version: 1
buffers:
  a:   {{at: xpu0.hbm0, shape: [{DATA.size}], type: u8, load: a.npy}}
  b:   {{at: {TILE}.sram, shape: [{DATA.size}], type: u8}}
  c:   {{at: xpu0.cluster0.sram, shape: [{DATA.size}], type: u8}}
  out: {{at: xpu0.hbm1, shape: [{DATA.size}], type: u8, save: out.npy}}
semaphores:
  in_tile: {{at: xpu0.cluster0.sync}}
  in_cluster: {{at: xpu0.sync}}
queues:
  {TILE}.dma:
    - copy: {{from: a, to: b, signal: in_tile}}
  xpu0.cluster0.dma:
    - copy: {{from: b, to: c, wait: in_tile, signal: in_cluster}}
  xpu0.dma:
    - copy: {{from: c, to: out, wait: in_cluster}}
"""


def half_way_through(memory):
    return {"on_access": {"to": memory, "offset": DATA.size // 2, "only": "writes"}}


def hung(unit, **more):
    return {"kind": "hung_engine", "in": f"{unit}.dma", **more}


def details(outcome):
    return [entry["detail"] for entry in outcome.stats["faults_reported"]]


@pytest.fixture
def boot(tmp_path):
    return lambda *faults, status=0: run_with_faults(tmp_path, faults, "boot", status=status)


@pytest.fixture
def relay(tmp_path):
    """Runs RELAY. It must deliver all of the data, or fail and save nothing."""
    np.save(tmp_path / "a.npy", DATA)
    (tmp_path / "relay.yaml").write_text(RELAY)
    out = tmp_path / "out.npy"

    def run(faults, *options, status=0):
        out.unlink(missing_ok=True)
        outcome = run_with_faults(tmp_path, faults, "run", "relay.yaml", *options, status=status)
        assert np.array_equal(np.load(out), DATA) if outcome.status == 0 else not out.exists()
        return outcome

    return run


@pytest.mark.parametrize(
    ("fused", "how", "words"),
    [(True, FUSED_OUT, "is fused out"), (False, NEVER_STARTED, "did not check in")],
)
def test_the_boot_goes_on_without_a_tile_that_is_dead_from_the_start(boot, fused, how, words):
    outcome = boot(DEAD | {"fused": fused})
    assert (outcome.reports, details(outcome)) == (HARVESTED, [how])
    assert outcome.stats["cores_booted"] == SMALL_NODE_CORES - 1
    assert f"{SMALL_NODE_CORES - 1} processors ready" in outcome.stdout
    assert "5 of 6" in outcome.stdout
    assert outcome.stderr.endswith(f" {TILE}: the tile {words}; harvested it\n")
    assert "error" not in outcome.stderr


def test_an_xpu_boots_with_no_tile_left(boot):
    outcome = boot({"kind": "dead_tile", "in": "xpu0.*.tile*"})
    assert len(outcome.reports) == 6
    assert "3 processors ready" in outcome.stdout


@pytest.mark.parametrize(
    "trigger",
    [
        {"on_access": {"to": f"{TILE}.tcp.mailbox"}},
        {"on_access": {"to": f"{TILE}.tcp.control", "register": "RAM_SIZE"}},
        {"on_access": {"to": f"{TILE}.tcp.control", "register": "ENTRY"}},
        {"on_symbol": {"core": f"{TILE}.tcp", "name": "main"}},
        {"on_symbol": {"core": f"{TILE}.tcp", "name": "maia_check_in"}},
        {"on_access": {"to": "xpu0.cluster0.tile0.tcp.mailbox", "only": "reads", "after": 2}},
    ],
    ids=["prepared", "loaded", "released", "running", "checking in", "waited for"],
)
def test_a_tile_may_die_at_any_step_of_its_start(boot, trigger):
    outcome = boot(DEAD | trigger)
    assert outcome.reports == HARVESTED
    assert f"{SMALL_NODE_CORES - 1} processors ready" in outcome.stdout


def test_a_bare_core_dies_with_its_tile(tmp_path, build):
    elf = build("int main(void) { for (;;) {} }")
    arguments = ("run", elf, "--on", f"{TILE}.tcp", "--timeout", "1ms")
    outcome = run_with_faults(tmp_path, [DEAD | {"at": "10us"}], *arguments, status=3)
    assert outcome.stats["simulated_ns"] < 20_000


def test_a_program_that_names_a_harvested_tile_is_told_so(relay):
    stderr = relay([DEAD], status=1).stderr
    assert f"error: cannot use {TILE}.sram: {TILE} is dead, and firmware has harvested it" in stderr
    assert "relay.yaml:4:" in stderr


def test_a_program_does_not_need_the_other_tiles(relay):
    fault = {"kind": "dead_tile", "in": "xpu0.cluster0.tile2"} | half_way_through(f"{TILE}.sram")
    assert relay([fault]).reports == [("xpu0.cluster0.tile2", "dead_tile", "harvested")]


def test_a_tile_that_dies_at_work_fails_its_job(relay):
    outcome = relay([DEAD | half_way_through(f"{TILE}.sram")], status=1)
    assert (outcome.reports, details(outcome)) == (HARVESTED, [STOPPED_ANSWERING])
    assert f"error: the work for {TILE}.dma was lost: the tile is dead" in outcome.stderr


def test_a_tile_may_die_at_any_access_to_its_mailbox(relay):
    """The CCP is then in the middle of passing a command down, or a completion up."""
    watch = {"to": f"{TILE}.tcp.mailbox"}
    counted = relay([DEAD | {"on_access": watch | {"after": 10**6}}]).stderr
    accesses = int(counted.split(" was accessed ")[1].split()[0])
    for after in range(accesses, accesses - 36, -3):
        outcome = relay([DEAD | {"on_access": watch | {"after": after}}], status=None)
        assert outcome.reports == HARVESTED
        assert outcome.status == 0 or (outcome.status == 1 and "is dead" in outcome.stderr)
        assert "crash" not in outcome.stderr


@pytest.mark.parametrize("unit", [TILE, "xpu0.cluster0", "xpu0", "xpu0.io0"])
def test_an_engine_that_hangs_while_idle_is_reset_and_runs_its_job(relay, unit):
    outcome = relay([hung(unit) | BOOTED], "--set", "deadlock_after=1us")
    assert outcome.reports == [(unit, "hung_engine", "reset_engine")]


def test_an_engine_that_hangs_while_it_waits_carries_on_in_its_list(relay):
    fault = hung("xpu0.cluster0") | half_way_through(f"{TILE}.sram")
    outcome = relay([fault], "--set", "deadlock_after=1us")
    assert outcome.reports == [("xpu0.cluster0", "hung_engine", "reset_engine")]
    assert outcome.stats["descriptors"] == 3


def test_an_engine_that_hangs_in_an_operation_fails_the_job_at_its_line(relay):
    outcome = relay([hung(TILE) | half_way_through(f"{TILE}.sram")], status=1)
    assert outcome.reports == [(TILE, "hung_engine", "reset_engine")]
    assert "relay.yaml:12:" in outcome.stderr
    assert f"{TILE}.dma halted: the engine hung in the middle of the operation" in outcome.stderr


def test_a_copy_for_the_host_is_made_again_after_a_hang(relay):
    outcome = relay([hung("xpu0.io0") | half_way_through("xpu0.hbm0")])
    assert outcome.reports == [("xpu0.io0", "hung_engine", "reset_engine")]


@pytest.mark.parametrize("unit", [TILE, "xpu0.cluster0", "xpu0", "xpu0.io0"])
def test_the_xpu_is_reset_when_the_engines_reset_does_not_help(relay, unit):
    outcome = relay([hung(unit, count=2) | BOOTED], "--set", "deadlock_after=1us", status=1)
    assert outcome.reports == [(unit, "hung_engine", "reset_xpu")]
    assert "was lost: the XPU was reset" in outcome.stderr


@pytest.mark.parametrize("unit", ["xpu0.io0", "xpu0.cluster1"])
@pytest.mark.parametrize(
    ("count", "remedies"),
    [(1, ["reset_engine"]), (2, ["reset_xpu"]), (3, ["reset_xpu", "reset_engine"])],
)
def test_the_boot_survives_a_hung_engine(boot, unit, count, remedies):
    outcome = boot(hung(unit, count=count))
    assert outcome.reports == [(unit, "hung_engine", remedy) for remedy in remedies]
    assert f"{SMALL_NODE_CORES} processors ready" in outcome.stdout


def test_the_host_gives_up_on_an_xpu_that_no_reset_cures(boot):
    stderr = boot(hung("xpu0.io0", count=1000), status=1).stderr
    assert "boot failed: the XPU has been reset 5 times without becoming ready" in stderr


def test_a_reset_that_fails_no_job_still_fails_the_program(relay, tmp_path):
    wayward = """int main(void) {
        maia_host_report_ready(1, 0);
        maia_sleep_us(10000);
        maia_host_reset_xpu();
        maia_halt();
    }"""
    choice = f"xpu1.dcp={build_firmware(tmp_path, 'dcp', wayward)}"
    options = ("--set", "xpus=2", "--set", "tile.dma.bandwidth=100MB/s", "--firmware", choice)
    assert "xpu1 was reset while the program ran" in relay([], *options, status=1).stderr


def test_a_queue_that_is_slow_or_waits_long_raises_no_alarm(relay):
    outcome = relay([], "--set", "tile.dma.bandwidth=100MB/s")
    assert outcome.stats["program_ns"] > 10_000_000
    assert outcome.reports == []


def test_a_hang_that_firmware_ignores_still_ends_the_run(relay, tmp_path):
    deaf = """int main(void) {
        static struct maia_service s;
        maia_service_open(&s);
        maia_write32(s.jobs.queue.registers + MAIA_QUEUE__INTR_ENABLE, 0);
        maia_service_run(&s);
    }"""
    choice = f"{TILE}.tcp={build_firmware(tmp_path, 'tcp', deaf)}"
    outcome = relay([hung(TILE) | half_way_through(f"{TILE}.sram")], "--firmware", choice, status=3)
    assert "has not completed the program's jobs" in outcome.stderr


@pytest.mark.parametrize(
    "setting", ["simulation.dmi=false", "simulation.kernel=true", "simulation.reverse_build=true"]
)
def test_a_run_with_faults_repeats_exactly(relay, setting):
    faults = [
        hung("xpu0.io0") | half_way_through("xpu0.hbm0"),
        hung("xpu0") | {"on_access": {"to": "xpu0.cluster0.sram", "after": 5}},
        {"kind": "dead_tile", "in": "xpu0.cluster1.tile0", "delay": "2us"} | BOOTED,
    ]
    first = relay(faults)
    assert len(first.reports) == 3
    assert relay(faults, "--set", setting) == first


def test_an_application_carries_on_after_a_dead_tile_and_a_reset(tmp_path):
    source = ROOT / "tests/firmware/host/fault_recovery_application.c"
    flags = [f"-I{BUILD}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lmaia"]
    subprocess.run(["cc", "-Wall", "-Werror", source, *flags, "-o", tmp_path / "app"], check=True)
    faults = [
        {"kind": "dead_tile", "in": "xpu0.cluster1.tile0", "fused": True},
        DEAD | {"on_access": {"to": "xpu0.cluster0.sram"}},
        hung("xpu0.cluster1", count=2) | BOOTED,
    ]
    options = f"--config '{write_configuration(tmp_path, faults)}' --set xpus=2"
    done = subprocess.run(
        [tmp_path / "app"],
        env=os.environ | {"MAIA_VP_OPTIONS": options},
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    lost = f"the work for {TILE}.dma was lost: the tile is dead"
    reset = "was lost: the XPU was reset, and has lost what it held"
    assert done.stdout.splitlines() == [
        "9 cores less 1; tiles 7 6",
        "report: xpu0 cluster 1 tile 0, fault 6, remedy 7",
        "the fill that the tile does not outlive: done",
        *[f"a job on the tile: {lost}"] * 10,
        f"another: {TILE} is dead, and firmware has harvested it",
        "9 cores less 2; tiles 5 6",
        "report: xpu0 cluster 0 tile 1, fault 6, remedy 7",
        f"the job on the hung engine: the work for xpu0.cluster1.dma {reset}",
        f"a job that was waiting: the work for xpu0.dma {reset}",
        "the same engine, to the other XPU: done",
        "it holds 42",
        "9 cores less 2; tiles 5 6",
        "report: xpu0 cluster 1 tile -1, fault 7, remedy 9",
        "report: xpu0 cluster 1 tile 0, fault 6, remedy 7",
        "report: xpu0 cluster 0 tile 1, fault 6, remedy 7",
    ], done.stderr
