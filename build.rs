//! Lets the crate link against the OpenCL loader alone, without its development package.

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
    Ok(())
}
