//! The VTK files and the pictures of the irradiance, the far field and the sensitivity.

use glam::DVec3;
use ndarray::{Array2, Array3, ArrayD, Axis as Along, Ix2};

use super::{fluence, surface_picture};
use crate::error::{Result, invalid};
use crate::field::Grid;
use crate::output::{Axis, Folder, Map, Number, write_image};
use crate::photon::{Directions, Receiver, ScoredMap};
use crate::setup::light::{LightSetup, ReceiverSetup};
use crate::simulation::LightResults;
use crate::simulation::light_files::{BANDS, FAR_FIELD, irradiance_surface};

const FAR_FIELD_PICTURE: &str = "pictures/far_field.png";

pub(super) fn file_names(light: &LightSetup) -> Vec<String> {
    let picture = |stem: &str| light.draws_pictures.then(|| format!("{stem}.png"));
    let irradiance =
        light.irradiance.iter().flat_map(|own| [Some(own.file_name()), picture(&own.file_stem)]);
    let sensitivities = light.sensitivities.iter().map(|own| &own.file_stem);
    let sensitivities = sensitivities
        .flat_map(|stem| [Some(format!("{stem}.npz")), Some(format!("{stem}.vti")), picture(stem)]);
    let others = [
        light.far_field.map(|_| FAR_FIELD),
        light.far_field.filter(|_| light.draws_pictures).map(|_| FAR_FIELD_PICTURE),
        light.bands.as_ref().map(|_| BANDS),
    ];
    irradiance
        .chain(sensitivities)
        .flatten()
        .chain(others.into_iter().flatten().map(str::to_owned))
        .collect()
}

/// Writes all but the `.npz` files, and pictures only if a title is given.
pub(super) fn write(
    light: &LightSetup,
    results: &LightResults,
    title: Option<&str>,
    folder: &Folder,
) -> Result<()> {
    for own in &light.irradiance {
        write_irradiance(own, &results.irradiance[&own.name].irradiance, title, folder)?;
    }
    for own in &light.sensitivities {
        let (map, stem) = (&results.sensitivities[&own.name], &own.file_stem);
        let [value, error] = [&map.value, &map.error].map(|own| own.view().insert_axis(Along(3)));
        let arrays = [("sensitivity", value), ("sensitivity_error", error)];
        write_image(
            folder.create(&format!("{stem}.vti"))?,
            &own.grid,
            0.0,
            &arrays,
            Number::Float32,
        )?;
        if let Some(title) = title {
            let quantity = Axis::new("log10 of the sensitivity in metres", "");
            let across = symmetric_axis(&own.grid, &map.value);
            let picture = fluence::slice(
                &own.grid,
                &map.value,
                across,
                quantity,
                &format!("{title}; {}", own.name),
            );
            picture.write(folder.create(&format!("{stem}.png"))?)?;
        }
    }
    if let Some(((directions, map), title)) =
        light.far_field.zip(results.far_field.as_ref()).zip(title)
    {
        far_field(&directions, map, title)?.write(folder.create(FAR_FIELD_PICTURE)?)?;
    }
    results.bands.as_ref().map_or(Ok(()), |own| own.write_csv_into(folder.create(BANDS)?))
}

/// The axis along which a map's centroid is nearest to its greatest value. That is at the source or the
/// detector, so a slice across this axis shows both, and the depth.
fn symmetric_axis(grid: &Grid, values: &Array3<f64>) -> usize {
    let peak = DVec3::from(grid.center_of(fluence::brightest(values).0));
    let offsets = values
        .indexed_iter()
        .map(|(at, own)| (DVec3::from(grid.center_of(at.into())) - peak) * own);
    offsets.sum::<DVec3>().abs().min_position()
}

fn write_irradiance(
    setup: &ReceiverSetup,
    map: &ScoredMap,
    title: Option<&str>,
    folder: &Folder,
) -> Result<()> {
    let title = title.map(|own| format!("{own}; {}", setup.name));
    let picture = || folder.create(&format!("{}.png", setup.file_stem));
    match &setup.receiver {
        Receiver::Plane(plane) => title.map_or(Ok(()), |title| {
            let side = |k: usize| {
                let along = plane.axes()[k].iter().position(|&own| own > 1.0 - 1e-9);
                let (name, middle) =
                    along.map_or((["u", "v"][k], 0.0), |n| (["x", "y", "z"][n], plane.center()[n]));
                (
                    Axis::new(name, "m"),
                    middle - plane.width()[k] / 2.0..middle + plane.width()[k] / 2.0,
                )
            };
            let (quantity, values) = (Axis::new("irradiance", "W/m²"), flat(&map.value)?);
            Map { title, axes: [0, 1].map(side), quantity, signed: false, values }.write(picture()?)
        }),
        Receiver::Body(body) => {
            let surface = irradiance_surface(body, map)?;
            let image =
                title.map(|title| surface_picture::draw(&surface, "irradiance", "W/m²", &title));
            image.transpose()?.flatten().map_or(Ok(()), |image| image.write(picture()?))?;
            surface.write_into(folder.create(&setup.file_name())?)
        }
    }
}

fn flat(values: &ArrayD<f64>) -> Result<Array2<f64>> {
    values.clone().into_dimensionality::<Ix2>().map_err(|cause| invalid!("{cause}"))
}

/// The directions as a disc, in which the distance from the middle is the polar angle.
fn far_field(directions: &Directions, map: &ScoredMap, title: &str) -> Result<Map> {
    const PIXELS: usize = 401;
    let (values, [polar, _]) = (flat(&map.value)?, directions.edges());
    let pixel = |(x, y): (usize, usize)| {
        let [x, y] = [x, y].map(|own| (2 * own + 1) as f64 / PIXELS as f64 - 1.0);
        let turns = (y.atan2(x) / std::f64::consts::TAU).rem_euclid(1.0);
        let cell = [x.hypot(y) * values.nrows() as f64, turns * values.ncols() as f64];
        values.get(cell.map(|own| own as usize)).copied().unwrap_or(f64::NAN)
    };
    let most = polar[polar.len() - 1].to_degrees();
    Ok(Map {
        title: format!("{title}; far field"),
        axes: ["polar angle at azimuth 0", "polar angle at azimuth 90"]
            .map(|name| (Axis::new(name, "°"), -most..most)),
        quantity: Axis::new("radiant intensity", "W/sr"),
        signed: false,
        values: Array2::from_shape_fn((PIXELS, PIXELS), pixel),
    })
}
