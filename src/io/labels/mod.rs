//! Label images, from NumPy, NIfTI, TIFF and raw files.

mod element;
mod image;
mod imagej;
mod nifti;
mod npy;
mod raw;
mod slices;
mod tiff;

use std::path::Path;

pub use element::Element;
pub(crate) use image::LabelImage;
pub use raw::RawLayout;

use crate::error::{Result, invalid, require};
use crate::io::input;

/// Reads the format that the file's extension names, or a raw file if `raw` describes one. `array`
/// is the name of one in an `.npz` file.
pub(crate) fn read(
    path: &Path,
    array: Option<&str>,
    raw: Option<&RawLayout>,
) -> Result<LabelImage> {
    let (place, mut extension) = (path.display(), input::extension(path));
    if extension == "gz" && input::extension(&path.with_extension("")) == "nii" {
        extension = "nii".to_owned();
    }
    require!(array.is_none() || extension == "npz", "{place}: only an .npz file has an `array`");
    let read: fn(&Path, Option<&str>) -> Result<LabelImage> = match extension.as_str() {
        _ if path.is_dir() => |path, _| tiff::read_folder(path),
        "tif" | "tiff" => |path, _| tiff::read(path),
        "nii" => |path, _| nifti::read(path),
        "npy" => |path, _| npy::read(path),
        "npz" => npy::read_from_archive,
        _ => {
            input::open(path)?;
            let unknown = invalid!(
                "{place}: labels come from an .npy, .npz, .nii, .nii.gz or .tif file, or a folder of .tif files; for a raw file give its `size` and `element`"
            );
            return raw.ok_or(unknown)?.read(path);
        }
    };
    require!(raw.is_none(), "{place} states its own size and element; only a raw file needs them");
    read(path, array)
}
