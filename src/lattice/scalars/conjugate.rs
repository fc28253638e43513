//! Keeps the solids that conduct in line with the tasks and the levels.

use std::sync::{Arc, Mutex};

use crate::device::lock;
use crate::error::Result;
use crate::lattice::conduction::{LevelGeometry, Network, Solids, advance_solids};
use crate::lattice::step::{Level, LevelView, TimeStep};
use crate::schedule::Schedule;

#[derive(Default)]
pub struct ConductingSolids {
    /// Those of each scalar, or nothing if no body conducts. Coupled light shares the list.
    pub all: Arc<Mutex<Vec<Option<Arc<Solids>>>>>,
    /// Whether they were made for the present boundaries and levels.
    pub is_current: bool,
    /// Their step, and those of the levels that it was made for.
    step: Option<(Schedule, Vec<Arc<TimeStep>>)>,
}

impl ConductingSolids {
    /// Makes them again if they are outdated, with the values that they had. The levels are those
    /// that run.
    pub fn update(&mut self, levels: &mut [Level]) -> Result<()> {
        if self.is_current {
            return Ok(());
        }
        let (mut all, blocks) = (lock(&self.all), levels[0].blocks());
        let sites = Vec::from_iter(
            levels[0]
                .tasks()
                .boundary_sites()
                .map(|(task, boundary, site)| (task.0, boundary, site)),
        );
        let geometry = |own: &Level| LevelGeometry {
            frame: own.blocks()[0].frame(),
            grid: own.partition().grid,
            cells: own.tasks().level_cells().clone(),
        };
        let made = blocks[0].scalars.iter().enumerate().map(|(number, own)| {
            let network = Network::new(&own.scalar, &sites, levels.iter().map(geometry).collect())?;
            let earlier = all.get(number).and_then(Option::as_deref);
            network.map(|own| Solids::new(own, (blocks, number), earlier).map(Arc::new)).transpose()
        });
        let mut made = made.collect::<Result<Vec<_>>>()?;
        if made.iter().all(Option::is_none) {
            made.clear();
        }
        if !made.is_empty() || !all.is_empty() {
            levels.iter_mut().for_each(|own| own.set_solids(made.clone()));
        }
        (*all, self.is_current) = (made, true);
        Ok(())
    }

    /// The work that follows the steps of all levels.
    pub fn step(&mut self, levels: &[LevelView<'_>]) -> Result<Schedule> {
        let is_same = |steps: &[Arc<TimeStep>]| {
            steps.iter().map(Arc::as_ptr).eq(levels.iter().map(|own| Arc::as_ptr(&own.step)))
        };
        if let Some((step, _)) = self.step.as_ref().filter(|own| is_same(&own.1)) {
            return Ok(step.clone());
        }
        let mut step = Schedule::new();
        for (number, solids) in
            lock(&self.all).iter().enumerate().filter_map(|(n, own)| Some((n, own.as_ref()?)))
        {
            let contacts =
                levels.iter().filter_map(|own| own.step.scalars[number].contacts.as_ref());
            let links = Vec::from_iter(contacts.flat_map(|own| own.links.iter().copied()));
            step = step.then(advance_solids(solids, (levels[0].blocks, number), &links)?);
        }
        // Without solids nothing here keeps an outdated step's memory alive.
        self.step = (!step.is_empty())
            .then(|| (step.clone(), levels.iter().map(|own| own.step.clone()).collect()));
        Ok(step)
    }
}
