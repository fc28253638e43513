import numpy as np
import pandas
import pytest
from conftest import LIGHT_SPEED, ROOT, wall

import schlieren

UP = {"pos": [0, 0, 0], "dir": [0, 0, 1], "wavelength": 5e-7}


def test_the_wall_detects_its_solid_angle():
    result = schlieren.run(wall())
    hits = result.hits
    # Four standard deviations of the binomial count.
    assert len(hits) == pytest.approx(1000, abs=4 * 29)
    assert len(hits) == result.summary["light"]["fate"]["detected"] == result.solids["detected"][0]
    path = np.hypot(np.hypot(hits["x"], hits["y"]), hits["z"])
    assert np.allclose(hits["time"], path / LIGHT_SPEED, rtol=1e-5, atol=0)
    assert set(hits["body"]) == {"wall"}
    assert (hits["history"] == schlieren.History.DETECTED).all()


@pytest.mark.parametrize("count", [1, 70_000])
def test_one_scene_without_a_source_serves_many_lists(count):
    simulation = schlieren.Simulation(wall(), set={"light.source": None})
    for depth in (1, 0.25):
        heights = np.full(count, 1 - depth)
        frame = pandas.DataFrame({"x": 0.1, "y": 0, "z_mm": 1e3 * heights, "body": "text"})
        hits = simulation.propagate(frame.assign(dx=0, dy=0, dz=2, wavelength_nm=500)).hits
        assert np.array_equal(hits["photon"], np.arange(count))
        assert np.allclose(hits["time"], depth / LIGHT_SPEED, rtol=1e-5, atol=0)
    with pytest.raises(schlieren.CaseError, match="no source"):
        simulation.trace()


def test_each_call_has_new_random_numbers_unless_it_has_a_seed():
    half = {"surface.sensor": {"detect": 0.5, "absorb": 0.5}}
    photons = {**UP, "time": np.zeros(200)}
    simulation = schlieren.Simulation(wall(), set=half)
    first, second = (simulation.propagate(photons) for _ in range(2))
    again = simulation.propagate(photons, seed=second.summary["seed"])
    listed = schlieren.run(
        wall(), set={**half, "light.source.lamp": {"type": "list", "file": photons}}
    )
    first, second, again, listed = (
        own.hits["photon"].tolist() for own in (first, second, again, listed)
    )
    assert first == listed and second == again and first != second


def test_a_changed_source_or_surface_gives_what_a_new_case_would():
    simulation = schlieren.Simulation(wall())
    simulation.trace()
    changes = {}
    for change in [
        {"light.source.lamp.position": np.array([0.3, 0, 0.5])},
        {"surface.sensor": {"detect": 0.5, "absorb": 0.5}},
        {"light.seed": 7, "light.events": 2},
    ]:
        simulation.set(change)
        changes |= change
        hits, expected = simulation.trace().hits, schlieren.run(wall(), set=changes).hits
        assert np.array_equal(hits.to_numpy(), expected.to_numpy())
    with pytest.raises(schlieren.CaseError, match="cannot change"):
        simulation.set({"body.wall.position": [0, 0, 1]})


def test_a_change_reads_only_the_files_of_its_own_table(tmp_path):
    path = tmp_path / "sensor.csv"
    path.write_text("wavelength,detect\n400,1\n600,1\n")
    table = {"surface.sensor": {"table": {"file": path}}}
    simulation = schlieren.Simulation(wall(), set=table)
    detected = len(simulation.trace().hits)
    path.write_text("wavelength,detect,absorb\n400,0.1,0.9\n600,0.1,0.9\n")
    simulation.set({"material.air.refractive_index": 1})
    assert len(simulation.trace().hits) == detected
    simulation.set(table)
    assert len(simulation.trace().hits) < detected / 5


