//! What is passed to a kernel, and the check that it is what the kernel declares.

use bytemuck::Pod;

use super::signature::{Element, Parameter, Space};
use super::{Allocation, Buffer, Kernel, Program, Range};
use crate::error::{Result, invalid, require};
use crate::text::bytes;

#[derive(Clone)]
pub(crate) enum Argument {
    Value(Vec<u8>, Element),
    Buffer(Allocation, Element),
    /// So many elements of local memory.
    Local(usize, Element),
    /// With the name of its type in OpenCL C.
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

    /// The crate's own arguments are `raw`: its buffers and bytes may be of a type that is chosen at
    /// run time, and its structs are not measured, since that takes a compilation.
    pub(super) fn check(&self, parameter: &Parameter, program: &Program, raw: bool) -> Result<()> {
        let (device, info) = (program.device(), program.device().info());
        self.memory()
            .map_or(Ok(()), |memory| device.require_same(memory.device(), memory.label()))?;
        let element = match (self, parameter.space) {
            (Self::Image(_, kind), Space::Image) if *kind == parameter.type_name => return Ok(()),
            (Self::Buffer(memory, _), Space::Constant)
                if memory.bytes() as u64 > info.constant_memory =>
            {
                let [size, most] = [memory.bytes() as f64, info.constant_memory as f64].map(bytes);
                return Err(invalid!(
                    "{} has {size}, and the device {most} of constant memory; declare it `global const`",
                    memory.label()
                ));
            }
            (Self::Value(_, element), Space::Private)
            | (Self::Buffer(_, element), Space::Global | Space::Constant)
            | (Self::Local(_, element), Space::Local) => element,
            _ => return Err(invalid!("it was given {}", self.describe())),
        };
        let (own, lanes) = element.number.unwrap_or(("", 1));
        let (scalar, size) = match parameter.number() {
            _ if raw && (own == "uchar" || self.memory().is_some()) => return Ok(()),
            _ if parameter.type_name == "void" => return Ok(()),
            Some(number) => number,
            None if raw => return Ok(()),
            None => (own, measure(program, &parameter.type_name)?),
        };
        let given = self.describe();
        require!(
            own == scalar || own.is_empty() || (own, scalar) == ("ushort", "half"),
            "it was given {given}"
        );
        // A buffer of numbers may be seen as vectors or structs of them, and the other way round.
        let regrouped = lanes == 1
            && !own.is_empty()
            && size.is_multiple_of(element.size)
            && parameter.number().is_some()
            || parameter.type_name == scalar && element.size.is_multiple_of(size);
        let fits = match self {
            Self::Value(..) => element.size == size || lanes == 3 && element.size / 3 * 4 == size,
            _ => element.size == size || regrouped,
        };
        require!(
            fits,
            "it was given {given}, of {} bytes where the device has {size}; a vector of three takes the room of four, and a struct is padded to its widest member",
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

/// The size of one of a program's own types, which only the device can tell.
fn measure(program: &Program, type_name: &str) -> Result<usize> {
    let text = format!(
        "kernel void schlieren_measure(global ulong *size) {{ *size = sizeof({type_name}); }}"
    );
    let program =
        Program::build(program.device(), &program.built.source.clone().file(("measure", &text)))?;
    let size = Buffer::<u64>::pooled(program.device(), "a type's size", 1)?;
    Kernel::run_builtin(
        &program,
        "schlieren_measure",
        Range::linear(1, 1),
        &[Argument::buffer(&size)],
    )?;
    Ok(size.to_vec()?[0] as usize)
}
