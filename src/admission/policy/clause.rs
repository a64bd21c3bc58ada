//! A policy's expressions, compiled one after another.

use std::collections::HashMap;

use super::doubt::Doubt;
use super::mentions::Mentions;
use crate::admission::cel::{
    CompileError, Declarations, Evaluation, Expression, Failure, ResultType, Variable,
};
use crate::value::{FieldPath, Str, Value};

/// An expression at its place in a policy.
pub struct Clause {
    pub path: FieldPath,
    pub text: String,
    pub mentions: Mentions,
    expression: Expression,
}

pub enum Outcome {
    True,
    False,
    /// The server gets this error.
    Error(String),
    Unknown(Doubt),
}

/// An expression for which the server refuses the whole policy.
pub struct Fault {
    pub path: FieldPath,
    pub reason: String,
}

pub struct Compiler {
    minor: u32,
    has_params: bool,
    pub variables: Vec<Variable>,
    mentions_by_variable: HashMap<Str, Mentions>,
    /// Those of all its expressions together.
    pub mentions: Mentions,
    pub first_fault: Option<Fault>,
}

impl Clause {
    pub fn test<'a>(&'a self, evaluation: &Evaluation<'a>) -> Outcome {
        match evaluation.boolean(&self.expression) {
            Ok(true) => Outcome::True,
            Ok(false) => Outcome::False,
            Err(Failure::Error(error)) => Outcome::Error(error),
            Err(Failure::Unknown(reason)) => Outcome::Unknown(Doubt::Expression(reason)),
        }
    }

    pub fn string<'a>(&'a self, evaluation: &Evaluation<'a>) -> Result<String, Failure> {
        evaluation.string(&self.expression)
    }
}

impl Compiler {
    /// `spec` is a policy's, or else a webhook.
    pub fn new(minor: u32, spec: &Value) -> Compiler {
        Compiler {
            minor,
            has_params: spec["paramKind"].is_set(),
            variables: Vec::new(),
            mentions_by_variable: HashMap::new(),
            mentions: Mentions::default(),
            first_fault: None,
        }
    }

    /// They cannot use variables, so they come before those.
    pub fn match_conditions(&mut self, spec: &Value) -> Vec<Clause> {
        let mut clauses = Vec::new();
        for (index, condition) in spec["matchConditions"].items().iter().enumerate() {
            let path = FieldPath::from("spec.matchConditions").index(index);
            clauses.push(self.clause(condition, path, "expression", ResultType::Bool));
        }
        clauses
    }

    pub fn declare_variables(&mut self, spec: &Value) {
        for (index, variable) in spec["variables"].items().iter().enumerate() {
            let path = FieldPath::from("spec.variables").index(index);
            let clause = self.clause(variable, path, "expression", ResultType::Any);
            let name = variable["name"].text();
            self.mentions_by_variable
                .insert(name.into(), clause.mentions);
            self.variables.push(Variable {
                name: name.into(),
                expression: clause.expression,
            });
        }
    }

    /// Compiles `holder[key]`, where `path` is the holder's.
    pub fn clause(
        &mut self,
        holder: &Value,
        path: FieldPath,
        key: &str,
        result: ResultType,
    ) -> Clause {
        let text = holder[key].text().trim();
        let path = path.key(key);
        let mentions = Mentions::of(text, &self.mentions_by_variable);
        self.mentions.include(&mentions);
        let declarations = Declarations {
            minor: self.minor,
            has_params: self.has_params,
            variables: &self.variables,
            result,
        };
        let expression = match Expression::compile(text, &declarations) {
            Ok(expression) => expression,
            Err(CompileError::Unsupported(reason)) => Expression::unknown(&reason),
            Err(CompileError::Invalid(reason)) => {
                let expression = Expression::unknown(&reason);
                let path = path.clone();
                self.first_fault.get_or_insert(Fault { path, reason });
                expression
            }
        };
        Clause {
            path,
            text: text.into(),
            mentions,
            expression,
        }
    }
}
