//! An exact `<<`. The interpreter's own drops the bits of a small integer beyond 32, so `2 << 30` is negative.

use std::collections::HashMap;

use starlark::codemap::Span;
use starlark::environment::GlobalsBuilder;
use starlark::starlark_module;
use starlark::syntax::ast::{AssignOp, AstStmt, StmtP};
use starlark::syntax::{AstModule, Dialect};
use starlark::values::{Heap, Value as Star};

/// Parses a file so that each of its shifts calls [`functions`].
pub fn parse(file: &str, text: String, dialect: &Dialect) -> starlark::Result<AstModule> {
    let mut syntax = AstModule::parse(file, text.clone(), dialect)?;
    if !text.contains("<<") {
        return Ok(syntax);
    }
    let mut assignments = Vec::new();
    find_assignments(syntax.statement(), &mut assignments);
    if !assignments.is_empty() {
        syntax = AstModule::parse(file, as_products(text, &assignments), dialect)?;
    }
    let replacements = HashMap::from([("<<".to_owned(), "_shift_left".to_owned())]);
    syntax.replace_binary_operators(&replacements);
    Ok(syntax)
}

#[starlark_module]
pub fn functions(builder: &mut GlobalsBuilder) {
    fn _shift_left<'v>(
        #[starlark(require = pos)] number: Star<'v>,
        #[starlark(require = pos)] places: Star<'v>,
        heap: Heap<'v>,
    ) -> starlark::Result<Star<'v>> {
        match (number.unpack_i32(), places.unpack_i32()) {
            (Some(number), Some(places @ 0..32)) => Ok(heap.alloc(i64::from(number) << places)),
            _ => number.left_shift(places, heap),
        }
    }
}

/// A statement `target <<= places`.
struct Assignment {
    target: Span,
    statement: Span,
}

/// In the order of the text.
fn find_assignments(statement: &AstStmt, found: &mut Vec<Assignment>) {
    if let StmtP::AssignModify(target, AssignOp::LeftShift, _) = &statement.node {
        found.push(Assignment {
            target: target.span,
            statement: statement.span,
        });
    }
    statement.visit_stmt(|inner| find_assignments(inner, found));
}

/// The interpreter can replace only the operators of expressions, so `a <<= b` becomes `a *= 1 << (b)`.
fn as_products(mut text: String, assignments: &[Assignment]) -> String {
    for assignment in assignments.iter().rev() {
        let after_target = assignment.target.end().get() as usize;
        let end = assignment.statement.end().get() as usize;
        let rest = text[after_target..end].replacen("<<=", "*= 1 << (", 1);
        text.replace_range(after_target..end, &format!("{rest})"));
    }
    text
}
