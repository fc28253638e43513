//! What ImageJ, OME-TIFF and tifffile write about a stack into its first page's description.

use crate::error::{Result, require};
use crate::units::{Dimension, Unit};

pub(super) struct Description(pub String);

impl Description {
    /// The value in one of ImageJ's lines, which have the form `key=value`.
    fn value(&self, key: &str) -> Option<&str> {
        let mut lines = self.0.lines().filter(|_| self.0.starts_with("ImageJ="));
        lines.find_map(|line| line.strip_prefix(key)?.strip_prefix('='))
    }

    /// The value of an attribute in OME's XML.
    fn attribute(&self, name: &str) -> Option<&str> {
        self.0.split_once(&format!(" {name}=\""))?.1.split('"').next()
    }

    /// Refuses pages that interleave channels or times with the slices.
    pub fn require_one_stack(&self, pages: usize) -> Result<()> {
        let [slices, channels, times] =
            [("slices", "SizeZ"), ("channels", "SizeC"), ("frames", "SizeT")].map(|(key, name)| {
                self.value(key)
                    .or(self.attribute(name))
                    .and_then(|own| own.parse().ok())
                    .unwrap_or(1usize)
            });
        require!(
            [slices, channels, times].iter().filter(|&&count| count > 1).count() <= 1,
            "it has {slices} slices, {channels} channels and {times} times; save one stack of slices"
        );
        require!(
            !self.0.contains(r#""truncated": true"#),
            "only its first slice has a page; save it without `truncate`"
        );
        let images = self.value("images").and_then(|own| own.parse().ok()).unwrap_or(pages);
        require!(images == pages, "it should have {images} pages, but has {pages}");
        Ok(())
    }

    /// The sides of a voxel in metres by ImageJ's calibration, given the pixels per unit along x
    /// and y.
    pub fn cell(&self, [x, y]: [Option<f64>; 2]) -> Option<[f64; 3]> {
        let metres = |name: &str| {
            let name = match name {
                "micron" | "microns" | "\\u00B5m" => "um",
                "millimeter" | "millimeters" => "mm",
                "meter" | "meters" => "m",
                other => other,
            };
            Some(Unit::parse(name).ok()?.measuring(Dimension::LENGTH).ok()?.to_si(1.0))
        };
        let unit = |key: &str| metres(self.value(key).or(self.value("unit"))?);
        // ImageJ leaves out a spacing of 1.
        let spacing = self.value("spacing").map_or(Some(1.0), |own| own.parse().ok())?;
        let cell = [unit("unit")? / x?, unit("yunit")? / y?, unit("zunit")? * f64::abs(spacing)];
        cell.iter().all(|side| side.is_normal()).then_some(cell)
    }
}
