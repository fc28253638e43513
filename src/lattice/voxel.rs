//! Finds the cells whose centres lie inside a shape, by casting a ray along each row.

use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;

use super::cells::Run;
use crate::error::{Result, require};
use crate::mesh::{Form, Hole, Mesh, Shape};

/// Vertices are snapped to this many steps per cell. After that all arithmetic is on integers and
/// exact, and a face that was meant to pass through the centres does.
const STEPS: i128 = 1 << 20;

/// Products of three coordinates up to this many cells fit an `i128`.
const FARTHEST: f64 = 1e6;

/// A centre on a round surface is outside, however the rounding falls.
const JUST_INSIDE: f64 = 1.0 - 1e-9;

pub(super) fn fill(shape: &Shape, size: [usize; 3], dimensions: usize) -> Result<Vec<Run>> {
    // This puts the centre of each cell on its index, and a flat grid in the plane z = 0.
    let half = DVec3::new(0.5, 0.5, if dimensions == 3 { 0.5 } else { 0.0 });
    let shape = shape.transformed(&crate::mesh::Transform::translation((-half).into()));
    match &shape.form {
        Form::Mesh(mesh) => {
            let holes = mesh.holes();
            require!(holes.is_empty(), "an open mesh has no inside: {}", Hole::list(&holes));
            fill_mesh(&mesh.transformed(&shape.transform), size)
        }
        Form::Sphere | Form::Cylinder => Ok(fill_round(&shape, size)),
    }
}

/// The indices from `low` to `high` that lie on an axis of `cells`.
fn indices(low: f64, high: f64, cells: usize) -> Range<usize> {
    low.ceil() as usize..((high.floor() + 1.0) as usize).min(cells)
}

fn fill_round(shape: &Shape, size: [usize; 3]) -> Vec<Run> {
    let (bounds, to_form) = (shape.bounds(), shape.transform.0.inverse());
    let along = to_form.transform_vector3(DVec3::X);
    let span = |k: usize| indices(bounds.min[k], bounds.max[k], size[k]);
    // Rays start beside the shape, so that one far along the grid keeps its digits.
    let x = bounds.center()[0];
    let run = |y: usize, z: usize| {
        let from = to_form.transform_point3(DVec3::new(x, y as f64, z as f64));
        let (near, far) = match shape.form {
            Form::Sphere => chord(from, along)?,
            _ => {
                let side = chord(from.with_z(0.0), along.with_z(0.0))?;
                let ends = chord(from * DVec3::Z, along * DVec3::Z)?;
                (side.0.max(ends.0), side.1.min(ends.1))
            }
        };
        let Range { start, end } = indices(x + near, x + far, size[0]);
        Some(Run { z, y, start, end })
    };
    span(2).flat_map(|z| span(1).filter_map(move |y| run(y, z))).collect()
}

/// The values of t between which `from + t * along` is shorter than 1.
fn chord(from: DVec3, along: DVec3) -> Option<(f64, f64)> {
    let rate = along.length_squared();
    let middle = if rate > 1e-30 { -from.dot(along) / rate } else { 0.0 };
    let room = JUST_INSIDE - (from + middle * along).length_squared();
    let half = (room / rate).sqrt();
    (room > 0.0).then_some((middle - half, middle + half))
}

/// Where a row passes through the surface: its z and y, the first cell after it, and +1 on entry.
type Crossing = (usize, usize, usize, i32);

fn fill_mesh(mesh: &Mesh, size: [usize; 3]) -> Result<Vec<Run>> {
    let farthest = mesh.vertices().as_flattened().iter().fold(0.0, |most, c| c.abs().max(most));
    require!(
        farthest <= FARTHEST,
        "the shape reaches {farthest:.1e} cells away; is its unit right?"
    );
    let mut crossings: Vec<Crossing> = (0..mesh.triangles().len())
        .into_par_iter()
        .flat_map_iter(|triangle| cross(mesh.corners(triangle), size))
        .collect();
    crossings.par_sort_unstable();

    // Counting entries against exits fills the union of shells that overlap, and spares cavities.
    let mut depth = 0;
    let runs = crossings.windows(2).filter_map(|pair| {
        let [(z, y, start, change), (.., end, _)] = [pair[0], pair[1]];
        depth += change;
        (depth != 0).then_some(Run { z, y, start, end })
    });
    Ok(runs.collect())
}

fn cross(corners: [DVec3; 3], size: [usize; 3]) -> impl Iterator<Item = Crossing> {
    let corners =
        corners.map(|corner| corner.to_array().map(|c| (c * STEPS as f64).round() as i128));
    let span = |k: usize| {
        let values = corners.map(|corner| corner[k] as f64 / STEPS as f64);
        indices(DVec3::from(values).min_element(), DVec3::from(values).max_element(), size[k])
    };
    let crossing = move |y: usize, z: usize| {
        let (ray_y, ray_z) = (y as i128 * STEPS, z as i128 * STEPS);
        // Twice the area between the ray and the edge opposite each corner, and the side that the
        // ray is on. A ray on an edge is moved up a hair in y, then a far smaller one in z, as in
        // Edelsbrunner and Mücke's simulation of simplicity: it meets exactly one triangle there.
        let edges = [(1, 2), (2, 0), (0, 1)].map(|(from, to)| {
            let (a, b) = (corners[from], corners[to]);
            let area = (b[1] - a[1]) * (ray_z - a[2]) - (b[2] - a[2]) * (ray_y - a[1]);
            (
                area,
                [area, a[2] - b[2], b[1] - a[1]]
                    .into_iter()
                    .find(|&v| v != 0)
                    .map_or(0, i128::signum),
            )
        });
        let side = edges[0].1;
        if side == 0 || edges.iter().any(|edge| edge.1 != side) {
            return None;
        }
        let weighted: i128 = (0..3).map(|n| edges[n].0.abs() * corners[n][0]).sum();
        let total: i128 = edges.iter().map(|edge| edge.0.abs() * STEPS).sum();
        let first = (weighted + total - 1).div_euclid(total).clamp(0, size[0] as i128);
        Some((z, y, first as usize, -side as i32))
    };
    let rows = span(1);
    span(2).flat_map(move |z| rows.clone().filter_map(move |y| crossing(y, z)))
}
