"""Results in memory and in a folder, and what other packages make of them."""

import pickle
import re
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pandas
import polars
import pyarrow
import pytest
import pyvista
from conftest import FIXTURES, ROOT, couette, wall

import schlieren
from schlieren import _vtk

pytestmark = pytest.mark.filterwarnings("ignore::schlieren.CaseWarning")

PARTS = [name for name, own in vars(schlieren.Result).items() if isinstance(own, property)]
CASES = {
    "volume": {"flow.output.surfaces": ["rotor"], "flow.series": {}, "flow.force.rotor": {}},
    "light": {},
    "map": {},
    "turbid": {},
    "both": {},
    "refined": {},
    "artery": {},
    "lab": {"light.checkpoint": None},
}


def fixture(name):
    return min(FIXTURES.glob(f"*/{name}.toml"))


@cache
def in_memory(name):
    return schlieren.run(fixture(name), set=CASES[name])


def arrays_of(part, name=""):
    if isinstance(part, np.ndarray):
        return {name: part}
    if not hasattr(part, "keys"):
        return {}
    inner = dict(part) | getattr(part, "coordinates", {})
    if isinstance(part, schlieren.Surface | schlieren.Cells):
        inner["centers"] = part.centers
    if "solid" in inner:
        # A file has the wall's values in the solid cells beside it.
        inner |= {key: own[~inner["solid"]] for key, own in dict(part).items() if key != "solid"}
    return {k: a for key, own in inner.items() for k, a in arrays_of(own, f"{name}.{key}").items()}


def all_arrays(result):
    found = {}
    for name in set(PARTS) - {"summary", "times"}:
        try:
            found |= arrays_of(getattr(result, name), name)
        except schlieren.CaseError as error:
            assert "this result has no" in str(error)
    return found


@pytest.mark.parametrize("name", CASES)
def test_a_folder_gives_what_memory_gives(name):
    schlieren.run(fixture(name), set=CASES[name], out="out")
    ours = all_arrays(pickle.loads(pickle.dumps(in_memory(name))))
    theirs = all_arrays(schlieren.open("out"))
    assert ours.keys() == theirs.keys()
    for key, array in ours.items():
        assert (array.shape, array.dtype) == (theirs[key].shape, theirs[key].dtype), key
        if array.dtype.kind == "f":
            # The files have single precision.
            # A mean over a coarse cell has the rounding of its largest term.
            atol = 1e-7 * np.abs(array).max() if name == "refined" else 0
            np.testing.assert_allclose(array, theirs[key], rtol=1e-6, atol=atol, err_msg=key)
        else:
            assert np.array_equal(array, theirs[key]), key


def test_those_cases_have_every_part_of_a_result():
    found = {key.split(".")[0] for name in CASES for key in all_arrays(in_memory(name))}
    assert found == set(PARTS) - {"summary", "times", "warnings"}


def test_a_folder_has_each_time_and_notices_that_it_was_overwritten():
    result = schlieren.run(couette(), set={"flow.output.every": 0.25}, out="out")
    # A time is rounded to whole steps, each time.
    assert np.allclose(result.times[:5], np.linspace(0, 1, 5), atol=2e-3)
    assert not result.fields_at(0)["velocity"].any()
    assert np.array_equal(result.fields_at(1.1)["velocity"], result.field("velocity"))
    with pytest.raises(schlieren.CaseError, match="overwrite"):
        schlieren.run(couette(), out="out")
    schlieren.run(couette(), out="out", overwrite=True)
    with pytest.raises(schlieren.CaseError, match="has been overwritten"):
        result.probes["middle"]
    with pytest.raises(schlieren.CaseError, match="no summary.json"):
        schlieren.open(".")


def test_the_pieces_of_several_ranks_make_one_image():
    values = np.arange(24.0).reshape(2, 4, 3)
    header = 'WholeExtent="{}" Origin="1 2 3" Spacing="0.5 0.5 0.5"'
    pieces = ""
    for name, low, high in [("a", 0, 1), ("b", 1, 2)]:
        extent = f"0 1 0 3 {low} {high}"
        numbers = " ".join(map(str, values[:, :, low : high + 1].T.flat))
        array = f'type="Float32" Name="ink" NumberOfComponents="1" format="ascii">{numbers}'
        piece = f"<Piece><PointData><DataArray {array}</DataArray></PointData></Piece>"
        image = f"<ImageData {header.format(extent)}>{piece}</ImageData>"
        Path(f"{name}.vti").write_text(f"<VTKFile>{image}</VTKFile>")
        pieces += f'<Piece Extent="{extent}" Source="{name}.vti"/>'
    whole = f"<PImageData {header.format('0 1 0 3 0 2')}>{pieces}</PImageData>"
    Path("whole.pvti").write_text(f"<VTKFile>{whole}</VTKFile>")
    arrays = _vtk.image(Path("whole.pvti"))
    assert np.array_equal(arrays["ink"], values) and arrays["z"].tolist() == [3, 3.5, 4]


