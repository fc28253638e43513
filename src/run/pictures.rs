//! A field of the flow on a plane, as a picture.

use ndarray::{Array2, ArrayD, Axis as Along, Zip};

use crate::error::{Result, invalid};
use crate::lattice::Region;
use crate::output::{Axis, Folder, Map};
use crate::setup::flow::{FlowSetup, OutputField, Plane, Quantity, Statistic, VectorPart};
use crate::simulation::{Simulation, Sink};
use crate::text::figure;

const AXES: [&str; 3] = ["x", "y", "z"];
const MOST_PIXELS: usize = 1200;

pub(super) fn draw<S: Sink>(
    simulation: &mut Simulation<S>,
    flow: &FlowSetup,
    field: &OutputField,
    (across, layer): Plane,
    title: &str,
) -> Result<Map> {
    let (grid, plane) = (&flow.grid, [[1, 2], [0, 2], [0, 1]][across]);
    let mut title = format!("{title}; t = {} s", figure(simulation.time()));
    if grid.dimensions() == 3 {
        let at = grid.scales.point_to_si([layer as f64 + 0.5; 3])[across];
        title += &format!(", {} = {} m", AXES[across], figure(at));
    }
    let stride = grid.size[plane[0]].max(grid.size[plane[1]]).div_ceil(MOST_PIXELS);
    let [min, max] = grid.layer((across, layer));
    let region = Region::new(&min, &max)?.every(stride);
    let mut read =
        |name: &str| on_plane(simulation.field_in(name, &region)?, grid.dimensions(), across);
    let mut values = read(&field.name)?;

    let is_rms = field.statistic == Statistic::Rms;
    let is_absolute = field.quantity == Quantity::Pressure && !is_rms;
    let gauge = if is_absolute { grid.scales.reference_pressure() } else { 0.0 };
    if field.quantity != Quantity::Solid {
        Zip::from(&mut values).and(&read("solid")?).for_each(|value, &solid| {
            *value = if solid > 0.0 { f64::NAN } else { *value - gauge };
        });
    }
    let name = &field.name;
    let (quantity, is_signed) = match field.quantity {
        Quantity::Velocity => (Axis::new(name, "m/s"), field.part != VectorPart::Magnitude),
        Quantity::Pressure if gauge == 0.0 => (Axis::new(name, "Pa"), true),
        Quantity::Pressure => (Axis::new(&format!("{name} above {gauge} Pa"), "Pa"), true),
        Quantity::Scalar(n) => {
            (Axis::new(name, if flow.scalars[n].is_temperature { "K" } else { "" }), false)
        }
        Quantity::Derived(derived) => {
            let about =
                if derived.is_axial() { format!(" about {}", AXES[across]) } else { String::new() };
            (Axis::new(&format!("{name}{about}"), derived.unit()), derived.is_signed())
        }
        Quantity::Solid => (Axis::new("fluid 0, solid 1", ""), false),
    };
    let axis = |k: usize| {
        let [start, end] = [0, grid.size[k]].map(|n| grid.scales.point_to_si([n as f64; 3])[k]);
        (Axis::new(AXES[k], "m"), start..end)
    };
    Ok(Map { title, axes: plane.map(axis), quantity, signed: is_signed && !is_rms, values })
}

/// Of a vector, the picture shows the component across its plane.
fn on_plane(mut values: ArrayD<f64>, dimensions: usize, across: usize) -> Result<Array2<f64>> {
    if values.ndim() > dimensions {
        let component = across % values.len_of(Along(dimensions));
        values = values.index_axis_move(Along(dimensions), component);
    }
    if dimensions == 3 {
        values = values.index_axis_move(Along(across), 0);
    }
    values.into_dimensionality().map_err(|cause| invalid!("{cause}"))
}

/// The planes through the middle of the first body, or else of the domain, each with its file's name.
pub(super) fn cell_planes(flow: &FlowSetup) -> Vec<(String, Plane)> {
    let middle = flow.bodies.first().map_or(flow.grid.middle(), |body| body.center);
    let (middle, size) = (flow.grid.scales.point_to_lattice(middle), &flow.grid.size);
    let plane = |axis: usize| {
        let layer = size.get(axis).map_or(0, |cells| (middle[axis] as usize).min(cells - 1));
        (format!("cells_{}.png", ["yz", "xz", "xy"][axis]), (axis, layer))
    };
    if size.len() == 2 { 2..3 } else { 0..3 }.map(plane).collect()
}

/// Draws the solid cells in those planes.
pub(super) fn draw_cells<S: Sink>(
    simulation: &mut Simulation<S>,
    flow: &FlowSetup,
    title: &str,
    folder: &Folder,
) -> Result<()> {
    cell_planes(flow).into_iter().try_for_each(|(name, plane)| {
        draw(simulation, flow, &OutputField::solid(), plane, title)?.write(folder.create(&name)?)
    })
}
