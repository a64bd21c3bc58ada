//! Which requests a policy, a binding or a webhook is for.

use super::doubt::{Answer, Doubt};
use super::labels::Selector;
use super::subject::Subject;
use crate::admission::UNKNOWN;
use crate::object::GroupKind;
use crate::schema::Catalog;
use crate::value::{Str, Value};

/// A kind, by the names that rules have for it.
#[derive(Clone)]
pub struct Resource {
    pub kind: GroupKind,
    pub plural: Str,
    /// The served ones. None are known of a kind without a CRD, whose plural is a guess.
    pub versions: Vec<Str>,
}

/// A policy's `matchConstraints`, a binding's `matchResources`, or the same fields of a webhook.
pub struct Criteria {
    /// Where there are none, every resource matches.
    rules: Vec<ResourceRule>,
    excluded: Vec<ResourceRule>,
    pub namespaces: Selector,
    objects: Selector,
    policy: MatchPolicy,
}

pub struct Match<'a> {
    pub answer: Answer,
    /// The server converts the object to this version, if it is not the request's.
    pub version: &'a str,
}

#[derive(PartialEq)]
enum MatchPolicy {
    Exact,
    Equivalent,
}

struct ResourceRule {
    operations: Names,
    groups: Names,
    versions: Names,
    /// Without those that are only for a subresource.
    resources: Names,
    scope: Str,
    /// Where there are none, every name matches.
    names: Vec<Str>,
}

/// A list in which `*` stands for all.
struct Names(Vec<Str>);

impl Resource {
    pub fn of(catalog: &Catalog, kind: &GroupKind) -> Resource {
        Resource {
            kind: kind.clone(),
            plural: catalog.plural(kind).into(),
            versions: catalog.versions(kind).into_iter().map(Str::from).collect(),
        }
    }

    pub fn is_guessed(&self) -> bool {
        self.versions.is_empty()
    }

    fn unsure(&self) -> Answer {
        Answer::Maybe(Doubt::NoCrd(self.kind.kind.clone()))
    }

    /// Whether a name looks like an irregular plural of the kind, as `redis` and `indices` do.
    fn resembles(&self, plural: &str) -> bool {
        let kind = self.kind.kind.to_ascii_lowercase();
        let stem = kind.get(..kind.len().saturating_sub(2)).unwrap_or(&kind);
        plural.starts_with(stem) && plural.len() <= kind.len() + 3
    }
}

impl Criteria {
    pub fn new(criteria: &Value) -> Criteria {
        Criteria::with_rules(criteria, &criteria["resourceRules"])
    }

    pub fn with_rules(criteria: &Value, rules: &Value) -> Criteria {
        let read = |rules: &Value| rules.items().iter().map(ResourceRule::new).collect();
        Criteria {
            rules: read(rules),
            excluded: read(&criteria["excludeResourceRules"]),
            namespaces: Selector::new(&criteria["namespaceSelector"]),
            objects: Selector::new(&criteria["objectSelector"]),
            policy: match criteria["matchPolicy"].text() {
                "Exact" => MatchPolicy::Exact,
                _ => MatchPolicy::Equivalent,
            },
        }
    }

    pub fn has_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    /// False if no create or update of this kind matches.
    pub fn may_match(&self, resource: &Resource) -> bool {
        let is_for_it = |rule: &ResourceRule| {
            (rule.operations.has("CREATE") || rule.operations.has("UPDATE"))
                && !rule.names_resource(resource).is_no()
        };
        self.rules.is_empty() || self.rules.iter().any(is_for_it)
    }

