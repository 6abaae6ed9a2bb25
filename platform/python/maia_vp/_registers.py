"""A register of a running node, whole or by field."""

import operator

from ._errors import InputError
from ._simulator import Fields, Simulator


class Register:
    """What `Node.register` gives. A read has no side effects, and a write has all of them."""

    def __init__(self, simulator: Simulator, path: str) -> None:
        self._simulator = simulator
        self._path = path
        self._block, _, self._name = path.rpartition(".")
        if not self._block:
            raise InputError(f"{path!r} is not BLOCK.REGISTER, such as xpu0.watchdog.CONTROL")
        self._spec = self._access()

    def __repr__(self) -> str:
        return f"<Register {self._path}>"

    @property
    def fields(self) -> list[str]:
        """The names of its fields, from the lowest bit up."""
        return sorted(self._spec["fields"], key=self._spec["fields"].get)

    def read(self, field: str | None = None) -> int:
        """The whole register, or one field."""
        low, mask = self._bits(field)
        self._require("readable", mask, field)
        return int((self._access(read=True)["value"] & mask) >> low)

    def write(self, value: int | None = None, /, **fields: int) -> None:
        """Writes the whole register, or else the named fields together.

        Other fields keep their values, and those that are cleared by writing 1 stay set.
        """
        if (value is None) == (not fields):
            raise InputError(f"give {self._path} either a value or fields")
        changes: list[tuple[str | None, int]] = [*fields.items()]
        if value is not None:
            changes.append((None, value))
        word = changed = 0
        for field, number in changes:
            low, mask = self._bits(field)
            self._require("writable", mask, field)
            if not 0 <= operator.index(number) <= mask >> low:
                raise InputError(f"{self._title(field)} holds 0 to {mask >> low:#x}, not {number}")
            word |= operator.index(number) << low
            changed |= mask
        kept = self._spec["readable"] & self._spec["writable"]
        kept &= ~(changed | self._spec["cleared_by_one"])
        self._access(value=word | (self.read() & kept if kept else 0))

    def _access(self, **how: int) -> Fields:
        return self._simulator.ask("register", block=self._block, name=self._name, **how)[0]

    def _title(self, field: str | None) -> str:
        return f"{self._path}.{field}" if field else self._path

    def _bits(self, field: str | None) -> tuple[int, int]:
        """The lowest bit, and the mask."""
        if field is not None and field not in self.fields:
            raise InputError(f"{self._path} has no field {field!r}, only {', '.join(self.fields)}")
        low, width = self._spec["fields"][field] if field else (0, self._spec["bits"])
        return low, (2**width - 1) << low

    def _require(self, right: str, mask: int, field: str | None) -> None:
        if self._spec[right] & mask == 0:
            raise InputError(f"{self._title(field)} is not {right}")
