//! A field on a plane, as a picture.

use ndarray::Array2;

use super::fields::Plane;
use super::quantities::{Field, Quantity, Sample, Statistic};
use super::{Flow, Prepared};
use crate::error::Result;
use crate::lattice::{Lattice, Region};
use crate::output::{Axis, Folder, Map};
use crate::text::figure;

const AXES: [&str; 3] = ["x", "y", "z"];
const MOST_PIXELS: usize = 1200;

impl Flow {
    pub(super) fn picture(
        &self,
        lattice: &mut Lattice,
        field: &Field,
        (across, layer): Plane,
        title: &str,
    ) -> Result<Map> {
        let grid = &self.grid;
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
                (Quantity::Solid, _) => cell[0],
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
            Quantity::Solid => (Axis::new("fluid 0, solid 1", ""), false),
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

impl Prepared<'_> {
    /// The solid cells, in planes through the middle of the first body, or else of the domain.
    pub fn draw_cells(&mut self, title: &str, folder: &Folder) -> Result<()> {
        let (flow, solid) = (self.flow, Field::new("solid", Quantity::Solid));
        let middle = flow.obstacles.first().map_or(flow.grid.middle(), |body| body.center);
        let (middle, size) = (flow.grid.scales.point_to_lattice(middle), &flow.grid.size);
        for axis in if size.len() == 2 { 2..3 } else { 0..3 } {
            let layer = size.get(axis).map_or(0, |cells| (middle[axis] as usize).min(cells - 1));
            let map = flow.picture(&mut self.lattice, &solid, (axis, layer), title)?;
            map.write(folder.draft(&format!("cells_{}.png", ["yz", "xz", "xy"][axis]))?)?;
        }
        Ok(())
    }
}
