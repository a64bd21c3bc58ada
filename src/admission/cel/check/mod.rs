//! Resolves names and checks types as the server does, and turns syntax into a program.

mod calls;
mod literals;
mod macros;
mod names;

use super::parser::{Form, MAX_HEIGHT, Syntax, too_deep};
use super::program::Node;
use super::types::{BOOL, Inference, NULL, STRING, Type};
use super::{CompileError, Declarations, Expression, ResultType};

struct Typed {
    node: Node,
    of: Type,
}

type Checked = Result<Typed, CompileError>;

struct Local<'a> {
    name: &'a str,
    of: Type,
}

struct Checker<'a> {
    declarations: &'a Declarations<'a>,
    inference: Inference,
    locals: Vec<Local<'a>>,
    /// For each literal, the types of its items, of its keys or of its values, which must all be the same.
    uniform: Vec<Vec<Type>>,
    /// Of the highest variable that it uses.
    variable_height: usize,
    /// Whether it uses a variable whose type beget does not know.
    is_unsure: bool,
}

pub fn check<'a>(
    syntax: &Syntax<'a>,
    declarations: &'a Declarations<'a>,
) -> Result<Expression, CompileError> {
    let mut checker = Checker {
        declarations,
        inference: Inference::default(),
        locals: Vec::new(),
        uniform: Vec::new(),
        variable_height: 0,
        is_unsure: false,
    };
    let checked = checker.whole(syntax);
    if checker.inference.has_given_up() {
        return Err(CompileError::Unsupported("its types are too large".into()));
    }
    let typed = match checked {
        Err(CompileError::Invalid(reason)) if checker.is_unsure => {
            return Err(CompileError::Unsupported(reason));
        }
        other => other?,
    };
    let height = syntax.height + checker.variable_height;
    if height > MAX_HEIGHT {
        return Err(too_deep());
    }
    Ok(Expression {
        root: typed.node,
        of: (!checker.is_unsure).then_some(typed.of),
        height,
    })
}

fn invalid<T>(reason: String) -> Result<T, CompileError> {
    Err(CompileError::Invalid(reason))
}

impl<'a> Checker<'a> {
    fn whole(&mut self, syntax: &Syntax<'a>) -> Checked {
        let mut typed = self.check(syntax)?;
        typed.of = self.inference.resolve(&typed.of).settled();
        if self.is_unsure {
            return Ok(typed);
        }
        self.check_uniform()?;
        let wanted = match self.declarations.result {
            ResultType::Bool if typed.of != BOOL => "bool",
            ResultType::String if typed.of != STRING => "string",
            ResultType::StringOrNull if typed.of != STRING && typed.of != NULL => "string or null",
            _ => return Ok(typed),
        };
        invalid(format!("its type must be {wanted}, but is {}", typed.of))
    }

    fn check(&mut self, syntax: &Syntax<'a>) -> Checked {
        let mut typed = match &syntax.form {
            Form::Literal(literal) => Ok(literals::scalar(literal)),
            Form::Name(name) => self.name(name),
            Form::Select(operand, field, presence) => self.select(operand, field, *presence),
            Form::Call(name, arguments) => self.function(name, arguments),
            Form::Method(name, arguments) => self.method(name, arguments),
            Form::List(elements) => self.list(elements),
            Form::Map(elements) => self.map(elements),
        }?;
        typed.of = self.inference.resolve(&typed.of);
        Ok(typed)
    }

    fn expect(&mut self, given: &Type, wanted: &Type) -> Result<(), CompileError> {
        if self.inference.assign(given, wanted) {
            return Ok(());
        }
        invalid(format!("expected the type {wanted}, but found {given}"))
    }

    fn condition(&mut self, syntax: &Syntax<'a>) -> Result<Node, CompileError> {
        let typed = self.check(syntax)?;
        self.expect(&typed.of, &BOOL)?;
        Ok(typed.node)
    }

    /// So that the server can be rolled back, it compiles a new policy with the libraries of the release before.
    fn has_library_of(&self, minor: u32) -> bool {
        minor < self.declarations.minor
    }
}
