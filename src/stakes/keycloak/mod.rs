//! What stays in Keycloak when it leaves a realm or a client of EPAM's operator.

mod fields;
#[cfg(test)]
mod tests;

use self::fields::{Field, Remedy, Stays};
use crate::object::{GroupKind, Object};
use crate::value::{FieldPath, Value};

pub const PRESERVE_ANNOTATION: &str = "edp.epam.com/preserve-resources-on-deletion";

const GROUP: &str = "v1.edp.epam.com";
/// The operator's webhook gives every client this attribute, so one that is removed goes back to its default.
const LOGOUT_ATTRIBUTE: &str = "post.logout.redirect.uris";
/// The keys that name an item of one of the operator's lists.
const NAMING_KEYS: [&str; 4] = ["name", "username", "clientId", "type"];
/// The fields of a `spec` that say which realm or client it is about.
const IDENTITY: [&str; 5] = [
    "realmName",
    "keycloakRef.name",
    "clusterKeycloakRef",
    "clientId",
    "realmRef.name",
];
const BY_HAND: &str = "remove it in Keycloak's admin console once this is applied";

/// Something that an update takes out of Git, and not out of Keycloak.
pub struct Leftover {
    pub field: FieldPath,
    /// Such as "`email` in `spec.defaultClientScopes`". It has names, and never a setting's value.
    pub what: String,
    pub remedy: String,
}

/// A field that the earlier `spec` has, with what has become of it.
struct Change<'a> {
    path: FieldPath,
    before: &'a Value,
    after: &'a Value,
}

pub fn is_realm(of: &GroupKind) -> bool {
    of.group == GROUP && matches!(of.kind.as_str(), "KeycloakRealm" | "ClusterKeycloakRealm")
}

pub fn is_client(of: &GroupKind) -> bool {
    of.group == GROUP && of.kind == "KeycloakClient"
}

/// Whether the operator leaves it in Keycloak when the object is deleted.
pub fn is_preserved(object: &Object) -> bool {
    object.annotation(PRESERVE_ANNOTATION) == "true"
}

/// Whether the operator starts to set all of a realm's login settings, those that are not written included.
pub fn takes_over_login(old: &Object, new: &Object) -> bool {
    is_realm(&new.id.of)
        && old.value.at("spec.login").is_null()
        && new.value.at("spec.login").is_set()
}

/// The operator's CRD refuses this, which holds whether or not beget has that CRD.
pub fn renames_realm(old: &Object, new: &Object) -> bool {
    let earlier = old.value.at("spec.realmName");
    new.id.of.group == GROUP
        && new.id.of.kind == "KeycloakRealm"
        && earlier.is_set()
        && earlier != new.value.at("spec.realmName")
}

pub fn leftovers(old: &Object, new: &Object) -> Vec<Leftover> {
    let of = &new.id.of;
    if !is_realm(of) && !is_client(of) {
        return Vec::new();
    }
    let spec = Change {
        path: "spec".into(),
        before: &old.value["spec"],
        after: &new.value["spec"],
    };
    if let Some(whole) = left_by_renaming(&spec) {
        return vec![whole];
    }
    let mut found: Vec<Leftover> = Vec::new();
    for field in fields_of(of, spec.after) {
        if field
            .unless
            .is_some_and(|other| !is_empty(spec.after.at(other)))
        {
            continue;
        }
        let keys: Vec<&str> = field.path.split('.').collect();
        for change in spec.below(&keys) {
            if !found.iter().any(|known| known.field == change.path) {
                found.extend(change.leftover(field));
            }
        }
    }
    found
}

/// The operator finds a realm or a client by its name, and makes a new one if there is none.
fn left_by_renaming(spec: &Change) -> Option<Leftover> {
    for key in IDENTITY {
        let earlier = spec.before.at(key).text();
        if earlier.is_empty() || spec.after.at(key) == earlier {
            continue;
        }
        let what = match key {
            "realmName" => format!("the realm `{earlier}`"),
            "clientId" => format!("the client `{earlier}`"),
            "realmRef.name" => format!("the client in the realm `{earlier}`"),
            _ => format!("the realm on the server `{earlier}`"),
        };
        let remedy = if key == "realmName" {
            "the operator's CRD refuses another `realmName`; add a second realm instead"
        } else {
            "logins to it go on working; delete it in Keycloak's admin console"
        };
        return Some(Leftover {
            field: spec.path.clone().join(&key.into()),
            what,
            remedy: remedy.into(),
        });
    }
    None
}

