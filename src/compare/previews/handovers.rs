//! Objects that move from or to a previewed family, as when a preview starts or ends. The earlier owner deletes what it
//! no longer has, unless it is told to keep it.

use std::collections::BTreeMap;

use super::fates::{Deletion, Fate, Fates, MOST_LEVELS};
use super::held::is_on_hold;
use super::{MOST_NAMED, preview_of, sees_both_sides, warn};
use crate::applier::helm::{self, Event};
use crate::applier::{Actor, Handler, Leaving, nested, ttl};
use crate::compare::outcomes::has_pods;
use crate::compare::{Change, Comparison, Consequence, Found, OwnedManifest, Owner, ParentState};
use crate::layout::Folder;
use crate::object::{Id, Object};
use crate::problem::{Code, Problem};
use crate::rendered::Preview;
use crate::risk::Risk;
use crate::stakes;
use crate::text::{capitalized, listing};

const ORPHAN_BY_HAND: &str = "first stop the controller, and take the children from their parent with `kubectl delete --cascade=orphan`";
/// Orphaning is not enough here: the children's fields would stay with Metacontroller's field manager.
const HAND_OVER: &str = "first stop the controller and hand its children over, as \"Leaving Metacontroller\" in the manual says";

/// What to add to the changes.
#[derive(Default)]
pub struct Judged {
    /// By the position of the change.
    risks: BTreeMap<usize, Vec<Consequence>>,
    warnings: Vec<Problem>,
}

struct Handover<'a> {
    comparison: &'a Comparison<'a>,
    earlier: &'a OwnedManifest,
    from: &'a Owner,
    to: &'a Owner,
    fate: &'a Fate,
}

/// Objects share a warning if this is equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Notice<'a> {
    from: &'a Folder,
    to: &'a Folder,
    code: &'static str,
}

/// What deleting an object comes to.
struct Harm {
    risk: Risk,
    /// As the end of a sentence.
    ending: String,
}

pub fn judge(comparison: &Comparison, changes: &[Change], fates: &Fates) -> Judged {
    let mut judged = Judged::default();
    let mut notices: BTreeMap<Notice, Vec<Handover>> = BTreeMap::new();
    for (position, change) in changes.iter().enumerate() {
        let (Some(earlier), Some(fate)) = (change.earlier(), fates.of(change.id())) else {
            continue;
        };
        if !change.is_handover() {
            continue;
        }
        let handover = Handover {
            comparison,
            earlier,
            from: &earlier.owner,
            to: change.owner(),
            fate,
        };
        judged.risks.insert(position, handover.risks());
        if let Some(warning) = handover.warning(fates, "") {
            let notice = Notice {
                from: &handover.from.folder,
                to: &handover.to.folder,
                code: warning.code.name(),
            };
            notices.entry(notice).or_default().push(handover);
        }
    }
    for handovers in notices.into_values() {
        let names = handovers.iter().map(|one| one.earlier.id.to_string());
        let first = &handovers[0];
        if let Some(warning) = first.warning(fates, &listing(names, MOST_NAMED))
            && let Some(preview) = first.preview()
        {
            judged.warnings.extend(warn(comparison, preview, warning));
        }
    }
    judged
}

impl Judged {
    pub fn add_to(self, found: &mut Found) {
        for (position, risks) in self.risks {
            for consequence in risks {
                found.changes[position].add_risk(consequence);
            }
        }
        found.problems.extend(self.warnings);
    }
}

