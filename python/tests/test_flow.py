import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import couette

import schlieren


def channel():
    """A rod in a stream, with an outlet that has a state of its own."""
    return {
        "body": {"rod": {"shape": {"type": "circle", "center": [8, 6.3], "radius": 2}}},
        "flow": {
            "size": [24, 12],
            "cell": 1,
            "viscosity": 1,
            "speed": 2,
            "stop": {"steps": 60},
            "force": {"rod": {"speed": 1, "area": 4, "every": 0.3}},
            "probe": {"wake": {"at": [14, 6], "every": 0.3}},
            "output": {"surfaces": ["rod"]},
            "faces": {
                "x_min": {"type": "velocity", "velocity": [0.5, 0]},
                "x_max": {"type": "outflow", "pressure": 1e5},
                "y_min": {"type": "wall"},
                "y_max": {"type": "wall"},
            },
        },
    }


def test_a_run_gives_the_linear_profile_in_si_and_writes_nothing():
    result = schlieren.run(couette())
    x, y = result.coordinates.values()
    assert np.allclose(x, (np.arange(4) + 0.5) / 16)
    assert result.field("velocity").shape == (4, 16, 2)
    # The slowest mode has decayed to 2/π exp(-π²), which is 3e-5.
    assert np.allclose(result.field("ux"), y, atol=1e-4)
    assert result.probes["middle"]["ux"][-1] == pytest.approx(0.5, abs=1e-4)
    assert not list(Path().iterdir())


