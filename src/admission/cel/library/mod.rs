//! The operators and functions, each with the overloads that the server declares for it.

pub mod access;
mod authorizer;
mod convert;
mod formats;
pub mod lists;
mod network;
mod operators;
mod optionals;
pub mod printf;
pub mod quantity;
mod re2;
pub mod regex;
mod strings;
mod time;
pub mod url;
mod versions;

use super::datum::{Datum, Outcome};
use super::program::Presence;

const LIBRARIES: &[&[Function]] = &[
    operators::FUNCTIONS,
    access::FUNCTIONS,
    strings::FUNCTIONS,
    regex::FUNCTIONS,
    optionals::FUNCTIONS,
    convert::FUNCTIONS,
    lists::FUNCTIONS,
    quantity::FUNCTIONS,
    time::FUNCTIONS,
    network::FUNCTIONS,
    url::FUNCTIONS,
    versions::FUNCTIONS,
    formats::FUNCTIONS,
    authorizer::FUNCTIONS,
];

pub struct Function {
    pub name: &'static str,
    /// Such as `(int int) int; string.(int) bool`, where the second is a method of strings.
    signatures: &'static str,
    /// The minor release whose libraries first have it.
    pub since: u32,
    pub run: Run,
}

/// A method's receiver is its first argument.
type Body = for<'a> fn(&[Datum<'a>]) -> Outcome<'a>;

#[derive(Clone, Copy)]
pub enum Run {
    /// It needs the values of all its arguments.
    Strict(Body, Cost),
    Search(regex::Kind),
    Index(Presence),
    Conditional,
    OrOptional,
    OrValue,
}

/// How a function's time and memory grow with its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    Constant,
    /// With the length of a string.
    Text,
    /// As [`Cost::Linear`], but a map's key is found at once.
    Membership,
    /// With their lengths.
    Shallow,
    /// With all that they hold.
    Linear,
    /// With the first times the last.
    Quadratic,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Function,
    Method,
}

pub struct Overload {
    pub style: Style,
    receiver: &'static str,
    arguments: &'static str,
    pub result: &'static str,
}

pub fn find(name: &str) -> Option<&'static Function> {
    let mut all = LIBRARIES.iter().copied().flatten();
    all.find(|function| function.name == name)
}

/// One whose cost is [`Cost::Linear`], and that every supported release has.
const fn function(name: &'static str, signatures: &'static str, body: Body) -> Function {
    special(name, signatures, Run::Strict(body, Cost::Linear))
}

const fn special(name: &'static str, signatures: &'static str, run: Run) -> Function {
    Function {
        name,
        signatures,
        since: 0,
        run,
    }
}

impl Function {
    const fn since(mut self, minor: u32) -> Function {
        self.since = minor;
        self
    }

    const fn cost(mut self, cost: Cost) -> Function {
        if let Run::Strict(body, _) = self.run {
            self.run = Run::Strict(body, cost);
        }
        self
    }

    pub fn overloads(&self) -> impl Iterator<Item = Overload> {
        self.signatures.split("; ").filter_map(Overload::read)
    }
}

impl Overload {
    fn read(signature: &'static str) -> Option<Overload> {
        let (receiver, rest) = signature.split_once('(')?;
        let (arguments, result) = rest.split_once(") ")?;
        let style = if receiver.is_empty() {
            Style::Function
        } else {
            Style::Method
        };
        Some(Overload {
            style,
            receiver: receiver.trim_end_matches('.'),
            arguments,
            result,
        })
    }

    pub fn parameters(&self) -> impl Iterator<Item = &'static str> {
        let receiver = self.receiver.split_whitespace();
        receiver.chain(self.arguments.split_whitespace())
    }
}
