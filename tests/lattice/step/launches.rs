//! The shortcuts that save launches or bytes give the bits of the plain way.

use schlieren::Error;
use schlieren::lattice::{
    Boundary, Collision, Face, Lattice, LatticeBuilder, Precision, Scalar, Site, Storage, Tuning,
};
use schlieren::mesh::Shape;

use crate::setups::{advance, blocks, formulas, rough};

fn launches_of(lattice: &mut Lattice) -> Vec<String> {
    let profile = lattice.step().unwrap().profile(1).unwrap();
    profile.tasks().iter().map(|task| task.name.clone()).collect()
}

/// A buoyant scalar between walls, as moments with a cell for each work-item. It is periodic along x.
fn convection(size: &[usize], precision: Precision, floor: &str) -> Lattice {
    let up = Vec::from_iter((0..size.len()).map(|k| if k == 1 { 1e-3 } else { 0.0 }));
    let builder = Lattice::builder(size).storage(Storage::Moments).precision(precision);
    let builder = builder.scalar(Scalar::new("heat", 0.02).buoyancy(&up, 0.0));
    let mut lattice = builder.tuning(Tuning::new(1, 8).rows(2)).build(blocks(1)).unwrap();
    lattice.schedule(Collision::regularized(0.55).smagorinsky(0.2), Site::Bulk).unwrap();
    let [floor] = formulas([floor]);
    lattice.schedule(Boundary::wall().scalar("heat", floor), Face::YMin).unwrap();
    lattice.schedule(Boundary::slip().scalar_flux("heat", -0.01), Face::YMax).unwrap();
    lattice.initialize(rough(size.len())).unwrap();
    lattice.initialize_scalar("heat", |[x, y, z]| (x + 2.0 * y * z).sin()).unwrap();
    lattice
}

/// Single steps are never fused.
fn assert_fusion_changes_no_bit(size: &[usize], precision: Precision) {
    let [mut fused, mut apart] = [(); 2].map(|()| convection(size, precision, "1 + t / 10"));
    for steps in [4, 3] {
        (1..steps).for_each(|_| apart.evolve(1).unwrap());
        advance(&mut fused, steps).assert_same(&advance(&mut apart, 1), steps);
    }
}

#[test]
fn small_scalar_in_the_sweep_of_the_fluid() {
    assert_fusion_changes_no_bit(&[6, 8, 7], Precision::F32);
}

#[test]
fn a_scalar_in_the_sweep_of_a_plane_fluid_in_half_precision() {
    assert_fusion_changes_no_bit(&[11, 9], Precision::F16);
}

#[test]
fn a_fused_scalar_that_diverges_is_named_with_its_own_step() {
    // The floor's value is not a number from the middle of the fourth step on.
    let mut lattice = convection(&[11, 9], Precision::F16, "sqrt(3 - t)");
    lattice.evolve(8).unwrap();
    let error = lattice.sync().unwrap_err();
    let is_named =
        matches!(&error, Error::Diverged { step: 4, scalar: Some(own), .. } if own == "heat");
    assert!(is_named, "{error}");
}

/// A flat tunnel with a sheared inlet, a belt for a floor, and free slip at its other sides.
fn tunnel(builder: LatticeBuilder, count: usize) -> Lattice {
    let mut lattice = builder.build(blocks(count)).unwrap();
    lattice.schedule(Collision::regularized(0.6), Site::Bulk).unwrap();
    let sheared = formulas(["0.03 + 1e-4 * y", "0", "0.001"]);
    lattice.schedule(Boundary::velocity(sheared), Face::XMin).unwrap();
    lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
    lattice.schedule(Boundary::moving_wall([0.03, 0.01, 0.0]), Face::ZMin).unwrap();
    for face in [Face::YMin, Face::YMax, Face::ZMax] {
        lattice.schedule(Boundary::slip(), face).unwrap();
    }
    let bump = Shape::sphere([12.3, 7.1, 0.4], 2.7).unwrap();
    lattice.schedule(Boundary::wall().fade_in([0.03, 0.0, 0.0], 5.0), bump).unwrap();
    lattice.initialize(rough(3)).unwrap();
    lattice
}

#[test]
fn plain_faces_reflect_cell_by_cell_as_their_links_would() {
    // Half of the grid has too few links for a launch of their own.
    let builder = Lattice::builder(&[88, 80, 8]).storage(Storage::Moments);
    let [mut whole, mut halves] = [1, 2].map(|count| tunnel(builder.clone(), count));
    advance(&mut whole, 17).assert_same(&advance(&mut halves, 17), "two blocks");
    let reflects = |lattice| launches_of(lattice).contains(&"reflect_at_faces".to_owned());
    assert_eq!([&mut whole, &mut halves].map(reflects), [true, false]);
}

#[test]
fn a_large_grid_has_the_same_bits_in_vectors_as_cell_by_cell() {
    let run = |lanes| {
        let builder = Lattice::builder(&[64, 66, 8]).tuning(Tuning::new(lanes, 32));
        advance(&mut tunnel(builder, 1), 6)
    };
    run(8).assert_same(&run(1), "one lane");
}

#[test]
fn small_open_flow_takes_two_launches_and_has_the_bits_of_two_blocks() {
    // The outlet's links fill two work-groups.
    let street = |count| {
        let mut lattice = Lattice::builder(&[8, 24]).build(blocks(count)).unwrap();
        lattice.schedule(Collision::trt(0.6), Site::Bulk).unwrap();
        lattice.schedule(Boundary::velocity([0.03, 0.01]), Face::XMin).unwrap();
        lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
        lattice.schedule(Boundary::wall(), Shape::circle([3.2, 9.4], 1.8).unwrap()).unwrap();
        lattice.initialize(rough(2)).unwrap();
        lattice
    };
    let mut whole = street(1);
    advance(&mut whole, 4).assert_same(&advance(&mut street(2), 4), "two blocks");
    assert_eq!(launches_of(&mut whole), ["gather_links", "fluid_even"]);
}
