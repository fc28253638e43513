//! The state of the solids that conduct one scalar, and what is read from it.

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use rayon::prelude::*;

use super::network::Node;
use super::{Network, Stencil};
use crate::device::{Buffer, Program, Source, lock};
use crate::error::{Result, require};
use crate::formula::Emitter;
use crate::lattice::geometry::neighbourhood;
use crate::lattice::model::Scalar;
use crate::lattice::partition::Block;
use crate::lattice::storage::{PopulationFormat, Precision, list_range};
use crate::schedule::{Launch, Memory};

pub const LABEL: &str = "conducting solids";

/// `NodeState` in `cl/lattice/conduction/solids.cl`, in double precision.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct NodeState {
    pub change: f64,
    pub taken: f64,
    pub absorbed: f64,
    pub mean: f64,
    pub root: f64,
}

const STATE_REALS: usize = size_of::<NodeState>() / size_of::<f64>();

/// What the last leap of a false transient has left of a piece. Checkpoints hold these words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PieceState {
    pub heat: f64,
    pub gain: f64,
    pub conductance: f64,
}

/// The copy on the device of one block, which all levels share.
pub struct DeviceSolids {
    /// Each node's difference from the scalar's reference, in two parts.
    pub values: Memory<u8>,
    pub states: Buffer<u8>,
    program: Program,
    /// Those of the formulas of the powers and the conditions.
    pub(super) numbers: Buffer<u8>,
}

impl DeviceSolids {
    /// A launch of one of the solids' kernels, with its count of work-items bound.
    pub fn launch(&self, kernel: &str, count: usize) -> Launch {
        Launch::new(&self.program, kernel, list_range(count)).value(count as u32)
    }
}

/// The source of the solids' kernels, with the `case` of each task's formula.
pub fn conduction_source(format: &PopulationFormat, cases: &str) -> Source {
    format.source().define("GIVEN_CASES", cases).include("lattice/conduction/solids.cl")
}

pub struct Solids {
    pub network: Network,
    pub scalar: Scalar,
    pub copies: Vec<DeviceSolids>,
    pub(super) pieces: Mutex<Vec<PieceState>>,
    pub(super) precision: Precision,
}

/// What is read of each node.
#[derive(Clone, Copy)]
pub enum SolidValue {
    Present,
    Mean,
    /// The root mean square of the fluctuations among this many samples.
    Rms(u64),
}

/// A scalar in a solid that conducts it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SolidStatistics {
    /// The mean over its volume.
    pub mean: f64,
    /// The least value in any of its cells.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// Its volume within the domain.
    pub volume: f64,
    /// What it gains from light in each step.
    pub absorbed: f64,
}

impl Solids {
    /// They take their values from the `earlier` ones where those have any, and of the same nodes
    /// also the light and the averages. The blocks are those of the coarsest level.
    pub fn new(
        network: Network,
        (blocks, number): (&[Block], usize),
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let (precision, count) = (blocks[0].layout().precision, network.nodes.len());
        let mut emitter = Emitter::default();
        let cases = given_cases(&network, &mut emitter);
        let numbers = precision.encode(&emitter.numbers);
        let copy = |block: &Block| {
            let values =
                Memory::ping_pong(&block.device, LABEL, 1, 2 * count * precision.real_bytes())?;
            let states =
                Buffer::zeroed(&block.device, LABEL, STATE_REALS * count * precision.real_bytes())?;
            let program =
                Program::build(&block.device, &conduction_source(&block.fluid.format, &cases))?;
            let numbers = Buffer::from_slice(&block.device, LABEL, &numbers)?;
            Ok(DeviceSolids { values, states, program, numbers })
        };
        let (copies, scalar) = (
            blocks.iter().map(copy).collect::<Result<_>>()?,
            blocks[0].scalars[number].scalar.clone(),
        );
        let own = Self { network, scalar, copies, pieces: Mutex::default(), precision };
        let place = |own: &Node| (own.task, own.centroid);
        if let Some(same) = earlier.filter(|other| {
            other.network.nodes.iter().map(place).eq(own.network.nodes.iter().map(place))
        }) {
            own.write_states(&same.states()?)?;
        }
        let earlier = earlier
            .map(|own| own.read(SolidValue::Present).map(|values| (&own.network, values)))
            .transpose()?;
        let kept = |task: usize, point: DVec3| {
            let (network, values) = earlier.as_ref()?;
            Some(weighted(&network.stencil(network.node_near(task, point, 0.5)?, point), values, 0))
        };
        own.set(kept).map(|()| own)
    }

