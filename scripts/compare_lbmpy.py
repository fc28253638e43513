#!/usr/bin/env python3
"""Time lbmpy's generated CPU kernel and schlieren on the same cores, in one run.

Both advance D3Q19 with BGK in single precision on 256^3 cells. lbmpy gets its vectoriser and
OpenMP, is spared the flags and the periodic exchange, and is timed with two arrays and in place.

Needs `pip install lbmpy py-cpuinfo`, a C++ compiler, and `cargo build --release`.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
import pystencils
from lbmpy import LBMConfig, LBMOptimisation, LBStencil, Method, Stencil, create_lb_update_rule
from lbmpy.advanced_streaming import Timestep

SIDE = 256
STEPS = 4
TIMED_RUNS = 7
BENCHMARK = "flow/in-place/f32"


def time_lbmpy(pattern: str) -> float:
    """Return the median MLUP/s of one streaming pattern: `pull` (two arrays) or `aa` (one)."""
    stencil = LBStencil(Stencil.D3Q19)
    names = ["source"] if pattern == "aa" else ["source", "target"]
    data = pystencils.create_data_handling((SIDE,) * 3)
    fields = [
        data.add_array(name, stencil.Q, dtype=np.float32, layout="fzyx", alignment=64)
        for name in names
    ]
    arrays = [data.cpu_arrays[name] for name in names]
    for array in arrays:
        array[...] = 1e-3 * np.sin(np.arange(SIDE + 2))[:, None, None, None]

    config = pystencils.CreateKernelConfig(
        target=pystencils.Target.CurrentCPU, default_dtype="float32", ghost_layers=1
    )
    config.cpu.openmp.enable = True
    config.cpu.openmp.num_threads = len(os.sched_getaffinity(0))
    config.cpu.vectorize.enable = True
    config.cpu.vectorize.assume_inner_stride_one = True
    optimisation = LBMOptimisation(
        symbolic_field=fields[0], symbolic_temporary_field=fields[-1], cse_global=True
    )
    kernels = []
    for parity in (Timestep.EVEN, Timestep.ODD) if pattern == "aa" else (Timestep.BOTH,) * 2:
        method = LBMConfig(
            stencil, Method.SRT, relaxation_rate=1.25, streaming_pattern=pattern, timestep=parity
        )
        rule = create_lb_update_rule(lbm_config=method, lbm_optimisation=optimisation)
        kernels.append(pystencils.create_kernel(rule, config).compile())

    def run() -> float:
        start = time.perf_counter()
        for step in range(STEPS):
            kernels[step % 2](**dict(zip(names, arrays, strict=True)))
            arrays.reverse()
        return SIDE**3 * STEPS / (time.perf_counter() - start) / 1e6

    run()
    speed = statistics.median(run() for _ in range(TIMED_RUNS))
    if not np.isfinite(arrays[0]).all():
        raise SystemExit(f"lbmpy's {pattern} kernel diverged")
    return speed


def time_schlieren(binary: Path) -> float:
    """Return the MLUP/s of `schlieren bench` on the first CPU device."""
    devices = subprocess.check_output([binary, "devices"], text=True).splitlines()
    cpus = [line.split(":")[0] for line in devices if "(CPU," in line]
    if not cpus:
        raise SystemExit("there is no OpenCL device on the CPU; install pocl")
    figures = subprocess.check_output([binary, "bench", BENCHMARK, "--json", "--device", cpus[0]])
    return float(json.loads(figures)[0]["value"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parent.parent / "target" / "release" / "schlieren"
    parser.add_argument("binary", type=Path, nargs="?", default=built)
    ours = time_schlieren(parser.parse_args().binary)
    theirs = {pattern: time_lbmpy(pattern) for pattern in ("pull", "aa")}
    print(f"schlieren {BENCHMARK}: {ours:.0f} MLUP/s")
    for pattern, speed in theirs.items():
        print(f"lbmpy {pattern}: {speed:.0f} MLUP/s; schlieren is {ours / speed:.2f} times as fast")


if __name__ == "__main__":
    main()
