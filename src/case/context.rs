//! The state that the readers of all tables share: the case's inputs, and the facts and warnings
//! about them.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use super::checksums::Checksums;
use super::data::Data;
use super::definition::{File, Key, List, Table, Value, table};
use super::literal::SharedArray;
use super::readings::Readings;
use crate::error::{Error, Result, suggestion};
use crate::io::input::{self, Warn};
use crate::io::table::{NumericTable, TableSpec};
use crate::setup::{Fact, Location, require_at};
use crate::units::{Dimension, Unit};

table! {
    /// A file of named columns.
    TableFile as "table" {
        /// A text, Parquet or .npz file, or for a material a YAML file from refractiveindex.info.
        required file: File,
        /// The unit of its lengths, where the header has none.
        optional unit: String,
        /// The titles of its columns in order, in place of its header, such as "energy (eV)". The title
        /// "-" skips a column.
        optional columns: [String],
    }
}

/// What a case is read from beside its keys. It is kept, to read the case again after a change.
#[derive(Clone, Debug, Default)]
pub(super) struct Inputs {
    /// Paths are relative to this.
    pub folder: PathBuf,
    pub data: BTreeMap<String, Arc<Data>>,
    /// Whether a program gives the light its photons later, so that it needs no source.
    pub awaits_photons: bool,
    /// The reference pressure of a flow that already exists.
    pub reference_pressure: Option<f64>,
    pub readings: Arc<Readings>,
    /// Those of the files when the case was first read, and of the arrays that were dropped then.
    pub checksums: Checksums,
}

pub(super) struct Context<'a> {
    pub inputs: &'a Inputs,
    /// Whether the case is only a flow in two dimensions.
    pub is_planar: bool,
    pub notes: RefCell<Findings>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub facts: Vec<Fact>,
    pub warnings: Vec<String>,
    /// The files that have been read.
    pub files: Vec<PathBuf>,
    /// The names of the data from memory that have been used.
    pub used: BTreeSet<String>,
}

/// The file or the in-memory data that a name in a case refers to.
pub(super) enum Input<'a> {
    File(PathBuf),
    Memory(&'a Data),
}

pub(super) enum ArrayInput {
    File(PathBuf),
    Inline(SharedArray),
}

impl<'a> Context<'a> {
    pub fn new(inputs: &'a Inputs, is_planar: bool) -> Self {
        Self { inputs, is_planar, notes: RefCell::default() }
    }

    pub fn has_data(&self, name: &str) -> bool {
        self.inputs.data.contains_key(name)
    }

    /// Reads a file or an array only once, unless a change affects this location.
    pub fn once<T: Any + Clone + Send + Sync>(
        &self,
        location: &Location,
        read: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.inputs.readings.get_or_read(&location.key, read)
    }

