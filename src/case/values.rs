//! Reads the values of a case file as numbers, quantities, formulas and tables, strictly.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::Context;
use super::document::{Node, Place, Value};
use crate::Formula;
use crate::error::{Error, Result, suggestion};
use crate::io::input::Warn;
use crate::io::sheet::{Expected, Sheet};
use crate::units::{self, Dimension, Unit};

const PLACE_AND_TIME: [&str; 4] = ["x", "y", "z", "t"];

/// Returns an error at a node's or a table's place unless the condition holds.
macro_rules! demand {
    ($at:expr, $condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($at.place.fault(format_args!($($message)*)));
        }
    };
}
pub(super) use demand;

impl Node {
    fn unexpected(&self, expected: impl Display) -> Error {
        let found = match &self.value {
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Boolean(truth) => truth.to_string(),
            Value::Text(text) => format!("the text {text:?}"),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Table(_) => "a table".to_owned(),
        };
        self.place.fault(format_args!("expected {expected}, found {found}"))
    }

    fn read_as<T: Serialize>(&self, value: T) -> T {
        self.reading.replace(Some(json!(value)));
        value
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.unexpected("text in quotes")),
        }
    }

    pub fn boolean(&self) -> Result<bool> {
        match self.value {
            Value::Boolean(truth) => Ok(truth),
            _ => Err(self.unexpected("true or false")),
        }
    }

    /// A whole number, which may be written like `1e9`.
    pub fn count(&self, range: RangeInclusive<u64>) -> Result<u64> {
        let whole = match self.value {
            Value::Integer(number) => u64::try_from(number).ok(),
            Value::Float(number) if number.fract() == 0.0 => u64::try_from(number as i128).ok(),
            _ => None,
        };
        let expected = || {
            self.unexpected(format_args!(
                "a whole number from {} to {}",
                range.start(),
                range.end()
            ))
        };
        whole
            .filter(|whole| range.contains(whole))
            .map(|whole| self.read_as(whole))
            .ok_or_else(expected)
    }

    /// A number, a quantity with a unit, or a formula in SI that may use these variables.
    pub fn formula(&self, dimension: Dimension, variables: &[&str]) -> Result<Formula> {
        let example =
            dimension.example().map_or(String::new(), |example| format!(" such as {example}"));
        let fields: Vec<&str> =
            variables.iter().copied().filter(|v| !PLACE_AND_TIME.contains(v)).collect();
        let formula = match &self.value {
            Value::Integer(number) => Formula::from(*number as f64),
            Value::Float(number) => Formula::from(*number),
            Value::Text(text) => self.place.blame(read_text(text, dimension, &fields))?,
            _ => return Err(self.unexpected(format_args!("{dimension}{example}"))),
        };
        if let Some(value) = formula.constant() {
            demand!(self, value.is_finite(), "expected {dimension}{example}, found {value}");
            self.read_as(value);
        }
        if let Some(name) =
            PLACE_AND_TIME.iter().find(|name| formula.uses(name) && !variables.contains(name))
        {
            return Err(self.place.fault(match variables {
                [] => format!("this is a constant, and cannot depend on `{name}`"),
                _ => format!(
                    "there is no `{name}` here; the formula may use {}",
                    variables.join(", ")
                ),
            }));
        }
        Ok(formula)
    }

    /// What it measures, if it is written with a unit.
    pub fn dimension(&self) -> Option<Dimension> {
        let unit = unit_of(self.text().ok()?).filter(|unit| !unit.is_empty())?;
        Unit::parse(unit).ok().map(Unit::dimension)
    }

    pub fn quantity(&self, dimension: Dimension) -> Result<f64> {
        Ok(self.formula(dimension, &[])?.evaluate([0.0; 3], 0.0))
    }

    pub fn positive(&self, dimension: Dimension) -> Result<f64> {
        let value = self.quantity(dimension)?;
        demand!(self, value > 0.0, "this must be positive, and is {value}");
        Ok(value)
    }

    pub fn unit(&self, dimension: Dimension) -> Result<Unit> {
        self.place.blame(Unit::parse(self.text()?).and_then(|unit| unit.measuring(dimension)))
    }

    pub fn list(&self) -> Result<&[Node]> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ => Err(self.unexpected("a list in square brackets")),
        }
    }

    /// A list of one of these lengths.
    pub fn components(&self, lengths: RangeInclusive<usize>) -> Result<&[Node]> {
        match (&self.value, lengths.clone().into_inner()) {
            (Value::List(items), _) if lengths.contains(&items.len()) => Ok(items),
            (_, (least, most)) if least == most => {
                Err(self.unexpected(format_args!("a list of {least}")))
            }
            (_, (least, most)) => Err(self.unexpected(format_args!("a list of {least} or {most}"))),
        }
    }

    /// Up to three quantities. Those that are not given are zero.
    pub fn vector(&self, dimension: Dimension, lengths: RangeInclusive<usize>) -> Result<[f64; 3]> {
        let mut vector = [0.0; 3];
        for (component, node) in vector.iter_mut().zip(self.components(lengths)?) {
            *component = node.quantity(dimension)?;
        }
        Ok(vector)
    }

    /// What a name refers to. `kind` says what the options are.
    pub fn choice<'a, N: Display, T>(&self, kind: &str, options: &'a [(N, T)]) -> Result<&'a T> {
        let (word, names) =
            (self.text()?, options.iter().map(|option| option.0.to_string()).collect::<Vec<_>>());
        let unknown = || {
            self.place
                .fault(format_args!("there is no {kind} `{word}`; {}", suggestion(word, &names)))
        };
        names
            .iter()
            .position(|name| name == word)
            .map(|index| &options[index].1)
            .ok_or_else(unknown)
    }

    /// The option that is written like this.
    pub fn one_of<T: Display + Copy>(&self, kind: &str, options: &[T]) -> Result<T> {
        self.choice(kind, &options.iter().map(|&option| (option, option)).collect::<Vec<_>>())
            .copied()
    }

    /// A table whose keys are names that the user chose.
    pub fn entries(&self) -> Result<&[(String, Node)]> {
        match &self.value {
            Value::Table(entries) => Ok(entries),
            _ => Err(self.unexpected("a table")),
        }
    }

    /// The value under a key, if this is a table that has it.
    pub fn child(&self, key: &str) -> Option<&Node> {
        Table { place: &self.place, node: self, entries: self.entries().ok()? }.get(key)
    }

    /// A table that has no keys but these.
    pub fn table(&self, keys: &[&str]) -> Result<Table<'_>> {
        let entries = self.entries()?;
        if let Some((name, node)) = entries.iter().find(|entry| !keys.contains(&entry.0.as_str())) {
            return Err(node.place.fault(format_args!("unknown key; {}", suggestion(name, keys))));
        }
        Ok(Table { place: &self.place, node: self, entries })
    }

    /// A table whose `type` says which further keys it may have, beside the `common` ones.
    pub fn typed(
        &self,
        common: &[&str],
        types: &[(&'static str, &[&str])],
    ) -> Result<(&'static str, Table<'_>)> {
        let keys = |own: &[&'_ str]| [&["type"], common, own].concat().join(" ");
        let all = keys(&types.iter().flat_map(|kind| kind.1.iter().copied()).collect::<Vec<_>>());
        let mut all: Vec<&str> = all.split(' ').collect();
        all.sort_unstable();
        all.dedup();
        let table = self.table(&all)?;
        let named: Vec<_> = types.iter().map(|kind| (kind.0, kind)).collect();
        let &&(name, own) = table.need("type")?.choice("type", &named)?;
        let allowed = keys(own);
        if let Some((_, node)) =
            table.entries.iter().find(|entry| !allowed.split(' ').any(|key| key == entry.0))
        {
            return Err(node.place.fault(format_args!(
                "the type `{name}` has no such key; it takes `{}`",
                allowed.replace(' ', "`, `")
            )));
        }
        Ok((name, table))
    }
}

impl Context<'_> {
    /// Reads the file that a node names. Its errors and its warnings get the node's place.
    pub fn read<T>(
        &self,
        file: &Node,
        read: impl FnOnce(&Path, Warn<'_>) -> Result<T>,
    ) -> Result<T> {
        file.place.blame(read(&self.file(file)?, &|doubt| self.warn(&file.place, doubt)))
    }

    /// The same for a table.
    pub fn sheet(&self, file: &Node, expected: Expected<'_>) -> Result<Sheet> {
        self.read(file, |path, warn| Sheet::read(path, expected, warn))
    }
}

/// Text is a quantity if a unit follows its number, and a formula otherwise.
fn unit_of(text: &str) -> Option<&str> {
    let rest = units::leading_number(text.trim()).map(|(_, rest)| rest.trim_start());
    rest.filter(|rest| !rest.starts_with(['+', '-', '*', '/', '^', '<', '>', '=', '!']))
}

fn read_text(text: &str, dimension: Dimension, fields: &[&str]) -> Result<Formula> {
    match unit_of(text) {
        Some(_) => units::quantity(text, dimension).map(Formula::from),
        None => Formula::parse_with(text, fields),
    }
}

/// A table whose keys have been checked.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub place: &'a Place,
    node: &'a Node,
    entries: &'a [(String, Node)],
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.entries.iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    pub fn need(&self, key: &str) -> Result<&'a Node> {
        self.get(key).ok_or_else(|| self.place.fault(format_args!("`{key}` is missing; add it")))
    }

    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// Reads a key, or takes a default and notes that in the resolved case.
    pub fn or<T: Serialize>(
        &self,
        key: &str,
        default: T,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Result<T> {
        let given = self.optional(key, read)?;
        if given.is_none() {
            self.note_default(key, json!(default));
        }
        Ok(given.unwrap_or(default))
    }

    /// The same, for one of some options that are written as words.
    pub fn one_of<T: Display + Copy>(&self, key: &str, default: T, options: &[T]) -> Result<T> {
        let given = self.optional(key, |node| node.one_of(key, options))?;
        if given.is_none() {
            self.note_default(key, default.to_string().into());
        }
        Ok(given.unwrap_or(default))
    }

    pub fn note_default(&self, key: &str, value: Json) {
        self.node.reading.borrow_mut().get_or_insert_default()[key] = value;
    }

    /// Reads each entry of a table of named things, which may be absent.
    pub fn each<T>(
        &self,
        key: &str,
        mut read: impl FnMut(&'a str, &'a Node) -> Result<T>,
    ) -> Result<Vec<T>> {
        let entries = self.optional(key, Node::entries)?.unwrap_or_default();
        entries.iter().map(|(name, node)| read(name, node)).collect()
    }

    /// The unit of a file's columns of lengths, where their titles have none.
    pub fn length_unit(&self, sheet: &Sheet, columns: &[&str]) -> Result<Unit> {
        let (given, mut is_used) =
            (self.optional("unit", |node| node.unit(Dimension::LENGTH))?, false);
        for name in columns.iter().filter(|name| sheet.has(name)) {
            let unit = sheet.unit(name).or(given);
            demand!(
                self,
                unit.is_some(),
                "`{name}` needs the unit of the file's lengths; add one, such as unit = \"m\""
            );
            is_used |= unit == given;
        }
        if !is_used {
            self.forbid(&["unit"], "no column of lengths in the file is in this unit, so remove it; a header's own unit comes first, and wavelengths are in nm")?;
        }
        Ok(given.unwrap_or(Unit::si(Dimension::LENGTH)))
    }

    /// An error if any of these keys is there, since it would have no effect.
    pub fn forbid(&self, keys: &[&str], reason: &str) -> Result<()> {
        keys.iter()
            .find_map(|key| self.get(key))
            .map_or(Ok(()), |node| Err(node.place.fault(reason)))
    }
}
