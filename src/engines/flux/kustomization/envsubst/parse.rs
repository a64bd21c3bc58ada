//! Reads a template. `None` is for any text that Flux refuses.

use super::{Function, Part, Reach, Variable};

const MOST_LEVELS: usize = 64;

/// One that starts another comes after it.
const OPERATORS: [(&str, Function); 20] = [
    (":=", Function::Default),
    (":-", Function::Default),
    (":?", Function::Default),
    (":+", Function::Default),
    ("=", Function::Default),
    (":", Function::Substring),
    (",,", Function::Lower),
    ("^^", Function::Upper),
    (",^", Function::Plain),
    ("^,", Function::Plain),
    (",", Function::LowerFirst),
    ("^", Function::UpperFirst),
    ("//", Function::ReplaceAll),
    ("/#", Function::ReplacePrefix),
    ("/%", Function::ReplaceSuffix),
    ("/", Function::ReplaceFirst),
    ("##", Function::TrimPrefix(Reach::Longest)),
    ("#", Function::TrimPrefix(Reach::Shortest)),
    ("%%", Function::TrimSuffix(Reach::Longest)),
    ("%", Function::TrimSuffix(Reach::Shortest)),
];

/// How a stretch of text is read. It always ends at a `${`.
struct Stretch {
    ends_at: &'static [char],
    /// Each stands for its second character.
    escapes: &'static [&'static str],
}

const IN_REPLACEMENTS: &[&str] = &["$$", "\\/", "\\\\"];
const OUTSIDE: Stretch = Stretch {
    ends_at: &[],
    escapes: &["$$"],
};
const LAST_ARGUMENT: Stretch = Stretch {
    ends_at: &['}'],
    escapes: &[],
};
const OFFSET: Stretch = Stretch {
    ends_at: &[':', '}'],
    escapes: &[],
};
const SOUGHT: Stretch = Stretch {
    ends_at: &['/'],
    escapes: IN_REPLACEMENTS,
};
const REPLACEMENT: Stretch = Stretch {
    ends_at: &['}'],
    escapes: IN_REPLACEMENTS,
};

struct Reader<'a> {
    rest: &'a str,
    levels: usize,
}

pub fn parts(text: &str) -> Option<Vec<Part>> {
    let mut reader = Reader {
        rest: text,
        levels: 0,
    };
    let mut parts = Vec::new();
    while !reader.rest.is_empty() {
        parts.push(reader.part(&OUTSIDE)?);
    }
    Some(parts)
}

impl Reader<'_> {
    /// One variable, or some text.
    fn part(&mut self, stretch: &Stretch) -> Option<Part> {
        if self.take("${") {
            return self.variable().map(Part::Variable);
        }
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next() {
            if let Some(escape) = stretch
                .escapes
                .iter()
                .find(|one| self.rest.starts_with(**one))
            {
                text.push_str(&escape[1..]);
                self.take(escape);
            } else if self.rest.starts_with("${") || stretch.ends_at.contains(&next) {
                break;
            } else {
                text.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            }
        }
        (!text.is_empty()).then_some(Part::Text(text))
    }

    fn variable(&mut self) -> Option<Variable> {
        if self.levels == MOST_LEVELS {
            return None;
        }
        self.levels += 1;
        let asks_length = self.take("#");
        let name = self.name()?;
        let function = if asks_length {
            Function::Length
        } else {
            self.operator()
        };
        let arguments = self.arguments(function)?;
        self.levels -= 1;
        self.take("}").then_some(Variable {
            name,
            function,
            arguments,
        })
    }

    fn name(&mut self) -> Option<String> {
        let after = self
            .rest
            .trim_start_matches(|one: char| one.is_alphanumeric() || one == '_');
        let name = &self.rest[..self.rest.len() - after.len()];
        self.rest = after;
        (!name.is_empty()).then(|| name.into())
    }

    fn operator(&mut self) -> Function {
        for (operator, function) in OPERATORS {
            if self.take(operator) {
                return function;
            }
        }
        Function::Plain
    }

    /// Only a default may mix text and variables.
    fn arguments(&mut self, function: Function) -> Option<Vec<Part>> {
        let mut arguments = Vec::new();
        match function {
            Function::Default => {
                while !self.rest.starts_with('}') {
                    arguments.push(self.part(&LAST_ARGUMENT)?);
                }
            }
            Function::Substring => {
                arguments.push(self.part(&OFFSET)?);
                if self.take_run(':') {
                    arguments.push(self.part(&LAST_ARGUMENT)?);
                }
            }
            Function::ReplaceFirst
            | Function::ReplaceAll
            | Function::ReplacePrefix
            | Function::ReplaceSuffix => {
                arguments.push(self.part(&SOUGHT)?);
                if !self.take_run('/') {
                    return None;
                }
                if !self.rest.starts_with('}') {
                    arguments.push(self.part(&REPLACEMENT)?);
                }
            }
            Function::TrimPrefix(_) | Function::TrimSuffix(_) => {
                arguments.push(self.part(&LAST_ARGUMENT)?)
            }
            _ => {}
        }
        Some(arguments)
    }

    fn take(&mut self, start: &str) -> bool {
        let after = self.rest.strip_prefix(start);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn take_run(&mut self, character: char) -> bool {
        let is_there = self.rest.starts_with(character);
        self.rest = self.rest.trim_start_matches(character);
        is_there
    }
}
