//! Finds what keeps the server from compiling a CRD's rule, and the least that it estimates the rule to cost.
//!
//! It follows the types of the schema's fields and of few functions. All else passes, and counts as free.

use std::collections::HashMap;

use cel::IdedExpr;
use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedEntryExpr, LiteralValue, SelectExpr,
};

use super::functions::{self, Operand};
use super::parse::{Parsed, parse};
use super::types::{Subject, Type};
use crate::problem::{Code, Problem};

/// The names of types, and the first parts of qualified names.
const GLOBALS: &str = "bool bytes cel double dyn format google int ip kubernetes list lists map net null_type \
    optional optional_type sets string strings type uint";

/// The macros that the `cel` crate leaves as calls. Their first arguments name variables.
const BINDERS: &str = "all exists existsOne exists_one optFlatMap optMap sortBy transformList transformMap \
    transformMapEntry";

/// Schemas repeat their rules, and parsing is slow.
#[derive(Default)]
pub struct Analyzer<'s> {
    parsed: HashMap<&'s str, Parsed>,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Rule,
    Message,
}

pub struct Analysis {
    pub uses_old_self: bool,
    /// Of one evaluation.
    pub least_cost: u64,
}

impl<'s> Analyzer<'s> {
    /// `None` if beget cannot read the expression.
    pub fn analyze(
        &mut self,
        text: &'s str,
        subject: Subject<'s>,
        purpose: Purpose,
    ) -> Result<Option<Analysis>, Problem> {
        let own = subject.cel_type();
        self.analyze_as(text, own, subject.has_optional_old_self, purpose)
    }

    /// The same for a `self` of any type. A JSON Schema need not give its values one.
    pub fn analyze_untyped(
        &mut self,
        text: &'s str,
        purpose: Purpose,
    ) -> Result<Option<Analysis>, Problem> {
        self.analyze_as(text, Some(Type::Unknown), false, purpose)
    }

    fn analyze_as(
        &mut self,
        text: &'s str,
        own: Option<Type<'s>>,
        has_optional_old_self: bool,
        purpose: Purpose,
    ) -> Result<Option<Analysis>, Problem> {
        let tree = match self.parsed.entry(text).or_insert_with(|| parse(text)) {
            Parsed::Tree(tree) => tree,
            Parsed::Invalid { line, column } => {
                let message = format!("this is not CEL: see its line {line}, column {column}");
                return Err(fault(message));
            }
            Parsed::Unreadable => return Ok(None),
        };
        let Some(own) = own else {
            return Err(fault("a value whose schema has no type cannot have rules"));
        };
        let mut walk = Walk {
            own,
            old: if has_optional_old_self {
                Type::Unknown
            } else {
                own
            },
            variables: Vec::new(),
            uses_old_self: false,
        };
        let result = walk.expression(tree)?;
        let wanted = match purpose {
            Purpose::Rule => Type::Bool,
            Purpose::Message => Type::String(0),
        };
        if result.of.differs_from(wanted) {
            let wanted = wanted.described();
            let found = result.of.described();
            return Err(fault(format!("this must give {wanted}, and gives {found}")));
        }
        Ok(Some(Analysis {
            uses_old_self: walk.uses_old_self,
            least_cost: result.cost,
        }))
    }
}

pub(super) fn fault(message: impl Into<String>) -> Problem {
    Problem::new(Code::Cel, message)
}

/// The type of a field, or why there is none.
pub(super) fn field_type<'s>(holder: Type<'s>, name: &str) -> Result<Type<'s>, Problem> {
    if let Some(of) = holder.field(name) {
        return Ok(of);
    }
    if !holder.is_object() {
        return Err(fault(format!(
            "{} has no field `{name}`",
            holder.described()
        )));
    }
    let problem = fault(format!(
        "the schema has no field `{name}` that a rule can read"
    ));
    match holder {
        Type::Metadata(_) => {
            Err(problem.hint("of `metadata`, a rule sees only `name` and `generateName`"))
        }
        _ => Err(problem.suggest(name, holder.field_names())),
    }
}

struct Walk<'s, 'e> {
    own: Type<'s>,
    old: Type<'s>,
    /// Those of the loops that are open, the innermost last.
    variables: Vec<(&'e str, Type<'s>)>,
    uses_old_self: bool,
}

type Walked<'s, 'e> = Result<Operand<'s, 'e>, Problem>;

impl<'s, 'e> Walk<'s, 'e> {
    fn expression(&mut self, tree: &'e IdedExpr) -> Walked<'s, 'e> {
        match &tree.expr {
            Expr::Literal(value) => Ok(literal(value)),
            Expr::Ident(name) => self.name(name),
            Expr::Select(select) => self.select(select),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            Expr::List(list) => self.collection(&list.elements),
            Expr::Map(map) => self.collection(parts(&map.entries)),
            Expr::Struct(object) => self.collection(parts(&object.entries)),
            Expr::Unspecified => Ok(Operand::new(Type::Unknown, 0)),
        }
    }

