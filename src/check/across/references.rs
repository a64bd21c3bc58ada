//! Hosts that are claimed twice, and names that lead nowhere. These are warnings, as the rest may well be in the cluster.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use crate::object::Object;
use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::rendered::{Cluster, Fact, Family, Origin, Referent, Rendered, facts};
use crate::text::nearest;
use crate::value::{FieldPath, Str, Value};

/// More claims on one host than this are compared only with the first ones.
const MOST_RIVALS: usize = 100;

/// A warning that has no object and no field yet.
struct Finding<'a> {
    family: usize,
    fact: &'a Fact,
    warning: Problem,
}

pub fn references(rendered: &Rendered, cluster: &Cluster) -> Vec<Problem> {
    let mut found = duplicate_hosts(rendered);
    found.extend(missing_references(rendered));
    found.sort_by_key(|finding| finding.family);
    found
        .par_chunk_by(|one, other| one.family == other.family)
        .flat_map_iter(|findings| place(&rendered.families[findings[0].family], findings, cluster))
        .collect()
}

/// Each fact with the index of its family.
fn all_facts(rendered: &Rendered) -> impl Iterator<Item = (usize, &Fact)> {
    let families = rendered.families.iter().enumerate();
    families.flat_map(|(index, family)| family.summary.facts.iter().map(move |fact| (index, fact)))
}

struct Route<'a> {
    family: usize,
    ingress_class: &'a str,
    path: Option<&'a str>,
}

impl Route<'_> {
    fn clashes_with(&self, other: &Route) -> bool {
        let overlaps = self.path.is_none() || other.path.is_none() || self.path == other.path;
        self.ingress_class == other.ingress_class && overlaps
    }
}

fn duplicate_hosts(rendered: &Rendered) -> Vec<Finding<'_>> {
    let mut hosts: HashMap<&str, Vec<Route>> = HashMap::new();
    let mut found = Vec::new();
    for (family, fact) in all_facts(rendered) {
        let Fact::Serves {
            host,
            ingress_class,
            path,
        } = fact
        else {
            continue;
        };
        let route = Route {
            family,
            ingress_class,
            path: path.as_deref(),
        };
        let earlier = hosts.entry(host).or_default();
        if let Some(rival) = earlier
            .iter()
            .take(MOST_RIVALS)
            .find(|other| other.clashes_with(&route))
        {
            let warning = duplicate_host(host, &rendered.families[rival.family]);
            found.push(Finding {
                family,
                fact,
                warning,
            });
        }
        earlier.push(route);
    }
    found
}

fn duplicate_host(host: &str, rival: &Family) -> Problem {
    let rival = match &rival.parent {
        Some(parent) => parent.as_parent(),
        None => format!("a plain object in `{}`", rival.folder.top),
    };
    Problem::new(
        Code::DuplicateHost,
        format!("the host `{host}` is claimed twice"),
    )
    .hint("the ingress controller will serve only one of them, or neither")
    .with_note(format!("the other claim comes from {rival}"))
}

struct Existing<'a> {
    family: usize,
    ports: &'a [Str],
}

fn missing_references(rendered: &Rendered) -> Vec<Finding<'_>> {
    // By kind and namespace, and then by name.
    let mut existing: HashMap<(Referent, &str), BTreeMap<&str, Existing>> = HashMap::new();
    for (family, fact) in all_facts(rendered) {
        if let Fact::Is {
            kind,
            namespace,
            name,
            ports,
        } = fact
        {
            existing
                .entry((*kind, namespace))
                .or_default()
                .insert(name, Existing { family, ports });
        }
    }
    let mut found = Vec::new();
    for (family, fact) in all_facts(rendered) {
        let Fact::Needs {
            kind,
            namespace,
            name,
            port,
        } = fact
        else {
            continue;
        };
        let Some(known) = existing.get(&(*kind, namespace)) else {
            continue;
        };
        if let Some(target) = known.get(name.as_str()) {
            if let Some(warning) = missing_port(name, port, target.ports) {
                found.push(Finding {
                    family,
                    fact,
                    warning,
                });
            }
            continue;
        }
        if placeholder::is_in_text(name) || is_external(&rendered.families[family], name) {
            continue;
        }
        // Otherwise, nothing suggests that it was meant to be in this repository.
        let has_sibling = known.values().any(|other| other.family == family);
        if has_sibling || nearest(name, known.keys().copied()).is_some() {
            let kind = kind.name();
            let message = if namespace.is_empty() {
                format!("there is no {kind} `{name}` in this repository")
            } else {
                format!("`{namespace}` has no {kind} `{name}` in this repository")
            };
            let warning = Problem::new(Code::MissingReference, message)
                .choose_from(name, known.keys().copied());
            found.push(Finding {
                family,
                fact,
                warning,
            });
        }
    }
    found
}

/// Whether the parent's mount of this name says `external: true`, as a built-in kind's can.
fn is_external(family: &Family, name: &str) -> bool {
    let Origin::Parent(parent) = &family.origin else {
        return false;
    };
    let mut says_so = |mount: &Value| mount["name"] == name && mount["external"].is_true();
    parent.object.value["spec"].find(&mut says_so).is_some()
}

fn missing_port(service: &str, port: &Str, ports: &[Str]) -> Option<Problem> {
    if port.is_empty() || ports.is_empty() || ports.contains(port) {
        return None;
    }
    if placeholder::is_in_text(port) || ports.iter().any(|one| placeholder::is_in_text(one)) {
        return None;
    }
    let message = format!("the Service `{service}` has no port `{port}`");
    Some(
        Problem::new(Code::MissingReference, message)
            .choose_from(port, ports.iter().map(Str::as_str)),
    )
}

fn place(family: &Family, findings: &[Finding], cluster: &Cluster) -> Vec<Problem> {
    let mut objects = match family.objects(cluster) {
        Ok(objects) => objects,
        Err(problem) => return vec![problem],
    };
    // Of two objects that claim one host, the later is at fault.
    objects.sort_by(|one, other| other.id.cmp(&one.id));
    let mut problems = Vec::new();
    for finding in findings {
        for object in &objects {
            if let Some(field) = field_that_states(object, finding.fact) {
                let warning = finding.warning.clone().field(field);
                problems.extend(family.origin.warn(&cluster.levels, object, warning));
                break;
            }
        }
    }
    problems
}

fn field_that_states(object: &Object, wanted: &Fact) -> Option<FieldPath> {
    let mut first = None;
    facts(object, &mut |fact, field| {
        if first.is_none() && fact == *wanted {
            first = Some(field);
        }
    });
    object.value.path_of(first?)
}
