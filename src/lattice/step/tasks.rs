//! The collisions, boundary conditions and body force that are scheduled on a lattice.

use std::sync::{Arc, Weak};

use glam::DVec3;

use crate::Formula;
use crate::error::{Result, invalid, require, suggestion};
use crate::lattice::boundary::{Boundary, BoundaryKind};
use crate::lattice::geometry::{CellMap, Face, GridSite, GridSize, LevelCells, Site, SiteUse};
use crate::lattice::model::{Collision, Descriptor, MomentClosure, Scalar, Viscosity};
use crate::lattice::partition::MOST_OUTLETS;
use crate::lattice::storage::{PopulationFormat, Storage};

/// What a task of a lattice does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rule {
    /// The cells are fluid and collide like this.
    Collision(Collision),
    /// The fluid meets this boundary there.
    Boundary(Boundary),
}

impl From<Collision> for Rule {
    fn from(collision: Collision) -> Self {
        Self::Collision(collision)
    }
}

impl From<Boundary> for Rule {
    fn from(boundary: Boundary) -> Self {
        Self::Boundary(boundary)
    }
}

/// A task that has been scheduled on a lattice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskId(pub(in crate::lattice) usize);

/// It is written as messages name it, such as `task 3`.
impl std::fmt::Display for TaskId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "task {}", self.0)
    }
}

impl Rule {
    fn for_site(self, site: &GridSite) -> Self {
        match self {
            Self::Boundary(boundary) => boundary.for_site(site).into(),
            Self::Collision(_) => self,
        }
    }

    fn site_use(&self) -> SiteUse {
        match self {
            Self::Collision(_) => SiteUse::Collision,
            Self::Boundary(boundary) => SiteUse::Boundary(boundary.topology()),
        }
    }
}

/// How much of a prepared step a change of the tasks outdates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub enum TaskChange {
    /// The links' weights and the kernels' arguments are outdated.
    Parameters,
    /// The classification of the cells is outdated too.
    Topology,
}

/// The tasks of a lattice, each checked against its grid and its storage.
pub struct TaskList {
    grid: GridSize,
    level: Arc<LevelCells>,
    /// The tasks of a finer level follow from those of the coarsest, and are not checked again.
    is_finer: bool,
    descriptor: Descriptor,
    storage: Storage,
    scalars: Vec<Scalar>,
    entries: Vec<(Rule, GridSite)>,
    acceleration: Vec<Formula>,
    viscosity: Option<Viscosity>,
    /// It is replaced whenever a boundary changes, which outdates probes.
    boundary_revision: Arc<()>,
}

impl TaskList {
    pub fn new(format: &PopulationFormat, scalars: &[Scalar]) -> Self {
        Self {
            grid: format.layout.subdomain.grid,
            level: Arc::new(LevelCells::all(format.layout.subdomain.grid)),
            is_finer: format.layout.frame.is_some_and(|own| own.depth > 0),
            descriptor: format.layout.descriptor.clone(),
            storage: format.storage,
            scalars: scalars.to_vec(),
            entries: Vec::new(),
            acceleration: Vec::new(),
            viscosity: None,
            boundary_revision: Arc::default(),
        }
    }

    /// Puts a site on the grid, and checks that a new task can have it.
    pub fn admit(&self, rule: &Rule, site: Site) -> Result<GridSite> {
        let site = GridSite::new(site, self.grid, &self.descriptor)?;
        self.check(rule, &site)?;
        for (number, (_, taken)) in self.entries.iter().enumerate() {
            if let Some(shared) = site.conflict_with(taken, self.grid) {
                return Err(invalid!(
                    "the tasks overlap: {shared} already belongs to task {number}"
                ));
            }
        }
        Ok(site)
    }

    /// The site must have been admitted.
    pub fn add(&mut self, rule: Rule, site: GridSite) -> (TaskId, TaskChange) {
        self.revise(&rule);
        self.entries.push((rule.for_site(&site), site));
        (TaskId(self.entries.len() - 1), TaskChange::Topology)
    }

