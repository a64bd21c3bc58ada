//! Cuts an expression into tokens.

use super::CompileError;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'t> {
    /// A name or a keyword.
    Word(&'t str),
    /// A field's name in backticks.
    Quoted(&'t str),
    Symbol(&'static str),
    /// Without its sign, so it may be too large.
    Int(u64),
    Uint(u64),
    Double(f64),
    Str(String),
    Bytes(Vec<u8>),
    End,
}

/// The longer ones come first.
const SYMBOLS: &[&str] = &[
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "[", "]", "{", "}", "(", ")", ".", ",", "-", "!",
    "?", ":", "+", "*", "/", "%",
];

pub fn syntax_error(what: impl std::fmt::Display) -> CompileError {
    CompileError::Invalid(format!("syntax error: {what}"))
}

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, CompileError> {
    let mut lexer = Lexer { rest: text };
    let mut tokens = Vec::new();
    loop {
        lexer.take_while(|c| c.is_ascii_whitespace());
        if lexer.rest.starts_with("//") {
            lexer.take_while(|c| c != '\n');
        } else if lexer.rest.is_empty() {
            return Ok(tokens);
        } else {
            tokens.push(lexer.token()?);
        }
    }
}

struct Lexer<'t> {
    rest: &'t str,
}

/// What the letters before a quote say.
#[derive(Clone, Copy)]
struct Prefix {
    is_raw: bool,
    is_bytes: bool,
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

impl<'t> Lexer<'t> {
    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'t str {
        let end = self.rest.find(|c| !test(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(text) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn next_char(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn token(&mut self) -> Result<Token<'t>, CompileError> {
        if starts_with_digit(self.rest.strip_prefix('.').unwrap_or(self.rest)) {
            return self.number();
        }
        let word = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        if self.rest.starts_with(['"', '\'']) {
            let letters = word.to_ascii_lowercase();
            if matches!(letters.as_str(), "" | "r" | "b" | "br") {
                return self.string(Prefix {
                    is_raw: letters.contains('r'),
                    is_bytes: letters.contains('b'),
                });
            }
        }
        if !word.is_empty() {
            return Ok(Token::Word(word));
        }
        if self.eat("`") {
            let name = self.take_while(|c| c.is_ascii_alphanumeric() || "_.-/ ".contains(c));
            if name.is_empty() || !self.eat("`") {
                return Err(syntax_error("a stray backtick"));
            }
            return Ok(Token::Quoted(name));
        }
        for symbol in SYMBOLS {
            if self.eat(symbol) {
                return Ok(Token::Symbol(symbol));
            }
        }
        let stray = self.next_char().unwrap_or_default();
        Err(syntax_error(format_args!("unexpected {stray:?}")))
    }

    fn number(&mut self) -> Result<Token<'t>, CompileError> {
        if self.eat("0x") {
            let digits = self.take_while(|c| c.is_ascii_hexdigit());
            return self.integer(digits, 16);
        }
        let start = self.rest;
        let whole = self.take_while(|c| c.is_ascii_digit());
        if let Some(fraction) = self.rest.strip_prefix('.')
            && starts_with_digit(fraction)
        {
            self.rest = fraction;
            self.take_while(|c| c.is_ascii_digit());
        }
        if let Some(exponent) = self.rest.strip_prefix(['e', 'E']) {
            let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            if starts_with_digit(digits) {
                self.rest = digits;
                self.take_while(|c| c.is_ascii_digit());
            }
        }
        let written = &start[..start.len() - self.rest.len()];
        if written == whole {
            return self.integer(whole, 10);
        }
        match written.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(Token::Double(number)),
            _ => Err(syntax_error("a number is out of range")),
        }
    }

    fn integer(&mut self, digits: &str, radix: u32) -> Result<Token<'t>, CompileError> {
        let Ok(number) = u64::from_str_radix(digits, radix) else {
            return Err(syntax_error("a number is out of range"));
        };
        if self.eat("u") || self.eat("U") {
            return Ok(Token::Uint(number));
        }
        Ok(Token::Int(number))
    }

    fn string(&mut self, prefix: Prefix) -> Result<Token<'t>, CompileError> {
        let is_long = self.rest.starts_with("'''") || self.rest.starts_with("\"\"\"");
        let (quote, rest) = self.rest.split_at(if is_long { 3 } else { 1 });
        self.rest = rest;
        let mut bytes = Vec::new();
        while !self.eat(quote) {
            match self.next_char() {
                None => return Err(syntax_error("a string does not end")),
                Some('\n' | '\r') if !is_long => {
                    return Err(syntax_error("a string does not end on its line"));
                }
                Some('\r') => {
                    self.eat("\n");
                    bytes.push(b'\n');
                }
                Some('\\') if !prefix.is_raw => {
                    if self.escape(prefix, &mut bytes).is_none() {
                        return Err(syntax_error("a string has an unknown escape"));
                    }
                }
                Some(other) => push_char(&mut bytes, other),
            }
        }
        if prefix.is_bytes {
            return Ok(Token::Bytes(bytes));
        }
        Ok(Token::Str(String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, prefix: Prefix, bytes: &mut Vec<u8>) -> Option<()> {
        let code = match self.next_char()? {
            'a' => 7,
            'b' => 8,
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            same @ ('\\' | '\'' | '"' | '`' | '?') => same.into(),
            'x' | 'X' => self.digits(2, 16)?,
            'u' if !prefix.is_bytes => self.digits(4, 16)?,
            'U' if !prefix.is_bytes => self.digits(8, 16)?,
            first @ '0'..='3' => first.to_digit(8)? * 64 + self.digits(2, 8)?,
            _ => return None,
        };
        if prefix.is_bytes {
            bytes.push(code.try_into().ok()?);
        } else {
            push_char(bytes, char::from_u32(code)?);
        }
        Some(())
    }

    fn digits(&mut self, count: usize, radix: u32) -> Option<u32> {
        let mut number = 0;
        for _ in 0..count {
            number = number * radix + self.next_char()?.to_digit(radix)?;
        }
        Some(number)
    }
}

fn push_char(bytes: &mut Vec<u8>, character: char) {
    bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
}
