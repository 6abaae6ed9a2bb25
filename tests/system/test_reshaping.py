"""Padding, gather, scatter, multicast, additions and repeats, from program files."""

import json
import os

import numpy as np
import pytest
from random_reshaping import RandomReshaping

PAIR = ("--set", "xpus=2", "--set", "clusters=2", "--set", "tiles_per_cluster=3")
COUNT = int(os.environ.get("MAIA_RANDOM_PROGRAMS", "6"))


@pytest.fixture
def run(maia_vp, tmp_path):
    def run_text(text, *options, status=0):
        (tmp_path / "p.yaml").write_text(text)
        return maia_vp("run", "p.yaml", *PAIR, "--stats=stats.json", *options, status=status)

    return run_text


@pytest.mark.parametrize("seed", range(COUNT))
def test_random_program_equals_numpy_and_gfloat(maia_vp, tmp_path, seed):
    steps, elements = [(150, 100), (60, 2000), (12, 60_000)][seed % 3]
    program = RandomReshaping(seed, steps, elements)
    maia_vp("run", program.write(tmp_path), *PAIR, "--seed", seed)
    assert program.wrong_buffers(tmp_path) == []


def test_results_and_times_are_the_same_without_dmi(maia_vp, tmp_path):
    program = RandomReshaping(1000, steps=40, elements=5000)
    path = program.write(tmp_path)
    times = set()
    for dmi in ("true", "false"):
        maia_vp("run", path, *PAIR, "--seed=1000", f"--set=simulation.dmi={dmi}", "--stats=s.json")
        assert program.wrong_buffers(tmp_path) == []
        times.add(json.loads((tmp_path / "s.json").read_text())["program_ns"])
    assert len(times) == 1


MULTICAST = """
buffers:
  odd: {at: xpu0.cluster1.tile2.sram, shape: [1000], type: u8}
  part: {at: xpu0.cluster*.tile0.sram, shape: [300], type: u8}
  a: {at: xpu1.hbm0, shape: [5000], type: f32, load: a.npy}
  each: {at: xpu0.cluster*.tile*.sram, shape: [5000], type: bf16}
  seen: {at: xpu0.hbm*, shape: [3, 5000], type: f32}
  out: {at: host, shape: [2, 3, 5000], type: f32, save: out.npy}
semaphores:
  sent: {at: xpu0.sync}
  back: {at: xpu0.cluster*.sync}
queues:
  xpu0.dma:
    - copy: {from: a, to: each, multicast: {clusters: all, tiles: all}}
    - copy: {from: a, to: each, add: true, multicast: {clusters: [1], tiles: [2, 0]},
             signal: {sem: sent, count: 6}}
  xpu0.cluster*.tile*.dma:
    - copy: {from: each, to: "seen[tile]", wait: sent, signal: back}
  xpu0.cluster*.dma:
    - copy: {from: seen, to: "out[cluster]", wait: {sem: back, count: 3}}
"""


def test_multicast_reaches_the_tiles_named_and_sends_once_over_a_shared_link(run, tmp_path):
    values = np.arange(5000, dtype=np.float32) % 100
    np.save(tmp_path / "a.npy", values)
    run(MULTICAST)
    wanted = np.array([[1, 1, 1], [2, 1, 2]])[..., None] * values
    assert np.array_equal(np.load(tmp_path / "out.npy"), wanted)
    channels = json.loads((tmp_path / "stats.json").read_text())["channels"]
    # Three copies of 10,000 bytes went into cluster 0, beside what the boot sent.
    with_tiles = channels["xpu0.cluster0.link.down"]["bytes"]
    run(MULTICAST.replace("tiles: all", "tiles: [0]"))
    channels = json.loads((tmp_path / "stats.json").read_text())["channels"]
    assert channels["xpu0.cluster0.link.down"]["bytes"] == with_tiles


