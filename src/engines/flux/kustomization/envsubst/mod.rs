//! Flux's dialect of `${variable}`. It looks like Bash's, but differs: `:+` and `:?` give a default too, for one.

mod functions;
mod parse;
#[cfg(test)]
mod tests;

use crate::placeholder;
use crate::tree::MAX_BYTES;

pub struct Template(Vec<Part>);

pub trait Lookup {
    /// It is empty for a variable that is not set.
    fn value(&mut self, name: &str, used: Use) -> String;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// With no default.
    Bare,
    WithEmptyDefault,
    WithDefault,
}

enum Part {
    Text(String),
    Variable(Variable),
}

struct Variable {
    name: String,
    function: Function,
    arguments: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Function {
    Plain,
    Default,
    Length,
    LowerFirst,
    Lower,
    UpperFirst,
    Upper,
    Substring,
    ReplaceFirst,
    ReplaceAll,
    ReplacePrefix,
    ReplaceSuffix,
    TrimPrefix(Reach),
    TrimSuffix(Reach),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reach {
    Shortest,
    Longest,
}

impl Template {
    pub fn parse(text: &str) -> Option<Template> {
        parse::parts(text).map(Template)
    }

    /// `None` if the result is too large.
    pub fn evaluate(&self, lookup: &mut dyn Lookup) -> Option<String> {
        Some(evaluate_all(&self.0, lookup)?.concat())
    }

    /// Whether it uses a variable without a default.
    pub fn needs(&self, name: &str) -> bool {
        self.0.iter().any(|part| part.needs(name))
    }
}

impl Part {
    fn needs(&self, name: &str) -> bool {
        let Part::Variable(variable) = self else {
            return false;
        };
        (variable.name == name && variable.function != Function::Default)
            || variable.arguments.iter().any(|part| part.needs(name))
    }
}

fn evaluate_all(parts: &[Part], lookup: &mut dyn Lookup) -> Option<Vec<String>> {
    let mut texts = Vec::with_capacity(parts.len());
    let mut bytes = 0;
    for part in parts {
        let text = match part {
            Part::Text(text) => text.clone(),
            Part::Variable(variable) => variable.evaluate(lookup)?,
        };
        bytes += text.len();
        if bytes > MAX_BYTES {
            return None;
        }
        texts.push(text);
    }
    Some(texts)
}

impl Variable {
    /// A default is evaluated even where it is not needed, so its own variables must be set.
    fn evaluate(&self, lookup: &mut dyn Lookup) -> Option<String> {
        let arguments = evaluate_all(&self.arguments, lookup)?;
        let used = match self.function {
            Function::Default if arguments.iter().all(String::is_empty) => Use::WithEmptyDefault,
            Function::Default => Use::WithDefault,
            _ => Use::Bare,
        };
        let value = lookup.value(&self.name, used);
        let looks_inside = !matches!(self.function, Function::Plain | Function::Default);
        let mut inputs = arguments.iter().chain([&value]);
        if looks_inside && inputs.any(|text| placeholder::is_in_text(text)) {
            let identity = format!("{:?} {arguments:?} {value}", self.function);
            return Some(placeholder::new(&self.name, &identity));
        }
        functions::apply(self.function, &value, &arguments)
    }
}
