//! The device's memory bandwidth, which bounds the speed of the flow solver.

use super::harness::{Benchmark, Work, verify};
use crate::device::{Buffer, Device};
use crate::error::Result;
use crate::schedule::{Schedule, Task};

const COPIES: u64 = 10;

struct Copies {
    device: Device,
    from: Buffer<u32>,
    to: Buffer<u32>,
}

fn word(index: usize) -> u32 {
    (index as u32).wrapping_mul(0x9E37_79B9)
}

pub(super) fn buffers(device: &Device) -> Result<Benchmark> {
    let bytes = (device.memory_available() / 4).min(device.largest_buffer()).min(1 << 30) as usize;
    let words: Vec<u32> = (0..bytes / 4).map(word).collect();
    let (from, to) = (
        Buffer::from_slice(device, "source", &words)?,
        Buffer::zeroed(device, "target", words.len())?,
    );
    let work = Copies { device: device.clone(), from, to };
    let moved = 2.0 * bytes as f64 * COPIES as f64;
    Ok(Benchmark::of(device, "copy", crate::text::bytes(bytes as f64), work)
        .rate(moved / 1e9, "GB/s"))
}

impl Work for Copies {
    fn run(&mut self) -> Result<()> {
        Schedule::from(Task::copy(&self.from, &self.to)).run(COPIES)?;
        self.device.finish()
    }

    fn check(&mut self) -> Result<()> {
        let wrong =
            self.to.to_vec()?.iter().enumerate().filter(|&(n, &value)| value != word(n)).count();
        verify("the number of wrong words", wrong as f64, 0.0, 0.0)
    }
}
