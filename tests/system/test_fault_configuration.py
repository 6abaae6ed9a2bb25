"""What the configuration may say about faults, and when each trigger comes."""

import json
import re

import pytest
from injection import BOOTED, run_with_faults
from sdk import build_firmware

# Nothing uses this engine in a boot, so a fault in it has no consequences.
HARMLESS = {"kind": "hung_engine", "in": "xpu0.dma"}
HUNG = "kind: hung_engine, in: xpu0.dma"
DEAD = "kind: dead_tile, in: xpu0.cluster0.tile0"


@pytest.mark.parametrize(
    ("entry", "culprit", "cause"),
    [
        ("kind: hung_engin, in: xpu0.dma", "hung_engin", "did you mean 'hung_engine'?"),
        ("in: xpu0.dma", "{", "a fault needs the key 'kind'"),
        ("kind: dead_tile", "{", "a fault needs the key 'in'"),
        ("kind: packet_loss, in: xpu0.io0.nic", "{", "packet_loss needs the key 'rate'"),
        ("kind: overheating, in: xpu0.mem0.stack0", "{", "overheating needs the key 'celsius'"),
        ("kind: packet_loss, in: xpu0.io0.nic, rate: 1.5", "1.5", "rate must be 0 to 1"),
        ("kind: packet_loss, in: xpu0.io0.nic, rate: -0.1", "-0.1", "rate must be 0 to 1"),
        ("kind: packet_loss, in: xpu0.io0.nic, rate: nan", "nan", "rate must be 0 to 1"),
        ("kind: link_down, in: xpu0.io0.nic, duration: 0us", "0us", "must be more than 0"),
        ("kind: hung_engine, in: xpu7.dma", "xpu7", "no block matches 'xpu7.dma'"),
        ("kind: hung_engine, in: xpu0.sync", "xpu0", "xpu0.sync cannot suffer hung_engine"),
        ("kind: dead_tile, in: xpu0.cluster1", "xpu0", "one that would do is xpu0.cluster1.tile0"),
        (f"{HUNG}, celsius: 90", "celsius", "'celsius' does not apply to hung_engine"),
        (f"{HUNG}, cuont: 2", "cuont", "did you mean 'count'?"),
        (f"{HUNG}, count: 0", "0}", "count must be from 1"),
        (f"{HUNG}, at: 5", "5", "time"),
        (f"{HUNG}, at: 1ms, on_access: {{to: xpu0.sync}}", "{", "one trigger at most"),
        (f"{DEAD}, fused: true, at: 1ms", "true", "no trigger or delay"),
        (f"{HUNG}, on_symbol: {{core: xpu0.dcp, name: nil}}", "nil", "has no symbol 'nil'"),
        (f"{HUNG}, on_symbol: {{core: xpu0.dcp, name: __stack}}", "__stack", "is not code"),
        (f"{HUNG}, on_symbol: {{core: xpu0.sync, name: main}}", "xpu0.sync", "is not a core"),
        (f"{HUNG}, on_symbol: {{core: xpu0.dcp}}", "{core", "on_symbol needs the key 'name'"),
        (f"{HUNG}, on_access: {{to: xpu0.bus}}", "xpu0.bus", "is no memory, and has no registers"),
        (f"{HUNG}, on_access: {{to: xpu0.sync, register: CUONT}}", "CUONT", "mean 'COUNT'?"),
        (f"{HUNG}, on_access: {{to: xpu0.sync, offset: 4}}", "xpu0.sync", "takes a register"),
        (f"{HUNG}, on_access: {{to: xpu0.hbm0, register: A}}", "A", "takes an offset"),
        (f"{HUNG}, on_access: {{to: xpu0.hbm0, offset: 1TiB}}", "xpu0.hbm0", "is beyond xpu0.hbm0"),
        (f"{HUNG}, on_access: {{to: xpu0.hbm0, only: both}}", "both", "expected reads or writes"),
    ],
)
def test_a_mistake_is_refused_with_its_place(maia_vp, tmp_path, entry, culprit, cause):
    line = f"    - {{{entry}}}"
    (tmp_path / "f.yaml").write_text(f"xpus: 1\nfaults:\n  inject:\n{line}\n")
    run = maia_vp("boot", "--config", "f.yaml", status=2)
    assert run.stderr.startswith(f"f.yaml:4:{line.index(culprit) + 1}: error: ")
    assert cause in run.stderr
    assert run.stdout == ""


def test_the_packet_rates_are_parameters(maia_vp):
    shown = maia_vp("describe", "faults.*", "--set", "faults.packet_loss=0.05").stdout
    assert re.search(r"faults\.packet_loss +0\.05 +set", shown)
    assert re.search(r"faults\.packet_reordering +0 ", shown)
    refusal = maia_vp("boot", "--set", "faults.packet_corruption=2", status=2).stderr
    assert "faults.packet_corruption must be 0 to 1" in refusal


