//! Results to stdout; problems, notes and progress to stderr.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Exit;
use crate::problem::{Problem, tidy};
use crate::report::{inert, problems};
use crate::sys::git::Git;
use crate::text::count;

/// A run that is over sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);

pub fn set_color(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => ColorChoice::Never.write_global(),
    }
}

pub fn stdout_has_color() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

fn stderr_has_color() -> bool {
    AutoStream::choice(&io::stderr()) != ColorChoice::Never
}

/// Says whether anyone is still reading. A closed pipe, as under `head`, is no failure.
pub fn print(text: &str) -> Result<bool, Problem> {
    let mut stdout = io::stdout().lock();
    let written = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush());
    match written {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Problem::io("write to", "stdout", &error)),
    }
}

pub fn say(line: &str) {
    io::stderr()
        .write_all(format!("{}\n", inert(line)).as_bytes())
        .ok();
}

pub fn say_waiting() {
    say("Waiting for another run of beget in this folder.");
}

/// Takes problems that are tidy.
pub fn tell(found: &[Problem]) {
    let mut text = if stderr_has_color() {
        problems::all_in_color(found)
    } else {
        problems::all_without_color(found)
    };
    let errors = found.iter().filter(|problem| problem.is_error()).count();
    if errors > 1 {
        text += &format!("{}\n", count(errors, "error"));
    }
    if !found.is_empty() && is_in_github_actions() {
        text += &annotations(found);
    }
    io::stderr().write_all(text.as_bytes()).ok();
}

fn is_in_github_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// GitHub takes a file's path from the top of the work tree.
fn annotations(found: &[Problem]) -> String {
    let git = crate::workspace::find_root().and_then(|root| Git::find(&root));
    match git {
        Ok(git) => problems::annotations(found, &|file| git.path(file)),
        Err(_) => problems::annotations(found, &|file| file.into()),
    }
}

pub fn fail(problems: Vec<Problem>) -> Exit {
    tell(&tidy(problems));
    Exit::Failed
}

/// A bar that appears on a terminal once a run has taken a while.
pub struct Progress {
    label: String,
    /// `None` unless stderr is a terminal.
    appears: Option<Instant>,
    done: AtomicU64,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(label: &str) -> Progress {
        Progress {
            label: label.into(),
            appears: io::stderr()
                .is_terminal()
                .then(|| Instant::now() + PATIENCE),
            done: AtomicU64::new(0),
            bar: OnceLock::new(),
        }
    }

    pub fn step(&self, total: usize) {
        let Some(appears) = self.appears else {
            return;
        };
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if Instant::now() > appears {
            let bar = self.bar.get_or_init(|| self.new_bar(total));
            bar.set_position(done);
        }
    }

    fn new_bar(&self, total: usize) -> ProgressBar {
        let style = ProgressStyle::with_template("{msg} {bar:30} {human_pos}/{human_len}")
            .expect("a valid template");
        ProgressBar::new(total as u64)
            .with_style(style)
            .with_message(self.label.clone())
            .with_finish(ProgressFinish::AndClear)
    }
}
