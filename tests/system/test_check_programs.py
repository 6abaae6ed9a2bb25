"""--check and --shake on descriptor programs. MAIA_RANDOM_PROGRAMS sets how many are random."""

import json
import os
import re
import subprocess
import sys

import pytest
from race_oracle import races
from random_program import RandomProgram
from tool import ROOT

COUNT = int(os.environ.get("MAIA_RANDOM_PROGRAMS", "2"))
SMALL = ("--set", "xpus=2", "--set", "clusters=1", "--set", "tiles_per_cluster=2")
COLLECTIVES = ["barrier", "broadcast", "all_gather", "reduce_scatter", "all_reduce", "all_to_all"]

HEAD = """buffers:
  a: {at: xpu0.hbm0, shape: [8, 16], type: u32}
  b: {at: xpu0.cluster0.tile0.sram, shape: [8, 16], type: f32}
  c: {at: xpu0.cluster0.tile0.sram, shape: [8, 16], type: f32}
  far: {at: xpu1.hbm0, shape: [8, 16], type: u32}
  huge: {at: xpu0.hbm0, shape: [4000000], type: u32}
semaphores: {s: {at: xpu0.sync}, t: {at: xpu1.sync}}
queues:
"""
TILE = "xpu0.cluster0.tile0"


@pytest.fixture
def check(maia_vp, tmp_path):
    """The queues start at line 9."""

    def run(*queues, status):
        (tmp_path / "p.yaml").write_text(HEAD + "".join(f"  {queue}\n" for queue in queues))
        return maia_vp("run", "p.yaml", "--check", *SMALL, status=status).stderr

    return run


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    subprocess.run([sys.executable, ROOT / "examples/prepare.py", folder], check=True)
    return folder


def test_a_race_is_reported_although_its_data_comes_out_right(check):
    lines = check(
        'xpu0.dma: [fill: {to: "a[2:4]", value: 1}]',
        'xpu0.cluster0.dma: [fill: {to: huge, value: 1}, copy: {from: "a[3:]", to: "far[3:]"}]',
        status=3,
    ).splitlines()
    assert re.fullmatch(
        r"error: [\d.]+ ms: race on bytes 192 to 255 of 'a' in xpu0.hbm0, "
        r"from its element \[3, 0\]",
        lines[0],
    )
    assert lines[1:3] == [
        "  p.yaml:9:14: xpu0.dma writes them",
        "  p.yaml:10:51: xpu0.cluster0.dma reads them",
    ]


def test_interleaved_strides_race_only_where_they_meet(check):
    evens = 'xpu0.dma: [fill: {to: "a[:, ::2]", value: 1}]'
    assert check(evens, 'xpu1.dma: [fill: {to: "a[:, 1::2]", value: 2}]', status=0) == ""
    message = check(evens, 'xpu1.dma: [fill: {to: "a[:, 1::3]", value: 2}]', status=3)
    # Columns 4 and 10 of all 8 rows.
    assert f"race on {8 * 2 * 4} of the bytes 16 to {7 * 64 + 43} of 'a'" in message


def test_a_wait_follows_only_the_oldest_signals(check):
    early = 'xpu0.cluster0.dma: [fill: {to: "a[0]", value: 1, signal: s}]'
    late = (
        'xpu1.dma: [fill: {to: "huge[:9999]", value: 1}, fill: {to: "a[1]", value: 1, signal: s}]'
    )
    reader = (
        'xpu0.dma: [fill: {to: "huge[10000:]", value: 1}, '
        'copy: {from: "a[%s]", to: "far[0]", wait: {sem: s, count: %s}}]'
    )
    check(early, late, reader % (0, 1), status=0)
    check(early, late, reader % (1, 2), status=0)
    assert "race on bytes 64 to 127 of 'a'" in check(early, late, reader % (1, 1), status=3)


def test_a_signal_across_the_network_orders_only_what_came_before_it(check):
    reader = "xpu1.dma: [copy: {from: far, to: a, wait: t}]"
    check("xpu0.dma: [fill: {to: far, value: 1, signal: t}]", reader, status=0)
    message = check("xpu0.dma: [signal: t, fill: {to: far, value: 1}]", reader, status=3)
    assert "race on bytes 0 to 511 of 'far' in xpu1.hbm0" in message


def test_additions_race_with_a_write_and_not_with_each_other(check):
    adders = [
        f"{queue}: [copy: {{from: b, to: c, add: true}}]" for queue in ("xpu0.dma", f"{TILE}.dma")
    ]
    check(*adders, status=0)
    message = check(adders[0], 'xpu1.dma: [fill: {to: "c[0]", value: 0}]', status=3)
    assert "xpu0.dma adds to them" in message


