//! A lattice in several blocks gives the bits that it gives in one.

use schlieren::Formula;
use schlieren::cluster::Cluster;
use schlieren::device::MemoryPlan;
use schlieren::lattice::{
    Boundary, Checkpoint, Collision, Descriptor, Doses, Face, Lattice, LatticeBuilder, Precision,
    Release, Site, Storage, Tracers, WallModel,
};
use schlieren::mesh::Shape;
use schlieren::ndarray::ArrayD;

use crate::common::{assert_refused, device, own_device};
use crate::setups::{advance, blocks, pipe, rough, with_every_feature};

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
fn every_storage_gives_the_same_bits_when_it_is_cut_across_both_axes() {
    for (&storage, periodic) in Storage::ALL.iter().zip([true, false, false]) {
        let builder = Lattice::builder(&[13, 11]).storage(storage);
        let run = |builder: &LatticeBuilder, count| {
            let mut lattice = with_every_feature(builder, &blocks(count), periodic);
            advance(&mut lattice, 17)
        };
        let whole = run(&builder, 1);
        run(&builder.clone().cut_across(&[0]), 2).assert_same(&whole, storage);
        // Five boxes meet in the middle of each other's sides.
        run(&builder.cut_across(&[0, 1]), 5).assert_same(&whole, storage);
    }
}

#[test]
fn boxes_in_three_dimensions_exchange_their_edges_and_corners() {
    for (storage, descriptor) in [(Storage::InPlace, "D3Q27"), (Storage::Moments, "D3Q19")] {
        let run = |count: usize| {
            let builder = Lattice::builder(&[17, 9, 10]).storage(storage).cut_across(&[0, 1, 2]);
            let builder = builder.descriptor(Descriptor::builtin(descriptor).unwrap());
            let mut lattice = builder.build(blocks(count)).unwrap();
            lattice.schedule(Collision::regularized(0.51), Site::Bulk).unwrap();
            lattice.schedule(Boundary::velocity([0.05, 0.0, 0.0]), Face::XMin).unwrap();
            lattice
                .schedule(Boundary::pressure(0.0).sponge(9.0, [0.05, 0.0, 0.0]), Face::XMax)
                .unwrap();
            lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
            lattice.schedule(Boundary::slip(), Face::YMax).unwrap();
            let wall = Boundary::wall().wall_model(WallModel::Spalding, 0.0);
            let ball =
                lattice.schedule(wall, Shape::sphere([8.2, 4.4, 4.7], 2.3).unwrap()).unwrap();
            lattice.initialize(rough(3)).unwrap();
            assert_eq!(lattice.levels().unwrap()[0].blocks, [count.min(2); 3]);
            let (seen, probe) = (advance(&mut lattice, 9), lattice.wall_probe(ball).unwrap());
            (seen, lattice.read_wall(&probe).unwrap(), lattice.wall_units(ball).unwrap())
        };
        assert!(run(8) == run(1), "{storage}");
    }
}

#[test]
fn blocks_are_balanced_by_their_fluid() {
    // All the fluid lies in the first quarter of the layers.
    let channel = pipe(Shape::cuboid([-1.0, -1.0, -1.0], [17.0, 20.0, 1.0]).unwrap());
    let builder = Lattice::builder(&[16, 80]).obstacles(&[channel]).sparse(true);
    let memory = |builder: &LatticeBuilder, on| builder.memory_plan(on).unwrap();
    let populations =
        |plan: MemoryPlan| plan.entries().find(|own| own.0 == "populations").unwrap().1;
    let apart = Cluster::new([device(), own_device()]).unwrap();
    // Each half of the fluid has 16 layers with its ghosts, and all of it has 21 and the last.
    let tile_row = 2 * 128 * 9 * 4;
    assert_eq!(populations(memory(&builder, blocks(1))), 3 * tile_row + tile_row / 2);
    assert_eq!(populations(memory(&builder, apart)), 2 * tile_row + tile_row / 2);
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
    let mut lattice =
        with_every_feature(&Lattice::builder(&[13, 11]).cut_across(&[0, 1]), &blocks(count), true);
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
    let (path, (mut first, _)) = (folder.path().join("state"), with_tracers(4));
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
    assert_refused(Lattice::builder(&[8, 8]).cut_across(&[2]).build(blocks(2)), "its 2 axes");
    assert_refused(Cluster::new([]), "needs a device");
}
