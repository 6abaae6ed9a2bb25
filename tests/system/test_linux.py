"""maia-vp linux as a launcher. These guests load no driver of ours."""

import csv
import json
import os
import pty
import random
import re
import select
import subprocess
import termios

import pytest
from guest import KERNEL, run_guest
from sdk import build_firmware
from tool import MAIA_VP, PATIENCE_SECONDS, run_tool

BARE = ["--module", "none", "--set", "xpus=1"]

MODULE = """
#include <linux/module.h>
#include <linux/pci.h>
static int toy_probe(struct pci_dev *device, const struct pci_device_id *id)
{
    pr_info("toy says GREETING\\n");
    return 0;
}
static const struct pci_device_id ids[] = { { PCI_DEVICE(0x1234, 0x3a00) }, {} };
static struct pci_driver toy = { .name = "toy", .id_table = ids, .probe = toy_probe };
module_pci_driver(toy);
MODULE_LICENSE("GPL");
"""


def write_module(folder, greeting):
    folder.mkdir(exist_ok=True)
    (folder / "Kbuild").write_text("obj-m := toy.o\n")
    (folder / "toy.c").write_text(MODULE.replace("GREETING", greeting))
    return folder


def test_command_gets_its_arguments_input_and_files_and_gives_its_results(tmp_path):
    data = random.Random(1).randbytes(700_000)
    (tmp_path / "in put=1").mkdir()
    (tmp_path / "in put=1/data").write_bytes(data[::-1])
    (tmp_path / "kept").write_text("as it was")
    (tmp_path / "lib.c").write_text("int answer(void) { return 42; }")
    (tmp_path / "main.c").write_text(r"""
        #include <stdio.h>
        #include <stdlib.h>
        int answer(void);
        int main(int argc, char** argv) {
            for (int i = 1; i < argc; ++i) fprintf(stderr, "[%s]", argv[i]);
            return system("sh /etc/script") == 0 ? answer() : 1;
        }""")
    (tmp_path / "script").write_text("""
        cat; cp 'in put=1/data' /tmp/copy; cat /proc/cmdline > cmdline
        sleep 1000 &
    """)
    for command in (
        "cc -shared -fPIC lib.c -o libanswer.so",
        "cc main.c -L. -lanswer -Wl,-rpath,$ORIGIN -o program",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    words = ["", "a b", "'\"$(x)`y`\\", "two\nlines", "--help", "--", "é"]

    run = run_guest(
        ["./program", *words],
        cwd=tmp_path,
        files=["in put=1", "script=/etc/"],
        options=[
            *BARE,
            *("--kernel-args", "swiotlb=force"),
            *("--take", "/tmp/copy=out", "--take", "missing=kept", "--take", "cmdline"),
        ],
        stdin=data,
        status=42,
    )
    assert run.stdout_bytes == data
    assert run.stderr == "".join(f"[{word}]" for word in words) + (
        "--take: error: cannot read '/work/missing' in the guest: No such file or directory\n"
    )
    assert (tmp_path / "out").read_bytes() == data[::-1]
    assert (tmp_path / "kept").read_text() == "as it was"
    assert (tmp_path / "cmdline").read_text().endswith(" swiotlb=force\n")


def test_guest_can_boot_reset_and_break_an_xpu_by_hand(tmp_path):
    """With BusyBox's devmem for a driver. The ROM refuses the zeros that it is offered."""
    script = r"""
        cd /sys/bus/pci/devices/0000:01:00.0
        bar=$(head -1 resource | cut -d' ' -f1)
        peek() { devmem $((bar + $1)) ${2:-32}; }
        poke() { devmem $((bar + $1)) 32 $2; }
        ids() { od -An -tx4 -N4 config; }
        echo 1 > enable
        printf '\6' | dd of=config bs=1 seek=4 2>/dev/null
        echo stage $(peek 0x20) by $(cat reset_method)
        poke 0x40 0xd0000000; poke 0x48 4096; sleep 0.2
        echo error $(peek 0x24)

        echo 1 > reset; sleep 0.2
        echo flr $(peek 0x1c) $(peek 0x3c) error $(peek 0x24) stage $(peek 0x20)
        echo bus > reset_method; echo 1 > reset
        echo bus $(peek 0x3c)

        maia-inject kind=failed_read in=xpu0.io0.pcie
        echo failed $(peek 0x10 64) $(peek 0xc)
        maia-inject kind=pcie_link_loss 'in=xpu*.io0.pcie'
        echo lost $(ids) $(peek 0xc)

        for fault in 'kind=hung_cor in=xpu0.dcp' 'kind=hung_core in=xpu9.dcp' 'kind' \
            'kind=dead_tile in=xpu0.cluster0.tile0 fused=true' 'kind=[ in={'; do
            maia-inject $fault || echo refused $?
        done
    """
    options = [*BARE, "--dma-log", "dma.csv", "--stats", "stats.json"]
    run = run_guest(script, cwd=tmp_path, options=options)
    lines = run.stdout.splitlines()
    assert lines == [
        "stage 0x00000001 by flr bus",
        "error 0x00000001",
        "flr 0x00000003 0x00000001 error 0x00000000 stage 0x00000001",
        "bus 0x00000002",
        "failed 0xFFFFFFFFFFFFFFFF 0x00000000",
        "lost ffffffff 0xFFFFFFFF",
        *["refused 2"] * 5,
    ]
    for message in ("did you mean 'hung_core'", "no block matches", "not KEY=VALUE", "power-on"):
        assert message in run.stderr
    assert "0xd0000000, where the guest has no RAM" in run.stderr

    with (tmp_path / "dma.csv").open() as file:
        [row] = csv.DictReader(file)
    assert (row["address"], row["bytes"], row["result"]) == ("0xd0000000", "4096", "refused")
    statistics = json.loads((tmp_path / "stats.json").read_text())
    kinds = [fault["kind"] for fault in statistics["faults_injected"]]
    assert kinds == ["failed_read", "pcie_link_loss"]
    assert statistics["simulated_ns"] / 1e9 <= statistics["wall_seconds"]


def test_node_that_is_never_idle_still_answers_the_guest(tmp_path):
    rom = build_firmware(tmp_path, "rom", "int main(void) { for (;;) {} }")
    options = [*BARE, "--firmware", f"rom={rom}", "--stats", "stats.json"]
    command = ["od", "-An", "-tx4", "-N4", "/sys/bus/pci/devices/0000:01:00.0/config"]
    assert run_guest(command, cwd=tmp_path, options=options).stdout.split() == ["3a001234"]
    statistics = json.loads((tmp_path / "stats.json").read_text())
    assert statistics["instructions"] > statistics["simulated_ns"] / 2


def test_panic_fails_the_run_and_keeps_the_log(maia_vp):
    run = maia_vp("linux", *BARE, "--", "sh", "-c", "echo c > /proc/sysrq-trigger", status=1)
    assert "error: the guest's kernel panicked: sysrq triggered crash" in run.stderr
    log = KERNEL.parent / re.search(r"the kernel's log is in (.*)", run.stderr)[1]
    text = log.read_text()
    log.unlink()
    assert "Linux version" in text
    assert "Call Trace" in text


def read_until(descriptor, pattern):
    text = ""
    while not (found := re.search(pattern, text)):
        assert select.select([descriptor], [], [], PATIENCE_SECONDS)[0], text
        more = os.read(descriptor, 4096)
        assert more, text
        text += more.decode(errors="replace")
    return found


def test_shell_has_a_terminal_which_is_restored_afterwards():
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (31, 97))
    modes = termios.tcgetattr(theirs)
    with subprocess.Popen([MAIA_VP, "linux", *BARE], stdin=theirs, stdout=theirs) as process:
        try:
            read_until(ours, "# ")
            os.write(ours, b"sh -c 'stty size; sleep 1000'\n")
            read_until(ours, "31 97")
            termios.tcsetwinsize(theirs, (40, 120))
            os.write(ours, b"\x03")
            read_until(ours, "# ")
            os.write(ours, b"stty size; exit 5\n")
            read_until(ours, "40 120")
            assert process.wait(PATIENCE_SECONDS) == 5
        finally:
            process.kill()
    assert termios.tcgetattr(theirs) == modes


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """One folder for all, so that the cache holds one copy."""
    return tmp_path_factory.mktemp("module") / "my driver"


