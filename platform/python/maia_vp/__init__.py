"""Drives maia-vp from Python. Start with `Node`; python.md in the manual has the rest."""

from ._errors import Error, InputError, ProgramError, SimulatorError, TimeLimitError
from ._node import Node
from ._registers import Register
from ._values import ConsoleLine, ProgramReport

__all__ = [
    "ConsoleLine",
    "Error",
    "InputError",
    "Node",
    "ProgramError",
    "ProgramReport",
    "Register",
    "SimulatorError",
    "TimeLimitError",
]
