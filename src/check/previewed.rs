//! Which problems with an object still hold where a controller makes it, and where it may have placeholders.

use crate::object::Object;
use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::rendered::Manager;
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

/// Whether a rule with this code may go by values further down than the field that it names.
fn reads_all_below(code: Code) -> bool {
    matches!(
        code,
        Code::Cel | Code::Conflict | Code::Duplicate | Code::Format | Code::Selector
    )
}
