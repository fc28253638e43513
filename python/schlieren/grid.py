"""Arrays on a grid, with their coordinates."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._optional import need
from .errors import CaseError, suggestion

AXES = ("x", "y", "z")
# The axes of a rectangle, and those of the directions.
OTHER_AXES = ("u", "v", "polar", "azimuth")
# A scalar has the unit that its case gives it.
UNITS = {
    **dict.fromkeys([*AXES, "u", "v", "wavelength", "sensitivity"], "m"),
    **dict.fromkeys(["polar", "azimuth"], "rad"),
    **dict.fromkeys(["velocity", "speed", "ux", "uy", "uz"], "m/s"),
    **dict.fromkeys(["pressure", "p", "wall_shear_stress"], "Pa"),
    "time": "s",
    "vorticity": "1/s",
    "q_criterion": "1/s^2",
    "kinetic_energy": "m^2/s^2",
    "enstrophy": "1/s^2",
    **dict.fromkeys(["fluence_rate", "irradiance"], "W/m^2"),
    "intensity": "W/sr",
    "absorbed_power": "W/m^3",
}


def unit_of(name: str) -> str | None:
    name = name.removesuffix("_error").removesuffix("_by_band")
    return UNITS.get(name.removeprefix("mean_").removeprefix("rms_"))


class Grid(Mapping[str, NDArray[Any]]):
    """Named arrays in SI that share their first axes, such as `[x, y, z]`.

    `coordinates` has the centres of the cells or bins along each axis, by its name and in order. A
    vector has a further axis for its components.
    """

    def __init__(
        self, arrays: Mapping[str, NDArray[Any]], coordinates: Mapping[str, NDArray[Any]]
    ) -> None:
        self._arrays = dict(arrays)
        self.coordinates = dict(coordinates)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            raise KeyError(f"there is no array `{name}`; {suggestion(name, self)}")
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def to_xarray(self) -> Any:
        """An `xarray.Dataset` that shares the arrays."""
        xarray = need("xarray", "to_xarray")

        def variable(name: str, axes: list[str], values: NDArray[Any]) -> Any:
            unit = unit_of(name.removesuffix("_edges"))
            return xarray.Variable(axes[: values.ndim], values, {"units": unit} if unit else {})

        axes = [*self.coordinates, "component"]
        coordinates = {name: variable(name, [name], own) for name, own in self.coordinates.items()}
        arrays = {
            name: variable(name, [name] if name.endswith("_edges") else axes, own)
            for name, own in self.items()
        }
        dataset = xarray.Dataset(arrays, coordinates)
        components = dataset.sizes.get("component")
        return dataset.assign_coords(component=list(AXES[:components])) if components else dataset

    def to_pyvista(self) -> Any:
        """A `pyvista.ImageData` with a point at each cell's centre, as in a run's VTK files."""
        pyvista = need("pyvista", "to_pyvista")
        axes = [self.coordinates[name] for name in AXES if name in self.coordinates]
        if not axes:
            raise CaseError("this grid has no axes in space; use `to_xarray`")
        full = [*axes, np.zeros(1)][:3]
        image = pyvista.ImageData(
            dimensions=[len(axis) for axis in full],
            origin=[axis[0] for axis in full],
            spacing=[np.ptp(axis) / (len(axis) - 1) if len(axis) > 1 else 1.0 for axis in full],
        )
        for name, own in self.items():
            if name.endswith("_edges"):
                continue
            # VTK has x varying fastest, and vectors of three components.
            order = [*range(len(axes))[::-1], *range(len(axes), own.ndim)]
            points = own.transpose(order).reshape(image.n_points, -1)
            if points.shape[1] == 2 and len(self.coordinates) == len(axes):
                points = np.pad(points, [(0, 0), (0, 1)])
            image.point_data[name] = points[:, 0] if points.shape[1] == 1 else points
        return image

    def __repr__(self) -> str:
        axes = ", ".join(f"{name}: {len(own)}" for name, own in self.coordinates.items())
        return f"Grid({axes}) of {', '.join(self)}"
