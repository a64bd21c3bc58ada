//! The end of what a program has logged.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::locked;
use crate::text::shorten;

const TAIL_BYTES: usize = 16 << 10;
const TAIL_LINES: usize = 20;
const LONGEST_LINE: usize = 400;
/// A process that has left the group may keep the pipe open, or full.
const LONGEST_WAIT: Duration = Duration::from_millis(500);
/// What beget writes into the pipe, to learn when all before it has been read. No text has it.
const MARK: u8 = 0;

pub struct Log {
    shared: Arc<Shared>,
    /// For marks. The pipe cannot end while this is open.
    writer: Mutex<Option<PipeWriter>>,
}

#[derive(Default)]
struct Shared {
    progress: Mutex<Progress>,
    changed: Condvar,
}

#[derive(Default)]
struct Progress {
    tail: Vec<u8>,
    /// How many bytes the program has written.
    length: usize,
    marks: usize,
    has_ended: bool,
}

impl Log {
    /// Gives the end for the program too. A thread reads the pipe, so that the program never waits to write.
    pub fn open() -> io::Result<(Log, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let log = Log {
            shared: Arc::default(),
            writer: Mutex::new(Some(writer.try_clone()?)),
        };
        let shared = Arc::clone(&log.shared);
        std::thread::spawn(move || keep_tail(reader, &shared));
        Ok((log, writer))
    }

    pub fn wait_for_end(&self) {
        locked(&self.writer).take();
        drop(self.wait_until(|progress| progress.has_ended));
    }

    /// How many bytes there have been.
    pub fn length(&self) -> usize {
        self.caught_up().length
    }

    /// The last lines so far.
    pub fn tail(&self) -> String {
        last_lines(&self.caught_up().tail)
    }

    /// The same, and the next tail begins after them.
    pub fn take_tail(&self) -> String {
        last_lines(&std::mem::take(&mut self.caught_up().tail))
    }

    /// Waits until all that the program has written by now has been read.
    fn caught_up(&self) -> MutexGuard<'_, Progress> {
        let mut writer = locked(&self.writer);
        let earlier = locked(&self.shared.progress).marks;
        let is_marked = writer
            .as_mut()
            .is_some_and(|pipe| pipe.write_all(&[MARK]).is_ok());
        self.wait_until(|progress| !is_marked || progress.marks > earlier)
    }

    fn wait_until(&self, holds: impl Fn(&Progress) -> bool) -> MutexGuard<'_, Progress> {
        let Shared { progress, changed } = &*self.shared;
        let waited =
            changed.wait_timeout_while(locked(progress), LONGEST_WAIT, |progress| !holds(progress));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

fn last_lines(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    let first_shown = lines.len().saturating_sub(TAIL_LINES);
    lines[first_shown..].join("\n")
}

pub fn cut_lines(text: &str) -> String {
    let lines: Vec<String> = text
        .lines()
        .map(|line| shorten(line, LONGEST_LINE))
        .collect();
    lines.join("\n")
}

fn keep_tail(mut pipe: PipeReader, shared: &Shared) {
    let mut chunk = [0; 4096];
    while let Ok(size) = pipe.read(&mut chunk)
        && size > 0
    {
        let mut progress = locked(&shared.progress);
        for byte in &chunk[..size] {
            if *byte == MARK {
                progress.marks += 1;
            } else {
                progress.tail.push(*byte);
                progress.length += 1;
            }
        }
        let excess = progress.tail.len().saturating_sub(TAIL_BYTES);
        progress.tail.drain(..excess);
        shared.changed.notify_all();
    }
    locked(&shared.progress).has_ended = true;
    shared.changed.notify_all();
}