    /// Leaves some cells to other levels.
    pub fn set_level_cells(&mut self, cells: LevelCells) -> TaskChange {
        (self.level, self.boundary_revision) = (Arc::new(cells), Arc::default());
        TaskChange::Topology
    }

    pub fn replace(&mut self, task: TaskId, rule: Rule) -> Result<TaskChange> {
        let (old, site) = self.entry(task)?;
        let rule = rule.for_site(site);
        self.check(&rule, site)?;
        require!(
            std::mem::discriminant(old) == std::mem::discriminant(&rule),
            "a collision can only replace a collision, and a boundary a boundary"
        );
        let keeps_topology = old.site_use() == rule.site_use();
        self.revise(&rule);
        self.entries[task.0].0 = rule;
        Ok(if keeps_topology { TaskChange::Parameters } else { TaskChange::Topology })
    }

    pub fn set_acceleration(&mut self, acceleration: Vec<Formula>) -> Result<TaskChange> {
        let (dimensions, count, known) =
            (self.grid.dimensions, acceleration.len(), self.scalar_names());
        require!(
            count == dimensions,
            "an acceleration has {dimensions} components here, not {count}"
        );
        if let Some(name) =
            acceleration.iter().flat_map(Formula::fields).find(|f| !known.contains(f))
        {
            let hint = suggestion(name, &known);
            return Err(invalid!(
                "an acceleration may use scalars, and `{name}` is not one; {hint}"
            ));
        }
        self.acceleration = acceleration;
        Ok(TaskChange::Parameters)
    }

    pub fn set_viscosity(&mut self, viscosity: Option<Viscosity>) -> Result<TaskChange> {
        viscosity.iter().try_for_each(|own| own.check(&self.scalar_names()))?;
        self.viscosity = viscosity;
        Ok(TaskChange::Parameters)
    }

    pub fn viscosity(&self) -> Option<&Viscosity> {
        self.viscosity.as_ref()
    }

    /// The number of the openings that hold a pressure.
    pub fn outlet_count(&self) -> usize {
        self.boundaries().filter(|own| own.kind() == BoundaryKind::Windkessel).count()
    }

    /// Each boundary with its site, in the order of the patches.
    pub fn boundary_sites(&self) -> impl Iterator<Item = (TaskId, &Boundary, &GridSite)> {
        self.entries.iter().enumerate().filter_map(|(n, (rule, site))| match rule {
            Rule::Boundary(boundary) => Some((TaskId(n), boundary, site)),
            Rule::Collision(_) => None,
        })
    }

    /// Those of the collisions that have one.
    pub fn closures(&self) -> impl Iterator<Item = MomentClosure> {
        self.entries.iter().filter_map(|(rule, _)| match rule {
            Rule::Collision(own) => own.model().definition().closure,
            Rule::Boundary(_) => None,
        })
    }

    pub fn has_motion(&self) -> bool {
        self.entries.iter().any(|own| matches!(own.1, GridSite::Moving(_)))
    }

