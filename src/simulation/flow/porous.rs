//! A porous sample: its sealed pores, its porosity and its permeability.

use std::ops::Range;

use glam::DVec3;
use serde_json::Value as Json;

use super::state::FlowState;
use crate::Formula;
use crate::error::Result;
use crate::lattice::{Cells, Loads, Obstacle};
use crate::setup::flow::{FaceSetup, FlowSetup};
use crate::simulation::log::Log;
use crate::text::{figure, significant};

const DARCY: f64 = 9.869_233e-13;
/// Above this Reynolds number on the root of the permeability, inertia lowers the flow by about a
/// percent (Ward, J. Hydraul. Div. 90, 1, 1964).
const CREEPING: f64 = 0.02;

fn has_image(flow: &FlowSetup) -> bool {
    flow.bodies.iter().any(|body| !body.voxels.is_empty())
}

fn can_drive(face: &FaceSetup) -> bool {
    face.kind.is_open() || !face.velocity.is_empty()
}

/// Makes the pores of an image solid that no flow reaches, and returns the number of their cells.
/// They stay where something else may act in them, and where finer cells might open them.
pub(super) fn fill_sealed_pores(
    flow: &FlowSetup,
    obstacles: &mut [Obstacle],
    log: &mut Log<'_>,
) -> Result<usize> {
    let is_plain = flow.scalars.is_empty()
        && flow.kernels.is_empty()
        && flow.grid.finest == 0
        && flow.bodies.iter().all(|own| own.is_at_rest());
    let Some(body) = flow.bodies.iter().position(|own| is_plain && !own.voxels.is_empty()) else {
        return Ok(0);
    };
    let size = &flow.grid.size;
    let faces = Vec::from_iter(flow.faces.iter().filter(|own| can_drive(own)).map(|own| own.face));
    let is_open = |cell: [usize; 3]| {
        let centre = [0, 1, 2].map(|k| size.get(k).map_or(0.0, |_| cell[k] as f64 + 0.5));
        faces.iter().any(|face| {
            cell[face.axis()] == if face.is_upper() { size[face.axis()] - 1 } else { 0 }
        }) || flow.openings.iter().any(|own| own.site.is_near(centre))
    };
    let (location, periodic) = (&flow.bodies[body].location, flow.periodic_axes());
    let Some(sealed) = location.wrap(Cells::sealed_pores(obstacles, size, periodic, is_open))?
    else {
        if periodic[..size.len()].contains(&true) {
            log.warn(format_args!("{location}: no pore leads through it, so nothing can flow; check `solid`, or `mirror` it so that its two ends match"));
        }
        return Ok(0);
    };
    let count = sealed.len();
    log.fact("sealed pores", format_args!("{count} cells, which count as solid"));
    obstacles[body] = obstacles[body].clone().filling(sealed);
    Ok(count)
}

/// The layers across an axis that the sample takes up. Beside an image there may be open fluid.
fn sample_layers(flow: &FlowSetup, axis: usize) -> Range<f64> {
    let (grid, whole) = (&flow.grid, 0.0..flow.grid.size[axis] as f64);
    let along = |point: [f64; 3]| {
        grid.scales.point_to_lattice(point)[axis].round().clamp(whole.start, whole.end)
    };
    let ends = flow
        .bodies
        .iter()
        .filter(|_| has_image(flow))
        .map(|own| along(own.bounds.min)..along(own.bounds.max));
    ends.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .filter(|own| !own.is_empty())
        .unwrap_or(whole)
}

/// Warns if a periodic face cuts through an image, whose two sides then do not match.
fn review_fit(flow: &FlowSetup, log: &mut Log<'_>) {
    for body in flow.bodies.iter().filter(|own| !own.voxels.is_empty()) {
        let [min, max] =
            [body.bounds.min, body.bounds.max].map(|own| flow.grid.scales.point_to_lattice(own));
        let mut axes = flow
            .grid
            .size
            .iter()
            .enumerate()
            .filter(|own| flow.periodic_axes()[own.0] && *own.1 > 1);
        if let Some((k, _)) = axes.find(|&(k, &cells)| min[k] < -0.5 || max[k] > cells as f64 + 0.5)
        {
            log.warn(format_args!(
                "{}: a periodic face cuts through it along {}, so its pores do not match there and the permeability is too low; make the domain as long as the image",
                body.location,
                ["x", "y", "z"][k]
            ));
        }
    }
}

