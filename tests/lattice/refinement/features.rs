//! What a flow can do, across levels.

use schlieren::lattice::{
    Boundary, Checkpoint, Collision, Face, Lattice, LatticeBuilder, Obstacle, Precision,
    Refinement, Release, Scales, Site, Storage, Wetted,
};
use schlieren::mesh::Shape;
use schlieren::ndarray::s;

use crate::common::{assert_refused, device};
use crate::setups::{advance, blocks, rough, with_every_feature};

/// The rod and the sheet of `with_every_feature` cross the interfaces, and so do two faces.
fn refined(periodic: bool) -> LatticeBuilder {
    let zone = Refinement::inside(Shape::cuboid([4.0, -1.0, -1.0], [6.0, 4.0, 1.0]).unwrap(), 2);
    Lattice::builder(&[13, 11]).refine(zone).periodic([false, periodic, true])
}

#[test]
fn the_bits_are_the_same_on_any_split_and_when_sparse() {
    for (storage, periodic) in [(Storage::InPlace, false), (Storage::Moments, true)] {
        let builder = refined(periodic).storage(storage).cut_across(&[0, 1]);
        let run = |builder: &LatticeBuilder, count| {
            let mut lattice = with_every_feature(builder, &blocks(count), periodic);
            advance(&mut lattice, 9)
        };
        let whole = run(&builder, 1);
        run(&builder, 3).assert_same(&whole, storage);
        if storage == Storage::InPlace {
            run(&builder.storage(Storage::PingPong).sparse(true), 1).assert_same(&whole, "sparse");
        }
    }
}

/// Large levels step at the same time on one block, and one after another on several.
#[test]
fn levels_that_step_at_the_same_time_keep_their_bits() {
    let square = |from: f64, to: f64| Shape::cuboid([from, from, -1.0], [to, to, 1.0]).unwrap();
    let builder = (Lattice::builder(&[390, 390]).refine(Refinement::inside(square(8.0, 382.0), 1)))
        .refine(Refinement::inside(square(100.0, 285.0), 2));
    let run = |count| {
        let mut lattice = builder.build(blocks(count)).unwrap();
        lattice.schedule(Collision::trt(0.6), Site::Bulk).unwrap();
        lattice.initialize(rough(2)).unwrap();
        lattice.evolve(5).unwrap();
        lattice.moments().unwrap()
    };
    assert!(run(1) == run(2));
}

#[test]
fn a_run_resumes_bit_for_bit_before_and_after_its_finest_level_is_switched_on() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    let start = |count| {
        let mut lattice = with_every_feature(&refined(false), &blocks(count), false);
        lattice.set_active_levels(2).unwrap();
        lattice.initialize(|_| (1.0, [0.02, 0.0, 0.0])).unwrap();
        lattice
    };
    let run = |resumes: bool| {
        let mut lattice = start(1);
        for levels in [3, 3] {
            lattice.evolve(7).unwrap();
            lattice.accumulate().unwrap();
            if resumes {
                lattice.save(&path, b"").unwrap();
                lattice = with_every_feature(&refined(false), &blocks(2), false);
                lattice.restore(&Checkpoint::open(&path).unwrap()).unwrap();
            }
            lattice.set_active_levels(levels).unwrap();
        }
        assert_refused(lattice.set_active_levels(2), "cannot be switched off");
        advance(&mut lattice, 6)
    };
    run(true).assert_same(&run(false), "resumed");
    let mut uniform = with_every_feature(&Lattice::builder(&[13, 11]), &blocks(1), false);
    let (mut running, other) = (start(1), folder.path().join("uniform"));
    uniform.save(&other, b"").unwrap();
    assert_refused(running.restore(&Checkpoint::open(&other).unwrap()), "another lattice");
    assert_eq!(running.active_levels(), 2);
    assert_refused(uniform.restore(&Checkpoint::open(&path).unwrap()), "has 1 levels");
}

