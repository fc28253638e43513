//! Forces and torques in SI, against published values, and the warnings about them.

use super::*;
use crate::common::assert_near;

const COUETTE: &str = include_str!("../../examples/couette_cell.toml");
const CYLINDER: &str = include_str!("../../examples/validation/cylinder_2d2.toml");

#[test]
fn a_couette_cell_has_its_torque() {
    let desk = Desk::with(COUETTE);
    desk.run(&["flow.cell=1 mm"]);
    // Errors are of second order in the gap of 10 cells.
    assert_near("rotor", desk.number("flow.bodies.rotor.torque") / -1.676e-7, 1.0, 0.02);
    assert_near("stator", desk.number("flow.bodies.stator.torque") / 1.676e-7, 1.0, 0.02);
    assert_eq!(
        desk.rows("forces/rotor.csv").last().unwrap()["torque"],
        desk.number("flow.bodies.rotor.torque")
    );
    assert!(
        desk.path("out/forces/rotor.png").exists() && !desk.warns("y+") && !desk.warns("sound")
    );
}

/// Schäfer and Turek's case 2D-1, with the values of Nabh (1998).
#[test]
fn a_cylinder_has_its_drag_and_the_pressure_drop_across_it() {
    let desk = Desk::with(CYLINDER);
    desk.run(&[
        "flow.size=[1.1, 0.41]",
        "flow.cell=5 mm",
        "flow.speed=0.4",
        "flow.stop.time=12",
        "flow.faces.x_min.velocity=['1.2 * y * (0.41 - y) / 0.41^2', 0]",
        "flow.force.cylinder={speed=0.2, area='0.1 m^2'}",
        "flow.probe.across={from=[0.15, 0.2], to=[0.25, 0.2], points=2}",
    ]);
    // The boundary layer is about 5 cells thick, and errors are of second order in that.
    let across = desk.rows("probes/across.csv");
    assert_near("cd", desk.number("flow.bodies.cylinder.cd") / 5.57954, 1.0, 0.02);
    assert_near("dp", (across[0]["p"] - across[1]["p"]) / 0.11752, 1.0, 0.04);
    assert_eq!(
        (across[0]["ux"], desk.summary("flow.bodies.cylinder.strouhal")),
        (0.0, Value::Null)
    );
    assert_near("outflow", desk.number("flow.faces.x_max.inflow") / (0.2 * 0.41), -1.0, 2e-3);
}

/// Their case 2D-2.
#[test]
fn a_cylinder_sheds_vortices_at_its_strouhal_number() {
    let desk = Desk::with(CYLINDER);
    let coarse = ["flow.size=[1.1, 0.41]", "flow.cell=5 mm", "flow.mach=0.15"];
    desk.run(&[&coarse[..], &["flow.stop.time=6", "flow.force.cylinder.after=4.5"]].concat());
    // Here the layer is about 2 cells thick, which moves the frequency least.
    assert_near("St", desk.number("flow.bodies.cylinder.strouhal") / 0.30184, 1.0, 0.03);
    assert!(!desk.warns("sound"));
    let [spread, low, high] =
        ["spread", "min", "max"].map(|key| desk.number(&format!("flow.bodies.cylinder.{key}.cl")));
    assert_near("the spread of a sine", spread / (high - low), 0.125f64.sqrt(), 0.02);
}

#[test]
fn a_turbulent_wake_is_stable_with_the_subgrid_model_and_its_force_is_doubted() {
    let desk = Desk::with(CYLINDER);
    let turbulent = [
        "flow.size=[1.1, 0.41]",
        "flow.cell=10 mm",
        "flow.viscosity=1e-6",
        "flow.speed=3",
        "flow.stop.time=4",
    ];
    desk.attempt(&turbulent).expect(3, &["smagorinsky"]);
    for (collision, precision) in [("trt", "f32"), ("regularized", "f16"), ("cumulant", "f32")] {
        let choices =
            [format!("flow.collision={collision}"), format!("flow.precision={precision}")];
        desk.run(
            &[&turbulent[..], &["flow.subgrid=smagorinsky", &choices[0], &choices[1]]].concat(),
        );
        assert!(desk.warns("too coarse for the force") && desk.warns("no means"));
    }
}

#[test]
fn a_driven_channel_has_its_peak_speed_or_a_warning_of_the_precision() {
    let desk = Desk::with(CHANNEL);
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
            desk.run(&[&driven[..], &[precision, mach]].concat());
            let right = (desk.rows("probes/axis.csv")[0]["ux"] / 1.485e-3 - 1.0).abs() < 0.01;
            let warned = desk.warns("precision is too low");
            assert!(if precision.ends_with("32") { right && !warned } else { right || warned });
        }
    }
}

#[test]
fn a_blocked_channel_and_a_surface_that_blows_are_warned_of() {
    let desk = Desk::with(CHANNEL);
    desk.run(&[
        "body.gate={shape={type='box', min=[0.01, -1], max=[0.0103, 1]}, velocity=[1e-4, 0]}",
    ]);
    assert!(desk.warns("has a way to an outlet") && desk.warns("moves through itself"));
    desk.attempt(&["--overwrite", "body.a={shape={type='circle', center=[0.01, 0.005], radius=0.002}, velocity=['sqrt(x - 1)', 0]}"])
        .expect(2, &["body.a: a formula is not finite"]);
}
