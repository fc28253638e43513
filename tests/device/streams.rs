//! Streams, their events, and asynchronous transfers.

use std::time::Instant;

use bytemuck::Zeroable;
use schlieren::device::{Pinned, Stream};

use super::*;

const LEN: usize = 1 << 16;
const ROUNDS: u32 = 300;

/// A kernel that is slow enough that any work which failed to wait for it would see old values.
fn scrambling(device: &Device, words: &Buffer<u32>) -> Schedule {
    let text = "kernel void scramble(global uint *words, const uint rounds) {
        for (uint n = 0; n < rounds; n++) words[get_global_id(0)] = words[get_global_id(0)] * 1664525 + n;
    }";
    task(
        Launch::new(&build(device, text), "scramble", Range::linear(LEN, 64))
            .buffer(words)
            .value(ROUNDS),
    )
    .unwrap()
    .into()
}

fn scrambled(word: u32) -> u32 {
    (0..ROUNDS).fold(word, |word, n| word.wrapping_mul(1_664_525).wrapping_add(n))
}

#[test]
fn events_order_the_work_of_three_streams_and_time_it() {
    let device = device();
    let [up, work, down] = [(); 3].map(|()| Stream::new(&device).unwrap());
    let (words, mut host) =
        (poisoned::<u32>(&device, LEN), Pinned::<u32>::new(&device, LEN).unwrap());
    host.iter_mut().zip(5..).for_each(|(word, n)| *word = n);
    let (scramble, room, clock) =
        (scrambling(&device, &words), Pinned::new(&device, LEN).unwrap(), Instant::now());

    let upload = up.upload(host, &words).unwrap();
    work.wait_for(&up.record().unwrap()).unwrap();
    let start = work.record().unwrap();
    scramble.run_on(&work, 1).unwrap();
    let end = work.record().unwrap();
    down.wait_for(&end).unwrap();
    let results = down.download(&words, room).unwrap().wait().unwrap();
    assert!(results.iter().copied().eq((5..5 + LEN as u32).map(scrambled)));
    assert!(upload.is_done().unwrap() && end.is_done().unwrap() && upload.wait().unwrap()[7] == 12);
    let taken = end.since(&start).unwrap();
    assert!(!taken.is_zero() && taken <= clock.elapsed(), "{taken:?}");
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(4096))]
struct Page([u32; 1024]);

#[test]
fn registered_memory_stays_in_place_and_a_dropped_transfer_finishes() {
    let (device, mut pages) = (device(), vec![Page::zeroed(); LEN / 1024]);
    pages.iter_mut().flat_map(|page| &mut page.0).zip(0..).for_each(|(word, n)| *word = n);
    let (address, stream, words) =
        (pages.as_ptr().addr(), device.stream(), poisoned::<u32>(&device, LEN));
    let host =
        stream.upload(Pinned::register(&device, pages).unwrap(), &words).unwrap().wait().unwrap();
    scrambling(&device, &words).run(1).unwrap();
    let host = stream.download(words.view(9..12).unwrap(), host).unwrap().wait().unwrap();
    assert_eq!(
        (host.as_ptr().addr(), &host[..4]),
        (address, &[scrambled(9), scrambled(10), scrambled(11), 3][..])
    );

    scrambling(&device, &words).run(1).unwrap();
    drop(stream.upload(host, words.view(1..).unwrap()).unwrap());
    assert_eq!(words.view(LEN - 1..).unwrap().to_vec().unwrap(), [LEN as u32 - 2]);
    assert_refused(
        stream.upload(Pinned::new(&device, 3).unwrap(), &words),
        "do not fit in pinned memory of 3",
    );
}

#[test]
fn a_pooled_block_is_never_shared_with_work_that_is_still_queued() {
    let (device, block) =
        (device(), |device: &Device| Buffer::<u32>::pooled(device, "block", LEN).unwrap());
    scrambling(&device, &block(&device)).run(5).unwrap();
    let (stream, reused) = (Stream::new(&device).unwrap(), block(&device));
    Schedule::from(Task::fill(&reused, 8)).run_on(&stream, 1).unwrap();
    stream.finish().unwrap();
    assert_eq!(reused.to_vec().unwrap(), vec![8; LEN]);
    drop(reused);
    assert_eq!((device.pool_statistics().reused, device.pool_statistics().idle_blocks), (1, 0));
}
