//! Starts other programs, and sees to it that none outlives beget.

mod executable;
pub mod interrupt;
mod leftovers;
mod log;
pub mod worker;

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

pub use executable::keep_executable;
pub use leftovers::{Scratch, end_programs, leave_signals_alone};

use self::leftovers::kill_group;
use self::log::Log;
use super::disk::read_limited;
use crate::text::reason;

/// As the ID of a process group, this asks for a new one that the process leads.
const NEW_GROUP: i32 = 0;

pub enum Failure {
    Start(io::Error),
    Exit(ExitStatus),
    Timeout(Duration),
    TooMuch,
}

/// What a program that succeeded has printed.
pub struct Printed {
    pub stdout: Vec<u8>,
    /// Only its tail.
    pub stderr: String,
}

pub struct RunError {
    pub failure: Failure,
    /// Only its tail.
    pub stderr: String,
}

/// A program in a process group of its own. Dropping it ends the whole group.
pub struct Running {
    child: Child,
    group: u32,
    /// Ends the group when its stdin closes, which happens even if beget is killed outright.
    watchdog: Option<Child>,
    log: Log,
}

/// A program, and the pipes through which to talk to it.
pub struct Piped {
    pub running: Running,
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
}

pub enum Lifetime {
    /// It ends by itself, once it has answered.
    OneRequest,
    /// It stays up, and so needs a watchdog.
    UntilEnded,
}

/// A command to run in `folder`. A program's relative path is taken from there.
pub fn command(folder: &Path, words: &[impl AsRef<str>]) -> Command {
    let mut words = words.iter().map(AsRef::as_ref);
    let program = words.next().unwrap_or_default();
    let mut command = if program.contains('/') {
        Command::new(folder.join(program))
    } else {
        Command::new(program)
    };
    command.args(words).current_dir(folder);
    command
}

/// Runs a program to its end.
pub fn run(command: &mut Command, input: Vec<u8>, timeout: Duration) -> Result<Printed, RunError> {
    let mut result = run_with_whole_lines(command, input, timeout);
    let stderr = match &mut result {
        Ok(printed) => &mut printed.stderr,
        Err(error) => &mut error.stderr,
    };
    *stderr = log::cut_lines(stderr);
    result
}

/// For a program that gives the cause of a failure at the end of a long line.
pub fn run_with_whole_lines(
    command: &mut Command,
    input: Vec<u8>,
    timeout: Duration,
) -> Result<Printed, RunError> {
    let deadline = Instant::now() + timeout;
    let started = Running::piped(command, Lifetime::OneRequest).map_err(|error| RunError {
        failure: Failure::Start(error),
        stderr: String::new(),
    })?;
    let Piped {
        mut running,
        mut stdin,
        stdout,
    } = started;
    let (sender, receiver) = mpsc::channel();
    // A program may answer without reading its input.
    thread::spawn(move || stdin.write_all(&input).ok());
    thread::spawn(move || sender.send(read_limited(stdout)).ok());
    let result = match interrupt::receive(&receiver, timeout) {
        Ok(Ok(output)) => match running.wait_until(deadline) {
            Some(status) if status.success() => Ok(output),
            Some(status) => Err(Failure::Exit(status)),
            None => Err(Failure::Timeout(timeout)),
        },
        Ok(Err(_)) => Err(Failure::TooMuch),
        Err(_) => Err(Failure::Timeout(timeout)),
    };
    let stderr = running.end_with_whole_lines();
    match result {
        Ok(stdout) => Ok(Printed { stdout, stderr }),
        Err(failure) => Err(RunError { failure, stderr }),
    }
}

