"""Starting a node, moving its time, and losing it."""

import gc
import json
import os
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from maia_vp import InputError, Node, SimulatorError, TimeLimitError
from sdk import build_firmware
from tool import PATIENCE_SECONDS, ROOT

ONE_TILE = {"xpus": 1, "clusters": 1, "tiles_per_cluster": 1}
WITH_PACKAGE = {"PYTHONPATH": str(ROOT / "platform/python")}

COUNTER = """
    volatile unsigned calls;
    __attribute__((noinline)) void tick(void) { ++calls; }
    int main(void) {
        while (calls < 10) tick();
        printf("counted to %u \\xff\\n", calls);
        maia_halt();
    }"""


def exists(pid):
    return Path(f"/proc/{pid}").exists()


def test_a_boot_equals_that_of_the_command_line(maia_node, maia_vp):
    printed = maia_vp("boot", "--stats", "stats.json").stdout
    expected = json.loads(Path("stats.json").read_text())
    found = maia_node.statistics()
    assert found["cores_booted"] == 212
    assert (found["cores"], found["channels"]) == (expected["cores"], expected["channels"])
    assert [line.text for line in maia_node.console] == re.findall(r"us\] \S+: (.*)", printed)


def test_time_moves_only_as_asked(small):
    node = small(boot=False)
    assert node.time == 0
    node.run_until("1.5ms")
    node.run_for(250e-6)
    node.run_until(0.001)
    node.statistics()
    assert node.time == 0.00175


@pytest.mark.parametrize("time", [-1, float("nan"), float("inf"), "5", "soon"])
def test_what_is_no_time_is_refused(node, time):
    with pytest.raises(InputError):
        node.run_for(time)


def test_each_line_is_found_once_in_any_order(small):
    node = small(boot=False)
    hbm = node.run_until_line(r"HBM: \d stacks", core="xpu1.dcp")
    assert node.time == pytest.approx(hbm.time, abs=1e-4)
    assert node.console[-1] == hbm
    assert node.run_until_line("ready", core="xpu1.*").core == "xpu1.dcp"
    assert node.run_until_line("ready").core == "xpu0.dcp"
    start = node.time
    with pytest.raises(TimeLimitError, match="ready"):
        node.run_until_line("ready", timeout="2ms")
    assert node.time == pytest.approx(start + 0.002)
    with pytest.raises(InputError, match="xpu7"):
        node.run_until_line("ready", core="xpu7.dcp")


def test_a_core_stops_at_each_call_and_sees_what_is_written(start_maia_node, tmp_path):
    elf = build_firmware(tmp_path, "dcp", COUNTER)
    node = start_maia_node(settings=ONE_TILE, firmware={"dcp": elf}, boot=False)
    calls = node.symbol("calls", core="xpu0.dcp")
    for earlier in range(3):
        node.run_until_symbol("tick", core="xpu0.dcp")
        assert node.read(calls, 1, np.uint32) == earlier
    node.write(calls, np.uint32(41))
    assert node.run_until_line("counted").text == "counted to 42 \ufffd"
    with pytest.raises(TimeLimitError, match="tick"):
        node.run_until_symbol("tick", core="xpu0.dcp", timeout="1ms")
    with pytest.raises(InputError, match="no symbol 'tock'"):
        node.run_until_symbol("tock", core="xpu0.dcp")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"settings": {"xpuss": 1}}, "did you mean 'xpus'"),
        ({"config": "missing.yaml"}, "missing.yaml"),
        ({"firmware": {"dcp": "missing.elf"}}, "missing.elf"),
        ({"options": "--pcap x"}, "list of words"),
    ],
)
def test_a_bad_start_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Node(**arguments)


def test_a_missing_program_says_how_to_name_it(monkeypatch, tmp_path):
    monkeypatch.setenv("MAIA_VP", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="MAIA_VP"):
        Node()


def test_a_crash_of_firmware_raises_with_the_last_words(tmp_path):
    source = 'int main(void) { printf("so far so good\\n"); __builtin_trap(); }'
    with pytest.raises(SimulatorError, match=r"(?s)boot failed.*dcp\.c.*so far so good") as caught:
        Node(settings=ONE_TILE, firmware={"dcp": build_firmware(tmp_path, "dcp", source)})
    assert caught.value.status == 1


def test_a_killed_simulator_raises_in_every_later_call(node):
    os.kill(node.pid, signal.SIGKILL)
    for call in (node.statistics, node.boot):
        with pytest.raises(SimulatorError, match="signal 9") as caught:
            call()
        assert caught.value.status == -9
    assert not exists(node.pid)


def test_closing_completes_the_outputs_and_leaves_no_process():
    with Node(settings=ONE_TILE, options=["--stats", "stats.json"]) as node:
        assert exists(node.pid)
    assert not exists(node.pid)
    assert json.loads(Path("stats.json").read_text())["cores_booted"] == 3


def test_a_forgotten_node_leaves_no_process():
    pid = Node(settings=ONE_TILE, boot=False).pid
    gc.collect()
    assert not exists(pid)


@pytest.mark.parametrize("blow", ["SIGKILL", "SIGINT"])
def test_a_script_that_is_ended_within_a_call_leaves_no_process(blow):
    script = f"""if True:
        import os, signal, sys, threading, maia_vp
        signal.signal(signal.SIGINT, signal.default_int_handler)
        node = maia_vp.Node(settings={ONE_TILE})
        print(node.pid, flush=True)
        sys.stdin.read()
        threading.Timer(0.2, signal.pthread_kill, [threading.get_ident(), signal.{blow}]).start()
        node.run_for(1e6)"""
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | WITH_PACKAGE,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as python:
        simulator = os.pidfd_open(int(python.stdout.readline()))
        python.stdin.close()
        assert select.select([simulator], [], [], PATIENCE_SECONDS)[0]
        os.close(simulator)
    assert python.returncode == -getattr(signal, blow)


def test_the_manuals_examples_pass_under_pytest():
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```$", (ROOT / "docs/python.md").read_text())
    Path("test_manual.py").write_text("\n".join(blocks))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "maia_vp.pytest_plugin", "test_manual.py"],
        env=os.environ | WITH_PACKAGE,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert "2 passed" in done.stdout, done.stdout + done.stderr
