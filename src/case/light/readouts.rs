//! `[light.irradiance.*]`, `[light.far_field]`, `[light.sensitivity.*]` and `light.bands`.

use std::f64::consts::PI;

use super::scoring::{Bins, read_box};
use crate::case::definition::{Count, Quantity, Value, Vector, either, table, words};
use crate::error::Result;
use crate::field::Grid;
use crate::output::file_name;
use crate::photon::{self, BodySurface, Directions, Plane, Receiver, SceneBuilder};
use crate::setup::light::{ReceiverSetup, SensitivitySetup};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// The irradiance on a rectangle or on a body's surface. Scoring it stops no photon.
    Irradiance as "irradiance" {
        /// The middle of the rectangle.
        optional center: Vector,
        /// Its normal. Only the light that arrives against this counts.
        optional normal: Vector,
        /// Its two sides.
        optional width: Vector,
        /// The cells along those.
        optional cells: [Count],
        /// The direction of its first side.
        optional across: Vector,
        /// The name of a body, in place of a rectangle.
        optional body: String,
        /// The side of a cell on that body.
        optional cell: Quantity,
        /// The side of its surface on which the light arrives.
        optional side: Side = Side::Outside,
    }
}

words! {
    /// A side of a body's surface.
    Side {
        /// That which faces away from it, or the front of an open mesh.
        Outside = "outside",
        /// The other one.
        Inside = "inside",
    }
}

table! {
    /// The radiant intensity of the light that escapes, by direction.
    FarField as "far_field" {
        /// The direction from which the polar angle counts. The default is z.
        optional axis: Vector,
        /// The greatest polar angle. The default is 180°.
        optional half_angle: Quantity,
        /// The cells along the polar angle and the azimuth. The default is 90 and 72.
        optional cells: [Count],
    }
}

table! {
    /// The sensitivity of a detector's signal to the absorption in each cell of a grid.
    Sensitivity as "sensitivity" {
        /// The name of the body that detects.
        required detector: String,
        /// The channel of one of its placements, in place of all.
        optional channel: Count,
        /// The name of one source, in place of all.
        optional source: String,
        /// The earliest and the latest time of detection.
        optional gate: Vector,
        /// The lowest corner. Without corners and cells, the grid is that of [light.grid].
        optional from: Vector,
        /// The highest corner.
        optional to: Vector,
        /// The cells along each axis.
        optional cells: [Count],
    }
}

either! {
    /// A [`Vector`] of the bands' edges, or [`Bins`] of equal width.
    Bands, BandsForm { Edges(Vector), Equal(Bins) }
}

pub(super) fn read_bands(value: Value<'_, Bands>) -> Result<photon::Bands> {
    let length = |own: Value<'_, Quantity>| own.quantity(Dimension::LENGTH);
    let edges = match value.form() {
        BandsForm::Edges(edges) => edges.each(length)?,
        BandsForm::Equal(bins) => {
            let table = bins.table()?;
            let count = table.bins()?.count(1..=photon::Bands::MOST as u64)? as usize;
            ndarray::Array1::linspace(length(table.from()?)?, length(table.to()?)?, count + 1)
                .to_vec()
        }
    };
    value.location.wrap(photon::Bands::new(edges))
}

pub(super) fn read_irradiance(
    name: &str,
    value: Value<'_, Irradiance>,
    scene: &SceneBuilder,
    body_names: &[String],
) -> Result<ReceiverSetup> {
    let (table, location) = (value.table()?, value.location.clone());
    let receiver = if let Some(body) = table.body().get() {
        table.allow_only("the irradiance on a body", &["body", "cell", "side"])?;
        let cell = table.cell().read(|own| {
            let cell = own.positive(Dimension::LENGTH)?;
            require_at!(own, cell <= f32::MAX.into(), "this is beyond single precision");
            Ok(cell)
        })?;
        let surface =
            BodySurface::new(scene, &body_names[index_of(body, "body", body_names)?], cell);
        Receiver::Body(location.wrap(surface)?.inside(table.side().word()? == Side::Inside))
    } else {
        table.allow_only(
            "the irradiance on a plane",
            &["center", "normal", "width", "cells", "across"],
        )?;
        let (center, normal) =
            (table.center().need()?.point()?, table.normal().need()?.direction()?);
        let width = table.width().need()?.pair(Dimension::LENGTH, Dimension::LENGTH)?;
        let cells = table.cells().need()?.counts(1..=1 << 14)?;
        let plane = location.wrap(Plane::new(center, normal, width.into(), cells))?;
        let turned =
            table.across().read(|own| own.location.wrap(plane.across(own.direction()?)))?;
        Receiver::Plane(turned.unwrap_or(plane))
    };
    let file_stem = format!("irradiance/{}", location.wrap(file_name(name))?);
    Ok(ReceiverSetup { name: name.to_owned(), file_stem, location, receiver })
}

pub(super) fn read_far_field(value: Value<'_, FarField>) -> Result<Directions> {
    let table = value.table()?;
    let axis = table.axis().or([0.0, 0.0, 1.0], Value::direction)?;
    let half_angle = table.half_angle().or(PI, |own| own.positive(Dimension::ANGLE))?;
    let cells = table.cells().or([90, 72], |own| own.counts(1..=1 << 14))?;
    value.location.wrap(Directions::new(axis, half_angle, cells))
}

/// `grid` is the one that is scored otherwise.
pub(super) fn read_sensitivity(
    name: &str,
    value: Value<'_, Sensitivity>,
    [body_names, source_names]: [&[String]; 2],
    grid: Option<Grid>,
) -> Result<SensitivitySetup> {
    let (table, location) = (value.table()?, value.location.clone());
    let gate = table.gate().read(|own| {
        let (from, to) = own.pair(Dimension::TIME, Dimension::TIME)?;
        require_at!(own, from < to, "a gate goes from an earlier time to a later one");
        Ok([from, to])
    })?;
    Ok(SensitivitySetup {
        name: name.to_owned(),
        file_stem: format!("sensitivity/{}", location.wrap(file_name(name))?),
        detector: body_names[index_of(table.detector()?, "body", body_names)?].clone(),
        channel: table.channel().read(|own| own.count(0..=1 << 62))?.map(|own| own as i64),
        source: table.source().read(|own| index_of(own, "source", source_names))?,
        grid: read_box(&location, [table.from(), table.to()], table.cells(), grid.map(Ok))?,
        gate,
        location,
    })
}

fn index_of(name: Value<'_, String>, what: &str, names: &[String]) -> Result<usize> {
    name.choice(what, &Vec::from_iter(names.iter().zip(0..))).copied()
}
