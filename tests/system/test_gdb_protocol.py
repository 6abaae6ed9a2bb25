"""The server's side of the wire, with a client that is no debugger."""

import random
import socket
from pathlib import Path

import pytest
from debugging import Remote, wait_for

SPINNER = "int main(void) { for (;;); }"

# What random packets are made of.
NAMES = """g p P m M X z Z z0 Z1 Z2 Z3 z4 Hg Hc T qRcmd, qThreadStopInfo vAttach; ! ? vCont;x
    qXfer:threads:read:: qXfer:features:read:target.xml: qSupported"""
NUMBERS = """0 1 2 8 20 41 64 65 ff -1 p1.1 p2.-1 p0. 80000000 40000000010400 zz \xff
    ffffffffffffffff 1ffffffffffffffff 0000000000000000"""
WORDS = "registers queues semaphores cores program xpu0 * . xpu0.dma. xpu0.sync.count[ \0 {"


@pytest.fixture
def run(debugged, build):
    return debugged("run", build(SPINNER), "--set", "xpus=1")


def test_it_listens_on_loopback_alone(run):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    ours = [words[1] for words in sockets if words[1].endswith(f":{run.port:04X}")]
    assert set(ours) == {f"0100007F:{run.port:04X}"}


def test_each_resumption_gets_one_stop_reply_and_nothing_else_gets_any(run):
    with Remote(run.port) as remote:
        remote.socket.sendall(b"+\x03")
        assert remote("qC") == "QC1"
        assert remote("?").startswith("T05")
        for _ in range(3):
            assert remote("s").startswith("T05")
            remote.send("c")
            remote.socket.sendall(b"\x03\x03")
            assert remote.receive().startswith("T02")
            assert remote("qC") == "QC1"
        # One that crosses a stop reply is kept for the next time.
        remote.socket.sendall(b"\x03")
        assert remote("qC") == "QC1"
        assert remote("c").startswith("T02")
        assert remote("qC") == "QC1"


def test_a_connection_that_says_nothing_neither_starts_the_run_nor_blocks_the_port(run):
    socket.create_connection(("127.0.0.1", run.port)).close()
    with Remote(run.port), Remote(run.port) as remote:
        assert remote("p20") == (0x80000000).to_bytes(8, "little").hex()
        with Remote(run.port) as third:
            assert third.socket.recv(1) == b""


def test_damaged_packets_are_asked_for_again(run):
    with Remote(run.port) as remote:
        remote.socket.sendall(b"$qC#00$" + b"m" * 0x20000 + b"#00")
        wait_for(lambda: remote.socket.recv(2, socket.MSG_PEEK) == b"--")
        assert remote("qC") == "QC1"
        remote.socket.sendall(b"-")
        assert remote.receive() == "QC1"


def test_memory_is_read_and_written_up_to_its_end_and_no_further(run):
    end = 0x80000000 + (256 << 20)
    with Remote(run.port) as remote:
        assert remote(f"X{end - 4:x},4:}}\x03}}\x04}}]\x03") == "OK"
        assert remote(f"m{end - 4:x},100") == b"#$}\x03".hex()
        assert remote(f"M{end - 2:x},4:00000000").startswith("E")
        assert remote(f"m{end - 4:x},ffffffffffffffff") == b"#$}\x03".hex()
        assert remote("mffffffffffffffff,10").startswith("E")


def test_no_packet_goes_unanswered_or_brings_the_server_down(run):
    rng = random.Random(7)
    names, numbers, words = NAMES.split(), [*NUMBERS.split(), ""], WORDS.split()
    with Remote(run.port) as remote:
        for _ in range(4000):
            packet = rng.choice(names)
            if packet == "qRcmd,":
                packet += " ".join(rng.choices(words, k=2)).encode().hex()
            elif rng.random() < 0.9:
                parts = [rng.choice(["", *",,,,:=;"]) + rng.choice(numbers) for _ in range(3)]
                packet += "".join(parts[: rng.randint(1, 3)])
            reply = remote(packet)
            while reply.startswith("O") and reply != "OK":
                reply = remote.receive()
            remote.socket.sendall(rng.randbytes(8).replace(b"-", b"").replace(b"$", b""))
        assert remote("qAttached") == "1"
        assert remote("k") == "X09"
    assert run.status() == 1
