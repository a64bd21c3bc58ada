//! Whether the applier really deletes what a change removes, and what else it deletes on the way.

use std::collections::{HashMap, HashSet};

use super::risks::across::unbuilt;
use super::risks::lost_with;
use super::{Action, Change, Comparison, Consequence, OwnedManifest};
use crate::applier::{Actor, Handler, Kind, Leaving, nested};
use crate::object::Object;
use crate::rendered::Cluster;
use crate::risk::Risk;
use crate::value::{Str, Value};

/// Says who deletes an object that has left Git.
pub fn protection(handler: Handler, object: &Object, leaving: Leaving) -> String {
    let keeps = |actor| handler.keeps(actor, object, leaving);
    if let Some(kind) = handler.actor() {
        return match keeps(kind) {
            Some(reason) => format!(
                "{kind} does not delete it, because of {reason}: it stays until deleted by hand."
            ),
            None => format!("No annotation stops {kind} from deleting it."),
        };
    }
    let sentence = match (keeps(Actor::Flux).is_some(), keeps(Actor::ArgoCd).is_some()) {
        (true, true) => {
            "Its annotations stop Flux and Argo CD from deleting it: it stays until deleted by hand."
        }
        (true, false) => "An annotation stops Flux from deleting it, but none stops Argo CD.",
        (false, true) => "An annotation stops Argo CD from deleting it, but none stops Flux.",
        (false, false) => "No annotation stops the applier from deleting it.",
    };
    sentence.into()
}

/// Whether an object that has left Git stays in the cluster, whichever applier is in use.
pub fn is_kept(handler: Handler, object: &Object) -> bool {
    let keeps = |actor: &Actor| handler.keeps(*actor, object, Leaving::Pruned).is_some();
    handler.actors().iter().all(keeps)
}

/// What the whole set of changes deletes, that takes other objects with it.
pub struct Deletions<'a> {
    cluster: &'a Cluster,
    /// The top folders that there will be, sorted.
    tops: Vec<String>,
    /// By top folder, the Kustomizations or Applications that go with their folder.
    appliers: HashMap<String, Object>,
    /// By top folder, the earlier `spec` of one that changes. It is null for a new one, as nothing says what was before.
    earlier_settings: HashMap<String, Value>,
    /// By name, each removed Namespace with the appliers that do delete it.
    namespaces: HashMap<Str, Vec<Kind>>,
}

/// Corrects and adds to the risks of `data-loss` by what happens to other objects.
pub fn revise(comparison: &Comparison, changes: &mut [Change]) {
    if changes.iter().all(|change| change.action == Action::Added) {
        return;
    }
    for change in changes.iter_mut() {
        if change.owner().holds_appliers() {
            unbuilt::reclassify(comparison, change, &mut Vec::new());
        }
    }
    let deletions = Deletions::among(comparison, changes);
    for change in changes {
        if change.is_previewed() || change.is_handover() {
            continue;
        }
        let further = if change.is_removal() {
            deletions.reword_loss(change);
            deletions.of_cascade(change)
        } else {
            deletions
                .of_move(change)
                .or_else(|| deletions.of_redirection(change))
        };
        if let Some(effect) = further {
            change.add_risk(Consequence::new(Risk::DataLoss, effect));
        }
    }
}

impl<'a> Deletions<'a> {
    pub fn among(comparison: &Comparison<'a>, changes: &[Change]) -> Deletions<'a> {
        let mut deletions = Deletions {
            cluster: comparison.cluster,
            tops: comparison.wanted.tops(),
            appliers: HashMap::new(),
            earlier_settings: earlier_settings(comparison, changes),
            namespaces: HashMap::new(),
        };
        let removals = changes.iter().filter(|change| change.is_removal());
        for change in removals
            .clone()
            .filter(|change| change.owner().holds_appliers())
        {
            let object = change.object.object();
            if let Some(top) = folder_of(&object)
                && !deletions.has_top(top)
            {
                deletions.appliers.insert(top.to_owned(), object);
            }
        }
        for change in removals.filter(|change| change.id().of.is("Namespace")) {
            let namespace = change.object.object();
            if change.is_previewed() || !comparison.cluster.applier.builds(&namespace) {
                continue;
            }
            let deleting = deletions.deleting(&change.object, &namespace);
            deletions
                .namespaces
                .insert(change.id().name.clone(), deleting);
        }
        deletions
    }

    fn has_top(&self, top: &str) -> bool {
        self.tops
            .binary_search_by(|other| other.as_str().cmp(top))
            .is_ok()
    }

    pub fn leaving(&self, manifest: &OwnedManifest) -> Leaving<'_> {
        let top = &manifest.owner.folder.top;
        if let Some(applier) = self.appliers.get(top) {
            return Leaving::With(applier);
        }
        match self.earlier_settings.get(top) {
            Some(settings) => Leaving::PrunedPerhapsBy(settings),
            None => Leaving::Pruned,
        }
    }