def test_a_race_comes_before_the_mismatch_or_the_file_that_it_would_spoil(maia_vp, tmp_path):
    (tmp_path / "p.yaml").write_text("""
        buffers: {a: {at: host, shape: [4], type: u8, save: a.npy}}
        queues: {xpu*.dma: [fill: {to: a, value: 1}]}""")
    message = maia_vp("run", "p.yaml", "--check", *SMALL, status=3).stderr
    assert "race on bytes 0 to 3 of 'a' in host" in message
    assert not (tmp_path / "a.npy").exists()


@pytest.mark.parametrize("seed", range(COUNT))
def test_removing_a_wait_is_reported_exactly_when_the_wait_was_needed(maia_vp, tmp_path, seed):
    program = RandomProgram(seed, steps=24, elements=[30, 3000][seed % 2])
    needed = 0
    for step in program.steps:
        for index, wait in enumerate(list(step.waits)):
            del step.waits[index]
            expected = races(program)
            run = maia_vp(
                "run", program.write(tmp_path).name, "--check", status=3 if expected else 0
            )
            step.waits.insert(index, wait)
            if expected:
                needed += 1
                told = re.search(
                    r"(?:(\d+) of the )?bytes? (\d+)(?: to (\d+))? of '(\w+)'", run.stderr
                )
                count, first, last, buffer = told.groups()
                lines = sorted(map(int, re.findall(r"random.yaml:(\d+):", run.stderr)))
                assert int(count or int(last or first) - int(first) + 1) in expected[buffer, *lines]
    assert needed != 0


@pytest.mark.parametrize("seed", range(2 * COUNT))
def test_a_correct_program_is_clean_and_right_however_it_is_shaken(maia_vp, tmp_path, seed):
    program = RandomProgram(100 + seed, steps=300, elements=[100, 20_000][seed % 2])
    run = maia_vp("run", program.write(tmp_path), "--check", "--shake", "--seed", seed)
    assert (run.stderr, program.wrong_buffers(tmp_path)) == ("", [])


@pytest.mark.parametrize("name", ["tour", "ring", "kv_cache", "matmul", "attention"])
def test_checking_changes_no_result_and_no_time(maia_vp, tmp_path, examples, name):
    plain, checked = (
        maia_vp("run", examples / f"{name}.yaml", "--stats", file, *options)
        for file, options in (("plain.json", []), ("checked.json", ["--check"]))
    )
    assert (checked.stdout, checked.stderr) == (plain.stdout, "")
    before, after = (
        {key: value for key, value in json.loads(path.read_text()).items() if "wall" not in key}
        for path in (tmp_path / "plain.json", tmp_path / "checked.json")
    )
    assert before == after


@pytest.mark.parametrize("name", COLLECTIVES)
def test_an_example_collective_is_clean(maia_vp, examples, name):
    assert maia_vp("run", examples / f"{name}.yaml", "--check", "--shake").stderr == ""


def test_shaking_follows_the_seed_and_lets_either_side_win_a_race(maia_vp, tmp_path):
    (tmp_path / "p.yaml").write_text("""
        buffers: {a: {at: xpu0.hbm0, shape: [1], type: u8, save: a.npy}}
        queues:
          xpu0.cluster0.tile0.dma: [fill: {to: a, value: 1}]
          xpu0.cluster0.tile1.dma: [fill: {to: a, value: 2}]""")

    def outcome(seed):
        run = maia_vp("run", "p.yaml", "--shake", "--seed", seed, *SMALL)
        return (tmp_path / "a.npy").read_bytes()[-1], run.stdout

    outcomes = [outcome(seed) for seed in range(10)]
    assert {value for value, _ in outcomes} == {1, 2}
    assert outcome(3) == outcomes[3]


def test_check_takes_no_value_and_is_refused_where_it_cannot_see_the_host(maia_vp):
    assert "--check" in maia_vp("boot", "--check=yes", status=2).stderr
    assert "no history" in maia_vp("boot", "--check", "--save", "c", status=2).stderr
    assert "no history" in maia_vp("resume", "c", "--check", status=2).stderr
    assert "--check does not apply to linux" in maia_vp("linux", "--check", status=2).stderr


def test_a_resumed_run_explains_its_deadlock_as_an_unbroken_one_does(maia_vp, examples):
    command = ("run", examples / "deadlock.yaml", *SMALL)
    unbroken = maia_vp(*command, status=3).stderr
    maia_vp(*command, "--save", "stuck", "--at", "12ms")
    assert "form a cycle" in unbroken
    assert maia_vp("resume", "stuck", status=3).stderr == unbroken
