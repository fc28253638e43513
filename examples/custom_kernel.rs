//! Solves the heat equation on a square with zero Dirichlet boundaries, using only a `Memory` and a
//! `Schedule`.

use std::f64::consts::PI;

use schlieren::device::{Device, Program, Range, Source};
use schlieren::ndarray::Array2;
use schlieren::schedule::{Launch, Memory, Schedule, Task};

const KERNEL: &str = "
kernel void diffuse(global const float *from, global float *to, const float rate) {
    const int x = get_global_id(0), y = get_global_id(1), at = y * N + x;
    if (x < 1 || y < 1 || x >= N - 1 || y >= N - 1) return;
    const float around = from[at - 1] + from[at + 1] + from[at - N] + from[at + N];
    to[at] = from[at] + rate * (around - 4 * from[at]);
}";

const N: usize = 101;
/// The mesh Fourier number: the diffusivity times the time step, over the square of the spacing.
const RATE: f64 = 0.2;
const STEPS: u64 = 1000;

fn main() -> schlieren::Result<()> {
    let device = Device::preferred()?;
    let source = Source::new().define("N", N).file(("heat.cl", KERNEL));
    let program = Program::build(&device, &source)?;

    let wave = PI / (N - 1) as f64;
    let mode = |(y, x)| ((wave * x as f64).sin() * (2.0 * wave * y as f64).sin()) as f32;
    let start = Array2::from_shape_fn((N, N), mode);
    let heat = Memory::<f32>::ping_pong(&device, "heat", 1, N * N)?;
    heat.current(0).write_array(&start)?;

    let launch = Launch::new(&program, "diffuse", Range::grid([N, N, 1], [32, 4, 1]));
    let launch = launch.current(&heat).next(&heat).value(RATE as f32);
    // SAFETY: only interior points do anything, and they read their four neighbours.
    let diffuse = unsafe { launch.task()? };
    Schedule::from(diffuse).then(Task::flip(&heat)).run(STEPS)?;

    // The eigenmode keeps its shape and decays. The discretisation error of its rate is below 1e-3.
    let decay = (-RATE * 5.0 * wave * wave * STEPS as f64).exp() as f32;
    let errors = heat.current(0).to_array((N, N))? - start * decay;
    let worst = errors.fold(0.0, |worst: f32, error| worst.max(error.abs()));
    println!("in theory the mode decays to {decay:.4}, and the largest error is {worst:.1e}");
    assert!(errors.iter().all(|error| error.abs() < 1e-3 * decay));
    Ok(())
}
