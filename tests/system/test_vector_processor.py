"""The TVP, judged by NumPy in float64."""

import numpy as np
import pytest
from number_types import TYPES, added, dithers, rounded, same
from tile_program import ROUNDOFF, gamma

SHAPES = [(1,), (15,), (3, 17), (2, 3, 2, 33), (2, 16_411)]
SPECIALS = np.array([0.0, -0.0, 1.0, -1.5, np.inf, -np.inf, np.nan, 2.0**-140, 3e38])

# The series is cut off within 0.2 roundoffs, and its last steps round by less than 2.8.
EXP_ERROR = 3 * ROUNDOFF
LEAST = 2.0**-149


@pytest.fixture
def random():
    return np.random.default_rng(6)


@pytest.fixture(autouse=True)
def special_values_are_expected():
    with np.errstate(all="ignore"):
        yield


def assert_near(found, wanted, relative, absolute=LEAST):
    assert found.shape == wanted.shape
    is_near = abs(found - wanted) <= relative * abs(wanted) + absolute
    is_same = (found == rounded(wanted, "f32")) | np.isnan(found) & np.isnan(wanted)
    assert (is_near | is_same).all()


def sum_roundings(length):
    """Each of 16 lanes adds its share, and four steps join them."""
    return -(-length // 16) + 3


@pytest.mark.parametrize(
    ("verb", "function"),
    [("add", np.add), ("subtract", np.subtract), ("multiply", np.multiply), ("divide", np.divide)],
)
def test_arithmetic_rounds_once_and_broadcasts(tile, random, verb, function):
    pairs = [(random.standard_normal(shape), random.standard_normal(shape)) for shape in SHAPES]
    for left, right in [((4, 1), (19,)), ((2, 1, 5, 7), (3, 1, 1)), ((1,), (2, 40))]:
        pairs.append((random.standard_normal(left), random.standard_normal(right)))
    pairs.append((SPECIALS[:, None], SPECIALS))
    wanted = {}
    for n, (a, b) in enumerate(pairs):
        a, b = tile.load(f"a{n}", a), tile.load(f"b{n}", b)
        wanted |= {f"c{n}": function(a, b), f"a{n}": function(a, -2.5)}
        tile.declare(f"c{n}", wanted[f"c{n}"].shape)
        tile.step(verb, a=f"a{n}", b=f"b{n}", to=f"c{n}")
        tile.step(verb, a=f"a{n}", value=-2.5, to=f"a{n}")
    tile.run()
    for name, exact in wanted.items():
        assert same(tile[name], rounded(exact, "f32")), name


def test_maximum_and_minimum_order_zeros_and_keep_nans(tile):
    values = tile.load("x", SPECIALS)
    for verb in ("maximum", "minimum"):
        tile.declare(verb, (len(values), len(values)))
        tile.step(verb, a="x[:, None]", b="x", to=verb)
    tile.run()
    greater, less = np.maximum(values[:, None], values), np.minimum(values[:, None], values)
    greater[:2, :2], less[:2, :2] = [[0.0, 0.0], [0.0, -0.0]], [[0.0, -0.0], [-0.0, -0.0]]
    assert same(tile["maximum"], greater)
    assert same(tile["minimum"], less)


@pytest.mark.parametrize(
    ("verb", "function", "relative", "absolute"),
    [
        ("exp", np.exp, EXP_ERROR, LEAST),
        ("reciprocal", np.reciprocal, ROUNDOFF, LEAST),
        ("rsqrt", lambda x: 1 / np.sqrt(x), gamma(2), 0),
        # Where exp(-x) overflows, the result is zero in place of less than 89 / 2^128.
        ("silu", lambda x: x / (1 + np.exp(-x)), EXP_ERROR + gamma(2), 89 * 2.0**-128),
    ],
)
def test_function_is_within_its_error_bound(tile, random, verb, function, relative, absolute):
    sweep = np.linspace(-110, 95, 100_001)
    spread = random.standard_normal(20_000) * 2.0 ** random.integers(-140, 120, 20_000)
    x = tile.load("x", np.concatenate([sweep, spread, SPECIALS]))
    tile.step(verb, "x", to="x")
    tile.run()
    assert_near(tile["x"], function(x), relative, absolute)


def test_silu_gates_a_second_operand(tile, random):
    gate = tile.load("gate", 3 * random.standard_normal((5, 77)), "bf16")
    up = tile.load("up", random.standard_normal((5, 77)))
    tile.step("silu", "gate", times="up", to="up")
    tile.run()
    assert_near(tile["up"], gate / (1 + np.exp(-gate)) * up, EXP_ERROR + gamma(3))


@pytest.mark.parametrize("shape", SHAPES)
def test_reductions_take_each_row(tile, random, shape):
    x = tile.load("x", random.standard_normal(shape) - 5)
    for verb in ("sum", "max", "min"):
        tile.declare(verb, (*shape[:-1], 1))
    tile.step("sum", "x", to="sum")
    tile.step("max", "x", to="max[..., 0]")
    tile.step("min", "x[..., ::-1]", to="min")
    tile.run()
    bound = gamma(sum_roundings(shape[-1])) * abs(x).sum(axis=-1, keepdims=True)
    assert_near(tile["sum"], x.sum(axis=-1, keepdims=True), 0, bound)
    assert same(tile["max"], x.max(axis=-1, keepdims=True))
    assert same(tile["min"], x.min(axis=-1, keepdims=True))


def test_sum_has_sixteen_lanes_that_join_by_halves(tile, random):
    x = tile.load("x", random.standard_normal((40, 203)))
    tile.declare("sum", (40,))
    tile.step("sum", "x", to="sum")
    tile.run()
    lanes = np.zeros((40, 16), np.float32)
    for column in range(203):
        lanes[:, column % 16] += x[:, column].astype(np.float32)
    for half in (8, 4, 2, 1):
        lanes = lanes[:, :half] + lanes[:, half:]
    assert same(tile["sum"], lanes[:, 0])


def assert_is_softmax(found, scaled, is_kept=True):
    """An exponent is off by the roundings of two products and their difference."""
    exponents = np.where(is_kept, scaled, -np.inf)
    powers = np.where(is_kept, np.exp(exponents - exponents.max(axis=-1, keepdims=True)), 0)
    each = gamma(4) * abs(scaled).max() + EXP_ERROR
    bound = 2 * each + gamma(sum_roundings(scaled.shape[-1]) + 1)
    assert_near(found, np.nan_to_num(powers / powers.sum(axis=-1, keepdims=True)), bound)


@pytest.mark.parametrize("shape", SHAPES)
def test_softmax_is_within_its_error_bound(tile, random, shape):
    x = tile.load("x", 8 * random.standard_normal(shape) + 400)
    tile.step("softmax", "x", to="x", scale=0.375)
    tile.run()
    assert_is_softmax(tile["x"], 0.375 * x)


def test_softmax_masks_by_lengths_and_causally(tile, random):
    x = tile.load("x", random.standard_normal((4, 5, 37)))
    lengths = tile.load("lengths", np.array([[37], [18], [3], [0]]), "u32")[..., None]
    for name in ("short", "causal", "both"):
        tile.load(name, np.full(x.shape, np.nan))
    tile.step("softmax", "x", to="short", lengths="lengths")
    tile.step("softmax", "x", to="causal", causal=True)
    tile.step("softmax", "x", to="both", lengths="lengths", causal=True)
    tile.run()
    place, later_rows = np.arange(37), np.arange(5)[::-1, None]
    assert_is_softmax(tile["short"], x, place < lengths)
    assert_is_softmax(tile["causal"], x, place < 37 - later_rows)
    assert_is_softmax(tile["both"], x, place < lengths - later_rows)


@pytest.mark.parametrize("shape", SHAPES)
def test_rms_norm_is_within_its_error_bound(tile, random, shape):
    x = tile.load("x", 0.25 * random.standard_normal(shape))
    weights = tile.load("weights", random.standard_normal(shape[-1]), "bf16")
    tile.declare("plain", shape)
    tile.step("rms_norm", "x", to="plain", epsilon=0.0625)
    tile.step("rms_norm", "x", to="x", weights="weights", epsilon=0.0625)
    tile.run()
    wanted = x / np.sqrt((x * x).mean(axis=-1, keepdims=True) + 0.0625)
    # The root halves the error of the mean, and is followed by three more roundings.
    bound = gamma(sum_roundings(shape[-1]) + 3) / 2 + gamma(4)
    assert_near(tile["plain"], wanted, bound)
    assert_near(tile["x"], wanted * weights, bound)


@pytest.mark.parametrize("half", [1, 4, 19, 64])
def test_rope_turns_each_pair_by_its_angle(tile, random, half):
    x = tile.load("x", random.standard_normal((5, 3, 2 * half)))
    turns = np.exp(1j * random.uniform(0, 7, (5, 1, half)))
    angles = tile.load("angles", np.concatenate([turns.real, turns.imag], axis=-1))
    tile.step("rope", "x", angles="angles", to="x")
    tile.run()
    pairs = (x[..., :half] + 1j * x[..., half:]) * (angles[..., :half] + 1j * angles[..., half:])
    bound = gamma(2) * np.tile(abs(x[..., :half]) + abs(x[..., half:]), 2)
    assert_near(tile["x"], np.concatenate([pairs.real, pairs.imag], axis=-1), 0, bound)


@pytest.mark.parametrize(("length", "k"), [(1, 1), (9, 9), (100, 7), (49_152, 1)])
def test_top_k_is_a_stable_sort_with_nan_first(tile, random, length, k):
    values = random.integers(-9, 2, (3, length)) * random.choice([-1.0, 1.0], (3, length))
    values[1] = np.where(values[1] == 0, values[1], -abs(values[1]))
    values[2, length // 2] = np.nan
    x = tile.load("x", values)
    tile.declare("values", (3, k))
    tile.declare("places", (3, k), "u32")
    tile.step("top_k", "x", to="values", places="places")
    tile.run()
    places = np.argsort(-np.nan_to_num(x, nan=np.inf), axis=1, kind="stable")[:, :k]
    assert same(tile["places"], places.astype(float))
    assert same(tile["values"], np.take_along_axis(x, places, axis=1))


def test_conversion_rounds_adds_and_dithers_as_dma_does(tile, random):
    x = tile.load("x", 40 * random.standard_normal((3, 70)))
    old = {}
    for kind in TYPES:
        tile.declare(kind, x.shape, kind)
        tile.declare(f"from_{kind}", (3, 33))
        old[kind] = tile.load(f"sum_{kind}", abs(x[::-1]), kind)
        tile.step("convert", "x", to=kind)
        tile.step("convert", f"{kind}[:, 68:2:-2]", to=f"from_{kind}")
        tile.step("convert", "x", to=f"sum_{kind}", add=True, round="stochastic", seed=5)
    tile.run("--seed", 9)
    for kind in TYPES:
        assert same(tile[kind], rounded(x, kind)), kind
        assert same(tile[f"from_{kind}"], rounded(x, kind)[:, 68:2:-2]), kind
        assert same(tile[f"sum_{kind}"], added(old[kind], x, kind, dithers(9, 5, x.shape))), kind


@pytest.mark.parametrize(
    ("verb", "kind", "passes", "lanes"),
    [("convert", "bf16", 1, 256), ("exp", "f32", 2, 128), ("softmax", "f16", 6, 256)],
)
def test_row_goes_through_the_lanes_once_for_each_pass(tile, verb, kind, passes, lanes):
    tile.declare("x", (2000, 300), kind)
    tile.step(verb, "x", to="x")
    tile.run()
    assert tile.nanoseconds() == pytest.approx(2000 * passes * -(-300 // lanes) / 2.2, abs=10)
