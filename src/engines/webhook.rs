//! An existing Metacontroller hook, called over HTTP, and started first if beget.yaml says how.

use std::collections::HashMap;
use std::net::{TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use super::controller::split_url;
use super::hook::Transport;
use super::{failed, with_stderr};
use crate::logic::Context;
use crate::problem::{Code, Problem};
use crate::sys::process::{self, Failure, Running, locked};
use crate::sys::{Files, http};
use crate::text::{shorten, without_credentials};
use crate::value::Value;

pub struct Webhook {
    url: String,
    /// `host:port`.
    address: String,
    timeout: Duration,
    agent: ureq::Agent,
    start: Option<(Vec<String>, Arc<dyn Files>, Slot)>,
}

/// The hooks that beget has started, by address. Kinds, environments and revisions take turns at an address.
#[derive(Default)]
pub struct Servers(Mutex<HashMap<String, Slot>>);

type Slot = Arc<RwLock<Option<Server>>>;

struct Server {
    started_as: (PathBuf, Vec<String>),
    /// A hook that does not come up is not waited for again by every parent.
    running: Result<Running, Problem>,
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
        let start = start.map(|command| {
            (
                command,
                files,
                locked(&servers.0)
                    .entry(address.clone())
                    .or_default()
                    .clone(),
            )
        });
        Webhook {
            url: url.into(),
            agent: http::agent(url, timeout),
            address,
            timeout,
            start,
        }
    }

    fn accepts(&self) -> bool {
        self.address
            .to_socket_addrs()
            .into_iter()
            .flatten()
            .any(|address| TcpStream::connect_timeout(&address, Duration::from_secs(1)).is_ok())
    }

    fn launch(&self, (folder, command): &(PathBuf, Vec<String>)) -> Result<Running, Problem> {
        if self.accepts() {
            let problem = Problem::new(
                Code::Logic,
                format!(
                    "something is already listening at {}, so the hook cannot be started",
                    self.address
                ),
            );
            return Err(problem.hint(
                "stop it, as it may be running other logic; or remove `start` to use it as it is",
            ));
        }
        let deadline = Instant::now() + self.timeout;
        let mut running = Running::server(&mut process::command(folder, command))
            .map_err(|error| failed(&command[0], &Failure::Start(error), ""))?;
        while !self.accepts() {
            if let Some(status) = running
                .wait_until(Instant::now() + Duration::from_millis(10))
                .filter(|status| !status.success())
            {
                return Err(failed(&command[0], &Failure::Exit(status), &running.end()));
            }
            if Instant::now() > deadline {
                let message = format!(
                    "`{}` did not listen at {} within its timeout of {:?}",
                    command[0], self.address, self.timeout
                );
                return Err(with_stderr(
                    Problem::new(Code::Logic, message),
                    &running.end(),
                ));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(running)
    }

    fn post(
        &self,
        url: &str,
        body: &str,
        running: Option<&Running>,
    ) -> Result<(Vec<u8>, String), Problem> {
        let fail = |code, why: String| {
            // The traceback may follow the answer.
            let stderr = running
                .inspect(|_| std::thread::sleep(Duration::from_millis(30)))
                .map(Running::tail)
                .unwrap_or_default();
            with_stderr(
                Problem::new(
                    code,
                    format!("the hook at {} {why}", without_credentials(url)),
                ),
                &stderr,
            )
        };
        let explain = |error: ureq::Error| match error {
            ureq::Error::Timeout(_) => fail(Code::Limit, Failure::Timeout(self.timeout).describe()),
            ureq::Error::BodyExceedsLimit(_) => {
                fail(Code::Limit, "sent more than the limit of 64 MiB".into())
            }
            other if running.is_none() => fail(
                Code::Logic,
                format!("gave no answer: {}", http::describe(&other)),
            )
            .hint("start the hook first, or give `webhook.start` its command"),
            other => fail(
                Code::Logic,
                format!("gave no answer: {}", http::describe(&other)),
            ),
        };
        let mut response = self
            .agent
            .post(url)
            .content_type("application/json")
            .send(body)
            .map_err(explain)?;
        let reply = http::body(&mut response).map_err(explain)?;
        if response.status() == 200 {
            return Ok((reply, String::new()));
        }
        let (problem, said) = (
            fail(Code::Logic, format!("answered {}", response.status())),
            String::from_utf8_lossy(&reply),
        );
        Err(if said.trim().is_empty() || said.contains("Secret") {
            problem
        } else {
            problem.with_note(format!("it said: {}", shorten(said.trim(), 400)))
        })
    }
}

impl Transport for Webhook {
    fn call(
        &self,
        path: Option<String>,
        request: Value,
        _: &Context,
    ) -> Result<(Vec<u8>, String), Problem> {
        let url = path.map_or_else(
            || self.url.clone(),
            |path| format!("{}{path}", split_url(&self.url).0),
        );
        let Some((command, files, slot)) = &self.start else {
            return self.post(&url, &request.to_string(), None);
        };
        let wanted = (files.on_disk()?, command.clone());
        let is_right = |server: &Option<Server>| {
            server
                .as_ref()
                .is_some_and(|server| server.started_as == wanted)
        };
        let mut server = slot.read().unwrap_or_else(PoisonError::into_inner);
        if !is_right(&server) {
            drop(server);
            let mut alone = slot.write().unwrap_or_else(PoisonError::into_inner);
            if !is_right(&alone) {
                let deadline = Instant::now()
                    + Duration::from_secs(if alone.take().is_some() { 2 } else { 0 });
                // The hook before it has been killed, but its own children may hold the port a moment longer.
                while Instant::now() < deadline && self.accepts() {
                    std::thread::sleep(Duration::from_millis(5));
                }
                *alone = Some(Server {
                    running: self.launch(&wanted),
                    started_as: wanted,
                });
            }
            server = std::sync::RwLockWriteGuard::downgrade(alone);
        }
        let running = server
            .as_ref()
            .map(|server| server.running.as_ref())
            .transpose()
            .map_err(Problem::clone)?;
        self.post(&url, &request.to_string(), running)
    }
}
