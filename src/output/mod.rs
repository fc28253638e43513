//! Result files: VTK for ParaView, Parquet, CSV and pictures.

mod background;
mod collection;
mod folder;
mod parquet;
mod picture;
mod polylines;
mod quoting;
mod series;
mod vtk;

use crate::draft::Draft;
pub(crate) use background::Background;
pub(crate) use collection::Collection;
pub(crate) use folder::{Folder, file_name};
pub(crate) use parquet::{Row, TableFile};
pub(crate) use picture::{Axis, Curve, Map, Photo, Plot};
pub(crate) use polylines::write_tracks;
pub(crate) use quoting::{csv_field, escaped};
pub(crate) use series::{Saved, Series};
pub(crate) use vtk::{Grid, ImageFile, Number, pieces};
