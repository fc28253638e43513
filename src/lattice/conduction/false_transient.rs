//! Hurries solids to their steady state by a false transient, after Mallinson and de Vahl Davis,
//! J. Comput. Phys. 12, 435 (1973).
//!
//! A metal in air would take millions of steps to warm up. Here each connected piece has the capacity
//! that damps its slowest mode critically. Now and then its mean also leaps by its net gain over its
//! conductance to the fluid, which is a step of Newton's method.

use std::f64::consts::PI;

use glam::DVec3;

use super::solids::PieceState;
use super::{LinkConductance, Solids};
use crate::device::lock;
use crate::error::Result;
use crate::lattice::geometry::connected_components;

/// The steps between two leaps.
pub const PERIOD: u64 = 256;
/// With the inertia of half its stiffness, a mode of a quarter wave over L cells is damped critically
/// by a capacity of this times the stiffness over L.
const CRITICAL: f64 = 0.9;

struct Piece {
    bounds: [DVec3; 2],
    /// The least and the most that it can lose for each unit of a leap, in a step.
    conductances: [f64; 2],
}

pub struct FalseTransient {
    /// The piece of each node that is hurried.
    labels: Vec<Option<u32>>,
    pieces: Vec<Piece>,
}

impl FalseTransient {
    /// There is none unless a solid is accelerated.
    pub fn new(solids: &Solids, links: &[LinkConductance]) -> Option<Self> {
        let network = &solids.network;
        network.conductors.values().any(|own| own.0.is_accelerated).then_some(())?;
        let roots = connected_components(network.nodes.len(), |n| {
            network.edges_of(n).iter().map(|own| own.other)
        });
        let (mut of_root, mut own) =
            (vec![None; roots.len()], Self { labels: Vec::new(), pieces: Vec::new() });
        let mut is_hurried = vec![true; roots.len()];
        network.nodes.iter().zip(&roots).for_each(|(node, &root)| {
            is_hurried[root as usize] &= network.conductor(node).is_accelerated
        });
        for (node, root) in network.nodes.iter().zip(roots.iter().map(|&own| own as usize)) {
            if is_hurried[root] && of_root[root].is_none() {
                of_root[root] = Some(own.pieces.len() as u32);
                own.pieces.push(Piece { bounds: [node.centroid; 2], conductances: [0.0; 2] });
            }
            own.labels.push(of_root[root]);
            if let Some(Piece { bounds, .. }) =
                of_root[root].map(|label| &mut own.pieces[label as usize])
            {
                *bounds = [bounds[0].min(node.centroid), bounds[1].max(node.centroid)];
            }
        }
        // Even a fluid at rest takes what diffuses into it between two leaps.
        let depth = (PI * PERIOD as f64 / solids.scalar.diffusivity).sqrt();
        let of_links = links.iter().map(|own| {
            let most = f64::from(own.conductance);
            (own.node, [most.min(f64::from(own.area) / (depth + f64::from(own.resistance))), most])
        });
        for (node, more) in
            of_links.chain(network.terms.iter().map(|own| (own.node, [own.conductance; 2])))
        {
            if let Some(Piece { conductances, .. }) =
                own.labels[node as usize].map(|label| &mut own.pieces[label as usize])
            {
                *conductances = [0, 1].map(|k| conductances[k] + more[k]);
            }
        }
        Some(own)
    }

    /// That of a node, from its true one and from its stiffness times the side of its cell.
    pub fn capacity(&self, node: usize, capacity: f64, stiffness: f64) -> f64 {
        let Some(label) = self.labels[node].filter(|_| stiffness > 0.0) else { return capacity };
        let [min, max] = self.pieces[label as usize].bounds;
        capacity.min(CRITICAL * stiffness / (min.distance(max) + 1.0))
    }

    /// `factors` gives a node's capacity and its inertia.
    pub fn leap(&self, solids: &Solids, factors: impl Fn(usize) -> [f32; 2]) -> Result<()> {
        let (mut values, states) = (solids.differences(0..self.labels.len())?, solids.states()?);
        let hurried = || {
            self.labels.iter().enumerate().filter_map(|(n, label)| Some((n, (*label)? as usize)))
        };
        let mut sums = vec![[0.0; 2]; self.pieces.len()];
        for (n, label) in hurried() {
            let [capacity, inertia] = factors(n).map(f64::from);
            sums[label] = [
                sums[label][0] + capacity * values[n] + inertia * states[n].change,
                sums[label][1] + capacity,
            ];
        }
        let mut pieces = lock(&solids.pieces);
        if pieces.len() != self.pieces.len() {
            let first = |(sums, own): (&[f64; 2], &Piece)| PieceState {
                heat: sums[0],
                gain: 0.0,
                conductance: own.conductances[1],
            };
            *pieces = sums.iter().zip(&self.pieces).map(first).collect();
        }
        let leaps = pieces.iter_mut().zip(&self.pieces).zip(sums).map(
            |((state, piece), [heat, capacity])| {
                // The conductance is not known, so its guess falls until a leap overshoots.
                let (gain, [least, most]) =
                    ((heat - state.heat) / PERIOD as f64, piece.conductances);
                let conductance = (state.conductance
                    * if gain * state.gain < 0.0 { 2.0 } else { 0.75 })
                .clamp(least, most);
                let leap = if conductance > 0.0 { gain / conductance } else { 0.0 };
                *state = PieceState { heat: heat + capacity * leap, gain, conductance };
                leap
            },
        );
        let leaps = Vec::from_iter(leaps);
        hurried().for_each(|(n, label)| values[n] += leaps[label]);
        solids.write_differences(&values)
    }
}
