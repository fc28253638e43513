//! Sets the overlaps of the two levels at an interface.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use rayon::prelude::*;

use super::level_pair::LevelPair;
use super::route::LABEL;
use super::samples::{FINE_SAMPLE, Samples};
use super::stencils::{StencilGroup, coarse_stencils, fine_stencils};
use crate::device::{Buffer, Program, Source};
use crate::error::{Result, require};
use crate::lattice::geometry::CellOwner;
use crate::lattice::partition::Block;
use crate::lattice::step::LevelView;
use crate::lattice::storage::list_range;
use crate::schedule::{Launch, Schedule, Task};

/// `OverlapCell` in `cl/lattice/refinement/stencil.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct OverlapCell {
    pub cell: [i32; 3],
    pub sources: u32,
    pub weights: u32,
    pub count: u32,
}

/// The stencils of both overlaps on the devices.
pub struct Overlaps {
    pub samples: Samples,
    /// Those of each block of the coarse level, and of the fine one.
    stencils: Vec<Vec<BlockStencils>>,
}

struct BlockStencils {
    cells: Buffer<OverlapCell>,
    sources: Buffer<u32>,
    weights: Buffer<u8>,
}

impl Overlaps {
    /// `levels` starts with the coarse one and the fine one.
    pub fn new(pair: LevelPair<'_>, levels: &[LevelView<'_>]) -> Result<Self> {
        let (groups, mut wanted) = ([coarse_stencils(pair), fine_stencils(pair)?], Vec::new());
        for (view, groups) in levels.iter().zip(&groups) {
            let mut targets = groups.iter().flat_map(|group| &group.targets);
            require!(
                targets.all(|own| view.map().owner(own.0) == CellOwner::Collision(0)),
                "cells with a collision of their own cannot lie at the edge of a level"
            );
            for StencilGroup { sources, targets } in groups {
                let mut readers =
                    Vec::from_iter(targets.iter().map(|own| view.partition.block_at(own.0)));
                readers.dedup();
                wanted.extend(
                    readers.iter().flat_map(|&block| sources.iter().map(move |&own| (block, own))),
                );
            }
        }
        let samples = Samples::new(pair, levels, &wanted)?;
        let stencils = levels.iter().zip(&groups).map(|(view, groups)| {
            let blocks = view.blocks.iter().zip(view.partition.local_blocks());
            blocks
                .map(|(block, n)| BlockStencils::new(block, groups, |cell| samples.place(n, cell)))
                .collect()
        });
        Ok(Self { stencils: stencils.collect::<Result<_>>()?, samples })
    }

    /// Rebuilds the populations of both overlaps, once both levels have taken their samples.
    pub fn rebuild(&self, levels: &[LevelView<'_>]) -> Result<Schedule> {
        let mut all = self.samples.deliver();
        for (view, blocks) in levels.iter().zip(&self.stencils) {
            for (n, stencils) in blocks.iter().enumerate() {
                let rebuild = Rebuild { view, n, stencils, samples: &self.samples };
                let scalars = (0..view.blocks[n].scalars.len())
                    .try_fold(Schedule::new(), |all, number| {
                        rebuild.scalar(number).map(|own| all.then(own))
                    })?;
                // The force needs the values of the scalars, whose populations need the fluid's.
                if view.step.accelerations[n].is_nonzero {
                    all = all.then(scalars.clone());
                }
                all = all.then(rebuild.fluid()?).then(scalars);
            }
        }
        Ok(all)
    }
}

/// Makes the tasks for the overlap in a level's n-th block.
#[derive(Clone, Copy)]
struct Rebuild<'a> {
    view: &'a LevelView<'a>,
    n: usize,
    stencils: &'a BlockStencils,
    samples: &'a Samples,
}

impl Rebuild<'_> {
    fn fluid(&self) -> Result<Task> {
        let (Self { view, n, stencils, .. }, collision) = (*self, self.view.step.bulk_collision()?);
        let block = &view.blocks[n];
        let formulas = &view.step.accelerations[n];
        let source =
            formulas.define_viscosity(formulas.define_as_force(block, block.fluid.format.source()));
        let source = collision
            .include(source, false)
            .switch("DAMPED", collision.model().damps_higher_moments());
        let program = self.program(source, "lattice/refinement/fluid.cl")?;
        let launch = view.launch_of(n, &program, "rebuild_fluid", list_range(stencils.cells.len()));
        let rates = block.layout().precision.encode(&[collision.rates()]);
        block.bind_published(self.bind(launch, 0).bytes(rates)).builtin()
    }

    fn scalar(&self, number: usize) -> Result<Task> {
        let block = &self.view.blocks[self.n];
        let (own, layout) = (&block.scalars[number], block.layout());
        let source = block.define_published(own.populations.format.source());
        let program = self.program(source, "lattice/refinement/scalar.cl")?;
        let launch = own.populations.launch(
            &program,
            "rebuild_scalar",
            list_range(self.stencils.cells.len()),
        );
        let diffusion = layout.precision.encode(&[own.scalar.diffusion(layout.dimensions())]);
        block
            .bind_published(self.bind(launch, 1 + number).bytes(diffusion).current(&own.values))
            .builtin()
    }

    fn program(&self, source: Source, file: &'static str) -> Result<Program> {
        let source = source.define("FINE_SAMPLE", format!("{FINE_SAMPLE}u")).include(file);
        Program::build(&self.view.blocks[self.n].device, &source)
    }

    /// Binds `STENCIL_PARAMETERS`.
    fn bind(&self, launch: Launch, set: usize) -> Launch {
        let BlockStencils { cells, sources, weights } = self.stencils;
        let launch = launch.buffer(cells).value(cells.len() as u32).buffer(sources).buffer(weights);
        self.samples.bind(launch, set, self.n)
    }
}

impl BlockStencils {
    /// `place` gives the place of a source among the block's samples.
    fn new(
        block: &Block,
        groups: &[StencilGroup],
        place: impl Fn(IVec3) -> u32 + Sync,
    ) -> Result<Self> {
        let (device, layout) = (&block.device, block.layout());
        let (mut cells, mut sources) = (Vec::new(), Vec::<IVec3>::new());
        let (mut weights, mut known) = (Vec::new(), HashMap::new());
        for group in groups {
            let (first, before) = (sources.len() as u32, cells.len());
            for &(cell, stencil) in
                group.targets.iter().filter(|own| layout.subdomain.cells.contains(own.0))
            {
                let weights = *known.entry(stencil).or_insert_with(|| {
                    weights.extend(stencil.weights(layout.dimensions()));
                    (weights.len() - group.sources.len()) as u32
                });
                cells.push(OverlapCell {
                    cell: cell.into(),
                    sources: first,
                    weights,
                    count: group.sources.len() as u32,
                });
            }
            sources.extend(group.sources.iter().filter(|_| cells.len() > before));
        }
        cells.par_sort_unstable_by_key(|own| [2, 1, 0].map(|k| own.cell[k]));
        let sources: Vec<u32> = sources.into_par_iter().map(&place).collect();
        Ok(Self {
            cells: Buffer::from_slice(device, LABEL, &cells)?,
            sources: Buffer::from_slice(device, LABEL, &sources)?,
            weights: Buffer::from_slice(device, LABEL, &layout.precision.encode(&weights))?,
        })
    }
}
