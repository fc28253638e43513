//! A single kernel launch whose arguments are host arrays.

use std::fmt;

use ndarray::{ArrayRef, Dimension};

use super::Launch;
use crate::device::{Buffer, Pod, Program, Range};
use crate::error::Result;

/// Copies arrays to the device, runs a kernel, and copies the results back. The kernel sees each
/// array in row-major order.
///
/// ```
/// use schlieren::device::{Device, Program, Range, Source};
/// use schlieren::ndarray::{Array1, array};
/// use schlieren::schedule::Call;
///
/// let text = "kernel void scale(global float *out, global const float *in, float by) {
///     out[get_global_id(0)] = by * in[get_global_id(0)];
/// }";
/// let program = Program::build(&Device::preferred()?, &Source::new().file(("scale.cl", text)))?;
/// let mut out = Array1::<f32>::zeros(3);
/// let call = Call::new(&program, "scale", Range::linear(3, 1)).output(&mut out)?;
/// let call = call.input(&array![1f32, 2.0, 3.0])?.value(2f32);
/// // SAFETY: three work-items touch the three elements of each array.
/// unsafe { call.run()? };
/// assert_eq!(out, array![2.0, 4.0, 6.0]);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[must_use = "a call does nothing until it is run"]
pub struct Call<'a> {
    launch: Launch,
    downloads: Vec<Box<dyn FnOnce() -> Result<()> + 'a>>,
}

impl<'a> Call<'a> {
    /// A call of the kernel `name` over `range`. Arguments are given in the kernel's order.
    pub fn new(program: &Program, name: &str, range: Range) -> Self {
        Self { launch: Launch::new(program, name, range), downloads: Vec::new() }
    }

    /// Passes an array that the kernel reads.
    pub fn input<T: Pod, D: Dimension>(self, array: &ArrayRef<T, D>) -> Result<Self> {
        let buffer = self.allocate(array.len())?;
        buffer.write_array(array).map(|()| self.with(|launch| launch.buffer(&buffer)))
    }

    /// Passes an array that the kernel writes. Elements that it does not write become zero.
    pub fn output<T: Pod, D: Dimension>(self, array: &'a mut ArrayRef<T, D>) -> Result<Self> {
        let buffer = self.allocate(array.len())?;
        buffer.clear().map(|()| self.with_download(buffer, array))
    }

    /// Passes an array that the kernel reads and writes.
    pub fn in_out<T: Pod, D: Dimension>(self, array: &'a mut ArrayRef<T, D>) -> Result<Self> {
        let buffer = self.allocate(array.len())?;
        buffer.write_array(array).map(|()| self.with_download(buffer, array))
    }

    /// Passes a scalar, a vector or a struct.
    pub fn value<T: Pod>(self, value: T) -> Self {
        self.with(|launch| launch.value(value))
    }

    /// Passes anything else that a [`Launch`] takes.
    pub fn with(self, pass: impl FnOnce(Launch) -> Launch) -> Self {
        Self { launch: pass(self.launch), downloads: self.downloads }
    }

    /// Runs the kernel and waits for its results.
    ///
    /// # Safety
    /// As for [`Launch::task`].
    pub unsafe fn run(self) -> Result<()> {
        // SAFETY: the caller has promised that the kernel stays inside its buffers.
        unsafe { self.launch.task() }?.run()?;
        self.downloads.into_iter().try_for_each(|copy_back| copy_back())
    }

    fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::pooled(self.launch.program.device(), "arguments", len)
    }

    fn with_download<T: Pod, D: Dimension>(
        self,
        buffer: Buffer<T>,
        array: &'a mut ArrayRef<T, D>,
    ) -> Self {
        let mut call = self.with(|launch| launch.buffer(&buffer));
        call.downloads.push(Box::new(move || buffer.read_array(array)));
        call
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Call({:?})", self.launch)
    }
}
