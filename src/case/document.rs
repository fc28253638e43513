//! A case file as a tree in which each value knows where it was written.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use serde_json::Value as Json;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result, invalid, require};
use crate::io::input;

/// Where a value stands, for messages.
#[derive(Clone, Debug)]
pub(super) struct Place {
    /// A file, or `--set`.
    source: Arc<str>,
    line: Option<usize>,
    pub key: String,
}

impl Place {
    pub fn fault(&self, cause: impl Display) -> Error {
        invalid!("{self}: {cause}")
    }

    /// Puts this place in front of an error about input.
    pub fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.within(self))
    }

    fn child(&self, name: &str) -> String {
        let bare =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let name = if bare { name.to_owned() } else { format!("{name:?}") };
        if self.key.is_empty() { name } else { format!("{}.{name}", self.key) }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)?;
        match (self.line, self.key.as_str()) {
            (_, "") => Ok(()),
            (Some(line), key) => write!(f, ":{line}: {key}"),
            (None, key) => write!(f, " {key}"),
        }
    }
}

pub(super) enum Value {
    Integer(i128),
    Float(f64),
    Boolean(bool),
    Text(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

pub(super) struct Node {
    pub place: Place,
    pub value: Value,
    /// What the value was read as, in SI. For a table, the defaults that were filled in.
    pub reading: RefCell<Option<Json>>,
}

/// Turns offsets into a text into line numbers.
struct Origin {
    source: Arc<str>,
    line_starts: Option<Vec<usize>>,
}

impl Origin {
    fn place(&self, offset: usize, key: String) -> Place {
        let line = self
            .line_starts
            .as_ref()
            .map(|starts| starts.partition_point(|&start| start <= offset));
        Place { source: self.source.clone(), line, key }
    }

    fn table(&self, table: &DeTable<'_>, place: Place) -> Result<Node> {
        let entries = table.iter().map(|(name, value)| {
            let place = self.place(name.span().start, place.child(name.get_ref()));
            Ok((name.get_ref().to_string(), self.node(value, place)?))
        });
        Ok(Node::new(Value::Table(entries.collect::<Result<_>>()?), place))
    }

    fn node(&self, value: &Spanned<DeValue<'_>>, place: Place) -> Result<Node> {
        let too_large = || place.fault("the number is too large");
        let value = match value.get_ref() {
            DeValue::Table(table) => return self.table(table, place),
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Integer(n) => Value::Integer(
                i128::from_str_radix(n.as_str(), n.radix()).map_err(|_| too_large())?,
            ),
            DeValue::Float(number) => {
                Value::Float(number.as_str().parse().map_err(|_| too_large())?)
            }
            DeValue::Boolean(truth) => Value::Boolean(*truth),
            DeValue::Datetime(_) => {
                return Err(place.fault("no key takes a date; put text in quotes"));
            }
            DeValue::Array(items) => {
                let item = |(index, item): (usize, &Spanned<DeValue<'_>>)| {
                    self.node(
                        item,
                        self.place(item.span().start, format!("{}[{index}]", place.key)),
                    )
                };
                Value::List(items.iter().enumerate().map(item).collect::<Result<_>>()?)
            }
        };
        Ok(Node::new(value, place))
    }
}

impl Node {
    fn new(value: Value, place: Place) -> Self {
        Self { place, value, reading: RefCell::default() }
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        input::require_shallow(text).map_err(|error| error.within(path.display()))?;
        let starts =
            [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let origin =
            Origin { source: path.display().to_string().into(), line_starts: Some(starts) };
        let table = DeTable::parse(text).map_err(|fault| {
            let line = origin
                .place(fault.span().map_or(0, |span| span.start), String::new())
                .line
                .unwrap_or(1);
            let shown: String =
                text.lines().nth(line - 1).unwrap_or_default().trim().chars().take(100).collect();
            let hint = match shown
                .split_once('=')
                .and_then(|(_, value)| crate::units::leading_number(value.trim()))
            {
                Some((_, rest)) if rest.trim_start().starts_with(char::is_alphabetic) => {
                    "; a quantity with a unit goes in quotes"
                }
                _ if shown.contains('\u{A0}') => {
                    "; it has a no-break space, which only looks like a space"
                }
                _ if shown.contains('\\') => "; write a path with `/`, or in single quotes",
                _ if shown.contains(['“', '”', '‘', '’', '„']) => {
                    "; its quotes must be straight ones"
                }
                _ => "",
            };
            invalid!(
                "{}:{line}: this is not TOML: {}{hint}\n    {shown}",
                origin.source,
                fault.message().trim()
            )
        })?;
        origin.table(table.get_ref(), origin.place(0, String::new()))
    }

    /// Applies `KEY=VALUE`: a dotted key and a TOML value, or else plain text.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let malformed = || {
            invalid!(
                "--set `{assignment}`: expected a dotted key and a value, as in flow.mach=0.05"
            )
        };
        let (key, text) = assignment.split_once('=').ok_or_else(malformed)?;
        let line = format!("{key}=0");
        let mut nested =
            DeValue::Table(DeTable::parse(&line).map_err(|_| malformed())?.into_inner());
        let origin = Origin { source: "--set".into(), line_starts: None };
        let mut node = self;
        while let DeValue::Table(table) = nested {
            require!(table.len() == 1, "{}", malformed());
            let Some((name, inner)) = table.into_iter().next() else { break };
            let (name, parent) = (name.into_inner().into_owned(), node.place.clone());
            let Value::Table(entries) = &mut node.value else {
                return Err(invalid!(
                    "--set {}: `{}` is not a table; set it as a whole",
                    key.trim(),
                    parent.key
                ));
            };
            let index = entries.iter().position(|entry| entry.0 == name).unwrap_or_else(|| {
                let table =
                    Self::new(Value::Table(Vec::new()), origin.place(0, parent.child(&name)));
                entries.push((name, table));
                entries.len() - 1
            });
            (node, nested) = (&mut entries[index].1, inner.into_inner());
        }
        let (place, text) = (origin.place(0, node.place.key.clone()), text.trim());
        if text.starts_with(['[', '{']) {
            place.blame(input::require_shallow(text))?;
        }
        *node = match DeValue::parse(text) {
            Ok(value) => origin.node(&value, place)?,
            Err(fault) if text.starts_with(['[', '{', '"', '\'']) => {
                return Err(
                    place.fault(format_args!("`{text}` is not TOML: {}", fault.message().trim()))
                );
            }
            Err(_) => Self::new(Value::Text(text.to_owned()), place),
        };
        Ok(())
    }

    /// The path of keys to each value that is written out, and to each empty table.
    pub fn given(&self) -> Vec<Vec<String>> {
        match &self.value {
            Value::Table(entries) if !entries.is_empty() => {
                let below = |(name, node): &(String, Self)| -> Vec<Vec<String>> {
                    node.given()
                        .into_iter()
                        .map(|path| [vec![name.clone()], path].concat())
                        .collect()
                };
                entries.iter().flat_map(below).collect()
            }
            _ => vec![Vec::new()],
        }
    }

    /// The value as it was understood: in SI, and with its defaults.
    pub fn resolved(&self) -> Json {
        match (&self.value, self.reading.borrow().clone()) {
            (Value::Table(entries), defaults) => {
                let given = entries.iter().map(|(name, node)| (name.clone(), node.resolved()));
                Json::Object(
                    given
                        .chain(defaults.and_then(|d| d.as_object().cloned()).unwrap_or_default())
                        .collect(),
                )
            }
            (_, Some(reading)) => reading,
            (Value::Integer(number), None) => Json::from(*number as f64),
            (Value::Float(number), None) => Json::from(*number),
            (Value::Boolean(truth), None) => Json::from(*truth),
            (Value::Text(text), None) => Json::from(text.as_str()),
            (Value::List(items), None) => items.iter().map(Self::resolved).collect(),
        }
    }
}
