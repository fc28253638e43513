//! Bodies at periodic faces: their periodic images, and whether the two faces cut them alike.

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::intersect::{GridSurface, ON_FACE};
use crate::error::{Result, collect_in_order, require};
use crate::io::limits::TRIANGLES;
use crate::lattice::geometry::{Face, GridSize, Obstacle};
use crate::mesh::{Bounds, Shape, Transform};

/// A shape that overlaps this many periods of the grid has the wrong unit.
const MOST_IMAGES: f64 = 1000.0;

/// Outlines on opposite faces that are within this share of a cell from each other are the same.
const SAME_OUTLINE: f64 = 0.1;

/// Every periodic image of an obstacle's shapes that reaches the grid.
pub fn images(obstacle: &Obstacle, grid: GridSize) -> Result<Vec<Shape>> {
    let period = |k: usize| (obstacle.periodic[k] && k < grid.dimensions).then_some(grid.cells[k]);
    let (shapes, repeats) = (&obstacle.shapes, [0, 1, 2].map(period));
    if repeats == [None; 3] {
        return Ok(shapes.clone());
    }
    let (mut images, lengths) = (Vec::new(), repeats.map(|n| n.unwrap_or(0) as f64));
    for shape in shapes {
        let bounds = shape.bounds();
        let shifts = [0, 1, 2].map(|k| match repeats[k] {
            Some(_) => {
                [(-bounds.max[k] / lengths[k]).ceil(), (1.0 - bounds.min[k] / lengths[k]).floor()]
            }
            None => [0.0; 2],
        });
        let counts = shifts.map(|[first, last]| last - first + 1.0);
        let count: f64 = counts.iter().product();
        require!(
            count <= MOST_IMAGES,
            "the shape would overlap itself {count} times across the periodic faces; is its unit right?"
        );
        for (x, y, z) in ndarray::indices(counts.map(|n| n as usize)) {
            let shift = [0, 1, 2].map(|k| (shifts[k][0] + [x, y, z][k] as f64) * lengths[k]);
            images.push(shape.transformed(&Transform::translation(shift)));
        }
    }
    require!(
        images.iter().map(Shape::triangle_count).sum::<usize>() <= TRIANGLES,
        "with its periodic images the body has more than the {TRIANGLES} triangles that a flow allows"
    );
    Ok(images)
}

/// Along each axis, the first cell of the period that has a box in its middle, unless that is
/// longer than a period.
pub fn period(bounds: Bounds, size: [usize; 3]) -> [Option<i32>; 3] {
    [0, 1, 2].map(|k| {
        let length = size[k] as f64;
        (bounds.size()[k] <= length).then(|| (bounds.center()[k] - length / 2.0).round() as i32)
    })
}

/// A point of an outline: the axis and the origin of the line that meets it, and its distance along
/// that line.
type OutlinePoint = ((usize, [i32; 3]), f64);

/// For each obstacle, a face across `axis` that cuts off a part of it which no obstacle
/// continues at the opposite face.
pub fn cut_off(grid: GridSize, obstacles: &[Obstacle], axis: usize) -> Result<Vec<Option<Face>>> {
    require!(axis < grid.dimensions, "the lattice has no axis {axis}");
    let (mut faces, length) = (vec![None; obstacles.len()], grid.cells[axis] as f64);
    let shapes = obstacles.iter().map(|obstacle| images(obstacle, grid));
    let shapes = shapes.collect::<Result<Vec<_>>>()?;
    let sides = [(-ON_FACE, length - ON_FACE), (length + ON_FACE, ON_FACE)];
    for (side, (beyond, within)) in sides.into_iter().enumerate() {
        let mut continued = outline(grid, &shapes.concat(), axis, within)?;
        continued.par_sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let is_continued = |&(line, at): &OutlinePoint| {
            let first = continued.partition_point(|own| *own < (line, at - SAME_OUTLINE));
            continued.get(first).is_some_and(|own| *own < (line, at + SAME_OUTLINE))
        };
        for (face, own) in faces.iter_mut().zip(&shapes) {
            if !outline(grid, own, axis, beyond)?.iter().all(is_continued) {
                face.get_or_insert(Face::ALL[2 * axis + side]);
            }
        }
    }
    Ok(faces)
}

/// The outline of the shapes in a plane across an axis: the points within the grid where the
/// lines of centres in that plane meet them.
fn outline(grid: GridSize, shapes: &[Shape], axis: usize, plane: f64) -> Result<Vec<OutlinePoint>> {
    let (mut size, dimensions) = (grid.cells, grid.dimensions);
    size[axis] = 1;
    let onto_centres = Transform::translation((DVec3::AXES[axis] * (0.5 - plane)).into());
    let of_shape = |shape: &Shape| {
        let surface = GridSurface::new(&shape.transformed(&onto_centres), size, dimensions)?;
        let points = (0..dimensions).filter(|&k| k != axis).flat_map(|k| {
            let crossings = surface.crossings(IVec3::AXES[k]).into_iter();
            let within = crossings.filter(move |p| (-0.5..size[k] as f64 - 0.5).contains(&p.at));
            within.map(move |crossing| ((k, crossing.origin.to_array()), crossing.at))
        });
        Ok(points.collect::<Vec<_>>())
    };
    let crosses = |shape: &&Shape| {
        let bounds = shape.bounds();
        (bounds.min[axis]..bounds.max[axis]).contains(&plane)
    };
    Ok(collect_in_order(shapes.par_iter().filter(crosses).map(of_shape))?.concat())
}
