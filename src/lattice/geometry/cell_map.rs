//! Which task owns each cell, which boundary cuts each link, and what lies beyond each face.

use std::sync::Arc;

use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;

use super::cells::CellRun;
use super::link_crossings::{LinkCrossing, LinkCrossings};
use super::row_index::RunIndex;
use super::{
    BoundaryTopology, CellBox, Cells, EdgeJoint, Face, GridSite, GridSize, LevelCells, Patch,
    Region,
};
use crate::error::{Result, require};
use crate::lattice::model::Collision;

/// What a task does with its site, without its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteUse {
    Collision,
    Boundary(BoundaryTopology),
}

/// What a cell belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellOwner {
    /// An index into [`CellMap::collision_tasks`].
    Collision(usize),
    /// An index into [`CellMap::patches`].
    Boundary(usize),
    OtherLevel,
}

/// What lies at a place in the grid or just beyond it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellContent {
    /// This fluid cell, after wrapping around periodic axes.
    Fluid(IVec3),
    /// An index into [`CellMap::patches`].
    Boundary(usize),
    /// A cell that this level does not have. No link to it is cut.
    OtherLevel,
}

/// The place where a link from a fluid cell meets a boundary.
#[derive(Clone, Copy, Debug)]
pub struct BoundaryIntersection {
    /// An index into [`CellMap::patches`].
    pub boundary: usize,
    /// The share of the link that lies in the fluid.
    pub fraction: f64,
    /// The unit normal of the surface, toward the fluid. On a face, on listed cells and on a
    /// staircase it points along the link.
    pub normal: Vec3,
    /// The share of the cell's cross-section that the surface covers.
    pub share: f32,
}

impl BoundaryIntersection {
    /// The area of the surface that a link along an axis stands for.
    pub fn area_along(&self, axis: [i32; 3]) -> f64 {
        (self.share * self.normal.dot(IVec3::from(axis).as_vec3()).abs()).into()
    }
}

/// The sites of all tasks on the whole grid.
pub struct CellMap {
    pub grid: GridSize,
    pub periodic: [bool; 3],
    pub level: Arc<LevelCells>,
    /// The task of each collision. The first is the bulk's, which may be missing.
    pub collision_tasks: Vec<Option<usize>>,
    /// A patch for each boundary task, in the order of the tasks, and then those of the edges.
    pub patches: Vec<Patch>,
    /// Where obstacles cut links.
    pub cuts: LinkCrossings,
    /// The patches that are openings.
    openings: Vec<usize>,
    /// The patch beyond each set of faces. The index has a bit for each face.
    beyond: [Option<usize>; 64],
    /// The cells that do not belong to the bulk, sorted.
    runs: Vec<(CellRun, CellOwner)>,
    run_index: RunIndex,
}

impl CellMap {
    pub fn new(
        grid: GridSize,
        level: &Arc<LevelCells>,
        tasks: &[(SiteUse, &GridSite)],
    ) -> Result<Self> {
        let is_closed = |k| tasks.iter().filter_map(|task| task.1.face()).any(|f| f.axis() == k);
        let mut map = Self {
            grid,
            periodic: [0, 1, 2].map(|k| !is_closed(k)),
            level: level.clone(),
            collision_tasks: vec![None],
            patches: Vec::new(),
            cuts: LinkCrossings::default(),
            openings: Vec::new(),
            beyond: [None; 64],
            runs: Vec::new(),
            run_index: RunIndex::default(),
        };
        let mut claims = vec![(&level.absent, CellOwner::OtherLevel)];
        let mut cuts = Vec::new();
        for (task, &(site_use, site)) in tasks.iter().enumerate() {
            let owner = match (site_use, site) {
                (SiteUse::Collision, GridSite::Bulk) => {
                    map.collision_tasks[0] = Some(task);
                    CellOwner::Collision(0)
                }
                (SiteUse::Collision, _) => {
                    map.collision_tasks.push(Some(task));
                    CellOwner::Collision(map.collision_tasks.len() - 1)
                }
                (SiteUse::Boundary(topology), _) => {
                    let patch = map.add_patch(task, topology, site);
                    if let GridSite::Obstacle(obstacle) = site {
                        cuts.push((patch, &obstacle.cuts));
                    }
                    CellOwner::Boundary(patch)
                }
            };
            match site {
                GridSite::Bulk | GridSite::Face(_) | GridSite::Opening(_) | GridSite::Moving(_) => {
                }
                GridSite::Cells(cells) => claims.push((cells, owner)),
                GridSite::Obstacle(obstacle) => claims.push((&obstacle.cells, owner)),
            }
        }
        // Boundaries claim their cells before collisions do, and earlier tasks before later ones.
        claims.sort_by_key(|claim| matches!(claim.1, CellOwner::Collision(_)));
        let mut taken = Cells::default();
        for (cells, owner) in claims {
            map.runs.extend(cells.without(&taken).runs().iter().map(|&run| (run, owner)));
            taken = Cells::union([&taken, cells]);
        }
        map.runs.sort_by_key(|entry| entry.0);
        map.run_index = RunIndex::new(grid, map.runs.iter().map(|entry| entry.0));
        map.cuts = LinkCrossings::merged(&cuts, grid);
        map.cut_openings();
        map.join_faces()?;
        Ok(map)
    }

