"""`maia-vp run FILE.elf`: how a program starts, prints and ends, and how a fault is told."""

import json
import re
import subprocess

import pytest

HELLO = '#include "runtime.h"\nint main(void) { print("hello\\n"); return 0; }'
CORES = ["xpu0.dcp", "xpu1.cluster2.ccp", "xpu3.cluster3.tile11.tcp"]


def line_of(source, marker):
    return next(number for number, line in enumerate(source.splitlines(), 1) if marker in line)


def test_standard_output_is_exactly_the_console(maia_vp, build):
    elf = build("""#include "runtime.h"
        int main(void) { for (int byte = 0; byte < 256; ++byte) UART(THR) = byte; return 0; }""")
    run = maia_vp("run", elf)
    assert (run.stdout_bytes, run.stderr) == (bytes(range(256)), "")


@pytest.mark.parametrize("core", CORES)
def test_only_the_chosen_core_leaves_reset(maia_vp, build, tmp_path, core):
    assert maia_vp("run", build(HELLO), "--on", core, "--stats", "s.json").stdout == "hello\n"
    stats = json.loads((tmp_path / "s.json").read_text())
    assert (stats["cores_booted"], list(stats["cores"])) == (1, [core])


@pytest.mark.parametrize("core", CORES)
def test_the_core_has_256_mib_of_ram_and_no_more(maia_vp, build, core):
    elf = build("""#include "runtime.h"
        int main(void) {
            REG64(0x8ffffff8) = 42;
            print_hex(REG64(0x8ffffff8));
            return REG8(0x90000000);
        }""")
    run = maia_vp("run", elf, "--on", core, status=3)
    assert int(run.stdout, 16) == 42
    assert "load access fault at address 0x90000000" in run.stderr


def test_instructions_and_time_are_counted_from_the_entry_point(maia_vp, build, tmp_path):
    source = """.globl _start
        unimp
        _start: or a0, a0, a1
                li t2, 1000
        1:      addi t2, t2, -1
                bnez t2, 1b
                lui t0, 0x100
                lui t1, 0x5
                addi t1, t1, 0x555
                add t1, t1, a0
                sw t1, 0(t0)
                unimp
        """
    maia_vp("run", build(source, "count.S"), "--stats", "s.json")
    stats = json.loads((tmp_path / "s.json").read_text())
    assert stats["instructions"] == stats["simulated_ns"] == 2 + 2 * 1000 + 5


@pytest.mark.parametrize("code", [1, 2, 3, 4, 256])
def test_any_guest_code_is_status_1_and_is_named(maia_vp, build, code):
    run = maia_vp("run", build(f"int main(void) {{ return {code}; }}"), status=1)
    assert f"xpu0.dcp: exited with code {code}\n" in run.stderr


def test_htif_is_found_by_its_symbol(maia_vp, build):
    elf = build("volatile long tohost; int main(void) { tohost = 7 << 1 | 1; for (;;) {} }")
    assert "exited with code 7" in maia_vp("run", elf, status=1).stderr


def test_the_finisher_restarts_the_program_and_keeps_its_ram(maia_vp, build):
    elf = build("""#include "runtime.h"
        volatile int starts;
        int main(void) {
            print("start\\n");
            if (++starts < 3) { FINISHER = 0x7777; for (;;) {} }
            return 0;
        }""")
    assert maia_vp("run", elf).stdout == "start\n" * 3


def test_the_watchdog_resets_the_xpu_and_that_is_told(maia_vp, build):
    elf = build("""#include <maia/address.h>
        #include <maia/regs/watchdog.h>
        #include "runtime.h"
        volatile int starts;
        int main(void) {
            if (starts++) return 0;
            REG32(MAIA_XPU_BASE + MAIA_WATCHDOG_OFFSET + MAIA_WATCHDOG__TIMEOUT_US) = 50;
            REG32(MAIA_XPU_BASE + MAIA_WATCHDOG_OFFSET + MAIA_WATCHDOG__CONTROL) = 1;
            for (;;) {}
        }""")
    assert re.fullmatch(
        r"note: 100\.\d+ us xpu0: reset by the watchdog\n", maia_vp("run", elf).stderr
    )


def test_the_time_limit_is_status_4(maia_vp, build, tmp_path):
    elf = build("int main(void) { for (;;) {} }")
    run = maia_vp("run", elf, "--timeout", "50us", "--stats", "s.json", status=4)
    assert "time limit of 50 us" in run.stderr
    assert json.loads((tmp_path / "s.json").read_text())["simulated_ns"] == 50_000


def test_an_hour_asleep_costs_only_its_instructions(maia_vp, build, tmp_path):
    elf = build("""#include "runtime.h"
        int main(void) { MTIMECMP = 36000000000; CSR_WRITE(mie, MIE_MTIE); wfi(); return 0; }""")
    maia_vp("run", elf, "--stats", "s.json")
    stats = json.loads((tmp_path / "s.json").read_text())
    assert 0 <= stats["simulated_ns"] - 3600 * 10**9 < stats["instructions"] < 100


@pytest.mark.parametrize("options", [[], ["--timeout", "1s"], ["--console", "xpu0.dcp=stdio"]])
def test_a_core_that_nothing_can_wake_is_a_deadlock(maia_vp, build, options):
    source = """int main(void) {
        __asm__ volatile("wfi");
        return 0;
    }"""
    run = maia_vp("run", build(source), *options, status=3)
    assert f"xpu0.dcp at program.c:{line_of(source, 'wfi')} (main): deadlock" in run.stderr


