"""What a node gives back, and how Python's values are spelled for the simulator."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ._errors import InputError

PICOSECONDS = 10**12
LONGEST_PICOSECONDS = 2**63 - 1

Time = float | str
"""Seconds, or text with a unit, such as "250us"."""

FileName = str | os.PathLike[str]


@dataclass(frozen=True)
class ConsoleLine:
    """A line that a core has printed, without its ending. `time` is in seconds since power-on."""

    time: float
    core: str
    text: str

    def __str__(self) -> str:
        return f"[{self.time * 1e6:10.3f} us] {self.core}: {self.text}"


@dataclass(frozen=True)
class ProgramReport:
    """What a program did. Times are in seconds, and leave out loading and checking."""

    start: float
    duration: float
    descriptors: int
    bytes_moved: int


def picoseconds(seconds: float) -> int:
    if not 0 <= seconds < LONGEST_PICOSECONDS // PICOSECONDS:
        raise InputError(f"{seconds!r} is not a time from 0 to 106 days")
    return round(float(seconds) * PICOSECONDS)


def to_yaml(value: object) -> str:
    """On one line."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{to_yaml(k)}: {to_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(map(to_yaml, value)) + "]"
    if isinstance(value, float) and not math.isfinite(value):
        return {"inf": ".inf", "-inf": "-.inf", "nan": ".nan"}[str(value)]
    return json.dumps(value, ensure_ascii=False)
