//! What the scheduled tasks make of each cell and each link, and of what lies beyond the faces.

use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;

use super::boundary::Kind;
use super::cells::Run;
use super::obstacle::Cut;
use super::tasks::Place;
use super::{Boundary, Cells, Collision, Face, Rule};
use crate::Formula;
use crate::error::{Result, invalid, require};

/// What holds a run of cells.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    Fluid(IVec3),
    /// An index into [`Domain::boundaries`].
    Boundary(usize),
}

/// Where a link ends on a boundary.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shore {
    /// An index into [`Domain::boundaries`].
    pub boundary: usize,
    /// The share of the link that lies in the fluid.
    pub fraction: f64,
    /// Toward the fluid.
    pub normal: Vec3,
    /// How much of the cell's section the surface covers.
    pub share: f32,
}

impl Shore {
    /// The area of the surface that a link along an axis stands for.
    pub fn facing(&self, axis: [i32; 3]) -> f64 {
        (self.share * self.normal.dot(IVec3::from(axis).as_vec3()).abs()).into()
    }
}

/// A boundary, and where it acts.
pub(super) struct Border {
    pub boundary: Boundary,
    pub task: usize,
    pub face: Option<Face>,
    /// The lowest cell of the period in which it lies whole.
    pub corner: IVec3,
}

impl Border {
    /// For messages.
    pub fn name(&self) -> String {
        self.face
            .map_or_else(|| format!("the boundary of task {}", self.task), |face| face.to_string())
    }
}

pub(super) struct Domain {
    pub size: [usize; 3],
    pub dimensions: usize,
    pub periodic: [bool; 3],
    /// The bulk's comes first, if there is one.
    pub collisions: Vec<Option<Collision>>,
    pub boundaries: Vec<Border>,
    /// Sorted by cell.
    pub cuts: Vec<Cut>,
    /// The boundary beyond each set of faces, with a bit for each face.
    beyond: [Option<usize>; 64],
    runs: Vec<(Run, Owner)>,
}

impl Domain {
    pub fn new(size: [usize; 3], dimensions: usize, tasks: &[(Rule, Place)]) -> Result<Self> {
        let is_closed =
            |k| tasks.iter().any(|task| matches!(task.1, Place::Face(face) if face.axis() == k));
        let mut domain = Self {
            size,
            dimensions,
            periodic: [0, 1, 2].map(|k| !is_closed(k)),
            collisions: vec![None],
            boundaries: Vec::new(),
            cuts: Vec::new(),
            beyond: [None; 64],
            runs: Vec::new(),
        };
        let mut claims: Vec<(&Cells, Owner)> = Vec::new();
        for (task, (rule, place)) in tasks.iter().enumerate() {
            let face = if let Place::Face(face) = place { Some(*face) } else { None };
            let (index, owner) = match (rule, place) {
                (Rule::Collision(collision), Place::Bulk) => {
                    domain.collisions[0] = Some(*collision);
                    continue;
                }
                (Rule::Collision(collision), _) => {
                    domain.collisions.push(Some(*collision));
                    (0, Owner::Collision(domain.collisions.len() - 1))
                }
                (Rule::Boundary(boundary), _) => {
                    // A link that comes round a periodic face meets the body where the body is.
                    let period = [0, 1, 2].map(|k| match place {
                        Place::Obstacle(solid) if k < dimensions && domain.periodic[k] => {
                            solid.period[k]
                        }
                        _ => None,
                    });
                    let corner = period.map(|first| first.unwrap_or(0)).into();
                    let boundary = boundary.wrapped(period, size);
                    let index = domain.add(Border { boundary, task, face, corner });
                    (index, Owner::Boundary(index))
                }
            };
            match place {
                Place::Bulk => {}
                Place::Face(face) => domain.beyond[1 << *face as usize] = Some(index),
                Place::Cells(cells) => claims.push((cells, owner)),
                Place::Obstacle(solid) => {
                    claims.push((&solid.cells, owner));
                    domain.cuts.extend(
                        solid.cuts.iter().map(|&cut| Cut { boundary: index as u32, ..cut }),
                    );
                }
            }
        }
        claims.sort_by_key(|claim| matches!(claim.1, Owner::Collision(_)));
        let mut taken = Cells::default();
        for (cells, owner) in claims {
            domain.runs.extend(cells.without(&taken).runs().iter().map(|&run| (run, owner)));
            taken = Cells::union([&taken, cells]);
        }
        domain.runs.sort_by_key(|entry| entry.0);
        Cut::keep_nearest(&mut domain.cuts);
        domain.join_faces()?;
        Ok(domain)
    }

