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

/// An environment of `file` as it would be written without `extends`, to compare it with another revision's. One thing
/// has no such spelling: a mapping of the top level's that a base removes and the environment writes anew.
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
    if settings[key].is_null() && shared.get(key).is_none() {
        settings.remove(key);
        return;
    }
    let inner = settings.entry(key);
    for (inner_key, _) in inner.clone().entries() {
        drop_idle_nulls(inner, inner_key, &shared[key]);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::config::{Config, FILE_NAME};
    use crate::testing::seeded;
    use crate::tree::Memory;
    use crate::yaml;

    /// Each list is of ways to write one key.
    const SETTINGS: [&[&str]; 7] = [
        &[
            "values: {a: 1, b: {c: 2}}",
            "values: {a: null, b: {d: 3}}",
            "values: {b: {c: null}}",
            "values: null",
        ],
        &["parents: [one]", "parents: [two, three]", "parents: null"],
        &["stateful: [A.a.b]", "stateful: [B.a.b]", "stateful: []"],
        &[
            "kubernetes: '1.35'",
            "kubernetes: '1.36'",
            "kubernetes: null",
        ],
        &["namespace: one", "namespace: two", "namespace: null"],
        &["allow: [access]", "allow: [restart]"],
        &[
            "kinds: {A.a.b: {starlark: a}}",
            "kinds: {A.a.b: {exec: {command: [a]}, keep: true}}",
            "kinds: null",
        ],
    ];

    fn any_settings() -> impl Strategy<Value = Value> {
        let keys = SETTINGS.map(|ways| prop::option::of(prop::sample::select(ways)));
        keys.prop_map(|chosen| {
            let text = format!(
                "{{{}}}",
                Vec::from_iter(chosen.into_iter().flatten()).join(", ")
            );
            yaml::read_one(FILE_NAME, text.as_bytes()).unwrap().value
        })
    }

    fn resolved(file: &Value, name: &str) -> String {
        let mut tree = Memory([(FILE_NAME.into(), file.to_string().into())].into());
        tree.0.insert("parents/a.yaml".into(), Vec::new());
        let config = Config::read(&tree).unwrap();
        let found = config.environment(name).unwrap();
        let parents = Vec::from_iter(found.parents.iter().map(|one| &one.value.path));
        let stateful = Vec::from_iter(found.stateful.iter().map(|one| &one.value.of));
        let allow = Vec::from_iter(found.allow.iter().map(|one| one.value.to_string()));
        let kinds = Vec::from_iter(found.kinds.values().map(|one| (&one.engine, one.keep)));
        let namespace = found.namespace.as_ref().map(|one| &one.value);
        format!(
            "{} {} {parents:?} {stateful:?} {allow:?} {kinds:?} {namespace:?}",
            found.values, found.kubernetes
        )
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn to_spell_an_environment_out_changes_nothing(
            [mut file, a, mut b, mut c] in [any_settings(), any_settings(), any_settings(), any_settings()],
        ) {
            b.set("extends", "a");
            c.set("extends", "b");
            file.set("version", 1);
            file.entry("environments").set("a", a);
            file.entry("environments").set("b", b);
            file.entry("environments").set("c", c);
            let mut flat = file.clone();
            flat.entry("environments").set("c", spelled_out(&file, "c"));
            prop_assert_eq!(resolved(&file, "c"), resolved(&flat, "c"));
        }
    }
}
