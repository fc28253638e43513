//! Images, which kernels read as textures and write as surfaces.

use std::marker::PhantomData;
use std::{fmt, ptr};

use bytemuck::Pod;
use ndarray::{ArrayD, ArrayRef, Dimension};
use ocl::core::Mem;
use ocl::ffi::{self, cl_image_desc, cl_image_format, cl_mem};

use super::allocation::Reservation;
use super::driver::checked;
use super::{Allocation, Argument, Buffer, Command, Device, Pitched};
use crate::error::{Result, invalid, require};

mod sealed {
    pub trait Sealed {
        /// OpenCL's channel data type, and the number of OpenCL channels that one value occupies.
        const STORED: (u32, usize);
    }
}

/// The type of an [`Image`]'s channels: `f32`, `i16`, `i32`, `u32` or `f64`.
///
/// An `f64` is stored as two words, which `<schlieren/texture.cl>` packs and unpacks. A complex
/// number is two channels.
pub trait Texel: Pod + sealed::Sealed {}

macro_rules! texels {
    ($($type:ty: $stored:ident * $words:literal),*) => {$(
        impl sealed::Sealed for $type {
            const STORED: (u32, usize) = (ffi::$stored, $words);
        }
        impl Texel for $type {}
    )*};
}
texels!(f32: CL_FLOAT * 1, i16: CL_SIGNED_INT16 * 1, i32: CL_SIGNED_INT32 * 1, u32: CL_UNSIGNED_INT32 * 1, f64: CL_UNSIGNED_INT32 * 2);

/// The kind of an image, and its size along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// An `image1d_t`.
    Line(usize),
    /// An `image2d_t`.
    Plane([usize; 2]),
    /// An `image2d_array_t`: planes that are not interpolated between.
    Layers([usize; 3]),
    /// An `image3d_t`.
    Volume([usize; 3]),
}

impl Extent {
    fn sides(&self) -> &[usize] {
        match self {
            Self::Line(width) => std::slice::from_ref(width),
            Self::Plane(sides) => sides,
            Self::Layers(sides) | Self::Volume(sides) => sides,
        }
    }

    fn region(self) -> [usize; 3] {
        [0, 1, 2].map(|k| self.sides().get(k).copied().unwrap_or(1))
    }

    fn texels(self) -> usize {
        self.sides().iter().fold(1, |all, &side| all.saturating_mul(side))
    }
}

/// An OpenCL image with one to four channels per texel. Clones are handles to the same image.
///
/// As an array it is indexed `[z, y, x, channel]`. If the device has no format with that number of
/// channels, the texels are padded. Transfers hide the padding.
#[derive(Clone)]
pub struct Image<T> {
    raw: Allocation,
    type_name: &'static str,
    extent: Extent,
    channels: usize,
    /// The number of channels including the padding.
    stored: usize,
    texel: PhantomData<T>,
}

impl Image<i16> {
    /// An image that kernels read as floats from −1 to 1, and so may interpolate.
    pub fn normalized(
        device: &Device,
        label: &str,
        extent: Extent,
        channels: usize,
    ) -> Result<Self> {
        Self::create(device, label, extent, channels, ffi::CL_SNORM_INT16, None)
    }
}

impl<T: Texel> Image<T> {
    /// Allocates an image with arbitrary content.
    pub fn new(device: &Device, label: &str, extent: Extent, channels: usize) -> Result<Self> {
        Self::create(device, label, extent, channels, T::STORED.0, None)
    }

    /// An `image1d_buffer_t` that shares a buffer's memory, and so cannot be padded.
    pub fn over(buffer: &Buffer<T>, channels: usize) -> Result<Self> {
        let (label, len) = (buffer.raw().label(), buffer.len());
        require!(
            channels > 0 && len.is_multiple_of(channels),
            "{label} has {len} elements, which cannot be divided into texels of {channels} channels"
        );
        Self::create(
            buffer.device(),
            label,
            Extent::Line(len / channels),
            channels,
            T::STORED.0,
            Some(buffer.raw()),
        )
    }

