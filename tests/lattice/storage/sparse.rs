//! A sparse grid gives the bits of a dense one, in less memory.

use schlieren::Formula;
use schlieren::lattice::{
    Boundary, Checkpoint, Collision, Doses, Face, Lattice, LatticeBuilder, Obstacle, Release,
    Scalar, Site, Storage, Tracers, Tuning,
};
use schlieren::mesh::Shape;

use crate::common::{assert_refused, device};
use crate::setups::{Observations, advance, blocks, pipe, rough};

fn slanted_pipe() -> Obstacle {
    pipe(Shape::cylinder([-4.0, 2.0, 1.0], [40.0, 19.0, 16.0], 3.3).unwrap())
}

fn builder(sparse: bool) -> LatticeBuilder {
    let heat = Scalar::new("heat", 0.05).reference(300.0).buoyancy(&[0.0, 0.0, 1e-4], 300.0);
    Lattice::builder(&[35, 21, 18]).scalar(heat).obstacles(&[slanted_pipe()]).sparse(sparse)
}

/// The pipe leaves through the periodic faces across z, too.
fn heated_pipe(builder: &LatticeBuilder, count: usize) -> (Lattice, Tracers) {
    let mut lattice = builder.clone().cut_across(&[0, 1, 2]).build(blocks(count)).unwrap();
    lattice.schedule(Collision::trt(0.7), Site::Bulk).unwrap();
    let inlet = Boundary::velocity([0.05, 0.02, 0.02]).scalar("heat", 300.0);
    lattice.schedule(inlet, Face::XMin).unwrap();
    lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
    lattice.schedule(Boundary::wall().scalar("heat", 301.0), slanted_pipe()).unwrap();
    lattice.initialize(rough(3)).unwrap();
    lattice.initialize_scalar("heat", |[x, ..]| 300.0 + x / 35.0).unwrap();
    let rate = Formula::parse_with("heat", &["heat"]).unwrap();
    let tracers = lattice.release(&Release::new(Face::XMin, 200, rate)).unwrap();
    (lattice, tracers)
}

#[test]
fn a_pipe_has_the_bits_of_the_dense_grid_on_any_split_and_through_a_checkpoint() {
    let finish = |(mut lattice, tracers): (Lattice, Tracers), steps| {
        (advance(&mut lattice, steps), tracers.doses().unwrap())
    };
    let dense = finish(heated_pipe(&builder(false), 1), 21);
    assert!(dense.1.tracers().len() > 5);
    let assert_as_dense = |(seen, doses): (Observations, Doses), what: &str| {
        seen.assert_same(&dense.0, what);
        assert!(doses == dense.1, "{what}");
    };
    // With eight lanes and with four, tiles have different shapes.
    let [wide, narrow] = [8, 4].map(|lanes| builder(true).tuning(Tuning::new(lanes, 128)));
    assert_as_dense(finish(heated_pipe(&wide.storage(Storage::PingPong), 1), 21), "whole");
    assert_as_dense(finish(heated_pipe(&narrow, 3), 21), "split");

    let folder = tempfile::tempdir().unwrap();
    let sizes = [true, false].map(|sparse| {
        let (path, (mut first, _)) =
            (folder.path().join("state"), heated_pipe(&builder(sparse), 3));
        first.evolve(11).unwrap();
        first.save(&path, b"").unwrap();
        let mut second = heated_pipe(&builder(!sparse), 1);
        second.0.restore(&Checkpoint::open(&path).unwrap()).unwrap();
        assert_as_dense(finish(second, 10), "resumed");
        path.metadata().unwrap().len()
    });
    // The pipe fills a tenth of the box.
    assert!(sizes[0] < sizes[1] / 8, "{sizes:?}");
}

#[test]
fn a_large_grid_that_is_mostly_solid_is_sparse_unless_told_otherwise() {
    let thin = pipe(Shape::cylinder([-9.0, 30.0, 30.0], [300.0, 220.0, 220.0], 12.0).unwrap());
    let builder = Lattice::builder(&[256; 3]).obstacles(&[thin]);
    let memory = |builder: LatticeBuilder| builder.memory_plan(&device()).unwrap().total();
    // The pipe fills 1 % of the box, and the buffer for fields is as large again.
    assert!(memory(builder.clone()) < memory(builder.sparse(false)) / 20);
}

#[test]
fn what_a_sparse_grid_cannot_hold_is_refused() {
    assert_refused(builder(true).storage(Storage::Moments).build(&device()), "cannot be sparse");
    let mut lattice = builder(true).build(&device()).unwrap();
    assert_refused(lattice.moments(), "schedule the obstacles that it was built for");
}
