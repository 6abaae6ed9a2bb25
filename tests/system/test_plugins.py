"""The examples of docs/plugins.md, built and run outside the tree against an installed copy."""

import re
import shutil
import subprocess

import pytest
from sdk import build_firmware
from tool import BUILD, PATIENCE_SECONDS, ROOT

TCP = "xpu0.cluster0.tile0.tcp"
COPIED = "word_dma: copied 3000 words from HBM to SRAM"


def shell(script, folder):
    return subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=3 * PATIENCE_SECONDS,
    )


def succeed(script, folder):
    done = shell(script, folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def boot(folder, *changes, options="", form="rtl"):
    """With rtl.yaml or tlm.yaml, after each (old, new) has been replaced in it."""
    text = (folder / f"my-block/{form}.yaml").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    (folder / "my-block/changed.yaml").write_text(text)
    return shell(
        f"moved/bin/maia-vp boot --set xpus=1 --config my-block/changed.yaml {options} "
        f"--firmware {TCP}=my-block/build/driver.elf --console {TCP}=stdio",
        folder,
    )


def rebuild(folder, *changes):
    """The engine, after each (old, new) has been replaced in its source."""
    source = (ROOT / "examples/plugins/word_dma.sv").read_text()
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    (folder / "my-block/word_dma.sv").write_text(source)
    succeed("cmake --build my-block/build --target word_dma", folder)


def boot_with_bug(folder, old, new):
    rebuild(folder, (old, new))
    return boot(folder)


def test_the_examples_work_against_an_installed_copy(tmp_path):
    """It is one test so that one process builds Verilator's runtime, once."""
    folder = tmp_path / "with a space"
    folder.mkdir()
    (folder / "build").symlink_to(BUILD)
    page = (ROOT / "docs/plugins.md").read_text()
    commands = "".join(re.findall(r"^```shell\n(.*?)^```$", page, re.MULTILINE | re.DOTALL))
    unoptimised = commands.replace(" -D ", " -D CMAKE_BUILD_TYPE=None -D ")
    assert succeed(unoptimised, folder).count(COPIED) == 3

    (folder / "build").unlink()
    shutil.copytree(folder / "installed", folder / "moved", symlinks=True)
    links = [path for path in (folder / "moved").rglob("*") if path.is_symlink()]
    assert [link for link in links if not link.resolve().is_relative_to(folder / "moved")] == []

    check_stress_and_dmi(folder)
    check_mistakes_in_the_configuration(folder)
    check_lockstep_with_the_tlm_model(folder)
    check_bugs_in_lockstep(folder)
    check_bugs_in_the_rtl(folder)
    check_reports_from_the_tlm_model(folder)


def check_stress_and_dmi(folder):
    stalls = ("    idle:", "    stress: {stalls: 30%}\n    idle:")
    first, same, other = (
        boot(folder, stalls, options=options).stdout
        for options in ("--seed 1", "--seed 1 --set simulation.dmi=false", "--seed 2")
    )
    assert COPIED in first
    assert COPIED in other
    assert first == same

    failed = boot(folder, ("    idle:", "    stress: {errors: 10%}\n    idle:"))
    assert failed.returncode == 1
    assert "word_dma: the copy failed" in failed.stdout


def check_mistakes_in_the_configuration(folder):
    for change, message in [
        (
            ("s_apb_", "apb_"),
            "changed.yaml:3:3: error: xpu0.word_dma: the design has no port 'apb_psel'",
        ),
        (("word_dma.so", "absent.so"), "absent.so: cannot open shared object file"),
        (("build/word_dma.so", "../moved/lib/libmaia.so"), "libmaia.so is no plug-in"),
        (("  word_dma:", "  dma:"), "xpu0.dma: that name is taken"),
    ]:
        done = boot(folder, change)
        assert done.returncode == 2
        assert message in done.stderr


def check_lockstep_with_the_tlm_model(folder):
    lockstep = "--lockstep xpu0.word_dma"
    done = boot(folder, options=lockstep)
    assert COPIED in done.stdout
    assert "no difference in 7 register accesses, 12000 bytes written" in done.stderr

    # Only the RTL meets these errors, so it gives up where the model goes on.
    done = boot(folder, ("    idle:", "    stress: {errors: 10%}\n    idle:"), options=lockstep)
    assert done.returncode == 3
    assert "xpu0.word_dma: the RTL differs from its model at" in done.stderr
    assert re.search(rf"from {TCP} at driver.c:\d+", done.stderr)


def check_bugs_in_lockstep(folder):
    rebuild(
        folder,
        ("output logic idle,", "input logic [2:0] bug, output logic idle,"),
        ("= Identity;", "= Identity ^ 32'(bug == 1);"),
        ("failed, done, !idle}", "failed, done && bug != 2, !idle}"),
        ("irq = done;", "irq = bug == 4 ? done || bytes < 128 && !idle : done && bug != 3;"),
        ("wdata = buffer[beat];", "wdata = buffer[beat] ^ 32'(bug == 5 && bytes < 100);"),
        ("STATUS: {done, failed}", "STATUS: if (bug != 6) {done, failed}"),
    )
    findings = [
        r"the read of offset 0x0\n  model: 0x414d4457\n  RTL:   0x414d4456",
        r"the read of offset 0x14\n  model: 0x00000002\n  RTL:   0x00000000",
        r"an output\n  model: raises its interrupt\n  RTL:   does not",
        r"an interrupt\n.*\n  RTL:   raised it before that write",
        r"the RTL's write of 64 bytes at 0x\w+2e80\n  model: a0 a9 .*\n  RTL:   a1 a9",
        r"an output\n  model: lowers its interrupt\n  RTL:   does not",
    ]
    for bug, finding in enumerate(findings, 1):
        tie = ("    idle:", f"    tie: {{bug: {bug}}}\n    idle:")
        done = boot(folder, tie, options="--lockstep xpu0.word_dma")
        assert done.returncode == 3
        assert re.search(f"differs from its model at {finding}", done.stderr)


def check_bugs_in_the_rtl(folder):
    fatal = 'always @(posedge clk) if (bytes == 12000) $fatal(1, "too long");\n  assign irq'
    done = boot_with_bug(folder, "assign irq", fatal)
    assert done.returncode == 3
    assert re.search(r"xpu0.word_dma: cycle \d+: word_dma.sv:\d+: .*too long", done.stderr)

    stuck = "output logic s_apb_pready,\n    output logic idle,"
    done = boot_with_bug(folder, "output logic idle,", stuck)
    assert done.returncode == 3
    assert "no answer to a read of offset 0x0: s_apb_pready has stayed low" in done.stderr
    assert re.search(rf"note: it was serving {TCP} at driver.c:\d+ \(main\)", done.stderr)


def check_reports_from_the_tlm_model(folder):
    source = folder / "my-block/word_dma_model.cpp"
    anchor = "uint32_t value = 0;"
    reports = 'SC_REPORT_INFO("dma", "hello"); sc_assert(offset != WORD_DMA_START);'
    source.write_text(source.read_text().replace(anchor, reports + anchor))
    succeed("cmake --build my-block/build --target word_dma_model", folder)
    done = boot(folder, form="tlm")
    assert done.returncode == 3
    assert "note: SystemC: dma: hello" in done.stderr
    assert re.search(r"offset != .*\n  note: it was reported at .*model.cpp:\d+", done.stderr)


@pytest.fixture
def engine(tmp_path):
    """The configuration of the example's engine, as the unit tests have it, in every XPU."""

    def configure(to):
        (tmp_path / "engine.yaml").write_text(f"""
xpus: 2
plugins:
  engine:
    library: {BUILD}/tests/plugins/word_dma.so
    slot: 6
    clock: clk
    reset: {{port: rst_n, active: low}}
    idle: idle
    targets: [{{protocol: apb4, prefix: s_apb}}]
    masters:
      - prefix: m_axi
        windows:
          - {{from: 0, size: 1 MiB, to: cluster0.sram}}
          - {{from: 1 MiB, size: 1 MiB, to: {to}}}
    interrupts: [{{port: irq, to: cluster0.tile0.tcp, source: 25}}]
""")
        return "--config=engine.yaml"

    return configure


THERE_AND_BACK = """
#include "word_dma.h"
static uint32_t copy(uint32_t to, uint32_t from) {
    const uint64_t dma = maia_unit_base(maia_plugin_unit(0, 6));
    maia_write32(dma + WORD_DMA_SOURCE, from);
    maia_write32(dma + WORD_DMA_DESTINATION, to);
    maia_write32(dma + WORD_DMA_BYTES, 400);
    maia_write32(dma + WORD_DMA_START, 1);
    maia_wait_for_events(MAIA_NEVER);
    const uint32_t status = maia_read32(dma + WORD_DMA_STATUS);
    maia_write32(dma + WORD_DMA_STATUS, 0);
    return status;
}
int main(void) {
    volatile uint32_t* sram = (uint32_t*)maia_sram_base(maia_cluster_unit(0, 0));
    maia_check_in(0);
    maia_sleep_us(1000);
    maia_wait_on(MAIA_IRQ_PLUGIN);
    for (unsigned i = 0; i < 100; ++i) sram[i] = i * i;
    const unsigned there = copy(0x100000, 0), back = copy(400, 0x100000);
    unsigned sum = 0;
    for (unsigned i = 100; i < 200; ++i) sum += sram[i];
    printf("status %u %u, sum %u\\n", there, back, sum);
    maia_sleep_us(1000000);
}
"""


@pytest.mark.parametrize("memory", ["xpu1.hbm2", "io1.sram"])
def test_a_master_reaches_other_dies_and_other_xpus(maia_vp, engine, tmp_path, memory):
    elf = build_firmware(tmp_path, "tcp", THERE_AND_BACK, f"-I{ROOT}/examples/plugins")
    options = [f"--firmware={TCP}={elf}", f"--console={TCP}=stdio", "--pass-on=sum"]
    run = maia_vp("boot", engine(memory), *options)
    assert f"status 2 2, sum {sum(i * i for i in range(100))}" in run.stdout


def test_describe_shows_a_new_block_at_its_address(maia_vp, engine):
    listing = maia_vp("describe", "xpu1.engine", engine("host")).stdout
    assert re.search(r"0x0*4006e000000000 .*xpu1.engine", listing)


def test_a_debugger_is_told_that_a_plug_in_cannot_go_backwards(debugged, engine):
    gdb = debugged("boot", engine("xpu1.hbm0")).gdb()
    assert "cannot go backwards: a plug-in" in gdb("stepi", "reverse-stepi")
