//! A sponge layer before an outlet, which absorbs eddies, and sound from any direction.

use bytemuck::{Pod, Zeroable};
use glam::USizeVec3;

use super::link::LABEL;
use super::values::BoundaryValues;
use crate::Formula;
use crate::device::{Buffer, Program, Range};
use crate::error::{Result, require};
use crate::formula::Emitter;
use crate::lattice::geometry::{CellContent, CellMap, Face, GridSize};
use crate::lattice::partition::Block;
use crate::schedule::Schedule;

/// The rate at the face, times the layer's length. The rate grows as the square of the depth, so
/// sound that goes in and comes back keeps exp(−2 × 4 / 3 × √3) of its amplitude, which is 1 %.
pub const STRENGTH: f64 = 4.0;

/// `SpongeLayer` in `cl/lattice/boundary/sponge.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SpongeLayer {
    pub first: [u32; 3],
    pub stride: [u32; 3],
    pub size: [u32; 3],
    pub axis: u32,
    pub start: f32,
    pub length: f32,
    pub rate: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sponge {
    pub length: f64,
    pub velocity: Vec<Formula>,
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

    /// The work that follows the sweep of a block's outer layers, and that of its interior.
    pub fn tasks(&self, block: &Block, face: Face, pressure: &Formula) -> Result<[Schedule; 2]> {
        let (device, layout, mut emitter) = (&block.device, block.layout(), Emitter::default());
        let target = emitter.emit_vector(&self.target(pressure).state());
        let source = block.fluid.format.source().define("TARGET_STATE", target);
        let program = Program::build(device, &source.include("lattice/boundary/sponge.cl"))?;
        let numbers =
            Buffer::from_slice(device, LABEL, &layout.precision.encode(&emitter.numbers))?;

        let (cells, axis) = (layout.subdomain.grid.cells.map(|n| n as u32), face.axis());
        let (side, depth) = (f64::from(cells[axis]), self.length.ceil() as u32);
        let (start, length, covered) = match face.is_upper() {
            true => (side - self.length, self.length, cells[axis] - depth..cells[axis]),
            false => (self.length, -self.length, 0..depth),
        };
        let [outer, interior] = layout.outer_and_interior().map(|layers| {
            let (mut first, mut stride, mut end) = ([0; 3], [1; 3], cells);
            let last = layout.subdomain.axis();
            (first[last], stride[last], end[last]) = (layers.from, layers.stride, layers.to);
            if stride[axis] == 1 {
                (first[axis], end[axis]) =
                    (first[axis].max(covered.start), end[axis].min(covered.end));
            }
            let size = [0, 1, 2].map(|k| end[k].saturating_sub(first[k]).div_ceil(stride[k]));
            if size.contains(&0) {
                return Ok(Schedule::new());
            }
            let [start, length, rate] = [start, length, STRENGTH / self.length].map(|v| v as f32);
            let layer = SpongeLayer { first, stride, size, axis: axis as u32, start, length, rate };
            let range = Range::grid(size.map(|n| n as usize), [32, 2, 1]);
            let launch = block.fluid.launch_ahead(&program, "relax_in_sponge", range, true);
            launch.value(layer).buffer(&block.flags).buffer(&numbers).builtin().map(Schedule::from)
        });
        Ok([outer?, interior?])
    }
}
