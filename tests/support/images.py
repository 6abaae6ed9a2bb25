"""Firmware images, keys and flash files, made from their documented formats and by OpenSSL."""

import hashlib
import json
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path

from sdk import STOCK
from tool import Run

HEADER_SIZE = 64
HASHED_FROM = 48
SIGNATURE_SIZE = 97
PAGE = 256
SECTOR = 4096
SLOT = 128 << 10
ERASED = 0xFFFF_FFFF
SLOT_MAGIC = int.from_bytes(b"SLT1", "little")

SMALL = ("--set", "xpus=1", "--set", "clusters=1", "--set", "tiles_per_cluster=1")


def openssl(*arguments: object) -> bytes:
    return subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True).stdout


class Key:
    def __init__(self, path: Path) -> None:
        openssl("genpkey", "-algorithm", "ed25519", "-out", path)
        self.path = path
        self.public = openssl("pkey", "-in", path, "-pubout", "-outform", "DER")[-32:]
        self.hash = hashlib.sha256(self.public).hexdigest()

    def signed(self, image: bytes) -> bytes:
        header = image[:12] + struct.pack("<I", SIGNATURE_SIZE) + image[16:HEADER_SIZE]
        message = self.path.with_suffix(".message")
        message.write_bytes(header)
        signature = openssl("pkeyutl", "-sign", "-rawin", "-inkey", self.path, "-in", message)
        return header + image[HEADER_SIZE:] + b"\x01" + self.public + signature


def stock_image(rollback_counter: int = 0) -> bytes:
    image = bytearray((STOCK / "maia.img").read_bytes())
    struct.pack_into("<I", image, 52, rollback_counter)
    image[16:HASHED_FROM] = hashlib.sha256(image[HASHED_FROM:]).digest()
    return bytes(image)


def flipped(data: bytes, offset: int) -> bytes:
    changed = bytearray(data)
    changed[offset] ^= 1
    return bytes(changed)


def slot_with(image: bytes, sequence: int, confirmed: bool = True, size: int = 0) -> bytes:
    label = (SLOT_MAGIC, size or len(image), sequence)
    commit = (word ^ ERASED for word in label)
    header = struct.pack("<8I", *label, *commit, ERASED, 0 if confirmed else ERASED)
    return header.ljust(PAGE, b"\xff") + image


class Board:
    """One small XPU, whose flash and fuses are kept in files."""

    def __init__(self, maia_vp: Callable[..., Run], folder: Path) -> None:
        self.maia_vp = maia_vp
        self.folder = folder
        self.flash = folder / "part.flash"
        self.fuses = folder / "part.fuses"

    def fill(self, first: bytes = b"", second: bytes = b"") -> None:
        self.flash.write_bytes(first.ljust(SLOT, b"\xff") + second.ljust(SLOT, b"\xff"))

    def burn(self, key: Key | None = None, rollback_counter: int = 0) -> None:
        key_hash = bytes.fromhex(key.hash) if key else bytes(32)
        counter = ((1 << rollback_counter) - 1).to_bytes(32, "little")
        self.fuses.write_bytes(b"MAIAFUSE" + struct.pack("<II", 1, 0) + key_hash + counter)

    def slot(self, number: int) -> bytes:
        return self.flash.read_bytes()[number * SLOT :][:SLOT]

    def rollback_counter(self) -> int:
        return int.from_bytes(self.fuses.read_bytes()[48:], "little").bit_count()

    def run(self, *arguments: object, status: int | None = 0) -> Run:
        settings = (f"flash.size={2 * SLOT}", "flash.file=part.flash", "fuses.file=part.fuses")
        options = (f"--set={setting}" for setting in settings)
        return self.maia_vp(*arguments, *SMALL, *options, "--stats=stats.json", status=status)

    def boot(self, *options: object) -> int | None:
        """The slot that it booted from, or None for the host."""
        _, found, rest = self.run("boot", *options).stdout.partition("booted from flash slot ")
        return int(rest[0]) if found else None

    def update(self, image: bytes, *options: object, status: int | None = 0) -> Run:
        (self.folder / "update.img").write_bytes(image)
        return self.run("update", "update.img", *options, status=status)

    def simulated_ns(self) -> int:
        """Of the last run."""
        return int(json.loads((self.folder / "stats.json").read_text())["simulated_ns"])

    def slots_passed_over(self) -> list[int]:
        """As the last run's firmware reported them."""
        reports = json.loads((self.folder / "stats.json").read_text())["faults_reported"]
        assert all((r["fault"], r["remedy"]) == ("bad_image", "fell_back") for r in reports)
        return [report["detail"] >> 32 for report in reports]
