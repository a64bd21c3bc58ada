//! What shows only across objects. These are warnings, as the rest may well exist in the cluster.

use std::collections::{BTreeSet, HashMap};

use super::server::containers;
use crate::object::{Id, Object};
use crate::problem::{Code, Problem};
use crate::text::nearest;
use crate::value::{FieldPath, Str, Value};

/// The little that is kept of an object, so that a whole fleet's can be held at once.
#[derive(Clone, PartialEq)]
pub struct Fact {
    pub role: Role,
    /// A host, or `namespace/name`.
    pub name: Str,
    /// Ports with a space around each; for a host, its class and path.
    pub detail: Str,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Serves,
    /// One HTTPProxy serves all of a host.
    ServesAlone,
    Is(Target),
    Needs(Target),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Service,
    PersistentVolumeClaim,
}

/// Calls `found` with each of an object's facts, and the field that states it.
pub fn facts<'v>(object: &'v Object, found: &mut impl FnMut(Fact, &'v Value)) {
    let (id, spec) = (&object.id, &object.value["spec"]);
    let word = |value: &Value| {
        value.as_str().map_or_else(
            || {
                value
                    .as_int()
                    .map(|number| number.to_string())
                    .unwrap_or_default()
            },
            String::from,
        )
    };
    let mut named = |role, name: &'v Value, detail: String| {
        let is_host = matches!(role, Role::Serves | Role::ServesAlone);
        if let Some(text) = name.as_str().filter(|text| !text.is_empty()) {
            found(
                Fact {
                    role,
                    name: if is_host {
                        text.into()
                    } else {
                        [&id.namespace, "/", text].concat().into()
                    },
                    detail: detail.into(),
                },
                name,
            );
        }
    };
    let own_name = &object.value["metadata"]["name"];
    match (id.of.group.as_str(), id.of.kind.as_str()) {
        ("", "Service") => {
            let ports: String = spec["ports"]
                .items()
                .iter()
                .map(|port| format!(" {} {} ", word(&port["port"]), port["name"].text()))
                .collect();
            named(
                Role::Is(Target::Service),
                own_name,
                if spec["type"] == "ExternalName" {
                    String::new()
                } else {
                    ports
                },
            );
        }
        ("", "PersistentVolumeClaim") => named(
            Role::Is(Target::PersistentVolumeClaim),
            own_name,
            String::new(),
        ),
        ("networking.k8s.io", "Ingress") => {
            let class = spec["ingressClassName"]
                .as_str()
                .unwrap_or(object.annotation("kubernetes.io/ingress.class"));
            let paths = || {
                spec["rules"].items().iter().flat_map(|rule| {
                    rule["http"]["paths"]
                        .items()
                        .iter()
                        .map(move |path| (rule, path))
                })
            };
            // A canary is meant to share its host.
            for (rule, path) in paths()
                .filter(|_| object.annotation("nginx.ingress.kubernetes.io/canary") != "true")
            {
                named(
                    Role::Serves,
                    &rule["host"],
                    format!("{class} {}", path["path"].as_str().unwrap_or("/")),
                );
            }
            for service in paths()
                .map(|(_, path)| &path["backend"]["service"])
                .chain([&spec["defaultBackend"]["service"]])
            {
                named(
                    Role::Needs(Target::Service),
                    &service["name"],
                    word(
                        service["port"]
                            .get("number")
                            .unwrap_or(&service["port"]["name"]),
                    ),
                );
            }
        }
        ("projectcontour.io", "HTTPProxy") => {
            named(
                Role::ServesAlone,
                &spec["virtualhost"]["fqdn"],
                format!("{} ", spec["ingressClassName"].text()),
            );
            for service in spec["routes"]
                .items()
                .iter()
                .chain([&spec["tcpproxy"]])
                .flat_map(|route| route["services"].items())
            {
                named(
                    Role::Needs(Target::Service),
                    &service["name"],
                    word(&service["port"]),
                );
            }
        }
        ("gateway.networking.k8s.io", "HTTPRoute") => {
            let backends = spec["rules"]
                .items()
                .iter()
                .flat_map(|rule| rule["backendRefs"].items());
            for backend in backends.filter(|backend| {
                backend["kind"]
                    .as_str()
                    .is_none_or(|kind| kind == "Service")
                    && backend["namespace"].is_null()
            }) {
                named(
                    Role::Needs(Target::Service),
                    &backend["name"],
                    word(&backend["port"]),
                );
            }
        }
        ("" | "apps" | "batch" | "argoproj.io", _) => {
            for volume in pod_spec(spec)["volumes"].items() {
                named(
                    Role::Needs(Target::PersistentVolumeClaim),
                    &volume["persistentVolumeClaim"]["claimName"],
                    String::new(),
                );
            }
        }
        _ => {}
    }
}

fn pod_spec(spec: &Value) -> &Value {
    [
        spec.at("template.spec"),
        spec.at("jobTemplate.spec.template.spec"),
    ]
    .into_iter()
    .find(|pod| pod.is_set())
    .unwrap_or(spec)
}

/// A fact that does not fit the others, with the index of its folder. The problem has no field yet.
pub struct Misfit<'a> {
    pub folder: usize,
    pub fact: &'a Fact,
    pub problem: Problem,
    /// The folder that claims the same host.
    pub rival: Option<usize>,
}

