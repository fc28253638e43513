//! Takes snapshots of an open trace, and takes a trace up from one.

use std::time::{Duration, Instant};

use super::arrivals::BackgroundSums;
use super::checkpoint::ResumedTrace;
use super::snapshot::Snapshot;
use super::state::{LightState, OpenTrace};
use crate::device::Buffer;
use crate::error::{Result, require};
use crate::photon::Position;

/// An interruption loses the work since the last snapshot. The time between two is at least this, a
/// share of the time so far, and a multiple of what one costs.
const LEAST_INTERVAL: Duration = Duration::from_millis(500);
const SHARE_OF_RUN: u32 = 50;
const COST_FACTOR: f64 = 50.0;
/// A rough rate of copying, in bytes per second.
const COPY_RATE: f64 = 2e9;

impl LightState {
    /// Lets the next trace of the case's own sources go on from a checkpoint.
    pub fn resume(&mut self, trace: ResumedTrace) {
        self.resumed = Some(trace.snapshot);
    }
}

impl OpenTrace {
    fn buffers(&self) -> Vec<Buffer<u8>> {
        let open = self.batches.iter().flat_map(|own| own.unfinished_readout());
        (self.transport.accumulators().buffers())
            .chain(self.analysis.iter().flat_map(|own| own.buffers()))
            .chain(open.map(|own| own.buffer()))
            .collect()
    }

    /// Its batches must have paused.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let mut arrays = Vec::new();
        if self.position != Position::default() || self.counts.totals.tally.photons() > 0 {
            arrays = self.buffers().iter().map(Buffer::to_vec).collect::<Result<_>>()?;
            arrays.extend(self.map.iter().map(|own| bytemuck::cast_slice(&own.values).to_vec()));
        }
        self.snapped = Instant::now();
        let earlier = self.transport.emission().earlier.clone();
        Ok(Snapshot {
            position: self.position,
            earlier: earlier.filter(|own| self.position.event < own.events),
            totals: self.counts.totals.clone(),
            arrivals: self.sums.settle()?,
            analysis: self.analysis.as_ref().map(|own| own.sums.clone()),
            arrays,
        })
    }

    /// Takes up a snapshot, at whose position its batches start.
    pub fn restore(&mut self, snapshot: Snapshot) -> Result<()> {
        let Snapshot { totals, arrivals, analysis, mut arrays, .. } = snapshot;
        if arrays.is_empty() && totals.tally.photons() == 0 {
            return Ok(());
        }
        let (buffers, map) = (self.buffers(), self.map.as_mut().map(|own| &mut own.values[..]));
        let sizes = buffers.iter().map(Buffer::len).chain(map.as_deref().map(size_of_val));
        require!(
            sizes.eq(arrays.iter().map(Vec::len))
                && totals.has_shape_of(&self.counts.totals)
                && arrivals.has_shape_of(&self.sums.settle()?),
            "the checkpoint's results do not fit this scene; start anew"
        );
        buffers.iter().zip(&arrays).try_for_each(|(buffer, bytes)| buffer.write(0, bytes))?;
        if let Some((map, bytes)) = map.zip(arrays.pop()) {
            bytemuck::cast_slice_mut(map).copy_from_slice(&bytes);
        }
        self.analysis.iter_mut().zip(analysis).for_each(|(own, sums)| own.restore(sums));
        self.counts.go_on_from(totals);
        self.sums = BackgroundSums::Here(arrivals.into());
        Ok(())
    }

    /// The time from now until the next snapshot is due, which is at most `longest` after the last.
    pub fn until_snapshot(&self, longest: Duration) -> Duration {
        let map = self.map.as_ref().map_or(0, |own| size_of_val(&own.values[..]));
        let bytes = map + self.buffers().iter().map(Buffer::len).sum::<usize>();
        let cost = Duration::from_secs_f64(COST_FACTOR * bytes as f64 / COPY_RATE);
        let interval = LEAST_INTERVAL.max(self.counts.elapsed() / SHARE_OF_RUN).max(cost);
        interval.min(longest).saturating_sub(self.snapped.elapsed())
    }
}
