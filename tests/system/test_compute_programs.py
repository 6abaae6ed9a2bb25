"""Programs for the TTU and the TVP: what is refused, what halts, and what disasm makes of them."""

import pytest
from tile_program import ONE_TILE

BUFFERS = """\
version: 1
buffers:
  x: {at: xpu0.cluster0.tile0.sram, shape: [4, 64], type: f32}
  y: {at: xpu0.cluster0.tile0.sram, shape: [2, 4, 64], type: bf16}
  q: {at: xpu0.cluster0.tile0.sram, shape: [4, 64], type: mxfp4}
  c: {at: xpu0.cluster0.tile0.sram, shape: [2, 4, 4], type: f32}
  k: {at: xpu0.cluster0.tile0.sram, shape: [4, 4], type: u32}
  far: {at: xpu0.hbm0, shape: [4, 64], type: f32}
semaphores:
  s: {at: xpu0.cluster0.tile0.sync}
queues:
"""

EVERY_STEP = """\
  xpu0.cluster0.tile0.ttu:
    - matmul: {a: y, b: q, to: c, signal: s}
    - matmul: {a: "c[0]", b: "x[:, 3:7]", to: "c[1]", transpose: [b], add: true}
    - matmul: {a: "x[1]", b: q, to: "c[0, 2]"}
  xpu0.cluster0.tile0.tvp:
    - convert: {from: x, to: q, round: stochastic, seed: 3, wait: s}
    - exp: {from: "q[:, 5:9]", to: c}
    - reciprocal: {from: x, to: x}
    - rsqrt: {from: x, to: "y[1]", add: true}
    - silu: {from: x, times: y, to: y}
    - add: {a: x, to: x, value: -0.1}
    - subtract: {a: y, b: "x[:, 2, None]", to: y}
    - multiply: {a: y, b: "x[::2, None]", to: y}
    - divide: {a: "x[0]", to: y, value: inf}
    - maximum: {a: x, to: x, value: 0}
    - minimum: {a: x, b: q, to: y}
    - sum: {from: y, to: "c[:, :, 0]"}
    - max: {from: x, to: "c[1, 1]"}
    - min: {from: "x[3]", to: "c[1, 1, 2]"}
    - softmax: {from: y, lengths: "k[0]", to: y, scale: 0.125, causal: true}
    - rms_norm: {from: y, weights: "x[0]", to: y, epsilon: 1e-05}
    - rope: {from: y, angles: x, to: y}
    - top_k: {from: x, places: k, to: "c[0]"}
"""


@pytest.fixture
def run_step(maia_vp, tmp_path):
    def run(engine, step, status, *options):
        queue = f"  xpu0.cluster0.tile0.{engine}:\n    - {step}\n"
        (tmp_path / "p.yaml").write_text(BUFFERS + queue)
        return maia_vp("run", "p.yaml", *ONE_TILE, *options, status=status).stderr

    return run


def test_disassembly_reads_as_the_program_was_written(maia_vp, tmp_path):
    (tmp_path / "p.yaml").write_text(BUFFERS + EVERY_STEP)
    maia_vp("asm", "p.yaml", "--output", "p.bin")
    assert maia_vp("disasm", "p.bin").stdout == BUFFERS + EVERY_STEP


@pytest.mark.parametrize(
    ("engine", "step", "cause"),
    [
        ("tvp", "matmul: {a: x, b: x, to: c}", "'matmul' is a step for a ttu queue"),
        ("dma", "exp: {from: x, to: x}", "'exp' is a step for a tvp queue"),
        ("tvp", "sofmax: {from: x, to: x}", "did you mean 'softmax'?"),
        ("tvp", "exp: {from: x, to: x, scale: 2}", "unknown key 'scale' in 'exp'"),
        ("tvp", "exp: {from: far, to: x}", "works only in the SRAM of its tile"),
        ("ttu", "matmul: {a: x, to: c}", "'b'"),
        ("ttu", "matmul: {a: x, b: x, to: k}", "needs f32 for 'to', and 'k' has type u32"),
        ("ttu", "matmul: {a: k, b: k, to: c}", "needs a floating-point type for 'a'"),
        ("ttu", 'matmul: {a: x, b: "x[:, :1]", to: c}', "'b' has shape [4, 1]"),
        ("ttu", "matmul: {a: x, b: x, to: c, transpose: b}", "after 'transpose'"),
        ("ttu", "matmul: {a: x, b: x, to: c, transpose: to}", "expected a or b"),
        ("ttu", "matmul: {a: c, b: c, to: c}", "'a' and 'to' overlap in 'c'"),
        ("tvp", "add: {a: x, to: x}", "needs either 'b' or 'value'"),
        ("tvp", "add: {a: x, b: x, value: 1, to: x}", "needs either 'b' or 'value'"),
        ("tvp", "add: {a: x, b: y, to: x}", "[2, 4, 64], which does not broadcast"),
        ("tvp", 'exp: {from: "x[::-1]", to: x}', "are not the same view"),
        ("tvp", 'exp: {from: "x[:, :8]", to: "q[:, :8]"}', "whole blocks of 32"),
        ("tvp", 'exp: {from: x, to: "x[:, None, None, None]"}', "only 4 axes"),
        ("tvp", 'sum: {from: x, to: "c[0]"}', "gives one value for each row"),
        ("tvp", 'max: {from: "x[:, :0]", to: "c[0, 0]"}', "rows are too short"),
        ("tvp", 'top_k: {from: "x[:, :3]", to: "c[0]", places: k}', "rows are too short"),
        ("tvp", 'top_k: {from: x, to: "c[0]", places: "c[1]"}', "needs u32 for 'places'"),
        ("tvp", 'top_k: {from: x, to: "c[0]", places: "k[0]"}', "'places' has shape [4]"),
        ("tvp", "softmax: {from: x, to: x, lengths: k}", "does not broadcast to the rows of"),
        ("tvp", "rms_norm: {from: x, to: x}", "'epsilon'"),
        ("tvp", 'rope: {from: "x[0, :3]", angles: "x[1, :3]", to: "x[2, :3]"}', "odd length"),
    ],
)
def test_bad_step_is_refused_with_its_line_and_cause(run_step, engine, step, cause):
    message = run_step(engine, step, 2)
    assert message.startswith("p.yaml:13:")
    assert cause in message


