//! Reads a `[light.source.*]` by its type, and the keys of the lamps.

use std::f64::consts::PI;

use glam::DVec3;

use super::distribution::read_distribution;
use super::lamps::{read_aperture, read_pattern, read_profile};
use super::particles::{Emitted, ParticleReader};
use super::sources::{PhotonCountForm, Source, SourceKind};
use crate::case::body::BodyGeometry;
use crate::case::context::Context;
use crate::case::definition::{Table, Value};
use crate::case::shape::read_shape;
use crate::error::Result;
use crate::gdml::Gdml;
use crate::mesh;
use crate::photon::{self, Emission, GaussianBeam};
use crate::setup::light::SourceSetup;
use crate::setup::require_at;
use crate::units::Dimension;

/// The keys of every lamp, and those of one that has a flat opening.
const LAMP: [&str; 4] = ["wavelength", "photons", "power", "time"];
const APERTURE: [&str; 6] = ["position", "direction", "across", "radius", "width", "pattern"];

/// Beyond this half angle in radians, the paraxial approximation is some 5 % off.
const PARAXIAL: f64 = 0.3;

/// One source's table, with what its keys may refer to.
struct Reader<'a> {
    context: &'a Context<'a>,
    table: Table<'a, Source>,
    bodies: &'a [BodyGeometry<'a>],
    gdml: Option<&'a Gdml>,
    /// Whether a light map sets the source's position.
    is_mapped: bool,
}

