//! Lets the crate link against the OpenCL loader alone, without its development package, and
//! sets the size of the command's stack on Windows.

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    // The whole folder is embedded, so a new kernel file must rebuild the crate.
    println!("cargo::rerun-if-changed=cl");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
        // A linker script stands in for the `libOpenCL.so` symlink that only -dev packages ship.
        let script = match env::var_os("CARGO_FEATURE_LOAD_OPENCL") {
            Some(_) => "/* The crate defines the OpenCL functions itself. */\n",
            None => "INPUT(-l:libOpenCL.so.1)\n",
        };
        fs::write(folder.join("libOpenCL.so"), script)?;
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "windows") {
        // Drivers compile on the main thread, which gets an eighth of the stack that it has on Linux.
        let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|tools| tools == "msvc");
        let option = if is_msvc { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={option}{}", 8 << 20);
    }
    Ok(())
}
