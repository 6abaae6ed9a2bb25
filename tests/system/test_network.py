"""The network through the real boot: its rates, its faults, and what is on the wire."""

import json
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from random_program import RandomProgram
from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.utils import RawPcapReader

MIB = 1 << 20
PORT_BYTES_A_NS = 400 / 8


@pytest.fixture
def run(maia_vp, tmp_path):
    """Runs a program, with faults if any, and returns its statistics."""

    def run(program, *options, faults=None, status=0):
        if isinstance(program, dict):
            (tmp_path / "p.yaml").write_text(json.dumps(program))
            program = "p.yaml"
        (tmp_path / "c.yaml").write_text(json.dumps({"faults": faults or {}}))
        done = maia_vp(
            "run", program, "--config", "c.yaml", "--stats", "s.json", *options, status=status
        )
        return {**json.loads((tmp_path / "s.json").read_text()), "stderr": done.stderr}

    return run


def streams(*routes, size=32 * MIB, **extra):
    """One copy for each (queue, from, to)."""
    buffers, queues = {}, {}
    for n, (queue, source, destination) in enumerate(routes):
        buffers[f"a{n}"] = {"at": source, "shape": [size], "type": "u8"}
        buffers[f"b{n}"] = {"at": destination, "shape": [size], "type": "u8"}
        queues[queue] = [{"copy": {"from": f"a{n}", "to": f"b{n}", **extra}}]
    return {"buffers": buffers, "queues": queues}


def reported(stats):
    return {(each["unit"], each["fault"], each["remedy"]) for each in stats["faults_reported"]}


TO_PARTNER = ("xpu0.cluster0.dma", "xpu0.hbm0", "xpu1.hbm0")
TO_SWITCH = ("xpu0.cluster1.dma", "xpu0.hbm1", "xpu2.hbm1")


@pytest.mark.parametrize(
    ("routes", "ports"),
    [
        ([TO_PARTNER], 16),
        ([TO_SWITCH], 16),
        ([("xpu3.dma", "xpu0.hbm1", "xpu3.hbm2")], 16),
        ([TO_PARTNER, TO_SWITCH], 32),
        ([TO_SWITCH, ("xpu1.dma", "xpu1.hbm1", "xpu2.hbm2")], 16),
    ],
    ids=["partner", "switch", "read", "both", "two-into-one"],
)
def test_streams_fill_their_ports_and_no_more(run, routes, ports):
    stats = run(streams(*routes))
    assert 0.85 < len(routes) * 32 * MIB / stats["program_ns"] / (ports * PORT_BYTES_A_NS) < 1
    assert stats["faults_reported"] == []


@pytest.mark.parametrize(
    ("setting", "bytes_a_ns"), [("nic.port.bandwidth=100Gb/s", 200), ("nic.partner_ports=2", 200)]
)
def test_rate_moves_with_the_configuration(run, setting, bytes_a_ns):
    stats = run(streams(TO_PARTNER), "--set", setting)
    assert 0.85 < 32 * MIB / stats["program_ns"] / bytes_a_ns < 1


def test_two_streams_on_one_link_share_it_fairly(run, tmp_path):
    """When the first has finished, a snapshot shows how far the second has come."""
    program = streams(TO_PARTNER, ("xpu0.cluster1.dma", "xpu0.hbm1", "xpu1.hbm1"))
    program["buffers"]["seen"] = {
        "at": "xpu1.hbm1",
        "shape": [2, 128],
        "type": "u8",
        "save": "seen.npy",
    }
    program["semaphores"] = {f"done{n}": {"at": "xpu1.sync"} for n in (0, 1)}
    for n in (0, 1):
        steps = program["queues"][f"xpu0.cluster{n}.dma"]
        steps[0]["copy"]["signal"] = f"done{n}"
        steps.insert(0, {"fill": {"to": f"a{n}[::{MIB // 4}]", "value": 1}})
        look = {"from": f"b{1 - n}[::{MIB // 4}]", "to": f"seen[{n}]", "wait": f"done{n}"}
        program["queues"][f"xpu1.cluster{n}.dma"] = [{"copy": look}]
    run(program)
    assert np.load(tmp_path / "seen.npy").mean(axis=1).min() > 0.9


