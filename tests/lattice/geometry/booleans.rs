//! Cones, profiles and booleans as bodies in a flow.

use std::f64::consts::PI;

use schlieren::lattice::{Boundary, Cells, Obstacle};
use schlieren::mesh::{Shape, Transform};

use crate::common::{assert_near, assert_refused};
use crate::setups::{fluid, pipe};

#[test]
fn solids_hold_as_many_centres_as_their_volumes_say() {
    let r = 30.0;
    let rod = |[x, y]: [f64; 2]| Shape::cylinder([-x, -y, 0.0], [x, y, 0.0], r).unwrap();
    let ball = |x| Shape::sphere([x, 0.0, 0.0], r).unwrap();
    let bore = Shape::cylinder([-r, 0.0, 0.0], [r, 0.0, 0.0], 0.6 * r).unwrap();
    for (name, shape, volume) in [
        ("frustum", Shape::cone([0.0, 0.0, -r], [0.0, 0.0, r], r, r / 2.0), 7.0 * PI / 6.0),
        ("Steinmetz solid", Shape::intersection([[40.0, 0.0], [0.0, 40.0]].map(rod)), 16.0 / 3.0),
        ("napkin ring", Shape::difference([ball(0.0), bore]), PI / 6.0 * 1.6f64.powi(3)),
        ("two balls", Shape::union([-r / 2.0, r / 2.0].map(ball)), 9.0 * PI / 4.0),
    ] {
        let turn = Transform::rotation([1.0, 2.0, 3.0], 0.7).unwrap();
        let placed = shape.unwrap().transformed(&turn.then(&Transform::translation([50.3; 3])));
        let cells = Cells::inside(&placed, &[100; 3]).unwrap().len() as f64;
        // Each of some 20 r² cells at the surface errs with a variance of under 1/6.
        assert_near(name, cells, volume * r.powi(3), 4.0 * (20.0 * r * r / 6.0).sqrt());
    }
    let sleeve = Shape::revolved(&[[5.0, 9.0], [5.0, 0.0]]).unwrap();
    assert_refused(Cells::inside(&sleeve, &[10; 3]), "an open profile has no inside");
}

#[test]
fn an_annulus_made_as_a_difference_has_poiseuilles_flow() {
    let (outer, inner, push, viscosity) = (12.3f64, 4.1f64, 1e-6, 0.1);
    // The core is flush with both ends, which lie on the periodic faces.
    let rod = |radius| Shape::cylinder([0.0, 13.2, 13.1], [2.0, 13.2, 13.1], radius).unwrap();
    let mut lattice = fluid(&[2, 27, 27], 0.8);
    let annulus = Shape::difference([outer, inner].map(rod)).unwrap();
    lattice.schedule(Boundary::wall(), pipe(annulus)).unwrap();
    lattice.set_acceleration([push, 0.0, 0.0]).unwrap();
    lattice.evolve(1000).unwrap();
    let radii = [6.0, 8.0, 10.0];
    let probe = lattice.probe(radii.map(|r| [1.0, 13.2 + r, 13.1])).unwrap();
    let exact = |r: f64| {
        let core = (outer.powi(2) - inner.powi(2)) * (outer / r).ln() / (outer / inner).ln();
        push / (4.0 * viscosity) * (outer.powi(2) - r * r - core)
    };
    for (row, r) in lattice.read(&probe).unwrap().rows().into_iter().zip(radii) {
        // The walls and the interpolation each err at second order in the gap of 8 cells.
        assert_near("speed", row[1], exact(r), 2.0 * exact(8.0) / (outer - inner).powi(2));
    }
}

#[test]
fn a_periodic_boolean_has_the_same_drag_wherever_it_lies() {
    let drag = |shift: f64| {
        let disc = |x: f64| Shape::circle([x + shift, 6.2 + shift], 3.3).unwrap();
        let crescent = Obstacle::new([Shape::difference([5.1, 7.6].map(disc)).unwrap()]);
        let mut lattice = fluid(&[12, 12], 0.8);
        let task = lattice.schedule(Boundary::wall(), crescent.periodic([true; 3])).unwrap();
        lattice.set_acceleration([1e-5, 0.0]).unwrap();
        lattice.evolve(50).unwrap();
        lattice.loads().unwrap().on(task).unwrap().force[0]
    };
    // Link fractions are in single precision.
    assert_near("ratio", drag(7.0) / drag(0.0), 1.0, 1e-6);
}
