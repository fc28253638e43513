//! What is scheduled on a lattice, and where.

use std::sync::Arc;

use glam::DVec3;

use super::boundary::Kind;
use super::obstacle::Solid;
use super::{Boundary, Cells, Collision, Face, Lattice, Site, Storage};
use crate::Formula;
use crate::error::{Result, invalid, require, suggestion};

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
pub struct TaskId(pub(super) usize);

/// As messages name it.
impl std::fmt::Display for TaskId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "task {}", self.0)
    }
}

/// A [`Site`] on one grid.
pub(super) enum Place {
    Bulk,
    Face(Face),
    Cells(Cells),
    Obstacle(Solid),
}

impl Lattice {
    /// Adds a task to every step from now on. No two tasks may share a face or a listed cell.
    /// Obstacles may overlap anything, and a solid cell belongs to the first that has it.
    pub fn schedule(&mut self, rule: impl Into<Rule>, site: impl Into<Site>) -> Result<TaskId> {
        let rule = rule.into();
        let place = match site.into() {
            Site::Bulk => Place::Bulk,
            Site::Face(face) => Place::Face(face),
            Site::Cells(cells) => Place::Cells(cells),
            Site::Obstacle(obstacle) => Place::Obstacle(Solid::new(&obstacle, &self.layout)?),
        };
        self.check(&rule, &place)?;
        for (number, (_, taken)) in self.tasks.iter().enumerate() {
            let shared = match (&place, taken) {
                (Place::Cells(new), Place::Cells(old)) => new
                    .shared_with(old)
                    .map(|cell| format!("cell {:?}", &cell[..self.size().len()])),
                (Place::Face(new), Place::Face(old)) if new == old => Some(new.to_string()),
                (Place::Bulk, Place::Bulk) => Some("the bulk".to_owned()),
                _ => None,
            };
            if let Some(shared) = shared {
                return Err(invalid!(
                    "the tasks overlap: {shared} already belongs to task {number}"
                ));
            }
        }
        self.changed(&rule);
        self.tasks.push((rule, place));
        Ok(TaskId(self.tasks.len() - 1))
    }

    /// Gives a task other parameters. Numbers are kernel arguments, so new ones compile nothing.
    pub fn replace(&mut self, task: TaskId, rule: impl Into<Rule>) -> Result<()> {
        let (rule, (old, place)) = (rule.into(), self.task(task)?);
        self.check(&rule, place)?;
        require!(
            std::mem::discriminant(old) == std::mem::discriminant(&rule),
            "a collision can only replace a collision, and a boundary a boundary"
        );
        self.changed(&rule);
        self.tasks[task.0].0 = rule;
        Ok(())
    }

    /// Sets the force per mass on all the fluid, as formulas of place, time and the scalars.
    pub fn set_acceleration<F: Into<Formula>>(
        &mut self,
        acceleration: impl IntoIterator<Item = F>,
    ) -> Result<()> {
        let acceleration: Vec<Formula> = acceleration.into_iter().map(Into::into).collect();
        let (dimensions, count, known) =
            (self.size().len(), acceleration.len(), self.scalar_names());
        require!(
            count == dimensions,
            "an acceleration has {dimensions} components here, not {count}"
        );
        if let Some(name) =
            acceleration.iter().flat_map(Formula::fields).find(|f| !known.contains(f))
        {
            let hint = suggestion(name, &known);
            return Err(invalid!("an acceleration may use scalars, and `{name}` is none; {hint}"));
        }
        self.acceleration = acceleration;
        self.step = None;
        Ok(())
    }

    /// The cells that a boundary makes solid, or for a face the fluid cells that touch it.
    pub fn cells_of(&mut self, task: TaskId) -> Result<usize> {
        match self.task(task)?.1 {
            Place::Face(face) => self.cells_on(face),
            _ => Ok(self.prepared()?.domain.solid_cells_of(task.0)),
        }
    }

    /// The number of fluid cells that touch a face.
    pub fn cells_on(&mut self, face: Face) -> Result<usize> {
        Ok(self.prepared()?.domain.cells_on(face))
    }

    /// The middle of each cell's side on a face that no obstacle covers. This evaluates no formula.
    pub fn wetted_points(&self, face: Face) -> Vec<[f64; 3]> {
        let is_covered = |cell| {
            let covers =
                |place: &Place| matches!(place, Place::Obstacle(own) if own.cells.contains(cell));
            self.tasks.iter().any(|task| covers(&task.1))
        };
        let centres = face.cells(self.layout.size).filter(|&cell| !is_covered(cell));
        let side = |cell| DVec3::from(self.centre(cell)) + face.outward().as_dvec3() / 2.0;
        centres.map(|cell| side(cell).into()).collect()
    }

    pub(super) fn task(&self, task: TaskId) -> Result<&(Rule, Place)> {
        self.tasks.get(task.0).ok_or(invalid!("the task belongs to another lattice"))
    }

    pub(super) fn require_inside(&self, place: &Place) -> Result<()> {
        let ([nx, ny, nz], size) = (self.layout.size, self.size());
        match place {
            Place::Face(face) => {
                require!(face.axis() < size.len(), "a two-dimensional lattice has no {face}");
            }
            Place::Cells(cells) => {
                if let Some(run) =
                    cells.runs().iter().find(|r| r.end > nx || r.y >= ny || r.z >= nz)
                {
                    let cell = [run.end - 1, run.y, run.z];
                    return Err(invalid!("cell {cell:?} lies outside the grid of {size:?}"));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn check(&self, rule: &Rule, place: &Place) -> Result<()> {
        self.require_inside(place)?;
        match (rule, place) {
            (Rule::Collision(_), Place::Face(face)) => {
                Err(invalid!("{face} takes a boundary, not a collision"))
            }
            (Rule::Collision(_), Place::Obstacle(_)) => {
                Err(invalid!("an obstacle takes a boundary; for a collision use `Cells::inside`"))
            }
            (Rule::Collision(collision), _) => {
                require!(
                    self.layout.storage != Storage::Moments || collision.is_regularized(),
                    "moments hold only what the `regularized` collision leaves; choose that, or \
                     another storage"
                );
                collision.check(&self.layout.descriptor)
            }
            (Rule::Boundary(_), Place::Bulk) => {
                Err(invalid!("the bulk takes a collision, not a boundary"))
            }
            (Rule::Boundary(boundary), _) => {
                require!(
                    matches!(place, Place::Face(_)) || boundary.kind < Kind::Outflow,
                    "an outflow or a slip wall needs a plane along the grid; put it on a face"
                );
                require!(
                    !(matches!(place, Place::Obstacle(_)) && boundary.is_open()),
                    "a pressure is held on a face or on listed cells, not on an obstacle"
                );
                boundary.check(self.size().len(), &self.scalar_names())
            }
        }
    }

    fn changed(&mut self, rule: &Rule) {
        self.step = None;
        if let Rule::Boundary(_) = rule {
            self.revision = Arc::default();
        }
    }
}
