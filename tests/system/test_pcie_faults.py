"""The faults of PCIe on the built-in host, and the log of DMA."""

import csv
import json

import numpy as np
import pytest
from injection import BOOTED, run_with_faults
from tool import BUILD

PCIE = "xpu0.io0.pcie"
SIZE = 200_000
PROGRAM = f"""\
version: 1
buffers:
  a:   {{at: host, shape: [{SIZE}], type: u8, load: a.npy}}
  out: {{at: xpu0.hbm1, shape: [{SIZE}], type: u8, save: out.npy}}
queues:
  xpu0.cluster0.dma:
    - copy: {{from: a, to: out}}
"""


@pytest.fixture
def program(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(SIZE).astype(np.uint8))
    (tmp_path / "copy.yaml").write_text(PROGRAM)
    return "copy.yaml"


def read_log(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_dma_log_has_every_byte_that_an_engine_read(maia_vp, program, tmp_path):
    maia_vp("run", program, "--set", "xpus=2", "--dma-log", "dma.csv")
    rows = read_log(tmp_path / "dma.csv")
    ours = [row for row in rows if row["initiator"] == "xpu0.cluster0.dma"]
    assert {(row["xpu"], row["direction"], row["result"]) for row in ours} == {("0", "read", "ok")}
    end = start = int(ours[0]["address"], 16)
    for row in ours:
        assert int(row["address"], 16) == end
        end += int(row["bytes"])
    assert end - start == SIZE

    image = (BUILD / "share/maia-vp/firmware/maia.img").stat().st_size
    assert sum(int(row["bytes"]) for row in rows if row["initiator"] == "xpu1.io0.dma") == image
    assert any(row["address"] == "0xfee00000" and row["direction"] == "write" for row in rows)


def test_dma_log_changes_no_result(maia_vp, program, tmp_path):
    def statistics(*options):
        maia_vp("run", program, "--set", "xpus=1", "--stats", "stats.json", *options)
        return json.loads((tmp_path / "stats.json").read_text()) | {"wall_seconds": 0}

    assert statistics("--dma-log", "dma.csv") == statistics()


def test_dma_log_may_not_replace_an_input(maia_vp, program, tmp_path):
    assert "another use" in maia_vp("run", program, "--dma-log", program, status=2).stderr
    assert (tmp_path / program).read_text() == PROGRAM


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ({"kind": "pcie_link_loss"}, 1, "its PCIe link has gone down"),
        ({"kind": "pcie_link_loss", **BOOTED}, 1, "its PCIe link has gone down"),
        (
            {"kind": "pcie_link_loss", "on_access": {"to": "xpu0.hbm1", "only": "writes"}},
            1,
            "its PCIe link has gone down",
        ),
        ({"kind": "failed_read", **BOOTED}, 0, ""),
        ({"kind": "failed_read", "count": 2, **BOOTED}, 1, "reads give all ones"),
        ({"kind": "spurious_interrupt", "index": 1, **BOOTED}, 0, ""),
        ({"kind": "corrupt_completion", **BOOTED}, 1, "which is not outstanding"),
        ({"kind": "lost_interrupt", "index": 1, "count": 99}, 1, "has not completed"),
        ({"kind": "hung_core", "in": "xpu0.dcp", **BOOTED}, 1, "not every XPU is ready"),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_builtin_host_carries_on_or_says_what_happened(program, tmp_path, fault, status, message):
    outcome = run_with_faults(tmp_path, [{"in": PCIE, **fault}], "run", program, status=status)
    assert message in outcome.stderr
    assert len(outcome.injected_at) == 1
    assert (tmp_path / "out.npy").exists() == (status == 0)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (f"kind: spurious_interrupt, in: {PCIE}", "index"),
        (f"kind: lost_interrupt, in: {PCIE}, index: 32", "it has 32 vectors"),
        (f"kind: corrupt_completion, in: {PCIE}, offset: 32", "a completion has 32 bytes"),
        ("kind: hung_core, in: xpu0.dcp, count: 2", "takes no such key"),
        ("kind: hung_core, address: 0x4000030000000000", "only for a bit_error"),
        ("kind: bit_error, address: 0x1000", "in no XPU's HBM or SRAM"),
        ("kind: bit_error, address: 0x40000000000000", "in no XPU's HBM or SRAM"),
    ],
)
def test_bad_fault_is_refused(maia_vp, fault, message):
    run = maia_vp("boot", "--set", "xpus=1", "--set", f"faults.inject=[{{{fault}}}]", status=2)
    assert message in run.stderr
