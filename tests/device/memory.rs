//! Transfers, the memory budget, the memory pool, and several contexts.

use ndarray::{Array, Array2, ShapeBuilder, s};
use schlieren::device::{Pitched, Stream, bin_size};

use super::*;

#[test]
fn the_memory_budget_counts_buffers_by_label_until_they_are_dropped() {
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
fn the_error_for_an_unknown_device_lists_the_available_ones() {
    assert_refused(Device::open(999), &device().info().name);
}

#[test]
fn arrays_of_any_memory_order_survive_a_round_trip() {
    let device = device();
    let by_columns = Array::from_shape_vec((6, 5, 4).f(), floats(120, 1)).unwrap();
    for view in [by_columns.view(), by_columns.t(), by_columns.slice(s![..;-2, 1.., ..;3])] {
        let buffer = Buffer::from_array(&device, "array", &view).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), view.iter().copied().collect::<Vec<_>>());
        assert_eq!(buffer.to_array(view.dim()).unwrap(), view);
        let mut back = Array::from_elem(view.raw_dim().f(), f32::NAN);
        buffer.read_array(&mut back).unwrap();
        assert_eq!(back, view);
        assert_refused(buffer.read_array(&mut Array2::zeros((7, 1))), "not the shape [7, 1]");
    }
    // On a GPU, a transfer of this size goes through several pinned staging buffers.
    let many: Vec<u32> = (0..30_000_000).collect();
    assert!(
        Buffer::from_slice(&device, "many", &many).unwrap().view(3..).unwrap().to_vec().unwrap()
            == many[3..]
    );
}

#[test]
fn small_boxes_are_copied_between_pitches_within_their_bounds() {
    let (device, values) = (device(), numbers(7 * 5 * 4, 2));
    let (from, to) = (
        Buffer::from_slice(&device, "from", &values).unwrap(),
        poisoned::<i16>(&device, 4 * 6 * 3),
    );
    let mut expected = to.to_array((3, 6, 4)).unwrap();
    let copy = |origin, size| {
        Task::copy_box(
            &Pitched::new(&from, [7, 5], origin),
            &Pitched::new(&to, [4, 6], [1, 2, 1]),
            size,
        )
        .run()
    };
    copy([4, 1, 2], [3, 4, 2]).unwrap();
    expected.slice_mut(s![1.., 2.., 1..]).assign(&from.to_array((4, 5, 7)).unwrap().slice(s![
        2..,
        1..,
        4..
    ]));
    assert_eq!(to.to_array((3, 6, 4)).unwrap(), expected);
    for origin in [[5, 1, 2], [4, 2, 2], [4, 1, 3], [0, 0, usize::MAX]] {
        assert_refused(copy(origin, [3, 4, 2]), "does not fit in from");
    }
    assert_refused(copy([0; 3], [4, 1, 1]), "does not fit in results");

    let view = |range| from.view(range).unwrap();
    Schedule::from(Task::copy(view(1..4), view(9..12)))
        .then(Task::fill(view(5..6), 7))
        .run(1)
        .unwrap();
    assert_eq!(
        from.first(13).unwrap(),
        [&values[..5], &[7], &values[6..9], &values[1..4], &values[12..13]].concat()
    );
    assert_refused(Task::copy(view(1..4), view(3..6)).run(), "onto itself");
}

#[test]
fn every_bin_holds_its_requests_and_wastes_under_an_eighth() {
    let mut random = Random(3);
    let around_powers = (1..62).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
    for bytes in (1..5000)
        .chain(around_powers)
        .chain((0..100_000).map(|_| (60.0 * random.uniform()).exp2() as u64))
    {
        let bin = bin_size(bytes);
        assert!(
            bin >= bytes
                && 8 * (bin - bytes) < bytes
                && bin_size(bin) == bin
                && bin <= bin_size(bytes + 1),
            "{bytes}: {bin}"
        );
    }
    let bins: std::collections::BTreeSet<u64> = (4097..=8192).map(bin_size).collect();
    assert_eq!(bins.len(), 8);
}

#[test]
fn the_memory_pool_reuses_blocks_and_releases_them_when_the_budget_is_short() {
    let device = device();
    let counts = || {
        let now = device.pool_statistics();
        [now.allocated, now.reused, now.idle_blocks as u64, now.idle_bytes]
    };
    device.limit_memory(10_000);
    drop([1000, 3000].map(|len| Buffer::<u8>::pooled(&device, "scratch", len).unwrap()));
    assert_eq!(counts(), [2, 0, 2, 1024 + 3072]);
    let again = Buffer::<f32>::pooled(&device, "again", 245).unwrap();
    again.write(0, &floats(245, 4)).unwrap();
    assert_eq!((again.to_vec().unwrap(), counts()), (floats(245, 4), [2, 1, 1, 3072]));
    assert_eq!(
        device.memory_report(),
        "1.02 kB (again 1.02 kB) in use and 3.07 kB idle in the pool, of 10 kB"
    );
    let rest = Buffer::<u8>::pooled(&device, "rest", 10_000 - 1024).unwrap();
    assert_eq!((counts()[3], device.memory_available()), (0, 0));
    drop((rest, again));
    device.release_pool();
    assert_eq!((counts()[2], device.memory_available()), (0, 10_000));
}

#[test]
fn contexts_are_dropped_in_any_order_and_do_not_mix() {
    let text = "kernel void negate(global float *x) { x[get_global_id(0)] *= -1; }";
    let negation = |device: &Device, buffer| {
        task(Launch::new(&build(device, text), "negate", Range::linear(9, 1)).buffer(buffer))
    };
    let devices = [device(), device(), device()];
    let buffers =
        [0, 1, 2].map(|n| Buffer::from_slice(&devices[n], "mine", &floats(9, n as u64)).unwrap());
    let tasks = [0, 1, 2].map(|n| negation(&devices[n], &buffers[n]).unwrap());
    assert_refused(negation(&devices[0], &buffers[1]), "mine belongs to another `Device`");
    assert_refused(Task::copy(&buffers[0], &buffers[1]).run(), "another `Device`");
    let stream = Stream::new(&devices[1]).unwrap();
    assert_refused(Schedule::from(tasks[0].clone()).run_on(&stream, 1), "another `Device`");
    assert_refused(stream.wait_for(&devices[0].stream().record().unwrap()), "another `Device`");

    drop(devices);
    let mut pairs = Vec::from_iter(tasks.into_iter().zip(buffers).zip(0..));
    for next in [1, 0, 0] {
        let ((task, buffer), seed) = pairs.remove(next);
        task.run().unwrap();
        assert!(
            buffer
                .to_vec()
                .unwrap()
                .iter()
                .zip(floats(9, seed))
                .all(|(after, before)| *after == -before)
        );
    }
    stream.finish().unwrap();
}