    /// Returns the index of the new patch.
    fn add_patch(&mut self, task: usize, topology: BoundaryTopology, site: &GridSite) -> usize {
        let (index, mut period) = (self.patches.len(), [None; 3]);
        let mut opening = None;
        match site {
            GridSite::Bulk | GridSite::Cells(_) | GridSite::Moving(_) => {}
            GridSite::Opening(own) => {
                self.openings.push(index);
                opening = Some(own.clone());
            }
            GridSite::Face(face) => self.beyond[1 << *face as usize] = Some(index),
            GridSite::Obstacle(obstacle) => {
                // A link that wraps around a periodic face meets the body at the body's own
                // position.
                let wraps = |k: usize| k < self.grid.dimensions && self.periodic[k];
                period = [0, 1, 2].map(|k| obstacle.period[k].filter(|_| wraps(k)));
            }
        }
        self.patches.push(Patch {
            task,
            topology,
            face: site.face(),
            opening,
            period,
            joint: None,
        });
        index
    }

    /// Gives the openings their parts of the obstacles. They lie halfway along each link, where
    /// their rules are exact.
    fn cut_openings(&mut self) {
        let mut cuts = std::mem::take(&mut self.cuts);
        if !self.openings.is_empty() {
            cuts.par_iter_mut().for_each(|cut| {
                let way = DVec3::from(cut.step.map(f64::from)) * f64::from(cut.fraction);
                let point = self.grid.centre(cut.cell.as_ivec3()) + way;
                if let Some(patch) = self.opening_at(point, cut.normal.as_dvec3()) {
                    (cut.boundary, cut.fraction) = (patch as u32, 0.5);
                }
            });
        }
        self.cuts = cuts;
    }

    /// The patch of the opening that has this point of a wall with this normal.
    fn opening_at(&self, point: DVec3, normal: DVec3) -> Option<usize> {
        let holds = |&n: &usize| self.patches[n].opening.iter().any(|own| own.holds(point, normal));
        self.openings.iter().copied().find(holds)
    }

    /// The patch of the opening in a face that has the side of the place beyond it.
    fn opening_before(&self, place: IVec3, faces: usize) -> Option<usize> {
        let is_possible = !self.openings.is_empty() && faces.count_ones() == 1;
        let inward = -Face::among(faces).find(|_| is_possible)?.outward().as_dvec3();
        self.opening_at(self.grid.centre(place) + inward / 2.0, inward)
    }

    /// The patch of the opening in which a link from a fluid cell meets a solid cell that has no
    /// surface of its own.
    fn opening_between(&self, cell: IVec3, step: IVec3) -> Option<usize> {
        let is_wall = |&k: &usize| {
            step[k] != 0
                && matches!(self.find(cell + step * IVec3::AXES[k]), CellContent::Boundary(_))
        };
        let axes =
            (0..3).filter(|_| !self.openings.is_empty() && self.faces_beyond(cell + step) == 0);
        let normal = axes.filter(is_wall).map(|k| -step * IVec3::AXES[k]).sum::<IVec3>();
        let middle = self.grid.centre(cell) + step.as_dvec3() / 2.0;
        self.opening_at(middle, normal.as_dvec3().try_normalize()?)
    }

    /// Decides which patch a link meets that leaves through an edge or a corner of the grid.
    fn join_faces(&mut self) -> Result<()> {
        let own = Face::ALL.map(|face| self.patch_on(face));
        for face in Face::ALL {
            require!(
                own[face as usize].is_some() || self.periodic[face.axis()],
                "{} has a boundary, so {face} cannot be periodic; give it one too",
                face.opposite()
            );
        }
        for bits in (0..64usize).filter(|bits| bits.count_ones() > 1) {
            let patches = Face::among(bits).map(|face| Some((face, own[face as usize]?)));
            let Some(mut met) = patches.collect::<Option<Vec<_>>>() else { continue };
            let topology = |patch: usize| self.patches[patch].topology;
            let first = met.iter().map(|entry| entry.1).min_by_key(|&n| topology(n).precedence);
            met.retain(|entry| topology(entry.1).is_impermeable);
            self.beyond[bits] = match first {
                Some(first) if topology(first).is_no_slip() && met.len() > 1 => {
                    let patches = met.iter().map(|entry| entry.1);
                    let joint = Some(EdgeJoint {
                        walls: patches.filter(|&n| topology(n).is_no_slip()).collect(),
                        is_normal: [0, 1, 2].map(|k| met.iter().any(|entry| entry.0.axis() == k)),
                    });
                    self.patches.push(Patch { joint, ..self.patches[first].clone() });
                    Some(self.patches.len() - 1)
                }
                first => first,
            };
        }
        Ok(())
    }

