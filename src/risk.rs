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
        ["data-loss", "rejected", "rerun", "restart", "access"][self as usize]
    }
}

impl FromStr for Risk {
    type Err = String;

    fn from_str(text: &str) -> Result<Risk, String> {
        let unknown = || {
            format!(
                "`{text}` is not a risk; the risks are {}",
                Risk::ALL.map(Risk::name).join(", ")
            )
        };
        Risk::ALL
            .into_iter()
            .find(|risk| risk.name() == text.trim())
            .ok_or_else(unknown)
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
        let (risk, parent) = text
            .split_once('=')
            .map_or((text, None), |(risk, parent)| (risk, Some(parent)));
        Ok(Approval {
            risk: risk.parse()?,
            parent: parent.map(str::parse).transpose()?,
        })
    }
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.risk)?;
        self.parent
            .iter()
            .try_for_each(|parent| write!(f, "={parent}"))
    }
}
