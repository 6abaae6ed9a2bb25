"""Descriptor programs, through the real boot and firmware."""

import json
import subprocess
import sys

import numpy as np
import pytest
from tool import ROOT

SMALL = ("--set", "xpus=1", "--set", "clusters=1", "--set", "tiles_per_cluster=2")
PAIR = ("--set", "xpus=2", *SMALL[2:])


@pytest.fixture
def run(maia_vp, tmp_path):
    def run_text(text, *options, status=0):
        (tmp_path / "p.yaml").write_text(text)
        return maia_vp("run", "p.yaml", *(options or SMALL), status=status)

    return run_text


@pytest.fixture
def examples(tmp_path):
    folder = tmp_path / "examples"
    subprocess.run([sys.executable, ROOT / "examples/prepare.py", folder], check=True)
    return folder


def test_tour_transposes_on_every_tile(maia_vp, examples):
    maia_vp("run", examples / "tour.yaml")
    transposed = np.load(examples / "matrices.npy").swapaxes(2, 3)
    assert np.array_equal(np.load(examples / "tour_output.npy"), transposed)


@pytest.mark.parametrize("name", ["transpose", "ring", "kv_cache", "matmul"])
def test_example_meets_its_expectation(maia_vp, examples, name):
    assert "Verified" in maia_vp("run", examples / f"{name}.yaml").stdout


def test_attention_example_agrees_with_numpy(maia_vp, examples):
    maia_vp("run", examples / "attention.yaml")
    q, k, v, out = (np.load(examples / f"attention_{name}.npy") for name in ("q", "k", "v", "out"))
    powers = np.tril(np.exp(q.astype(float) @ k.T / 8))
    shares = powers / powers.sum(axis=-1, keepdims=True)
    # Nearly all of the error is from rounding the shares to bf16.
    assert (abs(out - shares @ v) <= 1.01 * 2**-8 * (shares @ abs(v))).all()


def test_missing_wait_gives_wrong_data(maia_vp, examples):
    program = examples / "transpose.yaml"
    program.write_text(program.read_text().replace(", wait: staged", ""))
    assert "at [0, 0] it holds 0, not" in maia_vp("run", program, status=1).stderr


def test_program_time_is_that_of_the_descriptors_alone(run, tmp_path):
    """A MiB crosses a tile's link of 10 GB/s, on one tile and then on four side by side."""
    np.save(tmp_path / "a.npy", np.ones(1 << 20, np.uint8))
    for queue in ("xpu0.cluster0.tile0.dma", "xpu*.cluster0.tile*.dma"):
        text = f"""
            buffers:
              a: {{at: xpu*.hbm0, shape: [0x100000], type: u8, load: a.npy}}
              b: {{at: xpu*.cluster0.tile*.sram, shape: [0x100000], type: u8}}
            queues:
              {queue}: [copy: {{from: a, to: b}}]"""
        run(text, *PAIR, "--set", "tile.link.bandwidth=10GB/s", "--stats", "s.json")
        stats = json.loads((tmp_path / "s.json").read_text())
        assert 0 <= stats["program_ns"] - (1 << 20) / 10 < 1000
        assert 4e6 < stats["program_start_ns"] < stats["simulated_ns"] - stats["program_ns"]


def test_the_queues_of_all_xpus_start_together(run, tmp_path):
    run("queues: {xpu*.cluster*.tile*.dma: [wait: []]}", "--stats", "s.json")
    assert json.loads((tmp_path / "s.json").read_text())["program_ns"] < 10


