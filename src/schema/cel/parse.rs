//! Reads an expression with the `cel` crate, whose parser may panic, and recurses without a limit on a long chain.

use std::panic::catch_unwind;

use cel::IdedExpr;
use cel::parser::Parser;

/// Far fewer than the crate's own limit, whose error would look like one of syntax.
const MOST_OPEN_BRACKETS: usize = 24;
/// In one operand of `&&` or `||`. Each can add a level to the tree.
const MOST_OPERATORS: usize = 200;

pub(super) enum Parsed {
    Tree(IdedExpr),
    /// Where the first error is, counted from 1.
    Invalid {
        line: isize,
        column: isize,
    },
    /// The server may well take it.
    Unreadable,
}

pub(super) fn parse(text: &str) -> Parsed {
    if may_be_too_deep(text) {
        return Parsed::Unreadable;
    }
    match catch_unwind(|| Parser::new().enable_optional_syntax(true).parse(text)) {
        Ok(Ok(tree)) => Parsed::Tree(tree),
        // The crate misreads a quote within triple quotes.
        Ok(Err(_)) if text.contains("'''") || text.contains(r#"""""#) => Parsed::Unreadable,
        Ok(Err(errors)) => match errors.errors.first() {
            Some(error) => Parsed::Invalid {
                line: error.pos.0,
                column: error.pos.1,
            },
            None => Parsed::Unreadable,
        },
        Err(_) => Parsed::Unreadable,
    }
}

/// What is in quotes counts too, which can only make it give up sooner.
fn may_be_too_deep(text: &str) -> bool {
    // The operators so far, within each bracket that is open.
    let mut open = vec![0];
    let mut conditions = 0;
    for byte in text.bytes() {
        let innermost = open.len() - 1;
        match byte {
            b'(' | b'[' | b'{' => {
                open[innermost] += 1;
                open.push(0);
            }
            b')' | b']' | b'}' if innermost > 0 => open.truncate(innermost),
            b'?' => conditions += 1,
            b'&' | b'|' | b',' => open[innermost] = 0,
            b'.' | b'+' | b'-' | b'*' | b'/' | b'%' | b'<' | b'>' | b'=' | b'!' | b' ' => {
                open[innermost] += 1;
            }
            _ => {}
        }
        if open.len() > MOST_OPEN_BRACKETS || open.iter().sum::<usize>() > MOST_OPERATORS {
            return true;
        }
    }
    conditions > MOST_OPERATORS
}
