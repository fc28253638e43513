//! The toolkit for users' own kernels: array arithmetic, launch overhead, and the overlap of copies
//! with kernels.

use ndarray::Array1;

use super::harness::{Benchmark, Work, verify};
use crate::device::{Array, Buffer, Device, Pinned, Program, Range, RawLaunch, Source, Stream};
use crate::error::Result;
use crate::schedule::{Launch, Schedule};

pub(super) const NAMES: [&str; 6] =
    ["array/add", "array/scale", "launch/bare", "launch/scheduled", "streams/one", "streams/two"];

const REPEATS: usize = 10;
/// The number of launches is small enough that the host never waits for the device.
const LAUNCHES: u64 = 250;

pub(super) fn set_up(device: &Device, name: &str) -> Result<Benchmark> {
    let bytes = if device.info().is_cpu() {
        1 << 26
    } else {
        (device.memory_available() / 8).min(device.largest_buffer()).min(1 << 30) as usize
    };
    let (size, len) = (crate::text::bytes(bytes as f64), bytes / 4);
    let program = || Program::build(device, &Source::new().include("bench/overhead.cl"));
    if name.starts_with("array") {
        let ramp = |period: usize| {
            Array::from_array(device, &Array1::from_shape_fn(len, |n| (n % period) as f32))
        };
        let work = Arithmetic {
            a: ramp(7)?,
            b: (name == "array/add").then(|| ramp(11)).transpose()?,
            result: None,
        };
        let moved = (2 + usize::from(work.b.is_some())) * bytes * REPEATS;
        return Ok(Benchmark::of(device, name, size, work).rate(moved as f64 / 1e9, "GB/s"));
    }
    if name.starts_with("launch") {
        let count = Buffer::zeroed(device, "count", 1)?;
        // SAFETY: the kernel touches the buffer's one element.
        let raw = || unsafe { RawLaunch::new(&program()?, "count", &count) };
        let work = Launches {
            raw: (name == "launch/bare").then(raw).transpose()?,
            scheduled: Launch::new(&program()?, "count", Range::linear(1, 1))
                .buffer(&count)
                .builtin()?
                .into(),
            count,
            runs: 0,
        };
        return device.finish().map(|()| {
            Benchmark::of(device, name, format!("the host's time for {LAUNCHES}"), work)
                .rate(LAUNCHES as f64 / 1e3, "k/s")
        });
    }
    // The kernel takes about as long as the copy on an H100.
    let (words, rounds) =
        (Buffer::zeroed(device, "words", len)?, if device.info().is_cpu() { 1 } else { 1000 });
    let mut host = Pinned::new(device, len)?;
    host.iter_mut().zip(0..).for_each(|(word, n)| *word = n);
    let scramble = Launch::new(&program()?, "scramble", Range::linear(len, 64))
        .buffer(&words)
        .value(len as u32)
        .value(rounds);
    let copies = if name == "streams/two" { Stream::new(device)? } else { device.stream() };
    let work = Overlap {
        scramble: scramble.builtin()?.into(),
        words,
        rounds,
        copies,
        host: Some(host),
        target: Buffer::new(device, "target", len)?,
    };
    Ok(Benchmark::of(device, name, format!("a kernel, and an upload of {size}"), work))
}

struct Arithmetic {
    a: Array<f32>,
    b: Option<Array<f32>>,
    result: Option<Array<f32>>,
}

impl Work for Arithmetic {
    fn run(&mut self) -> Result<()> {
        for _ in 0..REPEATS {
            self.result = Some(self.b.as_ref().map_or_else(|| &self.a * 3.0, |b| &self.a + b)?);
        }
        self.a.buffer().device().finish()
    }

    fn check(&mut self) -> Result<()> {
        let expected = |n: usize| if self.b.is_some() { n % 7 + n % 11 } else { n % 7 * 3 } as f32;
        let found = self.result.as_ref().unwrap_or(&self.a).buffer().to_vec()?;
        let wrong = found.iter().enumerate().filter(|&(n, &value)| value != expected(n)).count();
        verify("the number of wrong elements", wrong as f64, 0.0, 0.0)
    }
}

struct Launches {
    raw: Option<RawLaunch>,
    scheduled: Schedule,
    count: Buffer<u32>,
    runs: u64,
}

impl Work for Launches {
    fn reset(&mut self) -> Result<()> {
        self.raw.as_ref().map_or_else(|| self.count.device().finish(), RawLaunch::finish)
    }

    fn run(&mut self) -> Result<()> {
        self.runs += 1;
        self.raw.as_ref().map_or_else(|| self.scheduled.run(LAUNCHES), |raw| raw.enqueue(LAUNCHES))
    }

    fn check(&mut self) -> Result<()> {
        self.reset()?;
        verify(
            "the number of launches",
            self.count.to_vec()?[0].into(),
            (self.runs * LAUNCHES) as f64,
            0.0,
        )
    }
}

struct Overlap {
    scramble: Schedule,
    words: Buffer<u32>,
    rounds: u32,
    copies: Stream,
    host: Option<Pinned<u32>>,
    target: Buffer<u32>,
}

impl Work for Overlap {
    fn run(&mut self) -> Result<()> {
        self.scramble.run(1)?;
        self.host = self
            .host
            .take()
            .map(|host| self.copies.upload(host, &self.target)?.wait())
            .transpose()?;
        self.words.device().finish()
    }

    fn check(&mut self) -> Result<()> {
        let last = self.words.len() - 1;
        let scrambled = (0..self.rounds)
            .fold(last as u32, |word, _| word.wrapping_mul(word).wrapping_add(last as u32));
        verify(
            "the last scrambled word",
            self.words.view(last..)?.to_vec()?[0].into(),
            scrambled.into(),
            0.0,
        )?;
        verify(
            "the last copied word",
            self.target.view(last..)?.to_vec()?[0].into(),
            last as f64,
            0.0,
        )
    }
}
