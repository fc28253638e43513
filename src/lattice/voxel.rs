//! Finds the cells whose centres lie inside a closed surface, from its passages along each row.

use glam::IVec3;
use rayon::prelude::*;

use super::Cells;
use super::cells::Run;
use super::passage::Surface;
use super::ties::Perturbations;
use crate::error::{Result, require};
use crate::mesh::{Form, Hole, Shape};

pub(super) fn require_closed(shape: &Shape) -> Result<()> {
    if let Form::Mesh(mesh) = &shape.form {
        let holes = mesh.holes();
        require!(holes.is_empty(), "an open mesh has no inside: {}", Hole::list(&holes));
    }
    Ok(())
}

pub(super) fn fill(surface: &Surface) -> Cells {
    let mut passages = surface.passages(IVec3::X);
    passages.retain(|passage| passage.perturbations.meets(Perturbations::UPWARD));
    passages
        .par_sort_unstable_by_key(|passage| (passage.origin.z, passage.origin.y, passage.after));

    // Counting entries against exits fills the union of shells that overlap, and spares cavities.
    let mut depth = 0;
    let runs = passages.windows(2).filter_map(|pair| {
        depth += if pair[0].entering { 1 } else { -1 };
        let [start, end] =
            [0, 1].map(|n| ((pair[n].after + 1).max(0) as usize).min(surface.size[0]));
        let IVec3 { y, z, .. } = pair[0].origin;
        (depth != 0).then_some(Run { z: z as usize, y: y as usize, start, end })
    });
    Cells::from_runs(runs.collect())
}
