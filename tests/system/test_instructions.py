"""Random instruction streams do on a control processor what they do on QEMU.

MAIA_STREAM_SEEDS=100 runs that many programs of each kind instead of two.
"""

import os

import pytest
from instruction_streams import KINDS, first_difference, generate
from riscv_guest import assemble, qemu_output

CASES = 2000


@pytest.mark.parametrize("seed", range(int(os.environ.get("MAIA_STREAM_SEEDS", "2"))))
@pytest.mark.parametrize("kind", KINDS)
def test_a_random_stream_gives_the_same_records_as_on_qemu(kind, seed, maia_vp, tmp_path):
    source = generate(kind, seed, CASES)
    elf = assemble(source, tmp_path)
    expected = qemu_output(elf)
    assert len(expected) > 16 * CASES
    if difference := first_difference(source, expected, maia_vp("run", elf).stdout_bytes):
        pytest.fail(difference, pytrace=False)
