//! A step's `when`, compiled to one expression.
//!
//! Argo's own `when` pastes values into the condition and then parses it, so a space or a quote in one breaks it. In an
//! expression a value stays a value, and Argo's `when` sees only `true` or `false`.

use std::iter::Peekable;
use std::sync::LazyLock;
use std::vec;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::expression;
use super::scope::{Known, STATUS, Scope};
use super::tags::{self, Piece, braced};
use super::tokens::{self, Token};
use crate::builtins::build::refusal;
use crate::problem::Problem;

const COMPARISONS: [&str; 9] = ["==", "!=", "<", "<=", ">", ">=", "=~", "!~", "in"];
const STATUSES: [&str; 3] = ["Succeeded", "Failed", "Error"];
const NUMBER: &str = "^[-+]?[0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)?$";
/// It bounds the parser's depth, and keeps the expression below Argo's limit of 10,000 nodes.
const MOST_TOKENS: usize = 200;
const EXAMPLE: &str =
    "write it as in `{{steps.check.outputs.ok}} == true && {{parameters.mode}} != 'dry run'`";

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Condition {
    Text(String),
    Fixed(bool),
}

impl Condition {
    pub fn compile(&self, scope: &mut Scope) -> Result<String, Problem> {
        let text = match self {
            Condition::Text(text) => text,
            Condition::Fixed(runs) => return Ok(runs.to_string()),
        };
        let tokens = tokens::split(text)?;
        if tokens.len() > MOST_TOKENS {
            let message = format!("the condition has more than {MOST_TOKENS} values and operators");
            return Err(refusal(message).hint("decide in a step, and test its output"));
        }
        let mut parser = Parser {
            tokens: tokens.into_iter().peekable(),
            scope,
        };
        let compiled = parser.any()?;
        match parser.tokens.next() {
            None => Ok(expression::tag(&compiled)),
            found => Err(expected("`&&`, `||` or the end", found)),
        }
    }
}

/// Each method reads one part of the grammar, and returns its expression.
struct Parser<'p, 'a> {
    tokens: Peekable<vec::IntoIter<Token>>,
    scope: &'p mut Scope<'a>,
}

impl Parser<'_, '_> {
    fn any(&mut self) -> Result<String, Problem> {
        let mut alternatives = vec![self.all()?];
        while self.take("||") {
            alternatives.push(self.all()?);
        }
        Ok(alternatives.join(" || "))
    }

    fn all(&mut self) -> Result<String, Problem> {
        let mut terms = vec![self.term()?];
        while self.take("&&") {
            terms.push(self.term()?);
        }
        Ok(terms.join(" && "))
    }

    fn term(&mut self) -> Result<String, Problem> {
        if self.take("!") {
            return Ok(not(&self.term()?));
        }
        if self.take("(") {
            let inner = self.any()?;
            self.require(")")?;
            return Ok(format!("({inner})"));
        }
        let left = self.operand()?;
        if self.take("!") {
            self.require("in")?;
            return Ok(not(&self.membership(&left)?));
        }
        match COMPARISONS.into_iter().find(|operator| self.take(operator)) {
            Some("in") => self.membership(&left),
            Some(operator) => compare(&left, operator, &self.operand()?),
            None if matches!(self.tokens.peek(), Some(Token::Bare(_) | Token::Quoted(_))) => {
                Err(expected("a comparison such as `==`", self.tokens.next()))
            }
            None => truth(&left),
        }
    }

    /// Reads `[a, b]`, or `(a, b)` as Argo writes it.
    fn membership(&mut self, left: &Operand) -> Result<String, Problem> {
        let end = if self.take("(") {
            ")"
        } else {
            self.require("[")?;
            "]"
        };
        let mut alternatives = vec![compare(left, "==", &self.operand()?)?];
        while self.take(",") {
            alternatives.push(compare(left, "==", &self.operand()?)?);
        }
        self.require(end)?;
        Ok(format!("({})", alternatives.join(" || ")))
    }

    fn operand(&mut self) -> Result<Operand, Problem> {
        let (text, is_quoted) = match self.tokens.next() {
            Some(Token::Quoted(text)) => (text, true),
            Some(Token::Bare(text)) => (text, false),
            found => return Err(expected("a value", found)),
        };
        let mut parts = Vec::new();
        let mut sort = Sort::of_literal(&text, is_quoted);
        for piece in tags::pieces(&text)? {
            match piece {
                Piece::Text(text) => parts.push(expression::string(text)),
                Piece::Tag(tag) => {
                    let known = self.scope.resolve_before_pod(tag, "when")?;
                    parts.push(self.scope.expression(known));
                    sort = match known {
                        Known::Run(STATUS) if tags::only_tag(&text).is_some() => Sort::Status,
                        _ => Sort::Variable,
                    };
                }
            }
        }
        if sort == Sort::Word && lacks_braces(&text) {
            let problem = refusal(format!("`{text}` is only a word here"));
            return Err(problem.hint(format!("write `{}`, or put it in quotes", braced(&text))));
        }
        let expression = match &parts[..] {
            [] => expression::string(""),
            [only] => only.clone(),
            _ => format!("({})", parts.join(" + ")),
        };
        Ok(Operand {
            text,
            expression,
            sort,
        })
    }

