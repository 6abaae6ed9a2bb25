"""--instruction-log, --coverage and --profile."""

import csv
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from perfetto_trace import read_timeline
from sdk import make_example
from tool import PATIENCE_SECONDS

ONE = ("--set", "xpus=1", "--set", "clusters=1", "--set", "tiles_per_cluster=2")

BRANCHES = """volatile int total;
__attribute__((noinline)) void used(int step) {
    total += step;
}
__attribute__((noinline)) void unused(void) {
    total = 99;
}
int main(void) {
    for (int i = 0; i < 7; ++i) {
        used(i);
    }
    if (total != 21) {
        unused();
    }
    return 0;
}
"""

# Each lap of `spin` takes two cycles.
NESTED = """#include "runtime.h"
__attribute__((noinline)) void spin(long laps) {
    __asm__ volatile("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(laps));
}
static inline __attribute__((always_inline)) void inlined(void) { spin(100000); }
__attribute__((noinline)) void outer(void) { spin(300000); inlined(); }
int main(void) {
    outer();
    MTIMECMP = MTIME + 100000;
    CSR_WRITE(mie, MIE_MTIE);
    wfi();
    spin(50000);
    return 0;
}
"""


def each_form():
    """One of every instruction that the core has, apart from `wfi`, `mret` and the jumps."""
    yield from ("lui a0, 0xfedcb", "auipc a1, 0x12", "fence", "fence.i", "ecall", "ebreak")
    yield from (f"b{test} a0, a1, .+4" for test in ("eq", "ne", "lt", "ge", "ltu", "geu"))
    yield from (f"l{size} a2, -8(sp)" for size in ("b", "h", "w", "d", "bu", "hu", "wu"))
    yield from (f"s{size} a2, -16(sp)" for size in "bhwd")
    names = "addi slti sltiu xori ori andi slli srli srai addiw slliw srliw sraiw"
    yield from (f"{name} s2, t3, 7" for name in names.split())
    names = """add sub sll slt sltu xor srl sra or and addw subw sllw srlw sraw mul mulh mulhsu
        mulhu div divu rem remu mulw divw divuw remw remuw"""
    yield from (f"{name} s11, t6, gp" for name in names.split())
    for kind in "wsc":
        yield from (f"csrr{kind} a3, 0x340, a4", f"csrr{kind}i a3, 0x340, 21")
    names = "sc amoswap amoadd amoxor amoand amoor amomin amomax amominu amomaxu"
    for word, real in ("ws", "dd"):
        yield from (f"{name}.{word} a5, a6, (sp)" for name in names.split())
        yield from (f"lr.{word} a7, (sp)", f"fl{word} fa0, 8(sp)", f"fs{word} fs11, 8(sp)")
        for name in ("fmadd", "fmsub", "fnmsub", "fnmadd"):
            yield f"{name}.{real} ft0, fs1, fa7, ft11"
        for name in ["fadd", "fsub", "fmul", "fdiv", "fsgnj", "fsgnjn", "fsgnjx", "fmin", "fmax"]:
            yield f"{name}.{real} ft8, fs2, fa1"
        yield from (f"{name}.{real} t1, fs2, fa1" for name in ("feq", "flt", "fle"))
        yield from (f"fsqrt.{real} ft1, ft2", f"fclass.{real} t2, ft3")
        yield from (f"fmv.x.{word} s1, ft4", f"fmv.{word}.x ft5, tp")
        for whole in ("w", "wu", "l", "lu"):
            yield from (f"fcvt.{whole}.{real} s3, ft6", f"fcvt.{real}.{whole} ft7, s4")
    yield from ("fcvt.s.d fa2, fa3", "fcvt.d.s fa4, fa5")


FORMS = "\n".join(each_form())
EVERY_INSTRUCTION = f"""
    .option norvc
    .section .text.start, "ax"
    .globl _start
_start:
    la sp, stack_top - 64
    la t0, skip
    csrw mtvec, t0
    li t0, 1 << 13
    csrs mstatus, t0
{FORMS}
    call finish
skip:
    csrr t0, mepc
    addi t0, t0, 4
    csrw mepc, t0
    mret
finish:
    .option rvc
    c.li a0, -3
    .option norvc
    li t0, 0x5555
    li t1, 0x100000
    sw t0, 0(t1)
"""


def words_of(instruction):
    """With numbers as numbers, and without objdump's notes."""
    text = re.sub(r"\b([0-9a-f]+) <.*>", r"0x\1", instruction.split("#")[0])
    for name, number in {
        "mstatus": 0x300,
        "mtvec": 0x305,
        "mscratch": 0x340,
        "mepc": 0x341,
    }.items():
        text = text.replace(name, str(number))
    words = re.findall(r"[^\s,()]+", text.replace("iorw", ""))
    return [int(word, 0) if re.match(r"-?\d", word) else word for word in words]


def records_of(file):
    """By the source file's name: its lines' counts and its functions'."""
    records = {}
    for record in file.read_text().split("end_of_record\n")[:-1]:
        lines = {int(a): int(b) for a, b in re.findall(r"^DA:(\d+),(\d+)$", record, re.M)}
        calls = {b: int(a) for a, b in re.findall(r"^FNDA:(\d+),(.+)$", record, re.M)}
        records[Path(re.search(r"^SF:(.+)$", record, re.M)[1]).name] = lines, calls
    return records


def stacks_of(file):
    return {a: int(b) for a, b in (line.rsplit(" ", 1) for line in file.read_text().splitlines())}


