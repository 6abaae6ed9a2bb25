"""Builds and runs a descriptor program for the engines of one tile."""

import json
from pathlib import Path

import numpy as np
from number_types import file_dtype, rounded
from tool import Run, run_tool

TILE = "xpu0.cluster0.tile0"
ONE_TILE = ("--set", "xpus=1", "--set", "clusters=1", "--set", "tiles_per_cluster=1")

# Half the distance from 1 to the next f32: the most relative error of one rounding.
ROUNDOFF = 2.0**-24


def gamma(roundings: int) -> float:
    """The most relative error of that many roundings in a row."""
    return roundings * ROUNDOFF / (1 - roundings * ROUNDOFF)


class TileProgram:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.buffers: dict[str, dict[str, object]] = {}
        self.queues: dict[str, list[object]] = {}

    def load(self, name: str, values: np.ndarray, kind: str = "f32") -> np.ndarray:
        """Declares a buffer with these contents. Returns what it holds of them, as float64."""
        held = rounded(values, kind)
        np.save(self.folder / f"{name}.npy", held.astype(file_dtype(kind)))
        self.declare(name, held.shape, kind)
        self.buffers[name]["load"] = f"{name}.npy"
        return held

    def declare(self, name: str, shape: tuple[int, ...], kind: str = "f32") -> None:
        self.buffers[name] = {"at": f"{TILE}.sram", "shape": shape, "type": kind}
        self.buffers[name]["save"] = f"{name}_out.npy"

    def step(self, verb: str, source: str | None = None, **fields: object) -> None:
        """`source` stands for the key `from`."""
        queue = f"{TILE}.{'ttu' if verb == 'matmul' else 'tvp'}"
        self.queues.setdefault(queue, []).append(
            {verb: fields if source is None else {"from": source, **fields}}
        )

    def text(self) -> str:
        return json.dumps({"buffers": self.buffers, "queues": self.queues}, indent=1)

    def run(self, *options: object, status: int = 0) -> Run:
        (self.folder / "p.yaml").write_text(self.text())
        arguments = ("run", "p.yaml", "--stats", "stats.json", *ONE_TILE, *options)
        return run_tool(*arguments, cwd=self.folder, status=status)

    def nanoseconds(self) -> float:
        return float(json.loads((self.folder / "stats.json").read_text())["program_ns"])

    def __getitem__(self, name: str) -> np.ndarray:
        """What a buffer held at the end of the run."""
        return np.asarray(np.load(self.folder / f"{name}_out.npy"), np.float64)
