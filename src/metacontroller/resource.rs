//! Finds the kind that a controller's rule means. A rule names a resource, such as `deployments`.

use crate::logic::{Context, Guess};
use crate::object::{GroupKind, split_api_version};
use crate::problem::{Code, Problem};
use crate::text::capitalized;
use crate::value::Value;

pub struct ResourceType {
    pub kind: GroupKind,
    /// What a request lists its objects under, such as `Deployment.apps/v1`.
    pub key: String,
}

impl ResourceType {
    /// If no known kind has the rule's resource, the kind is guessed, and added to `guesses`.
    pub fn of_rule(rule: &Value, context: &Context, guesses: &mut Vec<Guess>) -> ResourceType {
        let api_version = rule["apiVersion"].text();
        let (group, _) = split_api_version(api_version);
        let resource = rule["resource"].text();
        let kind = match known_kind(group, resource, context) {
            Some(kind) => kind.clone(),
            None => {
                let guess = guess(group, resource);
                let kind = guess.kind.clone();
                guesses.push(guess);
                kind
            }
        };
        let key = format!("{}.{api_version}", kind.kind);
        ResourceType { kind, key }
    }
}

fn known_kind<'a>(group: &str, resource: &str, context: &Context<'a>) -> Option<&'a GroupKind> {
    context
        .catalog
        .kinds()
        .chain(context.kinds.keys())
        .chain(context.inputs.kinds())
        .find(|kind| kind.group == group && context.catalog.plural(kind) == resource)
}

fn guess(group: &str, resource: &str) -> Guess {
    let kind = GroupKind::new(group, &capitalized(&singular(resource)));
    let message = format!("the resource `{resource}` is taken to be the kind `{kind}`");
    let note =
        Problem::new(Code::NoSchema, message).hint("if that is wrong, add its CRD to `crds`");
    Guess {
        resource: resource.into(),
        kind,
        note,
    }
}

fn singular(resource: &str) -> String {
    const ENDINGS: [(&str, &str); 5] = [
        ("ies", "y"),
        ("sses", "ss"),
        ("ches", "ch"),
        ("xes", "x"),
        ("s", ""),
    ];
    for (plural, singular) in ENDINGS {
        if let Some(stem) = resource.strip_suffix(plural) {
            return format!("{stem}{singular}");
        }
    }
    resource.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_guessed_from_its_plural() {
        let cases = [
            ("widgets", "Widget"),
            ("policies", "Policy"),
            ("classes", "Class"),
            ("patches", "Patch"),
            ("boxes", "Box"),
            ("databases", "Database"),
            ("sheep", "Sheep"),
            ("", ""),
        ];
        for (resource, kind) in cases {
            assert_eq!(
                guess("a.example", resource).kind,
                GroupKind::new("a.example", kind)
            );
        }
    }
}
