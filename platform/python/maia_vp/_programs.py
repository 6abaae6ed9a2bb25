"""Programs that are given as dicts."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._values import to_yaml

NAME = "<program>"


def spell(program: Mapping[str, Any], scratch: Path) -> list[str]:
    """YAML with a line for each buffer, semaphore and step. Arrays become files in `scratch`."""
    lines: list[str] = []
    for section, entries in program.items():
        if not isinstance(entries, Mapping):
            lines.append(f"{to_yaml(section)}: {to_yaml(entries)}")
            continue
        lines.append(f"{to_yaml(section)}:")
        for name, entry in entries.items():
            if isinstance(entry, list | tuple):
                lines += [f"  {to_yaml(name)}:", *(f"    - {to_yaml(step)}" for step in entry)]
                continue
            if isinstance(entry, Mapping):
                entry = dict(entry)
                for key in ("load", "expect"):
                    if isinstance(entry.get(key), np.ndarray):
                        file = scratch / f"{key}{len(lines)}.npy"
                        np.save(file, entry[key], allow_pickle=False)
                        entry[key] = file
            lines.append(f"  {to_yaml(name)}: {to_yaml(entry)}")
    return lines


def with_lines_quoted(message: str, lines: list[str]) -> str:
    """Nobody has seen that YAML, so a message that points into it gets the lines themselves."""
    numbers = sorted({int(number) for number in re.findall(rf"{NAME}:(\d+)", message)})
    quoted = [f"{NAME}:{n}: {lines[n - 1].strip()}" for n in numbers if n <= len(lines)]
    return "\n".join([message, *quoted])
