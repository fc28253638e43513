//! Result files: VTK for ParaView, Parquet, CSV and pictures.

mod background;
mod folder;
mod hits;
mod picture;
mod series;
mod vtk;

use crate::draft::Draft;
pub(crate) use background::Background;
pub(crate) use folder::{Folder, file_name};
pub(crate) use hits::HitFile;
pub(crate) use picture::{Axis, Curve, Map, Plot};
pub(crate) use series::Series;
pub(crate) use vtk::{Grid, ImageFile, Number, collection};
