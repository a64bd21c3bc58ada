//! A pod's ServiceAccount: its token, and the Secrets that it gives or allows.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::{append, missing, set_unknown_if_absent};
use crate::admission::pod::{self, known_text};
use crate::admission::{Finding, Rule, UNKNOWN, World};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Str, Value, value};

/// Each is compared with a name that is missing, for a hint.
const MOST_TO_CHOOSE_FROM: usize = 100;
const TOKEN_FOLDER: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const TOKEN_PREFIX: &str = "kube-api-access-";
/// The server's last five letters are random. A rule can depend only on the form of the name, which this has.
const TOKEN_VOLUME: &str = "kube-api-access-xxxxx";

static TOKEN_SOURCE: LazyLock<Value> = LazyLock::new(|| {
    let namespace = value!({"apiVersion": "v1", "fieldPath": "metadata.namespace"});
    value!({"defaultMode": 420, "sources": [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": namespace}]}},
    ]})
});

pub(super) fn fill(world: &World, namespace: &str, spec: &mut Value, findings: &mut Vec<Finding>) {
    let name = name_account(spec);
    let kind = GroupKind::new("", "ServiceAccount");
    if let Some(account) = world.get(&kind, namespace, &name) {
        add_token(spec, &account.value["automountServiceAccountToken"]);
        check_secrets(account, spec, findings);
        let pull_secrets = &account.value["imagePullSecrets"];
        if lacks_pull_secrets(spec) && pull_secrets.is_set() {
            spec.set("imagePullSecrets", pull_secrets.clone());
        }
        return;
    }
    let is_ours = world.namespace(namespace).is_some();
    if name == "default" {
        add_token(spec, &Value::Null);
        // Whoever made the namespace may have given its account some.
        if !is_ours {
            set_unknown_if_absent(spec, "imagePullSecrets");
        }
        return;
    }
    add_token(spec, &UNKNOWN.into());
    set_unknown_if_absent(spec, "imagePullSecrets");
    let accounts = world.local.of_kind(&kind).iter().take(MOST_TO_CHOOSE_FROM);
    let mut others: Vec<&str> = accounts.map(|account| account.id.name.as_str()).collect();
    if name != UNKNOWN && (is_ours || !others.is_empty()) {
        others.push("default");
        let id = Id {
            of: kind,
            namespace: namespace.into(),
            name,
        };
        findings.push(missing(id, "serviceAccountName", others));
    }
}

/// Puts the name into both of its fields.
fn name_account(spec: &mut Value) -> Str {
    let written = [&spec["serviceAccountName"], &spec["serviceAccount"]].map(Value::text);
    let name = written.into_iter().find(|name| !name.is_empty());
    let name = Str::from(name.unwrap_or("default"));
    spec.set("serviceAccountName", name.clone());
    spec.set("serviceAccount", name.clone());
    name
}

fn lacks_pull_secrets(spec: &Value) -> bool {
    let own = &spec["imagePullSecrets"];
    own != UNKNOWN && own.items().is_empty()
}

/// The pod's own `automountServiceAccountToken` overrides its account's.
fn add_token(spec: &mut Value, of_account: &Value) {
    let of_pod = &spec["automountServiceAccountToken"];
    let choice = if of_pod.is_set() { of_pod } else { of_account };
    if *choice == Value::Bool(false) {
        return;
    }
    let is_certain = choice != UNKNOWN;
    let mut volume_names = spec["volumes"].items().iter().map(|one| one["name"].text());
    let existing = volume_names.find(|name| name.starts_with(TOKEN_PREFIX));
    let has_volume = existing.is_some();
    let mut mount = Value::from(UNKNOWN);
    if is_certain {
        mount.set("mountPath", TOKEN_FOLDER);
        mount.set("name", existing.unwrap_or(TOKEN_VOLUME));
        mount.set("readOnly", true);
    }
    if mount_in_containers(spec, &mount) == 0 || has_volume {
        return;
    }
    let mut volume = Value::from(UNKNOWN);
    if is_certain {
        volume.set("name", TOKEN_VOLUME);
        volume.set("projected", TOKEN_SOURCE.clone());
    }
    append(spec, "volumes", volume);
}

/// Gives the number of containers that had nothing in the token's folder.
fn mount_in_containers(spec: &mut Value, mount: &Value) -> usize {
    let mut mounted = 0;
    for list in ["initContainers", "containers"] {
        let Some(containers) = spec.get_mut(list) else {
            continue;
        };
        for container in containers.items_mut() {
            let mut mounts = container["volumeMounts"].items().iter();
            let is_taken = mounts.any(|other| other["mountPath"] == TOKEN_FOLDER);
            if !is_taken && container.as_map().is_some() {
                append(container, "volumeMounts", mount.clone());
                mounted += 1;
            }
        }
    }
    mounted
}

/// An account with this annotation allows only the Secrets that it lists.
fn check_secrets(account: &Object, spec: &Value, findings: &mut Vec<Finding>) {
    let flag = account.annotation("kubernetes.io/enforce-mountable-secrets");
    if !matches!(flag, "1" | "t" | "T" | "true" | "True" | "TRUE") {
        return;
    }
    let mut mounted = Vec::new();
    for volume in spec["volumes"].items() {
        mounted.push(volume.at("secret.secretName"));
    }
    for container in pod::containers(spec) {
        for variable in container["env"].items() {
            mounted.push(variable.at("valueFrom.secretKeyRef.name"));
        }
        for source in container["envFrom"].items() {
            mounted.push(source.at("secretRef.name"));
        }
    }
    findings.extend(first_unlisted(account, "secrets", spec, &mounted));
    let pull_secrets = spec["imagePullSecrets"].items();
    let pulling: Vec<&Value> = pull_secrets.iter().map(|one| &one["name"]).collect();
    findings.extend(first_unlisted(account, "imagePullSecrets", spec, &pulling));
}

fn first_unlisted(account: &Object, list: &str, spec: &Value, used: &[&Value]) -> Option<Finding> {
    let listed = &account.value[list];
    if pod::holds_unknown(listed) {
        return None;
    }
    let allowed: HashSet<&str> = listed
        .items()
        .iter()
        .map(|one| one["name"].text())
        .collect();
    let is_unlisted =
        |field: &&&Value| known_text(field).is_some_and(|name| !allowed.contains(name));
    let field = used.iter().find(is_unlisted)?;
    let message = format!(
        "ServiceAccount {} allows only the Secrets that it lists, and `{}` is not in its `{list}`",
        account.id.name,
        field.text(),
    );
    let problem = Problem::new(Code::Policy, message)
        .field(FieldPath::from("spec").join(&spec.path_of(field)?))
        .hint("list it there, or remove the annotation `kubernetes.io/enforce-mountable-secrets`");
    Some(Finding::refused(problem, Rule::new(&account.id, list)))
}