    pub fn level_cells(&self) -> &Arc<LevelCells> {
        &self.level
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn site(&self, task: TaskId) -> Result<&GridSite> {
        self.entry(task).map(|entry| &entry.1)
    }

    /// Identifies this lattice with its present boundaries.
    pub fn boundary_revision(&self) -> Weak<()> {
        Arc::downgrade(&self.boundary_revision)
    }

    /// Refuses a probe that was made for another revision.
    pub fn require_revision(&self, made_for: &Weak<()>) -> Result<()> {
        require!(
            made_for.ptr_eq(&self.boundary_revision()),
            "the probe was made for another lattice, or before its tasks changed; make it again"
        );
        Ok(())
    }

    /// The middle of each cell's side on a face that no obstacle covers.
    pub fn wetted_points(&self, face: Face) -> Vec<[f64; 3]> {
        let is_covered = |cell| {
            let mut sites = self.entries.iter().map(|entry| &entry.1);
            sites.any(|site| matches!(site, GridSite::Obstacle(own) if own.cells.contains(cell)))
        };
        let cells = face.cells(self.grid.cells).take_while(|_| face.axis() < self.grid.dimensions);
        let side = |cell| DVec3::from(self.grid.centre_of(cell)) + face.outward().as_dvec3() / 2.0;
        cells.filter(|&cell| !is_covered(cell)).map(|cell| side(cell).into()).collect()
    }

    /// Refuses tasks that are each valid, but do not work together.
    pub(super) fn check_combination(&self) -> Result<()> {
        require!(
            self.viscosity.is_none() || self.boundaries().all(|own| own.wall_model.is_none()),
            "the law of the wall is that of a constant viscosity, so a wall model cannot have a varying one"
        );
        require!(
            self.storage.scheme().has_plane_for_each_direction()
                || self.closures().all(|own| Some(own) == self.closures().next()),
            "moment storage rebuilds all cells alike, so it cannot have both the `regularized` and the `cumulant` collision"
        );
        require!(
            self.outlet_count() <= MOST_OUTLETS,
            "at most {MOST_OUTLETS} openings may hold a pressure"
        );
        Ok(())
    }

    pub(super) fn cell_map(&self) -> Result<CellMap> {
        let sites = self.entries.iter().map(|(rule, site)| (rule.site_use(), site));
        CellMap::new(self.grid, &self.level, &sites.collect::<Vec<_>>())
    }

    /// The collision of each entry of the map's `collision_tasks`.
    pub(super) fn collisions(&self, map: &CellMap) -> Vec<Option<Collision>> {
        let collision = |task: usize| match self.entries[task].0 {
            Rule::Collision(own) if self.viscosity.is_some() => {
                Some(own.without_inlet_correction())
            }
            Rule::Collision(collision) => Some(collision),
            Rule::Boundary(_) => None,
        };
        map.collision_tasks.iter().map(|task| task.and_then(collision)).collect()
    }

    pub(super) fn boundaries(&self) -> impl Iterator<Item = &Boundary> {
        self.boundary_sites().map(|own| own.1)
    }

    /// The given acceleration plus the buoyancy of each scalar.
    pub(super) fn total_acceleration(&self) -> Vec<Formula> {
        let along = |k: usize| {
            let given = self.acceleration.get(k).cloned().unwrap_or(0.0.into());
            let buoyancies = self.scalars.iter().map(|scalar| scalar.buoyant_acceleration(k));
            buoyancies.fold(given, |sum, buoyancy| buoyancy.plus(&sum))
        };
        (0..self.grid.dimensions).map(along).collect()
    }

    fn entry(&self, task: TaskId) -> Result<&(Rule, GridSite)> {
        self.entries.get(task.0).ok_or(invalid!("the task belongs to another lattice"))
    }

    fn scalar_names(&self) -> Vec<&str> {
        self.scalars.iter().map(|scalar| scalar.name.as_str()).collect()
    }

    fn check(&self, rule: &Rule, site: &GridSite) -> Result<()> {
        match (rule, site) {
            _ if self.is_finer => Ok(()),
            (Rule::Collision(_), GridSite::Face(face)) => {
                Err(invalid!("{face} takes a boundary, not a collision"))
            }
            (Rule::Collision(_), GridSite::Opening(_)) => {
                Err(invalid!("an opening takes a boundary, not a collision"))
            }
            (Rule::Collision(_), GridSite::Obstacle(_) | GridSite::Moving(_)) => {
                Err(invalid!("an obstacle takes a boundary; for a collision use `Cells::inside`"))
            }
            (Rule::Collision(collision), GridSite::Bulk | GridSite::Cells(_)) => {
                self.storage.scheme().check_collision(collision.model())?;
                collision.check(&self.descriptor)
            }
            (Rule::Boundary(boundary), _) => boundary.check(site, self.grid, &self.scalar_names()),
        }
    }

    fn revise(&mut self, rule: &Rule) {
        if let Rule::Boundary(_) = rule {
            self.boundary_revision = Arc::default();
        }
    }
}
