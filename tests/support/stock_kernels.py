"""Arrays as the device holds them, and the GEMM kernel's arguments and rate."""

import struct

import gfloat
import numpy as np
from libmaia import Node
from number_types import BLOCKS, FLOATS

TYPE_CODES = {"f32": 16, "f16": 17, "bf16": 18, "e4m3": 19, "mxfp8": 32, "mxfp6": 33, "mxfp4": 34}
REGIONS = 4
TILE_SRAM = 4 << 20


def random_array(
    random: np.random.Generator, shape: tuple[int, ...], kind: str, scale: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Numbers of about that size: their values in float64, and their bytes."""
    values = random.standard_normal(shape)
    if kind in FLOATS:
        form = FLOATS[kind]
        values = gfloat.round_ndarray(form, scale * values)
        return values, gfloat.encode_ndarray(form, values).astype(f"u{form.k // 8}")
    form = BLOCKS[kind].etype
    padded = np.pad(values, [(0, 0)] * (len(shape) - 1) + [(0, -shape[-1] % 32)])
    blocks = gfloat.round_ndarray(form, padded.reshape(*shape[:-1], -1, 32), sat=True)
    exponents = random.integers(-1, 1, (*blocks.shape[:-1], 1)) + round(np.log2(scale))
    bits = gfloat.encode_ndarray(form, blocks).astype(np.uint8)[..., None] >> np.arange(form.k) & 1
    packed = np.packbits(bits.reshape(*blocks.shape[:-1], -1), axis=-1, bitorder="little")
    values = (blocks * 2.0**exponents).reshape(padded.shape)[..., : shape[-1]]
    return values, np.concatenate([exponents + 127, packed], axis=-1).astype(np.uint8)


def get_array(node: Node, address: int, shape: tuple[int, ...], kind: str) -> np.ndarray:
    codes = node.get(address, shape, f"u{FLOATS[kind].k // 8}")
    return np.asarray(gfloat.decode_ndarray(FLOATS[kind], codes.astype(np.int64)))


def pack_parts(layout: str, parts: list[tuple[int, ...]]) -> bytes:
    data = b"".join(struct.pack(layout, *part) for part in parts)
    return data.ljust(REGIONS * struct.calcsize(layout), b"\0")


def gemm_arguments(parts: list[tuple[int, ...]], k: int, *kinds: str) -> bytes:
    """A part is a, b, c, m and n."""
    return pack_parts("<3Q2I", parts) + struct.pack("<4I", k, *map(TYPE_CODES.get, kinds))
