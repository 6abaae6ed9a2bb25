"""The Linux driver at work. Three guests run the scenarios of tests/firmware/host/driver."""

import re
import subprocess

from cross import COMPILER
from guest import run_guest
from sdk import SDK
from tool import BUILD, ROOT

SOURCES = ROOT / "tests/firmware/host/driver"
SMALL_NODE = ["--set", "xpus=2", "--set", "clusters=1", "--set", "tiles_per_cluster=3"]

# The allocator then checks for overruns and use after free, and knows who holds each object.
CHECKED_SLABS = "slub_debug=FZPU,kmalloc-*"

# Stores 1 at the address in its first argument, and then waits on the semaphore in its second.
KERNEL = """
#include <maia/kernel.h>

int maia_kernel(const struct maia_launch* launch) {
    const uint64_t* arguments = (const uint64_t*)launch->arguments;
    *(volatile uint8_t*)arguments[0] = 1;
    if (arguments[1] != 0) {
        maia_take(MAIA_ENGINE_TVP, arguments[1], 1);
        maia_drain(MAIA_ENGINE_TVP);
    }
    return 0;
}
"""

SCRIPT = """
held() {
    (cd /sys/class/misc; grep . maia*/device/*_used maia*/device/contexts maia*/device/*outstanding)
    cat /sys/kernel/debug/swiotlb/io_tlb_used
    awk '/pin_acquired/ {n += $2} /pin_released/ {n -= $2} END {print n, "pinned"}' /proc/vmstat
    cat /sys/kernel/debug/slab/kmalloc-*/alloc_traces 2>/dev/null |
        awk '/^ *[0-9]+ .*\\[maia\\]/ {n += $1} END {print n + 0, "objects"}'
}
echo "== devices"; (cd /sys/class/misc; grep . maia*/device/state maia*/device/cores_online)
echo "== before"; held
for name in %s; do echo "== $name"; scenarios $name 2>&1 && echo passed; done
sleep 2 # for the counts in /proc/vmstat
echo "== after"; held
"""


def scenarios_in(*files):
    text = "".join((SOURCES / file).read_text() for file in files)
    return re.findall(r"^SCENARIO\((\w+)\)", text, re.MULTILINE)


TRANSFERS = scenarios_in("transfers.c")
ISOLATION = scenarios_in("isolation.c")
RECOVERY = scenarios_in("recovery.c")


def check_scenarios(folder, names, *options):
    """Each must pass, and together they must leak nothing. Returns the script's sections."""
    program = folder / "scenarios"
    flags = ["-O1", "-Wall", "-Werror", "-D_GNU_SOURCE", f"-I{BUILD}/include"]
    library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lmaia"]
    subprocess.run(["cc", *flags, *SOURCES.glob("*.c"), *library, "-o", program], check=True)
    kernel = folder / "store.elf"
    compile_kernel = [COMPILER, "-B", SDK, "-specs=kernel.specs", "-xc", "-", "-o", kernel]
    subprocess.run(compile_kernel, input=KERNEL, text=True, check=True)

    run = run_guest(SCRIPT % " ".join(names), cwd=folder, files=[program, kernel], options=options)
    sections = re.split(r"^== (\w+)\n", run.stdout, flags=re.MULTILINE)
    printed = dict(zip(sections[1::2], sections[2::2], strict=True))

    assert names
    failures = [f"{name}:\n{printed[name]}" for name in names if printed[name] != "passed\n"]
    assert not failures, "".join(failures)
    assert printed["after"] == printed["before"]
    return printed | {"log": run.kernel_log}


def test_four_devices_boot_and_transfer(tmp_path):
    printed = check_scenarios(tmp_path, TRANSFERS)
    processors = 1 + 4 * (1 + 12)
    assert sorted(printed["devices"].split()) == [
        f"maia{xpu}/device/{line}"
        for xpu in range(4)
        for line in (f"cores_online:{processors}", "state:ready")
    ]
    assert "remedy" not in printed["log"], "firmware has reported a fault"


def test_transfers_through_bounce_buffers(tmp_path):
    printed = check_scenarios(tmp_path, TRANSFERS, *SMALL_NODE, "--kernel-args", "swiotlb=force")
    assert "swiotlb=force" in printed["log"]


def test_isolation_and_recovery(tmp_path):
    options = [*SMALL_NODE, "--kernel-args", CHECKED_SLABS]
    printed = check_scenarios(tmp_path, ISOLATION + RECOVERY, *options)
    assert re.search(r"^[1-9]\d* objects", printed["after"], re.MULTILINE), "nothing was tracked"
