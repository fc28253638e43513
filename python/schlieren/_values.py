"""Turns what users give into the plain values that the library takes."""

import numbers
import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import CaseError

# The limit of a case file.
MAX_NESTING = 64
# So many numbers take some milliseconds to convert.
PART = 1 << 20


def plain(value: Any, key: str, source: str = "case", depth: int = 0) -> object:
    """Dicts, lists, numbers, text, and arrays of real numbers. A key with `None` is left out."""
    if depth > MAX_NESTING:
        raise fault(source, key, f"this is nested over {MAX_NESTING} deep, or contains itself")
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str | os.PathLike):
        return text(os.fsdecode(value), key, source)
    if isinstance(value, numbers.Integral) and not isinstance(value, np.timedelta64):
        if abs(int(value)) >> 127:
            raise fault(source, key, "the number is too large")
        return int(value)
    if isinstance(value, numbers.Real) and not isinstance(value, np.timedelta64):
        return float(value)
    if isinstance(value, Mapping):
        table = {name_of(name, key, source): own for name, own in value.items() if own is not None}
        return {
            name: plain(own, below(key, name), source, depth + 1) for name, own in table.items()
        }
    if isinstance(value, list | tuple | range):
        return [plain(own, f"{key}[{n}]", source, depth + 1) for n, own in enumerate(value)]
    if (columns := columns_of(value)) is not None:
        return {str(name): column(own, below(key, str(name)), source) for name, own in columns}
    array = as_array(value, key, source)
    if array.dtype.kind in "OUT" and (array.ndim or isinstance(value, np.ndarray)):
        return plain(array.tolist(), key, source, depth + 1)
    return reals(value if array.dtype.kind == "O" else array, key, source)


def columns_of(value: Any) -> list[tuple[object, Any]] | None:
    """The columns of a structured array, a data frame, an Arrow table or a `Table`."""
    if isinstance(value, np.ndarray):
        names = value.dtype.names
    else:
        names = getattr(value, "column_names", None) or getattr(value, "columns", None)
    return None if names is None else [(name, value[name]) for name in names]


def column(value: Any, key: str, source: str) -> object:
    """A column of text has no use, and only its name matters if the case ignores it."""
    array = as_array(value, key, source)
    if array.dtype.kind in "SUT" or (array.size and isinstance(array.flat[0], str)):
        return "a column of text"
    return reals(array, key, source)


def reals(value: Any, key: str, source: str = "") -> NDArray[Any]:
    """An array of any real numbers."""
    array = as_array(value, key, source)
    if array.dtype == object and all(isinstance(own, numbers.Real) for own in array.flat):
        return array.astype(float)
    if array.dtype.kind not in "biuf":
        found = f"an array of {array.dtype}" if array.ndim else repr(value)
        raise fault(source, key, f"expected real numbers, found {found:.80}")
    return array


def parts(array: NDArray[Any]) -> Iterator[NDArray[np.float64]]:
    """The numbers of an array in C's order, as `float64`. The library calls this."""
    if array.size <= PART:
        yield np.require(array, np.float64, ["C", "A"]).ravel()
    else:
        rows = max(1, PART * len(array) // array.size)
        for first in range(0, len(array), rows):
            yield from parts(array[first : first + rows] if rows > 1 else array[first])


def as_array(value: Any, key: str, source: str) -> NDArray[Any]:
    # Converting these would drop the unit or the mask.
    if hasattr(value, "to") and (hasattr(value, "unit") or hasattr(value, "units")):
        raise fault(source, key, 'give plain numbers in SI, or text with a unit such as "2 mm"')
    if isinstance(value, np.ma.MaskedArray) and np.any(value.mask):
        raise fault(source, key, "some of its values are masked; give them one with `filled`")
    try:
        return np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as cause:
        raise fault(source, key, f"this is no array: {cause}") from None


def text(value: str, key: str, source: str) -> str:
    try:
        return value.encode().decode()
    except UnicodeError:
        raise fault(source, key, "this text is not valid Unicode") from None


def name_of(name: object, key: str, source: str) -> str:
    """The labels of voxels are keys too."""
    if not isinstance(name, str | numbers.Integral):
        raise fault(source, key, f"a key is text or a whole number, not {name!r}")
    return text(str(name), key, source)


def below(key: str, name: str) -> str:
    return f"{key}.{name}" if key else name


def fault(source: str, key: str, cause: str) -> CaseError:
    is_of_case = source in ("case", "set")
    return CaseError(f"{f'{source} {key}'.strip()}: {cause}", key if is_of_case and key else None)


def changes(values: Mapping[str, Any] | None) -> dict[str, object]:
    """The value for each dotted key, or `None` to remove it."""
    if not isinstance(values, Mapping | None):
        raise fault("set", "", 'expected a dict such as {"flow.mach": 0.05}')
    named = {name_of(key, "", "set"): own for key, own in (values or {}).items()}
    return {key: None if own is None else plain(own, key, "set") for key, own in named.items()}


def count(value: Any, name: str, limit: int = 1 << 64) -> int:
    """A whole number, which may be written like `1e6`."""
    try:
        is_whole = isinstance(value, float) and value.is_integer()
        whole = int(value) if is_whole else operator.index(value)
    except TypeError:
        whole = -1
    if not 0 <= whole < limit:
        raise CaseError(f"`{name}` is a whole number from 0 to {limit - 1}, not {value!r}")
    return whole


def device_indices(device: int | Sequence[int] | str | None) -> list[int] | None:
    """No index stands for the default device, and `None` for all GPUs."""
    if isinstance(device, str):
        if device != "all":
            raise CaseError(f'`device` is an index, a list of them, or "all", not {device!r}')
        return None
    indices = [] if device is None else np.atleast_1d(device).tolist()
    return [count(index, "device", 1 << 32) for index in indices]
