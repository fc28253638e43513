//! Turns a lattice's tasks into the schedule of one time step.
//!
//! The scalars go first, in the velocity of the last step, so that their buoyancy is up to date.
//! The fluid's layers at the cuts go next, and travel while the rest is swept.

use std::sync::OnceLock;

use super::domain::Domain;
use super::exchange::{Exchange, Passengers};
use super::formulas::{CellFormulas, fluid_fields};
use super::halo::{Freight, Halo, Streamed};
use super::links::Links;
use super::pools::{Pool, Pools};
use super::survey::Survey;
use super::sweeps::Sweeps;
use super::{Lattice, Storage};
use crate::Formula;
use crate::error::Result;
use crate::schedule::{Schedule, Task};

/// Areas are added up in units of one over this, so that their order does not matter.
const AREA_ONE: f64 = (1 << 24) as f64;

/// The tasks as the devices run them.
pub(super) struct Step {
    pub domain: Domain,
    pub schedule: Schedule,
    /// For each block.
    pub accelerations: Vec<CellFormulas>,
    /// The fluid's, then each scalar's.
    pub exchanges: Vec<Exchange>,
    /// The wetted area of each boundary.
    pub areas: Vec<f64>,
    pub link_count: u64,
    /// Makes each scalar's populations from its values.
    pub scalar_starts: Vec<Schedule>,
    /// What the next step needs of the neighbours.
    pub halo: Halo,
    /// What derivatives need of them; made when it is first needed.
    pub deep_halo: OnceLock<Halo>,
}

impl Lattice {
    pub(super) fn plan_step(&self) -> Result<Step> {
        let domain = Domain::new(self.layout.size, self.size().len(), &self.tasks)?;
        let (ranks, descriptor) = (self.cluster.ranks(), &self.layout.descriptor);
        let (mut surveys, mut sweeps, mut links) = (Vec::new(), Vec::new(), Vec::new());
        for block in &self.blocks {
            let (survey, flags) = Survey::of(&block.layout, &domain)?;
            block.flags.write(0, &flags)?;
            sweeps.push(Sweeps::new(block, &domain, &survey)?);
            links.push(Links::of_fluid(&domain, &self.layout, &survey.links)?);
            surveys.push(survey);
        }
        let halo = self.plan_halo(&domain, &links)?;
        let (areas, link_count) = self.measure_links(&domain, &surveys)?;
        let mut pools = Pools::form(&domain, descriptor, ranks, &mut links)?;
        if let Some(earlier) = &self.pools {
            Pool::take_over(&mut pools.pools, earlier.to_vec()?);
        }
        let passengers = Passengers::Fluid { surveys: &surveys, sweeps: &sweeps };
        let mut exchanges =
            vec![Exchange::plan(self, &domain, passengers, links, &pools, link_count)?];

        // In a bare closed box the plain form does little harm, and conserves a scalar exactly.
        let advective =
            domain.boundaries.iter().any(|b| b.face.is_none() || !b.boundary.is_tight());
        let (mut schedule, mut scalar_starts) = (Schedule::new(), Vec::new());
        for (number, carried) in self.scalars().iter().enumerate() {
            let descriptors = [descriptor, &carried.populations.layout.descriptor];
            let own = |survey: &Survey| {
                Links::of_scalar(&domain, descriptors, &carried.scalar, &survey.links)
            };
            let links = surveys.iter().map(own).collect::<Result<_>>()?;
            let (passengers, none) =
                (Passengers::Scalar { number, advective }, Pools::none(surveys.len()));
            exchanges.push(Exchange::plan(self, &domain, passengers, links, &none, link_count)?);
            schedule = schedule.then(exchanges[number + 1].schedule.clone());
            let mut starts = Schedule::new();
            for (block, sweeps) in self.blocks.iter().zip(&sweeps) {
                let (sweep, start) = sweeps.of_scalar(block, number, advective)?;
                (schedule, starts) = (schedule.then(sweep), starts.then(start));
            }
            scalar_starts.push(starts);
        }
        for carried in self.blocks.iter().flat_map(|block| &block.scalars) {
            schedule = schedule.then(Task::flip(&carried.values));
        }

        schedule = schedule.then(exchanges[0].schedule.clone());
        let (mut interiors, mut accelerations) = (Schedule::new(), Vec::new());
        for (block, sweeps) in self.blocks.iter().zip(&sweeps) {
            let acceleration = block.compile(&self.total_acceleration())?;
            let [outer, inner] = sweeps.of_fluid(block, &acceleration)?;
            schedule = schedule.then(outer);
            interiors = interiors.then(inner).then(Task::flip(&block.fluid.memory));
            accelerations.push(acceleration);
        }
        let schedule =
            schedule.then(halo.send_early.clone()).then(interiors).then(halo.receive.clone());
        let deep_halo = OnceLock::new();
        Ok(Step {
            domain,
            schedule,
            accelerations,
            exchanges,
            areas,
            link_count,
            scalar_starts,
            halo,
            deep_halo,
        })
    }

