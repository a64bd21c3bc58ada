//! An existing Metacontroller hook, called over HTTP, and started first if beget.yaml says how.

use std::collections::HashMap;
use std::net::{TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::thread;
use std::time::{Duration, Instant};

use ureq::http::Uri;

use super::program::failed;
use crate::logic::Context;
use crate::metacontroller::{Reply, Transport};
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::sys::process::{self, Failure, Running, locked};
use crate::sys::{Files, http};
use crate::text::without_credentials;
use crate::value::Value;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// How long a hook that is starting is watched for an exit, between two tries at its port.
const EXIT_WAIT: Duration = Duration::from_millis(10);
/// A hook that has been killed may have children, which hold its port a moment longer.
const PORT_RELEASE_TIMEOUT: Duration = Duration::from_secs(2);
/// A hook may print its traceback after it has answered.
const TRACEBACK_WAIT: Duration = Duration::from_millis(30);

pub struct Webhook {
    url: String,
    /// `host:port`.
    address: String,
    timeout: Duration,
    agent: ureq::Agent,
    start: Option<Start>,
}

/// The hooks that beget has started, by address. Kinds, environments and revisions take turns at an address.
#[derive(Default)]
pub struct Servers(Mutex<HashMap<String, Arc<Slot>>>);

/// What runs at one address. A call holds the read lock, so that its server is not replaced meanwhile.
type Slot = RwLock<Option<Server>>;

/// What `webhook.start` asks for.
struct Start {
    command: Vec<String>,
    files: Arc<dyn Files>,
    slot: Arc<Slot>,
}

struct Server {
    invocation: Invocation,
    /// A hook that does not come up is not waited for again by every parent.
    running: Result<Running, Problem>,
}

#[derive(PartialEq)]
struct Invocation {
    folder: PathBuf,
    command: Vec<String>,
}

impl Transport for Webhook {
    fn call(&self, path: Option<&str>, request: Value, _: &Context) -> Result<Reply, Problem> {
        let url = match path {
            Some(path) => with_path(&self.url, path),
            None => self.url.clone(),
        };
        let body = request.to_string();
        let Some(start) = &self.start else {
            return self.post(&url, &body, None);
        };
        let slot = self.occupy_slot(start)?;
        let server = slot.as_ref().expect("the slot has just been filled");
        match &server.running {
            Ok(running) => self.post(&url, &body, Some(running)),
            Err(problem) => Err(problem.clone()),
        }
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
        });
        Webhook {
            url: url.into(),
            agent: http::agent(url, timeout),
            address,
            timeout,
            start,
        }
    }

    /// Sees to it that this hook is the one at its address, for as long as the guard is held.
    fn occupy_slot<'a>(
        &self,
        start: &'a Start,
    ) -> Result<RwLockReadGuard<'a, Option<Server>>, Problem> {
        let invocation = Invocation {
            folder: start.files.on_disk()?,
            command: start.command.clone(),
        };
        let shared = start.slot.read().unwrap_or_else(PoisonError::into_inner);
        if invocation.is_in(&shared) {
            return Ok(shared);
        }
        drop(shared);
        let mut exclusive = start.slot.write().unwrap_or_else(PoisonError::into_inner);
        // Another thread may have started it between the two locks.
        if !invocation.is_in(&exclusive) {
            if let Some(previous) = exclusive.take() {
                self.stop(previous);
            }
            *exclusive = Some(Server {
                running: self.launch(&invocation).map_err(Problem::circumstantial),
                invocation,
            });
        }
        Ok(RwLockWriteGuard::downgrade(exclusive))
    }

    fn stop(&self, server: Server) {
        let deadline = Instant::now() + PORT_RELEASE_TIMEOUT;
        drop(server);
        while Instant::now() < deadline && self.is_listening() {
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Starts the hook, and waits until it listens.
    fn launch(&self, invocation: &Invocation) -> Result<Running, Problem> {
        let address = &self.address;
        if self.is_listening() {
            let message = format!(
                "something is already listening at {address}, so the hook cannot be started"
            );
            return Err(Problem::new(Code::Logic, message).hint(
                "stop it, as it may be running other logic; or remove `start` to use it as it is",
            ));
        }
        let program = &invocation.command[0];
        let deadline = Instant::now() + self.timeout;
        let mut command = process::command(&invocation.folder, &invocation.command);
        let mut running = Running::server(&mut command)
            .map_err(|error| failed(program, &Failure::Start(error), ""))?;
        while !self.is_listening() {
            // A command that succeeds may have left the server running in the background.
            if let Some(status) = running.wait_until(Instant::now() + EXIT_WAIT)
                && !status.success()
            {
                return Err(failed(program, &Failure::Exit(status), &running.end()));
            }
            if Instant::now() > deadline {
                let message = format!(
                    "`{program}` did not listen at {address} within its timeout of {:?}",
                    self.timeout
                );
                let problem = Problem::new(Code::Logic, message);
                return Err(secrets::with_stderr(problem, &running.end()));
            }
            thread::sleep(POLL_INTERVAL);
        }
        Ok(running)
    }

    fn is_listening(&self) -> bool {
        let Ok(mut addresses) = self.address.to_socket_addrs() else {
            return false;
        };
        addresses.any(|address| TcpStream::connect_timeout(&address, CONNECT_TIMEOUT).is_ok())
    }

    /// `running` is the hook's process, if beget started it.
    fn post(&self, url: &str, request: &str, running: Option<&Running>) -> Result<Reply, Problem> {
        let no_answer = |error| self.no_answer(url, &error, running);
        let post = self.agent.post(url).content_type("application/json");
        let mut response = post.send(request).map_err(no_answer)?;
        let body = http::body(&mut response).map_err(no_answer)?;
        if response.status() != 200 {
            let complaint = format!("answered {}", response.status());
            let problem = hook_problem(Code::Logic, url, &complaint, running);
            return Err(secrets::with_response_body(problem, &body));
        }
        Ok(Reply {
            body,
            stderr: String::new(),
        })
    }

    fn no_answer(&self, url: &str, error: &ureq::Error, running: Option<&Running>) -> Problem {
        match error {
            ureq::Error::Timeout(_) => {
                let complaint = Failure::Timeout(self.timeout).describe();
                hook_problem(Code::Limit, url, &complaint, running)
            }
            ureq::Error::BodyExceedsLimit(_) => hook_problem(
                Code::Limit,
                url,
                "sent more than the limit of 64 MiB",
                running,
            ),
            _ => {
                let complaint = format!("gave no answer: {}", http::describe(error));
                let problem = hook_problem(Code::Logic, url, &complaint, running);
                if running.is_some() {
                    return problem;
                }
                problem
                    .circumstantial()
                    .hint("start the hook first, or give `webhook.start` its command")
            }
        }
    }
}

impl Servers {
    fn slot(&self, address: &str) -> Arc<Slot> {
        locked(&self.0).entry(address.into()).or_default().clone()
    }
}

impl Invocation {
    fn is_in(&self, slot: &Option<Server>) -> bool {
        slot.as_ref()
            .is_some_and(|server| server.invocation == *self)
    }
}

fn hook_problem(code: Code, url: &str, complaint: &str, running: Option<&Running>) -> Problem {
    let message = format!("the hook at {} {complaint}", without_credentials(url));
    let problem = Problem::new(code, message);
    let Some(running) = running else {
        return problem;
    };
    thread::sleep(TRACEBACK_WAIT);
    secrets::with_stderr(problem, &running.tail())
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
