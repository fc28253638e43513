//! The openings that hold a pressure: their Windkessels, and the pressure that they have in common.

use super::link::LABEL;
use super::windkessel::Circuit;
use super::{Boundary, BoundaryKind, BoundaryTable};
use crate::device::{Buffer, Program};
use crate::error::Result;
use crate::formula::Emitter;
use crate::lattice::geometry::{CellMap, Opening};
use crate::lattice::partition::Block;
use crate::lattice::storage::list_range;
use crate::schedule::{Launch, Task};

/// The mean outflow follows within this share of the time that sound takes to cross the grid. Then
/// the lowest mode loses about a third of its amplitude at each reflection.
const FOLLOWING: f64 = 0.25;

/// The openings that hold a pressure, in the order of their states.
fn outlets<'a>(
    map: &'a CellMap,
    boundaries: &'a BoundaryTable,
) -> impl Iterator<Item = (&'a Opening, &'a Boundary)> {
    let all = map.patches.iter().zip(boundaries.iter());
    let own = all.filter(|own| own.1.kind() == BoundaryKind::Windkessel);
    own.filter_map(|(patch, boundary)| Some((patch.opening.as_ref()?, boundary)))
}

pub fn circuits(map: &CellMap, boundaries: &BoundaryTable) -> Vec<Circuit> {
    outlets(map, boundaries).map(|own| own.1.values.windkessel.circuit()).collect()
}

/// The task that follows each step of the coarsest level, which has this block, if it has outlets.
pub fn advance_outlets(
    block: &Block,
    map: &CellMap,
    boundaries: &BoundaryTable,
) -> Result<Option<Task>> {
    let (device, circuits, mut emitter) =
        (&block.device, circuits(map, boundaries), Emitter::default());
    if circuits.is_empty() {
        return Ok(None);
    }
    let cases = outlets(map, boundaries).enumerate().map(|(n, (_, boundary))| {
        format!("case {n}: given = {}; break; ", emitter.emit(&boundary.values.pressure))
    });
    let source = block.fluid.format.source().define("PRESSURE_CASES", cases.collect::<String>());
    let program = Program::build(device, &source.include("lattice/boundary/outlets.cl"))?;
    let centres = outlets(map, boundaries).map(|own| own.0.center.extend(0.0).to_array());
    let reals = |values: &[f64]| {
        Buffer::from_slice(device, LABEL, &block.layout().precision.encode(values))
    };
    let crossing = 3f64.sqrt() * map.grid.cells.into_iter().fold(1, usize::max) as f64;
    let rate = if is_fixed(boundaries) { 0.0 } else { (1.0 / (FOLLOWING * crossing)).min(1.0) };
    let launch = Launch::new(&program, "advance_outlets", list_range(1)).buffer(&block.outlets);
    let launch = launch.buffer(&Buffer::from_slice(device, LABEL, &circuits)?);
    let launch =
        launch.buffer(&reals(Vec::from_iter(centres).as_flattened())?).value(circuits.len() as u32);
    launch
        .buffer(&reals(&emitter.numbers)?)
        .flips(&block.fluid.memory)
        .value(rate as f32)
        .builtin()
        .map(Some)
}

/// The pressure that the outlets have in common before the first step, unless a face fixes it.
pub fn starting_pressure(map: &CellMap, boundaries: &BoundaryTable) -> Option<f64> {
    let first = |(opening, own): (&Opening, &Boundary)| {
        own.values.pressure.evaluate(opening.center.into(), 0.5) + own.values.windkessel.initial
    };
    let all = Vec::from_iter(outlets(map, boundaries).map(first));
    (!all.is_empty() && !is_fixed(boundaries)).then(|| all.iter().sum::<f64>() / all.len() as f64)
}

fn is_fixed(boundaries: &BoundaryTable) -> bool {
    boundaries.iter().any(|own| own.kind().is_outlet() && own.kind().suits_faces())
}
