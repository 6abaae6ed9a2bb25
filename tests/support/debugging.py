"""Runs maia-vp with --gdb, and drives GDB, or the bare protocol, against it."""

import os
import re
import select
import signal
import socket
import subprocess
import time
from pathlib import Path

from tool import PATIENCE_SECONDS

NOTE = re.compile(r"waits for GDB on 127\.0\.0\.1:(\d+); run: gdb-multiarch -x (.*)\n")


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return result


class Debugged:
    """A command that starts maia-vp with `--gdb 0`, and the clients that are attached to it."""

    def __init__(self, command, folder: Path, name="run", **environment):
        self.folder = folder
        self.files = [folder / f"{name}.{stream}" for stream in ("stdout", "stderr")]
        with self.files[0].open("w") as stdout, self.files[1].open("w") as stderr:
            self.process = subprocess.Popen(
                list(map(str, command)),
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                env=os.environ | environment,
            )
        self.clients = []
        wait_for(lambda: NOTE.search(self.stderr) or self.process.poll() is not None)
        note = NOTE.search(self.stderr)
        assert note, self.stderr
        self.port, self.script = int(note[1]), Path(note[2])

    @property
    def stdout(self):
        return self.files[0].read_text()

    @property
    def stderr(self):
        return self.files[1].read_text()

    def gdb(self, *arguments):
        """By default as the note says."""
        gdb = Gdb(arguments or ["-x", self.script], self.folder)
        self.clients.append(gdb.process)
        gdb.greeting = gdb.finish()
        return gdb

    def status(self):
        return self.process.wait(PATIENCE_SECONDS)

    def close(self):
        for process in [*self.clients, self.process]:
            process.kill()
            with process:
                pass
        self.script.unlink(missing_ok=True)


class Gdb:
    """`gdb("break main", "continue")` types those lines, and returns all that they print."""

    MARK = "<done>\n"

    def __init__(self, arguments, folder):
        self.process = subprocess.Popen(
            ["gdb-multiarch", "-q", "-nx", "-iex", "set prompt", *arguments],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        self.greeting = ""
        self.start("set width 0", "set confirm off")

    def __call__(self, *commands):
        self.start(*commands)
        return self.finish()

    def start(self, *commands):
        self.process.stdin.write("".join(f"{command}\n" for command in commands).encode())

    def finish(self):
        self.start("echo " + self.MARK.replace("\n", r"\n"))
        text = ""
        while not text.endswith(self.MARK):
            assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], text
            more = self.process.stdout.read(65536)
            assert more, f"GDB has gone:\n{text}"
            text += more.decode(errors="replace")
        print(text)
        assert "internal-error" not in text
        return text.removesuffix(self.MARK)

    def interrupt(self):
        """Ctrl-C, for a command that was given to `start`."""
        self.process.send_signal(signal.SIGINT)
        return self.finish()

    def number(self, expression):
        return int(self(f"output/u (unsigned long)({expression})"))

    def quit(self):
        output, _ = self.process.communicate(b"quit\n", PATIENCE_SECONDS)
        return output.decode()


class Remote:
    """The protocol itself, written from GDB's manual."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, packet):
        body = packet.encode("latin-1")
        self.socket.sendall(b"$%s#%02x" % (body, sum(body) % 256))

    def receive(self):
        while not (found := re.search(rb"\$([^#]*)#(..)", self.unread)):
            more = self.socket.recv(65536)
            assert more, "the server has hung up"
            self.unread += more
        self.unread = self.unread[found.end() :]
        assert int(found[2], 16) == sum(found[1]) % 256
        return found[1].decode("latin-1")

    def __call__(self, packet):
        self.send(packet)
        return self.receive()
