//! The methods of a lattice that concern the solids which conduct its scalars, and their balance.

use std::sync::Arc;

use glam::DVec3;
use ndarray::{ArrayD, Axis};
use rayon::prelude::*;

use super::Lattice;
use crate::device::lock;
use crate::error::{Result, invalid};
use crate::lattice::conduction::{SolidStatistics, SolidValue, Solids};
use crate::lattice::geometry::Region;
use crate::lattice::scalars::ScalarBalance;
use crate::lattice::step::TaskId;
use crate::schedule::Task;

impl Lattice {
    /// A scalar in the obstacle of a task that [conducts](crate::lattice::Boundary::conducting) it.
    pub fn solid_statistics(&mut self, task: TaskId, name: &str) -> Result<SolidStatistics> {
        let number = self.first_block().scalar_index(name)?;
        let view = &self.levels.start()?[0];
        view.gather().sync()?;
        let range = view.solids(number).map(|own| own.range(task.0)).transpose()?;
        range.flatten().ok_or_else(|| invalid!("{task} does not conduct `{name}`"))
    }

    /// Sets the scalar in that obstacle alone, to what `value` returns for each place. Call it after
    /// [`Lattice::initialize_scalar`].
    pub fn initialize_solid(
        &mut self,
        task: TaskId,
        name: &str,
        value: impl Fn([f64; 3]) -> f64 + Sync,
    ) -> Result<()> {
        self.solid_statistics(task, name)?;
        let solids = self.solids(self.first_block().scalar_index(name)?);
        solids
            .iter()
            .try_for_each(|own| own.set(|own, point| (own == task.0).then(|| value(point.into()))))
    }

    /// Which cells are solid and conduct a scalar, indexed like the moments, with one component.
    pub fn conducting_in(&mut self, name: &str, region: &Region) -> Result<ArrayD<bool>> {
        let (number, is_solid) = (self.first_block().scalar_index(name)?, self.solid_in(region)?);
        let solids = self.solids(number);
        let found = self.in_solid_cells(region, &is_solid, |point| solids.as_ref()?.node_at(point));
        region.arrange(self.size().len(), found.iter().map(Option::is_some).collect())
    }

    /// The share of that obstacle's wetted area that passes the scalar. The rest has no part near it
    /// that is a quarter of a cell thick, and so insulates.
    pub(crate) fn conducting_share(&mut self, task: TaskId, name: &str) -> Result<f64> {
        let (number, wetted) =
            (self.first_block().scalar_index(name)?, self.wall_areas(task)?.iter().sum::<f64>());
        let views = self.levels.prepare()?;
        let areas = views
            .iter()
            .filter_map(|view| view.step.scalars[number].contacts.as_ref())
            .map(|own| {
                let is_own =
                    |node: u32| own.solids.network.nodes[node as usize].task as usize == task.0;
                own.links
                    .iter()
                    .filter(|link| is_own(link.node))
                    .map(|link| f64::from(link.area))
                    .sum::<f64>()
            });
        Ok(if wetted > 0.0 { areas.sum::<f64>() / wetted } else { 1.0 })
    }

    /// How well a scalar has been conserved in the fluid. It is counted every 256 steps, and only with
    /// a body or an open face, since any other lattice conserves it exactly.
    pub fn scalar_balance(&self, name: &str) -> Result<ScalarBalance> {
        Ok(self.levels.mass_fixer.balance(self.first_block().scalar_index(name)?))
    }

    /// Whether light heats any solid.
    pub(crate) fn has_absorbing_solids(&mut self) -> Result<bool> {
        self.levels.prepare()?;
        let all = lock(&self.levels.solids.all);
        Ok(all
            .iter()
            .flatten()
            .flat_map(|own| own.network.conductors.values())
            .any(|own| own.0.absorption != 0.0))
    }

    /// For each cell with x varying fastest, whether it is solid, and whether light heats a solid in it.
    pub(crate) fn absorbing_cells(&mut self) -> Result<Vec<(bool, bool)>> {
        self.require_uniform("light heats the solids of")?;
        let (region, grid) = (self.region(), self.partition().grid);
        let solid = self.levels.prepare()?[0].map().solid_in(&region);
        let all = lock(&self.levels.solids.all).clone();
        let absorbs = |n| {
            all.iter()
                .flatten()
                .any(|own| own.absorbing_at(grid.centre_of(region.cell(n)).into()).next().is_some())
        };
        Ok(solid.into_par_iter().enumerate().map(|(n, is_solid)| (is_solid, absorbs(n))).collect())
    }

    /// The task that heats the solids with the power density that `read` gives for each of those cells.
    pub(crate) fn heat_solids(
        &self,
        read: impl Fn() -> Result<Vec<f64>> + Send + Sync + 'static,
    ) -> Task {
        let (solids, region, grid) =
            (self.levels.solids.all.clone(), self.region(), self.partition().grid);
        Task::host(move || {
            let densities = read()?;
            let lit = || densities.iter().enumerate().filter(|own| *own.1 != 0.0);
            let cells =
                || lit().map(|(n, &density)| (grid.centre_of(region.cell(n)).into(), density));
            lock(&solids).iter().flatten().try_for_each(|own| own.absorb(cells()))
        })
    }

    /// Gives the solid cells of a region the values of the solids that conduct a scalar, in one
    /// component of an array.
    pub(super) fn overlay_solids(
        &mut self,
        (number, which): (usize, SolidValue),
        region: &Region,
        (values, component): (&mut ArrayD<f64>, usize),
    ) -> Result<()> {
        let Some(solids) = self.solids(number) else { return Ok(()) };
        let (nodes, is_solid) = (solids.read(which)?, self.solid_in(region)?);
        let found = self.in_solid_cells(region, &is_solid, |point| solids.value_at(point, &nodes));
        let mut values = values.index_axis_mut(Axis(self.size().len()), component).reversed_axes();
        values.iter_mut().zip(found).for_each(|(value, found)| *value = found.unwrap_or(*value));
        Ok(())
    }

    /// What `find` gives at the centre of each solid cell of a region, with x varying fastest.
    fn in_solid_cells<T: Send>(
        &self,
        region: &Region,
        is_solid: &ArrayD<bool>,
        find: impl Fn(DVec3) -> Option<T> + Sync,
    ) -> Vec<Option<T>> {
        let (grid, cells) = (self.partition().grid, Vec::from_iter(is_solid.t().iter().copied()));
        let centre =
            |n| DVec3::from(grid.centre_of(region.cell(n))) / f64::from(1 << region.level());
        cells
            .into_par_iter()
            .enumerate()
            .map(|(n, is_solid)| is_solid.then(|| find(centre(n)))?)
            .collect()
    }

    fn solids(&self, number: usize) -> Option<Arc<Solids>> {
        lock(&self.levels.solids.all).get(number).cloned().flatten()
    }
}
