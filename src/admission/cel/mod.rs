//! CEL as the API server has it for admission policies.
//!
//! An expression has a value, or an error that the server gets too, or is unknown. Any doubt makes it unknown.

mod check;
mod collections;
mod compare;
mod datum;
mod evaluate;
mod lexer;
mod library;
mod parser;
mod program;
pub mod syntax;
#[cfg(test)]
pub(crate) mod tests;
mod types;

use std::cell::{Cell, OnceCell};

use crate::value::Value;
use datum::{Datum, Outcome, Stop};
use program::Node;
use types::Type;

/// Compiled once, and shared by threads.
pub struct Expression {
    root: Node,
    /// `None` if beget does not know its static type.
    of: Option<Type>,
    /// How deep evaluating it recurses, through its variables too.
    height: usize,
}

/// What an expression is compiled for.
pub struct Declarations<'a> {
    /// Of the release of Kubernetes, such as 34. It decides which functions there are.
    pub minor: u32,
    /// Whether `params` is declared.
    pub has_params: bool,
    /// The policy's variables that it can use, in order.
    pub variables: &'a [Variable],
    pub result: ResultType,
}

pub struct Variable {
    pub name: String,
    pub expression: Expression,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ResultType {
    Bool,
    String,
    /// An audit annotation's.
    StringOrNull,
    Any,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CompileError {
    /// The server refuses it, for this reason.
    Invalid(String),
    /// The server may well take it, but beget cannot evaluate it.
    Unsupported(String),
}

/// What expressions see. Any part may be or hold [`super::UNKNOWN`].
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub object: &'a Value,
    pub old_object: &'a Value,
    pub params: &'a Value,
    pub namespace_object: &'a Value,
    pub request: &'a Value,
}

/// One policy's view of one request. It evaluates each variable at most once, when it is first used.
pub struct Evaluation<'a> {
    pub inputs: Inputs<'a>,
    variables: &'a [Variable],
    values: OnceCell<Vec<OnceCell<Outcome<'a>>>>,
    /// Taken by the current expression.
    steps: Cell<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The server gets an error too, such as "no such key: x".
    Error(String),
    /// Why beget cannot tell what the server gets.
    Unknown(String),
}

impl Expression {
    pub fn compile(text: &str, declarations: &Declarations) -> Result<Expression, CompileError> {
        check::check(
            &parser::parse(text, declarations.minor, parser::Messages::Undeclared)?,
            declarations,
        )
    }

    /// Stands for one that is [`CompileError::Unsupported`], so that what does not depend on it can be evaluated.
    pub fn unknown(reason: &str) -> Expression {
        Expression {
            root: Node::Unknown(reason.into()),
            of: None,
            height: 1,
        }
    }
}

impl<'a> Evaluation<'a> {
    pub fn new(inputs: Inputs<'a>, variables: &'a [Variable]) -> Evaluation<'a> {
        Evaluation {
            inputs,
            variables,
            values: OnceCell::new(),
            steps: Cell::new(0),
        }
    }

    pub fn boolean(&self, expression: &'a Expression) -> Result<bool, Failure> {
        match self.run(&expression.root)? {
            Datum::Bool(truth) => Ok(truth),
            _ => Err(Failure::Unknown("its value is not a bool".into())),
        }
    }

    /// Null, which an audit annotation may be, is the empty string.
    pub fn string(&self, expression: &'a Expression) -> Result<String, Failure> {
        match self.run(&expression.root)? {
            Datum::Str(text) => Ok(text.to_string()),
            Datum::Null => Ok(String::new()),
            _ => Err(Failure::Unknown("its value is not a string".into())),
        }
    }
}

impl From<Stop<'_>> for Failure {
    fn from(stop: Stop) -> Failure {
        match stop {
            Stop::Error(reason) => Failure::Error(reason.into()),
            Stop::NoSuchKey(key) => Failure::Error(format!("no such key: {key}")),
            Stop::TooCostly => {
                Failure::Unknown("it takes too many steps or too much memory".into())
            }
            Stop::Unknown(reason) => Failure::Unknown(reason.into()),
        }
    }
}
