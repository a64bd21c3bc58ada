//! Which fields of `self` and `oldSelf` an expression reads.

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};

use super::analysis::parts;

/// Names as a rule spells them, from `self` or `oldSelf` down. With none, it stands for that value itself.
pub(super) type Selection = Vec<String>;

/// The expression sees nothing but these, and whether the mappings on the way to them exist.
pub(super) fn selections(tree: &IdedExpr) -> Vec<Selection> {
    if let Some(selection) = as_selection(tree) {
        return vec![selection];
    }
    operands(tree).into_iter().flat_map(selections).collect()
}

fn as_selection(tree: &IdedExpr) -> Option<Selection> {
    let (holder, name) = match &tree.expr {
        Expr::Ident(name) => {
            let is_subject = matches!(name.trim_start_matches('.'), "self" | "oldSelf");
            return is_subject.then(Selection::new);
        }
        Expr::Select(select) => (&*select.operand, select.field.as_str()),
        Expr::Call(call) if call.func_name == operators::OPT_SELECT => {
            let [holder, field] = &call.args[..] else {
                return None;
            };
            let Expr::Literal(LiteralValue::String(name)) = &field.expr else {
                return None;
            };
            (holder, name.inner())
        }
        _ => return None,
    };
    let mut selection = as_selection(holder)?;
    selection.push(name.into());
    Some(selection)
}

fn operands(tree: &IdedExpr) -> Vec<&IdedExpr> {
    match &tree.expr {
        Expr::Select(select) => vec![&select.operand],
        Expr::Call(call) => {
            let target = call.target.as_deref();
            target.into_iter().chain(&call.args).collect()
        }
        Expr::Comprehension(each) => vec![
            &each.iter_range,
            &each.accu_init,
            &each.loop_cond,
            &each.loop_step,
            &each.result,
        ],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => parts(&map.entries),
        Expr::Struct(object) => parts(&object.entries),
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}
