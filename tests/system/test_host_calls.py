"""Programs that talk to a debug host: picolibc through semihosting, and HTIF."""

import random

import pytest
from riscv_guest import assemble, compile_c, qemu_output

HEADERS = ["errno", "fcntl", "math", "semihost", "stdio", "time", "unistd"]


@pytest.fixture
def picolibc(tmp_path):
    def build(body):
        source = tmp_path / "program.c"
        includes = "".join(f"#include <{header}.h>\n" for header in HEADERS)
        source.write_text(f"{includes}int main(void) {{ {body} }}")
        return compile_c(source, tmp_path / "program.elf")

    return build


def test_picolibc_prints_what_it_prints_on_qemu(picolibc, maia_vp):
    elf = picolibc(r"""
        for (volatile double x = 0.1; x < 1e6; x *= 7) {
            printf("%g %a %a\n", x, sin(x) * log(x), (double)powf(x, 0.3f));
        }
        sys_semihost_write0("a string\n");
        return 0;
    """)
    assert maia_vp("run", elf).stdout_bytes == qemu_output(elf)


def test_the_code_that_main_returns_is_reported(picolibc, maia_vp):
    assert "42" in maia_vp("run", picolibc("return 42;"), status=1).stderr


def test_the_console_can_be_written_as_a_file(picolibc, maia_vp):
    elf = picolibc("""
        const int console = open(":tt", O_WRONLY | O_TRUNC);
        return write(1, "one ", 4) != 4 || write(console, "two", 3) != 3 || close(console) != 0 ||
               write(console, "three", 5) > 0 || write(1, (void*)8, 4) > 0;
    """)
    assert maia_vp("run", elf).stdout == "one two"


def test_semihosting_reads_the_console(picolibc, maia_vp):
    elf = picolibc("""
        int a = 0, b = 0;
        char last = 0;
        return scanf("%d %d", &a, &b) != 2 || read(0, &last, 1) != 1 ||
               printf("%d%c", a * b, last) < 0;
    """)
    options = ("--console", "xpu0.dcp=stdio", "--timeout", "1s")
    assert maia_vp("run", elf, *options, stdin=b"6 7\n!").stdout == "42!"


def test_the_hosts_files_are_closed_to_the_guest(picolibc, maia_vp, tmp_path):
    elf = picolibc("""
        unlink("program.c");
        return fopen("made", "w") != NULL || open("program.c", O_RDONLY) != -1 || errno != ENOENT;
    """)
    maia_vp("run", elf)
    assert (tmp_path / "program.c").exists()
    assert not (tmp_path / "made").exists()


def test_the_clock_and_the_time_csr_tell_simulated_time(picolibc, maia_vp):
    elf = picolibc("""
        unsigned long ticks = 1500000;
        __asm__ volatile("1: addi %0, %0, -1; bnez %0, 1b; rdtime %0" : "+r"(ticks));
        const clock_t spent = clock();
        printf("%lu %lu", ticks / 10000, (unsigned long)spent * 1000 / CLOCKS_PER_SEC);
        return 0;
    """)
    assert maia_vp("run", elf).stdout == "3 3"  # Milliseconds: 3 million instructions at 1 GHz.


def test_htif_prints_makes_the_write_call_and_exits(build, maia_vp):
    elf = build("""
        volatile unsigned long tohost, fromhost;

        static void command(unsigned long value) {
            tohost = value;
            while (!fromhost) {}
            fromhost = 0;
        }

        int main(void) {
            command(0x0101ul << 48 | '>');
            volatile unsigned long call[4] = {64, 1, (unsigned long)"hello, world", 5};
            command((unsigned long)call);
            tohost = call[0] == 5 ? 1 : 3;
            for (;;) {}
        }
    """)
    assert maia_vp("run", elf, "--timeout", "1ms").stdout == ">hello"


@pytest.mark.parametrize("seed", range(3))
def test_random_semihosting_calls_do_no_harm(seed, maia_vp, tmp_path):
    rng = random.Random(seed)
    values = (0, 1, 3, 8, -1, 1 << 63, 0x10000000, 0x80000000, 0x8FFFFFFC, "block")
    lines = [".option norvc", ".globl _start", "_start:"]
    for _ in range(500):
        # All but the calls that end the run or wait for input.
        operation = rng.choice([n for n in range(0x33) if n not in (6, 7, 0x18, 0x20)])
        lines += ["la a1, block"]
        for offset in (0, 8, 16):
            value = rng.choice(values)
            lines += [f"{'la' if value == 'block' else 'li'} t0, {value}; sd t0, {offset}(a1)"]
        if operation != 0x15 and rng.random() < 0.3:
            lines += [f"li a1, {rng.choice((0, -1, 0x8FFFFFFC))}"]
        lines += [f"li a0, {operation}; slli x0, x0, 0x1f; ebreak; srai x0, x0, 7"]
    lines += ["li a0, 0x100000; li a1, 0x5555; sw a1, 0(a0)", ".data", "block: .zero 24", ""]
    maia_vp("run", assemble("\n".join(lines), tmp_path))
