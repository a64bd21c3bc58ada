//! Versions and ranges, as Helm and Flux read them. The `semver` crate's ranges are Cargo's, which differ: there `1.2.3`
//! means `^1.2.3`, and there is no `||`, no `!=` and no `v`.

use std::sync::LazyLock;

use regex::Regex;
use semver::Prerelease;

use super::fault;
use crate::problem::Problem;

const VERSION_IN_RANGE: &str =
    r"v?[0-9xX*]+(?:\.[0-9xX*]+){0,2}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?";

static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"^(!=|>=|=>|<=|=<|~>|[=<>~^]|)\s*({VERSION_IN_RANGE})(?:\s*,\s*|\s+|$)");
    Regex::new(&pattern).expect("a valid pattern")
});

static FROM_TO: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"({VERSION_IN_RANGE})\s+-\s+({VERSION_IN_RANGE})"))
        .expect("a valid pattern")
});

/// What follows a `+` plays no part.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    numbers: [u64; 3],
    /// An empty one sorts last.
    prerelease: Prerelease,
}

/// A version is in it if it meets all the comparisons of one alternative.
pub struct Range(Vec<Vec<Comparison>>);

struct Comparison {
    operator: Operator,
    /// With zeros for what is left open.
    version: Version,
    /// How many numbers are written: 2 in `1.2` and in `1.2.x`.
    given: usize,
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    Below,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

impl Version {
    /// It has all three numbers, and may have a `v` before them.
    pub fn parse(text: &str) -> Option<Version> {
        let comparison = Comparison::parse(Operator::Equal, text)?;
        (comparison.given == 3).then_some(comparison.version)
    }
}

impl Range {
    /// An empty text is `*`.
    pub fn parse(text: &str) -> Result<Range, Problem> {
        let written = if text.is_empty() { "*" } else { text };
        let mut alternatives = Vec::new();
        for alternative in FROM_TO.replace_all(written, ">=$1 <=$2").split("||") {
            let Some(comparisons) = parse_comparisons(alternative.trim()) else {
                let problem = fault(format!("`{text}` is not a version or a range"));
                return Err(problem.hint("write it as `1.2.3`, `1.2.x` or `>=1.2.0 <2.0.0`"));
            };
            alternatives.push(comparisons);
        }
        Ok(Range(alternatives))
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|comparisons| {
            let takes_prereleases = comparisons
                .iter()
                .any(|one| !one.version.prerelease.is_empty());
            (takes_prereleases || version.prerelease.is_empty())
                && comparisons.iter().all(|one| one.holds_for(version))
        })
    }

    /// Of equal versions, the last. What is not a version is passed over.
    pub fn newest<T>(
        &self,
        candidates: impl IntoIterator<Item = T>,
        version_of: impl Fn(&T) -> Option<Version>,
    ) -> Option<T> {
        candidates
            .into_iter()
            .filter(|candidate| {
                version_of(candidate).is_some_and(|version| self.contains(&version))
            })
            .max_by_key(&version_of)
    }
}

fn parse_comparisons(text: &str) -> Option<Vec<Comparison>> {
    if text.is_empty() || text.ends_with(',') {
        return None;
    }
    let mut comparisons = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let found = COMPARISON.captures(rest)?;
        let operator = match &found[1] {
            "!=" => Operator::NotEqual,
            ">" => Operator::Above,
            "<" => Operator::Below,
            ">=" | "=>" => Operator::AtLeast,
            "<=" | "=<" => Operator::AtMost,
            "~" | "~>" => Operator::Tilde,
            "^" => Operator::Caret,
            _ => Operator::Equal,
        };
        comparisons.push(Comparison::parse(operator, &found[2])?);
        rest = &rest[found[0].len()..];
    }
    Some(comparisons)
}

impl Comparison {
    fn parse(operator: Operator, text: &str) -> Option<Comparison> {
        let mut text = text.strip_prefix('v').unwrap_or(text);
        if let Some((before, build)) = text.split_once('+') {
            semver::BuildMetadata::new(build)
                .ok()
                .filter(|build| !build.is_empty())?;
            text = before;
        }
        let mut prerelease = Prerelease::EMPTY;
        if let Some((before, suffix)) = text.split_once('-') {
            prerelease = Prerelease::new(suffix)
                .ok()
                .filter(|parsed| !parsed.is_empty())?;
            text = before;
        }
        let mut numbers = [0; 3];
        let mut given = 0;
        for part in text
            .split('.')
            .take_while(|part| !matches!(*part, "x" | "X" | "*"))
        {
            *numbers.get_mut(given)? = part.parse().ok()?;
            given += 1;
        }
        Some(Comparison {
            operator,
            version: Version {
                numbers,
                prerelease,
            },
            given,
        })
    }

    fn holds_for(&self, version: &Version) -> bool {
        let bound = &self.version;
        let is_whole = self.given == 3;
        let shares = |count: usize| version.numbers[..count] == bound.numbers[..count];
        // Helm takes a lone `*` for `0.0` after `<=`, and for `0.0.0` after `>`, `!=` and `^`.
        let is_star = self.given == 0;
        match self.operator {
            Operator::Equal if is_whole => version == bound,
            Operator::Equal | Operator::Tilde => {
                let is_anything = is_star || (is_whole && bound.numbers == [0; 3]);
                version >= bound && (is_anything || shares(self.given.min(2)))
            }
            Operator::NotEqual if is_whole || is_star => version != bound,
            Operator::NotEqual if self.given == 1 => !shares(1),
            Operator::NotEqual => !shares(2) || version.prerelease != bound.prerelease,
            Operator::Above if is_whole || is_star => version > bound,
            Operator::Above => version.numbers[..self.given] > bound.numbers[..self.given],
            Operator::Below => version < bound,
            Operator::AtLeast => version >= bound,
            Operator::AtMost if is_whole => version <= bound,
            Operator::AtMost if is_star => shares(2),
            Operator::AtMost => version.numbers[..self.given] <= bound.numbers[..self.given],
            Operator::Caret => {
                let leading_zeros = bound
                    .numbers
                    .iter()
                    .take_while(|number| **number == 0)
                    .count();
                let fixed = if is_star {
                    3
                } else {
                    self.given.min(leading_zeros + 1)
                };
                version >= bound && shares(fixed)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The file holds what Helm's own library says.
    #[test]
    fn a_range_holds_the_versions_that_it_does_for_helm() {
        let mut lines = include_str!("../../testdata/ranges.tsv")
            .lines()
            .filter(|line| !line.starts_with('#'));
        let versions: Vec<&str> = lines.next().unwrap().split(' ').collect();
        for line in lines {
            let (expected, text) = line.split_once('\t').unwrap();
            let mut actual = String::new();
            match Range::parse(text) {
                Ok(range) => {
                    for version in &versions {
                        let is_in =
                            Version::parse(version).is_some_and(|version| range.contains(&version));
                        actual.push(if is_in { '+' } else { '.' });
                    }
                }
                Err(_) => actual.push_str("invalid"),
            }
            assert_eq!(actual, expected, "{text}");
        }
    }
}
