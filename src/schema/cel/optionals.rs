//! Rewrites the uses of optional values that the `cel` crate gets wrong.
//!
//! To it, `a.?b` is an error where `b` is missing, an optional has no fields, and no optional equals another. Its
//! `a[?"b"]` is right.

use std::mem::take;

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, SelectExpr, operators};
use cel::{Context, IdedExpr, Value as Cel};

// No rule can spell these names.
const EQUALS: &str = "@optional_equals";
const DIFFERS: &str = "@optional_differs";

/// The functions that give an optional.
const MAKERS: [&str; 7] = [
    operators::OPT_INDEX,
    "none",
    "of",
    "ofNonZeroValue",
    "optFlatMap",
    "optMap",
    "or",
];

/// Those that a rewritten expression calls.
pub(super) fn add_functions(context: &mut Context) {
    context.add_function(EQUALS, |one: Cel, other: Cel| one == other);
    context.add_function(DIFFERS, |one: Cel, other: Cel| one != other);
}

#[derive(Clone, Copy)]
pub(super) struct Rewriter {
    pub has_optional_old_self: bool,
}

impl Rewriter {
    pub fn rewrite(self, tree: &mut IdedExpr) {
        for operand in operands_mut(tree) {
            self.rewrite(operand);
        }
        match &mut tree.expr {
            Expr::Select(select) if self.is_optional(&select.operand) => {
                tree.expr = as_index(take(select));
            }
            Expr::Call(call) => {
                let has_optional = call.args.iter().any(|one| self.holds_optional(one));
                let name = match call.func_name.as_str() {
                    operators::OPT_SELECT => operators::OPT_INDEX,
                    operators::EQUALS if has_optional => EQUALS,
                    operators::NOT_EQUALS if has_optional => DIFFERS,
                    _ => return,
                };
                call.func_name = name.into();
            }
            _ => {}
        }
    }

    /// Whether it is an optional, or a list that is written with one.
    fn holds_optional(self, tree: &IdedExpr) -> bool {
        match &tree.expr {
            Expr::List(list) => list.elements.iter().any(|one| self.holds_optional(one)),
            _ => self.is_optional(tree),
        }
    }

    /// `tree` is rewritten already.
    fn is_optional(self, tree: &IdedExpr) -> bool {
        match &tree.expr {
            Expr::Ident(name) => self.has_optional_old_self && name == "oldSelf",
            Expr::Call(call) if call.func_name == operators::INDEX => {
                call.args.first().is_some_and(|list| self.is_optional(list))
            }
            Expr::Call(call) => MAKERS.contains(&call.func_name.as_str()),
            _ => false,
        }
    }
}

fn as_index(select: SelectExpr) -> Expr {
    let key = Expr::Literal(LiteralValue::String(select.field.into()));
    let index = Expr::Call(CallExpr {
        func_name: operators::OPT_INDEX.into(),
        target: None,
        args: vec![*select.operand, without_id(key)],
    });
    if !select.test {
        return index;
    }
    Expr::Call(CallExpr {
        func_name: "hasValue".into(),
        target: Some(Box::new(without_id(index))),
        args: Vec::new(),
    })
}

/// Only the parser's messages use an id.
fn without_id(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

fn operands_mut(tree: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    let entries = match &mut tree.expr {
        Expr::Select(select) => return vec![&mut select.operand],
        Expr::Call(call) => {
            let target = call.target.as_deref_mut();
            return target.into_iter().chain(&mut call.args).collect();
        }
        Expr::Comprehension(each) => {
            return vec![
                &mut each.iter_range,
                &mut each.accu_init,
                &mut each.loop_cond,
                &mut each.loop_step,
                &mut each.result,
            ];
        }
        Expr::List(list) => return list.elements.iter_mut().collect(),
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => return Vec::new(),
        Expr::Map(map) => &mut map.entries,
        Expr::Struct(object) => &mut object.entries,
    };
    let mut operands = Vec::new();
    for entry in entries {
        match &mut entry.expr {
            EntryExpr::MapEntry(entry) => operands.extend([&mut entry.key, &mut entry.value]),
            EntryExpr::StructField(field) => operands.push(&mut field.value),
        }
    }
    operands
}
