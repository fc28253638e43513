//! Checks of a wall: whether it moves through itself, and how well its boundary layer is resolved.

use bytemuck::Zeroable;
use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::moments::CellList;
use super::wall_states::wall_states;
use crate::error::Result;
use crate::lattice::boundary::WallState;
use crate::lattice::geometry::{CellContent, CellMap, Face, Patch};
use crate::lattice::partition::ExactSum;
use crate::lattice::step::{LevelView, TaskId};

/// A wall is sampled at up to about this many places.
const SAMPLES: usize = 4096;
/// A link samples the shear if the cosine between it and the normal is at least this. One of the
/// three axes always has 1 / √3.
const LEAST_COSINE: f64 = 0.57;

/// The share of a wall's speed that is normal to an obstacle's surface, as a mean over it.
pub fn wall_crossing(view: &LevelView<'_>, task: TaskId, time: f64) -> f64 {
    let (map, mut across, mut all) = (view.map(), 0.0, f64::MIN_POSITIVE);
    let time = time * view.frame().ratio();
    for cut in map.cuts.iter().step_by((map.cuts.count() / SAMPLES) | 1) {
        let (patch, cell) = (cut.boundary as usize, cut.cell.as_ivec3());
        if map.patches[patch].task == task.0 && matches!(map.find(cell), CellContent::Fluid(_)) {
            let at = map.grid.centre(cell)
                + f64::from(cut.fraction) * DVec3::from(cut.step.map(f64::from));
            let velocity = view.step.boundaries[patch].values.velocity_at(at, time);
            across += velocity.dot(cut.normal.as_dvec3()).abs();
            all += velocity.length();
        }
    }
    across / all
}

/// A fluid cell from whose speed the wall shear stress is estimated.
struct ShearSample {
    cell: IVec3,
    /// The distance from the wall, along its normal.
    distance: f64,
    normal: DVec3,
    wall_velocity: DVec3,
}

/// The size of a cell in wall units (y⁺), as a mean over the area of a task's wall.
pub fn wall_units(levels: &[LevelView<'_>], task: TaskId) -> Result<Option<f64>> {
    let (face, mut parts) = (levels[0].tasks.site(task)?.face(), Vec::new());
    for view in levels {
        let area = wall_area(view, task).max(view.frame().measure(view.dimensions() - 1));
        parts.extend(level_units(view, task, face)?.map(|units| (units, area)));
    }
    let all: f64 = parts.iter().map(|own| own.1).sum();
    Ok(parts.into_iter().map(|(units, area)| units * (area / all)).reduce(|a, b| a + b))
}

/// The part of a wall on one level, in the units of the coarsest.
pub fn wall_area(view: &LevelView<'_>, task: TaskId) -> f64 {
    let patches = view.map().patches.iter().zip(&view.step.topology.areas);
    let area: f64 = patches.filter(|own| own.0.task == task.0).map(|own| own.1).sum();
    area * view.frame().measure(view.dimensions() - 1)
}

/// The size of a cell in wall units on one level. `face` is the task's, if it has one.
fn level_units(view: &LevelView<'_>, task: TaskId, face: Option<Face>) -> Result<Option<f64>> {
    let Some(resolved) = resolved_units(view, task, face)? else { return Ok(None) };
    let is_own = |patch: &Patch| patch.task == task.0 && patch.topology.has_wall_model;
    if !view.map().patches.iter().any(is_own) {
        return Ok(Some(resolved));
    }
    let elements = view.step.topology.walls.iter().map(|own| {
        let all = own.geometry.elements.iter().zip(0..);
        all.filter(|own| {
            is_own(&view.map().patches[own.0.patch]) && view.map().level.owns(own.0.cell)
        })
        .map(|own| own.1)
        .collect()
    });
    let (states, viscosity) =
        (wall_states(view, &Vec::from_iter(elements))?, view.step.bulk_collision()?.viscosity());
    let mean = |value: &dyn Fn(&WallState) -> f64| {
        let mut sum = ExactSum::zeroed();
        states.iter().for_each(|state| sum.add(value(state)));
        sum.value() / states.len() as f64
    };
    let units =
        |own: &WallState| DVec3::from(own.stress.map(f64::from)).length().sqrt() / viscosity;
    Ok(Some(if mean(&|own| own.share.into()) > 0.5 { mean(&units) } else { resolved }))
}

/// The same from the speed in the nearest cells, which holds where the wall does not slip.
fn resolved_units(view: &LevelView<'_>, task: TaskId, face: Option<Face>) -> Result<Option<f64>> {
    let links = wall_links(view.map(), task, face).into_par_iter();
    let samples: Vec<_> =
        links.filter_map(|(cell, step)| shear_sample(view, task, cell, step)).collect();
    // An odd stride does not keep to a few columns of a face.
    let samples: Vec<_> = samples.iter().step_by((samples.len() / SAMPLES) | 1).collect();
    let cells = samples.iter().map(|sample| sample.cell).collect();
    let values = CellList::new(view.blocks, cells)?.read(view)?;
    let viscosity = view.step.bulk_collision()?.viscosity();
    let units = samples.iter().zip(values.rows()).map(|(sample, row)| {
        let relative = DVec3::new(row[0], row[1], row[2]) - sample.wall_velocity;
        let tangential = relative.reject_from_normalized(sample.normal);
        (tangential.length() / (sample.distance * viscosity)).sqrt()
    });
    Ok((!samples.is_empty()).then(|| units.sum::<f64>() / samples.len() as f64))
}

/// The cell and the step of each link along an axis that may end on a task's no-slip face or on its obstacle.
fn wall_links(map: &CellMap, task: TaskId, face: Option<Face>) -> Vec<(IVec3, IVec3)> {
    match face.filter(|&face| map.topology_on(face).is_some_and(|own| own.is_no_slip())) {
        Some(face) => {
            let cells = face.cells(map.grid.cells).map(|cell| cell.map(|c| c as i32).into());
            cells.map(|cell| (cell, face.outward())).collect()
        }
        None => (map.cuts.par_iter())
            .filter(|cut| cut.step.iter().filter(|&&own| own != 0).count() == 1)
            .filter(|cut| map.patches[cut.boundary as usize].task == task.0)
            .map(|cut| (cut.cell.as_ivec3(), cut.step.map(i32::from).into()))
            .collect(),
    }
}

/// Only a link that meets the task's wall squarely gives a sample.
fn shear_sample(
    view: &LevelView<'_>,
    task: TaskId,
    mut cell: IVec3,
    step: IVec3,
) -> Option<ShearSample> {
    let map = view.map();
    let is_own = || matches!(map.find(cell), CellContent::Fluid(_)) && !map.level.is_overlap(cell);
    if !is_own() {
        return None;
    }
    let met = map.intersection(cell, step)?;
    let (normal, mut length) = (met.normal.as_dvec3(), met.fraction);
    let cosine = -normal.dot(step.as_dvec3());
    if map.patches[met.boundary].task != task.0 || cosine < LEAST_COSINE {
        return None;
    }
    let at = map.grid.centre(cell) + length * step.as_dvec3();
    let wall_velocity =
        view.step.boundaries[met.boundary].values.velocity_at(at, view.steps() as f64);
    // A cell very close to the wall has too little speed for an estimate, so the next one is taken.
    if length < 0.5 && map.is_open(cell, -step) {
        (cell, length) = (map.grid.wrapped(cell - step), length + 1.0);
    }
    Some(ShearSample { cell, distance: length.max(0.5) * cosine, normal, wall_velocity })
}
