//! `[light.camera.*]`: schlieren pictures and shadowgraphs.

use crate::case::definition::{Count, Quantity, Value, Vector, table};
use crate::error::Result;
use crate::output::file_name;
use crate::photon::SchlierenCamera;
use crate::setup::light::CameraSetup;
use crate::units::Dimension;

table! {
    /// A shadowgraph, or with a knife edge a schlieren camera.
    Camera as "camera" {
        /// The point in the middle of the picture.
        required look_at: Vector,
        /// The direction in which the light travels.
        required direction: Vector,
        /// The width and the height of the field of view.
        required width: Vector,
        /// The direction that is up.
        optional up: Vector,
        /// The pixels across and down.
        optional size: [Count],
        /// The rays along each side of a pixel.
        optional samples: Count = 2,
        /// The wavelength of its light.
        optional wavelength: Quantity = 550e-9,
        /// A lens, which stands two focal lengths beyond the plane in focus.
        optional lens: Lens,
        /// A knife edge, which makes it a schlieren picture.
        optional knife: Knife,
        /// How far beyond `look_at` it focuses.
        optional defocus: Quantity = 0.0,
    }
}

table! {
    /// A camera's lens.
    Lens as "lens" {
        /// Its focal length.
        required focal_length: Quantity,
        /// Its aperture, which by default stops no ray.
        optional diameter: Quantity,
    }
}

table! {
    /// A camera's knife edge.
    Knife as "knife" {
        /// Light that is deflected in this direction is brighter.
        required direction: Vector,
        /// The share of the source's image that it hides.
        optional cutoff: Quantity = 0.5,
        /// The width of the source's image.
        optional source: Quantity = 1e-3,
    }
}

pub(super) fn read_camera(name: &str, value: Value<'_, Camera>) -> Result<CameraSetup> {
    let table = value.table()?;
    let length = |value: Value<'_, Quantity>| value.positive(Dimension::LENGTH);
    let widths = table.width()?.pair(Dimension::LENGTH, Dimension::LENGTH)?;
    let (target, direction) = (table.look_at()?.point()?, table.direction()?.direction()?);
    let camera =
        SchlierenCamera::new(target, direction, widths.into(), table.wavelength().value(length)?);
    let mut camera = (table.up().read(Value::direction)?.into_iter())
        .fold(camera, SchlierenCamera::up)
        .samples(table.samples().value(|samples| samples.count(1..=64))? as usize)
        .defocus(table.defocus().value(|defocus| defocus.quantity(Dimension::LENGTH))?);
    if let Some([width, height]) = table.size().read(|size| size.counts(1..=8192))? {
        camera = camera.size(width, height);
    }
    if let Some(lens) = table.lens().table()? {
        let focal_length = length(lens.focal_length()?)?;
        camera = camera.lens(focal_length, lens.diameter().read(length)?.unwrap_or(f64::INFINITY));
    }
    if let Some(knife) = table.knife().table()? {
        let cutoff = knife.cutoff().value(|cutoff| cutoff.quantity(Dimension::NUMBER))?;
        let bright = knife.direction()?.direction()?;
        camera = camera.knife(bright, cutoff, knife.source().value(length)?);
    }
    value.location.wrap(file_name(name))?;
    Ok(CameraSetup { name: name.to_owned(), location: value.location.clone(), camera })
}
