"""A case on its devices, which a program advances, reads and changes."""

import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _schlieren import native

from . import _values
from ._observer import Observer
from ._recipe import CaseLike, Devices, PathLike, path_of, recipe
from ._store import Memory
from .errors import CaseError
from .events import Events
from .grid import AXES
from .result import Result
from .table import Table

# The golden ratio in 64 bits. Its multiples keep the seeds of calls apart from other cases' seeds.
SEED_STRIDE = 0x9E3779B97F4A7C15
LEVELS = 8


@dataclass(frozen=True)
class Force:
    """The force and the torque on a body, which in 2D are per metre of depth.

    `cd` and `cl` are `None` unless its `[flow.force]` has a reference speed and area. `power`
    is the shaft power of a body that has a `motion` or a `spin`.
    """

    force: NDArray[np.float64]
    torque: NDArray[np.float64]
    cd: float | None
    cl: float | None
    power: float | None = None


@dataclass(frozen=True)
class Level:
    """A level of the flow's grid. `index` selects its box in `Simulation.field` on that level."""

    cell: float
    index: tuple[slice, ...]
    fluid_cells: int


class Simulation:
    """A case that has been set up on its devices. All that it takes and gives is in SI.

    The arguments are those of `run`, but `resume` is the path of a checkpoint. Its light needs no
    source if the photons come from `propagate`. Calls from several threads take turns.
    """

    def __init__(
        self,
        case: CaseLike,
        *,
        set: Mapping[str, Any] | None = None,
        resume: PathLike | None = None,
        device: Devices = None,
        progress: bool | None = None,
        allow_kernels: bool = False,
    ) -> None:
        if isinstance(resume, bool):
            raise CaseError('`resume` is the path of a checkpoint, such as "out/checkpoint.bin"')
        plan = recipe(case, set, device, allow_kernels, awaits_photons=True)
        self._progress = progress
        self._calls = itertools.count()
        self._trace = object()
        self._seed: int | None = None
        with self._observer() as observer:
            self._engine = native.Engine(
                observer, plan, None if resume is None else path_of(resume)
            )
            self._title, self._facts = self._engine.describe(observer)

    def close(self) -> None:
        """Frees the devices' memory now, which otherwise happens when the simulation is dropped."""
        self._engine.close(self._observer())

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        # After Ctrl-C the work may still be ending, and closing would wait for it.
        if kind is not KeyboardInterrupt:
            self.close()

    def __repr__(self) -> str:
        facts = (f"  {label:16} {value}" for label, value in self._facts if label != "case")
        return "\n".join([f"Simulation of {self._title!r}", *facts])

    def __reduce__(self) -> str:
        raise TypeError("a simulation cannot be pickled or copied; pass its case, or `save` it")

    def set(self, changes: Mapping[str, Any]) -> None:
        """Gives dotted keys other values from now on. After a `CaseError` nothing has changed.

        The values of boundaries, `flow.acceleration` and `flow.stop` may change, and so may the
        keys in `light`, `material`, `surface` and `field`. `None` removes a key.
        """
        self._seed = None
        with self._observer() as observer:
            self._engine.set(observer, _values.changes(changes))

    def run(self) -> Result:
        """Advances the flow to its stop, traces the light, and returns the results of both."""
        self._trace = object()
        with self._observer() as observer:
            return Result(Memory(*self._engine.run(observer)))

    def summary(self) -> dict[str, Any]:
        """The figures of the flow as it is now and of the last trace, as in `summary.json`."""
        with self._observer() as observer:
            return dict(json.loads(self._engine.figures(observer).summary()))

    @property
    def steps(self) -> int:
        """The steps that the flow has taken."""
        return self._engine.clock(self._observer())[0]

    @property
    def time(self) -> float:
        """The simulated time."""
        return self._engine.clock(self._observer())[1]

    @property
    def time_step(self) -> float:
        """The time of one step."""
        return self._grid[0]

    @property
    def coordinates(self) -> dict[str, NDArray[np.float64]]:
        """The centres of the flow's cells along `x`, `y` and in 3D `z`."""
        return self.coordinates_on(0)

    def coordinates_on(self, level: int) -> dict[str, NDArray[np.float64]]:
        """The same for the cells that the whole domain would have on a finer level."""
        axes = self._engine.coordinates(self._observer(), level_number(level))
        return dict(zip(AXES, map(np.array, axes), strict=False))

    @property
    def levels(self) -> list[Level]:
        """The levels that run, from the coarsest on. A uniform grid has one."""
        levels = self._engine.levels(self._observer())
        return [Level(cell, tuple(map(slice, *corners)), fluid) for cell, corners, fluid in levels]

    @property
    def field_names(self) -> list[str]:
        """The names that `field` takes."""
        return list(self._grid[2])

    def advance(
        self,
        *,
        steps: int | None = None,
        time: float | str | None = None,
        until: float | str | None = None,
    ) -> None:
        """Advances the flow by some `steps`, by a `time`, `until` a time, or else to its stop.

        A time is in seconds or has a unit, and is rounded up to whole steps. It may lie beyond the
        case's stop. Advancing in several calls gives the same bits as advancing in one.
        """
        if sum(own is not None for own in (steps, time, until)) > 1:
            raise CaseError("give only one of `steps`, `time` and `until`")
        span = time if until is None else until
        with self._observer() as observer:
            if steps is not None:
                self._engine.step(observer, _values.count(steps, "steps"))
            else:
                self._engine.advance(observer, None if span is None else str(span), until is None)

    def field(self, name: str, index: Any = None, *, level: int = 0) -> NDArray[Any]:
        """A field indexed `[x, y]` or `[x, y, z]`, with a last axis for a vector's components.

        With an `index` of slices and integers, such as `np.s_[:, :, 10]`, only those cells are
        fetched. Where the mask `solid` is true, the values of other fields have no meaning.

        A refined grid is sampled at the cells that the whole domain would have on a `level`.
        """
        cells = [own << level_number(level) for own in self._grid[1]]
        corners, rest = box(() if index is None else index, cells)
        with self._observer() as observer:
            fetched = self._engine.field(observer, name, corners, level)
        try:
            values: NDArray[Any] = fetched[rest]
        except IndexError as cause:
            raise CaseError(f"the index does not suit `{name}`: {cause}") from None
        return values.astype(bool) if name == "solid" else values

    def set_field(self, name: str, values: ArrayLike) -> None:
        """Sets `velocity`, `pressure` or a scalar, from an array like `field`'s or one value.

        A new velocity or pressure puts the fluid at its local equilibrium. Its viscous stress takes
        some steps to return, and forces are wrong until then.
        """
        with self._observer() as observer:
            self._engine.set_field(observer, name, _values.reals(values, name))

    def probe(self, name: str) -> Table:
        """The present values at a point or a line of `[flow.probe]`, with a row for each point."""
        return Table(dict(self._engine.probe(self._observer(), name)))

    def force(self, body: str) -> Force:
        """The present force on a body."""
        force, torque, cd, cl, power = self._engine.force(self._observer(), body)
        return Force(np.array(force), np.array(torque), cd, cl, power)

    def result(self, *, fields: bool = True) -> Result:
        """The flow's results so far. With `fields=False` it has only the summary and the series."""
        with self._observer() as observer:
            fetch = self._engine.snapshot if fields else self._engine.series
            return Result(Memory(*fetch(observer)))

    def save(self, path: PathLike) -> None:
        """Writes a checkpoint of the flow, its time series and the boundary values from `set`.

        A case without flow needs `light.checkpoint`. Its last trace is saved, as far as that got,
        but not the hits.
        """
        with self._observer() as observer:
            self._engine.save(observer, path_of(path))

    def trace(self, *, seed: int | None = None) -> Result:
        """Traces the case's sources, through the flow as it is now.

        Without a `seed` each trace has the same random numbers, which keeps a fit smooth.
        """
        self._trace = object()
        with self._observer() as observer:
            own = None if seed is None else _values.count(seed, "seed")
            return Result(Memory(*self._engine.trace(observer, own)))

    def propagate(
        self, photons: Mapping[str, ArrayLike] | Any, *, seed: int | None = None
    ) -> Result:
        """Traces these photons in place of the case's sources.

        They are a dict of arrays or a data frame with `pos`, `dir` and `wavelength`, and perhaps
        `pol`, `time` and `event`. Without a `seed` each call has new random numbers.
        """
        self._trace = object()
        arrays = _values.plain(photons, "", "photons")
        with self._observer() as observer:
            return Result(Memory(*self._engine.propagate(observer, arrays, self._next_seed(seed))))

    def events(
        self, photons: Mapping[str, ArrayLike] | Any = None, *, seed: int | None = None
    ) -> Events:
        """Traces like `trace`, or with photons like `propagate`, and yields each event in turn."""
        self._trace = mark = object()
        arrays = None if photons is None else _values.plain(photons, "", "photons")
        own = None if photons is None and seed is None else self._next_seed(seed)
        with self._observer() as observer:
            self._engine.begin_events(observer, arrays, own)
        return Events(self._engine, self._progress, lambda: self._trace is mark)

    def distance_to_mesh(self, origins: ArrayLike, directions: ArrayLike) -> NDArray[np.float64]:
        """The distance along each ray to the nearest face of any body, or infinity.

        The last axis of both arrays holds x, y and z, and their other axes are broadcast.
        """
        rays = [_values.reals(origins, "origins"), _values.reals(directions, "directions")]
        try:
            if any(own.shape[-1:] != (3,) for own in rays):
                raise ValueError
            rays = list(np.broadcast_arrays(*rays))
        except ValueError:
            shapes = " and ".join(str(own.shape) for own in rays)
            raise CaseError(f"rays need shapes such as (n, 3) or (3,), not {shapes}") from None
        return self._engine.distance_to_mesh(self._observer(), *rays).reshape(rays[0].shape[:-1])

    @cached_property
    def _grid(self) -> tuple[float, list[int], list[str]]:
        return self._engine.grid(self._observer())

    def _observer(self) -> Observer:
        return Observer(self._progress)

    def _next_seed(self, seed: int | None) -> int:
        if seed is not None:
            return _values.count(seed, "seed")
        if self._seed is None:
            self._seed = self._engine.seed(self._observer())
        return (self._seed + SEED_STRIDE * next(self._calls)) % (1 << 64)


def level_number(level: int) -> int:
    if _values.count(level, "level") >= LEVELS:
        raise CaseError(f"a `level` is below {LEVELS}, not {level}")
    return int(level)


def box(index: Any, cells: list[int]) -> tuple[tuple[list[int], list[int]], tuple[Any, ...]]:
    """The corners of the cells that an index touches, and the same index into those cells."""
    parts = index if isinstance(index, tuple) else (index,)
    if not all(isinstance(own, slice | int | np.integer) for own in parts):
        raise CaseError("an index has a slice or an integer for each axis, as in `np.s_[:, 3]`")
    low, high, rest = [], [], list[Any]()
    for size, part in zip(cells, (*parts, *[slice(None)] * len(cells)), strict=False):
        try:
            chosen = range(size)[part]
            ends = (chosen, chosen) if isinstance(chosen, int) else (chosen[0], chosen[-1])
        except (IndexError, TypeError, ValueError):
            raise CaseError(f"the index {part!r} selects none of {size} cells") from None
        low.append(min(ends))
        high.append(max(ends) + 1)
        rest.append(0 if isinstance(chosen, int) else slice(None, None, chosen.step))
    return (low, high), (*rest, *parts[len(cells) :])
