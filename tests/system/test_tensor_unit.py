"""The TTU, judged by NumPy in float64."""

import numpy as np
import pytest
from number_types import same
from tile_program import gamma

TYPES = ["f32", "bf16", "f16", "e4m3", "e5m2", "mxfp8", "mxfp6", "mxfp4"]
MIXED = [("mxfp8", "mxfp4"), ("e4m3", "mxfp4"), ("bf16", "mxfp4"), ("f32", "e5m2")]

# M, N and K: on both sides of every size at which the model cuts its work up.
SHAPES = [(1, 1, 1), (1, 17, 3), (1, 37, 4099), (2, 65, 33), (7, 5, 515), (131, 130, 37)]


@pytest.fixture
def random():
    return np.random.default_rng(6)


def assert_is_product(found, a, b, start=0.0):
    """K fused multiply-adds round K times, which bounds the error by gamma(K) sum |a b|."""
    b = b.swapaxes(-1, -2)
    bound = gamma(a.shape[-1]) * (abs(a) @ abs(b) + abs(start))
    assert found.shape == bound.shape
    assert (abs(found - (a @ b + start)) <= bound).all()


@pytest.mark.parametrize(("a_type", "b_type"), [*((kind, kind) for kind in TYPES), *MIXED])
def test_product_is_within_its_error_bound(tile, random, a_type, b_type):
    operands = []
    for n, (rows, columns, depth) in enumerate(SHAPES):
        a = tile.load(f"a{n}", random.standard_normal((rows, depth)), a_type)
        b = tile.load(f"b{n}", random.standard_normal((columns, depth)), b_type)
        tile.load(f"c{n}", np.full((rows, columns), np.nan))
        tile.step("matmul", a=f"a{n}", b=f"b{n}", to=f"c{n}")
        operands.append((a, b))
    tile.run()
    for n, (a, b) in enumerate(operands):
        assert_is_product(tile[f"c{n}"], a, b)


@pytest.mark.parametrize("rows", [1, 9])
def test_each_element_is_one_chain_of_fused_multiply_adds(tile, random, rows):
    # With 16 bits each, a product and its sum are exact in float64 and not in f32.
    a = tile.load("a", random.integers(-(2**16), 2**16, (rows, 700)))
    b = tile.load("b", random.integers(-(2**16), 2**16, (21, 700)))
    for name in ("whole", "parts"):
        tile.declare(name, (rows, 21))
    tile.step("matmul", a="a", b="b", to="whole")
    for part in (":123", "123:"):
        tile.step("matmul", a=f"a[:, {part}]", b=f"b[:, {part}]", to="parts", add=True)
    tile.run()
    sums = np.zeros((rows, 21), np.float32)
    for k in range(700):
        sums = (sums + np.outer(a[:, k], b[:, k])).astype(np.float32)
    assert same(tile["whole"], sums)
    assert same(tile["parts"], sums)


@pytest.mark.parametrize("kind", ["f32", "bf16", "mxfp6"])
@pytest.mark.parametrize("dmi", ["true", "false"])
def test_operands_may_be_sliced_transposed_and_batched(tile, random, kind, dmi):
    a = tile.load("a", random.standard_normal((2, 3, 40, 90)), kind)
    b = tile.load("b", random.standard_normal((3, 70, 90)), kind)
    old = tile.load("sliced", random.standard_normal((20, 72)))
    tile.step("matmul", a="a[1, 2, ::-2, 5:65:2]", b="b[0, 3:39, 47:77]", to="sliced[:, ::-2]")
    tile.declare("batched", (2, 3, 40, 70))
    tile.step("matmul", a="a", b="b", to="batched")
    start = tile.load("turned", random.standard_normal((2, 3, 90, 67)))
    tile.step("matmul", a="a", b="b[1, :40, 3:70]", to="turned", transpose=["a", "b"], add=True)
    tile.declare("row", (90,))
    tile.step("matmul", a="a[0, 0, 0, 1:71]", b="b[2]", to="row", transpose="b")
    tile.run(f"--set=simulation.dmi={dmi}")
    assert_is_product(tile["sliced"][:, ::-2], a[1, 2, ::-2, 5:65:2], b[0, 3:39, 47:77])
    assert same(tile["sliced"][:, ::2], old[:, ::2])
    assert_is_product(tile["batched"], a, b)
    assert_is_product(tile["turned"], a.swapaxes(2, 3), b[1, :40, 3:70].T, start)
    assert_is_product(tile["row"][None], a[0, 0, :1, 1:71], b[2].T)


def test_result_may_have_more_columns_than_a_chunk(tile, random):
    a = tile.load("a", random.standard_normal((1, 5)))
    b = tile.load("b", random.standard_normal((16_500, 5)))
    tile.declare("c", (1, 16_500))
    tile.step("matmul", a="a", b="b", to="c")
    tile.run()
    assert_is_product(tile["c"], a, b)


def test_sum_over_nothing_is_zero(tile):
    for name in ("a", "set", "kept"):
        tile.load(name, np.ones((3, 3)))
    tile.step("matmul", a="a[:, :0]", b="a[:, :0]", to="set")
    tile.step("matmul", a="a[:, :0]", b="a[:, :0]", to="kept", add=True)
    tile.run()
    assert same(tile["set"], np.zeros((3, 3)))
    assert same(tile["kept"], np.ones((3, 3)))


def test_infinities_and_nans_reach_only_their_own_elements(tile):
    a = tile.load("a", np.array([[1, 2], [np.inf, 1], [-np.nan, 1]]))
    b = tile.load("b", np.array([[1, 1], [0, 1], [-1, np.inf]]))
    tile.declare("c", (3, 3))
    tile.step("matmul", a="a", b="b", to="c")
    tile.run()
    with np.errstate(invalid="ignore"):
        assert same(tile["c"], (a[:, None] * b).sum(axis=2))
    assert not np.signbit(tile["c"][np.isnan(tile["c"])]).any()


@pytest.mark.parametrize(
    ("a_type", "b_type", "rate"),
    [
        ("mxfp4", "mxfp4", 65_536),
        ("mxfp8", "mxfp4", 32_768),
        ("mxfp6", "mxfp6", 32_768),
        ("e4m3", "e5m2", 32_768),
        ("bf16", "f16", 8_192),
        ("f32", "mxfp4", 128),
    ],
)
def test_slower_type_sets_the_multiply_adds_a_cycle(tile, a_type, b_type, rate):
    tile.declare("a", (256, 2048), a_type)
    tile.declare("b", (256, 2048), b_type)
    tile.declare("c", (256, 256))
    tile.step("matmul", a="a", b="b", to="c")
    tile.run()
    assert tile.nanoseconds() == pytest.approx(256 * 256 * 2048 / rate / 2.2, abs=10)


def test_one_row_costs_as_much_as_a_block_of_32(tile):
    tile.declare("a", (1, 4096), "bf16")
    tile.declare("b", (33, 4096), "bf16")
    tile.declare("c", (1, 33))
    tile.step("matmul", a="a", b="b", to="c")
    tile.run()
    assert tile.nanoseconds() == pytest.approx(32 * 64 * 4096 / 8192 / 2.2, abs=10)


def test_short_sums_are_bound_by_the_sram(tile):
    tile.declare("a", (512, 32), "mxfp4")
    tile.declare("c", (512, 512))
    tile.step("matmul", a="a", b="a", to="c", add=True)
    tile.run()
    traffic = 2 * 4 * 512 * 512 + 16 * 256 * 17
    assert tile.nanoseconds() == pytest.approx(traffic / 2800, abs=10)