    fn create(
        device: &Device,
        label: &str,
        extent: Extent,
        channels: usize,
        data_type: u32,
        backing: Option<&Allocation>,
    ) -> Result<Self> {
        let (info, words) = (device.info(), T::STORED.1);
        let limits =
            info.largest_images.ok_or_else(|| invalid!("{} does not support images", info.name))?;
        let (image_type, type_name, limit) = match extent {
            Extent::Line(_) if backing.is_some() => {
                (ffi::CL_MEM_OBJECT_IMAGE1D_BUFFER, "image1d_buffer_t", [limits.over_buffer, 1, 1])
            }
            Extent::Line(_) => (ffi::CL_MEM_OBJECT_IMAGE1D, "image1d_t", [limits.plane[0], 1, 1]),
            Extent::Plane(_) => {
                (ffi::CL_MEM_OBJECT_IMAGE2D, "image2d_t", [limits.plane[0], limits.plane[1], 1])
            }
            Extent::Layers(_) => (
                ffi::CL_MEM_OBJECT_IMAGE2D_ARRAY,
                "image2d_array_t",
                [limits.plane[0], limits.plane[1], limits.layers],
            ),
            Extent::Volume(_) => (ffi::CL_MEM_OBJECT_IMAGE3D, "image3d_t", limits.volume),
        };
        let size @ [width, height, depth] = extent.region();
        require!(
            (0..3).all(|k| (1..=limit[k]).contains(&size[k])),
            "{label} has the size {size:?}, and this device supports an {type_name} from 1 to {limit:?}"
        );
        require!(
            (1..=4 / words).contains(&channels),
            "{label} may have from 1 to {} channels, not {channels}",
            4 / words
        );

        let supported = formats(device, image_type)?;
        let orders = [(1, ffi::CL_R), (2, ffi::CL_RG), (4, ffi::CL_RGBA)];
        let found = orders.into_iter().find(|&(count, order)| {
            count >= channels * words && supported.contains(&[order, data_type])
        });
        let (count, order) = found.ok_or_else(|| {
            invalid!("{} has no {type_name} of {}", info.name, std::any::type_name::<T>())
        })?;
        let stored = count / words;
        require!(
            backing.is_none() || stored == channels,
            "the device has no texels of {channels} channels; pad {label} to {stored}"
        );

        let bytes = extent.texels().saturating_mul(stored * size_of::<T>());
        let reservation =
            Reservation::new(device, label, if backing.is_some() { 0 } else { bytes })?;
        let format =
            cl_image_format { image_channel_order: order, image_channel_data_type: data_type };
        let description = cl_image_desc {
            image_type,
            image_width: width,
            image_height: if extent.sides().len() > 1 { height } else { 0 },
            image_depth: if matches!(extent, Extent::Volume(_)) { depth } else { 0 },
            image_array_size: if matches!(extent, Extent::Layers(_)) { depth } else { 0 },
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: backing.map_or(ptr::null_mut(), Allocation::handle),
        };
        let (context, mut status) = (device.0.context.as_ptr(), 0);
        // SAFETY: no host pointer is handed over, and the handle is taken only if the call succeeded.
        let mem = unsafe {
            let mem = ffi::clCreateImage(
                context,
                ffi::CL_MEM_READ_WRITE,
                &format,
                &description,
                ptr::null_mut(),
                &mut status,
            );
            checked(status, &format_args!("allocating {label}"))
                .map(|()| Mem::from_raw_create_ptr(mem))?
        };
        let raw = Allocation::new(mem, bytes, reservation, backing.cloned());
        Ok(Self { raw, type_name, extent, channels, stored, texel: PhantomData })
    }