    /// The patch on a face, unless the face is periodic.
    pub fn patch_on(&self, face: Face) -> Option<usize> {
        self.beyond[1 << face as usize]
    }

    pub fn topology_on(&self, face: Face) -> Option<BoundaryTopology> {
        self.patch_on(face).map(|patch| self.patches[patch].topology)
    }

    /// The topologies of the faces that a cell touches.
    pub fn faces_at(&self, cell: IVec3) -> impl Iterator<Item = BoundaryTopology> {
        let is_touched = move |face: &Face| self.faces_beyond(cell + face.outward()) != 0;
        Face::ALL.into_iter().filter(is_touched).filter_map(|face| self.topology_on(face))
    }

    pub fn topology(&self, intersection: &BoundaryIntersection) -> BoundaryTopology {
        self.patches[intersection.boundary].topology
    }

    pub fn has_wall_model(&self) -> bool {
        self.patches.iter().any(|patch| patch.topology.has_wall_model)
    }

    /// Whether scalars take the advective form. In an empty closed box the conservative form does
    /// little harm, and conserves a scalar exactly.
    pub fn is_advective(&self) -> bool {
        self.patches.iter().any(|own| own.face.is_none() || !own.topology.is_impermeable)
    }

    /// The collision of a fluid cell, among those of the `collision_tasks`.
    pub fn collision_at(&self, cell: IVec3, collisions: &[Option<Collision>]) -> Option<Collision> {
        // Most lattices have one collision, which saves the search.
        if let [only] = collisions {
            return *only;
        }
        match self.owner(cell) {
            CellOwner::Collision(index) => collisions[index],
            CellOwner::Boundary(_) | CellOwner::OtherLevel => None,
        }
    }

    /// The runs of one row that do not belong to the bulk, in order.
    pub fn row(&self, y: usize, z: usize) -> &[(CellRun, CellOwner)] {
        &self.runs[self.run_index.rows.range(self.grid.row_number(y, z))]
    }

    /// The fluid's runs in one row, in order.
    pub fn fluid_in_row(&self, y: usize, z: usize) -> impl Iterator<Item = CellRun> {
        let solid = self.row(y, z).iter().filter(|own| !matches!(own.1, CellOwner::Collision(_)));
        let (nx, mut start) = (self.grid.cells[0], 0);
        let gaps =
            solid.map(|own| (own.0.start, own.0.end)).chain([(nx, nx)]).map(move |(end, next)| {
                CellRun { z, y, start: std::mem::replace(&mut start, next), end }
            });
        gaps.filter(|run| run.start < run.end)
    }

    /// The fluid's runs in a box of the grid, in order.
    pub fn fluid_in(&self, cells: CellBox) -> impl Iterator<Item = CellRun> {
        let runs = cells.rows().flat_map(|row| self.fluid_in_row(row.y as usize, row.z as usize));
        runs.filter_map(move |run| run.within(&cells))
    }

    /// The crossings of the links of `cells` cells along x, from `cell` on.
    pub fn cuts_from(&self, cell: IVec3, cells: usize) -> &[LinkCrossing] {
        self.cuts.of_cells(self.grid, cell, cells)
    }

    #[inline]
    pub fn owner(&self, cell: IVec3) -> CellOwner {
        self.run_index.find(self.grid, cell).map_or(CellOwner::Collision(0), |n| self.runs[n].1)
    }

    /// Which cells of a region are not fluid, with x varying fastest.
    pub fn solid_in(&self, region: &Region) -> Vec<bool> {
        region.mask(|y, z| {
            let runs = self.row(y, z).iter();
            runs.filter(|own| !matches!(own.1, CellOwner::Collision(_))).map(|own| own.0)
        })
    }

    /// The non-periodic faces that a place lies beyond, with a bit for each.
    pub fn faces_beyond(&self, place: IVec3) -> usize {
        let size = self.grid.as_ivec3();
        let beyond = |&k: &usize| !self.periodic[k] && !(0..size[k]).contains(&place[k]);
        match self.grid.contains(place) {
            true => 0,
            false => (0..3).filter(beyond).map(|k| 1 << (2 * k + usize::from(place[k] > 0))).sum(),
        }
    }

