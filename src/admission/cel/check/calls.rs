//! Finds a call's function and the type of its result.

use super::{Checked, Checker, Typed, invalid};
use crate::admission::cel::CompileError;
use crate::admission::cel::datum::{Datum, Stop};
use crate::admission::cel::library::regex::Search;
use crate::admission::cel::library::{self, Function, Run, Style, printf};
use crate::admission::cel::parser::{Form, Syntax};
use crate::admission::cel::program::{Literal, Node};
use crate::admission::cel::types::{BOOL, Type};
use crate::text::count;
use crate::value::Value;

/// The server converts a literal as it compiles.
const CONVERSIONS: &[&str] = &[
    "bool",
    "double",
    "duration",
    "int",
    "string",
    "timestamp",
    "uint",
];

impl<'a> Checker<'a> {
    pub(super) fn function(&mut self, name: &str, arguments: &[Syntax<'a>]) -> Checked {
        match (name, arguments) {
            ("has", [argument]) => self.has(argument),
            ("&&", _) => self.logical(Node::And, arguments),
            ("||", _) => self.logical(Node::Or, arguments),
            _ => self.call(name, Style::Function, arguments),
        }
    }

    pub(super) fn method(&mut self, name: &str, arguments: &[Syntax<'a>]) -> Checked {
        if let Some(shape) = self.macro_shape(name, arguments.len()) {
            return self.expand(shape, arguments);
        }
        if let Some(prefix) = arguments[0].dotted_name()
            && let Some(function) = library::find(&format!("{prefix}.{name}"))
        {
            return self.call(function.name, Style::Function, &arguments[1..]);
        }
        let literals_before = self.uniform.len();
        let typed = self.call(name, Style::Method, arguments)?;
        if name == "format" {
            self.check_template(arguments)?;
            // What is formatted may be of mixed types.
            self.uniform.truncate(literals_before);
        }
        Ok(typed)
    }

    /// Only a literal template with a literal list, which has just been checked.
    fn check_template(&self, arguments: &[Syntax]) -> Result<(), CompileError> {
        let (Form::Literal(Literal::Plain(template)), Form::List(items)) =
            (&arguments[0].form, &arguments[1].form)
        else {
            return Ok(());
        };
        let Some(verbs) = printf::verbs(template.text()) else {
            return invalid("`format` has a clause that is not known".into());
        };
        if verbs.len() != items.len() {
            let wanted = count(verbs.len(), "clause");
            let given = count(items.len(), "value");
            return invalid(format!("`format` has {wanted} for {given}"));
        }
        let types = self.uniform.last().map_or(&[][..], Vec::as_slice);
        for (verb, of) in verbs.into_iter().zip(types) {
            if let Type::Named(name, _) = of
                && !printf::takes(verb, name)
            {
                return invalid(format!("`%{verb}` cannot format the type {of}"));
            }
        }
        Ok(())
    }

    fn logical(&mut self, make: fn(Vec<Node>) -> Node, operands: &[Syntax<'a>]) -> Checked {
        let mut nodes = Vec::new();
        for operand in operands {
            nodes.push(self.condition(operand)?);
        }
        let node = make(nodes);
        Ok(Typed { node, of: BOOL })
    }

    fn call(&mut self, name: &str, style: Style, arguments: &[Syntax<'a>]) -> Checked {
        let function = self.declared(name)?;
        let mut nodes = Vec::new();
        let mut types = Vec::new();
        for argument in arguments {
            let typed = self.check(argument)?;
            nodes.push(typed.node);
            types.push(typed.of);
        }
        let of = self.result_type(function, style, &types)?;
        let node = build(function, nodes, &of)?;
        Ok(Typed { node, of })
    }

    fn declared(&self, name: &str) -> Result<&'static Function, CompileError> {
        let Some(function) = library::find(name) else {
            return invalid(format!("there is no function `{name}`"));
        };
        if !self.has_library_of(function.since) {
            let first = function.since + 1;
            return invalid(format!(
                "a new policy cannot use `{name}` before Kubernetes 1.{first}"
            ));
        }
        Ok(function)
    }

    /// It is `dyn` if several overloads fit and their results differ.
    fn result_type(
        &mut self,
        function: &Function,
        style: Style,
        given: &[Type],
    ) -> Result<Type, CompileError> {
        let mut result = None;
        for overload in function.overloads() {
            if overload.style != style {
                continue;
            }
            let first = self.inference.reserve(2);
            let wanted: Vec<Type> = overload
                .parameters()
                .map(|one| Type::read(one, first))
                .collect();
            if !self.inference.assign_all(given, &wanted) {
                continue;
            }
            let own = self.inference.resolve(&Type::read(overload.result, first));
            match &result {
                Some(earlier) if *earlier != own => result = Some(Type::Dyn),
                _ => result = Some(own),
            }
        }
        result.ok_or_else(|| no_overload(function, style, given))
    }
}

fn no_overload(function: &Function, style: Style, given: &[Type]) -> CompileError {
    let types: Vec<String> = given.iter().map(Type::to_string).collect();
    let call = match style {
        Style::Function => format!("({})", types.join(", ")),
        Style::Method => format!("{}.({})", types[0], types[1..].join(", ")),
    };
    CompileError::Invalid(format!("`{}` cannot be applied to {call}", function.name))
}

fn build(
    function: &'static Function,
    mut nodes: Vec<Node>,
    of: &Type,
) -> Result<Node, CompileError> {
    match function.run {
        Run::Index(presence) => return Ok(Node::Index(boxed(nodes)?, presence)),
        Run::Conditional => return Ok(Node::Conditional(boxed(nodes)?)),
        Run::OrOptional => return Ok(Node::OrOptional(boxed(nodes)?)),
        Run::OrValue => return Ok(Node::OrValue(boxed(nodes)?)),
        Run::Search(kind) => {
            let pattern = nodes[1].as_plain().and_then(Value::as_str);
            return Ok(Node::Search(Box::new(Search::new(kind, pattern)?), nodes));
        }
        Run::Strict(..) => {}
    }
    match (function.name, &nodes[..]) {
        // The server does not evaluate what it looks for in an empty literal.
        ("in", [_, Node::Literal(Literal::Plain(Value::List(items)))]) if items.is_empty() => {
            return Ok(Node::Literal(Literal::Plain(Value::Bool(false))));
        }
        // The sum of no items is a zero of the static type.
        ("sum", _) => {
            if let Type::Named(name, _) = of {
                nodes.push(Node::Type(name));
            }
        }
        (name, [Node::Literal(literal)]) if CONVERSIONS.contains(&name) => {
            check_conversion(function, literal)?;
        }
        _ => {}
    }
    Ok(Node::Call(function, nodes))
}

fn boxed<const COUNT: usize>(nodes: Vec<Node>) -> Result<Box<[Node; COUNT]>, CompileError> {
    let wrong = |_| CompileError::Unsupported("a call has the wrong number of arguments".into());
    nodes.try_into().map_err(wrong)
}

fn check_conversion(function: &Function, literal: &Literal) -> Result<(), CompileError> {
    if let Run::Strict(run, _) = function.run
        && let Ok(argument) = Datum::of_literal(literal)
        && let Err(Stop::Error(reason)) = run(&[argument])
    {
        return invalid(format!(
            "`{}` fails on its literal: {reason}",
            function.name
        ));
    }
    Ok(())
}
