//! In a worker: the beget that started it, which has the files and the inputs.
//!
//! A question that gets no answer means that the host is gone, so the worker may as well panic.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use serde::de::DeserializeOwned;

use super::kept::KeptInputs;
use super::protocol::{self, Fault, Listing, Order, Query, Report};
use crate::logic::compact::Compact;
use crate::problem::Problem;
use crate::sys::process::locked;
use crate::sys::process::worker::Link;
use crate::value::Value;

const ANSWERS: &str = "the host answers";

static HOST: OnceLock<Host> = OnceLock::new();

pub struct Host {
    link: Mutex<Link>,
    kept: Mutex<HashMap<Query, Arc<KeptInputs>>>,
}

pub enum Listed {
    Few(Compact),
    Many(Arc<KeptInputs>),
}

pub fn connect(link: Link) -> &'static Host {
    HOST.get_or_init(|| Host {
        link: Mutex::new(link),
        kept: Mutex::default(),
    })
}

pub fn current() -> &'static Host {
    HOST.get().expect("Starlark runs only in a worker")
}

impl Host {
    pub fn next_order(&self) -> io::Result<Order> {
        protocol::decode(&self.receive()?)
    }

    pub fn report(&self, report: Report) -> io::Result<()> {
        let message = protocol::encode(&report);
        // Sending makes one more copy, and a result may be large.
        drop(report);
        locked(&self.link).send(&message)
    }

    pub fn source(&self, file: &str) -> Result<String, Problem> {
        let source: Result<String, Fault> = self.ask(Report::Source { file: file.into() });
        Ok(source?)
    }

    pub fn has_file(&self, file: &str) -> bool {
        self.ask(Report::HasFile { file: file.into() })
    }

    /// Null if there is no such input.
    pub fn get(&self, query: Query, name: &str) -> Value {
        let name = name.into();
        self.ask::<Compact>(Report::Get { query, name }).value()
    }

    pub fn list(&self, query: Query) -> Listed {
        let question = Report::List {
            query: query.clone(),
        };
        match self.ask(question) {
            Listing::Once(inputs) => Listed::Few(inputs),
            Listing::ToKeep { inputs, is_alone } => {
                let mut kept = locked(&self.kept);
                if is_alone {
                    kept.clear();
                }
                let inputs = Arc::new(KeptInputs::new(inputs));
                kept.insert(query, inputs.clone());
                Listed::Many(inputs)
            }
            Listing::Kept => Listed::Many(locked(&self.kept)[&query].clone()),
        }
    }

    fn ask<T: DeserializeOwned>(&self, question: Report) -> T {
        self.report(question).expect(ANSWERS);
        protocol::decode(&self.receive().expect(ANSWERS)).expect(ANSWERS)
    }

    fn receive(&self) -> io::Result<Vec<u8>> {
        locked(&self.link).receive()
    }
}
