//! Finds the cells whose centres lie inside a closed surface, by a scan of its crossings along each
//! row.

use glam::IVec3;
use rayon::prelude::*;

use super::intersect::GridSurface;
use super::perturbation::Perturbations;
use crate::error::{Result, require};
use crate::lattice::geometry::Cells;
use crate::lattice::geometry::cells::CellRun;
use crate::lattice::geometry::grid::padded;
use crate::mesh::{Form, Hole, Shape};

impl Cells {
    /// The cells of a grid of this size whose centres lie inside a closed shape, given in lattice
    /// units. A two-dimensional grid cuts the shape at z = 0.
    ///
    /// A centre exactly on a mesh belongs to the solid on its upper side, so meshes that touch
    /// share no cell and leave none out.
    pub fn inside(shape: &Shape, size: &[usize]) -> Result<Self> {
        require_closed(shape)?;
        Ok(fill(&GridSurface::new(shape, padded(size, 1)?, size.len())?))
    }
}

pub fn require_closed(shape: &Shape) -> Result<()> {
    if let Form::Mesh(mesh) = &shape.form {
        let holes = mesh.holes();
        require!(holes.is_empty(), "an open mesh has no inside: {}", Hole::list(&holes));
    } else {
        require!(shape.is_closed(), "an open profile has no inside; end it on the axis");
    }
    Ok(())
}

pub fn fill(surface: &GridSurface) -> Cells {
    let mut crossings = surface.crossings(IVec3::X);
    crossings.retain(|crossing| crossing.perturbations.meets(Perturbations::UPWARD));
    crossings.par_sort_unstable_by_key(|crossing| {
        (crossing.origin.z, crossing.origin.y, crossing.after)
    });

    // The non-zero winding rule fills the union of shells that overlap, and leaves cavities empty.
    let mut depth = 0;
    let runs = crossings.windows(2).filter_map(|pair| {
        depth += if pair[0].entering { 1 } else { -1 };
        let [start, end] =
            [0, 1].map(|n| ((pair[n].after + 1).max(0) as usize).min(surface.size[0]));
        let IVec3 { y, z, .. } = pair[0].origin;
        (depth != 0).then_some(CellRun { z: z as usize, y: y as usize, start, end })
    });
    Cells::from_runs(runs.collect())
}
