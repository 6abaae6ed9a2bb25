"""Copies our RTL, and plants bugs in the copy. Its new port `bug` chooses one; 0 is none.

usage: plant_bugs.py FROM TO
"""

import shutil
import sys
from pathlib import Path

# For each bug: its block, its file, what is right, and what is wrong instead.
BUGS = {
    "take_off_by_one": ("sync", "maia_sync", "amount > count", "amount >= count"),
    "lost_wake": ("sync", "maia_sync", "new_count > count", "new_count > count && count == 0"),
    "narrow_take": ("sync", "maia_sync", "count - amount", "count - amount & 32'hffff"),
    "threshold_off_by_one": (
        *("sync", "maia_sync"),
        "count_of(threshold_control[t].semaphore_) >= threshold_count[t]",
        "count_of(threshold_control[t].semaphore_) > threshold_count[t]",
    ),
    "party_left_out": ("sync", "maia_sync", "step == parties - 1", "step == parties - 2"),
    "extra_strobe": (
        *("dma", "maia_dma_mover", "{BEAT_BYTES{1'b1}} << send_bytes"),
        "{BEAT_BYTES{1'b1}} << send_bytes + 1",
    ),
    "misaligned_source": (
        *("dma", "maia_dma_mover", "axi_rdata >> 8 * read_lane"),
        "job.writes ? axi_rdata : axi_rdata >> 8 * read_lane",
    ),
    "row_left_out": ("dma", "maia_dma_walker", "steps_left[a] != 0", "steps_left[a] > 1"),
    "lost_signal": (
        *("dma", "maia_queue_sequencer", "descriptor.signals[slot]"),
        "slot == 1 ? '0 : descriptor.signals[slot]",
    ),
    "early_completion": (
        *("dma", "maia_queue_sequencer", "state == ADVANCE && descriptor.flags.interrupt"),
        "state == RUN && descriptor.flags.interrupt",
    ),
    "lost_key": ("dma", "maia_dma_mover", "job.user", "48'(job.user.context_)"),
}


def number_of(bug):
    return 1 + list(BUGS).index(bug)


def replace(file, old, new):
    text = file.read_text()
    assert old in text, f"{file} has no {old!r}"
    file.write_text(text.replace(old, new))


if __name__ == "__main__":
    source, copy = map(Path, sys.argv[1:])
    shutil.copytree(source, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for block in ("sync", "dma"):
        port = "    output logic irq,\n"
        replace(copy / f"maia_{block}.sv", port, port + "    input logic [7:0] bug,\n")
    for name, (block, module, right, wrong) in BUGS.items():
        choice = f"(maia_{block}.bug == {number_of(name)} ? ({wrong}) : ({right}))"
        replace(copy / f"{module}.sv", right, choice)
