//! Runs kubectl, which is beget's only way to a cluster.

use std::fmt;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{ChildStdout, Command};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::disk::read_limited;
use super::process::{self, Failure, Lifetime, Piped, RunError, Running, Scratch, interrupt};
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::value::Value;

/// How many objects may wait between the thread that parses them and the caller.
const QUEUED_OBJECTS: usize = 64;

pub struct Kubectl {
    /// `None` leaves the choice to kubectl.
    context: Option<String>,
    /// kubectl's own `--request-timeout` would keep it from using a pod's service account.
    timeout: Duration,
    /// For what kubectl learns of the server. So it asks once in a run, even where the home folder is read-only.
    cache: Scratch,
}

/// How far the objects that kubectl printed could be read.
#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Whole,
    Garbled,
}

pub struct Ended {
    pub stdout: Vec<u8>,
    pub error: Option<RunError>,
}

impl Kubectl {
    pub fn new(context: Option<&str>, timeout: Duration) -> Result<Kubectl, Problem> {
        Ok(Kubectl {
            context: context.map(String::from),
            timeout,
            cache: Scratch::new()?,
        })
    }

    /// Stays with today's context, should the user switch to another while beget runs.
    pub fn keep_to(&mut self, context: &str) {
        self.context = Some(context.into());
    }

    pub fn run(&self, arguments: &[impl AsRef<str>]) -> Result<Vec<u8>, RunError> {
        let printed = process::run(&mut self.command(arguments), Vec::new(), self.timeout)?;
        Ok(printed.stdout)
    }

    /// Hands over the items of the `List` that kubectl prints one at a time. It prints those that it could get even
    /// if it fails on others.
    pub fn each_item(
        &self,
        arguments: &[impl AsRef<str>],
        found: &mut dyn FnMut(Value),
    ) -> Result<Answer, RunError> {
        self.stream(arguments, parse_list, found)
    }

    /// For a command whose output is of use even if it fails.
    pub fn run_to_end(&self, arguments: &[impl AsRef<str>]) -> Ended {
        let mut stdout = Vec::new();
        let result = self.stream(arguments, read_whole, &mut |bytes| stdout = bytes);
        Ended {
            stdout,
            error: result.err(),
        }
    }

    /// The timeout holds for each part that `parse` sends, so a slow caller does not use it up.
    fn stream<T: Send + 'static>(
        &self,
        arguments: &[impl AsRef<str>],
        parse: fn(ChildStdout, &SyncSender<T>) -> Answer,
        found: &mut dyn FnMut(T),
    ) -> Result<Answer, RunError> {
        let started = Running::piped(&mut self.command(arguments), Lifetime::OneRequest);
        let Piped {
            mut running,
            stdin,
            stdout,
        } = started.map_err(|error| RunError {
            failure: Failure::Start(error),
            stderr: String::new(),
        })?;
        drop(stdin);
        let (sender, receiver) = mpsc::sync_channel(QUEUED_OBJECTS);
        let parser = thread::spawn(move || parse(stdout, &sender));
        let status = loop {
            match interrupt::receive(&receiver, self.timeout) {
                Ok(item) => found(item),
                Err(RecvTimeoutError::Timeout) => break None,
                Err(RecvTimeoutError::Disconnected) => {
                    break running.wait_until(Instant::now() + self.timeout);
                }
            }
        };
        let stderr = running.end();
        let failure = match status {
            Some(status) if status.success() => {
                return Ok(parser.join().unwrap_or(Answer::Garbled));
            }
            Some(status) => Failure::Exit(status),
            None => Failure::Timeout(self.timeout),
        };
        Err(RunError { failure, stderr })
    }

    fn command(&self, arguments: &[impl AsRef<str>]) -> Command {
        // A relative path in KUBECONFIG is from where the user is.
        let mut command = process::command(Path::new("."), &["kubectl"]);
        let mut arguments = arguments.iter().map(AsRef::as_ref);
        // The verb comes first, as kubectl takes a flag before it for that of a plugin.
        command.args(arguments.next());
        if let Some(context) = &self.context {
            command.arg(format!("--context={context}"));
        }
        command.arg(format!("--cache-dir={}", self.cache.path().display()));
        command.args(arguments);
        command
    }
}

/// Why kubectl failed, with what may be shown of its own words.
pub fn failure(error: &RunError) -> Problem {
    let problem = Problem::new(Code::Io, format!("`kubectl` {}", error.failure.describe()));
    // It logs each try of a request before it says the same in a sentence.
    let lines = error.stderr.lines().filter(|line| !is_log_line(line));
    secrets::with_stderr(problem, &lines.collect::<Vec<_>>().join("\n"))
}

/// Such as `E0131 12:00:00.000000    4242 memcache.go:265] …`.
pub fn is_log_line(line: &str) -> bool {
    let Some(rest) = line.strip_prefix(['I', 'W', 'E']) else {
        return false;
    };
    let date = rest.split(' ').next().unwrap_or_default();
    date.len() == 4 && date.bytes().all(|byte| byte.is_ascii_digit())
}

fn read_whole(stdout: ChildStdout, sender: &SyncSender<Vec<u8>>) -> Answer {
    match read_limited(stdout).map(|bytes| sender.send(bytes)) {
        Ok(Ok(())) => Answer::Whole,
        _ => Answer::Garbled,
    }
}

/// The parser's own message is dropped, as it could quote a Secret.
fn parse_list(stdout: ChildStdout, sender: &SyncSender<Value>) -> Answer {
    let mut reader = BufReader::new(stdout);
    let mut json = serde_json::Deserializer::from_reader(&mut reader);
    let parsed = json.deserialize_map(ListVisitor(sender));
    let answer = match parsed.and_then(|()| json.end()) {
        Ok(()) => Answer::Whole,
        Err(_) => Answer::Garbled,
    };
    // kubectl must get to its end, or its exit code would be that of a broken pipe.
    while reader.skip_until(b'\n').is_ok_and(|length| length > 0) {}
    answer
}

struct ListVisitor<'a>(&'a SyncSender<Value>);

struct ItemsVisitor<'a>(&'a SyncSender<Value>);

impl<'de> Visitor<'de> for ListVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a List")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut has_items = false;
        while let Some(key) = map.next_key::<String>()? {
            if key == "items" {
                has_items = true;
                map.next_value_seed(ItemsVisitor(self.0))?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        if !has_items {
            return Err(de::Error::missing_field("items"));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for ItemsVisitor<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for ItemsVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.0.send(item).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}