    /// A bit for each axis that is not periodic.
    pub fn closed_axes(&self) -> u32 {
        (0..3).map(|k| u32::from(!self.periodic[k]) << k).sum()
    }

    pub fn find(&self, place: IVec3) -> CellContent {
        let cell = self.grid.wrapped(place);
        let inside = || self.owner(cell);
        let faces = self.faces_beyond(place);
        let beyond = self.beyond[faces].map(|own| self.opening_before(place, faces).unwrap_or(own));
        match beyond.map_or_else(inside, CellOwner::Boundary) {
            CellOwner::Boundary(index) => CellContent::Boundary(index),
            CellOwner::Collision(_) => CellContent::Fluid(cell),
            CellOwner::OtherLevel => CellContent::OtherLevel,
        }
    }

    /// Where a link from a fluid cell meets a boundary, if it does.
    pub fn intersection(&self, cell: IVec3, step: IVec3) -> Option<BoundaryIntersection> {
        self.intersection_among(self.cuts_from(cell, 1), cell, step)
    }

    /// Whether a link from a fluid cell leads to another.
    pub fn is_open(&self, cell: IVec3, step: IVec3) -> bool {
        self.intersection(cell, step).is_none() && self.find(cell + step) != CellContent::OtherLevel
    }

    /// Whether the place at the end of a way from a cell's centre lies on that cell's side of the
    /// walls that its links meet.
    pub fn sees(&self, cell: IVec3, way: DVec3) -> bool {
        self.cuts_from(cell, 1).iter().all(|cut| {
            let step = DVec3::from(cut.step.map(f64::from));
            let is_ahead = step.normalize().dot(way.normalize()) > 0.5;
            !is_ahead || (way - f64::from(cut.fraction) * step).dot(cut.normal.as_dvec3()) > 0.0
        })
    }

    /// Like `intersection`, for a caller that already has the cell's crossings.
    pub fn intersection_among(
        &self,
        cuts: &[LinkCrossing],
        cell: IVec3,
        step: IVec3,
    ) -> Option<BoundaryIntersection> {
        let cut = cuts.iter().find(|cut| cut.step == step.as_i8vec3().to_array());
        if let Some(cut) = cut.filter(|_| self.faces_beyond(cell + step) == 0) {
            let (boundary, fraction) = (cut.boundary as usize, cut.fraction.into());
            return Some(BoundaryIntersection {
                boundary,
                fraction,
                normal: cut.normal,
                share: cut.share,
            });
        }
        let CellContent::Boundary(boundary) = self.find(cell + step) else { return None };
        let boundary = self.opening_between(cell, step).unwrap_or(boundary);
        let normal = self.patches[boundary].opening.as_ref().map(|own| own.normal.as_vec3());
        let normal = normal.unwrap_or_else(|| -step.as_vec3().normalize());
        Some(BoundaryIntersection { boundary, fraction: 0.5, normal, share: 1.0 })
    }

    /// The number of cells that the boundaries fill.
    pub fn solid_cells(&self) -> usize {
        self.solid_runs().map(|(run, _)| run.len()).sum()
    }

    /// The number of the level's own cells that a task fills.
    pub fn solid_cells_of(&self, task: usize) -> usize {
        self.count_owned(self.solid_runs().filter(|entry| entry.1 == task).map(|entry| entry.0))
    }

    /// The number of the level's own cells that are fluid.
    pub fn fluid_cells(&self) -> usize {
        self.owned_cells() - self.count_owned(self.solid_runs().map(|entry| entry.0))
    }

    pub fn owned_cells(&self) -> usize {
        self.grid.cell_count() - self.level.absent.len() - self.level.overlap.len()
    }

    /// The number of the level's own fluid cells that touch a face.
    pub fn cells_on(&self, face: Face) -> usize {
        let (whole, axis) = (CellBox::whole(self.grid), face.axis());
        let [below, above] = whole.cut(axis, if face.is_upper() { whole.max[axis] - 1 } else { 1 });
        self.count_owned(self.fluid_in(if face.is_upper() { above } else { below }))
    }

    /// The cells of some runs that are not in the overlap.
    fn count_owned(&self, runs: impl Iterator<Item = CellRun>) -> usize {
        runs.map(|run| run.len() - self.level.overlap.count_in(run)).sum()
    }

    /// The runs of solid cells, each with its task.
    fn solid_runs(&self) -> impl Iterator<Item = (CellRun, usize)> {
        self.runs.iter().filter_map(|&(run, owner)| match owner {
            CellOwner::Boundary(index) => Some((run, self.patches[index].task)),
            CellOwner::Collision(_) | CellOwner::OtherLevel => None,
        })
    }
}