    /// The kind and the size of the image.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// Sets every texel, after the work queued so far. If there is one channel, the array may omit
    /// the channel axis.
    pub fn write<D: Dimension>(&self, array: &ArrayRef<T, D>) -> Result<()> {
        let (shape, label) = (self.shape(), self.raw.label());
        let fits = array.shape() == shape
            || self.channels == 1 && array.shape() == &shape[..shape.len() - 1];
        require!(fits, "{label} has the shape {shape:?}, not {:?}", array.shape());
        let packed = Buffer::from_array(self.raw.device(), label, array)?;
        self.copy_commands(&packed, true)?.iter().try_for_each(Command::run)
    }

    /// Waits for the work queued so far and returns every texel.
    pub fn to_array(&self) -> Result<ArrayD<T>> {
        let packed =
            Buffer::new(self.raw.device(), self.raw.label(), self.extent.texels() * self.channels)?;
        self.copy_commands(&packed, false)?.iter().try_for_each(Command::run)?;
        packed.to_array(self.shape())
    }

    fn shape(&self) -> Vec<usize> {
        self.extent.sides().iter().rev().copied().chain([self.channels]).collect()
    }

    pub(crate) fn argument(&self) -> Argument {
        Argument::Image(self.raw.clone(), self.type_name)
    }

    /// The commands that copy a buffer into the image if `to_image` is set, and the image into the
    /// buffer otherwise.
    pub(crate) fn copy_commands(&self, packed: &Buffer<T>, to_image: bool) -> Result<Vec<Command>> {
        let (texels, label, region) =
            (self.extent.texels(), self.raw.label(), self.extent.region());
        let (count, other) = (texels * self.channels, packed.raw().label());
        require!(
            packed.len() == count,
            "{label} holds {count} values, and {other} {}",
            packed.len()
        );
        let padded = (self.stored > self.channels)
            .then(|| Buffer::<T>::zeroed(self.raw.device(), label, texels * self.stored))
            .transpose()?;
        // SAFETY: each list has three numbers, and the buffer is as large as the image.
        let call = move |queue, [from, to]: [cl_mem; 2], event| unsafe {
            let (origin, region) = ([0usize; 3], region.as_ptr());
            if to_image {
                ffi::clEnqueueCopyBufferToImage(
                    queue,
                    from,
                    to,
                    0,
                    origin.as_ptr(),
                    region,
                    0,
                    ptr::null(),
                    event,
                )
            } else {
                ffi::clEnqueueCopyImageToBuffer(
                    queue,
                    from,
                    to,
                    origin.as_ptr(),
                    region,
                    0,
                    0,
                    ptr::null(),
                    event,
                )
            }
        };
        let (buffer, size) = (padded.as_ref().unwrap_or(packed).raw(), [self.channels, texels, 1]);
        let copy = Command::new(
            "copy",
            if to_image { [buffer, &self.raw] } else { [&self.raw, buffer] },
            Ok(Some(call)),
        );
        let Some(padded) = &padded else { return Ok(vec![copy]) };
        let [packed, padded] = [(packed, self.channels), (padded, self.stored)]
            .map(|(buffer, row)| Pitched::new(buffer, [row, texels], [0; 3]));
        Ok(match to_image {
            true => vec![packed.copy_to(&padded, size), copy],
            false => vec![copy, padded.copy_to(&packed, size)],
        })
    }
}

/// The supported image formats, each as a channel order and a channel data type.
fn formats(device: &Device, image_type: u32) -> Result<Vec<[u32; 2]>> {
    let (mut formats, mut count) = (vec![[0u32; 2]; 1024], 0);
    // SAFETY: a format is two words, and the list has room for `room` formats.
    let status = unsafe {
        let (context, room) = (device.0.context.as_ptr(), formats.len() as u32);
        ffi::clGetSupportedImageFormats(
            context,
            ffi::CL_MEM_READ_WRITE,
            image_type,
            room,
            formats.as_mut_ptr().cast(),
            &mut count,
        )
    };
    formats.truncate(count as usize);
    checked(status, &"listing the formats of images").map(|()| formats)
}

impl<T> fmt::Debug for Image<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}, {:?}, {} channels)", self.raw.label(), self.extent, self.channels)
    }
}
