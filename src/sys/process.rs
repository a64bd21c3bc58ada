//! Starts other programs, and sees to it that none outlives beget.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::disk::read_limited;
use crate::problem::Problem;

const TAIL_BYTES: usize = 16 << 10;
const TAIL_LINES: usize = 20;

/// What a signal must clean up: process groups and temporary folders.
static LEFTOVERS: Mutex<(BTreeSet<u32>, BTreeSet<PathBuf>)> =
    Mutex::new((BTreeSet::new(), BTreeSet::new()));
static SIGNALS: Once = Once::new();

pub enum Failure {
    Start(io::Error),
    Exit(ExitStatus),
    Timeout(Duration),
    TooMuch,
}

/// A program in a process group of its own. Dropping it ends the whole group.
pub struct Running {
    child: Child,
    group: u32,
    /// Ends the group when its stdin closes, which happens even if beget is killed outright.
    watchdog: Option<Child>,
    log: Arc<Mutex<Vec<u8>>>,
    /// Disconnects when the log has all that the program wrote.
    logged: Mutex<Receiver<()>>,
}

/// A temporary folder that an interrupt removes too.
pub struct Scratch(tempfile::TempDir);

/// A command to run in `folder`. A program's relative path is taken from there.
pub fn command(folder: &Path, words: &[impl AsRef<str>]) -> Command {
    let program = words.first().map_or("", AsRef::as_ref);
    let mut command = Command::new(if program.contains('/') {
        folder.join(program)
    } else {
        program.into()
    });
    command
        .args(words.iter().skip(1).map(AsRef::as_ref))
        .current_dir(folder);
    command
}

/// Runs a program to its end, and gives its stdout. A failure comes with the tail of its stderr.
pub fn run(
    command: &mut Command,
    input: Vec<u8>,
    timeout: Duration,
) -> Result<(Vec<u8>, String), (Failure, String)> {
    let deadline = Instant::now() + timeout;
    let (mut running, mut stdin, stdout) =
        Running::piped(command, false).map_err(|error| (Failure::Start(error), String::new()))?;
    let (sender, receiver) = mpsc::channel();
    // A program may answer without reading its input.
    thread::spawn(move || stdin.write_all(&input).ok());
    thread::spawn(move || sender.send(read_limited(stdout)).ok());
    let failure = match receiver.recv_timeout(timeout) {
        Ok(Ok(output)) => match running.wait_until(deadline) {
            Some(status) if status.success() => return Ok((output, running.end())),
            Some(status) => Failure::Exit(status),
            None => Failure::Timeout(timeout),
        },
        Ok(Err(_)) => Failure::TooMuch,
        Err(_) => Failure::Timeout(timeout),
    };
    Err((failure, running.end()))
}

impl Running {
    /// Starts a program to talk to. One that stays up needs to be `watched`.
    pub fn piped(
        command: &mut Command,
        watched: bool,
    ) -> io::Result<(Running, ChildStdin, ChildStdout)> {
        let (reader, writer) = io::pipe()?;
        let mut running = Running::spawn(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(writer),
            reader,
            watched,
        )?;
        let pipes = running.child.stdin.take().zip(running.child.stdout.take());
        pipes
            .map(|(stdin, stdout)| (running, stdin, stdout))
            .ok_or_else(|| io::ErrorKind::BrokenPipe.into())
    }

    /// Starts a server. All that it prints goes to its log.
    pub fn server(command: &mut Command) -> io::Result<Running> {
        let (reader, writer) = io::pipe()?;
        Running::spawn(
            command
                .stdin(Stdio::null())
                .stdout(writer.try_clone()?)
                .stderr(writer),
            reader,
            true,
        )
    }

