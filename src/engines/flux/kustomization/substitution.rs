//! `postBuild`. Flux substitutes in each object's YAML text and reads it again, so a value may change its type.

use std::collections::BTreeSet;

use super::envsubst::{Lookup, Template, Use};
use super::variables::Variables;
use super::{Child, strictness};
use crate::engines::Tools;
use crate::logic::Context;
use crate::object::Object;
use crate::problem::{Code, Problem, Severity};
use crate::text::listing;
use crate::value::{FieldPath, Value};
use crate::yaml::{self, Duplicates, Source};
use crate::{placeholder, secrets};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";
const MOST_NAMES_LISTED: usize = 8;
const LARGEST_EXACT_FLOAT: u64 = 1 << f64::MANTISSA_DIGITS;
const HOW_TO_KEEP: &str = "to keep it as it is, write `$${`, or annotate the object with `kustomize.toolkit.fluxcd.io/substitute: disabled`";

struct Substitution {
    variables: Variables,
    /// The variables that the object at hand uses, and that nothing can define.
    undefined: BTreeSet<String>,
    /// Those that only the cluster can define.
    unknown: BTreeSet<String>,
    /// Those that the cluster may define, and whose default has been taken.
    defaulted: BTreeSet<String>,
}

pub fn apply(
    tools: &Tools,
    parent: &Object,
    context: &Context,
    children: &mut [Child],
    problems: &mut Vec<Problem>,
) -> Result<(), Vec<Problem>> {
    let post_build = &parent.value["spec"]["postBuild"];
    if post_build.is_null() || children.iter().all(opts_out) {
        return Ok(());
    }
    let variables = Variables::load(parent, context)?;
    let is_certain = post_build["substituteStrategy"] == "Always"
        || !variables.known.is_empty()
        || variables.absent.iter().any(|holder| !holder.is_optional);
    if !is_certain && variables.absent.is_empty() {
        return Ok(());
    }
    let mut substitution = Substitution {
        variables,
        undefined: BTreeSet::new(),
        unknown: BTreeSet::new(),
        defaulted: BTreeSet::new(),
    };
    let mut failures = Vec::new();
    let mut undefined = Vec::new();
    for child in children.iter_mut().filter(|child| !opts_out(child)) {
        let result = substitution.in_child(child);
        for name in std::mem::take(&mut substitution.undefined) {
            undefined.push(substitution.not_set(&name, child));
        }
        match result {
            Ok(Some(value)) => child.value = value,
            Ok(None) => {}
            Err(failure) => failures.push(failure),
        }
        round_integers(&mut child.value);
    }
    if !undefined.is_empty() && !strictness::is_strict(tools, context) {
        for problem in &mut undefined {
            problem.severity = Severity::Warning;
            problem.message += ", so Flux puts nothing in its place";
        }
    }
    secrets::redact(&mut failures, &substitution.variables.secret_values);
    problems.append(&mut undefined);
    problems.extend(substitution.note());
    if is_certain && !failures.is_empty() {
        return Err(failures);
    }
    for mut failure in failures {
        failure.severity = Severity::Warning;
        problems.push(
            failure
                .with_note("Flux fails on it only if the cluster has what `substituteFrom` names"),
        );
    }
    Ok(())
}

fn opts_out(child: &Child) -> bool {
    let metadata = &child.value["metadata"];
    metadata["labels"][OPT_OUT] == "disabled" || metadata["annotations"][OPT_OUT] == "disabled"
}

/// Flux reads each object again with its numbers as floats, and prints those in as few digits as identify them.
fn round_integers(value: &mut Value) {
    match value {
        Value::Int(number) if number.unsigned_abs() > LARGEST_EXACT_FLOAT => {
            let printed = (*number as f64).to_string();
            *number = printed.parse().unwrap_or(*number);
        }
        Value::Map(fields) => {
            for (_, field) in fields.iter_mut() {
                round_integers(field);
            }
        }
        _ => value.items_mut().iter_mut().for_each(round_integers),
    }
}

