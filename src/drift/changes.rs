//! Findings as changes, from the cluster to Git.

use std::sync::Arc;

use crate::compare::{
    Action, Change, Difference, Drift, FieldDrift, Finding, OwnedManifest, Owner,
};
use crate::diff::FieldChange;
use crate::object::Object;
use crate::rendered::Manifest;
use crate::value::value;

/// A field that differs, and what is known of it.
pub struct Field {
    pub change: FieldChange,
    pub drift: FieldDrift,
}

/// The two sides of an object, trimmed to what is compared.
pub struct Sides<'a> {
    pub live: &'a Object,
    pub wanted: &'a Object,
    pub owner: &'a Arc<Owner>,
}

pub fn of_object(finding: Finding, object: OwnedManifest, outlook: String) -> Change {
    let action = match finding {
        Finding::Missing | Finding::Suspended => Action::Added,
        Finding::Deleting | Finding::Differs | Finding::Owned => Action::Changed,
        Finding::Protected | Finding::LeftOver => Action::Removed,
    };
    let drift = Drift {
        finding,
        outlook,
        fields: Vec::new(),
    };
    Change {
        action,
        object,
        risks: Box::default(),
        difference: None,
        explanations: None,
        drift: Some(Box::new(drift)),
    }
}

pub fn of_fields(finding: Finding, sides: &Sides, fields: Vec<Field>, outlook: String) -> Change {
    let mut difference = Difference {
        before: owned(sides.live, sides.owner),
        fields: Vec::new(),
    };
    let mut change = of_object(finding, owned(sides.wanted, sides.owner), outlook);
    for field in fields {
        difference.fields.push(field.change);
        if let Some(drift) = &mut change.drift {
            drift.fields.push(field.drift);
        }
    }
    change.difference = Some(Box::new(difference));
    change
}

pub fn owned(object: &Object, owner: &Arc<Owner>) -> OwnedManifest {
    OwnedManifest {
        manifest: Arc::new(Manifest::as_written(object, owner.parent.as_ref())),
        owner: owner.clone(),
    }
}

/// An object with only what identifies it.
pub fn bare(object: &Object) -> Object {
    let mut value = value!({
        "apiVersion": object.api_version(),
        "kind": object.id.of.kind,
        "metadata": {"name": object.id.name},
    });
    if !object.id.namespace.is_empty() {
        value
            .entry("metadata")
            .set("namespace", object.id.namespace.clone());
    }
    Object {
        id: object.id.clone(),
        value,
    }
}
