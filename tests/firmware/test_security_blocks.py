"""The flash, the fuses and the crypto block, as a bare-metal program on the DCP meets them."""

import hashlib

import pytest
from images import PAGE, SECTOR, SLOT
from sdk import build_firmware

PRELUDE = r"""
    #include <maia/regs/crypto.h>
    #include <maia/regs/flash.h>
    #include <maia/regs/fuses.h>
    #define BLOCK(name) (maia_xpu_base(0) + MAIA_##name##_OFFSET)
    #define FLASH(name) (BLOCK(FLASH) + MAIA_FLASH__##name)
    #define FUSES(name) (BLOCK(FUSES) + MAIA_FUSES__##name)
    #define AWAIT_FLASH() while (!maia_flash_is_idle()) maia_wait_for_source(MAIA_IRQ_FLASH)
    #define AWAIT_CRYPTO() while (!maia_crypto_is_idle()) maia_wait_for_source(MAIA_IRQ_CRYPTO)
    uint8_t data[256];
"""


@pytest.fixture
def run(board, tmp_path):
    def run_main(body, *options, status=0):
        elf = build_firmware(tmp_path, "dcp", f"{PRELUDE} int main(void) {{ {body} return 0; }}")
        return board.run("run", elf, *options, status=status)

    return run_main


def share_of_ones(data):
    return int.from_bytes(data).bit_count() / (8 * len(data))


def test_programming_only_clears_bits(board, run):
    board.fill(bytes(range(256)) * 2)
    run("data[0] = 0x0f, data[1] = 0xf0; maia_flash_start_program(0x1fe, data, 2); AWAIT_FLASH();")
    assert board.slot(0)[:513] == (bytes(range(256)) * 2)[:510] + b"\x0e\xf0\xff"


def test_an_erase_sets_one_sector_and_takes_its_time(board, run):
    board.fill(bytes(SLOT))
    run("maia_flash_start_erase(4096); AWAIT_FLASH();", "--set=flash.erase_time=70ms")
    assert board.slot(0) == (bytes(SECTOR) + b"\xff" * SECTOR).ljust(SLOT, b"\0")
    assert board.simulated_ns() == pytest.approx(70e6, rel=0.001)


def test_power_lost_in_an_erase_leaves_a_seeded_share_of_it_done(board, run):
    left = []
    for seed in (1, 1, 2):
        board.fill(bytes(SLOT))
        options = ("--timeout=7.5ms", f"--seed={seed}")
        run("maia_flash_start_erase(0); AWAIT_FLASH();", *options, status=4)
        left.append(board.slot(0))
        assert share_of_ones(left[-1][:SECTOR]) == pytest.approx(0.25, abs=0.02)
        assert left[-1][SECTOR:] == bytes(SLOT - SECTOR)
    assert left[0] == left[1] != left[2]


def test_a_reset_in_a_program_leaves_it_half_done_for_good(board, run):
    board.fill()
    source = """
        if (maia_read32(maia_host_registers() + MAIA_HOST_INTERFACE__RESET_CAUSE) == 0) {
            maia_flash_start_program(0, data, sizeof data);
            maia_sleep_us(5000);
            maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__RESET, 1);
        }
        maia_sleep_us(20000);"""
    run(source, "--set=flash.program_time=10ms")
    assert board.simulated_ns() > 25e6
    assert share_of_ones(board.slot(0)[:PAGE]) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("maia_write32(FLASH(COMMAND), MAIA_FLASH_COMMAND_ERASE);", "set WRITE_ENABLE"),
        ("maia_flash_start_erase(256);", "no sector starts"),
        ("maia_flash_start_erase(maia_flash_size());", "the flash ends"),
        ("maia_flash_start_program(255, data, 2);", "across the end of a page"),
        ("maia_flash_start_read(0, 257);", "1 to 256"),
        ("maia_flash_start_erase(0); maia_flash_start_read(0, 1);", "wait for STATUS.busy"),
        ("maia_write32(FUSES(BURN), 0);", "give the offset"),
        ("maia_crypto_start_verify(data, 4097, data, data);", "sign a digest"),
    ],
)
def test_a_mistake_is_a_bus_error_that_names_it(run, mistake, message):
    assert message in run(mistake, status=None).stderr


def test_a_fuse_cannot_be_cleared(board, run):
    run("""
        for (unsigned bits = 1; bits <= 4; bits *= 4) {
            maia_write32(FUSES(BURN_BITS), bits);
            maia_write32(FUSES(BURN), MAIA_FUSES__KEY_HASH(1));
            while (maia_fuses_are_busy()) {}
        }""")
    assert board.fuses.read_bytes()[16:] == bytes([0, 0, 0, 0, 5]).ljust(64, b"\0")


def test_sha256_equals_hashlib(run):
    sizes = [0, 1, 55, 56, 64, 4095, 4096, 4097, 200_000]
    source = rf"""
        static const unsigned sizes[] = {{{str(sizes)[1:-1]}}};
        uint8_t* message = (uint8_t*)maia_sram_base(maia_self()) + 3;
        for (unsigned i = 0; i < 200000; ++i) message[i] = i % 251;
        for (unsigned i = 0; i < {len(sizes)}; ++i) {{
            maia_crypto_start_sha256(message, sizes[i]);
            AWAIT_CRYPTO();
            maia_crypto_take_digest(data);
            for (unsigned n = 0; n < 32; ++n) printf("%02x", data[n]);
            printf("\n");
        }}"""
    message = bytes(i % 251 for i in range(200_000))
    assert run(source).stdout.split() == [hashlib.sha256(message[:n]).hexdigest() for n in sizes]


@pytest.mark.parametrize(
    "address", ["maia_hbm_base(0, 0)", "maia_hbm_base(1, 0)", "BLOCK(CRYPTO)", "-8ULL"]
)
def test_a_message_that_cannot_be_read_is_a_bus_error(run, address):
    source = f"""
        maia_crypto_start_sha256((void*)({address}), 0xffffffff);
        AWAIT_CRYPTO();
        printf("%d", maia_crypto_had_bus_error());"""
    assert run(source).stdout == "1"
