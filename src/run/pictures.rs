//! A field of the flow on a plane, as a picture.

use ndarray::{Array2, ArrayD, Axis as Along, Zip};

use crate::error::{Result, invalid};
use crate::output::{Axis, Folder, Map};
use crate::setup::flow::{
    FlowSetup, OutputField, Plane, Quantity, Sampling, Statistic, VectorPart,
};
use crate::simulation::{Simulation, Sink};
use crate::text::figure;

const AXES: [&str; 3] = ["x", "y", "z"];
const MOST_PIXELS: usize = 1200;

/// Draws the plane within the outline of a box.
pub(super) fn draw<S: Sink>(
    simulation: &mut Simulation<S>,
    flow: &FlowSetup,
    field: &OutputField,
    ((across, layer), within): (Plane, &Sampling),
    title: &str,
) -> Result<Map> {
    let (grid, plane) = (&flow.grid, [[1, 2], [0, 2], [0, 1]][across]);
    let mut cells = grid.layer_within((across, layer), within, MOST_PIXELS);
    cells.stride = cells.longest().div_ceil(MOST_PIXELS);
    let mut title = format!("{title}; t = {} s", figure(simulation.time()));
    if grid.dimensions() == 3 {
        let at = grid.scales.point_to_si(cells.centre([0; 3]))[across];
        title += &format!(", {} = {} m", AXES[across], figure(at));
    }
    let region = cells.region()?;
    let mut values =
        on_plane(simulation.field_in(&field.name, &region)?, grid.dimensions(), across)?;

    let is_rms = field.statistic == Statistic::Rms;
    let is_absolute = field.quantity == Quantity::Pressure && !is_rms;
    let gauge = if is_absolute { grid.scales.reference_pressure() } else { 0.0 };
    if field.quantity != Quantity::Solid {
        let blank = on_plane(simulation.blank_cells(field, &region)?, grid.dimensions(), across)?;
        Zip::from(&mut values).and(&blank).for_each(|value, &solid| {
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
        Quantity::Viscosity => (Axis::new(name, "m²/s"), false),
        Quantity::Level => (Axis::new("level", ""), false),
        Quantity::Solid => (Axis::new("fluid 0, solid 1", ""), false),
    };
    let axis = |k: usize| {
        let scales = grid.scales.on_level(cells.level);
        let [start, end] =
            cells.corners.each_ref().map(|own| scales.point_to_si([own[k] as f64; 3])[k]);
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

/// What a check draws: the solid cells, and on a refined grid the levels. The planes go through the
/// middle of the first body, or else of the domain. Each picture comes after its file's name.
pub(super) fn cell_planes(flow: &FlowSetup) -> Vec<(String, OutputField, Plane)> {
    let (middle, grid) = (flow.grid.middle(), flow.grid.on_level(flow.grid.finest));
    let middle = grid.scales.point_to_lattice(flow.bodies.first().map_or(middle, |own| own.center));
    let mut kinds = vec![("cells", OutputField::solid())];
    kinds.extend((flow.grid.finest > 0).then(|| ("levels", OutputField::level())));
    let pictures = |axis: usize| {
        let layer = grid.size.get(axis).map_or(0, |cells| (middle[axis] as usize).min(cells - 1));
        let name = move |kind: &str| format!("{kind}_{}.png", ["yz", "xz", "xy"][axis]);
        kinds.iter().map(move |(kind, field)| (name(kind), field.clone(), (axis, layer)))
    };
    if grid.dimensions() == 2 { 2..3 } else { 0..3 }.flat_map(pictures).collect()
}

/// Draws those pictures. The solid cells are shown within the box of the finest level.
pub(super) fn draw_cells<S: Sink>(
    simulation: &mut Simulation<S>,
    flow: &FlowSetup,
    title: &str,
    folder: &Folder,
) -> Result<()> {
    let (lattice, level, whole) = (simulation.lattice_mut()?, flow.grid.finest, flow.grid.whole(1));
    lattice.set_active_levels(level + 1)?;
    let finest = Sampling { level, corners: lattice.level_boxes().swap_remove(level), stride: 1 };
    cell_planes(flow).into_iter().try_for_each(|(name, field, plane)| {
        let within = if field.quantity == Quantity::Solid { &finest } else { &whole };
        draw(simulation, flow, &field, (plane, within), title)?.write(folder.create(&name)?)
    })
}
