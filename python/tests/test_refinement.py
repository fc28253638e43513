"""A refined grid: its levels, its cells, and its files."""

import numpy as np
import pytest
import pyvista
from conftest import couette

import schlieren

ZONE = {"shape": {"type": "box", "min": [-1, 0.5], "max": [1, 2]}, "cell": 1 / 32}
REFINED = {"flow.refine.lid": ZONE, "flow.output.fields": ["velocity"]}


def test_the_cells_cover_the_fluid_once_in_memory_and_in_the_file():
    in_memory = schlieren.run(couette(), set=REFINED)
    schlieren.run(couette(), set=REFINED, out="out")
    for result in (in_memory, schlieren.open("out")):
        cells = result.cells
        assert cells.sizes.prod(axis=1).sum() == pytest.approx(0.25)
        assert np.array_equal(cells["level"], cells.centers[:, 1] > 0.5)
        assert cells["velocity"][:, 0] == pytest.approx(cells.centers[:, 1], abs=1e-3)
        assert result.field("ux")[2] == pytest.approx(result.coordinates["y"], abs=1e-3)
        assert not result.fields["solid"].any()
    for mesh in (pyvista.read("out/fields.pvd")[0], in_memory.to_pyvista()):
        assert isinstance(mesh, pyvista.UnstructuredGrid)
        assert mesh.area == pytest.approx(0.25)
        assert mesh["velocity"][:, 0] == pytest.approx(mesh.cell_centers().points[:, 1], abs=1e-3)


def test_a_simulation_gives_each_level_and_samples_any():
    simulation = schlieren.Simulation(couette(), set=REFINED)
    simulation.advance()
    coarse, fine = simulation.levels
    assert (coarse.fluid_cells, fine.fluid_cells, fine.cell) == (4 * 8, 8 * 16, 1 / 32)
    heights = simulation.coordinates_on(1)["y"]
    assert simulation.field("ux", level=1)[0] == pytest.approx(heights, abs=1e-3)
    own = simulation.field("ux", fine.index, level=1)
    assert own[0] == pytest.approx(heights[fine.index[1]], abs=1e-3)
    with pytest.raises(schlieren.CaseError, match="below 8"):
        simulation.field("ux", level=8)
