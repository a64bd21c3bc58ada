//! The kinds of change that a reviewer must not miss, and what beget.yaml says about them.

use std::fmt;
use std::str::FromStr;

use crate::object::{GroupKind, Id};
use crate::pattern::Pattern;

/// Ordered from the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Risk {
    DataLoss,
    Rejected,
    Stalled,
    Rerun,
    Restart,
    Access,
}

impl Risk {
    pub const ALL: [Risk; 6] = [
        Risk::DataLoss,
        Risk::Rejected,
        Risk::Stalled,
        Risk::Rerun,
        Risk::Restart,
        Risk::Access,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Risk::DataLoss => "data-loss",
            Risk::Rejected => "rejected",
            Risk::Stalled => "stalled",
            Risk::Rerun => "rerun",
            Risk::Restart => "restart",
            Risk::Access => "access",
        }
    }

    /// Whether even a summary names it.
    pub fn is_grave(self) -> bool {
        match self {
            Risk::DataLoss | Risk::Rejected | Risk::Stalled | Risk::Rerun => true,
            Risk::Restart | Risk::Access => false,
        }
    }
}

impl FromStr for Risk {
    type Err = String;

    fn from_str(text: &str) -> Result<Risk, String> {
        let found = Risk::ALL
            .into_iter()
            .find(|risk| risk.name() == text.trim());
        found.ok_or_else(|| {
            let names = Risk::ALL.map(Risk::name).join(", ");
            format!("`{text}` is not a risk; the risks are {names}")
        })
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// An entry of `stateful`, which may be misspelt.
#[derive(Clone)]
pub struct StatefulKind {
    pub of: GroupKind,
    /// Whether it is from the baseline's beget.yaml, about which it is too late to warn.
    pub is_inherited: bool,
}

impl StatefulKind {
    pub fn new(written: &str) -> StatefulKind {
        StatefulKind {
            of: GroupKind::parse(written),
            is_inherited: false,
        }
    }
}

/// `RISK[=NAME]`, where the name is that of a parent, a child or a plain object.
#[derive(Clone, Debug)]
pub struct Approval {
    pub risk: Risk,
    name: Option<Pattern>,
}

impl Approval {
    /// `owner` is the changed object's parent, or a plain object itself.
    pub fn covers(&self, risk: Risk, owner: &Id) -> bool {
        self.risk == risk
            && self
                .name
                .as_ref()
                .is_none_or(|pattern| pattern.matches(owner))
    }

    /// Only an approval that spells out its kind is about children: `*/atlas` is about the parents of that name.
    pub fn names_child(&self, risk: Risk, child: &Id) -> bool {
        let Some(pattern) = &self.name else {
            return false;
        };
        if !self.covers(risk, child) {
            return false;
        }
        let written = pattern.to_string();
        let kind = written.split(['.', '/']).next().unwrap_or_default();
        !kind.contains('*')
    }
}

impl FromStr for Approval {
    type Err = String;

    fn from_str(text: &str) -> Result<Approval, String> {
        match text.split_once('=') {
            Some((risk, name)) => Ok(Approval {
                risk: risk.parse()?,
                name: Some(name.parse()?),
            }),
            None => Ok(Approval {
                risk: text.parse()?,
                name: None,
            }),
        }
    }
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{}={name}", self.risk),
            None => write!(f, "{}", self.risk),
        }
    }
}
