//! The kinds of change that a reviewer must not miss, and their approvals.

use std::fmt;
use std::str::FromStr;

use crate::object::Id;
use crate::pattern::Pattern;

/// Ordered from the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Risk {
    DataLoss,
    Rejected,
    Rerun,
    Restart,
    Access,
}

impl Risk {
    pub const ALL: [Risk; 5] = [
        Risk::DataLoss,
        Risk::Rejected,
        Risk::Rerun,
        Risk::Restart,
        Risk::Access,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Risk::DataLoss => "data-loss",
            Risk::Rejected => "rejected",
            Risk::Rerun => "rerun",
            Risk::Restart => "restart",
            Risk::Access => "access",
        }
    }

    /// Whether even a summary names it.
    pub fn is_grave(self) -> bool {
        match self {
            Risk::DataLoss | Risk::Rejected | Risk::Rerun => true,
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

/// `RISK[=PARENT]`.
#[derive(Clone, Debug)]
pub struct Approval {
    pub risk: Risk,
    parent: Option<Pattern>,
}

impl Approval {
    /// `owner` is the changed object's parent, or a plain object itself.
    pub fn covers(&self, risk: Risk, owner: &Id) -> bool {
        self.risk == risk
            && self
                .parent
                .as_ref()
                .is_none_or(|pattern| pattern.matches(owner))
    }
}

impl FromStr for Approval {
    type Err = String;

    fn from_str(text: &str) -> Result<Approval, String> {
        match text.split_once('=') {
            Some((risk, parent)) => Ok(Approval {
                risk: risk.parse()?,
                parent: Some(parent.parse()?),
            }),
            None => Ok(Approval {
                risk: text.parse()?,
                parent: None,
            }),
        }
    }
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.parent {
            Some(parent) => write!(f, "{}={parent}", self.risk),
            None => write!(f, "{}", self.risk),
        }
    }
}
