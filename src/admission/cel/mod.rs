//! CEL as the API server has it for admission policies.

use crate::value::Value;

/// Compiled once, and shared by threads.
pub struct Expression {}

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
}

pub enum Failure {
    /// The server gets an error too, such as "no such key: x".
    Error(String),
    /// Why beget cannot tell what the server gets.
    Unknown(String),
}

impl Expression {
    pub fn compile(_text: &str, _declarations: &Declarations) -> Result<Expression, CompileError> {
        Err(CompileError::Unsupported(String::new()))
    }
}

impl<'a> Evaluation<'a> {
    pub fn new(inputs: Inputs<'a>, _variables: &'a [Variable]) -> Evaluation<'a> {
        Evaluation { inputs }
    }

    pub fn boolean(&self, _expression: &'a Expression) -> Result<bool, Failure> {
        Err(Failure::Unknown(String::new()))
    }

    pub fn string(&self, _expression: &'a Expression) -> Result<String, Failure> {
        Err(Failure::Unknown(String::new()))
    }
}
