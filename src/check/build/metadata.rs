//! Labels and annotations. Kustomize keeps its own state in an object's annotations, and so writes all of them anew.

use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Value};
use crate::yaml;

const INTERNAL: &str = "internal.config.kubernetes.io/";

pub fn annotations(object: &Object) -> Vec<Problem> {
    let annotations = &object.value["metadata"]["annotations"];
    let mut problems = Vec::new();
    for (key, value) in annotations.entries() {
        let path = || FieldPath::from("metadata.annotations").key(key);
        if let Some(name) = key.strip_prefix(INTERNAL) {
            problems.extend(internal(name, annotations).map(|problem| problem.key(path())));
        } else if is_retyped(key) {
            let message = "Kustomize writes an annotation's key without quotes, and fails if it is then no string";
            let problem = Problem::new(Code::BreaksBuild, message);
            problems.push(problem.key(path()).hint("give the key a prefix"));
        }
        if is_block_that_starts_with_a_tab(value.text()) {
            let message =
                "Kustomize fails on an annotation of several lines that starts with a tab";
            problems.push(Problem::new(Code::BreaksBuild, message).field(path()));
        }
    }
    problems
}

/// Kustomize takes the other annotations with this prefix away, and does nothing else about them.
fn internal(name: &str, annotations: &Value) -> Option<Problem> {
    let value_of = |name: &str| annotations[[INTERNAL, name].concat().as_str()].text();
    let problem = match name {
        "needsHashSuffix" if value_of(name) == "enabled" => Problem::new(
            Code::BreaksBuild,
            "Kustomize gives an object with this annotation another name",
        ),
        "previousNames" => {
            let message = "with this annotation, Kustomize may fail, or point other objects' references at this one";
            // No reference matches an earlier name without a kind.
            let is_idle = value_of("previousKinds").is_empty()
                && !value_of(name).contains(',')
                && !value_of("previousNamespaces").contains(',');
            if is_idle {
                Problem::warning(Code::BreaksBuild, message)
            } else {
                Problem::new(Code::BreaksBuild, message)
            }
        }
        _ => return None,
    };
    Some(problem.hint("it is Kustomize's own; take it away"))
}

/// Whether Go's YAML 1.2 reads it as something else than a string.
fn is_retyped(key: &str) -> bool {
    const KEYWORDS: [&str; 11] = [
        "", "~", "null", "Null", "NULL", "true", "True", "TRUE", "false", "False", "FALSE",
    ];
    if KEYWORDS.contains(&key) {
        return true;
    }
    let may_be_a_number = key.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    if !may_be_a_number || key.contains('/') {
        return false;
    }
    let is_string =
        yaml::read_one("", key.as_bytes()).is_ok_and(|read| read.value.as_str().is_some());
    !is_string || is_date(key)
}

/// A date alone, or with a time.
fn is_date(text: &str) -> bool {
    let date = match text.split_once(['T', 't', ' ']) {
        Some((date, time)) if time.contains(':') => date,
        _ => text,
    };
    let parts: Vec<&str> = date.split('-').collect();
    let [year, month, day] = parts[..] else {
        return false;
    };
    let is_up_to = |part: &str, most: u8| {
        part.len() <= 2
            && part
                .parse()
                .is_ok_and(|number| (1..=most).contains(&number))
    };
    year.len() == 4 && year.parse::<u16>().is_ok() && is_up_to(month, 12) && is_up_to(day, 31)
}

/// Go's YAML writes such a block without saying how far it is indented, and then cannot read it.
fn is_block_that_starts_with_a_tab(text: &str) -> bool {
    if !text.starts_with('\t') || !text.contains('\n') {
        return false;
    }
    let needs_an_escape = |c: char| {
        (c.is_control() && !matches!(c, '\t' | '\n')) || c == '\u{FEFF}' || c > '\u{FFFF}'
    };
    let is_quoted = text.ends_with(' ') || text.contains(" \n") || text.contains(needs_an_escape);
    !is_quoted
}

pub fn wrong_types(object: &Object) -> Vec<Problem> {
    let metadata = &object.value["metadata"];
    let mut problems = Vec::new();
    problems.extend(wrong_label(&metadata["labels"]));
    problems.extend(wrong_annotation(&metadata["annotations"]));
    problems
}

fn wrong_label(labels: &Value) -> Option<Problem> {
    let mut path = FieldPath::default();
    if labels.as_map().is_some() {
        let is_wrong = |value: &Value| !matches!(value, Value::Str(_) | Value::Null);
        let (key, _) = labels.entries().iter().find(|(_, value)| is_wrong(value))?;
        path = path.key(key);
    } else if labels.is_null() {
        return None;
    }
    let message = "Flux and Argo CD cannot read labels unless they are a mapping of strings";
    Some(
        Problem::new(Code::BreaksBuild, message)
            .field(FieldPath::from("metadata.labels").join(&path)),
    )
}

fn wrong_annotation(annotations: &Value) -> Option<Problem> {
    let problem = match annotations {
        Value::Null => return None,
        Value::List(items) if items.is_empty() => return None,
        Value::List(_) => Problem::new(
            Code::BreaksBuild,
            "Kustomize cannot read annotations that are a list",
        ),
        Value::Map(map) => {
            let (key, value) = map.iter().find(|(_, value)| value.as_str().is_none())?;
            let path = FieldPath::from("metadata.annotations").key(key);
            return Some(Problem::warning(Code::BreaksBuild, made_a_string(value)).field(path));
        }
        _ => Problem::warning(
            Code::BreaksBuild,
            "Kustomize drops annotations that are not a mapping",
        ),
    };
    Some(problem.field("metadata.annotations"))
}

fn made_a_string(value: &Value) -> &'static str {
    match value {
        Value::Null => "Kustomize gives this annotation the text `null`",
        Value::List(_) | Value::Map(_) => "Kustomize empties an annotation that is not a string",
        _ => "this annotation is not a string, so it can be applied only through Kustomize",
    }
}
