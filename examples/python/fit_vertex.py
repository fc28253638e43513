"""Fits the position of a flash in a detector with `scipy.optimize`.

One scene serves every trial position. The likelihood of the observed charges comes from a Monte
Carlo run at each, and all runs have the same random numbers, which keeps it smooth.

    python fit_vertex.py [PHOTONS FOR EACH TRIAL]
"""

import sys

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

import schlieren

SENSORS = 80
FLASH_PHOTONS = 3000
TRUTH = np.array([0.35, -0.2, 0.15])


def detector() -> schlieren.Case:
    """Sensors on a Fibonacci sphere with a radius of 1.5 m, in a black tank of water."""
    n = np.arange(SENSORS)
    z, azimuth = 1 - (2 * n + 1) / SENSORS, np.pi * (3 - np.sqrt(5)) * n
    points = (
        1.5 * np.c_[np.sqrt(1 - z**2) * np.cos(azimuth), np.sqrt(1 - z**2) * np.sin(azimuth), z]
    )
    return {
        "material": {"water": {"refractive_index": 1.33, "rayleigh_length": "20 m"}},
        "surface": {"cathode": {"detect": 1}, "black": {"absorb": 1}},
        "body": {
            "tank": {
                "shape": {"type": "sphere", "center": [0, 0, 0], "radius": 2},
                "surface": "black",
            },
            "sensor": {
                "shape": {"type": "sphere", "center": [0, 0, 0], "radius": 0.2},
                "surface": "cathode",
                "placements": {"file": {"position": points}, "unit": "m"},
            },
        },
        "light": {
            "medium": "water",
            "output": {"hits": False},
            "source": {
                "flash": {
                    "type": "point",
                    "position": TRUTH,
                    "wavelength": "420 nm",
                    "photons": FLASH_PHOTONS,
                }
            },
        },
    }


def charges(result: schlieren.Result) -> NDArray[np.float64]:
    solids = result.solids
    return solids["detected"][solids["index"] >= 0].astype(float)


def fit(photons: int = 1_000_000) -> NDArray[np.float64]:
    simulation = schlieren.Simulation(detector())
    observed = charges(simulation.trace(seed=1))
    simulation.set({"light.source.flash.photons": photons})

    def negative_log_likelihood(position: NDArray[np.float64]) -> float:
        simulation.set({"light.source.flash.position": position})
        # Half a photon keeps the logarithm finite.
        expected = (charges(simulation.trace()) + 0.5) * FLASH_PHOTONS / photons
        return float(np.sum(expected - observed * np.log(expected)))

    options = {"initial_simplex": 0.3 * np.eye(4, 3), "xatol": 0.005, "fatol": 0.1}
    best = optimize.minimize(
        negative_log_likelihood, np.zeros(3), method="Nelder-Mead", options=options
    )
    print(f"fitted {best.x.round(3)} m in {best.nfev} runs; the flash was at {TRUTH} m")
    return np.asarray(best.x)


if __name__ == "__main__":
    fit(*map(int, sys.argv[1:]))