def raw(opcode, **changes):
    """An operation from `x` to `x` in f32, with some fields changed."""
    fields = {"opcode": opcode, "shape": "[1, 1, 1, 4]"}
    for end in ("source", "destination"):
        fields |= {end: "{buffer: x}", f"{end}_type": "f32", f"{end}_stride": "[0, 0, 0, 4]"}
    entries = ", ".join(f"{key}: {value}" for key, value in (fields | changes).items())
    return f"descriptor: {{{entries}}}"


SECOND = {"second": "{buffer: k}", "second_type": "u32"}


@pytest.mark.parametrize(
    ("engine", "step", "cause"),
    [
        ("ttu", raw("exp"), "this engine has no such operation"),
        ("tvp", raw("copy"), "this engine has no such operation"),
        ("dma", raw("exp"), "this engine has no such operation"),
        ("ttu", raw("matmul"), "a type is unknown"),
        ("tvp", raw("exp", mode=4), "does not suit the other type or the mode"),
        ("tvp", raw("exp", **SECOND), "a reserved field"),
        ("tvp", raw("exp", index_axis=1), "a reserved field"),
        ("tvp", raw("exp", element_size=255), "shape or strides are not valid"),
        ("tvp", raw("exp", shape=[2**32 - 1] * 4), "shape or strides are not valid"),
        ("tvp", raw("exp", source="{buffer: far}"), "not in the SRAM of its tile"),
        ("tvp", raw("exp", source_stride=[0, 0, 0, -4]), "not in the SRAM of its tile"),
        ("tvp", raw("exp", source_stride=[0, 0, 0, 1 << 21]), "a read ended in a bus error"),
        ("tvp", raw("exp", destination_type="mxfp4"), "not whole blocks"),
        ("tvp", raw("top_k", index_limit=5, **SECOND), "fewer than k elements"),
        ("tvp", raw("top_k", shape=[1, 1, 1, 0], index_limit=1, **SECOND), "fewer than k elements"),
        ("tvp", raw("sum", shape=[1, 1, 1, 0]), "fewer than k elements"),
        ("tvp", raw("sum", shape=[1, 1, 1, 2**20 + 1]), "a row is too long"),
    ],
)
def test_malformed_descriptor_halts_its_queue(run_step, engine, step, cause):
    message = run_step(engine, step, 1)
    assert f"xpu0.cluster0.tile0.{engine} halted: " in message
    assert cause in message


def test_length_beyond_the_row_halts_a_softmax(run_step):
    steps = 'add: {a: k, value: 65, to: k}\n    - softmax: {from: x, to: x, lengths: "k[0]"}'
    assert "tvp halted: an index is out of range" in run_step("tvp", steps, 1)


def test_deadlock_names_the_engine(run_step):
    assert "xpu0.cluster0.tile0.ttu waits on 's'" in run_step("ttu", "wait: s", 3)


LONG_STEPS = {
    "ttu": "repeat: {times: 1000, steps: [matmul: {a: x, b: q, to: c}]}",
    "tvp": "repeat: {times: 1000, steps: [exp: {from: x, to: y}]}",
}


def in_mid_run(fault):
    trigger = "on_access: {to: xpu0.cluster0.tile0.sram, only: writes, after: 100}"
    return f"--set=faults.inject=[{{{fault}, {trigger}}}]"


@pytest.mark.parametrize("engine", LONG_STEPS)
def test_poisoned_operand_halts_the_queue(run_step, engine):
    fault = in_mid_run("kind: bit_error, in: xpu0.cluster0.tile0.sram, offset: 8, count: 2")
    message = run_step(engine, LONG_STEPS[engine], 1, fault)
    assert f"{engine} halted: a read met data that ECC could not correct" in message


@pytest.mark.parametrize("engine", LONG_STEPS)
def test_engine_that_hangs_between_steps_is_reset_and_carries_on(run_step, engine):
    fault = in_mid_run(f"kind: hung_engine, in: xpu0.cluster0.tile0.{engine}")
    assert "reset the engine" in run_step(engine, LONG_STEPS[engine], 0, fault)
