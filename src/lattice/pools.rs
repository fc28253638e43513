//! Links that are adjusted together: those of an outflow, and those of a stretch of curved wall.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, UVec3};
use rayon::prelude::*;

use super::Descriptor;
use super::boundary::Kind;
use super::domain::Domain;
use super::links::{Link, Links};
use crate::cluster::Ranks;
use crate::device::Buffer;
use crate::error::Result;
use crate::schedule::Task;

/// How fast an outflow returns to its pressure, in crossings of the grid by sound. Poinsot and
/// Lele, J. Comput. Phys. 101, 104 (1992), find a quarter to a half best.
const SETTLING: f64 = 0.3;

/// Weights are added up in units of one over this, so that their order does not matter.
const WEIGHT_ONE: f64 = (1u64 << 32) as f64;

/// A pool's sums have this many binary digits below the leading one of its weight.
pub(super) const POOL_BITS: i32 = 58;

/// `Pool` in `cl/lattice/links.cl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pool {
    gained: i64,
    calm: i64,
    offset: f32,
    weight: f32,
    rate: f32,
    started: u32,
}

impl Pool {
    /// Gives each pool the state of an earlier one, if that is the same pool.
    pub fn take_over(pools: &mut [Self], earlier: impl IntoIterator<Item = Self>) {
        let is_same =
            |(new, old): &(&mut Self, Self)| (new.weight, new.rate) == (old.weight, old.rate);
        pools.iter_mut().zip(earlier).filter(is_same).for_each(|(new, old)| *new = old);
    }

    /// One from a checkpoint of format 1, in which every sum had 34 binary places.
    pub fn upgraded(self) -> Self {
        let shift = f64::from(POOL_BITS - 34) - f64::from(self.weight).log2().floor();
        Self { calm: (self.calm as f64 * shift.exp2()) as i64, ..self }
    }

