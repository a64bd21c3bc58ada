//! What a change means where its baseline is a cluster.

/// How one object in a cluster is not what Git has.
pub struct Drift {
    pub finding: Finding,
    /// What will happen, or what to do.
    pub outlook: String,
    /// One for each of the change's fields.
    pub fields: Vec<FieldDrift>,
}

/// Reports list them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Finding {
    Missing,
    /// It is not in the cluster, and what would apply it is suspended.
    Suspended,
    Deleting,
    Differs,
    /// It has an owner that Git does not give it.
    Owned,
    /// It has left Git, and waits for someone to delete it.
    Protected,
    LeftOver,
}

pub struct FieldDrift {
    /// Who holds the field in the cluster, sorted.
    pub managers: Vec<String>,
    /// Whether the next sync leaves the cluster's value as it is.
    pub stays: bool,
    /// Both, in words.
    pub remark: String,
}

impl Finding {
    pub const ALL: [Finding; 7] = [
        Finding::Missing,
        Finding::Suspended,
        Finding::Deleting,
        Finding::Differs,
        Finding::Owned,
        Finding::Protected,
        Finding::LeftOver,
    ];

    /// As the JSON report names it.
    pub fn name(self) -> &'static str {
        match self {
            Finding::Missing => "missing",
            Finding::Suspended => "suspended",
            Finding::Deleting => "deleting",
            Finding::Differs => "differs",
            Finding::Owned => "owned",
            Finding::Protected => "protected",
            Finding::LeftOver => "left-over",
        }
    }
}
