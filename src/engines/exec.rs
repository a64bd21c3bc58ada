//! Any program as logic: run once for each parent, or kept up as a worker.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::failed;
use super::hook::Transport;
use crate::logic::Context;
use crate::problem::{Code, Problem};
use crate::sys::Files;
use crate::sys::process::{self, Failure, Running, locked};
use crate::tree::MAX_BYTES;
use crate::value::Value;

pub struct Exec {
    files: Arc<dyn Files>,
    command: Vec<String>,
    timeout: Duration,
    /// Idle workers. A question that is asked again goes to the second set, since what varies, such as the order of a
    /// Python set, is often fixed for the life of a process.
    workers: Option<[Mutex<Vec<Worker>>; 2]>,
}

struct Worker {
    running: Running,
    requests: Sender<String>,
    replies: Receiver<Vec<u8>>,
}

impl Exec {
    pub fn new(
        files: Arc<dyn Files>,
        command: Vec<String>,
        stream: bool,
        timeout: Duration,
    ) -> Exec {
        Exec {
            files,
            command,
            timeout,
            workers: stream.then(Default::default),
        }
    }

    fn ask_worker(
        &self,
        idle: &Mutex<Vec<Worker>>,
        line: String,
    ) -> Result<(Vec<u8>, String), Problem> {
        let failed = |failure, stderr: &str| failed(&self.command[0], &failure, stderr);
        let spare = locked(idle).pop().and_then(|mut worker| {
            worker
                .running
                .wait_until(Instant::now())
                .is_none()
                .then_some(worker)
        });
        let mut worker = match spare {
            Some(worker) => worker,
            None => Worker::start(&mut process::command(&self.files.on_disk()?, &self.command))
                .map_err(|error| failed(Failure::Start(error), ""))?,
        };
        // A stray line would pass for the next parent's children.
        if worker.replies.try_recv().is_ok() {
            let problem = Problem::new(
                Code::Logic,
                format!(
                    "`{}` printed a line that was not asked for",
                    self.command[0]
                ),
            );
            return Err(
                problem.hint("with `stream: true`, it must answer each line with exactly one line")
            );
        }
        worker.requests.send(line).ok();
        let failure = match worker.replies.recv_timeout(self.timeout) {
            Ok(reply) if reply.len() > MAX_BYTES => Failure::TooMuch,
            Ok(reply) if reply.starts_with(b"{") && reply.trim_ascii_end().ends_with(b"}") => {
                let stderr = worker.running.tail();
                locked(idle).push(worker);
                return Ok((reply, stderr));
            }
            Ok(rubbish) => return Ok((rubbish, worker.running.end())),
            Err(RecvTimeoutError::Timeout) => {
                return Err(
                    failed(Failure::Timeout(self.timeout), &worker.running.end())
                        .hint("a worker must flush stdout after each line"),
                );
            }
            Err(RecvTimeoutError::Disconnected) => worker
                .running
                .wait_until(Instant::now() + self.timeout)
                .map_or(Failure::Timeout(self.timeout), Failure::Exit),
        };
        Err(failed(failure, &worker.running.end()))
    }
}

impl Transport for Exec {
    fn call(
        &self,
        _: Option<String>,
        mut request: Value,
        context: &Context,
    ) -> Result<(Vec<u8>, String), Problem> {
        request.set("values", context.environment.values.clone());
        request.set("environment", context.environment.name.as_str());
        let line = format!("{request}\n");
        match &self.workers {
            Some(sets) => self.ask_worker(&sets[usize::from(context.is_repeat)], line),
            None => process::run(
                &mut process::command(&self.files.on_disk()?, &self.command),
                line.into(),
                self.timeout,
            )
            .map_err(|(failure, stderr)| failed(&self.command[0], &failure, &stderr)),
        }
    }
}

impl Worker {
    fn start(command: &mut std::process::Command) -> std::io::Result<Worker> {
        let (running, mut stdin, stdout) = Running::piped(command, true)?;
        let ((requests, to_write), (read, replies)) =
            (mpsc::channel::<String>(), mpsc::sync_channel(1));
        thread::spawn(move || {
            to_write
                .iter()
                .try_for_each(|line| stdin.write_all(line.as_bytes()))
        });
        thread::spawn(move || {
            let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
            while let Ok(1..) = (&mut stdout)
                .take(MAX_BYTES as u64 + 1)
                .read_until(b'\n', &mut line)
            {
                let is_cut = line.len() > MAX_BYTES;
                if read.send(std::mem::take(&mut line)).is_err() || is_cut {
                    break;
                }
            }
        });
        Ok(Worker {
            running,
            requests,
            replies,
        })
    }
}
