//! Reads the sources of single particles: lists of photons, steps and guns.

use super::distribution::{DistributionForm, uniform_ends};
use super::sources::{Particle, Source, SourceFilesForm};
use super::steps::{is_pattern, read_step_files};
use crate::case::context::{Context, wrong_data};
use crate::case::data::Data;
use crate::case::definition::{File, Table, Value};
use crate::case::literal::Literal;
use crate::case::tree::Node;
use crate::error::{Error, Result};
use crate::io::table::{NumericTable, TableSpec};
use crate::photon::{self, Emission, Gun, PhotonArrays, Step};
use crate::setup::{Location, require_at};
use crate::units::{Dimension, Unit};

/// The wavelengths at which photomultiplier tubes see Cherenkov light.
const CHERENKOV_BAND: [f64; 2] = [300e-9, 600e-9];

/// A source's emission, and the position of the source or of its first photon.
pub(super) type Emitted = (Emission, [f64; 3]);

pub(super) struct ParticleReader<'a> {
    pub context: &'a Context<'a>,
    pub table: Table<'a, Source>,
}

impl ParticleReader<'_> {
    fn ignored(&self) -> Result<Vec<&str>> {
        Ok(self.table.ignore().read(|names| names.each(Value::text))?.unwrap_or_default())
    }

    /// Data from memory has no further columns.
    fn forbid_ignored(&self) -> Result<()> {
        self.table.ignore().forbid("only a file has columns to ignore")
    }

    pub fn list(&self) -> Result<Emitted> {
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

    pub fn steps(&self, band: [f64; 2]) -> Result<Emitted> {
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

    pub fn gun(&self) -> Result<Emitted> {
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
    pub fn band(&self) -> Result<[f64; 2]> {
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
