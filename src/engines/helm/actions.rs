//! Finds the calls in a Go template. Whether it is valid is for Helm to say.

use std::ops::Range;

const DEEPEST: usize = 100;

/// What is between `{{` and `}}`. Its ranges are in the whole text.
pub struct Action {
    pub whole: Range<usize>,
    /// In the order in which they run.
    pub calls: Vec<Call>,
}

/// A function or a method with its arguments, or a lone value.
pub struct Call {
    /// There is at least one.
    pub operands: Vec<Range<usize>>,
    /// The part of the pipeline before its `|`, which gives its last argument.
    pub piped: Option<Range<usize>>,
}

pub enum Argument {
    Operand(Range<usize>),
    Piped(Range<usize>),
}

impl Call {
    pub fn function<'t>(&self, text: &'t str) -> &'t str {
        &text[self.operands[0].clone()]
    }

    pub fn arguments(&self) -> impl Iterator<Item = Argument> {
        let written = self.operands[1..].iter().cloned().map(Argument::Operand);
        written.chain(self.piped.clone().map(Argument::Piped))
    }
}

pub fn find(text: &str) -> Vec<Action> {
    let mut actions = Vec::new();
    let mut position = 0;
    while let Some(offset) = text[position..].find("{{") {
        let start = position + offset;
        let mut scanner = Scanner {
            text,
            position: start + "{{".len(),
            calls: Vec::new(),
        };
        if scanner.action().is_none() {
            position = start + "{{".len();
            continue;
        }
        position = scanner.position;
        actions.push(Action {
            whole: start..position,
            calls: scanner.calls,
        });
    }
    actions
}

/// The text that an operand stands for, if it is a string.
pub fn string(operand: &str) -> Option<String> {
    match operand.strip_prefix('`') {
        Some(raw) => Some(raw.strip_suffix('`')?.to_owned()),
        None if operand.starts_with('"') => serde_json::from_str(operand).ok(),
        None => None,
    }
}

struct Scanner<'t> {
    text: &'t str,
    position: usize,
    calls: Vec<Call>,
}

impl<'t> Scanner<'t> {
    fn action(&mut self) -> Option<()> {
        if self.rest().starts_with('-') && self.rest()[1..].starts_with(is_space) {
            self.position += "- ".len();
        }
        if self.rest().starts_with("/*") {
            self.position += self.rest().find("*/")? + "*/".len();
        }
        self.pipeline(0)?;
        self.take("-");
        self.take("}}").then_some(())
    }

    /// Stops before `)` or the action's end.
    fn pipeline(&mut self, depth: usize) -> Option<()> {
        let mut piped: Option<Range<usize>> = None;
        loop {
            let operands = self.operands(depth)?;
            if let (Some(first), Some(last)) = (operands.first(), operands.last()) {
                let start = piped.as_ref().unwrap_or(first).start;
                let so_far = start..last.end;
                self.calls.push(Call { operands, piped });
                piped = Some(so_far);
            }
            if !self.take("|") {
                return Some(());
            }
        }
    }

    /// Without the keywords and the declaration before them.
    fn operands(&mut self, depth: usize) -> Option<Vec<Range<usize>>> {
        let mut operands = Vec::new();
        let mut is_name_next = false;
        loop {
            self.position = self.text.len() - self.rest().trim_start_matches(is_space).len();
            let rest = self.rest();
            if rest.starts_with(['|', ')', '}']) || rest.starts_with("-}}") {
                return Some(operands);
            }
            if self.take(":=") || self.take("=") || self.take(",") {
                operands.clear();
                continue;
            }
            let operand = self.operand(depth)?;
            match &self.text[operand.clone()] {
                "if" | "else" | "with" | "range" | "end" => {}
                "define" | "block" | "template" => is_name_next = true,
                _ if is_name_next => is_name_next = false,
                _ => operands.push(operand),
            }
        }
    }

    fn operand(&mut self, depth: usize) -> Option<Range<usize>> {
        let start = self.position;
        if self.take("(") {
            if depth == DEEPEST {
                return None;
            }
            self.pipeline(depth + 1)?;
            self.take(")").then_some(())?;
            self.word();
        } else if self.take("`") {
            self.position += self.rest().find('`')? + "`".len();
        } else if self.take("\"") {
            self.quoted('"')?;
        } else if self.take("'") {
            self.quoted('\'')?;
        } else {
            self.word();
        }
        (self.position > start).then_some(start..self.position)
    }

    fn quoted(&mut self, quote: char) -> Option<()> {
        let mut characters = self.rest().char_indices();
        loop {
            match characters.next()? {
                (_, '\n') => return None,
                (_, '\\') => {
                    characters.next();
                }
                (offset, character) if character == quote => {
                    self.position += offset + 1;
                    return Some(());
                }
                _ => {}
            }
        }
    }

    fn word(&mut self) {
        let is_part = |character: char| character.is_alphanumeric() || "_.$+-".contains(character);
        self.position = self.text.len() - self.rest().trim_start_matches(is_part).len();
    }

    fn take(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token);
        if is_next {
            self.position += token.len();
        }
        is_next
    }

    fn rest(&self) -> &'t str {
        &self.text[self.position..]
    }
}

fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r' | '\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_found_in_the_order_in_which_they_run() {
        let cases: [(&str, &[&str]); 9] = [
            ("now {{- now -}} now", &["now"]),
            ("{{ a 1 | b | c -2 }}", &["a,1", "b<a 1", "c,-2<a 1 | b"]),
            ("{{ f (g .x).y `}}` }}", &["g,.x", "f,(g .x).y,`}}`"]),
            (r#"{{ f "a\"}}" '"' }}"#, &[r#"f,"a\"}}",'"'"#]),
            ("{{- /* now \" }} */ -}}{{a}}", &["a"]),
            ("{{ range $k, $v := keys . }}{{ end }}", &["keys,."]),
            ("{{ else if $x = a|b }}", &["a", "b<a"]),
            ("{{ template \"t\" f .}}", &["f,."]),
            ("{{ # é {{ é }} {{ (a", &["é"]),
        ];
        for (text, expected) in cases {
            let mut found = Vec::new();
            for call in find(text).into_iter().flat_map(|action| action.calls) {
                let operands: Vec<&str> = call.operands.into_iter().map(|one| &text[one]).collect();
                let piped = call.piped.map(|piped| format!("<{}", &text[piped]));
                found.push(operands.join(",") + &piped.unwrap_or_default());
            }
            assert_eq!(found, expected, "{text}");
        }
    }
}