    pub fn matches<'a>(&self, subject: &Subject<'a>) -> Match<'a> {
        let mut found = Match {
            answer: Answer::Yes,
            version: subject.version,
        };
        if self.has_rules() {
            found = self.first_match(&self.rules, subject);
        }
        if found.answer.is_no() {
            return found;
        }
        if !self.excluded.is_empty() {
            let is_excluded = self.first_match(&self.excluded, subject).answer;
            found.answer = found.answer.and(is_excluded.negated());
        }
        found.answer = found.answer.and(self.selects(subject));
        found
    }

    fn selects(&self, subject: &Subject) -> Answer {
        let request = subject.request;
        let mut answer = self.objects.selects(&request.object.value, request.sender);
        if let Some(old) = request.old
            && !answer.is_yes()
        {
            answer = answer.or(self.objects.selects(&old.value, request.sender));
        }
        if self.namespaces.is_empty() || subject.namespace_name.is_empty() {
            return answer;
        }
        let namespace = subject.namespace.map(|namespace| &namespace.value);
        let name = subject.namespace_name;
        answer.and(self.namespaces.selects_namespace(name, namespace))
    }

    /// A rule for the request's own version comes before one for another.
    fn first_match<'a>(&self, rules: &[ResourceRule], subject: &Subject<'a>) -> Match<'a> {
        let mut own = Answer::No;
        let mut other: Option<Match> = None;
        for rule in rules {
            let answer = rule.matches_in_some_version(subject);
            if rule.versions.has(subject.version) {
                own = own.or(answer);
            } else if self.policy == MatchPolicy::Equivalent && !answer.is_no() && other.is_none() {
                other = rule.in_other_version(subject, answer);
            }
        }
        match other {
            Some(other) if own.is_no() => other,
            _ => Match {
                answer: own,
                version: subject.version,
            },
        }
    }
}

impl ResourceRule {
    fn new(rule: &Value) -> ResourceRule {
        let mut resources = Vec::new();
        for entry in rule["resources"].items() {
            let text = entry.text();
            // `pods/*` takes in `pods` itself.
            if let (resource, "" | "*") = text.split_once('/').unwrap_or((text, "")) {
                resources.push(resource.into());
            }
        }
        ResourceRule {
            operations: Names(texts(&rule["operations"])),
            groups: Names(texts(&rule["apiGroups"])),
            versions: Names(texts(&rule["apiVersions"])),
            resources: Names(resources),
            scope: rule["scope"].as_str().unwrap_or("*").into(),
            names: texts(&rule["resourceNames"]),
        }
    }

    fn names_resource(&self, resource: &Resource) -> Answer {
        if !self.groups.has(&resource.kind.group) {
            return Answer::No;
        }
        if self.resources.has(&resource.plural) {
            return Answer::Yes;
        }
        let mut plurals = self.resources.0.iter();
        if resource.is_guessed() && plurals.any(|plural| resource.resembles(plural)) {
            return resource.unsure();
        }
        Answer::No
    }

    fn matches_in_some_version(&self, subject: &Subject) -> Answer {
        let object = subject.request.object;
        let scope = if object.id.namespace.is_empty() {
            "Cluster"
        } else {
            "Namespaced"
        };
        if !self.operations.has(subject.operation()) || (self.scope != "*" && self.scope != scope) {
            return Answer::No;
        }
        let answer = self.names_resource(subject.resource);
        if self.names.is_empty() {
            return answer;
        }
        answer.and(self.lists_name(&object.value["metadata"]))
    }

    fn lists_name(&self, metadata: &Value) -> Answer {
        let name = metadata["name"].text();
        if name != UNKNOWN {
            return Answer::from(self.names.iter().any(|listed| listed == name));
        }
        let start = metadata["generateName"].text();
        if start == UNKNOWN || self.names.iter().any(|listed| listed.starts_with(start)) {
            return Answer::Maybe(Doubt::UnknownMetadata);
        }
        Answer::No
    }

    fn in_other_version<'a>(&self, subject: &Subject<'a>, answer: Answer) -> Option<Match<'a>> {
        let resource = subject.resource;
        if resource.is_guessed() {
            return Some(Match {
                answer: resource.unsure(),
                version: subject.version,
            });
        }
        let mut served = resource.versions.iter();
        let version = served.find(|version| self.versions.has(version))?;
        Some(Match { answer, version })
    }
}

impl Names {
    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|listed| listed == name || listed == "*")
    }
}

fn texts(list: &Value) -> Vec<Str> {
    list.items().iter().map(|item| item.text().into()).collect()
}
