//! Groups of links that a boundary condition corrects together, such as those of an outlet or of a
//! connected piece of curved wall.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use rayon::prelude::*;

use super::connected::ConnectedCells;
use super::definition::{GroupCorrection, LinkCounts, LinkGrouping};
use super::link::{Link, WeightedLink};
use super::outlets::starting_pressure;
use super::wall_model::ModelledWalls;
use super::{BoundaryKind, BoundaryTable, LinkSet};
use crate::cluster::Ranks;
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::geometry::{LinkFinder, MIN_CELLS_PER_THREAD};
use crate::schedule::Task;

/// Weights are added up as integers in units of one over this, so that their order does not matter.
const WEIGHT_SCALE: f64 = (1u64 << 32) as f64;

/// The work-groups of more links contend for their sum longer than two more launches take.
const MOST_FUSED_LINKS: usize = 1 << 16;

/// A group's sums have this many binary digits below the leading one of its weight.
pub const GROUP_BITS: i32 = 58;

/// `LinkGroup` in `cl/lattice/boundary/link.cl`. Checkpoints hold these bytes.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct LinkGroup {
    pub gained: i64,
    pub mean_outflow: i64,
    pub offset: f32,
    pub weight: f32,
    pub rate: f32,
    pub started: u32,
}

impl LinkGroup {
    /// Gives each group the state of the earlier group in its place, if that has the same links.
    pub fn inherit(groups: &mut [Self], earlier: impl IntoIterator<Item = Self>) {
        let is_same =
            |(new, old): &(&mut Self, Self)| (new.weight, new.rate) == (old.weight, old.rate);
        groups.iter_mut().zip(earlier).filter(is_same).for_each(|(new, old)| *new = old);
    }

    /// Converts a group from a checkpoint of format 1, in which every sum had 34 binary places.
    pub fn upgraded(self) -> Self {
        let shift = f64::from(GROUP_BITS - 34) - f64::from(self.weight).log2().floor();
        Self { mean_outflow: (self.mean_outflow as f64 * shift.exp2()) as i64, ..self }
    }

    /// The task that gives each block's groups the gains of all blocks. It waits for the devices.
    pub fn merge_gains(states: &[Buffer<Self>], ranks: &Ranks) -> Task {
        let (states, ranks) = (states.to_vec(), ranks.clone());
        Task::host(move || {
            let (mut groups, mut gains) = (Vec::new(), vec![0i64; states[0].len()]);
            for own in &states {
                groups = own.to_vec()?;
                gains
                    .iter_mut()
                    .zip(&groups)
                    .for_each(|(sum, group)| *sum = sum.wrapping_add(group.gained));
            }
            ranks.sum(&mut gains)?;
            groups.iter_mut().zip(gains).for_each(|(group, gained)| group.gained = gained);
            states.iter().try_for_each(|own| own.write(0, &groups))
        })
    }
}

/// The groups that one correction acts on.
pub struct CorrectedGroups {
    pub correction: &'static GroupCorrection,
    pub groups: Range<u32>,
}

/// The groups of the whole lattice, in an order that does not depend on how it is split.
pub struct LinkGroups {
    /// The first entry is for the links that are in no group.
    pub states: Vec<LinkGroup>,
    /// The corrections that have any group, in the order in which they run.
    pub corrected: Vec<CorrectedGroups>,
    /// The function of the first of them, if that runs as the links are gathered.
    pub fused: Option<&'static str>,
}

impl LinkGroups {
    pub fn none() -> Self {
        Self { states: vec![LinkGroup::default()], corrected: Vec::new(), fused: None }
    }

