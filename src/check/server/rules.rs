//! The words that rules are written in. To Kubernetes' own types, null, `""` and `[]` all mean "not set".

use std::collections::HashSet;
use std::ops::RangeInclusive;

use crate::problem::{Code, Findings, Problem};
use crate::quantity::Quantity;
use crate::syntax::{self, Syntax};
use crate::text::shorten;
use crate::value::{FieldPath, Value};

pub fn is_given(value: &Value) -> bool {
    !matches!(value, Value::Null)
        && value != ""
        && !matches!(value, Value::List(items) if items.is_empty())
}

/// A string, or what the server fills in without it.
pub fn or_default<'a>(value: &'a Value, default: &'a str) -> &'a str {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .unwrap_or(default)
}

/// A percentage, or else a count.
pub fn percentage(value: &Value) -> Option<i64> {
    value
        .text()
        .strip_suffix('%')
        .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?
        .parse()
        .ok()
}

fn either(keys: &[&str]) -> String {
    format!("`{}`", keys.join("`, `"))
}

impl<'v> Findings<'v> {
    /// Checks a string even if it is empty. Whether it is a string at all is the schema's business.
    pub fn must(&mut self, code: Code, value: &'v Value, syntax: Syntax) {
        if value.as_str().is_some_and(|text| !(syntax.test)(text)) {
            self.invalid(code, value, format!("must be {}", syntax.described));
        }
    }

    /// Checks a string that may be empty.
    pub fn may(&mut self, code: Code, value: &'v Value, syntax: Syntax) {
        if value != "" {
            self.must(code, value, syntax);
        }
    }

    pub fn each_must(&mut self, code: Code, list: &'v Value, syntax: Syntax) {
        list.items()
            .iter()
            .for_each(|item| self.must(code, item, syntax));
    }

    pub fn key_must(&mut self, code: Code, holder: &'v Value, key: &str, syntax: Syntax) {
        if !(syntax.test)(key) {
            let message = format!(
                "the key `{}` must be {}",
                shorten(key, 80),
                syntax.described
            );
            self.add(
                holder,
                Problem::new(code, message).key(FieldPath::default().key(key)),
            );
        }
    }

    /// Does nothing if `holder` itself is not there.
    pub fn require(&mut self, holder: &'v Value, keys: &[&str]) {
        keys.iter()
            .for_each(|key| self.require_because(holder, key, ""));
    }

    pub fn require_because(&mut self, holder: &'v Value, key: &str, why: &str) {
        if holder.as_map().is_some() && !is_given(&holder[key]) {
            self.field(
                Code::Required,
                holder,
                key,
                format!("is required {why}").trim_end(),
            );
        }
    }

    /// `why` completes "cannot be set".
    pub fn forbid(&mut self, holder: &'v Value, keys: &[&str], why: &str) {
        keys.iter()
            .filter(|key| is_given(&holder[key]))
            .for_each(|key| {
                self.field(Code::Conflict, holder, key, format!("cannot be set {why}"))
            });
    }

    /// Requires a field if `condition` holds, and forbids it otherwise. `when` is such as "`type: Localhost`".
    pub fn exactly_when(&mut self, holder: &'v Value, key: &str, condition: bool, when: &str) {
        if condition {
            self.require_because(holder, key, &format!("with {when}"))
        } else {
            self.forbid(holder, &[key], &format!("without {when}"))
        }
    }

    pub fn at_most_one(&mut self, holder: &'v Value, keys: &[&str]) {
        if let [first, second, ..] = keys
            .iter()
            .filter(|key| is_given(&holder[key]))
            .collect::<Vec<_>>()[..]
        {
            self.field(
                Code::Conflict,
                holder,
                second,
                format!("cannot be set together with `{first}`"),
            );
        }
    }

    pub fn exactly_one(&mut self, holder: &'v Value, keys: &[&str]) {
        if holder.as_map().is_some() && !keys.iter().any(|key| is_given(&holder[key])) {
            self.add(
                holder,
                Problem::new(
                    Code::Required,
                    format!("one of {} is required", either(keys)),
                ),
            );
        }
        self.at_most_one(holder, keys);
    }

    pub fn choice(&mut self, value: &'v Value, choices: &[&str]) {
        if let Some(text) = value.as_str().filter(|text| !choices.contains(text)) {
            let problem = Problem::new(
                Code::Enum,
                format!("{} is not allowed here", self.quote(value)),
            );
            self.add(
                value,
                problem.choose_from(
                    text,
                    choices.iter().copied().filter(|choice| !choice.is_empty()),
                ),
            );
        }
    }

