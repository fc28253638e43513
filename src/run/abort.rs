//! Ends a run that has nothing to save yet, from another thread. A set-up spends its time in
//! readers and in the driver's compiler, which look at no flag.

use std::fmt;
use std::sync::{Arc, Mutex};

use crate::device::lock;
use crate::error::{Error, Result};
use crate::output::Folder;

/// For the binary; no part of the API. Clones watch the same run.
#[derive(Clone, Default)]
pub struct Abort(Arc<Mutex<Stage>>);

#[derive(Default)]
enum Stage {
    #[default]
    SetUp,
    /// The folder is open, but some drivers compile each kernel only at its first launch. The flag
    /// tells whether even the whole files so far are worth nothing.
    Starting(Folder, bool),
    Working,
}

impl Abort {
    /// Calls `exit`, which ends the process, if the run has not yet touched its folder.
    pub fn during_set_up(&self, exit: impl FnOnce(Error)) {
        if let Stage::SetUp = *lock(&self.0) {
            exit(before_the_start());
        }
    }

    /// The same if it has, but has made no progress. What is unfinished is removed first.
    pub fn before_progress(&self, exit: impl FnOnce(Error)) {
        if let Stage::Starting(folder, is_worthless) = &*lock(&self.0) {
            let told =
                Error::Interrupted(" before the start; there was nothing to save".to_owned());
            exit(folder.abandon(*is_worthless).err().unwrap_or(told));
        }
    }

    /// Ends the set-up by opening the folder, which no abort can cut short.
    pub(super) fn begin(
        &self,
        is_worthless: bool,
        open: impl FnOnce() -> Result<Folder>,
    ) -> Result<Folder> {
        let mut stage = lock(&self.0);
        let folder = open()?;
        // The other ranks cannot tell how far the first has got.
        *stage = match folder.is_ours() {
            true => Stage::Starting(folder.clone(), is_worthless),
            false => Stage::Working,
        };
        Ok(folder)
    }

    /// From now on the run has something to save, and ends by itself.
    pub(super) fn forbid(&self) {
        *lock(&self.0) = Stage::Working;
    }
}

impl fmt::Debug for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Abort")
    }
}

pub(super) fn before_the_start() -> Error {
    Error::Interrupted(" before the start; nothing was written".to_owned())
}
