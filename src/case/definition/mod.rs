//! The means to define a case's tables once, as types.
//!
//! From one `table!` come a public builder, an entry in the JSON Schema, and a method for each key
//! through which the reader gets a [`Value`] of that key's kind. So the reader cannot name a key that
//! is not defined, and the compiler warns of a key that it never reads.

mod arrays;
mod kinds;
mod macros;
mod schema;
mod tables;
mod values;

pub use arrays::{File, Numbers};
pub use kinds::{Count, List, Pairs, Quantity, Vector};
pub(super) use kinds::{
    Definition, Definitions, Entries, Form, HasDefault, KeyInfo, Kind, Named, Word,
};
pub(super) use macros::{either, key_method, kind_of, setter, table, text_kind, words};
pub(super) use schema::{reference, schema_of, table_schema};
pub(super) use tables::{Defaulted, Key, Table};
pub(super) use values::Value;
