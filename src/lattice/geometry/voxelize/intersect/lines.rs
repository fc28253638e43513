//! The lines through the cells' centres along one direction, and their crossings of a surface.

use std::ops::RangeInclusive;

use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;

use crate::lattice::geometry::lists::joined;
use crate::lattice::geometry::voxelize::perturbation::Perturbations;
use crate::mesh::Bounds;

/// A shape with no more rows of lines than this is not worth dividing among threads.
const ROWS_PER_THREAD: usize = 96;

/// An intersection of a line of cell centres with a surface.
#[derive(Clone, Copy, Debug)]
pub struct LineCrossing {
    /// The point of the line whose coordinate along the leading axis is 0.
    pub origin: IVec3,
    /// The distance from the origin to the surface, in steps along the line.
    pub at: f64,
    /// The number of steps to the last centre before the surface.
    pub after: i32,
    /// How many steps further the surface was before its face was aligned with the grid.
    pub offset: f32,
    pub normal: Vec3,
    pub entering: bool,
    /// The perturbations under which the line crosses the surface here.
    pub perturbations: Perturbations,
    /// The share of the perturbations under which the line meets this face. At an edge it is a
    /// half.
    pub share: f32,
    /// Whether the line meets a flat face exactly at a cell's centre.
    pub is_on_centre: bool,
}

/// The lines along one direction. The first non-zero component of the direction, on the leading
/// axis, is 1.
#[derive(Clone, Copy)]
pub struct GridLines {
    pub along: IVec3,
    leading: usize,
    /// The two axes on which the lines' origins vary.
    across: [usize; 2],
    size: [usize; 3],
}

impl GridLines {
    pub fn new(along: IVec3, size: [usize; 3]) -> Self {
        let leading = (0..2).find(|&k| along[k] != 0).unwrap_or(2);
        Self { along, leading, across: [(leading + 1) % 3, (leading + 2) % 3], size }
    }

    /// Collects the crossings of each line that may meet a box. `through` appends them, from the
    /// line's origin and the number of steps from there to a point beside the box. Starting at that
    /// point keeps the digits of a shape that lies far along the grid.
    pub fn through_box(
        &self,
        bounds: &Bounds,
        through: impl Fn(IVec3, f64, &mut Vec<LineCrossing>) + Sync,
    ) -> Vec<LineCrossing> {
        let projected = bounds.corners().map(|corner| self.project(corner));
        let span = |n: usize| self.span(n, projected.iter().map(|corner| corner[n]));
        let (start, across) = (bounds.center()[self.leading], span(0));
        let part = |rows: &[i32]| {
            let mut found = Vec::new();
            for &v in rows {
                across.clone().for_each(|u| through(self.origin(u, v), start, &mut found));
            }
            found
        };
        joined(Vec::from_iter(span(1)).par_chunks(ROWS_PER_THREAD).map(part).collect())
    }

    /// Projects a point along the lines, which gives the origin of its line on the two axes across.
    pub fn project(&self, point: DVec3) -> [f64; 2] {
        self.across.map(|k| point[k] - f64::from(self.along[k]) * point[self.leading])
    }

    /// The range of origins, on the n-th axis across, of the lines that lie between the extremes of
    /// `values` and come near the grid.
    pub fn span(&self, n: usize, values: impl Iterator<Item = f64>) -> RangeInclusive<i32> {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(l, h), v| (l.min(v), h.max(v)));
        let (k, length) = (self.across[n], self.size[self.leading] as i32);
        let size = self.size[k] as i32;
        let (least, most) = match self.along[k] {
            0 => (0, size - 1),
            1 => (-length, size),
            _ => (-1, size + length - 1),
        };
        // The margin allows for rounding, and the exact test decides.
        ((low - 1e-4).ceil() as i32).max(least)..=((high + 1e-4).floor() as i32).min(most)
    }

    pub fn origin(&self, u: i32, v: i32) -> IVec3 {
        u * IVec3::AXES[self.across[0]] + v * IVec3::AXES[self.across[1]]
    }

    #[inline]
    pub fn crossing(
        &self,
        origin: IVec3,
        at: f64,
        after: f64,
        normal: DVec3,
        entering: bool,
    ) -> LineCrossing {
        let after = after.clamp(-2.0, self.size[self.leading] as f64) as i32;
        let (normal, perturbations) = (normal.normalize_or_zero().as_vec3(), Perturbations::ALL);
        LineCrossing {
            origin,
            at,
            after,
            offset: 0.0,
            normal,
            entering,
            perturbations,
            share: 1.0,
            is_on_centre: false,
        }
    }
}