    /// The work of giving each block's pools what all blocks' have gained. It waits for the devices.
    pub fn merge(states: &[Buffer<Self>], ranks: &Ranks) -> Task {
        let (states, ranks) = (states.to_vec(), ranks.clone());
        Task::host(move || {
            let (mut pools, mut gains) = (Vec::new(), vec![0i64; states[0].len()]);
            for own in &states {
                pools = own.to_vec()?;
                gains
                    .iter_mut()
                    .zip(&pools)
                    .for_each(|(sum, pool)| *sum = sum.wrapping_add(pool.gained));
            }
            ranks.sum(&mut gains)?;
            pools.iter_mut().zip(gains).for_each(|(pool, gained)| pool.gained = gained);
            states.iter().try_for_each(|own| own.write(0, &pools))
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sort {
    Outflow,
    Wall,
    Neither,
}

/// Those of the whole lattice, in an order that does not depend on how it is cut.
pub(super) struct Pools {
    /// The first is for the links that are in none.
    pub pools: Vec<Pool>,
    /// Where the pools of each sort start.
    starts: [u32; 3],
    /// The same for the links of each block.
    link_starts: Vec<[u32; 3]>,
}

impl Pools {
    pub fn none(blocks: usize) -> Self {
        Self { pools: vec![Pool::default()], starts: [1; 3], link_starts: vec![[0; 3]; blocks] }
    }

    pub fn of(&self, sort: Sort) -> Range<u32> {
        self.starts[sort as usize]..self.starts[sort as usize + 1]
    }

    pub fn links_of(&self, block: usize, sort: Sort) -> Range<u32> {
        self.link_starts[block][sort as usize]..self.link_starts[block][sort as usize + 1]
    }

    /// Gives the fluid's links in each block their pools, and puts those of one sort side by side.
    pub fn form(
        domain: &Domain,
        descriptor: &Descriptor,
        ranks: &Ranks,
        blocks: &mut [Links],
    ) -> Result<Self> {
        // Of each boundary: its links, and those that interpolate.
        let mut counts = vec![[0u64; 2]; domain.boundaries.len()];
        for (link, weights) in blocks.iter().flat_map(|own| &own.links) {
            let [all, leaky] = &mut counts[link.boundary as usize];
            (*all, *leaky) = (*all + 1, *leaky + u64::from(weights[1] != 0.0));
        }
        ranks.sum(&mut counts)?;
        let sorts =
            domain.boundaries.iter().zip(&counts).map(|(border, &[all, leaky])| {
                match border.boundary.kind {
                    Kind::Outflow if all > 0 => Sort::Outflow,
                    Kind::Wall
                        if border.face.is_none() && (leaky > 0 || border.boundary.moves()) =>
                    {
                        Sort::Wall
                    }
                    _ => Sort::Neither,
                }
            });
        let sorts: Vec<Sort> = sorts.collect();
        let sort = |link: &Link| sorts[link.boundary as usize];

        let outflows: Vec<usize> =
            (0..sorts.len()).filter(|&n| sorts[n] == Sort::Outflow).collect();
        let links = blocks.iter().flat_map(|own| &own.links).map(|entry| &entry.0);
        let mut cells: Vec<_> =
            links.filter(|link| sort(link) == Sort::Wall).map(|link| link.cell).collect();
        cells.dedup();
        let mut cells = ranks.concat(cells)?;
        cells.par_sort_unstable();
        cells.dedup();
        let roots = stretches(domain, descriptor, &cells);
        let walls: Vec<usize> = (0..cells.len()).filter(|&n| roots[n] == n).collect();
        let starts = [1, 1 + outflows.len(), 1 + outflows.len() + walls.len()];

        let (mut weights, mut link_starts) = (vec![0u64; starts[2]], Vec::new());
        for Links { links, .. } in blocks {
            links.par_iter_mut().for_each(|(link, _)| {
                link.pool = match sort(link) {
                    Sort::Outflow => {
                        starts[0] + outflows.partition_point(|&n| n < link.boundary as usize)
                    }
                    Sort::Wall => {
                        let root = roots[cells.partition_point(|&cell| cell < link.cell)];
                        starts[1] + walls.partition_point(|&n| n < root)
                    }
                    Sort::Neither => 0,
                } as u32;
            });
            links.par_sort_by_key(|entry| (sort(&entry.0), entry.0.pool));
            let start = |own| links.partition_point(|entry| sort(&entry.0) < own) as u32;
            link_starts.push([Sort::Outflow, Sort::Wall, Sort::Neither].map(start));
            for (link, _) in links.iter().filter(|entry| entry.0.pool > 0) {
                let weight = descriptor.weights()[link.direction as usize];
                weights[link.pool as usize] += (weight * WEIGHT_ONE).round() as u64;
            }
        }
        ranks.sum(&mut weights)?;
        let pool = |(n, &weight): (usize, &u64)| {
            let face = n.checked_sub(1).and_then(|n| domain.boundaries[*outflows.get(n)?].face);
            let rate =
                face.map_or(0.0, |face| SETTLING / 3f64.sqrt() / domain.size[face.axis()] as f64);
            Pool {
                weight: (weight as f64 / WEIGHT_ONE) as f32,
                rate: rate as f32,
                ..Pool::default()
            }
        };
        let pools = weights.iter().enumerate().map(pool).collect();
        Ok(Self { pools, starts: starts.map(|n| n as u32), link_starts })
    }
}

/// For each of some sorted cells, the first of those that fluid joins it to. The two sides of a thin
/// wall differ, so what one loses is never given to the other.
fn stretches(domain: &Domain, descriptor: &Descriptor, cells: &[[u32; 3]]) -> Vec<usize> {
    let number = |cell: [u32; 3]| cells.binary_search(&cell).ok();
    let joins = cells.par_iter().enumerate().flat_map_iter(|(own, &cell)| {
        let cell = UVec3::from(cell).as_ivec3();
        descriptor.velocities().iter().skip(1).step_by(2).filter_map(move |&c| {
            let other = number(domain.wrapped(cell + IVec3::from(c)).as_uvec3().into())?;
            domain.shore(cell, c.into()).is_none().then_some([own, other])
        })
    });
    let mut parents: Vec<usize> = (0..cells.len()).collect();
    let root = |parents: &mut [usize], mut n: usize| {
        while parents[n] != n {
            (parents[n], n) = (parents[parents[n]], parents[n]);
        }
        n
    };
    for pair in joins.collect::<Vec<_>>() {
        let [a, b] = pair.map(|n| root(&mut parents, n));
        parents[a.max(b)] = a.min(b);
    }
    (0..cells.len()).map(|n| root(&mut parents, n)).collect()
}
