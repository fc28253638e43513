//! The levels of a lattice, which share their tasks and advance together.

use std::ops::Range;

use bytemuck::Zeroable;
use glam::DVec3;

use super::Nest;
use super::interface::Interface;
use crate::Formula;
use crate::device::lock;
use crate::error::{Result, require};
use crate::lattice::geometry::{CellBox, Site};
use crate::lattice::measure::{self, LinearField};
use crate::lattice::model::Viscosity;
use crate::lattice::scalars::{Budget, ConductingSolids, MassFixer};
use crate::lattice::step::{BoundaryFault, Level, LevelView, Rule, TaskId};
use crate::schedule::Schedule;

/// A uniform lattice has one level. Positions, times and rules are those of the coarsest.
pub struct Hierarchy {
    levels: Vec<Level>,
    nests: Vec<Nest>,
    /// The number of the levels that run, from the coarsest on.
    active: usize,
    /// The one after each running level but the last, once they have been started.
    interfaces: Vec<Option<Interface>>,
    /// Whether the overlaps agree with the levels' own cells.
    is_filled: bool,
    /// The work that follows the steps of all levels of a refined grid.
    afterwards: Schedule,
    pub solids: ConductingSolids,
    pub mass_fixer: MassFixer,
}

impl Hierarchy {
    pub fn new(levels: Vec<Level>, nests: Vec<Nest>) -> Result<Self> {
        let mut own = Self {
            solids: ConductingSolids::default(),
            mass_fixer: MassFixer::new(levels[0].blocks()[0].scalars.len()),
            levels,
            nests,
            active: 0,
            interfaces: Vec::new(),
            is_filled: false,
            afterwards: Schedule::new(),
        };
        own.nest(own.levels.len()).map(|()| own)
    }

    pub fn coarsest(&self) -> &Level {
        &self.levels[0]
    }

    /// The levels that run.
    pub fn active(&self) -> &[Level] {
        &self.levels[..self.active]
    }

    pub fn all(&self) -> &[Level] {
        &self.levels
    }

    pub fn nests(&self) -> &[Nest] {
        &self.nests
    }

    pub fn level_mut(&mut self, level: usize) -> Result<&mut Level> {
        let count = self.levels.len();
        require!(level < count, "the lattice has {count} levels, so there is no level {level}");
        Ok(&mut self.levels[level])
    }

    /// If this fails, no level has the task.
    pub fn schedule(&mut self, rule: Rule, site: Site) -> Result<TaskId> {
        let coarsest = self.levels[0].tasks().admit(&rule, site.clone())?;
        let finer = self.levels.iter().zip(&self.nests).skip(1).map(|(level, nest)| {
            let rule = nest.rule(&rule, coarsest.face())?;
            level.tasks().admit(&rule, nest.site(&site)?).map(|site| (rule, site))
        });
        for (n, (rule, site)) in (1..).zip(finer.collect::<Result<Vec<_>>>()?) {
            self.levels[n].add_task(rule, site);
        }
        self.solids.is_current &= matches!(rule, Rule::Collision(_));
        self.reset_budgets(0..self.levels[0].blocks()[0].scalars.len())?;
        Ok(self.levels[0].add_task(rule, coarsest))
    }

    pub fn replace(&mut self, task: TaskId, rule: Rule) -> Result<()> {
        let face = self.levels[0].tasks().site(task)?.face();
        let finer = self.nests[1..].iter().map(|nest| nest.rule(&rule, face));
        let finer = finer.collect::<Result<Vec<_>>>()?;
        self.solids.is_current &= matches!(rule, Rule::Collision(_));
        let mut all = self.levels.iter_mut().zip([rule].into_iter().chain(finer));
        all.try_for_each(|(level, rule)| level.change_tasks(|tasks| tasks.replace(task, rule)))
    }

    pub fn set_acceleration(&mut self, acceleration: &[Formula]) -> Result<()> {
        self.levels.iter_mut().zip(&self.nests).try_for_each(|(level, nest)| {
            let own = acceleration.iter().map(|own| nest.frame.rate_on_level(own)).collect();
            level.change_tasks(|tasks| tasks.set_acceleration(own))
        })
    }

    pub fn set_viscosity(&mut self, viscosity: Option<&Viscosity>) -> Result<()> {
        self.levels.iter_mut().zip(&self.nests).try_for_each(|(level, nest)| {
            let own = viscosity.map(|own| own.on_level(&nest.frame));
            level.change_tasks(|tasks| tasks.set_viscosity(own))
        })
    }

