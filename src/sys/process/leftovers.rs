//! Keeps track of process groups and temporary folders, so that a signal leaves none behind.

use std::collections::BTreeSet;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once};

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::locked;
use crate::problem::Problem;

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers {
    groups: BTreeSet::new(),
    folders: BTreeSet::new(),
});
static HANDLE_SIGNALS: Once = Once::new();

pub struct Leftovers {
    pub groups: BTreeSet<u32>,
    folders: BTreeSet<PathBuf>,
}

/// A temporary folder that an interrupt removes too. It may hold Secrets, so only its owner can enter it.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Result<Scratch, Problem> {
        let folder = tempfile::Builder::new()
            .prefix("beget-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .map_err(|error| Problem::io("create", "a temporary folder", &error))?;
        lock().folders.insert(folder.path().into());
        Ok(Scratch(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        lock().folders.remove(self.path());
    }
}

/// For a command that stops gracefully by itself, and so drops what it started.
pub fn leave_signals_alone() {
    HANDLE_SIGNALS.call_once(|| ());
}

/// Ends every program that is still running.
pub fn end_programs() {
    for &group in &locked(&LEFTOVERS).groups {
        kill_group(group);
    }
}

/// For an exit that runs no destructors.
fn clean_up() {
    let leftovers = locked(&LEFTOVERS);
    for &group in &leftovers.groups {
        kill_group(group);
    }
    for folder in &leftovers.folders {
        std::fs::remove_dir_all(folder).ok();
    }
    // The lock is never given back, so that no other thread starts anything more.
    std::mem::forget(leftovers);
}

/// From the first call on, a signal cleans up what is listed here.
pub fn lock() -> MutexGuard<'static, Leftovers> {
    HANDLE_SIGNALS.call_once(clean_up_on_signal);
    locked(&LEFTOVERS)
}

/// No other program starts until the result is dropped. Signals are left as they are.
pub fn hold_off_starts() -> MutexGuard<'static, Leftovers> {
    locked(&LEFTOVERS)
}

pub fn kill_group(group: u32) {
    if let Some(group) = Pid::from_raw(group as i32) {
        kill_process_group(group, Signal::KILL).ok();
    }
}

fn clean_up_on_signal() {
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGHUP]) else {
        return;
    };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            clean_up();
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    });
}
