"""Arrays and Python's values in a case."""

import pickle

import numpy as np
import pyarrow.csv
import pytest
import tomllib
from conftest import FIXTURES, couette, wall

import schlieren

pytestmark = pytest.mark.filterwarnings("ignore::schlieren.CaseWarning")

LAYOUTS = {
    "Fortran": np.asfortranarray,
    "reversed": lambda array: array[::-1].copy()[::-1],
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "big-endian": lambda array: array.astype(">f4"),
    "int8": lambda array: array.astype(np.int8),
    "half": lambda array: array.astype(np.float16),
    "objects": lambda array: array.astype(object),
    "unaligned": lambda a: np.frombuffer(b"-" + a.astype(float).tobytes(), offset=1).reshape(
        a.shape
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_order_and_number_type_gives_the_same_mesh(layout):
    shape = wall()["body"]["wall"]["shape"]
    arrays = {f"body.wall.shape.{k}": layout(np.array(shape[k])) for k in ("vertices", "triangles")}
    hits, expected = schlieren.run(wall(), set=arrays).hits, schlieren.run(wall()).hits
    assert np.array_equal(hits.to_numpy(), expected.to_numpy())


def test_a_large_array_comes_in_parts_in_order(monkeypatch):
    monkeypatch.setattr("schlieren._values.PART", 7)
    simulation = schlieren.Simulation(couette())
    velocity = np.arange(128.0).reshape(2, 16, 4).T / 200
    simulation.set_field("velocity", velocity)
    assert np.allclose(simulation.field("velocity"), velocity, atol=1e-5)


def test_corners_stand_for_a_mesh_file():
    shape = wall()["body"]["wall"]["shape"]
    corners = 1000 * np.array(shape["vertices"])[shape["triangles"]]
    mesh = {"body.wall.shape": {"type": "mesh", "file": corners, "unit": "mm"}}
    assert schlieren.Simulation(wall(), set=mesh).distance_to_mesh([0, 0, 0], [0, 0, 1]) == 1


def test_matrices_turn_the_placements():
    # The second turns z into x.
    turns = np.array([np.eye(3), [[0, 0, 1], [0, 1, 0], [-1, 0, 0]]])
    places = {"file": {"position": [[0, 0, 1], [2, 0, 0]], "rotation": turns}, "unit": "m"}
    simulation = schlieren.Simulation(wall(), set={"body.wall.placements": places})
    assert np.allclose(simulation.distance_to_mesh([0, 0, 0], [[0, 0, 1], [1, 0, 0]]), [2, 3])


def with_arrays(value, folder):
    """The case with the content of each table or array file in place of its name."""
    if isinstance(value, list):
        return [with_arrays(own, folder) for own in value]
    if not isinstance(value, dict):
        return value
    table = {key: with_arrays(own, folder) for key, own in value.items()}
    for key in {"file", "observed"} & table.keys():
        path = folder / table[key]
        if path.suffix == ".csv":
            table[key] = pyarrow.csv.read_csv(path)
        elif path.suffix == ".npz":
            with np.load(path) as arrays:
                table[key] = np.asfortranarray(arrays[table.pop("array", arrays.files[0])])
        else:
            table[key] = path
    return table


@pytest.mark.parametrize("name", ["0.1/light.toml", "0.1/turbid.toml", "0.2/labelled.toml"])
def test_arrays_give_what_their_files_give(name):
    path = FIXTURES / name
    case = with_arrays(tomllib.loads(path.read_text()), path.parent)
    assert "array(" in repr(case) or "pyarrow.Table" in repr(case)
    figures, expected = (schlieren.run(own).summary["light"] for own in (case, path))
    assert figures | {"photons_per_second": 0} == expected | {"photons_per_second": 0}


class Length:
    """Like a quantity of astropy or pint."""

    unit = "mm"
    to = None


def cyclic():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    "key, value, message",
    [
        ("flow.viscosty", 1, "did you mean `viscosity`"),
        ("flow.size", np.ones((2, 2)), r"an array of the shape \[2\]"),
        ("flow.size", np.ones(4), r"a list of 2 or 3, found an array of the shape \[4\]"),
        ("flow.speed", np.zeros((1,) * 40), "found an array"),
        ("flow.speed", np.nan, "found NaN"),
        ("flow.speed", 1j, "real numbers"),
        ("flow.speed", {1}, "real numbers"),
        ("flow.speed", 10**400, "too large"),
        ("flow.speed", np.ma.masked, "masked"),
        ("flow.speed", Length(), "plain numbers in SI"),
        ("flow.size", cyclic(), "contains itself"),
        ("flow.probe", {(1, 2): {}}, "a key is text"),
        ("flow.density", None, "no such key to remove"),
        ("title", "\udc80", "not valid Unicode"),
    ],
)
def test_an_error_has_the_key_at_fault(key, value, message):
    with pytest.raises(schlieren.CaseError, match=message) as error:
        schlieren.run(couette(), set={key: value})
    assert error.value.key.startswith(key) and key in str(error.value)
    assert pickle.loads(pickle.dumps(error.value)).key == error.value.key


@pytest.mark.parametrize(
    "key, value, message",
    [
        ("triangles", [[0, 1, 4]], "only 4 vertices"),
        ("triangles", np.array([[0, 1, -1]]), "whole numbers from 0 on"),
        ("triangles", [[0, 1, 2], [0, 1]], "a list of 3"),
        ("vertices", np.zeros((3, 4)), "rows of 3"),
        ("vertices", np.full((4, 3), np.inf), "row 0"),
    ],
)
def test_a_wrong_mesh_is_refused(key, value, message):
    with pytest.raises(schlieren.CaseError, match=message) as error:
        schlieren.run(wall(), set={f"body.wall.shape.{key}": value})
    assert error.value.key.startswith(f"body.wall.shape.{key}")


def test_an_error_in_a_file_has_its_line_and_key(tmp_path):
    path = tmp_path / "my: case.toml"
    path.write_text('format = 1\n[light]\nmedium = "air"\n')
    with pytest.raises(schlieren.CaseError, match="case.toml:3") as error:
        schlieren.run(path)
    assert error.value.key == "light.medium"


def test_a_case_runs_its_own_kernel_only_if_that_is_allowed():
    for options in [{}, {"out": "results"}]:
        with pytest.raises(schlieren.CaseError, match="allow_kernels"):
            schlieren.run(FIXTURES / "0.1/plane.toml", **options)


def test_a_job_beyond_the_memory_and_a_missing_device_are_errors():
    with pytest.raises(schlieren.DeviceError, match="memory|budget"):
        schlieren.run(couette(), set={"device.memory": "1 kB"})
    with pytest.raises(schlieren.CaseError, match="there is no device 99"):
        schlieren.run(couette(), device=99)
