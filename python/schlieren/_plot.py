"""The pictures of `Result.plot`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._optional import need
from .errors import CaseError
from .grid import AXES, Grid, unit_of
from .table import Table

# Light falls off exponentially, so its colours span this many decades.
DECADES = 6
LOGARITHMIC = ("fluence_rate", "absorbed_power")
ARRIVAL_BINS = 200


def axes_or_new(ax: Any) -> Any:
    return need("matplotlib.pyplot", "plot").subplots(layout="constrained")[1] if ax is None else ax


def label(name: str) -> str:
    return f"{name} ({unit})" if (unit := unit_of(name)) else name


def field(
    name: str, grid: Grid, values: NDArray[Any], plane: dict[str, float], title: str, ax: Any
) -> Any:
    """A vector shows its magnitude. Gates and channels are summed."""
    axes = [own for own in grid.coordinates if own in AXES]
    if not axes or values.ndim < len(axes):
        raise CaseError(f"`{name}` is no field in space")
    if len(plane) > len(axes) - 2 or not set(plane) <= set(axes):
        wanted = "one of `x`, `y` and `z`" if len(axes) == 3 else "no further keyword in 2D"
        raise CaseError(f"`plot` takes {wanted}, and has got `{'`, `'.join(plane)}`")
    if values.ndim > len(axes):
        is_vector = len(grid.coordinates) == len(axes)
        values = np.linalg.norm(values, axis=-1) if is_vector else values.sum(axis=-1)
    if "solid" in grid and name != "solid":
        values = np.where(grid["solid"], np.nan, values)
    is_logarithmic = name in LOGARITHMIC and values.max() > 0
    if len(axes) == 3:
        across = next(iter(plane), min("yzx", key=lambda own: len(grid.coordinates[own])))
        k, centres = axes.index(across), grid.coordinates[across]
        brightest = np.unravel_index(np.argmax(values), values.shape)[k]
        usual = centres[brightest if is_logarithmic else len(centres) // 2]
        layer = np.abs(centres - plane.get(across, usual)).argmin()
        values, title = values.take(layer, k), f"{title}, {across} = {centres[layer]:.4g} m"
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