    /// Gives each node the value that its task and its centroid have, if they have one.
    pub fn set(&self, value: impl Fn(usize, DVec3) -> Option<f64> + Sync) -> Result<()> {
        let mut values = self.differences(0..self.network.nodes.len())?;
        values.par_iter_mut().zip(&self.network.nodes).for_each(|(own, node)| {
            *own = value(node.task as usize, node.centroid)
                .map_or(*own, |value| value - self.scalar.reference);
        });
        require!(
            values.iter().all(|own| own.is_finite()),
            "`{}` cannot start at a value that is not finite in a solid",
            self.scalar.name
        );
        let mut states = self.states()?;
        states.iter_mut().for_each(|own| own.change = 0.0);
        lock(&self.pieces).clear();
        self.write_states(&states).and(self.write_differences(&values))
    }

    /// A value for each node.
    pub fn read(&self, which: SolidValue) -> Result<Vec<f64>> {
        let (reference, all) = (self.scalar.reference, 0..self.network.nodes.len());
        Ok(match which {
            SolidValue::Present => {
                self.differences(all)?.into_iter().map(|own| reference + own).collect()
            }
            SolidValue::Mean => self.states()?.iter().map(|own| reference + own.mean).collect(),
            SolidValue::Rms(samples) => {
                self.states()?.iter().map(|own| own.root / (samples as f64).sqrt()).collect()
            }
        })
    }

    /// The node for a point that is known to be in some solid.
    pub fn node_at(&self, point: DVec3) -> Option<u32> {
        self.network.node_holding(point).or_else(|| self.network.nodes_at(point).next())
    }

    /// The value there, among those of all nodes.
    pub fn value_at(&self, point: DVec3, values: &[f64]) -> Option<f64> {
        Some(weighted(&self.network.stencil(self.node_at(point)?, point), values, 0))
    }