/// Takes the facts of each folder. An object's siblings are those in its own folder.
pub fn misfits<'a>(folders: &[&'a [Fact]]) -> Vec<Misfit<'a>> {
    let all = || {
        folders
            .iter()
            .enumerate()
            .flat_map(|(folder, facts)| facts.iter().map(move |fact| (folder, fact)))
    };
    let mut hosts: HashMap<&str, Vec<(usize, &Fact)>> = HashMap::new();
    let mut existing: HashMap<_, HashMap<&str, (usize, &Fact)>> = HashMap::new();
    let (mut misfits, parts) = (Vec::new(), |fact: &'a Fact| {
        fact.name.split_once('/').unwrap_or_default()
    });
    for (folder, fact) in all() {
        if let Role::Is(target) = fact.role {
            existing
                .entry((target, parts(fact).0))
                .or_default()
                .insert(parts(fact).1, (folder, fact));
        } else if let Role::Serves | Role::ServesAlone = fact.role {
            let class = |fact: &'a Fact| fact.detail.split(' ').next().unwrap_or_default();
            let clashes = |other: &'a Fact| {
                other.detail == fact.detail
                    || ([other.role, fact.role].contains(&Role::ServesAlone)
                        && class(other) == class(fact))
            };
            let earlier = hosts.entry(&fact.name).or_default();
            if let Some((rival, _)) = earlier.iter().take(100).find(|(_, other)| clashes(other)) {
                let problem = Problem::new(
                    Code::DuplicateHost,
                    format!("the host `{}` is claimed twice", fact.name),
                );
                misfits.push(Misfit {
                    folder,
                    fact,
                    problem: problem
                        .hint("the ingress controller will serve only one of them, or neither"),
                    rival: Some(*rival),
                });
            }
            earlier.push((folder, fact));
        }
    }
    for (folder, fact) in all() {
        let (Role::Needs(target), (namespace, name)) = (fact.role, parts(fact)) else {
            continue;
        };
        let Some(known) = existing.get(&(target, namespace)) else {
            continue;
        };
        let problem = match known.get(name) {
            Some((_, found))
                if found.detail.is_empty()
                    || fact.detail.is_empty()
                    || found.detail.contains(&format!(" {} ", fact.detail)) =>
            {
                continue;
            }
            Some((_, found)) => Problem::new(
                Code::MissingReference,
                format!("the Service `{name}` has no port `{}`", fact.detail),
            )
            .choose_from(&fact.detail, found.detail.split_whitespace()),
            None if known.values().any(|(other, _)| *other == folder)
                || nearest(name, known.keys().copied()).is_some() =>
            {
                let names: BTreeSet<&str> = known.keys().copied().collect();
                Problem::new(
                    Code::MissingReference,
                    format!("`{namespace}` has no {target:?} `{name}` in this repository"),
                )
                .choose_from(name, names)
            }
            None => continue,
        };
        misfits.push(Misfit {
            folder,
            fact,
            problem,
            rival: None,
        });
    }
    misfits
}

/// The last of some objects that states a fact, and the field.
pub fn origin<'o>(objects: &'o [Object], fact: &Fact) -> Option<(&'o Object, FieldPath)> {
    objects.iter().rev().find_map(|object| {
        let mut field = None;
        facts(object, &mut |other, value| {
            field = field.or((other == *fact).then_some(value))
        });
        Some((object, object.value.path_of(field?)?))
    })
}

/// Services whose `targetPort` names a port that none of the pods which they select among their siblings has.
pub fn unknown_target_ports<'o>(siblings: &[&'o Object]) -> Vec<(&'o Object, Problem)> {
    let pods = |id: &'o Id| {
        siblings
            .iter()
            .filter(move |object| object.id.namespace == id.namespace)
            .map(|object| {
                object.value["spec"]
                    .get("template")
                    .unwrap_or(&object.value)
            })
    };
    let mut found = Vec::new();
    for service in siblings.iter().filter(|object| object.id.of.is("Service")) {
        let (spec, wanted) = (
            &service.value["spec"],
            service.value["spec"]["selector"].entries(),
        );
        for (index, name) in spec["ports"]
            .items()
            .iter()
            .enumerate()
            .filter_map(|(index, port)| Some((index, port["targetPort"].as_str()?)))
        {
            let is_selected = |pod: &&Value| {
                !wanted.is_empty()
                    && wanted
                        .iter()
                        .all(|(key, value)| pod["metadata"]["labels"][key] == *value)
            };
            let running: Vec<&Value> = pods(&service.id)
                .filter(is_selected)
                .flat_map(|pod| containers(&pod["spec"]))
                .collect();
            let names: BTreeSet<&str> = running
                .iter()
                .flat_map(|container| container["ports"].items())
                .filter_map(|port| port["name"].as_str())
                .collect();
            if !running.is_empty() && !name.is_empty() && !names.contains(name) {
                let problem = Problem::new(
                    Code::MissingReference,
                    format!("the pods that this Service selects have no port `{name}`"),
                );
                found.push((
                    *service,
                    problem
                        .field(format!("spec.ports[{index}].targetPort"))
                        .choose_from(name, names),
                ));
            }
        }
    }
    found
}