pub(super) fn read_source(
    context: &Context<'_>,
    (name, value): (&str, Value<'_, Source>),
    bodies: &[BodyGeometry<'_>],
    gdml: Option<&Gdml>,
    is_mapped: bool,
) -> Result<SourceSetup> {
    let table = value.table()?;
    let (reader, kind) =
        (Reader { context, table, bodies, gdml, is_mapped }, table.kind()?.word("type")?);
    let particles = ParticleReader { context, table };
    let takes = |keys: &[&str]| table.allow_for_type(kind, keys);
    let lamp = |keys: &[&str], make: &dyn Fn(photon::Distribution) -> Result<photon::Source>| {
        takes(&[keys, &LAMP].concat())?;
        reader.lamp(make(read_distribution(
            context,
            table.wavelength().need()?,
            Dimension::LENGTH,
        )?)?)
    };
    let axis = || table.direction().need()?.direction();
    let (emission, position) = match kind {
        SourceKind::Point | SourceKind::Flat if table.profile().is_given() => {
            let opening = if kind == SourceKind::Flat { &APERTURE[..] } else { &APERTURE[..3] };
            lamp(&[opening, &["profile"]].concat(), &|spectrum| {
                let profile = read_profile(context, table.profile().need()?)?;
                Ok(photon::Source::profiled(reader.position()?, axis()?, &profile, spectrum))
            })
        }
        SourceKind::Point => lamp(&["position", "profile"], &|spectrum| {
            Ok(photon::Source::point(reader.position()?, spectrum))
        }),
        SourceKind::Flat => lamp(&[&APERTURE[..], &["profile"]].concat(), &|spectrum| {
            Ok(photon::Source::flat(reader.position()?, axis()?, spectrum))
        }),
        SourceKind::Beam if table.waist().is_given() => {
            let keys = ["position", "direction", "polarization", "waist", "focus", "divergence"];
            table.allow_only("a Gaussian beam", &[&keys[..], &["type"], &LAMP].concat())?;
            lamp(&keys, &|spectrum| {
                let beam = reader.gaussian_beam(&spectrum)?;
                Ok(photon::Source::gaussian_beam(reader.position()?, axis()?, beam, spectrum))
            })
        }
        SourceKind::Beam => {
            lamp(&[&APERTURE[..], &["polarization", "waist"]].concat(), &|spectrum| {
                Ok(photon::Source::beam(reader.position()?, axis()?, spectrum))
            })
        }
        SourceKind::Fibre => {
            lamp(&["position", "direction", "core", "numerical_aperture"], &|spectrum| {
                let core = table.core().need()?.positive(Dimension::LENGTH)?;
                let aperture = read_aperture(context, table.numerical_aperture().need()?)?;
                Ok(photon::Source::fibre(reader.position()?, axis()?, core, aperture, spectrum))
            })
        }
        SourceKind::Cone => lamp(&[&APERTURE[..], &["half_angle"]].concat(), &|spectrum| {
            let (position, axis) = (reader.position()?, axis()?);
            let half_angle = table.half_angle().need()?.positive(Dimension::ANGLE)?;
            Ok(photon::Source::cone(position, axis, half_angle, spectrum))
        }),
        SourceKind::Volume => {
            lamp(&["shape", "body"], &|own| Ok(photon::Source::volume(&reader.region()?, own)))
        }
        SourceKind::Surface => {
            lamp(&["shape", "body"], &|own| Ok(photon::Source::surface(&reader.region()?, own)))
        }
        SourceKind::List => takes(&["file", "ignore", "columns", "power"])
            .and_then(|()| context.once(table.location, || particles.list())),
        SourceKind::Steps => {
            let band = takes(&["file", "ignore", "wavelength"]).and_then(|()| particles.band())?;
            context.once(table.location, || particles.steps(band))
        }
        SourceKind::Gun => {
            takes(&["particle", "energy", "position", "direction", "time", "wavelength"])
                .and_then(|()| particles.gun())
        }
    }?;
    let power = table.power().read(|power| power.positive(Dimension::POWER))?;
    let start = match kind {
        SourceKind::Point if !is_mapped => Some(position),
        // A beam may start on a face.
        SourceKind::Beam | SourceKind::Cone | SourceKind::Flat | SourceKind::Fibre
            if !is_mapped =>
        {
            Some((DVec3::from(position) + 1e-6 * DVec3::from(axis()?).normalize_or_zero()).into())
        }
        _ => None,
    };
    let emission = power.into_iter().fold(emission, Emission::power);
    Ok(SourceSetup {
        name: name.to_owned(),
        location: value.location.clone(),
        emission,
        position,
        start,
    })
}

impl Reader<'_> {
    fn position(&self) -> Result<[f64; 3]> {
        let key = self.table.position();
        match self.is_mapped {
            true => key
                .forbid("the light map sets the position of the source; remove this")
                .map(|()| [0.0; 3]),
            false => key.need()?.point(),
        }
    }

    /// A `shape` of the source's own, or that of a `body`, with any facets that light sees.
    fn region(&self) -> Result<mesh::Shape> {
        let Some(name) = self.table.body().get() else {
            return read_shape(self.context, self.table.shape().need()?);
        };
        self.table.shape().forbid("give a `body` or a `shape`, not both")?;
        let text = name.text()?;
        if let Some(gdml) = self.gdml.filter(|_| self.bodies.iter().all(|own| own.name != text)) {
            let volumes = name.location.wrap(gdml.volumes_named(text))?;
            let volume = &gdml.volumes()[volumes[0]];
            let ([_], [placement]) = (&volumes[..], volume.placements()) else {
                return Err(name
                    .location
                    .error("it is placed several times; give the source a `shape`"));
            };
            return Ok(volume.shape().transformed(&placement.transform()));
        }
        let known: Vec<_> = self.bodies.iter().map(|body| (body.name, body)).collect();
        let body = *name.choice("body", &known)?;
        require_at!(
            name,
            body.parts.len() == 1 && body.placements.is_none(),
            "it has parts or placements; give the source a `shape`"
        );
        let (part, keys) = &body.parts[0];
        let shape = part.shape().ok_or_else(|| {
            name.location.error("it is made of voxels; give the source a `shape`")
        })?;
        match keys.segments.read(|own| own.count(3..=4096))? {
            Some(segments) => keys.location.wrap(shape.faceted(segments as usize)),
            None => Ok(shape.clone()),
        }
    }

    fn gaussian_beam(&self, spectrum: &photon::Distribution) -> Result<GaussianBeam> {
        let (table, key) = (self.table, self.table.waist().need()?);
        let waist = key.positive(Dimension::LENGTH)?;
        let divergence = table.divergence().read(|own| own.positive(Dimension::ANGLE))?;
        let diffraction =
            spectrum.mean_wave_number().map_or(0.0, |own| (PI * waist * own.0).recip());
        if divergence.unwrap_or(diffraction) > PARAXIAL {
            let warning = format!(
                "the beam diverges by over {PARAXIAL} rad, where a Gaussian beam is no longer accurate"
            );
            self.context.warn(key.location, warning);
        }
        let beam = GaussianBeam::new(waist)
            .focus(table.focus().value(|own| own.quantity(Dimension::LENGTH))?);
        Ok(divergence.into_iter().fold(beam, GaussianBeam::divergence))
    }

    /// Adds the keys that lamps share.
    fn lamp(&self, mut source: photon::Source) -> Result<Emitted> {
        let table = self.table;
        if let Some(time) = table.time().get() {
            source = source.time(read_distribution(self.context, time, Dimension::TIME)?);
        }
        if let Some(radius) = table.radius().get() {
            table.width().forbid("give a `radius` or a `width`, not both")?;
            source = source.radius(radius.quantity(Dimension::LENGTH)?);
        }
        if let Some(widths) = table.width().get() {
            source = source.width(widths.pair(Dimension::LENGTH, Dimension::LENGTH)?.into());
        }
        if let Some(pattern) = table.pattern().get() {
            require_at!(
                pattern,
                table.width().is_given(),
                "a pattern needs the `width` of its rectangle"
            );
            source = source.pattern(&read_pattern(self.context, pattern)?);
        }
        if let Some(across) = table.across().get() {
            let is_round = !table.width().is_given() && !table.profile().is_given();
            self.context.warn_of_no_effect(
                Some(across).filter(|_| is_round),
                "the lamp has no `width` and no `profile`",
            );
            source = source.across(across.direction()?);
        }
        if let Some(polarization) = table.polarization().get() {
            source = source.polarization(polarization.direction()?);
        }
        let center = source.center();
        let emission = match table.photons().need()?.form() {
            PhotonCountForm::Fixed(count) => Emission::new(source, count.count(1..=1 << 62)?),
            PhotonCountForm::Poisson(table) => {
                let mean = table.table()?.poisson()?.positive(Dimension::NUMBER)?;
                Emission::default().and_poisson(source, mean)
            }
        };
        Ok((emission, center))
    }
}

/// The power of all sources together, if they have one.
pub(super) fn total_power(sources: &[SourceSetup]) -> Result<Option<f64>> {
    let power = |source: &SourceSetup| source.emission.total_power();
    if sources.iter().all(|own| power(own).is_none()) {
        return Ok(None);
    }
    let reason =
        "if one source has a `power`, every source must be a lamp or a list with a `power`";
    sources
        .iter()
        .map(|own| power(own).ok_or_else(|| own.location.error(reason)))
        .sum::<Result<f64>>()
        .map(Some)
}
