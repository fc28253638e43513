//! The work of `schlieren bench` under criterion, which compares each run with the one before.

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use schlieren::bench::Benchmark;
use schlieren::device::Device;

fn solvers(criterion: &mut Criterion) {
    let device = Device::preferred().unwrap();
    let mut group = criterion.benchmark_group("schlieren");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for name in Benchmark::names(&device) {
        // Only those that the filter lets through are set up.
        let mut benchmark = None;
        group.bench_function(&name, |bencher| {
            let benchmark =
                benchmark.get_or_insert_with(|| Benchmark::new(&device, &name, None).unwrap());
            bencher.iter_custom(|runs| (0..runs).map(|_| benchmark.time().unwrap()).sum());
        });
        benchmark.iter_mut().for_each(|benchmark| benchmark.check().unwrap());
    }
}

criterion_group!(benches, solvers);
criterion_main!(benches);
