//! Label selectors, as objects and as text.

use serde::Serialize;

use crate::syntax;
use crate::value::{Value, value};

/// Whether a `LabelSelector` selects these labels. An empty one selects all.
pub fn matches(selector: &Value, labels: &Value) -> bool {
    for (key, wanted) in selector["matchLabels"].entries() {
        if !has_label(labels, key, wanted) {
            return false;
        }
    }
    let expressions = selector["matchExpressions"].items();
    expressions
        .iter()
        .all(|expression| matches_expression(expression, labels))
}

fn matches_expression(expression: &Value, labels: &Value) -> bool {
    let key = expression["key"].text();
    let values = expression["values"].items();
    let is_listed = values.iter().any(|value| has_label(labels, key, value));
    match expression["operator"].text() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => labels.get(key).is_some(),
        "DoesNotExist" => labels.get(key).is_none(),
        _ => false,
    }
}

fn has_label(labels: &Value, key: &str, wanted: &Value) -> bool {
    labels
        .get(key)
        .is_some_and(|label| label.text() == wanted.text())
}

/// Reads `tier=web,env in (a, b),!legacy` as a `LabelSelector`.
pub fn parse(text: &str) -> Option<Value> {
    let mut expressions = Vec::new();
    for term in split_terms(text) {
        let expression = Expression::parse(term.trim())?;
        if !expression.is_valid() {
            return None;
        }
        expressions.push(expression);
    }
    Some(value!({"matchExpressions": expressions}))
}

/// Splits at each comma that is not in parentheses.
fn split_terms(text: &str) -> Vec<&str> {
    let mut terms = Vec::new();
    if text.trim().is_empty() {
        return terms;
    }
    let mut start = 0;
    let mut in_parentheses = false;
    for (index, c) in text.char_indices() {
        match c {
            '(' => in_parentheses = true,
            ')' => in_parentheses = false,
            ',' if !in_parentheses => {
                terms.push(&text[start..index]);
                start = index + 1;
            }
            _ => {}
        }
    }
    terms.push(&text[start..]);
    terms
}

/// One of a selector's `matchExpressions`.
#[derive(Serialize)]
struct Expression<'a> {
    key: &'a str,
    operator: Operator,
    values: Vec<&'a str>,
}

#[derive(Serialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl<'a> Expression<'a> {
    fn new(key: &'a str, operator: Operator, values: impl IntoIterator<Item = &'a str>) -> Self {
        Expression {
            key: key.trim(),
            operator,
            values: values.into_iter().map(str::trim).collect(),
        }
    }

    fn parse(term: &'a str) -> Option<Self> {
        if let Some(unclosed) = term.strip_suffix(')')
            && let Some((start, list)) = unclosed.split_once('(')
        {
            let (key, word) = start.trim().rsplit_once(' ')?;
            let operator = match word {
                "in" => Operator::In,
                "notin" => Operator::NotIn,
                _ => return None,
            };
            return Some(Expression::new(key, operator, list.split(',')));
        }
        if let Some((key, value)) = term.split_once("!=") {
            return Some(Expression::new(key, Operator::NotIn, [value]));
        }
        if let Some((key, value)) = term.split_once("==").or_else(|| term.split_once('=')) {
            return Some(Expression::new(key, Operator::In, [value]));
        }
        match term.strip_prefix('!') {
            Some(key) => Some(Expression::new(key, Operator::DoesNotExist, [])),
            None => Some(Expression::new(term, Operator::Exists, [])),
        }
    }

    fn is_valid(&self) -> bool {
        let mut values = self.values.iter();
        syntax::is_qualified_name(self.key)
            && values.all(|value| syntax::LABEL_VALUE.accepts(value))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_selects_as_kubectl_does() {
        let selects = |text| {
            parse(text).map(|selector| matches(&selector, &value!({"tier": "web", "env": "a"})))
        };
        for text in [
            "",
            "tier",
            "tier==web, env in (a, b)",
            "!legacy,owner!=me",
            "owner notin (me)",
        ] {
            assert_eq!(selects(text), Some(true), "{text}");
        }
        for text in ["tier=db", "!tier", "env notin (a)", "owner"] {
            assert_eq!(selects(text), Some(false), "{text}");
        }
        for text in ["tier=web,", "=a", "env in a", "env within (a)", "a=b=c"] {
            assert_eq!(selects(text), None, "{text}");
        }
    }

    const VALID_KEY: &str = r"([a-z]{1,4}\.io/)?[a-zA-Z0-9]([-_.a-z]{0,4}[a-z0-9])?";
    const INVALID_KEY: &str = "-[a-z]{0,3}|[a-z]{1,3}[-_./é]|a b|A/b|a/b/c|a{64}";
    const VALID_VALUE: &str = "([a-zA-Z0-9]([-_.]?[a-z0-9])?)?";

    /// A term as it is written, and what it means.
    #[derive(Clone, Debug)]
    struct Term {
        text: String,
        expression: Value,
    }

    /// A term in any of its forms, whose key matches the pattern `keys`.
    fn term(keys: &'static str) -> impl Strategy<Value = Term> {
        let values = proptest::collection::vec(VALID_VALUE, 1..4);
        (keys, values, " ?").prop_flat_map(|(key, values, gap)| {
            let one = &values[..1];
            let first = &values[0];
            let list = values.join(&format!(",{gap}"));
            let form = |text: String, operator: &str, values: &[String]| Term {
                text,
                expression: value!({"key": key, "operator": operator, "values": values}),
            };
            proptest::sample::select(vec![
                form(key.clone(), "Exists", &[]),
                form(format!("!{gap}{key}"), "DoesNotExist", &[]),
                form(format!("{key}{gap}={gap}{first}"), "In", one),
                form(format!("{key}{gap}=={gap}{first}"), "In", one),
                form(format!("{key}{gap}!={gap}{first}"), "NotIn", one),
                form(format!("{key} in{gap}({list})"), "In", &values),
                form(format!("{key} notin{gap}({list})"), "NotIn", &values),
            ])
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn valid_terms_parse_to_what_they_mean_and_one_bad_key_spoils_them(
            terms in proptest::collection::vec(term(VALID_KEY), 1..4),
            comma in " ?, ?",
            bad in term(INVALID_KEY),
        ) {
            let texts: Vec<&str> = terms.iter().map(|term| term.text.as_str()).collect();
            let expressions: Vec<&Value> = terms.iter().map(|term| &term.expression).collect();
            let text = texts.join(&comma);
            prop_assert_eq!(parse(&text), Some(value!({"matchExpressions": expressions})));
            prop_assert_eq!(parse(&format!("{text},{}", bad.text)), None);
        }
    }
}
