"""--check, and the reports on deadlocks, for firmware on two tiles."""

import re

import pytest
from sdk import build_firmware

SMALL = ("--set", "xpus=1", "--set", "clusters=1", "--set", "tiles_per_cluster=2")
FIRST, SECOND = (f"xpu0.cluster0.tile{number}.tcp" for number in range(2))

# The first tile's work is on line 2, and the second's on line 3. Both start once the words are 0.
SOURCE = """static void first(void); static void second(void);
static __attribute__((noinline)) void first(void) { FIRST_WORK }
static __attribute__((noinline)) void second(void) { SECOND_WORK }
int main(void) {
    if (maia_unit_tile(maia_self()) == 0) {
        data = flag = lock = 0;
        maia_semaphore_signal(shared(0), 1);
        first();
    } else {
        take(shared(0));
        second();
    }
    maia_check_in(0);
    maia_halt();
}
"""
PRELUDE = """
#define CLUSTER maia_cluster_unit(0, 0)
#define SRAM maia_sram_base(CLUSTER)
#define data (*(volatile uint32_t*)SRAM)
#define flag (*(volatile uint32_t*)(SRAM + 4))
#define lock (*(uint32_t*)(SRAM + 8))
#define shared(number) maia_handle(CLUSTER, number)
#define own(tile, number) maia_handle(maia_tile_unit(0, 0, tile), number)
#define take(semaphore) while (!maia_semaphore_try_take(semaphore)) {}
#define post(semaphore) maia_semaphore_signal(semaphore, 1)
#define LOCK while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE)) {}
#define UNLOCK __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
#define LATER maia_sleep_us(200);
#define DRAIN while (maia_queue_pending(&dma)) {}
#define OPEN(at) static struct maia_descriptor in_ram[2]; (void)in_ram; \\
    struct maia_descriptor* ring = at; struct maia_queue dma; \\
    maia_queue_open(&dma, maia_dma_queue(maia_self()), ring, 2); \\
    struct maia_descriptor job = maia_fill_descriptor(SRAM, 1, 4); job.tag = 7;
#define PUSH maia_queue_push(&dma, &job);
"""


@pytest.fixture
def boot(maia_vp, tmp_path):
    def run(first, second, *options, status):
        (tmp_path / "prelude.h").write_text(PRELUDE)
        source = SOURCE.replace("FIRST_WORK", first).replace("SECOND_WORK", second)
        elf = build_firmware(tmp_path, "tcp", source, f"-include{tmp_path}/prelude.h")
        return maia_vp("boot", "--firmware", f"tcp={elf}", *SMALL, *options, status=status).stderr

    return run


INTERRUPT = "job.flags = MAIA_DESCRIPTOR__FLAGS__INTERRUPT_bm; maia_queue_enable_interrupt(&dma);"
BARRIER = "post(shared(1)); take(shared(%d));"
ORDERED = {
    "semaphore": ("data = 1; post(shared(1));", "take(shared(1)); data;"),
    "count": ("data = 1; post(shared(1));", "while (!maia_semaphore_count(shared(1))) {} data;"),
    "threshold": (
        "LATER data = 1; post(own(1, 1));",
        "maia_threshold_enable(0, own(1, 1), 1); maia_wait_for_source(MAIA_IRQ_SYNC); data;",
    ),
    "barrier": (
        "maia_barrier_set(CLUSTER, 0, 1, 2, 2); data = 1;" + BARRIER % 2,
        BARRIER % 3 + "data;",
    ),
    "fenced flag": (
        "LATER data = 1; maia_fence(); flag = 1;",
        "while (!flag) {} maia_fence(); data;",
    ),
    "accessors": (
        "data = 1; maia_write32(SRAM + 4, 1);",
        "while (!maia_read32(SRAM + 4)) {} data;",
    ),
    "lock": ("for (int i = 0; i < 999; ++i) { LOCK ++data; UNLOCK }",) * 2,
    "atomics": ("__atomic_fetch_add(&lock, 1, __ATOMIC_RELAXED);",) * 2,
    "doorbell and head": ("", "OPEN(in_ram) data = 2; PUSH DRAIN data;"),
    "interrupt": (
        "",
        f"OPEN(in_ram) {INTERRUPT} job.shape[3] = 99999; PUSH "
        "maia_wait_for_source(MAIA_IRQ_DMA); data;",
    ),
    "reused ring": ("", "OPEN((void*)(SRAM + 256)) for (int i = 0; i < 5; ++i) { PUSH DRAIN }"),
    "own RAM": (
        "",
        "OPEN(in_ram) static volatile int word; "
        "job.destination.address = maia_global_address((void*)&word); PUSH word; DRAIN",
    ),
}


