"""A bad program, data file or configuration exits 2 with its place and cause, and loses nothing."""

import re

import numpy as np
import pytest

# Each case replaces one piece of this program.
PROGRAM = """\
version: 1
buffers:
  out: {at: xpu2.hbm1, shape: [4, 8], type: f32, save: out.npy}
  a: {at: xpu0.hbm0, shape: [8, 8], type: f32, load: a.npy}
  mid: {at: xpu0.cluster0.tile3.sram, shape: [4, 8], type: f32}
semaphores:
  staged: {at: xpu0.cluster0.sync}
queues:
  xpu0.cluster0.tile3.dma:
    - copy: {from: "a[:, ::2]", to: mid, permute: [1, 0], signal: staged}
  xpu0.cluster0.dma:
    - copy: {from: mid, to: out, wait: staged}
"""
MID = "tile3.sram, shape: [4, 8], type: f32"
LAST = "copy: {from: mid, to: out, wait: staged}"
LAUGHS = ", ".join(f"&n{i + 1} [*n{i}, *n{i}, *n{i}, *n{i}]" for i in range(25))
CROWD = "".join(f"\n  s{i}: {{at: xpu0.cluster0.sync}}" for i in range(240))

BAD_PROGRAMS = [
    ("version: 1", "version: 2", 1, "reads version 1"),
    ("queues:", "queus:", 8, "unknown key 'queus' in a program; did you mean 'queues'?"),
    ("load:", "laod:", 4, "did you mean 'load'?"),
    ("load: a", "load:a", 4, "put a space after"),
    ("  mid:", "  a:", 5, "duplicate key 'a'; the first is on line 4"),
    ("  mid:", "\tmid:", 5, "a tab"),
    ("semaphores:", "---\nsemaphores:", 6, "a second document"),
    ('"a[:, ::2]"', "a[:, ::2]", 10, "put quotes around"),
    ("version: 1", f"version: [&n0 x, {LAUGHS}]", 1, "with aliases expanded"),
    ("version: 1", "version: " + "[" * 100_000, 1, "limit of 32"),
    (MID, "tile3.sram, type: f32", 5, "needs the key 'shape'"),
    (MID, "tile3.sram, shape: 32, type: f32", 5, "expected the shape as a list, found '32'"),
    (MID, "tile3.sram, shape: [1, 1, 1, 4, 8], type: f32", 5, "1 to 4 axes"),
    (MID, "tile3.sram, shape: [4, -8], type: f32", 5, "negative"),
    (MID, "tile3.sram, shape: [4, 0], type: f32", 5, "must be from 1"),
    (
        MID,
        "tile3.sram, shape: [1025, 1024], type: f32",
        5,
        "needs 4100 KiB, and the memory has 4 MiB",
    ),
    (MID, "tile3.sram, shape: [0x100000000, 0x100000000], type: f32", 5, "too large"),
    (MID, "tile3.sram, shape: [4, 8], type: float32", 5, "unknown type 'float32'; expected u8,"),
    (MID, MID + ", save: ./out.npy", 5, "buffer 'out' is saved to './out.npy' already"),
    (MID, MID + ", save: no/x.npy", 5, "cannot write 'no/x.npy': No such file"),
    (MID, "tile*.sram, shape: [4, 8], type: f32, save: x.npy", 5, "cannot be saved to one file"),
    (MID, "tile*.sram, shape: [4, 8], type: f32", 12, "xpu0.cluster0.dma is in no tile"),
    ("xpu2.hbm1", "xpu4.hbm1", 3, "no memory named 'xpu4.hbm1'; the last of each here is xpu3"),
    ("xpu2.hbm1", "xpu2.hmb1", 3, "did you mean 'xpu2.hbm1'?"),
    ("xpu2.hbm1", "xpu2.*", 3, "can only be the number after"),
    ("xpu0.hbm0", "xpu0.hbm1", 10, "'a' in xpu0.hbm1 is out of reach of xpu0.cluster0.tile3.dma"),
    ("xpu0.hbm0", "host", 10, "out of reach"),
    ("load: a.npy", "load: b.npy", 4, "cannot read 'b.npy': No such file"),
    ("load: a.npy", "load: .", 4, "Is a directory"),
    ("load: a.npy", "load: /dev/zero", 4, "not a .npy file"),
    ("shape: [8, 8]", "shape: [64]", 4, "has shape [8, 8], but the buffer has shape [64]"),
    ("shape: [8, 8]", "shape: [0x40000, 0x10000]", 4, "past simulation.memory_limit"),
    ("type: f32, load", "type: i32, load", 4, "has dtype float32, but the buffer needs int32"),
    ("cluster0.sync}", "cluster0.sram}", 7, "no synchronizer named"),
    ("cluster0.sync}", "cluster0.sync}" + CROWD, 247, "only 240 semaphores"),
    ("cluster0.sync}", "cluster1.sync}", 12, "xpu0.cluster0.dma cannot wait on 'staged'"),
    ("cluster0.sync}", "cluster0.tile3.sync}", 12, "cannot wait on"),
    ("tile3.dma", "tile3.ttu", 10, "'copy' is a step for a dma queue"),
    ("to: out", "to: ou", 12, "no buffer named 'ou'; did you mean 'out'?"),
    ("wait: staged", "wait: stagd", 12, "no semaphore named 'stagd'; did you mean 'staged'?"),
    ("wait: staged", "wait: [staged, staged, staged, staged]", 12, "at most 3 waits"),
    ("wait: staged", "wait: {sem: staged, count: 0x100000000}", 12, "from 0 to 4294967295"),
    ("wait: staged", "wait: [staged, {sem: staged, count: 0xffffffff}]", 12, "32 bits"),
    (", wait: staged}", "}\n      wait: staged", 13, "'wait' stands beside 'copy'"),
    ("::2]", "8]", 10, "out of bounds for axis 1"),
    ("::2]", "::2][0]", 10, "one pair of brackets"),
    (" permute: [1, 0],", "", 10, "source has shape [8, 4], but the destination has shape [4, 8]"),
    ("[1, 0]", "[1, 1]", 10, "axis 1 twice"),
    ("[1, 0]", "[2, 0]", 10, "no axis 2"),
    ("[1, 0]", "[0]", 10, "lists 1 axes"),
    (LAST, 'copy: {from: "a[:5]", to: "a[3:]"}', 12, "overlap in 'a'"),
    (LAST, "cpoy: {from: mid, to: out}", 12, "did you mean 'copy'?"),
    (LAST, "fill: {to: out, value: one}", 12, "expected a number"),
    (LAST, "matmul: {a: a, b: a, to: mid}", 12, "a step for a ttu queue"),
    (PROGRAM, "", 1, "the program is empty"),
    (PROGRAM, "- copy", 1, "expected a program as a map"),
]

