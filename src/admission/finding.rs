//! What admission has against a request.

use crate::object::Id;
use crate::problem::Problem;
use crate::value::FieldPath;

#[derive(Clone, Debug)]
pub struct Finding {
    pub verdict: Verdict,
    /// Its path is in the request's object. Its level is for the caller to set, who knows whose request it was.
    pub problem: Problem,
    /// The objects that decide it, with the one that states the rule first.
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Refused,
    /// Refused, unless the cluster has this object from somewhere else.
    Missing(Id),
    /// Refused, unless the cluster has a default class from somewhere else, as most do.
    RefusedWithoutClass,
    NotChecked,
}

/// A field of another object, such as a policy's expression or a Namespace's label.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    pub id: Id,
    pub path: FieldPath,
}

impl Finding {
    pub fn refused(problem: Problem, rule: Rule) -> Finding {
        Finding {
            verdict: Verdict::Refused,
            problem,
            rules: vec![rule],
        }
    }
}

impl Rule {
    pub fn new(id: &Id, path: impl Into<FieldPath>) -> Rule {
        Rule {
            id: id.clone(),
            path: path.into(),
        }
    }
}
