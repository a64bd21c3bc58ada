//! One line of `.sourceignore` or `spec.ignore`.
//!
//! The syntax is Git's, but not all of the meaning, so no crate for `.gitignore` fits: a rule is tried on each file by
//! itself, which lets `!` bring one back from a folder that is left out, and `**` never backtracks.

use super::name_pattern::NamePattern;

pub struct Rule {
    /// As it is written.
    pub text: String,
    /// Whether it starts with `!`.
    pub keeps: bool,
    only_folders: bool,
    shape: Shape,
}

enum Shape {
    /// It has no slash but at its end.
    AnyDepth(NamePattern),
    FromTop(Vec<Step>),
}

struct Step {
    name: NamePattern,
    /// Whether `**` comes before it.
    skips: bool,
}

/// A path from the folder that a rule is written in.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub path: &'a str,
    pub is_folder: bool,
}

/// A malformed rule matches nothing, so it is `None`.
pub fn parse(text: &str) -> Vec<Option<Rule>> {
    let is_rule = |line: &&str| !line.starts_with('#') && !line.trim().is_empty();
    text.lines().filter(is_rule).map(Rule::new).collect()
}

/// The last rule that matches.
pub fn deciding<'a>(rules: &'a [Option<Rule>], candidate: Candidate) -> Option<&'a Rule> {
    let mut last_first = rules.iter().rev().flatten();
    last_first.find(|rule| rule.matches(candidate))
}

impl Rule {
    fn new(line: &str) -> Option<Rule> {
        let mut pattern = line.strip_prefix('!').unwrap_or(line);
        if !pattern.ends_with("\\ ") {
            pattern = pattern.trim_end_matches(' ');
        }
        let only_folders = pattern.ends_with('/');
        let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
        let shape = if pattern.contains('/') {
            Shape::FromTop(steps(pattern)?)
        } else {
            Shape::AnyDepth(NamePattern::new(pattern)?)
        };
        Some(Rule {
            text: line.into(),
            keeps: line.starts_with('!'),
            only_folders,
            shape,
        })
    }

    fn matches(&self, candidate: Candidate) -> bool {
        let mut names = candidate.path.split('/');
        let is_found = match &self.shape {
            Shape::AnyDepth(pattern) => names.any(|name| pattern.matches(name)),
            Shape::FromTop(steps) => steps.iter().all(|step| step.take(&mut names)),
        };
        let has_found_folder = candidate.is_folder || names.next().is_some();
        is_found && (has_found_folder || !self.only_folders)
    }
}

impl Step {
    fn take<'a>(&self, names: &mut impl Iterator<Item = &'a str>) -> bool {
        if self.skips {
            names.any(|name| self.name.matches(name))
        } else {
            names.next().is_some_and(|name| self.name.matches(name))
        }
    }
}

fn steps(pattern: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    let mut skips = false;
    for part in pattern.split('/') {
        if !part.is_empty() && part != "**" {
            if part.contains("**") {
                return None;
            }
            let name = NamePattern::new(part)?;
            steps.push(Step { name, skips });
        }
        skips = part == "**";
    }
    (!steps.is_empty()).then_some(steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_rule_that_matches_decides_for_a_file() {
        let cases = [
            ("*.md", "a/b.md", true),
            ("docs", "a/docs/b.yaml", true),
            ("docs/", "a/docs", false),
            ("/docs", "a/docs/b.yaml", false),
            ("a/b", "x/a/b", false),
            ("a/**/c", "a/c", true),
            ("a/**/c", "a/x/y/c/d", true),
            ("**/a/b", "a/x/a/b", false),
            ("a/b**", "a/bc", false),
            ("/**", "a", false),
            ("/*\n!/deploy/a", "deploy/a/b.yaml", false),
            ("/*\n!/deploy/a", "deploy/b.yaml", true),
            ("a.yaml  \r\n", "a.yaml", true),
            ("# a", "# a", false),
            ("\\#a", "#a", true),
            ("*.{md,txt}", "a.md", false),
            ("a?{b}", "ax{b}", true),
            ("[^a]", "b", true),
            ("[!a]", "b", false),
            ("[a", "[a", false),
        ];
        for (text, path, expected) in cases {
            let rules = parse(text);
            let candidate = Candidate {
                path,
                is_folder: false,
            };
            let is_ignored = deciding(&rules, candidate).is_some_and(|rule| !rule.keeps);
            assert_eq!(is_ignored, expected, "{text:?} on {path}");
        }
    }
}
