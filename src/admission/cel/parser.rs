//! CEL's grammar. Macros stay as calls.

use super::CompileError;
use super::lexer::{Token, syntax_error, tokens};
use super::program::{Literal, Presence};
use crate::value::Value;

/// Checking and evaluating recurse, on a thread's small stack. The server goes up to 250.
pub const MAX_HEIGHT: usize = 100;

/// In characters. It is the server's limit.
const LONGEST_EXPRESSION: usize = 100_000;

const KEYWORDS: &[&str] = &["true", "false", "null", "in"];
/// These can name a field, but nothing else.
const RESERVED: &str = "as break const continue else for function if import let loop namespace package return var void while";

pub struct Syntax<'t> {
    pub form: Form<'t>,
    pub height: usize,
}

pub enum Form<'t> {
    Literal(Literal),
    Name(&'t str),
    Select(Box<Syntax<'t>>, &'t str, Presence),
    /// A function or an operator. `&&` and `||` have any number of operands.
    Call(&'t str, Vec<Syntax<'t>>),
    /// The first of the arguments is the receiver.
    Method(&'t str, Vec<Syntax<'t>>),
    List(Vec<Element<'t>>),
    Map(Vec<Element<'t>>),
}

/// Of a list, or with a key of a map.
pub struct Element<'t> {
    pub key: Option<Syntax<'t>>,
    pub value: Syntax<'t>,
    pub presence: Presence,
}

type Parsed<'t> = Result<Syntax<'t>, CompileError>;

/// What becomes of a message such as `Object.spec{replicas: 1}`.
#[derive(Clone, Copy, PartialEq)]
pub enum Messages {
    /// A validating policy has no types of its own to build.
    Undeclared,
    /// It is read as a map, which shows only whether its grammar is right.
    AsMaps,
}

pub fn parse(text: &str, minor: u32, messages: Messages) -> Parsed<'_> {
    if text.chars().count() > LONGEST_EXPRESSION {
        return Err(CompileError::Invalid(format!(
            "it is longer than {LONGEST_EXPRESSION} characters"
        )));
    }
    let mut ahead = tokens(text)?;
    ahead.reverse();
    let mut parser = Parser {
        ahead,
        depth: 0,
        minor,
        messages,
    };
    let syntax = parser.expression()?;
    match parser.next() {
        Token::End => Ok(syntax),
        other => Err(unexpected(&other)),
    }
}

pub fn too_deep() -> CompileError {
    CompileError::Unsupported(format!("it is nested more than {MAX_HEIGHT} deep"))
}

fn unexpected(token: &Token) -> CompileError {
    match token {
        Token::End => syntax_error("it ends too early"),
        Token::Word(text) | Token::Quoted(text) | Token::Symbol(text) => {
            syntax_error(format_args!("unexpected `{text}`"))
        }
        Token::Str(_) | Token::Bytes(_) => syntax_error("unexpected string"),
        _ => syntax_error("unexpected number"),
    }
}

fn build(form: Form) -> Parsed {
    let mut below = 0;
    match &form {
        Form::Literal(_) | Form::Name(_) => {}
        Form::Select(operand, ..) => below = operand.height,
        Form::Call(_, arguments) | Form::Method(_, arguments) => {
            for argument in arguments {
                below = below.max(argument.height);
            }
        }
        Form::List(elements) | Form::Map(elements) => {
            for element in elements {
                let key = element.key.as_ref().map_or(0, |key| key.height);
                below = below.max(key).max(element.value.height);
            }
        }
    }
    if below >= MAX_HEIGHT {
        return Err(too_deep());
    }
    let height = below + 1;
    Ok(Syntax { form, height })
}

fn plain<'t>(value: impl Into<Value>) -> Form<'t> {
    Form::Literal(Literal::Plain(value.into()))
}

fn int<'t>(number: i128) -> Result<Form<'t>, CompileError> {
    match i64::try_from(number) {
        Ok(number) => Ok(plain(number)),
        Err(_) => Err(syntax_error("a number is out of range")),
    }
}

/// How tightly a binary operator binds.
fn precedence(operator: &str) -> Option<u8> {
    match operator {
        "||" => Some(1),
        "&&" => Some(2),
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" => Some(3),
        "+" | "-" => Some(4),
        "*" | "/" | "%" => Some(5),
        _ => None,
    }
}

