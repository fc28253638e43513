//! A viscosity that varies, from its formula and the finite differences of the velocity.

use rayon::prelude::*;

use super::moments::scalar_in;
use super::output_fields::{DerivedField, derived_in};
use crate::error::Result;
use crate::lattice::geometry::{MIN_CELLS_PER_THREAD, Region};
use crate::lattice::step::LevelView;

/// The range of a varying viscosity over the fluid, in lattice units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ViscosityRange {
    /// Its least value.
    pub min: f64,
    /// Its greatest value.
    pub max: f64,
    /// The number of cells in which its lower bound holds it, and that for its upper bound.
    pub cells_at_bounds: [usize; 2],
}

/// In the units of the coarsest level. It is zero in solids.
pub fn viscosity_in(view: &LevelView<'_>, region: &Region) -> Result<Vec<f64>> {
    let (solid, ratio) = (view.map().solid_in(region), view.frame().ratio());
    let Some(viscosity) = view.tasks.viscosity() else {
        let own = view.step.bulk_collision()?.viscosity() / ratio;
        return Ok(solid.into_iter().map(|is_solid| if is_solid { 0.0 } else { own }).collect());
    };
    let used = view.blocks[0].scalar_names().into_iter().enumerate();
    let used = used.filter(|own| viscosity.formula().uses(own.1));
    let scalars = used.map(|(number, name)| Ok((name, scalar_in(view, number, region)?)));
    let scalars = scalars.collect::<Result<Vec<_>>>()?;
    let (grid, time) = (view.partition.grid, view.steps() as f64);
    let mut values = derived_in(view, DerivedField::ShearRate, region)?;
    values.par_iter_mut().with_min_len(MIN_CELLS_PER_THREAD).enumerate().for_each(|(n, value)| {
        let scalar =
            |name: &str| scalars.iter().find(|own| own.0 == name).map_or(0.0, |own| own.1[n]);
        let own = viscosity.at(*value / ratio, (grid.centre_of(region.cell(n)), time), scalar);
        *value = if solid[n] { 0.0 } else { own / ratio };
    });
    Ok(values)
}

pub fn viscosity_range(levels: &[LevelView<'_>]) -> Result<ViscosityRange> {
    let mut range = ViscosityRange { min: f64::MAX, max: 0.0, cells_at_bounds: [0; 2] };
    let bounds = levels[0].tasks.viscosity().map(|own| own.bounds());
    for view in levels {
        for region in Region::whole(view.partition.grid.cells).slabs() {
            let cells = viscosity_in(view, &region)?
                .into_iter()
                .zip(region.among(&view.map().level.overlap));
            for (value, _) in cells.filter(|&(value, is_overlap)| value > 0.0 && !is_overlap) {
                (range.min, range.max) = (range.min.min(value), range.max.max(value));
                for (count, bound) in range.cells_at_bounds.iter_mut().zip(bounds.iter().flatten())
                {
                    *count += usize::from(value == *bound);
                }
            }
        }
    }
    Ok(range)
}
