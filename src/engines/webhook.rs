//! An existing Metacontroller hook, called over HTTP, and started first if beget.yaml says how.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ureq::http::Uri;

use super::program;
use super::started::{Server, Servers, Start};
use crate::config::Environment;
use crate::logic::Context;
use crate::metacontroller::{Reply, Transport};
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::sys::process::{Failure, Running, interrupt};
use crate::sys::{Files, http};
use crate::text::without_credentials;
use crate::value::Value;

/// A hook may print its traceback after it has answered.
const TRACEBACK_WAIT: Duration = Duration::from_millis(30);
/// Those waits add up if every parent fails, so only the first calls that are made alone have them.
const MOST_PATIENT_CALLS: usize = 50;
/// How Pydantic, Python's keyword arguments, Go and Rust, JSON Schema, Jackson and Zod refuse a field.
const WORDS_FOR_UNKNOWN_FIELD: [&str; 7] = [
    "extra_forbidden",
    "extra fields",
    "unexpected keyword",
    "unknown field",
    "additional propert",
    "unrecognized field",
    "unrecognized key",
];

pub struct Webhook {
    url: String,
    timeout: Duration,
    agent: ureq::Agent,
    start: Option<Start>,
}

/// One call of a hook that beget starts.
struct Call<'a> {
    webhook: &'a Webhook,
    start: &'a Start,
    environment: &'a Environment,
    url: String,
    /// As Metacontroller would send it.
    request: Value,
}

/// What came of a call that had the hook to itself.
struct Alone {
    outcome: Result<Vec<u8>, Problem>,
    /// All that the hook printed meanwhile.
    log: String,
    restarts: usize,
    is_strict: bool,
}

impl Transport for Webhook {
    fn call<'a>(
        &'a self,
        path: Option<&str>,
        request: Value,
        context: &Context<'a>,
    ) -> Result<Reply<'a>, Problem> {
        let url = match path {
            Some(path) => with_path(&self.url, path),
            None => self.url.clone(),
        };
        let Some(start) = &self.start else {
            return Ok(Reply::new(self.post(&url, &request)?, String::new()));
        };
        let call = Call {
            webhook: self,
            start,
            environment: context.environment,
            url,
            request,
        };
        Ok(Reply {
            body: call.make()?,
            stderr: Box::new(move || call.alone().map(|alone| alone.log).unwrap_or_default()),
        })
    }
}

impl Call<'_> {
    /// The lines of calls that overlap are mixed in the hook's log. So one that fails is made again alone.
    fn make(&self) -> Result<Vec<u8>, Problem> {
        let slot = self.start.shared(self.environment)?;
        let server = slot.as_ref().expect("the slot has just been filled");
        let running = server.running.as_ref().map_err(Problem::clone)?;
        let was_strict = server.is_strict.load(Ordering::Relaxed);
        let problem = match self.post(was_strict) {
            Ok(body) => return Ok(body),
            Err(problem) => problem,
        };
        let mixed_log = running.tail();
        let restarts = server.restarts;
        // `serve` shows no log, and its other requests must not wait for this one.
        if interrupt::is_heeded() {
            running.wait_for_quiet(TRACEBACK_WAIT);
            if !was_strict && refuses_fields(&problem, &running.tail()) {
                let body = self.post(true)?;
                server.is_strict.store(true, Ordering::Relaxed);
                return Ok(body);
            }
            return Err(problem);
        }
        drop(slot);
        if problem.code == Code::Limit {
            return Err(secrets::with_stderr(problem, &mixed_log));
        }

        let alone = self.alone()?;
        match alone.outcome {
            Err(problem) => Err(secrets::with_stderr(problem, &alone.log)),
            // Another parent had killed the hook, or the request had fields that it does not take.
            Ok(body) if alone.restarts > restarts || alone.is_strict != was_strict => Ok(body),
            Ok(_) => Err(secrets::with_stderr(problem, &mixed_log)),
        }
    }

    fn alone(&self) -> Result<Alone, Problem> {
        let mut slot = self.start.alone(self.environment)?;
        let server = slot.as_mut().expect("the slot has just been filled");
        server.calls_alone += 1;
        if let Ok(running) = &server.running {
            settle(running, server);
        }
        self.start.revive(server, self.environment);
        let was_strict = server.is_strict.load(Ordering::Relaxed);
        let first = self.post_and_listen(server, was_strict)?;
        if was_strict || !first.has_refused_fields() {
            return Ok(first);
        }
        let second = self.post_and_listen(server, true)?;
        // The field that it has refused may as well be the parent's.
        if second.has_refused_fields() {
            return Ok(first);
        }
        server
            .is_strict
            .store(second.outcome.is_ok(), Ordering::Relaxed);
        Ok(second)
    }

    fn post_and_listen(&self, server: &Server, is_strict: bool) -> Result<Alone, Problem> {
        let running = server.running.as_ref().map_err(Problem::clone)?;
        running.take_tail();
        let outcome = self.post(is_strict);
        settle(running, server);
        Ok(Alone {
            outcome,
            log: running.tail(),
            restarts: server.restarts,
            is_strict,
        })
    }

    fn post(&self, is_strict: bool) -> Result<Vec<u8>, Problem> {
        let mut request = self.request.clone();
        if !is_strict {
            program::add_environment(&mut request, self.environment);
        }
        self.webhook.post(&self.url, &request)
    }
}

