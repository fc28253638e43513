//! Sets the flow's fields from arrays in SI.

use ndarray::{ArrayViewD, Axis, Dimension, IxDyn, Slice};

use super::state::FlowState;
use crate::error::{Result, invalid, require, suggestion};
use crate::text::{figure, point};

impl FlowState {
    /// Nothing is set unless all values are valid. Those in solid cells are ignored.
    pub fn set_field(&mut self, name: &str, values: ArrayViewD<'_, f64>) -> Result<()> {
        let (flow, region) = (self.setup.clone(), self.lattice.region());
        let (scales, dimensions) = (flow.grid.scales, flow.grid.dimensions());
        let mut names = vec!["velocity", "pressure"];
        names.extend(flow.scalars.iter().map(|scalar| scalar.name.as_str()));
        require!(names.contains(&name), "`{name}` cannot be set; {}", suggestion(name, &names));
        let (last, is_velocity) = (Axis(dimensions), name == "velocity");
        let shape = [&flow.grid.size[..], &[dimensions][..usize::from(is_velocity)]].concat();
        // Broadcasting any other shape would guess at the axes.
        let is_uniform =
            values.shape() == &shape[dimensions..] || (values.ndim() == 0 && values.sum() == 0.0);
        let spread =
            values.broadcast(IxDyn(&shape)).filter(|_| is_uniform || values.ndim() == shape.len());
        let spread = spread.ok_or_else(|| {
            invalid!("`{name}` has the shape {shape:?}, and the values have {:?}", values.shape())
        })?;
        let values = if is_velocity { spread } else { spread.insert_axis(last) };
        let mut solid = self.lattice.solid_in(&region)?.remove_axis(last);
        if flow.conducted() == Some(name) {
            solid = solid & !self.lattice.conducting_in(name, &region)?.remove_axis(last);
        }

        let cells = values.lanes(last).into_iter().zip(solid.indexed_iter());
        for (value, (cell, _)) in cells.filter(|(_, (_, is_solid))| !**is_solid) {
            let (cell, size) = (cell.slice(), value.dot(&value).sqrt());
            let shown = || point(&value.to_vec());
            require!(size.is_finite(), "`{name}` is {} in the fluid's cell {cell:?}", shown());
            require!(
                !is_velocity || size < flow.speed_of_sound(),
                "{} m/s in cell {cell:?} is supersonic on the lattice; set `flow.speed` to the highest speed",
                figure(size)
            );
            require!(
                name != "pressure"
                    || 3.0 * (value[0] - scales.reference_pressure()).abs() < scales.pressure(),
                "{} Pa in cell {cell:?} is too far from the flow's {} Pa, and would double or empty the cell",
                figure(value[0]),
                figure(scales.reference_pressure())
            );
        }

        if let Some(scalar) = flow.scalars.iter().find(|scalar| scalar.name == name) {
            self.lattice.initialize_scalar(name, |centre| {
                let mut index = centre.map(|own| own as usize).to_vec();
                index.truncate(dimensions);
                let is_solid = solid[&index[..]];
                index.push(0);
                if is_solid { scalar.reference } else { values[&index[..]] }
            })?;
        } else {
            let mut moments = self.lattice.moments()?;
            let part = if is_velocity { Slice::from(1..) } else { Slice::from(..1) };
            let cells = ndarray::Zip::from(moments.slice_axis_mut(last, part)).and(&values);
            cells.and_broadcast(&solid.insert_axis(last)).for_each(|moment, value, is_solid| {
                *moment = match (is_solid, is_velocity) {
                    (true, _) => *moment,
                    (false, true) => value / scales.speed(),
                    (false, false) => {
                        1.0 + 3.0 * (value - scales.reference_pressure()) / scales.pressure()
                    }
                };
            });
            self.lattice.set_moments(moments.view())?;
        }
        (self.summary, self.steady_test) = (None, None);
        Ok(())
    }
}
