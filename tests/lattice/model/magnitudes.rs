//! Linear problems give the same result at any size of their values.

use schlieren::Formula;
use schlieren::lattice::{Boundary, Collision, Face, Lattice, Precision, Scalar, Site};
use schlieren::mesh::Shape;

use crate::common::{assert_near, device};

#[test]
fn a_scalar_has_its_flux_and_its_rms_from_1e_minus_20_to_1e20() {
    for precision in [Precision::F32, Precision::F64] {
        for size in [1e-20, 1.0, 1e20] {
            let rising = Scalar::new("rising", 0.1).source(Formula::from(size));
            let builder = Lattice::builder(&[8, 3]).precision(precision);
            let mut lattice =
                builder.scalar(Scalar::new("held", 0.2)).scalar(rising).build(&device()).unwrap();
            lattice.schedule(Collision::bgk(0.8), Site::Bulk).unwrap();
            let high = lattice.schedule(Boundary::wall().scalar("held", size), Face::XMin).unwrap();
            lattice.schedule(Boundary::wall().scalar("held", 0.0), Face::XMax).unwrap();
            for _ in 0..10 {
                lattice.evolve(60).unwrap();
                lattice.accumulate().unwrap();
            }
            // Fick's law, and the rms of ten equal steps. Single precision rounds in each of 600
            // steps.
            let inflow = lattice.loads().unwrap().on(high).unwrap().scalar_inflows[0];
            assert_near("flux", inflow / (3.0 * 0.2 * size / 8.0), 1.0, 1e-4);
            let rms = lattice.rms_in(&lattice.region()).unwrap()[[4, 1, 4]];
            assert_near("rms", rms / (60.0 * size * (99.0f64 / 12.0).sqrt()), 1.0, 1e-4);
        }
    }
}

#[test]
fn a_creeping_flow_has_a_force_in_proportion_to_its_speed_however_slow() {
    let [slow, slower] = [1e-6, 1e-12].map(|speed| {
        let mut lattice = Lattice::builder(&[24, 12]).build(&device()).unwrap();
        lattice.schedule(Collision::trt(0.8), Site::Bulk).unwrap();
        lattice.schedule(Boundary::velocity([speed, 0.0]), Face::XMin).unwrap();
        let outlet = lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
        let body =
            lattice.schedule(Boundary::wall(), Shape::circle([8.2, 6.0], 3.1).unwrap()).unwrap();
        // The sound of the start is still leaving.
        lattice.evolve(150).unwrap();
        let loads = lattice.loads().unwrap();
        [loads.on(body).unwrap().force[0] / speed, loads.on(outlet).unwrap().inflow / speed]
    });
    for (slow, slower) in slow.into_iter().zip(slower) {
        assert_near("ratio", slower / slow, 1.0, 1e-4);
    }
}
