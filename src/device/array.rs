//! Arrays of numbers on a device, with arithmetic and reductions.

use std::ops;

use bytemuck::Pod;
use ndarray::{ArrayD, ArrayRef, Dimension};

use super::{Argument, Buffer, Command, Device, Kernel, Program, Range, Source};
use crate::error::{Result, require};

const LABEL: &str = "arrays";
/// Each work-item processes this many bytes of each array.
const CHUNK_BYTES: usize = 16;
/// Each stage of a reduction combines this many values into one, so the order of the operations is
/// the same on every device.
const FAN_IN: usize = 64;

mod sealed {
    pub trait Sealed {
        /// The OpenCL names of the type, of the type in which its arithmetic wraps around, and of
        /// its sum.
        const NAMES: [&str; 3];
    }
}

/// The element type of an [`Array`]: `f32`, `f64`, or an integer of 16, 32 or 64 bits.
pub trait Number: Pod + sealed::Sealed {
    /// The type of a sum, which is the type itself for a float and 64 bits wide for an integer.
    type Sum: Number;
}

/// An n-dimensional array on a device. Its operations are queued on the device's default stream.
///
/// Each operator takes references to arrays of the same shape, or a scalar on either side, and
/// returns a `Result` with a new array. Integers wrap around, and integer division by zero is an
/// error.
///
/// ```
/// use schlieren::device::{Array, Device};
///
/// let a = Array::from_array(&Device::preferred()?, &schlieren::ndarray::array![1.0f32, 2.0, 3.0])?;
/// let squares = (&a * &a)?;
/// assert_eq!((10.0 - &squares)?.sum()?, 16.0);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Debug)]
pub struct Array<T> {
    buffer: Buffer<T>,
    shape: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Operand<'a, T> {
    Array(&'a Array<T>),
    Scalar(T),
}

impl<T: Number> Array<T> {
    /// An array of zeros.
    pub fn zeros(device: &Device, shape: &[usize]) -> Result<Self> {
        let array = Self::allocate(device, shape)?;
        array.buffer.clear().map(|()| array)
    }

    /// Copies a host array to the device.
    pub fn from_array<D: Dimension>(device: &Device, host: &ArrayRef<T, D>) -> Result<Self> {
        let array = Self::allocate(device, host.shape())?;
        array.buffer.write_array(host).map(|()| array)
    }

    fn allocate(device: &Device, shape: &[usize]) -> Result<Self> {
        let info = device.info();
        require!(T::NAMES[0] != "double" || info.has_f64, "{} has no double precision", info.name);
        let len = shape.iter().fold(1usize, |all, &side| all.saturating_mul(side));
        Ok(Self { buffer: Buffer::pooled(device, LABEL, len)?, shape: shape.to_vec() })
    }

    /// Waits for the queued work and copies the array to the host.
    pub fn to_array(&self) -> Result<ArrayD<T>> {
        self.buffer.to_array(&self.shape[..])
    }

    /// The length along each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements in row-major order, for your own kernels.
    pub fn buffer(&self) -> &Buffer<T> {
        &self.buffer
    }

    /// Sets every element.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let all = self.buffer.view(..)?.bytes();
        Command::fill(self.buffer.raw(), all, bytemuck::bytes_of(&value)).run()
    }

    /// Returns the sum, once it is computed. The tree reduction has a fixed order.
    pub fn sum(&self) -> Result<T::Sum> {
        reduce("sum", &reduce_once::<T, T::Sum>("sum", &self.buffer)?)
    }

    /// Returns the minimum, once it is computed. It is NaN if any element is.
    pub fn min(&self) -> Result<T> {
        reduce("minimum", &self.buffer)
    }

    /// Returns the maximum, once it is computed. It is NaN if any element is.
    pub fn max(&self) -> Result<T> {
        reduce("maximum", &self.buffer)
    }

