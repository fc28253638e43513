"""The exceptions and the warning."""

import difflib
from collections.abc import Iterable, Sequence


class Error(Exception):
    """The base of this package's exceptions.

    `key` is the dotted key of the case that is at fault, or `None` if no single key is.
    """

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


class CaseError(Error, ValueError):
    """The case, one of its files or arrays, or an argument is wrong."""


class DeviceError(Error, RuntimeError):
    """There is no usable device, the job does not fit in memory, or the driver has failed."""


class DivergedError(Error, ArithmeticError):
    """The flow or a scalar diverged at `step`, in the cell with the indices `cell`."""

    def __init__(
        self, message: str, key: str | None = None, step: int = 0, cell: Sequence[int] = ()
    ) -> None:
        super().__init__(message, key)
        self.step, self.cell = step, tuple(cell)


class CaseWarning(UserWarning):
    """A reason to doubt a result. The summary lists these too."""


def suggestion(name: object, known: Iterable[str]) -> str:
    """The end of a message about a name that is not among the known ones."""
    names = list(known)
    if close := difflib.get_close_matches(str(name), names, n=1, cutoff=0.7):
        return f"did you mean `{close[0]}`?"
    return f"the choices are `{'`, `'.join(names)}`" if names else "the case asks for none"
