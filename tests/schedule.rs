//! The scheduler, with kernels that have nothing to do with flow or light.

mod common;

use common::{assert_refused, own_device as device};
use schlieren::device::{Buffer, Device, Program, Range, Source};
use schlieren::schedule::{Launch, Memory, Schedule, Task, WorkQueue};

const KERNELS: &str = "
#include <schlieren/queue.cl>
kernel void fibonacci(global const ulong *a, global const ulong *b, global ulong *c, global ulong *d) {
    *c = *b;
    *d = *a + *b;
}
kernel void append(global ulong *digits, const ulong digit) { *digits = 10 * *digits + digit; }
kernel void seed(const uint count, QUEUE_OUTPUT(uint, numbers)) {
    if (get_global_id(0) < count) QUEUE_PUSH(numbers, get_global_id(0) + 1);
}
kernel void collatz(QUEUE_INPUT(uint, numbers), QUEUE_OUTPUT(uint, next), global uint *steps) {
    if (get_global_id(0) >= QUEUE_LENGTH(numbers) || numbers[get_global_id(0)] == 1) return;
    const uint n = numbers[get_global_id(0)];
    atomic_inc(steps);
    QUEUE_PUSH(next, n % 2 ? 3 * n + 1 : n / 2);
}";

fn launch(device: &Device, name: &str, items: usize) -> Launch {
    let program = Program::build(device, &Source::new().file(("tests.cl", KERNELS))).unwrap();
    Launch::new(&program, name, Range::linear(items, items.min(32)))
}

fn task(launch: Launch) -> Task {
    // SAFETY: each kernel above touches one element, or checks its index against a length.
    unsafe { launch.task() }.unwrap()
}

#[test]
fn each_pass_reads_what_the_last_one_wrote() {
    let device = device();
    let memory = Memory::<u64>::ping_pong(&device, "pair", 2, 1).unwrap();
    memory.current(1).write(0, &[1]).unwrap();
    let step = Schedule::from(task(launch(&device, "fibonacci", 1).current(&memory).next(&memory)))
        .then(Task::flip(&memory));
    step.run(41).unwrap();
    step.repeat(7).run(7).unwrap();
    assert_eq!(
        (memory.flips(), memory.current(0).to_vec().unwrap()[0]),
        (90, 2_880_067_194_370_816_120)
    );
}

#[test]
fn tasks_run_in_order_at_their_intervals_and_parities() {
    let device = device();
    let (digits, memory) = (
        Buffer::<u64>::zeroed(&device, "digits", 1).unwrap(),
        Memory::<u8>::in_place(&device, "parity", 1, 1).unwrap(),
    );
    let append = |digit: u64| task(launch(&device, "append", 1).buffer(&digits).value(digit));
    let schedule = Schedule::from(Task::alternate(&memory, append(1), append(2)))
        .then(Task::flip(&memory))
        .every(3, append(9));
    schedule.run(4).unwrap();
    let profile = schedule.profile(3).unwrap();
    assert_eq!(digits.to_vec().unwrap(), [121_921_291]);
    assert_eq!(
        profile.tasks().iter().map(|task| (task.name.as_str(), task.launches)).collect::<Vec<_>>(),
        [("append", 4)]
    );
}

#[test]
fn fills_and_copies_run_as_tasks() {
    let device = device();
    let [from, to] = [[1u32, 2, 3], [4, 5, 6]]
        .map(|values| Buffer::from_slice(&device, "numbers", &values).unwrap());
    Schedule::from(Task::copy(&from, &to)).then(Task::fill(&from, 7)).run(1).unwrap();
    assert_eq!((from.to_vec().unwrap(), to.to_vec().unwrap()), (vec![7; 3], vec![1, 2, 3]));
    assert_refused(
        Task::copy(&from, &Buffer::new(&device, "short", 2).unwrap()).run(),
        "sizes differ",
    );
}

#[test]
fn a_queue_is_drained_with_nothing_lost_and_an_overflow_is_an_error() {
    let device = device();
    let drained = |capacity: usize| {
        let (queue, steps) = (
            WorkQueue::<u32>::new(&device, "numbers", capacity).unwrap(),
            Buffer::<u32>::zeroed(&device, "steps", 1).unwrap(),
        );
        let seed = task(launch(&device, "seed", 100).value(100u32).produce(&queue));
        let step = task(
            launch(&device, "collatz", capacity).consume(&queue).produce(&queue).buffer(&steps),
        );
        queue
            .round(seed)
            .then(queue.drain(step))
            .run(1)
            .map(|()| steps.to_vec().unwrap()[0] as usize)
    };
    let length = |start: u32| {
        std::iter::successors(Some(start), |&n| Some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 }))
            .take_while(|&n| n != 1)
            .count()
    };
    assert_eq!(drained(100).unwrap(), (1..=100).map(length).sum::<usize>());
    assert_refused(drained(90), "room for 90 items, and 10 more");
}
