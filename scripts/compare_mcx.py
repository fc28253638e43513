#!/usr/bin/env python3
"""Times MCX and MCX-CL on their benchmarks, and compares their absorption and noise with ours.

Needs `pip install numpy pmcx pmcxcl`. `schlieren bench light/cube light/shells light/skin` gives
our times. pmcx may compile for a minute when it is first used. pmcxcl brings its own OpenCL loader,
which finds a driver only by a file in `OCL_ICD_VENDORS`. With pocl it also needs
`LD_PRELOAD=libstdc++.so.6`.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
MODULES = {"mcx": "pmcx", "mcxcl": "pmcxcl"}
PARTS = ("times", "noise")
TIMED_RUNS = 3
SEEDS = range(1, 9)
NOISE_PHOTONS = 1_000_000
# The noise is compared in cells that at least this many photons cross, but not in more cells than
# its error needs.
LEAST_CROSSINGS = 10
MOST_CELLS = 250_000

Floats = NDArray[np.float32]
Labels = NDArray[np.uint8]


@dataclass
class Benchmark:
    photons: float
    labels: Labels
    cell_mm: float
    # For each label from 0: the absorption and scattering per mm, the anisotropy and the index.
    media: list[list[float]]
    # MCX's other settings, with lengths in cells.
    settings: dict[str, Any]
    # Our case file, and its changes for each form of the geometry.
    case: str
    forms: dict[str, list[str]]


def cube(reflects: bool) -> Benchmark:
    return Benchmark(
        photons=2e8,
        labels=np.ones((60, 60, 60), np.uint8),
        cell_mm=1,
        media=[[0, 0, 1, 1], [0.005, 1, 0.01, 1.37]],
        settings={"srcpos": [29, 29, 0], "isreflect": int(reflects), "tend": 5e-9},
        case="validation/cube60.toml",
        forms={"domain": [f"material.outside.refractive_index={1 if reflects else 1.37}"]},
    )


def as_voxels(cell: str, materials: str) -> str:
    shape = f'{{type="voxels", file="labels.npy", cell="{cell}"}}'
    return f"body={{tissue={{shape={shape}, inside={{{materials}}}}}}}"


def shells() -> Benchmark:
    distance = np.linalg.norm(np.indices((60, 60, 60)) - 29.5, axis=0)
    voxels = [
        as_voxels("1 mm", '1="scalp", 2="fluid", 3="grey", 4="core"'),
        'light.source.beam.position=["30 mm", "30.1 mm", "1 um"]',
    ]
    return Benchmark(
        photons=5e7,
        labels=(4 - np.digitize(distance, [10, 23, 25])).astype(np.uint8),
        cell_mm=1,
        media=[
            [0, 0, 1, 1],
            [0.02, 7, 0.89, 1.37],
            [0.004, 0.009, 0.89, 1.37],
            [0.02, 9, 0.89, 1.37],
            [0.05, 0, 1, 1.37],
        ],
        settings={"srcpos": [30, 30.1, 0], "isreflect": 1, "tend": 5e-9},
        case="validation/shells.toml",
        forms={"bodies": [], "voxels": voxels},
    )


def skin() -> Benchmark:
    y, z = np.indices((200, 200))
    layers = np.select([(y - 100) ** 2 + (z - 100) ** 2 < 400, z < 20, z < 32], [2, 1, 4], 3)
    disc = {"srctype": "disk", "srcpos": [100, 100, 19.8], "srcparam1": [60, 0, 0, 0]}
    return Benchmark(
        photons=5e7,
        labels=np.tile(layers.astype(np.uint8), (200, 1, 1)),
        cell_mm=0.005,
        media=[
            [1e-5, 0, 1, 1.37],
            [3.564e-5, 1, 1, 1.37],
            [23.0543, 9.3985, 0.9, 1.37],
            [0.0458496, 35.6541, 0.9, 1.37],
            [1.65724, 37.594, 0.9, 1.37],
        ],
        settings={**disc, "isreflect": 0, "tend": 5e-8},
        case="skin_vessel.toml",
        forms={
            "bodies": [],
            "voxels": [as_voxels("5 um", '2="blood", 3="dermis", 4="epidermis"')],
        },
    )


def theirs(code: str, device: int, bench: Benchmark, photons: int, seed: int) -> dict[str, Any]:
    result: dict[str, Any] = importlib.import_module(MODULES[code]).run(
        nphoton=photons,
        vol=bench.labels,
        unitinmm=bench.cell_mm,
        prop=bench.media,
        srcdir=[0, 0, 1],
        issrcfrom0=1,
        tstart=0,
        tstep=bench.settings["tend"],
        issavedet=0,
        outputtype="fluence",
        seed=seed,
        gpuid=device,
        **bench.settings,
    )
    return result


def ours(binary: str, bench: Benchmark, form: str, photons: int, seed: int) -> tuple[float, Floats]:
    """Return the absorbed fraction, and the fluence in MCX's 1/mm^2."""
    cells = list(bench.labels.shape)
    corner = [1e-3 * bench.cell_mm * count for count in cells]
    changes = [
        f"light.seed={seed}",
        f"light.source.beam.photons={photons}",
        f"light.grid={{from=[0, 0, 0], to={corner}, cells={cells}, absorbed=false}}",
        "light.output.pictures=false",
        *bench.forms[form],
    ]
    with tempfile.TemporaryDirectory() as name:
        case, out = Path(name, "case.toml"), Path(name, "out")
        case.write_text((EXAMPLES / bench.case).read_text())
        np.save(Path(name, "labels.npy"), bench.labels)
        options = [word for change in changes for word in ("--set", change)]
        command = [binary, "run", str(case), "--out", str(out), *options]
        run = subprocess.run(command, capture_output=True, text=True)
        if run.returncode:
            sys.exit(run.stderr)
        light = json.loads((out / "summary.json").read_text())["light"]
        fluence = np.load(out / "fluence.npz")["fluence_rate"] * 1e-6 / (light["power"] or 1)
        return light["weight"]["bulk_absorbed"], fluence.astype(np.float32)


