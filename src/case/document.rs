//! The top table of a case, and `[device]`.

use std::sync::Arc;

use super::body::{Body, BodyGeometry};
use super::context::{Context, Inputs};
use super::definition::{Count, Quantity, Table, Value, Vector, table};
use super::flow::table::{Flow, read_flow};
use super::light::arrays::Field;
use super::light::borders::Border;
use super::light::gdml::{Detector, Gdml};
use super::light::materials::Material;
use super::light::scene::OpticsTables;
use super::light::surfaces::Surface;
use super::light::table::{Light, read_light};
use super::render::{Render, read_view};
use super::tree::Node;
use crate::error::Result;
use crate::setup::{DeviceSetup, Setup, require_at};
use crate::units::Dimension;

/// The version of the case format that this crate reads.
pub(super) const FORMAT: u64 = 1;

table! {
    /// A whole case. When it is made from these values, `format` may be left out.
    Document as "case" {
        /// The version of the case format, which is 1.
        required format: Count,
        /// The heading of the pictures and of the report.
        optional title: String,
        /// How the simulation uses its devices.
        optional device: Device,
        /// Geometry, for flow and light alike.
        optional body: {Body},
        /// A detector from Geant4, for light.
        optional gdml: Gdml,
        /// A flow on a Cartesian grid.
        optional flow: Flow,
        /// Photons and their detection.
        optional light: Light,
        /// The media that light travels through.
        optional material: {Material},
        /// The optical surfaces of bodies.
        optional surface: {Surface},
        /// Surfaces that act one way, between two bodies.
        optional border: {Border},
        /// Arrays for the formulas of materials.
        optional field: {Field},
        /// The picture that `schlieren render` draws.
        optional render: Render,
    }
}

table! {
    /// How a simulation uses its devices.
    Device as "device" {
        /// A budget for the buffers on each device, such as "4 GB".
        optional memory: Quantity,
        /// Each device's share of the flow's work, for load balancing.
        optional shares: Vector,
        /// The axes across which a flow may be cut into blocks, such as ["z"]. The default is any.
        optional axes: [String],
    }
}

/// `title` is the default one.
pub(super) fn read_document(root: &Node, title: &str, inputs: &Inputs) -> Result<Setup> {
    let value = Value::<Document>::new(root);
    // A later format may have other keys, so this comes before they are checked.
    let format = value.unchecked().format().map_err(|_| {
        value.location.error(format_args!("a case file starts with `format = {FORMAT}`"))
    })?;
    require_at!(
        format,
        format.count(1..=u64::MAX)? == FORMAT,
        "this version reads format {FORMAT}; update schlieren"
    );
    let case = value.table()?;
    let (flow_table, light_value) = (case.flow().table()?, case.light().get());
    let has_light = light_value.is_some();
    require_at!(
        case,
        flow_table.is_some() || has_light,
        "there is nothing to run; add [flow] or [light]"
    );
    let axes = flow_table.map(|flow| flow.size()?.components(2..=3)).transpose()?;
    let dimensions = axes.map(|axes| axes.len());
    let is_planar = dimensions == Some(2) && !has_light;
    let context = Context::new(inputs, is_planar);
    let bodies = case
        .body()
        .each(|name, body| BodyGeometry::read(&context, name, body, flow_table.is_some()))?;
    forbid_unused_keys(case, flow_table, &bodies)?;
    let device = case.device().read(|own| read_device(own.table()?, dimensions))?;
    let has_lamps = light_value.is_some_and(|own| own.unchecked().source().is_given());
    let flow = flow_table
        .map(|flow| read_flow(&context, flow, &bodies, (has_light, has_lamps)))
        .transpose()?;
    let title = case.title().or(title, Value::text)?.to_owned();
    let light = light_value.map(|light| {
        let tables = OpticsTables {
            materials: case.material(),
            surfaces: case.surface(),
            fields: case.field(),
            detector: case.gdml().read(|own| Detector::read(&context, own))?,
            flow_material: flow_table.and_then(|flow| flow.material().get()),
        };
        read_light(&context, light, &tables, case.border(), &bodies, flow.as_ref())
    });
    let light = light.transpose()?;
    let volumes =
        light.as_ref().and_then(|own| own.gdml.as_ref()).map_or(&[][..], |own| own.volumes());
    let view = read_view(case.render(), case.location, volumes, &bodies, has_light)?;

    let notes = context.notes.take();
    Ok(Setup {
        unused_input: inputs.data.keys().find(|name| !notes.used.contains(*name)).cloned(),
        title,
        resolved: Arc::new(root.resolved()),
        given: root.given(),
        device: device.unwrap_or_default(),
        facts: notes.facts,
        warnings: notes.warnings,
        inputs: notes.files.iter().flat_map(|path| path.canonicalize()).collect(),
        is_planar,
        flow: flow.map(Arc::new),
        light: light.map(Arc::new),
        view,
    })
}

/// Refuses the keys of light in a case without light, and those of flow in one without flow.
fn forbid_unused_keys(
    case: Table<'_, Document>,
    flow: Option<Table<'_, Flow>>,
    bodies: &[BodyGeometry<'_>],
) -> Result<()> {
    if !case.light().is_given() {
        let reason = "only light uses this, and the case has no [light]";
        case.material().forbid(reason)?;
        case.surface().forbid(reason)?;
        case.field().forbid(reason)?;
        case.gdml().forbid(reason).and(case.border().forbid(reason))?;
        if let Some(flow) = flow {
            flow.material().forbid(reason).and(flow.depth().forbid(reason))?;
        }
        bodies.iter().flat_map(|body| &body.parts).try_for_each(|part| part.1.forbid(reason))?;
    }
    if flow.is_some() {
        case.gdml().forbid("a flow cannot see the volumes of a GDML file; make two cases")?;
    } else {
        let reason = "only flow uses this, and the case has no [flow]";
        bodies.iter().try_for_each(|body| body.forbid_flow_keys(reason))?;
    }
    Ok(())
}

/// `dimensions` are those of the flow, if there is one.
fn read_device(table: Table<'_, Device>, dimensions: Option<usize>) -> Result<DeviceSetup> {
    let memory = table.memory().read(|bytes| bytes.positive(Dimension::MEMORY))?;
    if dimensions.is_none() {
        table.shares().forbid("shares divide a flow among devices, and the case has no [flow]")?;
        table.axes().forbid("only a flow is cut into blocks, and the case has no [flow]")?;
    }
    let shares = table.shares().read(|own| own.each(|share| share.positive(Dimension::NUMBER)))?;
    let axes = table.axes().read(|list| {
        let known = &[("x", 0), ("y", 1), ("z", 2)][..dimensions.unwrap_or(0)];
        let axes = list.each(|name| name.choice("axis", known).copied())?;
        let is_repeated = |n: usize| axes[..n].contains(&axes[n]);
        require_at!(list, !axes.is_empty(), "name at least one axis");
        require_at!(list, !(0..axes.len()).any(is_repeated), "an axis is listed twice");
        Ok(axes)
    })?;
    Ok(DeviceSetup {
        memory: memory.map(|own| own as u64),
        shares: shares.unwrap_or_default(),
        axes,
    })
}
