//! Why an object changes: the edits since the baseline's commit that it depends on.

use std::collections::BTreeSet;

use crate::object::Id;

/// One edit. It has names and no content, since a value may be secret. The same edit in two environments is equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cause {
    /// The object's own parent.
    Parent,
    Chart {
        name: String,
        before: String,
        after: String,
    },
    /// A key such as `values.ingress.issuer`, in whichever part of beget.yaml it is set.
    Value(String),
    /// Another key of beget.yaml, such as `kubernetes`.
    Setting(String),
    /// By its file, or as `beget.yaml:12`.
    Patch { name: String, event: Event },
    /// Another object, which the logic looks up.
    Input { id: Id, file: String, event: Event },
    /// A folder's path ends in `/`.
    File { path: String, event: Event },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Event {
    Changed,
    Added,
    Removed,
}

/// What is known of why a field changes, or an object comes or goes, or several do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Explanation {
    pub certain: BTreeSet<Cause>,
    /// Candidates, between which beget cannot tell. None of them is among `certain`.
    pub possible: BTreeSet<Cause>,
    /// Whether some of it has not even a candidate.
    pub has_unknown: bool,
}

impl Event {
    pub fn of(is_before: bool, is_after: bool) -> Event {
        match (is_before, is_after) {
            (false, true) => Event::Added,
            (true, false) => Event::Removed,
            _ => Event::Changed,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Event::Changed => "changed",
            Event::Added => "added",
            Event::Removed => "removed",
        }
    }
}

impl Cause {
    /// The key, the path or the object. The parent has none of its own.
    pub fn name(&self) -> Option<String> {
        match self {
            Cause::Parent => None,
            Cause::Value(key) | Cause::Setting(key) => Some(key.clone()),
            Cause::Chart { name, .. } | Cause::Patch { name, .. } => Some(name.clone()),
            Cause::Input { id, .. } => Some(id.as_parent()),
            Cause::File { path, .. } => Some(path.clone()),
        }
    }
}

impl Explanation {
    pub fn unknown() -> Explanation {
        Explanation {
            has_unknown: true,
            ..Explanation::default()
        }
    }

    pub fn of(certain: impl IntoIterator<Item = Cause>) -> Explanation {
        Explanation {
            certain: certain.into_iter().collect(),
            ..Explanation::default()
        }
    }

    pub fn add(&mut self, other: &Explanation) {
        for cause in &other.certain {
            if !self.certain.contains(cause) {
                self.possible.remove(cause);
                self.certain.insert(cause.clone());
            }
        }
        for cause in &other.possible {
            if !self.certain.contains(cause) && !self.possible.contains(cause) {
                self.possible.insert(cause.clone());
            }
        }
        self.has_unknown |= other.has_unknown;
    }

    /// Whether it says more than that the parent changed, or that it did not.
    pub fn names_something(&self) -> bool {
        let mut causes = self.certain.iter().chain(&self.possible);
        causes.any(|cause| *cause != Cause::Parent)
    }
}
