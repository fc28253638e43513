//! Makes the lattice of a case, and says what it comes to.

use super::run::Prepared;
use super::{Flow, Resumed};
use crate::case::report::Report;
use crate::case::values::demand;
use crate::cluster::Cluster;
use crate::error::{Error, Result};
use crate::lattice::{Boundary, Lattice, Precision, Site, Storage, TaskId};
use crate::text::figure;

/// The facets of a round mesh that spins point this far from their motion at most.
const MOST_CROSSING: f64 = 0.15;

/// The tasks of the faces that have one, and of the bodies.
pub(super) struct Tasks {
    pub faces: Vec<Option<TaskId>>,
    pub bodies: Vec<TaskId>,
}

impl Flow {
    /// Light that uses its fields has to see it.
    pub fn prepare(
        &self,
        (cluster, shares): (&Cluster, &[f64]),
        resumed: Option<Resumed>,
        is_seen: bool,
        report: &mut Report<'_>,
    ) -> Result<Prepared<'_>> {
        let grid = &self.grid;
        let locate = |error: Error| error.within(&self.place);
        let builder = self.builder(&grid.size, is_seen).shares(shares);
        let storage = resumed.as_ref().map(|resumed| resumed.checkpoint.storage()).or(self.storage);
        // Moments in f16 are too noisy to be found steady.
        let needs_quiet = self.precision == Precision::F16 && self.stop.steady.is_some();
        let allows_moments = self.bulk().is_regularized() && !needs_quiet;
        let storage = storage
            .map_or_else(|| builder.fastest_allowed(allows_moments, cluster.clone()), Ok)
            .map_err(locate)?;
        let mut lattice =
            cluster.ranks().agree(builder.storage(storage).build(cluster).map_err(locate))?;
        if self.averaging.is_some() {
            lattice.reset_averages().map_err(locate)?;
        }
        lattice.schedule(self.bulk(), Site::Bulk).map_err(locate)?;
        if !self.acceleration.is_empty() {
            let unit = grid.scales.acceleration();
            let acceleration =
                self.acceleration.iter().map(|a| grid.scales.formula_to_lattice(a, unit));
            lattice.set_acceleration(acceleration).map_err(locate)?;
        }
        self.describe(storage, report);
        if lattice.block_count() > 1 {
            let axis = ["y", "z"][grid.dimensions() - 2];
            report.fact("blocks", format_args!("{}, cut across {axis}", lattice.block_count()));
        }

