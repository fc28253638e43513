//! `[surface.*]`: the optical surfaces of bodies.

use super::boundaries::{
    Filter, Glisur, SurfaceKind, Unified, read_filter, read_number, read_unified,
};
use super::lamps::read_aperture;
use super::spectra::{Reemission, Spectrum, is_yaml, read_columns, read_property, read_reemission};
use crate::case::context::{Context, TableFile};
use crate::case::definition::{Key, Quantity, Table, Value, Vector, table};
use crate::error::Result;
use crate::gdml::Gdml;
use crate::photon::{self, Paint};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// An optical surface. The remaining probability goes to the Fresnel interface between the
    /// materials, or to its `type`.
    Surface as "surface" {
        /// The probability of detection, such as a PMT's quantum efficiency.
        optional detect: Spectrum,
        /// The probability of absorption, or "rest" for all that the other probabilities leave.
        optional absorb: Spectrum,
        /// The probability of diffuse (Lambertian) reflection.
        optional reflect_diffuse: Spectrum,
        /// The probability of specular reflection.
        optional reflect_specular: Spectrum,
        /// A file with these four by wavelength.
        optional table: TableFile,
        /// It detects only the photons within this numerical aperture.
        optional numerical_aperture: Quantity,
        /// It detects only on the side that faces this way.
        optional facing: Vector,
        /// Wavelength shifting at the surface.
        optional reemission: Reemission,
        /// The standard deviation of its microfacets' slopes.
        optional roughness: Quantity,
        /// The probabilities by the angle of incidence.
        optional by_angle: [Angled],
        /// One of Geant4's types, in place of the Fresnel interface.
        optional kind as "type": SurfaceKind,
        /// The chance that a metal or a paint reflects a photon, or that a dielectric lets it go on
        /// to Fresnel's equations. The default is 1.
        optional reflectivity: Spectrum,
        /// The chance that a photon passes unbent.
        optional transmittance: Spectrum,
        /// The share of the absorbed photons that is detected.
        optional efficiency: Spectrum,
        /// A ground finish in the UNIFIED model.
        optional unified: Unified,
        /// A ground finish in the GLISUR model.
        optional glisur: Glisur,
        /// The refractive index of a metal, of a thin film, or of the gap before back paint.
        optional refractive_index: Spectrum,
        /// The imaginary part k of a metal's index.
        optional extinction_coefficient: Spectrum,
        /// The standard deviation of a dielectric's heights.
        optional rms_roughness: Quantity = 0.0,
        /// How a paint reflects.
        optional paint: Paint,
        /// The thickness of a thin film.
        optional thickness: Quantity,
        /// Whether light tunnels through a thin film beyond its critical angle.
        optional frustrated: bool = true,
        /// A dichroic filter's transmittance by wavelength and angle.
        optional filter: Filter,
        /// Whether it changes only the given keys of the GDML file's surface of this name.
        optional amend: bool = false,
    }
}

table! {
    /// A surface's probabilities at one angle of incidence.
    Angled as "angled" {
        /// The angle from the normal.
        required angle: Quantity,
        /// The probability of detection, such as a PMT's quantum efficiency.
        optional detect: Spectrum,
        /// The probability of absorption, or "rest" for all that the other probabilities leave.
        optional absorb: Spectrum,
        /// The probability of diffuse (Lambertian) reflection.
        optional reflect_diffuse: Spectrum,
        /// The probability of specular reflection.
        optional reflect_specular: Spectrum,
        /// A file with these four by wavelength.
        optional table: TableFile,
    }
}

/// Reads the keys that both tables have.
macro_rules! probabilities {
    ($context:expr, $name:expr, $table:expr) => {{
        let table = $table;
        let keys =
            [table.detect(), table.absorb(), table.reflect_diffuse(), table.reflect_specular()];
        read_probabilities($context, $name, keys, table.table())
    }};
}

/// The keys that every surface takes.
const COMMON_KEYS: [&str; 11] = [
    "numerical_aperture",
    "facing",
    "detect",
    "absorb",
    "reflect_diffuse",
    "reflect_specular",
    "table",
    "reemission",
    "roughness",
    "by_angle",
    "amend",
];
const CHANCES: [&str; 3] = ["reflectivity", "transmittance", "efficiency"];
const FINISHES: [&str; 2] = ["unified", "glisur"];

pub(super) fn read_surface(
    context: &Context<'_>,
    name: &str,
    value: Value<'_, Surface>,
    gdml: Option<&Gdml>,
) -> Result<photon::Surface> {
    let table = value.table()?;
    let surface = if table.amend().value(Value::boolean)? {
        table.allow_only(
            "an amended surface",
            &[&["amend", "numerical_aperture", "facing"][..], &CHANCES, &FINISHES].concat(),
        )?;
        let gdml = gdml.ok_or_else(|| table.location.error("there is no `gdml` file to amend"))?;
        table.location.wrap(gdml.surface(name))?
    } else {
        with_type(context, read_plain(context, name, table)?, table)?
    };
    let aperture = table.numerical_aperture().read(|own| read_aperture(context, own))?;
    let surface = aperture.into_iter().fold(surface, photon::Surface::numerical_aperture);
    let surface =
        table.facing().read(Value::direction)?.into_iter().fold(surface, photon::Surface::facing);
    let mut surface = table
        .unified()
        .read(|own| read_unified(context, own))?
        .into_iter()
        .fold(surface, photon::Surface::unified);
    if let Some(glisur) = table.glisur().table()? {
        table.unified().forbid("give `unified` or `glisur`, not both")?;
        surface = surface.glisur(glisur.polish()?.quantity(Dimension::NUMBER)?);
    }
    surface = table
        .reflectivity()
        .read(read_number)?
        .into_iter()
        .fold(surface, photon::Surface::reflectivity);
    surface = table
        .transmittance()
        .read(read_number)?
        .into_iter()
        .fold(surface, photon::Surface::transmittance);
    surface = table
        .efficiency()
        .read(read_number)?
        .into_iter()
        .fold(surface, photon::Surface::efficiency);
    value.location.wrap(surface.validate()).map(|()| surface)
}

