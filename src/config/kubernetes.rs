//! The key `kubernetes`: which release an environment's cluster runs.

use std::fmt;
use std::sync::Arc;

use super::{Place, file};
use crate::problem::Problem;
use crate::schema::Release;
use crate::text::shorten;
use crate::value::Value;

/// It prints as charts see it, such as `1.34.0`. That is part of the output, so the patch is only ever the one written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kubernetes {
    minor: u32,
    patch: u32,
}

impl Default for Kubernetes {
    fn default() -> Kubernetes {
        Kubernetes {
            minor: Release::DEFAULT_MINOR,
            patch: 0,
        }
    }
}

impl fmt::Display for Kubernetes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "1.{}.{}", self.minor, self.patch)
    }
}

impl Kubernetes {
    pub fn release(self) -> Arc<Release> {
        Release::of(self.minor)
    }

    /// `None` if the settings at `place` name no release, or a wrong one.
    pub(super) fn read(
        settings: &file::Settings,
        place: &Place,
        problems: &mut Vec<Problem>,
    ) -> Option<Kubernetes> {
        let text = match settings.kubernetes.as_ref()? {
            Value::Str(text) => text.to_string(),
            other => other.to_string(),
        };
        let shown = shorten(&text, 40);
        let message = match parse(&text) {
            Some(known) if Release::MINORS.contains(&known.minor) => return Some(known),
            Some(_) => format!("beget does not know Kubernetes {shown}"),
            None => format!("`{shown}` is not a release of Kubernetes"),
        };
        let known: Vec<String> = Release::MINORS
            .map(|minor| format!("\"1.{minor}\""))
            .collect();
        let hint = format!("write one of {}, with or without a patch", known.join(", "));
        problems.push(place.below("kubernetes").error(message).hint(hint));
        None
    }
}

fn parse(text: &str) -> Option<Kubernetes> {
    // A distribution adds its own build, as in `1.36.2-gke.100`.
    let text = text.split(['-', '+']).next()?;
    let numbers = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.")?;
    let (minor, patch) = numbers.split_once('.').unwrap_or((numbers, "0"));
    Some(Kubernetes {
        minor: plain_number(minor)?,
        patch: plain_number(patch)?,
    })
}

/// Without a sign or a leading zero.
fn plain_number(text: &str) -> Option<u32> {
    let number: u32 = text.parse().ok()?;
    (number.to_string() == text).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_a_release_with_or_without_a_patch() {
        let cases = [
            ("1.36", Some("1.36.0")),
            ("v1.36", Some("1.36.0")),
            ("1.36.2", Some("1.36.2")),
            ("v1.36.12", Some("1.36.12")),
            ("", None),
            ("1", None),
            ("2.36", None),
            ("1.036", None),
            ("1.+36", None),
            ("1.36.", None),
            ("1.36.x", None),
            ("1.36.2.1", None),
            ("1.36.2-gke.100", Some("1.36.2")),
            ("v1.36.2+k3s1", Some("1.36.2")),
            ("1.99999999999", None),
        ];
        for (text, expected) in cases {
            let found = parse(text).map(|version| version.to_string());
            assert_eq!(found.as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn the_starter_names_the_newest_release() {
        let line = format!("\nkubernetes: \"1.{}\"\n", Release::MINORS.end());
        assert!(include_str!("../cli/starter/beget.yaml").contains(&line));
    }
}
