"""Fixtures for every Python test. Each works in the test's own temporary folder."""

import functools

import pytest
from cross import build_elf
from debugging import Debugged
from images import Board, Key
from tile_program import TileProgram
from tool import MAIA_VP, run_tool


@pytest.fixture
def maia_vp(tmp_path):
    """Runs the real program: `maia_vp("run", elf, status=3)`. See `tool.run_tool`."""
    return functools.partial(run_tool, cwd=tmp_path)


@pytest.fixture
def debugged(tmp_path):
    """Starts maia-vp, waiting for GDB: `debugged("run", elf)`. See `debugging.Debugged`."""
    runs = []

    def start(command, *arguments):
        runs.append(Debugged([MAIA_VP, command, "--gdb", 0, *arguments], tmp_path))
        return runs[-1]

    yield start
    for run in runs:
        run.close()


@pytest.fixture
def build(tmp_path):
    """Cross-compiles a small program: `build("int main(void) {...}")`. See `cross.build_elf`."""
    return functools.partial(build_elf, tmp_path)


@pytest.fixture
def board(maia_vp, tmp_path):
    """An XPU with a flash file and a fuse file. See `images.Board`."""
    return Board(maia_vp, tmp_path)


@pytest.fixture
def key(tmp_path):
    """A fresh signing key, in key.pem."""
    return Key(tmp_path / "key.pem")


@pytest.fixture
def tile(tmp_path):
    """A program for one tile's TTU and TVP. See `tile_program.TileProgram`."""
    return TileProgram(tmp_path)
