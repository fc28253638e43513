"""The fields on a wall or on a body."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._optional import need
from .errors import suggestion


class Surface(Mapping[str, NDArray[Any]]):
    """A wall's polygons, and named fields in SI with a row for each polygon.

    `points` has the corners. `connectivity` lists the indices of each polygon's corners in turn,
    and `offsets` says where each polygon ends in that list. In 2D the polygons are segments.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        fields = dict(arrays)
        self.points = fields.pop("position")
        self.connectivity = fields.pop("connectivity")
        self.offsets = fields.pop("offsets")
        self._fields = {
            name: own[:, 0] if own.shape[1:] == (1,) else own for name, own in fields.items()
        }

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._fields:
            raise KeyError(f"the surface has no field `{name}`; {suggestion(name, self)}")
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    @property
    def centers(self) -> NDArray[np.float64]:
        """The mean of each polygon's corners."""
        sizes = np.diff(self.offsets, prepend=0)
        sums = np.add.reduceat(self.points[self.connectivity], self.offsets - sizes)
        return np.asarray(sums / sizes[:, None])

    def to_pyvista(self) -> Any:
        """A `pyvista.PolyData` with the fields as cell data."""
        pyvista = need("pyvista", "to_pyvista")
        sizes = np.diff(self.offsets, prepend=0)
        cells = np.insert(self.connectivity, self.offsets - sizes, sizes)
        mesh = pyvista.PolyData(self.points, **{"lines" if all(sizes == 2) else "faces": cells})
        mesh.cell_data.update(self._fields)
        return mesh

    def __repr__(self) -> str:
        return f"Surface({len(self.offsets)} polygons) of {', '.join(self)}"