        let (tasks, wetted) = self.schedule_boundaries(&mut lattice, report)?;
        let tracers = self
            .dosimetry
            .as_ref()
            .map(|own| own.place.blame(lattice.release(&own.release)))
            .transpose()?;
        match &resumed {
            Some(resumed) => {
                lattice.restore(&resumed.checkpoint).map_err(locate)?;
                let (steps, time) = (lattice.steps(), figure(grid.time(lattice.steps())));
                report.fact(
                    "resumed",
                    format_args!("at step {steps}, t = {time} s, with the checkpoint's storage"),
                );
                for name in &resumed.lost {
                    report.warn(format_args!(
                        "{name} is not beside the checkpoint, so its rows and their statistics start anew at t = {time} s"
                    ));
                }
            }
            None => self.initialize(&mut lattice)?,
        }
        let gap = self.survey(&mut lattice, &tasks, report)?;
        self.kernels.iter().try_for_each(|kernel| kernel.schedule(&mut lattice, report))?;
        let probes = self.probes.iter().map(|line| line.attach(&mut lattice, grid, report));
        let probes = probes.collect::<Result<_>>()?;
        self.advise(storage, &wetted, report);
        self.advise_on_walls(gap, report);
        self.advise_on_sound(&self.forcings(&wetted), gap * grid.scales.cell(), report);
        Ok(Prepared {
            flow: self,
            lattice,
            storage,
            tasks,
            gap,
            probes,
            tracers,
            resumed: resumed.map(|r| r.notes),
        })
    }

    /// Returns the points of each face that the fluid touches too, in metres.
    fn schedule_boundaries(
        &self,
        lattice: &mut Lattice,
        report: &mut Report<'_>,
    ) -> Result<(Tasks, Vec<Vec<[f64; 3]>>)> {
        let (grid, mut obstacles) = (&self.grid, Vec::new());
        let mut tasks = Tasks { faces: Vec::new(), bodies: Vec::new() };
        // Faces come first among the tasks, though what they hold is known only after the bodies.
        for side in &self.sides {
            let task =
                (side.kind != "periodic").then(|| lattice.schedule(Boundary::wall(), side.face));
            tasks.faces.push(task.transpose()?);
        }
        for solid in &self.obstacles {
            let obstacle =
                solid.place.blame(solid.obstacle(grid, report))?.staircase(self.staircase);
            tasks
                .bodies
                .push(solid.place.blame(lattice.schedule(solid.boundary(grid), obstacle.clone()))?);
            obstacles.push(obstacle);
        }
        let mut wetted = Vec::new();
        for (side, task) in self.sides.iter().zip(&tasks.faces) {
            let points =
                side.formulas().next().map_or(Vec::new(), |_| lattice.wetted_points(side.face));
            let points: Vec<_> = points.into_iter().map(|at| grid.scales.point_to_si(at)).collect();
            side.check(grid, &side.events(grid, &points, self.stop.last_step()))?;
            if let Some((task, boundary)) = task.zip(side.boundary(grid, &self.scalars, &points)) {
                side.place.blame(lattice.replace(task, boundary))?;
            }
            wetted.push(points);
        }
        for axis in (0..grid.dimensions()).filter(|&k| self.sides[2 * k].kind == "periodic") {
            let faces = self.obstacles.iter().zip(lattice.cut_off(&obstacles, axis)?);
            for (solid, face) in faces.filter_map(|(solid, face)| Some((solid, face?))) {
                report.warn(format_args!(
                    "{}: the periodic face {face} cuts off a part of it that does not come back at {}; give it `periodic = true`, or make the two cuts alike",
                    solid.place,
                    face.opposite()
                ));
            }
        }
        Ok((tasks, wetted))
    }

    fn initialize(&self, lattice: &mut Lattice) -> Result<()> {
        if let Some((place, velocity, pressure)) = &self.initial {
            place.blame(lattice.initialize(|at| {
                let velocity =
                    [0, 1, 2].map(|k| velocity.get(k).map_or(0.0, |u| u.evaluate(at, 0.0)));
                (1.0 + 3.0 * pressure.evaluate(at, 0.0), velocity)
            }))?;
        }
        for species in self.scalars.iter().filter(|species| species.initial.constant().is_none()) {
            let value = |at| species.initial.evaluate(self.grid.scales.point_to_si(at), 0.0);
            species.place.blame(lattice.initialize_scalar(&species.name, value))?;
        }
        Ok(())
    }

    /// Says how many cells each boundary has, and warns of those that the flow will not meet. Returns
    /// the mean gap between no-slip walls in cells: twice the fluid's volume over their area.
    fn survey(&self, lattice: &mut Lattice, tasks: &Tasks, report: &mut Report<'_>) -> Result<f64> {
        let blame = |error: Error| {
            let told = error.to_string();
            let mut bodies = self.obstacles.iter().zip(&tasks.bodies);
            match bodies.find_map(|(solid, task)| {
                Some((solid, told.split_once(&format!("the boundary of {task} "))?))
            }) {
                Some((solid, (_, cause))) => solid.place.fault(format_args!("a formula {cause}")),
                None => error.within(&self.place),
            }
        };
        let (loads, mut solid_cells) = (lattice.loads().map_err(blame)?, 0);
        for (solid, &task) in self.obstacles.iter().zip(&tasks.bodies) {
            let cells = lattice.cells_of(task)?;
            report.fact(&format!("body {}", solid.name), format_args!("{cells} cells"));
            solid_cells += cells;
            demand!(
                self,
                solid_cells < lattice.cell_count(),
                "the bodies fill the whole domain; check their units"
            );
            let crossing = [0.5, 1e3, 1e6].map(|time| lattice.wall_crossing(task, time));
            if crossing
                .into_iter()
                .collect::<Result<Vec<_>>>()?
                .iter()
                .any(|&share| share > MOST_CROSSING)
            {
                report.warn(format_args!(
                    "{}: its surface moves through itself, which a body that stays in place cannot do; no fluid enters there. For blowing, use a `velocity` face",
                    solid.place
                ));
            }
            if loads.on(task)?.area == 0.0 && !solid.is_optical {
                report.warn(format_args!(
                    "{}: no part of it lies between two cells of fluid, so the flow does not see it; check its place and unit, or use smaller cells",
                    solid.place
                ));
            }
        }
        for side in &self.sides {
            let cells = lattice.cells_on(side.face)?;
            report.fact(side.face.name(), format_args!("{}, {cells} cells", side.kind));
            if cells == 0 && side.is_open() {
                report.warn(format_args!(
                    "{}: bodies cover all of this face, so nothing passes through it",
                    side.place
                ));
            }
        }
        let faces = self.sides.iter().zip(&tasks.faces).filter(|entry| entry.0.kind == "wall");
        let walls = faces.filter_map(|entry| *entry.1).chain(tasks.bodies.iter().copied());
        let area = walls.map(|task| Ok(loads.on(task)?.area)).sum::<Result<f64>>()?;
        Ok(2.0 * (lattice.cell_count() - solid_cells) as f64 / area.abs())
    }

    /// The Reynolds number on the first body's width across the main flow, or else on the domain's
    /// shortest side, and that length.
    pub(super) fn reynolds(&self) -> (f64, f64) {
        let dimensions = self.grid.dimensions();
        let stream = self
            .sides
            .iter()
            .find(|side| side.kind == "velocity")
            .map_or(0, |side| side.face.axis());
        let shortest = self
            .grid
            .size
            .iter()
            .min()
            .map_or(0.0, |&cells| cells as f64 * self.grid.scales.cell());
        let width = self.obstacles.first().map(|body| {
            let sizes = body.parts.iter().map(|part| part.bounds().size());
            sizes
                .flat_map(|size| (0..dimensions).filter(|&k| k != stream).map(move |k| size[k]))
                .fold(0.0, f64::max)
        });
        let length = width.filter(|&width| width < shortest).unwrap_or(shortest);
        (self.speed * length / self.viscosity, length)
    }

    fn describe(&self, storage: Storage, report: &mut Report<'_>) {
        let Self { grid, descriptor, collision, precision, .. } = self;
        let subgrid =
            self.smagorinsky.map_or(String::new(), |c| format!(" with Smagorinsky's {c}"));
        let size: Vec<String> = grid.size.iter().map(usize::to_string).collect();
        let (size, cell, name) = (size.join(" x "), figure(grid.scales.cell()), descriptor.name());
        report.fact(
            "grid",
            format_args!(
                "{size} cells of {cell} m; {name}, {collision}{subgrid}, {precision}, {storage}"
            ),
        );
        let steps = self
            .stop
            .last_step()
            .map_or("until steady".to_owned(), |last| format!("up to {last} steps"));
        report.fact("time step", format_args!("{} s, {steps}", figure(grid.scales.time_step())));
        report.fact("relaxation time", crate::text::significant(self.relaxation_time(), 6));
        let ((reynolds, length), speed) = (self.reynolds(), figure(self.speed));
        report.fact(
            "Reynolds number",
            format_args!("{} at {speed} m/s over {} m", figure(reynolds), figure(length)),
        );
        report.fact("Mach number", format_args!("{} on the lattice", figure(self.mach)));
    }
}