def test_additions_of_many_queues_to_one_buffer_all_count(run, tmp_path):
    run("""
buffers:
  sum: {at: xpu0.hbm0, shape: [50000], type: i32, save: sum.npy}
  one: {at: xpu1.hbm1, shape: [50000], type: u8}
semaphores: {ready: {at: xpu0.sync}}
queues:
  xpu1.dma: [fill: {to: one, value: 1, signal: {sem: ready, count: 2}}]
  xpu0.cluster*.dma:
    - repeat: {times: 4, wait: ready, steps: [copy: {from: one, to: sum, add: true}]}
  xpu0.cluster0.tile*.dma:
    - repeat:
        times: 2
        steps: [repeat: {times: 5, steps: [fill: {to: sum, value: -3, add: true}]}]
""")
    assert (np.load(tmp_path / "sum.npy") == 2 * 4 - 3 * 10 * 3).all()


def test_deadlock_inside_a_repeat_counts_every_round(run):
    program = """semaphores: {s: {at: xpu0.sync}}
queues:
  xpu1.dma: [repeat: {times: 3, steps: [signal: s]}]
  xpu0.dma:
    - repeat:
        times: 5
        steps:
          - wait: s
"""
    message = run(program, status=3).stderr
    assert "p.yaml:8:13: xpu0.dma waits on 's'" in message
    assert "signals add up to 3, and its waits to 5" in message


def test_index_out_of_range_halts_the_queue_at_its_step(run):
    program = """buffers:
  a: {at: xpu0.hbm0, shape: [4, 8], type: f32}
  b: {at: xpu0.hbm0, shape: [2, 8], type: f32}
  i: {at: xpu0.hbm0, shape: [2], type: i32}
queues:
  xpu0.dma:
    - fill: {to: "i[1]", value: -1}
    - gather: {from: a, to: b, index: i}
"""
    message = run(program, status=1).stderr
    assert "p.yaml:8:7: error: xpu0.dma halted: an index is out of range" in message


def test_malformed_descriptor_halts_the_queue_with_a_readable_error(run):
    message = run("queues: {xpu0.dma: [descriptor: {opcode: 99}]}", status=1).stderr
    assert "p.yaml:1:21: error: xpu0.dma halted: this engine has no such operation" in message


def test_mx_buffer_is_compared_with_its_expectation_as_values(run, tmp_path):
    np.save(tmp_path / "want.npy", np.full((2, 40), 3, np.float32))
    program = """buffers: {m: {at: xpu0.hbm0, shape: [2, 40], type: mxfp6, expect: want.npy}}
queues: {xpu0.dma: [fill: {to: m, value: 3}, fill: {to: "m[1, 32:]", value: VALUE}]}"""
    run(program.replace("VALUE", "3"))
    message = run(program.replace("VALUE", "4"), status=1).stderr
    assert "at [1, 32] it holds 4, not 3; 8 of 80 elements differ" in message


