//! A run with every feature, saved and restored.

use std::fs;

use schlieren::lattice::{
    Boundary, Checkpoint, Collision, Face, Lattice, LatticeBuilder, Loads, Precision, Scalar, Site,
    Storage, Tuning,
};
use schlieren::mesh::Shape;
use schlieren::ndarray::ArrayD;

use crate::common::{assert_refused, device};

fn with_every_feature(builder: LatticeBuilder) -> Lattice {
    let heat = Scalar::new("heat", 0.02).reference(300.0).buoyancy(&[0.0, 1e-4], 300.0);
    let mut lattice = builder.scalar(heat).build(&device()).unwrap();
    lattice.schedule(Collision::regularized(0.55).smagorinsky(0.2), Site::Bulk).unwrap();
    lattice
        .schedule(Boundary::velocity([0.05, 0.0]).ramp(30.0).scalar("heat", 300.0), Face::XMin)
        .unwrap();
    lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
    lattice.schedule(Boundary::wall().scalar_flux("heat", 0.01), Face::YMin).unwrap();
    lattice.schedule(Boundary::slip(), Face::YMax).unwrap();
    let rod = Boundary::spinning_wall(&[5.2, 3.9], [0.0, 0.0, 0.01]).scalar("heat", 302.0);
    lattice.schedule(rod, Shape::circle([5.2, 3.9], 2.0).unwrap()).unwrap();
    lattice
}

fn advance(lattice: &mut Lattice, steps: u64) -> ([ArrayD<f64>; 4], Loads) {
    for _ in 0..steps {
        lattice.evolve(1).unwrap();
        lattice.accumulate().unwrap();
    }
    let all = lattice.region();
    let fields = [
        lattice.moments(),
        lattice.scalar_in("heat", &all),
        lattice.mean_in(&all),
        lattice.rms_in(&all),
    ];
    (fields.map(Result::unwrap), lattice.loads().unwrap())
}

const SCHEMES: [[Storage; 2]; 2] =
    [[Storage::InPlace, Storage::PingPong], [Storage::PingPong, Storage::InPlace]];

/// Interrupts a run at an odd step, and continues it in the other scheme with another vector width.
fn resume_in(precision: Precision, [before, after]: [u64; 2], schemes: &[[Storage; 2]]) {
    let (folder, builder) =
        (tempfile::tempdir().unwrap(), Lattice::builder(&[13, 8]).precision(precision));
    let path = folder.path().join("state");
    for &[one, other] in schemes {
        let mut first = with_every_feature(builder.clone().storage(one));
        advance(&mut first, before);
        first.save(&path, b"mine").unwrap();
        let checkpoint = Checkpoint::open(&path).unwrap();
        assert_eq!(
            (checkpoint.steps(), checkpoint.storage(), checkpoint.notes()),
            (before, one, &b"mine"[..])
        );

        let mut second =
            with_every_feature(builder.clone().storage(other).tuning(Tuning::new(2, 16)));
        second.restore(&checkpoint).unwrap();
        let unbroken =
            advance(&mut with_every_feature(builder.clone().storage(one)), before + after);
        assert!(unbroken.0[0][[1, 4, 1]] != 0.0);
        assert!(advance(&mut second, after) == unbroken, "{precision} from {one}");
    }
}

#[test]
fn a_restored_run_continues_bit_for_bit_in_f64() {
    resume_in(Precision::F64, [41, 40], &SCHEMES[..1]);
}

#[test]
fn a_restored_run_continues_bit_for_bit_in_f16() {
    resume_in(Precision::F16, [41, 40], &SCHEMES[1..]);
}

#[test]
fn small_run_with_every_feature_continues_bit_for_bit() {
    resume_in(Precision::F32, [15, 2], &SCHEMES);
}

#[test]
fn a_damaged_file_another_lattice_and_a_diverged_state_are_refused() {
    let (folder, mut lattice) =
        (tempfile::tempdir().unwrap(), with_every_feature(Lattice::builder(&[13, 8])));
    let (path, other) = (folder.path().join("state"), folder.path().join("other"));
    lattice.evolve(5).unwrap();
    lattice.save(&path, b"").unwrap();
    let good = fs::read(&path).unwrap();
    let changed = |at: usize| [&good[..at], &[good[at] ^ 1], &good[at + 1..]].concat();
    for (bytes, words) in [
        (changed(good.len() / 2), "checksum"),
        (good[..good.len() - 1].to_vec(), "checksum"),
        (changed(16), "has format 3"),
        (Vec::new(), "not a checkpoint"),
    ] {
        fs::write(&other, bytes).unwrap();
        assert_refused(Checkpoint::open(&other), words);
    }
    let wider =
        with_every_feature(Lattice::builder(&[14, 8])).restore(&Checkpoint::open(&path).unwrap());
    assert_refused(wider, "`cells` is [13,8] there, and [14,8] here");

    lattice.set_acceleration([0.2, 0.0]).unwrap();
    lattice.evolve(20).unwrap();
    assert_refused(lattice.save(&path, b""), "diverged");
    assert_eq!(fs::read(&path).unwrap(), good);
}
