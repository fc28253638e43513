//! Ctrl-C, and the signals of batch systems.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{io, thread};

use schlieren::Error;
use schlieren::case::Abort;
use schlieren::cluster::Ranks;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::console::note;

/// How long a run that has only just begun is given to end by itself, with its summary.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Signals {
    pub raised: Arc<AtomicBool>,
    pub abort: Abort,
}

impl Signals {
    /// This must come before any thread is started.
    pub fn catch() -> Self {
        let signals = Self::default();
        if let Err(cause) = raise_on_signals(signals.raised.clone()) {
            note(format_args!("warning: Ctrl-C will write no checkpoint: {cause}"));
        }
        signals
    }

    /// For the commands that never have anything to save.
    pub fn exit_when_raised(&self) {
        self.when_raised(|_| exit(Error::Interrupted(String::new())));
    }

    /// For those that set a case up.
    pub fn abort_when_raised(&self) {
        self.when_raised(|own| {
            own.give_way();
            thread::sleep(GRACE);
            own.abort.before_progress(exit);
        });
    }

    /// Ends a set-up that has got a signal. Of two threads that notice it, only one tells.
    pub fn give_way(&self) {
        if self.raised.load(Ordering::SeqCst) {
            self.abort.during_set_up(exit);
        }
    }

    fn when_raised(&self, answer: fn(&Self)) {
        let own = self.clone();
        thread::spawn(move || {
            while !own.raised.load(Ordering::SeqCst) {
                thread::sleep(Duration::from_millis(50));
            }
            answer(&own);
        });
    }
}

fn exit(error: Error) {
    if Ranks::tells_of_signals() {
        note(format_args!("error: {error}"));
    }
    // Drivers crash in their own exit handlers while they compile, so those are skipped.
    low_level::exit(1);
}

/// pocl's compiler installs handlers of its own, which remove the files that it is working on, and
/// Ctrl-C would end the linker that it starts. So all threads block the signals, and one waits for
/// them.
#[cfg(unix)]
fn raise_on_signals(raised: Arc<AtomicBool>) -> io::Result<()> {
    // SAFETY: the set is initialised before it is read, and the old mask is not asked for.
    let (set, status) = unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in [SIGINT, SIGTERM, libc::SIGUSR1] {
            libc::sigaddset(&mut set, signal);
        }
        (set, libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut()))
    };
    if status != 0 {
        return Err(io::Error::from_raw_os_error(status));
    }
    thread::spawn(move || {
        let mut signal = 0;
        // SAFETY: both pointers are to live values.
        while unsafe { libc::sigwait(&set, &mut signal) } == 0 {
            // A second Ctrl-C ends the process at once. Batch systems repeat their own signals.
            if raised.swap(true, Ordering::SeqCst) && signal == SIGINT {
                let _ = low_level::emulate_default_handler(SIGINT);
            }
        }
    });
    // A write beyond `ulimit -f` then fails as one to a full disk does, and does not end the process.
    flag::register(libc::SIGXFSZ, Arc::default()).map(drop)
}

#[cfg(not(unix))]
fn raise_on_signals(raised: Arc<AtomicBool>) -> io::Result<()> {
    flag::register_conditional_default(SIGINT, raised.clone())?;
    flag::register(SIGINT, raised.clone())?;
    flag::register(SIGTERM, raised).map(drop)
}
