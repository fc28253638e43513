//! Classifies the cells of a subdomain: it finds the cells that the bulk's launch cannot update, and
//! the links that are cut.

use std::ops::Range;

use glam::IVec3;
use rayon::prelude::*;

use super::link_crossings::LinkCrossing;
use super::lists::append;
use super::{CellOwner, CutLink, LinkFinder, Subdomain};
use crate::error::{Error, Result};

/// A job is short, because the rows on a face take most of the time.
const ROWS_PER_JOB: usize = 16;
/// The links of this many jobs on each thread are joined at a time, so that their memory is reused.
const JOBS_PER_ROUND: usize = 64;

#[cfg(test)]
thread_local! {
    /// How many subdomains this thread has classified.
    pub static CLASSIFICATIONS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// What the storage of a subdomain asks of its classification.
#[derive(Clone, Copy)]
pub struct RowFormat {
    /// The cells of a vector.
    pub lanes: usize,
    /// Whether every cell with a link that ends within the grid must be listed.
    pub lists_cells_at_bodies: bool,
}

/// The listed cells and the cut links of one subdomain, each in the order of memory.
#[derive(Default)]
pub struct Classification {
    /// Each cell comes after the index of its collision.
    pub listed: Vec<(usize, [u32; 3])>,
    pub links: Vec<CutLink>,
}

impl Classification {
    pub fn new(finder: LinkFinder<'_>, subdomain: &Subdomain, format: RowFormat) -> Result<Self> {
        #[cfg(test)]
        CLASSIFICATIONS.set(CLASSIFICATIONS.get() + 1);
        let classifier = RowClassifier { finder, subdomain, format };
        let (mut whole, count) = (Self::default(), subdomain.cells.row_count());
        let round = ROWS_PER_JOB * JOBS_PER_ROUND * rayon::current_num_threads();
        for first in (0..count).step_by(round) {
            let rows = (first..count.min(first + round)).into_par_iter();
            let parts = rows.fold_chunks(ROWS_PER_JOB, Self::default, |mut part, row| {
                let [_, y, z] = subdomain.cells.row(row).as_usizevec3().into();
                classifier.classify(y, z, &mut part);
                part
            });
            let (listed, links) = parts.map(|own| (own.listed, own.links)).unzip();
            append(&mut whole.listed, listed);
            append(&mut whole.links, links);
        }
        if whole.listed.len().max(whole.links.len()) >= 1 << 32 {
            return Err(Error::Memory(
                "there are more than 2^32 cut links or listed cells".to_owned(),
            ));
        }
        Ok(whole)
    }

    pub fn is_listed(&self, cell: [u32; 3]) -> bool {
        let key = |cell: [u32; 3]| LinkCrossing::key(cell.into());
        self.listed.binary_search_by_key(&key(cell), |entry| key(entry.1)).is_ok()
    }

    /// The index of the cell's first link whose direction is at least this one.
    pub fn link_index(&self, cell: [u32; 3], direction: u8) -> usize {
        let key = (LinkCrossing::key(cell.into()), direction);
        self.links
            .partition_point(|link| (LinkCrossing::key(link.cell.as_uvec3()), link.direction) < key)
    }
}

struct RowClassifier<'a> {
    finder: LinkFinder<'a>,
    subdomain: &'a Subdomain,
    format: RowFormat,
}

impl RowClassifier<'_> {
    fn classify(&self, y: usize, z: usize, found: &mut Classification) {
        let (finder, map) = (self.finder, self.finder.map);
        let nx = map.grid.cells[0];
        let is_padded = !(self.subdomain.cells.size().x as usize).is_multiple_of(self.format.lanes);
        for x in self.candidates(y, z).into_iter().flatten() {
            let cell = IVec3::new(x as i32, y as i32, z as i32);
            let CellOwner::Collision(collision) = map.owner(cell) else { continue };
            let (cuts, earlier) = (map.cuts_from(cell, 1), found.links.len());
            for direction in 1..finder.descriptor.velocities().len() as u8 {
                let met = map.intersection_among(cuts, cell, -finder.velocity(direction));
                found.links.extend(met.map(|met| finder.cut_link(cell, direction, met)));
            }
            // Vectors wrap at the padded end of the row, which is the wrong place for these two
            // cells.
            let wraps_wrongly = is_padded && (x == 0 || x == nx - 1);
            let meets_body =
                |link: &CutLink| map.faces_beyond(cell - finder.velocity(link.direction)) == 0;
            let is_at_body =
                self.format.lists_cells_at_bodies && found.links[earlier..].iter().any(meets_body);
            // A wall model raises the viscosity of its cells.
            let is_modelled = |link: &CutLink| map.topology(&link.intersection).has_wall_model;
            let is_at_model = found.links[earlier..].iter().any(is_modelled);
            if collision != 0 || wraps_wrongly || is_at_body || is_at_model {
                found.listed.push((collision, cell.as_uvec3().into()));
            }
        }
    }

    /// The cells of a row that might have a cut link or a collision of their own, in order.
    fn candidates(&self, y: usize, z: usize) -> Vec<Range<usize>> {
        let (map, [nx, ny, nz]) = (self.finder.map, self.finder.map.grid.cells);
        let fluid = map.fluid_in_row(y, z).filter_map(|run| run.within(&self.subdomain.cells));
        let fluid = Vec::from_iter(fluid);
        if fluid.is_empty() {
            return Vec::new();
        }
        let is_on_face =
            |k: usize, at: usize, size: usize| !map.periodic[k] && (at == 0 || at == size - 1);
        let mut near =
            Vec::from_iter((is_on_face(1, y, ny) || is_on_face(2, z, nz)).then_some(0..nx));
        let cuts = map.cuts_from(IVec3::new(0, y as i32, z as i32), nx);
        near.extend(
            cuts.iter().map(|cut| cut.cell.x as usize).chain([0, nx - 1]).map(|x| x..x + 1),
        );
        for n in 0..9 {
            let runs = map.row((y + ny + n % 3 - 1) % ny, (z + nz + n / 3 - 1) % nz).iter();
            near.extend(runs.map(|(run, _)| run.start.saturating_sub(1)..run.end + 1));
        }
        near.sort_unstable_by_key(|range| range.start);
        let (mut candidates, mut done) = (Vec::new(), 0);
        for range in near {
            let start = range.start.max(done);
            let first = fluid.partition_point(|run| run.end <= start);
            let met = fluid[first..].iter().take_while(|run| run.start < range.end);
            candidates.extend(met.map(|run| run.start.max(start)..run.end.min(range.end)));
            done = done.max(range.end);
        }
        candidates
    }
}
