//! Handles Ctrl-C (SIGINT), and the SIGTERM and SIGUSR1 that batch schedulers send.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{io, thread};

use crate::Error;
use crate::case::Abort;
use crate::cluster::Ranks;
use signal_hook::low_level;

use crate::cli::console::note;

/// How long a run that has made no progress yet is given to stop cleanly and write its summary.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Signals {
    pub raised: Arc<AtomicBool>,
    pub abort: Abort,
}

impl Signals {
    /// Starts to catch the signals. Call it before starting any thread, as threads inherit the mask.
    pub fn install() -> Self {
        let signals = Self::default();
        if let Err(cause) = raise_on_signals(signals.raised.clone()) {
            note(format_args!(
                "warning: cannot install the signal handlers, so Ctrl-C will not write a checkpoint: {cause}"
            ));
        }
        signals
    }

    /// Exits on the first signal. This suits the commands that have no state to save.
    pub fn exit_when_raised(&self) {
        self.when_raised(|_| exit(Error::Interrupted(String::new())));
    }

    /// Exits on a signal during set-up, or if the run has made no progress after the grace period.
    pub fn abort_when_raised(&self) {
        self.when_raised(|signals| {
            signals.abort_setup_if_raised();
            thread::sleep(GRACE_PERIOD);
            signals.abort.before_progress(exit);
        });
    }

    /// Exits if a signal arrived during set-up. If two threads notice it, only one reports it.
    pub fn abort_setup_if_raised(&self) {
        if self.raised.load(Ordering::SeqCst) {
            self.abort.during_set_up(exit);
        }
    }

    fn when_raised(&self, handler: fn(&Self)) {
        let signals = self.clone();
        thread::spawn(move || {
            while !signals.raised.load(Ordering::SeqCst) {
                thread::sleep(Duration::from_millis(50));
            }
            handler(&signals);
        });
    }
}

fn exit(error: Error) {
    if Ranks::tells_of_signals() {
        note(format_args!("error: {error}"));
    }
    // Exit handlers are skipped, because those of a driver crash while it is compiling.
    low_level::exit(1);
}

/// Blocks the signals in all threads, and waits for them in a dedicated one. Ordinary handlers would
/// not do: pocl's compiler installs its own, which delete its working files, and Ctrl-C would kill
/// the linker that it starts.
#[cfg(unix)]
fn raise_on_signals(raised: Arc<AtomicBool>) -> io::Result<()> {
    use libc::{SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};

    // SAFETY: the set is initialised before it is read, and the old mask is not requested.
    let (set, status) = unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in [SIGINT, SIGTERM, SIGUSR1] {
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
            // Only a second Ctrl-C kills the process, since batch schedulers repeat their signals.
            if raised.swap(true, Ordering::SeqCst) && signal == SIGINT {
                let _ = low_level::emulate_default_handler(SIGINT);
            }
        }
    });
    // With SIGXFSZ caught, a write beyond `ulimit -f` returns an error and does not kill the process.
    signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop)
}

/// Catches Ctrl-C and Ctrl-Break. A second one goes on to the default handler, which kills the process.
#[cfg(windows)]
fn raise_on_signals(raised: Arc<AtomicBool>) -> io::Result<()> {
    static RAISED: std::sync::OnceLock<Arc<AtomicBool>> = std::sync::OnceLock::new();
    extern "system" fn handle(_event: u32) -> i32 {
        RAISED.get().is_some_and(|raised| !raised.swap(true, Ordering::SeqCst)).into()
    }
    unsafe extern "system" {
        safe fn SetConsoleCtrlHandler(handler: extern "system" fn(u32) -> i32, add: i32) -> i32;
    }
    RAISED.get_or_init(|| raised);
    if SetConsoleCtrlHandler(handle, 1) == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
