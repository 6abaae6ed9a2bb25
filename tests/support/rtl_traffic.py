"""Programs that exercise the DCP's synchronizer and DMA engine, and plug-ins that replace them."""

import json
import re
from pathlib import Path

from cross import build_elf
from tool import ROOT

PROGRAMS = ROOT / "tests/system/cosimulation"
ONE_XPU = ("--set", "xpus=1", "--timeout", "1s")

_COMMON_PORTS = {
    "clock": "clk",
    "reset": {"port": "rst_n", "active": "low"},
    "idle": "idle",
    "targets": [{"protocol": "apb4", "prefix": "apb_"}],
    "interrupts": [{"port": "irq"}],
}
PORTS = {
    "sync": {**_COMMON_PORTS, "pulses_out": [{"prefix": "wake_"}, {"prefix": "trace_"}]},
    "dma": {
        **_COMMON_PORTS,
        "masters": [{"prefix": "axi_", "user_is_context": True}],
        "pulses_in": [{"prefix": "wake_"}, {"prefix": "contexts_"}],
        "pulses_out": [{"prefix": "trace_"}],
    },
}


def build_traffic(folder: Path, name: str, **macros: int) -> Path:
    flags = [f"-I{PROGRAMS}", *(f"-D{macro}={value}" for macro, value in macros.items())]
    return build_elf(folder, (PROGRAMS / f"{name}.c").read_text(), f"{name}.c", flags)


def replacing(path: str, block: str, library: Path, **keys: object) -> tuple[str, str]:
    """The options for a plug-in that has the ports of our `block`."""
    plugin = {"library": str(library), "replaces": path, **PORTS[block], **keys}
    return "--set", f"plugins={json.dumps({'mine': plugin})}"


def compared(stderr: str) -> tuple[int, ...]:
    """How many register accesses, bytes written and changes of a wire lockstep has compared."""
    counts = re.search(r"no difference in (\d+) register \w+, (\d+) bytes \w+ and (\d+) ch", stderr)
    assert counts, stderr
    assert "not caught up" not in stderr, stderr
    return tuple(map(int, counts.groups()))
