"""A table of results."""

from collections import namedtuple
from collections.abc import Iterator, Mapping
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ._optional import need
from .errors import suggestion

# A column of names is a pair: an index for each row, and the names.
Column = NDArray[Any] | tuple[NDArray[np.int32], list[str]]
SHOWN_ROWS = 8


class Table:
    """Named columns of one length, in SI.

    `table["time"]` is a NumPy array, `table[mask]` selects rows, and `len(table)` counts them.
    pandas, Polars, DuckDB and pyarrow take a table through Arrow's C interface, without a copy.
    """

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns = columns

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._columns)

    def keys(self) -> list[str]:
        """The names of the columns, so that `dict(table)` works."""
        return self.columns

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[Any]:
        """The rows, as named tuples."""
        row: Any = namedtuple("Row", self.columns, rename=True)  # type: ignore[misc]
        return map(row._make, zip(*(self[name] for name in self.columns), strict=True))

    def __len__(self) -> int:
        first = next(iter(self._columns.values()))
        return len(first[0] if isinstance(first, tuple) else first)

    @overload
    def __getitem__(self, which: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, which: slice | NDArray[Any] | list[int] | list[str]) -> "Table": ...
    @overload
    def __getitem__(self, which: int) -> Any: ...
    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, int | np.integer):
            return next(iter(self[[int(which)]]))
        if isinstance(which, str):
            own = self._column(which)
            return np.array(own[1], str)[own[0]] if isinstance(own, tuple) else own
        if isinstance(which, list) and which and all(isinstance(name, str) for name in which):
            return Table({name: self._column(name) for name in which})
        if not isinstance(which, slice) and np.ndim(which) != 1:
            raise TypeError("index a table with a name, a row, a slice, a mask or a list of rows")
        return Table(
            {
                name: (own[0][which], own[1]) if isinstance(own, tuple) else own[which]
                for name, own in self._columns.items()
            }
        )

    def _column(self, name: str) -> Column:
        if name not in self._columns:
            raise KeyError(f"there is no column `{name}`; {suggestion(name, self.columns)}")
        return self._columns[name]

    def to_arrow(self) -> Any:
        """A `pyarrow.Table` that shares this one's memory."""
        import pyarrow

        def array(own: Column) -> Any:
            if isinstance(own, tuple):
                return pyarrow.DictionaryArray.from_arrays(own[0], pyarrow.array(own[1], "string"))
            return pyarrow.array(own)

        return pyarrow.table({name: array(own) for name, own in self._columns.items()})

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __arrow_c_schema__(self) -> object:
        return self[:0].to_arrow().schema.__arrow_c_schema__()

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame` with a copy of the columns."""
        need("pandas", "to_pandas")
        return self.to_arrow().to_pandas()

    def to_numpy(self) -> NDArray[np.void]:
        """A structured array with a copy of the columns."""
        columns = {name: self[name] for name in self.columns}
        rows = np.empty(len(self), [(name, own.dtype) for name, own in columns.items()])
        for name, own in columns.items():
            rows[name] = own
        return rows

    def __repr__(self) -> str:
        head = self[:SHOWN_ROWS]
        cells = [
            [name, *(f"{own:.6g}" if isinstance(own, float) else str(own) for own in values)]
            for name, values in ((name, head[name].tolist()) for name in self.columns)
        ]
        aligned = [[cell.rjust(max(map(len, own))) for cell in own] for own in cells]
        rows = ["  ".join(row) for row in zip(*aligned, strict=True)]
        more = ["..."] * (len(self) > SHOWN_ROWS)
        return "\n".join([f"Table of {len(self)} rows", *rows, *more])
