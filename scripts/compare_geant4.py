#!/usr/bin/env python3
"""Runs the detectors in examples/validation/geant4, and compares their results with Geant4's.

Prints a table, and fails if a result is more than 4.5 standard deviations off. The rate is that of
the whole trace, with the summary but without a file of hits.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent.parent / "examples/validation/geant4"
# About 200 results are compared, so chance alone exceeds this in one run of 700.
MOST_DEVIATIONS = 4.5
# Geant4 lets 23 of a million photons leak in `pmt`, which no binomial error covers.
LEAKED_SHARE = 3e-5
# Where all photons take one path, the error of their mean time is only that of rounding.
ROUNDED_TIME = 1e-5

Results = dict[str, Any]


def run(binary: str, name: str, source: Results, photons: int) -> Results:
    lines = ["format = 1", f"gdml.file = {json.dumps(str(FOLDER / f'{name}.gdml'))}", "[light]"]
    lines += ["max_steps = 1_000_000", "output.hits = false", "[light.source.lamp]"]
    lines += [f"{key} = {json.dumps(own)}" for key, own in (source | {"photons": photons}).items()]
    with tempfile.TemporaryDirectory() as folder:
        case, out = Path(folder, "case.toml"), Path(folder, "results")
        case.write_text("\n".join(lines))
        done = subprocess.run([binary, "run", case, "--out", out], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        light: Results = json.loads((out / "summary.json").read_text())["light"]
        return light


def deviations(ours: Results, theirs: Results) -> list[float]:
    """Of the fates, of the photons that each volume detects, and of their mean time."""
    counts = [(own, theirs["fate"].get(fate, 0)) for fate, own in ours["fate"].items()]
    counts += [(ours["bodies"][name]["detected"], own) for name, own in theirs["detected"].items()]
    spread = 1 / ours["photons"] + 1 / theirs["photons"]
    found = []
    for own, other in counts:
        share = (own + other) / (ours["photons"] + theirs["photons"])
        error = math.sqrt(share * (1 - share) * spread) + LEAKED_SHARE / MOST_DEVIATIONS
        found.append((own / ours["photons"] - other / theirs["photons"]) / error)
    time = theirs["arrival_ns"]
    error = time["error"] * math.sqrt(spread * theirs["photons"]) + ROUNDED_TIME * time["mean"]
    return [*found, (ours["arrival_ns"]["mean"] - time["mean"]) / error]


def columns(ours: Results, theirs: Results) -> list[str]:
    """The light is that of the volume which detects most."""
    volume = max(theirs["detected"], key=theirs["detected"].get)
    share = theirs["detected"][volume] / theirs["photons"]
    spread = 1 / ours["photons"] + 1 / theirs["photons"]
    ratio = ours["bodies"][volume]["detected"] / ours["photons"] / share
    time = theirs["arrival_ns"]
    time_error = time["error"] * math.sqrt(spread * theirs["photons"]) / time["mean"]
    return [
        f"{ratio:.4f} ± {math.sqrt((1 - share) / share * spread):.4f}",
        f"{ours['arrival_ns']['mean'] / time['mean']:.4f} ± {time_error:.4f}",
        f"{max(map(abs, deviations(ours, theirs))):.1f}",
        f"{ours['photons_per_second'] / 1e6:,.1f}",
        f"{ours['photons_per_second'] / theirs['photons_per_second']:,.0f}",
    ]


def main() -> int:
    references = json.loads((FOLDER / "references.json").read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--cases", nargs="+", choices=list(references), default=list(references))
    parser.add_argument("--photons", type=float, default=1e8)
    arguments = parser.parse_args()

    print("| Case | Light | Mean time | Largest deviation, σ | M/s | Times Geant4's rate |")
    print("|---|--:|--:|--:|--:|--:|")
    worst = 0.0
    for name in arguments.cases:
        theirs = references[name]
        ours = run(arguments.binary, name, theirs["source"], int(arguments.photons))
        print(f"| `{name}` | {' | '.join(columns(ours, theirs))} |", flush=True)
        worst = max(worst, *map(abs, deviations(ours, theirs)))
    return int(worst > MOST_DEVIATIONS)


if __name__ == "__main__":
    sys.exit(main())
