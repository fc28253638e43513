//! What the fluid does to each boundary, and what passes through it.

use glam::{DVec3, IVec3};

use super::boundary::Kind;
use super::domain::Found;
use super::tasks::Place;
use super::{Lattice, TaskId};
use crate::error::{Result, invalid};

/// The wall's shear is estimated at up to about this many places.
const SHEAR_SAMPLES: usize = 4096;

/// The exchange between the fluid and one boundary in one step, in lattice units.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Load {
    /// The force on the boundary, from the shear and from the pressure's difference from 0.
    pub force: [f64; 3],
    /// The volume that enters the fluid.
    pub inflow: f64,
    /// How much of each scalar enters, by diffusion and with the flow.
    pub scalar_inflows: Vec<f64>,
    /// The wetted area.
    pub area: f64,
    /// About the origin.
    torque: DVec3,
}

impl Load {
    /// The torque on the boundary about a point.
    pub fn torque(&self, about: [f64; 3]) -> [f64; 3] {
        (self.torque - DVec3::from(about).cross(self.force.into())).into()
    }
}

/// The [`Load`] of each task. Those that are no boundary have none.
#[derive(Clone, Debug, PartialEq)]
pub struct Loads(Vec<Load>);

impl Loads {
    /// The load on a task's boundary.
    pub fn on(&self, task: TaskId) -> Result<&Load> {
        self.0.get(task.0).ok_or(invalid!("the task is not among those that were measured"))
    }
}

impl Lattice {
    /// Waits for the queued steps, and measures the next one's exchange at every boundary.
    pub fn loads(&mut self) -> Result<Loads> {
        let step = self.start()?;
        let sums =
            step.exchanges.iter().map(|exchange| exchange.measure()).collect::<Result<Vec<_>>>()?;
        self.sync()?;
        let none = Load { scalar_inflows: vec![0.0; self.scalars().len()], ..Load::default() };
        let mut loads = vec![none; self.tasks.len()];
        for (index, border) in step.domain.boundaries.iter().enumerate() {
            let (load, [inflow, fx, fy, fz, tx, ty, tz]) =
                (&mut loads[border.task], sums[0][index]);
            let force = DVec3::new(fx, fy, fz);
            load.force = (DVec3::from(load.force) + force).into();
            load.torque += DVec3::new(tx, ty, tz) + step.domain.centre(border.corner).cross(force);
            load.inflow += inflow;
            load.area += step.areas[index];
            // A scalar's lattice carries only its difference from the reference.
            let through = if border.boundary.is_tight() { 0.0 } else { inflow };
            for (n, carried) in self.scalars().iter().enumerate() {
                load.scalar_inflows[n] +=
                    sums[n + 1][index][0] + carried.scalar.reference * through;
            }
        }
        Ok(Loads(loads))
    }

    /// The share of a wall's speed that points through an obstacle's surface at a time, as a mean
    /// over it. A wall lets nothing through, so this should be near zero.
    pub fn wall_crossing(&mut self, task: TaskId, time: f64) -> Result<f64> {
        self.task(task)?;
        let domain = &self.prepared()?.domain;
        let (mut across, mut all) = (0.0, f64::MIN_POSITIVE);
        for cut in domain.cuts.iter().step_by((domain.cuts.len() / SHEAR_SAMPLES) | 1) {
            let (border, cell) = (&domain.boundaries[cut.boundary as usize], cut.cell.as_ivec3());
            if border.task == task.0 && matches!(domain.find(cell), Found::Fluid(_)) {
                let at = domain.centre(cell)
                    + f64::from(cut.fraction) * DVec3::from(cut.step.map(f64::from));
                let velocity = border.boundary.velocity_at(at, time);
                across += velocity.dot(cut.normal.as_dvec3()).abs();
                all += velocity.length();
            }
        }
        Ok(across / all)
    }

    /// The size of a cell in wall units (y⁺), as a mean over an obstacle's surface or a face that is
    /// a wall, if the fluid touches it. The shear is taken from the nearest cells' speed, so a large
    /// value is a lower bound: the viscous layer, about 5 thick, is then not resolved, and nor is the
    /// force.
    pub fn wall_units(&mut self, task: TaskId) -> Result<Option<f64>> {
        self.task(task)?;
        let step = self.start()?;
        let (domain, time) = (&step.domain, self.steps() as f64);
        let links: Vec<(IVec3, IVec3)> = match self.task(task)?.1 {
            Place::Face(face) if domain.kind_of(face) == Some(Kind::Wall) => {
                let cells = face.cells(domain.size).map(|cell| cell.map(|c| c as i32).into());
                cells.map(|cell| (cell, face.outward())).collect()
            }
            _ => (domain.cuts.iter())
                .filter(|cut| domain.boundaries[cut.boundary as usize].task == task.0)
                .map(|cut| (cut.cell.as_ivec3(), cut.step.map(i32::from).into()))
                .collect(),
        };
        let places: Vec<_> = (links.into_iter())
            .filter(|&(cell, way)| {
                way.length_squared() == 1 && matches!(domain.find(cell), Found::Fluid(_))
            })
            .filter_map(|(mut cell, way)| {
                let shore = domain.shore(cell, way)?;
                let (border, normal) =
                    (&domain.boundaries[shore.boundary], shore.normal.as_dvec3());
                let (mut links, slope) = (shore.fraction, -normal.dot(way.as_dvec3()));
                if border.task != task.0 || slope < 0.57 {
                    return None;
                }
                let wall =
                    border.boundary.velocity_at(domain.centre(cell) + links * way.as_dvec3(), time);
                if links < 0.5 && domain.shore(cell, -way).is_none() {
                    (cell, links) = (domain.wrapped(cell - way), links + 1.0);
                }
                Some((cell, links.max(0.5) * slope, normal, wall))
            })
            .collect();
        // An odd stride does not keep to a few columns of a face.
        let stride = (places.len() / SHEAR_SAMPLES) | 1;
        let places: Vec<_> = places.iter().step_by(stride).collect();
        let values = self.gather(&self.listing(places.iter().map(|place| place.0))?)?;
        let viscosity = domain.bulk_collision()?.viscosity();
        let units = places.iter().zip(values.rows()).map(|(&&(_, distance, normal, wall), row)| {
            let slip = (DVec3::new(row[0], row[1], row[2]) - wall).reject_from_normalized(normal);
            (slip.length() / (distance * viscosity)).sqrt()
        });
        Ok((!places.is_empty()).then(|| units.sum::<f64>() / places.len() as f64))
    }
}
