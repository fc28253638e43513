//! The `<property>` elements of a material or a surface, and which of them have been used.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use super::table::Table;
use crate::error::{Error, Result};
use crate::gdml::document::{Matrix, Node, Place};
use crate::gdml::names::without_address;
use crate::photon::Spectrum;
use crate::text::figure;

/// What a material and a surface have in common.
#[derive(Debug)]
pub(in crate::gdml) struct Properties {
    /// As it is written, with any address.
    pub name: String,
    what: &'static str,
    place: Place,
    /// Of two with one name, the later applies.
    given: Vec<(String, Arc<Matrix>)>,
}

impl Properties {
    /// It has no property yet.
    pub(super) fn new(what: &'static str, name: String, node: &Node<'_>) -> Self {
        Self { name, what, place: node.place().clone(), given: Vec::new() }
    }

    pub(super) fn add(&mut self, property: &Node<'_>) -> Result<()> {
        self.given.push((property.name("name")?, property.matrix()?));
        Ok(())
    }

    pub(super) fn reader(&self) -> Reader<'_> {
        Reader { of: self, used: RefCell::default(), warnings: RefCell::default() }
    }
}

pub(super) struct Reader<'a> {
    of: &'a Properties,
    used: RefCell<BTreeSet<&'a str>>,
    warnings: RefCell<Vec<String>>,
}

impl<'a> Reader<'a> {
    /// The name that results have.
    pub fn name(&self) -> &'a str {
        without_address(&self.of.name)
    }

    fn message(&self, cause: impl Display) -> String {
        format!("{}: {} `{}`: {cause}", self.of.place, self.of.what, self.name())
    }

    pub fn error(&self, cause: impl Display) -> Error {
        let (what, name) = (self.of.what, self.name());
        Error::Input(
            self.message(format_args!("{cause}. A [{what}.{name}] in the case would replace it")),
        )
    }

    pub fn warn(&self, cause: impl Display) {
        self.warnings.borrow_mut().push(self.message(cause));
    }

    /// Geant4 takes a matrix of one column for a constant and any other for a table, and looks for
    /// each property in one of those forms only.
    fn matrix(&self, name: &str, is_constant: bool) -> Option<&'a Matrix> {
        let is_wanted = |own: &&(String, Arc<Matrix>)| {
            own.0 == name && (own.1.columns == 1) == is_constant && !own.1.values.is_empty()
        };
        let (name, matrix) = self.of.given.iter().rfind(is_wanted)?;
        self.used.borrow_mut().insert(name);
        Some(matrix)
    }

    /// In GDML's own units, as are the values of a table.
    pub fn constant(&self, name: &str) -> Option<f64> {
        self.matrix(name, true).map(|own| own.values[0])
    }

    pub fn table(&self, name: &str) -> Option<Table> {
        let Matrix { columns, values } = self.matrix(name, false)?;
        let table =
            Table::new(&Vec::from_iter(values.chunks(*columns).map(|row| [row[0], row[1]])));
        let [least, most] = [table.0[0], table.0[table.0.len() - 1]].map(|row| 1e6 * row[0]);
        if (least > 100.0 || most < 0.01) && table.values().any(|own| own != table.0[0][1]) {
            self.warn(format_args!(
                "{name} is given from {} to {} eV, where there is no light; its first column is an energy, in MeV unless it says `*eV`",
                figure(least),
                figure(most)
            ));
        }
        Some(table)
    }

    /// Puts a property's name in front of an error.
    pub fn wrap<T>(&self, name: &str, result: Result<T>) -> Result<T> {
        result.map_err(|cause| self.error(format_args!("{name}: {cause}")))
    }

    pub fn spectrum(&self, name: &str, change: impl Fn(f64) -> f64) -> Result<Option<Spectrum>> {
        self.table(name).map(|own| self.wrap(name, own.map(change).spectrum())).transpose()
    }

    /// In metres. A length of zero ends a flight at once.
    pub fn length(&self, name: &str) -> Result<Option<Spectrum>> {
        self.spectrum(name, |own| if own < 0.0 { own } else { (own / 1e3).max(1e-15) })
    }

    /// Geant4 compares a random number with it, which limits it to the range from 0 to 1.
    pub fn probability(&self, name: &str) -> Option<Table> {
        let table = self.table(name)?;
        if table.values().any(|value| !(-1e-6..=1.0 + 1e-6).contains(&value)) {
            self.warn(format_args!(
                "{name} is a probability, so its values beyond 0 and 1 count as those"
            ));
        }
        Some(table.map(|value| value.clamp(0.0, 1.0)))
    }

    /// Returns the warnings, with one for the properties that nothing has asked for.
    pub fn finish(self) -> Vec<String> {
        let given = BTreeSet::from_iter(self.of.given.iter().map(|own| own.0.as_str()));
        let unused = Vec::from_iter(given.difference(&self.used.borrow()).copied());
        if !unused.is_empty() {
            self.warn(format_args!("these properties have no effect: {}", unused.join(", ")));
        }
        self.warnings.into_inner()
    }
}
