//! Rewrites a pattern of Go's for the `regex` crate.
//!
//! In Go, `\d`, `\w`, `\s` and `\b` are ASCII, a stray `{` is a character, and classes have no operators.

#[derive(Clone, Copy)]
pub enum Fault {
    /// Go refuses it.
    Invalid(&'static str),
    Unsure,
}

const MOST_REPEATS: u32 = 1000;

const BAD_GROUP: Fault = Fault::Invalid("a regex has unbalanced parentheses");
const BAD_CLASS: Fault = Fault::Invalid("a regex has a bad class of characters");
const BAD_ESCAPE: Fault = Fault::Invalid("a regex has an escape that RE2 lacks");
const BAD_REPEAT: Fault = Fault::Invalid("a regex has a bad repetition");
const LOOKAROUND: Fault = Fault::Invalid("a regex has a group that RE2 lacks, such as a lookahead");

/// What a repetition would apply to.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Nothing,
    Atom,
    Repetition,
}

enum Atom {
    Character(char),
    /// In the crate's syntax.
    Class(String),
}

struct Translator<'t> {
    rest: &'t str,
    out: String,
    open_groups: usize,
}

pub fn translate(pattern: &str) -> Result<String, Fault> {
    let mut translator = Translator {
        rest: pattern,
        out: String::new(),
        open_groups: 0,
    };
    let mut last = Last::Nothing;
    while let Some(next) = translator.next() {
        last = translator.step(next, last)?;
    }
    if translator.open_groups > 0 {
        return Err(BAD_GROUP);
    }
    Ok(translator.out)
}

/// Go reads a count with a leading zero as plain text.
fn count(text: &str) -> Option<u32> {
    let is_count = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if !is_count || (text.len() > 1 && text.starts_with('0')) {
        return None;
    }
    Some(text.parse().unwrap_or(u32::MAX))
}

