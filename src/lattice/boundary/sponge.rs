//! A sponge layer before an outlet, which absorbs eddies, and sound from any direction.

use bytemuck::{Pod, Zeroable};
use glam::USizeVec3;

use super::link::LABEL;
use super::values::BoundaryValues;
use crate::Formula;
use crate::device::{Buffer, Program, Range};
use crate::error::{Result, require};
use crate::formula::Emitter;
use crate::lattice::geometry::{CellBox, CellContent, CellMap, Face, GridSize};
use crate::lattice::partition::Block;
use crate::schedule::Schedule;

/// The rate at the face, times the layer's length. The rate grows as the square of the depth, so
/// sound that goes in and comes back keeps exp(−2 × 4 / 3 × √3) of its amplitude, which is 1 %.
pub const STRENGTH: f64 = 4.0;

/// `SpongeLayer` in `cl/lattice/boundary/sponge.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SpongeLayer {
    pub first: [i32; 3],
    pub size: [i32; 3],
    pub axis: u32,
    pub start: f32,
    pub length: f32,
    pub rate: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sponge {
    pub length: f64,
    pub velocity: Vec<Formula>,
    /// How far the outlet lies beyond the grid, which only a finer level's can.
    pub inset: f64,
}

impl Sponge {
    pub fn check(&self, face: Face, grid: GridSize) -> Result<()> {
        let (length, side) = (self.length, grid.cells[face.axis()] as f64);
        require!(
            (STRENGTH..=side).contains(&length),
            "a sponge must be from {STRENGTH} to the grid's {side} cells long, and is {length}"
        );
        self.target(&0.0.into()).check(grid.dimensions, &[], false)
    }

    /// Refuses a velocity that is not finite or is supersonic, in some of the layer's fluid cells.
    pub fn check_velocity(&self, face: Face, map: &CellMap) -> Result<()> {
        let (cells, target) = (map.grid.cells, self.target(&0.0.into()));
        let stride = (map.grid.cell_count() / cells[face.axis()] / 1000) | 1;
        for cell in face.cells(cells).step_by(stride) {
            for depth in [0.0, self.length / 2.0, self.length - 1.0] {
                let cell = USizeVec3::from(cell).as_ivec3() - depth as i32 * face.outward();
                let speed = target.velocity_at(map.grid.centre(cell), 1.0).length();
                require!(
                    3.0 * speed * speed < 1.0 || !matches!(map.find(cell), CellContent::Fluid(_)),
                    "the velocity of the sponge at {face} is not finite, or is supersonic on the lattice, in cell {:?}",
                    &cell.to_array()[..map.grid.dimensions]
                );
            }
        }
        Ok(())
    }

    fn target(&self, pressure: &Formula) -> BoundaryValues {
        BoundaryValues::new(self.velocity.clone(), pressure.clone())
    }

    /// The work that follows the sweep of a block's outer cells, and that of its interior.
    pub fn tasks(&self, block: &Block, face: Face, pressure: &Formula) -> Result<[Schedule; 2]> {
        let (device, layout, mut emitter) = (&block.device, block.layout(), Emitter::default());
        let target = emitter.emit_vector(&self.target(pressure).state());
        let source = block.fluid.format.source().define("TARGET_STATE", target);
        let program = Program::build(device, &source.include("lattice/boundary/sponge.cl"))?;
        let numbers =
            Buffer::from_slice(device, LABEL, &layout.precision.encode(&emitter.numbers))?;

        let (mut covered, axis) = (layout.subdomain.cells, face.axis());
        let (side, within) = (layout.subdomain.grid.cells[axis] as i32, self.length - self.inset);
        let depth = within.ceil() as i32;
        let (start, length) = match face.is_upper() {
            true => (f64::from(side) - within, self.length),
            false => (within, -self.length),
        };
        match face.is_upper() {
            true => covered.min[axis] = covered.min[axis].max(side - depth),
            false => covered.max[axis] = covered.max[axis].min(depth),
        }
        let [start, length, rate] = [start, length, STRENGTH / self.length].map(|v| v as f32);
        let relax = |all: Schedule, cells: CellBox| -> Result<Schedule> {
            let (first, size) = (cells.min.into(), cells.size().into());
            let layer = SpongeLayer { first, size, axis: axis as u32, start, length, rate };
            let range = Range::grid(size.map(|n| n as usize), [32, 2, 1]);
            let launch = block.fluid.launch_ahead(&program, "relax_in_sponge", range, true);
            Ok(all.then(launch.value(layer).buffer(&block.flags).buffer(&numbers).builtin()?))
        };
        let [outer, interior] = block.fluid.format.outer_and_interior().map(|boxes| {
            let parts = boxes.into_iter().map(|own| own.intersection(&covered));
            parts.filter(|part| !part.is_empty()).try_fold(Schedule::new(), relax)
        });
        Ok([outer?, interior?])
    }
}
