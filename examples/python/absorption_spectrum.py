"""Finds the share of a beam that each tissue of a labelled volume absorbs, against wavelength.

The volume is skin with a blood vessel. Melanin, the skin's baseline and the reduced scattering
follow S. L. Jacques, Phys. Med. Biol. 58, R37 (2013). Blood has rounded values for whole
oxygenated blood, after S. Prahl's table of haemoglobin.

    python absorption_spectrum.py [PHOTONS AT EACH WAVELENGTH]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import schlieren

NANOMETRES = np.array([500, 520, 540, 560, 580, 600, 620, 660, 700])
ANISOTROPY = 0.9
# Coefficients per centimetre.
ABSORPTION = {
    "epidermis": 0.03 * 519 * (NANOMETRES / 500) ** -3.5,
    "dermis": 0.244 + 85.3 * np.exp(-(NANOMETRES - 154) / 66.2),
    "blood": np.array([112, 130, 285, 175, 268, 17, 5.0, 1.7, 1.6]),
}
REDUCED_SCATTERING = 46 * (NANOMETRES / 500) ** -1.42
CELL = 40e-6


def labels() -> NDArray[np.uint8]:
    """A cube of 2 mm, with the epidermis on top and a vessel along y."""
    x, _, z = (np.indices((50, 50, 50)) + 0.5) * CELL
    volume = np.where(z < 80e-6, 1, 2).astype(np.uint8)
    volume[np.hypot(x - 1e-3, z - 0.5e-3) < 0.15e-3] = 3
    return volume


def tissue(absorption: NDArray[np.float64]) -> schlieren.keys.Material:
    """An array of pairs is a table of wavelengths and values, here in metres."""
    wavelengths, scattering = NANOMETRES / 1e9, REDUCED_SCATTERING / (1 - ANISOTROPY)
    return {
        "refractive_index": 1.37,
        "absorption_length": np.c_[wavelengths, 0.01 / absorption],
        "scattering": {"length": np.c_[wavelengths, 0.01 / scattering], "g": ANISOTROPY},
    }


def skin(photons: int) -> schlieren.Case:
    tissues = {name: tissue(own) for name, own in ABSORPTION.items()}
    return {
        "material": {"air": {"refractive_index": 1}, **tissues},
        "body": {
            "skin": {
                "shape": {"type": "voxels", "file": labels(), "cell": CELL},
                "inside": {1: "epidermis", 2: "dermis", 3: "blood"},
            }
        },
        "light": {
            "medium": "air",
            "max_steps": 100_000,
            "source": {
                "laser": {
                    "type": "beam",
                    "position": [1e-3, 1e-3, -1e-4],
                    "direction": [0, 0, 1],
                    "radius": "0.3 mm",
                    "wavelength": "500 nm",
                    "photons": photons,
                }
            },
        },
    }


def spectrum(photons: int = 1_000_000) -> dict[str, list[float]]:
    simulation = schlieren.Simulation(skin(photons))
    shares: dict[str, list[float]] = {name: [] for name in ABSORPTION}
    for wavelength in NANOMETRES:
        simulation.set({"light.source.laser.wavelength": f"{wavelength} nm"})
        materials = simulation.trace().summary["light"]["materials"]
        for name, own in shares.items():
            own.append(materials[name]["absorbed"])
    figure, ax = plt.subplots(layout="constrained")
    for name, own in shares.items():
        ax.plot(NANOMETRES, own, "o-", label=name)
    ax.set(xlabel="wavelength (nm)", ylabel="share of the beam that is absorbed")
    ax.legend()
    figure.savefig("absorption_spectrum.png")
    print("see absorption_spectrum.png")
    return shares


if __name__ == "__main__":
    spectrum(*map(int, sys.argv[1:]))
