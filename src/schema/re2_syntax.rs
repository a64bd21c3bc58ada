//! Finds what Go refuses in a regular expression. The `regex` crate cannot tell, as each takes some that the other refuses.

/// How often Go lets counts repeat anything, nested ones together.
const MOST_REPEATS: u64 = 1000;

/// What is wrong, as a noun: "a look-ahead". What is rarely wrong, such as the name of a Unicode class, passes.
pub fn fault_in_pattern(pattern: &str) -> Option<&'static str> {
    let mut reader = Reader {
        rest: pattern,
        last: Last::Nothing,
        repeats: 1,
        outer_repeats: Vec::new(),
    };
    reader.read().err()
}

type Reading<T> = Result<T, &'static str>;

struct Reader<'p> {
    rest: &'p str,
    last: Last,
    /// How often counts repeat anything in the open group, at the most.
    repeats: u64,
    /// The same for each group around it.
    outer_repeats: Vec<u64>,
}

/// What a `*` or a count would apply to.
#[derive(Clone, Copy)]
enum Last {
    Nothing,
    Atom { repeats: u64 },
    Repetition,
}

const ATOM: Last = Last::Atom { repeats: 1 };

impl Reader<'_> {
    fn read(&mut self) -> Reading<()> {
        while let Some(character) = self.next() {
            self.last = match character {
                '(' => self.open_group()?,
                ')' => self.close_group()?,
                '|' => Last::Nothing,
                '*' | '+' | '?' => self.repeat(1)?,
                '{' => match self.count()? {
                    Some(times) => self.repeat(times)?,
                    None => ATOM,
                },
                '[' => self.class()?,
                '\\' => self.escape_outside_class()?,
                _ => ATOM,
            };
        }
        if self.outer_repeats.is_empty() {
            Ok(())
        } else {
            Err("a `(` that is not closed")
        }
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn take(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn skip_past(&mut self, end: &str) {
        self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
    }

    fn open_group(&mut self) -> Reading<Last> {
        if self.take("?=") || self.take("?!") {
            return Err("a look-ahead");
        }
        if self.take("?<=") || self.take("?<!") {
            return Err("a look-behind");
        }
        if self.take("?P<") || self.take("?<") {
            self.skip_past(">");
        } else if self.take("?") {
            self.rest = self.rest.trim_start_matches(['i', 'm', 's', 'U', '-']);
            if self.take(")") {
                return Ok(ATOM);
            }
            if !self.take(":") {
                return Err("an unknown flag or kind of group after `(?`");
            }
        }
        self.outer_repeats.push(self.repeats);
        self.repeats = 1;
        Ok(Last::Nothing)
    }

    fn close_group(&mut self) -> Reading<Last> {
        let outer = self
            .outer_repeats
            .pop()
            .ok_or("a `)` that closes nothing")?;
        let repeats = self.repeats;
        self.repeats = outer.max(repeats);
        Ok(Last::Atom { repeats })
    }

    fn repeat(&mut self, times: u64) -> Reading<Last> {
        let repeats = match self.last {
            Last::Nothing => return Err("a repetition of nothing"),
            Last::Repetition => return Err("a repetition of a repetition"),
            Last::Atom { repeats } => repeats.saturating_mul(times),
        };
        if repeats > MOST_REPEATS {
            return Err("counts that repeat something over 1,000 times");
        }
        self.repeats = self.repeats.max(repeats);
        self.take("?");
        Ok(Last::Repetition)
    }

    /// The greater number of `{2}`, `{2,}` or `{2,5}`. `None` if the brace is a literal.
    fn count(&mut self) -> Reading<Option<u64>> {
        let after = self
            .rest
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
        let inside = &self.rest[..self.rest.len() - after.len()];
        let (least, most) = match inside.split_once(',') {
            Some((least, "")) => (least, least),
            Some(both) => both,
            None => (inside, inside),
        };
        let (Some(least), Some(most), Some(rest)) =
            (number(least), number(most), after.strip_prefix('}'))
        else {
            return Ok(None);
        };
        if least > most {
            return Err("a count that runs backwards");
        }
        self.rest = rest;
        Ok(Some(most))
    }

    fn class(&mut self) -> Reading<Last> {
        self.take("^");
        // The first member may be `]`.
        loop {
            self.class_member()?;
            if self.take("]") {
                return Ok(ATOM);
            }
        }
    }

    fn class_member(&mut self) -> Reading<()> {
        if let Some(named) = self.rest.strip_prefix("[:") {
            let after = named.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '^');
            if let Some(rest) = after.strip_prefix(":]") {
                self.rest = rest;
                return Ok(());
            }
        }
        let Some(low) = self.class_character()? else {
            return Ok(());
        };
        if self.rest.starts_with("-]") || !self.take("-") {
            return Ok(());
        }
        match self.class_character()? {
            Some(high) if high >= low => Ok(()),
            Some(_) => Err("a range that runs backwards"),
            None => Err("a range that ends in a class"),
        }
    }

    /// `None` for a class, such as `\d`.
    fn class_character(&mut self) -> Reading<Option<u32>> {
        match self.next().ok_or("a `[` that is not closed")? {
            '\\' => self.escape(),
            character => Ok(Some(character.into())),
        }
    }

    fn escape_outside_class(&mut self) -> Reading<Last> {
        if self.take("Q") {
            self.skip_past("\\E");
        } else if self.rest.starts_with(['A', 'b', 'B', 'z']) {
            self.next();
        } else {
            self.escape()?;
        }
        Ok(ATOM)
    }

    /// The code of the character. `None` for a class.
    fn escape(&mut self) -> Reading<Option<u32>> {
        let is_octal = |c: char| c.is_digit(8);
        let code = match self.next().ok_or("a `\\` at its end")? {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => return Ok(None),
            'p' | 'P' => {
                if self.next() == Some('{') {
                    self.skip_past("}");
                }
                return Ok(None);
            }
            '1'..='7' if !self.rest.starts_with(is_octal) => return Err("a back-reference"),
            first @ '0'..='7' => self.digits(u32::from(first) - u32::from('0'), 8, 2),
            'x' if self.take("{") => {
                let code = self.digits(0, 16, 8);
                self.skip_past("}");
                code
            }
            'x' => self.digits(0, 16, 2),
            'a' => 7,
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => other.into(),
            _ => return Err("an unknown escape"),
        };
        Ok(Some(code))
    }

    /// Appends up to `most` digits to a number.
    fn digits(&mut self, mut number: u32, radix: u32, most: usize) -> u32 {
        for _ in 0..most {
            let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(radix)) else {
                break;
            };
            number = number * radix + digit;
            self.next();
        }
        number
    }
}

/// Go reads no number with a leading zero.
fn number(digits: &str) -> Option<u64> {
    if digits.len() > 1 && digits.starts_with('0') {
        return None;
    }
    digits.parse().ok()
}
