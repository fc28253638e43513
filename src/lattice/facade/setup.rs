//! The methods of a lattice that set it up: its tasks, its initial state, tracers and users'
//! kernels.

use ndarray::ArrayViewD;

use super::Lattice;
use crate::Formula;
use crate::device::Source;
use crate::error::{Result, require};
use crate::lattice::geometry::{self, CellMap, Cells, Face, Obstacle, Site};
use crate::lattice::model::Viscosity;
use crate::lattice::step::{BoundaryFault, Rule, TaskId, launch_on_cells};
use crate::lattice::tracers::{Release, Tracers};
use crate::schedule::{Launch, Schedule};

impl Lattice {
    /// Adds a task to every step from now on. No two tasks may share a face or a listed cell.
    /// Obstacles may overlap anything, and a solid cell belongs to the first obstacle that covers
    /// it.
    pub fn schedule(&mut self, rule: impl Into<Rule>, site: impl Into<Site>) -> Result<TaskId> {
        self.levels.schedule(rule.into(), site.into())
    }

    /// Gives a task other parameters. Numbers are kernel arguments, so new ones need no new sweep
    /// to be compiled. The cells are classified again only if a boundary is replaced by one of
    /// another kind.
    pub fn replace(&mut self, task: TaskId, rule: impl Into<Rule>) -> Result<()> {
        self.levels.replace(task, rule.into())
    }

    /// Sets the body force per mass on all the fluid, as formulas of position, time and the
    /// scalars.
    pub fn set_acceleration<F: Into<Formula>>(
        &mut self,
        acceleration: impl IntoIterator<Item = F>,
    ) -> Result<()> {
        self.levels.set_acceleration(&Vec::from_iter(acceleration.into_iter().map(Into::into)))
    }

    /// Lets the viscosity of all the fluid vary, or with `None` gives it that of its collisions
    /// again. The rule of curved walls is still chosen for a collision's relaxation time, so give
    /// that the value which you expect at the walls.
    pub fn set_viscosity(&mut self, viscosity: impl Into<Option<Viscosity>>) -> Result<()> {
        self.levels.set_viscosity(viscosity.into().as_ref())
    }

    /// Prepares the next step, and returns a boundary whose formula is not finite, if there is one.
    /// Every other call that needs the step reports that as an error.
    pub fn boundary_fault(&mut self) -> Result<Option<BoundaryFault>> {
        self.levels.boundary_fault()
    }

    /// The number of cells that a boundary makes solid, or for a face the number of fluid cells
    /// that touch it. Finer cells count by their size.
    pub fn cells_of(&mut self, task: TaskId) -> Result<usize> {
        match self.levels.coarsest().tasks().site(task)?.face() {
            Some(face) => self.cells_on(face),
            None => self.count_cells(self.size().len(), |map| map.solid_cells_of(task.0)),
        }
    }

    /// The number of fluid cells that touch a face.
    pub fn cells_on(&mut self, face: Face) -> Result<usize> {
        self.count_cells(self.size().len() - 1, |map| map.cells_on(face))
    }

    /// The volume or the area of some cells of each level, in whole cells of the coarsest.
    fn count_cells(
        &mut self,
        dimensions: usize,
        count: impl Fn(&CellMap) -> usize,
    ) -> Result<usize> {
        let views = self.levels.prepare()?;
        let measures =
            views.iter().map(|own| count(own.map()) as f64 * own.frame().measure(dimensions));
        Ok(measures.sum::<f64>().ceil() as usize)
    }

    /// The middle of each cell's side on a face, where no obstacle covers it. This evaluates no
    /// formula, so it can be used to check one before it is scheduled.
    pub fn wetted_points(&self, face: Face) -> Vec<[f64; 3]> {
        self.levels.coarsest().tasks().wetted_points(face)
    }

    /// Checks obstacles against a periodic axis. For each, it gives a face across `axis` that cuts
    /// off a part of it which no obstacle continues at the opposite face, if there is such a face.
    pub fn cut_off(&self, obstacles: &[Obstacle], axis: usize) -> Result<Vec<Option<Face>>> {
        geometry::cut_off(self.partition().grid, obstacles, axis)
    }

