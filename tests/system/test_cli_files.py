"""No output of a run destroys a file that the run has another use for."""

import json
import subprocess

import numpy as np
import pytest
from tool import MAIA_VP

PROGRAM = """\
version: 1
buffers:
  a: {{at: xpu0.hbm0, shape: [4], type: u8, load: a.npy}}
  b: {{at: xpu0.hbm0, shape: [4], type: u8, expect: b.npy, save: {save}}}
queues:
  xpu0.dma:
    - copy: {{from: "a[::-1]", to: b}}
"""


@pytest.fixture
def run_program(maia_vp, tmp_path):
    """Runs a program that is in a folder of its own. A refused run must change no file."""
    job = tmp_path / "job"
    job.mkdir()
    np.save(job / "a.npy", np.uint8([1, 2, 3, 4]))
    np.save(job / "b.npy", np.uint8([4, 3, 2, 1]))
    (tmp_path / "small.yaml").write_text("{xpus: 1, clusters: 1, tiles_per_cluster: 1}")
    (tmp_path / "soft").symlink_to("job/a.npy")
    (tmp_path / "hard").hardlink_to(job / "a.npy")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def run(*options, save="out.npy", status):
        (job / "p.yaml").write_text(PROGRAM.format(save=save))
        before = contents()
        done = maia_vp("run", "job/p.yaml", "--config", "small.yaml", *options, status=status)
        assert status != 2 or contents() == before
        return done

    return run


@pytest.mark.parametrize("option", ["--stats=", "--console=xpu0.dcp="])
@pytest.mark.parametrize(
    "file", ["job/p.yaml", "job/a.npy", "job/b.npy", "job/out.npy", "small.yaml", "soft", "hard"]
)
def test_an_option_cannot_write_over_a_file_of_the_run(run_program, option, file):
    assert "another use" in run_program(option + file, status=2).stderr


@pytest.mark.parametrize("file", ["p.yaml", "../small.yaml"])
def test_a_buffer_cannot_be_saved_over_the_program_or_the_configuration(run_program, file):
    message = run_program(save=file, status=2).stderr
    assert message.startswith("job/p.yaml:4:")
    assert "another use" in message


def test_a_buffer_can_be_saved_over_data_that_was_loaded(run_program, tmp_path):
    run_program(save="a.npy", status=0)
    assert np.load(tmp_path / "job/a.npy").tolist() == [4, 3, 2, 1]


def test_an_output_to_a_redirected_stream_keeps_what_else_is_written_there(build, tmp_path):
    elf = build('#include "runtime.h"\nint main(void) { print("hello\\n"); return 0; }')
    options = ["--console", "xpu0.dcp=/dev/stderr", "--stats", "/dev/stdout"]
    with (tmp_path / "log").open("w") as log:
        print("earlier", file=log, flush=True)
        subprocess.run([MAIA_VP, "run", elf, *options], stdout=log, stderr=log, check=True)
    earlier, console, stats = (tmp_path / "log").read_text().split("\n", 2)
    assert (earlier, console, json.loads(stats)["cores_booted"]) == ("earlier", "hello", 1)
