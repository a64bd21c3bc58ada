//! A commit of a Git repository.

use super::{Download, Wanted};
use crate::digest::is_hex;
use crate::problem::Problem;
use crate::remote::{GitRef, Range, Version, fault, is_commit, no_such_version};
use crate::sources::store::Store;
use crate::sys::git::download::RemoteRepository;

/// As Git abbreviates one.
const SHORTEST_HASH: usize = 7;
const TAGS: &str = "refs/tags/";
const BRANCHES: &str = "refs/heads/";

struct Found {
    /// Its branch or tag, or nothing.
    name: String,
    commit: String,
}

pub fn commit(
    store: &Store,
    url: &str,
    reference: &GitRef,
    wanted: Wanted,
) -> Result<Download, Problem> {
    let repository = RemoteRepository::new(url)?;
    let found = match wanted {
        Wanted::Newest { .. } => find(&repository, reference)?,
        Wanted::Locked(pin) => Found {
            name: pin.version.clone(),
            commit: pin.revision.clone(),
        },
    };
    if let Wanted::Newest {
        earlier: Some(earlier),
    } = wanted
        && earlier.revision == found.commit
        && let Some(archive) = store.archive(&earlier.digest)
    {
        return Ok(Download::new(&found.name, &found.commit, archive));
    }
    let Some(archive) = repository.pack(&found.commit)? else {
        let problem = fault(format!("the repository has no commit {}", found.commit));
        return Err(match wanted {
            Wanted::Locked(_) => {
                problem.hint("if its history was rewritten, run `beget fetch --update`")
            }
            Wanted::Newest { .. } => problem,
        });
    };
    Ok(Download::new(&found.name, &found.commit, archive))
}

fn find(repository: &RemoteRepository, reference: &GitRef) -> Result<Found, Problem> {
    match reference {
        GitRef::Commit(commit) => Ok(Found {
            name: String::new(),
            commit: commit.clone(),
        }),
        GitRef::Semver(range) => newest_tag(repository, range),
        GitRef::Default => first_of(repository, "", &["HEAD".into()]),
        GitRef::Branch(name) => first_of(repository, name, &[format!("{BRANCHES}{name}")]),
        GitRef::Tag(name) => first_of(repository, name, &[format!("{TAGS}{name}")]),
        GitRef::Name(name) => {
            // In Git's own order.
            let meanings = [
                name.clone(),
                format!("{TAGS}{name}"),
                format!("{BRANCHES}{name}"),
            ];
            first_of(repository, name, &meanings)
        }
    }
}

fn first_of(
    repository: &RemoteRepository,
    name: &str,
    full_names: &[String],
) -> Result<Found, Problem> {
    let refs = repository.refs(full_names)?;
    match full_names.iter().find_map(|full_name| refs.get(full_name)) {
        Some(commit) if is_commit(commit) => Ok(Found {
            name: name.into(),
            commit: commit.clone(),
        }),
        _ => Err(no_such_ref(&full_names[0])),
    }
}

/// No server finds a commit by the start of its hash.
fn no_such_ref(name: &str) -> Problem {
    let problem = fault(format!("the repository has no `{name}`"));
    if name.len() >= SHORTEST_HASH && is_hex(name) {
        return problem.hint("a commit needs its whole hash");
    }
    problem
}

fn newest_tag(repository: &RemoteRepository, range: &str) -> Result<Found, Problem> {
    let range = Range::parse(range)?;
    let refs = repository.refs(&[format!("{TAGS}*")])?;
    let tags = refs.keys().filter_map(|name| name.strip_prefix(TAGS));
    let Some(tag) = range.newest(tags.clone(), |tag| Version::parse(tag)) else {
        return Err(no_such_version(tags));
    };
    Ok(Found {
        name: tag.into(),
        commit: refs[&format!("{TAGS}{tag}")].clone(),
    })
}
