//! Changes to a HelmRelease of which Helm may make something else than the preview shows.

use crate::applier::is_suspended;
use crate::applier::nested::helm_release::moves_release;
use crate::compare::{Change, makes_secret};
use crate::object::{GroupKind, Id, Object};
use crate::plan::Plan;
use crate::problem::{Code, Problem};
use crate::rendered::{BlindSpot, Preview, Previews, ReleaseFacts};
use crate::value::Value;

/// Those of a Secret's maker that decide what the Secret holds.
const CONTENT_OF_SECRET: [&str; 6] = [
    "spec.data",
    "spec.dataFrom",
    "spec.destination",
    "spec.encryptedData",
    "spec.target",
    "spec.template",
];

/// A release on one side of the change.
struct Side<'a> {
    preview: &'a Preview,
    release: &'a ReleaseFacts,
}

pub fn mark(earlier: &Previews, today: &Previews, plan: &mut Plan) {
    for id in earlier.parents.keys() {
        let Some(before) = Side::of(earlier, id) else {
            continue;
        };
        let Some(after) = Side::of(today, id) else {
            let is_removed = |change: &Change| change.is_removal() && change.id() == id;
            if before.release.lacks_values
                && !is_suspended(before.object())
                && plan.changes.iter().any(is_removed)
            {
                let warning = lacks_values(id, "is removed");
                plan.blind_spots.push(blind_spot(id, warning));
            }
            continue;
        };
        if has_stale_chart(&before, &after) {
            mark_stale_chart(&before, &after, plan);
        }
        if let Some(warning) = worse_upgrade(&before, &after) {
            plan.blind_spots.push(blind_spot(id, warning));
        }
        if before.release.lacks_values
            && let Some(what) = unseen_change(&before, &after, &plan.changes)
        {
            let warning = lacks_values(id, &what).at(after.preview.parent.location());
            plan.blind_spots.push(blind_spot(id, warning));
        }
    }
}

impl<'a> Side<'a> {
    fn of(previews: &'a Previews, id: &Id) -> Option<Side<'a>> {
        let preview = &*previews.parents.get(id)?.preview;
        let release = preview.release.as_ref()?;
        Some(Side { preview, release })
    }

    fn object(&self) -> &Object {
        &self.preview.parent.object
    }

    fn is_owner_of(&self, change: &Change) -> bool {
        change.owner().parent.as_ref() == Some(&self.object().id)
    }
}

/// Whether the files of a chart in Git change while its version does not.
fn has_stale_chart(before: &Side, after: &Side) -> bool {
    match (&before.release.edition, &after.release.edition) {
        (Some(old), Some(new)) => old.label == new.label && old.content != new.content,
        _ => false,
    }
}

/// The risks stay, as the change that raises the version will not show them.
fn mark_stale_chart(before: &Side, after: &Side, plan: &mut Plan) {
    let id = &after.object().id;
    let mut has_changes = false;
    for change in &mut plan.changes {
        if after.is_owner_of(change) {
            has_changes = true;
            change.add_to_each_risk(
                "If that comes from the chart's files, it waits for the chart's next version.",
            );
        }
    }
    let warning = |code, outcome: &str| {
        let message = format!(
            "the chart of {} changes and its version does not, so Flux {outcome}",
            id.as_parent()
        );
        Problem::new(code, message)
            .at(after.preview.parent.location())
            .hint("raise `version` in Chart.yaml, or set `reconcileStrategy: Revision`")
    };
    if before.release.values != after.release.values {
        let outcome = "gives the new values to the earlier chart, which beget has not rendered";
        let spot = blind_spot(id, warning(Code::NotCompared, outcome));
        plan.blind_spots.push(spot);
    } else if has_changes {
        let outcome = "keeps the earlier chart";
        plan.problems.push(warning(Code::NotApplied, outcome));
    }
}

/// What both sides do is no matter, as many charts fail every upgrade in which `lookup` finds no earlier password.
fn worse_upgrade(before: &Side, after: &Side) -> Option<Problem> {
    let old = &before.release.upgrade;
    let new = &after.release.upgrade;
    let what = if new.fails && !old.fails {
        "fails".to_owned()
    } else {
        let claim = new.dropped_claims.difference(&old.dropped_claims).next()?;
        format!("leaves out the claim `{claim}`")
    };
    let message = format!(
        "in an upgrade, the chart of {} now {what}, and the diff shows only an install",
        after.object().id.as_parent()
    );
    let warning = Problem::new(Code::NotCompared, message).at(after.preview.parent.location());
    Some(warning.hint("see what it does with `.Release.IsUpgrade` and `.Release.IsInstall`, and then approve the release"))
}

/// What may take away objects that only the unknown values have asked for.
fn unseen_change(before: &Side, after: &Side, changes: &[Change]) -> Option<String> {
    if moves_release(before.object(), after.object()).is_some()
        || before.release.chart != after.release.chart
    {
        return Some("may be installed anew".into());
    }
    let old = before.object().value.at("spec.values");
    let new = after.object().value.at("spec.values");
    if switches_off(old, new) {
        return Some("gets a new value `false`".into());
    }
    if old != new && !changes.iter().any(|change| after.is_owner_of(change)) {
        return Some("gets other values that change no object here".into());
    }
    let maker = changes
        .iter()
        .find(|change| changes_its_values(change, after.object()))?;
    Some(format!("gets other values through {}", maker.id()))
}

/// Whether `new` has a `false` where `old` has nothing, which may overrule a `true` in a file of values.
fn switches_off(old: &Value, new: &Value) -> bool {
    if old.is_null() && *new == Value::Bool(false) {
        return true;
    }
    let mut fields = new.entries().iter();
    fields.any(|(key, field)| switches_off(&old[key.as_str()], field))
}

/// Whether the change is to an object from which a controller makes one of the release's files of values.
fn changes_its_values(change: &Change, release: &Object) -> bool {
    let Some(difference) = &change.difference else {
        return false;
    };
    if change.id().namespace != release.id.namespace {
        return false;
    }
    let old = difference.before.object();
    let new = change.object.object();
    let is_made_by_it = |entry: &Value| {
        let holder = Id {
            of: GroupKind::new("", entry["kind"].text()),
            namespace: release.id.namespace.clone(),
            name: entry["name"].text().into(),
        };
        holder.of.is_secret() && entry["targetPath"].is_null() && makes_secret(&new, &holder)
    };
    let entries = release.value.at("spec.valuesFrom").items();
    let differs = |field: &&str| old.value.at(field) != new.value.at(field);
    entries.iter().any(is_made_by_it) && CONTENT_OF_SECRET.iter().any(differs)
}

fn lacks_values(release: &Id, what: &str) -> Problem {
    let message = format!(
        "{} {what}, and it may have objects that beget does not know",
        release.as_parent()
    );
    Problem::new(Code::NotCompared, message)
        .with_note("some of its values are encrypted, or only the cluster has them")
        .hint("look at `helm get manifest`, and then approve the release")
}

fn blind_spot(release: &Id, warning: Problem) -> BlindSpot {
    BlindSpot {
        warning,
        about: vec![release.clone()],
    }
}
