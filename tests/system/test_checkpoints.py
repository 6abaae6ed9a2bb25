"""--save and resume: a run that is broken off and carried on equals one that was not."""

import hashlib
import json
import random
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from breaks import check_breaks, throughout
from injection import BOOTED, write_configuration
from random_program import RandomProgram
from random_reshaping import RandomReshaping
from riscv_guest import compile_c
from tool import ROOT, run_tool

FORMAT_1 = Path(__file__).parent / "checkpoints/format1.ckpt"
SMALL = ("--set", "xpus=1", "--set", "clusters=1", "--set", "tiles_per_cluster=1")

COPY = """
buffers:
  a: {at: xpu0.hbm0, shape: [1024], type: i32, load: a.npy}
  b: {at: xpu0.cluster0.tile0.sram, shape: [1024], type: i32, save: b.npy}
queues:
  xpu0.cluster0.tile0.dma:
    - repeat: {times: 1000, steps: [{copy: {from: "a[::-1]", to: b}}]}
"""


@pytest.mark.parametrize("seed", range(2))
def test_a_program_over_a_lossy_network_resumes_exactly(tmp_path, seed):
    file = RandomProgram(seed, steps=150, elements=60_000).write(tmp_path)
    faults = ("--set", "faults.packet_loss=0.05", "--set", "faults.packet_reordering=0.05")
    whole = check_breaks(tmp_path, ("run", file, "--seed", seed, *faults), throughout(seed))
    assert whole.files


def test_conversions_and_gathers_resume_exactly(tmp_path):
    file = RandomReshaping(0, steps=60, elements=30_000).write(tmp_path)
    check_breaks(tmp_path, ("run", file, "--set", "xpus=2"), throughout(2, count=5))


