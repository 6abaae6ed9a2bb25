"""The GEMM, attention and mixture-of-experts kernels, through libmaia and judged by NumPy."""

import struct

import numpy as np
import pytest
from libmaia import MaiaError, Node
from stock_kernels import (
    TILE_SRAM,
    TYPE_CODES,
    gemm_arguments,
    get_array,
    pack_parts,
    random_array,
)
from tile_program import gamma

# Out of order, and with unequal shares of two clusters.
TILES = [(1, 2), (0, 0), (0, 2), (1, 0), (0, 1)]
ROUNDOFF = {"f32": 2.0**-24, "f16": 2.0**-11, "bf16": 2.0**-8}


@pytest.fixture
def open_node(monkeypatch):
    nodes = []

    def open_with(clusters, tiles, options=""):
        sizes = f"--set xpus=1 --set clusters={clusters} --set tiles_per_cluster={tiles}"
        monkeypatch.setenv("MAIA_VP_OPTIONS", f"{sizes} {options}")
        nodes.append(Node())
        return nodes[-1]

    yield open_with
    for node in nodes:
        node.close()


@pytest.fixture
def node(open_node):
    return open_node(2, 3, "--check")


@pytest.fixture
def random():
    return np.random.default_rng(6)


def run_gemm(node, random, tiles, shapes, k, kinds, scratch):
    parts, operands = [], []
    for region, (m, n) in enumerate(shapes):
        a, a_bytes = random_array(random, (m, k), kinds[0])
        b, b_bytes = random_array(random, (n, k), kinds[1])
        arrays = a_bytes, b_bytes, random_array(random, (m, n), kinds[2])[1]
        parts.append((*(node.put(region, array) for array in arrays), m, n))
        operands.append((a, b))
    node.run("gemm", tiles, gemm_arguments(parts, k, *kinds), scratch)
    for (_, _, c, m, n), (a, b) in zip(parts, operands, strict=True):
        bound = gamma(k) * (abs(a) @ abs(b).T)
        bound += ROUNDOFF[kinds[2]] * (abs(a @ b.T) + bound)
        assert (abs(get_array(node, c, (m, n), kinds[2]) - a @ b.T) <= bound).all()


@pytest.mark.parametrize(
    "kinds",
    [
        ("f32", "f32", "f32"),
        ("bf16", "bf16", "bf16"),
        ("e4m3", "mxfp6", "f32"),
        ("mxfp8", "mxfp4", "bf16"),
    ],
    ids="-".join,
)
def test_gemm_is_within_its_error_bound(node, random, kinds):
    # In the small scratch each tile has many blocks, and each block many panels.
    for scratch in (40_000, TILE_SRAM):
        run_gemm(node, random, TILES, [(131, 201), (1, 70)], 333, kinds, scratch)


def test_gemm_runs_on_every_tile_of_an_xpu(open_node, random):
    tiles = [(cluster, tile) for cluster in range(4) for tile in range(12)]
    run_gemm(open_node(4, 12), random, tiles, [(100, 130)] * 4, 70, ["bf16"] * 3, TILE_SRAM)


def large_gemm_rate(node, random, kind, k):
    """Multiply-adds a cycle for each tile of one cluster. Clusters share nothing in this kernel."""
    m, n = 3 * 512, 4 * 512
    rows, row_bytes = random_array(random, (7, k), kind)
    a, b = (node.put(0, row_bytes[np.arange(count) % 7]) for count in (m, n))
    c = node.put(0, np.zeros((m, n), np.float32))
    arguments = gemm_arguments([(a, b, c, m, n)], k, kind, kind, "f32")
    nanoseconds = node.run("gemm", [(0, tile) for tile in range(12)], arguments, TILE_SRAM)
    repeated = np.ix_(np.arange(m) % 7, np.arange(n) % 7)
    error = abs(node.get(c, (m, n), "f4") - (rows @ rows.T)[repeated])
    assert (error <= gamma(k) * (abs(rows) @ abs(rows).T)[repeated]).all()
    return m * n * k / 12 / (2.2 * nanoseconds)


