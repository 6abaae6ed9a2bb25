"""Generates C headers, C++ banks, SystemVerilog packages and reference pages from SystemRDL.

usage: export.py INCLUDE_DIR DOCS_DIR COMMON.rdl BLOCK.rdl...

PeakRDL writes the field masks and the pages. The templates beside this file add the offsets, the
enumerations, the structures of layouts, the banks and the packages.
"""

import sys
import tempfile
from pathlib import Path

import block
import jinja2
import packed
from peakrdl_cheader.exporter import CHeaderExporter
from peakrdl_markdown import MarkdownExporter
from systemrdl.compiler import RDLCompiler
from systemrdl.messages import RDLCompileError
from systemrdl.node import AddrmapNode

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.filters |= {"camel": block.camel_case, "hex": hex}
TEMPLATES.globals["packed"] = packed
LICENCE = "/* SPDX-License-Identifier: GPL-2.0 OR MIT */\n"


def update(path: Path, text: str) -> None:
    """Leaves an unchanged file alone, so that what includes it is not compiled again."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def field_masks(top: AddrmapNode, name: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        header = Path(folder, f"maia_{name}_fields.h")
        CHeaderExporter().export(top, str(header), reuse_typedefs=False)
        return LICENCE + header.read_text()


def export(top: AddrmapNode, name: str, include: Path, docs: Path) -> None:
    layout = top.get_property("layout")
    values = {
        "name": name,
        "top": top,
        "enums": block.enums(top),
        "registers": [] if layout else list(block.registers(top)),
        "structs": block.structs(top) if layout else {},
    }

    def render(template: str) -> str:
        return TEMPLATES.get_template(template).render(values)

    update(include / "maia/regs" / f"{name}_fields.h", field_masks(top, name))
    update(include / "maia/regs" / f"{name}.h", LICENCE + render("offsets.h.jinja"))
    update(include / "rtl" / f"maia_{name}_pkg.sv", render("package.sv.jinja"))
    if not layout:
        update(include / "regs" / f"{name}.hpp", render("bank.hpp.jinja"))
    MarkdownExporter().export(top, str(docs / f"{name}.md"))


def main() -> None:
    include, docs, common, *blocks = map(Path, sys.argv[1:])
    compiler = RDLCompiler()
    try:
        for source in [common, *blocks]:
            compiler.compile_file(str(source))
        for source in blocks:
            export(compiler.elaborate(f"maia_{source.stem}").top, source.stem, include, docs)
    except RDLCompileError:
        sys.exit(1)  # The compiler has already said why.


if __name__ == "__main__":
    main()