def test_the_list_can_be_given_on_the_command_line(maia_vp, tmp_path):
    option = f"faults.inject=[{{{HUNG}, at: 1ms}}]"
    maia_vp("boot", "--set", "xpus=1", "--set", option, "--stats", "s.json")
    injected = json.loads((tmp_path / "s.json").read_text())["faults_injected"]
    assert injected == [{"time_ns": 1_000_000, "kind": "hung_engine", "in": "xpu0.dma"}]


def test_faults_strike_at_their_times_plus_their_delays(tmp_path):
    triggers = [{"at": "2ms", "delay": "3us"}, {}, {"delay": "5us"}]
    outcome = run_with_faults(tmp_path, [HARMLESS | trigger for trigger in triggers], "boot")
    assert outcome.injected_at == [0, 5_000, 2_003_000]


def test_a_trigger_that_never_came_is_said(tmp_path):
    triggers = [
        {"at": "9s"},
        {"on_symbol": {"core": "xpu0.*.ccp", "name": "main", "after": 3}},
        {"on_access": {"to": "xpu0.cluster1.sram", "only": "reads"}},
    ]
    stderr = run_with_faults(tmp_path, [HARMLESS | trigger for trigger in triggers], "boot").stderr
    assert re.findall(
        r"yaml:1:\d+: warning: the hung_engine in xpu0.dma never happened: (.*)", stderr
    ) == [
        "the run ended before 9 s",
        "xpu0.*.ccp reached 'main' 2 of the 3 times needed",
        "xpu0.cluster1.sram was read 0 of the 1 time needed",
    ]


# Each lap starts at a multiple of 100 us, so a time says in which lap a trigger came.
LAPS = r"""
    __attribute__((noinline)) void lap(unsigned number) {
        const uint64_t sram = maia_sram_base(maia_self()) + 0x80000;
        maia_write32(sram + 4 * number, number);
        maia_read32(sram);
        maia_semaphore_set(maia_handle(maia_self(), number % 2), 1);
    }
    int main(void) {
        for (unsigned number = 1; number <= 9; ++number) {
            while (maia_clint_now() < number * 100 * MAIA_TICKS_PER_US) {}
            lap(number);
        }
        const uint64_t count = maia_sync_registers(maia_self()) + MAIA_SYNC__COUNT(9);
        __asm__ volatile("li t0, 50; loop: sw t0, (%0); addi t0, t0, -1; tail: bnez t0, loop"
                         :: "r"(count) : "t0");
        return 0;
    }"""


def at_symbol(name, after):
    return {"on_symbol": {"core": "xpu0.dcp", "name": name, "after": after}}


@pytest.fixture
def laps(tmp_path):
    elf = build_firmware(tmp_path, "dcp", LAPS)
    return lambda triggers, *options: run_with_faults(
        tmp_path, [HARMLESS | trigger for trigger in triggers], "run", elf, *options
    )


@pytest.mark.parametrize("dmi", ["true", "false"])
def test_each_trigger_comes_in_its_lap(laps, dmi):
    sram = {"to": "xpu0.boot_sram"}
    by_lap = {
        1: {"on_access": sram},
        2: {"on_access": sram | {"after": 4}},
        3: at_symbol("lap", 3),
        4: {"on_access": sram | {"only": "reads", "after": 4}},
        5: {"on_access": sram | {"offset": 0x80000 + 4 * 5 + 3}},
        6: {"on_access": {"to": "xpu0.sync", "register": "COUNT[0]", "after": 3}},
        7: {"on_access": {"to": "xpu0.sync", "register": "count", "after": 7}},
        8: {"on_access": sram | {"only": "writes", "after": 8}},
    }
    outcome = laps(by_lap.values(), "--set", f"simulation.dmi={dmi}")
    assert [time // 100_000 for time in outcome.injected_at] == list(by_lap)


@pytest.mark.parametrize("label", ["loop", "tail"])
def test_a_symbol_within_a_loop_counts_once_a_turn(laps, label):
    """The store at `loop` is abandoned, and begun again, whenever the core is ahead."""
    assert f"reached '{label}' 50 of the 51 times" in laps([at_symbol(label, 51)]).stderr


def test_a_trigger_that_waits_changes_no_result(tmp_path):
    never = {"after": 10**9}
    triggers = [
        {"on_symbol": {"core": "xpu0.*.*.tcp", "name": "maia_wait_for_events"} | never},
        {"on_symbol": {"core": "xpu0.dcp", "name": "maia_queue_push"} | never},
        {"on_access": {"to": "xpu0.boot_sram"} | never},
        {"on_access": {"to": "xpu0.*.*.tcp.mailbox"} | never},
    ]
    watched = run_with_faults(tmp_path, [HARMLESS | trigger for trigger in triggers], "boot")
    plain = run_with_faults(tmp_path, [], "boot")
    assert (watched.stats, watched.stdout) == (plain.stats, plain.stdout)


def test_a_pattern_strikes_only_the_blocks_that_can_suffer_the_fault(tmp_path):
    fault = {"kind": "dead_tile", "in": "xpu0.cluster1.*"} | BOOTED
    units = [unit for unit, _, _ in run_with_faults(tmp_path, [fault], "boot").reports]
    assert units == [f"xpu0.cluster1.tile{tile}" for tile in range(3)]