    pub fn within(&mut self, value: &'v Value, range: RangeInclusive<i64>) {
        if value
            .as_int()
            .is_some_and(|number| !range.contains(&number))
        {
            self.invalid(
                Code::Range,
                value,
                format!("must be from {} to {}", range.start(), range.end()),
            );
        }
    }

    pub fn at_least(&mut self, holder: &'v Value, keys: &[&str], least: i64) {
        for value in keys
            .iter()
            .map(|key| &holder[key])
            .filter(|value| value.as_int().is_some_and(|number| number < least))
        {
            self.invalid(Code::Range, value, format!("must be at least {least}"));
        }
    }

    pub fn at_most_items(&mut self, list: &'v Value, most: usize) {
        if list.items().len() > most {
            self.invalid(Code::Size, list, format!("must have at most {most} items"));
        }
    }

    /// A port's number or name.
    pub fn port(&mut self, value: &'v Value) {
        match value {
            Value::Int(1..=65535) => {}
            Value::Int(_) => self.invalid(Code::Port, value, "must be a port from 1 to 65535"),
            Value::Str(text) if text.parse::<u16>().is_ok() => self.add(
                value,
                Problem::new(Code::Port, "a quoted number is read as a port's name")
                    .hint("remove the quotes"),
            ),
            _ => self.must(Code::Port, value, syntax::PORT_NAME),
        }
    }

    /// A port in a field where 0 means "not set".
    pub fn optional_port(&mut self, value: &'v Value) {
        if *value != Value::Int(0) && value != "" {
            self.port(value);
        }
    }

    pub fn count_or_percentage(&mut self, value: &'v Value, is_capped: bool) {
        match (value, percentage(value)) {
            (Value::Int(..0), _) => self.invalid(Code::Range, value, "must be at least 0"),
            (Value::Str(_), None) => self.invalid(
                Code::Format,
                value,
                "must be a number without quotes, or a percentage such as 25%",
            ),
            (_, Some(101..)) if is_capped => {
                self.invalid(Code::Range, value, "must be at most 100%")
            }
            _ => {}
        }
    }

    pub fn not_negative(&mut self, value: &'v Value) {
        if Quantity::of(value).is_some_and(|size| size < Quantity::ZERO) {
            self.invalid(Code::Quantity, value, "must be at least 0");
        }
    }

    pub fn positive(&mut self, value: &'v Value) {
        if Quantity::of(value).is_some_and(|size| size <= Quantity::ZERO) {
            self.invalid(Code::Quantity, value, "must be more than 0");
        }
    }

    /// Refuses a value that is given and equals an earlier one.
    pub fn unique(&mut self, values: impl IntoIterator<Item = &'v Value>) {
        let mut seen = HashSet::new();
        values
            .into_iter()
            .filter(|value| is_given(value) && !seen.insert(*value))
            .for_each(|value| self.invalid(Code::Duplicate, value, "is used twice"));
    }

    pub fn labels(&mut self, labels: &'v Value) {
        for (key, value) in labels.entries() {
            self.key_must(Code::Label, labels, key, syntax::QUALIFIED_NAME);
            self.must(Code::Label, value, syntax::LABEL_VALUE);
        }
    }

    pub fn selector(&mut self, selector: &'v Value) {
        self.labels(&selector["matchLabels"]);
        for expression in selector["matchExpressions"].items() {
            self.choice(
                &expression["operator"],
                &["In", "NotIn", "Exists", "DoesNotExist"],
            );
            self.expression(expression);
            self.each_must(Code::Label, &expression["values"], syntax::LABEL_VALUE);
        }
    }

    /// One requirement of any kind of selector.
    pub fn expression(&mut self, expression: &'v Value) {
        self.may(Code::Label, &expression["key"], syntax::QUALIFIED_NAME);
        match (
            expression["operator"].text(),
            expression["values"].items().len(),
        ) {
            (operator @ ("In" | "NotIn"), 0) => self.field(
                Code::Selector,
                expression,
                "values",
                format!("is required with `{operator}`"),
            ),
            (operator @ ("Exists" | "DoesNotExist"), 1..) => self.field(
                Code::Selector,
                expression,
                "values",
                format!("cannot be set with `{operator}`"),
            ),
            (operator @ ("Gt" | "Lt"), 0 | 2..) => self.field(
                Code::Selector,
                expression,
                "values",
                format!("must have one item with `{operator}`"),
            ),
            _ => {}
        }
    }
}
