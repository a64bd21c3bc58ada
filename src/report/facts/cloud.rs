//! Roles in a cloud, and policy documents in the form that AWS has for them.

use std::borrow::Cow;

use super::{Fact, walk, words};
use crate::stakes;
use crate::value::{Value, from_json};

pub fn of_service_account(account: &Value) -> Vec<Fact> {
    let mut facts = Vec::new();
    for key in stakes::CLOUD_ROLES {
        if let Some(role) = account["metadata"]["annotations"][key].as_str() {
            facts.push(Fact::new(format!("assumes {role}")));
        }
    }
    facts
}

/// The statements of each policy document in a tree.
pub fn of_policies_in(tree: &Value) -> Vec<Fact> {
    let mut facts = Vec::new();
    walk(tree, &mut |_, value| {
        let Some(document) = as_policy(value) else {
            return;
        };
        match &document["Statement"] {
            Value::List(statements) => facts.extend(statements.iter().map(of_statement)),
            only => facts.push(of_statement(only)),
        }
    });
    facts
}

/// A document is a mapping, or JSON in a string.
pub fn as_policy(value: &Value) -> Option<Cow<'_, Value>> {
    let document = match value.as_str() {
        Some(text) if text.contains("\"Statement\"") => {
            Cow::Owned(from_json(text.as_bytes()).ok()?)
        }
        _ => Cow::Borrowed(value),
    };
    document["Statement"].is_set().then_some(document)
}

/// Whether a ready-made policy or role of AWS, Google Cloud or Azure gives all of a service, or more.
pub fn is_broad_role(name: &str) -> bool {
    const ENDS: [&str; 6] = [
        "AdministratorAccess",
        "PowerUserAccess",
        "FullAccess",
        "ClusterAdminPolicy",
        "roles/owner",
        "roles/editor",
    ];
    ENDS.iter().any(|end| name.ends_with(end))
        || matches!(
            name,
            "Owner" | "Contributor" | "allUsers" | "allAuthenticatedUsers"
        )
}

fn of_statement(statement: &Value) -> Fact {
    let is_denial = statement["Effect"] == "Deny";
    let mut text = String::from(if is_denial { "denies" } else { "allows" });
    let mut is_broad = false;
    for (field, lead) in [("Action", ""), ("Resource", " on"), ("Principal", " to")] {
        let named = names_in(&statement[field]);
        if !named.is_empty() {
            is_broad |= named.iter().any(|name| is_everything(field, name));
            text += &format!("{lead} {}", named.join(", "));
        }
        let excepted = names_in(&statement[&format!("Not{field}")]);
        if !excepted.is_empty() {
            is_broad = true;
            text += &format!("{lead} all but {}", excepted.join(", "));
        }
    }
    let conditions = conditions(&statement["Condition"]);
    if !conditions.is_empty() {
        text += &format!(" if {}", conditions.join(" and "));
    }
    Fact::broad_if(is_broad && !is_denial, text)
}

fn is_everything(field: &str, name: &str) -> bool {
    name == "*" || (field == "Action" && (name.ends_with(":*") || name.starts_with("iam:")))
}

/// Principals are listed by their sort.
fn names_in(field: &Value) -> Vec<String> {
    if field.as_map().is_none() {
        return words(field);
    }
    let sorts = field.entries().iter();
    sorts.flat_map(|(_, names)| words(names)).collect()
}

fn conditions(condition: &Value) -> Vec<String> {
    let mut phrases = Vec::new();
    for (operator, tests) in condition.entries() {
        let operator = match operator.as_str() {
            "StringEquals" => "is",
            "StringLike" => "is like",
            other => other,
        };
        for (key, values) in tests.entries() {
            // A token's claim starts with its issuer, which the principal names too.
            let key = match key.rsplit_once(':') {
                Some((issuer, claim)) if issuer.contains('.') => claim,
                _ => key,
            };
            phrases.push(format!("{key} {operator} {}", words(values).join(" or ")));
        }
    }
    phrases
}
