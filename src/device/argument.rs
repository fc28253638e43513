//! Kernel arguments, and their type check against the kernel's parameters.

use bytemuck::Pod;

use super::signature::{Element, Parameter, Space};
use super::{Allocation, Buffer, Device};
use crate::error::{Result, invalid, require};
use crate::text::bytes;

#[derive(Clone)]
pub(crate) enum Argument {
    Value(Vec<u8>, Element),
    Buffer(Allocation, Element),
    /// Local memory, with its number of elements.
    Local(usize, Element),
    /// An image, with the name of its type in OpenCL C.
    Image(Allocation, &'static str),
}

impl Argument {
    pub fn value<T: Pod>(value: T) -> Self {
        Self::Value(bytemuck::bytes_of(&value).to_vec(), Element::of::<T>())
    }

    pub fn buffer<T: Pod>(buffer: &Buffer<T>) -> Self {
        Self::Buffer(buffer.raw().clone(), Element::of::<T>())
    }

    pub fn memory(&self) -> Option<&Allocation> {
        match self {
            Self::Buffer(memory, _) | Self::Image(memory, _) => Some(memory),
            _ => None,
        }
    }

    /// Checks that the argument suits a parameter. `size_on_device` gives the size of a named type.
    ///
    /// The crate's own arguments are `trusted`. The types of its buffers and bytes may be chosen at
    /// run time, and its structs are not measured, because that takes a compilation.
    pub(super) fn check(
        &self,
        parameter: &Parameter,
        device: &Device,
        trusted: bool,
        size_on_device: impl FnOnce(&str) -> Result<usize>,
    ) -> Result<()> {
        let info = device.info();
        self.memory()
            .map_or(Ok(()), |memory| device.require_same(memory.device(), memory.label()))?;
        let element = match (self, parameter.space) {
            (Self::Image(_, kind), Space::Image) if *kind == parameter.type_name => return Ok(()),
            (Self::Buffer(memory, _), Space::Constant)
                if memory.bytes() as u64 > info.constant_memory =>
            {
                let [size, limit] = [memory.bytes() as f64, info.constant_memory as f64].map(bytes);
                return Err(invalid!(
                    "{} needs {size}, and the device has {limit} of constant memory; declare it `global const`",
                    memory.label()
                ));
            }
            (Self::Value(_, element), Space::Private)
            | (Self::Buffer(_, element), Space::Global | Space::Constant)
            | (Self::Local(_, element), Space::Local) => element,
            _ => return Err(invalid!("it was given {}", self.describe())),
        };
        let (host_scalar, lanes) = element.number.unwrap_or(("", 1));
        let (scalar, size) = match parameter.number() {
            _ if trusted && (host_scalar == "uchar" || self.memory().is_some()) => return Ok(()),
            _ if parameter.type_name == "void" => return Ok(()),
            Some(number) => number,
            None if trusted => return Ok(()),
            None => (host_scalar, size_on_device(&parameter.type_name)?),
        };
        let given = self.describe();
        require!(
            host_scalar == scalar
                || host_scalar.is_empty()
                || (host_scalar, scalar) == ("ushort", "half"),
            "it was given {given}"
        );
        // A buffer of scalars may be passed as vectors of them, and a buffer of vectors or structs
        // as scalars.
        let is_reinterpreted = lanes == 1
            && !host_scalar.is_empty()
            && size.is_multiple_of(element.size)
            && parameter.number().is_some()
            || parameter.type_name == scalar && element.size.is_multiple_of(size);
        let fits = match self {
            Self::Value(..) => element.size == size || lanes == 3 && element.size / 3 * 4 == size,
            _ => element.size == size || is_reinterpreted,
        };
        require!(
            fits,
            "it was given {given}, of {} bytes where the device has {size}; a vector of three is padded to four, and a struct is padded to its widest member",
            element.size
        );
        Ok(())
    }

    fn describe(&self) -> String {
        match self {
            Self::Value(_, element) => format!("a value of `{}`", element.name),
            Self::Buffer(_, element) => format!("a buffer of `{}`", element.name),
            Self::Local(_, element) => format!("local memory of `{}`", element.name),
            Self::Image(_, kind) => format!("an {kind}"),
        }
    }
}
