//! Compiles the CEL of a policy or a webhook, as the server does before it stores one.

use crate::admission::cel::{CompileError, Declarations, Expression, ResultType, Variable};
use crate::check::server::MINOR;
use crate::problem::{Code, Findings, Problem};
use crate::value::Value;

/// Of a type that is known only at run time, so that any use of it compiles.
const ANY_VALUE: &str = "dyn(object)";

/// What the expressions in one place can name.
pub struct Environment {
    has_params: bool,
    variables: Vec<Variable>,
    /// A variable could not be declared, so a later expression might be refused only for naming it.
    is_incomplete: bool,
}

impl Environment {
    /// `holder` is a webhook, or a policy's `spec`.
    pub fn of(holder: &Value) -> Environment {
        Environment {
            has_params: holder["paramKind"].is_set(),
            variables: Vec::new(),
            is_incomplete: false,
        }
    }

    pub fn check<'v>(&self, text: &'v Value, result: ResultType, findings: &mut Findings<'v>) {
        self.compile_field(text, result, findings);
    }

    /// Checks the expression of one of a policy's `variables`, and lets later expressions use it.
    pub fn declare<'v>(&mut self, variable: &'v Value, findings: &mut Findings<'v>) {
        let compiled = self
            .compile_field(&variable["expression"], ResultType::Any, findings)
            .or_else(|| self.compile(ANY_VALUE, ResultType::Any).ok());
        match compiled {
            Some(expression) => self.variables.push(Variable {
                name: variable["name"].text().to_owned(),
                expression,
            }),
            None => self.is_incomplete = true,
        }
    }

    fn compile_field<'v>(
        &self,
        text: &'v Value,
        result: ResultType,
        findings: &mut Findings<'v>,
    ) -> Option<Expression> {
        if text.text().is_empty() || self.is_incomplete {
            return None;
        }
        if text.text().trim().is_empty() {
            findings.add(text, Problem::new(Code::Cel, "this expression is blank"));
            return None;
        }
        match self.compile(text.text(), result) {
            Ok(expression) => Some(expression),
            Err(CompileError::Unsupported(_)) => None,
            Err(CompileError::Invalid(reason)) => {
                let message = format!("this expression does not compile: {reason}");
                findings.add(text, Problem::new(Code::Cel, message));
                None
            }
        }
    }

    fn compile(&self, text: &str, result: ResultType) -> Result<Expression, CompileError> {
        let declarations = Declarations {
            minor: MINOR,
            has_params: self.has_params,
            variables: &self.variables,
            result,
        };
        Expression::compile(text, &declarations)
    }
}
