//! What the inputs can name outside the repository. `beget fetch` downloads it, and `beget.lock` says what it was.

pub mod address;
pub mod archive;
mod index;
pub mod lock;
mod mirrors;
mod repository;
pub mod version;

use std::fmt;

pub use index::{ChartVersion, Index, no_such_version};
pub use lock::{Lock, Pin};
pub use mirrors::{Mirrors, is_folder};
pub use repository::is_same_repository;
pub use version::{Range, Version};

use crate::digest::{is_hex, is_oci_digest, oci_digest};
use crate::problem::{Code, Problem};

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
    File {
        url: String,
        /// A digest of the URL's query, if it has one. The query may choose a version, and may be a token.
        query: Option<String>,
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

impl Remote {
    pub fn file(url: &str) -> Remote {
        let query = url.split_once('?').map(|(_, query)| query);
        Remote::File {
            url: url.into(),
            query: query.map(|query| oci_digest(query.as_bytes())),
        }
    }

    pub fn url(&self) -> &str {
        match self {
            Remote::Chart { repository, .. } => repository,
            Remote::Artifact { url, .. } | Remote::Git { url, .. } | Remote::File { url, .. } => {
                url
            }
        }
    }

    /// As `beget.lock` names it.
    pub fn without_credentials(&self) -> Remote {
        let mut public = self.clone();
        let (Remote::Chart {
            repository: url, ..
        }
        | Remote::Artifact { url, .. }
        | Remote::Git { url, .. }
        | Remote::File { url, .. }) = &mut public;
        *url = address::public(url);
        public
    }

    /// Its parts go into URLs and onto Git's command line, and may come from a tenant.
    pub fn check(&self) -> Result<(), Problem> {
        let schemes: &[&str] = match self {
            Remote::Chart { .. } => &["https", "http", "oci"],
            Remote::Artifact { .. } => &["oci"],
            Remote::File { .. } => &["https", "http"],
            Remote::Git { .. } => &["https", "http", "ssh"],
        };
        address::check(self.url(), schemes)?;
        self.check_name()
    }

    /// The part of [`Remote::check`] that is about what it names at its URL.
    pub fn check_name(&self) -> Result<(), Problem> {
        match self {
            Remote::Chart { name, .. } => {
                require(address::is_plain_path(name), name, "a chart's name")
            }
            Remote::Artifact { reference, .. } => match reference {
                ArtifactRef::Digest(digest) => {
                    require(is_oci_digest(digest), digest, "a digest such as `sha256:…`")
                }
                ArtifactRef::Tag(_) | ArtifactRef::Semver { .. } => Ok(()),
            },
            Remote::File { .. } => Ok(()),
            Remote::Git { reference, .. } => match reference {
                GitRef::Commit(commit) => {
                    require(is_commit(commit), commit, "a commit's whole hash")
                }
                GitRef::Branch(name) | GitRef::Tag(name) | GitRef::Name(name) => {
                    require(is_ref_name(name), name, "the name of a branch or a tag")
                }
                GitRef::Default | GitRef::Semver(_) => Ok(()),
            },
        }
    }
}

/// Such as ``the chart `podinfo` 6.x from https://charts.example.com``.
impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let url = address::public(self.url());
        match self {
            Remote::Chart { name, version, .. } => {
                write!(f, "the chart `{name}` {version} from {url}")
            }
            Remote::Artifact { reference, .. } => match reference {
                ArtifactRef::Tag(tag) => write!(f, "the artifact {url}:{tag}"),
                ArtifactRef::Semver { range, .. } => write!(f, "the artifact {url} {range}"),
                ArtifactRef::Digest(digest) => write!(f, "the artifact {url}@{digest}"),
            },
            Remote::File { .. } => write!(f, "the file {url}"),
            Remote::Git { reference, .. } => match reference {
                GitRef::Default => write!(f, "the default branch of {url}"),
                GitRef::Branch(name) => write!(f, "the branch `{name}` of {url}"),
                GitRef::Tag(name) => write!(f, "the tag `{name}` of {url}"),
                GitRef::Semver(range) => write!(f, "the version {range} of {url}"),
                GitRef::Name(name) => write!(f, "the ref `{name}` of {url}"),
                GitRef::Commit(commit) => write!(f, "the commit {commit} of {url}"),
            },
        }
    }
}

/// What is wrong with a source itself, wherever beget runs.
pub fn fault(message: impl Into<String>) -> Problem {
    Problem::new(Code::Source, message)
}

/// Of SHA-1 or of SHA-256.
pub fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && is_hex(text)
}

/// It has nothing that Git would take for an option, a pattern or a refspec.
fn is_ref_name(name: &str) -> bool {
    let is_special = |character: char| character.is_control() || " ~^:?*[\\".contains(character);
    !name.is_empty()
        && !name.starts_with(['-', '/'])
        && !name.contains("..")
        && !name.contains(is_special)
}

fn require(holds: bool, text: &str, what: &str) -> Result<(), Problem> {
    if holds {
        Ok(())
    } else {
        Err(fault(format!("`{text}` is not {what}")))
    }
}
