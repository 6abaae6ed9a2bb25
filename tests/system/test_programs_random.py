"""Seeded random programs give NumPy's bytes. MAIA_RANDOM_PROGRAMS sets how many are run."""

import os

import pytest
from random_program import RandomProgram

COUNT = int(os.environ.get("MAIA_RANDOM_PROGRAMS", "8"))


def check(maia_vp, folder, program, *options):
    maia_vp("run", program.write(folder), *options)
    assert program.wrong_buffers(folder) == []


@pytest.mark.parametrize("seed", range(COUNT))
def test_random_program_equals_numpy(maia_vp, tmp_path, seed):
    program = RandomProgram(seed, steps=150, elements=[100, 4000, 60_000][seed % 3])
    check(maia_vp, tmp_path, program, "--seed", seed)


def test_program_far_longer_than_a_ring_equals_numpy(maia_vp, tmp_path):
    check(maia_vp, tmp_path, RandomProgram(1000, steps=5000, elements=200))


def test_random_program_equals_numpy_without_dmi_on_slow_links(maia_vp, tmp_path):
    slow = ["simulation.dmi=false", "nic.port.bandwidth=1Gb/s", "tile.link.latency=3us"]
    options = [word for setting in slow for word in ("--set", setting)]
    check(maia_vp, tmp_path, RandomProgram(1001, steps=100, elements=4000), *options)
