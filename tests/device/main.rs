//! Tests of the toolkit for users' own kernels, which `docs/kernels.md` describes.

mod arguments;
mod arrays;
#[path = "../common/mod.rs"]
mod common;
mod images;
mod limits;
mod memory;
mod programs;
mod solvers;
mod streams;

use common::{Random, assert_near, assert_refused, own_device as device};
use schlieren::Error;
use schlieren::device::{Buffer, Device, Pod, Program, Range, Source};
use schlieren::schedule::{Launch, Schedule, Task};

fn build(device: &Device, text: &str) -> Program {
    Program::build(device, &Source::new().file(("test.cl", text))).unwrap()
}

fn task(launch: Launch) -> schlieren::Result<Task> {
    // SAFETY: each test launches as many work-items as its buffers have room for.
    unsafe { launch.task() }
}

#[track_caller]
fn run(launch: Launch) {
    task(launch).unwrap().run().unwrap();
}

/// A buffer filled with a poison value, so that an element which was never written is noticed.
fn poisoned<T: Pod>(device: &Device, len: usize) -> Buffer<T> {
    let poison: T = bytemuck::pod_read_unaligned(&vec![0xDB; size_of::<T>()]);
    Buffer::from_slice(device, "results", &vec![poison; len]).unwrap()
}

/// Random integers of magnitude below 1000.
fn numbers(len: usize, seed: u64) -> Vec<i16> {
    let mut random = Random(seed);
    (0..len).map(|_| (1998.0 * random.uniform() - 999.0) as i16).collect()
}

fn floats(len: usize, seed: u64) -> Vec<f32> {
    numbers(len, seed).into_iter().map(f32::from).collect()
}

/// This data race is deliberate. `.ci/oclgrind` checks that Oclgrind reports it.
#[test]
fn planted_race_leaves_the_value_of_one_work_item() {
    let device = device();
    let kernel = "kernel void race(global int *last) { *last = get_global_id(0) + 1; }";
    let program = Program::build(&device, &Source::new().file(("race.cl", kernel))).unwrap();
    let last = Buffer::<i32>::zeroed(&device, "last", 1).unwrap();
    // SAFETY: all work-items write the buffer's one element.
    unsafe { Launch::new(&program, "race", Range::linear(8, 4)).buffer(&last).task() }
        .unwrap()
        .run()
        .unwrap();
    assert!((1..=8).contains(&last.to_vec().unwrap()[0]));
}
