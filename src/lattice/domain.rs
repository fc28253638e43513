//! What the scheduled tasks make of each cell, and of what lies beyond the faces.

use super::cells::Run;
use super::rule::BoundaryKind;
use super::{Boundary, Collision, Face, Rule, Site};
use crate::Formula;
use crate::error::{Result, invalid, require};

/// What holds a run of cells.
#[derive(Clone, Copy, Debug)]
pub(super) enum Owner {
    /// An index into [`Domain::collisions`].
    Collision(usize),
    /// An index into [`Domain::boundaries`].
    Boundary(usize),
}

/// What is found at a place in or just beyond the grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Found {
    /// This cell, after wrapping around periodic axes.
    Fluid([usize; 3]),
    /// An index into [`Domain::boundaries`].
    Boundary(usize),
}

pub(super) struct Domain {
    pub size: [usize; 3],
    pub dimensions: usize,
    pub periodic: [bool; 3],
    /// The bulk's comes first, if there is one.
    pub collisions: Vec<Option<Collision>>,
    /// Each with where it acts, for messages.
    pub boundaries: Vec<(Boundary, String)>,
    /// The boundary beyond each set of faces, with a bit for each face.
    beyond: [Option<usize>; 64],
    runs: Vec<(Run, Owner)>,
}

impl Domain {
    pub fn new(size: [usize; 3], dimensions: usize, tasks: &[(Rule, Site)]) -> Result<Self> {
        let mut domain = Self {
            size,
            dimensions,
            periodic: [true; 3],
            collisions: vec![None],
            boundaries: Vec::new(),
            beyond: [None; 64],
            runs: Vec::new(),
        };
        for (number, (rule, site)) in tasks.iter().enumerate() {
            let owner = match (rule, site) {
                (Rule::Collision(collision), Site::Bulk) => {
                    domain.collisions[0] = Some(*collision);
                    continue;
                }
                (Rule::Collision(collision), _) => {
                    domain.collisions.push(Some(*collision));
                    Owner::Collision(domain.collisions.len() - 1)
                }
                (Rule::Boundary(boundary), Site::Face(face)) => {
                    domain.periodic[face.axis()] = false;
                    domain.beyond[1 << *face as usize] =
                        Some(domain.add(boundary.clone(), face.to_string()));
                    continue;
                }
                (Rule::Boundary(boundary), _) => Owner::Boundary(
                    domain.add(boundary.clone(), format!("the cells of task {number}")),
                ),
            };
            if let Site::Cells(cells) = site {
                domain.runs.extend(cells.runs().iter().map(|&run| (run, owner)));
            }
        }
        domain.runs.sort_by_key(|entry| entry.0);
        domain.join_faces()?;
        Ok(domain)
    }

    pub fn bulk_collision(&self) -> Result<Collision> {
        self.collisions[0].ok_or_else(|| invalid!("schedule a collision on `Site::Bulk` first"))
    }

    /// The runs of one row, in order.
    pub fn row(&self, y: usize, z: usize) -> &[(Run, Owner)] {
        let first = self.runs.partition_point(|entry| entry.0.row() < (z, y));
        let rest = &self.runs[first..];
        &rest[..rest.iter().take_while(|entry| entry.0.row() == (z, y)).count()]
    }

    pub fn owner(&self, [x, y, z]: [usize; 3]) -> Owner {
        let index = self.runs.partition_point(|(run, _)| (run.row(), run.end) <= ((z, y), x));
        match self.runs.get(index) {
            Some((run, owner)) if run.row() == (z, y) && run.start <= x => *owner,
            _ => Owner::Collision(0),
        }
    }

    pub fn find(&self, place: [i64; 3]) -> Found {
        let mut crossed = 0;
        let cell = [0, 1, 2].map(|k| {
            let size = self.size[k] as i64;
            if (0..size).contains(&place[k]) {
                return place[k] as usize;
            }
            if !self.periodic[k] {
                crossed |= 1 << (2 * k + usize::from(place[k] > 0));
            }
            place[k].rem_euclid(size) as usize
        });
        match self.beyond[crossed].map_or_else(|| self.owner(cell), Owner::Boundary) {
            Owner::Boundary(index) => Found::Boundary(index),
            Owner::Collision(_) => Found::Fluid(cell),
        }
    }

    /// The number of cells that are not fluid.
    pub fn solid_cells(&self) -> usize {
        self.solid_runs().map(|run| run.end - run.start).sum()
    }

    /// The number of fluid cells that touch a face.
    pub fn cells_on(&self, face: Face) -> usize {
        let axis = face.axis();
        let layer = if face.is_upper() { self.size[axis] - 1 } else { 0 };
        let solid = self.solid_runs().map(|run| match axis {
            0 => usize::from((run.start..run.end).contains(&layer)),
            _ => usize::from([run.y, run.z][axis - 1] == layer) * (run.end - run.start),
        });
        self.size.iter().product::<usize>() / self.size[axis] - solid.sum::<usize>()
    }

    fn solid_runs(&self) -> impl Iterator<Item = Run> {
        self.runs.iter().filter(|entry| matches!(entry.1, Owner::Boundary(_))).map(|entry| entry.0)
    }

    fn add(&mut self, boundary: Boundary, place: String) -> usize {
        self.boundaries.push((boundary, place));
        self.boundaries.len() - 1
    }

    /// Decides what a link meets that leaves through an edge or a corner of the grid.
    fn join_faces(&mut self) -> Result<()> {
        let own = Face::ALL.map(|face| self.beyond[1 << face as usize]);
        for face in Face::ALL {
            require!(
                own[face as usize].is_some() || self.periodic[face.axis()],
                "{} has a boundary, so {face} cannot be periodic; give it one too",
                face.opposite()
            );
        }
        for crossed in (0..64usize).filter(|crossed| crossed.count_ones() > 1) {
            let faces = Face::ALL.into_iter().filter(|&face| crossed >> face as usize & 1 == 1);
            let Some(met) = faces.map(|f| Some((f, own[f as usize]?))).collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            let kind = |entry: &&(Face, usize)| self.boundaries[entry.1].0.kind;
            let walls: Vec<(Face, usize)> =
                met.iter().filter(|m| kind(m) == BoundaryKind::Wall).copied().collect();
            self.beyond[crossed] = match met.iter().min_by_key(kind) {
                Some(first) if kind(&first) == BoundaryKind::Wall && walls.len() > 1 => {
                    Some(self.add(self.joint_wall(&walls), format!("an edge of {}", first.0)))
                }
                first => first.map(|entry| entry.1),
            };
        }
        Ok(())
    }

    /// An edge only slides along itself. Any other motion would carry fluid through one of its
    /// walls, which costs a lid-driven cavity an order of accuracy.
    fn joint_wall(&self, walls: &[(Face, usize)]) -> Boundary {
        Boundary::moving_wall((0..self.dimensions).map(|k| {
            if walls.iter().any(|wall| wall.0.axis() == k) {
                return Formula::from(0.0);
            }
            let parts = walls.iter().map(|wall| self.boundaries[wall.1].0.state()[k].clone());
            let sum = parts.fold(Formula::from(0.0), |sum, part| sum.plus(&part));
            sum.scaled(1.0 / walls.len() as f64, 0.0)
        }))
    }
}
