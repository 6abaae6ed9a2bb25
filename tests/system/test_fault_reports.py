"""The way of a report from any processor to the host."""

import re

import pytest
from injection import run_with_faults
from sdk import build_firmware

SERVE = "static struct maia_service s; maia_service_open(&s); maia_service_run(&s);"
READY = "maia_host_report_ready(1, 0); maia_halt();"
LOG_ENTRIES = 64


def report(detail="0", fault="MAIA_FAULT_BAD_LANE", remedy="MAIA_REMEDY_REPAIRED"):
    return f"maia_report({fault}, {remedy}, maia_memory_unit(0, 1), {detail});"


@pytest.fixture
def boot(tmp_path):
    def run(target, body, *options, status=0):
        source = f"#include <maia/runtime/report.h>\nint main(void) {{{body}\n}}"
        choice = f"{target}={build_firmware(tmp_path, target[-3:], source)}"
        return run_with_faults(tmp_path, [], "boot", "--firmware", choice, *options, status=status)

    return run


def details(outcome):
    return [entry["detail"] for entry in outcome.stats["faults_reported"]]


@pytest.mark.parametrize(
    ("core", "rest"), [("rom", READY), ("dcp", READY), ("xpu0.cluster1.tile2.tcp", SERVE)]
)
def test_a_report_is_printed_and_listed(boot, core, rest):
    outcome = boot(core, report("1ULL << 32 | 7") + rest)
    assert outcome.reports == [("xpu0.mem1", "bad_lane", "repaired")]
    assert details(outcome) == [(1 << 32) + 7]
    line = r"warning: [\d.]+ .s xpu0.mem1: lane 7 of stack 1 is bad; repaired it\n"
    assert re.fullmatch(line, outcome.stderr)


def test_a_report_has_the_time_at_which_it_was_made(boot):
    outcome = boot("dcp", "maia_sleep_us(700);" + report("maia_clint_now()") + READY)
    (entry,) = outcome.stats["faults_reported"]
    assert 0 <= entry["time_ns"] - 100 * entry["detail"] < 200  # A tick is 100 ns.


def test_a_fault_of_the_users_own_is_passed_on_by_number(boot):
    outcome = boot("dcp", report("0xabc", "900", "901") + READY)
    assert outcome.reports == [("xpu0.mem1", "900", "901")]
    assert "fault 900 with the detail 0xabc; remedy 901" in outcome.stderr


def test_a_host_that_keeps_up_gets_more_than_the_log_holds(boot):
    outcome = boot(
        "dcp", f"for (int i = 0; i < 200; ++i) {{ {report('i')} maia_sleep_us(20); }}{READY}"
    )
    assert details(outcome) == list(range(200))
    assert outcome.stats["fault_reports_dropped"] == 0


def test_a_flood_keeps_its_first_reports_and_counts_the_rest(boot):
    outcome = boot("dcp", f"for (int i = 0; i < 1000; ++i) {{ {report('i')} }}{READY}")
    dropped = outcome.stats["fault_reports_dropped"]
    assert details(outcome)[:LOG_ENTRIES] == list(range(LOG_ENTRIES))
    assert 0 < dropped == 1000 - len(details(outcome))
    assert (
        sum(map(int, re.findall(r"the log was full, and dropped (\d+)", outcome.stderr))) == dropped
    )


@pytest.mark.parametrize(
    ("ending", "status"),
    [("return 0;", 0), ("return 5;", 1), ("maia_fail(MAIA_BOOT_ERROR_HBM, 0);", 1)],
)
def test_the_last_report_before_the_end_is_not_missed(boot, ending, status):
    assert details(boot("dcp", report("1") + report("2") + ending, status=status)) == [1, 2]


def test_every_report_before_the_time_limit_is_read_once(boot):
    body = f'for (int i = 0;; ++i) {{ {report("i")} printf("made %d\\n", i); maia_sleep_us(5); }}'
    outcome = boot("rom", "maia_sleep_us(1800);" + body, "--timeout", "2ms", status=4)
    made = len(re.findall(r"made \d+", outcome.stdout))
    assert made > 0
    assert details(outcome) in (list(range(made)), list(range(made + 1)))


def test_a_report_outlasts_a_reset(boot):
    count = "maia_read32(maia_host_registers() + MAIA_HOST_INTERFACE__RESET_COUNT)"
    body = f"{report(count)} if ({count} == 0) {{ maia_host_reset_xpu(); maia_halt(); }} {READY}"
    assert details(boot("dcp", body)) == [0, 1]