    /// The data from memory that a key names.
    pub fn data<K>(&self, name: Value<'_, K>) -> Option<&'a Data> {
        let (name, data) = self.inputs.data.get_key_value(name.text().ok()?)?;
        self.notes.borrow_mut().used.insert(name.clone());
        Some(data)
    }

    /// Data from memory takes precedence over a file of the same name.
    pub fn input<K>(&self, name: Value<'_, K>) -> Result<Input<'a>> {
        if let Some(data) = self.data(name) {
            return Ok(Input::Memory(data));
        }
        let written = name.text()?;
        let path = name.location.wrap(input::locate(&self.inputs.folder, written))?;
        if !self.inputs.data.is_empty() && !path.exists() {
            let hint = suggestion(written, &Vec::from_iter(self.inputs.data.keys()));
            let cause =
                format!("`{written}` is neither a file nor an input; of the inputs, {hint}");
            return Err(name.location.error(cause));
        }
        self.notes.borrow_mut().files.push(path.clone());
        Ok(Input::File(path))
    }

    /// Calls a file's reader, and gives its errors and warnings the location of the file's name.
    pub fn read<T>(
        &self,
        name: Value<'_, File>,
        read: impl FnOnce(Warn<'_>) -> Result<T>,
    ) -> Result<T> {
        name.location.wrap(read(&|warning| self.warn(name.location, warning)))
    }

    pub fn numeric_table(
        &self,
        name: Value<'_, File>,
        expected: TableSpec<'_>,
    ) -> Result<Arc<NumericTable>> {
        self.once(name.location, || self.large_table(name, expected).map(Arc::new))
    }

    /// Like `numeric_table`, for a file whose `columns` the case may name. `location` is that of the
    /// table with both keys.
    pub fn titled_table(
        &self,
        location: &Location,
        name: Value<'_, File>,
        columns: Key<'_, List<String>>,
        expected: TableSpec<'_>,
    ) -> Result<Arc<NumericTable>> {
        self.once(location, || self.large_titled_table(name, columns, expected).map(Arc::new))
    }

    pub fn large_titled_table(
        &self,
        name: Value<'_, File>,
        columns: Key<'_, List<String>>,
        expected: TableSpec<'_>,
    ) -> Result<NumericTable> {
        let Some(given) = columns.get() else {
            return self.large_table(name, expected.titled(None));
        };
        let titles = given.each(Value::text)?;
        require_at!(
            given,
            !titles.is_empty() && !titles.contains(&""),
            "give each column a title, or \"-\" to skip it"
        );
        let expected = expected.titled(Some(&titles));
        match self.array(name)? {
            ArrayInput::File(path) => {
                self.read(name, |warn| NumericTable::read(&path, expected, warn))
            }
            ArrayInput::Inline(array) => {
                name.location.wrap(NumericTable::of_matrix(name.label(), &array, expected))
            }
        }
    }

    /// The table is not kept, so the caller keeps what it makes of it.
    pub fn large_table(
        &self,
        name: Value<'_, File>,
        expected: TableSpec<'_>,
    ) -> Result<NumericTable> {
        if name.is_inline() {
            return name.inline_table(expected);
        }
        match self.input(name)? {
            Input::File(path) => self.read(name, |warn| NumericTable::read(&path, expected, warn)),
            Input::Memory(Data::Columns(columns)) => {
                name.location.wrap(NumericTable::of_columns(name.text()?, columns, expected))
            }
            Input::Memory(other) => Err(wrong_data(name.location, other, "columns")),
        }
    }

    /// The array that stands in a key, or that is an input of that name. Otherwise it is a file.
    pub fn array(&self, name: Value<'_, File>) -> Result<ArrayInput> {
        if name.is_inline() {
            return name.inline_array().map(ArrayInput::Inline);
        }
        match self.input(name)? {
            Input::File(path) => Ok(ArrayInput::File(path)),
            Input::Memory(Data::Array(array)) => Ok(ArrayInput::Inline(array.to_shared())),
            Input::Memory(other) => Err(wrong_data(name.location, other, "an array")),
        }
    }

    pub fn fact(&self, label: &str, value: String) {
        self.notes.borrow_mut().facts.push((label.to_owned(), value));
    }

    /// Notes a warning about a value, which every simulation of the case reports.
    pub fn warn(&self, location: &Location, warning: impl Display) {
        self.notes.borrow_mut().warnings.push(format!("{location}: {warning}"));
    }

    pub fn warn_of_no_effect<K>(&self, value: Option<Value<'_, K>>, reason: impl Display) {
        if let Some(value) = value {
            self.warn(value.location, format_args!("this has no effect, since {reason}"));
        }
    }
}

pub(super) fn wrong_data(location: &Location, given: &Data, wanted: &str) -> Error {
    let given = given.description();
    location.error(format_args!("this takes {wanted}, and the input of that name is {given}"))
}

/// The unit of a file's columns of lengths, where their titles have none.
pub(super) fn length_unit(
    table: Table<'_, TableFile>,
    numbers: &NumericTable,
    columns: &[&str],
) -> Result<Unit> {
    let (given, mut is_used) = (table.unit().read(|unit| unit.unit(Dimension::LENGTH))?, false);
    for name in columns.iter().filter(|name| numbers.has(name)) {
        let unit = numbers.unit(name).or(given);
        require_at!(
            table,
            unit.is_some(),
            "`{name}` needs the unit of the file's lengths; add one, such as unit = \"m\", or put it in the title"
        );
        is_used |= unit == given;
    }
    if !is_used {
        table.unit().forbid("no column of lengths in the file is in this unit, so remove it; a header's own unit comes first, and wavelengths are in nm")?;
    }
    Ok(given.unwrap_or(Unit::si(Dimension::LENGTH)))
}
