"""The fluid cells of a refined grid, which have several sizes."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._optional import need
from .errors import suggestion
from .grid import AXES, Grid


class Cells(Mapping[str, NDArray[Any]]):
    """Named fields in SI and `level`, with a row for each fluid cell of all levels.

    `centers` and `sizes` have a column for each axis. With a `flow.output.stride`, a row stands for
    a block of cells.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]], flow: Mapping[str, Any]) -> None:
        self._flow, dimensions = flow, len(flow["size"])
        self._points = arrays["position"]
        self._corners = arrays["connectivity"].reshape(-1, 2**dimensions)
        low, high = (self._points[self._corners[:, k], :dimensions] for k in (0, -1))
        self.centers, self.sizes = (low + high) / 2, high - low
        # VTK has three components, even in 2D.
        self._fields = {
            name: (own[:, :dimensions] if own.ndim == 2 else own).astype(float, copy=False)
            for name, own in arrays.items()
            if name not in ("position", "connectivity", "offsets", "types")
        }

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._fields:
            raise KeyError(f"the cells have no field `{name}`; {suggestion(name, self)}")
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return f"Cells({len(self.centers)}) of {', '.join(self)}"

    def to_grid(self) -> Grid:
        """The means over the fluid in each of the coarsest cells, and the mask `solid`."""
        flow = self._flow
        side = flow["cell"] * flow["output"].get("stride", 1)
        edges = [
            start + np.append(np.arange(0, length - flow["cell"] / 2, side), length)
            for start, length in zip(flow["origin"], flow["size"], strict=True)
        ]
        shape = [len(own) - 1 for own in edges]
        places = ((self.centers - flow["origin"]) // side).astype(int)
        index, volume = np.ravel_multi_index(tuple(places.T), shape), self.sizes.prod(axis=1)

        def total(values: NDArray[Any] | float) -> NDArray[Any]:
            return np.bincount(index, volume * values, np.prod(shape)).reshape(shape)

        fluid = total(1.0)

        def mean(values: NDArray[Any]) -> NDArray[Any]:
            if values.ndim == 2:
                return np.stack([mean(own) for own in values.T], axis=-1)
            return np.asarray(total(values) / np.where(fluid > 0, fluid, 1))

        whole = np.prod(np.meshgrid(*map(np.diff, edges), indexing="ij"), axis=0)
        means = {name: mean(own) for name, own in self._fields.items()}
        centers = ((own[1:] + own[:-1]) / 2 for own in edges)
        return Grid({**means, "solid": fluid < whole / 2}, dict(zip(AXES, centers, strict=False)))

    def to_pyvista(self) -> Any:
        """A `pyvista.UnstructuredGrid` with the fields as cell data, as in a run's VTK files."""
        pyvista = need("pyvista", "to_pyvista")
        is_planar = self._corners.shape[1] == 4
        kind = pyvista.CellType.PIXEL if is_planar else pyvista.CellType.VOXEL
        mesh = pyvista.UnstructuredGrid({kind: self._corners.astype(np.int64)}, self._points)
        for name, own in self._fields.items():
            is_short = is_planar and own.ndim == 2
            mesh.cell_data[name] = np.pad(own, [(0, 0), (0, 1)]) if is_short else own
        return mesh
