//! The start-up time of the command, with its kernels already cached. It is measured as the whole
//! run of a small case with one step or one photon.

use std::process::Command;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};

fn start(criterion: &mut Criterion) {
    let (folder, mut group) = (tempfile::tempdir().unwrap(), criterion.benchmark_group("start"));
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (case, shortest) in
        [("cavity", "flow.stop={steps=1}"), ("water_tank", "light.source.flash.photons=1")]
    {
        let mut command = Command::new(env!("CARGO_BIN_EXE_schlieren"));
        command.arg("run").arg(format!("{}/examples/{case}.toml", env!("CARGO_MANIFEST_DIR")));
        command.args(["--overwrite", "--set", shortest, "--out"]).arg(folder.path());
        let mut run = || assert!(command.output().unwrap().status.success());
        group.bench_function(case, |bencher| bencher.iter(&mut run));
    }
}

criterion_group!(benches, start);
criterion_main!(benches);
