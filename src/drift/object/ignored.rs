//! What the applier was told to leave as it is: a whole object, or some of its fields.

use super::jq::{self, Part};
use super::sync::NextSync;
use super::{Drifted, Field};
use crate::applier::{Actor, Handler};
use crate::config::{Target, file};
use crate::object::Object;
use crate::pattern::wildcard;
use crate::value::{Value, pointer_steps};

const OPT_OUT: &str = "helm.toolkit.fluxcd.io/driftDetection";
const IN_TEMPLATE: &str = "`applier.template`";

pub struct Rule {
    /// As it follows "because of".
    because: String,
    /// An empty path is the whole object.
    paths: Vec<Vec<Part>>,
    /// Whose fields it leaves.
    managers: Vec<String>,
}

pub fn rule(wanted: &Object, sync: &NextSync, handler: Handler) -> Option<Rule> {
    if let Some(because) = &sync.told_to_leave {
        return Some(Rule::for_all(because.clone()));
    }
    let rule = match handler {
        Handler::Applier(applier) => {
            let spec = applier.template.as_ref()?.spec();
            if sync.actors == [Actor::ArgoCd] {
                of_argo_cd(&spec["ignoreDifferences"], wanted)
            } else {
                of_flux(
                    &spec["ignore"],
                    wanted,
                    format!("`spec.ignore` in {IN_TEMPLATE}"),
                )
            }
        }
        Handler::Kustomization(parent) => {
            let because = format!("`spec.ignore` in {}", parent.id.as_parent());
            of_flux(parent.value.at("spec.ignore"), wanted, because)
        }
        Handler::Helm(release) => {
            if wanted.annotation(OPT_OUT) == "disabled" || wanted.label(OPT_OUT) == "disabled" {
                return Some(Rule::for_all(format!("`{OPT_OUT}: disabled`")));
            }
            let parent = release.parent;
            let because = format!("`driftDetection.ignore` in {}", parent.id.as_parent());
            of_flux(
                parent.value.at("spec.driftDetection.ignore"),
                wanted,
                because,
            )
        }
        Handler::Metacontroller(_) | Handler::OtherController => return None,
    };
    Some(rule)
}

impl Rule {
    fn for_all(because: String) -> Rule {
        Rule {
            because,
            paths: vec![Vec::new()],
            managers: Vec::new(),
        }
    }

    /// Moves the fields that it covers to `excused`. `fields_of` compares what is left of the two objects.
    pub fn take_out(&self, drifted: &mut Drifted, fields_of: impl Fn(&Drifted) -> Vec<Field>) {
        let before = std::mem::take(&mut drifted.fields);
        for path in &self.paths {
            if path.is_empty() {
                drifted.live = drifted.wanted.clone();
                drifted.unseen.clear();
            }
            jq::delete(&mut drifted.live.value, path);
            jq::delete(&mut drifted.wanted.value, path);
        }
        let mut after = fields_of(drifted);
        after.retain(|field| {
            !field
                .managers
                .iter()
                .any(|name| self.managers.contains(name))
        });
        for field in before {
            if !after
                .iter()
                .any(|kept| kept.change.path == field.change.path)
            {
                drifted.excuse(field.change.path, &self.because);
            }
        }
        drifted.fields = after;
    }
}

fn of_flux(rules: &Value, object: &Object, because: String) -> Rule {
    let mut paths = Vec::new();
    for rule in rules.items() {
        if is_target(&rule["target"], object) {
            paths.extend(rule["paths"].items().iter().map(from_pointer));
        }
    }
    Rule {
        because,
        paths,
        managers: Vec::new(),
    }
}

/// Flux refuses a target that it cannot read, so nothing is left alone because of one.
fn is_target(target: &Value, object: &Object) -> bool {
    if target.is_null() {
        return true;
    }
    let mut target = target.clone();
    target.map_strings(&|text| with_any_for_placeholders(text, ".*"));
    let Ok(written) = target.parse::<file::Target>() else {
        return false;
    };
    Target::new(&written).is_ok_and(|target| target.matches(object))
}

fn of_argo_cd(rules: &Value, object: &Object) -> Rule {
    let mut all = Rule {
        because: format!("`ignoreDifferences` in {IN_TEMPLATE}"),
        paths: Vec::new(),
        managers: Vec::new(),
    };
    for rule in rules.items().iter().filter(|rule| is_for(rule, object)) {
        all.paths
            .extend(rule["jsonPointers"].items().iter().map(from_pointer));
        // What another expression covers stays drift.
        let expressions = rule["jqPathExpressions"].items().iter();
        all.paths
            .extend(expressions.filter_map(|expression| jq::parse(expression.text())));
        let managers = rule["managedFieldsManagers"].items().iter();
        all.managers
            .extend(managers.map(|name| name.text().to_owned()));
    }
    all
}

/// Argo CD's group and kind are globs, and a missing group is the core one.
fn is_for(rule: &Value, object: &Object) -> bool {
    let id = &object.id;
    let is_own = |key: &str, own: &str| {
        rule[key].text().is_empty()
            || wildcard(&with_any_for_placeholders(rule[key].text(), "*"), own)
    };
    wildcard(rule["group"].text(), &id.of.group)
        && wildcard(rule["kind"].text(), &id.of.kind)
        && is_own("name", &id.name)
        && is_own("namespace", &id.namespace)
}

/// Each folder's applier has the rule with its own name filled in.
fn with_any_for_placeholders(text: &str, any: &str) -> String {
    text.replace("‹folder›", any).replace("‹environment›", any)
}

fn from_pointer(pointer: &Value) -> Vec<Part> {
    pointer_steps(pointer.text()).map(Part::Member).collect()
}
