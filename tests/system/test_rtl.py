"""With RTL in the place of models, the same firmware gives the same results and reports."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from pywellen import Waveform
from rtl_traffic import ONE_XPU, PORTS, build_traffic, replacing
from tool import BUILD, ROOT

TILE_SYNCHRONIZERS = "--rtl=xpu0.cluster*.tile*.sync"
STOCK = BUILD / "share/maia-vp/rtl"


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    subprocess.run([sys.executable, ROOT / "examples/prepare.py", folder], check=True)
    return folder


def without_times(text):
    return re.sub(r"[\d.]+ [num]?s\b", "TIME", text)


def test_node_boots_with_48_synchronizers_and_they_all_see_traffic(maia_vp, tmp_path):
    run = maia_vp("boot", TILE_SYNCHRONIZERS, "--waves", "boot.fst")
    assert "212" in run.stdout
    waves = Waveform(str(tmp_path / "boot.fst"))
    for cluster in range(4):
        for tile in range(12):
            selected = waves[f"xpu0.cluster{cluster}.tile{tile}.sync.rtl.apb_psel"].signal
            assert 1 in dict(selected).values()


@pytest.mark.parametrize(
    ("example", "engines"),
    [
        ("transpose", ["xpu0.cluster0.tile3.dma", "xpu0.cluster0.dma"]),
        ("tour", ["xpu0.cluster1.tile5.dma", "xpu2.cluster3.dma"]),
        ("ring", ["xpu*.dma", "xpu0.io0.dma"]),
        ("barrier", ["xpu*.dma", "xpu*.sync"]),
        ("broadcast", ["xpu1.cluster0.dma"]),
        ("all_gather", ["xpu0.cluster0.dma"]),
        ("all_to_all", ["xpu0.cluster0.dma"]),
    ],
)
def test_copy_only_example_gives_the_results_of_the_models(
    maia_vp, tmp_path, examples, example, engines
):
    """Each example also checks its buffers against NumPy's."""

    def results(*options):
        run = maia_vp("run", examples / f"{example}.yaml", "--stats=stats.json", *options)
        stats = json.loads((tmp_path / "stats.json").read_text())
        saved = re.findall(r"save: (\S+\.npy)", (examples / f"{example}.yaml").read_text())
        traffic = re.findall(r"^\W*(?:\w+ SRAM|I/O SRAM|HBM|host memory) .*B$", run.stdout, re.M)
        assert traffic
        files = [(examples / name).read_bytes() for name in saved]
        for name in saved:
            (examples / name).unlink()
        return stats["program_ns"], (stats["descriptors"], traffic, files)

    model_time, expected = results()
    rtl_time, found = results(TILE_SYNCHRONIZERS, *(f"--rtl={path}" for path in engines))
    assert found == expected
    assert rtl_time != model_time


@pytest.mark.parametrize("program", ["random_sync", "random_dma"])
def test_random_traffic_sees_what_it_sees_with_the_models(maia_vp, tmp_path, program):
    elf = build_traffic(tmp_path, program, SEED=7)
    expected = maia_vp("run", elf, *ONE_XPU).stdout
    assert int(expected.split()[0], 16) > 10, "too few of its deliberate mistakes"
    assert maia_vp("run", elf, *ONE_XPU, "--rtl=xpu0.sync", "--rtl=xpu0.dma").stdout == expected


def test_deadlock_is_explained_as_with_the_models(maia_vp, examples):
    def report(*options):
        return without_times(maia_vp("run", examples / "deadlock.yaml", *options, status=3).stderr)

    assert report("--rtl=xpu*.dma", "--rtl=xpu*.sync") == report()


@pytest.mark.parametrize(
    "step",
    [
        "copy: {from: a, to: narrow}",
        "copy: {from: a, to: b, add: true}",
        "gather: {from: a, to: b, index: rows}",
    ],
)
def test_other_operations_halt_as_unsupported(maia_vp, tmp_path, step):
    (tmp_path / "program.yaml").write_text(
        f"""
        version: 1
        buffers:
          a: {{at: xpu0.hbm0, shape: [4, 32], type: f32}}
          b: {{at: xpu0.hbm0, shape: [4, 32], type: f32}}
          narrow: {{at: xpu0.hbm0, shape: [4, 32], type: bf16}}
          rows: {{at: xpu0.hbm0, shape: [4], type: u32}}
        queues:
          xpu0.dma:
            - {step}
        """
    )
    maia_vp("run", "program.yaml", *ONE_XPU)
    run = maia_vp("run", "program.yaml", *ONE_XPU, "--rtl=xpu0.dma", status=1)
    assert re.search(r"program.yaml:10:.*xpu0.dma halted: .* engine lacks", run.stderr)


