"""Every legal ELF file loads where it should, and every other is refused with its cause."""

import random
import struct
import subprocess

import pytest
from cross import COMPILER

PASS = "lui t0, 0x100\n lui t1, 0x5\n addi t1, t1, 0x555\n sw t1, 0(t0)\n"
MINIMAL = f".globl _start\n_start: {PASS}"


def link(build, folder, script, source):
    (folder / "own.ld").write_text(script)
    return build(source, "own.S", linker_script=folder / "own.ld")


def expect_word(address, value):
    """Assembly that traps unless the word is there."""
    return f"li t0, {address}\n lwu t1, 0(t0)\n li t2, {value}\n beq t1, t2, 1f\n unimp\n1:\n"


def patch(elf, offset, layout, value):
    data = bytearray(elf.read_bytes())
    struct.pack_into(layout, data, offset, value)
    elf.write_bytes(data)
    return elf


def test_a_segment_goes_to_its_load_address_not_its_run_address(maia_vp, build, tmp_path):
    script = """SECTIONS {
        .text 0x80000000 : { *(.text) }
        .data 0x80200000 : AT(0x80100000) { *(.data) }
    }"""
    checks = expect_word(0x80100000, 77) + expect_word(0x80200000, 0)
    source = f".globl _start\n_start: {checks} {PASS} .data\n .word 77\n"
    maia_vp("run", link(build, tmp_path, script, source))


def test_the_entry_point_moves_with_its_segment(maia_vp, build, tmp_path):
    script = "SECTIONS { .text 0xffff0000 : AT(0x80001000) { *(.text) } }"
    maia_vp("run", link(build, tmp_path, script, MINIMAL))


def test_memory_beyond_the_file_size_is_zero(maia_vp, build, tmp_path):
    script = """SECTIONS {
        .text 0x80000000 : { *(.text) }
        .data 0x80001000 : { *(.data) }
        .bss : { *(.bss) }
    }"""
    checks = expect_word(0x80001004, 0) + expect_word(0x80001010, 0)
    source = f".globl _start\n_start: {checks} {PASS} .data\n .word 77\n .bss\n .zero 1 << 27\n"
    maia_vp("run", link(build, tmp_path, script, source))


def test_an_empty_segment_may_be_anywhere(maia_vp, build, tmp_path):
    script = """PHDRS { empty PT_LOAD; text PT_LOAD; }
        SECTIONS { .text 0x80000000 : { *(.text) } :text }"""
    maia_vp("run", link(build, tmp_path, script, MINIMAL))


def test_the_files_own_headers_may_lie_below_the_ram(maia_vp, build):
    maia_vp("run", build(MINIMAL, "plain.S", ["-Wl,-Ttext=0x80000000"], linker_script=None))


def test_a_stripped_file_is_known_by_its_contents(maia_vp, build, tmp_path):
    build(MINIMAL, "bare.S", ["-s"]).rename(tmp_path / "no suffix")
    maia_vp("run", "no suffix")


@pytest.mark.parametrize(
    ("offset", "layout", "value", "cause"),
    [
        (0, "B", 0, "not an ELF file"),
        (18, "<H", 62, "another machine (x86-64)"),
        (16, "<H", 3, "not an executable"),
        (24, "<Q", 0x1000, "entry point 0x1000 lies outside"),
        (24, "<Q", 0x80000001, "entry point 0x80000001 is odd"),
        (32, "<Q", 2**64 - 8, "truncated"),
        (56, "<H", 0, "nothing to load"),
    ],
)
def test_a_bad_header_is_refused(maia_vp, build, offset, layout, value, cause):
    elf = patch(build(MINIMAL, "bad.S"), offset, layout, value)
    message = maia_vp("run", elf, status=2).stderr
    assert message.startswith(f"{elf}: error: ")
    assert cause in message


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-march=rv32imac", "-mabi=ilp32"], "32-bit"),
        (["-mbig-endian"], "big-endian"),
        (["-c"], "link it first"),
        (["-Wl,-Ttext=0x20000000"], "lies outside the RAM of xpu0.dcp"),
        (["-Wl,-Ttext=0x8ffffffc"], "lies outside the RAM of xpu0.dcp"),
    ],
)
def test_a_file_built_for_something_else_is_refused(maia_vp, tmp_path, flags, cause):
    (tmp_path / "other.S").write_text(MINIMAL)
    command = [COMPILER, "-nostdlib", *flags, "other.S", "-o", "other.elf"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert cause in maia_vp("run", "other.elf", status=2).stderr


@pytest.mark.parametrize("length", [0, 2, 20, 64, 100, 0x1002, -1])
def test_a_file_cut_anywhere_is_refused(maia_vp, build, length):
    elf = build(MINIMAL, "cut.S")
    elf.write_bytes(elf.read_bytes()[:length])
    assert ("truncated" if length else "empty") in maia_vp("run", elf, status=2).stderr


def test_what_is_not_a_file_is_refused(maia_vp, tmp_path):
    (tmp_path / "folder.elf").mkdir()
    (tmp_path / "endless.elf").symlink_to("/dev/zero")
    assert "No such file" in maia_vp("run", "missing.elf", status=2).stderr
    assert "Is a directory" in maia_vp("run", "folder.elf", status=2).stderr
    assert "not a regular file" in maia_vp("run", "endless.elf", status=2).stderr


def test_damaged_symbols_and_debugging_information_spoil_no_diagnosis(maia_vp, build):
    elf = build('int main(void) { __asm__ volatile("wfi"); return 0; }')
    intact = elf.read_bytes()
    generator = random.Random(1)
    for _ in range(8):
        data = bytearray(intact)
        for _ in range(30):
            data[generator.randrange(0x1100, len(data))] = generator.randrange(256)
        elf.write_bytes(data)
        assert "deadlock" in maia_vp("run", elf, "--set", "xpus=1", status=3).stderr
