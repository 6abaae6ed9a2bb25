"""The ROM's checks, on images that are packed here from the format's description."""

import hashlib
import struct

import pytest
from sdk import STOCK

HEADER = struct.Struct("<4sIII32sIIQ")
SEGMENT = struct.Struct("<HHIIIII")
FIELDS = ("role", "core", "entry", "address", "offset", "file_size", "memory_size")
HASHED_FROM = 48
DCP, CCP, TCP = range(3)
RAM = 0x8000_0000
SMALL = ("--set", "xpus=1", "--set", "clusters=1", "--set", "tiles_per_cluster=1")


@pytest.fixture
def image():
    return bytearray((STOCK / "maia.img").read_bytes())


@pytest.fixture
def boot(maia_vp, tmp_path):
    def run(image, *options, status=1):
        (tmp_path / "my.img").write_bytes(image)
        return maia_vp("boot", *SMALL, "--firmware", "image=my.img", *options, status=status)

    return run


def sealed(image):
    image[16:HASHED_FROM] = hashlib.sha256(image[HASHED_FROM:]).digest()
    return image


def patched(image, offset, value):
    struct.pack_into("<I", image, offset, value)
    return image


def with_segments_changed(image, of_role, **changes):
    for index in range(HEADER.unpack_from(image)[5]):
        offset = HEADER.size + index * SEGMENT.size
        segment = dict(zip(FIELDS, SEGMENT.unpack_from(image, offset), strict=True))
        if segment["role"] == of_role:
            SEGMENT.pack_into(image, offset, *(segment | changes).values())
    return sealed(image)


def test_the_stock_image_has_the_documented_header(image):
    magic, version, size, signature_size, digest, *_ = HEADER.unpack_from(image)
    assert (magic, version, size, signature_size) == (b"MAIA", 1, len(image), 0)
    assert digest == hashlib.sha256(image[HASHED_FROM:]).digest()


def test_the_stock_image_boots(boot, image):
    assert "ready" in boot(image, status=0).stdout


def test_an_unfused_part_takes_any_signature_and_a_higher_rollback_counter(boot, image):
    image = patched(sealed(patched(image, 52, 7)), 12, 64) + bytes(range(64))
    assert "ready" in boot(image, status=0).stdout


def flipped(image, offset):
    image[offset] ^= 0x10
    return image


CORRUPTIONS = {
    "magic": (lambda image: flipped(image, 0), "header is not valid"),
    "version": (lambda image: patched(image, 4, 2), "version is not supported"),
    "digest": (lambda image: flipped(image, 47), "SHA-256 does not match"),
    "table": (lambda image: flipped(image, HEADER.size + 4), "SHA-256 does not match"),
    "last byte": (lambda image: flipped(image, -1), "SHA-256 does not match"),
    "empty": (lambda image: b"", "cut short"),
    "half a header": (lambda image: image[:32], "cut short"),
    "truncated": (lambda image: image[:-1], "cut short"),
    "trailing byte": (lambda image: image + b"\n", "overlong"),
    "size within the header": (
        lambda image: patched(patched(image, 8, 8), 12, len(image) - 8),
        "cut short",
    ),
    "too many segments": (lambda image: sealed(patched(image, 48, 513)), "header is not valid"),
    "reserved field": (lambda image: sealed(patched(image, 56, 1)), "header is not valid"),
}


@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_a_corrupt_image_is_refused_with_its_cause(boot, image, kind):
    corrupt, cause = CORRUPTIONS[kind]
    stderr = boot(corrupt(image)).stderr
    assert "xpu0: boot failed while checking the image" in stderr
    assert cause in stderr


def test_an_image_larger_than_the_boot_sram_is_refused(boot, image):
    image = sealed(patched(image + bytes(1 << 20), 8, len(image) + (1 << 20)))
    assert "larger than the boot SRAM" in boot(image, "--set", "device.sram.size=1MiB").stderr


@pytest.mark.parametrize(
    "changes", [{"offset": 0xFFFF_FFF0}, {"file_size": 1 << 20}, {"memory_size": 1}, {"role": 3}]
)
def test_a_segment_that_contradicts_the_image_is_refused(boot, image, changes):
    assert "header is not valid" in boot(with_segments_changed(image, TCP, **changes)).stderr


@pytest.mark.parametrize(
    ("role", "core"),
    [(DCP, "xpu0.dcp"), (CCP, "xpu0.cluster0.ccp"), (TCP, "xpu0.cluster0.tile0.tcp")],
)
@pytest.mark.parametrize(
    "changes",
    [{"core": 1000}, {"address": 0x2_0000}, {"memory_size": 0xFFFF_FFFF}, {"entry": RAM - 2}],
)
def test_a_program_that_is_missing_or_outside_its_ram_is_named(boot, image, role, core, changes):
    stderr = boot(with_segments_changed(image, role, **changes)).stderr
    assert f"the image lacks a program, or one does not fit its RAM ({core})" in stderr