    /// Runs an elementwise kernel. `self` must be one of the operands.
    fn elementwise(&self, kernel: &str, operands: [Operand<'_, T>; 2]) -> Result<Self> {
        let (device, len) = (self.buffer.device(), self.buffer.len());
        let result = Self::allocate(device, &self.shape)?;
        let mut arguments = vec![Argument::buffer(&result.buffer), Argument::value(len as u64)];
        for operand in operands {
            let (array, scalar, is_array) = match operand {
                Operand::Array(array) => (array, T::zeroed(), 1u32),
                Operand::Scalar(scalar) => (self, scalar, 0),
            };
            require!(
                array.shape == self.shape,
                "the arrays' shapes differ: {:?} and {:?}",
                self.shape,
                array.shape
            );
            arguments.extend([
                Argument::buffer(&array.buffer),
                Argument::value(scalar),
                Argument::value(is_array),
            ]);
        }
        let checked = kernel == "divide" && !is_float::<T>();
        let zeros = checked.then(|| Buffer::<u32>::zeroed(device, LABEL, 1)).transpose()?;
        arguments.extend(zeros.iter().map(Argument::buffer));
        let range = Range::linear(len.div_ceil(CHUNK_BYTES / size_of::<T>()), 256);
        Kernel::run_builtin(&program::<T>(device)?, kernel, range, &arguments)?;
        require!(
            zeros.map_or(Ok(vec![0]), |zeros| zeros.to_vec())? == [0],
            "an integer was divided by zero"
        );
        Ok(result)
    }
}

fn is_float<T: Number>() -> bool {
    matches!(T::NAMES[0], "float" | "double")
}

fn source<T: Number>() -> Source {
    let [element, wrapping, sum] = T::NAMES;
    let source = Source::new().define("T", element).define("WRAPPING", wrapping).define("SUM", sum);
    let source =
        source.define("LANES", CHUNK_BYTES / size_of::<T>()).switch("FLOAT", is_float::<T>());
    source.switch("DOUBLE", element == "double").include("device/array.cl")
}

fn program<T: Number>(device: &Device) -> Result<Program> {
    Program::build(device, &source::<T>())
}

fn reduce_once<T: Number, R: Number>(kernel: &str, values: &Buffer<T>) -> Result<Buffer<R>> {
    let results = Buffer::pooled(values.device(), LABEL, values.len().div_ceil(FAN_IN).max(1))?;
    let arguments = [
        Argument::buffer(values),
        Argument::value(values.len() as u64),
        Argument::buffer(&results),
        Argument::value(results.len() as u64),
    ];
    Kernel::run_builtin(
        &program::<T>(values.device())?,
        kernel,
        Range::linear(results.len(), 64),
        &arguments,
    )
    .map(|()| results)
}

fn reduce<T: Number>(kernel: &str, values: &Buffer<T>) -> Result<T> {
    require!(!values.is_empty(), "an empty array has no {kernel}");
    match values.len() {
        1 => Ok(values.to_vec()?[0]),
        _ => reduce(kernel, &reduce_once::<T, T>(kernel, values)?),
    }
}

impl<T: Number> ops::Neg for &Array<T> {
    type Output = Result<Array<T>>;

    fn neg(self) -> Self::Output {
        self.elementwise("negate", [Operand::Array(self), Operand::Scalar(T::zeroed())])
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $kernel:literal),*) => {
        $(
            impl<T: Number> ops::$trait<&Array<T>> for &Array<T> {
                type Output = Result<Array<T>>;

                fn $method(self, other: &Array<T>) -> Self::Output {
                    self.elementwise($kernel, [Operand::Array(self), Operand::Array(other)])
                }
            }

            impl<T: Number> ops::$trait<T> for &Array<T> {
                type Output = Result<Array<T>>;

                fn $method(self, scalar: T) -> Self::Output {
                    self.elementwise($kernel, [Operand::Array(self), Operand::Scalar(scalar)])
                }
            }

            operators!(@left $trait $method $kernel: f32 f64 i16 u16 i32 u32 i64 u64);
        )*
    };
    (@left $trait:ident $method:ident $kernel:literal: $($type:ty)*) => {$(
        impl ops::$trait<&Array<$type>> for $type {
            type Output = Result<Array<$type>>;

            fn $method(self, array: &Array<$type>) -> Self::Output {
                array.elementwise($kernel, [Operand::Scalar(self), Operand::Array(array)])
            }
        }
    )*};
}
operators!(Add add "add", Sub sub "subtract", Mul mul "multiply", Div div "divide");

macro_rules! numbers {
    ($($type:ty, $sum:ty: $names:expr;)*) => {$(
        impl sealed::Sealed for $type {
            const NAMES: [&str; 3] = $names;
        }
        impl Number for $type {
            type Sum = $sum;
        }
    )*};
}
numbers! {
    f32, f32: ["float"; 3];
    f64, f64: ["double"; 3];
    i16, i64: ["short", "uint", "long"];
    u16, u64: ["ushort", "uint", "ulong"];
    i32, i64: ["int", "uint", "long"];
    u32, u64: ["uint", "uint", "ulong"];
    i64, i64: ["long", "ulong", "long"];
    u64, u64: ["ulong"; 3];
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn a_chunk_has_the_size_that_the_launches_assume() {
        for source in [source::<i16>(), source::<f32>(), source::<u64>()] {
            assert_shared(source, &[layout!([u8; CHUNK_BYTES] as "Chunk")]);
        }
    }
}