    /// The appliers that delete an object itself when it leaves.
    fn deleting(&self, manifest: &OwnedManifest, object: &Object) -> Vec<Kind> {
        let applier = &self.cluster.applier;
        let mut kinds = applier.kinds().to_vec();
        kinds.retain(|kind| {
            applier
                .keeps(*kind, object, self.leaving(manifest))
                .is_none()
        });
        kinds
    }

    /// Whether an annotation saves an object depends on its Namespace and its applier.
    fn reword_loss(&self, change: &mut Change) {
        let Some(consequence) = change
            .risks
            .iter_mut()
            .find(|consequence| consequence.risk == Risk::DataLoss)
        else {
            return;
        };
        let object = change.object.object();
        let Some(loss) = lost_with(self.cluster, &change.object, &object) else {
            return;
        };
        let directly = self.deleting(&change.object, &object);
        let mut with_namespace = self
            .namespaces
            .get(&object.id.namespace)
            .into_iter()
            .flatten();
        let fate = match with_namespace.find(|kind| !directly.contains(kind)) {
            Some(kind) => format!("No annotation saves it, as {kind} deletes its Namespace."),
            None => protection(
                self.cluster.handler(None),
                &object,
                self.leaving(&change.object),
            ),
        };
        consequence.effect = format!("is removed, {loss}. {fate}").into();
    }

    fn of_cascade(&self, change: &Change) -> Option<String> {
        if !change.owner().holds_appliers() {
            return None;
        }
        let object = change.object.object();
        let is_in_the_cluster = self.cluster.applier.builds(&object);
        if !is_in_the_cluster || !nested::cascades(&object) || !self.has_top(folder_of(&object)?) {
            return None;
        }
        let effect = "is removed, though its folder stays. Deleting it deletes all that it applied and that no \
                      annotation protects.";
        Some(effect.into())
    }

    /// Two appliers race over an object that moves from the folder of one to that of the other.
    fn of_move(&self, change: &Change) -> Option<String> {
        let applier = &self.cluster.applier;
        let kind = applier.template.as_ref()?.kind;
        let earlier = change.earlier()?;
        let from = &earlier.owner.folder.top;
        let to = &change.owner().folder.top;
        if from == to {
            return None;
        }
        let object = earlier.object();
        let loss = lost_with(self.cluster, earlier, &object)?;
        if !applier.builds(&object)
            || applier
                .keeps(kind, &object, self.leaving(earlier))
                .is_some()
        {
            return None;
        }
        let protection = match kind {
            Kind::Flux => "kustomize.toolkit.fluxcd.io/prune: disabled",
            Kind::ArgoCd => "argocd.argoproj.io/sync-options: Prune=false,Delete=false",
        };
        Some(format!(
            "moves from the folder `{from}` to `{to}`. {kind} may delete it for the one before it applies the other, \
             {loss}. Give it `{protection}` in an earlier change."
        ))
    }

    /// An applier that comes to apply other objects prunes those that it had.
    fn of_redirection(&self, change: &Change) -> Option<String> {
        if !change.owner().holds_appliers() {
            return None;
        }
        let template = self.cluster.applier.template.as_ref()?;
        let field = template.redirects(&change.earlier()?.object(), &change.object.object())?;
        Some(format!(
            "gets another `{field}`, so {} takes its objects for new ones, and prunes the earlier ones that no \
             annotation protects.",
            template.kind
        ))
    }
}

/// Only for the top folders that lose an object, as a new template changes them all.
fn earlier_settings(comparison: &Comparison, changes: &[Change]) -> HashMap<String, Value> {
    let mut losing = HashSet::new();
    for change in changes {
        if let Some(earlier) = change.earlier()
            && (change.is_removal() || earlier.owner.folder.top != change.owner().folder.top)
        {
            losing.insert(earlier.owner.folder.top.as_str());
        }
    }
    let mut settings = HashMap::new();
    if losing.is_empty() || comparison.cluster.applier.template.is_none() {
        return settings;
    }
    for change in changes {
        if change.owner().holds_appliers()
            && !change.is_removal()
            && let Some(top) = folder_of(&change.object.object())
            && losing.contains(top)
        {
            let spec = match change.earlier() {
                Some(earlier) => earlier.object().value["spec"].clone(),
                None => Value::Null,
            };
            settings.insert(top.to_owned(), spec);
        }
    }
    settings
}

/// The top folder that one of `_appliers` applies.
fn folder_of(applier: &Object) -> Option<&str> {
    let spec = &applier.value["spec"];
    let mut sources = [spec, &spec["source"]]
        .into_iter()
        .chain(spec["sources"].items());
    let path = sources.find_map(|source| source["path"].as_str())?;
    path.trim_end_matches('/').rsplit('/').next()
}
