//! A second process of beget's own, for work that may have to be killed, or that may run out of memory or stack.
//!
//! Each message has its length before it. Each direction has a socket of its own, since on Linux a reader is woken
//! whenever its own writes are taken. The worker writes to its stdin and reads from its stdout, so that nothing that
//! is printed, as by the harness of unit tests, gets among the messages.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::executable::Executable;
use super::interrupt::{self, PAUSE, WaitOver};
use super::{NEW_GROUP, leftovers};

#[cfg(not(test))]
const ARGUMENTS: [&str; 1] = ["--starlark-worker"];
/// The executable of unit tests is their harness, in which one test stands in for `main`.
#[cfg(test)]
const ARGUMENTS: [&str; 4] = [
    "engines::starlark::tests::worker",
    "--exact",
    "--ignored",
    "--nocapture",
];
/// The ID of the process that started the worker, which may be gone before the worker can ask the system.
const HOST_VARIABLE: &str = "BEGET_WORKER_OF";
const STACK_BYTES: usize = 16 << 20;
const HOST_CHECK_INTERVAL: Duration = Duration::from_millis(200);
const MOST_LAST_WORDS_BYTES: u64 = 4 << 10;
const BUFFER_BYTES: usize = 16 << 10;

/// Dropping it ends the process.
pub struct Worker {
    child: Child,
    link: Link,
    _executable: Executable,
}

/// Why a worker is of no more use.
#[derive(Debug)]
pub enum Stop {
    Late,
    Interrupted,
    OutOfMemory,
    OutOfStack,
    Ended { status: ExitStatus, stderr: String },
    Broken(io::Error),
}

/// One side's ends of the sockets.
pub struct Link {
    incoming: BufReader<UnixStream>,
    outgoing: UnixStream,
}

impl Worker {
    /// The process can allocate no more than `mebibytes`.
    pub fn start(mebibytes: usize) -> io::Result<Worker> {
        let executable = Executable::of_this_process()?;
        // On macOS a new socket is inherited for a moment, so no other program may start meanwhile.
        let _starting = leftovers::hold_off_starts();
        let (incoming, its_outgoing) = UnixStream::pair()?;
        let (outgoing, its_incoming) = UnixStream::pair()?;
        incoming.set_read_timeout(Some(PAUSE))?;
        outgoing.set_write_timeout(Some(PAUSE))?;
        let child = Command::new(&executable.path)
            .arg0("beget")
            .args(ARGUMENTS)
            .env(HOST_VARIABLE, std::process::id().to_string())
            // macOS does not hold `mmap` to a resource limit, so it is the allocator that refuses.
            .env("MIMALLOC_RESERVE_OS_MEMORY", format!("{mebibytes}MiB"))
            .env("MIMALLOC_DISALLOW_OS_ALLOC", "1")
            // Making a backtrace without memory deadlocks.
            .env("RUST_BACKTRACE", "0")
            .stdin(OwnedFd::from(its_outgoing))
            .stdout(OwnedFd::from(its_incoming))
            .stderr(Stdio::piped())
            // Ctrl-C is for `serve` alone, which first finishes its requests.
            .process_group(NEW_GROUP)
            .spawn()?;
        Ok(Worker {
            child,
            link: Link::new(incoming, outgoing),
            _executable: executable,
        })
    }

    pub fn send(&mut self, message: &[u8], deadline: Instant) -> Result<(), Stop> {
        let frame = framed(message);
        let mut sent = 0;
        while sent < frame.len() {
            interrupt::may_wait(deadline)?;
            let outcome = self.link.outgoing.write(&frame[sent..]);
            sent += self.progress(outcome)?;
        }
        Ok(())
    }

    pub fn receive(&mut self, deadline: Instant) -> Result<Vec<u8>, Stop> {
        let mut header = [0; 4];
        self.fill(&mut header, deadline)?;
        let length = u32::from_le_bytes(header) as usize;
        let mut message = vec![0; length];
        self.fill(&mut message, deadline)?;
        Ok(message)
    }

