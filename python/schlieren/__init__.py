"""Lattice Boltzmann flow and photon Monte Carlo on any OpenCL device.

`run` runs a case and returns its `Result`. A `Simulation` is a case that your program advances and
changes. `open` reads a folder of results. A case is a TOML file, or a dict with the same keys.
"""

import atexit

from _schlieren import native

from . import keys
from .cells import Cells
from .device import Device, devices
from .errors import CaseError, CaseWarning, DeviceError, DivergedError, Error
from .events import Event, Events
from .grid import Grid
from .history import History
from .keys import Case
from .result import Result
from .runs import open as open
from .runs import run
from .simulation import Force, Level, Simulation
from .surface import Surface
from .table import Table

__version__ = native.VERSION
# `open` is left out, since `from schlieren import *` would hide the built-in one.
__all__ = [
    "Case",
    "CaseError",
    "CaseWarning",
    "Cells",
    "Device",
    "DeviceError",
    "DivergedError",
    "Error",
    "Event",
    "Events",
    "Force",
    "Grid",
    "History",
    "Level",
    "Result",
    "Simulation",
    "Surface",
    "Table",
    "devices",
    "keys",
    "run",
]

atexit.register(native.finish_work)
