"""The package's exceptions."""


class Error(Exception):
    """The base of all the others."""


class InputError(Error, ValueError):
    """A name, a value or a file was refused. A node that was running carries on."""


class TimeLimitError(Error, TimeoutError):
    """What was awaited did not come within the simulated time allowed. The node carries on."""


class ProgramError(Error):
    """A program halted, deadlocked, or did not give what it expects. The node carries on."""


class SimulatorError(Error):
    """The simulator is gone. `status` is its exit status, or minus the signal that ended it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])
