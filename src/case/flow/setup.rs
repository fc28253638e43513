//! Makes the lattice of a case, and says what it comes to.

use rayon::prelude::*;

use super::run::Prepared;
use super::{Flow, Obstacle};
use crate::case::report::Report;
use crate::case::values::demand;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::lattice::{Boundary, Cells, Site};
use crate::mesh::{Hole, Mesh, Shape};
use crate::text::figure;

impl Flow {
    pub fn prepare(&self, device: &Device, report: &mut Report<'_>) -> Result<Prepared<'_>> {
        let grid = &self.grid;
        let mut lattice =
            self.place.blame(self.builder().build(device)).map_err(|error| match error {
                Error::Memory(cause) => Error::Memory(format!("{}: {cause}", self.place)),
                other => other,
            })?;
        self.place.blame(lattice.schedule(self.bulk(), Site::Bulk))?;
        for (side, boundary) in
            self.sides.iter().filter_map(|side| Some((side, side.boundary(grid)?)))
        {
            side.place.blame(lattice.schedule(boundary, side.face))?;
        }
        self.describe(report);

        // Where bodies overlap, the first has the cells.
        let (mut taken, mut body_cells) = (Cells::default(), Vec::new());
        for obstacle in &self.obstacles {
            let cells = obstacle.place.blame(self.cells_of(obstacle, report))?.without(&taken);
            report.fact(&format!("body {}", obstacle.name), format_args!("{} cells", cells.len()));
            if cells.is_empty() {
                report.warn(format_args!(
                    "{}: it covers no cell of its own, so the flow does not see it; check its place and unit, or use smaller cells",
                    obstacle.place
                ));
            }
            taken = Cells::union([&taken, &cells]);
            body_cells.push(cells.len());
            lattice.schedule(Boundary::wall(), cells)?;
        }
        demand!(
            self,
            taken.len() < lattice.cell_count(),
            "the bodies fill the whole domain; check their units"
        );

        if let Some((place, velocity, pressure)) = &self.initial {
            place.blame(lattice.initialize(|at| {
                (
                    1.0 + 3.0 * pressure.evaluate(at, 0.0),
                    [0, 1, 2].map(|k| velocity.get(k).map_or(0.0, |u| u.evaluate(at, 0.0))),
                )
            }))?;
        }
        let mut face_cells = Vec::new();
        for side in &self.sides {
            let cells = self.place.blame(lattice.cells_on(side.face))?;
            report.fact(side.face.name(), format_args!("{}, {cells} cells", side.kind));
            if cells == 0 && matches!(side.kind, "velocity" | "pressure") {
                report.warn(format_args!(
                    "{}: bodies cover all of this face, so nothing passes through it",
                    side.place
                ));
            }
            face_cells.push(cells);
        }
        let probes = self
            .probes
            .iter()
            .map(|line| line.attach(&mut lattice, grid, report))
            .collect::<Result<_>>()?;
        self.advise(report);
        Ok(Prepared { flow: self, lattice, probes, body_cells, face_cells })
    }

    fn cells_of(&self, obstacle: &Obstacle, report: &mut Report<'_>) -> Result<Cells> {
        // Open parts may close each other, as the two halves of a tube do.
        let (open, mut shapes): (Vec<Shape>, Vec<Shape>) =
            obstacle.parts.iter().cloned().partition(|shape| !shape.is_closed());
        if !open.is_empty() {
            let meshes = open.iter().map(|shape| shape.to_mesh(3)).collect::<Result<Vec<_>>>()?;
            let corners = meshes.iter().flat_map(|mesh| {
                (0..mesh.triangles().len()).map(|t| mesh.corners(t).map(Into::into))
            });
            let joined = Mesh::from_triangles(corners)?;
            let holes = joined.holes();
            if !holes.is_empty() {
                report.warn(format_args!(
                    "{}: its mesh is open, and was capped for the flow: {} (in metres)",
                    obstacle.place,
                    Hole::list(&holes)
                ));
            }
            shapes.push(joined.capped().into());
        }
        let placed = obstacle
            .placements
            .par_iter()
            .flat_map_iter(|place| shapes.iter().map(move |shape| shape.transformed(place)));
        let cells = placed.map(|shape| {
            Cells::inside(&self.grid.scales.shape_to_lattice(&shape)?, &self.grid.size)
        });
        Ok(Cells::union(&cells.collect::<Result<Vec<_>>>()?))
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

    fn describe(&self, report: &mut Report<'_>) {
        let Self { grid, descriptor, collision, precision, storage, .. } = self;
        let size: Vec<String> = grid.size.iter().map(usize::to_string).collect();
        let (size, cell, name) = (size.join(" x "), figure(grid.scales.cell()), descriptor.name());
        report.fact(
            "grid",
            format_args!("{size} cells of {cell} m; {name}, {collision}, {precision}, {storage}"),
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
