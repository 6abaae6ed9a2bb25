"""Real GDB and LLDB sessions on bare-metal programs."""

import re
import signal
import subprocess

import pytest
from debugging import wait_for
from tool import PATIENCE_SECONDS

SUM = """#include "runtime.h"
volatile long total;
volatile long other = 7;
__attribute__((noipa)) long square(long n) {
    return n * n;
}
int main(void) {
    for (long n = 1; n <= 5; ++n) {
        total += square(n);
    }
    print_hex(total + other);
    return 0;
}
"""

# The timer is due again a few dozen cycles after each interrupt.
TICKING = """#include "runtime.h"
volatile long ticks;
__attribute__((interrupt, aligned(4))) void on_timer(void) {
    MTIMECMP = MTIME + 1;
    ++ticks;
}
int main(void) {
    CSR_WRITE(mtvec, on_timer);
    CSR_WRITE(mie, MIE_MTIE);
    MTIMECMP = 0;
    __asm__ volatile("csrsi mstatus, 8; .globl sled; sled: .rept 600; c.nop; .endr");
    print_hex(CSR_READ(mcycle));
    return 0;
}
"""

SLEEPER = """#include "runtime.h"
__attribute__((noipa)) int twice(int n) { return 2 * n; }
int main(void) {
    PLIC_PRIORITY(UART_SOURCE) = 1;
    PLIC_ENABLE = 1 << UART_SOURCE;
    UART(IER) = 1;
    CSR_WRITE(mie, MIE_MEIE);
    print("asleep\\n");
    while ((UART(LSR) & 1) == 0) wfi();
    return UART(RBR) != 'x';
}
"""


def test_breakpoints_backtraces_and_steps_follow_the_source(debugged, build):
    run = debugged("run", build(SUM))
    gdb = run.gdb()
    assert "_start ()" in gdb.greeting
    assert "square (n=n@entry=3)" in gdb("break square if n == 3", "continue")
    assert re.search(r"#1 .* main \(\) at .*program.c:9", gdb("backtrace"))
    assert "Value returned is $1 = 9" in gdb("delete", "finish")
    assert "for (long n = 1" in gdb("next")
    assert gdb.number("total") == 1 + 4 + 9
    assert "exited normally" in gdb("continue")
    assert (run.status(), int(run.stdout, 16)) == (0, 55 + 7)
    assert not run.script.exists()


def test_registers_memory_and_code_can_be_changed(debugged, build):
    run = debugged("run", build(SUM))
    gdb = run.gdb()
    gdb("break square", "continue", "continue", "delete")
    assert gdb.number("square(12)") == 144
    gdb("set var other = 1000", "set $a0 = 10", "finish")
    # c.jr ra: from now on it returns its argument.
    gdb("set *(short*)square = 0x8082", "detach")
    gdb.quit()
    assert (run.status(), int(run.stdout, 16)) == (0, 1 + 100 + 3 + 4 + 5 + 1000)


def test_csrs_and_floats_are_those_that_the_program_sees(debugged, build):
    source = """#include "runtime.h"
    int main(void) {
        CSR_WRITE(mscratch, 0x1234);
        CSR_WRITE(pmpaddr3, 0x5678);
        __asm__ volatile("fmv.d.x f9, %0; .rept 450; nop; .endr" : : "r"(0x4004000000000000));
        __asm__ volatile(".globl here; here: csrr s2, mcycle; csrr s3, time; csrr s4, mscratch");
        return 0;
    }"""
    gdb = debugged("run", build(source)).gdb()
    gdb("break *here", "continue")
    assert [gdb.number(name) for name in ("$mscratch", "$pmpaddr3", "$priv")] == [0x1234, 0x5678, 3]
    assert gdb("output $fs1.double") == "2.5"
    gdb("set $mcycle = 5000", "set $mscratch = 99", "stepi")
    time = gdb.number("$time")
    gdb("stepi 2")
    assert [gdb.number(name) for name in ("$s2", "$s3", "$s4")] == [5000, time, 99]
    assert time > 0
    assert "Could not write register" in gdb("set $misa = 0")


def test_a_watchpoint_stops_just_after_each_access(debugged, build):
    gdb = debugged("run", build(SUM)).gdb()
    gdb("watch total")
    for old, new in [(0, 1), (1, 5), (5, 14)]:
        assert f"Old value = {old}\nNew value = {new}\n" in gdb("continue")
    assert re.search(r"sd\s.*\n=> ", gdb("x/2i $pc - 4") + gdb("x/2i $pc - 2"))
    assert "Value = 7" in gdb("delete", "rwatch other", "continue")
    assert gdb.number("total") == 55
    # The UART's transmit register.
    assert "access (read/write) watchpoint" in gdb("delete", "awatch *(char*)0x10000000", "cont")


def test_ctrl_c_stops_a_core_that_sleeps_while_no_time_passes(debugged, build):
    run = debugged("run", build(SLEEPER), "--console", "xpu0.dcp=stdio")
    gdb = run.gdb()
    gdb.start("continue")
    wait_for(lambda: run.stdout == "asleep\n")
    assert "received signal SIGINT" in gdb.interrupt()
    assert '"xpu0.dcp" (asleep)' in gdb("info threads 1.1")
    assert "console input (stdio or pty) cannot be replayed" in gdb("reverse-stepi")
    assert gdb.number("twice(21)") == 42
    run.process.stdin.write(b"x")
    run.process.stdin.flush()
    assert "exited normally" in gdb("continue")


