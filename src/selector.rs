//! Label selectors, as objects and as text.

use crate::syntax;
use crate::value::{Value, value};

/// Whether a `LabelSelector` selects these labels. An empty one selects all.
pub fn matches(selector: &Value, labels: &Value) -> bool {
    let holds = |expression: &Value| {
        let label = labels.get(expression["key"].text());
        let is_listed = label.is_some_and(|label| {
            expression["values"]
                .items()
                .iter()
                .any(|value| value.text() == label.text())
        });
        match expression["operator"].text() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            _ => false,
        }
    };
    let equal = |(key, wanted): &(_, Value)| {
        labels
            .get(crate::value::Str::as_str(key))
            .is_some_and(|label| label.text() == wanted.text())
    };
    selector["matchLabels"].entries().iter().all(equal)
        && selector["matchExpressions"].items().iter().all(holds)
}

/// Reads `tier=web,env in (a, b),!legacy` as a `LabelSelector`.
pub fn parse(text: &str) -> Option<Value> {
    let mut in_parentheses = false;
    let terms = text.split(|c| {
        in_parentheses = (in_parentheses || c == '(') && c != ')';
        c == ',' && !in_parentheses
    });
    let expressions: Option<Vec<Value>> = terms
        .filter(|_| !text.trim().is_empty())
        .map(|term| expression(term.trim()))
        .collect();
    Some(value!({"matchExpressions": expressions?}))
}

fn expression(term: &str) -> Option<Value> {
    let (key, operator, values) =
        if let Some((start, list)) = term.strip_suffix(')').and_then(|term| term.split_once('(')) {
            let (key, word) = start.trim().rsplit_once(' ')?;
            (
                key,
                [("in", "In"), ("notin", "NotIn")]
                    .iter()
                    .find(|(written, _)| *written == word)?
                    .1,
                list.split(',').collect(),
            )
        } else if let Some((key, value)) = term.split_once("!=") {
            (key, "NotIn", vec![value])
        } else if let Some((key, value)) = term.split_once("==").or_else(|| term.split_once('=')) {
            (key, "In", vec![value])
        } else {
            term.strip_prefix('!')
                .map_or((term, "Exists", Vec::new()), |key| {
                    (key, "DoesNotExist", Vec::new())
                })
        };
    let values: Vec<&str> = values.into_iter().map(str::trim).collect();
    let is_valid = syntax::is_qualified_name(key.trim())
        && values.iter().all(|value| (syntax::LABEL_VALUE.test)(value));
    is_valid.then(|| value!({"key": key.trim(), "operator": operator, "values": values}))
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

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn whatever_parses_has_only_valid_keys(text in "([ab=!,() é]| in | notin ){0,10}") {
            for expression in parse(&text).unwrap_or_default()["matchExpressions"].items() {
                prop_assert!(syntax::is_qualified_name(expression["key"].text()));
            }
        }
    }
}
