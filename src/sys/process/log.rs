//! The end of what a program has logged.

use std::io::{PipeReader, Read};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::locked;
use crate::text::shorten;

const TAIL_BYTES: usize = 16 << 10;
const TAIL_LINES: usize = 20;
const LONGEST_LINE: usize = 400;

pub struct Log {
    bytes: Arc<Mutex<Vec<u8>>>,
    /// Gets a message when the pipe has been read to its end. The mutex only lets threads share the log.
    finished: Mutex<Receiver<()>>,
}

impl Log {
    /// Reads the pipe on a thread of its own, so that the program never waits to write.
    pub fn follow(pipe: PipeReader) -> Log {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let (sender, receiver) = mpsc::channel();
        let shared = Arc::clone(&bytes);
        std::thread::spawn(move || {
            keep_tail(pipe, &shared);
            sender.send(()).ok();
        });
        Log {
            bytes,
            finished: Mutex::new(receiver),
        }
    }

    /// Waits only briefly, as a process that has left the group may keep the pipe open.
    pub fn wait_for_end(&self) {
        let finished = locked(&self.finished);
        finished.recv_timeout(Duration::from_millis(500)).ok();
    }

    /// The last lines so far.
    pub fn tail(&self) -> String {
        let text = String::from_utf8_lossy(&locked(&self.bytes)).into_owned();
        let lines: Vec<&str> = text.trim_end().lines().collect();
        let first_shown = lines.len().saturating_sub(TAIL_LINES);
        lines[first_shown..].join("\n")
    }
}

pub fn cut_lines(text: &str) -> String {
    let lines: Vec<String> = text
        .lines()
        .map(|line| shorten(line, LONGEST_LINE))
        .collect();
    lines.join("\n")
}

fn keep_tail(mut pipe: PipeReader, tail: &Mutex<Vec<u8>>) {
    let mut chunk = [0; 4096];
    while let Ok(size) = pipe.read(&mut chunk)
        && size > 0
    {
        let mut tail = locked(tail);
        tail.extend(&chunk[..size]);
        let excess = tail.len().saturating_sub(TAIL_BYTES);
        tail.drain(..excess);
    }
}
