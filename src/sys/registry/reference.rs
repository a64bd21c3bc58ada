//! The name of an artifact in a registry: `registry/repository:tag`.

use std::fmt;

pub struct ArtifactReference<'a> {
    /// With its port, if it has one.
    pub host: &'a str,
    pub repository: &'a str,
    pub tag: &'a str,
}

impl ArtifactReference<'_> {
    /// A reference is not a URL, even with Flux's `oci://` before it: the tag is no part of a path.
    pub fn parse(text: &str) -> Option<ArtifactReference<'_>> {
        // That is either a password or a digest, which cannot be pushed to.
        if text.contains('@') {
            return None;
        }
        let (host, rest) = text.trim_start_matches("oci://").split_once('/')?;
        let (repository, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        if !is_host(host) || !is_repository(repository) || !is_tag(tag) {
            return None;
        }
        Some(ArtifactReference {
            host,
            repository,
            tag,
        })
    }
}

impl fmt::Display for ArtifactReference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}:{}", self.host, self.repository, self.tag)
    }
}

/// Docker takes a first part with no dot and no port for an account on Docker Hub. beget assumes no registry.
fn is_host(host: &str) -> bool {
    host == "localhost" || (host.contains(['.', ':']) && !host.ends_with(':'))
}

pub fn is_tag(tag: &str) -> bool {
    is_word(tag)
}

pub fn is_repository(repository: &str) -> bool {
    repository.split('/').all(is_word) && repository == repository.to_lowercase()
}

fn is_word(word: &str) -> bool {
    !word.is_empty()
        && !word.starts_with(['.', '-'])
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_names_its_registry_and_one_repository() {
        let cases = [
            (
                "a port",
                "localhost:5000/a/b:V1",
                Some("localhost:5000/a/b:V1"),
            ),
            ("Flux's form", "oci://r.test/a", Some("r.test/a:latest")),
            ("no registry", "team/a:prod", None),
            ("a password", "ci:hunter2@r.test/a", None),
            ("upper case", "r.test/Team:prod", None),
            ("a way out of the repository", "r.test/a/../b", None),
            ("an empty tag", "r.test/a:", None),
        ];
        for (name, text, expected) in cases {
            let parsed = ArtifactReference::parse(text).map(|reference| reference.to_string());
            assert_eq!(parsed.as_deref(), expected, "{name}");
        }
    }
}
