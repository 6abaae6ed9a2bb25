"""--console, --pass-on and --fail-on, and how a run behaves on a terminal."""

import contextlib
import json
import os
import re
import select
import signal
import subprocess
import termios

import pytest
from tool import MAIA_VP, PATIENCE_SECONDS

STDIO = ("--console", "xpu0.dcp=stdio")
FOREVER = "for (;;) {}"
PREFIXED = re.compile(r"\[ *\d+\.\d{3} us\] (xpu\d\.\S+): (.*)")

# Sleeps until input comes, and echoes it in upper case up to a full stop.
ECHO = """#include "runtime.h"
    int main(void) {
        PLIC_PRIORITY(UART_SOURCE) = 1;
        PLIC_ENABLE = 1 << UART_SOURCE;
        UART(IER) = 1;
        CSR_WRITE(mie, MIE_MEIE);
        print("> ");
        for (;;) {
            while (!(UART(LSR) & 1)) {
                PLIC_CLAIM = PLIC_CLAIM;  /* drops the request for what has been read */
                WAIT;
            }
            const char byte = UART(RBR);
            if (byte == '.') return 0;
            UART(THR) = byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte;
        }
    }"""


@pytest.fixture
def printing(build):
    def make(text, then="return 0;"):
        return build(f'#include "runtime.h"\nint main(void) {{ print("{text}"); {then} }}')

    return make


@pytest.fixture
def echo(build):
    return build(ECHO, flags=["-DWAIT=wfi()"])


@pytest.fixture
def terminal():
    """The two ends of a pseudo-terminal: the user's and the program's."""
    ends = os.openpty()
    yield ends
    for end in ends:
        os.close(end)


