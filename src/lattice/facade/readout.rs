//! The methods of a lattice that read it: fields, totals, averages, probes and loads.

use ndarray::{Array2, ArrayD};

use super::Lattice;
use crate::device::Device;
use crate::error::{Result, require};
use crate::field::Field;
use crate::lattice::conduction::SolidValue;
use crate::lattice::geometry::Region;
use crate::lattice::measure::{
    self, DerivedField, Energy, Loads, OpeningMeans, OpeningProbe, Probe, TimeAverages,
    ViscosityRange, WallProbe, WallValue,
};
use crate::lattice::model::Scales;
use crate::lattice::partition::Gather;
use crate::lattice::step::{LevelView, TaskId};
use crate::schedule::{Schedule, Task};

impl Lattice {
    /// Density and velocity, indexed `[x, y, moment]` or `[x, y, z, moment]`. Moment 0 is the
    /// density. Solid cells have density 1 and no velocity.
    pub fn moments(&mut self) -> Result<ArrayD<f64>> {
        self.moments_in(&self.region())
    }

    /// The same for a region. Each rank may ask for a region of its own.
    pub fn moments_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        self.map_moments_in(region, self.size().len() + 1, |moments| moments)
    }

    /// Like `moments_in`, with the first `components` of what `map` makes of each cell's moments.
    /// That must be linear in them.
    pub(crate) fn map_moments_in(
        &mut self,
        region: &Region,
        components: usize,
        map: impl Fn([f64; 4]) -> [f64; 4] + Sync,
    ) -> Result<ArrayD<f64>> {
        sample(&self.levels.prepare()?, region, components, |view, part| {
            measure::moments_in(view, part, components, &map)
        })
    }

    /// A derived field in lattice units, indexed like the moments.
    pub fn derived_in(&mut self, field: DerivedField, region: &Region) -> Result<ArrayD<f64>> {
        let components = field.components(self.size().len());
        sample(&self.levels.prepare()?, region, components, |view, part| {
            measure::derived_in(view, field, part)
        })
    }

    /// The curl of the velocity, indexed like the moments. In two dimensions it has one component.
    pub fn vorticity_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        self.derived_in(DerivedField::Vorticity, region)
    }

    /// The Q-criterion, with one component. It is positive in a vortex, where rotation outweighs
    /// strain.
    pub fn q_criterion_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        self.derived_in(DerivedField::QCriterion, region)
    }

    /// The viscosity without any eddy viscosity, with one component. It is zero in solids.
    pub fn viscosity_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        sample(&self.levels.start()?, region, 1, measure::viscosity_in)
    }

    /// The range of that viscosity over the fluid.
    pub fn viscosity_range(&mut self) -> Result<ViscosityRange> {
        measure::viscosity_range(&self.levels.start()?)
    }

    /// Which cells are not fluid, indexed like the moments, with one component. Those that a body
    /// which moves now covers are among them.
    pub fn solid_in(&mut self, region: &Region) -> Result<ArrayD<bool>> {
        let has_motion = self.levels.coarsest().tasks().has_motion();
        let views = if has_motion { self.levels.start() } else { self.levels.prepare() }?;
        if views.len() == 1 && region.level() == 0 {
            region.require_inside(views[0].partition.grid.axes())?;
            return region.arrange(views[0].dimensions(), measure::solid_in(&views[0], region)?);
        }
        let solid = sample(&views, region, 1, |view, part| {
            Ok(measure::solid_in(view, part)?.into_iter().map(f64::from).collect())
        })?;
        Ok(solid.mapv(|own| own > 1.0 - 1e-9))
    }

    /// A scalar's values, indexed like the moments, with one component. Solid cells have its
    /// reference value, unless they conduct it.
    pub fn scalar_in(&mut self, name: &str, region: &Region) -> Result<ArrayD<f64>> {
        let number = self.first_block().scalar_index(name)?;
        let mut values = sample(&self.levels.start()?, region, 1, |view, part| {
            measure::scalar_in(view, number, part)
        })?;
        self.overlay_solids((number, SolidValue::Present), region, (&mut values, 0))
            .map(|()| values)
    }

    /// The density, the velocity and each scalar, as means over the grid. Solid cells count as
    /// being at rest in the velocity's mean, and are left out of the other means.
    pub fn means(&mut self) -> Result<Vec<f64>> {
        measure::means(&self.levels.start()?)
    }

    /// The kinetic energy and the enstrophy.
    pub fn energy(&mut self) -> Result<Energy> {
        measure::energy(&self.levels.prepare()?)
    }

    /// Allocates the averages over time, or empties them.
    pub fn reset_averages(&mut self) -> Result<()> {
        let mut all = self.averages.iter_mut().zip(self.levels.active());
        all.try_for_each(|(averages, level)| averages.reset(level.blocks()))
    }

    /// Queues adding the flow, as the steps queued so far will leave it, to the averages.
    pub fn accumulate(&mut self) -> Result<()> {
        let views = self.levels.start()?;
        self.averages.iter_mut().zip(&views).try_for_each(|(own, view)| own.accumulate(view))?;
        let mut solids = (0..views[0].step.scalars.len()).filter_map(|n| views[0].solids(n));
        solids.try_for_each(|own| own.accumulate(self.averages[0].count()))
    }

    /// How many states the averages hold.
    pub fn samples(&self) -> u64 {
        self.averages[0].count()
    }

    /// The means over time, indexed like the moments, with each scalar after the velocity.
    pub fn mean_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        self.average_in(region, TimeAverages::mean_in, SolidValue::Mean)
    }

    /// The root mean squares of the fluctuations about those means.
    pub fn rms_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        self.average_in(region, TimeAverages::rms_in, SolidValue::Rms(self.samples()))
    }

    fn average_in(
        &mut self,
        region: &Region,
        read: fn(&TimeAverages, Gather<'_>, &Region) -> Result<Vec<f64>>,
        in_solids: SolidValue,
    ) -> Result<ArrayD<f64>> {
        let (moments, scalars) = (1 + self.size().len(), self.scalar_names().len());
        let mut values =
            sample(&self.levels.prepare()?, region, moments + scalars, |view, part| {
                read(&self.averages[view.frame().depth], view.gather(), part)
            })?;
        (0..scalars).try_for_each(|n| {
            self.overlay_solids((n, in_solids), region, (&mut values, moments + n))
        })?;
        Ok(values)
    }

    /// Prepares to read the flow at points in lattice units, on faces and curved walls too.
    pub fn probe<P: AsRef<[f64]>>(&mut self, points: impl IntoIterator<Item = P>) -> Result<Probe> {
        Probe::new(&self.levels.prepare()?, points.into_iter())
    }

    /// A row for each point of a probe: the density, the velocity, and then each scalar. At the
    /// points that [`Probe::buried`] counts, a quantity that the solid does not prescribe is NaN.
    pub fn read(&mut self, probe: &Probe) -> Result<Array2<f64>> {
        probe.read(&self.levels.prepare()?)
    }

    /// Prepares to read the surface of a no-slip wall.
    pub fn wall_probe(&mut self, task: TaskId) -> Result<WallProbe> {
        WallProbe::new(&self.levels.prepare()?, task)
    }

    /// A row for each point of a wall's probe: the pressure, which is `(density - 1) / 3`, three
    /// components of the shear stress on the wall, and then each scalar's value and its flux into
    /// the fluid.
    pub fn read_wall(&mut self, probe: &WallProbe) -> Result<Array2<f64>> {
        probe.read(&self.levels.start()?)
    }

    /// Prepares to read an opening, or a face through which fluid passes.
    pub fn opening_probe(&mut self, task: TaskId) -> Result<OpeningProbe> {
        OpeningProbe::new(&self.levels.prepare()?, task)
    }

    /// The mean pressure and the mean scalars there. Its [load](Self::loads) has its flow rate.
    pub fn read_opening(&mut self, probe: &OpeningProbe) -> Result<OpeningMeans> {
        probe.read(&self.levels.start()?)
    }

    /// The pressure that the openings have in common, unless a face holds one. All densities that are
    /// read include it, but it does not compress the fluid.
    pub fn common_pressure(&self) -> Result<f64> {
        self.first_block().common_pressure()
    }

    /// For each point, the velocity along an axis that the wall which fills its cell prescribes
    /// there. There is none in a fluid cell, or where the formula is not finite.
    pub fn wall_velocity(
        &mut self,
        points: impl IntoIterator<Item = [f64; 3]>,
        axis: usize,
    ) -> Result<Vec<Option<WallValue>>> {
        require!(axis < 3, "an axis is 0, 1 or 2, not {axis}");
        Ok(measure::wall_velocity(&self.levels.prepare()?, points.into_iter(), axis))
    }

    /// The same for a scalar, where the wall prescribes its value.
    pub fn wall_scalar(
        &mut self,
        points: impl IntoIterator<Item = [f64; 3]>,
        name: &str,
    ) -> Result<Vec<Option<WallValue>>> {
        let number = self.first_block().scalar_index(name)?;
        Ok(measure::wall_scalar(&self.levels.prepare()?, points.into_iter(), number))
    }

    /// Waits for the queued steps, and measures the forces and fluxes of the next step at every
    /// boundary.
    pub fn loads(&mut self) -> Result<Loads> {
        Loads::measure(&self.levels.start()?, None)
    }

    /// The same, but complete only for these tasks, since it skips the levels that they do not meet.
    pub(crate) fn loads_on(&mut self, tasks: &[TaskId]) -> Result<Loads> {
        Loads::measure(&self.levels.start()?, Some(tasks))
    }

    /// Has the device keep the fluid's loads at as many of these later steps as it can, and returns the
    /// first of them that it cannot. [`Lattice::logged_loads`] must follow before the tasks change.
    pub(crate) fn log_loads(
        &mut self,
        mut steps: impl Iterator<Item = u64>,
    ) -> Result<Option<u64>> {
        if let Some(log) = &self.levels.prepare()?[0].step.fluid_boundaries.log {
            log.start(steps.by_ref().take(log.rows).collect())?;
        }
        Ok(steps.next())
    }

    /// Those of the steps that the flow has passed since, with their loads.
    pub(crate) fn logged_loads(&mut self) -> Result<Vec<(u64, Loads)>> {
        Loads::logged(&self.levels.prepare()?[0])
    }

    /// The share of a wall's speed that is normal to an obstacle's surface at a time, as a mean
    /// over the surface. A wall lets nothing through, so this should be near zero.
    pub fn wall_crossing(&mut self, task: TaskId, time: f64) -> Result<f64> {
        self.levels.coarsest().tasks().site(task)?;
        let views = self.levels.prepare()?;
        Ok(views.iter().map(|view| measure::wall_crossing(view, task, time)).fold(0.0, f64::max))
    }

    /// The size of a cell in wall units (y⁺), as a mean over an obstacle's surface or a no-slip
    /// face, if the fluid touches it. Without a wall model the shear is estimated from the speed in
    /// the nearest cells, so a large value is a lower bound. The viscous sublayer, which is about 5
    /// units thick, is then not resolved, and neither is the force.
    pub fn wall_units(&mut self, task: TaskId) -> Result<Option<f64>> {
        measure::wall_units(&self.levels.start()?, task)
    }

    /// The area of a wall on each level that runs.
    pub(crate) fn wall_areas(&mut self, task: TaskId) -> Result<Vec<f64>> {
        Ok(self.levels.prepare()?.iter().map(|view| measure::wall_area(view, task)).collect())
    }

    /// A scalar, an input, or one of `ux`, `uy`, `uz` and `p` if the fluid is
    /// [published](super::LatticeBuilder::publish), in SI. It follows the lattice from step to
    /// step.
    ///
    /// For a sparse lattice, or one in several blocks, it is a whole copy on the first device, which is brought up
    /// to date whenever this is called or [`Lattice::gather_fields`] runs.
    pub fn field(&mut self, name: &str, scales: &Scales) -> Result<Field> {
        self.field_on(&self.first_block().device.clone(), name, scales)
    }

    /// The same on any device.
    pub fn field_on(&mut self, device: &Device, name: &str, scales: &Scales) -> Result<Field> {
        self.require_uniform("a field that light reads lies on")?;
        self.shared_fields.field(&self.levels.start()?[0], device, name, scales)
    }

    /// The task that brings all whole copies of fields up to date. It waits for the queued steps.
    pub fn gather_fields(&self) -> Task {
        self.shared_fields.gather(self.partition().ranks())
    }

    /// An input as a field on a device, and the work that scatters what is written there to the
    /// blocks.
    pub(crate) fn input_on(
        &mut self,
        device: &Device,
        name: &str,
        scales: &Scales,
    ) -> Result<(Field, Schedule)> {
        self.require_uniform("a field that light writes lies on")?;
        self.shared_fields.input(&self.levels.start()?[0], device, name, scales)
    }
}

/// Reads a field from all levels, and indexes it by the axes and then by its components.
fn sample(
    levels: &[LevelView<'_>],
    region: &Region,
    components: usize,
    read: impl Fn(&LevelView<'_>, &Region) -> Result<Vec<f64>>,
) -> Result<ArrayD<f64>> {
    let values =
        measure::sample_levels(levels, region, components, &|n, part| read(&levels[n], part))?;
    region.arrange(levels[0].dimensions(), values)
}
