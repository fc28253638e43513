"""The pictures of `Result.plot`."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._optional import need
from .errors import CaseError
from .grid import AXES, OTHER_AXES, Grid, unit_of
from .table import Table

# Light falls off exponentially, so its colours span this many decades.
DECADES = 6
LOGARITHMIC = ("fluence_rate", "absorbed_power", "sensitivity")
ARRIVAL_BINS = 200


def axes_or_new(ax: Any) -> Any:
    return need("matplotlib.pyplot", "plot").subplots(layout="constrained")[1] if ax is None else ax


def label(name: str) -> str:
    return f"{name} ({unit})" if (unit := unit_of(name)) else name


def nearest(grid: Grid, axis: str, at: float) -> int:
    centres = grid.coordinates[axis]
    cell = centres[1] - centres[0] if len(centres) > 1 else np.inf
    if not isinstance(at, numbers.Real) or not np.abs(centres - at).min() <= cell:
        span = f"from {centres[0]:.9g} to {centres[-1]:.9g}"
        raise CaseError(f"`{axis}` is a number in SI {span}, not {at!r}")
    return int(np.abs(centres - at).argmin())


def field(
    name: str, grid: Grid, values: NDArray[Any], plane: dict[str, float], title: str, ax: Any
) -> Any:
    """A vector shows its magnitude."""
    axes = [own for own in grid.coordinates if own in AXES + OTHER_AXES]
    if not axes or values.ndim < len(axes):
        raise CaseError(f"`{name}` is no field in space")
    further = [own for own in grid.coordinates if own not in axes][: values.ndim - len(axes)]
    choices = further + axes * (len(axes) == 3)
    if not set(plane) <= set(choices) or len(set(plane) & set(axes)) > 1:
        wanted = f"one plane, and the keywords `{'`, `'.join(choices)}`" if choices else "no plane"
        raise CaseError(f"this plot takes {wanted}, and has got `{'`, `'.join(plane)}`")
    for own in reversed(further):
        values = values[..., nearest(grid, own, plane[own])] if own in plane else values.sum(-1)
    if values.ndim > len(axes):
        values = np.linalg.norm(values, axis=-1)
    if "solid" in grid and name != "solid":
        values = np.where(grid["solid"], np.nan, values)
    is_logarithmic = name.removesuffix("_by_band") in LOGARITHMIC and values.max() > 0
    if len(axes) == 3:
        thinnest = min("yzx", key=lambda own: len(grid.coordinates[own]))
        across = next((own for own in plane if own in axes), thinnest)
        k, centres = axes.index(across), grid.coordinates[across]
        brightest = int(np.unravel_index(np.argmax(values), values.shape)[k])
        usual = brightest if is_logarithmic else len(centres) // 2
        layer = nearest(grid, across, plane[across]) if across in plane else usual
        values, title = values.take(layer, k), f"{title}, {across} = {centres[layer]:.9g} m"
        axes.remove(across)

    ax, options = axes_or_new(ax), {}
    if is_logarithmic and (top := values.max()) > 0:
        least = max(values[values > 0].min(), top / 10**DECADES)
        options = {"norm": need("matplotlib.colors", "plot").LogNorm(least, top)}
    elif values.dtype != bool and (values < 0).any() and (values > 0).any():
        options = {"norm": need("matplotlib.colors", "plot").CenteredNorm(), "cmap": "RdBu_r"}
    spans = [grid.coordinates[own] for own in axes]
    halves = [(own[1] - own[0]) / 2 if len(own) > 1 else 0.5 for own in spans]
    ends = [end for n, own in enumerate(spans) for end in (own[0] - halves[n], own[-1] + halves[n])]
    aspect = "equal" if min(values.shape) > 1 else "auto"
    image = ax.imshow(values.T, origin="lower", extent=ends, aspect=aspect, **options)
    is_wide = ends[1] - ends[0] > 2 * (ends[3] - ends[2])
    ax.figure.colorbar(image, ax=ax, label=label(name), location="bottom" if is_wide else "right")
    ax.set(xlabel=label(axes[0]), ylabel=label(axes[1]))
    # Far from the origin the labels are long.
    ax.locator_params(axis="x", nbins=5)
    ax.set_title(title, parse_math=False)
    return ax


def series(table: Table, ax: Any) -> Any:
    """A force shows its coefficients or components, and a probe its velocity.

    A line shows its last profile, and all others their history.
    """
    ax, times = axes_or_new(ax), table["time"]
    groups = [["kinetic_energy"], ["cd", "cl"], ["fx", "fy", "fz"], ["ux", "uy", "uz"]]
    shown = next(own for group in groups if (own := [name for name in group if name in table]))
    last, along = table[times == times.max(initial=0)], "time"
    if len(last) > 1:
        table, along = last, max((n for n in AXES if n in last), key=lambda n: np.ptp(last[n]))
    for name in shown:
        ax.plot(table[along], table[name], marker="o" if len(table) == 1 else "", label=label(name))
    ax.set_xlabel(label(along))
    ax.legend()
    return ax


def arrivals(hits: Table, ax: Any) -> Any:
    ax = axes_or_new(ax)
    ax.stairs(*np.histogram(1e9 * hits["time"].astype(float), ARRIVAL_BINS))
    ax.set(xlabel="arrival time (ns)", ylabel="detected photons")
    ax.set_yscale("log" if len(hits) else "linear")
    return ax


def picture(brightness: NDArray[Any], ax: Any) -> Any:
    ax = axes_or_new(ax)
    ax.imshow(brightness, cmap="gray")
    ax.set_axis_off()
    return ax
