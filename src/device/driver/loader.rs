//! Defines the OpenCL functions that the crate calls, and forwards each to the ICD loader, which is
//! opened at run time. So a program starts on a machine without OpenCL, and can say what is missing.

use std::ffi::c_void;
use std::sync::OnceLock;

use libloading::Library;

use crate::error::{Error, Result};

const FILE: &str = "libOpenCL.so.1";

/// A handle, a callback or any other pointer, which C passes alike.
type P = *mut c_void;

static LOADER: OnceLock<Result<Library, libloading::Error>> = OnceLock::new();

/// Opens the loader. This must succeed before any function is called.
pub(super) fn load() -> Result<()> {
    let open = || {
        // SAFETY: the loader's initialisers are those that linking against it would run.
        let library = unsafe { Library::new(FILE) }?;
        for name in NAMES {
            // SAFETY: the address is not used.
            unsafe { library.get::<P>(name.as_bytes()) }?;
        }
        Ok(library)
    };
    LOADER.get_or_init(open).as_ref().map(drop).map_err(|cause| {
        Error::Device(format!(
            "no OpenCL device found, because the OpenCL loader cannot be opened ({cause}). Install it \
             with your GPU's driver, or with pocl to run on the CPU:\n  \
             Debian, Ubuntu  sudo apt install ocl-icd-libopencl1 pocl-opencl-icd\n  \
             Fedora          sudo dnf install ocl-icd pocl\n  \
             Arch            sudo pacman -S ocl-icd pocl"
        ))
    })
}

/// # Safety
/// `F` must be the type of the function of that name.
unsafe fn look_up<F: Copy>(name: &str) -> F {
    let library = LOADER.get().and_then(|own| own.as_ref().ok());
    // SAFETY: the caller vouches for the type, and the library is never closed.
    let function = library.and_then(|own| unsafe { own.get::<F>(name.as_bytes()) }.ok());
    *function.expect("every handle comes from a device, and listing those loads the functions")
}

macro_rules! forward {
    ($($name:ident($($kind:ty),*) -> $result:ty;)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];
        $(forward!(@define $name $result [] $($kind,)*);)*
    };
    // Each expansion makes another variable of the name `value`.
    (@define $name:ident $result:ty [$($named:tt)*] $next:ty, $($rest:tt)*) => {
        forward!(@define $name $result [$($named)* value: $next,] $($rest)*);
    };
    (@define $name:ident $result:ty [$($value:ident: $kind:ty,)*]) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($value: $kind),*) -> $result {
            static FUNCTION: OnceLock<unsafe extern "C" fn($($kind),*) -> $result> = OnceLock::new();
            // SAFETY: the types are those of OpenCL's header, and the caller keeps to its rules.
            unsafe { FUNCTION.get_or_init(|| look_up(stringify!($name)))($($value),*) }
        }
    };
}

// A function that is missing here makes `import schlieren` fail with its name.
forward! {
    clBuildProgram(P, u32, P, P, P, P) -> i32;
    clCreateBuffer(P, u64, usize, P, P) -> P;
    clCreateCommandQueue(P, P, u64, P) -> P;
    clCreateContext(P, u32, P, P, P, P) -> P;
    clCreateImage(P, u64, P, P, P, P) -> P;
    clCreateKernel(P, P, P) -> P;
    clCreateProgramWithBinary(P, u32, P, P, P, P, P) -> P;
    clCreateProgramWithSource(P, u32, P, P, P) -> P;
    clEnqueueBarrierWithWaitList(P, u32, P, P) -> i32;
    clEnqueueCopyBuffer(P, P, P, usize, usize, usize, u32, P, P) -> i32;
    clEnqueueCopyBufferRect(P, P, P, P, P, P, usize, usize, usize, usize, u32, P, P) -> i32;
    clEnqueueCopyBufferToImage(P, P, P, usize, P, P, u32, P, P) -> i32;
    clEnqueueCopyImageToBuffer(P, P, P, P, P, usize, u32, P, P) -> i32;
    clEnqueueFillBuffer(P, P, P, usize, usize, usize, u32, P, P) -> i32;
    clEnqueueMapBuffer(P, P, u32, u64, usize, usize, u32, P, P, P) -> P;
    clEnqueueMarkerWithWaitList(P, u32, P, P) -> i32;
    clEnqueueNDRangeKernel(P, P, u32, P, P, P, u32, P, P) -> i32;
    clEnqueueReadBuffer(P, P, u32, usize, usize, P, u32, P, P) -> i32;
    clEnqueueUnmapMemObject(P, P, P, u32, P, P) -> i32;
    clEnqueueWriteBuffer(P, P, u32, usize, usize, P, u32, P, P) -> i32;
    clFinish(P) -> i32;
    clFlush(P) -> i32;
    clGetContextInfo(P, u32, usize, P, P) -> i32;
    clGetDeviceIDs(P, u64, u32, P, P) -> i32;
    clGetDeviceInfo(P, u32, usize, P, P) -> i32;
    clGetEventInfo(P, u32, usize, P, P) -> i32;
    clGetEventProfilingInfo(P, u32, usize, P, P) -> i32;
    clGetKernelArgInfo(P, u32, u32, usize, P, P) -> i32;
    clGetKernelInfo(P, u32, usize, P, P) -> i32;
    clGetKernelWorkGroupInfo(P, P, u32, usize, P, P) -> i32;
    clGetPlatformIDs(u32, P, P) -> i32;
    clGetPlatformInfo(P, u32, usize, P, P) -> i32;
    clGetProgramBuildInfo(P, P, u32, usize, P, P) -> i32;
    clGetProgramInfo(P, u32, usize, P, P) -> i32;
    clGetSupportedImageFormats(P, u64, u32, u32, P, P) -> i32;
    clReleaseCommandQueue(P) -> i32;
    clReleaseContext(P) -> i32;
    clReleaseEvent(P) -> i32;
    clReleaseKernel(P) -> i32;
    clReleaseMemObject(P) -> i32;
    clReleaseProgram(P) -> i32;
    clRetainContext(P) -> i32;
    clRetainEvent(P) -> i32;
    clRetainMemObject(P) -> i32;
    clRetainProgram(P) -> i32;
    clSetKernelArg(P, u32, usize, P) -> i32;
    clWaitForEvents(u32, P) -> i32;
}
