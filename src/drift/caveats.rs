//! What a survey has to say besides its findings. Each is said once for all the objects that it concerns.

use std::collections::{BTreeMap, BTreeSet};

use super::object::{Drifted, Unknown};
use super::resources::Resource;
use super::survey::Cause;
use super::wanted::Wanted;
use crate::object::Id;
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::text::{count, listing};
use crate::value::{FieldPath, Str};

const MOST_NAMES: usize = 3;
const MOST_NAMESPACES: usize = 8;
const RIGHTS: &str = "docs/drift.md has the rights that beget needs";

/// Objects, each with the fields that are meant, if not all of it is.
type Subjects = BTreeMap<Id, Vec<FieldPath>>;

#[derive(Default)]
pub struct Caveats {
    /// By the reason, in words.
    excused: BTreeMap<String, Subjects>,
    unknown: BTreeMap<Unknown, Subjects>,
    /// By the other manager.
    co_owned: BTreeMap<String, Subjects>,
    /// By the annotation.
    copies: BTreeMap<String, Subjects>,
    unread: BTreeMap<Cause, BTreeSet<Id>>,
    /// The names of the resources.
    unsearched: BTreeMap<Cause, BTreeSet<String>>,
    unexplained: BTreeSet<String>,
    /// kubectl's words.
    api_that_is_down: Option<String>,
    is_clone_shallow: bool,
}

impl Caveats {
    pub fn excuse(&mut self, id: &Id, reason: String) {
        add(self.excused.entry(reason).or_default(), id, &[]);
    }

    pub fn add_of(&mut self, id: &Id, drifted: &Drifted) {
        for excused in &drifted.excused {
            let reason = format!("left to differ, because of {}", excused.because);
            add(self.excused.entry(reason).or_default(), id, &excused.paths);
        }
        for unseen in &drifted.unseen {
            let subjects = self.unknown.entry(unseen.why).or_default();
            add(subjects, id, std::slice::from_ref(&unseen.path));
        }
        for co_owner in &drifted.co_owners {
            let subjects = self.co_owned.entry(co_owner.manager.clone()).or_default();
            add(subjects, id, &co_owner.paths);
        }
        if let Some(annotation) = &drifted.leftover_copy {
            add(self.copies.entry(annotation.clone()).or_default(), id, &[]);
        }
    }

    pub fn add_unknown_name(&mut self, id: &Id) {
        let subjects = self.unknown.entry(Unknown::Placeholder).or_default();
        add(subjects, id, &["metadata.name".into()]);
    }

    pub fn add_unread(&mut self, id: &Id, cause: &Cause) {
        self.unread
            .entry(cause.clone())
            .or_default()
            .insert(id.clone());
    }

    pub fn add_unsearched(&mut self, resource: String, cause: &Cause) {
        self.unsearched
            .entry(cause.clone())
            .or_default()
            .insert(resource);
    }

    /// For a kind that would only have explained other objects.
    pub fn add_unexplained(&mut self, resource: String) {
        self.unexplained.insert(resource);
    }

    /// For one that the repository is not known to have used, such as that of metrics.
    pub fn add_api_that_is_down(&mut self, words: &str) {
        self.api_that_is_down = Some(words.into());
    }

    pub fn add_shallow_clone(&mut self) {
        self.is_clone_shallow = true;
    }

    /// What keeps the cluster from being known to agree, unless `checks` makes it a note.
    pub fn gaps(&self, wanted: &Wanted) -> Vec<Problem> {
        let mut gaps = Vec::new();
        for (cause, ids) in &self.unread {
            gaps.push(unread(cause, ids, wanted));
        }
        for (cause, resources) in &self.unsearched {
            let kinds = listing(resources.iter().cloned(), MOST_NAMES);
            let message = format!(
                "beget {} list all {kinds}, so it has not seen what is left over",
                cause.modal()
            );
            let warning = Problem::warning(Code::NotSearched, message);
            gaps.push(cause.explain(with_all_kinds(warning, resources)));
        }
        for (why, subjects) in &self.unknown {
            let what = match why {
                Unknown::Encrypted => "encrypted values",
                Unknown::Placeholder => "values that only the cluster knows",
            };
            let objects = count(subjects.len(), "object");
            let message = format!("{what} are not compared, in {objects}");
            gaps.push(with_subjects(
                Problem::note(Code::UnknownValue, message),
                subjects,
            ));
        }
        for (id, looked) in wanted.selected_previews() {
            let parent = &looked.preview.parent;
            let name = id.as_parent();
            let problem = if parent.object.value.at("spec.kubeConfig").is_set() {
                let message =
                    format!("{name} applies to another cluster, so its objects are not compared");
                Problem::note(Code::NotDrift, message)
            } else if !looked.is_seen {
                let message =
                    format!("beget cannot see the children of {name}, so they are not compared");
                Problem::warning(Code::UnseenChildren, message)
                    .hint("`beget expand --preview` says why")
            } else if let Some(unfollowed) = looked.unfollowed.first() {
                let field = &unfollowed.path;
                let message = format!(
                    "beget does not follow `{field}` of {name}, so its children may be others"
                );
                Problem::note(Code::UnknownValue, message)
            } else if looked
                .preview
                .release
                .as_ref()
                .is_some_and(|release| release.lacks_values)
            {
                let message = format!(
                    "{name} has values that only the cluster knows, so its children may be others"
                );
                Problem::note(Code::UnknownValue, message)
            } else {
                continue;
            };
            gaps.push(problem.at(parent.location()));
        }
        gaps
    }

