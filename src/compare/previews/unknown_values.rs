//! A chart may make other objects when a value changes that beget does not know, such as `persistence.enabled`.

use std::collections::{BTreeSet, HashMap};

use super::stock::objects_of;
use super::unknowns::aligned;
use super::{MOST_NAMED, by_id, warn};
use crate::applier::Manager;
use crate::applier::nested::helm_release::moves_release;
use crate::compare::{Change, Comparison, Found};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::text::listing;
use crate::value::{FieldPath, Value};
use crate::{placeholder, yaml};

/// A chart's value, with the placeholders that it has gained or lost.
struct Unknown {
    name: String,
    placeholders: Vec<String>,
}

pub fn warn_of_changed(comparison: &Comparison, found: &mut Found) {
    let changes = by_id(&found.changes);
    for family in &comparison.wanted.families {
        let Some(preview) = &family.preview else {
            continue;
        };
        let Some(before) = comparison.baseline.family(&family.folder) else {
            continue;
        };
        let Some(earlier) = &before.preview else {
            continue;
        };
        if preview.manager != Manager::HelmController {
            continue;
        }
        let release = &preview.parent.object;
        if let Some(warning) = of_identity(&earlier.parent.object, release) {
            found.problems.extend(warn(comparison, preview, warning));
        }
        let unknowns = changed_values(&earlier.parent.object, release, &changes);
        if unknowns.is_empty() {
            continue;
        }
        let mut children = objects_of(family, comparison.cluster);
        children.extend(objects_of(before, comparison.cluster));
        let shows = |text: &String| children.iter().any(|one| placeholder::shows_in(one, text));
        let mut names = BTreeSet::new();
        for unknown in unknowns {
            if !unknown.placeholders.iter().all(shows) {
                names.insert(format!("`{}`", unknown.name));
            }
        }
        if names.is_empty() {
            continue;
        }
        let message = format!(
            "an unknown value of {} may have changed, and its chart may then make other objects: {}",
            release.id.as_parent(),
            listing(names.into_iter(), MOST_NAMED)
        );
        let hint = "keep what switches objects on and off in `values`, or in a plain ConfigMap";
        let warning = Problem::warning(Code::NotChecked, message).hint(hint);
        found.problems.extend(warn(comparison, preview, warning));
    }
}

fn of_identity(old: &Object, new: &Object) -> Option<Problem> {
    let field = moves_release(old, new)?;
    if moves_release(&aligned(old, new), new).is_some() {
        return None;
    }
    let message = format!(
        "the unknown `{field}` of {} may have changed, and Helm then uninstalls the release",
        new.id.as_parent()
    );
    Some(Problem::warning(Code::NotChecked, message))
}

fn changed_values(old: &Object, new: &Object, changes: &HashMap<&Id, &Change>) -> Vec<Unknown> {
    let mut unknowns = Vec::new();
    let top = FieldPath::default();
    let values = "spec.values";
    collect(
        &top,
        old.value.at(values),
        new.value.at(values),
        &mut unknowns,
    );
    for reference in new.value.at("spec.valuesFrom").items() {
        let holder = Id {
            of: GroupKind::new("", reference["kind"].text()),
            namespace: new.id.namespace.clone(),
            name: reference["name"].text().into(),
        };
        let Some(change) = changes.get(&holder).filter(|one| !one.is_removal()) else {
            continue;
        };
        let Some(earlier) = change.earlier() else {
            continue;
        };
        let key = reference["valuesKey"].as_str().unwrap_or("values.yaml");
        let before = entry(&earlier.object(), key);
        let after = entry(&change.object.object(), key);
        if let Some(target) = reference["targetPath"].as_str() {
            unknowns.extend(Unknown::between(target.into(), &before, &after));
        } else if !placeholder::is_whole(after.trim()) {
            collect(&top, &parsed(&before), &parsed(&after), &mut unknowns);
        }
    }
    unknowns
}

fn collect(path: &FieldPath, old: &Value, new: &Value, unknowns: &mut Vec<Unknown>) {
    if old == new {
        return;
    }
    unknowns.extend(Unknown::between(path.to_string(), old.text(), new.text()));
    for (key, field) in new.entries() {
        collect(&path.clone().key(key), &old[key.as_str()], field, unknowns);
    }
    for (index, item) in new.items().iter().enumerate() {
        // An item that has only moved is the same.
        if !old.items().contains(item) {
            let earlier = old.items().get(index).unwrap_or(&Value::Null);
            collect(&path.clone().index(index), earlier, item, unknowns);
        }
    }
}

impl Unknown {
    fn between(name: String, old: &str, new: &str) -> Option<Unknown> {
        let before: BTreeSet<&str> = placeholder::all_in(old).collect();
        let after: BTreeSet<&str> = placeholder::all_in(new).collect();
        let changed = before.symmetric_difference(&after);
        let placeholders: Vec<String> = changed.map(|text| text.to_string()).collect();
        (!placeholders.is_empty()).then_some(Unknown { name, placeholders })
    }
}

fn entry(holder: &Object, key: &str) -> String {
    if let Some(text) = holder.value["stringData"][key].as_str() {
        return text.into();
    }
    let text = holder.value["data"][key].text();
    if holder.id.of.is_secret() {
        return placeholder::decoded(holder, text);
    }
    text.into()
}

fn parsed(text: &str) -> Value {
    let documents = yaml::read("", text.as_bytes(), &mut Vec::new());
    let first = documents.into_iter().next();
    first.map(|document| document.value).unwrap_or_default()
}
