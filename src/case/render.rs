//! `[render]`: a picture of the bodies, or of one event in a detector.

use std::collections::HashSet;

use super::body::BodyGeometry;
use super::definition::{Count, Key, Quantity, Value, Vector, table, words};
use crate::error::Result;
use crate::gdml::{Volume, hint};
use crate::mesh::Bounds;
use crate::mesh::Shape;
use crate::setup::view::{DrawnBody, EventDisplay, View};
use crate::setup::{Location, require_at};
use crate::units::Dimension;

const FIELD_OF_VIEW: f64 = 35.0 * std::f64::consts::PI / 180.0;

table! {
    /// The picture that `schlieren render` draws.
    Render as "render" {
        /// The camera's position.
        optional camera: Vector,
        /// The point in the middle of the picture.
        optional look_at: Vector,
        /// The direction that is up, which by default is z.
        optional up: Vector,
        /// The vertical field of view, which by default is 35 deg.
        optional field_of_view: Quantity = FIELD_OF_VIEW,
        /// The pixels across and down.
        optional size: [Count],
        /// A clipping plane.
        optional cut: Cut,
        /// How each body is drawn, by its name.
        optional body: {Style},
        /// Makes it an event display, which colours the channels that one event hits.
        optional color_by: ColorBy,
        /// The number of that event.
        optional event: Count = 0,
    }
}

table! {
    /// A clipping plane.
    Cut as "cut" {
        /// A point on the plane.
        required point: Vector,
        /// The normal, which points toward what is left out.
        required normal: Vector,
    }
}

table! {
    /// How a body is drawn.
    Style as "style" {
        /// A colour such as "#3a7bd5".
        optional color: String,
        /// The opacity, from 0 to 1.
        optional opacity: Quantity,
    }
}

words! {
    /// What the colours of an event display show.
    ColorBy {
        /// The time of each channel's first pulse.
        Time = "time",
        /// Each channel's charge.
        Charge = "charge",
    }
}

/// `location` is that of the whole case.
pub(super) fn read_view(
    key: Key<'_, Render>,
    location: &Location,
    volumes: &[Volume],
    bodies: &[BodyGeometry<'_>],
    has_light: bool,
) -> Result<View> {
    // Only light has a tracer of voxels, so a flow's image is drawn as its box.
    let boxes = |body: &BodyGeometry<'_>| {
        let bounds = body.voxel_solids().into_iter().filter(|_| !has_light).map(|own| own.bounds());
        Vec::from_iter(bounds.filter_map(|own| Shape::cuboid(own.min, own.max).ok()))
    };
    let drawn = |body: &BodyGeometry<'_>| DrawnBody {
        name: body.name.to_owned(),
        parts: [body.shapes(), boxes(body)].concat(),
        placements: body.transforms(),
        color: None,
        opacity: None,
        most_opacity: 1.0,
    };
    let mut view = View {
        location: location.clone(),
        bodies: drawn_volumes(volumes).chain(bodies.iter().map(drawn)).collect(),
        focus: focus_on(volumes),
        camera: None,
        look_at: None,
        up: None,
        field_of_view: FIELD_OF_VIEW,
        size: [1200, 900],
        cut: None,
        event_display: None,
    };
    let Some(table) = key.table()? else { return Ok(view) };
    view.location = table.location.clone();
    view.up = table.up().read(Value::direction)?;
    view.camera = table.camera().read(Value::point)?;
    view.look_at = table.look_at().read(Value::point)?;
    view.field_of_view = table.field_of_view().value(|angle| angle.positive(Dimension::ANGLE))?;
    view.size = table.size().read(|size| size.counts(1..=8192))?.unwrap_or(view.size);
    if let Some(cut) = table.cut().table()? {
        view.cut = Some([cut.point()?.point()?, cut.normal()?.direction()?]);
    }
    table.body().each(|name, style| read_style(&mut view.bodies, name, style))?;
    if let Some(color_by) = table.color_by().get() {
        require_at!(color_by, has_light, "an event needs a [light] table");
        let event = table.event().value(|event| event.count(0..=u64::from(u32::MAX) - 1))? as u32;
        let shows_time = match color_by.word("quantity")? {
            ColorBy::Time => true,
            ColorBy::Charge => false,
        };
        view.event_display = Some(EventDisplay { event, shows_time });
    } else {
        table.event().forbid("an event is displayed only with `color_by`")?;
    }
    Ok(view)
}

/// A GDML world is left out, and a volume that holds others is nearly clear.
fn drawn_volumes(volumes: &[Volume]) -> impl Iterator<Item = DrawnBody> {
    let mothers =
        volumes.iter().flat_map(Volume::placements).filter_map(|own| Some(own.mother()?.body));
    let mothers = HashSet::<usize>::from_iter(mothers);
    volumes.iter().enumerate().map(move |(index, own)| {
        let most_opacity = match (index, mothers.contains(&index)) {
            (_, false) => 0.6,
            (0, true) => 0.0,
            (_, true) => 0.12,
        };
        let (name, parts) = (own.name().to_owned(), Vec::new());
        DrawnBody { name, parts, placements: None, color: None, opacity: None, most_opacity }
    })
}

/// The box around all that a GDML world holds, which is often far smaller than the world.
fn focus_on(volumes: &[Volume]) -> Option<Bounds> {
    let boxes = volumes.iter().skip(1).flat_map(|volume| {
        let own = volume.shape().bounds();
        volume.placements().iter().map(move |place| own.placed(place.transform().0))
    });
    (volumes.len() > 1).then(|| Bounds::enclosing(boxes))
}

fn read_style(bodies: &mut [DrawnBody], name: &str, value: Value<'_, Style>) -> Result<()> {
    require_at!(
        value,
        bodies.iter().any(|body| body.name == name),
        "there is no such body; {}",
        hint(name, bodies.iter().map(|body| body.name.as_str()))
    );
    let table = value.table()?;
    let color = table.color().read(|color| {
        let digits = color.text()?.strip_prefix('#').filter(|digits| digits.len() == 6);
        let bits = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let bits =
            bits.ok_or_else(|| color.location.error("a colour is written like \"#3a7bd5\""))?;
        Ok([16, 8, 0].map(|shift| (bits >> shift & 255) as f32 / 255.0))
    })?;
    let opacity = table.opacity().read(|value| {
        let opacity = value.quantity(Dimension::NUMBER)?;
        require_at!(value, (0.0..=1.0).contains(&opacity), "an opacity is from 0 to 1");
        Ok(opacity as f32)
    })?;
    for body in bodies.iter_mut().filter(|body| body.name == name) {
        (body.color, body.opacity) = (color, opacity);
    }
    Ok(())
}
