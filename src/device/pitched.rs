//! Rectangular copies between pitched buffers.

use std::ptr;

use bytemuck::Pod;
use ocl::ffi::{self, cl_mem};

use super::{Buffer, Command};
use crate::error::{Result, require};

/// A corner of a box in a pitched buffer, which holds a 3D grid with x varying fastest.
#[derive(Clone, Debug)]
pub struct Pitched<T> {
    buffer: Buffer<T>,
    pitch: [usize; 2],
    origin: [usize; 3],
}

impl<T: Pod> Pitched<T> {
    /// The row pitch is `row` elements, and each slice has `rows` rows. The corner is `[x, y, z]`.
    pub fn new(buffer: &Buffer<T>, [row, rows]: [usize; 2], origin: [usize; 3]) -> Self {
        Self { buffer: buffer.clone(), pitch: [row, rows], origin }
    }

    /// The corner and the pitches in OpenCL's units, or an error unless the box lies inside the
    /// buffer.
    fn in_bytes(&self, size: [usize; 3]) -> Result<([usize; 3], [usize; 2])> {
        let (Self { pitch: [row, rows], origin, .. }, len) = (self, self.buffer.len());
        let end = [0, 1, 2].map(|k| origin[k].saturating_add(size[k]));
        let last_row = (end[2] - 1).saturating_mul(*rows).saturating_add(end[1] - 1);
        require!(
            end[0] <= *row
                && end[1] <= *rows
                && last_row.saturating_mul(*row).saturating_add(end[0]) <= len,
            "a box of {size:?} at {origin:?} does not fit in {}, which has {len} elements in slices of {row} by {rows}",
            self.buffer.raw().label()
        );
        let row = row.saturating_mul(size_of::<T>());
        Ok(([origin[0] * size_of::<T>(), origin[1], origin[2]], [row, row.saturating_mul(*rows)]))
    }

    /// The command that copies a box of `[x, y, z]` elements from this corner to another.
    pub(crate) fn copy_to(&self, to: &Self, size: [usize; 3]) -> Command {
        let call = (|| {
            if size.contains(&0) {
                return Ok(None);
            }
            let ((source, a), (target, b)) = (self.in_bytes(size)?, to.in_bytes(size)?);
            let region = [size[0] * size_of::<T>(), size[1], size[2]];
            // SAFETY: each of the three lists has three numbers, and the boxes lie inside.
            Ok(Some(move |queue, [from, to]: [cl_mem; 2], event| unsafe {
                let [source, target, region] =
                    [&source, &target, &region].map(|list| list.as_ptr());
                ffi::clEnqueueCopyBufferRect(
                    queue,
                    from,
                    to,
                    source,
                    target,
                    region,
                    a[0],
                    a[1],
                    b[0],
                    b[1],
                    0,
                    ptr::null(),
                    event,
                )
            }))
        })();
        Command::new("copy", [self.buffer.raw(), to.buffer.raw()], call)
    }
}
