"""Runs a whole case, and opens the folder of one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from _schlieren import native

from ._observer import Observer
from ._recipe import CaseLike, Devices, PathLike, path_of, recipe
from ._store import Folder, Memory
from .errors import CaseError
from .result import Result


def run(
    case: CaseLike,
    *,
    set: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    resume: bool = False,
    device: Devices = None,
    progress: bool | None = None,
    allow_kernels: bool = False,
) -> Result:
    """Advances the flow of a case to its stop, and then traces its light.

    Args:
        case: The path of a case file, or a dict with the same keys.
        set: Other values for dotted keys, as in `{"flow.mach": 0.05}`. `None` removes a key.
        out: A folder for the files that the command writes. Without it, nothing is written.
        overwrite: Whether to replace the results of an earlier run in that folder.
        resume: Whether to go on from the checkpoint in that folder.
        device: An index from `devices()`, a list of them, or "all". The default is the best GPU.
        progress: Whether to show a bar. By default, terminals and notebooks get one.
        allow_kernels: Whether to run the case's own OpenCL code, which is not checked.
    """
    plan = recipe(case, set, device, allow_kernels, awaits_photons=False)
    with Observer(progress) as observer:
        if out is not None:
            native.run_into(observer, plan, path_of(out), bool(overwrite), bool(resume))
            return open(out)
        if overwrite or resume:
            raise CaseError("`overwrite` and `resume` need a folder; give `out`")
        engine = native.Engine(observer, plan, None)
        try:
            return Result(Memory(*engine.run(observer)))
        finally:
            # The frame of an exception would keep the device's memory.
            del engine


def open(folder: PathLike) -> Result:
    """The results in the folder of a run. This needs no device, and reads a file only on demand."""
    result = Result(Folder(Path(path_of(folder))))
    if (status := result.summary.get("status")) != "done":
        times = result.times
        fields = f", and its last fields are those of t = {times[-1]:.4g} s" if len(times) else ""
        Observer().warn(f"the run in {folder} did not finish: its status is `{status}`{fields}")
    return result
