"""The example collectives verify themselves against NumPy, and use both kinds of link."""

import json
import subprocess
import sys

import pytest
from tool import ROOT

BLOCK_BYTES = 2 * 65536 * 4
BYTES_A_NS = 800  # to the partner, and as much again to the switch


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    subprocess.run([sys.executable, ROOT / "examples/prepare.py", folder], check=True)
    return folder


@pytest.mark.parametrize(
    ("name", "blocks_a_link", "steps"),
    [
        ("barrier", 0, 4),
        ("broadcast", 4, 2),
        ("all_gather", 1.5, 2),
        ("reduce_scatter", 1.5, 2),
        ("all_reduce", 3, 4),
        ("all_to_all", 2, 2),
    ],
)
def test_example_is_right_and_near_its_bound(
    maia_vp, tmp_path, examples, name, blocks_a_link, steps
):
    """Each step may cost 1.6 us beyond its bytes: a read's round trip, and a signal."""
    maia_vp("run", examples / f"{name}.yaml", "--stats", "s.json")
    bound = blocks_a_link * BLOCK_BYTES / BYTES_A_NS
    taken = json.loads((tmp_path / "s.json").read_text())["program_ns"]
    assert bound < taken < bound + steps * 1600


def test_all_reduce_is_right_on_a_bad_network(maia_vp, examples):
    faults = ["faults.packet_loss=0.05", "faults.packet_reordering=0.3"]
    run = maia_vp("run", examples / "all_reduce.yaml", *(f"--set={fault}" for fault in faults))
    assert "packet" in run.stderr
