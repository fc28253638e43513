//! pocl compiles through files in a folder of its own. If it cannot write there, it offers no
//! device or fails each build, and gives no reason.

use std::env;
use std::path::PathBuf;

use super::cache::make_writable;
use crate::error::{Error, Result};

pub(super) const PLATFORM: &str = "Portable Computing Language";
const FOLDER: &str = "POCL_CACHE_DIR";

/// Whether asking for its devices would end the process.
pub(super) fn would_abort() -> bool {
    env::var_os(FOLDER).is_some_and(|folder| folder.is_empty())
}

pub(super) fn require_cache() -> Result<()> {
    let fault = if would_abort() {
        format!("{FOLDER} is empty")
    } else {
        let Some(folder) = folder() else { return Ok(()) };
        let Err(cause) = make_writable(&folder) else { return Ok(()) };
        format!("it cannot write {}: {}", folder.display(), cause.kind())
    };
    Err(Error::Device(format!(
        "pocl needs a folder for its cache, but {fault}. Set {FOLDER} to a folder that you can \
         write, as in\n  export {FOLDER}=$(mktemp -d)"
    )))
}

pub(super) fn why_no_device() -> Error {
    let unknown = "pocl is there, but offers no device; check POCL_DEVICES, or set POCL_DEBUG=all";
    require_cache().err().unwrap_or(Error::Device(unknown.to_owned()))
}

/// The one that pocl chooses on Unix.
fn folder() -> Option<PathBuf> {
    let usual = || {
        let named = env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty());
        let home = env::var_os("HOME").map(|home| [home, "/.cache".into()].into_iter().collect());
        let is_kept = env::var("POCL_KERNEL_CACHE").map_or(true, |value| value.starts_with('1'));
        let all = PathBuf::from(named.or(home).unwrap_or("/tmp".into()));
        all.join(if is_kept { "pocl/kcache" } else { "pocl/uncached" })
    };
    env::var_os(FOLDER).map(PathBuf::from).or(cfg!(unix).then(usual))
}