impl Running {
    /// Starts a program to talk to.
    pub fn piped(command: &mut Command, lifetime: Lifetime) -> io::Result<Piped> {
        let (log, log_writer) = Log::open()?;
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log_writer);
        let mut running = Running::spawn(command, log, lifetime)?;
        let stdin = running
            .child
            .stdin
            .take()
            .ok_or(io::ErrorKind::BrokenPipe)?;
        let stdout = running
            .child
            .stdout
            .take()
            .ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Piped {
            running,
            stdin,
            stdout,
        })
    }

    /// Starts a server. All that it prints goes to its log.
    pub fn server(command: &mut Command) -> io::Result<Running> {
        let (log, log_writer) = Log::open()?;
        command
            .stdin(Stdio::null())
            .stdout(log_writer.try_clone()?)
            .stderr(log_writer);
        Running::spawn(command, log, Lifetime::UntilEnded)
    }

    fn spawn(command: &mut Command, log: Log, lifetime: Lifetime) -> io::Result<Running> {
        // Held from before the start, so that a signal cannot miss the new group.
        let mut leftovers = leftovers::lock();
        let watchdog = match lifetime {
            Lifetime::OneRequest => None,
            Lifetime::UntilEnded => start_watchdog().ok(),
        };
        match &watchdog {
            Some(leader) => command.process_group(leader.id() as i32),
            None => command.process_group(NEW_GROUP),
        };
        let spawned = command.spawn();
        // The command holds the pipe's other end, which must close for the log to end.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let child = match spawned {
            Ok(child) => child,
            Err(error) => {
                if let Some(mut watchdog) = watchdog {
                    // Waiting closes its stdin, which ends it.
                    watchdog.wait().ok();
                }
                return Err(error);
            }
        };
        let group = watchdog.as_ref().unwrap_or(&child).id();
        leftovers.groups.insert(group);
        Ok(Running {
            child,
            group,
            watchdog,
            log,
        })
    }

    /// How the program ended, if it does so in time.
    pub fn wait_until(&mut self, deadline: Instant) -> Option<ExitStatus> {
        let mut pause = Duration::from_micros(100);
        loop {
            if let Some(status) = self.child.try_wait().ok()? {
                return Some(status);
            }
            if interrupt::may_wait(deadline).is_err() {
                return None;
            }
            thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }

    /// The last lines of the log so far.
    pub fn tail(&self) -> String {
        log::cut_lines(&self.log.tail())
    }

    /// The same, and the next tail begins after them.
    pub fn take_tail(&self) -> String {
        log::cut_lines(&self.log.take_tail())
    }

    /// Waits until the program has printed nothing for a while. It gives up on one that never stops.
    pub fn wait_for_quiet(&self, pause: Duration) {
        const MOST_PAUSES: usize = 10;
        for _ in 0..MOST_PAUSES {
            let before = self.log.length();
            thread::sleep(pause);
            if self.log.length() == before {
                return;
            }
        }
    }

    /// Ends the program, and gives the last lines of its log.
    pub fn end(self) -> String {
        log::cut_lines(&self.end_with_whole_lines())
    }

    fn end_with_whole_lines(self) -> String {
        kill_group(self.group);
        self.log.wait_for_end();
        self.log.tail()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        kill_group(self.group);
        leftovers::lock().groups.remove(&self.group);
        // A program may have moved to a group of its own.
        self.child.kill().ok();
        self.child.wait().ok();
        if let Some(watchdog) = &mut self.watchdog {
            watchdog.wait().ok();
        }
    }
}

impl Failure {
    /// Completes "`helm` …".
    pub fn describe(&self) -> String {
        match self {
            Failure::Start(error) if error.kind() == io::ErrorKind::NotFound => {
                "was not found".into()
            }
            Failure::Start(error) => format!("cannot be started: {}", reason(error)),
            Failure::Exit(status) => match status.code() {
                Some(code) => format!("exited with code {code}"),
                None => format!("was ended by {status}"),
            },
            Failure::Timeout(limit) => format!("gave no answer within its timeout of {limit:?}"),
            Failure::TooMuch => "printed more than the limit of 64 MiB".into(),
        }
    }
}

/// A shell that leads a new process group, waits for its stdin to close, and then kills that group.
fn start_watchdog() -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", "read _; kill -s KILL 0"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(NEW_GROUP)
        .spawn()
}

/// Locks a mutex even if a thread has panicked with it, as that leaves none of beget's shared state half-changed.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