@pytest.mark.parametrize("name", ORDERED)
def test_what_is_ordered_is_clean(boot, name):
    assert boot(*ORDERED[name], "--check", status=0) == ""


UNORDERED = {
    "time alone": ("data = 1;", "LATER LATER data;"),
    "signal too soon": ("post(shared(1)); data = 1;", "take(shared(1)); LATER data;"),
    "no fence after": ("data = 1; maia_fence(); flag = 1;", "while (!flag) {} data;"),
    "outside the lock": ("LOCK UNLOCK data = 1;", "LATER LOCK data; UNLOCK"),
}


@pytest.mark.parametrize("name", UNORDERED)
def test_a_race_of_two_cores_names_both_source_lines(boot, name):
    lines = boot(*UNORDERED[name], "--check", status=3).splitlines()
    assert "race on bytes 0 to 3 of xpu0.cluster0.sram, from address 0x40002040000000" in lines[0]
    assert lines[1].startswith(f"  {FIRST} writes them at tcp.c:2 (first)")
    assert lines[2].startswith(f"  {SECOND} reads them at tcp.c:3 (second)")


def test_a_flag_without_a_fence_before_it_is_a_race(boot):
    message = boot(
        "LATER data = 1; flag = 1;", "while (!flag) {} maia_fence();", "--check", status=3
    )
    assert "race on bytes 4 to 7" in message


def test_a_race_with_an_engine_names_its_descriptor_and_who_queued_it(boot):
    message = boot("", "OPEN(in_ram) PUSH LATER data;", "--check", status=3)
    assert "xpu0.cluster0.tile1.dma writes them for the descriptor at 0x4000228000" in message
    assert f", tagged 7\n    queued by {SECOND} at queue.c:" in message
    assert f"{SECOND} reads them at tcp.c:3 (second)" in message


def test_a_descriptor_follows_its_own_doorbell_and_no_later_one(boot):
    gate = "struct maia_descriptor gate = maia_nop_descriptor(); gate.waits[0].amount = 1; "
    gate += "gate.waits[0].semaphore = shared(1); maia_queue_push(&dma, &gate);"
    queue = f"OPEN(in_ram) maia_queue_open(&dma, dma.handle, (void*)(SRAM + 256), 4); {gate} PUSH"
    second = f"{queue} data = 2; job = maia_nop_descriptor(); PUSH DRAIN"
    assert "race on bytes 0 to 3" in boot(
        "LATER LATER post(shared(1));", second, "--check", status=3
    )


@pytest.mark.parametrize(
    ("work", "reader"),
    [
        ("*(volatile uint64_t*)(SRAM + 8);", f"{SECOND} reads them at tcp.c:3 (second)"),
        (
            "OPEN(in_ram) job = maia_copy_descriptor(SRAM + 64, SRAM, 16); PUSH DRAIN",
            "xpu0.cluster0.tile1.dma reads them",
        ),
    ],
)
def test_a_read_of_what_was_never_written_is_reported(boot, work, reader):
    message = boot("", work, "--check", status=3)
    assert "nothing has written bytes 12 to 15 of xpu0.cluster0.sram" in message
    assert reader in message


