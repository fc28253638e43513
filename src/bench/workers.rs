//! Photon transport from the source to the tally, with one or two worker threads on the same
//! device.

use super::detector::{flash, sphere_detector};
use super::harness::{Benchmark, Work};
use super::reference::{MAX_STEPS, TUBES, verify_fates};
use crate::device::Device;
use crate::error::Result;
use crate::photon::{Emission, Tally, Transport};

pub(super) const NAMES: [&str; 2] = ["light/workers/1", "light/workers/2"];

struct WorkerTransport {
    transport: Transport,
    tally: Tally,
}

pub(super) fn workers(device: &Device, name: &str) -> Result<Benchmark> {
    let (scene, power) =
        (sphere_detector(TUBES)?.build(device)?, if device.info().is_cpu() { 19 } else { 27 });
    let transport = Transport::new(&scene, Emission::new(flash(), 1 << power)).tracking(MAX_STEPS);
    let transport = transport.workers((name == NAMES[1]).then_some(scene));
    let (size, work) = (
        format!("2^{power}, {TUBES} tubes"),
        WorkerTransport { transport, tally: Tally::default() },
    );
    Ok(Benchmark::of(device, name, size, work).rate(f64::from(1 << power) / 1e6, "M/s"))
}

impl Work for WorkerTransport {
    fn run(&mut self) -> Result<()> {
        self.transport.clone().tally().map(|tally| self.tally = tally)
    }

    fn check(&mut self) -> Result<()> {
        verify_fates(&self.tally)
    }
}
