//! The kinds that a cluster serves.

use std::collections::BTreeMap;

use crate::object::{GroupKind, Id, split_api_version};
use crate::value::Str;

pub struct Resources {
    served: BTreeMap<GroupKind, Resource>,
    /// kubectl's words on the API groups whose kinds the server could not tell.
    stale: String,
}

/// A kind in one version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    pub of: GroupKind,
    pub version: Str,
    pub plural: Str,
    pub is_namespaced: bool,
}

impl Resources {
    /// Reads what `kubectl api-resources --no-headers` prints: each kind in the version that the server prefers.
    pub fn parse(table: &str) -> Resources {
        let mut resources = BTreeMap::new();
        for line in table.lines() {
            // Only some have short names.
            let words: Vec<&str> = line.split_whitespace().collect();
            let [
                plural,
                ..,
                api_version,
                namespaced @ ("true" | "false"),
                kind,
            ] = words[..]
            else {
                continue;
            };
            let (group, version) = split_api_version(api_version);
            let resource = Resource {
                of: GroupKind::new(group, kind),
                version: version.into(),
                plural: plural.into(),
                is_namespaced: namespaced == "true",
            };
            resources.entry(resource.of.clone()).or_insert(resource);
        }
        Resources {
            served: resources,
            stale: String::new(),
        }
    }

    pub fn set_stale(&mut self, words: &str) {
        self.stale = words.trim_start_matches([':', ' ']).into();
    }

    /// kubectl's words, if the server could not tell the kinds of some groups.
    pub(super) fn stale(&self) -> Option<&str> {
        (!self.stale.is_empty()).then_some(&self.stale)
    }

    /// kubectl's words, if the cluster may serve a kind although it is not listed. They may have been cut short.
    pub(super) fn doubt_on(&self, of: &GroupKind) -> Option<&str> {
        let is_in_doubt = self.get(of).is_none() && self.may_be_stale(&of.group);
        is_in_doubt.then_some(&self.stale)
    }

    /// The same for a group of which no kind is listed.
    pub(super) fn doubt_on_group(&self, group: &str) -> Option<&str> {
        let is_listed = self.served.keys().any(|of| of.group == group);
        (!is_listed && self.may_be_stale(group)).then_some(&self.stale)
    }

    fn may_be_stale(&self, group: &str) -> bool {
        let is_named = format!(" {}", self.stale).contains(&format!(" {group}/"));
        is_named || self.stale.ends_with('…')
    }

    pub fn is_empty(&self) -> bool {
        self.served.is_empty()
    }

    pub(super) fn get(&self, of: &GroupKind) -> Option<&Resource> {
        self.served.get(of)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Resource> {
        self.served.values()
    }

    /// The identity that an object has in the cluster. Without a CRD, beget has only guessed its scope.
    pub(super) fn place(&self, id: &Id) -> Id {
        match self.get(&id.of) {
            Some(resource) if !resource.is_namespaced => id.in_namespace(""),
            Some(_) if id.namespace.is_empty() => id.in_namespace("default"),
            _ => id.clone(),
        }
    }
}

impl Resource {
    /// As RBAC and kubectl name it: `deployments.apps`.
    pub fn name(&self) -> String {
        if self.of.group.is_empty() {
            return self.plural.to_string();
        }
        format!("{}.{}", self.plural, self.of.group)
    }
}
