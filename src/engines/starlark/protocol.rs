//! What beget and a worker say to each other. Both are the same program, so the format may change freely.
//!
//! beget gives an [`Order`]. The worker sends any number of questions, each of which gets the answer that [`Report`]
//! names, and then its result.

use std::io;

use serde::{Deserialize, Serialize};

use crate::logic::compact::Compact;
use crate::problem::{Code, Location, Problem};
use crate::value::FieldPath;

/// Tells apart the loaded files of all kinds, environments and revisions.
pub type ProgramId = u64;

#[derive(Serialize, Deserialize)]
pub enum Order {
    Load {
        program: ProgramId,
        file: String,
        function: Function,
    },
    Expand {
        program: ProgramId,
        /// Those before `ctx`.
        arguments: Compact,
        /// `None` if it is that of the worker's last expansion.
        setting: Option<Setting>,
    },
}

/// What beget calls in a file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Function {
    Expand,
    Extend,
}

/// The fields of `ctx`.
#[derive(Default, Serialize, Deserialize)]
pub struct Setting {
    pub environment: String,
    pub values: Compact,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    /// The answer is a `Result<String, Fault>`.
    Source {
        file: String,
    },
    /// The answer is a `bool`.
    HasFile {
        file: String,
    },
    /// The answer is a `Compact`, which is empty if there is no such input.
    Get {
        query: Query,
        name: String,
    },
    /// The answer is a [`Listing`].
    List {
        query: Query,
    },
    Done(Outcome),
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    /// What the function returned. It is empty after a `Load`.
    pub returned: Result<Compact, Fault>,
    pub printed: Vec<String>,
    pub warnings: Vec<Fault>,
}

/// What `ctx.get` or `ctx.list` asks of the inputs.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Query {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Listing {
    Once(Compact),
    ToKeep {
        inputs: Compact,
        /// Whether to forget all the lists that were kept before.
        is_alone: bool,
    },
    /// They are those that the worker has kept for this query.
    Kept,
}

/// An error or a warning, with those parts of a [`Problem`] that loading and running Starlark give.
#[derive(Serialize, Deserialize)]
pub struct Fault {
    code: String,
    message: String,
    hint: Option<String>,
    location: Option<Place>,
    /// In the parent.
    field: FieldPath,
    notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Place(#[serde(with = "LocationFields")] Location);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Location")]
struct LocationFields {
    file: String,
    line: usize,
    column: usize,
    width: usize,
    text: Option<String>,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("every sequence has a known length")
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> io::Result<T> {
    postcard::from_bytes(bytes).map_err(io::Error::other)
}

impl Function {
    pub fn name(self) -> &'static str {
        match self {
            Function::Expand => "expand",
            Function::Extend => "extend",
        }
    }

    /// How it is written, as a hint.
    pub fn usage(self) -> &'static str {
        match self {
            Function::Expand => {
                "a kind needs `def expand(parent, ctx)`, which returns the list of children"
            }
            Function::Extend => {
                "an extension needs `def extend(parent, children, ctx)`, which returns the final list of children"
            }
        }
    }
}

impl Query {
    pub fn new(api_version: &str, kind: &str, namespace: Option<&str>) -> Query {
        Query {
            api_version: api_version.into(),
            kind: kind.into(),
            namespace: namespace.map(String::from),
        }
    }
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Fault {
        Fault {
            code: problem.code.name().into(),
            message: problem.message.clone(),
            hint: problem.hint.clone(),
            location: problem.location.clone().map(Place),
            field: problem.path.clone(),
            notes: problem.notes.clone(),
        }
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Problem {
        let code = Code::ALL.iter().find(|code| code.name() == fault.code);
        let mut problem = Problem::new(*code.unwrap_or(&Code::Internal), fault.message);
        problem.hint = fault.hint;
        problem.location = fault.location.map(|Place(location)| location);
        problem.path = fault.field;
        problem.notes = fault.notes;
        problem
    }
}