    /// Puts the fluid's links of each block into groups, and sorts the links by group.
    pub fn new(
        finder: LinkFinder<'_>,
        (boundaries, walls): (&BoundaryTable, &[Option<ModelledWalls<'_>>]),
        ranks: &Ranks,
        blocks: &mut [LinkSet],
    ) -> Result<Self> {
        let needs = needed_corrections(finder, boundaries, ranks, blocks)?;
        let mut all = Self::none();
        for correction in all_corrections() {
            let is_own = |need: &Option<&GroupCorrection>| {
                need.is_some_and(|own| std::ptr::eq(own, correction))
            };
            let patches: Vec<bool> = needs.iter().map(is_own).collect();
            if !patches.contains(&true) {
                continue;
            }
            let first = all.states.len() as u32;
            match correction.grouping {
                LinkGrouping::Patch { rate } => {
                    for (n, patch) in
                        finder.map.patches.iter().enumerate().filter(|own| patches[own.0])
                    {
                        let group = all.states.len() as u32;
                        assign(blocks, |own| (own.link.boundary as usize == n).then_some(group));
                        let rate = rate(patch, finder.map.level.domain) as f32;
                        all.states.push(LinkGroup { rate, ..LinkGroup::default() });
                    }
                }
                LinkGrouping::Outlet => {
                    let mut numbers = first..;
                    let groups =
                        Vec::from_iter(patches.iter().map(|&own| own.then(|| numbers.next())?));
                    for own in blocks.iter_mut().flat_map(|set| &mut set.unsorted) {
                        own.link.group =
                            groups[own.link.boundary as usize].unwrap_or(own.link.group);
                    }
                    // Without this offset, a high common pressure would overflow their first sums.
                    let offset =
                        -6.0 * starting_pressure(finder.map, boundaries).unwrap_or(0.0) as f32;
                    all.states.resize(
                        numbers.start as usize,
                        LinkGroup { offset, ..LinkGroup::default() },
                    );
                }
                LinkGrouping::ConnectedCells => {
                    let chosen = (&patches[..], &cells_in_gaps(walls, ranks)?[..]);
                    let count = group_connected_cells(finder, ranks, blocks, chosen, first)?;
                    all.states.resize(all.states.len() + count, LinkGroup::default());
                }
            }
            all.corrected
                .push(CorrectedGroups { correction, groups: first..all.states.len() as u32 });
        }
        all.corrected.retain(|own| !own.groups.is_empty());

        let mut weights = vec![0u64; all.states.len()];
        let weight = |own: &WeightedLink| {
            (finder.descriptor.weights()[own.link.direction as usize] * WEIGHT_SCALE).round() as u64
        };
        for set in &mut *blocks {
            set.sort_by(|link| sort_key(link.group));
            for (group, sum) in sums_by(set, |link| link.group, |own| [weight(own)]) {
                weights[group] += if group > 0 { sum[0] } else { 0 };
            }
        }
        ranks.sum(&mut weights)?;
        for (state, weight) in all.states.iter_mut().zip(weights) {
            state.weight = (weight as f64 / WEIGHT_SCALE) as f32;
        }
        // Several blocks would have to add up their gains first.
        let first = all
            .corrected
            .first()
            .filter(|own| blocks.len() * ranks.count() == 1 && own.groups == (1..2));
        let first = first.filter(|own| own.links_in(&blocks[0]).len() <= MOST_FUSED_LINKS);
        all.fused = first.and_then(|own| own.correction.function);
        Ok(all)
    }
}

impl CorrectedGroups {
    /// Where the links of these groups lie among a block's sorted links.
    pub fn links_in(&self, set: &LinkSet) -> Range<u32> {
        let start = |group| set.owned_before(|link| sort_key(link.group) < sort_key(group)) as u32;
        start(self.groups.start)..start(self.groups.end)
    }
}

/// The links that are in no group come last.
fn sort_key(group: u32) -> u32 {
    group.wrapping_sub(1)
}

fn all_corrections() -> Vec<&'static GroupCorrection> {
    let mut all: Vec<_> =
        BoundaryKind::ALL.iter().filter_map(|kind| kind.definition().correction).collect();
    all.sort_by_key(|correction| correction.order);
    all.dedup_by(|a, b| std::ptr::eq(*a, *b));
    all
}

/// The correction that each patch needs, if any.
fn needed_corrections(
    finder: LinkFinder<'_>,
    boundaries: &BoundaryTable,
    ranks: &Ranks,
    blocks: &[LinkSet],
) -> Result<Vec<Option<&'static GroupCorrection>>> {
    let mut counts = vec![[0u64; 2]; finder.map.patches.len()];
    let count = |own: &WeightedLink| [1, u64::from(own.weights.other != 0.0)];
    for (patch, sums) in blocks.iter().flat_map(|set| sums_by(set, |link| link.boundary, count)) {
        counts[patch] = [0, 1].map(|k| counts[patch][k] + sums[k]);
    }
    ranks.sum(&mut counts)?;
    let patches = finder.map.patches.iter().zip(boundaries.iter()).zip(counts);
    let needs = patches.map(|((patch, boundary), [all, interpolating])| {
        let counts = LinkCounts {
            all,
            interpolating,
            are_on_refined_grid: !finder.map.level.overlap.is_empty(),
        };
        boundary
            .definition()
            .correction
            .filter(|own| (own.is_needed)(patch, &boundary.values, counts))
    });
    Ok(needs.collect())
}