def compare_times(arguments: argparse.Namespace, bench: Benchmark) -> list[str]:
    photons, lines = int(bench.photons * arguments.scale), []
    for code in arguments.codes:
        # The first run may include compilation.
        theirs(code, arguments.device, bench, 1000, 1)
        seeds = SEEDS[:TIMED_RUNS]
        stats = [theirs(code, arguments.device, bench, photons, seed)["stat"] for seed in seeds]
        rate = photons / 1e3 / np.median([stat["runtime"] for stat in stats])
        absorbed = np.mean([stat["energyabs"] / stat["energytot"] for stat in stats])
        lines.append(f"{code}: absorbed {absorbed:.5f}, {rate:.3g} M/s in its kernel")
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda form: ours(arguments.binary, bench, form, photons, 1), bench.forms)
        for form, (absorbed, _) in zip(bench.forms, runs, strict=True):
            lines.append(f"ours as {form}: absorbed {absorbed:.5f}")
    return lines


def variance_ratio(own: Floats, mcx: Floats) -> float:
    # Each cell counts alike.
    mean = (own.mean(0) + mcx.mean(0)) / 2
    noise = [(fluence.var(0) / mean**2).mean() for fluence in (own, mcx)]
    return float(noise[0] / noise[1])


def describe_noise(own: Floats, mcx: Floats, least_fluence: float) -> str:
    """The arrays are indexed by seed and cell."""
    lit = np.flatnonzero((own.mean(0) + mcx.mean(0)) / 2 > least_fluence)
    total = own.sum(dtype=float) / mcx.sum(dtype=float)
    if not len(lit):
        return f"fluence {total:.4f}, too few photons for the variance"
    cells = np.random.default_rng(1).choice(lit, min(len(lit), MOST_CELLS), replace=False)
    own, mcx = own[:, cells], mcx[:, cells]
    # The jackknife: each seed is left out in turn.
    kept = [np.arange(len(own)) != n for n in range(len(own))]
    error = np.std([variance_ratio(own[some], mcx[some]) for some in kept]) * np.sqrt(len(own) - 1)
    ratio = variance_ratio(own, mcx)
    return f"fluence {total:.4f}, variance {ratio:.3f} +- {error:.3f} in {len(cells)} cells"


def compare_noise(arguments: argparse.Namespace, bench: Benchmark) -> list[str]:
    photons = max(int(NOISE_PHOTONS * arguments.scale), 1000)
    least_fluence = LEAST_CROSSINGS / photons / bench.cell_mm**2
    # Our runs spend most of their time starting and writing, so they run side by side.
    with ThreadPoolExecutor(min(len(SEEDS), os.cpu_count() or 1)) as pool:
        runs = {
            form: [pool.submit(ours, arguments.binary, bench, form, photons, s) for s in SEEDS]
            for form in bench.forms
        }
        peers = {
            code: np.array(
                [theirs(code, arguments.device, bench, photons, s)["flux"].ravel() for s in SEEDS]
            )
            for code in arguments.codes
        }
    own = {form: np.array([run.result()[1].ravel() for run in runs[form]]) for form in runs}
    return [
        f"ours as {form} over {code}: {describe_noise(own[form], peers[code], least_fluence)}"
        for form in own
        for code in peers
    ]


def main() -> None:
    cases = {"cube60": cube(False), "cube60b": cube(True), "sphshells": shells()}
    cases["skinvessel"] = skin()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    for flag, choices in (("--codes", MODULES), ("--cases", cases), ("--parts", PARTS)):
        parser.add_argument(flag, nargs="+", choices=list(choices), default=list(choices))
    parser.add_argument("--device", type=int, default=1, help="as MCX and MCX-CL count them")
    parser.add_argument("--scale", type=float, default=1, help="a factor on all photon counts")
    parser.add_argument("--log", default=os.devnull, help="a file for the codes' own messages")
    arguments = parser.parse_args()

    # Both codes write their logs to the standard output, from C.
    report = os.fdopen(os.dup(1), "w", buffering=1)
    with open(arguments.log, "w") as log:
        os.dup2(log.fileno(), 1)
    for code in arguments.codes:
        device = importlib.import_module(MODULES[code]).gpuinfo()[arguments.device - 1]
        print(f"{code} runs on {device['name']}", file=report)
    for name in arguments.cases:
        for part in arguments.parts:
            compare = compare_times if part == "times" else compare_noise
            for line in compare(arguments, cases[name]):
                print(f"{name}, {line}", file=report)


if __name__ == "__main__":
    main()
