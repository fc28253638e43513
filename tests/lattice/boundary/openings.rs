//! Slip faces, ramps and outflows.

use schlieren::lattice::{Boundary, Collision, Face, Lattice, Precision, Region, Site};
use schlieren::mesh::Shape;

use crate::common::{assert_near, device};
use crate::setups::fluid;

#[test]
fn a_quarter_of_a_symmetric_flow_between_slip_faces_is_that_flow() {
    let run = |width: usize, sides: Option<Boundary>| {
        let mut lattice = fluid(&[20, width, width], 0.7);
        lattice.schedule(Boundary::velocity([0.03, 0.0, 0.0]), Face::XMin).unwrap();
        lattice.schedule(Boundary::pressure(0.0), Face::XMax).unwrap();
        for (face, side) in Face::ALL[2..].iter().filter_map(|&face| Some((face, sides.clone()?))) {
            lattice.schedule(side, face).unwrap();
        }
        let block = lattice
            .schedule(Boundary::wall(), Shape::cuboid([5.8, 3.1, 2.7], [9.35, 8.9, 9.3]).unwrap())
            .unwrap();
        lattice.evolve(150).unwrap();
        let quarter = lattice.moments_in(&Region::new(&[0; 3], &[20, 6, 6]).unwrap()).unwrap();
        (quarter, lattice.loads().unwrap().on(block).unwrap().force[0])
    };
    let (whole, quarter) = (run(12, None), run(6, Some(Boundary::slip())));
    // Link fractions and the walls' mass correction are kept in single precision.
    assert!((whole.0 - quarter.0).iter().all(|difference| difference.abs() < 1e-7));
    assert_near("force", 4.0 * quarter.1 / whole.1, 1.0, 1e-5);
}

#[test]
fn a_ramp_raises_the_inflow_as_half_a_cosine() {
    let mut lattice = fluid(&[12, 5], 0.7);
    let inlet = lattice.schedule(Boundary::velocity([0.04, 0.0]).ramp(100.0), Face::XMin).unwrap();
    lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
    for (steps, share) in [(24, (1.0 - (0.245 * std::f64::consts::PI).cos()) / 2.0), (100, 1.0)] {
        lattice.evolve(steps).unwrap();
        assert_near(
            "inflow",
            lattice.loads().unwrap().on(inlet).unwrap().inflow,
            0.2 * share,
            1e-8,
        );
    }
}

/// The share of a plane pulse's amplitude that is left once it has met the outlet.
fn reflection(outlet: Boundary, stream: f64) -> f64 {
    let mut lattice = Lattice::builder(&[400, 4]).build(&device()).unwrap();
    lattice.schedule(Collision::trt(0.52), Site::Bulk).unwrap();
    lattice.schedule(Boundary::velocity([stream, 0.0]), Face::XMin).unwrap();
    lattice.schedule(outlet, Face::XMax).unwrap();
    let wave_speed = stream + (stream * stream + 1.0 / 3.0).sqrt();
    let pulse = |x: f64| 1e-3 * (-((x - 300.0) / 12.0).powi(2) / 2.0).exp();
    lattice
        .initialize(|at| (1.0 + pulse(at[0]), [stream + wave_speed * pulse(at[0]), 0.0, 0.0]))
        .unwrap();
    lattice.evolve(350).unwrap();
    lattice
        .moments()
        .unwrap()
        .iter()
        .step_by(3)
        .fold(0.0, |most, density| (density - 1.0).abs().max(most))
        / 1e-3
}

#[test]
fn a_pulse_leaves_through_an_outflow_and_comes_back_from_a_pressure() {
    for stream in [0.0, 0.05] {
        let (absorbed, reflected) = (
            reflection(Boundary::outflow(0.0), stream),
            reflection(Boundary::pressure(0.0), stream),
        );
        println!("{stream}: {absorbed} against {reflected}");
        assert!(absorbed < 0.05 && reflected > 0.9, "{absorbed}, {reflected}");
    }
}

#[test]
fn a_vortex_leaves_through_an_outflow_at_a_low_viscosity() {
    let mut lattice = Lattice::builder(&[96, 64]).build(&device()).unwrap();
    lattice.schedule(Collision::regularized(0.503), Site::Bulk).unwrap();
    lattice.schedule(Boundary::velocity([0.05, 0.0]), Face::XMin).unwrap();
    lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
    let vortex = |[x, y, _]: [f64; 3]| {
        let (x, y) = ((x - 60.0) / 6.0, (y - 32.0) / 6.0);
        let swirl = 0.02 * (-(x * x + y * y) / 2.0).exp();
        (1.0 - 1.5 * swirl * swirl, [0.05 - swirl * y, swirl * x, 0.0])
    };
    lattice.initialize(vortex).unwrap();
    let before = lattice.energy().unwrap().enstrophy;
    lattice.evolve(2000).unwrap();
    // It has been carried 64 cells past the outlet, and viscosity alone would have left 3 / 4.
    assert_near("what is left", lattice.energy().unwrap().enstrophy / before, 0.0, 1e-3);
}

#[test]
fn what_enters_a_channel_with_an_obstacle_leaves_it_and_the_pressure_settles() {
    for (precision, within) in [(Precision::F32, 1e-4), (Precision::F16, 2e-3)] {
        let mut lattice =
            Lattice::builder(&[48, 20]).precision(precision).build(&device()).unwrap();
        lattice.schedule(Collision::trt(0.6), Site::Bulk).unwrap();
        let inlet =
            lattice.schedule(Boundary::velocity([0.04, 0.0]).ramp(200.0), Face::XMin).unwrap();
        let outlet = lattice.schedule(Boundary::outflow(0.002), Face::XMax).unwrap();
        lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
        lattice.schedule(Boundary::slip(), Face::YMax).unwrap();
        lattice.schedule(Boundary::wall(), Shape::circle([14.3, 9.1], 3.7).unwrap()).unwrap();
        lattice.evolve(10_000).unwrap();
        let (loads, end) = (lattice.loads().unwrap(), lattice.probe([[48.0, 10.0]]).unwrap());
        assert_near("inflow", loads.on(inlet).unwrap().inflow / 0.8, 1.0, within);
        assert_near("outflow", loads.on(outlet).unwrap().inflow / 0.8, -1.0, within);
        // The wake is still changing at the outlet, which bends the pressure by some of 3 u².
        assert_near(
            "density",
            lattice.read(&end).unwrap()[[0, 0]],
            1.006,
            0.05 * 3.0 * 0.04 * 0.04,
        );
    }
}
