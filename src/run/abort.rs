//! Ends a run that has nothing to save yet, from another thread. A set-up spends its time in
//! readers and in the driver's compiler, which do not poll the interrupt flag.

use std::fmt;
use std::sync::{Arc, Mutex};

use crate::device::lock;
use crate::error::{Error, Result};
use crate::output::Folder;

/// This serves the binary and is not part of the API. Clones refer to the same run.
#[derive(Clone, Default)]
pub struct Abort(Arc<Mutex<Stage>>);

#[derive(Default)]
enum Stage {
    #[default]
    SetUp,
    /// The folder is open, but some drivers compile each kernel only at its first launch. The flag
    /// says whether an abort also removes the files that are already finished.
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

    /// Calls `exit` if the run has opened its folder but made no progress. Unfinished files are
    /// removed first.
    pub fn before_progress(&self, exit: impl FnOnce(Error)) {
        if let Stage::Starting(folder, discards_finished) = &*lock(&self.0) {
            let error =
                Error::Interrupted(" before the start; there was nothing to save".to_owned());
            exit(folder.abandon(*discards_finished).err().unwrap_or(error));
        }
    }

    /// Ends the set-up by opening the folder, under a lock so that an abort cannot interrupt it.
    pub(super) fn begin(
        &self,
        discards_finished: bool,
        open: impl FnOnce() -> Result<Folder>,
    ) -> Result<Folder> {
        let mut stage = lock(&self.0);
        let folder = open()?;
        // The other ranks cannot tell how far the first has got.
        *stage = match folder.is_owner() {
            true => Stage::Starting(folder.clone(), discards_finished),
            false => Stage::Working,
        };
        Ok(folder)
    }

    /// Disables aborting, since the run now has something to save and handles interrupts itself.
    pub(super) fn disable(&self) {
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
