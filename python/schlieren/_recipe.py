"""The arguments that `run` and `Simulation` share."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from _schlieren import native

from . import _values
from .errors import CaseError
from .keys import Case

PathLike: TypeAlias = str | os.PathLike[str]
CaseLike: TypeAlias = Case | Mapping[str, Any] | PathLike
Devices: TypeAlias = int | Sequence[int] | str | None


def recipe(
    case: CaseLike,
    changes: Mapping[str, Any] | None,
    device: Devices,
    allow_kernels: bool,
    awaits_photons: bool,
) -> native.Recipe:
    if isinstance(case, str) and "\n" in case:
        raise CaseError("a case is a path or a dict; `tomllib.loads` makes a dict of TOML text")
    if not isinstance(case, Mapping | str | os.PathLike):
        raise CaseError(f"a case is a path or a dict, not a {type(case).__name__}")
    return native.Recipe(
        _values.plain(case, "") if isinstance(case, Mapping) else path_of(case),
        _values.changes(changes),
        _values.device_indices(device),
        bool(allow_kernels),
        awaits_photons,
    )


def path_of(path: PathLike) -> str:
    """No shell has expanded a `~`."""
    return os.path.expanduser(path)
