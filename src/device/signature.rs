//! Kernel signatures, and the OpenCL types that correspond to Rust types.

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;
use std::fmt;

use bytemuck::Pod;
use ocl::core::{
    self, KernelArgAddressQualifier as Qualifier, KernelArgInfo, KernelArgInfoResult, KernelInfo,
};
use ocl::core::{KernelInfoResult, KernelWorkGroupInfo, KernelWorkGroupInfoResult, ProgramInfo};
use serde::{Deserialize, Serialize};

use super::driver::failure;
use crate::error::Result;

/// OpenCL's scalar types, and their sizes.
const SCALARS: [(&str, usize); 11] = [
    ("char", 1),
    ("uchar", 1),
    ("short", 2),
    ("ushort", 2),
    ("half", 2),
    ("int", 4),
    ("uint", 4),
    ("float", 4),
    ("long", 8),
    ("ulong", 8),
    ("double", 8),
];

/// The signature of each kernel. A driver reports them only for a program that it has compiled from
/// source, so the cache stores them.
pub(super) type Signatures = BTreeMap<String, Signature>;

#[derive(Serialize, Deserialize)]
pub(super) struct Signature {
    pub parameters: Vec<Parameter>,
    /// The local memory that the kernel declares itself.
    pub local_bytes: u64,
    /// The most work-items that the compiled kernel can have in a group, as its driver says.
    pub largest_group: usize,
}

impl Signature {
    /// NVIDIA's driver counts one byte for a kernel that has none.
    pub fn has_local_memory(&self) -> bool {
        self.local_bytes > 1 || self.parameters.iter().any(|own| own.space == Space::Local)
    }
}

/// The address space of a kernel parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Space {
    Global,
    Constant,
    Local,
    Private,
    Image,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub name: String,
    pub space: Space,
    /// The type of the value, of the pointer's target, or of the image.
    pub type_name: String,
}

impl Parameter {
    /// The scalar type and the total size, if this is a built-in scalar or vector type. A vector of
    /// three is padded to four.
    pub fn number(&self) -> Option<(&'static str, usize)> {
        let stem = self.type_name.trim_end_matches(|c: char| c.is_ascii_digit());
        let (scalar, size) = SCALARS.into_iter().find(|scalar| scalar.0 == stem)?;
        Some((
            scalar,
            size * self.type_name[stem.len()..].parse().map_or(1, usize::next_power_of_two),
        ))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, space, type_name } = self;
        match space {
            Space::Private | Space::Image => write!(f, "{type_name} {name}"),
            _ => write!(f, "{} {type_name} *{name}", format!("{space:?}").to_lowercase()),
        }
    }
}

/// A description of a Rust type, for checking it against a kernel parameter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    pub name: &'static str,
    pub size: usize,
    /// The OpenCL scalar type and the number of lanes, if this is a number or a short array of
    /// numbers.
    pub number: Option<(&'static str, usize)>,
}

impl Element {
    pub fn of<T: Pod>() -> Self {
        fn lanes<T: 'static, S: 'static>() -> Option<usize> {
            let widths = [
                (TypeId::of::<S>(), 1),
                (TypeId::of::<[S; 2]>(), 2),
                (TypeId::of::<[S; 3]>(), 3),
                (TypeId::of::<[S; 4]>(), 4),
                (TypeId::of::<[S; 8]>(), 8),
                (TypeId::of::<[S; 16]>(), 16),
            ];
            widths.into_iter().find(|width| width.0 == TypeId::of::<T>()).map(|width| width.1)
        }
        let numbers = [
            ("char", lanes::<T, i8>()),
            ("uchar", lanes::<T, u8>()),
            ("short", lanes::<T, i16>()),
            ("ushort", lanes::<T, u16>()),
            ("int", lanes::<T, i32>()),
            ("uint", lanes::<T, u32>()),
            ("long", lanes::<T, i64>()),
            ("ulong", lanes::<T, u64>()),
            ("float", lanes::<T, f32>()),
            ("double", lanes::<T, f64>()),
        ];
        let number = numbers.into_iter().find_map(|(scalar, lanes)| Some((scalar, lanes?)));
        Self { name: type_name::<T>(), size: size_of::<T>(), number }
    }
}

pub(super) fn of_kernels(program: &core::Program, device: core::DeviceId) -> Result<Signatures> {
    let describe = |name: &str| -> core::Result<(String, Signature)> {
        let kernel = core::create_kernel(program, name)?;
        let KernelInfoResult::NumArgs(count) = core::get_kernel_info(&kernel, KernelInfo::NumArgs)?
        else {
            return Err("no number of arguments".into());
        };
        let ask = |what| core::get_kernel_work_group_info(&kernel, device, what);
        let local_bytes = match ask(KernelWorkGroupInfo::LocalMemSize)? {
            KernelWorkGroupInfoResult::LocalMemSize(bytes) => bytes,
            _ => return Err("no size of the local memory".into()),
        };
        let KernelWorkGroupInfoResult::WorkGroupSize(largest_group) =
            ask(KernelWorkGroupInfo::WorkGroupSize)?
        else {
            return Err("no size of the work-group".into());
        };
        let parameters =
            (0..count).map(|index| parameter(&kernel, index)).collect::<core::Result<_>>()?;
        Ok((name.to_owned(), Signature { parameters, local_bytes, largest_group }))
    };
    let all = core::get_program_info(program, ProgramInfo::KernelNames).and_then(|names| {
        names.to_string().split(';').filter(|name| !name.is_empty()).map(describe).collect()
    });
    all.map_err(failure("asking for the kernels' arguments"))
}

fn parameter(kernel: &core::Kernel, index: u32) -> core::Result<Parameter> {
    let ask = |what| core::get_kernel_arg_info(kernel, index, what, None);
    let type_name = ask(KernelArgInfo::TypeName)?.to_string();
    let type_name = type_name.trim_end_matches(['*', ' ', '\0']).replace("unsigned ", "u");
    let space = match ask(KernelArgInfo::AddressQualifier)? {
        _ if type_name.starts_with("image") && type_name.ends_with("_t") => Space::Image,
        KernelArgInfoResult::AddressQualifier(Qualifier::Global) => Space::Global,
        KernelArgInfoResult::AddressQualifier(Qualifier::Constant) => Space::Constant,
        KernelArgInfoResult::AddressQualifier(Qualifier::Local) => Space::Local,
        _ => Space::Private,
    };
    Ok(Parameter { name: ask(KernelArgInfo::Name)?.to_string(), space, type_name })
}
