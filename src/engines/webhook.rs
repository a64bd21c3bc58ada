//! An existing Metacontroller hook, called over HTTP, and started first if beget.yaml says how.

use std::sync::Arc;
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
/// A field that means nothing to any hook.
const PROBE_FIELD: &str = "begetProbe";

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
        let was_strict = server.is_strict();
        let problem = match self.post(server) {
            Ok(body) => return Ok(body),
            Err(problem) => problem,
        };
        let mixed_log = running.tail();
        let restarts = server.restarts;
        // `serve` shows no log, and its other requests must not wait for this one.
        if interrupt::is_heeded() {
            if problem.code != Code::Limit && !was_strict {
                self.find_out_strictness(server);
            }
            if server.is_strict() == was_strict {
                return Err(problem);
            }
            return self.post(server);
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
        let first = self.listen(server, |server| self.post(server))?;
        if first.outcome.is_ok() || server.takes_more_fields.get().is_some() {
            return Ok(first);
        }
        self.start.revive(server, self.environment);
        self.find_out_strictness(server);
        if server.is_strict() {
            return self.listen(server, |server| self.post(server));
        }
        if server.takes_more_fields.get().is_some() {
            return Ok(first);
        }
        // The parent fails without the added fields too. If an unknown field changes how, the hook is a strict one,
        // and the first failure was about those fields and not about the parent.
        let plain = self.listen(server, |_| self.post_with(&[]))?;
        let probed = self.listen(server, |_| self.post_with(&[PROBE_FIELD]))?;
        if plain.outcome.is_err() && plain.gist() != probed.gist() {
            return Ok(plain);
        }
        Ok(first)
    }

    fn listen(
        &self,
        server: &mut Server,
        post: impl FnOnce(&Server) -> Result<Vec<u8>, Problem>,
    ) -> Result<Alone, Problem> {
        if let Ok(running) = &server.running {
            settle(running, server);
        }
        self.start.revive(server, self.environment);
        let running = server.running.as_ref().map_err(Problem::clone)?;
        running.take_tail();
        let outcome = post(server);
        settle(running, server);
        Ok(Alone {
            outcome,
            log: running.tail(),
            restarts: server.restarts,
            is_strict: server.is_strict(),
        })
    }

    fn post(&self, server: &Server) -> Result<Vec<u8>, Problem> {
        if server.is_strict() {
            return self.webhook.post(&self.url, &self.request);
        }
        let mut request = self.request.clone();
        program::add_environment(&mut request, self.environment);
        let body = self.webhook.post(&self.url, &request)?;
        server.takes_more_fields.set(true).ok();
        Ok(body)
    }

    /// A hook may refuse the fields that beget adds without saying so. That it answers once they are gone does not
    /// show it, as it may have read them and found fault with the parent. So it must also refuse them when they say
    /// nothing, and refuse a field that it cannot know.
    fn find_out_strictness(&self, server: &Server) {
        if server.takes_more_fields.get().is_some() || !self.is_answered_with(&[]) {
            return;
        }
        let is_taken =
            self.is_answered_with(&[PROBE_FIELD]) || self.is_answered_with(&program::ADDED_FIELDS);
        server.takes_more_fields.set(is_taken).ok();
    }

    fn is_answered_with(&self, null_fields: &[&str]) -> bool {
        self.post_with(null_fields).is_ok()
    }

    fn post_with(&self, null_fields: &[&str]) -> Result<Vec<u8>, Problem> {
        let mut request = self.request.clone();
        for field in null_fields {
            request.set(field, Value::Null);
        }
        self.webhook.post(&self.url, &request)
    }
}

impl Alone {
    /// The failure and the log, without the log's times and ports, which differ between equal calls.
    fn gist(&self) -> String {
        let mut gist = self.log.replace(|c: char| c.is_ascii_digit(), "");
        if let Err(problem) = &self.outcome {
            gist.push_str(&problem.message);
        }
        gist
    }
}

fn settle(running: &Running, server: &Server) {
    if server.calls_alone <= MOST_PATIENT_CALLS {
        running.wait_for_quiet(TRACEBACK_WAIT);
    }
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