    fn fill(&mut self, buffer: &mut [u8], deadline: Instant) -> Result<(), Stop> {
        let mut filled = 0;
        while filled < buffer.len() {
            interrupt::may_wait(deadline)?;
            let outcome = self.link.incoming.read(&mut buffer[filled..]);
            filled += self.progress(outcome)?;
        }
        Ok(())
    }

    /// How many bytes one read or write has moved.
    fn progress(&mut self, outcome: io::Result<usize>) -> Result<usize, Stop> {
        match outcome {
            Ok(bytes @ 1..) => Ok(bytes),
            Err(error) if is_pause(&error) => Ok(0),
            Ok(0) | Err(_) => Err(self.cause_of_end().unwrap_or_else(Stop::Broken)),
        }
    }

    fn cause_of_end(&mut self) -> io::Result<Stop> {
        self.child.kill()?;
        let status = self.child.wait()?;
        let mut last_words = Vec::new();
        if let Some(stderr) = self.child.stderr.take() {
            stderr
                .take(MOST_LAST_WORDS_BYTES)
                .read_to_end(&mut last_words)?;
        }
        let stderr = String::from_utf8_lossy(&last_words).trim().to_owned();
        Ok(exhausted(&stderr).unwrap_or(Stop::Ended { status, stderr }))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl From<WaitOver> for Stop {
    fn from(over: WaitOver) -> Stop {
        match over {
            WaitOver::Late => Stop::Late,
            WaitOver::Interrupted => Stop::Interrupted,
        }
    }
}

/// Rust's runtime aborts alike when stack or memory runs out, and offers no stable hook. Only its report tells which.
fn exhausted(stderr: &str) -> Option<Stop> {
    const OF_MEMORY: [&str; 3] = ["memory allocation of", "out of memory", "capacity overflow"];
    if stderr.contains("has overflowed its stack") {
        return Some(Stop::OutOfStack);
    }
    if OF_MEMORY.iter().any(|report| stderr.contains(report)) {
        return Some(Stop::OutOfMemory);
    }
    None
}

fn is_pause(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
    )
}

fn framed(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_le_bytes(), message].concat()
}

pub fn is_this_process() -> bool {
    std::env::args_os().skip(1).eq(ARGUMENTS)
}

/// All that a worker does. It returns when `work` ends or the host is gone, and the process must then exit.
pub fn run(stdout: BorrowedFd, work: fn(Link)) -> io::Result<()> {
    let host = std::env::var(HOST_VARIABLE).map_err(io::Error::other)?;
    let host: u32 = host.parse().map_err(io::Error::other)?;
    take_precautions();
    let incoming = stdout.try_clone_to_owned()?;
    let outgoing = io::stdin().as_fd().try_clone_to_owned()?;
    let link = Link::new(incoming.into(), outgoing.into());
    let (alive, ended) = mpsc::channel::<()>();
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || {
            let _alive = alive;
            work(link);
        })?;
    // Work that never ends would not see its socket close.
    while parent_id() == host {
        if let Err(RecvTimeoutError::Disconnected) = ended.recv_timeout(HOST_CHECK_INTERVAL) {
            break;
        }
    }
    Ok(())
}

/// None of them is needed, so each may fail.
fn take_precautions() {
    use rustix::process::{Resource, Rlimit, setrlimit};
    // A crash is an ordinary end here, and its dump would hold Secrets.
    let nothing = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    setrlimit(Resource::Core, nothing).ok();
    // If Linux must kill for memory, let it be a worker.
    std::fs::write("/proc/self/oom_score_adj", "1000").ok();
    // It would otherwise be listed as `exe`.
    std::fs::write("/proc/self/comm", "beget-worker").ok();
}

impl Link {
    fn new(incoming: UnixStream, outgoing: UnixStream) -> Link {
        Link {
            incoming: BufReader::with_capacity(BUFFER_BYTES, incoming),
            outgoing,
        }
    }

    pub fn send(&mut self, message: &[u8]) -> io::Result<()> {
        self.outgoing.write_all(&framed(message))
    }

    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut header = [0; 4];
        self.incoming.read_exact(&mut header)?;
        let length = u32::from_le_bytes(header) as usize;
        let mut message = vec![0; length];
        self.incoming.read_exact(&mut message)?;
        Ok(message)
    }
}
