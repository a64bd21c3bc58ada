//! What the findings of policies say.

use super::clause::Clause;
use super::definition::{Binding, Policy};
use super::doubt::Doubt;
use super::params::ParamKind;
use crate::admission::Rule;
use crate::object::{Id, join_api_version};
use crate::problem::{Code, Problem};
use crate::text::shorten;

/// In characters.
const LONGEST_EXPRESSION: usize = 160;
const LONGEST_MESSAGE: usize = 500;

pub fn denied(policy: &Policy, binding: &Binding, reason: &str) -> Problem {
    let reason = in_one_line(reason, LONGEST_MESSAGE);
    refusal(policy, binding, &reason).hint("change the object, or have the binding leave it out")
}

pub fn is_false(clause: &Clause) -> String {
    format!("{} is false", quoted(clause))
}

/// There is no `error` to show if it might quote a Secret.
pub fn failed(policy: &Policy, binding: &Binding, clause: &Clause, error: Option<&str>) -> Problem {
    let mut reason = format!("{} ends in an error", quoted(clause));
    if let Some(error) = error {
        reason = format!("{reason}: {}", in_one_line(error, LONGEST_MESSAGE));
    }
    refusal(policy, binding, &reason)
        .hint("set the fields that it reads, or have the policy test for them with `has()`")
}

pub fn absent(policy: &Policy, binding: &Binding, param: &Id) -> Problem {
    let reason = format!("its parameter is missing: {}", described(param));
    refusal(policy, binding, &reason)
        .hint("add the parameter, or give the binding `parameterNotFoundAction: Allow`")
}

pub fn elsewhere(policy: &Policy, binding: &Binding, param: &Id) -> Problem {
    let message = format!(
        "{} denies it unless the cluster has its parameter: {}",
        both(policy, binding),
        described(param)
    );
    Problem::new(Code::MissingReference, message).hint("add the parameter to the repository")
}

pub fn needless_namespace(policy: &Policy, binding: &Binding) -> Problem {
    let reason = "its parameter is cluster-scoped, but `paramRef` has a namespace";
    refusal(policy, binding, reason).hint("remove the binding's `paramRef.namespace`")
}

pub fn no_namespace(policy: &Policy, binding: &Binding) -> Problem {
    let reason =
        "its parameter is namespaced, and neither the object nor `paramRef` has a namespace";
    refusal(policy, binding, reason)
        .hint("set the binding's `paramRef.namespace`, or give the rules `scope: Namespaced`")
}

pub fn unserved(policy: &Policy, kind: &ParamKind) -> Problem {
    let message = format!(
        "the policy `{}` denies it: its `paramKind`, `{}` in `{}`, is not served",
        policy.id.name,
        kind.of.kind,
        join_api_version(&kind.of.group, &kind.version)
    );
    Problem::new(Code::Policy, message).hint("correct the policy's `paramKind`")
}

/// It names neither the object nor its namespace, so that those on many objects come out as one.
pub fn not_checked(rule: &Rule, doubt: &Doubt) -> Problem {
    let name = &rule.id.name;
    let path = &rule.path;
    let reason = match doubt {
        Doubt::Expression(reason) => {
            format!(
                "beget cannot evaluate it: {}",
                in_one_line(reason, LONGEST_MESSAGE)
            )
        }
        Doubt::Condition(reason) => format!(
            "beget cannot evaluate a match condition: {}",
            in_one_line(reason, LONGEST_MESSAGE)
        ),
        Doubt::Secret => "beget cannot evaluate it for a Secret".into(),
        Doubt::InvalidPolicy(reason) => format!(
            "the server would refuse the policy for it: {}",
            in_one_line(reason, LONGEST_MESSAGE)
        ),
        Doubt::ForeignNamespace => "it depends on a Namespace that is not in the repository".into(),
        Doubt::UnknownMetadata => {
            "it depends on a name or a label that only the cluster knows".into()
        }
        Doubt::ApplierMarks => {
            "it depends on labels or annotations that Flux or Argo CD adds".into()
        }
        Doubt::Conversion(version) => format!("it reads an object after conversion to `{version}`"),
        Doubt::NoCrd(kind) => format!("it depends on the CRD of `{kind}`"),
        Doubt::ForeignParams => "it depends on parameters that only the cluster knows".into(),
    };
    let message = format!("`{path}` of the policy `{name}` is not checked, as {reason}");
    let problem = Problem::new(Code::NotChecked, message);
    match doubt {
        Doubt::InvalidPolicy(_) => problem.hint("correct the expression"),
        Doubt::ForeignNamespace => problem.hint("add the Namespace to the repository"),
        Doubt::Conversion(_) => problem.hint("write the object in that version"),
        Doubt::NoCrd(_) => problem.hint("add the CRD to `crds`"),
        _ => {
            problem.hint("try it on a cluster, with `kubectl apply --server-side --dry-run=server`")
        }
    }
}

fn refusal(policy: &Policy, binding: &Binding, reason: &str) -> Problem {
    let message = format!("{} denies it: {reason}", both(policy, binding));
    Problem::new(Code::Policy, message)
}

fn both(policy: &Policy, binding: &Binding) -> String {
    let policy = &policy.id.name;
    let binding = &binding.id.name;
    format!("the policy `{policy}` with the binding `{binding}`")
}

/// A parameter that is selected by labels has no name.
fn described(param: &Id) -> String {
    let kind = param.of.label();
    if !param.name.is_empty() {
        param.to_string()
    } else if param.namespace.is_empty() {
        format!("a {kind} with the labels that it selects")
    } else {
        format!(
            "a {kind} in {} with the labels that it selects",
            param.namespace
        )
    }
}

fn quoted(clause: &Clause) -> String {
    format!("`{}`", in_one_line(&clause.text, LONGEST_EXPRESSION))
}

fn in_one_line(text: &str, most: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    shorten(&words.join(" "), most)
}