def test_large_gemm_nears_the_peak_and_fp4_doubles_fp8(open_node, random):
    node = open_node(1, 12)
    rates = {}
    # Each takes about as many cycles, so that filling and draining weigh alike.
    for kind, peak in {"mxfp4": 65_536, "mxfp8": 32_768, "bf16": 8_192, "f32": 128}.items():
        rates[kind] = large_gemm_rate(node, random, kind, max(peak, 1024))
        print(f"{kind}: {rates[kind] / peak:.1%} of the peak")
        assert 0.9 * peak <= rates[kind] <= peak, kind
    assert rates["mxfp4"] / rates["mxfp8"] == pytest.approx(2, rel=0.05)


class Attention:
    """Sequences whose pages are scattered through the cache of one HBM region."""

    HEADS, KV_HEADS, SIZE, PAGE, COLUMNS, SCALE = 6, 2, 40, 7, 50, 0.125

    def __init__(self, node, random, region, lengths, queries, kinds):
        self.node, self.lengths, self.kinds = node, lengths, kinds
        pages = len(lengths) * self.COLUMNS
        self.table = random.permutation(pages).reshape(-1, self.COLUMNS).astype(np.uint32)
        self.q, q = random_array(random, (len(lengths), queries, self.HEADS, self.SIZE), kinds[0])
        cache = (pages, self.KV_HEADS, self.PAGE, self.SIZE)
        self.keys, keys = random_array(random, cache, kinds[1])
        self.values, values = random_array(random, cache, kinds[1])
        arrays = q, q, keys, values, self.table, np.array(lengths, np.uint32)
        self.part = (*(node.put(region, array) for array in arrays), len(lengths), pages)

    def arguments(self, parts):
        sizes = self.q.shape[1], self.HEADS, self.KV_HEADS, self.SIZE, self.PAGE, self.COLUMNS
        common = struct.pack("<8IfI", *sizes, *map(TYPE_CODES.get, self.kinds), self.SCALE, 0)
        return pack_parts("<6Q2I", parts) + common

    def check(self):
        out = get_array(self.node, self.part[1], self.q.shape, self.kinds[0])
        for sequence, query, head in np.ndindex(self.q.shape[:3]):
            seen = max(self.lengths[sequence] - (self.q.shape[1] - 1 - query), 0)
            pages = self.table[sequence], head // (self.HEADS // self.KV_HEADS)
            keys = self.keys[pages].reshape(-1, self.SIZE)[:seen]
            values = self.values[pages].reshape(-1, self.SIZE)[:seen]
            q = self.SCALE * self.q[sequence, query, head]
            weights = np.exp(keys @ q) / np.exp(keys @ q).sum()
            # A score's error moves its weight and their sum. Weights and results are then rounded.
            score = gamma(self.SIZE + 8) * (abs(keys) @ abs(q)).max(initial=0)
            relative = 2 * score + gamma(2 * seen + 8) + 2.01 * ROUNDOFF[self.kinds[0]]
            error = abs(out[sequence, query, head] - weights @ values)
            assert (error <= relative * (weights @ abs(values))).all()


@pytest.mark.parametrize(
    ("queries", "kinds"),
    [(1, ("f32", "f32")), (4, ("f32", "mxfp4")), (1, ("bf16", "mxfp8")), (3, ("bf16", "bf16"))],
)
def test_attention_is_within_its_error_bound(node, random, queries, kinds):
    # In the small scratch a long sequence takes many runs of pages.
    for scratch in (16_000 * queries, TILE_SRAM):
        lengths = [[350, 1, 0, 8], [7, 123, 2]]
        parts = [Attention(node, random, n, lengths[n], queries, kinds) for n in range(2)]
        node.run("attention", TILES, parts[0].arguments([each.part for each in parts]), scratch)
        for part in parts:
            part.check()


@pytest.mark.parametrize(
    ("length", "pages", "scratch", "cause"),
    [
        (350, 10, TILE_SRAM, "an index is out of range"),
        (351, 50, TILE_SRAM, "ended with the code 1"),
        (350, 50, 4096, "ended with the code 2"),
    ],
)
def test_attention_fails_its_job_on_what_does_not_fit(node, random, length, pages, scratch, cause):
    job = Attention(node, random, 0, [length], 1, ("f32", "f32"))
    with pytest.raises(MaiaError, match=cause):
        node.run("attention", [(0, 0)], job.arguments([(*job.part[:-1], pages)]), scratch)


def test_a_launch_that_failed_half_way_does_not_spoil_the_next(node, random):
    job = Attention(node, random, 0, [8, 350], 1, ("f32", "f32"))
    with pytest.raises(MaiaError, match="ended with the code 2"):
        node.run("attention", [(0, 0)], job.arguments([job.part]), 8_000)
    node.run("attention", [(0, 0)], job.arguments([job.part]), 16_000)
    job.check()


