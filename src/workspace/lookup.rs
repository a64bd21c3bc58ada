//! Finds a kind by name among the environments, for `explain` and `schema`.

use super::{Engines, Loaded, ReadFrom, Workspace, find_root};
use crate::logic::{Kinds, ParentSchema};
use crate::object::{GROUP, GroupKind};
use crate::problem::{Code, Problem};

/// The environments to look in.
pub struct KindFinder {
    pub workspace: Workspace,
    environments: Vec<Loaded>,
}

pub struct FoundKind {
    pub workspace: Workspace,
    /// The first environment that has it.
    pub loaded: Loaded,
    pub of: GroupKind,
    /// What followed the kind's name.
    pub fields: Vec<String>,
}

/// The best comes first, by the order of the fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate<'a> {
    /// `Job.batch` is a kind in its group, before it is a field of `Job`.
    unmatched_length: usize,
    has_no_logic: bool,
    /// The repository's own kind wins over a built-in one.
    is_builtin: bool,
    is_third_party: bool,
    environment: usize,
    of: GroupKind,
    fields: &'a str,
}

impl KindFinder {
    /// All environments, or the named one. Outside a repository there is one, with the built-in kinds.
    pub fn open(name: Option<&str>, engines: Engines) -> Result<KindFinder, Vec<Problem>> {
        let workspace = match find_root() {
            Ok(root) => Workspace::open(root, ReadFrom::Disk, engines)?,
            Err(_) => Workspace::open("/".into(), ReadFrom::Nowhere, engines)?,
        };
        let environments = match name {
            Some(name) => vec![workspace.load(workspace.config.environment(name)?)],
            None => workspace
                .config
                .environments
                .iter()
                .map(|one| workspace.load(one))
                .collect(),
        };
        Ok(KindFinder {
            workspace,
            environments,
        })
    }

    /// Each environment's kinds that have logic.
    pub fn kinds(&self) -> impl Iterator<Item = &Kinds> {
        self.environments
            .iter()
            .map(|loaded| &loaded.definitions.kinds)
    }

    /// Reads `Kind[.group][.field]…`.
    pub fn find(mut self, subject: &str) -> Result<FoundKind, Vec<Problem>> {
        let Some(best) = self.candidates(subject).into_iter().min() else {
            let name = subject.split('.').next().unwrap_or_default();
            let known = self
                .environments
                .iter()
                .flat_map(known_kinds)
                .map(|of| of.kind.as_str());
            let problem = Problem::new(Code::Usage, format!("there is no kind `{name}`"));
            return Err(problem
                .hint("`beget explain` lists the kinds")
                .suggest(name, known)
                .into());
        };
        let loaded = self.environments.swap_remove(best.environment);
        let kind = loaded.definitions.kinds.get(&best.of);
        if kind.is_some_and(|kind| matches!(kind.schema, ParentSchema::Unloaded))
            && !loaded.problems.is_empty()
        {
            return Err(loaded.problems);
        }
        Ok(FoundKind {
            workspace: self.workspace,
            loaded,
            of: best.of,
            fields: best.fields.split('.').skip(1).map(String::from).collect(),
        })
    }

    fn candidates<'s>(&self, subject: &'s str) -> Vec<Candidate<'s>> {
        let mut candidates = Vec::new();
        for (environment, loaded) in self.environments.iter().enumerate() {
            for of in known_kinds(loaded) {
                let Some(fields) =
                    after(subject, &of.to_string()).or_else(|| after(subject, &of.kind))
                else {
                    continue;
                };
                candidates.push(Candidate {
                    unmatched_length: fields.len(),
                    has_no_logic: !loaded.definitions.kinds.contains_key(of),
                    is_builtin: of.group == GROUP,
                    is_third_party: !of.has_familiar_group(),
                    environment,
                    of: of.clone(),
                    fields,
                });
            }
        }
        candidates
    }
}

fn known_kinds(loaded: &Loaded) -> impl Iterator<Item = &GroupKind> {
    loaded
        .definitions
        .kinds
        .keys()
        .chain(loaded.definitions.catalog.kinds())
}

/// What follows `name` in `subject`, in any letter case, if it is nothing or starts with a dot.
fn after<'a>(subject: &'a str, name: &str) -> Option<&'a str> {
    let (start, rest) = subject.split_at_checked(name.len())?;
    let is_whole_name =
        start.eq_ignore_ascii_case(name) && (rest.is_empty() || rest.starts_with('.'));
    is_whole_name.then_some(rest)
}
