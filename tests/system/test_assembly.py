"""maia-vp asm and disasm."""

import struct
import zlib

import pytest
from random_program import RandomProgram
from random_reshaping import RandomReshaping
from tool import ROOT

PROGRAM = """\
version: 1
buffers:
  a: {at: xpu0.hbm0, shape: [8, 64], type: f32, load: absent.npy}
  "odd: name": {at: xpu0.cluster0.tile*.sram, shape: [64, 4], type: bf16}
  rows: {at: xpu0.hbm0, shape: [4], type: u32}
  m: {at: xpu0.hbm0, shape: [4, 64], type: mxfp4}
semaphores:
  s: {at: xpu0.sync}
  t: {at: xpu0.sync}
queues:
  xpu0.cluster0.dma:
    - copy: {from: "a[::2]", permute: [1, 0], to: "odd: name", multicast: {tiles: all}, signal: s}
    - repeat:
        times: 3
        key: 0x7
        steps:
          - gather: {from: a, to: m, index: rows, add: true, round: stochastic, seed: 4}
          - {wait: [s, {sem: t, count: 2}], key: 0x0}
    - fill: {to: "a[1, 5:2:-1]", value: -1.5}
"""


@pytest.fixture
def assemble(maia_vp, tmp_path):
    def assemble_text(text):
        (tmp_path / "in.yaml").write_text(text)
        maia_vp("asm", "in.yaml", "--output", "out.bin")
        return (tmp_path / "out.bin").read_bytes()

    return assemble_text


@pytest.fixture
def disassemble(maia_vp, tmp_path):
    def disassemble_bytes(data, status=0):
        (tmp_path / "in.bin").write_bytes(data)
        return maia_vp("disasm", "in.bin", status=status)

    return disassemble_bytes


def test_disassembly_reads_as_the_program_was_written(assemble, disassemble):
    assert disassemble(assemble(PROGRAM)).stdout == PROGRAM


def test_file_has_the_documented_layout(assemble):
    data = assemble("queues: {xpu0.dma: [descriptor: {opcode: fill, key: 0x1234}]}")
    magic, version, lists, size, text = struct.unpack_from("<8sIIQQ", data)
    assert (magic, version, lists, size) == (b"MAIADESC", 1, 1, len(data))
    assert struct.unpack_from("<IIIIQ", data, 32 + text) == (0x40000000, 1, 0, 0, 0)
    descriptor = data[32 + text + 24 : -4]
    assert (len(descriptor), descriptor[0], descriptor[8:12]) == (256, 17, b"\x34\x12\0\0")
    assert data[-4:] == struct.pack("<I", zlib.crc32(data[:-4]))


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.yaml")), ids=lambda p: p.stem)
def test_example_comes_back_to_the_same_bytes(assemble, disassemble, example):
    data = assemble(example.read_text())
    assert assemble(disassemble(data).stdout) == data


@pytest.mark.parametrize("kind", [RandomProgram, RandomReshaping])
def test_random_program_comes_back_to_the_same_bytes_and_results(
    maia_vp, assemble, disassemble, tmp_path, kind
):
    program = kind(0, steps=200, elements=100)
    data = assemble(program.write(tmp_path).read_text())
    assert assemble(disassemble(data).stdout) == data
    maia_vp("run", "in.yaml")
    assert program.wrong_buffers(tmp_path) == []


def test_malformed_descriptor_is_shown_field_by_field_with_its_flaw(assemble, disassemble):
    step = "descriptor: {opcode: copy, element_size: 3, source: {buffer: a, offset: 4}}"
    data = assemble(f"{PROGRAM}    - {step}")
    text = disassemble(data).stdout
    flaw = "an operand's element size, shape or strides are not valid"
    assert text.endswith(f"    # halts the queue: {flaw}\n    - {step}\n")
    assert assemble(text) == data


def test_any_byte_of_an_operation_survives_the_round_trip(assemble, disassemble):
    data = assemble(PROGRAM.split("    - repeat")[0])
    start = len(data) - 4 - 256
    for offset in [*range(4), *range(8, 16), *range(0x40, 256, 3)]:
        changed = bytearray(data[:-4])
        changed[start + offset] ^= 0x82
        changed += struct.pack("<I", zlib.crc32(changed))
        assert assemble(disassemble(changed).stdout) == changed, offset


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "not a file of descriptors"),
        (lambda data: PROGRAM.encode(), "not a file of descriptors"),
        (lambda data: data[:20], "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: data + b"\n", "too long"),
        (lambda data: data[:8] + b"\2" + data[9:], "not version 2"),
        (lambda data: data[:-99] + b"\xff" + data[-98:], "has been altered"),
        (lambda data: data.replace(b"bf16", b" f16"), "has been altered"),
    ],
)
def test_spoilt_file_is_refused(assemble, disassemble, spoil, cause):
    run = disassemble(spoil(assemble(PROGRAM)), status=2)
    assert run.stdout == ""
    assert run.stderr.startswith("in.bin: error: ")
    assert cause in run.stderr


@pytest.mark.parametrize(("text", "output"), [("queus:", "out.bin"), (PROGRAM, "./in.yaml")])
def test_refused_assembly_loses_nothing(maia_vp, tmp_path, text, output):
    (tmp_path / "in.yaml").write_text(text)
    (tmp_path / "out.bin").write_text("precious")
    maia_vp("asm", "in.yaml", "--output", output, status=2)
    assert (tmp_path / "in.yaml").read_text() == text
    assert (tmp_path / "out.bin").read_text() == "precious"