class Layer:
    """A mixture of experts, with half of the experts in each of two HBM regions."""

    HIDDEN, INTERMEDIATE, EXPERTS, CHOSEN = 72, 100, 40, 3

    def __init__(self, node, random, tokens, kinds):
        self.node, self.kinds = node, kinds
        self.x, x = random_array(random, (tokens, self.HIDDEN), kinds[0])
        self.router, router = random_array(random, (self.EXPERTS, self.HIDDEN), kinds[1], 1 / 8)
        wide = self.EXPERTS, self.INTERMEDIATE, self.HIDDEN
        narrow = self.EXPERTS, self.HIDDEN, self.INTERMEDIATE
        made = [random_array(random, shape, kinds[1], 1 / 8) for shape in (wide, wide, narrow)]
        self.gate, self.up, self.down = (values for values, _ in made)
        self.residual, residual = random_array(random, self.x.shape, "f32")
        self.parts = []
        half = self.EXPERTS // 2
        for region, out in enumerate([residual, np.zeros_like(residual)]):
            own = [weights[region * half :][:half] for _, weights in made]
            addresses = (node.put(region, array) for array in (x, out, router, *own))
            self.parts.append((*addresses, tokens, region * half, half, 0))

    def run(self, scratch):
        sizes = self.HIDDEN, self.INTERMEDIATE, self.EXPERTS, self.CHOSEN
        common = struct.pack("<6I", *sizes, *map(TYPE_CODES.get, self.kinds))
        return self.node.run("moe", TILES, pack_parts("<6Q4I", self.parts) + common, scratch)

    def expert(self, number, x):
        """Its result, and a first-order bound on the error of that. SiLU's slope is under 1.1."""
        gate, up = self.gate[number] @ x, self.up[number] @ x
        gate_error, up_error = (
            gamma(self.HIDDEN) * abs(weights[number]) @ abs(x) for weights in (self.gate, self.up)
        )
        silu = gate / (1 + np.exp(-gate))
        error = 1.1 * gate_error * abs(up) + abs(silu) * up_error
        error += (gamma(self.INTERMEDIATE + 6) + ROUNDOFF[self.kinds[0]]) * abs(silu * up)
        return self.down[number] @ (silu * up), abs(self.down[number]) @ error

    def check(self):
        out = sum(get_array(self.node, part[1], self.x.shape, "f32") for part in self.parts)
        for x, residual, found in zip(self.x, self.residual, out, strict=True):
            logits = self.router @ x
            logit_error = gamma(self.HIDDEN) * (abs(self.router) @ abs(x)).max()
            *chosen, runner_up = np.argsort(-logits)[: self.CHOSEN + 1]
            assert logits[chosen[-1]] - logits[runner_up] > 2 * logit_error, "choose other data"
            shares = np.exp(logits[chosen]) / np.exp(logits[chosen]).sum()
            results, errors = np.stack([self.expert(number, x) for number in chosen], axis=1)
            sizes = shares @ abs(results) + abs(residual)
            bound = shares @ errors + (2 * logit_error + gamma(20)) * sizes
            assert (abs(found - residual - shares @ results) <= bound).all()


@pytest.mark.parametrize(
    "kinds", [("f32", "f32"), ("f32", "mxfp4"), ("bf16", "mxfp8")], ids="-".join
)
def test_mixture_of_experts_is_within_its_error_bound(node, random, kinds):
    # In the small scratch there are several batches, and several slices of the router and experts.
    for scratch in (80_000 if kinds[1] == "f32" else 40_000, TILE_SRAM):
        layer = Layer(node, random, 45, kinds)
        layer.run(scratch)
        layer.check()


def test_experts_that_no_token_chose_take_no_time(node, random):
    one, many = (Layer(node, random, tokens, ("bf16", "bf16")).run(TILE_SRAM) for tokens in (1, 45))
    assert one < many / 3


def test_engines_keep_to_what_was_allocated(node, random):
    a = node.put(0, random_array(random, (64, 64), "f32")[1])
    arguments = gemm_arguments([(a, a, a, 64, 65)], 64, "f32", "f32", "f32")
    with pytest.raises(MaiaError, match="has not been granted"):
        node.run("gemm", [(0, 0)], arguments, TILE_SRAM)
