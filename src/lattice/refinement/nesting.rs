//! The boxes and the cells of the levels, which are properly nested as in Berger and Colella, J.
//! Comput. Phys. 82, 64 (1989).

use glam::IVec3;

use super::morphology::{bounds, children, dilated, moved, parents};
use crate::error::{Result, require};
use crate::lattice::boundary::Boundary;
use crate::lattice::geometry::{CellBox, Cells, Face, GridSize, LevelCells, Site};
use crate::lattice::model::LevelFrame;
use crate::lattice::step::Rule;

/// A level is at least this many of its cells wide between a finer level and a coarser one. The
/// stencils of each interface read four at most.
const BUFFER: usize = 6;
/// A GPU sweeps a fifth faster if each row starts at a multiple of this many cells in memory.
const ALIGNED_ROW: usize = 8;

/// The place of one level in the domain. Its cells are counted from the corner of its box.
#[derive(Clone, Debug)]
pub struct Nest {
    pub frame: LevelFrame,
    /// The size of its box, and that of the whole domain in its cells.
    pub grid: GridSize,
    domain: GridSize,
    /// The axes along which the domain wraps around.
    pub periodic: [bool; 3],
    /// The cells that it has with its overlap, unless it has all of them.
    pub updated: Option<Cells>,
    /// Its overlap with the coarser level.
    outer: Cells,
    /// The cells that the finer level divides.
    covered: Cells,
}

impl Nest {
    /// The levels from the coarsest on, for zones that each have a level and the cells that it
    /// divides. Each box spans the axes of `spans`.
    pub fn all(
        coarsest: GridSize,
        zones: &[(usize, Cells)],
        (periodic, spans): ([bool; 3], [bool; 3]),
    ) -> Vec<Self> {
        let finest = zones.iter().map(|zone| zone.0).max().unwrap_or(0);
        let (mut nests, mut covered) = (Vec::new(), Cells::default());
        for depth in (1..=finest).rev() {
            let (domain, coarser) = (coarsest.refined(depth), coarsest.refined(depth - 1));
            let around = parents(&dilated(&covered, BUFFER, domain, periodic));
            let own = zones.iter().filter(|own| own.0 == depth);
            let divided = Cells::union(own.map(|own| &own.1).chain([&around]));
            let updated = children(&dilated(&divided, 1, coarser, periodic), domain.dimensions);
            let outer = updated.without(&children(&divided, domain.dimensions));

            let cells = box_around(&updated, domain, (periodic, spans));
            let grid = GridSize { cells: cells.size().as_usizevec3().into(), ..domain };
            let [updated, outer, own_covered] =
                [&updated, &outer, &covered].map(|own| moved(own, -cells.min, grid));
            let (frame, updated) = (LevelFrame { depth, origin: cells.min }, Some(updated));
            nests.push(Self {
                frame,
                grid,
                domain,
                periodic,
                updated,
                outer,
                covered: own_covered,
            });
            covered = divided;
        }
        let (frame, outer) = Default::default();
        nests.push(Self {
            frame,
            grid: coarsest,
            domain: coarsest,
            periodic,
            updated: None,
            outer,
            covered,
        });
        nests.into_iter().rev().collect()
    }

    /// What it leaves to the other levels. Until the finer one runs, it has that one's cells too.
    pub fn cells(&self, has_finer: bool) -> Result<LevelCells> {
        let whole = Cells::block(&[0; 3], &self.grid.cells)?;
        let (updated, none) = (self.updated.as_ref().unwrap_or(&whole), Cells::default());
        let covered = if has_finer { &self.covered } else { &none };
        let deep =
            covered.without(&dilated(&updated.without(covered), 2, self.grid, self.periodic));
        Ok(LevelCells {
            domain: self.domain,
            overlap: Cells::union([&self.outer, &covered.without(&deep)]),
            absent: Cells::union([&whole.without(updated), &deep]),
        })
    }

    /// The corners of its box, among the cells of the whole domain.
    pub fn corners(&self) -> [Vec<usize>; 2] {
        [self.frame.origin, self.frame.origin + self.grid.as_ivec3()]
            .map(|own| own.as_usizevec3().to_array()[..self.grid.dimensions].to_vec())
    }

    pub fn is_covered(&self, cell: IVec3) -> bool {
        self.covered.contains(cell.as_usizevec3().into())
    }

    /// A site of the coarsest level on this one.
    pub fn site(&self, site: &Site) -> Result<Site> {
        let (frame, dimensions) = (&self.frame, self.grid.dimensions);
        Ok(match site {
            Site::Bulk | Site::Face(_) => site.clone(),
            Site::Opening(opening) => opening.on_level(frame).into(),
            Site::Moving(obstacle, motion) => obstacle.on_level(frame)?.moving(motion.clone()),
            Site::Cells(cells) => {
                let around = CellBox::whole(self.grid).shifted(frame.origin);
                let around = CellBox {
                    min: around.min >> frame.depth as u32,
                    max: (around.max >> frame.depth as u32) + 1,
                };
                let near = cells.runs().iter().filter_map(|run| run.within(&around));
                let near = Cells::from_runs(near.collect());
                let finer = (0..frame.depth).fold(near, |cells, _| children(&cells, dimensions));
                moved(&finer, -frame.origin, self.grid).into()
            }
            Site::Obstacle(obstacle) => {
                let spans = |k: usize| self.grid.cells[k] == self.domain.cells[k];
                require!(
                    (0..dimensions).all(|k| spans(k) || !obstacle.periodic_axes()[k]),
                    "a refined lattice must know of a periodic obstacle when it is built; give it to `obstacles`"
                );
                obstacle.on_level(frame)?.into()
            }
        })
    }

    /// A rule of the coarsest level on this one. `face` is that of its site, if it has one.
    pub fn rule(&self, rule: &Rule, face: Option<Face>) -> Result<Rule> {
        Ok(match rule {
            Rule::Collision(collision) => collision.on_level(&self.frame).into(),
            Rule::Boundary(boundary) => self.boundary(boundary, face)?.into(),
        })
    }

    fn boundary(&self, boundary: &Boundary, face: Option<Face>) -> Result<Boundary> {
        let inset = face.map_or(0, |face| {
            let (axis, first) = (face.axis(), self.frame.origin[face.axis()] as usize);
            if face.is_upper() {
                self.domain.cells[axis] - self.grid.cells[axis] - first
            } else {
                first
            }
        });
        require!(
            inset > 0 || boundary.turbulence.is_none(),
            "an inlet's turbulence is made for the coarsest cells, and a finer level reaches this inlet; start the refinement further from it"
        );
        Ok(boundary.on_level(&self.frame, inset as f64))
    }
}

/// A level's box. It has a layer of absent cells where it ends within the domain, so that no fluid
/// meets the boundary condition of that side. It starts with a whole coarser cell.
fn box_around(
    cells: &Cells,
    domain: GridSize,
    (periodic, spans): ([bool; 3], [bool; 3]),
) -> CellBox {
    let whole = CellBox::whole(domain);
    let mut own = bounds(cells).grown(IVec3::ONE);
    own = CellBox { min: own.min - 1, ..own }.intersection(&whole);
    for k in 0..3 {
        if spans[k] || (periodic[k] && (own.min[k] == 0 || own.max[k] == whole.max[k])) {
            (own.min[k], own.max[k]) = (0, whole.max[k]);
        }
    }
    let padded = own.min.x + (own.size().x as usize).next_multiple_of(ALIGNED_ROW) as i32;
    if padded < whole.max.x {
        own.max.x = padded;
    }
    own
}