BAD_CONFIGURATIONS = [
    ("tile:\n  sram:\n    sze: 4MiB", 3, "did you mean 'tile.sram.size'?"),
    ("xpus: 4\ntile.sram.size: 4 GHz", 2, "expected a size in B, KiB,"),
    ("deadlock_after: 10", 1, "has no unit"),
    ("xpus: 5", 1, "xpus must be 1 to 4"),
    ("xpus: [1]", 1, "found a list"),
]


@pytest.fixture
def refusal(maia_vp, tmp_path):
    """Runs a program that must be refused, checks that no file changed, and returns the message."""
    np.save(tmp_path / "a.npy", np.ones((8, 8), np.float32))
    (tmp_path / "out.npy").write_text("precious")
    (tmp_path / "stats.json").write_text("precious")

    def refuse(program, *options):
        (tmp_path / "p.yaml").write_text(program)
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        # A refusal that came after the boot would meet the time limit first.
        run = maia_vp("run", "p.yaml", "--stats=stats.json", "--timeout=1us", *options, status=2)
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        assert run.stdout == ""
        return run.stderr

    return refuse


def test_the_program_that_the_cases_spoil_is_good(refusal, maia_vp, tmp_path):
    (tmp_path / "p.yaml").write_text(PROGRAM)
    maia_vp("run", "p.yaml")
    assert np.array_equal(np.load(tmp_path / "out.npy"), np.ones((4, 8)))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"), BAD_PROGRAMS, ids=[case[3] for case in BAD_PROGRAMS]
)
def test_bad_program(refusal, old, new, line, cause):
    message = refusal(PROGRAM.replace(old, new))
    assert re.match(rf"p\.yaml:{line}:\d+: error: .*{re.escape(cause)}", message), message


@pytest.mark.parametrize(("text", "line", "cause"), BAD_CONFIGURATIONS)
def test_bad_configuration(refusal, tmp_path, text, line, cause):
    (tmp_path / "c.yaml").write_text(text)
    message = refusal(PROGRAM, "--config", "c.yaml")
    assert re.match(rf"c\.yaml:{line}:\d+: error: .*{re.escape(cause)}", message), message


@pytest.mark.parametrize(
    ("dtype", "name"),
    [("f8", "dtype float64"), ("?", "dtype bool"), ("O", "'|O'"), ("f4,f4", "a structured dtype")],
)
def test_wrong_dtype_is_named(refusal, tmp_path, dtype, name):
    np.save(tmp_path / "a.npy", np.zeros((8, 8), dtype))
    assert f"{name}, but the buffer needs float32" in refusal(PROGRAM)


def test_truncated_data(refusal, tmp_path):
    data = tmp_path / "a.npy"
    data.write_bytes(data.read_bytes()[:-6])
    assert "truncated: it ends after 250 of the 256 bytes of its data" in refusal(PROGRAM)


@pytest.mark.parametrize("value", ["256", "-1", "1.5", ".nan"])
def test_fill_value_must_fit_an_integer_type(refusal, value):
    text = "buffers: {a: {at: host, shape: [1], type: u8}}\n"
    text += "queues: {xpu0.dma: [fill: {to: a, value: V}]}"
    assert "u8 holds whole numbers from 0 to 255" in refusal(text.replace("V", value))


def test_buffers_share_a_memorys_capacity(refusal):
    buffer = "{at: xpu0.io1.sram, shape: [50, 1024, 1024], type: u8}"
    message = refusal(f"buffers:\n  a: {buffer}\n  b: {buffer}")
    assert message.startswith("p.yaml:3:3: error: buffer 'b' is too large for xpu0.io1.sram")
    assert "has 96 MiB, of which 50 MiB is taken" in message


def test_the_configuration_sets_the_capacity(refusal):
    text = "buffers: {a: {at: xpu0.cluster0.sram, shape: [4097], type: u8}}"
    assert "the memory has 4 KiB" in refusal(text, "--set", "cluster.sram.size=4KiB")


def test_stars_cannot_multiply_steps_past_the_limit(refusal):
    steps = ", ".join(["wait: []"] * 6000)
    assert "limit of 1000000 steps" in refusal(f"queues: {{xpu*.cluster*.tile*.dma: [{steps}]}}")