    fn name(&mut self, name: &str) -> Walked<'s, 'e> {
        let name = name.trim_start_matches('.');
        if let Some((_, of)) = self.variables.iter().rfind(|(known, _)| *known == name) {
            return Ok(Operand::new(*of, 1));
        }
        match name {
            "self" => Ok(Operand::new(self.own, 1)),
            "oldSelf" => {
                self.uses_old_self = true;
                Ok(Operand::new(self.old, 1))
            }
            _ if functions::is_among(GLOBALS, name) => Ok(Operand::new(Type::Unknown, 0)),
            _ => Err(fault(format!("`{name}` is not declared")).hint(
                "a rule reads fields through `self` and `oldSelf`, and has strings in quotes",
            )),
        }
    }

    fn select(&mut self, select: &'e SelectExpr) -> Walked<'s, 'e> {
        let holder = self.expression(&select.operand)?;
        let of = field_type(holder.of, &select.field)?;
        if select.test {
            return Ok(Operand::new(Type::Bool, holder.cost));
        }
        let cost = u64::from(holder.of.is_known());
        Ok(Operand::new(of, holder.cost.saturating_add(cost)))
    }

    fn call(&mut self, call: &'e CallExpr) -> Walked<'s, 'e> {
        let mut operands = Vec::new();
        if let Some(target) = &call.target {
            operands.push(self.expression(target)?);
        }
        let outer = self.variables.len();
        let is_binder = functions::is_among(BINDERS, &call.func_name);
        if is_binder && let Some((_, leading)) = call.args.split_last() {
            for argument in leading.iter().take(2) {
                if let Expr::Ident(name) = &argument.expr {
                    self.variables.push((name, Type::Unknown));
                }
            }
        }
        for argument in &call.args {
            operands.push(self.expression(argument)?);
        }
        self.variables.truncate(outer);

        let is_qualified = match call.target.as_deref().map(|target| &target.expr) {
            Some(Expr::Ident(name)) => functions::is_among(GLOBALS, name),
            _ => false,
        };
        if is_binder || is_qualified {
            return Ok(Operand::new(Type::Unknown, 0));
        }
        functions::apply(&call.func_name, &operands)
    }

    fn comprehension(&mut self, each: &'e ComprehensionExpr) -> Walked<'s, 'e> {
        let range = self.expression(&each.iter_range)?;
        let item = match range.of {
            Type::List(_) | Type::Unknown => range.of.element(),
            Type::Map(_) => Type::String(0),
            other => {
                let found = other.described();
                return Err(fault(format!(
                    "a loop needs a list or a map, and has {found}"
                )));
            }
        };
        let start = self.expression(&each.accu_init)?;
        let outer = self.variables.len();
        self.variables.push((&each.accu_var, start.of));
        self.variables.push((&each.iter_var, item));
        let condition = self.expression(&each.loop_cond)?;
        let step = self.expression(&each.loop_step)?;
        let result = self.expression(&each.result)?;
        self.variables.truncate(outer);

        let of_each = condition.cost.saturating_add(step.cost);
        let cost = of_each.saturating_mul(range.of.size());
        Ok(Operand::new(result.of, cost.saturating_add(range.cost)))
    }

    fn collection(&mut self, parts: impl IntoIterator<Item = &'e IdedExpr>) -> Walked<'s, 'e> {
        let mut cost = functions::COST_OF_COLLECTION;
        for part in parts {
            cost = cost.saturating_add(self.expression(part)?.cost);
        }
        Ok(Operand::new(Type::Unknown, cost))
    }
}

fn literal<'s>(value: &LiteralValue) -> Operand<'s, '_> {
    let of = match value {
        LiteralValue::Boolean(_) => Type::Bool,
        LiteralValue::Int(_) => Type::Int,
        LiteralValue::Double(_) => Type::Double,
        LiteralValue::Null => Type::Null,
        LiteralValue::String(text) => return Operand::literal(text.inner()),
        LiteralValue::Bytes(_) | LiteralValue::UInt(_) => Type::Unknown,
    };
    Operand::new(of, 0)
}

pub(super) fn parts(entries: &[IdedEntryExpr]) -> Vec<&IdedExpr> {
    let mut parts = Vec::new();
    for entry in entries {
        match &entry.expr {
            EntryExpr::MapEntry(entry) => parts.extend([&entry.key, &entry.value]),
            EntryExpr::StructField(field) => parts.push(&field.value),
        }
    }
    parts
}
