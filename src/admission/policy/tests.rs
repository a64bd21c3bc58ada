//! The cases of testdata/admission/policies.yaml, and those for mutators.
//!
//! A case gives only how it differs from this: a policy `p` on ConfigMaps whose one validation is false, a binding `b`
//! that denies, and a new, empty ConfigMap `subject` in the Namespace `t`, which has the label `tier: gold`.

use std::collections::HashMap;

use proptest::prelude::*;

use super::Policies;
use super::labels::Selector;
use super::mentions::{Mentions, Root};
use crate::admission::{Finding, Objects, Request, Sender, UNKNOWN, Verdict, World};
use crate::object::{GroupKind, Object};
use crate::schema::{Catalog, Release};
use crate::selector;
use crate::value::{Value, value};
use crate::yaml;

const API_VERSION: &str = "admissionregistration.k8s.io/v1";

#[test]
fn policies_have_their_findings() {
    let catalog = catalog();
    let mut differences = Vec::new();
    for case in read(include_bytes!("../../../testdata/admission/policies.yaml")).items() {
        let name = case["name"].text();
        let findings = check(&catalog, case);
        let lines: Vec<String> = findings.iter().map(describe).collect();
        let found = lines.join("\n");
        if found != case["findings"].text().trim_end() {
            differences.push(format!("== {name}\n{found}\n"));
        }

        let refuses = findings.iter().any(|one| one.verdict == Verdict::Refused);
        match case["server"].text() {
            "applies" => assert!(!refuses, "{name}"),
            "refused" => assert!(!findings.is_empty(), "{name}"),
            _ => {}
        }
    }
    assert!(differences.is_empty(), "\n{}", differences.concat());
}

#[test]
fn mutators_match_what_they_may_alter() {
    let catalog = catalog();
    for case in read(include_bytes!("../../../testdata/admission/mutators.yaml")).items() {
        let scene = Scene::new(&catalog, case, Vec::new());
        let found = scene
            .policies
            .mutator(&scene.world(&catalog), &scene.request());
        let found = found.map(|id| id.to_string());
        assert_eq!(
            found.as_deref(),
            case["mutator"].as_str(),
            "{}",
            case["name"]
        );
    }
}

#[test]
fn only_the_kinds_of_a_denying_binding_may_be_refused() {
    let catalog = catalog();
    let may_refuse = |case: Value, kind| {
        let policies = Policies::new(&catalog, &policy_and_binding(&case));
        policies.may_refuse(&catalog, &GroupKind::parse(kind))
    };
    assert!(may_refuse(value!({}), "ConfigMap"));
    assert!(!may_refuse(value!({}), "Secret"));
    let on_deletion = value!({"rule": {"operations": ["DELETE"]}});
    assert!(!may_refuse(on_deletion, "ConfigMap"));
    let warning = value!({"binding": {"validationActions": ["Warn"]}});
    assert!(!may_refuse(warning, "ConfigMap"));
    let orphan = value!({"binding": {"policyName": "other"}});
    assert!(!may_refuse(orphan, "ConfigMap"));
    let everything = value!({"rule": {"apiGroups": ["*"], "resources": ["*"]}});
    assert!(may_refuse(everything, "Unheard.example.com"));
}