    pub fn boundary_fault(&mut self) -> Result<Option<BoundaryFault>> {
        let mut faults = self.running()?.iter_mut().map(Level::boundary_fault);
        faults.find_map(Result::transpose).transpose()
    }

    /// Sets the fluid to the equilibrium of the density and the velocity that `state` gives for a
    /// position.
    pub fn set_equilibrium(
        &mut self,
        state: impl Fn(DVec3) -> (f64, [f64; 3]) + Sync,
    ) -> Result<()> {
        self.is_filled = false;
        self.levels[..self.active].iter_mut().zip(&self.nests).try_for_each(|(level, nest)| {
            level.set_equilibrium(|cell| {
                state(nest.frame.point_to_coarsest(nest.grid.centre_of(cell).into()))
            })
        })
    }

    pub fn set_scalar(&mut self, name: &str, value: impl Fn(DVec3) -> f64 + Sync) -> Result<()> {
        self.is_filled = false;
        let number = self.running()?[0].blocks()[0].scalar_index(name)?;
        self.reset_budgets(number..number + 1)?;
        if let Some(Some(solids)) = lock(&self.solids.all).get(number) {
            solids.set(|_, point| Some(value(point)))?;
        }
        self.levels[..self.active].iter_mut().zip(&self.nests).try_for_each(|(level, nest)| {
            level.set_scalar(name, |at| value(nest.frame.point_to_coarsest(at.into())))
        })
    }

    /// The levels that run, with the solids that their tasks now make.
    fn running(&mut self) -> Result<&mut [Level]> {
        let levels = &mut self.levels[..self.active];
        self.solids.update(levels).map(|()| levels)
    }

    /// A scalar's total is counted anew once its cells have changed.
    fn reset_budgets(&self, mut scalars: Range<usize>) -> Result<()> {
        let blocks = || self.levels.iter().flat_map(Level::blocks);
        scalars.try_for_each(|number| self.mass_fixer.set(number, Budget::zeroed(), blocks()))
    }