def test_matrix_and_vector_operations_resume_exactly(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/prepare.py", tmp_path], check=True)
    for example in ("matmul.yaml", "attention.yaml"):
        # So that a stop may fall within one short operation.
        command = ("run", example, "--set", "xpus=1", "--set", "simulation.quantum=50ns")
        check_breaks(tmp_path, command, throughout(4))


def test_a_boot_with_faults_resumes_exactly(tmp_path):
    faults = [
        {"kind": "bad_lane", "in": "xpu0.mem0.stack0"},
        {"kind": "dead_tile", "in": "xpu0.cluster1.tile0"} | BOOTED,
        {
            "kind": "bit_error",
            "in": "xpu0.hbm0",
            "on_symbol": {"core": "xpu0.dcp", "name": "show_life", "after": 4},
        },
    ]
    command = (
        "boot",
        "--config",
        write_configuration(tmp_path, faults),
        "--console",
        "xpu0.dcp=log",
    )
    pick = random.Random(3).randrange
    whole = check_breaks(tmp_path, command, lambda s: [pick(s["simulated_ns"]) for _ in range(6)])
    assert len(whole.stats["faults_injected"]) == 3
    assert b"ready" in whole.files["log"]


def test_a_bare_metal_program_resumes_in_mid_line_and_under_the_kernel(tmp_path):
    source = tmp_path / "count.c"
    source.write_text("""#include <stdio.h>
        static volatile double seed = 1;
        int main(void) {
            for (int i = 0; i < 300; ++i) printf("%g%c", seed *= 1.01, i % 50 ? ' ' : '\\n');
            return 0;
        }""")
    command = ("run", compile_c(source, tmp_path / "count.elf"), *SMALL)
    for kernel in ("false", "true"):
        options = ("--set", f"simulation.kernel={kernel}", "--pass-on", r"^12\.274.* 19\.7885 $")
        check_breaks(
            tmp_path, (*command, *options), lambda s: [s["simulated_ns"] // n for n in (2, 3)]
        )


def test_a_deadlock_is_reported_as_in_an_unbroken_run(tmp_path):
    (tmp_path / "stuck.yaml").write_text("""
        semaphores: {never: {at: xpu0.sync}}
        queues: {xpu0.cluster0.dma: [{signal: never}, {wait: {sem: never, count: 2}}]}""")
    whole = check_breaks(tmp_path, ("run", "stuck.yaml", *SMALL), lambda _: [9_000_000], status=3)
    assert "never" in "".join(whole.stderr)


@pytest.fixture
def saved(tmp_path):
    """A checkpoint from the middle of a program, which has been removed with its data."""
    (tmp_path / "copy.yaml").write_text(COPY)
    np.save(tmp_path / "a.npy", np.arange(1024, dtype=np.int32))
    run = run_tool("run", "copy.yaml", *SMALL, "--save", "c.ckpt", "--at", "5.3004ms", cwd=tmp_path)
    assert run.stderr == "note: saved at 5.301 ms\n"
    assert not (tmp_path / "b.npy").exists()
    (tmp_path / "copy.yaml").unlink()
    (tmp_path / "a.npy").unlink()
    return tmp_path / "c.ckpt"


def test_outputs_go_where_they_would_have_and_new_ones_where_they_are_asked_for(saved, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    run_tool("resume", "../c.ckpt", "--stats", "stats.json", cwd=elsewhere)
    assert list(np.load(tmp_path / "b.npy")) == list(range(1023, -1, -1))
    assert json.loads((elsewhere / "stats.json").read_text())["descriptors"] == 1001


def test_a_checkpoint_of_format_1_still_opens(tmp_path):
    run_tool("resume", shutil.copy(FORMAT_1, tmp_path), "--stats", "stats.json", cwd=tmp_path)
    assert list(np.load(tmp_path / "b.npy")) == list(range(1023, -1, -1))
    assert json.loads((tmp_path / "stats.json").read_text())["descriptors"] == 1001


def test_a_truncated_or_altered_checkpoint_is_refused(saved, tmp_path):
    whole = saved.read_bytes()
    pick = random.Random(0).randrange
    places = [8, 12, 16, len(whole) - 1, *(pick(len(whole)) for _ in range(4))]
    altered = [whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :] for at in places]
    for contents in [*altered, *(whole[:at] for at in places), whole + b"\n"]:
        saved.write_bytes(contents)
        assert "is damaged" in run_tool("resume", saved, cwd=tmp_path, status=2).stderr
    for contents in (b"", COPY.encode()):
        saved.write_bytes(contents)
        assert "not a checkpoint" in run_tool("resume", saved, cwd=tmp_path, status=2).stderr
    later = whole[:8] + struct.pack("<I", 2) + whole[12:-32]
    saved.write_bytes(later + hashlib.sha256(later).digest())
    assert "has format 2" in run_tool("resume", saved, cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "b.npy").exists()


def test_resume_takes_only_options_that_leave_the_machine_as_it_is(saved, tmp_path):
    for options, cause in (
        (("--set", "xpus=2"), "the checkpoint settles it"),
        (("--seed", "1"), "the checkpoint settles it"),
        (("--stats", "c.ckpt"), "another use"),
        (("--at", "6ms"), "--at needs --save"),
    ):
        assert cause in run_tool("resume", saved, *options, cwd=tmp_path, status=2).stderr
    run_tool("resume", saved, "--timeout", "5.35ms", cwd=tmp_path, status=4)


def test_what_cannot_be_saved_is_refused_by_name(tmp_path):
    for command, name in (("linux", "the QEMU guest"), ("serve", "a libmaia application")):
        assert name in run_tool(command, "--save", "c.ckpt", cwd=tmp_path, status=2).stderr


def test_a_run_that_fails_first_leaves_the_old_checkpoint(tmp_path):
    (tmp_path / "c.ckpt").write_text("old")
    run = run_tool("boot", *SMALL, "--save", "c.ckpt", "--timeout", "1ms", cwd=tmp_path, status=4)
    assert "before a checkpoint could be written" in run.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_flash_file_that_has_changed_since_is_left_alone(tmp_path):
    run_tool("boot", *SMALL, "--set", "flash.file=flash", "--save", "c.ckpt", cwd=tmp_path)
    flash = tmp_path / "flash"
    blank = flash.read_bytes()
    flash.write_bytes(b"new" + blank[3:])
    assert "has changed since" in run_tool("resume", "c.ckpt", cwd=tmp_path, status=2).stderr
    assert flash.read_bytes()[:3] == b"new"
    flash.unlink()
    assert "ready after" in run_tool("resume", "c.ckpt", cwd=tmp_path).stdout
    assert flash.read_bytes() == blank