def test_a_name_stays_as_it_is():
    name = '=a/b, "%41" <i>\n'
    case = wall() | {"title": "<script>$x^$", "body": {name: wall()["body"]["wall"]}}
    for result in (schlieren.run(case), schlieren.run(case, out="light")):
        assert result.solids["body"][0] == result.hits["body"][0] == name
        assert "<script>" not in result.report() and "<i>" not in result._repr_html_()
    probe = {"flow.probe": {name: {"at": [0.1, 0.5]}}}
    assert list(schlieren.run(couette(), set=probe, out="flow").probes) == [name]


def test_other_packages_take_a_table_without_a_copy():
    hits = schlieren.run(wall()).hits
    address = hits["x"].ctypes.data
    assert pyarrow.table(hits)["x"].chunk(0).buffers()[1].address == address
    assert polars.DataFrame(hits)["x"].to_numpy().ctypes.data == address
    query = "select body::text, count(*), max(x) from hits group by body"
    assert duckdb.sql(query).fetchall() == [("wall", len(hits), hits["x"].max())]
    for frame in (pandas.DataFrame.from_arrow(hits), pandas.DataFrame(hits), hits.to_pandas()):
        assert list(frame) == hits.columns and np.array_equal(frame["time"], hits["time"])
    assert len(hits[hits["x"] > 0]) == (hits["x"] > 0).sum()
    assert f"{len(hits)} rows" in repr(hits)
    with pytest.raises(KeyError, match="did you mean `time`"):
        hits["tim"]


def test_xarray_and_pyvista_have_the_values_at_their_places():
    result = schlieren.run(couette(), set={"flow.origin": [10, -1], "flow.probe": None})
    data = result.to_xarray()
    assert data.velocity.dims == ("x", "y", "component") and data.velocity.units == "m/s"
    assert abs(data.velocity.sel(component="x") - (data.y + 1)).max() < 1e-4
    image = result.to_pyvista()
    assert image.bounds[0] == 10 + 1 / 32
    assert np.allclose(image["velocity"][:, 0], image.points[:, 1] + 1, atol=1e-4)
    assert in_memory("light").histogram.to_xarray().counts.dims == ("index", "time", "charge")
    assert in_memory("turbid").to_xarray().fluence_rate.dims == ("x", "y", "z", "time")


def test_pyvista_gets_what_it_reads_from_the_files():
    result = schlieren.run(FIXTURES / "0.1/volume.toml", set=CASES["volume"], out="out")
    image = pyvista.read(sorted(Path("out/fields").iterdir())[-1])
    assert np.allclose(result.to_pyvista().points, image.points)
    assert np.array_equal(result.to_pyvista()["velocity"], image["velocity"])
    ours = result.surfaces["rotor"].to_pyvista()
    theirs = pyvista.read(sorted(Path("out/surfaces/rotor").iterdir())[-1])
    assert np.array_equal(ours.faces, theirs.faces) and np.array_equal(ours["cp"], theirs["cp"])


@pytest.mark.parametrize("name", CASES)
def test_each_result_has_a_report_with_a_picture(name):
    page = in_memory(name)._repr_html_()
    assert "Key figures" in page and "data:image/png" in page


def test_a_plot_shows_the_field_in_its_place():
    image = schlieren.run(couette()).plot().images[0]
    assert np.allclose(image.get_extent(), [0, 0.25, 0, 1])
    assert np.allclose(image.get_array()[:, 0], (np.arange(16) + 0.5) / 16, atol=1e-4)
    volume = in_memory("volume")
    shown = volume.plot("ux", x=4.5).images[0].get_array()
    assert np.ma.allequal(shown.T, volume.field("ux")[2])
    assert np.array_equal(volume.plot("point").lines[0].get_ydata(), volume.probes["point"]["ux"])
    assert volume.plot("line").get_xlabel() == "y (m)"
    assert np.ma.allequal(
        volume.plot("across").images[0].get_array().T, volume.slices["across"]["heat"][0]
    )
    with pytest.raises(schlieren.CaseError, match="from 0.5 to 12.5, not 45"):
        volume.plot("ux", x=45)
    with pytest.raises(schlieren.CaseError, match="none near 0 s"):
        volume.fields_at(0)
    with pytest.raises(schlieren.CaseError, match="flow.output.fields"):
        volume.plot("vorticity")


def test_the_history_has_the_bits_of_the_library():
    bits = re.findall(r"^ +([A-Z_]+) = (\d+),", (ROOT / "src/photon/history.rs").read_text(), re.M)
    assert {own.name: own.value for own in schlieren.History} == {n: 1 << int(b) for n, b in bits}
