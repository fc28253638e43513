//! A level with its prepared step, as measurements and checkpoints read it.

use std::sync::Arc;

use super::TaskList;
use super::time_step::TimeStep;
use crate::device::{Program, Range, Source};
use crate::error::Result;
use crate::lattice::conduction::Solids;
use crate::lattice::geometry::CellMap;
use crate::lattice::model::LevelFrame;
use crate::lattice::partition::{Block, Gather, Halo, HaloContents, HaloPopulations, Partition};
use crate::schedule::Launch;

pub struct LevelView<'a> {
    pub partition: &'a Partition,
    pub tasks: &'a TaskList,
    /// The blocks of this rank.
    pub blocks: &'a [Block],
    pub step: Arc<TimeStep>,
    /// Whether the fluid has been made ready for a step since it was last set.
    pub is_started: bool,
    /// The step at which the fluid was last set.
    pub start_step: u64,
}

impl<'a> LevelView<'a> {
    pub fn map(&self) -> &CellMap {
        &self.step.topology.map
    }

    pub fn gather(&self) -> Gather<'a> {
        Gather { partition: self.partition, blocks: self.blocks }
    }

    /// The solids that conduct a scalar.
    pub fn solids(&self, number: usize) -> Option<&Solids> {
        self.step.scalars[number].contacts.as_ref().map(|own| &*own.solids)
    }

    pub fn frame(&self) -> LevelFrame {
        self.blocks[0].frame()
    }

    pub fn dimensions(&self) -> usize {
        self.partition.grid.dimensions
    }

    /// The number of steps queued so far.
    pub fn steps(&self) -> u64 {
        self.blocks[0].fluid.memory.flips()
    }

    /// A launch on the n-th block of a kernel in a file under `cl/`, with `VIEW_PARAMETERS` bound.
    pub fn launch(
        &self,
        n: usize,
        file: &'static str,
        kernel: &str,
        range: Range,
    ) -> Result<Launch> {
        self.launch_with(n, file, |source| source, kernel, range)
    }

    /// The same, where `finish` appends more source. It must always append the same for one file.
    pub fn launch_with(
        &self,
        n: usize,
        file: &'static str,
        finish: impl FnOnce(Source) -> Source,
        kernel: &str,
        range: Range,
    ) -> Result<Launch> {
        let (block, acceleration) = (&self.blocks[n], &self.step.accelerations[n]);
        let source = || {
            finish(acceleration.define_as_force(block, block.fluid.format.source()).include(file))
        };
        let program = self.step.programs[n].get(&block.device, file, source)?;
        Ok(self.launch_of(n, &program, kernel, range))
    }

    /// The same for a program that is already built.
    pub fn launch_of(&self, n: usize, program: &Program, kernel: &str, range: Range) -> Launch {
        let launch =
            self.blocks[n].fluid.launch(program, kernel, range).buffer(&self.blocks[n].flags);
        let launch = launch.value(!self.map().closed_axes()).value(u32::from(self.is_started));
        self.step.accelerations[n].bind(launch.buffer(&self.blocks[n].outlets))
    }

    /// Brings the ghost layers up to date as far as a derivative reaches.
    pub fn fill_deep_ghosts(&self) -> Result<()> {
        let halo = match self.step.deep_halo.get() {
            Some(halo) => halo,
            None => {
                let contents = HaloContents {
                    map: self.map(),
                    populations: HaloPopulations::WholeFluid,
                    planes: &self.blocks[0].scalar_names(),
                    requests: &[],
                    is_periodic: [true; 3],
                };
                let halo = Halo::new(self.partition, self.blocks, &contents)?;
                self.step.deep_halo.get_or_init(|| halo)
            }
        };
        halo.exchange().run(1)
    }
}
