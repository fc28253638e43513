//! Reads a value as its key's kind, strictly.

use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use serde_json::Value as Json;

use super::kinds::{Count, Form, List, Named, Quantity, Vector, Word};
use crate::Formula;
use crate::case::literal::{Content, description};
use crate::case::tree::Node;
use crate::error::{Error, Result, suggestion};
use crate::setup::{Location, require_at};
use crate::units::{self, Dimension, Unit};

const SPACE_AND_TIME: [&str; 4] = ["x", "y", "z", "t"];

/// A value that should be of the kind `K`. That is checked when it is read.
pub(in crate::case) struct Value<'a, K> {
    pub location: &'a Location,
    pub(super) node: &'a Node,
    kind: PhantomData<K>,
}

impl<K> Clone for Value<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Value<'_, K> {}

impl<'a, K> Value<'a, K> {
    pub fn new(node: &'a Node) -> Self {
        Self { location: &node.location, node, kind: PhantomData }
    }

    /// Reinterprets the value as another kind, for the alternatives of `either!`.
    pub fn cast<L>(self) -> Value<'a, L> {
        Value::new(self.node)
    }

    pub fn has_form(self, form: Form) -> bool {
        match self.node.content {
            Content::List(_) | Content::Array(_) => form == Form::List,
            Content::Table(_) => form == Form::Table,
            _ => form == Form::Scalar,
        }
    }

    pub fn text(self) -> Result<&'a str> {
        match &self.node.content {
            Content::Text(text) => Ok(text),
            _ => Err(self.unexpected("text in quotes")),
        }
    }

    /// Text, for a key that takes a name or else a table.
    pub fn name_or_table(self) -> Result<&'a str> {
        self.text().map_err(|_| self.unexpected("a name in quotes or a table"))
    }

    /// Looks the name up among the options. `what` describes them in the error message.
    pub fn choice<'o, N: Display, T>(self, what: &str, options: &'o [(N, T)]) -> Result<&'o T> {
        let word = self.text()?;
        let names: Vec<String> = options.iter().map(|option| option.0.to_string()).collect();
        let unknown = || {
            let hint = suggestion(word, &names);
            self.location.error(format_args!("there is no {what} `{word}`; {hint}"))
        };
        names.iter().position(|name| name == word).map(|n| &options[n].1).ok_or_else(unknown)
    }

    pub(super) fn entries(self) -> Result<&'a [(String, Node)]> {
        match &self.node.content {
            Content::Table(entries) => Ok(entries),
            _ => Err(self.unexpected("a table")),
        }
    }

    pub(super) fn unexpected(self, expected: impl Display) -> Error {
        let found = match &self.node.content {
            Content::Integer(number) => number.to_string(),
            Content::Float(number) => format!("{number:?}"),
            Content::Boolean(truth) => truth.to_string(),
            Content::Text(text) => format!("the text {text:?}"),
            Content::List(items) => format!("a list of {}", items.len()),
            Content::Table(_) => "a table".to_owned(),
            Content::Array(array) => description(array),
        };
        self.location.error(format_args!("expected {expected}, found {found}"))
    }

    /// Records the parsed value, for the resolved case.
    fn resolve(self, reading: impl Into<Json>) {
        self.node.reading.replace(Some(reading.into()));
    }
}

impl Value<'_, bool> {
    pub fn boolean(self) -> Result<bool> {
        match self.node.content {
            Content::Boolean(truth) => Ok(truth),
            _ => Err(self.unexpected("true or false")),
        }
    }
}

impl Value<'_, String> {
    pub fn unit(self, dimension: Dimension) -> Result<Unit> {
        self.location.wrap(Unit::parse(self.text()?).and_then(|unit| unit.measuring(dimension)))
    }
}

impl<W: Word> Value<'_, W> {
    /// `what` describes the allowed words in the error message.
    pub fn word(self, what: &str) -> Result<W> {
        self.word_among(what, W::all())
    }

    pub fn word_among(self, what: &str, words: impl IntoIterator<Item = W>) -> Result<W> {
        self.choice(what, &Vec::from_iter(words.into_iter().map(|own| (own.word(), own)))).copied()
    }
}

impl Value<'_, Count> {
    /// A whole number, which may be written like `1e9`.
    pub fn count(self, range: RangeInclusive<u64>) -> Result<u64> {
        let whole = match self.node.content {
            Content::Integer(number) => u64::try_from(number).ok(),
            Content::Float(number) if number.fract() == 0.0 => u64::try_from(number as i128).ok(),
            _ => None,
        };
        let (least, most) = (range.start(), range.end());
        let whole = whole.filter(|whole| range.contains(whole));
        whole
            .inspect(|&whole| self.resolve(whole))
            .ok_or_else(|| self.unexpected(format_args!("a whole number from {least} to {most}")))
    }
}

