//! Gives one worker its orders and answers its questions. It remembers what the worker has, so as not to send it again.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;

use super::lookup::Lookup;
use super::protocol::{
    self, Fault, Function, Listing, Order, Outcome, ProgramId, Query, Report, Setting,
};
use super::sources::Shelf;
use crate::config::Environment;
use crate::input::Input;
use crate::logic::Context;
use crate::logic::compact::Compact;
use crate::sys::process::worker::{Stop, Worker};
use crate::value::Value;

/// A shorter list costs little to send again.
const LEAST_INPUTS_TO_KEEP: usize = 16;
const MOST_KEPT_LISTS: usize = 8;

pub struct Session {
    worker: Worker,
    programs: HashSet<ProgramId>,
    setting: Option<KeptSetting>,
    kept: HashMap<Query, KeptList>,
}

struct KeptSetting {
    environment: String,
    values: Value,
}

struct KeptList {
    /// A program belongs to one environment's kinds, which give the inputs their defaults.
    program: ProgramId,
    inputs: Vec<Arc<Input>>,
}

impl Session {
    pub fn start(mebibytes: usize) -> io::Result<Session> {
        Ok(Session {
            worker: Worker::start(mebibytes)?,
            programs: HashSet::new(),
            setting: None,
            kept: HashMap::new(),
        })
    }

    /// Whether its worker has all its memory yet.
    pub fn is_new(&self) -> bool {
        self.programs.is_empty()
    }

    pub fn has_loaded(&self, program: ProgramId) -> bool {
        self.programs.contains(&program)
    }

    pub fn load(
        &mut self,
        program: ProgramId,
        file: &str,
        function: Function,
        shelf: &mut Shelf,
        deadline: Instant,
    ) -> Result<Outcome, Stop> {
        let order = Order::Load {
            program,
            file: file.into(),
            function,
        };
        self.send(&order, deadline)?;
        loop {
            match self.receive(deadline)? {
                Report::Source { file } => {
                    self.send(&shelf.text(&file).map_err(Fault::from), deadline)?;
                }
                Report::HasFile { file } => self.send(&shelf.has(&file), deadline)?,
                Report::Done(outcome) => {
                    if outcome.returned.is_ok() {
                        self.programs.insert(program);
                    }
                    return Ok(outcome);
                }
                Report::Get { .. } | Report::List { .. } => return Err(out_of_turn()),
            }
        }
    }

    pub fn expand(
        &mut self,
        program: ProgramId,
        arguments: &[&Value],
        context: &Context,
        deadline: Instant,
    ) -> Result<Outcome, Stop> {
        let mut compact = Compact::default();
        for argument in arguments {
            compact.push(argument);
        }
        let order = Order::Expand {
            program,
            arguments: compact,
            setting: self.change_setting(context.environment),
        };
        self.send(&order, deadline)?;
        loop {
            match self.receive(deadline)? {
                Report::Get { query, name } => {
                    let found = match Lookup::new(*context, &query).get(&name) {
                        Some(input) => Compact::of(&context.with_defaults(&input.object)),
                        None => Compact::default(),
                    };
                    self.send(&found, deadline)?;
                }
                Report::List { query } => {
                    let listing = self.listing(program, &query, context);
                    self.send(&listing, deadline)?;
                }
                Report::Done(outcome) => return Ok(outcome),
                Report::Source { .. } | Report::HasFile { .. } => return Err(out_of_turn()),
            }
        }
    }

    /// What to send, unless the worker has it.
    fn change_setting(&mut self, environment: &Environment) -> Option<Setting> {
        if let Some(known) = &self.setting
            && known.environment == environment.name
            && known.values == environment.values
        {
            return None;
        }
        self.setting = Some(KeptSetting {
            environment: environment.name.clone(),
            values: environment.values.clone(),
        });
        Some(Setting {
            environment: environment.name.clone(),
            values: Compact::of(&environment.values),
        })
    }

    fn listing(&mut self, program: ProgramId, query: &Query, context: &Context) -> Listing {
        let inputs = Lookup::new(*context, query).list();
        let kept = self.kept.get(query);
        if kept.is_some_and(|kept| kept.program == program && are_same(&kept.inputs, inputs)) {
            return Listing::Kept;
        }
        let mut compact = Compact::default();
        for input in inputs {
            compact.push(&context.with_defaults(&input.object));
        }
        if inputs.len() < LEAST_INPUTS_TO_KEEP {
            return Listing::Once(compact);
        }
        let is_full = kept.is_none() && self.kept.len() == MOST_KEPT_LISTS;
        if is_full {
            self.kept.clear();
        }
        let inputs = inputs.to_vec();
        self.kept
            .insert(query.clone(), KeptList { program, inputs });
        Listing::ToKeep {
            inputs: compact,
            is_alone: is_full,
        }
    }

    fn send(&mut self, message: &impl Serialize, deadline: Instant) -> Result<(), Stop> {
        self.worker.send(&protocol::encode(message), deadline)
    }

    fn receive(&mut self, deadline: Instant) -> Result<Report, Stop> {
        protocol::decode(&self.worker.receive(deadline)?).map_err(Stop::Broken)
    }
}

fn are_same(some: &[Arc<Input>], others: &[Arc<Input>]) -> bool {
    some.iter()
        .map(Arc::as_ptr)
        .eq(others.iter().map(Arc::as_ptr))
}

fn out_of_turn() -> Stop {
    Stop::Broken(io::Error::other("it asked a question out of turn"))
}
