//! The benchmarks of `schlieren bench` under criterion, which compares each run with the previous
//! one.

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use schlieren::bench::Benchmark;
use schlieren::device::Device;

fn solvers(criterion: &mut Criterion) {
    let device = Device::preferred().unwrap();
    let mut group = criterion.benchmark_group("schlieren");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for name in Benchmark::names(&device) {
        // A benchmark is set up lazily, so that those which the filter skips cost nothing.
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
