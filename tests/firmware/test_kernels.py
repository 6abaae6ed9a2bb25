"""Kernels, built as a user builds them and launched through libmaia on the stock firmware."""

import itertools
import os
import re
import subprocess

import pytest
from cross import COMPILER
from guest import run_guest
from sdk import SDK, STOCK, build_firmware, make_example
from tool import BUILD, PATIENCE_SECONDS, ROOT

SOURCES = ROOT / "tests/firmware/host"
NODE = "--set xpus=1 --set clusters=2 --set tiles_per_cluster=3 --set deadlock_after=200us"
FAILED = "failed on the device: the kernel on xpu0.cluster1.tile0 "

PROLOGUE = """
#include <assert.h>
#include <maia/command.h>
#include <maia/kernel.h>
#include <stdio.h>
#include <stdlib.h>
#include "kernel_arguments.h"
#define ARGUMENTS ((const struct test_arguments*)launch->arguments)
#define WORDS ((volatile uint32_t*)ARGUMENTS->hbm)
#define SRAM (ARGUMENTS->sram[launch->index])
#define SEMAPHORE(unit, n) maia_handle(unit, ARGUMENTS->semaphores + n)
#define GATE SEMAPHORE(maia_device_unit(0), 0)
#define AT(address) (*(volatile uint32_t*)(address))
#define PUSH(engine, what) ({ struct maia_descriptor d = what; maia_push(engine, &d); })
"""