    pub fn bulk_collision(&self) -> Result<Collision> {
        self.collisions[0].ok_or_else(|| invalid!("schedule a collision on `Site::Bulk` first"))
    }

    /// Whether any cells collide with two relaxation times.
    pub fn has_trt(&self) -> bool {
        self.collisions.iter().flatten().any(|own| own.two_times().is_some())
    }

    pub fn collision_at(&self, cell: IVec3) -> Option<Collision> {
        match self.owner(cell.as_usizevec3().into()) {
            Owner::Collision(index) => self.collisions[index],
            Owner::Boundary(_) => None,
        }
    }

    pub fn boundary(&self, index: usize) -> &Boundary {
        &self.boundaries[index].boundary
    }

    /// The centre of a cell in lattice units.
    pub fn centre(&self, cell: IVec3) -> DVec3 {
        cell.as_dvec3() + DVec3::new(0.5, 0.5, if self.dimensions == 3 { 0.5 } else { 0.0 })
    }

    /// The runs of one row, in order.
    pub fn row(&self, y: usize, z: usize) -> &[(Run, Owner)] {
        let first = self.runs.partition_point(|entry| entry.0.row() < (z, y));
        let rest = &self.runs[first..];
        &rest[..rest.iter().take_while(|entry| entry.0.row() == (z, y)).count()]
    }

    /// The cuts of so many cells along x, from this one on.
    pub fn cuts_from(&self, cell: IVec3, cells: usize) -> &[Cut] {
        let [start, end] = [cell, cell + cells as i32 * IVec3::X].map(|c| Cut::key(c.as_uvec3()));
        let rest = &self.cuts[self.cuts.partition_point(|cut| Cut::key(cut.cell) < start)..];
        &rest[..rest.iter().take_while(|cut| Cut::key(cut.cell) < end).count()]
    }

    pub fn owner(&self, [x, y, z]: [usize; 3]) -> Owner {
        let index = self.runs.partition_point(|(run, _)| (run.row(), run.end) <= ((z, y), x));
        match self.runs.get(index) {
            Some((run, owner)) if run.row() == (z, y) && run.start <= x => *owner,
            _ => Owner::Collision(0),
        }
    }

    /// Which cells of a region the boundaries fill, with x varying fastest.
    pub fn solid_in(&self, region: &super::Region) -> Vec<bool> {
        let (mut solid, [width, stride]) = (vec![false; region.len()], region.along_x());
        solid.par_chunks_mut(width).enumerate().for_each(|(row, solid)| {
            let [first, y, z] = region.cell(row * width);
            for (run, _) in self.row(y, z).iter().filter(|own| matches!(own.1, Owner::Boundary(_)))
            {
                let [from, to] = [run.start, run.end]
                    .map(|x| x.saturating_sub(first).div_ceil(stride).min(width));
                solid[from..to].fill(true);
            }
        });
        solid
    }

    /// The faces, other than periodic ones, that a place lies beyond: a bit for each.
    pub fn crossed(&self, place: IVec3) -> usize {
        let beyond =
            |&k: &usize| !self.periodic[k] && !(0..self.size[k] as i32).contains(&place[k]);
        (0..3).filter(beyond).map(|k| 1 << (2 * k + usize::from(place[k] > 0))).sum()
    }

    /// A bit for each axis that is not periodic.
    pub fn closed(&self) -> u32 {
        (0..3).map(|k| u32::from(!self.periodic[k]) << k).sum()
    }

    pub fn kind_of(&self, face: Face) -> Option<Kind> {
        self.beyond[1 << face as usize].map(|index| self.boundary(index).kind)
    }

    pub fn wrapped(&self, place: IVec3) -> IVec3 {
        place.rem_euclid(self.size.map(|n| n as i32).into())
    }

