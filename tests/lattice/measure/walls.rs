//! The pressure, the shear stress and the flux on a resolved wall, against exact solutions.

use glam::DVec3;
use schlieren::lattice::{Boundary, Collision, Face, Lattice, Precision, Scalar, Site};
use schlieren::mesh::Shape;

use crate::common::{assert_near, assert_refused, device};
use crate::setups::{fluid, pipe};

#[test]
fn circular_couette_flow_has_its_stress_and_its_heat_flux_on_both_walls() {
    let (centre, radii, spin) = ([22.3, 21.8], [10.0f64, 20.0], 1e-4);
    let builder =
        Lattice::builder(&[44, 44]).precision(Precision::F64).scalar(Scalar::new("heat", 0.2));
    let mut lattice = builder.build(&device()).unwrap();
    lattice.schedule(Collision::trt(1.0), Site::Bulk).unwrap();
    let [rotor, stator] = radii.map(|radius| Shape::circle(centre, radius).unwrap());
    let turning = Boundary::spinning_wall(&centre, [0.0, 0.0, spin]).scalar("heat", 1.0);
    let tasks = [
        lattice.schedule(turning, rotor).unwrap(),
        lattice.schedule(Boundary::wall().scalar("heat", 0.0), pipe(stator)).unwrap(),
    ];
    lattice.evolve(2000).unwrap();
    for ((task, radius), sign) in tasks.into_iter().zip(radii).zip([1.0, -1.0]) {
        let probe = lattice.wall_probe(task).unwrap();
        let rows = lattice.read_wall(&probe).unwrap();
        let stress = 2.0 / 6.0 * spin * (radii[0] * radii[1] / radius).powi(2) / 300.0;
        let (mut area, mut shear, mut heat) = (0.0, 0.0, 0.0);
        for (point, row) in probe.points().iter().zip(rows.rows()) {
            let backward = DVec3::from(point.normal).cross(DVec3::Z);
            area += point.area;
            shear += point.area * backward.dot(DVec3::new(row[1], row[2], row[3]));
            heat += point.area * row[5];
        }
        // Errors are of second order in the gap of 10 cells and in the rotor's radius of as many.
        assert_near("area", area / (std::f64::consts::TAU * radius), 1.0, 0.01);
        assert_near("stress", shear / area / stress, 1.0, 0.03);
        assert_near("flux", heat / area / (sign * 0.2 / radius / 2f64.ln()), 1.0, 0.02);
    }
}

#[test]
fn a_body_in_a_fluid_at_rest_feels_archimedes_force_and_no_shear() {
    let mut lattice = fluid(&[24, 24], 0.9);
    let floor = lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
    let lid = lattice.schedule(Boundary::slip(), Face::YMax).unwrap();
    let body =
        lattice.schedule(Boundary::wall(), Shape::circle([11.7, 12.2], 6.0).unwrap()).unwrap();
    lattice.set_acceleration([0.0, -1e-5]).unwrap();
    lattice.initialize(|at| (1.0 - 3e-5 * (at[1] - 12.0), [0.0; 3])).unwrap();
    lattice.evolve(2000).unwrap();
    let probe = lattice.wall_probe(body).unwrap();
    let rows = lattice.read_wall(&probe).unwrap();
    let forces = probe
        .points()
        .iter()
        .zip(rows.rows())
        .map(|(own, row)| -row[0] * DVec3::from(own.vector_area));
    // The midpoint rule over 12 columns misses a circle's area by up to 2 %.
    let expected = 1e-5 * std::f64::consts::PI * 36.0 * DVec3::Y;
    assert_near("force", forces.sum::<DVec3>().distance(expected) / expected.y, 0.0, 0.02);
    // Interpolated bounce-back leaves a current, whose stress is far below the pressure's range.
    let stress = rows.rows().into_iter().map(|row| row[1].hypot(row[2])).fold(0.0, f64::max);
    assert_near("stress", stress / 12e-5, 0.0, 0.01);

    assert_refused(lattice.wall_probe(lid), "not a no-slip wall");
    lattice.replace(floor, Boundary::moving_wall([0.01, 0.0])).unwrap();
    assert_refused(lattice.read_wall(&probe), "make it again");
}