def test_events_come_in_blocks_and_add_up_to_the_whole_run():
    changes = {
        "light.events": 60,
        "light.batch": 20,
        "light.source.lamp.photons": 6,
        "light.daq": {"time_spread": "1 ns"},
        "light.histogram.time": {"from": 0, "to": "10 ns", "bins": 5},
    }
    whole, events = (
        schlieren.run(wall(), set=changes),
        schlieren.Simulation(wall(), set=changes).events(),
    )
    taken = list(events)
    assert [event.number for event in taken] == list(range(60))
    for part in ("hits", "channels"):
        rows = [getattr(event, part).to_numpy() for event in taken]
        assert all((own["event"] == n).all() for n, own in enumerate(rows))
        assert np.array_equal(np.concatenate(rows), getattr(whole, part).to_numpy())
    # An event is a view of its block, which has no more hits than a batch has photons.
    assert max(len(event.hits["time"].base) for event in taken) <= 20 < len(whole.hits)
    assert min(len(event.hits) for event in taken) == 0
    assert np.array_equal(events.result.histogram["counts"], whole.histogram["counts"])


def test_an_event_serves_as_the_observed_one_of_a_likelihood():
    daq = {"light.daq": {"time_spread": "1 ns"}, "light.events": 100}
    simulation = schlieren.Simulation(wall(), set={**daq, "light.source.lamp.photons": 60})
    window = {"from": "-5 ns", "to": "15 ns", "bin": "1 ns"}
    observed = list(simulation.events())[7].channels
    simulation.set({"light.likelihood": {"observed": observed, "time": window}})
    assert simulation.trace().likelihood["observed"].tolist() == [1]


def test_another_trace_ends_the_events_with_an_error():
    simulation = schlieren.Simulation(wall(), set={"light.batch": 1})
    events = simulation.events({**UP, "event": [0, 1, 2]})
    assert len(next(events).hits) == 1
    simulation.propagate(UP)
    with pytest.raises(schlieren.CaseError, match="ended these events"):
        list(events)


def test_rays_are_broadcast_and_a_miss_is_infinite():
    simulation = schlieren.Simulation(wall())
    directions = np.array([[[0, 0, 5], [3, 0, 4]], [[0, 0, -1], [2, 0, 1]]], np.int8)
    distances = simulation.distance_to_mesh([0, 0, 0], directions)
    assert np.allclose(distances, [[1, 1.25], [np.inf, np.inf]])
    assert simulation.distance_to_mesh(np.zeros((0, 3)), [0, 0, 1]).shape == (0,)
    with pytest.raises(schlieren.CaseError, match=r"\(2,\) and \(3,\)"):
        simulation.distance_to_mesh([0, 0], [0, 0, 1])


@pytest.mark.parametrize(
    "change, message",
    [
        ({"wavelength": 500}, "not light"),
        ({"dir": [0, 0, 0]}, "is zero"),
        (
            {"pos": np.zeros((3, 5))},
            r"`pos` needs 3 values in each row, but has the shape \[3, 5\]",
        ),
        ({"pos": np.zeros((2, 3)), "time": np.zeros(3)}, "not as long"),
        ({"pos": np.zeros((0, 3))}, "no rows"),
        ({"time": [0, np.nan]}, "row 1: `time` is NaN"),
        ({"wavelenght": 1}, "did you mean `wavelength`"),
        ({"wavelength": "500 nm"}, "no array of numbers"),
        ({"pol": [0, 0, 1]}, "perpendicular"),
    ],
)
def test_wrong_photons_are_refused_with_the_cause(change, message):
    with pytest.raises(schlieren.CaseError, match=message):
        schlieren.Simulation(wall()).propagate({**UP, **change})


def test_a_gdml_detector_has_a_channel_for_each_placement():
    result = schlieren.run(ROOT / "examples/crystal_array.toml", set={"light.events": 1})
    sensors = result.solids["body"] == "sipm"
    assert sorted(result.solids["channel"][sensors]) == list(range(16))
    assert len(result.hits) == result.summary["light"]["bodies"]["sipm"]["detected"] > 0
    assert result.solids["placement"][sensors][6].endswith("/sipm_1_2:0")
    # The electron stops in the crystal above this sensor.
    assert np.bincount(result.hits["channel"]).argmax() == 6