@pytest.mark.parametrize("route", [TO_PARTNER, TO_SWITCH], ids=["partner", "switch"])
def test_small_write_lands_and_is_acknowledged_within_a_microsecond(run, route):
    assert 200 < run(streams(route, size=64))["program_ns"] < 1000


def dying_ports(seed):
    return [
        {
            "kind": "link_down",
            "in": f"xpu{xpu}.io{seed % 2}.nic",
            "index": port,
            "on_access": {"to": f"xpu{xpu}.sync", "after": 20 + seed},
        }
        for xpu, port in [(0, 2), (2, 11)]
    ]


@pytest.mark.parametrize("seed", range(3))
def test_random_program_equals_numpy_on_a_bad_network(run, tmp_path, seed):
    program = RandomProgram(seed + 50, steps=100, elements=20_000)
    faults = {"packet_loss": 0.05, "packet_reordering": 0.2, "packet_corruption": 0.02}
    run(program.write(tmp_path), "--seed", seed, faults={**faults, "inject": dying_ports(seed)})
    assert program.wrong_buffers(tmp_path) == []


def test_each_signal_fires_exactly_once_on_a_bad_network(run):
    """The last count leaves no room: one signal more would overflow, one less would deadlock."""
    sends = 200
    top = 2**32 - 1
    program = streams(TO_SWITCH, size=64 << 10)
    program["semaphores"] = {"landed": {"at": "xpu2.sync"}}
    send = {"copy": {"from": "a0", "to": "b0", "signal": "landed"}}
    program["queues"] = {
        "xpu0.dma": [{"signal": {"sem": "landed", "count": top - sends}}, *[send] * sends],
        "xpu2.dma": [{"wait": {"sem": "landed", "count": top}}],
    }
    dies = {"kind": "link_down", "in": "xpu0.io0.nic", "index": 9}
    stats = run(
        program,
        faults={
            "packet_loss": 0.05,
            "packet_reordering": 0.2,
            "packet_corruption": 0.01,
            "inject": [{**dies, "on_access": {"to": "xpu2.hbm1", "after": 1000}}],
        },
    )
    assert reported(stats) >= {
        ("xpu0", "packet_loss", "retried"),
        ("xpu2.io0", "packet_corruption", "retried"),
        ("xpu2.io0", "packet_reordering", "none"),
        ("xpu0.io0", "link_down", "rerouted"),
    }


def test_firmware_reports_a_link_that_goes_and_comes_back(run):
    fault = {"kind": "link_down", "in": "xpu0.io1.nic", "index": 3, "duration": "5us"}
    stats = run(
        streams(TO_PARTNER, size=128 * MIB),
        faults={"inject": [{**fault, "on_access": {"to": "xpu1.hbm0", "after": 100}}]},
    )
    for unit in ("xpu0.io1", "xpu1.io1"):
        links = [each for each in stats["faults_reported"] if each["unit"] == unit]
        assert [(each["remedy"], each["detail"]) for each in links] == [
            ("rerouted", 3),
            ("recovered", 3),
        ]


def test_port_to_the_partner_that_never_trains_is_reported_at_both_ends(run):
    fault = {"kind": "link_down", "in": "xpu0.io1.nic", "index": 3}
    stats = run(streams(TO_PARTNER, size=MIB), faults={"inject": [fault]})
    assert reported(stats) == {(unit, "link_down", "rerouted") for unit in ("xpu0.io1", "xpu1.io1")}


def test_node_boots_and_works_with_a_port_that_never_trains(run):
    fault = {"kind": "link_down", "in": "xpu2.io0.nic", "index": 15}
    stats = run(streams(TO_SWITCH, size=MIB), faults={"inject": [fault]})
    assert reported(stats) == {("xpu2.io0", "link_down", "rerouted")}


