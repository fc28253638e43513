//! A fluid that is stored as moments is the same as on populations, to rounding.

use schlieren::device::Source;
use schlieren::lattice::{
    Boundary, Cells, Checkpoint, Collision, Descriptor, Face, Lattice, LatticeBuilder, Precision,
    Site, Storage, Tuning,
};
use schlieren::mesh::Shape;
use schlieren::ndarray::{ArrayD, s};

use crate::common::{assert_near, assert_refused, own_device};
use crate::setups::{advance, blocks, rough, with_every_feature};

fn distance(a: &ArrayD<f64>, b: &ArrayD<f64>) -> f64 {
    (a - b).iter().fold(0.0, |most, e| e.abs().max(most))
}

#[test]
fn a_run_with_every_feature_agrees_with_populations_to_rounding() {
    let run = |storage| {
        let builder = Lattice::builder(&[13, 11]).storage(storage).precision(Precision::F64);
        advance(&mut with_every_feature(&builder, &blocks(1), false), 14)
    };
    let (ours, theirs) = (run(Storage::Moments), run(Storage::InPlace));
    // Both round the outflow's sums to fixed point, and now and then in different directions.
    for (a, b) in ours.fields.iter().zip(&theirs.fields) {
        assert_near("a field", distance(a, b), 0.0, 1e-9);
    }
}

/// A channel that is periodic along x, whose length no vector width divides, with a second
/// viscosity in a patch.
fn channel(builder: LatticeBuilder, count: usize, steps: u64) -> ArrayD<f64> {
    let mut lattice = builder.build(blocks(count)).unwrap();
    lattice.schedule(Collision::regularized(0.6), Site::Bulk).unwrap();
    lattice
        .schedule(Collision::regularized(0.9), Cells::block(&[1, 1, 0], &[3, 3, 2]).unwrap())
        .unwrap();
    lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
    lattice.schedule(Boundary::moving_wall([0.02, 0.0, 0.01]), Face::YMax).unwrap();
    lattice.schedule(Boundary::wall(), Shape::sphere([7.0, 3.0, 3.4], 1.3).unwrap()).unwrap();
    lattice.initialize(rough(3)).unwrap();
    lattice.evolve(steps).unwrap();
    lattice.moments().unwrap()
}

#[test]
fn tiles_and_blocks_change_no_bit_and_half_precision_only_rounds() {
    let builder = Lattice::builder(&[19, 7, 12]);
    let exact = channel(builder.clone(), 1, 13);
    let builder = builder.storage(Storage::Moments);
    let ours = channel(builder.clone(), 1, 13);
    // The density is the sum of 19 populations below 0.03, each rounded some times in each step.
    assert_near("f32", distance(&ours, &exact), 0.0, 13.0 * 0.1 * f64::from(f32::EPSILON));
    // With one lane the planes are interleaved.
    let tunings = [Tuning::new(2, 12).rows(3), Tuning::new(1, 12).rows(3)];
    for tuning in tunings {
        assert_eq!(channel(builder.clone().tuning(tuning), 2, 13), ours);
    }
    let builder = builder.precision(Precision::F16);
    let halves = channel(builder.clone(), 1, 13);
    for tuning in tunings {
        assert_eq!(channel(builder.clone().tuning(tuning), 2, 13), halves);
    }
    let error = distance(&halves, &exact);
    assert!(1e-6 < error && error < 13.0 * 0.05 * 2f64.powi(-11), "f16 is {error} off");
}

const PUSH: &str = "kernel void push(CELL_PARAMETERS, const float by) {
    Cell cell;
    if (!LOAD_CELL(&cell)) return;
    accelerate(&cell, (real3)(by, 0, 0));
    STORE_CELL(&cell);
}";

#[test]
fn stochastic_rounding_follows_a_force_and_a_kernel_that_add_a_tenth_of_the_last_digit() {
    // In half precision, numbers from 2^-4 on are 2^-14 apart.
    let (start, push, steps) = (0.07, 0.1 * 2f64.powi(-14), 400);
    let builder = Lattice::builder(&[16, 16]).storage(Storage::Moments).precision(Precision::F16);
    let mut lattice = builder.build(blocks(1)).unwrap();
    lattice.schedule(Collision::regularized(0.8), Site::Bulk).unwrap();
    lattice.set_acceleration([push, 0.0]).unwrap();
    let all = Cells::block(&[0, 0], &[16, 16]).unwrap();
    let launch = lattice.launch(&Source::new().file(("push.cl", PUSH)), "push", &all).unwrap();
    // SAFETY: the kernel touches only its own cell.
    lattice.after_each_step(unsafe { launch.value(push as f32).task() }.unwrap());
    lattice.initialize(|_| (1.0, [start, 0.0, 0.0])).unwrap();
    let mut speed_after = |steps| {
        lattice.evolve(steps).unwrap();
        lattice.moments().unwrap().slice(s![.., .., 1]).mean().unwrap()
    };
    let (before, after, pushes) = (speed_after(1), speed_after(steps), 2.0 * steps as f64);
    // Each rounding has a random error, with a standard deviation of at most half a digit.
    let sigma = 2f64.powi(-15) * (pushes / 256.0).sqrt();
    assert_near("the gain in speed", after - before, push * pushes, 4.0 * sigma);
}

