//! `[flow.output]`, `[flow.probe.*]` and `[flow.average]`: what is sampled while a flow runs.

use glam::DVec3;
use serde_json::json;

use crate::case::definition::{Count, Key, List, Named, Quantity, Table, Value, Vector, table};
use crate::error::Result;
use crate::output::file_name;
use crate::setup::flow::{
    self, FieldCatalog, FieldOutput, FlowGrid, MISFIT, OutputField, PointProbe, SliceProbe, names,
};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// The fields and the pictures of the whole domain.
    FlowOutput as "flow_output" {
        /// The fields for ParaView, such as velocity, pressure, vorticity, q_criterion or a scalar.
        optional fields: [String],
        /// The pictures, such as speed, pressure, vorticity, ux or a scalar.
        optional pictures: [String],
        /// The bodies and `wall` faces whose pressure, shear stress and fluxes are written.
        optional surfaces: [String],
        /// The time between files. By default they are written only at the end.
        optional every: Quantity,
        /// The stride: the fields keep every n-th cell along each axis.
        optional stride: Count = 1,
        /// The plane of the pictures, which by default is the middle of z.
        optional slice: Plane,
    }
}

table! {
    /// A point, a line or a slice that is recorded.
    Probe as "probe" {
        /// A point.
        optional at: Vector,
        /// The start of a line.
        optional from: Vector,
        /// The end of the line.
        optional to: Vector,
        /// The number of points along the line.
        optional points: Count,
        /// A layer of cells.
        optional slice: Plane,
        /// The fields that a slice holds.
        optional fields: [String],
        /// The time between records. By default there is one, at the end.
        optional every: Quantity,
    }
}

table! {
    /// A plane across one axis.
    Plane as "plane" {
        /// The position of a plane across x.
        optional x: Quantity,
        /// The position of a plane across y.
        optional y: Quantity,
        /// The position of a plane across z.
        optional z: Quantity,
    }
}

table! {
    /// Means and RMS values over time.
    Average as "average" {
        /// When the averaging starts.
        required after: Quantity,
        /// The time between samples.
        optional every: Quantity,
    }
}

table! {
    /// An output that is written at regular intervals.
    Interval as "interval" {
        /// The simulated time between two outputs.
        optional every: Quantity,
    }
}

pub(super) fn read_output(
    key: Key<'_, FlowOutput>,
    grid: &FlowGrid,
    catalog: &FieldCatalog,
) -> Result<FieldOutput> {
    let (fields, pictures) = (catalog.default_fields(), catalog.default_pictures());
    let middle = (2, grid.size.get(2).map_or(0, |cells| (cells << grid.finest) / 2));
    key.note_default(|| json!({ "fields": names(&fields), "pictures": names(&pictures) }));
    let Some(table) = key.table()? else {
        return Ok(FieldOutput {
            fields,
            stride: 1,
            pictures,
            plane: middle,
            surfaces: Vec::new(),
            every: None,
        });
    };
    Ok(FieldOutput {
        stride: table.stride().value(|stride| stride.count(1..=1 << 20))? as usize,
        fields: read_fields(table.fields(), "field", &catalog.fields, fields)?,
        pictures: read_fields(table.pictures(), "picture", &catalog.pictures, pictures)?,
        surfaces: Vec::new(),
        every: table.every().interval(grid)?,
        plane: table.slice().read(|plane| read_plane(plane, grid))?.unwrap_or(middle),
    })
}

fn read_fields(
    key: Key<'_, List<String>>,
    what: &str,
    known: &[OutputField],
    default: Vec<OutputField>,
) -> Result<Vec<OutputField>> {
    key.note_default(|| names(&default).into());
    let Some(items) = key.read(Value::list)? else { return Ok(default) };
    let options: Vec<(&str, &OutputField)> = names(known).into_iter().zip(known).collect();
    let mut chosen: Vec<OutputField> = Vec::new();
    for item in items {
        let name = item.text()?;
        let lacks_average = OutputField::lacks_average(name, known);
        require_at!(item, !lacks_average, "`{name}` needs a [flow.average] table");
        require_at!(item, !names(&chosen).contains(&name), "`{name}` is listed twice");
        chosen.push((*item.choice(what, &options)?).clone());
    }
    Ok(chosen)
}

