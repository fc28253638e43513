//! PNG files with 8 bits per channel.

use std::io;

pub(crate) use png::ColorType;

use super::atomic_file::AtomicFile;
use crate::error::Result;

/// Encodes an image and commits its file. The samples run by rows from the top left, with the
/// channels of each pixel together.
pub(crate) fn write(
    mut file: AtomicFile,
    [width, height]: [u32; 2],
    color: ColorType,
    samples: &[u8],
) -> Result<()> {
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(color);
    let encoded = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(samples)?;
        writer.finish()
    });
    encoded.map_err(|cause| file.fault(io::Error::other(cause)))?;
    file.commit()
}
