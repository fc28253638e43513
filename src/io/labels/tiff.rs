//! Labels in a TIFF stack: the pages of one file, or a folder with a file for each slice. Columns
//! run along x, rows along y, and slices along z.

use std::io::Cursor;
use std::path::Path;

use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{SampleFormat, Tag};
use tiff::{ColorType, TiffError};

use super::element::Element;
use super::image::{ImageBuilder, LabelImage};
use super::imagej::Description;
use super::slices;
use crate::error::{Error, Result, catch_panic, invalid, require};
use crate::io::input;
use crate::io::limits::DATA_BYTES;

/// Neither LZW nor Deflate compresses by more than this, so a larger page has a damaged header.
const MOST_COMPRESSION: usize = 4096;

/// SGI's extension for volumes, of which the decoder would read only the first slice.
const IMAGE_DEPTH: Tag = Tag::Unknown(32997);

type Pages<'a> = Decoder<Cursor<&'a [u8]>>;

pub(super) fn read(path: &Path) -> Result<LabelImage> {
    with_stack(path, |stack| {
        stack.description.require_one_stack(stack.size[2])?;
        let mut image = ImageBuilder::new(&stack.size, true)?;
        stack.decode_into(&mut image)?;
        image.finish(stack.description.cell(stack.resolution))
    })
}

pub(super) fn read_folder(folder: &Path) -> Result<LabelImage> {
    let slices = slices::in_order(folder)?;
    let [width, height, _] = with_stack(&slices[0], |stack| Ok(stack.size))?;
    let in_folder = |error: Error| error.within(folder.display());
    let mut image = ImageBuilder::new(&[width, height, slices.len()], true).map_err(in_folder)?;
    for path in &slices {
        with_stack(path, |stack| {
            let [x, y, pages] = stack.size;
            require!(pages == 1, "it has {pages} pages, but each file in a folder is one slice");
            require!(
                [x, y] == [width, height],
                "it has {x} x {y} pixels, but the first slice has {width} x {height}"
            );
            stack.decode_into(&mut image)
        })?;
    }
    image.finish(None).map_err(in_folder)
}

/// Opens a file, and names it in any error.
fn with_stack<T>(path: &Path, then: impl FnOnce(&Stack) -> Result<T>) -> Result<T> {
    let bytes = input::bytes(path, DATA_BYTES)?;
    let result = catch_panic(|| then(&Stack::new(bytes)?));
    result.unwrap_or(Err(invalid!("it is damaged"))).map_err(|error| error.within(path.display()))
}

fn fault(cause: TiffError) -> Error {
    match cause {
        TiffError::UnsupportedError(cause) => invalid!(
            "{cause}; save it as a greyscale TIFF file, uncompressed or with LZW, Deflate or PackBits"
        ),
        _ => invalid!("it is damaged, or it is not a TIFF file: {cause}"),
    }
}

fn open(bytes: &[u8]) -> Result<Pages<'_>> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size =
        bytes.len().saturating_mul(MOST_COMPRESSION).min(DATA_BYTES as usize);
    limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(bytes.len());
    Ok(Decoder::new(Cursor::new(bytes)).map_err(fault)?.with_limits(limits))
}

/// It is read as bytes, since the decoder refuses text with a `µ` of another encoding.
fn description_of(pages: &mut Pages<'_>, file_bytes: usize) -> Result<Description> {
    let mut tags = pages.image_ifd();
    let length = tags.find_entry(Tag::ImageDescription).map_or(0, |own| own.count());
    require!(length <= file_bytes as u64, "it is damaged: its description is longer than the file");
    let mut text = vec![0; length as usize];
    tags.find_tag_bytes(Tag::ImageDescription, &mut text, 0).map_err(fault)?;
    Ok(Description(input::decode_lossy(&text).trim_end_matches('\0').to_owned()))
}

/// A file whose pages have one size.
struct Stack {
    bytes: Vec<u8>,
    size: [usize; 3],
    description: Description,
    /// The pixels per unit of length along x and y.
    resolution: [Option<f64>; 2],
}

