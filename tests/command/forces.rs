//! Forces and torques in SI, against published values, and the warnings about them.

use super::*;
use crate::common::assert_near;

const COUETTE: &str = include_str!("../../examples/couette_cell.toml");
const CYLINDER: &str = include_str!("../../examples/validation/cylinder_2d2.toml");

#[test]
fn a_couette_cell_has_its_torque() {
    let dir = CaseDir::new(COUETTE);
    dir.run(&["flow.cell=1 mm"]);
    // Errors are of second order in the gap of 10 cells.
    assert_near("rotor", dir.number("flow.bodies.rotor.torque") / -1.676e-7, 1.0, 0.02);
    assert_near("stator", dir.number("flow.bodies.stator.torque") / 1.676e-7, 1.0, 0.02);
    assert_eq!(
        dir.rows("forces/rotor.csv").last().unwrap()["torque"],
        dir.number("flow.bodies.rotor.torque")
    );
    assert!(dir.path("out/forces/rotor.png").exists() && !dir.warns("y+") && !dir.warns("sound"));
}

/// Schäfer and Turek's case 2D-1, with the values of Nabh (1998).
#[test]
fn a_cylinder_has_its_drag_and_the_pressure_drop_across_it() {
    let dir = CaseDir::new(CYLINDER);
    dir.run(&[
        "flow.size=[1.1, 0.41]",
        "flow.cell=5 mm",
        "flow.speed=0.4",
        "flow.stop.time=12",
        "flow.faces.x_min.velocity=['1.2 * y * (0.41 - y) / 0.41^2', 0]",
        "flow.force.cylinder={speed=0.2, area='0.1 m^2'}",
        "flow.probe.across={from=[0.15, 0.2], to=[0.25, 0.2], points=2}",
    ]);
    // The boundary layer is about 5 cells thick, and errors are of second order in that.
    let across = dir.rows("probes/across.csv");
    assert_near("cd", dir.number("flow.bodies.cylinder.cd") / 5.57954, 1.0, 0.02);
    assert_near("dp", (across[0]["p"] - across[1]["p"]) / 0.11752, 1.0, 0.04);
    assert_eq!((across[0]["ux"], dir.summary("flow.bodies.cylinder.strouhal")), (0.0, Value::Null));
    assert_near("outflow", dir.number("flow.faces.x_max.inflow") / (0.2 * 0.41), -1.0, 2e-3);
}

/// Schäfer and Turek's case 2D-2.
#[test]
fn a_cylinder_sheds_vortices_at_its_strouhal_number() {
    let dir = CaseDir::new(CYLINDER);
    let coarse = ["flow.size=[1.1, 0.41]", "flow.cell=5 mm", "flow.mach=0.15"];
    dir.run(&[&coarse[..], &["flow.stop.time=6", "flow.force.cylinder.after=4.5"]].concat());
    // The boundary layer is only about 2 cells thick, and the frequency is the result least
    // affected by that.
    assert_near("St", dir.number("flow.bodies.cylinder.strouhal") / 0.30184, 1.0, 0.03);
    assert!(!dir.warns("sound"));
    let [spread, low, high] =
        ["spread", "min", "max"].map(|key| dir.number(&format!("flow.bodies.cylinder.{key}.cl")));
    assert_near("the spread of a sine", spread / (high - low), 0.125f64.sqrt(), 0.02);
}

#[test]
fn a_turbulent_wake_is_stable_with_the_subgrid_model_and_warns_of_an_unresolved_force() {
    let dir = CaseDir::new(CYLINDER);
    let turbulent = [
        "flow.size=[1.1, 0.41]",
        "flow.cell=10 mm",
        "flow.viscosity=1e-6",
        "flow.speed=3",
        "flow.stop.time=4",
    ];
    dir.try_run(&turbulent).expect(3, &["smagorinsky"]);
    for (collision, precision) in [("trt", "f32"), ("regularized", "f16"), ("cumulant", "f32")] {
        let choices =
            [format!("flow.collision={collision}"), format!("flow.precision={precision}")];
        dir.run(
            &[&turbulent[..], &["flow.subgrid=smagorinsky", &choices[0], &choices[1]]].concat(),
        );
        assert!(dir.warns("too coarse for an accurate force") && dir.warns("no means"));
    }
}

#[test]
fn a_driven_channel_has_its_peak_speed_or_a_warning_of_the_precision() {
    let dir = CaseDir::new(CHANNEL);
    let driven = [
        "flow.faces.x_min={type='periodic'}",
        "flow.faces.x_max={type='periodic'}",
        "flow.acceleration=['1.2e-4 m/s^2', 0]",
        "flow.size=['2 mm', '10 mm']",
        "flow.probe.axis={at=['1 mm', '4.5 mm']}",
        "flow.stop.time=70",
    ];
    for precision in ["flow.precision=f32", "flow.precision=f16"] {
        for mach in ["flow.mach=0.0866", "flow.mach=0.00866"] {
            dir.run(&[&driven[..], &[precision, mach]].concat());
            let right = (dir.rows("probes/axis.csv")[0]["ux"] / 1.485e-3 - 1.0).abs() < 0.01;
            let warned = dir.warns("precision is too low");
            assert!(if precision.ends_with("32") { right && !warned } else { right || warned });
        }
    }
}

#[test]
fn a_blocked_channel_and_a_wall_normal_surface_velocity_raise_warnings() {
    let dir = CaseDir::new(CHANNEL);
    dir.run(&[
        "body.gate={shape={type='box', min=[0.01, -1], max=[0.0103, 1]}, velocity=[1e-4, 0]}",
    ]);
    assert!(dir.warns("has a way to an outlet") && dir.warns("moves through itself"));
    dir.try_run(&["--overwrite", "body.a={shape={type='circle', center=[0.01, 0.005], radius=0.002}, velocity=['sqrt(x - 1)', 0]}"])
        .expect(2, &["body.a: a formula is not finite"]);
}