@pytest.fixture(scope="module")
def application(tmp_path_factory):
    program = tmp_path_factory.mktemp("application") / "kernel_application"
    library = (f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lmaia")
    source = SOURCES / "kernel_application.c"
    subprocess.run(["cc", f"-I{BUILD}/include", source, *library, "-o", program], check=True)
    return program


@pytest.fixture
def kernel(tmp_path):
    numbers = itertools.count()

    def build(body, before=""):
        source = tmp_path / f"kernel{next(numbers)}.c"
        main = f"int maia_kernel(const struct maia_launch* launch) {{ {body}; return 0; }}"
        source.write_text(f"{PROLOGUE}{before}\n{main}\n")
        elf = source.with_suffix(".elf")
        command = [COMPILER, "-B", SDK, "-specs=kernel.specs", "-O1", "-g", f"-I{SOURCES}"]
        subprocess.run([*command, source, "-o", elf], check=True)
        return elf

    return build


@pytest.fixture
def steps(application, tmp_path):
    def run(*arguments, options=""):
        done = subprocess.run(
            [application, *map(str, arguments)],
            env={**os.environ, "MAIA_VP_OPTIONS": f"{NODE} {options}"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.splitlines()

    return run


def test_the_example_builds_out_of_the_tree_and_computes(tmp_path):
    copy = make_example("examples/softmax", tmp_path)
    done = subprocess.run(
        [copy / "softmax"],
        cwd=copy,
        env={**os.environ, "MAIA_VP_OPTIONS": "--set xpus=1 --set tiles_per_cluster=7"},
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.stdout == "100 of 100 rows are right, from 7 tiles\n", done.stderr


def test_each_tile_learns_its_place(kernel, steps):
    elf = kernel(
        "WORDS[launch->index] = 1000 * launch->argument_size + 100 * launch->count +"
        "10 * maia_unit_cluster(launch->tile) + maia_unit_tile(launch->tile)"
    )
    assert steps("tiles", 3, "run", elf, "words", 4) == ["success", "40310 40311 40312 0"]


def test_a_kernel_feeds_all_three_engines_beyond_the_length_of_their_rings(kernel, steps):
    elf = kernel("""
        const struct maia_tensor x = maia_row(SRAM, MAIA_TYPE_F32, 2);
        const struct maia_tensor square = maia_row(SRAM + 64, MAIA_TYPE_F32, 1);
        maia_ticket_t ticket = 0;
        for (int i = 0; i < 100; ++i) {
            ticket = PUSH(MAIA_ENGINE_TVP, maia_scalar_descriptor(MAIA_OPCODE_ADD, x, x, 1));
        }
        WORDS[1] = ticket;
        maia_await(MAIA_ENGINE_TVP, ticket);
        PUSH(MAIA_ENGINE_TTU, maia_matmul_descriptor(square, x, x));
        maia_drain(MAIA_ENGINE_TTU);
        PUSH(MAIA_ENGINE_DMA,
             maia_move_descriptor(maia_row(ARGUMENTS->hbm, MAIA_TYPE_U32, 1), square))
    """)
    assert steps("run", elf, "words", 2) == ["success", f"{2 * 100**2} 100"]


def test_tiles_take_turns_by_semaphores(kernel, steps):
    elf = kernel("""
        if (launch->index != 2) maia_take(MAIA_ENGINE_DMA, SEMAPHORE(launch->tile, 1), 5);
        WORDS[0] = WORDS[0] * 10 + launch->index + 1;
        if (launch->index != 0) maia_signal(SEMAPHORE(launch->tile - 1, 1), 5)
    """)
    assert steps("tiles", 3, "run", elf, "words", 1) == ["success", "321"]


def test_the_c_library_works_and_prints_on_the_tiles_console(kernel, steps, tmp_path):
    elf = kernel(
        'char* text = malloc(50000); sprintf(text, "%.2f", strtod("2.5", 0) * factor); puts(text)',
        before="int factor; __attribute__((constructor)) void set(void) { factor = 3; }",
    )
    assert steps("run", elf, options="--console xpu0.cluster1.tile0.tcp=out") == ["success"]
    assert (tmp_path / "out").read_text() == "7.50\n"


SEMIHOSTING_EXIT = r"""asm volatile(".option push; .option norvc; li a0, 0x18; li a1, 0x20026;"
                                    "slli x0, x0, 0x1f; ebreak; srai x0, x0, 7; .option pop")"""
OWN_RAM = "maia_unit_base(launch->tile) + MAIA_RAM_BASE"
HEX = "0x[0-9a-f]+"
MISDEEDS = [
    ("return -7", "ended with the code -7"),
    ("assert(launch->index == 9)", "ended with the code 134"),
    ("AT(16) = 1", "could not store to 0x10 at pc 0x8002"),
    ("AT(MAIA_KERNEL_BASE - 4)", "could not load from 0x8001fffc"),
    ("AT(MAIA_KERNEL_BASE) = 1", "could not store to 0x80020000"),
    ("AT(MAIA_KERNEL_CODE) = 1", "could not store to 0x80021000"),
    ("AT(MAIA_FINISHER_BASE) = 0x5555", "could not store to 0x100000"),
    ("AT(MAIA_CLINT_BASE + 0x4000) = 0", "could not store to 0x2004000"),
    (f"AT({OWN_RAM}) = 0", "could not store to 0x40004180000000"),
    ("AT(maia_unit_base(launch->tile) + MAIA_MAILBOX_OFFSET) = 0", "could not store to"),
    ("AT(maia_unit_base(launch->tile) + MAIA_QUEUE_OFFSET(0) + 0x3c) = 0", "could not store to"),
    ("AT(SRAM + TEST_BYTES)", "could not load from"),
    ("maia_signal(maia_handle(launch->tile, MAIA_USER_SEMAPHORES), 1)", "could not store to"),
    ("((void (*)(void))MAIA_RAM_BASE)()", "jumped outside its code, to 0x80000000"),
    ("((void (*)(void))SRAM)()", "jumped outside its code"),
    ('asm volatile("csrw mie, zero")', "met the illegal instruction 0x30401073"),
    ('asm volatile("wfi")', "met the illegal instruction 0x10500073"),
    ('asm volatile("mret")', "met the illegal instruction 0x30200073"),
    ('asm volatile("li sp, 0; li gp, 0; li tp, 0; unimp")', "met the illegal instruction"),
    (SEMIHOSTING_EXIT, "met a breakpoint"),
    ('asm volatile("li a7, 93; ecall")', "called firmware .* in call 0x5d"),
    ("maia_push(MAIA_ENGINE_DMA, (void*)MAIA_RAM_BASE)", "called firmware .* in call 0x2"),
    ("maia_push(0, (void*)(MAIA_KERNEL_BASE + MAIA_KERNEL_SIZE - 248))", "called firmware"),
    ("maia_drain(3)", "called firmware .* in call 0x3"),
    (
        "PUSH(MAIA_ENGINE_TTU, ((struct maia_descriptor){.opcode = 200, .tag = 5}))",
        "halted its TTU at the descriptor tagged 5: this engine has no such operation",
    ),
    (
        f"PUSH(MAIA_ENGINE_DMA, maia_fill_descriptor({OWN_RAM}, 0, 64)); for (;;) {{}}",
        "halted its DMA .* has not been granted",
    ),
    ("for (;;) {}", f"ran past its time limit, at pc {HEX}"),
    ("for (;;) putchar(0)", "ran past its time limit"),
    ("maia_take(MAIA_ENGINE_TVP, GATE, 1)", "ran past its time limit"),
]


def test_a_bad_kernel_fails_its_job_with_the_cause_and_the_tile_works_on(kernel, steps):
    cases = "".join(f"case {n}: {{ {code}; }} break;\n" for n, (code, _) in enumerate(MISDEEDS))
    elf = kernel(f"switch (WORDS[1]++) {{ {cases} }}")
    *failures, good, job, words = steps(
        *("limit", 100_000, *["run", elf] * (len(MISDEEDS) + 1), "fill", "wait", "words", 2)
    )
    for failure, (code, cause) in zip(failures, MISDEEDS, strict=True):
        assert re.match(FAILED + cause, failure), code
    assert [good, job, words] == ["success", "success", f"{0x01010101} {len(MISDEEDS) + 1}"]


def test_htif_is_out_of_a_kernels_reach(kernel, steps, tmp_path):
    tcp = (ROOT / "firmware/tcp/main.c").read_text() + "volatile unsigned long tohost;"
    firmware = build_firmware(tmp_path, "tcp", tcp, "-Wl,--undefined=tohost")
    symbols = subprocess.check_output([COMPILER.replace("gcc", "nm"), firmware], text=True)
    address = int(re.search(r"(\w+) . tohost", symbols)[1], 16)
    own = kernel("tohost = 3", before="volatile unsigned long tohost;")
    theirs = kernel(f"*(volatile unsigned long*){address} = 3")
    lines = steps("run", own, "run", theirs, options=f"--firmware tcp={firmware}")
    assert lines[0] == "success"
    assert lines[1].startswith(f"{FAILED}could not store to {address:#x}")


def test_the_pc_of_a_fault_leads_to_its_source_line(kernel, steps):
    elf = kernel("wild()", before="#line 77\nvoid wild(void) { AT(4096) = 1; }")
    pc = steps("run", elf)[0].split()[-1]
    line = subprocess.check_output([COMPILER.replace("gcc", "addr2line"), "-se", elf, pc])
    assert line == b"kernel0.c:77\n"


FLOATS = ",".join(map(str, range(32)))
LITTER = f"""
    extern char __heap_start[], __heap_end[];
    memset(__heap_start, 0x5a, __heap_end - __heap_start);
    asm volatile(".irp n,{FLOATS}; fmv.d.x f\\\\n, sp; .endr; csrwi fcsr, 0x1f; mv s7, sp");
    WORDS[0] = 7;
    for (;;) {{}}
"""
SEARCH = f"""
    extern char __heap_start[], __heap_end[];
    uint64_t floats, integer;
    asm volatile("frcsr %0; .irp n,{FLOATS}; fmv.x.d t0, f\\\\n; or %0, %0, t0; .endr; mv %1, s7"
                 : "=r"(floats), "=r"(integer) : : "t0");
    uint32_t bytes = 0;
    for (const char* byte = __heap_start; byte != __heap_end; ++byte) bytes += *byte != 0;
    WORDS[0] = floats != 0, WORDS[1] = integer != 0, WORDS[2] = bytes, WORDS[3] = 1
"""


def test_a_kernel_finds_nothing_of_the_one_before(kernel, steps):
    litter = ("limit", 200_000, "run", kernel(LITTER), "words", 1)
    ended, *rest = steps(*litter, "limit", 0, "run", kernel(SEARCH), "words", 4)
    assert "time limit" in ended
    assert rest == ["7", "success", "0 0 0 1"]


def test_in_linux_a_process_that_ends_takes_its_kernels_with_it(application, kernel, tmp_path):
    """One that runs for ever, one that sleeps for ever, and some that wait behind them."""
    litter, search = kernel(LITTER).name, kernel(SEARCH).name
    sleeper, wild = kernel("maia_take(MAIA_ENGINE_TVP, GATE, 1)").name, kernel("AT(16) = 1").name
    script = f"""
        kernel_application start {litter} start {litter} fill peek peek peek words 1
        kernel_application run {search} words 4 start {sleeper} start {litter} peek
        kernel_application run {wild} fill wait
    """
    files = [application, litter, search, sleeper, wild]
    run = run_guest(script, cwd=tmp_path, files=files, options=NODE.split())
    *lines, failure, last = run.stdout.splitlines()
    assert lines == [*["timed out"] * 3, "7", "success", "0 0 0 1", "timed out"]
    assert failure.startswith(f"{FAILED}could not store to 0x10")
    assert last == "success"


def test_commands_that_interrupt_a_kernel_leave_its_registers_alone(kernel, steps):
    elf = kernel("""
        double sum = 0;
        uint32_t hash = 0;
        for (uint32_t i = 1; i <= 30000; ++i) sum += i, hash = hash * 31 + i;
        WORDS[1] = sum, WORDS[2] = hash
    """)
    expected = 0
    for i in range(1, 30001):
        expected = (expected * 31 + i) % 2**32
    lines = steps("start", elf, *["fill"] * 6, *["wait"] * 7, "words", 3)
    assert lines == ["success"] * 7 + [f"{0x01010101} {30000 * 30001 // 2} {expected}"]


def test_jobs_wait_for_a_kernel_that_has_the_engines(kernel, steps):
    elf = kernel("maia_take(MAIA_ENGINE_TVP, GATE, 1)")
    lines = steps("start", elf, "fill", "peek", "words", 1, "signal", "wait", "wait", "words", 1)
    assert lines == ["timed out", "0", "success", "success", str(0x01010101)]


def test_a_kernel_waits_for_the_jobs_that_have_the_engines(kernel, steps):
    elf = kernel("WORDS[0] = 9")
    lines = steps("block", "start", elf, "peek", "words", 1, "signal", "wait", "wait", "words", 1)
    assert lines == ["timed out", "0", "success", "success", "9"]


def test_more_launches_than_a_queue_holds_run_in_order(kernel, steps):
    double = kernel("maia_take(MAIA_ENGINE_DMA, GATE, WORDS[0] == 0); WORDS[0] = WORDS[0] * 2 + 1")
    add = kernel("WORDS[0] += 1")
    lines = steps(*["start", double, "start", add] * 10, "signal", *["wait"] * 20, "words", 1)
    assert lines == ["success"] * 20 + [str(2**11 - 2)]


def test_a_kernel_that_computes_for_long_is_no_deadlock(kernel, steps):
    elf = kernel("for (uint64_t end = maia_time_ns() + 700000; maia_time_ns() < end;) {}")
    assert steps("run", elf) == ["success"]


def test_a_kernel_that_waits_for_ever_is_a_deadlock(kernel, steps):
    lines = steps("run", kernel("maia_take(MAIA_ENGINE_TTU, GATE, 3)"))
    assert lines[0].startswith("deadlock")
    assert lines[1] == "xpu0.cluster1.tile0.tcp waits for xpu0.cluster1.tile0.ttu"
    assert re.search(r"tile0\.ttu, .* waits on semaphore 0 .* it needs 3", "\n".join(lines))


def test_the_tile_that_failed_is_named_and_not_those_that_wait_for_it(kernel, steps):
    elf = kernel("if (launch->index == 2) return 4; maia_take(MAIA_ENGINE_DMA, GATE, 1)")
    assert steps("tiles", 3, "run", elf) == [
        "failed on the device: the kernel on xpu0.cluster1.tile2 ended with the code 4; "
        "other tiles have not ended"
    ]


def test_a_tile_that_dies_fails_its_kernel(kernel, steps, tmp_path):
    (tmp_path / "fault.yaml").write_text(
        "faults:\n  inject:\n    - {kind: dead_tile, in: xpu0.cluster1.tile0, at: 8ms}\n"
    )
    elf = kernel("maia_take(MAIA_ENGINE_DMA, GATE, 1)")
    options = "--config fault.yaml --set deadlock_after=10ms"
    during, after = steps("run", elf, "run", elf, options=options)
    assert re.fullmatch("failed on the device: .*tile0.* the tile is dead", during)
    assert after == "invalid argument: xpu0.cluster1.tile0 does not exist, or is dead"


def test_a_launch_with_a_missing_tile_starts_none(kernel, steps):
    assert steps("tiles", 4, "run", kernel("WORDS[0] = 1"), "words", 1) == [
        "invalid argument: xpu0.cluster1.tile3 does not exist, or is dead",
        "0",
    ]


def test_a_tile_with_too_little_ram_refuses_kernels(kernel, steps):
    lines = steps("run", kernel(""), "fill", "wait", options="--set tcp.ram.size=128KiB")
    assert lines[0].endswith("no firmware serves that queue")
    assert lines[1] == "success"


def test_files_that_are_not_kernels_are_refused_with_the_reason(
    application, kernel, steps, tmp_path
):
    whole = kernel("").read_bytes()
    contents = [b"", whole[:100], whole[:4100], whole[:24] + bytes(8) + whole[32:]]
    files = [tmp_path / f"damaged{number}" for number in range(len(contents))]
    for file, content in zip(files, contents, strict=True):
        file.write_bytes(content)
    files += [application, STOCK / "tcp.elf"]
    lines = steps(*itertools.chain.from_iterable(("run", file) for file in files))
    assert [line.split("not a kernel: ")[1] for line in lines] == [
        "it has no ELF header",
        "it is cut short or damaged",
        "it is cut short or damaged",
        "its entry point is not in its code",
        "it is not a linked program for 64-bit RISC-V",
        "it lies outside a kernel's RAM; link it with -specs=kernel.specs",
    ]


PRODUCE = "PUSH(MAIA_ENGINE_DMA, maia_fill_descriptor(ARGUMENTS->hbm, 1, 4));"


def test_kernels_that_wait_for_their_data_are_clean_under_check(kernel, steps):
    producer = f"{PRODUCE} maia_drain(MAIA_ENGINE_DMA); WORDS[1] = WORDS[0]; maia_signal(GATE, 1);"
    consumer = "maia_take(MAIA_ENGINE_TVP, GATE, 1); WORDS[2] = WORDS[1] & 3;"
    elf = kernel(f"if (launch->index == 0) {{ {producer} }} else {{ {consumer} }}")
    lines = steps("tiles", 2, "run", elf, "run", elf, "words", 3, options="--check --shake")
    assert lines == ["success", "success", f"{0x01010101} {0x01010101} 1"]


def test_a_race_in_a_kernel_names_its_source_lines(kernel, steps):
    line = PROLOGUE.count("\n") + 2
    other = kernel("WORDS[3] = 1")
    elf = kernel(f"{PRODUCE}\nwhile (maia_time_ns() % 1000000 < 900000) {{}}\nWORDS[1] = WORDS[0]")
    text = "\n".join(steps("run", other, "run", elf, options="--check"))
    assert "race on bytes 0 to 3 of the allocation at" in text
    assert re.search(rf"tile0.dma writes them .*\n.* kernel1.c:{line} \(maia_kernel\)", text)
    assert f"tile0.tcp reads them at kernel1.c:{line + 2} (maia_kernel)" in text


def test_a_deadlock_of_kernels_shows_their_calls(kernel, steps):
    line = PROLOGUE.count("\n") + 1
    wait = "__attribute__((noinline)) void meet(unsigned s) { maia_take(MAIA_ENGINE_DMA, s, 1); }"
    text = "\n".join(steps("tiles", 2, "run", kernel("meet(GATE)", before=wait)))
    assert re.search(
        rf"\(maia_take\) in the kernel\n  #\d+ kernel0.c:{line} \(meet\) in the kernel\n"
        rf"  #\d+ kernel0.c:{line + 1} \(maia_kernel\) in the kernel\nxpu0.cluster1.tile0.dma,",
        text,
    )
    assert "tile1.dma\n  at the same place as xpu0.cluster1.tile0.tcp\n" in text
