//! A controller puts a Secret's values anywhere: in an Ingress by substitution, or in a pod through a chart. No diff may
//! show them there.

use std::sync::Arc;

use crate::compare::{Change, OwnedManifest};
use crate::rendered::{Manifest, Previews};
use crate::secrets::{self, Values};
use crate::value::Value;

/// Those of the Secrets that any previewed parent has read. One parent's children may pass them on to another's.
pub fn values_read(sides: &[&Previews]) -> Values {
    let mut secrets = Vec::new();
    for previews in sides {
        secrets.extend(previews.readable_secrets.iter().cloned());
        for looked in previews.parents.values() {
            secrets.extend(looked.preview.secrets.iter().cloned());
        }
    }
    secrets.sort_by_key(Arc::as_ptr);
    secrets.dedup_by(|one, other| Arc::ptr_eq(one, other));
    let mut values = Values::default();
    for secret in secrets {
        values.add_object(&secret.object);
    }
    values
}

pub fn hide(change: &mut Change, values: &Values) {
    if !change.is_previewed()
        && change
            .moved_from()
            .is_none_or(|owner| owner.preview.is_none())
    {
        return;
    }
    hide_in_manifest(&mut change.object, values);
    for consequence in &mut change.risks {
        let mut effect = Value::from(&*consequence.effect);
        secrets::hide_in(&mut effect, values);
        consequence.effect = effect.text().to_owned().into();
    }
    let Some(difference) = &mut change.difference else {
        return;
    };
    hide_in_manifest(&mut difference.before, values);
    for field in &mut difference.fields {
        for value in field.before.iter_mut().chain(&mut field.after) {
            secrets::hide_in(value, values);
        }
        if let Some(position) = &mut field.position
            && let Some(neighbour) = &mut position.after
        {
            secrets::hide_in(neighbour, values);
        }
        secrets::hide_in_path(&mut field.path, values);
    }
}

/// Its identity stays, as approvals name it.
fn hide_in_manifest(owned: &mut OwnedManifest, values: &Values) {
    let object = owned.object();
    let mut hidden = object.clone();
    secrets::hide_in(&mut hidden.value, values);
    if hidden.value == object.value {
        return;
    }
    for key in ["apiVersion", "kind"] {
        hidden.value.set(key, object.value[key].clone());
    }
    for key in ["name", "namespace"] {
        if let Some(written) = object.value["metadata"].get(key) {
            hidden.value.entry("metadata").set(key, written.clone());
        }
    }
    let parent = owned.owner.parent.as_ref();
    owned.manifest = Arc::new(Manifest::as_written(&hidden, parent));
}