def test_every_kind_of_npy_file_loads(run, tmp_path):
    data = np.arange(24, dtype=np.int32).reshape(2, 3, 4) * 70_001
    files = {
        "fortran": (np.asfortranarray(data), (1, 0)),
        "big_endian": (data.astype(">i4"), (1, 0)),
        "both": (np.asfortranarray(data.astype(">i4")), (2, 0)),
        "version3": (data, (3, 0)),
    }
    text = "buffers:\n"
    for name, (array, version) in files.items():
        with (tmp_path / f"{name}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version)
        text += f"  {name}: {{at: xpu0.hbm0, shape: [2, 3, 4], type: i32, "
        text += f"load: {name}.npy, save: {name}.npy}}\n"
    run(text)
    for name in files:
        saved = np.load(tmp_path / f"{name}.npy")
        assert saved.dtype == "<i4"
        assert saved.flags.c_contiguous
        assert np.array_equal(saved, data)


def test_file_from_a_windows_editor_with_anchors_and_hex(maia_vp, tmp_path):
    text = """\
version: 1
buffers:
  a: &row {at: xpu0.cluster0.sram, shape: [0x10], type: i16}  # größer
  b: {<<: *row, save: résultat 1.npy}
queues:
  xpu0.dma:
    - fill: {to: "a[::2]", value: -0x7f}
    - &reverse
      copy:
        from: a[::-1]
        to: b
    - *reverse
"""
    (tmp_path / "p.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    config = "tile:\n  sram: {size: 4MiB}\ncluster.sram.size: 4 MiB\nxpus: 0x1\n"
    (tmp_path / "c.yaml").write_text(config, encoding="utf-8-sig", newline="\r\n")
    maia_vp("run", "p.yaml", "--config", "c.yaml")
    assert np.load(tmp_path / "résultat 1.npy").tolist() == [0, -127] * 8


def test_types_that_numpy_lacks_round_and_saturate(run, tmp_path):
    inf, nan = np.inf, np.nan
    np.save(tmp_path / "in.npy", np.float32([1.0625, 1.1875, 1 + 2**-8, 1e6, -inf, nan, 2**-10]))
    results = {
        "bf16": [1.0625, 1.1875, 1, 999424, -inf, nan, 2**-10],
        "e4m3": [1, 1.25, 1, 448, -448, nan, 0],
        "e5m2": [1, 1.25, 1, 57344, -57344, nan, 2**-10],
    }
    line = "  {0}: {{at: host, shape: [7], type: {0}, load: in.npy, save: {0}.npy}}\n"
    run("buffers:\n" + "".join(map(line.format, results)))
    for name, result in results.items():
        np.testing.assert_array_equal(
            np.load(tmp_path / f"{name}.npy"), np.float32(result), strict=True
        )


def test_fill_takes_numbers_as_yaml_writes_them(run, tmp_path):
    values = {"0.1": 0.1, "-.inf": -np.inf, ".NaN": np.nan, "1e5": np.inf, "0x10": 16, "-.5": -0.5}
    text = (
        "buffers: {a: {at: xpu0.hbm0, shape: [6], type: f16, save: a.npy}}\nqueues:\n xpu0.dma:\n"
    )
    run(text + "".join(f' - fill: {{to: "a[{i}]", value: {v}}}\n' for i, v in enumerate(values)))
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), np.float16(list(values.values())))


def test_interleaved_slices_of_one_buffer_do_not_overlap(run, tmp_path):
    np.save(tmp_path / "a.npy", np.arange(8, dtype=np.uint8))
    run("""
        buffers: {a: {at: xpu0.hbm0, shape: [8], type: u8, load: a.npy, save: a.npy}}
        queues: {xpu0.dma: [copy: {from: "a[::2]", to: "a[::-2]"}]}""")
    assert np.load(tmp_path / "a.npy").tolist() == [0, 6, 2, 4, 4, 2, 6, 0]


def test_every_byte_of_an_sram_and_every_semaphore_is_the_programs(run, tmp_path):
    semaphores = ", ".join(f"s{i}: {{at: xpu0.cluster0.tile1.sync}}" for i in range(240))
    run(f"""
        buffers:
          a: {{at: xpu0.cluster0.tile1.sram, shape: [1024, 1024], type: u32, save: a.npy}}
        semaphores: {{{semaphores}}}
        queues:
          xpu0.dma: [signal: [s0, s239, s239]]
          xpu0.cluster0.tile1.dma: [fill: {{to: a, value: 4294967295, wait: [s239, s0, s239]}}]""")
    assert (np.load(tmp_path / "a.npy") == 0xFFFFFFFF).all()