    pub(super) fn total_acceleration(&self) -> Vec<Formula> {
        let along = |k: usize| {
            let given = self.acceleration.get(k).cloned().unwrap_or(0.0.into());
            let lifts = self.scalars().iter().map(|carried| carried.scalar.lift(k));
            lifts.fold(given, |sum, lift| lift.plus(&sum))
        };
        (0..self.size().len()).map(along).collect()
    }

    fn plan_halo(&self, domain: &Domain, links: &[Links]) -> Result<Halo> {
        let (last, has_scalars) = (self.layout.last(), !self.scalars().is_empty());
        // An opening mirrors the density of the cell beside it, which takes all its populations.
        let mut wanted = Vec::new();
        let is_needed = self.block_count() > 1 && self.layout.storage != Storage::Moments;
        for (n, (block, links)) in self.blocks.iter().zip(links).enumerate().filter(|_| is_needed) {
            for beside in links.links.iter().filter_map(|entry| entry.0.mirrored_cell()) {
                let (mut cell, layers) = (domain.wrapped(beside), &block.layout.layers);
                cell[last] = beside[last];
                let sides = [cell[last] < layers.start as i32, cell[last] >= layers.end as i32];
                let side = sides.iter().position(|&beyond| beyond);
                let port = side.map(|side| (2 * (self.cluster.first() + n) + side) as i32);
                wanted.extend(port.map(|port| [port, cell.x, cell.y, cell.z]));
            }
        }
        wanted.sort_unstable();
        wanted.dedup();
        // A scalar reads the velocity behind each cell, even around a face that is not periodic.
        let speed = [fluid_fields(self.size().len())[last]];
        Halo::new(
            self,
            &Freight {
                streamed: Streamed::Crossing,
                planes: if has_scalars { &speed } else { &[] },
                wanted: &self.cluster.ranks().concat(wanted)?,
                closed: domain.periodic[last] || has_scalars,
            },
        )
    }

    /// The area of each boundary, and the number of links.
    fn measure_links(&self, domain: &Domain, surveys: &[Survey]) -> Result<(Vec<f64>, u64)> {
        let mut sums = vec![0u64; 1 + domain.boundaries.len()];
        for link in surveys.iter().flat_map(|survey| &survey.links) {
            let c = self.layout.descriptor.velocities()[link.direction as usize];
            sums[0] += 1;
            if c.iter().map(|c| c.abs()).sum::<i32>() == 1 {
                sums[1 + link.shore.boundary] += (link.shore.facing(c) * AREA_ONE).round() as u64;
            }
        }
        self.cluster.ranks().sum(&mut sums)?;
        Ok((sums[1..].iter().map(|&sum| sum as f64 / AREA_ONE).collect(), sums[0]))
    }
}