fn with_type(
    context: &Context<'_>,
    surface: photon::Surface,
    table: Table<'_, Surface>,
) -> Result<photon::Surface> {
    let Some(kind) = table.kind().read(|own| own.word("type"))? else {
        return table.allow_only("a surface without a `type`", &COMMON_KEYS).map(|()| surface);
    };
    require_at!(
        table,
        !is_rest(table.absorb()),
        "`absorb = \"rest\"` would leave no photon for its `type`"
    );
    let takes =
        |keys: &[&[&str]]| table.allow_for_type(kind, &[&keys.concat()[..], &COMMON_KEYS].concat());
    let (index, paint) = (table.refractive_index(), || table.paint().need()?.word("paint"));
    Ok(match kind {
        SurfaceKind::Dielectric => {
            takes(&[&CHANCES, &FINISHES, &["rms_roughness"]])?;
            surface.rough_dielectric(
                table.rms_roughness().value(|own| own.quantity(Dimension::LENGTH))?,
            )
        }
        SurfaceKind::Metal => {
            takes(&[&CHANCES, &FINISHES, &["refractive_index", "extinction_coefficient"]])?;
            let k = table.extinction_coefficient();
            match index.is_given() || k.is_given() {
                true => surface
                    .metal()
                    .complex_index(read_number(index.need()?)?, read_number(k.need()?)?),
                false => surface.metal(),
            }
        }
        SurfaceKind::FrontPaint => {
            surface.front_paint(takes(&[&CHANCES, &["paint"]]).and_then(|()| paint())?)
        }
        SurfaceKind::BackPaint => {
            takes(&[&CHANCES, &FINISHES, &["paint", "refractive_index"]])?;
            surface.back_paint(paint()?, read_number(index.need()?)?)
        }
        SurfaceKind::ThinFilm => {
            takes(&[&FINISHES, &["refractive_index", "thickness", "frustrated"]])?;
            let thickness = table.thickness().need()?.quantity(Dimension::LENGTH)?;
            surface.thin_film(
                read_number(index.need()?)?,
                thickness,
                table.frustrated().value(Value::boolean)?,
            )
        }
        SurfaceKind::Dichroic => {
            takes(&[&FINISHES, &["filter"]])?;
            surface.dichroic(read_filter(context, table.filter().need()?)?)
        }
    })
}

fn read_plain(
    context: &Context<'_>,
    name: &str,
    table: Table<'_, Surface>,
) -> Result<photon::Surface> {
    let reemission = table.reemission().read(|value| read_reemission(context, value))?;
    let plain = probabilities!(context, name, table)?;
    let mut surface = reemission.iter().cloned().fold(plain, photon::Surface::reemission);
    if let Some(slope) = table.roughness().get() {
        let as_angle = slope.dimension().filter(|&own| own == Dimension::ANGLE);
        surface = surface.roughness(slope.quantity(as_angle.unwrap_or(Dimension::NUMBER))?);
    }
    for item in table.by_angle().read(Value::list)?.unwrap_or_default() {
        let table = item.table()?;
        let angle = table.angle()?.quantity(Dimension::ANGLE)?;
        let own = reemission
            .iter()
            .cloned()
            .fold(probabilities!(context, name, table)?, photon::Surface::reemission);
        surface = surface.at_angle(angle, &completed(own, table.absorb()));
    }
    Ok(completed(surface, table.absorb()))
}

fn is_rest(key: Key<'_, Spectrum>) -> bool {
    key.name == "absorb" && key.get().is_some_and(|own| own.text().is_ok_and(|text| text == "rest"))
}

fn completed(surface: photon::Surface, absorb: Key<'_, Spectrum>) -> photon::Surface {
    if is_rest(absorb) { surface.absorb_rest() } else { surface }
}

fn read_probabilities(
    context: &Context<'_>,
    name: &str,
    keys: [Key<'_, Spectrum>; 4],
    file: Key<'_, TableFile>,
) -> Result<photon::Surface> {
    let properties = keys.map(|key| (key, Dimension::NUMBER));
    let columns = file.read(|value| {
        let (table, reason) = (value.table()?, "a file of refractiveindex.info is for a material");
        require_at!(table.file()?, !is_yaml(table.file()?), "{reason}");
        read_columns(context, table, keys.map(|key| key.name))
    })?;
    let mut spectra = columns.unwrap_or_default();
    for (spectrum, property) in spectra.iter_mut().zip(properties) {
        if spectrum.is_some() || !is_rest(property.0) {
            *spectrum = read_property(property, spectrum.take())?;
        }
    }
    let [detect, absorb, diffuse, specular] = spectra.map(|own| own.unwrap_or(0.0.into()));
    Ok(photon::Surface::new(name)
        .detect(detect)
        .absorb(absorb)
        .reflect_diffuse(diffuse)
        .reflect_specular(specular))
}
