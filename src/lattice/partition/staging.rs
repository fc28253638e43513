//! Passes cells between a block and the host, in chunks that are run-length encoded.

use super::Block;
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::geometry::CellRun;
use crate::lattice::storage::list_range;
use crate::schedule::Launch;

const KERNELS: &str = "lattice/storage/planes.cl";

/// Some of a block's cells, whose values fit into its staging buffer.
pub struct RunChunk {
    pub runs: Vec<CellRun>,
    pub count: usize,
}

impl Block {
    /// Divides runs into chunks, for values of this many bytes in each cell.
    pub fn chunks<I: Iterator<Item = CellRun>>(
        &self,
        mut runs: I,
        cell_bytes: usize,
    ) -> impl Iterator<Item = RunChunk> + use<I> {
        let (most, mut rest) = (self.staging.len() / cell_bytes, None);
        std::iter::from_fn(move || {
            let mut chunk = RunChunk { runs: Vec::new(), count: 0 };
            while chunk.count < most
                && let Some(run) = rest.take().or_else(|| runs.next())
            {
                let end = run.end.min(run.start + most - chunk.count);
                rest = (end < run.end).then_some(CellRun { start: end, ..run });
                chunk.runs.push(CellRun { end, ..run });
                chunk.count += end - run.start;
            }
            (chunk.count > 0).then_some(chunk)
        })
    }

    /// Runs a kernel that ends in `RUN_PARAMETERS` and the staging buffer.
    pub fn run_on_chunk(&self, launch: Launch, chunk: &RunChunk) -> Result<()> {
        let entries = chunk.runs.iter().scan(0, |before, run| {
            *before += run.len();
            Some([run.start, run.y, run.z, *before - run.len()].map(|n| n as u32))
        });
        let runs = Buffer::pooled_copy(&self.device, "field staging", &Vec::from_iter(entries))?;
        let launch = launch.buffer(&runs).value(chunk.runs.len() as u32).value(chunk.count as u32);
        launch.buffer(&self.staging).builtin()?.run()
    }

    /// The reals of a plane in the cells of a chunk.
    pub fn read_plane(&self, plane: &Buffer<u8>, chunk: &RunChunk) -> Result<Vec<u8>> {
        self.copy_plane("export_plane", plane, chunk)?;
        self.staging.first(chunk.count * self.layout().precision.real_bytes())
    }

    pub fn write_plane(&self, plane: &Buffer<u8>, chunk: &RunChunk, reals: &[u8]) -> Result<()> {
        self.staging.write(0, reals)?;
        self.copy_plane("import_plane", plane, chunk)
    }

    fn copy_plane(&self, kernel: &str, plane: &Buffer<u8>, chunk: &RunChunk) -> Result<()> {
        let source = || self.fluid.format.source().include(KERNELS);
        let program = self.programs.get(&self.device, KERNELS, source)?;
        let launch = self.bind_grid(Launch::new(&program, kernel, list_range(chunk.count)));
        self.run_on_chunk(launch.buffer(plane), chunk)
    }
}
