//! Any program as logic: run once for each parent, or kept up as a worker.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::program;
use crate::config::Environment;
use crate::logic::Context;
use crate::metacontroller::{Reply, Transport};
use crate::problem::{Code, Problem};
use crate::sys::Files;
use crate::sys::process::{self, Failure, Lifetime, Piped, Running, locked};
use crate::tree::MAX_BYTES;
use crate::value::Value;

pub struct Exec {
    files: Arc<dyn Files>,
    command: Vec<String>,
    timeout: Duration,
    /// Only with `stream: true`.
    idle_workers: Option<IdleWorkers>,
}

/// A request that is repeated goes to another process, since what varies, such as the order of a Python set, is often
/// fixed for the life of one.
#[derive(Default)]
struct IdleWorkers {
    for_first_calls: Pool,
    for_repeats: Pool,
}

type Pool = Mutex<Vec<Worker>>;

/// A program that answers each line of its stdin with a line.
struct Worker {
    running: Running,
    requests: Sender<String>,
    replies: Receiver<Vec<u8>>,
}

impl Transport for Exec {
    fn call<'a>(
        &'a self,
        _: Option<&str>,
        mut request: Value,
        context: &Context<'a>,
    ) -> Result<Reply<'a>, Problem> {
        let environment = context.environment;
        program::add_environment(&mut request, environment);
        let line = format!("{request}\n");
        match &self.idle_workers {
            None => self.run_once(line, environment),
            Some(idle) if context.is_repeat => {
                self.ask_worker(&idle.for_repeats, line, environment)
            }
            Some(idle) => self.ask_worker(&idle.for_first_calls, line, environment),
        }
    }
}

impl Exec {
    /// Starts the program anew for each parent.
    pub fn per_parent(files: Arc<dyn Files>, command: Vec<String>, timeout: Duration) -> Exec {
        Exec {
            files,
            command,
            timeout,
            idle_workers: None,
        }
    }

    /// Keeps the program up as a worker, for `stream: true`.
    pub fn streaming(files: Arc<dyn Files>, command: Vec<String>, timeout: Duration) -> Exec {
        Exec {
            idle_workers: Some(IdleWorkers::default()),
            ..Exec::per_parent(files, command, timeout)
        }
    }

    fn run_once(&self, line: String, environment: &Environment) -> Result<Reply<'_>, Problem> {
        let mut command = self.process_command(environment)?;
        match process::run(&mut command, line.into(), self.timeout) {
            Ok(printed) => Ok(Reply::new(printed.stdout, printed.stderr)),
            Err(error) => Err(self.failed(&error.failure, &error.stderr)),
        }
    }

    /// The worker goes back to the pool only if its reply looks like a JSON object.
    fn ask_worker(
        &self,
        pool: &Pool,
        line: String,
        environment: &Environment,
    ) -> Result<Reply<'_>, Problem> {
        let mut worker = self.take_worker(pool, environment)?;
        // A stray line would pass for the next parent's children.
        if worker.replies.try_recv().is_ok() {
            let message = format!(
                "`{}` printed a line that was not asked for",
                self.command[0]
            );
            return Err(Problem::new(Code::Logic, message)
                .hint("with `stream: true`, it must answer each line with exactly one line"));
        }
        // If the worker has ended, the wait for its reply finds that out.
        worker.requests.send(line).ok();
        match process::interrupt::receive(&worker.replies, self.timeout) {
            Ok(body) if body.len() > MAX_BYTES => {
                Err(self.failed(&Failure::TooMuch, &worker.running.end()))
            }
            Ok(body) if looks_like_json_object(&body) => {
                // What it has printed is of this parent, and must not show in the next one's error.
                let stderr = worker.running.take_tail();
                locked(pool).push(worker);
                Ok(Reply::new(body, stderr))
            }
            Ok(body) => Ok(Reply::new(body, worker.running.end())),
            Err(RecvTimeoutError::Timeout) => {
                let problem = self.failed(&Failure::Timeout(self.timeout), &worker.running.end());
                Err(problem.hint("a worker must flush stdout after each line"))
            }
            Err(RecvTimeoutError::Disconnected) => {
                let failure = match worker.running.wait_until(Instant::now() + self.timeout) {
                    Some(status) => Failure::Exit(status),
                    None => Failure::Timeout(self.timeout),
                };
                Err(self.failed(&failure, &worker.running.end()))
            }
        }
    }

    /// An idle worker, or else a new one.
    fn take_worker(&self, pool: &Pool, environment: &Environment) -> Result<Worker, Problem> {
        let idle = locked(pool).pop();
        if let Some(mut worker) = idle
            && !worker.has_exited()
        {
            return Ok(worker);
        }
        Worker::start(&mut self.process_command(environment)?)
            .map_err(|error| self.failed(&Failure::Start(error), ""))
    }

    fn process_command(&self, environment: &Environment) -> Result<Command, Problem> {
        let mut command = process::command(&self.files.on_disk()?, &self.command);
        program::set_variables(&mut command, environment);
        Ok(command)
    }

    fn failed(&self, failure: &Failure, stderr: &str) -> Problem {
        program::failed(&self.command[0], failure, stderr)
    }
}

impl Worker {
    /// Each pipe gets a thread, so that a worker that neither reads nor writes can be timed out.
    fn start(command: &mut Command) -> io::Result<Worker> {
        let Piped {
            running,
            stdin,
            stdout,
        } = Running::piped(command, Lifetime::UntilEnded)?;
        let (requests, request_receiver) = mpsc::channel();
        let (reply_sender, replies) = mpsc::sync_channel(1);
        thread::spawn(move || write_lines(request_receiver, stdin));
        thread::spawn(move || read_lines(stdout, reply_sender));
        Ok(Worker {
            running,
            requests,
            replies,
        })
    }

    fn has_exited(&mut self) -> bool {
        self.running.wait_until(Instant::now()).is_some()
    }
}

fn write_lines(lines: Receiver<String>, mut stdin: ChildStdin) {
    for line in lines {
        if stdin.write_all(line.as_bytes()).is_err() {
            return;
        }
    }
}

/// A line that is too long is cut one byte past the limit, and is the last.
fn read_lines(stdout: ChildStdout, lines: SyncSender<Vec<u8>>) {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = Vec::new();
        let mut limited = stdout.by_ref().take(MAX_BYTES as u64 + 1);
        let Ok(length @ 1..) = limited.read_until(b'\n', &mut line) else {
            return;
        };
        if lines.send(line).is_err() || length > MAX_BYTES {
            return;
        }
    }
}

fn looks_like_json_object(line: &[u8]) -> bool {
    line.starts_with(b"{") && line.trim_ascii_end().ends_with(b"}")
}
