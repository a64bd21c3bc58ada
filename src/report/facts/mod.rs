//! What a reviewer must know of one object, in a few phrases. They go by the object's kind, whatever made it.

mod cloud;
pub mod crd_versions;
mod exposure;
mod network;
mod pods;
mod rbac;
mod settings;
mod storage;

pub use pods::{images_in, may_give_privilege};

use crate::object::GroupKind;
use crate::secrets::Encryption;
use crate::stakes;
use crate::text::listing;
use crate::value::Value;

/// How many of a ConfigMap's or a Secret's keys are named.
const MOST_KEYS: usize = 5;
const POD_SECURITY: &str = "pod-security.kubernetes.io/enforce";

/// A phrase that follows an object's name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Fact {
    pub text: String,
    /// The text without what each team may be expected to choose for itself, such as a user's name. Among very many
    /// facts of one shape, one may stand for the rest.
    pub shape: String,
    /// Whether it gives so much that no summary may leave it out.
    pub is_broad: bool,
}

impl Fact {
    fn new(text: impl Into<String>) -> Fact {
        let text = text.into();
        Fact::shaped(text.clone(), text)
    }

    fn shaped(text: impl Into<String>, shape: impl Into<String>) -> Fact {
        Fact {
            text: text.into(),
            shape: shape.into(),
            is_broad: false,
        }
    }

    /// Amounts have one shape if they have as many digits and the same unit.
    fn of_amounts(text: String) -> Fact {
        let shape = without_digits(&text);
        Fact::shaped(text, shape)
    }

    fn broad(text: impl Into<String>) -> Fact {
        Fact {
            is_broad: true,
            ..Fact::new(format!("{} (broad)", text.into()))
        }
    }

    fn broad_if(is_broad: bool, text: String) -> Fact {
        if is_broad {
            Fact::broad(text)
        } else {
            Fact::new(text)
        }
    }
}

/// `object` must have been masked.
pub fn of(kind: &GroupKind, object: &Value) -> Vec<Fact> {
    let mut facts = of_kind(kind, object);
    facts.extend(Encryption::of(object).phrases().into_iter().map(Fact::new));
    facts
}

fn of_kind(kind: &GroupKind, object: &Value) -> Vec<Fact> {
    let spec = &object["spec"];
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("rbac.authorization.k8s.io", "Role" | "ClusterRole") => rbac::of_role(object),
        ("rbac.authorization.k8s.io", _) => rbac::of_binding(object),
        ("", "ServiceAccount") => cloud::of_service_account(object),
        ("", "Namespace") => of_namespace(object),
        ("", "ResourceQuota") => of_quota(spec),
        ("", "ConfigMap") if object["metadata"]["name"] == "aws-auth" => settings::all(object),
        ("", "ConfigMap" | "Secret") => of_keys(object),
        ("", "Service") => exposure::of_service(spec),
        ("", "PersistentVolume") => vec![storage::of_volume(spec)],
        ("", "PersistentVolumeClaim") => vec![storage::of_claim(spec)],
        ("", "Pod" | "ReplicationController") | ("apps" | "batch", _) => pods::of(spec),
        ("", "PodTemplate") => pods::of(&object["template"]),
        ("argoproj.io", "Workflow" | "CronWorkflow" | "WorkflowTemplate") => pods::of(spec),
        ("networking.k8s.io", "NetworkPolicy") => network::of_policy(spec),
        ("networking.k8s.io", "Ingress") => exposure::of_ingress(object),
        ("admissionregistration.k8s.io", _) if object["webhooks"].is_set() => {
            rbac::of_webhooks(object)
        }
        ("apiextensions.k8s.io", _) => crd_versions::of(spec),
        _ if stakes::rights(kind).is_some() => settings::all(object),
        _ if exposure::is_route(kind) => exposure::of_route(spec),
        _ if reaches_further(kind) => of_far_reaching_kind(object),
        _ => of_other_kind(object),
    }
}

/// The kinds that bring in objects or secrets from elsewhere, or take others' requests. Any field may say from where.
fn reaches_further(kind: &GroupKind) -> bool {
    match kind.group.as_str() {
        "argoproj.io" => kind.kind.starts_with("Application"),
        "gateway.networking.k8s.io" => kind.kind == "ReferenceGrant",
        "networking.istio.io" => kind.kind == "EnvoyFilter",
        "apiregistration.k8s.io" | "external-secrets.io" | "secrets-store.csi.x-k8s.io" => true,
        group => group.ends_with(".toolkit.fluxcd.io"),
    }
}