def test_a_trap_loop_names_the_trap_that_began_it(maia_vp, build):
    source = """__attribute__((noinline)) void culprit(void) {
        __asm__ volatile("csrr zero, satp");
    }
    int main(void) { culprit(); return 0; }"""
    run = maia_vp("run", build(source), status=3)
    assert f"program.c:{line_of(source, 'satp')} (culprit): trap loop" in run.stderr
    assert "illegal instruction 0x18002073" in run.stderr
    assert "mtvec is 0" in run.stderr


def test_without_debugging_information_a_place_is_an_address_and_a_symbol(maia_vp, build):
    elf = build(".globl _start\n_start: nop\nsleeper: wfi\n", "bare.S", ["-g0"])
    assert "at 0x80000002 (sleeper): deadlock" in maia_vp("run", elf, status=3).stderr


SKIPS_FAULTS = """#include "runtime.h"
    #include "mmio.h"
    __attribute__((interrupt, aligned(4))) void skip(void) {
        uint64_t pc = CSR_READ(mepc);
        CSR_WRITE(mepc, pc + ((REG8(pc) & 3) == 3 ? 4 : 2));
    }
    static inline void probe(long address) {
        poke(address); /* here */
    }
    int main(void) {
        CSR_WRITE(mtvec, skip);
        for (int turn = 0; turn < 1000; ++turn) probe(0x40000000 + STEP * turn);
        return 0;
    }"""


def run_faulting(maia_vp, build, folder, step):
    (folder / "mmio.h").write_text("static inline void poke(long at) { *(volatile int*)at = 1; }")
    return maia_vp("run", build(SKIPS_FAULTS, flags=[f"-DSTEP={step}"])).stderr.splitlines()


def test_a_handled_bus_error_is_told_once_at_the_accessors_caller(maia_vp, build, tmp_path):
    message, count = run_faulting(maia_vp, build, tmp_path, step=0)
    place = rf"xpu0.dcp at program.c:{line_of(SKIPS_FAULTS, 'here')} \(probe\)"
    assert re.fullmatch(rf"error: \d+ ns {place}: wrote address 0x40000000, .*", message)
    assert "999 more" in count


def test_a_flood_of_different_bus_errors_is_cut_short(maia_vp, build, tmp_path):
    *messages, count = run_faulting(maia_vp, build, tmp_path, step=4)
    assert len(messages) == 4
    assert "996 more" in count


DEVICES = """#include "runtime.h"
    __attribute__((interrupt, aligned(4))) void handler(void) {
        const uint64_t cause = CSR_READ(mcause);
        print_hex(cause);
        MSIP = 0;
        MTIMECMP = -1;
        if ((cause & 15) == 11) {
            const uint32_t source = PLIC_CLAIM;
            const uint8_t identity = UART(IIR);
            UART(IER) = 0;
            PLIC_CLAIM = source;
            print_hex(source << 8 | identity);
        }
    }
    int main(void) {
        uint64_t seen = 0;
        for (int offset = IER; offset <= SCR; ++offset) seen = seen << 8 | UART(offset);
        print_hex(seen);

        UART(LCR) = 0x83;
        seen = UART(0) << 8 | UART(1);
        UART(LCR) = 3;
        UART(FCR) = 7;
        UART(MCR) = 0x1b;
        UART(THR) = 'a';
        const int offsets[] = {MSR, LSR, RBR, LSR, IIR};
        for (int step = 0; step < 5; ++step) seen = seen << 8 | UART(offsets[step]);
        UART(MCR) = 0;
        print_hex(seen);

        print_hex(CSR_READ(mip));
        MTIMECMP = -1;
        print_hex(CSR_READ(mip));
        CSR_WRITE(mtvec, handler);
        CSR_WRITE(mie, MIE_MSIE | MIE_MTIE | MIE_MEIE);
        CSR_WRITE(mstatus, MSTATUS_MIE | CSR_READ(mstatus));
        MSIP = 1;
        while (MSIP) {}
        MTIMECMP = MTIME + 100;
        while (MTIMECMP != -1) {}
        PLIC_PRIORITY(UART_SOURCE) = 1;
        PLIC_ENABLE = 1 << UART_SOURCE;
        UART(IER) = 2;
        while (UART(IER)) {}
        print_hex(PLIC_PENDING);

        /* A request outlasts its line, and a claim heeds the threshold. */
        CSR_WRITE(mie, 0);
        UART(IER) = 2;
        UART(IER) = 0;
        print_hex(PLIC_PENDING);
        PLIC_THRESHOLD = 1;
        print_hex(PLIC_CLAIM);
        PLIC_THRESHOLD = 0;
        print_hex(PLIC_CLAIM);
        print_hex(PLIC_PENDING);
        REG32(0x10000000) = '!';
        return 0;
    }"""


def test_the_private_devices_answer_as_qemus_do(maia_vp, build):
    elf = build(DEVICES)
    qemu = subprocess.run(
        ["qemu-system-riscv64", "-M", "virt", "-bios", "none", "-nographic", "-kernel", elf],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=60,
    )
    assert maia_vp("run", elf).stdout == qemu.stdout.decode()
