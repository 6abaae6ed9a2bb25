"""A SystemRDL address map, reduced to what the templates need."""

from collections.abc import Iterator
from dataclasses import dataclass

from systemrdl.node import AddressableNode, AddrmapNode, FieldNode, RegfileNode, RegNode
from systemrdl.rdltypes.builtin_enums import OnWriteType
from systemrdl.rdltypes.user_enum import UserEnum


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def elements(node: AddressableNode) -> int:
    return node.n_elements if node.is_array else 1


@dataclass(frozen=True)
class Register:
    """A register or an array of them. An array of register files gives one for each member."""

    path: tuple[str, ...]
    offset: int
    count: int
    stride: int
    node: RegNode

    @property
    def name(self) -> str:
        return "_".join(self.path)

    @property
    def fields(self) -> list[FieldNode]:
        return list(self.node.fields())

    @property
    def reset(self) -> int:
        values = [(field.get_property("reset"), field.low) for field in self.fields]
        return sum(value << low for value, low in values if isinstance(value, int))

    @property
    def readable(self) -> int:
        return mask([field for field in self.fields if field.is_sw_readable])

    @property
    def writable(self) -> int:
        return mask([field for field in self.fields if field.is_sw_writable])

    @property
    def cleared_by_one(self) -> int:
        return mask([f for f in self.fields if f.get_property("onwrite") is OnWriteType.woclr])


def mask(fields: list[FieldNode]) -> int:
    return sum(((1 << field.width) - 1) << field.low for field in fields)


def registers(top: AddrmapNode) -> Iterator[Register]:
    for child in top.children():
        if isinstance(child, RegNode):
            stride = child.array_stride or child.size
            yield Register(
                (child.inst_name,), child.raw_address_offset, elements(child), stride, child
            )
        elif isinstance(child, RegfileNode):
            for member in child.registers():
                if member.is_array:
                    raise ValueError(f"{member.get_path()}: arrays do not nest in a register bank")
                yield Register(
                    (child.inst_name, member.inst_name),
                    child.raw_address_offset + member.raw_address_offset,
                    elements(child),
                    child.array_stride or child.size,
                    member,
                )


def enums(top: AddrmapNode) -> list[type[UserEnum]]:
    fields = [node for node in top.descendants() if isinstance(node, FieldNode)]
    return list(dict.fromkeys(filter(None, (field.get_property("encode") for field in fields))))


def struct_members(parent: AddressableNode, prefix: str) -> Iterator[str]:
    """The C declarations of a layout's members, with the gaps between them filled."""
    end = 0
    for child in parent.children():
        assert isinstance(child, AddressableNode)
        if child.raw_address_offset > end:
            yield f"uint8_t reserved_{end:02x}[{child.raw_address_offset - end}]"
        if isinstance(child, RegNode):
            kind = f"uint{child.size * 8}_t"
        else:
            kind = f"struct {prefix}_{child.orig_type_name}"
        yield f"{kind} {child.inst_name}" + (f"[{elements(child)}]" if child.is_array else "")
        end = child.raw_address_offset + child.total_size


def structs(top: AddrmapNode) -> dict[str, list[str]]:
    """The C structures of a layout, by name, each after those that it contains."""
    nested = [child for child in top.children() if isinstance(child, RegfileNode)]
    named: dict[str, AddressableNode] = {f"maia_{node.orig_type_name}": node for node in nested}
    named[top.inst_name] = top
    return {name: list(struct_members(node, "maia")) for name, node in named.items()}
