//! Why beget cannot tell what the server will do, and answers that may be in doubt.

use crate::value::Str;

#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// With the evaluator's reason.
    Expression(String),
    /// The same, for a match condition on which the rule depends.
    Condition(String),
    /// An expression cannot be evaluated, and the reason might quote a Secret.
    Secret,
    /// With the reason for which the server refuses the policy itself.
    InvalidPolicy(String),
    ForeignNamespace,
    /// A selector compares a name or a label that the cluster chooses, or that is encrypted.
    UnknownMetadata,
    ApplierMarks,
    /// To this version.
    Conversion(Str),
    /// For this kind.
    NoCrd(Str),
    ForeignParams,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    No,
    Maybe(Doubt),
    Yes,
}

impl Answer {
    pub fn and(self, other: Answer) -> Answer {
        match (self, other) {
            (Answer::No, _) | (_, Answer::No) => Answer::No,
            (Answer::Maybe(doubt), _) | (_, Answer::Maybe(doubt)) => Answer::Maybe(doubt),
            (Answer::Yes, Answer::Yes) => Answer::Yes,
        }
    }

    pub fn or(self, other: Answer) -> Answer {
        self.negated().and(other.negated()).negated()
    }

    pub fn negated(self) -> Answer {
        match self {
            Answer::No => Answer::Yes,
            Answer::Maybe(doubt) => Answer::Maybe(doubt),
            Answer::Yes => Answer::No,
        }
    }

    pub fn is_no(&self) -> bool {
        matches!(self, Answer::No)
    }

    pub fn is_yes(&self) -> bool {
        matches!(self, Answer::Yes)
    }
}

impl From<bool> for Answer {
    fn from(holds: bool) -> Answer {
        if holds { Answer::Yes } else { Answer::No }
    }
}

/// Whether a text names a label or an annotation that Flux or Argo CD adds to all that it applies, or its whole domain.
pub fn names_applier_marks(text: &str) -> bool {
    const DOMAINS: [&str; 2] = ["kustomize.toolkit.fluxcd.io", "argocd.argoproj.io"];
    const NAMES: [&str; 6] = [
        "",
        "name",
        "namespace",
        "instance",
        "installation-id",
        "tracking-id",
    ];
    for domain in DOMAINS {
        for rest in text.split(domain).skip(1) {
            let rest = rest.strip_prefix('/').unwrap_or_default();
            let mut words = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            if NAMES.contains(&words.next().unwrap_or_default()) {
                return true;
            }
        }
    }
    false
}