#[test]
fn a_level_that_is_switched_on_takes_over_the_flow() {
    let patch = Refinement::inside(Shape::circle([12.0, 10.0], 5.0).unwrap(), 1);
    let builder = Lattice::builder(&[24, 20]).precision(Precision::F64).refine(patch);
    let mut lattice = builder.build(&device()).unwrap();
    lattice.schedule(Collision::trt(0.6), Site::Bulk).unwrap();
    lattice.set_active_levels(1).unwrap();
    lattice
        .initialize(|[x, y, _]| (1.0 + 1e-3 * (x / 3.0).sin(), [0.02 * (y / 4.0).cos(), 0.0, 0.0]))
        .unwrap();
    lattice.evolve(9).unwrap();
    let before = lattice.moments().unwrap();
    lattice.set_active_levels(2).unwrap();
    // The children of each cell have its mean.
    assert!((lattice.moments().unwrap() - before).iter().all(|own| own.abs() < 1e-15));
    assert_eq!((lattice.steps(), lattice.levels().unwrap().len()), (9, 2));
}

#[test]
fn nothing_passes_a_tilted_sheet_that_crosses_an_interface() {
    // The sheet divides a closed box, and the fluid on one side of it has a higher pressure.
    let patch = Refinement::inside(Shape::circle([10.0, 10.0], 4.0).unwrap(), 1);
    let builder = Lattice::builder(&[20, 20]).precision(Precision::F64).periodic([false; 3]);
    let mut lattice = builder.refine(patch).build(&device()).unwrap();
    lattice.schedule(Collision::trt(0.8), Site::Bulk).unwrap();
    for face in &Face::ALL[..4] {
        lattice.schedule(Boundary::wall(), *face).unwrap();
    }
    let tilt = schlieren::mesh::Transform::rotation([0.0, 0.0, 1.0], 0.3).unwrap();
    let sheet = Shape::cuboid([-99.0, -99.0, -1.0], [99.0, 6.7, 1.0]).unwrap().transformed(&tilt);
    let task =
        lattice.schedule(Boundary::wall(), Obstacle::new([sheet]).wetted(Wetted::Both)).unwrap();
    let is_below = |x: f64, y: f64| y * 0.3f64.cos() - x * 0.3f64.sin() < 6.7;
    // The fine level must not take its flow from across the sheet either.
    lattice.set_active_levels(1).unwrap();
    lattice.initialize(|[x, y, _]| (if is_below(x, y) { 1.03 } else { 1.0 }, [0.0; 3])).unwrap();
    lattice.evolve(2).unwrap();
    lattice.set_active_levels(2).unwrap();
    lattice.evolve(200).unwrap();
    let moments = lattice.moments().unwrap();
    let top = moments.slice(s![.., .., 1..]).fold(0.0, |top, u| u.abs().max(top));
    assert!(top < 1e-12, "it moves at {top}");
    // The pressure of 0.01 acts on the 20 cells that the sheet spans along x.
    let lift = lattice.loads().unwrap().on(task).unwrap().force[1];
    assert!((lift / 0.2 - 1.0).abs() < 0.02, "{lift}");
}

#[test]
fn what_needs_one_uniform_grid_is_refused_with_that_reason() {
    let mut lattice = with_every_feature(&refined(false), &blocks(1), false);
    assert_refused(
        lattice.release(&Release::new(Face::XMin, 9, 1.0)),
        "tracers move through one uniform",
    );
    let scales = Scales::new(1.0, 1.0, 0.1, 1.0).unwrap();
    assert_refused(lattice.field("heat", &scales), "light reads lies on one uniform grid");
    let mut lattice = with_every_feature(&refined(true), &blocks(1), false);
    assert_refused(lattice.evolve(1), "tell the builder with `periodic`");
    let mut lattice = refined(true).periodic([true; 3]).build(&device()).unwrap();
    lattice.schedule(Collision::trt(2.0), Site::Bulk).unwrap();
    assert_refused(lattice.evolve(1), "level 1 has a relaxation time of 3.5");
}

#[test]
fn small_levels_are_the_same_when_sparse_and_as_moments_on_two_blocks() {
    let zone = Refinement::inside(Shape::cuboid([4.0, -1.0, -1.0], [6.0, 3.0, 1.0]).unwrap(), 1);
    let builder = Lattice::builder(&[13, 11]).refine(zone).periodic([false, false, true]);
    let run = |builder: LatticeBuilder, count| {
        let mut lattice = with_every_feature(&builder.cut_across(&[0]), &blocks(count), false);
        lattice.evolve(2).unwrap();
        lattice.moments().unwrap()
    };
    let difference =
        run(builder.clone().sparse(true), 1) - run(builder.storage(Storage::Moments), 2);
    // The storage schemes round differently.
    assert!(difference.iter().all(|own| own.abs() < 1e-6));
}