    pub fn find(&self, place: IVec3) -> Found {
        let cell = self.wrapped(place);
        let inside = || self.owner(cell.as_usizevec3().into());
        match self.beyond[self.crossed(place)].map_or_else(inside, Owner::Boundary) {
            Owner::Boundary(index) => Found::Boundary(index),
            Owner::Collision(_) => Found::Fluid(cell),
        }
    }

    /// The boundary that cuts a link from a fluid cell, if any does.
    pub fn shore(&self, cell: IVec3, step: IVec3) -> Option<Shore> {
        self.shore_among(self.cuts_from(cell, 1), cell, step)
    }

    /// The same, given the cell's cuts.
    pub fn shore_among(&self, cuts: &[Cut], cell: IVec3, step: IVec3) -> Option<Shore> {
        let cut = cuts.iter().find(|cut| cut.step == step.as_i8vec3().to_array());
        if let Some(cut) = cut.filter(|_| self.crossed(cell + step) == 0) {
            let (boundary, fraction) = (cut.boundary as usize, cut.fraction.into());
            return Some(Shore { boundary, fraction, normal: cut.normal, share: cut.share });
        }
        let Found::Boundary(boundary) = self.find(cell + step) else { return None };
        Some(Shore { boundary, fraction: 0.5, normal: -step.as_vec3().normalize(), share: 1.0 })
    }

    /// The number of cells that are not fluid.
    pub fn solid_cells(&self) -> usize {
        self.solid_runs().map(|(run, _)| run.end - run.start).sum()
    }

    pub fn solid_cells_of(&self, task: usize) -> usize {
        self.solid_runs().filter(|entry| entry.1 == task).map(|(run, _)| run.end - run.start).sum()
    }

    /// The number of fluid cells that touch a face.
    pub fn cells_on(&self, face: Face) -> usize {
        let axis = face.axis();
        let layer = if face.is_upper() { self.size[axis] - 1 } else { 0 };
        let solid = self.solid_runs().map(|(run, _)| match axis {
            0 => usize::from((run.start..run.end).contains(&layer)),
            _ => usize::from([run.y, run.z][axis - 1] == layer) * (run.end - run.start),
        });
        self.size.iter().product::<usize>() / self.size[axis] - solid.sum::<usize>()
    }

    /// Each with its task.
    fn solid_runs(&self) -> impl Iterator<Item = (Run, usize)> {
        self.runs.iter().filter_map(|&(run, owner)| match owner {
            Owner::Boundary(index) => Some((run, self.boundaries[index].task)),
            Owner::Collision(_) => None,
        })
    }

    fn add(&mut self, border: Border) -> usize {
        self.boundaries.push(border);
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
            let kind = |entry: &&(Face, usize)| self.boundary(entry.1).kind;
            let tight: Vec<(Face, usize)> =
                met.iter().filter(|m| self.boundary(m.1).is_tight()).copied().collect();
            self.beyond[crossed] = match met.iter().min_by_key(kind) {
                Some(first) if kind(&first) == Kind::Wall && tight.len() > 1 => {
                    let boundary = self.joint_wall(&tight);
                    Some(self.add(Border { boundary, ..self.boundaries[first.1] }))
                }
                first => first.map(|entry| entry.1),
            };
        }
        Ok(())
    }

    /// An edge only slides along itself. Any other motion would carry fluid through one of its
    /// walls, which costs a lid-driven cavity an order of accuracy.
    fn joint_wall(&self, tight: &[(Face, usize)]) -> Boundary {
        let walls =
            tight.iter().map(|entry| self.boundary(entry.1)).filter(|b| b.kind == Kind::Wall);
        let states: Vec<[Formula; 4]> = walls.map(Boundary::state).collect();
        Boundary::moving_wall((0..self.dimensions).map(|k| {
            if tight.iter().any(|entry| entry.0.axis() == k) {
                return Formula::from(0.0);
            }
            let sum = states.iter().fold(Formula::from(0.0), |sum, state| sum.plus(&state[k]));
            sum.scaled(1.0 / states.len() as f64, 0.0)
        }))
    }
}