def lit_wall():
    """The wall, with each read-out of a lamp of 6 W whose two colours have 2 W and 4 W."""
    case = wall()
    lamp = case["light"]["source"]["lamp"]
    case["light"] |= {
        "source": {
            "blue": {**lamp, "wavelength": "400 nm", "power": 2},
            "red": {**lamp, "wavelength": "700 nm", "power": 4},
        },
        "bands": np.array([3e-7, 5e-7, 8e-7]),
        "irradiance": {
            "a/b": {"center": [0, 0, 1], "normal": [0, 0, -1], "width": [2, 2], "cells": [4, 2]},
            "back": {"body": "wall", "side": "inside", "cell": 1},
        },
        "far_field": {"axis": [0, 0, -1], "half_angle": "90 deg", "cells": [3, 2]},
        "grid": {"from": [-1, -1, 0], "to": [1, 1, 1], "cells": [2, 2, 2]},
        "sensitivity": {"wall": {"detector": "wall"}},
        "output": {"paths": ["air"]},
    }
    return case


@pytest.mark.parametrize("out", [None, "out"])
def test_each_read_out_reaches_python(out):
    result = schlieren.run(lit_wall(), out=out)
    plane, body = result.irradiance["a/b"], result.irradiance["back"]
    # Each colour has 1000 hits, which scatter by 3 %.
    assert np.allclose(plane["irradiance_by_band"].mean(axis=(0, 1)), [1 / 12, 1 / 6], rtol=0.12)
    assert plane.to_xarray()["irradiance_by_band"].dims == ("u", "v", "wavelength")
    assert body["irradiance"] @ body["area"] == pytest.approx(4 * plane["irradiance"].mean(), 1e-3)
    assert result.far_field["intensity"].mean() == pytest.approx(6 / (4 * np.pi), rel=0.08)
    assert np.allclose(result.bands["emitted"], 0.5)
    hits = result.hits
    assert np.allclose(hits["path_air"], hits["time"] * LIGHT_SPEED, rtol=1e-5, atol=0)
    mean = result.sensitivity["wall"]["sensitivity"].sum()
    assert mean == pytest.approx(hits["path_air"].mean(), rel=1e-3)

    shown = result.plot("a/b", wavelength=4e-7).images[0].get_array()
    assert np.array_equal(shown.T, plane["irradiance_by_band"][..., 0])
    assert all(result.plot(name).images for name in ("wall", "far_field", "fluence_rate"))


def test_a_pattern_and_a_table_with_titles_come_from_arrays():
    panel = {"type": "beam", "direction": [0, 0, 1], "width": [2, 2], "pattern": np.eye(2)[:, :1]}
    table = {"file": np.array([[2, 50], [3, 50]]), "columns": ["energy (eV)", "detect (%)"]}
    changes = {f"light.source.lamp.{key}": own for key, own in panel.items()}
    changes["surface.sensor"] = {"table": table, "absorb": "rest"}
    hits = schlieren.run(wall(), set=changes).hits
    assert len(hits) == pytest.approx(3000, abs=4 * 39) and hits["x"].max() <= 0


def test_a_saved_trace_goes_on_with_more_events():
    def simulation(events, **more):
        changes = {"light.checkpoint": {}, "light.events": events}
        return schlieren.Simulation(lit_wall(), set=changes, **more)

    first = simulation(2)
    earlier = first.trace().hits
    first.save("state.npz")
    rest, whole = simulation(5, resume="state.npz").trace(), simulation(5).trace()
    assert np.array_equal(rest.field("fluence_rate"), whole.field("fluence_rate"))
    assert np.array_equal(np.r_[earlier["time"], rest.hits["time"]], whole.hits["time"])