impl FlowState {
    /// Adds the porosity and the permeability to the summary, if the flow is of that kind.
    pub(super) fn summarize_sample(
        &mut self,
        loads: &Loads,
        mean_velocity: &[f64],
        summary: &mut Json,
        log: &mut Log<'_>,
    ) -> Result<()> {
        let flow = self.setup.clone();
        let driven = self.driving(loads, mean_velocity)?;
        if driven.is_none() && !has_image(&flow) {
            return Ok(());
        }
        let share_along = |axis: usize| {
            let layers = sample_layers(&flow, axis);
            (layers.end - layers.start) / flow.grid.size[axis] as f64
        };
        let share = match driven {
            Some((direction, ..)) if direction.abs().max_element() == 1.0 => {
                share_along(direction.abs().max_position())
            }
            Some(_) => 1.0,
            None => (0..flow.grid.dimensions()).map(share_along).product(),
        };
        let solid = self
            .tasks
            .bodies
            .iter()
            .map(|&task| self.lattice.cells_of(task))
            .sum::<Result<usize>>()?;
        let cells = share * self.lattice.cell_count() as f64;
        let [porosity, connected] =
            [solid - self.sealed_cells, solid].map(|own| 1.0 - own as f64 / cells);
        (summary["porosity"], summary["connected_porosity"]) = (porosity.into(), connected.into());
        let Some((_, speed, gradient)) = driven.filter(|_| flow.varying_viscosity.is_none()) else {
            log.fact("porosity", figure(porosity));
            return Ok(());
        };
        review_fit(&flow, log);
        let permeability = flow.viscosity * speed * share / gradient;
        summary["permeability"] = permeability.into();
        let [value, darcies] = [permeability, permeability / DARCY].map(figure);
        log.fact(
            "permeability",
            format_args!("{value} m² or {darcies} D, at a porosity of {}", figure(porosity)),
        );
        let reynolds = speed * permeability.sqrt() / flow.viscosity;
        if has_image(&flow) && reynolds > CREEPING {
            log.warn(format_args!(
                "the Reynolds number on the root of the permeability is {}, so inertia lowers it below Darcy's; drive the flow {} times more weakly",
                significant(reynolds, 2),
                significant(2.0 * reynolds / CREEPING, 1)
            ));
        }
        Ok(())
    }

    /// The direction, the superficial speed and the mean kinematic pressure gradient over the domain,
    /// if either a uniform force or two opposite faces drive the fluid past bodies at rest.
    fn driving(
        &mut self,
        loads: &Loads,
        mean_velocity: &[f64],
    ) -> Result<Option<(DVec3, f64, f64)>> {
        let (flow, grid) = (&self.setup, &self.setup.grid);
        let vector =
            |all: &[f64]| DVec3::from([0, 1, 2].map(|k| all.get(k).copied().unwrap_or(0.0)));
        let force = flow.acceleration.iter().map(Formula::constant).collect::<Option<Vec<_>>>();
        let is_plain = !flow.bodies.is_empty()
            && flow.openings.is_empty()
            && flow.bodies.iter().all(|own| own.is_at_rest())
            && flow.scalars.iter().all(|own| own.buoyancy.is_none());
        let Some(force) = force.filter(|_| is_plain).map(|own| vector(&own)) else {
            return Ok(None);
        };
        let driven =
            Vec::from_iter(flow.faces.iter().zip(&self.tasks.faces).filter(|own| can_drive(own.0)));
        Ok(match (force.try_normalize(), &driven[..]) {
            (Some(direction), []) => {
                Some((direction, vector(mean_velocity).dot(direction), force.length()))
            }
            (None, &[(low, &Some(first)), (high, &Some(second))])
                if low.face.opposite() == high.face
                    && low.passes_fluid()
                    && high.passes_fluid()
                    && (has_image(flow) || low.pressure.is_some() && high.pressure.is_some()) =>
            {
                let mut pressure = |task| {
                    self.lattice.opening_probe(task).and_then(|own| self.lattice.read_opening(&own))
                };
                let (drop, axis) =
                    (pressure(first)?.pressure - pressure(second)?.pressure, low.face.axis());
                let (length, inflow) = (
                    grid.size[axis] as f64,
                    (loads.on(first)?.inflow - loads.on(second)?.inflow) / 2.0,
                );
                let speed =
                    inflow * length / self.lattice.cell_count() as f64 * grid.scales.speed();
                let gradient = drop.abs() / length * grid.scales.acceleration();
                (gradient > 0.0).then_some((DVec3::AXES[axis], speed * drop.signum(), gradient))
            }
            _ => None,
        })
    }
}
