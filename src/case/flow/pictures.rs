//! A field on a plane, as a picture.

use ndarray::Array2;

use super::Flow;
use super::quantities::{Field, Quantity, Sample, Statistic};
use crate::error::Result;
use crate::lattice::{Lattice, Region};
use crate::output::{Axis, Map};
use crate::text::figure;

const AXES: [&str; 3] = ["x", "y", "z"];
const MOST_PIXELS: usize = 1200;

impl Flow {
    pub(super) fn picture(&self, lattice: &mut Lattice, field: &Field, title: &str) -> Result<Map> {
        let (grid, (across, layer)) = (&self.grid, self.output.plane);
        let plane = [[1, 2], [0, 2], [0, 1]][across];
        let (mut min, mut max) = (vec![0; grid.dimensions()], grid.size.clone());
        let mut title = format!("{title}; t = {} s", figure(grid.time(lattice.steps())));
        if grid.dimensions() == 3 {
            (min[across], max[across]) = (layer, layer + 1);
            let at = grid.scales.point_to_si([layer as f64 + 0.5; 3])[across];
            title += &format!(", {} = {} m", AXES[across], figure(at));
        }
        let stride = grid.size[plane[0]].max(grid.size[plane[1]]).div_ceil(MOST_PIXELS);
        let mut sample = Sample::new(self, lattice, Region::new(&min, &max)?.every(stride));
        let (values, solid) =
            (sample.values(field)?, sample.values(&Field::new("solid", Quantity::Solid))?);

        let (name, rms) = (&field.name, field.statistic == Statistic::Rms);
        let gauge = if field.quantity == Quantity::Pressure && !rms {
            grid.scales.reference_pressure()
        } else {
            0.0
        };
        let (components, [columns, rows]) =
            (values.len() / solid.len(), plane.map(|k| grid.size[k].div_ceil(stride)));
        let values = Array2::from_shape_fn((columns, rows), |(column, row)| {
            let cell = &values[components * (column + columns * row)..][..components];
            match (field.quantity, field.component) {
                _ if solid[column + columns * row] > 0.0 => f64::NAN,
                (Quantity::Velocity, None) => cell.iter().map(|u| u * u).sum::<f64>().sqrt(),
                (_, component) => cell[component.unwrap_or(across % components)] - gauge,
            }
        });
        let (quantity, signed) = match field.quantity {
            Quantity::Pressure if gauge != 0.0 => {
                (Axis::new(&format!("{name} above {gauge} Pa"), "Pa"), true)
            }
            Quantity::Pressure => (Axis::new(name, "Pa"), true),
            Quantity::Vorticity => {
                (Axis::new(&format!("vorticity about {}", AXES[across]), "1/s"), true)
            }
            Quantity::QCriterion => (Axis::new(name, "1/s²"), true),
            Quantity::Scalar(n) => {
                (Axis::new(name, if self.scalars[n].is_temperature { "K" } else { "" }), false)
            }
            _ => (Axis::new(name, "m/s"), field.component.is_some()),
        };
        let axis = |k: usize| {
            let [start, end] =
                [0, grid.size[k]].map(|cells| grid.scales.point_to_si([cells as f64; 3])[k]);
            (Axis::new(AXES[k], "m"), start..end)
        };
        Ok(Map { title, axes: plane.map(axis), quantity, signed: signed && !rms, values })
    }
}
