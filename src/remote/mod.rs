//! What the inputs can name outside the repository. `beget fetch` downloads it, and `beget.lock` says what it was.

/// As it is asked for. A range or a tag is not yet resolved, and no mirror is applied.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Remote {
    Chart {
        /// `https://`, `http://` or `oci://`, without the chart's name.
        repository: String,
        name: String,
        /// A version or a range, in Helm's syntax. `*` is the newest.
        version: String,
    },
    Artifact {
        /// `oci://`, without a tag.
        url: String,
        reference: ArtifactRef,
        /// The media type of the layer to take. The default is the first layer.
        layer: Option<String>,
    },
    Git {
        url: String,
        reference: GitRef,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ArtifactRef {
    Tag(String),
    Semver {
        range: String,
        /// A regular expression that a tag must match.
        filter: Option<String>,
    },
    Digest(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum GitRef {
    /// Whatever the remote's `HEAD` is.
    Default,
    Branch(String),
    Tag(String),
    Semver(String),
    /// A full name such as `refs/pull/1/head`, or a short one that may be a branch or a tag.
    Name(String),
    Commit(String),
}
