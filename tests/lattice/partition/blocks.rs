//! A lattice in several blocks gives the bits that it gives in one.

use schlieren::Formula;
use schlieren::cluster::Cluster;
use schlieren::lattice::{
    Boundary, Checkpoint, Collision, Doses, Face, Lattice, LatticeBuilder, Precision, Release,
    Site, Storage, Tracers,
};
use schlieren::mesh::Shape;
use schlieren::ndarray::ArrayD;

use crate::common::{assert_refused, device, own_device};
use crate::setups::{advance, blocks, rough, with_every_feature};

#[test]
fn every_storage_gives_the_same_bits_in_one_two_and_three_blocks() {
    let clusters = [1, 2, 3].map(blocks);
    for (&storage, periodic) in Storage::ALL.iter().flat_map(|own| [(own, false), (own, true)]) {
        let builder = Lattice::builder(&[13, 11]).storage(storage);
        let run = |builder: &LatticeBuilder, on| {
            let mut lattice = with_every_feature(builder, on, periodic);
            [16, 1, 16].map(|steps| advance(&mut lattice, steps))
        };
        let whole = run(&builder, &clusters[0]);
        assert!(run(&builder, &clusters[1]) == whole, "{storage}, periodic: {periodic}");
        assert!(
            run(&builder.shares(&[2.0, 3.0, 6.0]), &clusters[2]) == whole,
            "{storage}, periodic: {periodic}"
        );
    }
}

#[test]
fn a_duct_in_half_precision_is_the_same_on_devices_that_share_no_memory() {
    let run = |on: Cluster| {
        let mut lattice =
            Lattice::builder(&[19, 8, 7]).precision(Precision::F16).build(on).unwrap();
        lattice.schedule(Collision::trt(0.7), Site::Bulk).unwrap();
        lattice.schedule(Boundary::pressure(0.002), Face::XMin).unwrap();
        lattice.schedule(Boundary::pressure(0.0), Face::XMax).unwrap();
        lattice.schedule(Boundary::wall(), Shape::sphere([9.0, 4.0, 3.7], 2.3).unwrap()).unwrap();
        lattice.initialize(rough(3)).unwrap();
        [16, 1].map(|steps| advance(&mut lattice, steps))
    };
    assert!(run(Cluster::new([device(), own_device()]).unwrap()) == run(blocks(1)));
}

fn with_tracers(count: usize) -> (Lattice, Tracers) {
    let mut lattice = with_every_feature(&Lattice::builder(&[13, 11]), &blocks(count), true);
    let rate = Formula::parse_with("heat + y", &["heat", "y"]).unwrap();
    let tracers =
        lattice.release(&Release::new(Face::XMin, 40, rate).between(4, 8).diffusivity(0.1));
    (lattice, tracers.unwrap())
}

fn finish((mut lattice, tracers): (Lattice, Tracers), steps: u64) -> (Vec<ArrayD<f64>>, Doses) {
    (advance(&mut lattice, steps).fields, tracers.doses().unwrap())
}

#[test]
fn small_runs_with_tracers_resume_on_another_number_of_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let (path, (mut first, _)) = (folder.path().join("state"), with_tracers(3));
    first.evolve(11).unwrap();
    first.save(&path, b"").unwrap();
    let mut second = with_tracers(2);
    second.0.restore(&Checkpoint::open(&path).unwrap()).unwrap();
    let unbroken = finish(with_tracers(1), 20);
    assert!(unbroken.1.tracers().len() > 10);
    assert!(finish(second, 9) == unbroken);
}

#[test]
fn impossible_splits_are_refused() {
    assert_refused(
        Lattice::builder(&[8, 8, 5]).build(blocks(3)),
        "5 cells along z are too few for 3 blocks",
    );
    assert_refused(Lattice::builder(&[8, 8]).shares(&[1.0]).build(blocks(2)), "there are 2 blocks");
    assert_refused(Cluster::new([]), "needs a device");
}
