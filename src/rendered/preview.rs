//! What is known of a family that a controller makes in the cluster, and that beget only looks at.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Family;
use crate::applier::Manager;
use crate::input::Input;
use crate::object::Id;
use crate::problem::Problem;
use crate::schema::Crd;
use crate::value::Str;

/// All the previews of an environment.
#[derive(Default)]
pub struct Previews {
    /// Sorted by folder. A parent whose children are not known has none.
    pub families: Vec<Family>,
    /// Those of the output, and those among the previewed children.
    pub crds: Vec<Arc<Crd>>,
    pub parents: BTreeMap<Id, Looked>,
    /// The Secrets among the inputs, if logic has run that does not say which it reads.
    pub readable_secrets: Vec<Arc<Input>>,
    /// What the logic said, or what kept it from giving children.
    pub problems: Vec<Problem>,
    /// Only a `flux` environment has one.
    pub root: Option<Root>,
}

/// Where Flux begins.
#[derive(Clone)]
pub struct Root {
    /// The first Kustomization, which is among the parents.
    pub id: Id,
    /// The environment's folder, from the top of the repository.
    pub folder: String,
    /// What its `sourceRef` names.
    pub source: Id,
    /// `None` if it is an installer that makes that.
    pub declared_source: Option<Arc<Input>>,
}

/// How far beget got with one previewed parent.
pub struct Looked {
    pub preview: Arc<Preview>,
    /// Whether its children are known.
    pub is_seen: bool,
    /// A digest of the parent and of what its logic read.
    pub fingerprint: String,
    /// A digest of each other copy of it that is applied too and that differs. Those are not expanded.
    pub other_copies: Vec<String>,
    /// A problem for each of its fields that is not followed, whatever level that has.
    pub unfollowed: Vec<Problem>,
}

/// What only the logic of a HelmRelease knows of it.
#[derive(Clone, Default)]
pub struct ReleaseFacts {
    /// Its name, as Chart.yaml has it.
    pub chart: Str,
    pub version: Str,
    pub edition: Option<Edition>,
    /// A digest of those that are known.
    pub values: String,
    /// Empty if the chart has none.
    pub app_version: Str,
    /// Whether it is sure to have values that beget has not given the chart.
    pub lacks_values: bool,
    /// The same, or an optional file of values may exist in the cluster.
    pub may_lack_values: bool,
    pub upgrade: Upgrade,
}

/// What a chart does in an upgrade and not in the install that is previewed.
#[derive(Clone, Default)]
pub struct Upgrade {
    /// That may be only because `lookup` finds nothing.
    pub fails: bool,
    /// The names of the claims that it gives only in an install.
    pub dropped_claims: BTreeSet<String>,
}

/// A chart in Git that Flux packages again only when its label changes, whatever its files do.
#[derive(Clone)]
pub struct Edition {
    /// Its name and version, and all that the release says of it.
    pub label: String,
    /// A digest of its files.
    pub content: String,
}

pub struct Preview {
    /// The parent as the cluster has it, with the file that it is written in.
    pub parent: Arc<Input>,
    pub manager: Manager,
    /// The previewed parent that gives this one. `None` if it is in the output, or is where Flux starts.
    pub made_by: Option<Id>,
    /// The names of the CRDs in a chart's `crds/`, which are no part of the release.
    pub chart_crds: BTreeSet<Str>,
    /// The child that `install.createNamespace` makes, which is no part of the release either.
    pub created_namespace: Option<Id>,
    /// The Secrets that its logic read. Their values may be anywhere in the children.
    pub secrets: Vec<Arc<Input>>,
    pub read: Read,
    pub release: Option<ReleaseFacts>,
}

/// What a previewed parent's logic has asked for by name.
#[derive(Default)]
pub struct Read {
    pub objects: Vec<Arc<Input>>,
    /// Files and folders of this repository.
    pub paths: Vec<String>,
}

impl Previews {
    pub fn is_seen(&self, parent: &Id) -> bool {
        self.parents
            .get(parent)
            .is_some_and(|looked| looked.is_seen)
    }

    /// A parent, the one that gives it, and so on.
    pub fn lineage<'a>(&'a self, parent: &'a Id) -> impl Iterator<Item = &'a Id> {
        std::iter::successors(Some(parent), |id| {
            self.parents.get(id)?.preview.made_by.as_ref()
        })
    }
}

impl Preview {
    /// The names of the Secrets that only one of the two has read, or that differ.
    pub fn secrets_unlike<'a>(&'a self, other: &'a Preview) -> impl Iterator<Item = &'a str> {
        let is_in = |secret: &Input, preview: &Preview| {
            let mut secrets = preview.secrets.iter();
            secrets.any(|one| one.object.value == secret.object.value)
        };
        let all = self.secrets.iter().chain(&other.secrets);
        all.filter(move |secret| !is_in(secret, self) || !is_in(secret, other))
            .map(|secret| secret.object.id.name.as_str())
    }
}