impl Alone {
    fn has_refused_fields(&self) -> bool {
        let failure = self.outcome.as_ref().err();
        failure.is_some_and(|problem| refuses_fields(problem, &self.log))
    }
}

fn settle(running: &Running, server: &Server) {
    if server.calls_alone <= MOST_PATIENT_CALLS {
        running.wait_for_quiet(TRACEBACK_WAIT);
    }
}

/// Whether a hook has refused the fields that beget adds to a request. It works in a cluster, so it must work here.
fn refuses_fields(problem: &Problem, log: &str) -> bool {
    let said = format!("{}\n{log}", problem.notes.join("\n")).to_lowercase();
    let has = |word: &&str| said.contains(word);
    said.contains("environment") && WORDS_FOR_UNKNOWN_FIELD.iter().any(has)
}

impl Webhook {
    pub fn new(
        url: &str,
        start: Option<Vec<String>>,
        timeout: Duration,
        files: Arc<dyn Files>,
        servers: &Servers,
    ) -> Webhook {
        let address = http::address(url);
        let start = start.map(|command| Start {
            command,
            files,
            slot: servers.slot(&address),
            address,
            timeout,
        });
        let agent = match start {
            Some(_) => http::agent_that_resets(timeout),
            None => http::agent(url, timeout),
        };
        Webhook {
            url: url.into(),
            agent,
            timeout,
            start,
        }
    }

    fn post(&self, url: &str, request: &Value) -> Result<Vec<u8>, Problem> {
        let no_answer = |error| self.no_answer(url, &error);
        let post = self.agent.post(url).content_type("application/json");
        let mut response = post.send(request.to_string()).map_err(no_answer)?;
        let body = http::body(&mut response).map_err(no_answer)?;
        if response.status() != 200 {
            let complaint = format!("answered {}", response.status());
            let problem = hook_problem(Code::Logic, url, &complaint);
            return Err(secrets::with_response_body(problem, &body));
        }
        Ok(body)
    }

    fn no_answer(&self, url: &str, error: &ureq::Error) -> Problem {
        match error {
            ureq::Error::Timeout(_) => {
                let complaint = Failure::Timeout(self.timeout).describe();
                hook_problem(Code::Limit, url, &complaint)
            }
            ureq::Error::BodyExceedsLimit(_) => {
                hook_problem(Code::Limit, url, "sent more than the limit of 64 MiB")
            }
            _ => {
                let complaint = format!("gave no answer: {}", http::describe(error));
                let problem = hook_problem(Code::Logic, url, &complaint);
                if self.start.is_some() {
                    return problem;
                }
                problem
                    .circumstantial()
                    .hint("start the hook first, or give `webhook.start` its command")
            }
        }
    }
}

fn hook_problem(code: Code, url: &str, complaint: &str) -> Problem {
    let message = format!("the hook at {} {complaint}", without_credentials(url));
    Problem::new(code, message)
}

/// Replaces a URL's path and query. A URL that is not valid stays as it is, for the client to refuse.
///
/// `url::Url` would percent-encode a password's `=`, and the client sends a password without decoding it.
fn with_path(url: &str, path: &str) -> String {
    let uri: Uri = url.parse().unwrap_or_default();
    match (uri.scheme(), uri.authority()) {
        (Some(scheme), Some(authority)) => format!("{scheme}://{authority}{path}"),
        _ => url.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_replaces_the_urls_own_and_nothing_else() {
        let cases = [
            (
                "no path",
                "http://localhost:80",
                "http://localhost:80/sync?a=b",
            ),
            (
                "a path and a query",
                "https://Hook/c?d=e",
                "https://Hook/sync?a=b",
            ),
            (
                "a password",
                "http://u:YQ==@[::1]:81/c",
                "http://u:YQ==@[::1]:81/sync?a=b",
            ),
        ];
        for (name, url, expected) in cases {
            assert_eq!(with_path(url, "/sync?a=b"), expected, "{name}");
        }
    }
}
