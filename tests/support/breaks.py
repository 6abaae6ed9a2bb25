"""Compares a run that is saved and resumed, again and again, with one that is not."""

import json
import random
from dataclasses import dataclass

from tool import run_tool


@dataclass
class Result:
    stdout: str
    stderr: list[str]
    stats: dict
    files: dict[str, bytes]


def take_result(folder, runs, inputs):
    """Also removes the outputs, so that the next run must make its own."""
    stats = json.loads((folder / "stats.json").read_text())
    del stats["wall_seconds"]
    made = [file for file in folder.iterdir() if file not in inputs and file.name != "stats.json"]
    files = {file.name: file.read_bytes() for file in made if file.suffix != ".ckpt"}
    for file in made:
        file.unlink()
    lines = [line for run in runs for line in run.stderr.splitlines()]
    said = [line for line in lines if not line.startswith("note: saved at")]
    return Result("".join(run.stdout for run in runs), said, stats, files)


def check_breaks(folder, command, choose_times, status=0):
    """Breaks the run at each of the times, in nanoseconds, that are chosen from its statistics."""
    inputs = set(folder.iterdir())
    command = (*command, "--stats", "stats.json")
    whole = take_result(folder, [run_tool(*command, cwd=folder, status=status)], inputs)
    runs = []
    for number, time in enumerate(sorted(choose_times(whole.stats))):
        runs.append(run_tool(*command, "--save", f"{number}.ckpt", "--at", f"{time}ns", cwd=folder))
        command = ("resume", f"{number}.ckpt")
    runs.append(run_tool(*command, cwd=folder, status=status))
    broken = take_result(folder, runs, inputs)
    assert broken.stats == whole.stats
    assert broken == whole
    return whole


def throughout(seed, count=3):
    """Times in the boot, while buffers are loaded, and `count` while the descriptors run."""

    def choose(stats):
        pick = random.Random(seed).randrange
        start = stats["program_start_ns"]
        running = [start + pick(stats["program_ns"]) for _ in range(count)]
        return [pick(start), start - pick(200_000), *running]

    return choose
