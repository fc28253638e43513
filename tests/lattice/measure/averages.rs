//! Averages over time and over the grid, and the Q-criterion.

use std::f64::consts::TAU;

use schlieren::Formula;
use schlieren::lattice::{Collision, Lattice, Scalar, Site};

use crate::common::{assert_near, assert_refused, device};
use crate::setups::{fluid, formulas};

#[test]
fn an_oscillating_fluid_has_the_mean_and_the_rms_of_a_sine() {
    let heat = Scalar::new("heat", 0.1).reference(300.0).source(Formula::parse("0.5").unwrap());
    let mut lattice = Lattice::builder(&[5, 3, 2]).scalar(heat).build(&device()).unwrap();
    lattice.schedule(Collision::bgk(0.8), Site::Bulk).unwrap();
    lattice
        .set_acceleration(formulas(["0", "0", "0.01 * 2 * pi / 200 * sin(2 * pi * t / 200)"]))
        .unwrap();
    assert_refused(lattice.mean_in(&lattice.region()), "no average yet");
    for _ in 0..100 {
        lattice.accumulate().unwrap();
        lattice.evolve(4).unwrap();
    }
    let [mean, rms] = [Lattice::mean_in, Lattice::rms_in].map(|read| {
        let region = lattice.region();
        read(&mut lattice, &region).unwrap()
    });
    // The trapezoid rule misses by a twelfth of the square of a step's angle.
    assert_near("mean", mean[[4, 1, 1, 3]], 0.01, 2e-6);
    assert_near("rms", rms[[4, 1, 1, 3]], 0.01 / 2f64.sqrt(), 2e-6);
    assert_near("mean density", mean[[4, 1, 1, 0]], 1.0, 1e-7);
    assert_near("mean heat", mean[[4, 1, 1, 4]], 399.0, 1e-3);
    assert_near("rms heat", rms[[4, 1, 1, 4]], 2.0 * (9999.0f64 / 12.0).sqrt(), 1e-3);
}

#[test]
fn taylor_and_greens_vortex_has_its_energy_enstrophy_and_q() {
    let (k, speed) = (TAU / 70.0, 0.05);
    let mut lattice = fluid(&[70, 70, 70], 0.8);
    let field = |at: [f64; 3]| {
        let [x, y, z] = at.map(|c| k * c);
        (1.0, [x.sin() * y.cos(), -x.cos() * y.sin(), 0.0].map(|u| speed * u * z.cos()))
    };
    lattice.initialize(field).unwrap();
    let (energy, rate) = (lattice.energy().unwrap(), (speed * k).powi(2));
    // Differences of fourth order miss by k⁴ / 30.
    assert_near("kinetic energy", energy.kinetic / (speed * speed), 1.0 / 8.0, 1e-12);
    assert_near("enstrophy", energy.enstrophy / rate, 3.0 / 8.0, k.powi(4) / 15.0);
    let [x, y, z] = [9.5, 30.5, 4.5].map(|c| k * c);
    let expected = ((x.sin() * y.sin()).powi(2) - (x.cos() * y.cos()).powi(2)) * z.cos().powi(2);
    let q = lattice.q_criterion_in(&lattice.region()).unwrap()[[9, 30, 4, 0]];
    assert_near("Q", q / rate, expected, k.powi(4) / 15.0);
}
