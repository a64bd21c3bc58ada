//! Looks for a frozen parent's children in earlier output, and decides how far to trust them.
//!
//! A seal is only a checksum, which anyone can compute. So children that today's logic does not give are taken on the
//! word of a reviewed baseline, and are held to the same limits and checks as any others.

use super::Renderer;
use super::expanded::Parent;
use crate::input::Input;
use crate::layout::Folder;
use crate::object::Object;
use crate::output::Listing;
use crate::output::frozen::{Found, Seal, Search};
use crate::problem::{Code, Problem, Severity};
use crate::rendered::{Cluster, Contents, Packed, blame, read_objects};

pub enum Frozen {
    No,
    /// It is frozen from now on: it is new, has a new `spec`, or is being thawed.
    FromNow,
    /// These are its children, whatever today's logic gives.
    InPlace(Packed),
    /// It is not selected, and is expanded only for the last step. Its folder stays as it is.
    LeftOut,
    /// Its earlier children cannot be trusted.
    Damaged(Problem),
}

/// What to say of held children that the baseline lacks.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Unvouched {
    /// The baseline is no revision, and has no more authority than the other copies.
    #[default]
    Accept,
    Warn,
    Refuse,
}

/// Why to doubt a frozen parent's earlier children, unless today's logic gives the same.
#[derive(Clone, Copy)]
pub enum Doubt {
    /// Its kind is frozen unless beget.yaml says otherwise, or another copy is sealed.
    LostSeal,
    /// It may have been rendered before it was frozen.
    NoSeal,
    NotInBaseline,
}

struct EarlierRun {
    contents: Contents,
    doubt: Option<Doubt>,
}

impl Parent {
    /// Whether today's children, and any failure to give them, are of no account.
    pub fn keeps_earlier_children(&self) -> bool {
        matches!(self.frozen, Frozen::InPlace(_) | Frozen::LeftOut)
    }
}