impl Handover<'_> {
    fn risks(&self) -> Vec<Consequence> {
        let mut risks = Vec::from_iter(self.refusal());
        if let Fate::Deleted(deletion) = self.fate
            && let Some(Harm { risk, ending }) = harm(self.comparison, &self.earlier.object(), 0)
        {
            let effect = format!(
                "{}. {}, {ending}. {}.",
                self.movement(),
                capitalized(&self.deletion(deletion)),
                capitalized(&self.safe_way(deletion))
            );
            risks.push(Consequence::new(risk, effect));
        }
        risks
    }

    /// Helm goes by annotations that name the release, so the same release may have another HelmRelease.
    fn refusal(&self) -> Option<Consequence> {
        let Handler::Helm(release) = self.taker() else {
            return None;
        };
        let is_install = self.to.state == ParentState::New || release.reinstalled_for.is_some();
        let event = if is_install {
            Event::Install
        } else {
            Event::Upgrade
        };
        let object = self.earlier.object();
        if release.takes_ownership(event)
            || release.is_outside(&object)
            || nested::helm_release::is_named_by(release.parent, &object)
        {
            return None;
        }
        if let Handler::Helm(giver) = self.giver()
            && nested::helm_release::is_same_release(giver.parent, release.parent)
        {
            return None;
        }
        let effect = format!(
            "will be refused while it is in the cluster: Helm does not adopt it, because of `{}.disableTakeOwnership`.",
            event.action()
        );
        Some(Consequence::new(Risk::Rejected, effect))
    }

    fn warning(&self, fates: &Fates, names: &str) -> Option<Problem> {
        let from = name(self.from);
        let to = name(self.to);
        if let Fate::Deleted(deletion) = self.fate {
            let how = self.deletion(deletion);
            let mut warning = Problem::new(
                Code::Recreated,
                format!("what moves from {from} to {to} may be deleted on the way: {names}"),
            );
            warning = warning.with_note(how);
            if let Handler::Helm(release) = self.taker()
                && !release.corrects_drift(&self.earlier.object())
            {
                warning = warning.with_note(
                    "if Helm has adopted it by then, it is missing until the next upgrade",
                );
            }
            return Some(warning.hint(self.safe_way(deletion)));
        }
        if self.giver_goes_on(fates) {
            let message = format!(
                "{from} stays in the cluster, and its controller goes on managing what moves to {to}: {names}"
            );
            let hint = match self.giver() {
                Handler::Kustomization(_) | Handler::Helm(_) => "suspend it, and then delete it",
                Handler::Metacontroller(_) => HAND_OVER,
                _ => ORPHAN_BY_HAND,
            };
            return Some(Problem::new(Code::TwoManagers, message).hint(hint));
        }
        if !matches!(self.taker(), Handler::Metacontroller(_)) {
            return None;
        }
        let message = format!(
            "Metacontroller may never update what moves from {from} to {to}, as it adopts only what has no owner and fits the parent's selector: {names}"
        );
        let hint = "give each an owner reference to the new parent, and the labels of its selector";
        Some(Problem::new(Code::NotApplied, message).hint(hint))
    }

    /// Whether it leaves a parent that is previewed no more, though that still runs in the cluster.
    fn giver_goes_on(&self, fates: &Fates) -> bool {
        let Some(previewed) = &self.from.preview else {
            return false;
        };
        let giver = &previewed.latest;
        let is_deleted = matches!(fates.of(&giver.parent.object.id), Some(Fate::Deleted(_)));
        self.from.state == ParentState::Gone && !is_deleted && !is_on_hold(giver)
    }

    fn movement(&self) -> String {
        if self.from.parent != self.to.parent {
            format!("moves from {} to {}", name(self.from), name(self.to))
        } else if self.to.preview.is_some() {
            "leaves the output, as its preview starts".into()
        } else {
            "enters the output, as its preview ends".into()
        }
    }

    /// An applier spares what another of its kind has labelled since, and so does an uninstall.
    fn deletion(&self, deletion: &Deletion) -> String {
        let described = deletion.describe();
        let is_race = match self.taker().actor() {
            Some(Actor::Helm) => deletion.is_uninstall(),
            _ => self.giver().may_be(Actor::Flux) && self.taker().may_be(Actor::Flux),
        };
        if is_race && !matches!(deletion, Deletion::WithNamespace) {
            format!("unless the new owner is first, {described}")
        } else {
            described
        }
    }

    fn safe_way(&self, deletion: &Deletion) -> String {
        const FLUX: &str = "`kustomize.toolkit.fluxcd.io/prune: disabled`";
        const ARGO_CD: &str = "`argocd.argoproj.io/sync-options: Prune=false,Delete=false`";
        let protection = match (deletion, self.giver().actor()) {
            (Deletion::WithNamespace, _) => return "keep the Namespace".into(),
            (_, Some(Actor::Metacontroller)) => return HAND_OVER.into(),
            (_, Some(Actor::OtherController)) => return ORPHAN_BY_HAND.into(),
            (Deletion::WithParent { parent, .. }, _) => {
                return format!("suspend {parent} in an earlier change");
            }
            (_, Some(Actor::Helm)) => format!("`{}`", helm::KEEP),
            (_, Some(Actor::Flux)) => FLUX.into(),
            (_, Some(Actor::ArgoCd)) => ARGO_CD.into(),
            (_, None) => format!("{FLUX} and {ARGO_CD}"),
        };
        format!("give it {protection} in an earlier change")
    }

    fn giver(&self) -> Handler<'_> {
        self.from.handler(self.comparison.cluster)
    }

    fn taker(&self) -> Handler<'_> {
        self.to.handler(self.comparison.cluster)
    }

    fn preview(&self) -> Option<&Preview> {
        let previewed = self.to.preview.as_ref().or(self.from.preview.as_ref())?;
        Some(&previewed.latest)
    }
}

fn name(owner: &Owner) -> String {
    match &owner.preview {
        Some(previewed) => previewed.latest.parent.object.id.as_parent(),
        None => "the output".into(),
    }
}

fn harm(comparison: &Comparison, object: &Object, level: usize) -> Option<Harm> {
    if sees_both_sides(comparison, &object.id) && level < MOST_LEVELS {
        return harm_to_children(comparison, &object.id, level);
    }
    let harm = |risk, ending: &str| Harm {
        risk,
        ending: ending.into(),
    };
    if let Some(loss) = stakes::lost_by_deleting(comparison.cluster, object) {
        Some(harm(Risk::DataLoss, loss))
    } else if ttl::is_run(&object.id.of) {
        Some(harm(Risk::Rerun, "and so it runs again"))
    } else if has_pods(object) {
        Some(harm(Risk::Restart, "and so its pods all stop at once"))
    } else {
        None
    }
}

/// The gravest, among those that go with a parent which is made anew.
fn harm_to_children(comparison: &Comparison, parent: &Id, level: usize) -> Option<Harm> {
    let cluster = comparison.cluster;
    let preview = preview_of(comparison.baseline, parent)?;
    let family = comparison.baseline.family(&Folder::of_preview(parent))?;
    let Ok(children) = family.objects(cluster) else {
        return Some(Harm {
            risk: Risk::DataLoss,
            ending: stakes::Stake::Children.loss().into(),
        });
    };
    let handler = cluster.handler(Some(preview));
    let leaving = Leaving::With(&preview.parent.object);
    let mut harms = Vec::new();
    for child in children.iter().filter(|child| child.id != *parent) {
        if handler.keeps(handler.actors()[0], child, leaving).is_none()
            && let Some(Harm { risk, ending }) = harm(comparison, child, level + 1)
        {
            let ending = format!("and {} goes with it, {ending}", child.id);
            harms.push(Harm { risk, ending });
        }
    }
    harms.into_iter().min_by_key(|harm| harm.risk)
}
