//! File input and output: size limits, text encodings, tables of numbers, NumPy arrays, IES files, label
//! images, PNG images, saved fields and atomic writes.

pub(crate) mod atomic_file;
pub(crate) mod columns;
pub(crate) mod folder;
pub(crate) mod ies;
pub(crate) mod input;
pub(crate) mod labels;
pub(crate) mod limits;
pub(crate) mod npz;
pub(crate) mod png;
pub(crate) mod table;
pub(crate) mod vtk;
