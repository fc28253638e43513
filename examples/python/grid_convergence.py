"""Measures the order of convergence on the Taylor-Green vortex, and plots it with matplotlib.

The Mach number falls with the cell (diffusive scaling), so that all errors are of second order.

    python grid_convergence.py [CELLS ALONG A SIDE]...
"""

import sys
from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np

import schlieren

VISCOSITY = 0.01
END = 0.5
PERIODIC: schlieren.keys.Face = {"type": "periodic"}
VORTEX: schlieren.Case = {
    "flow": {
        "size": [1, 1],
        "cell": 1 / 16,
        "viscosity": VISCOSITY,
        "speed": 1,
        "initial": {
            "velocity": ["sin(2*pi*x) * cos(2*pi*y)", "-cos(2*pi*x) * sin(2*pi*y)"],
            "pressure": "(cos(4*pi*x) + cos(4*pi*y)) / 4",
        },
        "faces": {"x_min": PERIODIC, "x_max": PERIODIC, "y_min": PERIODIC, "y_max": PERIODIC},
        "stop": {"time": END},
    }
}


def error(cells: int) -> float:
    """The L2 norm of the error in the velocity, relative to that of the exact solution."""
    result = schlieren.run(VORTEX, set={"flow.cell": 1 / cells, "flow.mach": 1.6 / cells})
    x, y = np.meshgrid(*(2 * np.pi * axis for axis in result.coordinates.values()), indexing="ij")
    decay = np.exp(-8 * np.pi**2 * VISCOSITY * result.summary["flow"]["time"])
    exact = decay * np.stack([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)], axis=-1)
    return float(np.linalg.norm(result.field("velocity") - exact) / np.linalg.norm(exact))


def study(sizes: Sequence[int]) -> float:
    cells, errors = np.array(sizes), np.array([error(size) for size in sizes])
    order = -np.polyfit(np.log(cells), np.log(errors), 1)[0]
    figure, ax = plt.subplots(layout="constrained")
    ax.loglog(cells, errors, "o", label=f"measured, of order {order:.2f}")
    ax.loglog(cells, errors[-1] * (cells[-1] / cells) ** 2, "--", label="second order")
    ax.set(xlabel="cells along a side", ylabel="relative error of the velocity")
    ax.legend()
    figure.savefig("grid_convergence.png")
    print(f"the order is {order:.2f}; see grid_convergence.png")
    return float(order)


if __name__ == "__main__":
    study([int(word) for word in sys.argv[1:]] or [16, 32, 64, 128])
