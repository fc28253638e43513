#!/usr/bin/env python3
"""Run the cases in examples/validation, and print each figure beside the published one.

They take a few minutes on a large GPU. Needs `cargo build --release`. Arguments after `--` go to
every run, as in `scripts/validate.py taylor_green -- --set flow.collision=cumulant`.
"""

import argparse
import csv
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

# What it is, the value found, the right value, and how far off it may be.
Figure = tuple[str, float, float, float]
# Takes a case and changes to it; returns the flow's summary and the rows of its series.
Runner = Callable[..., tuple[dict[str, Any], list[dict[str, float]]]]


def cylinder(run: Runner) -> Iterator[Figure]:
    body = run("cylinder_2d2")[0]["bodies"]["cylinder"]
    yield "largest cd", body["max"]["cd"], 3.22739, 0.015 * 3.22739
    yield "largest cl", body["max"]["cl"], 0.98657, 0.03 * 0.98657
    yield "St", body["strouhal"], 0.30184, 0.015 * 0.30184


def sphere(run: Runner) -> Iterator[Figure]:
    changes = [[], ["body.sphere.center=[6.025, 6.025, 6.025]"]]
    cd, shifted = (run("sphere_re100", *c)[0]["bodies"]["sphere"]["mean"]["cd"] for c in changes)
    yield "cd", cd, 1.09, 0.04 * 1.09
    yield "cd when shifted half a cell", shifted, cd, 0.01 * cd


def taylor_green(run: Runner) -> Iterator[Figure]:
    rows = run("taylor_green")[1]
    energy = [(row["time"], row["kinetic_energy"]) for row in rows]
    slopes = [
        ((e0 - e1) / (t1 - t0), (t0 + t1) / 2)
        for (t0, e0), (t1, e1) in zip(energy, energy[2:], strict=False)
    ]
    peak, time = max(slopes)
    yield "peak dissipation", peak, 0.0128575, 0.05 * 0.0128575
    yield "its time", time, 8.97, 0.4


def turbulent_sphere(run: Runner) -> Iterator[Figure]:
    for precision in ("f32", "f16"):
        flow = run("sphere_re1e5", f"flow.precision={precision}")[0]
        yield f"passes in {precision}", flow["time"] / 8, 10, 0.01


def long_channel(run: Runner) -> Iterator[Figure]:
    flow, rows = run("long_channel")
    inflow, outflow = (flow["faces"][face]["inflow"] for face in ("x_min", "x_max"))
    yield "outflow over inflow", -outflow / inflow, 1, 1e-3
    # The lattice's density is 1 + 3 p / (cell / time step)², and the cell is 1 m.
    drift = 3 * (rows[-1]["p"] - rows[len(rows) // 10]["p"]) * flow["time_step"] ** 2
    yield "drift of the mean density", drift, 0, 1e-6


CHECKS = {f.__name__: f for f in (cylinder, sphere, taylor_green, turbulent_sphere, long_channel)}


def main() -> int:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(CHECKS)}")
    parser.add_argument("--binary", default=ROOT / "target/release/schlieren")
    parser.add_argument("--out", type=Path, default=ROOT / "results/validation")
    arguments = parser.parse_args(sys.argv[1:split])
    if unknown := set(arguments.names) - set(CHECKS):
        parser.error(f"there is no check {', '.join(unknown)}")

    def run(case: str, *changes: str) -> tuple[dict[str, Any], list[dict[str, float]]]:
        out = arguments.out / case
        command = [arguments.binary, "run", ROOT / f"examples/validation/{case}.toml", "--out", out]
        command += ["--overwrite", *(f"--set={c}" for c in changes), *sys.argv[split + 1 :]]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            sys.exit(f"{case}: {done.stderr.splitlines()[-1]}")
        series = out / "series.csv"
        rows = csv.DictReader(series.read_text().splitlines() if series.exists() else [])
        flow = json.loads((out / "summary.json").read_text())["flow"]
        return flow, [{key: float(value) for key, value in row.items()} for row in rows]

    misses = 0
    for name in arguments.names or CHECKS:
        for what, found, right, within in CHECKS[name](run):
            holds = abs(found - right) <= within
            misses += not holds
            verdict = "holds" if holds else "MISSES"
            print(
                f"{name}: {what} {found:.6g}, against {right:.6g} ± {within:.2g}: {verdict}",
                flush=True,
            )
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
