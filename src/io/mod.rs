//! Users' files: their limits and encodings, tables of numbers, and atomic writes.

pub(crate) mod draft;
pub(crate) mod input;
pub(crate) mod limits;
pub(crate) mod npz;
pub(crate) mod png;
pub(crate) mod sheet;
