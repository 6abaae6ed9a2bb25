"""Registers and layouts as SystemVerilog's packed structures, highest bits first."""

from collections.abc import Iterable

from block import elements
from systemrdl.node import AddressableNode, AddrmapNode, FieldNode, RegNode
from systemrdl.rdltypes.user_enum import UserEnum

# SystemVerilog's own words that are likely names for a field. Such a name gains an underscore.
KEYWORDS = {"context", "event", "mailbox", "priority", "release", "semaphore", "type", "wait"}

# The lowest bit, the width and the declaration of a member.
Member = tuple[int, int, str]


def identifier(name: str) -> str:
    return name + "_" if name in KEYWORDS else name


def logic(width: int) -> str:
    return "logic" if width == 1 else f"logic [{width - 1}:0]"


def fill_gaps(members: Iterable[Member], width: int) -> list[str]:
    declarations = []
    end = 0
    for low, bits, declaration in [*sorted(members), (width, 0, "")]:
        if low > end:
            declarations.append(f"{logic(low - end)} reserved_{end}")
        declarations.append(declaration)
        end = low + bits
    return declarations[-2::-1]


def fields(register: RegNode) -> list[str]:
    members = [
        (field.low, field.width, f"{logic(field.width)} {identifier(field.inst_name)}")
        for field in register.fields()
    ]
    return fill_gaps(members, register.size * 8)


def enum_width(top: AddrmapNode, enum: type[UserEnum]) -> int:
    nodes = [node for node in top.descendants() if isinstance(node, FieldNode)]
    return next(node.width for node in nodes if node.get_property("encode") is enum)


def structs(top: AddrmapNode) -> dict[str, list[str]]:
    """The structures of a layout, by name, each after those that it contains."""
    found: dict[str, list[str]] = {}

    def member(node: AddressableNode) -> Member:
        array = f"[{elements(node) - 1}:0]" if node.is_array else ""
        if not isinstance(node, RegNode):
            kind = f"{add(node, str(node.orig_type_name))} {array}"
        elif [field.inst_name for field in node.fields()] == ["value"]:
            kind = f"logic {array}[{node.size * 8 - 1}:0]"
        else:
            found[f"{node.inst_name}_t"] = fields(node)
            kind = f"{node.inst_name}_t {array}"
        declaration = f"{kind.strip()} {identifier(node.inst_name)}"
        return node.raw_address_offset * 8, node.total_size * 8, declaration

    def add(node: AddressableNode, name: str) -> str:
        members = [member(each) for each in node.children() if isinstance(each, AddressableNode)]
        found[f"{name}_t"] = fill_gaps(members, node.size * 8)
        return f"{name}_t"

    add(top, top.inst_name.removeprefix("maia_"))
    return found