    /// Makes the steps that are outdated.
    pub fn prepare(&mut self) -> Result<Vec<LevelView<'_>>> {
        self.running()?;
        let views = self.levels[..self.active].iter_mut().map(Level::prepare);
        let views = views.collect::<Result<Vec<_>>>()?;
        require_same_faces(&views, &self.nests).and(require_whole_openings(&views)).map(|()| views)
    }

    /// The same, and makes what has been set since the last step ready for the next.
    pub fn start(&mut self) -> Result<Vec<LevelView<'_>>> {
        self.running()?;
        let views = self.levels[..self.active].iter_mut().map(Level::start);
        let views = views.collect::<Result<Vec<_>>>()?;
        require_same_faces(&views, &self.nests).and(require_whole_openings(&views))?;
        for (n, slot) in self.interfaces.iter_mut().enumerate() {
            if slot.as_ref().is_none_or(|own| !own.is_current(&views[n..])) {
                self.is_filled = false;
                let interface = Interface::new(&views[n..], &self.nests[n..], slot.take());
                *slot = Some(views[0].partition.ranks().agree(interface)?);
            }
        }
        if !std::mem::replace(&mut self.is_filled, true) {
            self.interfaces.iter().flatten().rev().try_for_each(|own| own.fill().run(1))?;
        }
        Ok(views)
    }

    /// One step of the coarsest level, with those of the finer ones.
    pub fn step(&mut self) -> Result<Schedule> {
        let steps = self.running()?.iter_mut().map(Level::schedule);
        let mut steps = steps.collect::<Result<Vec<_>>>()?;
        let finest = steps.pop().unwrap_or_default();
        self.start()?;
        let views = self.levels[..self.active]
            .iter_mut()
            .map(Level::prepare)
            .collect::<Result<Vec<_>>>()?;
        let last = views[0]
            .step
            .outlets
            .clone()
            .then(self.solids.step(&views)?)
            .then(self.mass_fixer.step(&views));
        let coarser = Vec::from_iter(steps.into_iter().zip(self.interfaces.iter().flatten()));
        let has_other_work = self.levels.iter().any(Level::has_shared_work);
        let all = (coarser.into_iter())
            .rfold(finest, |finer, (step, own)| own.join(step, finer, has_other_work));
        Ok(all.then(last).then(self.afterwards.clone()))
    }

    /// The same for several steps, in one pass.
    pub fn steps(&mut self, steps: u64) -> Result<Schedule> {
        let step = self.step()?;
        Ok(self.levels[0].fused_steps(steps).unwrap_or_else(|| step.repeat(steps)))
    }

    pub fn after_each_step(&mut self, work: Schedule) {
        match &mut self.levels[..] {
            // The level fills its ghost layers again after a user's kernel.
            [only] => only.after_each_step(work),
            _ => self.afterwards = self.afterwards.clone().then(work),
        }
    }

    /// Takes the blocks' contents as those of a run in which each level was set at these steps.
    pub fn resume(&mut self, start_steps: &[u64]) {
        self.levels.iter_mut().zip(start_steps).for_each(|(level, &step)| level.resume(step));
    }

    /// Lets this many levels run, and gives each the cells that it then has. No cell is set.
    pub fn nest(&mut self, count: usize) -> Result<()> {
        let all = self.levels.len();
        require!((1..=all).contains(&count), "the lattice has {all} levels, so {count} cannot run");
        let before = std::mem::replace(&mut self.active, count);
        self.interfaces.resize_with(count - 1, || None);
        if before != count {
            self.solids.is_current = false;
            self.reset_budgets(0..self.levels[0].blocks()[0].scalars.len())?;
        }
        for (n, (level, nest)) in self.levels.iter_mut().zip(&self.nests).enumerate() {
            // The coarsest level is told too, since that outdates the probes.
            let has_changed = before == 0 || n == 0 || (n + 1 < before) != (n + 1 < count);
            if all > 1 && before != count && has_changed {
                level
                    .change_tasks(|tasks| Ok(tasks.set_level_cells(nest.cells(n + 1 < count)?)))?;
            }
        }
        Ok(())
    }

    /// Lets one more level run, with the flow of the level before it.
    pub fn switch_on_next(&mut self) -> Result<()> {
        let (n, nest) = (self.active, self.nests[self.active].clone());
        let coarse = &self.start()?[n - 1];
        let (frame, steps, dimensions) = (coarse.frame(), coarse.steps(), coarse.dimensions());
        let on_coarse = |at: DVec3| frame.point_on_level(nest.frame.point_to_coarsest(at));
        let [min, max] =
            [DVec3::ZERO, nest.grid.as_ivec3().as_dvec3()].map(|at| on_coarse(at).as_ivec3());
        let field =
            |read: &dyn Fn(&_) -> _| LinearField::read(coarse, CellBox { min, max: max + 1 }, read);
        let fluid =
            field(&|region| measure::moments_in(coarse, region, dimensions + 1, |own| own))?;
        let scalars =
            coarse.blocks[0].scalar_names().into_iter().enumerate().map(|(number, name)| {
                Ok((name.to_owned(), field(&|region| measure::scalar_in(coarse, number, region))?))
            });
        let scalars = scalars.collect::<Result<Vec<_>>>()?;
        let common = 3.0 * coarse.blocks[0].common_pressure()?;

        let level = &mut self.levels[n];
        level.set_steps(2 * steps);
        level.set_equilibrium(|cell| {
            let at = on_coarse(nest.grid.centre_of(cell).into());
            let moment = |k: usize| if k <= dimensions { fluid.near(at, k) } else { 0.0 };
            (moment(0) - common, [1, 2, 3].map(moment))
        })?;
        for (name, values) in scalars {
            level.set_scalar(&name, |at| values.near(on_coarse(at.into()), 0))?;
        }
        self.nest(n + 1)
    }
}

/// The levels were nested before any face had its boundary condition.
fn require_same_faces(views: &[LevelView<'_>], nests: &[Nest]) -> Result<()> {
    let [found, expected] =
        [&views[0].map().periodic, &nests[0].periodic].map(|own| &own[..views[0].dimensions()]);
    require!(
        nests.len() == 1 || found == expected,
        "the levels were built for axes that are periodic as {expected:?}, and the faces make them {found:?}; tell the builder with `periodic`"
    );
    Ok(())
}

/// A flow rate is spread over the links of one level, and a Windkessel is solved on one.
fn require_whole_openings(views: &[LevelView<'_>]) -> Result<()> {
    let patches = views[0].map().patches.iter().zip(views[0].step.boundaries.iter()).enumerate();
    for (n, (patch, _)) in patches.filter(|(_, own)| !own.1.kind().suits_faces()) {
        require!(
            views.iter().filter(|view| view.step.topology.areas[n] > 0.0).count() <= 1,
            "an interface between levels crosses the opening of {}, and only a velocity can be given on two levels; let the zone hold all of it or none",
            TaskId(patch.task)
        );
    }
    Ok(())
}
