//! Kustomize's way of naming a folder in another Git repository.

use crate::remote::{GitRef, Remote};
use crate::tree;

const SCHEMES: [&str; 4] = ["https://", "http://", "ssh://", "file://"];
const COMMIT_DIGITS: usize = 40;

pub struct RemoteBase {
    pub repository: Remote,
    pub folder: String,
}

/// Whether Kustomize might go to the network for it.
pub fn looks_remote(reference: &str) -> bool {
    let lower_case = reference.to_ascii_lowercase();
    let starts = ["git::", "github.com/", "github.com:", "http:", "https:"];
    let (first_segment, rest) = reference.split_once(['/', ':']).unwrap_or_default();
    reference.contains("://")
        || reference.contains("?ref=")
        || starts.iter().any(|start| lower_case.starts_with(start))
        || (first_segment.contains('@') && !rest.is_empty())
}

pub fn is_web_url(reference: &str) -> bool {
    reference.starts_with("https://") || reference.starts_with("http://")
}

/// Kustomize first tries to download any such URL, and clones it if that gives no manifests. Offline, its form must tell.
pub fn is_file_url(reference: &str) -> bool {
    let Ok(url) = url::Url::parse(reference) else {
        return false;
    };
    if !is_web_url(reference) {
        return false;
    }
    let path = url.path();
    if path.ends_with(".yaml") || path.ends_with(".yml") || path.ends_with(".json") {
        return true;
    }
    if path.contains("/releases/download/") || path.contains("/releases/latest/download/") {
        return true;
    }
    let has_ref = url.query_pairs().any(|(key, _)| key == "ref");
    let has_marker = path.contains("//") || path.contains(".git") || path.contains("/_git/");
    let is_forge = matches!(url.host_str(), Some("github.com" | "gitlab.com"));
    !(has_ref || has_marker || is_forge)
}

impl RemoteBase {
    pub fn parse(reference: &str) -> Option<RemoteBase> {
        let reference = reference.strip_prefix("git::").unwrap_or(reference);
        let (address, query) = reference.split_once('?').unwrap_or((reference, ""));
        let (host, path) = address.split_at(end_of_host(address)?);
        let (repository, folder) = path.split_at(end_of_repository(host, path)?);
        let folder = tree::normalize(folder);
        if repository.is_empty() || !tree::is_within(&folder, "") {
            return None;
        }
        let host = match host {
            "github.com/" | "github.com:" => "https://github.com/",
            _ => host,
        };
        let repository = Remote::Git {
            url: format!("{host}{repository}"),
            reference: git_ref(query),
        };
        Some(RemoteBase { repository, folder })
    }
}

/// After the `/` or `:` that follows it.
fn end_of_host(address: &str) -> Option<usize> {
    match SCHEMES.into_iter().find(|one| address.starts_with(one)) {
        Some("file://") => Some("file://".len()),
        Some(scheme) => Some(scheme.len() + address[scheme.len()..].find('/')? + 1),
        None if address.contains("://") => None,
        None => {
            let end = address.find(['/', ':'])?;
            let host = &address[..end];
            (host == "github.com" || host.contains('@')).then_some(end + 1)
        }
    }
}

fn end_of_repository(host: &str, path: &str) -> Option<usize> {
    let end_of_segment = |from: usize| path[from..].find('/').map_or(path.len(), |at| from + at);
    if let Some(at) = path.find("_git/") {
        Some(end_of_segment(at + "_git/".len()))
    } else if let Some(at) = path.find("//") {
        Some(at)
    } else if let Some(at) = path.find(".git") {
        Some(at + ".git".len())
    } else if host == "file://" {
        Some(path.len())
    } else {
        Some(end_of_segment(path.find('/')? + 1))
    }
}

fn git_ref(query: &str) -> GitRef {
    let parameter = |name: &str| {
        let mut pairs = url::form_urlencoded::parse(query.as_bytes());
        let (_, value) = pairs.find(|(key, value)| key == name && !value.is_empty())?;
        Some(value.into_owned())
    };
    let Some(name) = parameter("ref").or_else(|| parameter("version")) else {
        return GitRef::Default;
    };
    if name.len() == COMMIT_DIGITS && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        GitRef::Commit(name)
    } else {
        GitRef::Name(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_split_as_kustomize_does() {
        let cases = [
            (
                "https://example.com/a/b/c//d/e?ref=v1",
                "https://example.com/a/b/c Name(\"v1\") d/e",
            ),
            (
                "https://example.com/a/b/c?version=v1&timeout=9",
                "https://example.com/a/b Name(\"v1\") c",
            ),
            ("github.com/a/b/c", "https://github.com/a/b Default c"),
            (
                "git@example.com:a/b.git/c",
                "git@example.com:a/b.git Default c",
            ),
            (
                "git::ssh://git@example.com:22/a/b",
                "ssh://git@example.com:22/a/b Default ",
            ),
            (
                "https://example.com/a/b/_git/c/d",
                "https://example.com/a/b/_git/c Default d",
            ),
            ("file:///a/b/c//d", "file:///a/b/c Default d"),
            ("https://example.com/a/b//../c", "none"),
            ("https://example.com/a", "none"),
            ("ftp://example.com/a/b", "none"),
        ];
        for (address, expected) in cases {
            let found = match RemoteBase::parse(address) {
                Some(RemoteBase {
                    repository: Remote::Git { url, reference },
                    folder,
                }) => format!("{url} {reference:?} {folder}"),
                _ => "none".into(),
            };
            assert_eq!(found, expected, "{address}");
        }
    }
}
