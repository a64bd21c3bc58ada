//! Splits a step's `when` into values and operators.

use super::tags;
use crate::builtins::build::refusal;
use crate::problem::Problem;

/// One that starts another comes after it.
const SYMBOLS: [&str; 16] = [
    "==", "!=", "<=", ">=", "=~", "!~", "&&", "||", "<", ">", "!", "(", ")", "[", "]", ",",
];
const ENDS_OF_A_WORD: &str = "=!<>&|()[],'\"";

#[derive(PartialEq)]
pub enum Token {
    Symbol(&'static str),
    Bare(String),
    /// Without its quotes.
    Quoted(String),
}

pub fn split(condition: &str) -> Result<Vec<Token>, Problem> {
    let mut tokens = Vec::new();
    let mut rest = condition.trim_start();
    while let Some(first) = rest.chars().next() {
        if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
            tokens.push(Token::Symbol(symbol));
            rest = &rest[symbol.len()..];
        } else if first == '\'' || first == '"' {
            tokens.push(take_quoted(&mut rest, first)?);
        } else if ENDS_OF_A_WORD.contains(first) {
            let problem = refusal(format!("`{first}` is not an operator"));
            return Err(problem.hint(format!("did you mean `{first}{first}`?")));
        } else {
            tokens.push(take_word(&mut rest)?);
        }
        rest = rest.trim_start();
    }
    Ok(tokens)
}

/// A backslash escapes only the quote and itself, so that a regular expression needs no more of them.
fn take_quoted(rest: &mut &str, quote: char) -> Result<Token, Problem> {
    let mut text = String::new();
    let mut characters = rest[1..].chars();
    while let Some(character) = characters.next() {
        if character == quote {
            *rest = characters.as_str();
            return Ok(Token::Quoted(text));
        }
        if character == '\\' && characters.as_str().starts_with([quote, '\\']) {
            text.extend(characters.next());
        } else {
            text.push(character);
        }
    }
    Err(refusal(format!("the condition lacks a closing `{quote}`")))
}

/// A tag is part of a word, whatever is in it.
fn take_word(rest: &mut &str) -> Result<Token, Problem> {
    let mut length = 0;
    while let Some(next) = rest[length..].chars().next() {
        if rest[length..].starts_with("{{") {
            let end = rest[length..].find("}}").ok_or_else(tags::never_closed)?;
            length += end + "}}".len();
        } else if next.is_whitespace() || ENDS_OF_A_WORD.contains(next) {
            break;
        } else {
            length += next.len_utf8();
        }
    }
    let (word, after) = rest.split_at(length);
    *rest = after;
    Ok(match word {
        "and" => Token::Symbol("&&"),
        "or" => Token::Symbol("||"),
        "not" => Token::Symbol("!"),
        "in" => Token::Symbol("in"),
        _ => Token::Bare(word.into()),
    })
}