fn of_far_reaching_kind(object: &Value) -> Vec<Fact> {
    let mut without_values = object.clone();
    // A release's values may take pages.
    if let Some(spec) = without_values.get_mut("spec")
        && spec["values"].is_set()
    {
        spec.set("values", "…");
    }
    let mut facts = settings::all(&without_values);
    facts.extend(pods::of(&object["spec"]));
    facts.extend(cloud::of_policies_in(object.at("spec.values")));
    facts
}

/// An operator's kind may hold pods, a cloud's policy or whole objects.
fn of_other_kind(object: &Value) -> Vec<Fact> {
    let mut facts = settings::first_few(object);
    facts.extend(pods::of(&object["spec"]));
    facts.extend(cloud::of_policies_in(&object["spec"]));
    facts.extend(of_rbac_in(&object["spec"]));
    for (key, value) in object["metadata"]["annotations"].entries() {
        if key.ends_with(".kubernetes.io/is-default-class") && value == "true" {
            facts.push(Fact::new("the cluster's default"));
        }
    }
    facts
}

/// The roles and bindings that an operator is to make, as Crossplane's `Object` has them.
fn of_rbac_in(tree: &Value) -> Vec<Fact> {
    let mut facts = Vec::new();
    for item in tree.items() {
        facts.extend(of_rbac_in(item));
    }
    for (_, value) in tree.entries() {
        facts.extend(of_rbac_in(value));
    }
    if tree["apiVersion"]
        .text()
        .starts_with("rbac.authorization.k8s.io/")
    {
        if tree["roleRef"].is_set() {
            facts.extend(rbac::of_binding(tree));
        } else {
            facts.extend(rbac::of_role(tree));
        }
    }
    facts
}

fn of_namespace(object: &Value) -> Vec<Fact> {
    let metadata = &object["metadata"];
    let mut facts = vec![match metadata["labels"][POD_SECURITY].as_str() {
        Some(level) => Fact::broad_if(level == "privileged", format!("Pod Security {level}")),
        None => Fact::new("no Pod Security level"),
    }];
    for key in stakes::NAMESPACE_SWITCHES {
        for holder in ["labels", "annotations"] {
            if let Some(value) = metadata[holder][key].as_str() {
                facts.push(Fact::new(format!("{key}={value}")));
            }
        }
    }
    facts
}

fn of_quota(spec: &Value) -> Vec<Fact> {
    let mut limits = Vec::new();
    for (resource, amount) in spec["hard"].entries() {
        limits.push(format!("{resource} {}", plain(amount)));
    }
    if limits.is_empty() {
        return vec![Fact::new("no limits")];
    }
    vec![Fact::of_amounts(limits.join(", "))]
}

fn of_keys(object: &Value) -> Vec<Fact> {
    let mut facts = Vec::new();
    if object["type"] == "kubernetes.io/service-account-token" {
        let account = &object["metadata"]["annotations"]["kubernetes.io/service-account.name"];
        let text = format!("a lasting token of ServiceAccount {}", account.text());
        facts.push(Fact::new(text));
    }
    let mut keys = Vec::new();
    for field in ["data", "stringData", "binaryData"] {
        for (key, _) in object[field].entries() {
            keys.push(key.to_string());
        }
    }
    if !keys.is_empty() {
        let text = format!("holds {}", listing(keys.into_iter(), MOST_KEYS));
        facts.push(Fact::shaped(text, "holds"));
    }
    facts
}

/// A value on one line, without quotes.
fn plain(value: &Value) -> String {
    match value {
        Value::Str(text) if text.contains('\n') => {
            text.split_whitespace().collect::<Vec<_>>().join(" ")
        }
        Value::Str(text) => text.to_string(),
        Value::List(items) => {
            let items: Vec<String> = items.iter().map(plain).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Map(map) => {
            let mut entries = Vec::new();
            for (key, value) in map.iter() {
                entries.push(format!("{key}: {}", plain(value)));
            }
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}

/// The items of a list, or a lone value.
fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::List(items) => items.iter().map(plain).collect(),
        one => vec![plain(one)],
    }
}

fn without_digits(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "#")
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// Visits each key of each mapping in a tree, with its value.
fn walk<'v>(tree: &'v Value, visit: &mut impl FnMut(&'v str, &'v Value)) {
    for item in tree.items() {
        walk(item, visit);
    }
    for (key, value) in tree.entries() {
        visit(key, value);
        walk(value, visit);
    }
}
