//! The solids' step, which follows each step of the coarsest level.
//!
//! It is the scheme of Du Fort and Frankel, Math. Tables Aids Comput. 7, 135 (1953), which is
//! explicit and stable at any conductivity. It adds an inertia to the heat equation. Each node has
//! only as much of that as its stability needs, and with none the scheme is forward Euler.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::false_transient::{FalseTransient, PERIOD};
use super::network::Node;
use super::solids::LABEL;
use super::{LinkConductance, Solids};
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::partition::Block;
use crate::schedule::{Schedule, Task};

/// Without this margin nothing would damp a checkerboard.
const MARGIN: f64 = 1.1;
/// A link answers a change that alternates from step to step with more than its conductance.
const LINK_MARGIN: f64 = 2.0;

/// `Node` in `cl/lattice/conduction/solids.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct NodeRecord {
    pub first_edge: u32,
    pub first_term: u32,
    pub task: u32,
    pub volume: f32,
    pub capacity: f32,
    pub inertia: f32,
}

/// `Term` in that file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TermRecord {
    pub task: u32,
    pub at: [f32; 3],
    pub factor: f32,
    pub conductance: f32,
}

impl Solids {
    /// Queues adding the present values to the averages, as their n-th sample.
    pub fn accumulate(&self, sample: u64) -> Result<()> {
        let count = self.network.nodes.len();
        self.copies.iter().try_for_each(|own| {
            let launch = own.launch("average_nodes", count).current(&own.values);
            launch.buffer(&own.states).value(sample).builtin()?.run()
        })
    }
}

/// The blocks are those of the coarsest level, and the links those of all levels and ranks.
pub fn advance_solids(
    solids: &Arc<Solids>,
    (blocks, number): (&[Block], usize),
    links: &[LinkConductance],
) -> Result<Schedule> {
    let (network, clock) = (&solids.network, &blocks[0].fluid.memory);
    let of_edges =
        |n| network.edges_of(n).iter().map(|own| f64::from(own.conductance)).sum::<f64>();
    let mut stiffness = Vec::from_iter((0..network.nodes.len()).map(of_edges));
    network.terms.iter().for_each(|own| stiffness[own.node as usize] += own.conductance);
    let mut resonant = vec![0.0; stiffness.len()];
    for own in links {
        let most = own.at_resonance(solids.scalar.diffusivity);
        stiffness[own.node as usize] += most.max(LINK_MARGIN * f64::from(own.conductance));
        resonant[own.node as usize] += most;
    }
    let transient = FalseTransient::new(solids, links);
    let record = |(n, node): (usize, &Node)| {
        let capacity = network.conductor(node).capacity * node.volume;
        let capacity = transient.as_ref().map_or(capacity, |own| {
            // With less capacity than this, the node and a fluid that rings would excite each other.
            let least = resonant[n].min(capacity);
            own.capacity(n, capacity, stiffness[n] * f64::from(node.spacing)).max(least)
        });
        NodeRecord {
            first_edge: network.first_edges[n],
            first_term: network.terms.partition_point(|own| (own.node as usize) < n) as u32,
            task: node.task,
            volume: node.volume as f32,
            capacity: capacity as f32,
            inertia: ((MARGIN * stiffness[n] - capacity) / 2.0).max(0.0) as f32,
        }
    };
    let mut nodes = Vec::from_iter(network.nodes.iter().enumerate().map(record));
    let count = nodes.len();
    nodes.push(NodeRecord {
        first_edge: network.edges.len() as u32,
        first_term: network.terms.len() as u32,
        ..Zeroable::zeroed()
    });
    let terms = Vec::from_iter(network.terms.iter().map(|own| TermRecord {
        task: own.task as u32,
        at: own.at.as_vec3().into(),
        factor: own.factor as f32,
        conductance: own.conductance as f32,
    }));
    let mut all = Schedule::new();
    for (block, own) in blocks.iter().zip(&solids.copies) {
        let device = &block.device;
        let launch =
            own.launch("conduct", count).buffer(&Buffer::from_slice(device, LABEL, &nodes)?);
        let launch = launch
            .buffer(&Buffer::from_slice(device, LABEL, &network.edges)?)
            .buffer(&Buffer::from_slice(device, LABEL, &terms)?);
        let launch = launch.buffer(&own.numbers).flips(clock);
        let launch = launch.current(&own.values).next(&own.values).buffer(&own.states);
        all = all
            .then(launch.buffer(&block.divergence).value(2 + number as u32).builtin()?)
            .then(Task::flip(&own.values));
    }
    let Some(transient) = transient else { return Ok(all) };
    let solids = solids.clone();
    Ok(all.then(Task::periodic(
        clock,
        PERIOD,
        Task::host(move || transient.leap(&solids, |n| [nodes[n].capacity, nodes[n].inertia])),
    )))
}
