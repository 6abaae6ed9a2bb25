"""Checkpoints with RTL and users' TLM models in the node."""

import shutil
import subprocess
import sys

import pytest
from breaks import check_breaks, throughout
from sdk import build_firmware
from tool import BUILD, ROOT

EXAMPLE = ROOT / "examples/plugins"
TCP = "xpu0.cluster0.tile0.tcp"
SMALL = ("--set", "xpus=1", "--set", "clusters=1", "--set", "tiles_per_cluster=1")


def configure(folder, kind, old="", new=""):
    (folder / "build").mkdir()
    for library in ("word_dma.so", "word_dma_model.so"):
        shutil.copy(BUILD / "tests/plugins" / library, folder / "build")
    (folder / "node.yaml").write_text((EXAMPLE / f"{kind}.yaml").read_text().replace(old, new))
    return ("boot", "--config", "node.yaml", *SMALL)


def test_rtl_synchronizers_and_engines_resume_in_mid_burst(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/prepare.py", tmp_path], check=True)
    paths = ("xpu0.cluster0.tile3.dma", "xpu0.cluster0.dma", "xpu0.cluster0.sync", "xpu0.sync")
    check_breaks(
        tmp_path, ("run", "transpose.yaml", *(f"--rtl={path}" for path in paths)), throughout(5)
    )


@pytest.mark.parametrize(
    ("kind", "change"),
    [("rtl", ("    idle:", "    stress: {stalls: 30%}\n    idle:")), ("tlm", ())],
)
def test_a_new_block_resumes_in_mid_copy(maia_vp, tmp_path, kind, change):
    source = (EXAMPLE / "driver.c").read_text()
    wait = "    require(maia_wait_for_events"
    source = source.replace(wait, f'puts("started");\n{wait}').replace(
        "    return status", 'puts("ended");\n    return status'
    )
    elf = build_firmware(tmp_path, "tcp", source, f"-I{EXAMPLE}")
    command = (*configure(tmp_path, kind, *change), f"--firmware={TCP}={elf}")
    lines = maia_vp(*command).stdout.splitlines()
    start, end = (
        float(line[1:].split()[0]) for line in lines if line.endswith(("started", "ended"))
    )
    assert end - start > 8
    times = [round(1000 * (start + share * (end - start))) for share in (0.2, 0.4, 0.6)]
    check_breaks(tmp_path, command, lambda _: times)


def test_another_build_of_the_rtl_is_refused(maia_vp, tmp_path):
    maia_vp(*configure(tmp_path, "rtl"), "--save", "c.ckpt")
    with (tmp_path / "build/word_dma.so").open("ab") as library:
        library.write(b"\0")
    message = "xpu0.word_dma cannot be restored: its RTL has been built again"
    assert message in maia_vp("resume", "c.ckpt", status=2).stderr


def test_a_block_in_lockstep_is_refused_by_name(maia_vp):
    run = maia_vp("boot", *SMALL, "--lockstep=xpu0.sync", "--save=c.ckpt", status=2)
    assert "xpu0.sync.lockstep cannot be saved" in run.stderr