    /// The present values at some points.
    pub fn interpolate<'a>(
        &self,
        stencils: impl Iterator<Item = &'a Stencil> + Clone,
    ) -> Result<Vec<f64>> {
        let nodes = || stencils.clone().flatten().map(|own| own.0 as usize);
        let first = nodes().min().unwrap_or(0);
        let values = self.differences(first..nodes().max().map_or(0, |last| last + 1))?;
        Ok(stencils.map(|own| self.scalar.reference + weighted(own, &values, first)).collect())
    }

    pub fn range(&self, task: usize) -> Result<Option<SolidStatistics>> {
        let Some(&(_, volume)) = self.network.conductors.get(&task) else { return Ok(None) };
        let mut range =
            SolidStatistics { mean: 0.0, min: f64::MAX, max: f64::MIN, volume, absorbed: 0.0 };
        let all =
            self.network.nodes.iter().zip(self.read(SolidValue::Present)?).zip(self.states()?);
        for ((node, value), state) in all.filter(|own| own.0.0.task as usize == task) {
            (range.min, range.max) = (range.min.min(value), range.max.max(value));
            range.mean += value * node.volume / volume;
            range.absorbed += state.absorbed;
        }
        Ok(Some(range))
    }

    /// What enters the solids in a step at this time, for each place at which they touch the boundary
    /// of a task that is wanted.
    pub fn inflows(
        &self,
        time: f64,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Vec<(usize, f64)>> {
        let terms = Vec::from_iter(self.network.terms.iter().filter(|own| is_wanted(own.task)));
        let first = terms.first().map_or(0, |own| own.node as usize);
        let values =
            self.differences(first..terms.last().map_or(0, |own| own.node as usize + 1))?;
        let inflows = terms.iter().map(|own| {
            let given = self.network.conditions[&own.task].0.evaluate(own.at.into(), time);
            (own.task, own.factor * given - own.conductance * values[own.node as usize - first])
        });
        Ok(inflows.collect())
    }

    /// The nodes that light heats in the cell that has this point.
    pub fn absorbing_at(&self, point: DVec3) -> impl Iterator<Item = usize> {
        let nodes = self.network.nodes_at(point).map(|own| own as usize);
        nodes.filter(|&own| self.network.conductor(&self.network.nodes[own]).absorption != 0.0)
    }

    /// Shares the power density in some cells of a uniform grid among their nodes, by volume. A cell
    /// without any passes it to those around it, since a sliver of a body has no sample.
    pub fn absorb(&self, cells: impl Iterator<Item = (DVec3, f64)>) -> Result<()> {
        let (network, mut states) = (&self.network, self.states()?);
        states.iter_mut().for_each(|own| own.absorbed = 0.0);
        for (centre, density) in cells {
            let mut nodes = Vec::from_iter(self.absorbing_at(centre));
            if nodes.is_empty() {
                nodes.extend(
                    neighbourhood(network.domain.dimensions)
                        .flat_map(|step| self.absorbing_at(centre + step.as_dvec3())),
                );
            }
            let filled: f64 = nodes.iter().map(|&own| network.nodes[own].volume).sum();
            for (n, node) in nodes.into_iter().map(|n| (n, &network.nodes[n])) {
                states[n].absorbed +=
                    network.conductor(node).absorption * density * node.volume / filled;
            }
        }
        self.write_states(&states)
    }

    /// All that a checkpoint holds.
    pub fn words(&self) -> Result<Vec<f64>> {
        let mut words = Vec::new();
        self.precision.decode(&self.copies[0].values.current(0).to_vec()?, &mut words);
        self.precision.decode(&self.copies[0].states.to_vec()?, &mut words);
        words.extend(bytemuck::cast_slice::<_, f64>(&lock(&self.pieces)));
        Ok(words)
    }

    pub fn set_words(&self, words: &[f64]) -> Result<()> {
        let count = self.network.nodes.len();
        let (values, rest) = words.split_at(words.len().min(2 * count));
        let (states, pieces) = rest.split_at(rest.len().min(STATE_REALS * count));
        let pieces =
            bytemuck::try_cast_slice(pieces).ok().filter(|_| states.len() == STATE_REALS * count);
        require!(pieces.is_some(), "it has other solids that conduct `{}`", self.scalar.name);
        *lock(&self.pieces) = pieces.unwrap_or_default().to_vec();
        self.copies.iter().try_for_each(|own| {
            own.values.current(0).write(0, &self.precision.encode(values))?;
            own.states.write(0, &self.precision.encode(states))
        })
    }

    /// The differences of some nodes from the reference.
    pub(super) fn differences(&self, nodes: Range<usize>) -> Result<Vec<f64>> {
        let size = 2 * self.precision.real_bytes();
        let (mut bytes, mut parts) = (vec![0; size * nodes.len()], Vec::new());
        self.copies[0].values.current(0).read(size * nodes.start, &mut bytes)?;
        self.precision.decode(&bytes, &mut parts);
        Ok(parts.as_chunks().0.iter().map(|[high, low]| high + low).collect())
    }

    pub(super) fn write_differences(&self, values: &[f64]) -> Result<()> {
        let rounded = |value: f64| {
            if self.precision == Precision::F64 { value } else { f64::from(value as f32) }
        };
        let parts = Vec::from_iter(values.iter().map(|&own| [rounded(own), own - rounded(own)]));
        self.copies
            .iter()
            .try_for_each(|own| own.values.current(0).write(0, &self.precision.encode(&parts)))
    }

    fn write_states(&self, states: &[NodeState]) -> Result<()> {
        self.copies.iter().try_for_each(|own| own.states.write(0, &self.precision.encode(states)))
    }

    pub(super) fn states(&self) -> Result<Vec<NodeState>> {
        let mut reals = Vec::new();
        self.precision.decode(&self.copies[0].states.to_vec()?, &mut reals);
        Ok(bytemuck::pod_collect_to_vec(&reals))
    }
}

/// The `case` of each task, which returns its body's power per volume or its condition.
fn given_cases(network: &Network, emitter: &mut Emitter) -> String {
    let powers = network
        .conductors
        .iter()
        .map(|(task, (own, volume))| (task, own.power.scaled(1.0 / volume, 0.0)));
    let given = powers.chain(network.conditions.iter().map(|(task, own)| (task, own.0.clone())));
    given.map(|(task, own)| format!("case {task}: return {}; ", emitter.emit(&own))).collect()
}

/// `values` has those of the nodes from `first` on.
fn weighted(stencil: &Stencil, values: &[f64], first: usize) -> f64 {
    stencil.iter().map(|&(node, weight)| weight * values[node as usize - first]).sum()
}
