//! Keeps Metacontroller's dynamic apply from spoiling a list whose items share the key that it merges by.

use std::collections::{HashMap, HashSet};

use crate::applier::metacontroller::UpdateMethod;
use crate::digest::with_suffix;
use crate::metacontroller::{Collision, Strategy, SyncRequest, collision};
use crate::object::Object;
use crate::schema::Catalog;
use crate::value::Value;

const LONGEST_NAME: usize = 253;

/// Subjects are merged by `name`, which accounts of two namespaces may share, or a user and a group. A second binding
/// grants the same, so each repetition of a name moves to one.
pub fn split_bindings(children: &mut Vec<Object>) {
    let mut parts = Vec::new();
    for child in children.iter_mut() {
        let of = &child.id.of;
        let is_binding = of.is("RoleBinding.rbac.authorization.k8s.io")
            || of.is("ClusterRoleBinding.rbac.authorization.k8s.io");
        if !is_binding || collision(&child.value, &child.value).is_none() {
            continue;
        }
        let mut groups = with_distinct_names(child.value["subjects"].items()).into_iter();
        child
            .value
            .set("subjects", groups.next().unwrap_or_default());
        for (index, subjects) in groups.enumerate() {
            let suffix = format!("beget-{}", index + 2);
            let name = with_suffix(&child.id.name, &suffix, LONGEST_NAME);
            let mut part = child.clone();
            part.value.set("subjects", subjects);
            part.value.entry("metadata").set("name", name.as_str());
            part.id.name = name.into();
            parts.push(part);
        }
    }
    children.append(&mut parts);
}

fn with_distinct_names(subjects: &[Value]) -> Vec<Vec<Value>> {
    let mut groups: Vec<Vec<Value>> = Vec::new();
    let mut seen = HashSet::new();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for subject in subjects {
        if !seen.insert(subject.to_string()) {
            continue;
        }
        let earlier = counts.entry(subject["name"].text()).or_default();
        if *earlier == groups.len() {
            groups.push(Vec::new());
        }
        groups[*earlier].push(subject.clone());
        *earlier += 1;
    }
    groups
}

/// Any other such list has no form that survives an update. This gives a warning for each child that has one, or an
/// error if this very response would spoil it.
pub fn check(
    request: &SyncRequest,
    children: &[Object],
    catalog: &Catalog,
) -> Result<Vec<String>, String> {
    let observed = request.observed_by_id();
    let mut warnings = Vec::new();
    for child in children {
        let Some(found) = collision(&child.value, &child.value) else {
            continue;
        };
        if request.update_method(child, catalog) == UpdateMethod::OnDelete {
            continue;
        }
        let live = observed.get(&request.id_of(child));
        if let Some(live) = live.filter(|live| !live.is_being_deleted()) {
            if request.applied(live).strategy == Strategy::ServerSide {
                continue;
            }
            // The server refuses a Service with one port twice, so the other children can still be updated.
            let is_safe = child.id.of.is("Service")
                && request.update_method(child, catalog) == UpdateMethod::InPlace;
            if !is_safe && let Some(found) = collision(&live.value, &child.value) {
                return Err(describe(child, &found));
            }
        }
        warnings.push(describe(child, &found));
    }
    Ok(warnings)
}

fn describe(child: &Object, collision: &Collision) -> String {
    let Collision { list, key } = collision;
    format!(
        "{}: {list}: items have the same `{key}`, so Metacontroller's dynamic apply cannot update it; \
         run Metacontroller with `--apply-strategy=server-side-apply`, or give this type the update method `OnDelete`",
        child.id
    )
}
