"""Shows the warnings and the progress of one call into the library."""

import sys
import warnings
from types import FrameType
from typing import Any

from .errors import CaseWarning

UNITS = {"flow": " steps", "light": " photons"}


class Observer:
    """`progress` says whether to show a bar. By default, terminals and notebooks get one."""

    def __init__(self, progress: bool | None = None) -> None:
        self._is_shown = progress
        self._bar: Any = None

    def __enter__(self) -> "Observer":
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def warn(self, text: str) -> None:
        self._close()
        # The warning is to point at the user's line.
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(text, CaseWarning, stacklevel=level)

    def progress(self, stage: str, done: int, total: int | None, rate: str) -> None:
        if self._is_shown is None:
            self._is_shown = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        if not self._is_shown:
            return
        if self._bar is None or self._bar.desc != stage:
            from tqdm import tqdm

            self._close()
            self._bar = tqdm(
                desc=stage,
                total=total,
                initial=done,
                unit=UNITS.get(stage, ""),
                unit_scale=True,
                leave=False,
                postfix=rate,
            )
        self._bar.total = total
        self._bar.set_postfix_str(rate, refresh=False)
        self._bar.update(done - self._bar.n)

    def _close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
