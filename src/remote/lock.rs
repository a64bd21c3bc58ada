//! `beget.lock`: what each source was when it was fetched. Its bytes are a stored format.

use std::collections::BTreeMap;
use std::io;

use super::{ArtifactRef, GitRef, Range, Remote, Version, fault, is_commit};
use crate::digest::is_oci_digest;
use crate::problem::Problem;
use crate::tree::Tree;
use crate::value::{FieldPath, Value};
use crate::yaml;

pub const FILE_NAME: &str = "beget.lock";

const HEADING: &str = "# Written by `beget fetch`. Commit it.\nversion: 1\n";
const REPAIR: &str =
    "restore it, or delete it, and run `beget fetch`; in a merge, either side will do";

/// Its sources have no credentials.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lock(pub BTreeMap<Remote, Pin>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pin {
    /// A chart's version, an artifact's tag, or a commit's branch or tag. It may be empty.
    pub version: String,
    /// A manifest's digest or a commit. It is empty for a file, and for a chart in a Helm repository.
    pub revision: String,
    /// Of the archive, as `sha256:…`.
    pub digest: String,
}

impl Lock {
    /// A missing file is an empty lock.
    pub fn read(files: &dyn Tree) -> Result<Lock, Problem> {
        match files.read(FILE_NAME) {
            Ok(bytes) => Lock::parse(&bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Lock::default()),
            Err(error) => Err(Problem::io("read", FILE_NAME, &error)),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Lock, Problem> {
        let document = yaml::read_one(FILE_NAME, bytes)
            .map_err(|mut problems| problems.swap_remove(0).hint(REPAIR))?;
        let at = |path: FieldPath, problem: Problem| problem.at(document.source.find_value(&path));
        match document.value["version"].as_int() {
            Some(1) => {}
            Some(2..) => {
                let problem =
                    fault("beget.lock is from a newer version of beget").hint("upgrade beget");
                return Err(at("version".into(), problem));
            }
            _ => {
                return Err(fault("beget.lock has no `version`")
                    .hint(REPAIR)
                    .in_file(FILE_NAME));
            }
        }
        let mut lock = Lock::default();
        for (index, entry) in document.value["sources"].items().iter().enumerate() {
            let damaged = |message: &str| {
                at(
                    FieldPath::from("sources").index(index),
                    fault(message).hint(REPAIR),
                )
            };
            let pin = Pin {
                version: entry["resolved"].text().into(),
                revision: entry["revision"].text().into(),
                digest: entry["digest"].text().into(),
            };
            let Some(remote) = parse_remote(entry).filter(|remote| pin.is_well_formed_for(remote))
            else {
                return Err(damaged("this entry of beget.lock is damaged"));
            };
            if !pin.answers(&remote) {
                return Err(damaged(
                    "this entry of beget.lock holds another version than it names",
                ));
            }
            // A merge may have brought the same entry twice.
            if lock.0.get(&remote).is_some_and(|earlier| *earlier != pin) {
                return Err(damaged("beget.lock has this source twice"));
            }
            lock.0.insert(remote, pin);
        }
        Ok(lock)
    }

    /// The blank lines let Git merge changes to neighbours.
    pub fn text(&self) -> String {
        if self.0.is_empty() {
            return format!("{HEADING}sources: []\n");
        }
        let mut entries: Vec<String> = self
            .0
            .iter()
            .map(|(remote, pin)| entry_text(remote, pin))
            .collect();
        entries.sort();
        format!("{HEADING}sources:\n\n{}", entries.join("\n"))
    }
}

impl Pin {
    /// Its parts go into paths and URLs, and onto Git's command line.
    fn is_well_formed_for(&self, remote: &Remote) -> bool {
        let has_valid_revision = match remote {
            Remote::Chart { .. } if self.revision.is_empty() => true,
            Remote::Chart { .. } | Remote::Artifact { .. } => is_oci_digest(&self.revision),
            Remote::Git { .. } => is_commit(&self.revision),
            Remote::File { .. } => self.revision.is_empty(),
        };
        has_valid_revision && is_oci_digest(&self.digest)
    }

    /// Otherwise beget would show one version, and the cluster get another.
    fn answers(&self, remote: &Remote) -> bool {
        match remote {
            Remote::Chart { version, .. } => self.version == *version || self.is_in(version),
            Remote::Artifact { reference, .. } => match reference {
                ArtifactRef::Tag(tag) => self.version == *tag,
                ArtifactRef::Semver { range, .. } => self.is_in(range),
                ArtifactRef::Digest(digest) => self.revision == *digest,
            },
            Remote::Git { reference, .. } => match reference {
                GitRef::Branch(name) | GitRef::Tag(name) => self.version == *name,
                GitRef::Semver(range) => self.is_in(range),
                GitRef::Commit(commit) => self.revision == *commit,
                GitRef::Default | GitRef::Name(_) => true,
            },
            Remote::File { .. } => true,
        }
    }

    fn is_in(&self, range: &str) -> bool {
        let Some(version) = Version::parse(&self.version.replace('_', "+")) else {
            return false;
        };
        Range::parse(range).is_ok_and(|range| range.contains(&version))
    }
}

pub fn entry_text(remote: &Remote, pin: &Pin) -> String {
    let mut text = String::new();
    let mut write = |key: &str, value: &str| {
        let start = if text.is_empty() { "- " } else { "  " };
        text += &format!("{start}{key}: {}\n", yaml::emit_scalar(&value.into()));
    };
    match remote {
        Remote::Chart {
            repository,
            name,
            version,
        } => {
            write("chart", name);
            write("repository", repository);
            write("version", version);
        }
        Remote::Artifact {
            url,
            reference,
            layer,
        } => {
            write("artifact", url);
            if let Some(layer) = layer {
                write("layer", layer);
            }
            match reference {
                ArtifactRef::Tag(tag) => write("tag", tag),
                ArtifactRef::Digest(digest) => write("manifest", digest),
                ArtifactRef::Semver { range, filter } => {
                    write("semver", range);
                    if let Some(filter) = filter {
                        write("semverFilter", filter);
                    }
                }
            }
        }
        Remote::File { url, query } => {
            write("file", url);
            if let Some(query) = query {
                write("query", query);
            }
        }
        Remote::Git { url, reference } => {
            write("git", url);
            match reference {
                GitRef::Default => {}
                GitRef::Branch(name) => write("branch", name),
                GitRef::Tag(name) => write("tag", name),
                GitRef::Semver(range) => write("semver", range),
                GitRef::Name(name) => write("name", name),
                GitRef::Commit(commit) => write("commit", commit),
            }
        }
    }
    if !pin.version.is_empty() {
        write("resolved", &pin.version);
    }
    if !pin.revision.is_empty() {
        write("revision", &pin.revision);
    }
    write("digest", &pin.digest);
    text
}

fn parse_remote(entry: &Value) -> Option<Remote> {
    let field = |key: &str| entry[key].as_str().map(String::from);
    if let Some(name) = field("chart") {
        return Some(Remote::Chart {
            repository: field("repository")?,
            name,
            version: field("version")?,
        });
    }
    if let Some(url) = field("file") {
        return Some(Remote::File {
            url,
            query: field("query"),
        });
    }
    if let Some(url) = field("artifact") {
        let reference = if let Some(tag) = field("tag") {
            ArtifactRef::Tag(tag)
        } else if let Some(range) = field("semver") {
            ArtifactRef::Semver {
                range,
                filter: field("semverFilter"),
            }
        } else {
            ArtifactRef::Digest(field("manifest")?)
        };
        return Some(Remote::Artifact {
            url,
            reference,
            layer: field("layer"),
        });
    }
    let reference = field("branch")
        .map(GitRef::Branch)
        .or(field("tag").map(GitRef::Tag))
        .or(field("semver").map(GitRef::Semver))
        .or(field("name").map(GitRef::Name))
        .or(field("commit").map(GitRef::Commit));
    Some(Remote::Git {
        url: field("git")?,
        reference: reference.unwrap_or(GitRef::Default),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::digest::{oci_digest, sha256};

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn a_lock_is_read_as_it_was_written(word in "1\\.10|no|[ -~é\n]{1,12}") {
            let digest = oci_digest(word.as_bytes());
            let commit = sha256(&word);
            let mut lock = Lock::default();
            let mut add = |remote: Remote, version: &str, revision: &str| {
                lock.0.insert(remote, Pin { version: version.into(), revision: revision.into(), digest: digest.clone() });
            };
            let artifact = |reference| Remote::Artifact { url: word.clone(), reference, layer: Some(word.clone()) };
            let git = |reference| Remote::Git { url: word.clone(), reference };
            add(Remote::Chart { repository: word.clone(), name: word.clone(), version: word.clone() }, &word, "");
            add(artifact(ArtifactRef::Tag(word.clone())), &word, &digest);
            add(artifact(ArtifactRef::Semver { range: "*".into(), filter: Some(word.clone()) }), "1.0.0_a", &digest);
            add(artifact(ArtifactRef::Digest(digest.clone())), "", &digest);
            add(Remote::file(&word), "", "");
            add(Remote::file(&format!("{word}?a")), "", "");
            add(git(GitRef::Default), "", &commit);
            add(git(GitRef::Branch(word.clone())), &word, &commit);
            add(git(GitRef::Tag(word.clone())), &word, &commit);
            add(git(GitRef::Name(word.clone())), &word, &commit);
            add(git(GitRef::Semver("1".into())), "v1.2.3", &commit);
            add(git(GitRef::Commit(commit.clone())), "", &commit);
            prop_assert_eq!(Lock::parse(lock.text().as_bytes()), Ok(lock));
        }
    }
}