@contextlib.contextmanager
def started(*arguments, **streams):
    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
    with subprocess.Popen([MAIA_VP, *arguments], preexec_fn=heed_ctrl_c, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([descriptor], [], [], PATIENCE_SECONDS)[0], seen
        more = os.read(descriptor, 4096)
        assert more, seen
        seen += more
    return seen


def test_a_file_takes_the_console_in_place_of_standard_output(maia_vp, printing, tmp_path):
    (tmp_path / "log").write_text("an older and longer log")
    assert maia_vp("run", printing(r"a\r\nb"), "--console", "xpu*.dcp=log").stdout == ""
    assert (tmp_path / "log").read_bytes() == b"a\r\nb"


def test_output_that_cannot_be_written_is_not_a_success(maia_vp, printing):
    run = maia_vp("run", printing("x"), "--console", "xpu0.dcp=/dev/full", status=2)
    assert "No space left" in run.stderr


@pytest.mark.parametrize("wait", ["wfi()", "{}"])
def test_all_input_reaches_a_core_whether_it_sleeps_or_polls(maia_vp, build, wait):
    text = b"more than any buffer holds\n" * 6000
    run = maia_vp("run", build(ECHO, flags=[f"-DWAIT={wait}"]), *STDIO, stdin=text + b".")
    assert run.stdout_bytes == b"> " + text.upper()


def test_input_from_a_file_gives_the_same_run_every_time(echo, tmp_path):
    (tmp_path / "typed").write_text("text " * 20000 + ".")

    def times():
        with (tmp_path / "typed").open() as typed:
            command = [MAIA_VP, "run", echo, *STDIO, "--stats", tmp_path / "s.json"]
            subprocess.run(command, stdin=typed, stdout=subprocess.DEVNULL, check=True)
        return json.loads((tmp_path / "s.json").read_text()) | {"wall_seconds": 0}

    assert times() == times()


def test_standard_input_is_left_alone_unless_it_is_asked_for(maia_vp, echo):
    assert maia_vp("run", echo, stdin=b"abc.", status=3).stdout == "> "


def test_waiting_for_input_that_has_ended_is_a_deadlock(maia_vp, echo):
    assert maia_vp("run", echo, *STDIO, stdin=b"abc", status=3).stdout == "> ABC"


def test_an_idle_run_waits_for_the_user(echo):
    with started("run", echo, *STDIO) as process:
        read_until(process.stdout.fileno(), b"> ")
        os.write(process.stdin.fileno(), b"late")
        read_until(process.stdout.fileno(), b"LATE")
        os.write(process.stdin.fileno(), b".")
        assert process.wait(PATIENCE_SECONDS) == 0


def test_a_pseudo_terminal_is_two_way(echo):
    with started("run", echo, "--console", "xpu0.dcp=pty") as process:
        name = read_until(process.stderr.fileno(), b"\n").split()[-1]
        with os.fdopen(os.open(name, os.O_RDWR | os.O_NOCTTY), "r+b", buffering=0) as console:
            console.write(b"hello\r\n.")
            assert read_until(console.fileno(), b"\n") == b"> HELLO\r\n"
        assert process.wait(PATIENCE_SECONDS) == 0


def test_a_pseudo_terminal_that_nobody_reads_does_not_stall_the_run(maia_vp, printing):
    elf = printing("", "for (int n = 0; n < 500000; ++n) UART(THR) = 'x'; return 0;")
    maia_vp("run", elf, "--console", "xpu0.dcp=pty")


def test_ctrl_c_stops_a_waiting_run_and_restores_the_terminal(echo, terminal):
    user, own = terminal
    before = termios.tcgetattr(own)
    with started("run", echo, *STDIO, stdin=own) as process:
        read_until(process.stdout.fileno(), b"> ")
        os.write(user, b"k")
        read_until(process.stdout.fileno(), b"K")
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == -signal.SIGINT
    assert termios.tcgetattr(own) == before


def test_ctrl_c_stops_a_busy_run_and_writes_no_statistics(printing, tmp_path):
    with started("run", printing("busy", FOREVER), "--stats", tmp_path / "s.json") as process:
        read_until(process.stdout.fileno(), b"busy")
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == -signal.SIGINT
        assert b"interrupted" in process.stderr.read()
    assert not (tmp_path / "s.json").exists()


def test_a_long_run_shows_progress_on_a_terminal(printing, terminal):
    user, own = terminal
    with started("run", printing("", FOREVER), stderr=own):
        assert re.match(rb"simulated [\d.]+ .?s and \d+ million", read_until(user, b"instructions"))


def test_a_passing_line_ends_the_run_there(maia_vp, printing):
    run = maia_vp(
        "run", printing(r"one\r\nall 3 ok\r\nmore\n", FOREVER), "--pass-on", r"^all \d ok$"
    )
    assert run.stdout == "one\r\nall 3 ok\r\n"


def test_a_failing_line_is_quoted_and_beats_a_passing_one(maia_vp, printing):
    run = maia_vp(
        "run", printing(r"ok, PANIC\n"), "--pass-on", "ok", "--fail-on", "PANIC", status=1
    )
    assert "xpu0.dcp: printed a line that matches --fail-on: 'ok, PANIC'" in run.stderr


def test_a_last_line_without_an_ending_is_judged_too(maia_vp, printing):
    maia_vp("run", printing("PANIC"), "--fail-on", "PANIC", status=1)
    maia_vp("run", printing("done", "wfi(); return 0;"), "--pass-on", "done")


@pytest.mark.parametrize(("then", "status"), [("return 0;", 1), (FOREVER, 4)])
def test_a_run_that_ends_without_its_passing_line_says_so(maia_vp, printing, then, status):
    elf = printing(r"other\n", then)
    run = maia_vp("run", elf, "--pass-on", "done", "--timeout", "10us", status=status)
    assert "no console line matched --pass-on" in run.stderr


def test_an_endless_line_is_still_watched(maia_vp, printing):
    elf = printing("", "for (;;) UART(THR) = 'a';")
    assert len(maia_vp("run", elf, "--pass-on", "^(a|b)*$").stdout) < 5000


def test_runaway_backtracking_is_refused(maia_vp, printing):
    run = maia_vp("run", printing("a" * 200 + r"\n"), "--fail-on", "(a+a+)+[bc]", status=2)
    assert "takes too long" in run.stderr


def test_boot_shows_lines_with_their_time_and_core(maia_vp):
    lines = [PREFIXED.fullmatch(line) for line in maia_vp("boot").stdout.splitlines()]
    assert {line[1] for line in lines if line} >= {f"xpu{xpu}.dcp" for xpu in range(4)}


def test_cores_that_share_a_file_get_prefixes_and_cannot_forge_them(maia_vp, printing, tmp_path):
    elf = printing(r"a\r\033[2Kb\tc\r\nunfinished", "wfi(); return 0;")
    options = ["--set", "xpus=2", "--firmware", f"dcp={elf}", "--console", "*.dcp=log"]
    assert maia_vp("boot", *options, status=1).stdout == ""
    lines = [
        PREFIXED.fullmatch(line).groups() for line in (tmp_path / "log").read_text().splitlines()
    ]
    for core in ("xpu0.dcp", "xpu1.dcp"):
        assert (core, "a\\x0d\\x1b[2Kb\tc") in lines
        assert (core, "unfinished") in lines


def test_boot_waits_for_a_passing_line_from_firmware_that_is_never_ready(maia_vp, build):
    elf = build("""#include "runtime.h"
        int main(void) {
            MTIMECMP = 5000000; /* Half a second: long after a boot is given up. */
            CSR_WRITE(mie, MIE_MTIE);
            wfi();
            print("late\\n");
            return 9;
        }""")
    maia_vp("boot", "--set", "xpus=1", "--firmware", f"dcp={elf}", "--pass-on", "late")


@pytest.mark.parametrize(
    ("options", "status", "end_ns"), [([], 1, 10**9), (["--timeout", "30ms"], 4, 30 * 10**6)]
)
def test_boot_carries_on_past_ready_up_to_a_limit(maia_vp, tmp_path, options, status, end_ns):
    common = ["--set", "xpus=1", "--pass-on", "never printed", "--stats", "s.json"]
    run = maia_vp("boot", *common, *options, status=status)
    assert "53 processors ready" in run.stdout
    assert json.loads((tmp_path / "s.json").read_text())["simulated_ns"] == end_ns
