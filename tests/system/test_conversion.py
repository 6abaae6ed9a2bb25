"""Conversions by a DMA engine, judged by gfloat."""

import json

import gfloat
import numpy as np
import pytest
from number_types import BLOCKS, FLOATS, dithers, file_dtype, rounded, same

SMALL = ("--set", "xpus=1", "--set", "clusters=1", "--set", "tiles_per_cluster=1")
NARROW = ["f16", "bf16", "e4m3", "e5m2"]


@pytest.fixture
def run(maia_vp, tmp_path):
    """Runs steps on buffers given as name=(type, array or shape), and returns what they end as."""

    def run_steps(steps, *options, **buffers):
        declared = {}
        for name, (kind, start) in buffers.items():
            declared[name] = {"at": "xpu0.hbm0", "type": kind, "save": f"{name}_out.npy"}
            if isinstance(start, np.ndarray):
                np.save(tmp_path / f"{name}.npy", start.astype(file_dtype(kind)))
                declared[name] |= {"shape": start.shape, "load": f"{name}.npy"}
            else:
                declared[name]["shape"] = start
        program = {"buffers": declared, "queues": {"xpu0.dma": steps}}
        (tmp_path / "p.yaml").write_text(json.dumps(program))
        maia_vp("run", "p.yaml", *SMALL, *options)
        return {name: np.load(tmp_path / f"{name}_out.npy") for name in buffers}

    return run_steps


def copy(source, destination, **more):
    return {"copy": {"from": source, "to": destination, **more}}


def copy_bits(source, destination, count):
    ends = {"source": {"buffer": source}, "destination": {"buffer": destination}}
    strides = {"source_stride": [0, 0, 0, 1], "destination_stride": [0, 0, 0, 1]}
    shape = {"element_size": 1, "shape": [1, 1, 1, count]}
    return {"descriptor": {"opcode": "copy", **ends, **strides, **shape}}


def pack(form, blocks):
    """The bytes of blocks that are each a scale's code and 32 elements' codes."""
    bits = (blocks[:, 1:, None] >> np.arange(form.etype.k) & 1).reshape(len(blocks), -1)
    return np.hstack([blocks[:, :1], np.packbits(bits, axis=1, bitorder="little")]).astype(np.uint8)


def values_and_ties(form):
    """Every finite value, every tie between two, and the floats on either side of each tie."""
    values = gfloat.decode_ndarray(form, np.arange(2**form.k))
    values = np.unique(values[np.isfinite(values)])
    ties = ((values[1:] + values[:-1]) / 2).astype(np.float32)
    near = [np.nextafter(ties, np.float32(end)) for end in (-np.inf, np.inf)]
    return np.concatenate([values.astype(np.float32), ties, *near, [np.float32(-0.0)]])


@pytest.mark.parametrize("kind", NARROW)
def test_every_code_decodes_and_every_tie_encodes_as_in_gfloat(run, kind):
    form = FLOATS[kind]
    codes = np.arange(2**form.k)
    extremes = np.array([np.inf, -np.inf, 3.4e38, -3.4e38, 1e-45], np.float32)
    values = np.concatenate([values_and_ties(form), extremes])
    width = form.k // 8
    steps = [copy_bits("codes", "narrow", codes.size * width), copy("narrow", "decoded")]
    steps += [copy("values", "encoded"), copy_bits("encoded", "bits", values.size * width)]
    ends = run(
        steps,
        codes=(f"u{form.k}", codes),
        narrow=(kind, codes.shape),
        decoded=("f32", codes.shape),
        values=("f32", values),
        encoded=(kind, values.shape),
        bits=(f"u{form.k}", values.shape),
    )
    assert same(ends["decoded"], gfloat.decode_ndarray(form, codes))
    assert np.array_equal(ends["bits"], gfloat.encode_ndarray(form, rounded(values, kind)))


@pytest.mark.parametrize("kind", BLOCKS)
def test_every_mx_code_decodes_under_every_scale_as_in_gfloat(run, kind):
    form = BLOCKS[kind]
    rows = np.resize(np.arange(2**form.etype.k), (max(1, 2**form.etype.k // 32), 32))
    blocks = np.array([[scale, *row] for scale in range(256) for row in rows])
    raw = pack(form, blocks)
    shape = (len(blocks), 32)
    steps = [copy_bits("raw", "mx", raw.size), copy("mx", "decoded")]
    ends = run(steps, raw=("u8", raw), mx=(kind, shape), decoded=("f32", shape))
    scales = gfloat.decode_ndarray(form.stype, blocks[:, :1])
    assert same(
        ends["decoded"], rounded(scales * gfloat.decode_ndarray(form.etype, blocks[:, 1:]), "f32")
    )


@pytest.mark.parametrize("kind", BLOCKS)
def test_blocks_with_ties_subnormals_and_zeros_encode_as_in_gfloat(run, kind):
    form = BLOCKS[kind]
    random = np.random.default_rng(5)
    values = random.choice(values_and_ties(form.etype), (400, 32)).astype(np.float64)
    values[::4, 0] = np.nextafter(np.float32(2 ** (form.etype.emax + 1)), np.float32(0))
    values[random.random(values.shape) < 0.1] = 0
    values[:3] = [[0.0], [-0.0], [1.0]]
    values = (values * 2.0 ** random.integers(-155, 118, (400, 1))).astype(np.float32)
    wanted = []
    for block in values.astype(np.float64):
        scale = gfloat.compute_scale_amax(form.etype.emax, block)
        wanted.append(list(gfloat.encode_block(form, scale, block / scale)))
    raw = pack(form, np.array(wanted))
    steps = [copy("values", "mx"), copy_bits("mx", "raw", raw.size)]
    ends = run(steps, values=("f32", values), mx=(kind, values.shape), raw=("u8", raw.shape))
    assert np.array_equal(ends["raw"], raw)


@pytest.mark.parametrize("kind", BLOCKS)
def test_block_with_nan_or_infinity_decodes_as_nan(run, kind):
    values = np.ones(120, np.float32)
    values[[3, 70, 119]] = [np.nan, np.inf, -np.inf]
    ends = run([copy("a", "mx")], a=("f32", values), mx=(kind, [120]), loaded=(kind, values))
    wanted = np.repeat([np.nan, 1, np.nan, np.nan], 32)[:120]
    assert same(ends["mx"], wanted)
    assert same(ends["loaded"], wanted)


def test_stochastic_rounding_is_unbiased_and_follows_both_seeds(run):
    values = np.full(100_000, 1 + 2**-9, np.float32)  # A quarter of the way to the next bf16.
    steps = [copy("a", name, round="stochastic", seed=seed) for name, seed in (("b", 0), ("c", 1))]
    shape = values.shape
    ends = run(steps, "--seed", 9, a=("f32", values), b=("bf16", shape), c=("bf16", shape))
    assert np.mean(ends["b"] > 1) == pytest.approx(0.25, abs=0.005)
    assert np.mean((ends["b"] > 1) & (ends["c"] > 1)) == pytest.approx(0.25**2, abs=0.005)
    assert same(ends["c"], rounded(values, "bf16", dithers(9, 1, shape)))


def test_large_mx_buffer_with_short_blocks_is_loaded_and_saved_whole(run):
    values = np.resize(np.array([1, -2, 0.5, 6, 3], np.float32), (100_003, 45))
    assert np.array_equal(run([], mx=("mxfp4", values))["mx"], values)