def test_mismatch_names_the_first_difference_and_saves_nothing(run, tmp_path):
    np.save(tmp_path / "want.npy", np.int8([[0, 0, 0], [0, -5, 9]]))
    (tmp_path / "kept.npy").write_text("precious")
    text = """buffers:
        first: {at: xpu0.hbm0, shape: [2], type: u8, save: kept.npy}
        second: {at: xpu0.hbm0, shape: [2, 3], type: i8, expect: want.npy, save: new.npy}"""
    message = run(text, status=1).stderr
    assert "p.yaml:3:66: error: buffer 'second' in xpu0.hbm0 differs from 'want.npy'" in message
    assert "at [1, 1] it holds 0, not -5; 2 of 6 elements differ" in message
    assert (tmp_path / "kept.npy").read_text() == "precious"
    assert {path.name for path in tmp_path.iterdir()} == {"kept.npy", "p.yaml", "want.npy"}


@pytest.mark.parametrize("home", ["xpu0.cluster0", "xpu1"])
def test_semaphore_overflow_halts_the_queue(run, home):
    text = f"""semaphores: {{s: {{at: {home}.sync}}, t: {{at: xpu1.sync}}}}
queues:
  xpu0.cluster0.tile0.dma:
    - signal: {{sem: s, count: 0xffffffff}}
    - signal: [s, t]
  xpu0.dma: []"""
    message = run(text, *PAIR, status=1).stderr
    assert "p.yaml:5:7: error: xpu0.cluster0.tile0.dma halted: semaphore overflow: 's'" in message


def test_deadlock_names_both_ends_of_a_cycle(maia_vp, examples):
    lines = maia_vp("run", "examples/deadlock.yaml", *PAIR, status=3).stderr.splitlines()
    assert "deadlock" in lines[-6]
    assert lines[-5:] == [
        "  note: the waits form a cycle: xpu0.dma -> xpu1.dma -> xpu0.dma",
        "examples/deadlock.yaml:10:7: xpu0.dma waits on 'ping' at xpu0.sync, "
        "which has the value 0; it needs 1",
        "  note: xpu1.dma should signal it at line 14, but is stuck at line 13 waiting for 'pong'",
        "examples/deadlock.yaml:13:7: xpu1.dma waits on 'pong' at xpu1.sync, "
        "which has the value 0; it needs 1",
        "  note: xpu0.dma should signal it at line 11, but is stuck at line 10 waiting for 'ping'",
    ]


def test_deadlock_tells_too_few_signals_from_none(run, tmp_path):
    text = """buffers: {a: {at: host, shape: [1], type: u8, save: a.npy}}
semaphores: {few: {at: xpu0.sync}, none: {at: xpu0.sync}, met: {at: xpu0.sync}}
queues:
  xpu0.dma: [signal: [met, {sem: few, count: 2}]]
  xpu0.cluster0.dma: [wait: [met, {sem: few, count: 3}, none]]"""
    message = run(text, status=3).stderr
    assert "'few' at xpu0.sync, which has the value 2; it needs 3" in message
    assert "xpu0.dma has sent its last, at line 4" in message
    assert "signals add up to 2, and its waits to 3" in message
    assert "it needs 1\n  note: nothing in the program signals it" in message
    assert "'met'" not in message
    assert not (tmp_path / "a.npy").exists()


def test_long_copy_is_not_a_deadlock(run):
    text = """
        buffers: {a: {at: xpu0.cluster0.tile0.sram, shape: [1000000], type: u8}}
        semaphores: {s: {at: xpu0.sync}}
        queues:
          xpu0.cluster0.dma: [fill: {to: a, value: 1, signal: s}]
          xpu0.dma: [wait: s]"""
    slow = ("--set", "tile.link.bandwidth=100MB/s", "--set", "deadlock_after=1us")
    run(text, *SMALL, *slow, "--set", "host.boot_timeout=8ms")


def test_hbm_can_be_filled_up_to_the_lists_of_descriptors(run):
    """One step, two descriptors that wait at the gate, and three that keep it."""
    room = 32 * 2**20 - 6 * 256
    text = "buffers: {a: {at: xpu0.hbm0, shape: [SIZE], type: u8}}\n"
    text += "queues: {xpu0.cluster0.dma: [fill: {to: a, value: 1}]}"
    options = (*SMALL, "--set", "hbm.stack.size=16MiB")
    run(text.replace("SIZE", str(room)), *options)
    message = run(text.replace("SIZE", str(room + 1)), *options, status=2).stderr
    assert message.startswith(
        "p.yaml:2:10: error: the list of this queue's descriptors is too large"
    )
