//! Evaluates one CEL rule, and words its refusal. A panic in the `cel` crate counts as a failure to evaluate.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, OnceLock};

use cel::objects::OptionalValue;
use cel::{Context, IdedExpr, Value as Cel};
use kube_cel::KubeCelExt;

use super::convert::{ItemOrder, to_cel};
use super::cost;
use super::optionals::{self, Rewriter};
use super::parse::{Parsed, parse};
use super::reads::{Selection, selections};
use crate::problem::{Code, Problem};
use crate::schema::Shape;
use crate::text::shorten;
use crate::value::Value;

/// In characters.
const LONGEST_QUOTED_RULE: usize = 200;
const LONGEST_MESSAGE: usize = 1000;

pub struct CelRule {
    text: String,
    message: String,
    message_expression: String,
    field_path: String,
    pub(super) optional_old_self: bool,
    /// How deep its loops, and those of its message, are nested.
    loops: usize,
    program: OnceLock<Option<IdedExpr>>,
}

/// What a rule sees as `self` and `oldSelf`.
#[derive(Clone, Copy)]
pub(super) struct RuleInput<'a> {
    pub shape: Shape<'a>,
    pub old: Option<&'a Value>,
    pub value: &'a Value,
}

impl CelRule {
    pub fn new(rule: &Value) -> CelRule {
        CelRule {
            text: rule["rule"].text().trim().into(),
            message: rule["message"].text().trim().into(),
            message_expression: rule["messageExpression"].text().into(),
            field_path: rule["fieldPath"].text().into(),
            optional_old_self: rule["optionalOldSelf"].is_true(),
            loops: cost::nested_loops(rule["rule"].text())
                .max(cost::nested_loops(rule["messageExpression"].text())),
            program: OnceLock::new(),
        }
    }

    pub(super) fn is_transition(&self) -> bool {
        self.text.contains("oldSelf")
    }

    /// What it and its message read. What cannot be parsed is taken to read all.
    pub(super) fn selections(&self) -> Vec<Selection> {
        let mut all = Vec::new();
        for expression in [&self.text, &self.message_expression] {
            if expression.is_empty() {
                continue;
            }
            match tree_of(expression) {
                Some(tree) => all.extend(selections(&tree)),
                None => all.push(Selection::new()),
            }
        }
        all
    }

    /// `None` if the rule holds.
    pub(super) fn check(&self, subject: RuleInput) -> Option<Problem> {
        if cost::is_too_high(self.loops, subject.value) {
            let message = format!(
                "the rule `{}` would take too long on so many items",
                self.in_one_line()
            );
            return Some(Problem::new(Code::NotChecked, message));
        }
        let problem = match self.holds(subject, ItemOrder::AsWritten) {
            Some(true) => return None,
            Some(false) if self.holds_in_another_order(subject) => return None,
            Some(false) => self.refusal(subject),
            None => {
                let message = format!(
                    "the rule `{}` cannot be evaluated offline",
                    self.in_one_line()
                );
                Problem::new(Code::NotChecked, message)
            }
        };
        Some(problem.field(self.field_path.as_str()))
    }

    /// `None` if the rule cannot be evaluated.
    fn holds(&self, subject: RuleInput, order: ItemOrder) -> Option<bool> {
        let program = self
            .program
            .get_or_init(|| self.compile(&self.text))
            .as_ref()?;
        match self.evaluate(program, subject, order)? {
            Cel::Bool(holds) => Some(holds),
            _ => None,
        }
    }

    /// To the server, sets and keyed lists are equal in any order.
    fn holds_in_another_order(&self, subject: RuleInput) -> bool {
        self.text.contains("==") && self.holds(subject, ItemOrder::Sorted) == Some(true)
    }

    fn refusal(&self, subject: RuleInput) -> Problem {
        let rule = self.in_one_line();
        let message = self
            .computed_message(subject)
            .unwrap_or_else(|| self.message.clone());
        if message.is_empty() {
            Problem::new(Code::Cel, format!("this breaks the rule `{rule}`"))
        } else {
            Problem::new(Code::Cel, message).hint(format!("the rule is `{rule}`"))
        }
    }

    /// What `messageExpression` gives. If it fails or is blank, the server falls back on `message`.
    fn computed_message(&self, subject: RuleInput) -> Option<String> {
        if self.message_expression.is_empty() {
            return None;
        }
        let program = self.compile(&self.message_expression)?;
        match self.evaluate(&program, subject, ItemOrder::AsWritten)? {
            Cel::String(text) if !text.trim().is_empty() => Some(shorten(&text, LONGEST_MESSAGE)),
            _ => None,
        }
    }

    fn in_one_line(&self) -> String {
        let words: Vec<&str> = self.text.split_whitespace().collect();
        shorten(&words.join(" "), LONGEST_QUOTED_RULE)
    }

    fn compile(&self, expression: &str) -> Option<IdedExpr> {
        let mut tree = tree_of(expression)?;
        let rewriter = Rewriter {
            has_optional_old_self: self.optional_old_self,
        };
        rewriter.rewrite(&mut tree);
        Some(tree)
    }

    fn evaluate(&self, program: &IdedExpr, subject: RuleInput, order: ItemOrder) -> Option<Cel> {
        static FUNCTIONS: LazyLock<Context> = LazyLock::new(|| {
            let mut functions = Context::default().with_all();
            optionals::add_functions(&mut functions);
            functions
        });
        let shape = Some(subject.shape);
        let mut scope = FUNCTIONS.new_inner_scope();
        scope.add_variable_from_value("self", to_cel(shape, subject.value, order));
        let old = subject.old.map(|old| to_cel(shape, old, order));
        if self.optional_old_self {
            let optional = match old {
                Some(old) => OptionalValue::of(old),
                None => OptionalValue::none(),
            };
            scope.add_variable_from_value("oldSelf", Cel::Opaque(Arc::new(optional)));
        } else if let Some(old) = old {
            scope.add_variable_from_value("oldSelf", old);
        }
        let result = catch_unwind(AssertUnwindSafe(|| Cel::resolve(program, &scope))).ok()?;
        result.ok()
    }
}

fn tree_of(expression: &str) -> Option<IdedExpr> {
    match parse(expression) {
        Parsed::Tree(tree) => Some(tree),
        Parsed::Invalid { .. } | Parsed::Unreadable => None,
    }
}
