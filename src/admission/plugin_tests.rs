//! Pod Security, LimitRanges, quotas and classes, on the cases in `testdata/admission/plugins`.

use proptest::prelude::*;
use proptest::sample::Index;

use super::policy::Policies;
use super::{Admitted, Objects, Sender, UNKNOWN, Verdict, World, admit, quota, stored};
use crate::object::{GroupKind, Object};
use crate::schema::{Catalog, Release};
use crate::value::{FieldPath, Value};
use crate::{testing, yaml};

const CLASSES: &str = include_str!("../../testdata/admission/plugins/classes.yaml");
const LIMIT_RANGE: &str = include_str!("../../testdata/admission/plugins/limit_range.yaml");
const POD_SECURITY: &str = include_str!("../../testdata/admission/plugins/pod_security.yaml");
const QUOTA: &str = include_str!("../../testdata/admission/plugins/quota.yaml");

thread_local! {
    static CATALOGS: Vec<Catalog> = (33..=37).map(catalog_of).collect();
}

fn catalog_of(minor: u32) -> Catalog {
    Catalog::new(Release::of(minor))
}

/// Each has a `name`, a `world`, an `object` and what is `expected`. It may have an `old` object, the `minor` of a
/// release, and fields of the admitted object to `show`.
fn cases(text: &str) -> Vec<Value> {
    let document = yaml::read_one("cases.yaml", text.as_bytes()).unwrap();
    document.value.items().to_vec()
}

fn all_cases() -> Vec<Value> {
    cases(&[CLASSES, LIMIT_RANGE, POD_SECURITY, QUOTA].concat())
}

/// Cases leave out the `v1`, and the names that do not matter.
fn object(written: &Value) -> Object {
    let mut value = crate::value::value!({"apiVersion": "v1", "metadata": {"name": "a"}});
    value.merge(written);
    if value["kind"] != "Namespace" && !value["kind"].text().ends_with("Class") {
        value.entry("metadata").set("namespace", "a");
    }
    Object::new(value).unwrap()
}

struct Outcome {
    admitted: Admitted,
    usage: quota::Usage,
}

fn run(case: &Value, sent: Object) -> Outcome {
    CATALOGS.with(|catalogs| {
        let catalog = &catalogs[case["minor"].as_int().unwrap_or(34) as usize - 33];
        let with_defaults = |written| stored::with_defaults(catalog, object(written));
        let world = World {
            catalog,
            policies: &Policies::default(),
            shared: &Objects::default(),
            local: &Objects::new(case["world"].items().iter().map(with_defaults)),
        };
        let admitted = match case.get("old") {
            Some(old) => update(&world, &with_defaults(old), sent),
            None => admit(&world, sent, Sender::Applier),
        };
        let mut usage = quota::Usage::new();
        for budget in world.all(&GroupKind::new("", "ResourceQuota"), "a") {
            let taken = quota::usage(catalog, budget, &admitted.object);
            assert!(taken.is_empty() || quota::may_count(catalog, budget, &admitted.object.id.of));
            usage.extend(taken);
        }
        Outcome { admitted, usage }
    })
}

fn update(world: &World, old: &Object, sent: Object) -> Admitted {
    let object = super::as_stored(world, sent, &mut Vec::new());
    let request = super::Request {
        object: &object,
        old: Some(old),
        sender: Sender::Applier,
    };
    let mut findings = Vec::new();
    super::validate(world, &request, &mut findings);
    Admitted { object, findings }
}

fn describe(case: &Value) -> Vec<String> {
    let outcome = run(case, object(&case["object"]));
    let mut lines = Vec::new();
    for finding in &outcome.admitted.findings {
        lines.push(finding.problem.in_one_line());
        if let Verdict::Missing(id) = &finding.verdict {
            lines.push(format!("missing {}", id.in_full()));
        }
        for rule in &finding.rules {
            lines.push(format!("by {} {}", rule.id.in_full(), rule.path));
        }
    }
    for (resource, amount) in &outcome.usage {
        lines.push(format!(
            "takes {} of {resource}",
            quota::show(resource, *amount)
        ));
    }
    for field in case["show"].items() {
        let path = FieldPath::from(field.text());
        let value = path.follow(&outcome.admitted.object.value);
        let shown = value.unwrap_or(&Value::Null).to_string();
        lines.push(format!("{path} = {}", shown.replace("\\u0000", "")));
    }
    lines
}

#[test]
fn each_case_has_its_outcome() {
    for case in all_cases() {
        let expected: Vec<&str> = case["expected"].items().iter().map(Value::text).collect();
        assert_eq!(describe(&case), expected, "{}", case["name"]);
    }
}

/// `spec`, and all that is in it.
fn paths_in_spec(object: &Value) -> Vec<FieldPath> {
    let mut paths = Vec::new();
    let mut pending = vec![FieldPath::from("spec")];
    while let Some(path) = pending.pop() {
        let Some(value) = path.follow(object) else {
            continue;
        };
        pending.extend((0..value.items().len()).map(|index| path.clone().index(index)));
        pending.extend(value.entries().iter().map(|(key, _)| path.clone().key(key)));
        paths.push(path);
    }
    paths
}

fn is_refused(outcome: &Outcome) -> bool {
    let mut findings = outcome.admitted.findings.iter();
    findings.any(|finding| finding.verdict == Verdict::Refused)
}

#[test]
fn an_unknown_value_never_causes_a_refusal_or_takes_more() {
    for case in all_cases() {
        let sent = object(&case["object"]);
        let known = run(&case, sent.clone());
        for path in paths_in_spec(&sent.value) {
            let mut blurred = sent.clone();
            *path.follow_mut(&mut blurred.value).unwrap() = UNKNOWN.into();
            let doubtful = run(&case, blurred);
            let name = &case["name"];
            assert!(
                is_refused(&known) || !is_refused(&doubtful),
                "{name}: {path}"
            );
            for (resource, amount) in &doubtful.usage {
                assert!(
                    Some(amount) <= known.usage.get(resource),
                    "{name}: {path}: {resource}"
                );
            }
        }
    }
}

#[test]
fn a_value_of_any_type_never_panics() {
    let cases = all_cases();
    proptest!(testing::seeded(1000), |(case: Index, place: Index, value in testing::any_value())| {
        let case = case.get(&cases);
        let mut sent = object(&case["object"]);
        let paths = paths_in_spec(&sent.value);
        if !paths.is_empty() {
            *place.get(&paths).follow_mut(&mut sent.value).unwrap() = value;
        }
        run(case, sent);
    });
}
