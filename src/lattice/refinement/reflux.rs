//! Refluxing, after Berger and Colella, J. Comput. Phys. 82, 64 (1989): the coarse level gets the
//! mass by which the two levels disagree on what has crossed an interface.
//!
//! Each connected piece of the interface spreads that mass evenly over its coarse cells. Giving it
//! back cell by cell makes a vortex that crosses several times as loud.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::crossings::{Crossing, InterfacePiece};
use super::route::{Delivery, LABEL, Route};
use super::samples::FINE_SAMPLE;
use crate::device::{Buffer, Program};
use crate::error::Result;
use crate::formula::Emitter;
use crate::lattice::geometry::Face;
use crate::lattice::partition::Block;
use crate::lattice::step::LevelView;
use crate::lattice::storage::{LIST_GROUP, Populations, list_range};
use crate::schedule::{Launch, Schedule, Task};

/// The terms that one work-group adds up.
const TERMS_PER_GROUP: usize = 32 * LIST_GROUP;

/// `CrossingCell` in `cl/lattice/refinement/reflux.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CrossingCell {
    pub cell: [i32; 3],
    pub directions: u32,
    pub along_faces: u32,
    pub factor: f32,
}

/// `RefluxCell` in that file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RefluxCell {
    pub cell: [i32; 3],
    pub first: u32,
    pub end: u32,
    pub sharing: u32,
}

/// The work that conserves the fluid and some scalars at one interface.
#[derive(Clone, Default)]
pub struct Reflux {
    /// Records what crosses in the coarse level's next step.
    pub before_coarse: Schedule,
    /// The same for each of the fine level's two steps.
    pub before_fine: Schedule,
    /// Corrects the coarse cells, once all that is recorded and they have taken their step.
    pub correct: Schedule,
}

impl Reflux {
    /// Adds the work for the fluid, or for a scalar, whose velocity set has these pieces. `levels`
    /// starts with the coarse one and the fine one.
    pub fn add(
        mut self,
        pieces: &[InterfacePiece],
        levels: &[LevelView<'_>],
        scalar: Option<usize>,
    ) -> Result<Self> {
        let (layout, partition) = (levels[0].blocks[0].layout(), levels[0].partition);
        // Every block adds up all terms in the same order, so a split changes no bit.
        let route = |level: usize| {
            let all = pieces.par_iter().flat_map(|piece| &piece[level]);
            let wanted =
                all.flat_map_iter(|&own| (0..partition.block_count()).map(move |n| (n, own)));
            Route::new(levels[level].partition, wanted, Crossing::cell)
        };
        let (routes, bytes) = ([route(0)?, route(1)?], layout.precision.real_bytes());
        let masses = [routes[0].delivery(bytes)?, routes[1].delivery(bytes)?];
        self.correct = masses.iter().fold(self.correct, |all, own| all.then(own.schedule.clone()));
        for (n, number) in partition.local_blocks().enumerate() {
            let set = |level: usize| BlockSet::new(&levels[level], n, scalar);
            let record = |level: usize| {
                set(level).record(routes[level].made_by(number), level == 1, &masses[level].made[n])
            };
            self.before_coarse = self.before_coarse.then(record(0)?);
            self.before_fine = self.before_fine.then(record(1)?);
            let place =
                |level: usize, own| routes[level].place(number, own) + level as u32 * FINE_SAMPLE;
            self.correct = self.correct.then(set(0).correct(pieces, place, (&masses, n))?);
        }
        Ok(self)
    }
}

/// The fluid of a block, or one of its scalars.
struct BlockSet<'a> {
    block: &'a Block,
    scalar: Option<usize>,
    /// `MOVING_CASES`, and the numbers of their formulas.
    moving: (String, Vec<f64>),
    closed_axes: u32,
}

impl<'a> BlockSet<'a> {
    /// In a level's n-th block.
    fn new(view: &LevelView<'a>, n: usize, scalar: Option<usize>) -> Self {
        let mut emitter = Emitter::default();
        let cases = Face::ALL.into_iter().filter_map(|face| {
            let values = &view.step.boundaries[view.map().patch_on(face)?].values;
            let state = (values.moves() && scalar.is_none())
                .then(|| emitter.emit_vector(&values.state()))?;
            Some(format!("case {}: return {state}; ", face as u32))
        });
        Self {
            block: &view.blocks[n],
            scalar,
            closed_axes: view.map().closed_axes(),
            moving: (cases.collect(), emitter.numbers),
        }
    }

