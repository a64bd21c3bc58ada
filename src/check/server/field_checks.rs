//! [`FieldChecks`], the extension of [`Findings`] that the server's rules are written in.
//!
//! `Findings` itself only collects problems, and knows nothing of Kubernetes.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::field::{is_given, percentage};
use crate::problem::{Code, Findings, Problem};
use crate::quantity::Quantity;
use crate::syntax::{self, Syntax};
use crate::text::shorten;
use crate::value::{FieldPath, Value};

/// Each check passes over a value that is missing or has the wrong type, which is the schema's business. So a rule need
/// not ask first whether a `holder`, the mapping that has the field, is there.
pub trait FieldChecks<'v> {
    /// Holds a string to a syntax, even if it is empty.
    fn check_syntax(&mut self, code: Code, value: &'v Value, syntax: Syntax);

    /// For a field in which an empty string means "not set".
    fn check_syntax_unless_empty(&mut self, code: Code, value: &'v Value, syntax: Syntax);

    fn check_syntax_of_items(&mut self, code: Code, list: &'v Value, syntax: Syntax);

    fn check_syntax_of_key(&mut self, code: Code, holder: &'v Value, key: &str, syntax: Syntax);

    fn require(&mut self, holder: &'v Value, keys: &[&str]);

    /// `why` completes "is required".
    fn require_because(&mut self, holder: &'v Value, key: &str, why: &str);

    /// `why` completes "cannot be set".
    fn forbid(&mut self, holder: &'v Value, keys: &[&str], why: &str);

    fn at_most_one(&mut self, holder: &'v Value, keys: &[&str]);

    fn exactly_one(&mut self, holder: &'v Value, keys: &[&str]);

    /// An empty string passes only if it is among the choices.
    fn one_of(&mut self, value: &'v Value, choices: &[&str]);

    fn within(&mut self, value: &'v Value, range: RangeInclusive<i64>);

    fn at_least(&mut self, holder: &'v Value, keys: &[&str], least: i64);

    fn at_most_items(&mut self, list: &'v Value, most: usize);

    /// Refuses an empty string, and null, which the server reads as an item with nothing set.
    fn no_empty_items(&mut self, list: &'v Value);

    /// Refuses a list that has other items beside a wildcard.
    fn alone_in_list(&mut self, list: &'v Value, wildcard: &str);

    /// A port's number or name.
    fn check_port(&mut self, value: &'v Value);

    /// A port in a field where 0 and an empty string mean "not set".
    fn check_optional_port(&mut self, value: &'v Value);

    fn count_or_percentage(&mut self, value: &'v Value);

    fn count_or_percentage_to_100(&mut self, value: &'v Value);

    fn non_negative_quantity(&mut self, value: &'v Value);

    fn positive_quantity(&mut self, value: &'v Value);

    /// Refuses a value that is given and equals an earlier one.
    fn unique(&mut self, values: impl IntoIterator<Item = &'v Value>);

    fn check_labels(&mut self, labels: &'v Value);

    fn check_label_selector(&mut self, selector: &'v Value);

    /// One of the `matchExpressions` of any kind of selector.
    fn check_match_expression(&mut self, expression: &'v Value);
}

impl<'v> FieldChecks<'v> for Findings<'v> {
    fn check_syntax(&mut self, code: Code, value: &'v Value, syntax: Syntax) {
        if let Some(text) = value.as_str()
            && !syntax.accepts(text)
        {
            self.invalid(code, value, format!("must be {}", syntax.described));
        }
    }

    fn check_syntax_unless_empty(&mut self, code: Code, value: &'v Value, syntax: Syntax) {
        if value != "" {
            self.check_syntax(code, value, syntax);
        }
    }

    fn check_syntax_of_items(&mut self, code: Code, list: &'v Value, syntax: Syntax) {
        for item in list.items() {
            self.check_syntax(code, item, syntax);
        }
    }

    fn check_syntax_of_key(&mut self, code: Code, holder: &'v Value, key: &str, syntax: Syntax) {
        if syntax.accepts(key) {
            return;
        }
        let shown = shorten(key, 80);
        let message = format!("the key `{shown}` must be {}", syntax.described);
        let path = FieldPath::default().key(key);
        self.add(holder, Problem::new(code, message).key(path));
    }

    fn require(&mut self, holder: &'v Value, keys: &[&str]) {
        for key in keys {
            if is_missing(holder, key) {
                self.field(Code::Required, holder, key, "is required");
            }
        }
    }

    fn require_because(&mut self, holder: &'v Value, key: &str, why: &str) {
        if is_missing(holder, key) {
            self.field(Code::Required, holder, key, format!("is required {why}"));
        }
    }

    fn forbid(&mut self, holder: &'v Value, keys: &[&str], why: &str) {
        for key in keys {
            if is_given(&holder[key]) {
                self.field(Code::Conflict, holder, key, format!("cannot be set {why}"));
            }
        }
    }

    fn at_most_one(&mut self, holder: &'v Value, keys: &[&str]) {
        let mut given = keys.iter().filter(|key| is_given(&holder[key]));
        if let Some(first) = given.next()
            && let Some(second) = given.next()
        {
            let complaint = format!("cannot be set together with `{first}`");
            self.field(Code::Conflict, holder, second, complaint);
        }
    }

    fn exactly_one(&mut self, holder: &'v Value, keys: &[&str]) {
        if keys.iter().all(|key| is_missing(holder, key)) {
            let message = format!("one of `{}` is required", keys.join("`, `"));
            self.add(holder, Problem::new(Code::Required, message));
        }
        self.at_most_one(holder, keys);
    }

    fn one_of(&mut self, value: &'v Value, choices: &[&str]) {
        if let Some(text) = value.as_str()
            && !choices.contains(&text)
        {
            let message = format!("{} is not allowed here", self.quote(value));
            let offered = choices.iter().copied().filter(|choice| !choice.is_empty());
            let problem = Problem::new(Code::Enum, message).choose_from(text, offered);
            self.add(value, problem);
        }
    }

    fn within(&mut self, value: &'v Value, range: RangeInclusive<i64>) {
        if let Some(number) = value.as_int()
            && !range.contains(&number)
        {
            let complaint = format!("must be from {} to {}", range.start(), range.end());
            self.invalid(Code::Range, value, complaint);
        }
    }

    fn at_least(&mut self, holder: &'v Value, keys: &[&str], least: i64) {
        for key in keys {
            let value = &holder[key];
            if value.as_int().is_some_and(|number| number < least) {
                self.invalid(Code::Range, value, format!("must be at least {least}"));
            }
        }
    }

    fn at_most_items(&mut self, list: &'v Value, most: usize) {
        if list.items().len() > most {
            self.invalid(Code::Size, list, format!("must have at most {most} items"));
        }
    }

    fn no_empty_items(&mut self, list: &'v Value) {
        for item in list.items() {
            if !is_given(item) {
                self.add(
                    item,
                    Problem::new(Code::Required, "an item cannot be empty"),
                );
            }
        }
    }

    fn alone_in_list(&mut self, list: &'v Value, wildcard: &str) {
        let items = list.items();
        if items.len() > 1 && items.iter().any(|item| item == wildcard) {
            let complaint = format!("cannot have other items beside `{wildcard}`");
            self.invalid(Code::Conflict, list, complaint);
        }
    }

    fn check_port(&mut self, value: &'v Value) {
        match value {
            Value::Int(1..=65535) => {}
            Value::Int(_) => self.invalid(Code::Port, value, "must be a port from 1 to 65535"),
            Value::Str(text) if text.parse::<u16>().is_ok() => {
                let problem = Problem::new(Code::Port, "a quoted number is read as a port's name");
                self.add(value, problem.hint("remove the quotes"));
            }
            _ => self.check_syntax(Code::Port, value, syntax::PORT_NAME),
        }
    }

    fn check_optional_port(&mut self, value: &'v Value) {
        if *value != Value::Int(0) && value != "" {
            self.check_port(value);
        }
    }

    fn count_or_percentage(&mut self, value: &'v Value) {
        match value {
            Value::Int(..0) => self.invalid(Code::Range, value, "must be at least 0"),
            Value::Str(_) if percentage(value).is_none() => {
                let complaint = "must be a number without quotes, or a percentage such as 25%";
                self.invalid(Code::Format, value, complaint);
            }
            _ => {}
        }
    }

    fn count_or_percentage_to_100(&mut self, value: &'v Value) {
        self.count_or_percentage(value);
        if percentage(value).is_some_and(|percent| percent > 100) {
            self.invalid(Code::Range, value, "must be at most 100%");
        }
    }

    fn non_negative_quantity(&mut self, value: &'v Value) {
        if Quantity::of(value).is_some_and(|size| size < Quantity::ZERO) {
            self.invalid(Code::Quantity, value, "must be at least 0");
        }
    }

    fn positive_quantity(&mut self, value: &'v Value) {
        if Quantity::of(value).is_some_and(|size| size <= Quantity::ZERO) {
            self.invalid(Code::Quantity, value, "must be more than 0");
        }
    }

    fn unique(&mut self, values: impl IntoIterator<Item = &'v Value>) {
        let mut seen = HashSet::new();
        for value in values {
            if is_given(value) && !seen.insert(value) {
                self.invalid(Code::Duplicate, value, "is used twice");
            }
        }
    }

    fn check_labels(&mut self, labels: &'v Value) {
        for (key, value) in labels.entries() {
            self.check_syntax_of_key(Code::Label, labels, key, syntax::QUALIFIED_NAME);
            self.check_syntax(Code::Label, value, syntax::LABEL_VALUE);
        }
    }

    fn check_label_selector(&mut self, selector: &'v Value) {
        const OPERATORS: &[&str] = &["In", "NotIn", "Exists", "DoesNotExist"];
        self.check_labels(&selector["matchLabels"]);
        for expression in selector["matchExpressions"].items() {
            self.one_of(&expression["operator"], OPERATORS);
            self.check_match_expression(expression);
            self.check_syntax_of_items(Code::Label, &expression["values"], syntax::LABEL_VALUE);
        }
    }

    fn check_match_expression(&mut self, expression: &'v Value) {
        self.check_syntax_unless_empty(Code::Label, &expression["key"], syntax::QUALIFIED_NAME);
        let operator = expression["operator"].text();
        let count = expression["values"].items().len();
        let complaint = match operator {
            "In" | "NotIn" if count == 0 => format!("is required with `{operator}`"),
            "Exists" | "DoesNotExist" if count > 0 => format!("cannot be set with `{operator}`"),
            "Gt" | "Lt" if count != 1 => format!("must have one item with `{operator}`"),
            _ => return,
        };
        self.field(Code::Selector, expression, "values", complaint);
    }
}

/// Whether `holder` is there, and lacks the field.
fn is_missing(holder: &Value, key: &str) -> bool {
    holder.as_map().is_some() && !is_given(&holder[key])
}