impl Stack {
    fn new(mut bytes: Vec<u8>) -> Result<Self> {
        let mut pages = open(&bytes)?;
        let description = description_of(&mut pages, bytes.len())?;
        require!(
            pages.find_tag_unsigned(IMAGE_DEPTH).map_err(fault)?.is_none_or(|own: u64| own == 1),
            "it has several slices in one page; save it with a page for each"
        );
        let resolution = [Tag::XResolution, Tag::YResolution].map(|tag| match pages.get_tag(tag) {
            Ok(tiff::decoder::ifd::Value::Rational(n, d)) => Some(f64::from(n) / f64::from(d)),
            _ => None,
        });
        let ((width, height), mut directories) = (pages.dimensions().map_err(fault)?, Vec::new());
        loop {
            directories.extend(pages.ifd_pointer().map(|pointer| pointer.0 as usize));
            let (x, y) = pages.dimensions().map_err(fault)?;
            require!(
                (x, y) == (width, height),
                "page {} has {x} x {y} pixels, but the first has {width} x {height}",
                directories.len()
            );
            if !pages.more_images() {
                break;
            }
            pages.next_image().map_err(fault)?;
        }
        directories.iter().for_each(|&start| _ = declare_greyscale(&mut bytes, start));
        let size = [width as usize, height as usize, directories.len()];
        Ok(Self { bytes, size, description, resolution })
    }

    fn decode_into(&self, image: &mut ImageBuilder) -> Result<()> {
        let (mut pages, mut page) = (open(&self.bytes)?, DecodingResult::U8(Vec::new()));
        for z in 0..self.size[2] {
            if z > 0 {
                pages.next_image().map_err(fault)?;
            }
            let ColorType::Gray(bits) = pages.colortype().map_err(fault)? else {
                return Err(invalid!(
                    "it has colours or several channels, but a label is one number; save it as greyscale or with a palette"
                ));
            };
            let kind = match pages.read_image_to_buffer(&mut page).map_err(fault)?.sample_format {
                SampleFormat::Int => 'i',
                SampleFormat::IEEEFP => 'f',
                _ => 'u',
            };
            let (buffer, bits, width) = (page.as_buffer(0), usize::from(bits), self.size[0]);
            match Element::of(kind, bits / 8).filter(|_| bits % 8 == 0) {
                Some(own) => {
                    image.extend(own.decode(buffer.as_bytes(), cfg!(target_endian = "big")))?
                }
                None if kind == 'u' && 8 % bits == 0 => {
                    let mut rows = buffer.as_bytes().chunks_exact((width * bits).div_ceil(8));
                    rows.try_for_each(|row| {
                        image.extend((0..width).map(|x| packed(row, x, bits)))
                    })?;
                }
                None => {
                    return Err(invalid!(
                        "it has {bits} bits to a pixel; save it with 8, 16 or 32"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// A pixel of a row that has several to a byte.
fn packed(row: &[u8], x: usize, bits: usize) -> f64 {
    (row[x * bits / 8] << (x * bits % 8) >> (8 - bits)).into()
}

/// Sets a page's photometric interpretation to "black is zero" if it is "white is zero" or a
/// palette. A label is the stored number, whose colour the decoder would invert or refuse.
fn declare_greyscale(bytes: &mut [u8], directory: usize) -> Option<()> {
    let word =
        |value: u16| if bytes[0] == b'M' { value.to_be_bytes() } else { value.to_le_bytes() };
    let (tag, short, grey, others) = (word(262), word(3), word(1), [word(0), word(3)]);
    // The bytes of the number of entries, of an entry, and of what precedes an entry's value.
    let (count, entry, value) = if bytes[2..4] == word(43) { (8, 20, 12) } else { (2, 12, 8) };
    let mut entries = bytes.get_mut(directory + count..)?.chunks_exact_mut(entry);
    let found = entries.find(|own| own[..2] == tag).filter(|own| own[2..4] == short)?;
    let value = found[value..].first_chunk_mut().filter(|own| others.contains(own))?;
    *value = grey;
    Some(())
}
