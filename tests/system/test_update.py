"""`maia-vp update`, and losing power in the middle of it."""

import random
import struct

import pytest
from images import PAGE, SECTOR, SLOT, SMALL, slot_with, stock_image
from sdk import STOCK

ERASE_NS, PROGRAM_NS = 30_000_000, 400_000


def holds(slot, image):
    return slot[PAGE:].startswith(image)


def test_updates_take_turns_in_the_slots_and_each_boots(board):
    for counter, slot in enumerate([0, 1, 0], start=1):
        assert f"flash slot {slot} holds" in board.update(stock_image(counter)).stdout
        expected = slot_with(stock_image(counter), sequence=counter, confirmed=False)
        assert board.slot(slot) == expected.ljust(SLOT, b"\xff")
        assert board.rollback_counter() == counter - 1
        assert board.boot() == slot
        assert board.rollback_counter() == counter


def test_every_xpu_of_a_node_is_updated(maia_vp):
    node = (*SMALL, "--set=xpus=4", "--set=flash.file=xpu%d.flash")
    maia_vp("update", STOCK / "maia.img", *node)
    assert maia_vp("boot", *node).stdout.count("booted from flash slot 0") == 4


def test_an_update_takes_its_erases_and_programs(board):
    board.boot()
    start = board.simulated_ns()
    board.update(stock_image())
    size = len(stock_image())
    least = -(-(PAGE + size) // SECTOR) * ERASE_NS + (-(-size // PAGE) + 2) * PROGRAM_NS
    assert least < board.simulated_ns() - start < 1.02 * least


def test_the_watchdog_is_fed_through_an_erase_longer_than_its_timeout(board):
    board.update(stock_image(), "--set=flash.erase_time=250ms", "--set=crypto.hash_bandwidth=1MB/s")
    assert board.boot() == 0


def test_an_update_replaces_the_bad_slot_and_not_the_one_that_booted(board):
    board.fill(slot_with(b"junk", 9), slot_with(stock_image(), 1))
    board.update(stock_image(1))
    assert holds(board.slot(1), stock_image())
    assert board.boot() == 0


def test_after_a_boot_from_the_host_the_proven_slot_is_kept(board):
    board.fill(slot_with(stock_image(), 1), slot_with(stock_image(), 2, confirmed=False))
    assert "slot 1 holds" in board.update(stock_image(1), f"--firmware=dcp={STOCK}/dcp.elf").stdout


@pytest.mark.parametrize(("excess", "status"), [(0, 0), (1, 1)])
def test_an_image_may_fill_its_slot_and_no_more(board, excess, status):
    image = bytearray(stock_image())
    padding = SLOT - PAGE - len(image) + excess
    struct.pack_into("<I", image, 12, padding)  # an unfused part ignores the signature
    run = board.update(image + bytes(padding), status=status)
    assert ("larger than a flash slot" in run.stderr) == (excess == 1)
    assert board.boot() == (None if excess else 0)


def test_an_update_that_the_flash_would_forget_is_refused(maia_vp):
    assert "flash.file" in maia_vp("update", STOCK / "maia.img", status=2).stderr


def test_a_file_that_is_no_image_is_refused_before_the_boot(board):
    assert "not a firmware image" in board.update(b"\x7fELF", status=2).stderr
    assert not board.flash.exists()


def test_whenever_the_power_fails_one_whole_image_boots(board, key):
    spare, old, new = (key.signed(stock_image(counter)) for counter in (0, 1, 2))

    def set_up():
        board.burn(key, 1)
        board.fill(slot_with(spare, 1), slot_with(old, 2))

    set_up()
    board.boot()
    start = board.simulated_ns()
    board.update(new)
    end = board.simulated_ns()
    chance = random.Random(6)
    first_erase = [start + 500_000 + ERASE_NS * share // 100 for share in (1, 50, 101)]
    around_the_commit = [end - microseconds * 1000 for microseconds in (1, 20, 200, 380, 500)]
    anywhere = [chance.randrange(start, end) for _ in range(8)]

    booted, flashes = [], set()
    for seed, time in enumerate(first_erase + around_the_commit + anywhere):
        set_up()
        board.update(new, f"--timeout={time}ns", f"--seed={seed}", status=None)
        flashes.add(board.flash.read_bytes())
        slot = board.boot()
        booted.append(slot)
        assert slot is not None
        assert holds(board.slot(slot), [new, old][slot])
        assert board.rollback_counter() == [2, 1][slot]
        # Until its label is programmed the slot may look blank, and then it gets no report.
        if start + ERASE_NS + 5 * PROGRAM_NS < time < end - PROGRAM_NS:
            assert board.slots_passed_over() == [0]
    assert booted.count(1) >= 8
    assert len(flashes) > 12


def test_an_update_that_was_cut_short_can_be_made_again(board):
    board.fill(slot_with(stock_image(), 1))
    board.update(stock_image(1), "--timeout=100ms", status=4)
    assert "cut short" in board.update(stock_image(1)).stderr
    assert board.boot() == 1
    assert board.slots_passed_over() == []
