"""The examples at a small size, and the code in the manual."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT


def example(name):
    return runpy.run_path(ROOT / f"examples/python/{name}.py")


def test_the_fit_finds_the_vertex():
    names = example("fit_vertex")
    # Each of 1,100 hits tells the position to 1.5 m / 2, along one axis of three. That makes 4 cm,
    # and the small Monte Carlo runs add a little.
    assert np.allclose(names["fit"](30_000), names["TRUTH"], atol=3 * 0.045)


def test_the_error_is_of_second_order():
    # Higher orders still show on such coarse grids.
    assert example("grid_convergence")["study"]([16, 32]) == pytest.approx(2, abs=0.2)
    assert Path("grid_convergence.png").exists()


def test_blood_takes_green_light_and_lets_red_pass():
    shares = example("absorption_spectrum")["spectrum"](2000)
    # The vessel's optical depth is 8 at 540 nm, and 0.05 at 660 nm.
    assert shares["blood"][2] > 5 * shares["blood"][7] > 0
    assert (np.sum(list(shares.values()), axis=0) < 1).all()


def test_the_paths_of_one_run_give_the_signal_of_another():
    scaled, direct = example("any_absorption")["compare"](50_000)
    # Both are counts, and weights below 1 only lessen the noise.
    assert scaled == pytest.approx(direct, abs=4 * np.sqrt(2 * direct / 50_000))
    assert direct > 0.01


@pytest.mark.filterwarnings("ignore::schlieren.CaseWarning")
def test_the_code_of_the_manual_runs():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(code, names)
    assert names["later"].time == names["simulation"].time
    # The nearest point of a PMT is 0.75 m away.
    assert names["distances"].min() == pytest.approx(0.75, abs=0.01)
