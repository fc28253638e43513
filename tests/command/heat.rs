//! Scalars from a case file.

use super::*;
use crate::common::assert_near;

/// A differentially heated cavity at Ra 1000 and Pr 0.71.
const CAVITY: &str = r#"format = 1
[flow]
size = [1, 1]
cell = 0.03125
viscosity = 0.0071
speed = 0.05
mach = 0.05
stop = { steady = 1e-4 }
[flow.scalar.temperature]
diffusivity = 0.01
initial = "20.5 °C"
buoyancy = { expansion = "0.0071 1/K", reference = "20.5 °C", gravity = [0, -10] }
[flow.faces]
x_min = { type = "wall", scalars = { temperature = "21 °C" } }
x_max = { type = "wall", scalars = { temperature = "20 °C" } }
y_min = { type = "wall" }
y_max = { type = "wall" }
[flow.probe.vertical]
from = [0.5, 0]
to = [0.5, 1]
points = 65
"#;

/// De Vahl Davis, Int. J. Numer. Meth. Fluids 3, 249 (1983).
#[test]
fn a_heated_cavity_has_its_nusselt_number_and_its_speed() {
    let dir = CaseDir::new(CAVITY);
    dir.run(&[]);
    let rows = dir.rows("probes/vertical.csv");
    // Errors are of second order in a quarter of the side, which is 8 cells.
    assert_near("Nu", dir.number("flow.faces.x_min.flux.temperature") / 0.01118, 1.0, 0.015);
    assert_near("Nu", dir.number("flow.faces.x_max.flux.temperature") / 0.01118, -1.0, 0.015);
    assert_near("u", rows.iter().map(|row| row["ux"]).fold(0.0, f64::max) / 0.03649, 1.0, 0.015);
    assert_near("middle", rows[32]["temperature"], 293.65, 1e-4);
    assert!(dir.path("out/pictures/temperature.png").exists());
}

#[test]
fn the_steady_stop_waits_for_conduction_in_a_fluid_at_rest() {
    let dir = CaseDir::new(CAVITY);
    dir.run(&[
        "flow.scalar.temperature={diffusivity=0.01, initial='300 K', source='0.02 K/s'}",
        "flow.faces.x_min.scalars.temperature={flux='0.03 K m/s'}",
        "flow.faces.x_max.scalars.temperature=300",
    ]);
    let middle = 300.0 + 0.03 * 0.5 / 0.01 + 0.02 * 0.75 / (2.0 * 0.01);
    assert_near("middle", dir.rows("probes/vertical.csv")[5]["temperature"], middle, 2.25 / 1024.0);
    // The remaining distance from the steady state is a few times the last change.
    assert_near("flux", dir.number("flow.faces.x_max.flux.temperature") / -0.05, 1.0, 5e-4);
}

#[test]
fn an_inlet_brings_the_initial_value_unless_it_gives_another() {
    let dir = CaseDir::new(CHANNEL);
    let scalars = [
        "flow.scalar.age={diffusivity=1e-7, initial=2, source=1}",
        "flow.scalar.dye={diffusivity=1e-7, initial=0}",
    ];
    dir.run(
        &[
            &scalars[..],
            &[
                "flow.faces.x_min.scalars.dye=3",
                "flow.stop={steady=1e-5}",
                "flow.faces.x_min.velocity=['60 * y * (0.01 - y) * min(max(t - 1, 0), 1)', 0]",
            ],
        ]
        .concat(),
    );
    // The age grows by one second per second everywhere, and the fluxes through the two ends
    // balance that source.
    let ends = dir.number("flow.faces.x_min.flux.age") + dir.number("flow.faces.x_max.flux.age");
    // Errors are of second order in the width of 10 cells.
    assert_near("balance", ends, -0.02, 0.02 / 100.0);
    let axis = dir.rows("probes/axis.csv");
    assert_near("dye", axis[2]["dye"], 3.0, 1e-3);
    // Diffusion from the slow layers at the walls adds a little.
    assert_near("age", axis[0]["age"], 2.0 + 0.005 / 1.485e-3, 0.15);
}