def genhtml(folder):
    done = subprocess.run(
        ["genhtml", "coverage", "-o", "html"], cwd=folder, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_log_has_each_instruction_as_objdump_reads_it(maia_vp, build, tmp_path):
    elf = build(EVERY_INSTRUCTION, name="all.S")
    maia_vp("run", elf, *ONE, "--instruction-log", "log")
    rows = list(csv.DictReader((tmp_path / "log").read_text().splitlines()))
    command = ["riscv64-unknown-elf-objdump", "-d", "-M", "no-aliases", elf]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    listing = listing.replace("c.li\ta0,", "addi\ta0,zero,")
    expected = {
        f"0x{pc}": (bits, words_of(text))
        for pc, bits, text in re.findall(r"^ +(\w+):\t(\w+) +\t([a-z].*)$", listing, re.M)
        if int(bits, 16) != 0
    }
    assert {row["pc"]: (row["bits"], words_of(row["instruction"])) for row in rows} == expected
    results = {row["instruction"]: row["result"] for row in rows}
    assert results["lui a0, 0xfedcb"] == "a0=0xfffffffffedcb000"
    assert results["fmv.w.x ft5, tp"] == "ft5=0xffffffff00000000"
    assert results["ecall"] == "trap mcause=11 mtval=0x0"
    assert results["sd a2, -16(sp)"] == ""
    assert list(rows[0].values())[:3] == ["0", "xpu0.dcp", "M"]
    assert rows[0]["source"] == "all.S:6 (_start)"


def test_the_log_of_one_core_has_as_many_lines_as_its_timeline_says(maia_vp, tmp_path):
    core = "xpu0.cluster0.tile1.tcp"
    maia_vp("boot", *ONE, "--instruction-log", "log", "--trace", "trace", "--trace-only", core)
    rows = list(csv.DictReader((tmp_path / "log").read_text().splitlines()))
    spells = read_timeline(tmp_path / "trace").on(core, "running")
    assert [row["core"] for row in rows] == [core] * sum(x.details["instructions"] for x in spells)
    assert int(rows[0]["time_ns"]) == spells[0].start


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_coverage_counts_the_lines_that_ran_and_genhtml_takes_it(maia_vp, build, tmp_path, level):
    maia_vp("run", build(BRANCHES, flags=[level]), *ONE, "--coverage", "coverage")
    records = records_of(tmp_path / "coverage")
    lines, calls = records["program.c"]
    assert {n: lines.get(n) for n in (1, 3, 6, 10, 12, 13)} == {
        **{1: None, 6: 0, 13: 0},
        **{3: 7, 10: 7, 12: 1},
    }
    assert calls == {"main": 1, "used": 7, "unused": 0}
    counts = [count for lines, _ in records.values() for count in lines.values()]
    assert f"({sum(map(bool, counts))} of {len(counts)} lines)" in genhtml(tmp_path)


def test_a_function_that_the_linker_dropped_is_not_counted(maia_vp, build, tmp_path):
    source = "int dropped(int a) {\n return a + 1;\n}\nint main(void) { return 0; }\n"
    elf = build(source, flags=["-ffunction-sections", "-Wl,--gc-sections"])
    maia_vp("run", elf, *ONE, "--coverage", "coverage")
    assert records_of(tmp_path / "coverage")["program.c"] == ({4: 1}, {"main": 1})


@pytest.mark.parametrize("more", [(), ("--coverage", "coverage")])
def test_the_profile_gives_each_stack_its_cycles_and_sleep_none(maia_vp, build, tmp_path, more):
    maia_vp("run", build(NESTED), *ONE, "--profile", "profile", *more)
    stacks = stacks_of(tmp_path / "profile")
    expected = {"outer;spin": 600_000, "outer;inlined;spin": 200_000, "spin": 100_000}
    for calls, cycles in expected.items():
        assert stacks[f"dcp;_start;main;{calls}"] == pytest.approx(cycles, abs=1009)
    assert sum(stacks.values()) == pytest.approx(900_000, abs=2 * 1009)


def test_following_a_boot_changes_no_figure_and_covers_every_role(maia_vp, tmp_path):
    def figures(*options):
        maia_vp("boot", *ONE, "--stats", "stats", *options)
        return json.loads((tmp_path / "stats").read_text()) | {"wall_seconds": None}

    assert figures("--coverage", "coverage", "--profile", "profile") == figures()
    mains = re.findall(r"^FNDA:(\d+),main$", (tmp_path / "coverage").read_text(), re.M)
    assert sorted(map(int, mains)) == [1, 1, 1, 2]  # The ROM, the DCP, a CCP and two TCPs.
    assert {stack.split(";")[0] for stack in stacks_of(tmp_path / "profile")} >= {"dcp", "ccp"}
    genhtml(tmp_path)


def test_a_kernel_is_covered_and_profiled(tmp_path):
    copy = make_example("examples/softmax", tmp_path)
    options = " ".join([*ONE, "--coverage coverage --profile profile"])
    environment = {**os.environ, "MAIA_VP_OPTIONS": options}
    subprocess.run(["./softmax"], cwd=copy, env=environment, timeout=PATIENCE_SECONDS, check=True)
    calls = [calls for _, calls in records_of(copy / "coverage").values()]
    assert [each["maia_kernel"] for each in calls if "maia_kernel" in each] == [2]
    assert any(";maia_kernel" in stack for stack in stacks_of(copy / "profile"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--coverage out", "no ELF file with line numbers; compile with -g"),
        ("--profile out --trace-only xpu0.dma", "leaves no core for --profile"),
        ("--profile out --gdb 0", "--gdb cannot be combined with"),
        ("--instruction-log program.elf", "this run has another use for"),
    ],
)
def test_what_cannot_be_followed_is_refused(maia_vp, build, tmp_path, options, message):
    elf = build(BRANCHES, flags=["-g0"])
    assert message in maia_vp("run", elf, *ONE, *options.split(), status=2).stderr
    assert not (tmp_path / "out").exists()