    fn populations(&self) -> &'a Populations {
        self.scalar.map_or(&self.block.fluid, |number| &self.block.scalars[number].populations)
    }

    fn program(&self) -> Result<Program> {
        let format = &self.populations().format;
        let source = (format.source().switch("SCALAR", self.scalar.is_some()))
            .include(format.scheme().mass_kernel())
            .define("MOVING_CASES", &self.moving.0)
            .define("FINE_SAMPLE", format!("{FINE_SAMPLE}u"));
        Program::build(&self.block.device, &source.include("lattice/refinement/reflux.cl"))
    }

    fn over<T: Pod>(&self, kernel: &str, cells: &[T]) -> Result<Launch> {
        let launch = self.populations().launch(&self.program()?, kernel, list_range(cells.len()));
        Ok(launch
            .buffer(&Buffer::from_slice(&self.block.device, LABEL, cells)?)
            .value(cells.len() as u32))
    }

    /// The task that finds the mass which leaves the level's own cells at each crossing.
    fn record(
        &self,
        crossings: impl Iterator<Item = Crossing>,
        is_fine: bool,
        masses: &Buffer<u8>,
    ) -> Result<Task> {
        let volume =
            if is_fine { 0.5f32.powi(self.block.layout().dimensions() as i32) } else { 1.0 };
        let cells = crossings.map(|own| CrossingCell {
            cell: own.cell().into(),
            directions: own.directions,
            along_faces: own.along_faces,
            factor: if own.is_own { volume } else { -volume },
        });
        let numbers = self.block.layout().precision.encode(&self.moving.1);
        self.over("record_crossings", &Vec::from_iter(cells))?
            .buffer(&Buffer::from_slice(&self.block.device, LABEL, &numbers)?)
            .value(self.closed_axes)
            .value(u32::from(is_fine))
            .buffer(masses)
            .builtin()
    }

    /// Adds up those masses for each piece, and gives them to its coarse cells in this block, which
    /// is the rank's n-th.
    fn correct(
        &self,
        pieces: &[InterfacePiece],
        place: impl Fn(usize, Crossing) -> u32 + Sync,
        (masses, n): (&[Delivery; 2], usize),
    ) -> Result<Schedule> {
        let (device, layout) = (&self.block.device, self.block.layout());
        let (mut terms, mut ends, mut cells) = (Vec::<u32>::new(), vec![0], Vec::new());
        for piece in pieces {
            let (start, first) = (terms.len(), ends.len() as u32 - 1);
            (0..2).for_each(|level| {
                terms.par_extend(piece[level].par_iter().map(|&own| place(level, own)))
            });
            let starts = (start..terms.len()).step_by(TERMS_PER_GROUP);
            ends.extend(starts.map(|own| (own + TERMS_PER_GROUP).min(terms.len()) as u32));
            let own = piece[0].iter().filter(|own| own.is_own).map(Crossing::cell);
            let (end, sharing) = (ends.len() as u32 - 1, own.clone().count() as u32);
            let here = own.filter(|&cell| layout.subdomain.cells.contains(cell));
            cells.extend(here.map(|cell| RefluxCell { cell: cell.into(), first, end, sharing }));
        }
        let groups = ends.len() - 1;
        let sums = Buffer::<u8>::new(device, LABEL, groups * layout.precision.real_bytes())?;
        let sum = (Launch::new(&self.program()?, "sum_crossings", list_range(groups * LIST_GROUP)))
            .buffer(&Buffer::from_slice(device, LABEL, &terms)?)
            .buffer(&Buffer::from_slice(device, LABEL, &ends)?);
        let sum =
            sum.buffer(&masses[0].read[n]).buffer(&masses[1].read[n]).buffer(&sums).builtin()?;
        let values = self.scalar.map(|number| &self.block.scalars[number].values);
        let reflux =
            values.into_iter().fold(self.over("reflux", &cells)?.buffer(&sums), Launch::current);
        Ok(Schedule::from(sum).then(reflux.builtin()?))
    }
}
