//! Walls, inlets and outlets against exact solutions.

use std::f64::consts::TAU;

use schlieren::lattice::{Boundary, Collision, Face, Lattice, Precision, Site};

use crate::common::{assert_near, device};
use crate::setups::{GRADIENT, duct, formulas, poiseuille};

#[test]
fn poiseuille_flow_keeps_its_profile_from_the_inlet_to_the_outlet() {
    let profile = Boundary::velocity(formulas(["0.08 * y * (16 - y) / 256", "0"]));
    for inlet in [profile, Boundary::pressure(40.0 * GRADIENT)] {
        let moments = poiseuille(inlet).moments().unwrap();
        for (x, y) in schlieren::ndarray::indices((40, 16)) {
            let height = y as f64 + 0.5;
            // The scheme is of second order: errors are a few 1/16² of the peak, most at the inlet.
            assert_near(
                "ux",
                moments[[x, y, 1]],
                0.08 * height * (16.0 - height) / 256.0,
                4.0 * 0.02 / 256.0,
            );
            assert_near("uy", moments[[x, y, 2]], 0.0, 4.0 * 0.02 / 256.0);
        }
        let pressure = (moments[[20, 8, 0]] - 1.0) / 3.0;
        assert_near("pressure", pressure, 19.5 * GRADIENT, 39.0 * GRADIENT / 256.0);
    }
}

#[test]
fn an_oscillating_wall_drives_stokes_layer() {
    let (period, viscosity) = (600.0, 0.04);
    let wall = Boundary::moving_wall(formulas(["0.01 * cos(2 * pi * t / 600)", "0"]));
    let mut lattice = duct(0.5 + 3.0 * viscosity, [None, None, Some(wall), Some(Boundary::wall())]);
    lattice.evolve(6150).unwrap();
    let (moments, depth) = (lattice.moments().unwrap(), (2.0 * viscosity * period / TAU).sqrt());
    for y in 0..12 {
        let scaled = (y as f64 + 0.5) / depth;
        let expected = 0.01 * (-scaled).exp() * (TAU * 6150.0 / period - scaled).cos();
        // The layer is 2.8 cells deep, and a second-order error is about 1 / (8 * 2.8²).
        assert_near("ux", moments[[3, y, 1]], expected, 0.01 * 0.016);
    }
}

#[test]
fn a_formula_of_time_gives_on_the_device_what_it_gives_on_the_host() {
    let all = "0.001 * (if(x < 20, abs(x - 9), hypot(x, y)) / 40 + min(x, 3) * max(y, 1) / 48 + floor(x / 7) / 9 \
               + ceil(x / 7) / 9 + sqrt(x + 1) / 6 + pow(2, -x) + (-2)^3 / 8 + exp(-x) + ln(x + 2) + log10(x + 2) \
               + sin(x) + cos(x) + tan(x / 50) + asin(x / 50) + acos(x / 50) + atan(x) + atan2(x, y) \
               + sinh(x / 40) + cosh(x / 40) + tanh(x) + (x >= 5) + (x <= 30) + (x > 11))";
    let run = |text: &str| {
        let lid = Boundary::moving_wall(formulas([text, "0"]));
        let mut lattice = duct(0.8, [None, None, Some(Boundary::wall()), Some(lid)]);
        lattice.evolve(20).unwrap();
        lattice.moments().unwrap()
    };
    let (host, on_device) = (run(all), run(&format!("{all} * (t > -1)")));
    assert!(host[[20, 15, 1]] > 1e-3);
    // OpenCL allows its functions a few units in the last place.
    assert!((host - on_device).iter().all(|difference| difference.abs() < 1e-15));
}

#[test]
fn two_sliding_walls_that_meet_add_no_mass() {
    let walls = [[0.0, -0.04], [0.0, 0.0], [0.0, 0.0], [0.05, 0.0]];
    let mut lattice = duct(0.6, walls.map(|velocity| Some(Boundary::moving_wall(velocity))));
    lattice.evolve(2000).unwrap();
    let moments = lattice.moments().unwrap();
    assert!(moments[[20, 15, 1]] > 0.03);
    assert_near("mean density", moments.iter().step_by(3).sum::<f64>() / 640.0, 1.0, 1e-13);
}

#[test]
fn an_impulsive_start_excites_no_staggered_momentum() {
    // With an even number of columns the two ends would cancel each other's staggered momentum.
    let mut lattice =
        Lattice::builder(&[19, 6]).precision(Precision::F64).build(&device()).unwrap();
    lattice.schedule(Collision::trt(0.8), Site::Bulk).unwrap();
    for (end, side) in [(Face::XMin, Face::YMin), (Face::XMax, Face::YMax)] {
        lattice.schedule(Boundary::velocity([0.02, 0.0]), end).unwrap();
        lattice.schedule(Boundary::wall(), side).unwrap();
    }
    lattice.evolve(8000).unwrap();
    let before = lattice.moments().unwrap();
    lattice.evolve(1).unwrap();
    // Without the halved first step, the oscillation would be about speed / length = 1e-3.
    assert!((lattice.moments().unwrap() - before).iter().all(|change| change.abs() < 1e-9));
}
