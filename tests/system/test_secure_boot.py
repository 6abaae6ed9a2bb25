"""What the ROM boots, from the host or the flash, and the files behind the flash and fuses."""

import fcntl
import os

import pytest
from images import ERASED, PAGE, SLOT, SMALL, Key, flipped, slot_with, stock_image
from sdk import STOCK, build_firmware

# For a part whose fuses hold the key and a rollback counter of 5.
REFUSALS = {
    "unsigned": (lambda key, other: stock_image(5), "is not signed"),
    "another key": (lambda key, other: other.signed(stock_image(5)), "another key"),
    "bad signature": (
        lambda key, other: flipped(key.signed(stock_image(5)), -1),
        "signature is not valid",
    ),
    "another's signature under our key": (
        lambda key, other: key.signed(stock_image(5))[:-64] + other.signed(stock_image(5))[-64:],
        "signature is not valid",
    ),
    "counter raised after signing": (
        lambda key, other: key.signed(stock_image(5))[:-64] + key.signed(stock_image(4))[-64:],
        "signature is not valid",
    ),
    "unknown algorithm": (
        lambda key, other: flipped(key.signed(stock_image(5)), -97),
        "signature is not valid",
    ),
    "corrupt": (lambda key, other: flipped(key.signed(stock_image(5)), 999), "SHA-256"),
    "old": (lambda key, other: key.signed(stock_image(4)), "too old"),
}


@pytest.fixture(params=REFUSALS)
def refused(request, board, key, tmp_path):
    board.burn(key, 5)
    make, cause = REFUSALS[request.param]
    return make(key, Key(tmp_path / "other.pem")), cause


def test_a_fused_part_boots_an_image_that_openssl_has_signed(maia_vp, key, tmp_path):
    (tmp_path / "my.img").write_bytes(key.signed(stock_image(5)))
    fuses = (f"--set=fuses.key_hash={key.hash.upper()}", "--set=fuses.rollback_counter=5")
    assert "ready" in maia_vp("boot", *SMALL, *fuses, "--firmware=image=my.img").stdout


def test_the_rom_refuses_the_hosts_image_with_its_cause(board, refused, tmp_path):
    image, cause = refused
    (tmp_path / "my.img").write_bytes(image)
    stderr = board.run("boot", "--firmware=image=my.img", status=1).stderr
    assert "xpu0: boot failed while checking the image" in stderr
    assert cause in stderr


def test_the_rom_falls_back_from_a_bad_slot_and_reports_why(board, refused, key):
    image, cause = refused
    board.fill(slot_with(key.signed(stock_image(5)), 1), slot_with(image, 2))
    run = board.run("boot")
    assert "xpu0 booted from flash slot 0" in run.stdout
    assert cause in run.stderr
    assert board.slots_passed_over() == [1]


def test_an_update_with_a_bad_image_leaves_the_flash_alone(board, refused, key):
    image, cause = refused
    board.fill(slot_with(key.signed(stock_image(5)), 1), slot_with(b"spare", 0))
    before = board.flash.read_bytes()
    stderr = board.update(image, status=1).stderr
    assert "xpu0: the firmware was not updated" in stderr
    assert cause in stderr
    assert board.flash.read_bytes() == before


@pytest.mark.parametrize(("sequences", "newer"), [((7, 8), 1), ((8, 7), 0)])
def test_the_newer_of_two_good_slots_boots(board, sequences, newer):
    board.fill(*(slot_with(stock_image(), sequence) for sequence in sequences))
    assert board.boot() == newer
    assert board.slots_passed_over() == []


def test_the_host_is_the_last_resort(board):
    board.fill(slot_with(flipped(stock_image(), -1), 2), slot_with(b"junk", 1, size=ERASED - 1))
    assert board.boot() is None
    assert board.slots_passed_over() == [0, 1]


@pytest.mark.parametrize("word", range(6))
def test_one_bit_left_set_in_a_slots_label_or_commit_voids_it(board, word):
    slot = bytearray(slot_with(stock_image(), 2))
    slot[4 * word] |= slot[4 * word] + 1 & 0xFF
    slot[4 * word + 1] |= slot[4 * word + 1] + 1 & 0xFF
    board.fill(slot_with(stock_image(), 1), slot)
    run = board.run("boot")
    assert "flash slot 0" in run.stdout
    assert "cut short" in run.stderr


def test_chosen_firmware_boots_in_place_of_a_filled_flash(board):
    board.fill(slot_with(stock_image(), 1))
    assert board.boot(f"--firmware=tcp={STOCK}/tcp.elf") is None
    assert board.boot(f"--firmware=rom={STOCK}/rom.elf") == 0


def test_an_image_from_the_host_does_not_move_the_counter(board, tmp_path):
    (tmp_path / "my.img").write_bytes(stock_image(9))
    board.boot("--firmware=image=my.img")
    assert board.rollback_counter() == 0