impl Substitution {
    /// `None` if the object stays as it is.
    fn in_child(&mut self, child: &Child) -> Result<Option<Value>, Problem> {
        let text = child.printed.text();
        if !text.contains("${") && !text.contains("$$") {
            return Ok(None);
        }
        let Some(template) = Template::parse(text) else {
            let field = find_text(&child.value, |text| Template::parse(text).is_none());
            let problem = Problem::new(
                Code::Substitution,
                "Flux cannot read what follows a `${` here as a variable",
            );
            return Err(child.place(problem.hint(HOW_TO_KEEP), field));
        };
        let Some(substituted) = template.evaluate(self) else {
            let problem = Problem::new(Code::Limit, "the variables make this object too large");
            return Err(child.place(problem, FieldPath::default()));
        };
        let parsed = yaml::parse(Source::new(&"".into(), &substituted, 1), Duplicates::Warn);
        if let Some(document) = parsed.document {
            let has_name = |object: &Value| !object.at("metadata.name").text().is_empty();
            if has_name(&child.value) && !has_name(&document.value) {
                let message = "this name is empty or no string once its variables are substituted";
                let problem = Problem::new(Code::Substitution, message);
                return Err(child.place(problem, "metadata.name".into()));
            }
            return Ok(Some(document.value));
        }
        // The reader's own words are left out, as they may quote a Secret.
        let line = parsed
            .problems
            .iter()
            .find_map(|fault| fault.location.as_ref());
        let suspect = line.and_then(|at| text.lines().nth(at.line.saturating_sub(1)));
        let field = suspect_field(&child.value, suspect.unwrap_or_default());
        let problem = Problem::new(Code::Substitution, "this object is not valid YAML once its variables are substituted")
            .hint("quotes around a variable are lost before that, so a value such as `*.example.com` or `a: b` needs its own");
        Err(child.place(problem, field))
    }

    fn not_set(&self, name: &str, child: &Child) -> Problem {
        // In a password, what looks like a variable is part of the secret.
        let may_be_secret = child.is_secret() && name.contains(char::is_lowercase);
        let message = if may_be_secret {
            "a variable here is not set".to_owned()
        } else {
            format!("the variable `{name}` is not set")
        };
        let problem = Problem::new(Code::UndefinedVariable, message)
            .hint(format!("set it in `postBuild`, or give it a default as in `${{name:=value}}`; {HOW_TO_KEEP}"))
            .suggest(name, self.variables.known.keys().map(String::as_str));
        let uses_it =
            |text: &str| Template::parse(text).is_some_and(|template| template.needs(name));
        child.place(problem, find_text(&child.value, uses_it))
    }

    fn note(&self) -> Option<Problem> {
        let first = self.variables.absent.first()?;
        let names = |set: &BTreeSet<String>| {
            listing(
                set.iter().map(|name| format!("`{name}`")),
                MOST_NAMES_LISTED,
            )
        };
        let mut effects = Vec::new();
        if !self.unknown.is_empty() {
            effects.push(format!("a placeholder stands for {}", names(&self.unknown)));
        }
        if !self.defaulted.is_empty() {
            effects.push(format!(
                "the default is taken for {}",
                names(&self.defaulted)
            ));
        }
        if effects.is_empty() {
            return None;
        }
        let message = format!(
            "the repository does not hold {}, so {}",
            self.absent_holders(),
            effects.join(", and ")
        );
        Some(Problem::note(Code::NotChecked, message).field(first.field.clone()))
    }

    fn absent_holders(&self) -> String {
        let names: Vec<String> = self
            .variables
            .absent
            .iter()
            .map(|one| one.id.to_string())
            .collect();
        names.join(" or ")
    }
}

impl Lookup for Substitution {
    fn value(&mut self, name: &str, used: Use) -> String {
        if let Some(known) = self.variables.known.get(name) {
            return known.clone();
        }
        let absent = &self.variables.absent;
        if absent.is_empty() {
            if used == Use::Bare {
                self.undefined.insert(name.into());
            }
            return String::new();
        }
        // A default is a value that its author has thought of as valid. An empty one may only quiet strict mode.
        let takes_default = match used {
            Use::Bare => false,
            Use::WithEmptyDefault => absent.iter().all(|holder| holder.is_optional),
            Use::WithDefault => true,
        };
        if takes_default {
            self.defaulted.insert(name.into());
            return String::new();
        }
        self.unknown.insert(name.into());
        placeholder::new(name, &format!("{name} in {}", self.absent_holders()))
    }
}

/// The first field whose text, or else one of whose keys, passes a test.
fn find_text(object: &Value, test: impl Fn(&str) -> bool) -> FieldPath {
    let mut passes =
        |field: &Value| test(field.text()) || field.entries().iter().any(|(key, _)| test(key));
    object.find(&mut passes).unwrap_or_default()
}

/// The field with a variable that `line` is part of, or else the first with any.
fn suspect_field(object: &Value, line: &str) -> FieldPath {
    let on_line = find_text(object, |text| text.contains("${") && line.contains(text));
    if on_line.is_empty() {
        return find_text(object, |text| text.contains("${"));
    }
    on_line
}
