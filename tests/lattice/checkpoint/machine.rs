//! A lattice with openings, a varying viscosity, a solid that conducts and bodies that move has the
//! same bits however it is stored, split or resumed.

use schlieren::Formula;
use schlieren::cluster::Cluster;
use schlieren::lattice::{
    Boundary, Checkpoint, Collision, Conductor, Face, Lattice, LatticeBuilder, Motion, Obstacle,
    Opening, Refinement, Scalar, Site, Storage, VelocityProfile, Viscosity, Windkessel,
};
use schlieren::mesh::Shape;

use crate::common::{assert_near, assert_refused};
use crate::setups::{Observations, advance, blocks};

/// The paddle sweeps through the block and through a face.
fn machine(builder: &LatticeBuilder, on: &Cluster) -> Lattice {
    let block = Shape::cuboid([1.6, -1.0, -9.0], [4.3, 3.7, 4.2]).unwrap();
    let builder =
        builder.clone().obstacles(&[Obstacle::new([block.clone()])]).periodic([false, false, true]);
    let mut lattice = builder.scalar(Scalar::new("heat", 0.02).reference(300.0)).build(on).unwrap();
    let z = if lattice.size().len() == 3 { 4.0 } else { 0.0 };
    lattice.schedule(Collision::regularized(0.6), Site::Bulk).unwrap();
    lattice
        .set_viscosity(Viscosity::carreau_yasuda([0.05, 0.02], 100.0, 0.5, 2.0).between(0.02, 0.05))
        .unwrap();
    for face in [Face::XMin, Face::XMax, Face::YMax] {
        lattice.schedule(Boundary::wall(), face).unwrap();
    }
    lattice.schedule(Boundary::wall().scalar("heat", 301.0), Face::YMin).unwrap();
    let copper = Conductor::new(5.0, 100.0)
        .power(Formula::table(&[[0.0, 0.0], [100.0, 0.1]]).unwrap())
        .accelerated(true);
    lattice.schedule(Boundary::wall().conducting("heat", copper), block).unwrap();
    let paddle = Obstacle::new([Shape::cuboid([2.0, 3.4, -1.5], [11.0, 4.1, 2.5]).unwrap()]);
    let turning = Motion::new().spin(
        [6.5, 3.75, 0.0],
        [0.0, 0.0, 1.0],
        Formula::parse("0.012 * (1 - exp(-t / 9))").unwrap(),
    );
    lattice.schedule(Boundary::wall().scalar("heat", 302.0), paddle.moving(turning)).unwrap();
    let (inlet, outlet) = (
        Boundary::flow_rate(0.03, VelocityProfile::Developed),
        Boundary::windkessel(Windkessel::three_elements(0.01, 50.0, 1.0), 0.0),
    );
    let size = lattice.size().to_vec();
    lattice
        .schedule(
            inlet.scalar("heat", 299.0),
            Opening::disc([size[0] as f64, 4.0, z], [-1.0, 0.0, 0.0], 2.0).unwrap(),
        )
        .unwrap();
    lattice
        .schedule(
            outlet,
            Opening::disc([size[0] as f64 - 4.0, size[1] as f64, z], [0.0, -1.0, 0.0], 2.0)
                .unwrap(),
        )
        .unwrap();
    lattice
}

/// Saves one lattice within the mass fixer's interval, and lets another go on from there.
fn resumed(first: &mut Lattice, second: &mut Lattice, [before, after]: [u64; 2]) -> Observations {
    let folder = tempfile::tempdir().unwrap();
    first.evolve(before).and_then(|()| first.save(folder.path().join("state"), &[])).unwrap();
    second.restore(&Checkpoint::open(folder.path().join("state")).unwrap()).unwrap();
    advance(second, after)
}

#[test]
fn small_machines_have_the_same_bits_in_blocks() {
    for storage in [Storage::InPlace, Storage::Moments] {
        let builder = Lattice::builder(&[16, 10]).storage(storage);
        let whole = advance(&mut machine(&builder, &blocks(1)), 18);
        resumed(&mut machine(&builder, &blocks(2)), &mut machine(&builder, &blocks(1)), [11, 7])
            .assert_same(&whole, storage);
    }
}

#[test]
fn a_machine_has_the_same_bits_in_any_storage_split_and_run() {
    for size in [&[16, 12][..], &[16, 10, 8]] {
        let builder = Lattice::builder(size);
        let whole = advance(&mut machine(&builder, &blocks(1)), 1100);
        let other = if size.len() == 2 {
            builder.clone().storage(Storage::PingPong).cut_across(&[0, 1])
        } else {
            builder.clone()
        };
        let mut sparse = machine(&other.clone().sparse(size.len() == 2), &blocks(2));
        resumed(
            &mut machine(&other, &blocks(if size.len() == 2 { 4 } else { 1 })),
            &mut sparse,
            [601, 499],
        )
        .assert_same(&whole, size.len());
    }
}

#[test]
fn a_machine_stored_as_moments_agrees_to_rounding() {
    let run = |storage| {
        advance(&mut machine(&Lattice::builder(&[16, 12]).storage(storage), &blocks(1)), 600)
    };
    let (populations, moments) = (run(Storage::InPlace), run(Storage::Moments));
    for n in [0, 5] {
        populations.fields[n]
            .iter()
            .zip(&moments.fields[n])
            .for_each(|(a, b)| assert_near("a value", *b, *a, 1e-4));
    }
}

#[test]
fn a_refined_machine_has_the_same_bits_when_split_and_resumed() {
    let zone = Refinement::inside(Shape::cuboid([0.0, 0.0, -1.0], [16.0, 12.0, 1.0]).unwrap(), 1);
    let builder = Lattice::builder(&[32, 24]).refine(zone);
    let whole = advance(&mut machine(&builder, &blocks(1)), 700);
    let (mut first, mut second) = (machine(&builder, &blocks(2)), machine(&builder, &blocks(1)));
    resumed(&mut first, &mut second, [333, 367]).assert_same(&whole, "refined");

    let folder = tempfile::tempdir().unwrap();
    second.save(folder.path().join("state"), &[]).unwrap();
    let another = Obstacle::new([Shape::circle([6.0, 8.0], 1.0).unwrap()]).moving(Motion::new());
    first.schedule(Boundary::wall(), another).unwrap();
    assert_refused(
        first.restore(&Checkpoint::open(folder.path().join("state")).unwrap()),
        "other bodies that move",
    );
}