def test_edit_of_the_module_is_built_and_loaded(tmp_path, sources):
    options = ["--set", "xpus=1", "--module", write_module(sources, 'one" mistake "')]
    message = run_tool("linux", *options, cwd=tmp_path, status=2).stderr
    assert "the module does not build" in message
    assert f"{sources}/toy.c:6:" in message

    write_module(sources, "two")
    options += ["--kernel", KERNEL / "vmlinuz", "--kernel-headers", KERNEL / "headers"]
    run = run_guest(["no-such-program"], cwd=tmp_path, options=options, status=127)
    assert "toy says two" in run.kernel_log
    assert "cannot run 'no-such-program'" in run.stderr
    assert sorted(path.name for path in sources.iterdir()) == ["Kbuild", "toy.c"]


def test_gdb_stops_in_the_probe_with_its_source(tmp_path, sources):
    write_module(sources, "three")
    options = ["--set", "xpus=1", "--module", sources, "--kernel-gdb", "0"]
    with subprocess.Popen(
        [MAIA_VP, "linux", *options, "--", "dmesg"],
        stdin=subprocess.DEVNULL,
        stdout=(tmp_path / "dmesg").open("w"),
        stderr=subprocess.PIPE,
    ) as process:
        try:
            found = read_until(process.stderr.fileno(), r"on 127.0.0.1:\d+; run: gdb -x (.*)\n")
            steps = ["break toy_probe", "continue", "p/x device->device", "info source", "detach"]
            gdb = subprocess.run(
                ["gdb", "-nx", "-batch", "-x", found[1], *(f"-ex={step}" for step in steps)],
                capture_output=True,
                text=True,
                timeout=PATIENCE_SECONDS,
            )
            assert "= 0x3a00" in gdb.stdout, gdb.stdout + gdb.stderr
            assert f"Located in {sources}/toy.c" in gdb.stdout
            assert process.wait(PATIENCE_SECONDS) == 0
        finally:
            process.kill()
    assert "toy says three" in (tmp_path / "dmesg").read_text()


def test_module_that_does_not_load_fails_the_run_before_the_command(tmp_path):
    (tmp_path / "bad.ko").write_bytes(b"\x7fELF" + bytes(100))
    options = ["--set", "xpus=1", "--module", "bad.ko"]
    run = run_guest("echo ran", cwd=tmp_path, options=options, status=1)
    assert "error: the module does not load: Exec format error" in run.stderr
    assert run.stdout == ""
