"""Where a result has its arrays: in memory, or in the files of a folder.

Both stores know the arrays by the name of their file, so a result needs no other difference.
"""

import json
import zipfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol
from xml.etree import ElementTree

import numpy as np

from _schlieren import native

from . import _vtk
from .errors import CaseError

Arrays = dict[str, Any]
FIELDS = "fields.pvd"


class Store(Protocol):
    @property
    def summary(self) -> dict[str, Any]: ...
    def names(self) -> Iterable[str]: ...
    def read(self, name: str) -> Arrays: ...
    def frames(self) -> list[tuple[float, str]]: ...
    def report(self) -> str: ...


class Memory:
    # The place of the pictures in the report. The library escapes any `<` of the user's.
    PICTURES = "<!-- pictures -->"

    def __init__(self, figures: native.Figures, files: dict[str, Arrays]) -> None:
        self._figures, self._files = figures, files

    @cached_property
    def summary(self) -> dict[str, Any]:
        return dict(json.loads(self._figures.summary()))

    @cached_property
    def _report(self) -> str:
        return self._figures.report(self.PICTURES)

    def __getstate__(self) -> dict[str, object]:
        return {"summary": self.summary, "_report": self._report, "_files": self._files}

    def names(self) -> Iterable[str]:
        return self._files

    def read(self, name: str) -> Arrays:
        return self._files[name]

    def frames(self) -> list[tuple[float, str]]:
        """The time and the name of each state of the flow's fields."""
        return [(self.summary["flow"]["time"], FIELDS)] if FIELDS in self._files else []

    def report(self) -> str:
        return self._report


class Folder:
    """Each file is read when it is first needed."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._kept: dict[str, Arrays] = {}
        try:
            self._summary = (path / "summary.json").read_bytes()
            self.summary: dict[str, Any] = json.loads(self._summary)
            self.summary["case"]
        except FileNotFoundError:
            cause = "so it is no folder of results, or its run has not ended"
            raise CaseError(f"{path} has no summary.json, {cause}") from None
        except (OSError, ValueError, LookupError, TypeError) as cause:
            raise CaseError(f"cannot read {path / 'summary.json'}: {cause!r}") from None

    def names(self) -> Iterable[str]:
        self._require_same_run()
        paths = [*self._path.glob("*.*"), *self._path.glob("*/*.*")]
        names = (path.relative_to(self._path).as_posix() for path in sorted(paths))
        # The last surface of a series stands for it.
        return [
            n[:-3] + "vtp" if n.startswith("surfaces/") and n[-4:] == ".pvd" else n for n in names
        ]

    def read(self, name: str) -> Arrays:
        if name in self._kept:
            return self._kept[name]
        self._require_same_run()
        try:
            arrays = self._read(self._path / name)
        except (
            OSError,
            ValueError,
            LookupError,
            ElementTree.ParseError,
            zipfile.BadZipFile,
        ) as why:
            raise CaseError(f"cannot read {self._path / name}: {why}") from None
        # A series of fields may be larger than the memory.
        return arrays if name.startswith("fields/") else self._kept.setdefault(name, arrays)

    def frames(self) -> list[tuple[float, str]]:
        entries = _vtk.collection(self._path / FIELDS) if FIELDS in self.names() else []
        return [(time, path.relative_to(self._path).as_posix()) for time, path in entries]

    def report(self) -> str:
        self._require_same_run()
        return (self._path / "report.html").read_text(encoding="utf-8")

    def _require_same_run(self) -> None:
        summary = self._path / "summary.json"
        if not summary.exists() or summary.read_bytes() != self._summary:
            raise CaseError(f"{self._path} has been overwritten or removed since it was opened")

    def _read(self, path: Path) -> Arrays:
        match path.suffix:
            case ".npz":
                with np.load(path) as file:
                    return {name: file[name] for name in file if name != "format"}
            case ".csv":
                return read_csv(path)
            case ".parquet":
                return read_parquet(path)
            case ".pvd":
                return self._read(_vtk.collection(path)[-1][1])
            case ".vtp" if path == self._path / "tracks.vtp":
                return _vtk.tracks(path)
            case ".vtp":
                return _vtk.read(path)[1] if path.exists() else self._read(path.with_suffix(".pvd"))
            case ".vtu":
                return _vtk.read(path)[1]
        arrays = {name: own.astype(float, copy=False) for name, own in _vtk.image(path).items()}
        if len(self.summary["case"]["flow"]["size"]) == 3:
            return arrays
        # VTK has three axes and three components, even in 2D.
        del arrays["z"]
        planar = {name: own[:, :, 0] if own.ndim >= 3 else own for name, own in arrays.items()}
        return {name: own[..., :2] if own.ndim == 3 else own for name, own in planar.items()}


def read_csv(path: Path) -> Arrays:
    import pyarrow.csv

    kinds = {"body": "string", "channel": "int64", "index": "int64", "detected": "int64"}
    kinds["placement"] = "string"
    if path.name != "solids.csv" or path.parent.name in ("probes", "forces", "openings"):
        with path.open(encoding="utf-8") as file:
            kinds = dict.fromkeys(file.readline().strip().split(","), "float64")
    table = pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=kinds, null_values=[""]),
    )
    return {name: column_of(table[name], is_guarded=True) for name in table.column_names}


def read_parquet(path: Path) -> Arrays:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path, read_dictionary=["body"])
    return {name: column_of(table[name], is_guarded=False) for name in table.column_names}


def column_of(column: Any, is_guarded: bool) -> object:
    """In a CSV file, a `'` guards a name that a spreadsheet would take for a formula."""
    import pyarrow

    if pyarrow.types.is_integer(column.type) or pyarrow.types.is_floating(column.type):
        # Only a solid that is no channel has an empty cell, which is its index.
        return np.require(column.fill_null(-1).to_numpy(), requirements="W")
    coded = column.dictionary_encode().combine_chunks()
    names = [
        own[1:] if is_guarded and own[:1] == "'" and own[1:].lstrip()[:1] in tuple("=+-@") else own
        for own in coded.dictionary.to_pylist()
    ]
    return coded.indices.to_numpy(), names
