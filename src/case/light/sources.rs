//! `[light.source.*]`.

use std::f64::consts::PI;

use glam::DVec3;

use super::distribution::{Distribution, DistributionForm, read_distribution, uniform_ends};
use super::lamps::{Profile, read_pattern, read_profile};
use super::steps::{is_pattern, read_step_files};
use crate::case::body::BodyGeometry;
use crate::case::context::{Context, wrong_data};
use crate::case::data::Data;
use crate::case::definition::{
    Count, File, List, Quantity, Table, Value, Vector, either, table, words,
};
use crate::case::literal::Literal;
use crate::case::shape::{Shape, read_shape};
use crate::case::tree::Node;
use crate::error::{Error, Result};
use crate::gdml::Gdml;
use crate::io::table::{NumericTable, TableSpec};
use crate::mesh;
use crate::photon::{self, Emission, GaussianBeam, Gun, PhotonArrays, Step};
use crate::setup::light::SourceSetup;
use crate::setup::{Location, require_at};
use crate::units::{Dimension, Unit};

table! {
    /// A source of photons.
    Source as "source" {
        /// The kind of source, which decides the other keys that it takes.
        required kind as "type": SourceKind,
        /// Where it is.
        optional position: Vector,
        /// The direction of a lamp or a gun.
        optional direction: Vector,
        /// A lamp's spectrum, or for charged particles the range of their Cherenkov light.
        optional wavelength: Distribution,
        /// The photons in each event.
        optional photons: PhotonCount,
        /// The radiant power, which scales the grid, the irradiance, the far field and what a flow receives.
        optional power: Quantity,
        /// When it emits.
        optional time: Distribution,
        /// The radius of a beam or a flat emitter, or of a cone at its start.
        optional radius: Quantity,
        /// The two sides of a rectangle, in place of a radius.
        optional width: Vector,
        /// The relative brightness over that rectangle, as an .npy file or an array with two axes.
        optional pattern: File,
        /// The direction of the rectangle's first side, and of a profile's azimuth 0.
        optional across: Vector,
        /// The intensity by direction of a point or a flat emitter.
        optional profile: Profile,
        /// The least 1/e² radius of a Gaussian beam.
        optional waist: Quantity,
        /// How far ahead of `position` that waist lies.
        optional focus: Quantity = 0.0,
        /// That beam's half angle far from its waist. The default is the limit of diffraction.
        optional divergence: Quantity,
        /// The diameter of a fibre's core.
        optional core: Quantity,
        /// That fibre's numerical aperture.
        optional numerical_aperture: Quantity,
        /// The polarisation of a beam, which by default is unpolarised.
        optional polarization: Vector,
        /// The half angle of a cone.
        optional half_angle: Quantity,
        /// The shape whose volume or surface emits.
        optional shape: Shape,
        /// The name of a body, in place of a shape.
        optional body: String,
        /// Photons or steps, as a CSV, Parquet or .npz file. Steps may be in several, as a list or
        /// a pattern such as "steps_t*.csv".
        optional file: SourceFiles,
        /// The columns of that file to ignore.
        optional ignore: [String],
        /// The titles of a list's columns in order, in place of its header.
        optional columns: [String],
        /// The particle of a gun.
        optional particle: Particle,
        /// That particle's kinetic energy.
        optional energy: Quantity,
    }
}

words! {
    /// The `type` of a [`Source`].
    SourceKind {
        /// An isotropic point source.
        Point = "point",
        /// A collimated beam, or with a `waist` a Gaussian one.
        Beam = "beam",
        /// A cone of directions.
        Cone = "cone",
        /// A disc or a rectangle that shines from one side.
        Flat = "flat",
        /// The end of a multimode fibre.
        Fibre = "fibre",
        /// A shape that emits throughout its volume.
        Volume = "volume",
        /// A shape that emits from its surface.
        Surface = "surface",
        /// A list of photons.
        List = "list",
        /// Steps of charged particles, which give Cherenkov and scintillation light.
        Steps = "steps",
        /// A particle gun.
        Gun = "gun",
    }
}

words! {
    /// The particle of a gun.
    Particle {
        /// An electron.
        Electron = "e-",
        /// A negative muon.
        Muon = "mu-",
        /// A positive muon.
        Antimuon = "mu+",
    }
}

table! {
    /// A Poisson-distributed number of photons.
    Poisson as "poisson" {
        /// The mean number.
        required poisson: Quantity,
    }
}

either! {
    /// A fixed number of photons, or a [`Poisson`] table.
    PhotonCount, PhotonCountForm { Fixed(Count), Poisson(Poisson) }
}

either! {
    /// A [`File`], or a [`List`] of the names of several.
    SourceFiles, SourceFilesForm { One(File), Several(List<String>) }
}

/// The keys of every lamp, and those of one that has a flat opening.
const LAMP: [&str; 4] = ["wavelength", "photons", "power", "time"];
const APERTURE: [&str; 6] = ["position", "direction", "across", "radius", "width", "pattern"];

/// Beyond this half angle in radians, the paraxial approximation is some 5 % off.
const PARAXIAL: f64 = 0.3;

/// The wavelengths at which photomultiplier tubes see Cherenkov light.
const CHERENKOV_BAND: [f64; 2] = [300e-9, 600e-9];

