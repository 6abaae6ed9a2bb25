"""What the HBM delivers in simulated time. Rates count reads plus writes, in TB/s."""

import json

import pytest

MIB = 1 << 20
REGION, XPU = 4.5, 18.0
ONE_XPU = ("--set", "xpus=1", "--set", "tiles_per_cluster=1")

# Each moves twice `half` bytes in or out of region N, on cluster N's queue alone.
STREAMS = {
    "read": "copy: {from: whole, to: sram}",
    "write": "copy: {from: sram, to: whole}",
    "fill": "fill: {to: whole, value: 0}",
    "copy": 'copy: {from: "whole[0]", to: "whole[1]"}',
}


@pytest.fixture
def stats(maia_vp, tmp_path):
    def run(text, *settings):
        (tmp_path / "p.yaml").write_text(text)
        options = [word for setting in settings for word in ("--set", setting)]
        maia_vp("run", "p.yaml", *ONE_XPU, *options, "--stats", "s.json")
        return json.loads((tmp_path / "s.json").read_text())

    return run


@pytest.fixture
def rate(stats):
    def measure(stream, *settings, size=32 * MIB, cluster="0", region="0"):
        text = f"""
            buffers:
              whole: {{at: xpu0.hbm{region}, shape: [2, {size // 2}], type: u8}}
              sram: {{at: xpu0.cluster{cluster}.sram, shape: [2, {size // 2}], type: u8}}
            queues:
              xpu0.cluster{cluster}.dma: [{STREAMS[stream]}]"""
        return size / stats(text, *settings)["program_ns"] / 1000

    return measure


@pytest.mark.parametrize("stream", STREAMS)
def test_one_cluster_queue_fills_its_region(rate, stream):
    assert 0.85 * REGION <= rate(stream) <= REGION


@pytest.mark.parametrize("stream", ["read", "copy"])
def test_an_xpus_regions_work_side_by_side(stats, stream):
    """32 MiB in all, so that each region has only 8."""
    step = STREAMS[stream]
    lines = ["buffers:"]
    for n in range(4):
        lines += [
            f"  whole{n}: {{at: xpu0.hbm{n}, shape: [2, {4 * MIB}], type: u8}}",
            f"  sram{n}: {{at: xpu0.cluster{n}.sram, shape: [2, {4 * MIB}], type: u8}}",
        ]
    lines += ["queues:"] + [
        f"  xpu0.cluster{n}.dma: [{step.replace('whole', f'whole{n}').replace('sram', f'sram{n}')}]"
        for n in range(4)
    ]
    assert 0.85 * XPU <= 32 * MIB / stats("\n".join(lines))["program_ns"] / 1000 <= XPU


def test_a_region_gives_no_more_than_its_peak_however_fast_the_rest_is(rate):
    fast = [f"{key}.bandwidth=100TB/s" for key in ("cluster.dma", "cluster.sram", "mem.link")]
    measured = rate("read", *fast, "hbm.refresh.per_bank_time=0ns")
    assert 0.98 * REGION < measured <= REGION


def test_a_far_region_costs_more_than_the_local_one(rate):
    assert rate("read", region="1") < 0.6 * rate("read")


@pytest.mark.parametrize(
    ("setting", "factor"),
    [
        ("hbm.stack.bandwidth=1125GB/s", 0.5),
        ("hbm.stacks_per_region=1", 0.5),
        ("hbm.refresh.per_bank_time=900ns", (3900 - 900) / (3900 - 280)),
        ("hbm.row_interval=100ns", 2 * 64 * 1024 / 100 / 4500),
    ],
)
def test_the_rate_follows_the_configuration(rate, setting, factor):
    assert rate("read", setting) == pytest.approx(factor * rate("read"), rel=0.02)


def test_scattered_reads_cost_more_than_a_stream_of_as_many_bytes(stats):
    def cost(shape):
        result = stats(f"""
            buffers:
              a: {{at: xpu0.hbm0, shape: {shape}, type: u8}}
              b: {{at: xpu0.cluster0.sram, shape: [32768, 32], type: u8}}
            queues:
              xpu0.cluster0.dma: [copy: {{from: "a[:, :32]", to: b}}]""")
        return result["program_ns"], result["channels"]["xpu0.mem0.stack0"]["busy_ns"]

    stream, near, far = cost([32768, 32]), cost([32768, 64]), cost([32768, 4096])
    assert far[0] > 2 * stream[0]
    # 16,384 runs a stack. Near ones share rows; each far one opens its own, in one of 64 channels.
    assert near[1] == pytest.approx(stream[1], rel=0.01)
    opening, moving = 16384 * 3 / 64, 16384 * 32 / 2250
    assert far[1] - near[1] == pytest.approx((opening - moving) / (1 - 280 / 3900), rel=0.02)
