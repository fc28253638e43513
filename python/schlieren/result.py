"""The results of a run, wherever they are."""

import base64
import html
import importlib.util
import io
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from . import _plot
from ._store import FIELDS, Arrays, Memory, Store
from .cells import Cells
from .errors import CaseError, suggestion
from .grid import AXES, OTHER_AXES, Grid
from .surface import Surface
from .table import Table

T = TypeVar("T")


class Result:
    """What a run or a trace has given, in SI.

    It has the parts that the case asks for, and any other raises a `CaseError` that names the key.
    It holds no memory on a device, and can be pickled.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def summary(self) -> dict[str, Any]:
        """The figures, with the keys of `summary.json`."""
        return self._store.summary

    @property
    def warnings(self) -> list[str]:
        """The reasons to doubt the result."""
        return list(self.summary["warnings"])

    def field(self, name: str) -> NDArray[Any]:
        """An array of `fields` or of `fluence`, or `speed`, `ux`, `uy` or `uz` of a velocity."""
        return self._find(name)[1]

    @property
    def coordinates(self) -> dict[str, NDArray[Any]]:
        """The cell centres along each axis of `fields`, or without a flow of `fluence`."""
        return next(self._grids()).coordinates

    @property
    def fields(self) -> Grid:
        """The last of the flow's `flow.output.fields`, and the mask `solid`.

        A refined grid gives the means over its coarsest cells, and `cells` has all of it.
        """
        return self._flow_grid(self._read(FIELDS, "fields", "flow.output.fields"))

    @property
    def cells(self) -> Cells:
        """The last of those fields on every fluid cell of a refined grid."""
        if not self._is_refined():
            raise CaseError("this result has no refined grid; see `fields`", "flow.refine")
        return Cells(
            self._read(FIELDS, "fields", "flow.output.fields"), self.summary["case"]["flow"]
        )

    @property
    def times(self) -> NDArray[np.float64]:
        """The times that `fields_at` has. Only a folder holds more than the last."""
        return np.array([time for time, _ in self._store.frames()])

    def fields_at(self, time: float) -> Grid:
        """The flow's fields at the one of `times` that is nearest."""
        if not (frames := self._store.frames()):
            return self.fields
        nearest, name = min(frames, key=lambda own: abs(own[0] - time))
        # A single state counts for its time to within a percent.
        if not abs(nearest - time) <= np.diff(self.times).max(initial=nearest / 100):
            kept = f"from {frames[0][0]:.4g} s to {frames[-1][0]:.4g} s"
            raise CaseError(f"there are fields {kept}, and none near {time} s", "flow.output.every")
        return self._flow_grid(self._store.read(name))

    @property
    def probes(self) -> dict[str, Table]:
        """The time series of each point or line of `[flow.probe]`."""
        return named(self._store, "probes/", ".csv", Table)

    @property
    def slices(self) -> dict[str, Grid]:
        """The last fields on each slice of `[flow.probe]`."""
        return named(self._store, "probes/", ".pvd", flow_grid)

    @property
    def forces(self) -> dict[str, Table]:
        """The time series of each body of `[flow.force]`. The summary has their statistics."""
        return named(self._store, "forces/", ".csv", Table)

    @property
    def openings(self) -> dict[str, Table]:
        """The flow, the pressure and the mean scalars over time, for each `[flow.opening]`."""
        return named(self._store, "openings/", ".csv", Table)

    @property
    def series(self) -> Table:
        """The time series of the kinetic energy, the enstrophy and the means over the domain."""
        return Table(self._read("series.csv", "series", "flow.series"))

    @property
    def surfaces(self) -> dict[str, Surface]:
        """The last fields on each wall of `flow.output.surfaces`."""
        return named(self._store, "surfaces/", ".vtp", Surface)

    @property
    def tracers(self) -> Table:
        """The weight, the dose and the residence time of each tracer."""
        return Table(self._read("tracers.csv", "tracers", "flow.tracers"))

    @property
    def hits(self) -> Table:
        """A row for each detected photon, with its paths if `light.output.paths` lists any."""
        return Table(self._read("hits.parquet", "hits", "light.output.hits"))

    @property
    def channels(self) -> Table:
        """A row for each channel that was hit in each event."""
        return Table(self._read("channels.parquet", "channels", "light.daq"))

    @property
    def solids(self) -> Table:
        """A row for each placement of a body. One that cannot detect has the `index` -1."""
        return Table(self._read("solids.csv", "solids", "light"))

    @property
    def fluence(self) -> Grid:
        """The fluence rate and the absorbed power with their errors, indexed `[x, y, z, time]`.

        Without gates there is no axis for the time. With `light.bands`, the arrays whose names have
        `_by_band` end in an axis for the `wavelength`, here and in the next two.
        """
        return spatial_grid(self._read("fluence.npz", "fluence", "light.grid"))

    @property
    def irradiance(self) -> dict[str, Grid | Surface]:
        """Each `[light.irradiance]`: a rectangle indexed `[u, v]`, or the polygons of a body."""
        planes = named(self._store, "irradiance/", ".npz", spatial_grid)
        return Named({**planes, **named(self._store, "irradiance/", ".vtp", Surface)})

    @property
    def far_field(self) -> Grid:
        """The radiant `intensity` of the light that escapes, indexed `[polar, azimuth]`."""
        return spatial_grid(self._read("far_field.npz", "far field", "light.far_field"))

    @property
    def sensitivity(self) -> dict[str, Grid]:
        """The detected photons' mean path in each cell of each `[light.sensitivity]`."""
        return named(self._store, "sensitivity/", ".npz", spatial_grid)

    @property
    def bands(self) -> Table:
        """A row for each band of wavelengths, with what became of its light."""
        return Table(self._read("bands.csv", "bands", "light.bands"))

    @property
    def histogram(self) -> Grid:
        """The `counts`, indexed `[index, time, charge]`, the `hits` and the number of `events`."""
        arrays = self._read("histogram.npz", "histogram", "light.histogram")
        return Grid(arrays, {"index": np.arange(len(arrays["hits"])), **bin_centers(arrays)})

    @property
    def likelihood(self) -> Table:
        """A row for each channel. The summary has the negative log-likelihood."""
        return Table(self._read("likelihood.csv", "likelihood", "light.likelihood"))

    @property
    def light_map(self) -> Grid:
        """The `probability` of detection, indexed `[x, y, z, index]`."""
        grid = spatial_grid(self._read("light_map.npz", "light map", "light.map"))
        grid.coordinates["index"] = np.arange(grid["probability"].shape[-1])
        return grid

    @property
    def tracks(self) -> Table:
        """A row for each vertex of the photons of `[light.tracks]`."""
        return Table(self._read("tracks.vtp", "tracks", "light.tracks"))

    @property
    def cameras(self) -> dict[str, NDArray[Any]]:
        """The brightness that each `[light.camera]` sees at the end, indexed `[row, column]`."""
        known = self.summary["case"].get("light", {}).get("camera", {})
        return named(self._store, "cameras/", ".npz", lambda own: own["brightness"], known)

    def to_xarray(self) -> Any:
        """An `xarray.Dataset` of the first of `fields`, `fluence`, `light_map` and `histogram`."""
        return next(self._grids()).to_xarray()

    def to_pyvista(self) -> Any:
        """A `pyvista.ImageData` of the first of `fields`, `fluence` and `light_map`.

        A refined grid gives the `pyvista.UnstructuredGrid` of its `cells`.
        """
        has_cells = self._is_refined() and FIELDS in self._store.names()
        return (self.cells if has_cells else next(self._grids())).to_pyvista()

    def plot(self, name: str | None = None, *, ax: Any = None, **plane: float) -> Any:
        """Draws with matplotlib, and returns the axes.

        `name` is a field, a probe, a slice, a body with a force, a camera, an irradiance on a
        rectangle, a sensitivity, `far_field`, `series` or `hits`. By default it is the speed, the
        fluence rate or the arrival times. A keyword picks the nearest cell along its axis: `z=0.1`
        a plane, `time=1e-9` a gate, `wavelength=5e-7` a band and `index=3` a channel. Gates, bands
        and channels are otherwise summed.
        """
        name = name or self._usual_plot()
        tables = {**self.openings, **self.probes, **self.forces}
        if name in tables or name == "series":
            ax = _plot.series(tables[name] if name in tables else self.series, ax)
        elif name == "hits":
            ax = _plot.arrivals(self.hits, ax)
        elif name in self.cameras:
            ax = _plot.picture(self.cameras[name], ax)
        else:
            return self._plot_field(name, plane, ax)
        if plane:
            raise CaseError(f"`{name}` is no field, so it takes no `{next(iter(plane))}`")
        ax.set_title(f"{self._title()}: {name}", parse_math=False)
        return ax

    def report(self) -> str:
        """The page of `report.html`. In memory, its picture is that of `plot`."""
        page = self._store.report()
        if Memory.PICTURES not in page:
            return page
        picture = "<p>A run with <code>out</code> has pictures.</p>"
        if importlib.util.find_spec("matplotlib") and self._plots():
            from matplotlib.figure import Figure

            figure, data = Figure(layout="constrained"), io.BytesIO()
            self.plot(ax=figure.subplots())
            figure.savefig(data, format="png")
            picture = (
                f'<img src="data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}">'
            )
        return page.replace(Memory.PICTURES, picture)

    def _repr_html_(self) -> str:
        # A frame keeps the page's style apart from the notebook's.
        style = "width: 100%; height: 40em; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.report())}"></iframe>'

    def __repr__(self) -> str:
        return f"<Result of {self._title()!r}: {self.summary['status']}>"

    def _title(self) -> str:
        return str(self.summary["case"].get("title", "case"))

    def _is_refined(self) -> bool:
        return bool(self.summary["case"].get("flow", {}).get("refine"))

    def _flow_grid(self, arrays: Arrays) -> Grid:
        if self._is_refined():
            return Cells(arrays, self.summary["case"]["flow"]).to_grid()
        return flow_grid(arrays)

    def _read(self, file: str, what: str, key: str) -> Arrays:
        if file not in self._store.names():
            status = self.summary["status"]
            cause = f"; the run's status is `{status}`" if status != "done" else ""
            raise CaseError(f"this result has no {what}; see `{key}`{cause}", key)
        return self._store.read(file)

    def _grids(self) -> Iterator[Grid]:
        """One at a time, so that a folder's files are read only as far as they are needed."""
        files = {
            FIELDS: "fields",
            "fluence.npz": "fluence",
            "light_map.npz": "light_map",
            "histogram.npz": "histogram",
        }
        names = set(self._store.names())
        parts = [own for file, own in files.items() if file in names]
        usual = "fields" if "flow" in self.summary["case"] else "fluence"
        return (getattr(self, own) for own in parts or [usual])

    def _find(self, name: str) -> tuple[Grid, NDArray[Any]]:
        prefix = next((own for own in ("mean_", "rms_") if name.startswith(own)), "")
        part = name.removeprefix(prefix)
        for grid in self._grids():
            if name in grid:
                return grid, grid[name]
            if (velocity := grid.get(f"{prefix}velocity")) is not None:
                components = [f"u{axis}" for axis in grid.coordinates]
                if part == "speed":
                    return grid, np.linalg.norm(velocity, axis=-1)
                if part in components:
                    return grid, velocity[..., components.index(part)]
        kept = [own for grid in self._grids() for own in grid]
        if "flow" not in self.summary["case"]:
            raise CaseError(f"this result has no field `{name}`; {suggestion(name, kept)}")
        raise CaseError(
            f"this result has no field `{name}`. It keeps `{'`, `'.join(kept)}`; for others, "
            "list them in `flow.output.fields`",
            "flow.output.fields",
        )

    def _plot_field(self, name: str, plane: dict[str, float], ax: Any) -> Any:
        title = self._title()
        maps = {**self.irradiance, **self.sensitivity, **self.slices}
        if name in maps or name == "far_field":
            grid = maps[name] if name in maps else self.far_field
            if isinstance(grid, Surface):
                raise CaseError(f"`{name}` is on a body; draw its `to_pyvista()`")
            name, values = next(iter(grid.items()))
        else:
            grid, values = self._find(name)
        if "wavelength" in plane and f"{name}_by_band" in grid:
            values = grid[f"{name}_by_band"]
        if "solid" in grid and len(self.times):
            title += f"; t = {self.times[-1]:.4g} s"
        return _plot.field(name, grid, values, plane, title, ax)

    def _plots(self) -> list[str]:
        """What there is to draw, the most telling first."""
        names = set(self._store.names())
        fields = list(self.fields) if FIELDS in names else []
        return [
            *["speed"] * ("velocity" in fields),
            *[own for own in fields if own not in ("solid", "level")],
            *["fluence_rate"] * ("fluence.npz" in names),
            *[own for own, kind in self.irradiance.items() if isinstance(kind, Grid)],
            *self.sensitivity,
            *["far_field"] * ("far_field.npz" in names),
            *["probability"] * ("light_map.npz" in names),
            *["hits"] * ("hits.parquet" in names),
            *self.forces,
            *self.probes,
            *self.openings,
            *self.cameras,
        ]

    def _usual_plot(self) -> str:
        if not (names := self._plots()):
            raise CaseError("this result has no field, series or hit to plot")
        return names[0]