@pytest.mark.parametrize("counter", [3, 32, 77, 256])
def test_the_counter_rises_to_that_of_a_slot_that_has_become_ready(board, counter):
    board.burn(rollback_counter=2)
    board.fill(slot_with(stock_image(counter), 1, confirmed=False))
    board.run("boot", "--timeout=2ms", status=4)
    assert board.rollback_counter() == 2
    assert board.boot() == 0
    assert board.rollback_counter() == counter


def test_an_image_that_never_becomes_ready_is_given_up_after_three_starts(board, tmp_path):
    elf = build_firmware(tmp_path, "dcp", "int main(void) { __builtin_trap(); }")
    board.maia_vp("image", "pack", f"--firmware=dcp={elf}", "--rollback-counter=9", "--output=bad")
    board.fill(slot_with(stock_image(), 1))
    board.update((tmp_path / "bad").read_bytes())
    for _ in range(3):
        assert "trap" in board.run("boot", status=1).stderr
    run = board.run("boot")
    assert "flash slot 0" in run.stdout
    assert "never become ready" in run.stderr
    assert board.rollback_counter() == 0


def test_an_image_that_has_been_ready_is_never_given_up(board):
    board.fill(slot_with(stock_image(), 1, confirmed=False))
    assert [board.boot() for _ in range(5)] == [0] * 5


def test_a_signature_costs_the_time_that_is_configured(board, key):
    board.burn(key)
    board.fill(slot_with(key.signed(stock_image()), 1))
    times = []
    for cost in ("1ms", "21ms"):
        board.boot(f"--set=crypto.verify_time={cost}")
        times.append(board.simulated_ns())
    assert times[1] - times[0] == pytest.approx(20e6, rel=0.01)


def test_missing_files_are_made_blank_one_for_each_xpu(maia_vp, tmp_path):
    (tmp_path / "board").mkdir()
    (tmp_path / "board/node.yaml").write_text("flash: {file: f%d.bin}\nfuses.file: o%d.bin\n")
    maia_vp("boot", *SMALL, "--set=xpus=2", "--config=board/node.yaml")
    for xpu in range(2):
        assert (tmp_path / f"board/f{xpu}.bin").read_bytes() == b"\xff" * (4 << 20)
        assert (tmp_path / f"board/o{xpu}.bin").read_bytes() == b"MAIAFUSE\x01".ljust(80, b"\0")


def test_what_the_configuration_burns_stays_burnt(board, key):
    board.fill(slot_with(key.signed(stock_image(4)), 1))
    board.burn(rollback_counter=1)
    board.boot(f"--set=fuses.key_hash={key.hash}", "--set=fuses.rollback_counter=4")
    board.fill()
    assert "not signed" in board.run("boot", "--set=fuses.rollback_counter=2", status=1).stderr
    assert board.rollback_counter() == 4
    stderr = board.run("boot", f"--set=fuses.key_hash={'1' * 64}", status=2).stderr
    assert f"fused already, {key.hash}" in stderr


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("part.flash", b"", "it holds 0 bytes"),
        ("part.flash", bytes(2 * SLOT + PAGE), "flash.size is 256"),
        ("part.fuses", b"", "not a fuse file"),
        ("part.fuses", bytes(80), "not a fuse file"),
        ("part.fuses", b"MAIAFUSE\x02".ljust(80, b"\0"), "version 2"),
        ("part.fuses", b"MAIAFUSE\x01".ljust(79, b"\0"), "cut short"),
        ("part.fuses", b"MAIAFUSE\x01".ljust(81, b"\0"), "longer"),
    ],
    ids=range(7),
)
def test_a_wrong_file_is_refused_and_nothing_is_touched(board, tmp_path, name, contents, cause):
    (tmp_path / name).write_bytes(contents)
    stderr = board.run("boot", status=2).stderr
    assert stderr.startswith(f"{name}: error: ")
    assert cause in stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: contents}


@pytest.mark.parametrize(("make", "cause"), [(os.mkdir, "directory"), (os.mkfifo, "regular")])
def test_only_a_regular_file_can_be_a_flash(board, make, cause):
    make(board.flash)
    assert cause in board.run("boot", status=2).stderr


def test_a_flash_that_another_run_holds_is_refused(board):
    board.fill()
    with board.flash.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "in use" in board.run("boot", status=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set=flash.file=f", "--set=xpus=2"], "put %d in the name"),
        (["--set=flash.file=f", "--set=fuses.file=./f"], "another use"),
        (["--set=flash.file=f", "--stats=f"], "another use"),
        (["--set=flash.file=f", "--set=fuses.file=nowhere/g"], "No such file"),
        (["--set=flash.file=f", "--firmware=dcp=missing.elf"], "missing.elf"),
        (["--set=flash.file="], "expected a file's name"),
        (["--set=fuses.file=f", "--set=fuses.key_hash=12ab"], "64 hexadecimal digits"),
    ],
)
def test_a_bad_command_line_makes_no_file(maia_vp, tmp_path, options, cause):
    assert cause in maia_vp("boot", *SMALL, *options, status=2).stderr
    assert list(tmp_path.iterdir()) == []