def test_program_ends_in_an_error_with_every_path_down(run):
    fault = {"kind": "link_down", "in": "xpu1.io*.nic"}
    stats = run(
        streams(TO_PARTNER),
        faults={"inject": [{**fault, "on_access": {"to": "xpu1.hbm0", "after": 100}}]},
        status=1,
    )
    assert "xpu1, which does not answer" in stats["stderr"]
    assert ("xpu0", "unreachable", "none") in reported(stats)


def test_brief_fault_does_not_end_a_lasting_one(run):
    lasting = {"kind": "packet_loss", "in": "xpu1.io*.nic", "rate": 1}
    brief = {**lasting, "rate": 0.01, "duration": "1us", "at": "1ms"}
    stats = run(streams(TO_PARTNER, size=64), faults={"inject": [lasting, brief]}, status=1)
    assert "does not answer" in stats["stderr"]


def test_random_program_equals_numpy_with_loss_and_a_dead_tile(run, tmp_path):
    program = RandomProgram(60, steps=60, elements=5000)
    path = program.write(tmp_path)
    tiles = (f"xpu0.cluster0.tile{n}" for n in range(12))
    tile = next(each for each in tiles if f"{each}." not in path.read_text())
    stats = run(path, faults={"packet_loss": 0.05, "inject": [{"kind": "dead_tile", "in": tile}]})
    assert program.wrong_buffers(tmp_path) == []
    assert (tile, "dead_tile", "harvested") in reported(stats)


def test_wrong_key_halts_the_queue_and_is_reported(run):
    stats = run(streams(TO_PARTNER, size=64, key=1234), status=1)
    assert "admits no such request with that key" in stats["stderr"]
    assert reported(stats) == {("xpu1", "wrong_key", "none")}


@pytest.fixture
def captured(run, tmp_path):
    """Writes of awkward lengths, a read and a signal, each with random data."""
    data = np.random.default_rng(1).integers(256, size=10_001, dtype=np.uint8)
    np.save(tmp_path / "a.npy", data)
    program = streams(TO_SWITCH, size=data.size)
    program["buffers"]["a0"]["load"] = "a.npy"
    program["semaphores"] = {"s": {"at": "xpu1.sync"}}
    program["queues"]["xpu0.cluster1.dma"] += [
        *({"copy": {"from": f"a0[:{n}]", "to": f"b0[:{n}]"}} for n in range(1, 70)),
        {"copy": {"from": "b0", "to": "a0", "signal": {"sem": "s", "count": 5}}},
    ]
    run(program, "--pcap", "out.pcap", faults={"packet_loss": 0.05})
    return tmp_path / "out.pcap", data.tobytes()


def test_tshark_decodes_every_packet(captured):
    fields = ["infiniband.bth.opcode", "_ws.malformed", "ip.checksum.status", "frame.time_delta"]
    command = [shutil.which("tshark"), "-r", captured[0], "-T", "fields"]
    command += ["--disable-heuristic", "eth_over_ib", "-o", "ip.check_checksum:TRUE"]
    command += [word for field in fields for word in ("-e", field)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    opcodes, malformed, checksums, gaps = zip(
        *(line.split("\t") for line in output.splitlines()), strict=True
    )
    assert set(map(int, opcodes)) == {0x0A, 0x0C, 0x10, 0x11, 0x14}
    assert set(malformed) == {""}
    assert set(checksums) == {"1"}
    assert min(map(float, gaps)) >= 0


def test_scapy_agrees_on_every_icrc_and_finds_the_data(captured):
    path, data = captured
    written = Counter()
    ports = set()
    for frame, _ in RawPcapReader(str(path)):
        packet = Ether(frame)
        assert packet[BTH].compute_icrc(None) == frame[-4:]
        if packet[BTH].opcode == 0x0A and packet[IP].dst == "10.0.2.1":
            ports.add(packet[UDP].sport)
            body = bytes(packet[BTH].payload)
            written[body[16 : 16 + int.from_bytes(body[12:16], "big")]] += 1
    assert written.keys() >= {data[:4096], data[4096:8192], data[8192:], data[:69]}
    assert len(ports) == 16


def test_capture_that_cannot_be_written_is_refused_before_the_run(maia_vp):
    assert "--pcap" in maia_vp("boot", "--pcap", "absent/out.pcap", status=2).stderr
