//! Hosts that are claimed twice, and names that lead nowhere. These are warnings, as the rest may well be in the cluster.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use crate::object::Object;
use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::rendered::{Cluster, Fact, Family, Origin, Referent, Rendered, facts};
use crate::text::Choices;
use crate::value::{Str, Value};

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
        let earlier = hosts.entry(host).or_insert_with(|| Vec::with_capacity(1));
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
        None => format!("a static manifest in `{}`", rival.folder.top),
    };
    Problem::new(
        Code::DuplicateHost,
        format!("the host `{host}` is claimed twice"),
    )
    .hint("the ingress controller will serve only one of them, or neither")
    .with_note(format!("the other claim comes from {rival}"))
}

/// The objects of one kind in one namespace.
#[derive(Default)]
struct Existing<'a> {
    ports_by_name: HashMap<&'a str, &'a [Str]>,
    /// Sorted.
    families: Vec<usize>,
    /// Made when a name is not found.
    names: OnceCell<Choices<'a>>,
}

impl<'a> Existing<'a> {
    fn names(&self) -> &Choices<'a> {
        self.names
            .get_or_init(|| Choices::new(self.ports_by_name.keys().copied().collect()))
    }
}

/// By kind and namespace.
fn existing(rendered: &Rendered) -> HashMap<(Referent, &str), Existing<'_>> {
    let mut existing: HashMap<(Referent, &str), Existing> = HashMap::new();
    for (family, fact) in all_facts(rendered) {
        if let Fact::Is {
            kind,
            namespace,
            name,
            ports,
        } = fact
        {
            let known = existing.entry((*kind, namespace)).or_default();
            known.ports_by_name.insert(name, ports);
            known.families.push(family);
        }
    }
    existing
}

fn missing_references(rendered: &Rendered) -> Vec<Finding<'_>> {
    let existing = existing(rendered);
    let mut external_by_family = HashMap::new();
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
        if let Some(ports) = known.ports_by_name.get(name.as_str()) {
            if let Some(warning) = missing_port(name, port, ports) {
                found.push(Finding {
                    family,
                    fact,
                    warning,
                });
            }
            continue;
        }
        let external = external_by_family
            .entry(family)
            .or_insert_with(|| external_names(&rendered.families[family]));
        if placeholder::is_in_text(name) || external.contains(name) {
            continue;
        }
        // Otherwise, nothing suggests that it was meant to be in this repository.
        let has_sibling = known.families.binary_search(&family).is_ok();
        if has_sibling || known.names().nearest(name).is_some() {
            let kind = kind.name();
            let message = if namespace.is_empty() {
                format!("there is no {kind} `{name}` in this repository")
            } else {
                format!("`{namespace}` has no {kind} `{name}` in this repository")
            };
            let warning =
                Problem::new(Code::MissingReference, message).choose_among(name, known.names());
            found.push(Finding {
                family,
                fact,
                warning,
            });
        }
    }
    found
}

/// The names of the parent's mounts that say `external: true`, as a built-in kind's can.
fn external_names(family: &Family) -> HashSet<Str> {
    let mut names = HashSet::new();
    if let Origin::Parent(parent) = &family.origin {
        parent.object.value["spec"].find(&mut |mount| {
            if mount["external"].is_true() {
                names.insert(mount["name"].text().into());
            }
            false
        });
    }
    names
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
    let mut statements: HashMap<Fact, Statement> = HashMap::new();
    for object in &objects {
        facts(object, &mut |fact, field| {
            statements
                .entry(fact)
                .or_insert(Statement { object, field });
        });
    }
    let mut problems = Vec::new();
    for finding in findings {
        if let Some(Statement { object, field }) = statements.get(finding.fact)
            && let Some(path) = object.value.path_of(field)
        {
            let warning = finding.warning.clone().field(path);
            problems.extend(family.origin.warn(&cluster.levels, object, warning));
        }
    }
    problems
}

/// Where a fact is stated.
struct Statement<'a> {
    object: &'a Object,
    field: &'a Value,
}