fn fields_of(of: &GroupKind, spec: &Value) -> Vec<&'static Field> {
    if is_realm(of) {
        return fields::REALM.iter().collect();
    }
    let mut all = Vec::new();
    if spec["reconciliationStrategy"] == "addOnly" {
        all.extend(fields::ADD_ONLY);
    }
    all.extend(fields::CLIENT);
    if spec.at("serviceAccount.enabled").is_true() {
        all.extend(fields::SERVICE_ACCOUNT);
    }
    if spec["authorizationServicesEnabled"].is_true() {
        all.extend(fields::AUTHORIZATION);
    }
    if spec["adminFineGrainedPermissionsEnabled"].is_true() {
        all.extend(fields::ADMIN_PERMISSIONS);
    }
    all
}

impl<'a> Change<'a> {
    /// The changes at a path, in which `*` stands for each member.
    fn below(&self, keys: &[&str]) -> Vec<Change<'a>> {
        let Some((key, rest)) = keys.split_first() else {
            return vec![Change {
                path: self.path.clone(),
                ..*self
            }];
        };
        let mut steps = Vec::new();
        if *key == "*" {
            for (name, _) in self.before.entries() {
                steps.push(self.at_key(name));
            }
            steps.extend(self.kept_items());
        } else {
            steps.push(self.at_key(key));
        }
        steps.iter().flat_map(|step| step.below(rest)).collect()
    }

    fn at_key(&self, key: &str) -> Change<'a> {
        Change {
            path: self.path.clone().key(key),
            before: &self.before[key],
            after: &self.after[key],
        }
    }

    /// An item that goes as a whole is for its list's rule to judge.
    fn kept_items(&self) -> Vec<Change<'a>> {
        let mut kept = Vec::new();
        for (index, after) in self.after.items().iter().enumerate() {
            let mut earlier = self.before.items().iter();
            if let Some(before) = earlier.find(|before| name_of(before) == name_of(after)) {
                kept.push(Change {
                    path: self.path.clone().index(index),
                    before,
                    after,
                });
            }
        }
        kept
    }

    fn leftover(&self, field: &Field) -> Option<Leftover> {
        let is_gone = match field.stays {
            Stays::IfUnset => self.after.is_null(),
            Stays::IfEmpty => is_empty(self.after),
            Stays::EachMember => !self.lost_members().is_empty(),
        };
        if !is_gone || is_as_in_a_new_one(self.before) {
            return None;
        }
        let is_about_members = field.stays == Stays::EachMember || !self.before.items().is_empty();
        let what = if is_about_members {
            format!("`{}` in `{}`", self.lost_members().join("`, `"), self.path)
        } else {
            format!("`{}`", self.path)
        };
        let remedy = match (field.remedy, self.before) {
            (Remedy::WriteIt, Value::Bool(_)) => {
                "set it to `false` instead of leaving it out".into()
            }
            (Remedy::WriteIt, _) if is_cleared_by_an_empty_string(field) => {
                "set it to `\"\"` instead of leaving it out".into()
            }
            (Remedy::WriteIt, _) => {
                "the operator keeps what is left out, so write what it should be".into()
            }
            (Remedy::KeepOne, _) => {
                format!("the operator passes over an empty one; keep an entry, or {BY_HAND}")
            }
            (Remedy::ByHand, _) => format!("the operator does not take it away; {BY_HAND}"),
        };
        Some(Leftover {
            field: self.path.clone(),
            what,
            remedy,
        })
    }

    /// The names of the keys or the items that have gone.
    fn lost_members(&self) -> Vec<&'a str> {
        let mut lost = Vec::new();
        for (key, value) in self.before.entries() {
            if self.after[key.as_str()].is_null() && !is_empty(value) && key != LOGOUT_ATTRIBUTE {
                lost.push(key.as_str());
            }
        }
        for name in self.before.items().iter().map(name_of) {
            if !self.after.items().iter().any(|item| name_of(item) == name) {
                lost.push(name);
            }
        }
        lost
    }
}

fn name_of(item: &Value) -> &str {
    let named = NAMING_KEYS.iter().find_map(|key| item[key].as_str());
    named.unwrap_or(item.text())
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Str(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Map(map) => map.is_empty(),
        _ => false,
    }
}

/// Whether a setting says only what Keycloak does without it, so that nothing stays behind.
fn is_as_in_a_new_one(setting: &Value) -> bool {
    let is_default = |key: &str, value: &Value| match key {
        "loginWithEmail" => value.is_true(),
        _ => is_as_in_a_new_one(value),
    };
    match setting {
        Value::Bool(is_on) => !is_on,
        Value::Map(map) => map.iter().all(|(key, value)| is_default(key, value)),
        _ => is_empty(setting) || setting == "openid-connect",
    }
}

fn is_cleared_by_an_empty_string(field: &Field) -> bool {
    field.path.starts_with("display") || field.path.starts_with("themes")
}