DECLARATIONS = """buffers:
  a: {at: xpu0.hbm0, shape: [4, 64], type: f32}
  m: {at: xpu0.hbm0, shape: [4, 64], type: mxfp4}
  i: {at: xpu0.hbm0, shape: [4], type: u32}
  far: {at: xpu1.hbm0, shape: [4], type: u32}
  t: {at: xpu0.cluster*.tile*.sram, shape: [4, 64], type: f32}
queues:
"""
NESTED = "repeat: {times: 2, steps: [%s]}"
BAD_STEPS = [
    ("copy: {from: 'a[:, :32]', to: 'm[:, 1:33]'}", "needs step 1 and whole blocks of 32"),
    ("copy: {from: 'a[:, :32]', to: 'm[:, ::2]'}", "needs step 1 and whole blocks of 32"),
    ("copy: {from: 'a[:, 0]', to: 'm[:, 0]'}", "needs step 1 and whole blocks of 32"),
    ("copy: {from: a, to: m, round: up}", "expected nearest or stochastic, found 'up'"),
    ("copy: {from: a, to: m, seed: 1}", "'seed' needs 'round: stochastic'"),
    ("copy: {from: a, to: m, add: maybe}", "expected true or false"),
    ("copy: {from: i, to: far, add: true}", "must be in the engine's own XPU"),
    ("copy: {from: a, to: m, pad: [[1, 0]]}", "each of the source's 2 axes, and has 1"),
    ("copy: {from: a, to: m, pad: [[1, 0], [0]]}", "expected two numbers"),
    ("copy: {from: a, to: m, pad: [[1, 0], [0, 0]]}", "has shape [5, 64] once padded"),
    ("copy: {from: a, to: m, pad_value: 1}", "'pad_value' needs 'pad'"),
    ("copy: {from: a, to: m, key: 0x100000000}", "the key must be from 0 to 4294967295"),
    ("copy: {from: a, to: m, multicast: {tiles: all}}", "needs a buffer in every tile"),
    ("copy: {from: a, to: t, multicast: {tiles: [3]}}", "must be from 0 to 2, not 3"),
    ("copy: {from: a, to: t, multicast: {tiles: []}}", "one or more tile numbers"),
    ("copy: {from: a, to: t, multicast: {clusters: all}}", "out of reach"),
    ("copy: {from: t, to: t, multicast: {tiles: [0, 1]}}", "overlap in 't'"),
    ("gather: {from: a, to: m}", "a gather needs the key 'index'"),
    ("gather: {from: a, to: m, index: 'a[0]'}", "indices are u32 or i32"),
    ("gather: {from: a, to: m, index: 'i[0]'}", "the indices must have one axis"),
    ("gather: {from: a, to: m, index: far}", "only from its own XPU or the host"),
    ("gather: {from: a, to: m, index: 'i[:3]'}", "has shape [3, 64] once gathered"),
    ("gather: {from: a, to: m, index: i, axis: 2}", "no axis 2"),
    ("gather: {from: a, to: m, index: i, pad: [[1, 0], [0, 0]]}", "cannot be padded"),
    ("gather: {from: 'a[0]', to: i, index: i}", "the indices and the destination overlap"),
    ("scatter: {from: 'a[:, :4]', to: m, index: i, axis: 1}", "that MX blocks form along"),
    ("repeat: {steps: []}", "a repeat needs the key 'times'"),
    (NESTED % (NESTED % (NESTED % (NESTED % ""))), "repeats nest at most 3 deep"),
    (NESTED % "repeat: {times: 0x80000000, steps: []}", "more than 4294967295 times"),
    ("descriptor: {opcode: cpy}", "did you mean 'copy'?"),
    ("descriptor: {shape: [1]}", "'shape' has 4 numbers, not 1"),
]


@pytest.mark.parametrize(("step", "cause"), BAD_STEPS)
def test_bad_step_is_refused_before_the_boot_with_its_line_and_cause(run, step, cause):
    queue = "xpu0.cluster0.tile1.dma" if "multicast" in step else "xpu0.dma"
    message = run(f"{DECLARATIONS}  {queue}:\n    - {step}", "--timeout=1us", status=2).stderr
    assert message.startswith("p.yaml:9:")
    assert cause in message


def test_copy_larger_than_the_hosts_caches_keeps_every_byte_at_odd_offsets(run, tmp_path):
    data = np.random.default_rng(1).integers(1, 256, 17_000_003, np.uint8)
    np.save(tmp_path / "a.npy", data)
    run("""buffers:
  a: {at: xpu0.hbm0, shape: [17000003], type: u8, load: a.npy}
  b: {at: xpu0.hbm0, shape: [17000020], type: u8, save: b.npy}
queues: {xpu0.dma: [fill: {to: b, value: 7}, copy: {from: "a[3:]", to: "b[13:-7]"}]}""")
    assert np.array_equal(np.load(tmp_path / "b.npy"), np.pad(data[3:], (13, 7), constant_values=7))
