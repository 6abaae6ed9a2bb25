"""A simulated node."""

import json
import math
import operator
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _programs
from ._errors import InputError, ProgramError, TimeLimitError
from ._registers import Register
from ._simulator import Fields, Simulator
from ._values import (
    LONGEST_PICOSECONDS,
    PICOSECONDS,
    ConsoleLine,
    FileName,
    ProgramReport,
    Time,
    picoseconds,
    to_yaml,
)

LARGEST_ACCESS = 2**30
LARGEST_PROGRAM = 64 * 2**20


class Node:
    """A node and its built-in host, in a process of their own.

    Simulated time moves only in `boot`, `wait`, `save` and the `run` methods. A time is a number
    of seconds, or text with a unit. Use a node from one thread at a time.
    """

    def __init__(
        self,
        *,
        config: FileName | None = None,
        settings: Mapping[str, object] | None = None,
        firmware: Mapping[str, FileName] | None = None,
        seed: int | None = None,
        options: Sequence[str] = (),
        boot: bool = True,
    ) -> None:
        """The first four are `--config`, `--set`, `--firmware` and `--seed`, and `options` are
        further words for the command line. Without `boot` the node stands at power-on.
        """
        words = [] if config is None else ["--config", os.fspath(config)]
        for key, value in (settings or {}).items():
            text = os.fspath(value) if isinstance(value, str | os.PathLike) else to_yaml(value)
            words.append(f"--set={key}={text}")
        words += (f"--firmware={key}={os.fspath(file)}" for key, file in (firmware or {}).items())
        if seed is not None:
            words.append(f"--seed={seed}")
        self._start(words, options)
        if boot:
            self.boot()

    @classmethod
    def restore(cls, checkpoint: FileName, *, options: Sequence[str] = ()) -> Self:
        """A new node, from a file of `save` or of `maia-vp boot --save`."""
        node = cls.__new__(cls)
        node._start([str(Path(checkpoint).absolute())], options)
        return node

    def save(self, checkpoint: FileName) -> None:
        """Writes a checkpoint, once the host has ended the step that it is in."""
        self._simulator.ask("save", os.fsencode(Path(checkpoint).absolute()))

    def close(self) -> None:
        """Ends the simulator. Raises SimulatorError if it then reports a failure."""
        self._simulator.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def time(self) -> float:
        """Seconds since power-on."""
        return self._simulator.picoseconds / PICOSECONDS

    @property
    def console(self) -> list[ConsoleLine]:
        """All that the cores have printed since the node was started or restored."""
        return list(self._simulator.console)

    @property
    def messages(self) -> str:
        """The simulator's standard error: warnings, and firmware's reports of faults."""
        return self._simulator.messages

    @property
    def pid(self) -> int:
        """The simulator's process."""
        return self._simulator.process.pid

    def statistics(self) -> dict[str, Any]:
        """What `--stats` would write now."""
        return dict(json.loads(self._simulator.ask("statistics")[1]))

    def boot(self) -> None:
        """Runs until every XPU is ready, unless all are."""
        self._simulator.ask("run", until="boot")

    def run_for(self, duration: Time) -> None:
        """Runs for that long."""
        self._simulator.ask("run", until="time", deadline=self._after(duration))

    def run_until(self, time: Time) -> None:
        """Runs until that time since power-on, unless it has passed."""
        self._simulator.ask("run", until="time", deadline=self._picoseconds(time))

    def run_until_line(
        self, pattern: str | re.Pattern[str], *, core: str | None = None, timeout: Time = 1.0
    ) -> ConsoleLine:
        """Runs until `re.search` finds the pattern in a line, of that core if one is named.

        Lines that are in `console` already count too, but none is returned twice.
        """
        search = re.compile(pattern).search
        cores = None if core is None else self._simulator.ask("cores", name=core)[0]["value"]
        deadline = self._after(timeout)
        lines = self._simulator.console
        seen = 0
        while True:
            for index in range(seen, len(lines)):
                line = lines[index]
                is_candidate = index not in self._returned and (not cores or line.core in cores)
                if is_candidate and search(line.text):
                    self._returned.add(index)
                    return line
            seen = len(lines)
            self._await(f"no line matched {pattern!r}", until="line", deadline=deadline)

    def run_until_symbol(self, symbol: str, *, core: str, timeout: Time = 1.0) -> None:
        """Runs until the core, or any that a `*` matches, is about to execute the symbol."""
        self._await(
            f"{core} did not reach {symbol!r}",
            until="symbol",
            core=core,
            name=symbol,
            deadline=self._after(timeout),
        )

    def address(self, memory: str) -> int:
        """The global address of a memory, such as "xpu0.hbm1"."""
        return int(self._simulator.ask("memory", name=memory)[0]["value"])

    def symbol(self, name: str, *, core: str) -> int:
        """The global address of a variable or a function in that core's RAM."""
        return int(self._simulator.ask("symbol", core=core, name=name)[0]["value"])

    def read(
        self, where: int | str, shape: int | Sequence[int], dtype: DTypeLike = np.uint8
    ) -> NDArray[Any]:
        """A copy of what is at a global address, or at the start of the named memory."""
        dimensions = [operator.index(length) for length in np.atleast_1d(shape)]
        if min(dimensions, default=0) < 0:
            raise InputError(f"the shape {shape} has a negative length")
        size = _checked_size(math.prod(dimensions), np.dtype(dtype))
        _, data = self._simulator.ask("read", address=self._locate(where), size=size)
        return np.frombuffer(data, dtype).reshape(dimensions)

    def write(self, where: int | str, data: NDArray[Any] | np.generic | bytes) -> None:
        """Puts bytes there, or an array's elements in row-major order and little-endian."""
        array = data if isinstance(data, np.ndarray | np.generic) else np.asarray(memoryview(data))
        _checked_size(array.size, array.dtype)
        packed = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        self._simulator.ask(
            "write", packed.ravel().view(np.uint8).data, address=self._locate(where)
        )

    def register(self, path: str) -> Register:
        """Such as "xpu0.watchdog.CONTROL" or "xpu0.sync.COUNT[3]"."""
        return Register(self._simulator, path)

    def submit(self, program: FileName | Mapping[str, Any]) -> None:
        """Hands the host a program, which runs as time moves, after the boot.

        It is a file, or the same as a dict, in which `load` and `expect` may be arrays.
        """
        if not isinstance(program, Mapping):
            file = Path(program).absolute()
            try:
                with file.open("rb") as stream:
                    text = stream.read(LARGEST_PROGRAM + 1)
            except OSError as error:
                raise InputError(f"cannot read {program}: {error.strerror}") from None
            self._submit(text, os.fspath(program), file.parent)
            return
        with tempfile.TemporaryDirectory() as scratch:
            lines = _programs.spell(program, Path(scratch))
            try:
                self._submit("\n".join([*lines, ""]).encode(), _programs.NAME, Path.cwd())
            except InputError as error:
                raise InputError(_programs.with_lines_quoted(str(error), lines)) from None
        self._simulator.program_lines = lines

    def wait(self, *, timeout: Time | None = None) -> ProgramReport:
        """Runs until the latest program has ended. Raises ProgramError if it has failed."""
        deadline = LONGEST_PICOSECONDS if timeout is None else self._after(timeout)
        end = self._await("the program did not end", until="program", deadline=deadline)
        if end["failure"]:
            lines = self._simulator.program_lines
            raise ProgramError(_programs.with_lines_quoted(end["failure"], lines))
        return ProgramReport(
            start=end["start"] / PICOSECONDS,
            duration=end["duration"] / PICOSECONDS,
            descriptors=end["descriptors"],
            bytes_moved=end["bytes_moved"],
        )

    def read_buffer(self, name: str) -> NDArray[Any]:
        """What a buffer of the latest program holds. With a `*`, the first axis is the instance."""
        layout, data = self._simulator.ask("buffer", name=name)
        return np.frombuffer(data, layout["dtype"]).reshape(layout["shape"])

    def inject(self, kind: str, block: str | None = None, /, **keys: object) -> None:
        """Adds a fault, as an entry of `faults.inject` would; `block` is that entry's `in`.

        With no trigger it has struck when this returns.
        """
        words = []
        for key, value in {"kind": kind, "in": block, **keys}.items():
            if key in ("at", "delay", "duration") and isinstance(value, int | float):
                value = f"{picoseconds(value)}ps"
            if value is not None:
                words.append(f"{key}={to_yaml(value)}\0")
        self._simulator.ask("inject", "".join(words).encode())

    def _start(self, words: list[str], options: Sequence[str]) -> None:
        if isinstance(options, str):
            raise InputError("options is a list of words, not one string")
        self._simulator = Simulator([*words, *options])
        self._returned: set[int] = set()

    def _picoseconds(self, time: Time) -> int:
        if isinstance(time, str):
            return int(self._simulator.ask("parse_time", time.encode())[0]["value"])
        return picoseconds(time)

    def _after(self, duration: Time) -> int:
        return min(self._picoseconds(duration) + self._simulator.picoseconds, LONGEST_PICOSECONDS)

    def _await(self, complaint: str, **goal: object) -> Fields:
        reply, _ = self._simulator.ask("run", **goal)
        if not reply["reached"]:
            raise TimeLimitError(f"{complaint} by {self.time * 1e3:g} ms")
        return reply

    def _locate(self, where: int | str) -> int:
        address = self.address(where) if isinstance(where, str) else operator.index(where)
        if not 0 <= address < 2**64:
            raise InputError(f"{address:#x} is not an address")
        return address

    def _submit(self, text: bytes, name: str, folder: Path) -> None:
        if len(text) > LARGEST_PROGRAM:
            raise InputError(f"{name} is longer than a program's limit of 64 MiB")
        self._simulator.ask("submit", text, name=name, folder=str(folder))


def _checked_size(elements: int, dtype: np.dtype[Any]) -> int:
    if dtype.hasobject:
        raise InputError("memory cannot hold Python objects")
    size = elements * dtype.itemsize
    if size > LARGEST_ACCESS:
        raise InputError(f"one read or write moves at most 1 GiB, not {size} bytes")
    return size
