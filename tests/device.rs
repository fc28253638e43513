//! Devices, buffers and programs.

mod common;

use common::{assert_refused, device};
use schlieren::Error;
use schlieren::device::{Buffer, Device, Program, Range, Source};
use schlieren::schedule::Launch;

#[test]
fn a_build_error_names_the_file_and_the_line() {
    let source = Source::new().define("N", 3).file(("good.cl", "int one(void) { return 1; }\n\n"));
    let source = source
        .file(("physics/bad.cl", "kernel void k(global int *out) {\n\n    *out = undeclared;\n}"));
    let error = Program::build(&device(), &source).unwrap_err();
    assert!(
        matches!(error, Error::Build(_)) && error.to_string().contains("physics/bad.cl:3"),
        "{error}"
    );
}

#[test]
fn the_budget_counts_buffers_by_label_and_gets_them_back() {
    let device = device();
    device.limit_memory(1000);
    let kept = [("a", 100), ("b", 50), ("a", 25)]
        .map(|(label, len)| Buffer::<f32>::new(&device, label, len).unwrap());
    assert_eq!(device.memory_in_use().entries().collect::<Vec<_>>(), [("a", 500), ("b", 200)]);
    assert!(matches!(Buffer::<u8>::new(&device, "c", 301), Err(Error::Memory(_))));
    drop(kept);
    assert_eq!(device.memory_available(), 1000);
}

#[test]
fn transfers_stay_inside_the_buffer() {
    let buffer = Buffer::from_slice(&device(), "numbers", &[1, 2, 3, 4]).unwrap();
    buffer.write(2, &[8, 9]).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [1, 2, 8, 9]);
    assert_refused(buffer.write(3, &[0, 0]), "do not fit in numbers");
    assert_refused(buffer.read(usize::MAX, &mut [0]), "do not fit");
}

#[test]
fn a_device_that_is_not_there_is_refused_with_those_that_are() {
    assert_refused(Device::open(999), &device().info().name);
}

#[test]
fn philox_gives_its_authors_test_vectors() {
    let kernel = "kernel void draw(global uint4 *counters, global const uint2 *keys) {
        counters[get_global_id(0)] = philox(counters[get_global_id(0)], keys[get_global_id(0)]);
    }";
    let device = device();
    let source = Source::new()
        .file(("philox.cl", include_str!("../cl/philox.cl")))
        .file(("draw.cl", kernel));
    // The known answers of the Random123 library: zeros, ones, and the digits of pi.
    let counters = [[0u32; 4], [u32::MAX; 4], [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344]];
    let counters = Buffer::from_slice(&device, "counters", &counters).unwrap();
    let keys =
        Buffer::from_slice(&device, "keys", &[[0u32; 2], [u32::MAX; 2], [0xa4093822, 0x299f31d0]])
            .unwrap();
    let launch =
        Launch::new(&Program::build(&device, &source).unwrap(), "draw", Range::linear(3, 1));
    // SAFETY: three work-items touch the three elements of each buffer.
    unsafe { launch.buffer(&counters).buffer(&keys).task() }.unwrap().run().unwrap();
    let expected = [
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];
    assert_eq!(counters.to_vec().unwrap(), expected);
}

/// `.ci/oclgrind` expects a finding here, as a check of its own.
#[test]
fn planted_race_leaves_one_writers_value() {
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
