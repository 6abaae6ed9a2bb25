"""Builds firmware against the SDK, as a user outside the tree does."""

import shutil
import subprocess
from pathlib import Path

from cross import COMPILER
from tool import BUILD, ROOT

SDK = BUILD / "share/maia-vp/sdk"
STOCK = BUILD / "share/maia-vp/firmware"
HEADERS = [
    *(f"maia/hal/{path.name}" for path in sorted((SDK / "include/maia/hal").glob("*.h"))),
    *("maia/runtime/fail.h", "maia/runtime/service.h", "maia/runtime/wait.h", "stdio.h"),
]


def build_firmware(folder: Path, role: str, source: str, *flags: object, name: str = "") -> Path:
    """`source` keeps its line numbers, and has the HAL, the runtime and stdio included."""
    path = folder / f"{name or role}.c"
    path.write_text(source)
    elf = path.with_suffix(".elf")
    includes = [f"-include{header}" for header in HEADERS]
    command = [COMPILER, "-B", SDK, f"-specs={role}.specs", "-O1", "-g", "-Wall", "-Werror"]
    subprocess.run([*command, *includes, *map(str, flags), path, "-o", elf], check=True)
    return elf


def make_example(example: str, folder: Path, *variables: str) -> Path:
    """Copies an example's folder out of the tree, runs make there, and returns the copy."""
    copy = folder / "my example"
    shutil.copytree(ROOT / "firmware" / example, copy)
    subprocess.run(["make", "-s", "-C", copy, "clean"], check=True)
    done = subprocess.run(
        ["make", "-s", "-C", copy, f"SDK={SDK}", f"MAIA={BUILD}", *variables],
        capture_output=True,
        text=True,
    )
    # The linker warns about the sanitizer's own library when it comes in behind libmaia.
    said = [line for line in done.stderr.splitlines() if "libasan" not in line]
    assert (done.returncode, said) == (0, [])
    return copy
