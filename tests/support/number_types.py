"""What each type makes of a number, by gfloat and NumPy. Values are held as float64."""

import gfloat
import numpy as np
from gfloat import formats

INTEGERS = {
    **{"u8": "uint8", "i8": "int8", "u16": "uint16", "i16": "int16"},
    **{"u32": "uint32", "i32": "int32"},
}
FLOATS = {
    "f32": formats.format_info_binary32,
    "f16": formats.format_info_binary16,
    "bf16": formats.format_info_bfloat16,
    "e4m3": formats.format_info_ocp_e4m3,
    "e5m2": formats.format_info_ocp_e5m2,
}
BLOCKS = {
    "mxfp8": formats.format_info_mxfp8_e4m3,
    "mxfp6": formats.format_info_mxfp6_e2m3,
    "mxfp4": formats.format_info_mxfp4_e2m1,
}
TYPES = [*INTEGERS, *FLOATS, *BLOCKS]


def file_dtype(kind: str) -> str:
    return INTEGERS.get(kind, "float16" if kind == "f16" else "float32")


def dithers(run_seed: int, seed: int, shape: tuple[int, ...]) -> np.ndarray:
    """The random numbers of stochastic rounding, as docs/descriptors.md defines them."""

    def mix(value: np.ndarray) -> np.ndarray:
        value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9
        value = (value ^ value >> 27) * 0x94D049BB133111EB
        return value ^ value >> 31

    gamma = 0x9E3779B97F4A7C15
    key = mix(mix(np.array([run_seed], np.uint64) + gamma) + seed)
    numbers = mix(key + np.arange(np.prod(shape), dtype=np.uint64) * gamma) >> 32
    return numbers.astype(np.int64).reshape(shape)


def _round(
    form: gfloat.FormatInfo, values: np.ndarray, noise: np.ndarray | None, saturate: bool
) -> np.ndarray:
    if noise is None:
        return np.asarray(gfloat.round_ndarray(form, values, sat=saturate))
    mode = gfloat.RoundMode.StochasticFastest
    return np.asarray(gfloat.round_ndarray(form, values, mode, saturate, noise, 32))


def _block_scales(form: gfloat.BlockFormatInfo, values: np.ndarray) -> np.ndarray:
    scales = np.empty_like(values)
    for row in np.ndindex(values.shape[:-1]):
        for first in range(0, values.shape[-1], 32):
            block = values[row][first : first + 32]
            finite = np.isfinite(block).all()
            scale = gfloat.compute_scale_amax(form.etype.emax, block) if finite else np.nan
            scales[row][first : first + 32] = scale
    return scales


def rounded(values: np.ndarray, kind: str, noise: np.ndarray | None = None) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        values = np.asarray(values, np.float64)
    if kind in INTEGERS:
        limits = np.iinfo(INTEGERS[kind])
        held = np.clip(np.nan_to_num(values), limits.min, limits.max)
        if noise is None:
            return np.asarray(np.rint(held) + 0.0)
        whole = np.floor(abs(held))
        return np.asarray(np.sign(held) * (whole + (abs(held) - whole + noise / 2**32 >= 1)) + 0.0)
    if kind in FLOATS:
        return _round(FLOATS[kind], values, noise, saturate=kind in ("e4m3", "e5m2"))
    scales = _block_scales(BLOCKS[kind], values)
    return np.asarray(scales * _round(BLOCKS[kind].etype, values / scales, noise, saturate=True))


def added(old: np.ndarray, new: np.ndarray, kind: str, noise: np.ndarray | None) -> np.ndarray:
    if kind in INTEGERS:
        total = (old + rounded(new, kind, noise)).astype(np.int64)
        return np.asarray(total.astype(INTEGERS[kind]), np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        return rounded(old.astype(np.float32) + new.astype(np.float32), kind, noise)


def same(found: np.ndarray, wanted: np.ndarray) -> bool:
    """Bit for bit, except that any NaN equals any other."""
    with np.errstate(invalid="ignore"):
        found = found.astype(np.float64)
    equal = (found == wanted) & (np.signbit(found) == np.signbit(wanted))
    return found.shape == wanted.shape and bool((equal | np.isnan(found) & np.isnan(wanted)).all())
