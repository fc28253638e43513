//! A case as a tree in which each value knows where it was written.

use std::cell::RefCell;
use std::sync::Arc;

use serde_json::Value as Json;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result, invalid, require};
use crate::io::input;
use crate::setup::Location;

/// A value of TOML whose items are of the type `T`.
#[derive(Clone, Debug)]
pub(super) enum Content<T> {
    Integer(i128),
    Float(f64),
    Boolean(bool),
    Text(String),
    List(Vec<T>),
    Table(Vec<(String, T)>),
}

/// A value that a program has made, and that has no location yet.
#[derive(Clone, Debug)]
pub(super) struct Literal(pub Content<Literal>);

pub(super) struct Node {
    pub location: Location,
    pub content: Content<Node>,
    /// What the value was read as, in SI. For a table, the defaults that were filled in.
    pub reading: RefCell<Option<Json>>,
}

/// Turns offsets into a text into line numbers.
struct LineIndex {
    source: Arc<str>,
    line_starts: Option<Vec<usize>>,
}

impl LineIndex {
    fn locate(&self, offset: usize, key: String) -> Location {
        let starts = self.line_starts.as_ref();
        let line = starts.map(|starts| starts.partition_point(|&start| start <= offset));
        Location { source: self.source.clone(), line, key }
    }

    fn table(&self, table: &DeTable<'_>, location: Location) -> Result<Node> {
        let entries = table.iter().map(|(name, value)| {
            let location = self.locate(name.span().start, location.key_of(name.get_ref()));
            Ok((name.get_ref().to_string(), self.node(value, location)?))
        });
        Ok(Node::new(Content::Table(entries.collect::<Result<_>>()?), location))
    }

    fn node(&self, value: &Spanned<DeValue<'_>>, location: Location) -> Result<Node> {
        let too_large = || location.error("the number is too large");
        let content = match value.get_ref() {
            DeValue::Table(table) => return self.table(table, location),
            DeValue::String(text) => Content::Text(text.to_string()),
            DeValue::Integer(n) => Content::Integer(
                i128::from_str_radix(n.as_str(), n.radix()).map_err(|_| too_large())?,
            ),
            DeValue::Float(number) => {
                Content::Float(number.as_str().parse().map_err(|_| too_large())?)
            }
            DeValue::Boolean(truth) => Content::Boolean(*truth),
            DeValue::Datetime(_) => {
                return Err(location.error("no key takes a date; put text in quotes"));
            }
            DeValue::Array(items) => {
                let item = |(index, item): (usize, &Spanned<DeValue<'_>>)| {
                    let key = format!("{}[{index}]", location.key);
                    self.node(item, self.locate(item.span().start, key))
                };
                Content::List(items.iter().enumerate().map(item).collect::<Result<_>>()?)
            }
        };
        Ok(Node::new(content, location))
    }

    fn syntax_error(&self, text: &str, error: &toml::de::Error) -> Error {
        let offset = error.span().map_or(0, |span| span.start);
        let line = self.locate(offset, String::new()).line.unwrap_or(1);
        let shown: String =
            text.lines().nth(line - 1).unwrap_or_default().trim().chars().take(100).collect();
        let value = shown.split_once('=').map(|(_, value)| value.trim());
        let hint = match value.and_then(crate::units::leading_number) {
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
        let (source, cause) = (&self.source, error.message().trim());
        invalid!("{source}:{line}: this is not TOML: {cause}{hint}\n    {shown}")
    }
}

impl Node {
    fn new(content: Content<Self>, location: Location) -> Self {
        Self { location, content, reading: RefCell::default() }
    }

    /// `source` names the text in messages.
    pub fn parse(text: &str, source: &str) -> Result<Self> {
        input::check_toml_depth(text).map_err(|error| error.within(source))?;
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        let lines = LineIndex { source: source.into(), line_starts: Some(starts.collect()) };
        let table = DeTable::parse(text).map_err(|error| lines.syntax_error(text, &error))?;
        lines.table(table.get_ref(), lines.locate(0, String::new()))
    }

    pub fn of_literal(Literal(content): Literal, location: Location) -> Self {
        let below = |item, key| Self::of_literal(item, Location { key, ..location.clone() });
        let content = match content {
            Content::Integer(number) => Content::Integer(number),
            Content::Float(number) => Content::Float(number),
            Content::Boolean(truth) => Content::Boolean(truth),
            Content::Text(text) => Content::Text(text),
            Content::List(items) => {
                let item = |(index, item)| below(item, format!("{}[{index}]", location.key));
                Content::List(items.into_iter().enumerate().map(item).collect())
            }
            Content::Table(entries) => {
                let entry = |(name, item): (String, _)| {
                    let node = below(item, location.key_of(&name));
                    (name, node)
                };
                Content::Table(entries.into_iter().map(entry).collect())
            }
        };
        Self::new(content, location)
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
        let lines = LineIndex { source: "--set".into(), line_starts: None };
        let mut node = self;
        while let DeValue::Table(table) = nested {
            require!(table.len() == 1, "{}", malformed());
            let Some((name, inner)) = table.into_iter().next() else { break };
            let (name, parent) = (name.into_inner().into_owned(), node.location.clone());
            let Content::Table(entries) = &mut node.content else {
                let (key, parent) = (key.trim(), parent.key);
                return Err(invalid!("--set {key}: `{parent}` is not a table; set it as a whole"));
            };
            let index = entries.iter().position(|entry| entry.0 == name).unwrap_or_else(|| {
                let location = lines.locate(0, parent.key_of(&name));
                entries.push((name, Self::new(Content::Table(Vec::new()), location)));
                entries.len() - 1
            });
            (node, nested) = (&mut entries[index].1, inner.into_inner());
        }
        let (location, text) = (lines.locate(0, node.location.key.clone()), text.trim());
        if text.starts_with(['[', '{']) {
            location.wrap(input::check_toml_depth(text))?;
        }
        *node = match DeValue::parse(text) {
            Ok(value) => lines.node(&value, location)?,
            Err(error) if text.starts_with(['[', '{', '"', '\'']) => {
                let cause = error.message().trim();
                return Err(location.error(format_args!("`{text}` is not TOML: {cause}")));
            }
            Err(_) => Self::new(Content::Text(text.to_owned()), location),
        };
        Ok(())
    }

    /// The path of keys to each value that is written out, and to each empty table.
    pub fn given(&self) -> Vec<Vec<String>> {
        match &self.content {
            Content::Table(entries) if !entries.is_empty() => {
                let below = |(name, node): &(String, Self)| -> Vec<Vec<String>> {
                    let paths = node.given().into_iter();
                    paths.map(|path| [vec![name.clone()], path].concat()).collect()
                };
                entries.iter().flat_map(below).collect()
            }
            _ => vec![Vec::new()],
        }
    }

    /// The value as it was understood: in SI, and with its defaults.
    pub fn resolved(&self) -> Json {
        match (&self.content, self.reading.borrow().clone()) {
            (Content::Table(entries), defaults) => {
                let given = entries.iter().map(|(name, node)| (name.clone(), node.resolved()));
                let defaults = defaults.and_then(|own| own.as_object().cloned());
                Json::Object(given.chain(defaults.unwrap_or_default()).collect())
            }
            (_, Some(reading)) => reading,
            (Content::Integer(number), None) => Json::from(*number as f64),
            (Content::Float(number), None) => Json::from(*number),
            (Content::Boolean(truth), None) => Json::from(*truth),
            (Content::Text(text), None) => Json::from(text.as_str()),
            (Content::List(items), None) => items.iter().map(Self::resolved).collect(),
        }
    }
}
