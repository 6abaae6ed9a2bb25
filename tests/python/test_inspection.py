"""Memory, registers and faults, from Python."""

import numpy as np
import pytest
from maia_vp import InputError

SRAM = "xpu0.cluster0.tile1.sram"
SRAM_BYTES = 4 << 20


@pytest.mark.parametrize("memory", ["xpu1.hbm0", SRAM, "xpu0.io1.sram"])
def test_an_array_lies_row_major_and_little_endian_whatever_its_own_layout(node, memory):
    data = np.random.default_rng(1).integers(1 << 31, size=(700, 900), dtype="u4")
    start = node.time
    node.write(node.address(memory) + 3, data.astype(">u4").T[::2])
    assert np.array_equal(node.read(node.address(memory) + 3, (450, 700), "u4"), data.T[::2])
    assert node.read(memory, 7).tobytes() == bytes(3) + int(data[0, 0]).to_bytes(4, "little")
    assert node.time == start


def test_a_write_that_does_not_fit_changes_nothing(node):
    end = node.address(SRAM) + SRAM_BYTES
    node.write(end - 4, b"abcd")
    with pytest.raises(InputError, match="not all in memory"):
        node.write(end - 4, b"12345")
    assert node.read(end - 4, 4).tobytes() == b"abcd"


@pytest.mark.parametrize(
    ("where", "shape", "cause"),
    [
        ("xpu0.hbm9", 1, "no memory named"),
        ("xpu*.hbm0", 1, "2 matches"),
        ("host", 1, "allocation"),
        (0, 1, "not all in memory"),
        (-1, 1, "not an address"),
        ("xpu0.hbm0", -1, "negative"),
        ("xpu0.hbm0", (1 << 40, 1 << 40), "at most 1 GiB"),
    ],
)
def test_a_bad_read_is_refused(node, where, shape, cause):
    with pytest.raises(InputError, match=cause):
        node.read(where, shape)


def test_a_write_has_its_effects_and_a_read_has_none(node):
    count = node.register("xpu1.sync.COUNT[3]")
    start = node.time
    node.register("xpu1.sync.ADD[3]").write(5)
    node.register("xpu1.sync.ADD[3]").write(value=2)
    assert node.register("xpu1.sync.TAKE_ONE[3]").read("taken") == 1
    assert count.read() == 7
    assert node.time == start


def test_writing_a_field_keeps_the_others(node):
    control = node.register("xpu0.cluster0.tile0.sync.BARRIER_CONTROL[7]")
    assert control.fields == ["arrive", "release", "parties"]
    control.write(0x00_0201)
    control.write(release=9, parties=np.uint8(200))
    assert (control.read(), control.read("release")) == (0xC8_0901, 9)


def test_clearing_one_interrupt_leaves_the_others_pending(small):
    node = small(boot=False)
    node.register("xpu0.sync.INTR_TEST").write(0x10101)
    state = node.register("xpu0.sync.INTR_STATE")
    state.write(barrier=1)
    assert state.read() == 0x10001


@pytest.mark.parametrize(
    ("path", "use", "cause"),
    [
        ("xpu0.watchdg.CONTROL", repr, "did you mean 'xpu0.watchdog'"),
        ("xpu0.watchdog.CONTRL", repr, "did you mean 'CONTROL'"),
        ("xpu0.sync.COUNT[256]", repr, r"COUNT\[255\]"),
        ("xpu0.watchdog.CONTROL", lambda r: r.read("on"), "only enable"),
        ("xpu0.watchdog.CONTROL", lambda r: r.write(enable=2), "0 to 0x1"),
        ("xpu0.watchdog.FEED", lambda r: r.read(), "not readable"),
        ("xpu0.dma.HEAD", lambda r: r.write(1), "not writable"),
        ("xpu0.sync.TAKE[3]", lambda r: r.write(1), "bus error"),
    ],
)
def test_a_bad_use_of_a_register_is_refused(node, path, use, cause):
    with pytest.raises(InputError, match=cause):
        use(node.register(path))
    node.run_for("1us")


def test_a_fault_strikes_at_once_or_at_its_time(node):
    node.inject("hung_engine", "xpu1.cluster0.tile1.dma")
    node.inject("link_down", "xpu0.io1.nic", index=0, at=0.007, duration="1ms")
    assert [fault["kind"] for fault in node.statistics()["faults_injected"]] == ["hung_engine"]
    node.run_until("9ms")
    later = node.statistics()["faults_injected"][1]
    assert later == {"time_ns": 7_000_000, "kind": "link_down", "in": "xpu0.io1.nic"}
    assert "xpu0.io1" in node.messages


def test_a_bad_fault_is_refused(node):
    with pytest.raises(InputError, match="cannot suffer hung_engine"):
        node.inject("hung_engine", "xpu0.sync")
    assert node.statistics()["faults_injected"] == []
