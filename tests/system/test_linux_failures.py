"""What maia-vp linux does when its input, its cache or QEMU lets it down. No guest gets far."""

import lzma
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from tool import MAIA_VP, PATIENCE_SECONDS

SMALL = ["--set", "xpus=1", "--set", "clusters=1"]
BARE = ["--module", "none", *SMALL]


def write_program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def fake_qemu(folder, script="exit 0", version="7.2.0"):
    answer = f'[ "$1" != --version ] || {{ echo "QEMU emulator version {version}"; exit; }}'
    return ["--qemu", write_program(folder / "qemu", f"{answer}\n{script}")]


def start(*arguments, **environment):
    return subprocess.Popen(
        [MAIA_VP, "linux", *arguments],
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def command_line(pid):
    """Empty once the process has ended."""
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return b""


def qemu_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    arguments = ((int(pid), command_line(pid)) for pid in children)
    return next((pid for pid, line in arguments if b"x-pci-proxy-dev" in line), None)


def test_untested_qemu_is_refused(maia_vp, tmp_path):
    run = maia_vp("linux", *fake_qemu(tmp_path, "sleep 1000", "10.0.2"), status=2)
    assert "this QEMU is untested" in run.stderr
    assert "10.0.2" in run.stderr
    assert "only QEMU 7.2" in run.stderr


def test_qemu_that_fails_to_start_is_quoted(maia_vp, tmp_path):
    run = maia_vp("linux", *BARE, *fake_qemu(tmp_path, "echo no such device >&2; exit 1"), status=3)
    assert "QEMU exited with status 1 before the command had ended\n  no such device" in run.stderr


def test_qemu_that_drops_an_access_fails_the_run(maia_vp, tmp_path):
    qemu = fake_qemu(tmp_path, "echo warning: Blocked re-entrant IO >&2; exec sleep 1000")
    assert "QEMU has dropped an access" in maia_vp("linux", *BARE, *qemu, status=3).stderr


def test_time_limit_ends_a_guest_that_hangs(maia_vp, tmp_path):
    maia_vp("linux", *BARE, *fake_qemu(tmp_path, "exec sleep 1000"), "--timeout=300ms", status=4)


def test_death_of_qemu_ends_the_run():
    with start(*BARE, "--", "sleep", "1000") as process:
        os.kill(wait_for(lambda: qemu_of(process)), signal.SIGKILL)
        message = process.communicate(timeout=PATIENCE_SECONDS)[1]
    assert process.returncode == 3
    assert "QEMU was ended by signal 9" in message


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)
def test_qemu_does_not_outlive_us(ending):
    with start(*BARE, "--", "sleep", "1000") as process:
        qemu = wait_for(lambda: qemu_of(process))
        process.send_signal(ending)
        assert process.wait(PATIENCE_SECONDS) == -ending
    wait_for(lambda: not command_line(qemu))


def fake_mirror(folder):
    """apt-get and apt-cache, with a tiny kernel. Every guest that boots has had the real one."""
    packages = {
        "image-9-amd64": ("boot/vmlinuz-9-amd64", b"setup" + lzma.compress(b"\x7fELF") + b"rest"),
        "headers-9-amd64": ("usr/src/linux-headers-9-amd64/Makefile", b""),
        "headers-9-common": ("usr/src/linux-headers-9-common/Makefile", b""),
        "kbuild-9": ("usr/lib/linux-kbuild-9/Makefile", b""),
    }
    for name, (path, contents) in packages.items():
        root = folder / f"linux-{name}"
        control = f"Package: linux-{name}\nVersion: 9\nArchitecture: all\n".encode()
        for file, data in ((root / path, contents), (root / "DEBIAN/control", control)):
            file.parent.mkdir(parents=True)
            file.write_bytes(data)
        subprocess.run(["dpkg-deb", "--nocheck", "--build", root], check=True)
    depends = "image-9-amd64 headers-9-common kbuild-9"
    write_program(folder / "apt-cache", f"printf '  Depends: linux-%s\\n' {depends}")
    fetch = f"""case $word in linux-*) cp '{folder}'/"$word".deb .;; esac"""
    write_program(folder / "apt-get", f"for word; do {fetch}; done")