    fn take(&mut self, symbol: &'static str) -> bool {
        self.tokens.next_if_eq(&Token::Symbol(symbol)).is_some()
    }

    fn require(&mut self, symbol: &'static str) -> Result<(), Problem> {
        if self.take(symbol) {
            return Ok(());
        }
        Err(expected(&format!("`{symbol}`"), self.tokens.next()))
    }
}

struct Operand {
    /// As it is written, without its quotes.
    text: String,
    /// Gives it as a string.
    expression: String,
    sort: Sort,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    /// It has a tag in it.
    Variable,
    Status,
    Number,
    Boolean,
    Word,
    Quoted,
}

impl Sort {
    fn of_literal(text: &str, is_quoted: bool) -> Sort {
        if is_quoted {
            Sort::Quoted
        } else if is_number(text) {
            Sort::Number
        } else if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
            Sort::Boolean
        } else {
            Sort::Word
        }
    }

    fn varies(self) -> bool {
        matches!(self, Sort::Variable | Sort::Status)
    }
}

/// A value that stands alone.
fn truth(operand: &Operand) -> Result<String, Problem> {
    match operand.sort {
        Sort::Boolean => Ok(operand.text.to_lowercase()),
        Sort::Variable => Ok(format!("{} == 'true'", as_boolean(operand))),
        _ => Err(refusal(format!("`{}` is neither true nor false", operand.text)).hint(EXAMPLE)),
    }
}

fn compare(left: &Operand, operator: &str, right: &Operand) -> Result<String, Problem> {
    if !left.sort.varies() && !right.sort.varies() {
        let message = format!(
            "`{}` and `{}` are both fixed, so the result never changes",
            left.text, right.text
        );
        return Err(refusal(message).hint(EXAMPLE));
    }
    match operator {
        "==" => equality(left, right),
        "!=" => Ok(not(&equality(left, right)?)),
        "=~" => matching(left, right),
        "!~" => Ok(not(&matching(left, right)?)),
        _ => ordering(left, operator, right),
    }
}

fn equality(left: &Operand, right: &Operand) -> Result<String, Problem> {
    let (value, other) = if left.sort.varies() {
        (left, right)
    } else {
        (right, left)
    };
    if value.sort == Sort::Status
        && !other.sort.varies()
        && !STATUSES.contains(&other.text.as_str())
    {
        let problem = refusal(format!("a run's status is never `{}`", other.text));
        return Err(problem.choose_from(&other.text, STATUSES));
    }
    Ok(match other.sort {
        Sort::Number => as_numbers(value, "==", other),
        Sort::Boolean => format!("{} == '{}'", as_boolean(value), other.text.to_lowercase()),
        _ => format!("{} == {}", value.expression, other.expression),
    })
}

fn ordering(left: &Operand, operator: &str, right: &Operand) -> Result<String, Problem> {
    for side in [left, right] {
        match side.sort {
            Sort::Variable | Sort::Number => {}
            Sort::Quoted if is_number(&side.text) => {}
            Sort::Quoted => {
                return Ok(format!(
                    "{} {operator} {}",
                    left.expression, right.expression
                ));
            }
            Sort::Status | Sort::Boolean | Sort::Word => {
                let problem = refusal(format!(
                    "`{operator}` compares numbers, and `{}` is not one",
                    side.text
                ));
                return Err(problem.hint("to compare text, such as dates, put it in quotes"));
            }
        }
    }
    Ok(as_numbers(left, operator, right))
}

fn matching(value: &Operand, pattern: &Operand) -> Result<String, Problem> {
    if pattern.sort.varies() {
        return Err(refusal("a regular expression cannot hold a tag"));
    }
    if Regex::new(&pattern.text).is_err() {
        return Err(refusal(format!(
            "`{}` is not a regular expression",
            pattern.text
        )));
    }
    Ok(format!(
        "{} matches {}",
        value.expression, pattern.expression
    ))
}

/// False where a value is no number, such as the output of a skipped step.
fn as_numbers(left: &Operand, operator: &str, right: &Operand) -> String {
    let mut terms = Vec::new();
    for side in [left, right] {
        if side.sort.varies() {
            terms.push(format!("trim({}) matches '{NUMBER}'", side.expression));
        }
    }
    terms.push(format!("{} {operator} {}", as_float(left), as_float(right)));
    terms.join(" && ")
}

fn as_float(operand: &Operand) -> String {
    if operand.sort.varies() {
        format!("float(trim({}))", operand.expression)
    } else {
        format!("float({})", operand.expression)
    }
}

