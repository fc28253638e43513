//! Result files: VTK for ParaView, Parquet, CSV and pictures.

mod background;
mod collection;
mod folder;
mod manifest;
mod parquet;
mod picture;
mod polylines;
mod quoting;
mod reservation;
mod series;
mod vtk;

use crate::io::draft::Draft;
pub(crate) use background::Background;
pub(crate) use collection::Collection;
pub(crate) use folder::{Folder, file_name};
pub(crate) use parquet::{Row, TableFile};
pub(crate) use picture::{Axis, Curve, Map, Photo, Plot};
pub(crate) use polylines::write_tracks;
pub(crate) use quoting::{csv_field, escaped};
pub(crate) use reservation::{Earlier, Plan, Reservation};
pub(crate) use series::{Saved, Series};
pub(crate) use vtk::{Grid, ImageFile, Number, pieces};