def test_steps_from_several_threads_give_the_bits_of_one_run():
    simulation = schlieren.Simulation(couette())
    threads = [threading.Thread(target=simulation.advance, kwargs={"steps": 25}) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    whole = schlieren.run(couette(), set={"flow.stop": {"steps": 100}})
    assert np.array_equal(simulation.field("velocity"), whole.field("velocity"))


def test_a_time_counts_from_now_and_until_from_the_start():
    simulation = schlieren.Simulation(couette())
    step = simulation.time_step
    simulation.advance(time=10 * step)
    simulation.advance(time=10 * step)
    assert simulation.steps == 20
    simulation.advance(until="50 ms")
    assert 0.05 <= simulation.time < 0.05 + step
    simulation.advance()
    assert simulation.summary()["flow"]["stopped_by"] == "time"
    for wrong in [{"until": 0}, {"time": -0.1}, {"time": "2 m"}, {"steps": 1.5}, {"steps": -1}]:
        with pytest.raises(schlieren.CaseError):
            simulation.advance(**wrong)


def test_an_index_fetches_what_numpy_would_select():
    simulation = schlieren.Simulation(couette())
    simulation.set_field("velocity", np.random.default_rng(0).normal(size=(4, 16, 2)) / 10)
    whole = simulation.field("velocity")
    for index in [1, np.s_[:, -3], np.s_[1:3, 12:2:-3], np.s_[2, 5, 1], np.s_[::2, :, 0]]:
        assert np.array_equal(simulation.field("velocity", index), whole[index])
    with pytest.raises(schlieren.CaseError, match="selects none of 4 cells"):
        simulation.field("velocity", 4)


def test_a_shear_wave_that_is_set_decays_at_its_rate():
    simulation = schlieren.Simulation(couette(), set={"flow.faces.y_max.velocity": None})
    simulation.advance(steps=7)
    wave = np.zeros((4, 16, 2), np.float32, order="F")
    wave[..., 0] = np.sin(np.pi * simulation.coordinates["y"])
    simulation.set_field("velocity", wave)
    simulation.set_field("pressure", 3)
    assert np.allclose(simulation.field("velocity"), wave, atol=1e-5)
    assert np.allclose(simulation.field("pressure"), 3, atol=1e-3)
    start = simulation.time
    simulation.advance(time=0.1)
    decay = np.exp(-(np.pi**2) * (simulation.time - start))
    # The grid's error is of the order of (π/16)² / 12, and the start from equilibrium adds as much.
    assert np.allclose(simulation.field("velocity"), decay * wave, atol=0.01)


def test_a_scalar_that_is_set_comes_back_and_solid_cells_are_ignored():
    simulation = schlieren.Simulation(
        channel(), set={"flow.scalar.ink": {"diffusivity": 1, "initial": 0}}
    )
    solid = simulation.field("solid")
    ink = np.where(solid, np.nan, np.arange(24 * 12).reshape(24, 12))
    simulation.set_field("ink", ink)
    assert solid.any() and np.allclose(simulation.field("ink")[~solid], ink[~solid], atol=1e-3)


@pytest.mark.parametrize(
    "name, values, message",
    [
        ("velocity", np.zeros((16, 4, 2)), r"shape \[4, 16, 2\]"),
        ("pressure", np.zeros(16), r"shape \[4, 16\]"),
        ("velocity", [np.nan, 0], "NaN"),
        ("velocity", [1000, 0], "supersonic"),
        ("pressure", 1e9, "too far"),
        ("presure", 0, "did you mean `pressure`"),
        ("pressure", 1j, "real numbers"),
    ],
)
def test_a_wrong_field_is_refused_and_changes_nothing(name, values, message):
    simulation = schlieren.Simulation(couette())
    simulation.advance(steps=10)
    before = simulation.field("velocity")
    with pytest.raises(schlieren.CaseError, match=message):
        simulation.set_field(name, values)
    assert np.array_equal(simulation.field("velocity"), before)


def test_a_controller_finds_the_lid_speed_that_gives_its_target():
    simulation, lid = schlieren.Simulation(couette()), 1.0
    for _ in range(8):
        simulation.advance(time=0.4)
        lid += 2 * (0.2 - simulation.probe("middle")["ux"][0])
        simulation.set({"flow.faces.y_max.velocity": np.array([lid, 0])})
    assert lid == pytest.approx(0.4, abs=1e-3)


def test_a_new_body_force_adds_its_parabola():
    simulation = schlieren.Simulation(couette())
    simulation.set({"flow.acceleration": [2, 0]})
    result = simulation.run()
    y = result.coordinates["y"]
    assert np.allclose(result.field("ux"), y + y * (1 - y), atol=1e-3)


def test_a_change_to_the_same_value_or_a_failed_one_changes_no_bit():
    simulation = schlieren.Simulation(channel())
    simulation.advance(steps=31)
    simulation.set({"flow.faces.x_min.velocity": [0.5, 0], "flow.faces.x_max.pressure": 1e5})
    for key, value, message in [
        ("flow.faces.x_min.velocity", [1e3, 0], "supersonic"),
        ("body.rod.spin", 500, "supersonic"),
        ("flow.faces.x_max.pressure", 0, "away from the flow's"),
        ("body.rod.velocity", ["sqrt(-x)", 0], "not finite"),
        ("flow.faces.x_min.velocity", [1, 0, 0], "a list of 2"),
        ("flow.viscosity", 2, "cannot change"),
    ]:
        with pytest.raises(schlieren.CaseError, match=message) as error:
            simulation.set({key: value})
        assert key.startswith(error.value.key)
    changed, whole = simulation.run(), schlieren.run(channel())
    assert np.array_equal(changed.field("velocity"), whole.field("velocity"))
    assert np.array_equal(changed.forces["rod"]["cd"], whole.forces["rod"]["cd"])


def test_a_checkpoint_remembers_the_changed_boundaries():
    first = schlieren.Simulation(channel())
    first.advance(steps=20)
    first.set({"flow.faces.x_max.pressure": 1e5 + 1, "body.rod.spin": "0.1 rad/s"})
    first.set({"flow.faces.x_min.velocity": ["0.4 + 0.01 * y", 0]})
    first.advance(steps=11)
    first.save("state/half.bin")
    results = [first.run(), schlieren.Simulation(channel(), resume="state/half.bin").run()]
    for part in [
        lambda own: own.field("pressure"),
        lambda own: own.forces["rod"]["cl"],
        lambda own: own.surfaces["rod"]["cp"],
    ]:
        assert np.array_equal(*map(part, results))
    assert first.force("rod").cd == results[0].forces["rod"]["cd"][-1]
    # The spin is anticlockwise, so the fluid's torque is not.
    assert first.force("rod").torque[2] < 0


def test_a_warning_points_at_the_caller_and_a_controller_gets_it_once():
    simulation = schlieren.Simulation(couette())
    with pytest.warns(schlieren.CaseWarning, match="raise `flow.speed`") as caught:
        for lid in (2, 3):
            simulation.set({"flow.faces.y_max.velocity": [lid, 0]})
        simulation.set({"flow.faces.y_min.velocity": [2, 0]})
    assert [own.filename for own in caught] == [__file__] * 2
    simulation.set({"flow.stop.time": 2})
    assert "reaches 3 m/s" in simulation.summary()["warnings"][1]


@pytest.mark.filterwarnings("ignore::schlieren.CaseWarning")
def test_a_divergence_names_its_step_and_cell():
    simulation = schlieren.Simulation(couette(), set={"flow.acceleration": [1e5, 0]})
    with pytest.raises(schlieren.DivergedError) as error:
        simulation.advance()
    result = simulation.result(fields=False)
    assert result.summary["status"] == "diverged" and result.probes["middle"]["time"][0] == 0
    assert error.value.key == "flow"
    assert f"at step {error.value.step} in cell {list(error.value.cell)}" in str(error.value)


def test_a_closed_simulation_says_so():
    with schlieren.Simulation(couette()) as simulation:
        assert "4 x 16 cells" in repr(simulation)
    with pytest.raises(schlieren.CaseError, match="closed"):
        simulation.advance(steps=1)


def test_an_opening_takes_an_array_in_time_and_a_moving_body_has_its_power(tmp_path):
    case = channel()
    case["body"]["rod"]["motion"] = {"displacement": ["0.2 * t", 0]}
    flow = case["flow"]
    flow["output"], flow["faces"]["x_min"] = {"pictures": []}, {"type": "wall"}
    disc = {"center": [0, 6], "normal": [1, 0], "radius": 3}
    rows = np.array([[0, 0], [1, 0.5], [9, 0.5]])
    flow["opening"] = {"tap": {"type": "flow_rate", "disc": disc, "flow_rate": rows}}
    simulation = schlieren.Simulation(case)
    results = [simulation.run(), schlieren.run(case, out=tmp_path)]
    for result in [*results, schlieren.open(tmp_path)]:
        assert result.openings["tap"]["inflow"][-1] == pytest.approx(0.5, rel=1e-4)
    load = simulation.force("rod")
    assert load.power == pytest.approx(-0.2 * load.force[0], rel=1e-6)
    assert results[0].forces["rod"]["power"][-1] == load.power
