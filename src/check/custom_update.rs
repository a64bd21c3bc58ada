//! The update of a custom resource. The server judges what it makes of the stored object and the new manifest.

use super::encrypted;
use crate::applier::Apply;
use crate::object::Object;
use crate::problem::{Code, Findings, Levels, Problem};
use crate::schema::{Crd, CrdVersion, Merge, Misfit};
use crate::value::{FieldPath, Value};

const IN_TWO_STEPS: &str = "change `apiVersion` alone first, and this field once that is applied";

pub struct CustomUpdate<'a> {
    pub crd: &'a Crd,
    pub before: &'a Object,
    pub after: &'a Object,
    pub apply: Apply,
}

impl CustomUpdate<'_> {
    /// The problems do not have their levels yet.
    pub fn problems(&self, levels: &Levels) -> Vec<Problem> {
        let Some(to) = self.version(self.after.version()) else {
            return Vec::new();
        };
        let Some(from) = self.version(self.before.version()) else {
            return vec![self.not_checked("the CRD no longer has the earlier one")];
        };
        let changes_version = from.name != to.name;
        if changes_version && self.crd.has_conversion_webhook {
            return vec![self.not_checked("a webhook converts between them")];
        }
        let last = manifest(self.before, from);
        let new = manifest(self.after, to);
        let live = self.read_back(&last, from, to);
        let mut alone = new.clone();
        to.schema().apply_defaults(&mut alone);
        if self.apply == Apply::ClientSide {
            return transitions(to, &live, &alone, levels);
        }

        let mut problems = Vec::new();
        if changes_version {
            problems.extend(self.across_versions(from, &live, &new, to));
        }
        let merged = to.schema().merge(Merge {
            live: &live,
            last: &last,
            new: &new,
        });
        if merged != alone {
            problems.extend(only_when_merged(to, &live, &alone, &merged, levels));
        }
        if !problems.iter().any(|problem| levels.is_error(problem)) {
            problems.extend(transitions(to, &live, &merged, levels));
        }
        problems
    }

    fn version(&self, name: &str) -> Option<&CrdVersion> {
        self.crd.version(name).ok()?
    }

    /// What the server makes of a manifest that was applied in one version, when it is asked for it in another.
    fn read_back(&self, last: &Value, from: &CrdVersion, to: &CrdVersion) -> Value {
        let mut live = last.clone();
        from.schema().apply_defaults(&mut live);
        if from.name != to.name
            && let Some(storage) = self.version(&self.crd.storage)
        {
            storage.schema().prune(&mut live);
            storage.schema().apply_defaults(&mut live);
            live.set("apiVersion", self.after.api_version());
        }
        to.schema().prune(&mut live);
        live
    }

    /// The server has the applier's fields on record in the earlier version, and reads the object in that to prune it.
    fn across_versions(
        &self,
        from: &CrdVersion,
        live: &Value,
        new: &Value,
        to: &CrdVersion,
    ) -> Option<Problem> {
        let earlier = &from.name;
        let later = &to.name;
        if let Some(Misfit { path, .. }) = to.schema().misfit(live) {
            let message = format!(
                "the stored value has another type than `{later}` asks for, and no webhook converts it"
            );
            let hint = format!("remove the field in `{earlier}` first");
            return Some(
                Problem::new(Code::WrongType, message)
                    .field(path)
                    .hint(hint),
            );
        }
        if let Some(Misfit { path, code }) = from.schema().misfit(new) {
            let message = format!(
                "the object was last applied as `{earlier}`, which does not allow this, and server-side apply reads it as that once more"
            );
            return Some(Problem::new(code, message).key(path).hint(IN_TWO_STEPS));
        }
        // The object has the storage version's defaults only if it was written since that became the storage version.
        let Misfit { path, .. } = from.schema().misfit(live)?;
        let message = format!(
            "the server refuses this update if it has stored the object as `{}`, whose default for `{path}` does not fit `{earlier}`",
            self.crd.storage
        );
        let hint =
            format!("change the `apiVersion` in the object's `managedFields` to `{later}` first");
        Some(
            Problem::warning(Code::NotChecked, message)
                .field("apiVersion")
                .hint(hint),
        )
    }

    fn not_checked(&self, reason: &str) -> Problem {
        let message = format!(
            "the update from `{}` to `{}` is not checked, as {reason}",
            self.before.version(),
            self.after.version()
        );
        Problem::new(Code::NotChecked, message).field("apiVersion")
    }
}

fn manifest(object: &Object, version: &CrdVersion) -> Value {
    let mut value = encrypted::without_sops(object).into_owned();
    if version.ignores_status {
        value.remove("status");
    }
    value
}

fn transitions(version: &CrdVersion, live: &Value, new: &Value, levels: &Levels) -> Vec<Problem> {
    let mut findings = Findings::default().with_levels(levels);
    version.schema().validate_update(live, new, &mut findings);
    findings.finish(new)
}

fn invalidities(version: &CrdVersion, value: &Value, levels: &Levels) -> Vec<Problem> {
    let mut findings = Findings::default().with_levels(levels);
    version.schema().validate(value, &mut findings);
    findings.finish(value)
}

/// What is wrong with the merged object, and not with the new manifest alone.
fn only_when_merged(
    version: &CrdVersion,
    live: &Value,
    alone: &Value,
    merged: &Value,
    levels: &Levels,
) -> Vec<Problem> {
    let mut problems = invalidities(version, merged, levels);
    problems.retain(|problem| {
        problem.code != Code::NotChecked && !is_unchanged(&problem.path, live, merged)
    });
    if problems.is_empty() {
        return problems;
    }
    let known = invalidities(version, alone, levels);
    problems.retain(|problem| !known.contains(problem));
    problems
        .into_iter()
        .map(|problem| explained(problem, alone, merged))
        .collect()
}

/// The server lets an invalid value stay as it is.
fn is_unchanged(path: &FieldPath, live: &Value, merged: &Value) -> bool {
    let mut path = path.clone();
    while path.follow(merged).is_none() {
        path.0.pop();
    }
    path.follow(live) == path.follow(merged)
}

fn explained(mut problem: Problem, alone: &Value, merged: &Value) -> Problem {
    let is_written = problem.path.follow(alone).is_some_and(Value::is_set);
    match problem.path.follow(merged) {
        Some(Value::Null) if is_written => {
            problem.message =
                "server-side apply makes this null, as it takes away all that was in it".into();
            problem.hint("remove the field instead of leaving it empty")
        }
        None if is_written => {
            problem.message += ", and server-side apply drops a list that becomes empty";
            problem.hint(
                "keep an item in it, or delete the object by hand just before this is applied",
            )
        }
        _ => {
            problem.message += ", once server-side apply has merged this with the stored object";
            problem.hint(
                "a default that the server filled in stays, and a list that becomes empty goes",
            )
        }
    }
}