    /// Sets every cell to the equilibrium of the density and the velocity that `state` gives for
    /// its centre. In two dimensions z is 0, and the third component of the velocity must be 0 too.
    pub fn initialize(&mut self, state: impl Fn([f64; 3]) -> (f64, [f64; 3]) + Sync) -> Result<()> {
        self.levels.coarsest().blocks().iter().try_for_each(|block| block.outlets.clear())?;
        self.levels.set_equilibrium(|at| state(at.into()))
    }

    /// Sets every cell to the equilibrium of moments in the form that [`Lattice::moments`] returns.
    /// Finer cells take those of the coarsest cell in which they lie. The outlets keep their state.
    pub fn set_moments(&mut self, moments: ArrayViewD<'_, f64>) -> Result<()> {
        let dimensions = self.size().len();
        let shape = [self.size(), &[dimensions + 1]].concat();
        require!(
            moments.shape() == shape,
            "the moments have the shape {:?}, not {shape:?}",
            moments.shape()
        );
        let common = 3.0 * self.common_pressure()?;
        self.levels.set_equilibrium(|at| {
            let [x, y, z] = at.as_usizevec3().into();
            let moment =
                |n| if dimensions == 2 { moments[[x, y, n]] } else { moments[[x, y, z, n]] };
            (moment(0) - common, [1, 2, 3].map(|n| if n <= dimensions { moment(n) } else { 0.0 }))
        })
    }

    /// Gives a scalar the value that `value` returns for the centre of each cell, also in the solids
    /// that conduct it.
    pub fn initialize_scalar(
        &mut self,
        name: &str,
        value: impl Fn([f64; 3]) -> f64 + Sync,
    ) -> Result<()> {
        self.levels.set_scalar(name, |at| value(at.into()))
    }

    /// Adds tracers. Call it after the boundaries are scheduled. The fluid must be
    /// [published](super::LatticeBuilder::publish).
    pub fn release(&mut self, release: &Release) -> Result<Tracers> {
        self.require_uniform("tracers move through")?;
        require!(
            !self.levels.coarsest().tasks().has_motion(),
            "tracers know only the solids at rest, so no body may move"
        );
        let (tracers, moves) = Tracers::new(&self.levels.prepare()?[0], release)?;
        self.after_each_step(moves);
        self.tracers.push(tracers.clone());
        Ok(tracers)
    }

    /// A launch of your own kernel, with a work-item for each of these cells. Its parameters start
    /// with `CELL_PARAMETERS`, which are already bound. Pass its other arguments, and hand the task
    /// to [`Lattice::after_each_step`]. `docs/kernels.md` describes what it sees of the cells.
    pub fn launch(&mut self, source: &Source, kernel: &str, cells: &Cells) -> Result<Launch> {
        require!(
            self.cluster().devices().len() == 1,
            "the lattice is on several devices; use `launches`"
        );
        Ok(self.launches(source, kernel, cells)?.remove(0))
    }

    /// The same for each device of the lattice's [`Cluster`](crate::cluster::Cluster).
    pub fn launches(
        &mut self,
        source: &Source,
        kernel: &str,
        cells: &Cells,
    ) -> Result<Vec<Launch>> {
        require!(
            self.level_count() == 1,
            "the lattice is refined; use `launches_on` for each level"
        );
        self.launches_on(0, source, kernel, cells)
    }

    /// The same on one level of a refined lattice. The kernel sees the units of that level, and the
    /// cells count from the corner of [its box](super::GridLevel). Hand the tasks to
    /// [`Lattice::after_each_step_on`].
    pub fn launches_on(
        &mut self,
        level: usize,
        source: &Source,
        kernel: &str,
        cells: &Cells,
    ) -> Result<Vec<Launch>> {
        let level = self.levels.level_mut(level)?;
        cells.require_inside(level.partition().grid)?;
        require!(u32::try_from(cells.len()).is_ok(), "a kernel needs fewer than 2^32 cells");
        // The kernel reads the flags, which preparing sets.
        level.prepare()?;
        level.expect_user_kernels();
        level.blocks().iter().map(|block| launch_on_cells(block, source, kernel, cells)).collect()
    }

    /// Adds work to every step from now on, after its collisions and in the order of these calls.
    pub fn after_each_step(&mut self, work: impl Into<Schedule>) {
        self.levels.after_each_step(work.into());
    }

    /// The same for the steps of one level, which follows them while it runs.
    pub fn after_each_step_on(&mut self, level: usize, work: impl Into<Schedule>) -> Result<()> {
        self.levels.level_mut(level).map(|own| own.after_each_step(work.into()))
    }
}
