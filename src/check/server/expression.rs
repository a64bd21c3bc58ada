//! Compiles the CEL in an object, as the server does before it stores one.

use super::minor;
use crate::admission::cel::{self, CompileError, Declarations, Expression, ResultType, Variable};
use crate::problem::{Code, Findings, Problem};
use crate::value::Value;

/// What the expressions in one part of a policy or a webhook can name.
pub struct Environment {
    has_params: bool,
    variables: Vec<Variable>,
}

impl Environment {
    /// `holder` is a webhook, or a policy's `spec`.
    pub fn of(holder: &Value) -> Environment {
        Environment {
            has_params: holder["paramKind"].is_set(),
            variables: Vec::new(),
        }
    }

    pub fn check<'v>(&self, text: &'v Value, result: ResultType, findings: &mut Findings<'v>) {
        self.compile(text, result, findings);
    }

    /// Checks the expression of one of a policy's `variables`. Whatever comes of it, later expressions can use it.
    pub fn declare<'v>(&mut self, variable: &'v Value, findings: &mut Findings<'v>) {
        let compiled = self.compile(&variable["expression"], ResultType::Any, findings);
        self.variables.push(Variable {
            name: variable["name"].text().to_owned(),
            expression: compiled.unwrap_or_else(|| Expression::unknown("it is not compiled")),
        });
    }

    fn compile<'v>(
        &self,
        text: &'v Value,
        result: ResultType,
        findings: &mut Findings<'v>,
    ) -> Option<Expression> {
        if text.text().is_empty() {
            return None;
        }
        let declarations = Declarations {
            minor: minor(findings),
            has_params: self.has_params,
            variables: &self.variables,
            result,
        };
        // The server trims some expressions, and CEL itself skips fewer kinds of space.
        match Expression::compile(text.text().trim(), &declarations) {
            Ok(expression) => Some(expression),
            Err(error) => {
                report(text, error, findings);
                None
            }
        }
    }
}

/// For an expression whose variables and functions beget does not know.
pub fn check_grammar<'v>(text: &'v Value, findings: &mut Findings<'v>) {
    if !text.text().is_empty()
        && let Err(error) = cel::syntax::check(text.text().trim(), minor(findings))
    {
        report(text, error, findings);
    }
}

fn report<'v>(text: &'v Value, error: CompileError, findings: &mut Findings<'v>) {
    if let CompileError::Invalid(reason) = error {
        let message = format!("this expression does not compile: {reason}");
        findings.add(text, Problem::new(Code::Cel, message));
    }
}