@pytest.mark.parametrize(
    ("ring", "where"),
    [
        ("(void*)(SRAM + 256)", f"{SECOND} writes them at tcp.c:3 (second)"),
        ("in_ram", f"of the RAM of {SECOND}"),
    ],
)
@pytest.mark.parametrize("pause", ["", "LATER"])
def test_a_descriptor_that_is_changed_while_queued_is_reported(boot, ring, where, pause):
    wait = "maia_add_semaphore(job.waits, shared(1), 1);"
    change = "*(volatile uint32_t*)&ring[0].tag = 8;"
    work = f"OPEN({ring}) {wait} PUSH {pause} {change} post(shared(1)); DRAIN"
    message = boot("", work, "--check", status=3)
    assert "a descriptor was changed while queued" in message
    assert where in message


def test_the_stock_firmware_boots_clean_under_20_shake_seeds(maia_vp):
    node = ("--set", "clusters=2", "--set", "tiles_per_cluster=2")
    for seed in range(20):
        run = maia_vp("boot", "--check", "--shake", "--seed", seed, *node)
        assert (run.stderr, run.stdout.count("ready: 7 processors")) == ("", 4)


def test_waits_are_followed_from_a_core_through_its_queue_to_another_core(boot):
    second = "OPEN(in_ram) take(shared(1)); maia_add_semaphore(job.waits, shared(1), 1); PUSH DRAIN"
    first = "post(shared(1)); maia_threshold_enable(0, own(0, 5), 2); "
    first += "maia_wait_for_source(MAIA_IRQ_SYNC);"
    message = boot(first, second, "--timeout=9ms", status=4)
    # Frames in the HAL and the runtime are left out.
    lines = [re.sub(r"#\d+ ", "", line) for line in message.splitlines()]
    assert [line for line in lines[2:] if not re.match(r"  (?!tcp\.c|note)", line)] == [
        f"{SECOND} waits for xpu0.cluster0.tile1.dma",
        "  tcp.c:3 (second)",
        "  tcp.c:11 (main)",
        "xpu0.cluster0.tile1.dma, at the descriptor tagged 7, waits on semaphore 1 at "
        "xpu0.cluster0.sync, which has the value 0; it needs 1",
        f"  note: nothing that is queued signals it; {FIRST} did so last",
        f"{FIRST} waits on semaphore 5 at xpu0.cluster0.tile0.sync, which has the value 0; "
        "it needs 2",
        "  note: nothing that is queued signals it, and nothing has",
        "  tcp.c:2 (first)",
        "  tcp.c:8 (main)",
    ]


def test_a_barrier_says_how_many_parties_have_come(boot):
    first = "maia_barrier_set(CLUSTER, 4, 1, 2, 3);" + BARRIER % 2
    message = boot(first, BARRIER % 3, "--timeout=9ms", status=4)
    assert f"{FIRST} polls semaphore 2 at xpu0.cluster0.sync" in message
    assert (
        "barrier 4 releases it, and only 2 of its 3 parties have signalled semaphore 1" in message
    )


def test_firmware_that_keeps_a_programs_job_is_shown_with_its_backtrace(maia_vp, tmp_path):
    source = """__attribute__((noinline)) void sulk(void) { for (;;) maia_wfi(); }
        int main(void) { maia_check_in(MAIA_PROTOCOL_VERSION); sulk(); }"""
    elf = build_firmware(tmp_path, "tcp", source, "-fno-optimize-sibling-calls")
    (tmp_path / "p.yaml").write_text(
        "semaphores: {s: {at: xpu0.sync}}\nqueues: {xpu0.cluster0.tile1.dma: [signal: s]}"
    )
    message = maia_vp("run", "p.yaml", "--firmware", f"{SECOND}={elf}", *SMALL, status=3).stderr
    assert (
        f"{SECOND} is asleep in wfi, and has not answered 1 of its commands\n"
        "  #0 tcp.c:1 (sulk)\n  #1 tcp.c:2 (main)\n"
    ) in message
    assert FIRST not in message
    assert "ccp" not in message
