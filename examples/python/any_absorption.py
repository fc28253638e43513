"""Finds a detector's signal at any absorption, from one run without absorption.

A photon that went the lengths L through tissues that absorb with the coefficients mu would have
arrived with the chance exp(-sum(mu L)). Weighting each hit with that is called white Monte Carlo.
Here the tissues are a layer of fat over muscle, and one run that absorbs checks the result.

    python any_absorption.py [PHOTONS]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import schlieren

FAT = 5.0  # its absorption coefficient, per metre
MUSCLE = np.linspace(5, 60, 12)


def limb(photons: int) -> schlieren.Case:
    def layer(name: str, top: float, bottom: float) -> schlieren.keys.Body:
        corners = [-0.03, -0.03, top], [0.03, 0.03, bottom]
        return {"shape": {"type": "box", "min": corners[0], "max": corners[1]}, "inside": name}

    return {
        "material": {
            "air": {"refractive_index": 1},
            "fat": {"refractive_index": 1.4, "scattering": {"length": "1 mm", "g": 0}},
            "muscle": {"refractive_index": 1.4, "scattering": {"length": "2 mm", "g": 0}},
        },
        "surface": {"diode": {"detect": 1}},
        "body": {
            "fat": layer("fat", 0, 0.003),
            "muscle": layer("muscle", 0.003, 0.02),
            "diode": {
                "shape": {"type": "box", "min": [0.007, -0.005, -0.001], "max": [0.017, 0.005, 0]},
                "surface": "diode",
            },
        },
        "light": {
            "medium": "air",
            "max_steps": 100_000,
            "output": {"paths": ["fat", "muscle"]},
            "source": {
                "laser": {
                    "type": "beam",
                    "position": [0, 0, -0.001],
                    "direction": [0, 0, 1],
                    "wavelength": "760 nm",
                    "photons": photons,
                }
            },
        },
    }


def compare(photons: int = 1_000_000) -> tuple[float, float]:
    """Returns the signal at one absorption, from the paths and from a run of its own."""
    simulation = schlieren.Simulation(limb(photons))
    hits = simulation.trace().hits
    depths = FAT * hits["path_fat"] + np.outer(MUSCLE, hits["path_muscle"])
    signals = np.exp(-depths).sum(axis=1) / photons

    lengths = {"fat": 1 / FAT, "muscle": 1 / MUSCLE[5]}
    simulation.set({f"material.{name}.absorption_length": own for name, own in lengths.items()})
    direct = len(simulation.trace().hits) / photons

    figure, ax = plt.subplots(layout="constrained")
    ax.plot(MUSCLE, signals, label="from the paths of one run")
    ax.plot(MUSCLE[5], direct, "o", label="a run with that absorption")
    ax.set(xlabel="absorption coefficient of the muscle (1/m)", ylabel="share that is detected")
    ax.legend()
    figure.savefig("any_absorption.png")
    print(f"{signals[5]:.5f} from the paths, and {direct:.5f} directly; see any_absorption.png")
    return float(signals[5]), direct


if __name__ == "__main__":
    compare(*map(int, sys.argv[1:]))
