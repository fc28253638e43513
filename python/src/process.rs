//! What the module must know of its process: forks, and the handler of Ctrl-C.

use std::sync::OnceLock;

use schlieren::{Error, Result};

/// The process that has first started threads or a driver.
static OWNER: OnceLock<u32> = OnceLock::new();

/// Whether this is a copy of that process. It has none of its threads, so any work would hang.
pub fn is_forked() -> bool {
    *OWNER.get_or_init(std::process::id) != std::process::id()
}

pub fn require_unforked() -> Result<()> {
    if is_forked() {
        return Err(Error::Device(
            "this process was forked after schlieren had been used, and an OpenCL driver does not survive a fork. Start processes with `multiprocessing.get_context(\"spawn\")`, or use threads"
                .to_owned(),
        ));
    }
    Ok(())
}

#[cfg(unix)]
mod signals {
    use std::{mem, ptr};

    /// Python's handler of Ctrl-C. pocl's compiler replaces it with one that deletes the files that
    /// it is working on.
    pub struct InterruptHandler(libc::sigaction);

    impl InterruptHandler {
        pub fn current() -> Self {
            // SAFETY: the struct is plain data, and the call only fills it.
            unsafe {
                let mut action = mem::zeroed();
                libc::sigaction(libc::SIGINT, ptr::null(), &mut action);
                Self(action)
            }
        }

        /// Python has one function for all its handlers, so another function is a driver's.
        pub fn restore(&self) {
            let [saved, now] = [self.0.sa_sigaction, Self::current().0.sa_sigaction];
            let is_function = |own| own != libc::SIG_DFL && own != libc::SIG_IGN;
            if saved != now && is_function(saved) && is_function(now) {
                // SAFETY: this action was in place before.
                unsafe { libc::sigaction(libc::SIGINT, &self.0, ptr::null_mut()) };
            }
        }
    }

    /// The programs that a driver starts from this thread inherit the mask, so that Ctrl-C in a
    /// terminal does not kill pocl's linker.
    pub fn block_interrupt() {
        // SAFETY: the set is initialised before it is read, and the old mask is not requested.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigemptyset(&mut set);
            libc::sigaddset(&mut set, libc::SIGINT);
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut());
        }
    }

    /// Takes Python's handler away, for the command, which handles signals itself.
    pub fn restore_default_interrupt() {
        // SAFETY: the default action needs no function.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
    }
}

#[cfg(not(unix))]
mod signals {
    pub struct InterruptHandler;

    impl InterruptHandler {
        pub fn current() -> Self {
            Self
        }

        pub fn restore(&self) {}
    }

    pub fn block_interrupt() {}

    pub fn restore_default_interrupt() {}
}

pub use signals::{InterruptHandler, block_interrupt, restore_default_interrupt};
