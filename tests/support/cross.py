"""Cross-compiles small bare-metal programs, which run on any core and on QEMU's virt board."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from tool import BUILD, ROOT

COMPILER = "riscv64-unknown-elf-gcc"
RUNTIME = Path(__file__).parent / "runtime"
FLAGS = [
    *("-march=rv64gc", "-mabi=lp64d", "-mcmodel=medany", "-O1", "-g", "-Wall", "-Werror"),
    *("-ffreestanding", "-nostdlib", "-Wl,--no-warn-rwx-segments"),
    *(f"-I{RUNTIME}", f"-I{ROOT}/models/registers/include", f"-I{BUILD}/generated"),
]


def build_elf(
    folder: Path,
    source: str,
    name: str = "program.c",
    flags: Sequence[str] = (),
    linker_script: Path | None = RUNTIME / "link.ld",
) -> Path:
    """Writes `source` to `name` in `folder`, and returns the executable.

    A .c file has a `main`, whose result goes to the finisher, and may include "runtime.h".
    A .S file is the whole program, from `_start` on.
    """
    path = folder / name
    path.write_text(source)
    elf = path.with_suffix(".elf")
    # picolibc is there only for its headers, which the generated ones include.
    start = ["--specs=picolibc.specs", RUNTIME / "start.S"] if path.suffix == ".c" else []
    script = ["-T", linker_script] if linker_script else []
    subprocess.run([COMPILER, *FLAGS, *script, *flags, *start, path, "-o", elf], check=True)
    return elf
