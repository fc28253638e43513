//! A sum over the grid that is taken within a step, and read after it.

use super::{Block, ExactSum};
use crate::cluster::Ranks;
use crate::device::{Buffer, Range};
use crate::error::Result;
use crate::lattice::geometry::Region;
use crate::lattice::storage::{Precision, list_range};
use crate::schedule::{Launch, Schedule};

/// The partial sums of one launch, which must number their work-items with 32 bits.
const MOST_SUMS: usize = 1 << 24;

/// It keeps the partial sums of `cl/lattice/measure/partial_sums.cl` on the devices.
#[derive(Clone)]
pub struct RunningTotal {
    /// Takes the sums.
    pub sample: Schedule,
    parts: Vec<Buffer<u8>>,
    precision: Precision,
}

impl RunningTotal {
    /// `sampler` makes a launch, for the n-th block, of a kernel that ends in `CHUNK_PARAMETERS`.
    pub fn new(blocks: &[Block], sampler: impl Fn(usize, Range) -> Result<Launch>) -> Result<Self> {
        let (mut sample, mut parts) = (Schedule::new(), Vec::new());
        let (grid, precision) = (blocks[0].layout().subdomain.grid, blocks[0].layout().precision);
        for (n, block) in blocks.iter().enumerate() {
            let starts = block.layout().subdomain.clip(&Region::partial_sums(grid));
            for chunk in starts.into_iter().flat_map(|own| own.chunks(MOST_SUMS)) {
                let count = chunk.count as usize;
                let part =
                    Buffer::zeroed(&block.device, "totals", 4 * precision.real_bytes() * count)?;
                let launch = sampler(n, list_range(count * grid.cells_per_partial_sum()))?;
                sample = sample.then(launch.value(chunk).buffer(&part).builtin()?);
                parts.push(part);
            }
        }
        Ok(Self { sample, parts, precision })
    }

    /// Waits for the last sample, and adds it up over all ranks.
    pub fn read(&self, ranks: &Ranks) -> Result<[f64; 4]> {
        let mut terms = Vec::new();
        for part in &self.parts {
            self.precision.decode(&part.to_vec()?, &mut terms);
        }
        ExactSum::of_rows(ranks, terms.as_chunks().0)
    }
}