#[test]
fn small_tiles_with_corner_directions_agree_with_populations() {
    let run = |storage| {
        let builder =
            Lattice::builder(&[6, 3, 3]).descriptor(Descriptor::builtin("D3Q27").unwrap());
        let mut lattice =
            builder.storage(storage).tuning(Tuning::new(2, 4).rows(2)).build(blocks(1)).unwrap();
        lattice.schedule(Collision::regularized(0.6), Site::Bulk).unwrap();
        lattice.initialize(rough(3)).unwrap();
        lattice.evolve(3).unwrap();
        lattice.moments().unwrap()
    };
    assert_near("f32", distance(&run(Storage::Moments), &run(Storage::PingPong)), 0.0, 3e-8);
}

#[test]
fn moments_resume_bit_for_bit_and_take_no_other_collision_or_checkpoint() {
    let (folder, builder) = (tempfile::tempdir().unwrap(), Lattice::builder(&[13, 11]));
    let (path, own) = (folder.path().join("state"), builder.clone().storage(Storage::Moments));
    let mut first = with_every_feature(&own, &blocks(1), false);
    first.evolve(17).unwrap();
    first.save(&path, b"").unwrap();
    let (checkpoint, mut second) =
        (Checkpoint::open(&path).unwrap(), with_every_feature(&own, &blocks(2), false));
    second.restore(&checkpoint).unwrap();
    assert!(advance(&mut second, 20) == advance(&mut first, 20));

    assert_refused(
        with_every_feature(&builder, &blocks(1), false).restore(&checkpoint),
        "\"moments\" there",
    );
    assert_refused(
        own.build(blocks(1)).unwrap().schedule(Collision::trt(0.6), Site::Bulk),
        "`regularized`",
    );
}

#[test]
fn fewer_planes_are_interleaved_where_a_buffer_cannot_hold_more() {
    let run = |limit| {
        let device = own_device();
        device.limit_buffer_size(limit);
        let builder = Lattice::builder(&[50, 40]).storage(Storage::Moments);
        let mut lattice = builder.tuning(Tuning::new(1, 8)).build(&device).unwrap();
        lattice.schedule(Collision::regularized(0.6), Site::Bulk).unwrap();
        lattice.initialize(rough(2)).unwrap();
        lattice.evolve(3).unwrap();
        lattice.moments().unwrap()
    };
    // Four planes with their face buffers take 34,944 bytes.
    assert_eq!(run(32768), run(1 << 20));
}

#[test]
fn the_cumulant_collision_agrees_with_populations_and_shares_no_lattice_with_another() {
    let tunnel = |storage| {
        let builder =
            Lattice::builder(&[9, 8, 7]).descriptor(Descriptor::builtin("D3Q27").unwrap());
        let mut lattice = builder.storage(storage).build(blocks(1)).unwrap();
        lattice.schedule(Collision::cumulant(0.51).smagorinsky(0.1), Site::Bulk).unwrap();
        lattice.schedule(Boundary::velocity([0.05, 0.0, 0.01]), Face::XMin).unwrap();
        lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
        lattice.schedule(Boundary::wall(), Shape::sphere([4.0, 3.7, 3.4], 1.6).unwrap()).unwrap();
        // It starts at rest, since the equilibrium of a stream has terms of third order only as moments.
        lattice.evolve(12).unwrap();
        lattice
    };
    let (mut ours, mut theirs) = (tunnel(Storage::Moments), tunnel(Storage::InPlace));
    let error = distance(&ours.moments().unwrap(), &theirs.moments().unwrap());
    // The density is the sum of 27 populations below 0.03, each rounded some times in each step.
    assert_near("f32", error, 0.0, 12.0 * 0.1 * f64::from(f32::EPSILON));
    ours.schedule(Collision::regularized(0.6), Cells::block(&[1, 1, 1], &[2, 2, 2]).unwrap())
        .unwrap();
    assert_refused(ours.evolve(1), "both the `regularized` and the `cumulant`");
}