def test_ctrl_c_stops_a_core_that_spins_and_a_second_client_takes_over(debugged, build):
    source = r"""#include "runtime.h"
    volatile int go;
    int main(void) { print("on\n"); while (!go); return 0; }"""
    run = debugged("run", build(source))
    gdb = run.gdb()
    gdb.start("continue")
    wait_for(lambda: run.stdout == "on\n")
    assert re.search(r"SIGINT.*main \(\)", gdb.interrupt(), re.DOTALL)
    cycles = gdb.number("$mcycle")
    gdb.process.kill()
    gdb.process.wait()
    gdb = run.gdb()
    assert gdb.number("$mcycle") >= cycles
    assert "exited normally" in gdb("set var go = 1", "continue")


def test_stepping_into_a_trap_loop_goes_on_until_the_core_locks_up(debugged, build):
    run = debugged("run", build('int main(void) { __asm__(".globl bad; bad: unimp"); return 0; }'))
    gdb = run.gdb()
    gdb("break *bad", "continue", "stepi")
    assert (gdb.number("$pc"), gdb.number("$mcause"), gdb.number("$mepc == bad")) == (0, 2, 1)
    steps = [gdb("stepi")]
    while "SIGABRT" not in steps[-1] and len(steps) < 100:
        steps.append(gdb("stepi"))
    assert "trap loop, begun by: illegal instruction" in steps[-1]
    assert "(locked up)" in gdb("info threads 1.1")
    assert "Breakpoint 1" in gdb("reverse-continue")
    assert "No more reverse-execution history" in gdb("delete", "continue")
    assert "exited with code 03" in gdb("continue")
    assert run.status() == 3


def test_a_step_runs_through_the_timer_handler_without_masking_it(debugged, build, maia_vp):
    elf = build(TICKING)
    run = debugged("run", elf)
    gdb = run.gdb()
    gdb("tbreak *sled", "continue")
    ticks = gdb.number("ticks")
    offsets = gdb(*["stepi", r'printf "<%d>", (long)$pc - (long)sled'] * 300)
    assert re.findall(r"<(-?\d+)>", offsets) == [str(2 * (step + 1)) for step in range(300)]
    assert gdb.number("ticks") >= ticks + 3
    assert "on_timer ()" in gdb("tbreak on_timer", "stepi 200")
    gdb("continue")
    assert (run.status(), run.stdout) == (0, maia_vp("run", elf).stdout)


def test_lldb_attaches_and_steps(debugged, build):
    elf = build(SUM)
    run = debugged("run", elf)
    commands = [
        *(f"gdb-remote 127.0.0.1:{run.port}", "breakpoint set -n square", "continue", "continue"),
        *("register read a0 pc", "thread step-inst", "register read a0 pc"),
        *("breakpoint delete 1", "continue"),
    ]
    script = elf.with_suffix(".lldb")
    script.write_text("\n".join(commands))
    done = subprocess.run(
        ["lldb", "--no-lldbinit", "--batch", "--source", script, elf],
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert "name = 'xpu0.dcp', stop reason = breakpoint 1.1" in done.stdout, done
    assert "stop reason = instruction step into" in done.stdout
    values = [int(value, 16) for value in re.findall(r"(?:a0|pc) = (0x\w+)", done.stdout)]
    assert values == [2, values[1], 4, values[1] + 4]
    assert "exited with status = 0" in done.stdout
    assert (run.status(), int(run.stdout, 16)) == (0, 62)


def test_a_client_without_the_script_sees_one_process(debugged, build):
    elf = build(SUM)
    run = debugged("run", elf, "--on", "xpu1.cluster2.tile3.tcp")
    gdb = run.gdb(elf, "-ex", f"target remote 127.0.0.1:{run.port}")
    assert '"xpu1.cluster2.tile3.tcp" hit Breakpoint 1, square' in gdb("break square", "continue")
    assert len(re.findall(r'"xpu\S+"', gdb("info threads"))) == 212
    gdb("kill")
    assert run.status() == 1
    assert "killed by the debugger" in run.stderr


@pytest.mark.parametrize("attached", [False, True])
def test_the_simulator_can_be_interrupted_while_it_is_held(debugged, build, attached):
    run = debugged("run", build("int main(void) { for (;;); }"))
    if attached:
        run.gdb()("stepi")
    run.process.send_signal(signal.SIGTERM)
    assert run.status() == -signal.SIGTERM
    assert not run.script.exists()


def test_a_port_that_cannot_be_had_is_refused(debugged, build, maia_vp):
    elf = build(SUM)
    taken = debugged("run", elf).port
    assert "Address already in use" in maia_vp("run", elf, "--gdb", taken, status=2).stderr
    assert "at most 65535" in maia_vp("run", elf, "--gdb", 65536, status=2).stderr
