//! Whether the applier really deletes what a change removes, and what else it deletes on the way.

use std::collections::{HashMap, HashSet};

use super::losses::{self, Removals};
use super::risks::across::unbuilt;
use super::risks::{at_stake, lost_with};
use super::{Action, Change, Comparison, Consequence, OwnedManifest};
use crate::applier::{Actor, Handler, Kind, Leaving, nested};
use crate::object::Object;
use crate::rendered::Cluster;
use crate::risk::Risk;
use crate::stakes::Stake;
use crate::value::Value;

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
    deletions.reword_losses(changes);
    for change in changes {
        if change.is_previewed() || change.is_handover() {
            continue;
        }
        let further = if change.is_removal() {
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
        };
        let removals = changes.iter().filter(|change| change.is_removal());
        for change in removals.filter(|change| change.owner().holds_appliers()) {
            let object = change.object.object();
            if let Some(top) = folder_of(&object)
                && !deletions.has_top(top)
            {
                deletions.appliers.insert(top.to_owned(), object);
            }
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

    /// Whether an annotation saves an object depends on what else goes, and on its applier.
    fn reword_losses(&self, changes: &mut [Change]) {
        let removals = Removals::new(self.cluster, self, changes);
        let mut sentences = HashMap::new();
        for (position, change) in changes.iter().enumerate() {
            if !change.is_removal() || change.is_previewed() {
                continue;
            }
            let Some(first_sentence) = change.effect_of(Risk::DataLoss) else {
                continue;
            };
            let object = change.object.object();
            let stake =
                at_stake(self.cluster, &change.object, &object).unwrap_or(Stake::NearlyListed);
            // One that is at risk only for what it owns has a sentence of another sort.
            let alone = losses::fates(self.cluster.handler(None), &object, Leaving::Pruned);
            if first_sentence == losses::sentence(&alone, stake) {
                let fates = removals.fates(&change.object, &object);
                let stake = removals.beside_partner(stake, &object);
                sentences.insert(position, losses::sentence(&fates, stake));
            }
        }
        for (position, sentence) in sentences {
            changes[position].reword(Risk::DataLoss, sentence);
        }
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