/// Python prints `True`.
fn as_boolean(operand: &Operand) -> String {
    format!("lower(trim({}))", operand.expression)
}

fn not(expression: &str) -> String {
    format!("!({expression})")
}

fn is_number(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(NUMBER).expect("a valid pattern"));
    PATTERN.is_match(text)
}

fn lacks_braces(word: &str) -> bool {
    let prefix = word.split_once('.').map(|(prefix, _)| prefix);
    word == "item" || matches!(prefix, Some("parameters" | "steps" | "item" | "workflow"))
}

fn expected(wanted: &str, found: Option<Token>) -> Problem {
    let found = match found {
        Some(Token::Symbol(symbol)) => format!("`{symbol}`"),
        Some(Token::Bare(text) | Token::Quoted(text)) => format!("`{text}`"),
        None => "its end".into(),
    };
    refusal(format!("expected {wanted} in the condition, found {found}")).hint(EXAMPLE)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::Job;
    use super::super::graph::Graph;
    use super::*;
    use crate::value::value;

    fn compile(text: &str) -> Result<String, String> {
        let job = value!({
            "parameters": {"a": "", "b-c": ""},
            "steps": [{"name": "first"}],
            "finally": [{"name": "last"}],
        });
        let job: Job = job.parse().unwrap();
        let graph = Graph::new(&job.steps, &job.finally);
        let compiled = Condition::Text(text.into()).compile(&mut Scope::new(&job, &graph, 1));
        match compiled {
            Ok(tag) => Ok(tag.replace("workflow.parameters", "P").replace(NUMBER, "N")),
            Err(problem) => Err(problem.message.clone()),
        }
    }

    #[test]
    fn a_condition_becomes_an_expression() {
        let cases = [
            ("'{{parameters.a}}' == 'full'", "P.a == 'full'"),
            ("{{ parameters.b-c }}!=dry-run", "!(P['b-c'] == 'dry-run')"),
            (
                r#"v{{parameters.a}} == "it's \"so\"""#,
                r#"('v' + P.a) == 'it\'s "so"'"#,
            ),
            ("{{parameters.a}} == ''", "P.a == ''"),
            ("False == {{parameters.a}}", "lower(trim(P.a)) == 'false'"),
            ("not {{parameters.a}}", "!(lower(trim(P.a)) == 'true')"),
            (
                "-1 < {{parameters.a}}",
                "trim(P.a) matches 'N' && float('-1') < float(trim(P.a))",
            ),
            ("{{parameters.a}} >= '2026-01-02'", "P.a >= '2026-01-02'"),
            (r"{{parameters.a}} =~ '^v\d'", r"P.a matches '^v\\d'"),
            (
                "{{parameters.a}} not in [x, 'y']",
                "!((P.a == 'x' || P.a == 'y'))",
            ),
            (
                "true && (false or {{workflow.status}} == Error)",
                "true && (false || workflow.status == 'Error')",
            ),
        ];
        for (text, expected) in cases {
            assert_eq!(compile(text), Ok(expression::tag(expected)), "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        let cases = [
            ("", "expected a value in the condition, found its end"),
            (
                "({{parameters.a}}",
                "expected `)` in the condition, found its end",
            ),
            (
                "{{parameters.a}} is x",
                "expected a comparison such as `==` in the condition, found `is`",
            ),
            (
                "{{parameters.a}} == dry run",
                "expected `&&`, `||` or the end in the condition, found `run`",
            ),
            ("{{parameters.a}} = x", "`=` is not an operator"),
            (
                "{{parameters.a}} == 'x",
                "the condition lacks a closing `'`",
            ),
            ("{{parameters.a == x", "`{{` is never closed"),
            ("parameters.a == x", "`parameters.a` is only a word here"),
            (
                "mode == x",
                "`mode` and `x` are both fixed, so the result never changes",
            ),
            ("always", "`always` is neither true nor false"),
            ("{{a}} == x", "`{{a}}` would not resolve"),
            (
                "{{parameters.a}} > x",
                "`>` compares numbers, and `x` is not one",
            ),
            ("{{parameters.a}} =~ '('", "`(` is not a regular expression"),
            (
                "{{workflow.status}} == failed",
                "a run's status is never `failed`",
            ),
            (
                "{{pod.name}} == x",
                "`{{pod.name}}` cannot be used in `when`, as the step has no pod yet",
            ),
        ];
        for (text, expected) in cases {
            assert_eq!(compile(text), Err(expected.into()), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn whatever_compiles_is_one_tag(
            text in r#"(\{\{parameters\.a\}\}|==|==|[<!(){}'"\\ é1]|&&|'\}\}'){1,7}"#,
        ) {
            if let Ok(tag) = compile(&text) {
                prop_assert_eq!(tag.rfind("{{"), Some(0));
                prop_assert_eq!(tag.find("}}"), Some(tag.len() - 2));
            }
        }
    }
}