fn read_plane(value: Value<'_, Plane>, grid: &FlowGrid) -> Result<flow::Plane> {
    require_at!(value, grid.dimensions() == 3, "a 2D flow is its own slice");
    let table = value.table()?;
    let keys = [table.x(), table.y(), table.z()].into_iter().enumerate();
    let given: Vec<_> = keys.filter_map(|(axis, key)| Some((axis, key.get()?))).collect();
    let [(axis, at)] = given[..] else {
        return Err(value.location.error("give one coordinate, as in { z = \"30 mm\" }"));
    };
    let grid = grid.on_level(grid.finest);
    let cells = grid.scales.point_to_lattice([at.quantity(Dimension::LENGTH)?; 3])[axis];
    require_at!(
        at,
        (0.0..=grid.size[axis] as f64 + MISFIT).contains(&cells),
        "this lies outside the domain"
    );
    Ok((axis, (cells as usize).min(grid.size[axis] - 1)))
}

pub(super) fn read_probes(
    key: Key<'_, Named<Probe>>,
    grid: &FlowGrid,
    catalog: &FieldCatalog,
) -> Result<(Vec<PointProbe>, Vec<SliceProbe>)> {
    let (mut probes, mut slices) = (Vec::new(), Vec::new());
    key.each(|name, value| {
        let table = value.table()?;
        let file_stem = value.location.wrap(file_name(name))?;
        let every = table.every().interval(grid)?;
        if let Some(plane) = table.slice().get() {
            let reason = "a probe is a `slice` or has points, not both";
            table.at().forbid(reason).and(forbid_line(table, reason))?;
            let fields =
                read_fields(table.fields(), "field", &catalog.fields, catalog.default_fields())?;
            slices.push(SliceProbe { file_stem, fields, plane: read_plane(plane, grid)?, every });
        } else {
            table.fields().forbid("only a `slice` chooses its fields")?;
            let (name, location) = (name.to_owned(), value.location.clone());
            let points = read_points(table, grid)?;
            probes.push(PointProbe { name, location, file_stem, points, every });
        }
        Ok(())
    })?;
    Ok((probes, slices))
}

fn forbid_line(table: Table<'_, Probe>, reason: &str) -> Result<()> {
    table.from().forbid(reason).and(table.to().forbid(reason)).and(table.points().forbid(reason))
}

fn read_points(table: Table<'_, Probe>, grid: &FlowGrid) -> Result<Vec<[f64; 3]>> {
    let inside = |value: Value<'_, Vector>| {
        let (point, far_corner) = (value.vector_on(grid, Dimension::LENGTH)?, grid.far_corner());
        let cells = grid.scales.point_to_lattice(point);
        // A point may lie outside the domain by the rounding tolerance of the domain's size.
        require_at!(
            value,
            (0..3).all(|k| (-MISFIT..=far_corner[k] + MISFIT).contains(&cells[k])),
            "this lies outside the domain, which runs from {} to {}",
            grid.describe([0.0; 3]),
            grid.describe(far_corner)
        );
        Ok(point)
    };
    if let Some(at) = table.at().get() {
        forbid_line(table, "a probe is a point `at` or a line, not both")?;
        return Ok(vec![inside(at)?]);
    }
    require_at!(
        table,
        table.from().is_given(),
        "give a point `at`, a line `from` and `to`, or a `slice`"
    );
    let (from, to) = (inside(table.from().need()?)?, inside(table.to().need()?)?);
    let cells = DVec3::from(from).distance(to.into()) / grid.scales.cell();
    let default = (cells.round() as u64).clamp(1, 9999) + 1;
    let count = table.points().or(default, |count| count.count(2..=1_000_000))?;
    let between =
        |n: u64| [0, 1, 2].map(|k| from[k] + (to[k] - from[k]) * n as f64 / (count - 1) as f64);
    Ok((0..count - 1).map(between).chain([to]).collect())
}
