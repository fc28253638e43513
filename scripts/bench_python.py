#!/usr/bin/env python3
"""Time the installed Python package: its rates beside the command's, and its short calls.

`--small` shrinks the cases for a CPU.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tomllib

import schlieren

IS_SMALL = "--small" in sys.argv
CELLS = 32 if IS_SMALL else 256
PMTS = 10_000
RADIUS = 0.14 * PMTS**0.5

CAVITY = f"""
format = 1
[flow]
size = [1, 1, 1]
cell = {1 / CELLS}
viscosity = 0.01
speed = 1
stop.steps = {100 if IS_SMALL else 4000}
output = {{ fields = ["velocity"], pictures = [] }}
faces.x_min.type = "wall"
faces.x_max.type = "wall"
faces.y_min.type = "wall"
faces.y_max = {{ type = "wall", velocity = [1, 0, 0] }}
faces.z_min.type = "wall"
faces.z_max.type = "wall"
"""
DETECTOR = f"""
format = 1
material.water = {{ refractive_index = 1.33, absorption_length = 80, rayleigh_length = 120 }}
material.glass.refractive_index = 1.49
surface.black.absorb = 1
surface.cathode = {{ detect = 0.25, absorb = 0.55, reflect_specular = 0.2 }}
[body.tank]
shape = {{ type = "sphere", center = [0, 0, 0], radius = {RADIUS + 0.5} }}
segments = 200
surface = "black"
[body.pmt]
placements = {{ file = "PLACEMENTS", unit = "m" }}
[body.pmt.part.bulb]
shape = {{ type = "sphere", center = [0, 0, 0], radius = 0.101 }}
segments = 48
inside = "glass"
[body.pmt.part.cathode]
shape = {{ type = "sphere", center = [0, 0, 0], radius = 0.098 }}
segments = 48
surface = "cathode"
[light]
medium = "water"
output.pictures = false
[light.source.flash]
type = "point"
position = [0, 0, 0]
wavelength = "420 nm"
photons = {1e5 if IS_SMALL else 1e9}
"""


def fibonacci_sphere(count: int) -> Any:
    n = np.arange(count)
    z, azimuth = 1 - (2 * n + 1) / count, np.pi * (3 - 5**0.5) * n
    return np.c_[np.sqrt(1 - z * z) * np.cos(azimuth), np.sqrt(1 - z * z) * np.sin(azimuth), z]


def show_time(name: str, call: Callable[[], object], repeats: int) -> None:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        result = call()
        times.append(1e3 * (time.perf_counter() - start))
        del result
    print(f"{name:44} {statistics.median(times[1:]):8.2f} ms, the first {times[0]:.2f} ms")


def compare_rates(case: Path, part: str, key: str) -> None:
    """The two take turns, so that a drift of the machine affects both."""
    out, ours, theirs = case.with_suffix(""), [], []
    command = [sys.executable, "-m", "schlieren", "run", case, "--out", out, "--overwrite"]
    for _ in range(3):
        ours.append(schlieren.run(case, progress=False).summary[part][key])
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        theirs.append(json.loads((out / "summary.json").read_text())[part][key])
    python, usual = statistics.median(ours), statistics.median(theirs)
    print(f"{part} {key}: {python:.4g}, {100 * python / usual:.1f} % of the command's {usual:.4g}")


def time_flow(case: Path) -> None:
    with schlieren.Simulation(case) as flow:
        flow.advance(steps=10)
        show_time(f"velocity of {CELLS}^3 cells", lambda: flow.field("velocity"), 7)
        lid = {"flow.faces.y_max.velocity": [0.9, 0, 0]}
        show_time("a new velocity of a face", lambda: flow.set(lid), 7)


def time_light(case: Path) -> None:
    photons = {
        "pos": np.zeros((10_000, 3)),
        "dir": np.random.default_rng(0).normal(size=(10_000, 3)),
        "wavelength": np.full(10_000, 420e-9),
    }
    few = {"light.source.flash.photons": 10_000}
    with schlieren.Simulation(case, set=few) as light:
        show_time("10,000 photons to 10,000 PMTs", lambda: light.propagate(photons).hits, 200)
        show_time("a new source", lambda: light.set(few), 20)
    sphere = tomllib.loads(DETECTOR)
    del sphere["body"]["pmt"]
    sphere["surface"] = {"black": {"detect": 1}}
    with schlieren.Simulation(sphere, set=few) as light:
        show_time(
            "10,000 photons, most of them detected", lambda: light.propagate(photons).hits, 200
        )


def main() -> None:
    print(next(device.name for device in schlieren.devices() if device.is_default))
    with tempfile.TemporaryDirectory() as folder:
        cavity, detector = Path(folder, "cavity.toml"), Path(folder, "detector.toml")
        np.savez(Path(folder, "pmts.npz"), position=RADIUS * fibonacci_sphere(PMTS))
        cavity.write_text(CAVITY)
        detector.write_text(DETECTOR.replace("PLACEMENTS", "pmts.npz"))
        time_light(detector)
        time_flow(cavity)
        compare_rates(cavity, "flow", "mlups")
        compare_rates(detector, "light", "photons_per_second")


if __name__ == "__main__":
    main()
