//! `mirrors` in beget.yaml: where `fetch` goes in place of a URL.

use std::collections::BTreeMap;

use super::address;
use crate::problem::{Code, Problem};

const SOURCE_SCHEMES: [&str; 4] = ["https://", "http://", "oci://", "ssh://"];
const OTHER_TARGET_SCHEMES: [&str; 2] = ["git://", "file://"];

/// Each target by the start of the URLs that it stands for.
#[derive(Clone, Default)]
pub struct Mirrors(BTreeMap<String, String>);

impl Mirrors {
    pub fn add(&mut self, prefix: &str, target: &str) -> Result<(), Problem> {
        if !starts_with_any(prefix, &SOURCE_SCHEMES) {
            let problem = Problem::new(Code::Config, "a mirror's key must be the start of a URL");
            return Err(problem
                .hint("such as `https://charts.example.com/` or `oci://registry.example.com/`"));
        }
        let is_url = starts_with_any(target, &SOURCE_SCHEMES)
            || starts_with_any(target, &OTHER_TARGET_SCHEMES);
        if !is_url && !is_folder(target) {
            let problem = Problem::new(Code::Config, "a mirror must be a URL or a folder");
            return Err(problem.hint("start it with `https://`, `oci://`, `ssh://`, `./` or `/`"));
        }
        self.0.insert(prefix.into(), target.into());
        Ok(())
    }

    /// Where to go, if a mirror stands for `url`. The URL's own login and query are for its own host, and are left out.
    pub fn find(&self, url: &str) -> Option<String> {
        let url = address::public(url);
        // Of two starts of one text, the longer sorts last.
        for (prefix, target) in self.0.iter().rev() {
            let Some(rest) = after(&url, prefix) else {
                continue;
            };
            if prefix.ends_with('/') || rest.is_empty() || rest.starts_with('/') {
                let joined = format!(
                    "{}/{}",
                    target.trim_end_matches('/'),
                    rest.trim_start_matches('/')
                );
                return Some(joined.trim_end_matches('/').into());
            }
            return Some(format!("{target}{rest}"));
        }
        None
    }
}

/// One that is relative counts from beget.yaml's folder.
pub fn is_folder(target: &str) -> bool {
    starts_with_any(target, &["/", "./", "../"])
}

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

/// A host's name matches only as a whole.
fn after<'a>(url: &'a str, prefix: &str) -> Option<&'a str> {
    if prefix.strip_suffix('/') == Some(url) {
        return Some("");
    }
    let rest = url.strip_prefix(prefix)?;
    let (_, after_scheme) = prefix.split_once("://")?;
    let ends_in_host = !after_scheme.is_empty() && !after_scheme.contains('/');
    if ends_in_host && !rest.is_empty() && !rest.starts_with('/') {
        return None;
    }
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_start_counts() {
        let mut mirrors = Mirrors::default();
        mirrors.add("https://a.test", "https://m.test/a/").unwrap();
        mirrors.add("https://a.test/team/", "./team").unwrap();
        mirrors.add("https://g.test/x", "/srv/y").unwrap();
        mirrors.add("oci://", "oci://m.test/").unwrap();
        let cases = [
            ("https://a.test", Some("https://m.test/a")),
            (
                "https://ci:hunter2@a.test/b?sig=1",
                Some("https://m.test/a/b"),
            ),
            ("https://a.test/team", Some("./team")),
            ("https://a.test/team/b", Some("./team/b")),
            ("https://a.test/teams", Some("https://m.test/a/teams")),
            ("https://g.test/x.git", Some("/srv/y.git")),
            ("oci://r.test/b", Some("oci://m.test/r.test/b")),
            ("https://a.test.other.test/b", None),
            ("https://a.test:8443/b", None),
        ];
        for (url, expected) in cases {
            assert_eq!(mirrors.find(url).as_deref(), expected, "{url}");
        }
    }
}
