//! Links that are adjusted together: those of an outflow, and those of a stretch of curved wall.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, UVec3};
use rayon::prelude::*;

use super::Descriptor;
use super::boundary::Kind;
use super::domain::Domain;
use super::links::{Link, Links};

/// How fast an outflow returns to its pressure, in crossings of the grid by sound. Poinsot and
/// Lele, J. Comput. Phys. 101, 104 (1992), find a quarter to a half best.
const SETTLING: f64 = 0.3;

/// `Pool` in `cl/lattice/links.cl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pool {
    gained: [u32; 2],
    calm: i64,
    offset: f32,
    weight: f32,
    rate: f32,
    started: u32,
}

impl Pool {
    /// Whether it is the same pool at another time.
    pub fn matches(&self, other: &Self) -> bool {
        (self.weight, self.rate) == (other.weight, other.rate)
    }
}

/// The pools of one sort, and their links.
#[derive(Clone, Default)]
pub(super) struct Share {
    pub pools: Range<u32>,
    pub links: Range<u32>,
}

pub(super) struct Pools {
    /// The first is for the links that are in none.
    pub pools: Vec<Pool>,
    pub outflows: Share,
    pub walls: Share,
}

impl Default for Pools {
    fn default() -> Self {
        Self { pools: vec![Pool::default()], outflows: Share::default(), walls: Share::default() }
    }
}

impl Pools {
    /// Gives the fluid's links their pools, and puts those of one sort side by side.
    pub fn form(domain: &Domain, descriptor: &Descriptor, Links { links, .. }: &mut Links) -> Self {
        let mut leaky: Vec<bool> = domain.boundaries.iter().map(|b| b.boundary.moves()).collect();
        for (link, _) in links.iter().filter(|(_, weights)| weights[1] != 0.0) {
            leaky[link.boundary as usize] = true;
        }
        let sort = |link: &Link| {
            let border = &domain.boundaries[link.boundary as usize];
            match border.boundary.kind {
                Kind::Outflow => 0,
                Kind::Wall if border.face.is_none() && leaky[link.boundary as usize] => 1,
                _ => 2,
            }
        };
        links.par_sort_by_key(|entry| sort(&entry.0));
        let [outflows, walls] = [1, 2].map(|n| links.partition_point(|entry| sort(&entry.0) < n));
        let stretches = stretches(domain, descriptor, &links[outflows..walls]);

        let mut formed = Self::default();
        let mut gather = |range: Range<usize>, key: &dyn Fn(usize, &Link) -> u32| {
            let (first, mut known) = (formed.pools.len() as u32, HashMap::new());
            let mut weights = Vec::new();
            for (n, (link, _)) in links[range.clone()].iter_mut().enumerate() {
                let index = *known.entry(key(n, link)).or_insert_with(|| {
                    let border = &domain.boundaries[link.boundary as usize];
                    let length =
                        border.face.map_or(f64::INFINITY, |f| domain.size[f.axis()] as f64);
                    weights.push((0.0, SETTLING / 3f64.sqrt() / length));
                    weights.len() - 1
                });
                weights[index].0 += descriptor.weights()[link.direction as usize];
                link.pool = first + index as u32;
            }
            links[range.clone()].par_sort_by_key(|entry| entry.0.pool);
            formed.pools.extend(weights.iter().map(|&(weight, rate)| Pool {
                weight: weight as f32,
                rate: rate as f32,
                ..Pool::default()
            }));
            Share {
                pools: first..formed.pools.len() as u32,
                links: range.start as u32..range.end as u32,
            }
        };
        let shares = (
            gather(0..outflows, &|_, link| link.boundary),
            gather(outflows..walls, &|n, _| stretches[n]),
        );
        (formed.outflows, formed.walls) = shares;
        formed
    }
}

/// A label for each link, equal where fluid joins their cells. The two sides of a thin wall differ,
/// so what one loses is never given to the other.
fn stretches(domain: &Domain, descriptor: &Descriptor, links: &[(Link, [f64; 4])]) -> Vec<u32> {
    let mut cells: Vec<[u32; 3]> = links.iter().map(|entry| entry.0.cell).collect();
    cells.dedup();
    cells.par_sort_unstable();
    cells.dedup();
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
    let roots: Vec<u32> = (0..cells.len()).map(|n| root(&mut parents, n) as u32).collect();
    links.par_iter().map(|entry| number(entry.0.cell).map_or(0, |n| roots[n])).collect()
}
