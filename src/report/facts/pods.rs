//! What pods run, as whom, and what they may do to their node.
//!
//! The fields are found by their names at any depth, since every operator keeps its pod templates somewhere else.

use super::{Fact, plain, push_new, storage, walk, words};
use crate::value::{Value, from_json};
use crate::yaml;

/// The types of SELinux that the baseline level of Pod Security allows.
const CONFINED_TYPES: [&str; 5] = [
    "",
    "container_t",
    "container_init_t",
    "container_kvm_t",
    "container_engine_t",
];

#[derive(Default)]
struct Found<'v> {
    images: Vec<&'v str>,
    accounts: Vec<&'v str>,
    secrets: Vec<&'v str>,
    privileges: Vec<String>,
    claims: Vec<&'v Value>,
    mounts: Vec<String>,
}

pub fn of(spec: &Value) -> Vec<Fact> {
    let mut found = Found::default();
    walk(spec, &mut |key, value| found.note(key, value));
    let mut facts = Vec::new();
    if !found.images.is_empty() {
        facts.push(of_images(spec, &found.images));
    }
    if !found.accounts.is_empty() {
        facts.push(Fact::new(format!(
            "as ServiceAccount {}",
            found.accounts.join(", ")
        )));
    }
    if !found.privileges.is_empty() {
        facts.push(Fact::broad(found.privileges.join(", ")));
    }
    if !found.secrets.is_empty() {
        let text = format!("uses Secret {}", found.secrets.join(", "));
        facts.push(Fact::shaped(text, "uses Secret"));
    }
    if !found.mounts.is_empty() {
        let text = format!("mounts {}", found.mounts.join(", "));
        facts.push(Fact::shaped(text, "mounts"));
    }
    for claim in found.claims {
        let mut fact = storage::of_claim(&claim["spec"]);
        fact.text = format!("claims {}", fact.text);
        facts.push(fact);
    }
    facts
}

pub fn images_in(tree: &Value) -> Vec<String> {
    let mut found = Found::default();
    walk(tree, &mut |key, value| found.note(key, value));
    found.images.into_iter().map(String::from).collect()
}

/// Goes by one line of YAML, so a key whose value is on the next lines counts whatever that is.
pub fn may_give_privilege(line: &str) -> bool {
    let Some((key, value)) = line.trim_start_matches([' ', '-']).split_once(':') else {
        return false;
    };
    if value.is_empty() {
        return matches!(key, "hostPath" | "capabilities");
    }
    from_json(value.as_bytes()).is_ok_and(|value| privilege(key, &value).is_some())
}

impl<'v> Found<'v> {
    fn note(&mut self, key: &str, value: &'v Value) {
        match key {
            "image" | "imageName" => add_name(&mut self.images, value),
            "serviceAccountName" | "serviceAccount" => add_name(&mut self.accounts, value),
            "secretKeyRef" | "secretRef" => add_name(&mut self.secrets, &value["name"]),
            "secret" => {
                add_name(&mut self.secrets, &value["secretName"]);
                add_name(&mut self.secrets, &value["name"]);
            }
            "volumeClaimTemplates" => self.claims.extend(value.items()),
            "volumeClaimTemplate" => self.claims.push(value),
            "persistentVolumeClaim" if value["claimName"].is_set() => {
                push_new(
                    &mut self.mounts,
                    format!("claim {}", value["claimName"].text()),
                );
            }
            "nfs" if value["server"].is_set() => {
                let export = format!("NFS {}:{}", value["server"].text(), value["path"].text());
                push_new(&mut self.mounts, export);
            }
            "podSpecPatch" => self.note_patch(value.text()),
            _ => {
                if let Some(privilege) = privilege(key, value) {
                    push_new(&mut self.privileges, privilege);
                }
            }
        }
    }

    /// Argo Workflows takes a part of a pod as text.
    fn note_patch(&mut self, text: &str) {
        let Ok(patch) = yaml::read_one("podSpecPatch", text.as_bytes()) else {
            return;
        };
        let mut found = Found::default();
        walk(&patch.value, &mut |key, value| found.note(key, value));
        for privilege in found.privileges {
            push_new(&mut self.privileges, privilege);
        }
    }
}

fn add_name<'v>(names: &mut Vec<&'v str>, name: &'v Value) {
    if !name.text().is_empty() {
        push_new(names, name.text());
    }
}

fn privilege(key: &str, value: &Value) -> Option<String> {
    match key {
        "privileged"
        | "hostNetwork"
        | "hostPID"
        | "hostIPC"
        | "hostProcess"
        | "allowPrivilegeEscalation" => value.is_true().then(|| key.to_owned()),
        "hostPath" => Some(format!("hostPath {}", value["path"].as_str()?)),
        "hostPort" if value.as_int()? != 0 => Some(format!("hostPort {value}")),
        "runAsUser" if value.as_int()? == 0 => Some("runAsUser 0".into()),
        "procMount" if value == "Unmasked" => Some("procMount Unmasked".into()),
        "seccompProfile" | "appArmorProfile" if value["type"] == "Unconfined" => {
            Some(format!("{key} Unconfined"))
        }
        "seLinuxOptions" if !CONFINED_TYPES.contains(&value["type"].text()) => {
            Some(format!("SELinux type {}", value["type"].text()))
        }
        "capabilities" => {
            let mut added = words(&value["add"]);
            // Even the restricted level of Pod Security allows this one.
            added.retain(|capability| capability != "NET_BIND_SERVICE");
            (!added.is_empty()).then(|| format!("capability {}", added.join(" and ")))
        }
        _ => None,
    }
}

/// Teams have their own images, but one from another registry is of another shape.
fn of_images(spec: &Value, images: &[&str]) -> Fact {
    let mut text = format!("runs {}", images.join(", "));
    if spec["replicas"]
        .as_int()
        .is_some_and(|replicas| replicas != 1)
    {
        text += &format!(" in {} replicas", spec["replicas"]);
    }
    for field in ["schedule", "schedules"] {
        if spec[field].is_set() {
            text += &format!(" at {}", plain(&spec[field]));
        }
    }
    let mut registries = Vec::new();
    for image in images {
        push_new(
            &mut registries,
            image.split_once('/').map_or("", |(registry, _)| registry),
        );
    }
    Fact::shaped(text, format!("runs {}", registries.join(", ")))
}
