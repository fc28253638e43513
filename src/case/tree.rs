//! A case as a tree in which each value knows where it was written.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use ndarray::Axis;
use serde_json::Value as Json;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::checksums::{Checksums, of_numbers};
use super::literal::{Content, Literal, description};
use crate::error::{Error, Result, invalid};
use crate::io::input;
use crate::io::limits::LISTED_NUMBERS;
use crate::setup::{Location, require_at};

/// What messages call the values that a program has changed.
pub(super) const CHANGES: &str = "set";

#[derive(Debug)]
pub(super) struct Node {
    pub location: Location,
    pub content: Content<Node>,
    /// What the value was read as, in SI. For a table, the defaults that were filled in.
    pub reading: RefCell<Option<Json>>,
    /// The items of an array that has been read as a list.
    rows: OnceCell<Vec<Node>>,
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
        Self { location, content, reading: RefCell::default(), rows: OnceCell::new() }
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
            Content::Array(array) => Content::Array(array),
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

    /// A copy that nothing has read yet.
    pub fn unread(&self) -> Self {
        let content = match &self.content {
            Content::Integer(number) => Content::Integer(*number),
            Content::Float(number) => Content::Float(*number),
            Content::Boolean(truth) => Content::Boolean(*truth),
            Content::Text(text) => Content::Text(text.clone()),
            Content::Array(array) => Content::Array(array.clone()),
            Content::List(items) => Content::List(items.iter().map(Self::unread).collect()),
            Content::Table(entries) => {
                Content::Table(entries.iter().map(|own| (own.0.clone(), own.1.unread())).collect())
            }
        };
        Self::new(content, self.location.clone())
    }

    /// Replaces each array at or below the chosen keys by its description.
    pub fn drop_arrays(&mut self, is_chosen: &dyn Fn(&str) -> bool) {
        let is_chosen = if is_chosen(&self.location.key) { &|_: &str| true } else { is_chosen };
        match &mut self.content {
            Content::Table(entries) => {
                entries.iter_mut().for_each(|own| own.1.drop_arrays(is_chosen))
            }
            Content::List(items) => items.iter_mut().for_each(|own| own.drop_arrays(is_chosen)),
            Content::Array(array) if self.rows.get().is_none() && is_chosen(&self.location.key) => {
                self.content = Content::Text(description(array));
            }
            _ => {}
        }
    }

    /// Adds those of the arrays that are not read as lists, since the resolved case only describes them.
    pub fn add_checksums(&self, all: &mut Checksums, is_chosen: &dyn Fn(&str) -> bool) {
        match &self.content {
            Content::Table(entries) => {
                entries.iter().for_each(|own| own.1.add_checksums(all, is_chosen))
            }
            Content::List(items) => items.iter().for_each(|own| own.add_checksums(all, is_chosen)),
            Content::Array(array) if self.rows.get().is_none() && is_chosen(&self.location.key) => {
                all.insert(
                    format!("the array `{}`", self.location.key),
                    of_numbers(array.iter().copied()),
                );
            }
            _ => {}
        }
    }

    /// The items of a list, or of an array along its first axis.
    pub fn items(&self) -> Result<Option<&[Self]>> {
        let array = match &self.content {
            Content::List(items) => return Ok(Some(items)),
            Content::Array(array) => array,
            _ => return Ok(None),
        };
        require_at!(
            self,
            array.len().max(array.len_of(Axis(0))) <= LISTED_NUMBERS,
            "an array in place of a list has at most {LISTED_NUMBERS} numbers, and this one has the shape {:?}",
            array.shape()
        );
        let row = |index| {
            let key = format!("{}[{index}]", self.location.key);
            let content = Content::of_array(array.clone().index_axis_move(Axis(0), index));
            Self::new(content, Location { key, ..self.location.clone() })
        };
        Ok(Some(self.rows.get_or_init(|| (0..array.len_of(Axis(0))).map(row).collect())))
    }

    /// Applies `KEY=VALUE`: a dotted key and a TOML value, or else plain text.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let parts = assignment.split_once('=').and_then(|(key, text)| Some((path_of(key)?, text)));
        let (path, text) = parts.ok_or_else(|| {
            invalid!(
                "--set `{assignment}`: expected a dotted key and a value, as in flow.mach=0.05"
            )
        })?;
        let lines = LineIndex { source: "--set".into(), line_starts: None };
        let node = self.entry(&path, &lines)?;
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

    /// Gives a dotted key a value, or removes it.
    pub fn set_value(&mut self, key: &str, value: Option<Literal>) -> Result<()> {
        let (path, lines) =
            (checked_path(key)?, LineIndex { source: CHANGES.into(), line_starts: None });
        if let Some(value) = value {
            let node = self.entry(&path, &lines)?;
            *node = Self::of_literal(value, lines.locate(0, node.location.key.clone()));
        } else if let Some((name, parent)) = path.split_last() {
            let location = lines.locate(0, key.to_owned());
            self.at(&path).ok_or_else(|| location.error("the case has no such key to remove"))?;
            if let Content::Table(entries) = &mut self.entry(parent, &lines)?.content {
                entries.retain(|entry| entry.0 != *name);
            }
        }
        Ok(())
    }

    pub fn at(&self, path: &[String]) -> Option<&Self> {
        path.iter().try_fold(self, |node, name| match &node.content {
            Content::Table(entries) => entries.iter().find(|own| own.0 == *name).map(|own| &own.1),
            _ => None,
        })
    }

    /// The value at a path. Missing ones are added as empty tables.
    fn entry(&mut self, path: &[String], lines: &LineIndex) -> Result<&mut Self> {
        path.iter().try_fold(self, |node, name| {
            let parent = node.location.clone();
            let Content::Table(entries) = &mut node.content else {
                let (key, parent) = (lines.locate(0, path.join(".")), parent.key);
                return Err(key.error(format_args!("`{parent}` is not a table; set it as a whole")));
            };
            let index = entries.iter().position(|entry| entry.0 == *name).unwrap_or_else(|| {
                let location = lines.locate(0, parent.key_of(name));
                entries.push((name.clone(), Self::new(Content::Table(Vec::new()), location)));
                entries.len() - 1
            });
            Ok(&mut entries[index].1)
        })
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

    /// The value as it is written.
    pub fn written(&self) -> Json {
        match (&self.content, self.items()) {
            (_, Ok(Some(items))) => items.iter().map(Self::written).collect(),
            (Content::Table(entries), _) => {
                entries.iter().map(|(name, node)| (name.clone(), node.written())).collect()
            }
            _ => self.unread().resolved(),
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
            (Content::Array(array), None) => match self.rows.get() {
                Some(rows) => rows.iter().map(Self::resolved).collect(),
                None => description(array).into(),
            },
        }
    }
}

/// The parts of a dotted key, in which a name may be quoted as in TOML.
fn path_of(key: &str) -> Option<Vec<String>> {
    let (line, mut path) = (format!("{key}=0"), Vec::new());
    let mut nested = DeValue::Table(DeTable::parse(&line).ok()?.into_inner());
    while let DeValue::Table(table) = nested {
        let (name, inner) = (table.len() == 1).then(|| table.into_iter().next())??;
        path.push(name.into_inner().into_owned());
        nested = inner.into_inner();
    }
    Some(path)
}

pub(crate) fn checked_path(key: &str) -> Result<Vec<String>> {
    path_of(key).ok_or_else(|| {
        invalid!(
            "{CHANGES}: `{key}` is not a dotted key, such as flow.mach or body.\"left wing\".spin"
        )
    })
}
