//! The pairs of `testdata/drift/pairs.jsonl`: an object of Git's, and the same as a real API server returned it.
//! `testdata/drift/record.py` makes them from `cases.yaml`, whose first document says how to write one.

use std::collections::BTreeSet;
use std::fmt::Write;

use similar::TextDiff;

use super::{Context, Drifted, compare};
use crate::applier::metacontroller::{ChildRules, Metacontroller};
use crate::applier::{Applier, Handler, Template, helm};
use crate::object::Object;
use crate::schema::{Catalog, Release};
use crate::value::{FieldPath, Value, from_json, value};
use crate::{secrets, yaml};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/drift");
/// Each Secret of the cases has a value that starts so, here also in base64.
const SECRETS: [&str; 2] = ["hunter", "aHVudGVy"];

#[test]
fn recorded_pairs_get_their_verdicts() {
    let pairs = std::fs::read_to_string(format!("{FOLDER}/pairs.jsonl")).unwrap();
    let crds = std::fs::read(format!("{FOLDER}/crds.yaml")).unwrap();
    let without_crds = Catalog::new(Release::embedded());
    let mut with_crds = Catalog::new(Release::embedded());
    for document in yaml::read("", &crds, &mut Vec::new()) {
        with_crds.learn([&Object::new(document.value).unwrap()]);
    }

    let mut verdicts = String::new();
    for line in pairs.lines() {
        let case = from_json(line.as_bytes()).unwrap();
        let catalog = if case["withoutCrd"].is_true() {
            &without_crds
        } else {
            &with_crds
        };
        let drifted = judge(&case, catalog);
        writeln!(verdicts, "## {}", case["case"].text()).unwrap();
        describe(&drifted, &mut verdicts);

        assert_eq!(
            drifted.fields.is_empty(),
            drifted.live.value == drifted.wanted.value
        );
        let masked = secrets::mask_both(&drifted.live.value, &drifted.wanted.value);
        let shown = format!("{}{}", masked.before, masked.after);
        for secret in SECRETS {
            assert!(!shown.contains(secret), "{shown}");
        }
    }

    let file = format!("{FOLDER}/verdicts.txt");
    if std::env::var("UPDATE").is_ok_and(|value| value == "1") {
        std::fs::write(&file, &verdicts).unwrap();
    }
    let expected = std::fs::read_to_string(file).unwrap();
    let diff = TextDiff::from_lines(&expected, &verdicts);
    assert!(expected == verdicts, "{}", diff.unified_diff());
}

fn judge(case: &Value, catalog: &Catalog) -> Drifted {
    let mut applier = Applier::default();
    if case["template"].is_set() {
        let text = case["template"].text().as_bytes();
        let template = Template::read("template.yaml", text, "prod", "rendered/prod");
        let template = template.unwrap_or_else(|problems| panic!("{}", problems[0].message));
        applier.kind = Some(template.kind);
        applier.template = Some(template);
    }
    let parent = Object::new(case["parent"].clone());
    let crds = BTreeSet::new();
    let in_place = value!({"method": "InPlace"});
    let rules = ChildRules(vec![
        value!({"apiVersion": "apps/v1", "resource": "deployments", "updateStrategy": in_place}),
    ]);
    let handler = match &parent {
        Err(_) => Handler::Applier(&applier),
        Ok(parent) if parent.id.of.kind == "Kustomization" => Handler::Kustomization(parent),
        Ok(parent) if parent.id.of.kind == "HelmRelease" => Handler::Helm(helm::Release {
            parent,
            crds: &crds,
            earlier_crds: &crds,
            created_namespace: None,
            reinstalled_for: None,
        }),
        Ok(_) => Handler::Metacontroller(Metacontroller {
            rules: &rules,
            catalog,
        }),
    };
    let context = Context {
        catalog,
        handler,
        autoscaler: case["autoscaled"].is_true().then_some(super::Autoscaler {
            scales_to_zero: false,
        }),
    };
    let wanted = Object::new(case["git"].clone()).unwrap();
    let live = Object::new(case["live"].clone()).unwrap();
    compare(&wanted, &live, &context)
}

fn describe(drifted: &Drifted, text: &mut String) {
    let side = |value: &Option<Value>| value.as_ref().map_or("nothing".into(), Value::to_string);
    let list = |paths: &[FieldPath]| {
        paths
            .iter()
            .map(FieldPath::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    };
    for field in &drifted.fields {
        let change = &field.change;
        let live = side(&change.before);
        let wanted = side(&change.after);
        let mut fate = String::from(if field.stays { ", stays" } else { "" });
        if let Some(obstacle) = field.obstacle {
            write!(fate, ", {obstacle:?}").unwrap();
        }
        let managers = field.managers.join(" ");
        writeln!(
            text,
            "{}: {live}, in Git {wanted} [{managers}{fate}]",
            change.path
        )
        .unwrap();
    }
    for unseen in &drifted.unseen {
        writeln!(text, "unseen: {} ({:?})", unseen.path, unseen.why).unwrap();
    }
    for excused in &drifted.excused {
        writeln!(
            text,
            "excused because of {}: {}",
            excused.because,
            list(&excused.paths)
        )
        .unwrap();
    }
    for co_owner in &drifted.co_owners {
        writeln!(
            text,
            "shared with {}: {}",
            co_owner.manager,
            list(&co_owner.paths)
        )
        .unwrap();
    }
    if let Some(annotation) = &drifted.leftover_copy {
        writeln!(text, "left over: {annotation}").unwrap();
    }
}