impl Value<'_, Quantity> {
    /// A number, a quantity with a unit, or a formula in SI that may use these variables.
    pub fn formula(self, dimension: Dimension, variables: &[&str]) -> Result<Formula> {
        let example =
            dimension.example().map_or(String::new(), |example| format!(" such as {example}"));
        let fields: Vec<&str> =
            variables.iter().copied().filter(|name| !SPACE_AND_TIME.contains(name)).collect();
        let formula = match &self.node.content {
            Content::Integer(number) => Formula::from(*number as f64),
            Content::Float(number) => Formula::from(*number),
            Content::Text(text) => self.location.wrap(match unit_of(text) {
                Some(_) => units::quantity(text, dimension).map(Formula::from),
                None => Formula::parse_with(text, &fields),
            })?,
            _ => return Err(self.unexpected(format_args!("{dimension}{example}"))),
        };
        if let Some(value) = formula.constant() {
            require_at!(self, value.is_finite(), "expected {dimension}{example}, found {value}");
            self.resolve(value);
        }
        let is_unknown = |name: &&&str| formula.uses(name) && !variables.contains(name);
        match (SPACE_AND_TIME.iter().find(is_unknown), variables.join(", ").as_str()) {
            (None, _) => Ok(formula),
            (Some(name), "") => Err(self
                .location
                .error(format_args!("this is a constant, and cannot depend on `{name}`"))),
            (Some(name), known) => Err(self
                .location
                .error(format_args!("there is no `{name}` here; the formula may use {known}"))),
        }
    }

    /// The value's physical dimension, if it is written with a unit.
    pub fn dimension(self) -> Option<Dimension> {
        let unit = unit_of(self.text().ok()?).filter(|unit| !unit.is_empty())?;
        Unit::parse(unit).ok().map(Unit::dimension)
    }

    /// The value's dimension, which is that of a pure number if it has no unit. This is for a key
    /// that takes any unit.
    pub fn any_dimension(self) -> Dimension {
        self.dimension().unwrap_or(Dimension::NUMBER)
    }

    pub fn is_infinity(self) -> bool {
        matches!(self.node.content, Content::Float(f64::INFINITY))
    }

    pub fn quantity(self, dimension: Dimension) -> Result<f64> {
        Ok(self.formula(dimension, &[])?.evaluate([0.0; 3], 0.0))
    }

    pub fn positive(self, dimension: Dimension) -> Result<f64> {
        let value = self.quantity(dimension)?;
        require_at!(self, value > 0.0, "this must be positive, and is {value}");
        Ok(value)
    }
}

/// Text is a quantity if a unit follows its number, and a formula otherwise.
fn unit_of(text: &str) -> Option<&str> {
    let rest = units::leading_number(text.trim()).map(|(_, rest)| rest.trim_start());
    rest.filter(|rest| !rest.starts_with(['+', '-', '*', '/', '^', '<', '>', '=', '!']))
}

impl<'a, K> Value<'a, List<K>> {
    pub fn list(self) -> Result<Vec<Value<'a, K>>> {
        let items =
            self.node.items()?.ok_or_else(|| self.unexpected("a list in square brackets"))?;
        Ok(items.iter().map(Value::new).collect())
    }

    /// Reads each item.
    pub fn each<T>(self, read: impl FnMut(Value<'a, K>) -> Result<T>) -> Result<Vec<T>> {
        self.list()?.into_iter().map(read).collect()
    }

    /// A list of one of these lengths.
    pub fn components(self, lengths: RangeInclusive<usize>) -> Result<Vec<Value<'a, K>>> {
        let items = self.list().ok().filter(|items| lengths.contains(&items.len()));
        items.ok_or_else(|| match lengths.into_inner() {
            (least, most) if least == most => self.unexpected(format_args!("a list of {least}")),
            (least, most) => self.unexpected(format_args!("a list of {least} or {most}")),
        })
    }

    /// A list of exactly `N` items.
    pub fn array<const N: usize>(self) -> Result<[Value<'a, K>; N]> {
        self.components(N..=N).map(|items| std::array::from_fn(|n| items[n]))
    }
}

impl Value<'_, List<Count>> {
    pub fn counts<const N: usize>(self, range: RangeInclusive<u64>) -> Result<[usize; N]> {
        let mut counts = [0; N];
        for (count, item) in counts.iter_mut().zip(self.array::<N>()?) {
            *count = item.count(range.clone())? as usize;
        }
        Ok(counts)
    }
}

impl Value<'_, Vector> {
    /// Up to three quantities. Those that are not given are zero.
    pub fn vector(self, dimension: Dimension, lengths: RangeInclusive<usize>) -> Result<[f64; 3]> {
        let mut vector = [0.0; 3];
        for (component, item) in vector.iter_mut().zip(self.components(lengths)?) {
            *component = item.quantity(dimension)?;
        }
        Ok(vector)
    }

    /// Three lengths.
    pub fn point(self) -> Result<[f64; 3]> {
        self.vector(Dimension::LENGTH, 3..=3)
    }

    /// Three numbers.
    pub fn direction(self) -> Result<[f64; 3]> {
        self.vector(Dimension::NUMBER, 3..=3)
    }

    /// Two quantities, each of its own dimension.
    pub fn pair(self, first: Dimension, second: Dimension) -> Result<(f64, f64)> {
        let [a, b] = self.array()?;
        Ok((a.quantity(first)?, b.quantity(second)?))
    }
}

impl<'a, K> Value<'a, Named<K>> {
    pub fn named(self) -> Result<Vec<(&'a str, Value<'a, K>)>> {
        Ok(self.entries()?.iter().map(|(name, node)| (name.as_str(), Value::new(node))).collect())
    }
}