class Named(dict[str, T]):
    def __missing__(self, name: str) -> T:
        raise KeyError(f"there is no `{name}`; {suggestion(name, self)}")


def named(
    store: Store, folder: str, ending: str, make: Callable[[Arrays], T], known: Any = None
) -> dict[str, T]:
    """What the files in a folder hold, by the user's names. `known` may limit those."""
    files = [own for own in store.names() if own.startswith(folder) and own.endswith(ending)]
    names = {unquote(own[len(folder) : -len(ending)]): own for own in files}
    return Named(
        {n: make(store.read(own)) for n, own in names.items() if known is None or n in known}
    )


def bin_centers(arrays: Arrays) -> dict[str, NDArray[Any]]:
    edges = {name[: -len("_edges")]: own for name, own in arrays.items() if name.endswith("_edges")}
    return {name: (own[1:] + own[:-1]) / 2 for name, own in edges.items()}


def spatial_grid(arrays: Arrays) -> Grid:
    axes = {name: arrays[name] for name in AXES + OTHER_AXES if name in arrays}
    others = {name: own for name, own in arrays.items() if name not in axes}
    return Grid(others, {**axes, **bin_centers(others)})


def flow_grid(arrays: Arrays) -> Grid:
    axes = {name: arrays[name] for name in AXES if name in arrays}
    fields = {name: own for name, own in arrays.items() if name not in axes}
    return Grid({**fields, "solid": fields["solid"] != 0}, axes)
