//! Static types, and the inference by which the server decides whether an expression compiles.

use std::cell::Cell;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Dyn,
    /// Still to be inferred.
    Variable(usize),
    /// Such as `int`, or `map` with two parameters.
    Named(&'static str, Vec<Type>),
}

pub const BOOL: Type = Type::simple("bool");
pub const INT: Type = Type::simple("int");
pub const STRING: Type = Type::simple("string");
pub const NULL: Type = Type::simple("null");

/// Every other type can be compared with `null`.
const NEVER_NULL: &[&str] = &[
    "bool", "int", "uint", "double", "string", "bytes", "list", "map", "type",
];

/// A type can double in size with each macro, so inference has limits.
const MOST_STEPS: usize = 2_000_000;
const MOST_PARTS: usize = 64;

impl Type {
    pub const fn simple(name: &'static str) -> Type {
        Type::Named(name, Vec::new())
    }

    pub fn list(item: Type) -> Type {
        Type::Named("list", vec![item])
    }

    pub fn map(key: Type, value: Type) -> Type {
        Type::Named("map", vec![key, value])
    }

    pub fn optional(value: Type) -> Type {
        Type::Named("optional", vec![value])
    }

    /// Reads such as `map<string,list<A>>`. `A` and `B` are the two variables from `first_variable` on.
    pub fn read(text: &'static str, first_variable: usize) -> Type {
        let Some((name, rest)) = text.split_once('<') else {
            return match text {
                "dyn" => Type::Dyn,
                "A" => Type::Variable(first_variable),
                "B" => Type::Variable(first_variable + 1),
                name => Type::simple(name),
            };
        };
        let count = if name == "map" { 2 } else { 1 };
        let parameters = rest[..rest.len() - 1].splitn(count, ',');
        let read = |parameter| Type::read(parameter, first_variable);
        Type::Named(name, parameters.map(read).collect())
    }

    /// What an optional holds.
    pub fn inside_optional(&self) -> Option<&Type> {
        match self {
            Type::Named("optional", parameters) => parameters.first(),
            _ => None,
        }
    }

    /// The type that a policy's variable gets from an expression of this type.
    pub fn as_variable(&self) -> Type {
        match self {
            Type::Named(name @ ("list" | "map"), parameters) => {
                Type::Named(name, parameters.iter().map(Type::as_variable).collect())
            }
            Type::Named(
                "bool" | "bytes" | "double" | "duration" | "int" | "null" | "string" | "timestamp"
                | "uint",
                _,
            ) => self.clone(),
            _ => Type::Dyn,
        }
    }

    /// What was never inferred is `dyn`.
    pub fn settled(&self) -> Type {
        match self {
            Type::Named(name, parameters) => {
                Type::Named(name, parameters.iter().map(Type::settled).collect())
            }
            _ => Type::Dyn,
        }
    }

    fn is_as_general_as(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Named(name, own), Type::Named(other_name, others)) => {
                name == other_name && own.iter().zip(others).all(|(a, b)| a.is_as_general_as(b))
            }
            (Type::Named(..), _) => false,
            _ => true,
        }
    }

    pub fn most_general(self, other: Type) -> Type {
        if self.is_as_general_as(&other) {
            self
        } else {
            other
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Type::Named(name, parameters) = self else {
            return out.write_str("dyn");
        };
        match &parameters[..] {
            [one] => write!(out, "{name}({one})"),
            [key, value] => write!(out, "{name}({key}, {value})"),
            _ => out.write_str(name),
        }
    }
}

#[derive(Default)]
pub struct Inference {
    bound: Vec<Option<Type>>,
    /// What to restore if the current attempt fails.
    undo: Vec<Binding>,
    steps: Cell<usize>,
}

struct Binding {
    variable: usize,
    to: Option<Type>,
}

impl Inference {
    /// If so, nothing that it has said can be trusted.
    pub fn has_given_up(&self) -> bool {
        self.steps.get() > MOST_STEPS
    }

    /// Returns the first of `count` new variables.
    pub fn reserve(&mut self, count: usize) -> usize {
        let first = self.bound.len();
        self.bound.resize(first + count, None);
        first
    }

