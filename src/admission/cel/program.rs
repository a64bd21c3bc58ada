//! A checked expression, with its names and functions resolved.

use super::library::Function;
use super::library::regex::Search;
use crate::value::{Str, Value};

pub enum Node {
    Literal(Literal),
    Input(Input),
    /// One of the policy's, by its position.
    Variable(usize),
    /// A macro's variable, counted from the innermost.
    Local(usize),
    Type(&'static str),
    /// Why only the server can evaluate it.
    Unknown(Str),
    Select(Box<Node>, Str, Presence),
    Index(Box<[Node; 2]>, Presence),
    Has(Box<Node>, Str),
    And(Vec<Node>),
    Or(Vec<Node>),
    /// The condition and the two branches.
    Conditional(Box<[Node; 3]>),
    /// `or`, which evaluates its argument only if it needs it.
    OrOptional(Box<[Node; 2]>),
    OrValue(Box<[Node; 2]>),
    Call(&'static Function, Vec<Node>),
    Search(Box<Search>, Vec<Node>),
    List(Vec<Item>),
    Map(Vec<Entry>),
    Macro(Box<Macro>),
}

#[derive(Clone)]
pub enum Literal {
    Plain(Value),
    Uint(u64),
    Double(f64),
    Bytes(Vec<u8>),
}

#[derive(Clone, Copy)]
pub enum Input {
    Object,
    OldObject,
    Params,
    NamespaceObject,
    Request,
}

/// Whether there is a `?`, as in `a.?b` and `[?a]`.
#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Required,
    Optional,
}

pub struct Item {
    pub value: Node,
    pub presence: Presence,
}

pub struct Entry {
    pub key: Node,
    pub item: Item,
}

pub struct Macro {
    pub kind: MacroKind,
    pub range: Node,
    /// Whether it binds an index or a key, and then a value.
    pub has_two_variables: bool,
    pub filter: Option<Node>,
    pub body: Node,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MacroKind {
    All,
    Exists,
    ExistsOne,
    /// `map`, `filter` and `transformList`.
    ToList,
    TransformMap,
    TransformMapEntry,
    SortBy,
    OptMap,
    OptFlatMap,
}

impl Node {
    pub fn as_plain(&self) -> Option<&Value> {
        match self {
            Node::Literal(Literal::Plain(value)) => Some(value),
            _ => None,
        }
    }
}