struct Parser<'t> {
    /// The next token is the last.
    ahead: Vec<Token<'t>>,
    depth: usize,
    minor: u32,
    messages: Messages,
}

impl<'t> Parser<'t> {
    fn next(&mut self) -> Token<'t> {
        self.ahead.pop().unwrap_or(Token::End)
    }

    fn eat(&mut self, symbol: &'static str) -> bool {
        let is_next = self.ahead.last() == Some(&Token::Symbol(symbol));
        if is_next {
            self.ahead.pop();
        }
        is_next
    }

    fn expect(&mut self, symbol: &'static str) -> Result<(), CompileError> {
        if self.eat(symbol) {
            return Ok(());
        }
        Err(unexpected(&self.next()))
    }

    fn presence(&mut self) -> Presence {
        if self.eat("?") {
            Presence::Optional
        } else {
            Presence::Required
        }
    }

    fn descend(&mut self) -> Result<(), CompileError> {
        self.depth += 1;
        if self.depth > MAX_HEIGHT {
            return Err(too_deep());
        }
        Ok(())
    }

    fn expression(&mut self) -> Parsed<'t> {
        self.descend()?;
        let mut syntax = self.binary(0)?;
        if self.eat("?") {
            let then = self.binary(0)?;
            self.expect(":")?;
            syntax = build(Form::Call("?:", vec![syntax, then, self.expression()?]))?;
        }
        self.depth -= 1;
        Ok(syntax)
    }

    /// Takes the operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Parsed<'t> {
        let mut left = self.unary()?;
        while let Some(&(Token::Symbol(operator) | Token::Word(operator))) = self.ahead.last()
            && let Some(level) = precedence(operator)
            && level > floor
        {
            self.next();
            self.descend()?;
            let mut operands = vec![left, self.binary(level)?];
            while (operator == "&&" && self.eat("&&")) || (operator == "||" && self.eat("||")) {
                operands.push(self.binary(level)?);
            }
            self.depth -= 1;
            left = build(Form::Call(operator, operands))?;
        }
        Ok(left)
    }

    fn is_at_negative_number(&self) -> bool {
        matches!(
            self.ahead[..],
            [.., Token::Int(_) | Token::Double(_), Token::Symbol("-")]
        )
    }

    /// Two of the same operator cancel, whatever the operand's type.
    fn unary(&mut self) -> Parsed<'t> {
        let is_not = self.ahead.last() == Some(&Token::Symbol("!"));
        let operator = if is_not { "!" } else { "-" };
        let mut count = 0_usize;
        while !self.is_at_negative_number() && self.eat(operator) {
            count += 1;
        }
        let mut operand = build(self.primary()?)?;
        while matches!(self.ahead.last(), Some(Token::Symbol("." | "[" | "{"))) {
            operand = build(self.suffix(operand)?)?;
        }
        if count.is_multiple_of(2) {
            return Ok(operand);
        }
        build(Form::Call(operator, vec![operand]))
    }

    fn suffix(&mut self, operand: Syntax<'t>) -> Result<Form<'t>, CompileError> {
        if self.eat("[") {
            let operator = if self.eat("?") { "[?]" } else { "[]" };
            let index = self.expression()?;
            self.expect("]")?;
            return Ok(Form::Call(operator, vec![operand, index]));
        }
        if !self.eat(".") {
            return self.message(&operand);
        }
        let presence = self.presence();
        match self.next() {
            Token::Word(name) if !KEYWORDS.contains(&name) => {
                if presence == Presence::Required && self.eat("(") {
                    return Ok(Form::Method(name, self.arguments(vec![operand])?));
                }
                Ok(Form::Select(Box::new(operand), name, presence))
            }
            Token::Quoted(name) if self.minor >= 37 => {
                Ok(Form::Select(Box::new(operand), name, presence))
            }
            Token::Quoted(name) => Err(syntax_error(format_args!(
                "a field cannot be in backticks before Kubernetes 1.37, so write ['{name}']"
            ))),
            other => Err(unexpected(&other)),
        }
    }

    /// The next token is `{`.
    fn message(&mut self, name: &Syntax<'t>) -> Result<Form<'t>, CompileError> {
        match name.first_name() {
            Some(_) if self.messages == Messages::AsMaps => Ok(Form::Map(self.fields()?)),
            Some("google" | "kubernetes") => {
                Err(CompileError::Unsupported("it builds a message".into()))
            }
            _ => Err(unexpected(&self.next())),
        }
    }

    fn fields(&mut self) -> Result<Vec<Element<'t>>, CompileError> {
        self.expect("{")?;
        let mut fields = Vec::new();
        if self.eat(",") {
            self.expect("}")?;
            return Ok(fields);
        }
        while !self.eat("}") {
            let presence = self.presence();
            let name = match self.next() {
                Token::Word(name) | Token::Quoted(name) => name,
                other => return Err(unexpected(&other)),
            };
            self.expect(":")?;
            fields.push(Element {
                key: Some(build(Form::Name(name))?),
                value: self.expression()?,
                presence,
            });
            if !self.eat(",") {
                self.expect("}")?;
                break;
            }
        }
        Ok(fields)
    }

    fn primary(&mut self) -> Result<Form<'t>, CompileError> {
        match self.next() {
            Token::Symbol("(") => {
                let inner = self.expression()?;
                self.expect(")")?;
                Ok(inner.form)
            }
            Token::Symbol("[") => Ok(Form::List(self.elements("]")?)),
            Token::Symbol("{") => Ok(Form::Map(self.elements("}")?)),
            Token::Word(name) if !KEYWORDS.contains(&name) => self.name_or_call(name),
            other => self.literal(other),
        }
    }

    fn literal(&mut self, token: Token) -> Result<Form<'t>, CompileError> {
        match token {
            Token::Word("true") => Ok(plain(true)),
            Token::Word("false") => Ok(plain(false)),
            Token::Word("null") => Ok(plain(Value::Null)),
            Token::Str(text) => Ok(plain(text)),
            Token::Int(number) => int(number.into()),
            Token::Uint(number) => Ok(Form::Literal(Literal::Uint(number))),
            Token::Double(number) => Ok(Form::Literal(Literal::Double(number))),
            Token::Bytes(bytes) => Ok(Form::Literal(Literal::Bytes(bytes))),
            Token::Symbol("-") => match self.next() {
                Token::Int(number) => int(-i128::from(number)),
                Token::Double(number) => Ok(Form::Literal(Literal::Double(-number))),
                _ => Err(unexpected(&token)),
            },
            Token::Symbol(".") if matches!(self.ahead.last(), Some(Token::Word(_))) => Err(
                CompileError::Unsupported("a name in it starts with a dot".into()),
            ),
            other => Err(unexpected(&other)),
        }
    }

    fn name_or_call(&mut self, name: &'t str) -> Result<Form<'t>, CompileError> {
        if RESERVED.split(' ').any(|word| word == name) {
            return Err(syntax_error(format_args!("`{name}` is a reserved word")));
        }
        if self.eat("(") {
            return Ok(Form::Call(name, self.arguments(Vec::new())?));
        }
        Ok(Form::Name(name))
    }

    fn arguments(&mut self, mut all: Vec<Syntax<'t>>) -> Result<Vec<Syntax<'t>>, CompileError> {
        if self.eat(")") {
            return Ok(all);
        }
        all.push(self.expression()?);
        while self.eat(",") {
            all.push(self.expression()?);
        }
        self.expect(")")?;
        Ok(all)
    }

    fn elements(&mut self, close: &'static str) -> Result<Vec<Element<'t>>, CompileError> {
        let mut elements = Vec::new();
        if self.eat(",") {
            self.expect(close)?;
            return Ok(elements);
        }
        while !self.eat(close) {
            let presence = self.presence();
            let mut key = None;
            if close == "}" {
                key = Some(self.expression()?);
                self.expect(":")?;
            }
            let value = self.expression()?;
            elements.push(Element {
                key,
                value,
                presence,
            });
            if !self.eat(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(elements)
    }
}

impl<'t> Syntax<'t> {
    /// The `a` of `a.b.c`.
    pub fn first_name(&self) -> Option<&'t str> {
        match &self.form {
            Form::Name(name) => Some(name),
            Form::Select(operand, _, Presence::Required) => operand.first_name(),
            _ => None,
        }
    }

    /// All of `a.b.c`.
    pub fn dotted_name(&self) -> Option<String> {
        match &self.form {
            Form::Name(name) => Some(name.to_string()),
            Form::Select(operand, field, Presence::Required) => {
                Some(format!("{}.{field}", operand.dotted_name()?))
            }
            _ => None,
        }
    }
}
