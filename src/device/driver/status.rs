//! Converts OpenCL status codes to the crate's errors.

use std::fmt;

use ocl::{core, ffi};

use crate::error::{Error, Result};

/// Converts an error of the `ocl` crate. `doing` names the operation, such as "opening the device".
pub(in crate::device) fn failure(doing: impl fmt::Display) -> impl FnOnce(core::Error) -> Error {
    move |error| match error.api_status() {
        Some(status) => error_for(status as _, doing),
        None => Error::Device(format!("OpenCL failed while {doing}: {error}")),
    }
}

/// Converts the status code of a direct OpenCL call in the same way.
#[inline]
pub(in crate::device) fn checked(status: ffi::cl_int, doing: &dyn fmt::Display) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    Err(error_for(status, doing))
}

fn error_for(status: ffi::cl_int, doing: impl fmt::Display) -> Error {
    let meaning = match status {
        ffi::CL_MEM_OBJECT_ALLOCATION_FAILURE | ffi::CL_OUT_OF_HOST_MEMORY => {
            return Error::Memory(format!(
                "memory ran out while {doing}; another program may be using it"
            ));
        }
        ffi::CL_OUT_OF_RESOURCES => {
            ": a kernel accessed memory out of bounds, or its work-group needs too many resources"
        }
        ffi::CL_MEM_COPY_OVERLAP => ": the source and the target overlap",
        ffi::CL_INVALID_WORK_GROUP_SIZE | ffi::CL_INVALID_WORK_ITEM_SIZE => {
            ": the work-group does not suit the kernel"
        }
        _ => "",
    };
    Error::Device(format!("OpenCL reported status {status} while {doing}{meaning}"))
}