    fn spawn(
        command: &mut Command,
        mut stderr: io::PipeReader,
        watched: bool,
    ) -> io::Result<Running> {
        let mut leftovers = leftovers();
        let mut guard = Command::new("/bin/sh");
        guard
            .args(["-c", "read _; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut watchdog = watched
            .then(|| guard.process_group(0).spawn().ok())
            .flatten();
        let spawned = command
            .process_group(watchdog.as_ref().map_or(0, |leader| leader.id() as i32))
            .spawn();
        // The command holds the pipe's other end, which must close for the log to end.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let child = spawned.inspect_err(|_| drop(watchdog.as_mut().map(Child::wait)))?;
        let group = watchdog.as_ref().unwrap_or(&child).id();
        leftovers.0.insert(group);
        let (log, (done, logged)) = (Arc::new(Mutex::new(Vec::new())), mpsc::channel());
        let tail = Arc::clone(&log);
        thread::spawn(move || {
            let (mut chunk, _done) = ([0; 4096], done);
            while let Ok(size @ 1..) = stderr.read(&mut chunk) {
                let mut tail = locked(&tail);
                tail.extend(&chunk[..size]);
                let excess = tail.len().saturating_sub(TAIL_BYTES);
                tail.drain(..excess);
            }
        });
        Ok(Running {
            child,
            group,
            watchdog,
            log,
            logged: logged.into(),
        })
    }

    pub fn wait_until(&mut self, deadline: Instant) -> Option<ExitStatus> {
        let mut pause = Duration::from_micros(100);
        loop {
            match self.child.try_wait() {
                Ok(None) if Instant::now() < deadline => thread::sleep(pause),
                status => return status.ok().flatten(),
            }
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }

    /// The last lines of the log so far.
    pub fn tail(&self) -> String {
        let log = String::from_utf8_lossy(&locked(&self.log)).into_owned();
        let lines: Vec<String> = log
            .trim_end()
            .lines()
            .map(|line| crate::text::shorten(line, 400))
            .collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
    }

    /// Ends the program, and gives the last lines of its log.
    pub fn end(self) -> String {
        kill(self.group);
        locked(&self.logged)
            .recv_timeout(Duration::from_millis(500))
            .ok();
        self.tail()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        kill(self.group);
        leftovers().0.remove(&self.group);
        // A program may have moved to a group of its own.
        self.child.kill().ok();
        self.child.wait().ok();
        self.watchdog.as_mut().map(Child::wait);
    }
}

impl Failure {
    /// Completes "`helm` …".
    pub fn describe(&self) -> String {
        match self {
            Failure::Start(error) if error.kind() == io::ErrorKind::NotFound => {
                "was not found".into()
            }
            Failure::Start(error) => {
                format!("cannot be started: {}", crate::text::reason(error))
            }
            Failure::Exit(status) => status.code().map_or_else(
                || format!("was ended by {status}"),
                |code| format!("exited with code {code}"),
            ),
            Failure::Timeout(limit) => format!("gave no answer within its timeout of {limit:?}"),
            Failure::TooMuch => "printed more than the limit of 64 MiB".into(),
        }
    }
}

impl Scratch {
    pub fn new() -> Result<Scratch, Problem> {
        let folder = tempfile::Builder::new()
            .prefix("beget-")
            .tempdir()
            .map_err(|error| Problem::io("create", "a temporary folder", &error))?;
        leftovers().1.insert(folder.path().into());
        Ok(Scratch(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        leftovers().1.remove(self.path());
    }
}

/// For a command that stops gracefully by itself, and so drops what it started.
pub fn leave_signals_alone() {
    SIGNALS.call_once(|| ());
}

/// Ends every program that is still running.
pub fn end_programs() {
    locked(&LEFTOVERS).0.iter().copied().for_each(kill);
}

/// For an exit that runs no destructors.
pub fn clean_up() {
    // The lock is never given back, so that no other thread starts anything more.
    let leftovers = locked(&LEFTOVERS);
    leftovers.0.iter().copied().for_each(kill);
    leftovers
        .1
        .iter()
        .for_each(|folder| drop(std::fs::remove_dir_all(folder)));
    std::mem::forget(leftovers);
}

fn leftovers() -> MutexGuard<'static, (BTreeSet<u32>, BTreeSet<PathBuf>)> {
    SIGNALS.call_once(|| {
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]) else {
            return;
        };
        thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                clean_up();
                signal_hook::low_level::emulate_default_handler(signal).ok();
            }
        });
    });
    locked(&LEFTOVERS)
}

fn kill(group: u32) {
    Pid::from_raw(group as i32).map(|group| kill_process_group(group, Signal::KILL));
}

/// A panic elsewhere leaves none of the shell's shared state half-changed.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
