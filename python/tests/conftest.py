"""Small cases whose results theory gives. The tests share them, and so their kernels."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures"
LIGHT_SPEED = 299_792_458

# A shell starts its background jobs with Ctrl-C ignored, and the tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def couette():
    """The lid is at y = 1, so the steady velocity is y. It settles with the time constant 1/π²."""
    return {
        "flow": {
            "size": [0.25, 1],
            "cell": 1 / 16,
            "viscosity": 1,
            "speed": 1,
            "mach": 0.01,
            "stop": {"time": 1},
            "probe": {"middle": {"at": [0.1, 0.5], "every": 0.1}},
            "faces": {
                "x_min": {"type": "periodic"},
                "x_max": {"type": "periodic"},
                "y_min": {"type": "wall"},
                "y_max": {"type": "wall", "velocity": [1, 0]},
            },
        }
    }


def wall():
    """A detecting square of side 2 at z = 1, which covers a sixth of the lamp's sky."""
    square = {
        "type": "mesh",
        "vertices": [[-1, -1, 1], [1, -1, 1], [1, 1, 1], [-1, 1, 1]],
        "triangles": [[0, 1, 2], [0, 2, 3]],
    }
    lamp = {"type": "point", "position": [0, 0, 0], "wavelength": "500 nm", "photons": 6000}
    return {
        "material": {"air": {"refractive_index": 1}},
        "surface": {"sensor": {"detect": 1}},
        "body": {"wall": {"shape": square, "surface": "sensor"}},
        "light": {"medium": "air", "source": {"lamp": lamp}},
    }


def python(code, **environment):
    """Runs code in a new interpreter, which can import this file."""
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    environment = {**os.environ, "PYTHONPATH": path, **environment}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