    /// What does not bear on whether the cluster agrees.
    pub fn remarks(&self) -> Vec<Problem> {
        let mut remarks = Vec::new();
        for (manager, subjects) in &self.co_owned {
            let message = format!(
                "`{manager}` still holds Git's fields in {}, so a field that leaves Git stays in the cluster",
                count(subjects.len(), "object")
            );
            let warning = Problem::warning(Code::CoOwned, message)
                .hint("give its fields to Flux or Argo CD, as with Flux's `--override-manager`; see docs/leaving-metacontroller.md");
            remarks.push(with_subjects(warning, subjects));
        }
        for (annotation, subjects) in &self.copies {
            let objects = count(subjects.len(), "object");
            let message =
                format!("`{annotation}` keeps an old copy of {objects}, with any Secret's values");
            let warning = Problem::warning(Code::CoOwned, message).hint(format!(
                "remove it with `kubectl annotate KIND NAME {annotation}-`"
            ));
            remarks.push(with_subjects(warning, subjects));
        }
        for (reason, subjects) in &self.excused {
            let verb = if subjects.len() == 1 { "is" } else { "are" };
            let message = format!("{} {verb} {reason}", count(subjects.len(), "object"));
            remarks.push(with_subjects(
                Problem::note(Code::NotDrift, message),
                subjects,
            ));
        }
        if !self.unexplained.is_empty() {
            let kinds = Vec::from_iter(self.unexplained.iter().cloned()).join(", ");
            let message =
                format!("beget cannot list {kinds}, so it may not know why an object differs");
            remarks.push(Problem::note(Code::NotSearched, message).hint(RIGHTS));
        }
        if let Some(words) = &self.api_that_is_down {
            let message =
                "an API of the cluster is down, so beget has not searched it for leftovers";
            let note = Problem::note(Code::NotSearched, message);
            remarks.push(secrets::with_stderr(note, words));
        }
        if self.is_clone_shallow {
            let message = "the clone is shallow, so beget may miss what earlier commits have left in the cluster";
            remarks.push(
                Problem::note(Code::NotSearched, message).hint("run `git fetch --unshallow`"),
            );
        }
        remarks
    }
}

impl Cause {
    fn modal(&self) -> &'static str {
        match self {
            Cause::Forbidden => "may not",
            Cause::Failed(_) => "cannot",
        }
    }

    fn explain(&self, problem: Problem) -> Problem {
        match self {
            Cause::Forbidden => problem.hint(format!("the server says Forbidden; {RIGHTS}")),
            Cause::Failed(words) => secrets::with_stderr(problem, words),
        }
    }
}

fn unread(cause: &Cause, ids: &BTreeSet<Id>, wanted: &Wanted) -> Problem {
    let mut kinds = BTreeSet::new();
    let mut namespaces: BTreeSet<&Str> = BTreeSet::new();
    for id in ids {
        let resource = wanted.resources.get(&id.of);
        kinds.insert(resource.map_or_else(|| id.of.to_string(), Resource::name));
        if !id.namespace.is_empty() {
            namespaces.insert(&id.namespace);
        }
    }
    let verb = if ids.len() == 1 { "is" } else { "are" };
    let message = format!(
        "beget {} read {}, so {} {verb} not compared",
        cause.modal(),
        listing(kinds.iter().cloned(), MOST_NAMES),
        count(ids.len(), "object")
    );
    let mut problem = with_all_kinds(Problem::warning(Code::Unread, message), &kinds);
    if !namespaces.is_empty() {
        let names = listing(namespaces.iter().map(ToString::to_string), MOST_NAMESPACES);
        problem = problem.with_note(format!(
            "in {}: {names}",
            count(namespaces.len(), "namespace")
        ));
    }
    cause.explain(problem.with_note(listing(ids.iter().map(Id::to_string), MOST_NAMES)))
}

/// Whoever grants the rights needs each name.
fn with_all_kinds(problem: Problem, kinds: &BTreeSet<String>) -> Problem {
    if kinds.len() <= MOST_NAMES {
        return problem;
    }
    problem.with_note(Vec::from_iter(kinds.iter().cloned()).join("\n"))
}

fn add(subjects: &mut Subjects, id: &Id, paths: &[FieldPath]) {
    subjects
        .entry(id.clone())
        .or_default()
        .extend_from_slice(paths);
}

fn with_subjects(mut problem: Problem, subjects: &Subjects) -> Problem {
    for (id, paths) in subjects.iter().take(MOST_NAMES) {
        let fields = listing(paths.iter().map(FieldPath::to_string), MOST_NAMES);
        if fields.is_empty() {
            problem = problem.with_note(id.to_string());
        } else {
            problem = problem.with_note(format!("{id}: {fields}"));
        }
    }
    if subjects.len() > MOST_NAMES {
        problem = problem.with_note(format!("and {} more", subjects.len() - MOST_NAMES));
    }
    problem
}