impl Renderer<'_> {
    pub(super) fn find_frozen(&self, parent: &mut Parent) {
        let id = &parent.input.object.id;
        if !self.definitions.freezes(&parent.input.object) {
            return;
        }
        if !self.request.selection.has(&parent.input) {
            parent.frozen = Frozen::LeftOut;
            return;
        }
        if self.request.thaw.iter().any(|pattern| pattern.matches(id)) {
            parent.frozen = Frozen::FromNow;
            return;
        }
        let folder = Folder::of_parent(id);
        parent.frozen = match self.earlier_run(parent, &folder) {
            Ok(Some(run)) => Frozen::InPlace(self.pack(&run.contents, &folder)),
            Ok(None) => Frozen::FromNow,
            Err(problem) => Frozen::Damaged(problem.at(parent.input.location())),
        };
    }

    /// What is wrong with keeping a parent's earlier children in place of today's.
    pub(super) fn doubt_of_holding(&self, parent: &Parent) -> Option<Problem> {
        let id = &parent.input.object.id;
        let folder = Folder::of_parent(id);
        let doubt = match self.earlier_run(parent, &folder) {
            Ok(run) => run?.doubt?,
            Err(problem) => return Some(problem.at(parent.input.location())),
        };
        let path = folder.below(&self.definitions.root);
        let name = id.as_parent();
        let severity = match doubt {
            Doubt::LostSeal => Severity::Error,
            Doubt::NotInBaseline if self.request.earlier.unvouched == Unvouched::Refuse => {
                Severity::Error
            }
            Doubt::NoSeal | Doubt::NotInBaseline => Severity::Warning,
        };
        let why = match doubt {
            Doubt::LostSeal | Doubt::NoSeal => "have no `children-digest`",
            Doubt::NotInBaseline => "are not in the revision that is compared with",
        };
        let hint = match doubt {
            Doubt::LostSeal => {
                format!(
                    "restore them with `git restore {path}`, or expand it anew with `--thaw {name}`"
                )
            }
            Doubt::NoSeal => {
                format!(
                    "that is right if it was rendered before it was frozen; otherwise pass `--thaw {name}`"
                )
            }
            Doubt::NotInBaseline => {
                format!(
                    "if they are new, run `beget render --thaw {name}`; if they were merged to another branch, pass `--trust BRANCH`"
                )
            }
        };
        let message = format!(
            "{name} is frozen, but its children in `{path}` {why}, and are not what its `spec` gives"
        );
        let problem = Problem::with_severity(severity, Code::FrozenOutput, message);
        Some(problem.at(parent.input.location()).hint(hint))
    }

    /// The first copy that was rendered from this `spec`.
    fn earlier_run(&self, parent: &Parent, folder: &Folder) -> Result<Option<EarlierRun>, Problem> {
        let earlier = &self.request.earlier;
        let path = folder.below(&self.definitions.root);
        let search = Search {
            parent: &parent.input.object.id,
            spec: &parent.spec_digest,
            path: &path,
        };
        if let Some(family) = earlier.baseline.and_then(|copy| copy.family(folder))
            && let Some(found) = search.within(family.files.unpack())?
        {
            return Ok(Some(self.judge_seal(found, &search)));
        }
        let Some(found) = self.beyond_the_baseline(&search, folder)? else {
            return Ok(None);
        };
        let mut run = self.judge_seal(found, &search);
        if earlier.unvouched != Unvouched::Accept
            && !matches!(run.doubt, Some(Doubt::LostSeal))
            && !self.is_trusted(&run.contents, &path)?
        {
            run.doubt = Some(Doubt::NotInBaseline);
        }
        Ok(Some(run))
    }

    fn is_trusted(&self, contents: &Contents, path: &str) -> Result<bool, Problem> {
        match self.request.earlier.trusted {
            Some(tree) => Ok(Listing::read(tree, path)?.ours == *contents),
            None => Ok(false),
        }
    }

    fn beyond_the_baseline(
        &self,
        search: &Search,
        folder: &Folder,
    ) -> Result<Option<Found>, Problem> {
        for copy in &self.request.earlier.other_copies {
            if let Some(family) = copy.family(folder)
                && let Some(found) = search.within(family.files.unpack())?
            {
                return Ok(Some(found));
            }
        }
        self.in_fallbacks(search)
    }

    fn in_fallbacks(&self, search: &Search) -> Result<Option<Found>, Problem> {
        for tree in self.request.earlier.fallbacks {
            if let Some(found) = search.within(Listing::read(*tree, search.path)?.ours)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn judge_seal(&self, found: Found, search: &Search) -> EarlierRun {
        let mut doubt = None;
        if found.seal == Seal::Missing {
            let is_frozen_by_default = !self.definitions.sets_freeze(&search.parent.of);
            let was_sealed_otherwise = matches!(
                self.in_fallbacks(search),
                Ok(Some(other)) if other.seal == Seal::Intact && other.contents != found.contents
            );
            doubt = Some(if is_frozen_by_default || was_sealed_otherwise {
                Doubt::LostSeal
            } else {
                Doubt::NoSeal
            });
        }
        EarlierRun {
            contents: found.contents,
            doubt,
        }
    }
}

/// A frozen parent's earlier children, one for each file.
pub fn read_children(
    contents: &Contents,
    input: &Input,
    cluster: &Cluster,
) -> Result<Vec<Object>, Problem> {
    let mut objects = Vec::new();
    for file in &contents.files {
        let mut reading = read_objects(&file.text);
        let is_one = reading.is_whole && reading.objects.len() == 1;
        if !is_one || file.text.contains("\n<<<<<<<") {
            let message = format!(
                "{} is frozen, but its `{}` is damaged",
                input.object.id.as_parent(),
                file.name
            );
            return Err(Problem::new(Code::FrozenOutput, message)
                .at(input.location())
                .hint("restore the file, or pass --thaw"));
        }
        objects.push(cluster.scoped(reading.objects.remove(0)));
    }
    Ok(objects)
}

/// The held children that are beyond their tenant's limits.
pub fn outside_fences(input: &Input, children: &[Object]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for child in children {
        for fence in &input.fences {
            if let Err(problem) = fence.admit(&child.id) {
                problems.push(blame(input, child, problem));
            }
        }
    }
    problems
}

/// Says why mending the parent's logic would not help.
pub fn note_that_it_is_held(input: &Input, problems: &mut [Problem]) {
    let parent = input.object.id.as_parent();
    for problem in problems.iter_mut().filter(|problem| problem.is_error()) {
        problem.notes.push(format!(
            "this is a frozen child, as first rendered; `--thaw {parent}` expands it anew"
        ));
    }
}
