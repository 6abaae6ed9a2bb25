"""Runs maia-vp on a small node with faults, and gathers what came of them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tool import run_tool

SMALL_NODE = {"xpus": 1, "clusters": 2, "tiles_per_cluster": 3}
SMALL_NODE_CORES = 1 + 2 * (1 + 3)

# A trigger for the end of the boot, however long that takes.
BOOTED = {"on_symbol": {"core": "xpu0.dcp", "name": "serve_host"}}


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str
    stats: dict[str, Any]

    @property
    def reports(self) -> list[tuple[str, str, str]]:
        return [(r["unit"], r["fault"], r["remedy"]) for r in self.stats["faults_reported"]]

    @property
    def injected_at(self) -> list[int]:
        return [fault["time_ns"] for fault in self.stats["faults_injected"]]


def write_configuration(folder: Path, faults: list[dict[str, Any]]) -> Path:
    path = folder / "faults.yaml"
    path.write_text(json.dumps({**SMALL_NODE, "faults": {"inject": faults}}))
    return path


def run_with_faults(
    folder: Path, faults: list[dict[str, Any]], *arguments: object, status: int | None = 0
) -> Outcome:
    options = ("--config", write_configuration(folder, faults), "--stats", "stats.json")
    run = run_tool(*arguments, *options, cwd=folder, status=status)
    stats = json.loads((folder / "stats.json").read_text())
    del stats["wall_seconds"]
    return Outcome(run.status, run.stdout, run.stderr, stats)