/// A source's emission, and the position of the source or of its first photon.
type Emitted = (Emission, [f64; 3]);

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
                let aperture = table.numerical_aperture().need()?.positive(Dimension::NUMBER)?;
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
            .and_then(|()| context.once(table.location, || reader.list())),
        SourceKind::Steps => {
            let band = takes(&["file", "ignore", "wavelength"]).and_then(|()| reader.band())?;
            context.once(table.location, || reader.steps(band))
        }
        SourceKind::Gun => {
            takes(&["particle", "energy", "position", "direction", "time", "wavelength"])
                .and_then(|()| reader.gun())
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

    fn ignored(&self) -> Result<Vec<&str>> {
        Ok(self.table.ignore().read(|names| names.each(Value::text))?.unwrap_or_default())
    }

    /// Data from memory has no further columns.
    fn forbid_ignored(&self) -> Result<()> {
        self.table.ignore().forbid("only a file has columns to ignore")
    }

    fn list(&self) -> Result<Emitted> {
        let (ignored, files) = (self.ignored()?, self.table.file().need()?);
        let SourceFilesForm::One(file) = files.form() else {
            return Err(files.location.error(
                "photons come from one file, or from a table with an array for each column",
            ));
        };
        if let Some(Data::Photons(photons)) = self.context.data(file) {
            self.forbid_ignored()?;
            let emission = file.location.wrap(Emission::default().and_list(photons))?;
            return Ok((emission, [0, 1, 2].map(|k| photons.position[[0, k]])));
        }
        let numbers =
            PhotonArrays::with_columns(Some(&ignored), |own| self.table_of(file, own, "photons"))?;
        let emission = file.location.wrap(Emission::default().and_table(&numbers))?;
        let first = |name| numbers.in_si(name, Unit::si(Dimension::LENGTH)).map(|own| own[0]);
        Ok((emission, [first("x")?, first("y")?, first("z")?]))
    }

    fn steps(&self, band: [f64; 2]) -> Result<Emitted> {
        let (ignored, file) = (self.ignored()?, self.table.file().need()?);
        let emitted = |steps: &[Step]| {
            require_at!(file, !steps.is_empty(), "there are no steps");
            Ok((file.location.wrap(Emission::default().and_steps(steps, band))?, steps[0].from))
        };
        let file = match file.form() {
            SourceFilesForm::One(one) if !is_pattern(self.context, one) => one,
            SourceFilesForm::One(pattern) => {
                return emitted(&read_step_files(self.context, &[pattern.cast()], &ignored)?);
            }
            SourceFilesForm::Several(names) => {
                return emitted(&read_step_files(self.context, &names.list()?, &ignored)?);
            }
        };
        if let Some(Data::Steps(steps)) = self.context.data(file) {
            return self.forbid_ignored().and(emitted(steps));
        }
        let numbers = self.table_of(file, Step::columns(&ignored), "steps")?;
        emitted(&file.location.wrap(Step::of_table(&numbers))?)
    }

    fn table_of(
        &self,
        file: Value<'_, File>,
        expected: TableSpec<'_>,
        wanted: &str,
    ) -> Result<NumericTable> {
        match self.context.data(file) {
            _ if self.table.columns().is_given() => {
                self.context.large_titled_table(file, self.table.columns(), expected)
            }
            None | Some(Data::Columns(_)) => self.context.large_table(file, expected),
            Some(other) => Err(wrong_data(file.location, other, wanted)),
        }
    }

    fn gun(&self) -> Result<Emitted> {
        let table = self.table;
        let particle = match table.particle().need()?.word("particle")? {
            Particle::Electron => photon::Particle::Electron,
            Particle::Muon | Particle::Antimuon => photon::Particle::Muon,
        };
        let position = table.position().need()?.point()?;
        let gun = Gun::new(particle, table.energy().need()?.positive(Dimension::ENERGY)?, position);
        let gun = table.direction().read(Value::direction)?.into_iter().fold(gun, Gun::direction);
        let time = table.time().or(0.0, |time| match time.form() {
            DistributionForm::Fixed(time) => time.quantity(Dimension::TIME),
            DistributionForm::Tabulated(_) | DistributionForm::Density(_) => {
                Err(time.location.error("a gun fires at one time, such as \"2 ns\""))
            }
        })?;
        Ok((Emission::default().and_gun(gun.time(time), self.band()?), position))
    }

    /// The range of wavelengths of Cherenkov light.
    fn band(&self) -> Result<[f64; 2]> {
        self.table.wavelength().or(CHERENKOV_BAND, |value| {
            let DistributionForm::Density(table) = value.form() else {
                let example = "{ from = \"300 nm\", to = \"600 nm\" }";
                return Err(value
                    .location
                    .error(format_args!("expected a table such as {example}")));
            };
            let [from, to] =
                uniform_ends(table.table_without(&[
                    "mean", "sigma", "decay", "rise", "after", "file", "columns",
                ])?)?;
            Ok([from.positive(Dimension::LENGTH)?, to.positive(Dimension::LENGTH)?])
        })
    }
}

/// A list of photons from a table of arrays, with the names that the `.npz` file of a `list` source has.
impl TryFrom<Literal> for Emission {
    type Error = Error;

    fn try_from(table: Literal) -> Result<Self> {
        let location = Location { source: "photons".into(), line: None, key: String::new() };
        let node = Node::of_literal(table, location);
        let numbers =
            PhotonArrays::with_columns(None, |own| Value::<File>::new(&node).inline_table(own))?;
        node.location.wrap(Self::default().and_table(&numbers))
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
