//! The openings that hold a pressure: their Windkessels, and the pressure that they have in common.

use bytemuck::{Pod, Zeroable};

use super::link::LABEL;
use super::{Boundary, BoundaryKind, BoundaryTable};
use crate::device::{Buffer, Program};
use crate::error::{Result, require};
use crate::formula::Emitter;
use crate::lattice::geometry::{CellMap, Opening};
use crate::lattice::partition::Block;
use crate::lattice::storage::list_range;
use crate::schedule::{Launch, Task};

/// The mean outflow follows within this share of the time that sound takes to cross the grid. Then
/// the lowest mode loses about a third of its amplitude at each reflection.
const FOLLOWING: f64 = 0.25;

/// A lumped model of the vessels beyond an outlet, after Westerhof, Lankhaar and Westerhof, Med.
/// Biol. Eng. Comput. 47, 131 (2009). A resistance is a pressure over a flow rate, and a compliance
/// a volume over a pressure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Windkessel {
    proximal: f64,
    compliance: f64,
    distal: f64,
    initial: f64,
}

/// `Circuit` in `cl/lattice/boundary/outlet.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Circuit {
    pub proximal: f32,
    pub distal: f32,
    pub decay: f32,
    pub initial: f32,
}

impl Windkessel {
    /// One element: a resistance.
    pub fn resistance(resistance: f64) -> Self {
        Self::three_elements(resistance, 0.0, 0.0)
    }

    /// Two elements: a compliance that drains through a resistance.
    pub fn two_elements(compliance: f64, resistance: f64) -> Self {
        Self::three_elements(0.0, compliance, resistance)
    }

    /// Three elements (RCR): a proximal resistance before those two.
    pub fn three_elements(proximal: f64, compliance: f64, distal: f64) -> Self {
        Self { proximal, compliance, distal, initial: 0.0 }
    }

    /// Starts the compliance at this pressure above the distal one.
    pub fn charged(self, initial: f64) -> Self {
        Self { initial, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let elements = [self.proximal, self.compliance, self.distal];
        require!(
            elements.iter().all(|own| (0.0..1e20).contains(own)) && self.initial.is_finite(),
            "the elements of a Windkessel lie between 0 and 1e20 in lattice units, not {elements:?}"
        );
        Ok(())
    }

    fn circuit(&self) -> Circuit {
        let time = self.compliance * self.distal;
        let decay = if time > 0.0 { -(-1.0 / time).exp_m1() } else { 1.0 };
        let [proximal, distal, decay, initial] =
            [self.proximal, self.distal, decay, self.initial].map(|own| own as f32);
        Circuit { proximal, distal, decay, initial }
    }
}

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
