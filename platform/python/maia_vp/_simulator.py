"""The child process `maia-vp control`. platform/control/line.hpp describes its messages."""

import contextlib
import json
import os
import signal
import socket
import struct
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from typing import Any

from ._errors import InputError, SimulatorError
from ._programs import with_lines_quoted
from ._values import PICOSECONDS, ConsoleLine

PROTOCOL = 1
SIZES = struct.Struct("=QQ")
BAD_INPUT_STATUS = 2
LINES_QUOTED = 20

Fields = dict[str, Any]


def _end(process: subprocess.Popen[bytes], line: socket.socket, owner: int) -> None:
    """A fork of this process must leave the simulator to its parent."""
    if os.getpid() != owner:
        return
    try:
        with line, contextlib.suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)
        process.wait()
    finally:
        process.kill()
        process.wait()


class Simulator:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.picoseconds = 0
        self.console: list[ConsoleLine] = []
        self.program_lines: list[str] = []
        self._last_words = ""
        program = os.environ.get("MAIA_VP", "maia-vp")
        with contextlib.ExitStack() as files:
            self._stderr = files.enter_context(tempfile.TemporaryFile())
            self._line, theirs = socket.socketpair()
            files.enter_context(self._line)
            try:
                # In a session of its own, Ctrl-C at a prompt does not reach it.
                with theirs:
                    self.process = subprocess.Popen(
                        [program, "control", *arguments],
                        stdin=theirs.fileno(),
                        stdout=subprocess.DEVNULL,
                        stderr=self._stderr,
                        start_new_session=True,
                    )
            except OSError as error:
                raise InputError(
                    f"cannot start {program}: {error.strerror}; put maia-vp on PATH, "
                    "or name it in the variable MAIA_VP"
                ) from None
            files.callback(_end, self.process, self._line, os.getpid())
            self._finalizer = weakref.finalize(self, files.pop_all().close)
        self._line.settimeout(None)
        try:
            greeting, _ = self._exchange([])
        except SimulatorError as error:
            if error.status == BAD_INPUT_STATUS:
                raise InputError(self._last_words.strip()) from None
            raise
        if greeting["protocol"] != PROTOCOL:
            self.close()
            raise InputError(f"{program} is of another release than this package")

    @property
    def messages(self) -> str:
        if not self._finalizer.alive:
            return self._last_words
        descriptor = self._stderr.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def ask(
        self, verb: str, data: bytes | memoryview = b"", /, **fields: object
    ) -> tuple[Fields, bytearray]:
        if not self._finalizer.alive:
            raise self._obituary()
        text = json.dumps({"do": verb, **fields}, ensure_ascii=False).encode()
        reply = self._exchange([SIZES.pack(len(text), len(data)) + text, data])
        if "error" in reply[0]:
            raise InputError(reply[0]["error"].removeprefix("maia-vp: error: "))
        return reply

    def close(self) -> None:
        if self._finalizer.alive:
            self._reap()
            if self.process.returncode != 0:
                raise self._obituary()

    def _exchange(self, pieces: Sequence[bytes | memoryview]) -> tuple[Fields, bytearray]:
        try:
            for piece in filter(len, pieces):
                self._line.sendall(piece)
            text_size, data_size = SIZES.unpack(self._receive(SIZES.size))
            fields = json.loads(self._receive(text_size))
            data = self._receive(data_size)
        except (ConnectionError, EOFError):
            self._reap()
            raise self._obituary() from None
        except BaseException:
            # After Ctrl-C or a test's time limit, nobody knows how far the request has got.
            self.process.kill()
            self._reap()
            raise
        self.picoseconds = fields["time"]
        self.console += (
            ConsoleLine(time / PICOSECONDS, core, text) for time, core, text in fields["console"]
        )
        if "ended" in fields:
            self._reap()
            raise self._obituary()
        return fields, data

    def _receive(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            received = self._line.recv_into(rest)
            if received == 0:
                raise EOFError
            rest = rest[received:]
        return data

    def _reap(self) -> None:
        try:
            with contextlib.suppress(OSError):
                self._line.shutdown(socket.SHUT_RDWR)
            self.process.wait()
            self._last_words = self.messages
        finally:
            self._finalizer()

    def _obituary(self) -> SimulatorError:
        status = self.process.returncode
        lines = [
            f"maia-vp has exited with status {status}"
            if status >= 0
            else f"maia-vp has died of signal {-status} ({signal.strsignal(-status)})",
            *self._last_words.splitlines()[-LINES_QUOTED:],
        ]
        lines = [with_lines_quoted("\n".join(lines), self.program_lines)]
        if self.console:
            lines += ["The consoles' last lines:", *map(str, self.console[-LINES_QUOTED:])]
        return SimulatorError("\n".join(lines), status)
