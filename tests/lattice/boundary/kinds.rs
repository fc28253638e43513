//! The registry of boundary conditions, and what a lattice reports about its boundaries.

use schlieren::Formula;
use schlieren::lattice::{Boundary, BoundaryKind, Cells, Face, Requirement};
use schlieren::mesh::Shape;

use crate::common::assert_refused;
use crate::setups::{duct, fluid, formulas, rough};

#[test]
fn every_kind_is_built_from_the_values_that_it_requires_and_refuses_others() {
    let velocity = || vec![Formula::from(0.01); 2];
    for &kind in BoundaryKind::ALL {
        assert_eq!(BoundaryKind::named(kind.name()), Some(kind));
        let own = if kind.velocity() == Requirement::Required { velocity() } else { Vec::new() };
        let pressure = (kind.pressure() == Requirement::Required).then(|| 0.0.into());
        let built = kind.boundary(own, pressure).unwrap().map(|boundary| boundary.kind());
        assert_eq!(built, (!kind.is_periodic()).then_some(kind));
    }
    assert_refused(BoundaryKind::Velocity.boundary(Vec::new(), None), "needs a velocity");
    assert_refused(BoundaryKind::Slip.boundary(velocity(), None), "takes no velocity");
    assert_refused(BoundaryKind::Outflow.boundary(Vec::new(), None), "needs a pressure");
}

#[test]
fn a_plane_of_symmetry_gives_the_bits_of_a_slip_face() {
    let run = |kind: BoundaryKind| {
        let side = kind.boundary(Vec::new(), None).unwrap();
        let mut lattice =
            duct(0.8, [Some(Boundary::wall()), Some(Boundary::pressure(0.0)), side.clone(), side]);
        lattice.initialize(rough(2)).unwrap();
        lattice.evolve(9).unwrap();
        lattice.moments().unwrap()
    };
    assert_eq!(run(BoundaryKind::Symmetry), run(BoundaryKind::Slip));
    assert_ne!(run(BoundaryKind::Symmetry), run(BoundaryKind::Wall));
}

#[test]
fn a_boundary_is_refused_on_a_site_that_it_cannot_act_on() {
    let mut lattice = fluid(&[8, 8], 0.8);
    let (cells, body) = (Cells::list([[1, 1]]).unwrap(), Shape::circle([4.0; 2], 2.0).unwrap());
    assert_refused(lattice.schedule(Boundary::outflow(0.0), &cells), "put it on a face");
    assert_refused(lattice.schedule(Boundary::pressure(0.0), body), "not on an obstacle");
}

#[test]
fn a_formula_that_is_not_finite_is_traced_to_its_task() {
    let mut lattice = fluid(&[12, 8], 0.8);
    let sliding = |text| Boundary::moving_wall(formulas([text, "0"]));
    lattice.schedule(sliding("0.01"), Cells::list([[2, 2]]).unwrap()).unwrap();
    let body = lattice.schedule(sliding("sqrt(-x)"), Cells::list([[8, 5]]).unwrap()).unwrap();
    let fault = lattice.boundary_fault().unwrap().unwrap();
    assert_eq!((fault.task, fault.face), (body, None::<Face>));
    assert!(fault.cell[0].abs_diff(8) <= 1 && fault.cell[1].abs_diff(5) <= 1);
    assert_refused(lattice.evolve(1), &fault.to_string());
    lattice.replace(body, Boundary::wall()).unwrap();
    assert_eq!(lattice.boundary_fault().unwrap(), None);
}

#[test]
fn a_solid_cell_has_its_walls_velocity_at_its_centre() {
    let mut lattice = fluid(&[12, 8], 0.8);
    let wall = Boundary::moving_wall(formulas(["0.001 * x", "0.001 * (1 + t)"]));
    lattice.schedule(wall, Cells::list([[7, 2]]).unwrap()).unwrap();
    for (axis, expected) in [(0.001 * 7.5, false), (0.001, true)].into_iter().enumerate() {
        let values = lattice.wall_velocity([[7.5, 2.5, 0.0], [3.5, 2.5, 0.0]], axis).unwrap();
        assert_eq!(values[0].map(|own| (own.value, own.is_unsteady)), Some(expected));
        assert_eq!(values[1], None);
    }
}