def test_cache_survives_a_failure_an_interruption_and_two_runs_at_once(tmp_path):
    arguments = [*BARE, *fake_qemu(tmp_path, "echo started >&2")]
    with_fake_apt = {
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
    }

    write_program(tmp_path / "apt-get", "echo E: no network >&2; exit 100")
    message = start(*arguments, **with_fake_apt).communicate(timeout=PATIENCE_SECONDS)[1]
    assert "cannot prepare Debian's kernel" in message
    assert "E: no network" in message

    noted = tmp_path / "pid"
    write_program(tmp_path / "apt-get", f"echo $$ > '{noted}'; exec sleep 1000")
    with start(*arguments, **with_fake_apt) as process:
        download = wait_for(lambda: noted.exists() and noted.read_text().strip())
        process.kill()
    wait_for(lambda: not command_line(download))

    fake_mirror(tmp_path)
    pair = [start(*arguments, **with_fake_apt) for _ in range(2)]
    messages = [process.communicate(timeout=PATIENCE_SECONDS)[1] for process in pair]
    assert sum("downloading" in message for message in messages) == 1
    assert all("started" in message for message in messages), messages
    assert (tmp_path / "cache/maia-vp/kernel/vmlinux").read_bytes() == b"\x7fELF"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ls"], "the guest's command follows --"),
        (["--qemu", "/nowhere"], "install the package qemu-system-x86"),
        (["--with", "missing"], "cannot read 'missing': No such file"),
        (["--with", "pipe"], "neither a file nor a folder"),
        (["--with", "huge"], "more than the limit of 1 GiB"),
        (["--with", "loop"], "Too many levels of symbolic links"),
        (["--with", "text=/bin"], "both a file and a folder"),
        (["--with", "text=/proc/x"], "the guest's kernel makes /proc"),
        (["--take", "/tmp/"], "is not GUEST_FILE"),
        (["--take", "a=nowhere/a"], "cannot write 'nowhere/a'"),
        (["--take", "a=x", "--take", "b=./x"], "two files would be taken"),
        (["--take", "a=text", "--module", "text"], "another use"),
        (["--kernel-log", "text", "--with", "text"], "another use"),
        (["--kernel-log", "text", "--", "./text"], "another use"),
        (["--kernel-log", "text", "--module", "missing.ko"], "cannot read 'missing.ko'"),
        (["--module", "text"], "is not a kernel module"),
        (["--module", "loop"], "has no Kbuild or Makefile"),
        (["--kernel", "text"], "neither a bzImage nor a vmlinux"),
        (["--kernel", "/bin/sh"], "give --kernel-headers"),
        (["--kernel", "/bin/sh", "--kernel-headers", "."], "has no Module.symvers"),
        (["--kernel-headers", "."], "give the --kernel"),
        (["--kernel-args", "x" * 2000], "holds 2047 characters"),
        (["--kernel-gdb", "65536"], "at most 65535"),
        (["--console", "xpu0.dcp=stdio"], "standard input is the guest's"),
    ],
    ids=lambda value: " ".join(value)[:30] if isinstance(value, list) else "",
)
def test_bad_input_is_refused_and_changes_nothing(maia_vp, tmp_path, arguments, message):
    (tmp_path / "text").write_text("as it was")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").mkdir()
    (tmp_path / "loop/again").symlink_to(".")
    with (tmp_path / "huge").open("w") as file:
        file.truncate(1 << 30)
    assert message in maia_vp("linux", *SMALL, *arguments, status=2).stderr
    assert (tmp_path / "text").read_text() == "as it was"


def test_port_in_use_is_refused(maia_vp):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        run = maia_vp("linux", *BARE, "--kernel-gdb", port, status=2)
    assert f"cannot listen on port {port}" in run.stderr


def test_options_of_linux_are_refused_elsewhere(maia_vp):
    assert "applies only to linux" in maia_vp("boot", "--with", "x", status=2).stderr
