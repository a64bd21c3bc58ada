//! Which problems with an object still hold where a controller makes it, and where it may have placeholders.

use crate::object::Object;
use crate::placeholder;
use crate::problem::{Code, Problem, Severity};
use crate::rendered::{Manager, Preview};
use crate::value::{Step, Value};

pub fn holds_in_preview(manager: &Manager, object: &Object, problem: &Problem) -> bool {
    match problem.code {
        // It is past any build.
        Code::BreaksBuild | Code::LocalConfig => false,
        Code::PlainSecret => {
            *manager == Manager::KustomizeController && !placeholder::is_in_object(object)
        }
        _ => !rests_on_placeholder(object, problem),
    }
}

/// A file of values that beget lacks may set what is missing, or replace a default. It cannot replace `spec.values`.
pub fn doubt_for_unknown_values(preview: &Preview, object: &Object, problem: &mut Problem) {
    let may_lack_values = preview
        .release
        .as_ref()
        .is_some_and(|one| one.may_lack_values);
    let is_of_template = matches!(problem.code, Code::UnknownField | Code::ApiVersion);
    if !may_lack_values || !problem.is_error() || is_of_template {
        return;
    }
    if let Some(refused) = problem.path.follow(&object.value)
        && refused.is_set()
    {
        let written = preview.parent.object.value.at("spec.values");
        if written.find(&mut |value| value == refused).is_some() {
            return;
        }
    }
    problem.severity = Severity::Warning;
    let note = "the release may have values that beget does not know, and that mend this";
    problem.notes.push(note.into());
}

fn rests_on_placeholder(object: &Object, problem: &Problem) -> bool {
    if problem.on_key {
        let key = problem.path.0.last();
        if matches!(key, Some(Step::Key(key)) if placeholder::is_in_text(key)) {
            return true;
        }
        if problem.code == Code::UnknownField {
            return false;
        }
    }
    if placeholder::is_in_text(&problem.message) {
        return true;
    }
    if object.id.of.is_secret() && problem.path.starts_with("type") {
        return has_unknown_login(object);
    }
    // A field may seem to be missing below a placeholder, which stands for a whole mapping.
    let mut path = problem.path.clone();
    while path.follow(&object.value).is_none() {
        path.0.pop();
    }
    match path.follow(&object.value) {
        Some(Value::Str(text)) => placeholder::is_in_field(object, text),
        Some(value) if path == problem.path => {
            reads_all_below(problem.code) && placeholder::is_in(value)
        }
        _ => false,
    }
}

/// Only these types of Secret have a rule for what an entry holds.
fn has_unknown_login(secret: &Object) -> bool {
    let key = match secret.value["type"].text() {
        "kubernetes.io/dockerconfigjson" => ".dockerconfigjson",
        "kubernetes.io/dockercfg" => ".dockercfg",
        other => return placeholder::is_in_text(other),
    };
    let holders = [&secret.value["data"], &secret.value["stringData"]];
    holders
        .iter()
        .any(|entries| placeholder::is_in_field(secret, entries[key].text()))
}

/// Whether a rule with this code may go by values further down than the field that it names.
fn reads_all_below(code: Code) -> bool {
    matches!(
        code,
        Code::Cel | Code::Conflict | Code::Duplicate | Code::Format | Code::Selector
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::Levels;
    use crate::schema::{Catalog, Release};
    use crate::value::value;

    #[test]
    fn an_encrypted_login_is_not_refused_for_what_it_holds() {
        let cases = [
            ("encrypted", value!({".dockerconfigjson": "ENC[a]"}), 0),
            ("under another key", value!({"config": "ENC[a]"}), 1),
            (
                "plain, and no JSON",
                value!({".dockerconfigjson": "YQ==", "b": "ENC[a]"}),
                1,
            ),
        ];
        for (name, data, expected) in cases {
            let metadata = value!({"name": "a", "namespace": "a"});
            let written = value!({
                "apiVersion": "v1", "kind": "Secret", "metadata": metadata,
                "type": "kubernetes.io/dockerconfigjson", "data": data
            });
            let secret = placeholder::decrypted(&Object::new(written).unwrap());
            let catalog = Catalog::new(Release::embedded());
            let mut problems = crate::check::object(&catalog, &secret, &Levels::default());
            problems.retain(|problem| {
                holds_in_preview(&Manager::KustomizeController, &secret, problem)
            });
            assert_eq!(problems.len(), expected, "{name}");
        }
    }
}
