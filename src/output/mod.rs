//! Writers of result files: VTK for ParaView, and Parquet. [`Columns`](crate::Columns) write CSV.
//!
//! Each makes the file's folder if need be, and replaces a file that is there only once the new one
//! is complete.

// The fields that can be written, such as the vorticity, are in `lattice/measure/output_fields`.

mod appended;
mod background;
mod collection;
mod csv;
mod dataset;
mod file_name;
mod folder;
mod growing_file;
mod hit_rows;
mod manifest;
mod parquet;
mod picture;
mod polylines;
mod quoting;
mod reservation;
mod resumed_hits;
mod series;
mod surface;
mod voxels;
mod vtk;

pub(crate) use appended::{Number, VtkArray, VtkFile};
pub(crate) use background::Background;
pub(crate) use collection::{Collection, WrittenSteps};
pub(crate) use csv::{csv_header, csv_row, read_csv_rows};
#[doc(hidden)]
pub use dataset::{Dataset, Values};
pub(crate) use file_name::file_name;
pub(crate) use folder::{Folder, create_at};
pub use hit_rows::HitRow;
pub(crate) use hit_rows::path_column;
pub use parquet::HitFile;
pub(crate) use parquet::HitMark;
pub(crate) use picture::{Axis, Curve, Map, Plot, RenderedImage};
pub(crate) use polylines::tracks_text;
pub use polylines::write_tracks;
pub(crate) use quoting::{csv_field, escaped};
pub(crate) use reservation::{ExistingResults, Plan, Reservation};
pub(crate) use resumed_hits::SavedHits;
pub(crate) use series::{SavedSeries, SeriesFile};
pub use surface::Surface;
pub(crate) use voxels::VoxelMesh;
pub use vtk::write_vtk;
pub(crate) use vtk::{ImageGrid, parallel_image, write_image};