impl<'t> Translator<'t> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(text) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn until(&mut self, end: &str) -> Option<&'t str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn push(&mut self, atom: Atom) {
        match atom {
            Atom::Character(plain) if plain.is_ascii_alphanumeric() => self.out.push(plain),
            Atom::Character(other) => self.out += &format!("\\x{{{:x}}}", u32::from(other)),
            Atom::Class(class) => self.out += &class,
        }
    }

    fn step(&mut self, next: char, last: Last) -> Result<Last, Fault> {
        match next {
            '*' | '+' | '?' => return self.repetition(&next.to_string(), last),
            '{' => match self.counts()? {
                Some(counts) => return self.repetition(&format!("{{{counts}}}"), last),
                None => self.push(Atom::Character(next)),
            },
            '(' => return self.group(),
            ')' => {
                self.open_groups = self.open_groups.checked_sub(1).ok_or(BAD_GROUP)?;
                self.out.push(next);
            }
            '|' => {
                self.out.push(next);
                return Ok(Last::Nothing);
            }
            '^' | '$' | '.' => self.out.push(next),
            '[' => self.class()?,
            '\\' => self.outer_escape()?,
            _ => self.push(Atom::Character(next)),
        }
        Ok(Last::Atom)
    }

    fn repetition(&mut self, operator: &str, last: Last) -> Result<Last, Fault> {
        if last != Last::Atom {
            return Err(BAD_REPEAT);
        }
        self.out += operator;
        if self.eat("?") {
            self.out.push('?');
        }
        Ok(Last::Repetition)
    }

    /// The `1,3` of `{1,3}`.
    fn counts(&mut self) -> Result<Option<&'t str>, Fault> {
        let after = self
            .rest
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
        let counts = &self.rest[..self.rest.len() - after.len()];
        let (least, most) = match counts.split_once(',') {
            Some((least, "")) => (least, least),
            Some(both) => both,
            None => (counts, counts),
        };
        let (Some(least), Some(most), Some(rest)) =
            (count(least), count(most), after.strip_prefix('}'))
        else {
            return Ok(None);
        };
        if least > most || most > MOST_REPEATS {
            return Err(BAD_REPEAT);
        }
        self.rest = rest;
        Ok(Some(counts))
    }

    fn group(&mut self) -> Result<Last, Fault> {
        self.open_groups += 1;
        if !self.eat("?") {
            self.out += "(?:";
            return Ok(Last::Nothing);
        }
        if self.eat("P<") || self.eat("<") {
            let name = self.until(">").ok_or(LOOKAROUND)?;
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err(LOOKAROUND);
            }
            self.out += "(?:";
            return Ok(Last::Nothing);
        }
        self.out += "(?";
        loop {
            let next = self.next().ok_or(LOOKAROUND)?;
            self.out.push(next);
            match next {
                'i' | 'm' | 's' | 'U' | '-' => {}
                ':' => return Ok(Last::Nothing),
                ')' => {
                    self.open_groups -= 1;
                    return Ok(Last::Atom);
                }
                _ => return Err(LOOKAROUND),
            }
        }
    }

    fn class(&mut self) -> Result<(), Fault> {
        let start = if self.eat("^") { "[^" } else { "[" };
        self.out += start;
        loop {
            let low = self.class_atom()?;
            if let Atom::Character(from) = low
                && !self.rest.starts_with("-]")
                && self.eat("-")
            {
                self.push(low);
                self.out.push('-');
                match self.class_atom()? {
                    Atom::Character(to) if from <= to => self.push(Atom::Character(to)),
                    Atom::Class(class) if class.starts_with("[:") => return Err(Fault::Unsure),
                    _ => return Err(BAD_CLASS),
                }
            } else {
                self.push(low);
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn class_atom(&mut self) -> Result<Atom, Fault> {
        const NAMES: &str =
            "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
        if self.eat("[:") {
            let name = self.until(":]").ok_or(Fault::Unsure)?;
            let bare = name.strip_prefix('^').unwrap_or(name);
            if !NAMES.split(' ').any(|known| known == bare) {
                return Err(BAD_CLASS);
            }
            return Ok(Atom::Class(format!("[:{name}:]")));
        }
        match self.next().ok_or(BAD_CLASS)? {
            '\\' => self.escape(),
            other => Ok(Atom::Character(other)),
        }
    }

    fn outer_escape(&mut self) -> Result<(), Fault> {
        for (letter, written) in [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)")] {
            if self.eat(letter) {
                self.out += written;
                return Ok(());
            }
        }
        let atom = self.escape()?;
        self.push(atom);
        Ok(())
    }

    fn escape(&mut self) -> Result<Atom, Fault> {
        let class = |written: &str| Ok(Atom::Class(written.into()));
        let character = match self.next().ok_or(BAD_ESCAPE)? {
            'd' => return class("[0-9]"),
            'D' => return class("[^0-9]"),
            'w' => return class("[0-9A-Za-z_]"),
            'W' => return class("[^0-9A-Za-z_]"),
            's' => return class(r"[\t\n\f\r ]"),
            'S' => return class(r"[^\t\n\f\r ]"),
            letter @ ('p' | 'P') => return self.unicode_class(letter),
            'a' => '\x07',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            'x' => self.hexadecimal().ok_or(BAD_ESCAPE)?,
            '1'..='7' if !self.rest.starts_with(|c: char| c.is_digit(8)) => return Err(BAD_ESCAPE),
            '0'..='7' | 'Q' | 'B' | 'C' => return Err(Fault::Unsure),
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => other,
            _ => return Err(BAD_ESCAPE),
        };
        Ok(Atom::Character(character))
    }

    fn hexadecimal(&mut self) -> Option<char> {
        let digits = if self.eat("{") {
            self.until("}")?
        } else {
            let (digits, rest) = self.rest.split_at_checked(2)?;
            self.rest = rest;
            digits
        };
        let code = u32::from_str_radix(digits, 16).ok()?;
        // No text holds a surrogate, and none of Kubernetes' holds this.
        Some(char::from_u32(code).unwrap_or(char::MAX))
    }

    /// Only general categories, such as `\pL` and `\p{Lu}`.
    fn unicode_class(&mut self, letter: char) -> Result<Atom, Fault> {
        let name = match self.next().ok_or(BAD_ESCAPE)? {
            '{' => self.until("}").ok_or(BAD_ESCAPE)?.to_string(),
            short => short.to_string(),
        };
        if name.len() > 2 || !name.starts_with(['L', 'M', 'N', 'P', 'S', 'Z']) {
            return Err(Fault::Unsure);
        }
        Ok(Atom::Class(format!("\\{letter}{{{name}}}")))
    }
}
