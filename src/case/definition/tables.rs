//! Reads a table key by key, and notes the defaults that it takes.

use std::marker::PhantomData;
use std::ops::Deref;

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::kinds::{Definition, HasDefault, Named, Word};
use super::values::Value;
use crate::case::tree::Node;
use crate::error::{Result, suggestion};
use crate::setup::Location;

/// A table of the definition `D`, which gives it a method for each key.
pub(in crate::case) struct Table<'a, D> {
    pub location: &'a Location,
    node: &'a Node,
    entries: &'a [(String, Node)],
    definition: PhantomData<D>,
}

impl<D> Clone for Table<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for Table<'_, D> {}

impl<'a, D: Definition> Value<'a, D> {
    /// Refuses a key that the definition lacks.
    pub fn table(self) -> Result<Table<'a, D>> {
        self.table_without(&[])
    }

    /// Like `table`, but the error message does not suggest the `unusable` keys.
    pub fn table_without(self, unusable: &[&str]) -> Result<Table<'a, D>> {
        let mut names: Vec<&str> = D::KEYS.iter().map(|key| key.name).collect();
        match self.entries()?.iter().find(|entry| !names.contains(&entry.0.as_str())) {
            Some((name, node)) => {
                names.retain(|name| !unusable.contains(name));
                Err(node.location.error(format_args!("unknown key; {}", suggestion(name, &names))))
            }
            None => Ok(self.unchecked()),
        }
    }

    /// Gives access to a key before the table is checked. A value that is not a table counts as an
    /// empty one.
    pub fn unchecked(self) -> Table<'a, D> {
        let entries = self.entries().unwrap_or_default();
        Table { location: self.location, node: self.node, entries, definition: PhantomData }
    }
}

impl<'a, D> Table<'a, D> {
    /// Looks up a key, for the methods that `table!` defines.
    pub fn key<K>(self, name: &'static str) -> Key<'a, K> {
        let entry = self.entries.iter().find(|entry| entry.0 == name);
        Key { name, table: self.node, value: entry.map(|entry| Value::new(&entry.1)) }
    }

    /// Refuses any key but these. `what` names the variant of the table that has only those.
    pub fn allow_only(self, what: &str, keys: &[&str]) -> Result<()> {
        match self.entries.iter().find(|entry| !keys.contains(&entry.0.as_str())) {
            Some((_, node)) => Err(node
                .location
                .error(format_args!("{what} has no such key; it takes `{}`", keys.join("`, `")))),
            None => Ok(()),
        }
    }

    /// Like `allow_only`, for a table whose `type` says which further keys it has.
    pub fn allow_for_type(self, kind: impl Word, keys: &[&str]) -> Result<()> {
        self.allow_only(&format!("the type `{}`", kind.word()), &[&["type"], keys].concat())
    }
}

/// A key of a table, which may be absent.
pub(in crate::case) struct Key<'a, K> {
    pub name: &'static str,
    table: &'a Node,
    value: Option<Value<'a, K>>,
}

impl<K> Clone for Key<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Key<'_, K> {}

impl<'a, K> Key<'a, K> {
    pub fn get(self) -> Option<Value<'a, K>> {
        self.value
    }

    pub fn is_given(self) -> bool {
        self.value.is_some()
    }

    pub fn need(self) -> Result<Value<'a, K>> {
        let (location, name) = (&self.table.location, self.name);
        self.value.ok_or_else(|| location.error(format_args!("`{name}` is missing; add it")))
    }

    /// Reads it if it is there.
    pub fn read<T>(self, read: impl FnOnce(Value<'a, K>) -> Result<T>) -> Result<Option<T>> {
        self.value.map(read).transpose()
    }

    /// Reads it, or takes a default that depends on other keys.
    pub fn or<T: Serialize>(
        self,
        default: T,
        read: impl FnOnce(Value<'a, K>) -> Result<T>,
    ) -> Result<T> {
        self.note_default(|| json!(default));
        Ok(self.read(read)?.unwrap_or(default))
    }

    /// Puts a default into the resolved case if the key is absent.
    pub fn note_default(self, default: impl FnOnce() -> Json) {
        if self.value.is_none() {
            self.table.reading.borrow_mut().get_or_insert_default()[self.name] = default();
        }
    }

    /// Refuses the key, since it would have no effect.
    pub fn forbid(self, reason: &str) -> Result<()> {
        self.value.map_or(Ok(()), |value| Err(value.location.error(reason)))
    }
}

impl<'a, D: Definition> Key<'a, D> {
    pub fn table(self) -> Result<Option<Table<'a, D>>> {
        self.read(Value::table)
    }
}

impl<W: Word> Key<'_, W> {
    /// Reads a word, or takes a default that depends on other keys.
    pub fn word_or(self, default: W) -> Result<W> {
        self.note_default(|| W::to_json(default));
        Ok(self.read(|value| value.word(self.name))?.unwrap_or(default))
    }
}

impl<'a, K> Key<'a, Named<K>> {
    /// Reads each entry of a table of named things.
    pub fn each<T>(
        self,
        mut read: impl FnMut(&'a str, Value<'a, K>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let entries = self.read(Value::named)?.unwrap_or_default();
        entries.into_iter().map(|(name, value)| read(name, value)).collect()
    }
}

/// A key whose definition states its default.
pub(in crate::case) struct Defaulted<'a, K: HasDefault> {
    key: Key<'a, K>,
    default: K::Plain,
}

impl<'a, K: HasDefault> Defaulted<'a, K> {
    pub fn new(key: Key<'a, K>, default: K::Plain) -> Self {
        Self { key, default }
    }

    /// Reads it, or takes its default.
    pub fn value(self, read: impl FnOnce(Value<'a, K>) -> Result<K::Plain>) -> Result<K::Plain> {
        self.key.note_default(|| K::to_json(self.default));
        Ok(self.key.read(read)?.unwrap_or(self.default))
    }
}

impl<W: Word> Defaulted<'_, W> {
    pub fn word(self) -> Result<W> {
        self.key.word_or(self.default)
    }
}

impl<'a, K: HasDefault> Deref for Defaulted<'a, K> {
    type Target = Key<'a, K>;

    fn deref(&self) -> &Key<'a, K> {
        &self.key
    }
}