#[test]
fn only_a_name_at_the_root_is_an_input() {
    let reads_request = |text| Mentions::of(text, &HashMap::new()).reads(Root::Request);
    for text in [
        "request.name",
        "'a' in .request.userInfo.groups",
        "x ? request : y",
        r"r'\' + request.name",
        "'''it's''' + // it's\n request.name",
    ] {
        assert!(reads_request(text), "{text}");
    }
    for text in [
        "c.resources.requests",
        "object.spec.request",
        "object.spec.?request",
        "f(x).request",
        r"'a\' request'",
        "1 // request",
    ] {
        assert!(!reads_request(text), "{text}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn any_text_can_be_searched(text in r#"(object|variables|\.all\(|[.?,()\[\]'"\\/r é]){0,24}"#) {
        let mentions = Mentions::of(&text, &HashMap::new());
        prop_assert!(text.contains("object") || !mentions.reads(Root::Object));
    }

    #[test]
    fn a_selector_that_is_sure_of_unknown_labels_is_right(
        terms in proptest::collection::vec("!?[ab]|[ab]!?=[xy]", 0..4),
        labels in proptest::collection::btree_map("[ab]", "[xy]", 0..3),
        hidden in "[abc]",
    ) {
        let written = selector::parse(&terms.join(",")).unwrap();
        let labels = value!(labels);
        let mut seen = labels.clone();
        let is_hidden = seen.get(&hidden).is_some();
        if is_hidden {
            seen.set(&hidden, UNKNOWN);
        }
        let object = value!({"metadata": {"labels": seen}});
        let answer = Selector::new(&written).selects(&object, Sender::Controller);
        if answer.is_yes() || answer.is_no() || !is_hidden {
            prop_assert_eq!(answer, selector::matches(&written, &labels).into());
        }
    }
}

struct Scene {
    policies: Policies,
    objects: Objects,
    object: Object,
    old: Option<Object>,
}

impl Scene {
    fn new(catalog: &Catalog, case: &Value, mut objects: Vec<Object>) -> Scene {
        objects.extend(case["world"].items().iter().map(object));
        objects.push(object(&value!({
            "kind": "Namespace",
            "metadata": {"name": "t", "namespace": null, "labels": {"tier": "gold"}},
        })));
        let mut of_policies = objects.clone();
        of_policies.retain(|object| Policies::reads(&object.id.of));
        Scene {
            policies: Policies::new(catalog, &of_policies),
            objects: Objects::new(objects),
            object: object(&case["object"]),
            old: case.get("before").map(object),
        }
    }

    fn world<'a>(&'a self, catalog: &'a Catalog) -> World<'a> {
        World {
            catalog,
            policies: &self.policies,
            shared: &self.objects,
            local: &self.objects,
        }
    }

    fn request(&self) -> Request<'_> {
        Request {
            object: &self.object,
            old: self.old.as_ref(),
            sender: Sender::Applier,
        }
    }
}

fn check(catalog: &Catalog, case: &Value) -> Vec<Finding> {
    let scene = Scene::new(catalog, case, policy_and_binding(case));
    let mut findings = Vec::new();
    let world = scene.world(catalog);
    scene
        .policies
        .check(&world, &scene.request(), &mut findings);
    findings
}

fn describe(finding: &Finding) -> String {
    let mut text = match &finding.verdict {
        Verdict::Refused | Verdict::RefusedWithoutClass => "refused".to_owned(),
        Verdict::Missing(id) => format!("missing {id}"),
        Verdict::NotChecked => return format!("note: {}", finding.problem.message),
    };
    if !finding.problem.path.is_empty() {
        text += &format!(" at {}", finding.problem.path);
    }
    let mut rules = Vec::new();
    for rule in &finding.rules {
        rules.push(format!("{}:{}", rule.id.name, rule.path));
    }
    format!(
        "{text}: {}\n  by {}",
        finding.problem.message,
        rules.join(" ")
    )
}

fn policy_and_binding(case: &Value) -> Vec<Object> {
    let rule = value!({
        "apiGroups": [""], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": ["configmaps"],
    });
    let mut policy = value!({
        "matchConstraints": {"resourceRules": [changed(rule, &case["rule"])]},
        "validations": [{"expression": "false", "message": "never"}],
    });
    if let Some(validations) = case.get("validations") {
        policy.set("validations", validations.clone());
    }
    let binding = value!({"policyName": "p", "validationActions": ["Deny"]});
    let policy = value!({
        "apiVersion": API_VERSION, "kind": super::POLICY, "metadata": {"name": "p"},
        "spec": changed(policy, &case["policy"]),
    });
    let binding = value!({
        "apiVersion": API_VERSION, "kind": super::BINDING, "metadata": {"name": "b"},
        "spec": changed(binding, &case["binding"]),
    });
    vec![Object::new(policy).unwrap(), Object::new(binding).unwrap()]
}

fn object(changes: &Value) -> Object {
    let usual = value!({
        "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "subject", "namespace": "t"},
    });
    Object::new(changed(usual, changes)).unwrap()
}

fn changed(mut value: Value, changes: &Value) -> Value {
    if changes.is_set() {
        value.merge(changes);
    }
    value
}

fn catalog() -> Catalog {
    let mut catalog = Catalog::new(Release::embedded());
    catalog.learn(&[crd("Widget", "None"), crd("Gadget", "Webhook")]);
    catalog
}

fn crd(kind: &str, conversion: &str) -> Object {
    let schema = value!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version =
        |name| value!({"name": name, "served": true, "schema": {"openAPIV3Schema": schema}});
    object(&value!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "spec": {
            "group": "example.com",
            "names": {"kind": kind, "plural": format!("{}s", kind.to_lowercase())},
            "conversion": {"strategy": conversion},
            "versions": [version("v1"), version("v2")],
        },
    }))
}

fn read(bytes: &[u8]) -> Value {
    yaml::read_one("cases.yaml", bytes).unwrap().value
}