/// Adds up some terms over each stretch of the level's own links that have the same number.
fn sums_by<const N: usize>(
    set: &LinkSet,
    number: impl Fn(&Link) -> u32 + Sync,
    terms: impl Fn(&WeightedLink) -> [u64; N] + Sync,
) -> Vec<(usize, [u64; N])> {
    let parts = set.unsorted.par_chunks(MIN_CELLS_PER_THREAD);
    let stretches =
        parts.flat_map_iter(|part| part.chunk_by(|a, b| number(&a.link) == number(&b.link)));
    let add = |sums: [u64; N], more: [u64; N]| std::array::from_fn(|k| sums[k] + more[k]);
    let sum = |own: &[WeightedLink]| {
        let owned = own.iter().filter(|own| !own.is_overlap);
        (number(&own[0].link) as usize, owned.map(&terms).fold([0; N], add))
    };
    stretches.map(sum).collect()
}

fn assign(blocks: &mut [LinkSet], group_of: impl Fn(&WeightedLink) -> Option<u32> + Sync) {
    for set in blocks {
        set.unsorted
            .par_iter_mut()
            .filter(|own| !own.is_overlap)
            .for_each(|own| own.link.group = group_of(own).unwrap_or(own.link.group));
    }
}

/// The sorted cells of all blocks that lie in a gap with no room for a wall model's sample.
fn cells_in_gaps(walls: &[Option<ModelledWalls<'_>>], ranks: &Ranks) -> Result<Vec<[u32; 3]>> {
    let elements = walls.iter().flatten().flat_map(|own| &own.walls.geometry.elements);
    let in_gaps = elements.filter(|own| own.to_sample == IVec3::ZERO);
    let mut cells = ranks.concat(in_gaps.map(|own| own.cell.as_uvec3().into()).collect())?;
    cells.sort_unstable();
    Ok(cells)
}

/// Groups the links of the chosen patches, from the number `first` on, with the cells in `gaps`
/// apart from the others. Returns the number of groups.
fn group_connected_cells(
    finder: LinkFinder<'_>,
    ranks: &Ranks,
    blocks: &mut [LinkSet],
    (patches, gaps): (&[bool], &[[u32; 3]]),
    first: u32,
) -> Result<usize> {
    let is_chosen = |own: &WeightedLink| patches[own.link.boundary as usize];
    let of_cell = |links: &[WeightedLink]| {
        links.iter().find(|own| is_chosen(own) && !own.is_overlap).map(|own| own.link.cell)
    };
    let cells = blocks
        .par_iter()
        .flat_map(|set| set.unsorted.par_chunk_by(|a, b| a.link.cell == b.link.cell));
    let cells = ranks.concat(cells.filter_map(of_cell).collect())?;
    let pieces = ConnectedCells::new(finder, cells, |cell| gaps.binary_search(&cell).is_ok());
    assign(blocks, |own| is_chosen(own).then(|| first + pieces.label(own.link.cell)));
    Ok(pieces.count)
}
