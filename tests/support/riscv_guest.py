"""Programs on picolibc or in assembly, and the commands that run one on maia-vp and on QEMU."""

import subprocess
from pathlib import Path

from cross import COMPILER, build_elf
from tool import MAIA_VP

# Code and data lie on separate pages, since QEMU is slow when they share one.
_PICOLIBC = [
    *("-march=rv64imafdc", "-mabi=lp64d", "-mcmodel=medany"),
    *("--specs=picolibc.specs", "--oslib=semihost", "--crt0=semihost"),
    "-Wl,--defsym=__flash=0x80000000,--defsym=__flash_size=2M",
    "-Wl,--defsym=__ram=0x80200000,--defsym=__ram_size=64M,--defsym=__stack_size=64K",
]

# QEMU's default core has more than ours.
QEMU_CPU = "rv64,s=false,h=false,mmu=false,zba=false,zbb=false,zbc=false,zbs=false,sstc=false"


def compile_c(source: Path, elf: Path) -> Path:
    """A C program on picolibc, whose console and exit are semihosted."""
    flags = ["-std=gnu17", "-O2", "-Wall", "-Wextra", "-Werror"]
    subprocess.run([COMPILER, *flags, *_PICOLIBC, source, "-lm", "-o", elf], check=True)
    return elf


def assemble(source: str, folder: Path) -> Path:
    """A whole program, from `_start` on, with its instructions exactly as written."""
    flags = ["-g0", "-mno-relax", "-Wl,-Ttext=0x80000000,-n"]
    return build_elf(folder, source, "program.s", flags, linker_script=None)


def on_maia(elf: Path, *options: str) -> list[str]:
    return [str(MAIA_VP), "run", str(elf), *options]


def on_qemu(elf: Path, *options: str) -> list[str]:
    return [
        *("qemu-system-riscv64", "-M", "virt", "-m", "256M", "-cpu", QEMU_CPU, "-bios", "none"),
        *("-nodefaults", "-display", "none", "-chardev", "stdio,id=console"),
        *("-semihosting-config", "enable=on,chardev=console", "-kernel", str(elf), *options),
    ]


def qemu_output(elf: Path, status: int = 0) -> bytes:
    # QEMU makes its output non-blocking, and would drop what a pipe cannot hold.
    log = elf.with_suffix(".qemu")
    with log.open("wb") as output:
        done = subprocess.run(on_qemu(elf), stdin=subprocess.DEVNULL, stdout=output, timeout=60)
    assert done.returncode == status
    return log.read_bytes()
