//! The hooks that beget starts, for `webhook.start`. Kinds, environments and revisions take turns at an address.

use std::collections::HashMap;
use std::net::{TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::thread;
use std::time::{Duration, Instant};

use super::program::{self, failed};
use crate::config::Environment;
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::sys::Files;
use crate::sys::process::{self, Failure, Running, locked};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// How long a hook that is starting is watched for an exit, between two tries at its port.
const EXIT_WAIT: Duration = Duration::from_millis(10);
/// A hook that has been killed may have children, which hold its port a moment longer.
const PORT_RELEASE_TIMEOUT: Duration = Duration::from_secs(2);
/// A hook that every parent kills is not started again for each of them.
const MOST_RESTARTS: usize = 10;

#[derive(Default)]
pub struct Servers(Mutex<HashMap<String, Arc<RwLock<Slot>>>>);

/// What runs at one address. A call holds the read lock, so that its server is not replaced meanwhile.
pub type Slot = Option<Server>;

/// What `webhook.start` asks for.
pub struct Start {
    pub command: Vec<String>,
    pub files: Arc<dyn Files>,
    /// `host:port`.
    pub address: String,
    pub timeout: Duration,
    pub slot: Arc<RwLock<Slot>>,
}

pub struct Server {
    invocation: Invocation,
    /// A hook that does not come up is not waited for again by every parent.
    pub running: Result<Running, Problem>,
    /// How often it has died and been started again.
    pub restarts: usize,
    /// How many calls have had it to themselves.
    pub calls_alone: usize,
    /// Whether it takes a request with more fields than Metacontroller sends, once that is known.
    pub takes_more_fields: OnceLock<bool>,
}

#[derive(PartialEq)]
struct Invocation {
    folder: PathBuf,
    command: Vec<String>,
    /// Within one run, its name stands for its values too.
    environment: String,
}

impl Servers {
    pub(super) fn slot(&self, address: &str) -> Arc<RwLock<Slot>> {
        locked(&self.0).entry(address.into()).or_default().clone()
    }
}

impl Server {
    pub fn is_strict(&self) -> bool {
        self.takes_more_fields.get() == Some(&false)
    }
}

impl Start {
    /// Sees to it that this hook is the one at its address, for as long as the guard is held.
    pub fn shared(&self, environment: &Environment) -> Result<RwLockReadGuard<'_, Slot>, Problem> {
        let invocation = self.invocation(environment)?;
        let shared = self.slot.read().unwrap_or_else(PoisonError::into_inner);
        if invocation.is_in(&shared) {
            return Ok(shared);
        }
        drop(shared);
        Ok(RwLockWriteGuard::downgrade(self.alone(environment)?))
    }

    /// Starts a hook again that no longer listens.
    pub fn revive(&self, server: &mut Server, environment: &Environment) {
        if server.running.is_ok() && server.restarts < MOST_RESTARTS && !self.is_listening() {
            server.restarts += 1;
            server.running = self.launch(&server.invocation, environment);
        }
    }

    /// As [`Start::shared`], and no other call is under way meanwhile.
    pub fn alone(&self, environment: &Environment) -> Result<RwLockWriteGuard<'_, Slot>, Problem> {
        let invocation = self.invocation(environment)?;
        let mut slot = self.slot.write().unwrap_or_else(PoisonError::into_inner);
        if !invocation.is_in(&slot) {
            if let Some(previous) = slot.take() {
                self.stop(previous);
            }
            *slot = Some(Server {
                running: self.launch(&invocation, environment),
                invocation,
                restarts: 0,
                calls_alone: 0,
                takes_more_fields: OnceLock::new(),
            });
        }
        Ok(slot)
    }

    fn invocation(&self, environment: &Environment) -> Result<Invocation, Problem> {
        Ok(Invocation {
            folder: self.files.on_disk()?,
            command: self.command.clone(),
            environment: environment.name.clone(),
        })
    }

    fn stop(&self, server: Server) {
        let deadline = Instant::now() + PORT_RELEASE_TIMEOUT;
        drop(server);
        while Instant::now() < deadline && self.is_listening() {
            thread::sleep(POLL_INTERVAL);
        }
    }

    fn launch(
        &self,
        invocation: &Invocation,
        environment: &Environment,
    ) -> Result<Running, Problem> {
        let mut command = process::command(&invocation.folder, &invocation.command);
        program::set_variables(&mut command, environment);
        // Python holds back what it prints to a pipe, so that it would not be beside the error.
        if std::env::var_os("PYTHONUNBUFFERED").is_none() {
            command.env("PYTHONUNBUFFERED", "1");
        }
        self.run_until_it_listens(&mut command)
            .map_err(Problem::circumstantial)
    }

    fn run_until_it_listens(&self, command: &mut Command) -> Result<Running, Problem> {
        let address = &self.address;
        if self.is_listening() {
            let message = format!(
                "something is already listening at {address}, so the hook cannot be started"
            );
            return Err(Problem::new(Code::Logic, message).hint(
                "stop it, as it may be running other code; or remove `start` to use it as it is",
            ));
        }
        let program = &self.command[0];
        let deadline = Instant::now() + self.timeout;
        let mut running = Running::server(command)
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
}

impl Invocation {
    fn is_in(&self, slot: &Slot) -> bool {
        slot.as_ref()
            .is_some_and(|server| server.invocation == *self)
    }
}
