//! Diagnoses pocl's cache folder. pocl compiles through files there, and if it cannot write them it
//! offers no device or fails every build, without giving a reason.

use std::env;
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::io::folder::create_writable;

pub(in crate::device) const PLATFORM: &str = "Portable Computing Language";
const FOLDER_VARIABLE: &str = "POCL_CACHE_DIR";

/// Whether pocl would abort the process when asked for its devices.
pub(in crate::device) fn would_abort() -> bool {
    env::var_os(FOLDER_VARIABLE).is_some_and(|folder| folder.is_empty())
}

pub(in crate::device) fn require_cache() -> Result<()> {
    let fault = if would_abort() {
        format!("{FOLDER_VARIABLE} is empty")
    } else {
        let Some(folder) = folder() else { return Ok(()) };
        let Err(cause) = create_writable(&folder) else { return Ok(()) };
        format!("it cannot write {}: {}", folder.display(), cause.kind())
    };
    Err(Error::Device(format!(
        "pocl needs a folder for its cache, but {fault}. Set {FOLDER_VARIABLE} to a folder that you can \
         write, as in\n  export {FOLDER_VARIABLE}=$(mktemp -d)"
    )))
}

pub(in crate::device) fn why_no_device() -> Error {
    let unknown =
        "pocl is installed, but offers no device; check POCL_DEVICES, or set POCL_DEBUG=all";
    require_cache().err().unwrap_or(Error::Device(unknown.to_owned()))
}

/// The cache folder that pocl uses. Its default is known only on Unix.
fn folder() -> Option<PathBuf> {
    let usual = || {
        let named = env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty());
        let home = env::var_os("HOME").map(|home| [home, "/.cache".into()].into_iter().collect());
        let is_cached = env::var("POCL_KERNEL_CACHE").map_or(true, |value| value.starts_with('1'));
        let user_cache = PathBuf::from(named.or(home).unwrap_or("/tmp".into()));
        user_cache.join(if is_cached { "pocl/kcache" } else { "pocl/uncached" })
    };
    env::var_os(FOLDER_VARIABLE).map(PathBuf::from).or(cfg!(unix).then(usual))
}
