//! The key `extends`: which environments' settings lie below an environment's own.
//!
//! It reads beget.yaml as plain data, since an earlier revision's need not be valid for this release.

use super::{Place, kind};
use crate::problem::Problem;
use crate::value::{Value, value};

/// The keys that hold only for the environment that has them. A base is often `output: false`, and an approval for one
/// cluster must not pass a deletion in another.
const NOT_INHERITED: [&str; 3] = ["extends", "output", "allow"];

/// `name`, after the environments that it extends, the farthest first. It ends where [`check`] finds a fault.
pub(super) fn chain<'a>(environments: &'a Value, name: &'a str) -> Vec<&'a str> {
    let mut names = vec![name];
    while let Some(base) = environments[names[0]]["extends"].as_str() {
        if environments.get(base).is_none() || names.contains(&base) {
            break;
        }
        names.insert(0, base);
    }
    names
}

/// Reports each unknown name, and each cycle once. `place` is that of `environments`.
pub(super) fn check(environments: &Value, place: &Place) -> Result<(), Vec<Problem>> {
    let mut problems = Vec::new();
    for (name, own) in environments.entries() {
        let name = name.as_str();
        let Some(base) = own["extends"].as_str() else {
            continue;
        };
        let place = place.below_key(name).below("extends");
        if environments.get(base).is_none() {
            problems.push(unknown(environments, name, base, &place));
            continue;
        }
        let mut names = chain(environments, name);
        let is_in_cycle = environments[names[0]]["extends"] == name;
        if is_in_cycle && names.iter().all(|other| name <= *other) {
            names.reverse();
            names.push(name);
            let message = format!("`{name}` extends itself: {}", names.join(" -> "));
            let hint = "put what they share at the top level, or in an environment that extends none of them";
            problems.push(place.error(message).hint(hint));
        }
    }
    if problems.is_empty() {
        Ok(())
    } else {
        Err(problems)
    }
}

fn unknown(environments: &Value, name: &str, base: &str, place: &Place) -> Problem {
    let problem = place.error(format!("there is no environment `{base}`"));
    let mut others = Vec::new();
    for (other, _) in environments.entries() {
        if other.as_str() != name {
            others.push(other.as_str());
        }
    }
    if others.is_empty() {
        return problem.hint("every environment has the top level's settings without `extends`");
    }
    problem.choose_from(base, others)
}

/// Whether another environment extends this one.
pub(super) fn is_base(environments: &Value, name: &str) -> bool {
    let mut all = environments.entries().iter();
    all.any(|(_, own)| own["extends"] == name)
}

/// An environment of `file` as it would be written without `extends`.
pub fn spelled_out(file: &Value, name: &str) -> Value {
    let environments = &file["environments"];
    let mut settings = value!({});
    for layer in chain(environments, name) {
        for key in NOT_INHERITED {
            settings.remove(key);
        }
        for (key, setting) in environments[layer].entries() {
            lay_over(&mut settings, key, setting);
        }
    }
    settings.remove("extends");
    for (key, _) in settings.clone().entries() {
        drop_idle_nulls(&mut settings, key, file);
    }
    settings
}

fn lay_over(settings: &mut Value, key: &str, over: &Value) {
    let below = settings.entry(key);
    let is_list = matches!(below, Value::List(_));
    if key == "kinds" && over.is_set() {
        kind::remove_replaced_engines(below, over);
    }
    match over {
        Value::List(more) if is_list => {
            let items = [below.items(), &more[..]].concat();
            *below = Value::from(items);
        }
        Value::Null if is_list || matches!(key, "values" | "kinds" | "checks") => {}
        _ => merge_keeping_nulls(below, over),
    }
}

/// A `null` has yet to take its key out of the top level's settings.
fn merge_keeping_nulls(below: &mut Value, over: &Value) {
    if below.as_map().is_none() || over.as_map().is_none() {
        *below = over.clone();
        return;
    }
    for (key, value) in over.entries() {
        merge_keeping_nulls(below.entry(key), value);
    }
}

/// Removes each `null` at or below `key` that finds nothing to take away in `shared`.
fn drop_idle_nulls(settings: &mut Value, key: &str, shared: &Value) {
    if settings[key].is_null() && shared[key].is_null() {
        settings.remove(key);
        return;
    }
    let inner = settings.entry(key);
    for (inner_key, _) in inner.clone().entries() {
        drop_idle_nulls(inner, inner_key, &shared[key]);
    }
}