    pub fn fresh(&mut self) -> Type {
        Type::Variable(self.reserve(1))
    }

    /// With all that is known so far.
    pub fn resolve(&self, of: &Type) -> Type {
        self.substitute(of, &mut 0)
    }

    fn step(&self, parts: &mut usize) -> bool {
        *parts += 1;
        let cost = if *parts > MOST_PARTS { MOST_STEPS } else { 1 };
        self.steps.set(self.steps.get().saturating_add(cost));
        !self.has_given_up()
    }

    fn substitute(&self, of: &Type, parts: &mut usize) -> Type {
        if !self.step(parts) {
            return Type::Dyn;
        }
        match of {
            Type::Dyn => Type::Dyn,
            Type::Variable(variable) => match &self.bound[*variable] {
                Some(bound) => self.substitute(bound, parts),
                None => of.clone(),
            },
            Type::Named(name, parameters) => {
                let parameters = parameters.iter().map(|one| self.substitute(one, parts));
                Type::Named(name, parameters.collect())
            }
        }
    }

    pub fn assign(&mut self, given: &Type, wanted: &Type) -> bool {
        self.assign_all(std::slice::from_ref(given), std::slice::from_ref(wanted))
    }

    /// Whether each given type fits the wanted one. Only then does it keep what it has learnt.
    pub fn assign_all(&mut self, given: &[Type], wanted: &[Type]) -> bool {
        self.undo.clear();
        if self.unify_all(given, wanted, &mut 0) {
            return true;
        }
        while let Some(binding) = self.undo.pop() {
            self.bound[binding.variable] = binding.to;
        }
        false
    }

    fn unify_all(&mut self, given: &[Type], wanted: &[Type], parts: &mut usize) -> bool {
        given.len() == wanted.len()
            && given
                .iter()
                .zip(wanted)
                .all(|(a, b)| self.unify(a, b, parts))
    }

    fn unify(&mut self, given: &Type, wanted: &Type, parts: &mut usize) -> bool {
        if !self.step(parts) || given == wanted {
            return true;
        }
        if let Type::Variable(variable) = wanted {
            let was_bound = self.bound[*variable].is_some();
            if self.bind(*variable, given, parts) {
                return true;
            }
            if was_bound {
                return false;
            }
        }
        match (given, wanted) {
            (Type::Variable(variable), _) => self.bind(*variable, wanted, parts),
            (Type::Dyn, _) | (_, Type::Dyn) => true,
            (Type::Named("type", _), Type::Named("type", _)) => true,
            (Type::Named("null", _), Type::Named(other, _))
            | (Type::Named(other, _), Type::Named("null", _)) => !NEVER_NULL.contains(other),
            (Type::Named(name, own), Type::Named(other, others)) => {
                name == other && self.unify_all(own, others, parts)
            }
            (Type::Named(..), Type::Variable(_)) => false,
        }
    }

    /// A variable that is bound already widens to the more general of the two types.
    fn bind(&mut self, variable: usize, to: &Type, parts: &mut usize) -> bool {
        let mut to = to.clone();
        let earlier = self.bound[variable].clone();
        if let Some(earlier) = &earlier {
            if !self.unify(&to, earlier, parts) {
                return false;
            }
            to = to.most_general(earlier.clone());
        }
        if self.leads_to(&to, variable, &mut 0) {
            return earlier.is_some();
        }
        self.bound[variable] = Some(to);
        self.undo.push(Binding {
            variable,
            to: earlier,
        });
        true
    }

    fn leads_to(&self, from: &Type, variable: usize, parts: &mut usize) -> bool {
        if !self.step(parts) {
            return true;
        }
        match from {
            Type::Dyn => false,
            Type::Variable(own) if *own == variable => true,
            Type::Variable(own) => match &self.bound[*own] {
                Some(bound) => self.leads_to(bound, variable, parts),
                None => false,
            },
            Type::Named(_, parameters) => parameters
                .iter()
                .any(|one| self.leads_to(one, variable, parts)),
        }
    }
}
