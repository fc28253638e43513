//! Bodies at periodic faces: their periodic images, and whether the two faces cut them alike.

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::obstacle::{ON_FACE, Obstacle};
use super::passage::Surface;
use super::{Face, Lattice};
use crate::error::{Result, require};
use crate::io::limits::TRIANGLES;
use crate::mesh::{Bounds, Shape, Transform};

/// A shape that overlaps this many periods of the grid has the wrong unit.
const MOST_IMAGES: f64 = 1000.0;

/// Outlines on opposite faces that are within this much of a cell are the same.
const SAME_OUTLINE: f64 = 0.1;

/// Each periodic image of the shapes that reaches the grid. `repeats` has the length of the period
/// in cells, along each axis that has one.
pub(super) fn images(shapes: &[Shape], repeats: [Option<usize>; 3]) -> Result<Vec<Shape>> {
    if repeats == [None; 3] {
        return Ok(shapes.to_vec());
    }
    let (mut images, lengths) = (Vec::new(), repeats.map(|n| n.unwrap_or(0) as f64));
    for shape in shapes {
        let bounds = shape.bounds();
        let turns = [0, 1, 2].map(|k| match repeats[k] {
            Some(_) => {
                [(-bounds.max[k] / lengths[k]).ceil(), (1.0 - bounds.min[k] / lengths[k]).floor()]
            }
            None => [0.0; 2],
        });
        let counts = turns.map(|[first, last]| last - first + 1.0);
        let count: f64 = counts.iter().product();
        require!(
            count <= MOST_IMAGES,
            "the shape would overlap itself {count} times across the periodic faces; is its unit right?"
        );
        for (x, y, z) in ndarray::indices(counts.map(|n| n as usize)) {
            let shift = [0, 1, 2].map(|k| (turns[k][0] + [x, y, z][k] as f64) * lengths[k]);
            images.push(shape.transformed(&Transform::translation(shift)));
        }
    }
    require!(
        images.iter().map(Shape::triangle_count).sum::<usize>() <= TRIANGLES,
        "with its periodic images it has over the {TRIANGLES} triangles that a flow can meet in one body"
    );
    Ok(images)
}

/// The first cell of the period that has the shapes in its middle, unless they are longer than one.
pub(super) fn period(shapes: &[Shape], size: [usize; 3]) -> [Option<i32>; 3] {
    let bounds = Bounds::around(shapes.iter().flat_map(|shape| shape.bounds().corners()));
    [0, 1, 2].map(|k| {
        let length = size[k] as f64;
        (bounds.size()[k] <= length).then(|| (bounds.center()[k] - length / 2.0).round() as i32)
    })
}

/// A point of an outline: the line of centres that meets it, by axis and origin, and where.
type Point = ((usize, [i32; 3]), f64);

impl Lattice {
    /// For each obstacle, a face across `axis` that cuts off a part of it which none of them
    /// continues at the opposite face.
    pub fn cut_off(&self, obstacles: &[Obstacle], axis: usize) -> Result<Vec<Option<Face>>> {
        require!(axis < self.size().len(), "the lattice has no axis {axis}");
        let (mut faces, length) = (vec![None; obstacles.len()], self.layout.size[axis] as f64);
        let shapes = obstacles.iter().map(|obstacle| obstacle.images(&self.layout));
        let shapes = shapes.collect::<Result<Vec<_>>>()?;
        let sides = [(-ON_FACE, length - ON_FACE), (length + ON_FACE, ON_FACE)];
        for (side, (beyond, within)) in sides.into_iter().enumerate() {
            let mut continued = self.outline(&shapes.concat(), axis, within)?;
            continued.par_sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            let is_continued = |&(line, at): &Point| {
                let first = continued.partition_point(|own| *own < (line, at - SAME_OUTLINE));
                continued.get(first).is_some_and(|own| *own < (line, at + SAME_OUTLINE))
            };
            for (face, own) in faces.iter_mut().zip(&shapes) {
                if !self.outline(own, axis, beyond)?.iter().all(is_continued) {
                    face.get_or_insert(Face::ALL[2 * axis + side]);
                }
            }
        }
        Ok(faces)
    }

    /// Where the lines of centres in a plane across an axis meet the shapes, within the grid.
    fn outline(&self, shapes: &[Shape], axis: usize, plane: f64) -> Result<Vec<Point>> {
        let (mut size, dimensions) = (self.layout.size, self.layout.dimensions());
        size[axis] = 1;
        let onto_centres = Transform::translation((DVec3::AXES[axis] * (0.5 - plane)).into());
        let of_shape = |shape: &Shape| {
            let surface = Surface::new(&shape.transformed(&onto_centres), size, dimensions)?;
            let points = (0..dimensions).filter(|&k| k != axis).flat_map(|k| {
                let passages = surface.passages(IVec3::AXES[k]).into_iter();
                let within = passages.filter(move |p| (-0.5..size[k] as f64 - 0.5).contains(&p.at));
                within.map(move |passage| ((k, passage.origin.to_array()), passage.at))
            });
            Ok(points.collect::<Vec<_>>())
        };
        let crosses = |shape: &&Shape| {
            let bounds = shape.bounds();
            (bounds.min[axis]..bounds.max[axis]).contains(&plane)
        };
        Ok(shapes.par_iter().filter(crosses).map(of_shape).collect::<Result<Vec<_>>>()?.concat())
    }
}