def test_replacement_with_no_trace_stream_works_and_says_what_is_lost(maia_vp, tmp_path):
    data = np.arange(4096, dtype=np.uint32)
    np.save(tmp_path / "a.npy", data)
    (tmp_path / "program.yaml").write_text(
        """
        version: 1
        buffers:
          a: {at: xpu0.hbm0, shape: [4096], type: u32, load: a.npy}
          b: {at: xpu0.hbm1, shape: [4096], type: u32, save: b.npy}
        queues:
          xpu0.dma:
            - copy: {from: "a[::-1]", to: b}
        """
    )
    mine = replacing("xpu0.dma", "dma", STOCK / "maia_dma_rtl.so", pulses_out=[])
    run = maia_vp("run", "program.yaml", *ONE_XPU, *mine)
    assert "what replaces xpu0.dma has no trace stream" in run.stderr
    assert np.array_equal(np.load(tmp_path / "b.npy"), data[::-1])


def test_waves_keep_to_their_window_and_start_with_every_value(maia_vp, tmp_path):
    elf = build_traffic(tmp_path, "random_sync")
    common = "run", elf, *ONE_XPU, "--rtl=xpu0.sync"
    maia_vp(*common, "--waves=all.fst")
    maia_vp(*common, "--waves=part.fst", "--waves-from=100us", "--waves-until=120us")
    first, last = 100_000_000, 120_000_000

    def changes(file):
        return list(Waveform(str(tmp_path / file))["xpu0.sync.rtl.apb_pwdata"].signal)

    whole = changes("all.fst")
    at_first = [value for time, value in whole if time <= first][-1]
    inside = [(time, value) for time, value in whole if first < time < last]
    assert len(inside) > 50
    assert changes("part.fst") == [(first, at_first), *inside]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            ["--rtl=xpu0.snyc"],
            "--rtl: error: no block matches 'xpu0.snyc'; did you mean 'xpu0.sync'",
        ),
        (["--rtl=xpu0.watchdog"], "xpu0.watchdog has no RTL of ours"),
        (["--lockstep=xpu0.dcp"], "xpu0.dcp has nothing to be compared with"),
        (["--waves=a.fst"], "no block is RTL"),
        (["--rtl=xpu0.sync", "--waves-from=1us"], "--waves-from needs --waves"),
        (["--waves=a.fst", "--waves-from=2us", "--waves-until=1us"], "must be later"),
        (["--rtl=xpu0.sync", "--waves=nowhere/a.fst"], "nowhere"),
        (["--rtl=xpu0.sync", "--waves=a.fst", "--stats=a.fst"], "another use for"),
        (
            ["--rtl=xpu0.dma", "--set=faults.inject=[{kind: hung_engine, in: xpu0.dma}]"],
            "xpu0.dma cannot suffer hung_engine while it is replaced",
        ),
        (replacing("xpu0.fuses", "sync", STOCK / "maia_sync_rtl.so"), "cannot be replaced"),
        (replacing("xpu0.dma", "sync", STOCK / "maia_sync_rtl.so"), "1 of 'masters', not 0"),
        (
            [
                *replacing(
                    *("xpu0.sync", "sync", STOCK / "maia_sync_rtl.so"),
                    reference={"library": str(STOCK / "maia_dma_rtl.so"), **PORTS["dma"]},
                ),
                "--lockstep=xpu0.sync",
            ],
            "masters",
        ),
    ],
)
def test_bad_choice_is_refused_and_writes_nothing(maia_vp, tmp_path, options, message):
    assert message in maia_vp("boot", *ONE_XPU, *options, status=2).stderr
    assert list(tmp_path.iterdir()) == []
