"""A guest that gets nowhere is told where it is, and one that may yet get on is left to run."""

import pytest

SMALL = ["--set=xpus=1", "--set=clusters=1", "--set=tiles_per_cluster=1"]
PASS = "li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0)"


@pytest.fixture
def guest(build):
    """The body is on line 3 of guest.S, and the trap handler on line 5."""
    return lambda body, handler="mret": build(
        f""".globl _start
        _start: la t0, handler; csrw mtvec, t0
                {body}
        .align 2
        handler: {handler}
        """,
        "guest.S",
    )


@pytest.mark.parametrize("fault", ["ecall", "unimp", "lw a0, 0(zero)"])
@pytest.mark.parametrize(
    "handler", ["mret", "sd ra, 256(t0); call 1f; ld ra, 256(t0); mret; 1: ret"]
)
def test_a_handler_that_returns_to_an_unmended_fault_is_a_trap_loop(maia_vp, guest, fault, handler):
    run = maia_vp("run", guest(fault, handler), "--timeout=1ms", status=3)
    assert "guest.S:3 (_start): trap loop" in run.stderr
    assert "advance mepc" in run.stderr


@pytest.mark.parametrize(
    ("body", "handler"),
    [
        # The handler mends the fault each time.
        ("li t1, 0x6000; 1: csrc mstatus, t1; fmv.d.x f0, zero; j 1b", "csrs mstatus, t1; mret"),
        # The same system call, again and again.
        ("1: ecall; j 1b", "csrr t1, mepc; addi t1, t1, 4; csrw mepc, t1; mret"),
        # It counts its tries, and may give up.
        ("ecall", "ld t1, 256(t0); addi t1, t1, 1; sd t1, 256(t0); li t1, 0; mret"),
        # It widens the PMP a step at a time.
        (
            "csrwi pmpcfg0, 15; la t1, 1f; csrw mepc, t1; mret; 1: nop",
            "csrr t1, pmpaddr0; addi t1, t1, 1; csrw pmpaddr0, t1; li t1, 0; mret",
        ),
        # An interrupt may come.
        ("csrsi mie, 8; csrsi mstatus, 8; ecall", "mret"),
        # Another core may start this HBM.
        ("li t1, 0x40030000000000; lw a0, 0(t1)", "mret"),
    ],
)
def test_a_handler_that_may_get_somewhere_is_left_to_run(maia_vp, guest, body, handler):
    maia_vp("run", guest(body, handler), "--timeout=20us", status=4)


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("1: j 1b", "xpu0.dcp at guest.S:3 (_start) was running\n"),
        (
            "li t0, 0x2004000; li t1, 1000; sd t1, 0(t0); li t1, 0x80; csrw mie, t1; wfi",
            "xpu0.dcp at guest.S:3 (_start) was asleep in wfi\n",
        ),
        ("ecall", "had just taken a trap at guest.S:3 (_start): "),
    ],
)
def test_the_time_limit_says_where_the_core_was(maia_vp, guest, body, note):
    elf = guest(body, "addi a0, a0, 1; mret")
    assert note in maia_vp("run", elf, "--timeout=20us", status=4).stderr


def test_the_time_limit_finds_firmware_that_hangs_in_the_boot(maia_vp, guest):
    options = [*SMALL, f"--firmware=tcp={guest('1: j 1b')}", "--timeout=8ms"]
    notes = maia_vp("boot", *options, status=4).stderr.splitlines()[1:]
    assert notes == ["  note: xpu0.cluster0.tile0.tcp at guest.S:3 (_start) was running"]


def test_the_end_of_simulated_time_is_not_called_a_deadlock(maia_vp, guest):
    last_tick = (2**63 - 1) // 100_000
    alarm = f"li t0, 0x2004000; li t1, {last_tick}; sd t1, 0(t0); li t1, 0x80; csrw mie, t1"
    run = maia_vp("run", guest(f"{alarm}; wfi; 1: j 1b"), status=3)
    assert "simulated time can go no further" in run.stderr


def test_firmware_that_exits_does_not_pass_a_program_that_never_ran(maia_vp, guest, tmp_path):
    (tmp_path / "p.yaml").write_text("buffers: {a: {at: host, shape: [1], type: u8, save: a.npy}}")
    run = maia_vp("run", "p.yaml", *SMALL, f"--firmware=dcp={guest(PASS)}", status=1)
    assert "before the program had finished" in run.stderr


def test_a_negative_exit_code_is_shown_as_it_was_written(maia_vp, guest):
    call = ".option norvc; slli x0, x0, 0x1f; ebreak; srai x0, x0, 7"
    elf = guest(f"li a0, 0x20; la a1, 1f; {call}; 1: .dword 0x20026, -1")
    assert "exited with code -1\n" in maia_vp("run", elf, status=1).stderr


def test_an_address_that_nothing_reaches_is_not_blamed_on_the_initiator(maia_vp, guest):
    run = maia_vp("run", guest("li t1, 1 << 40; lw a0, 0(t1)", PASS))
    assert "belongs to no XPU" in run.stderr


@pytest.mark.parametrize(("wait", "status"), [("wfi()", 3), ("", 4)])
def test_a_core_that_waits_for_a_halted_queue_is_told_of_it(maia_vp, build, wait, status):
    source = f"""#include <maia/address.h>
        #include <maia/regs/queue.h>
        #include "runtime.h"
        #define QUEUE (MAIA_XPU_BASE + MAIA_QUEUE_OFFSET(MAIA_ENGINE_DMA))
        int main(void) {{
            const uint64_t ring = MAIA_XPU_BASE + MAIA_SRAM_OFFSET;
            REG64(ring) = -1;
            REG64(QUEUE + MAIA_QUEUE__RING_BASE) = ring;
            REG32(QUEUE + MAIA_QUEUE__RING_ENTRIES) = 4;
            REG32(QUEUE + MAIA_QUEUE__DOORBELL) = 1;
            for (;;) {wait};
        }}"""
    run = maia_vp("run", build(source), "--timeout=20us", status=status)
    assert "note: xpu0.dma halted at" in run.stderr
