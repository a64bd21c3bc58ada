//! The levels that a repository, or one object, gives to codes.

use std::collections::BTreeMap;

use super::{Code, Problem, Severity};
use crate::value::FieldPath;

/// An object's own levels, such as `unknown-field=off, enum=warning`.
pub const ANNOTATION: &str = "beget.dev/checks";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Level {
    At(Severity),
    Off,
}

const NAMES: [(&str, Level); 4] = [
    ("error", Level::At(Severity::Error)),
    ("warning", Level::At(Severity::Warning)),
    ("note", Level::At(Severity::Note)),
    ("off", Level::Off),
];

/// A code that is not here keeps the level that its problem was given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Levels(BTreeMap<Code, Level>);

impl Levels {
    /// Takes one entry of `checks`, or of the annotation.
    pub fn set(&mut self, code: &str, level: &str) -> Result<(), Problem> {
        self.0.insert(adjustable_code(code)?, named_level(level)?);
        Ok(())
    }

    /// These levels with an annotation's over them. [`Levels::faults_in`] names the entries that are passed over.
    pub fn with_annotation(&self, annotation: &str) -> Levels {
        let mut levels = self.clone();
        levels.set_all(annotation);
        levels
    }

    /// What is wrong with an annotation. The paths are the object's.
    pub fn faults_in(annotation: &str) -> Vec<Problem> {
        Levels::default().set_all(annotation)
    }

    fn set_all(&mut self, annotation: &str) -> Vec<Problem> {
        let mut faults = Vec::new();
        for entry in annotation.split(',') {
            if entry.trim().is_empty() {
                continue;
            }
            let (code, level) = entry.split_once('=').unwrap_or((entry, ""));
            if let Err(fault) = self.set(code.trim(), level.trim()) {
                let path = FieldPath::from("metadata.annotations").key(ANNOTATION);
                faults.push(fault.field(path));
            }
        }
        faults
    }

    /// The severity that a problem gets. `None` if its code is off.
    pub fn severity(&self, problem: &Problem) -> Option<Severity> {
        match self.0.get(&problem.code) {
            None => Some(problem.severity),
            Some(Level::At(severity)) => Some(*severity),
            Some(Level::Off) => None,
        }
    }

    pub fn is_error(&self, problem: &Problem) -> bool {
        self.severity(problem) == Some(Severity::Error)
    }

    pub fn apply(&self, mut problem: Problem) -> Option<Problem> {
        problem.severity = self.severity(&problem)?;
        Some(problem)
    }

    pub fn apply_all(&self, problems: Vec<Problem>) -> Vec<Problem> {
        problems
            .into_iter()
            .filter_map(|problem| self.apply(problem))
            .collect()
    }
}

fn adjustable_code(name: &str) -> Result<Code, Problem> {
    let adjustable = Code::ALL.iter().filter(|code| code.is_adjustable());
    if let Some(code) = adjustable.clone().find(|code| code.name() == name) {
        return Ok(*code);
    }
    let message = format!("`{name}` is not a check that can be adjusted");
    Err(Problem::new(Code::Config, message).choose_from(name, adjustable.map(|code| code.name())))
}

fn named_level(name: &str) -> Result<Level, Problem> {
    if let Some((_, level)) = NAMES.iter().find(|(known, _)| *known == name) {
        return Ok(*level);
    }
    let problem = Problem::new(Code::Config, format!("`{name}` is not a level"));
    Err(problem.choose_from(name, NAMES.map(|(name, _)| name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_annotation_wins_over_the_repository_for_the_codes_that_it_names() {
        let repository = Levels::default().with_annotation("enum=off, plain-secret=error");
        let levels = repository.with_annotation("enum=note,, limit=off");
        let severity = |code| levels.severity(&Problem::new(code, ""));
        assert_eq!(severity(Code::Enum), Some(Severity::Note));
        assert_eq!(severity(Code::PlainSecret), Some(Severity::Error));
        assert_eq!(severity(Code::DuplicateHost), Some(Severity::Warning));
        assert_eq!(severity(Code::Limit), Some(Severity::Error));
        assert_eq!(repository.severity(&Problem::new(Code::Enum, "")), None);
    }

    #[test]
    fn each_bad_entry_is_a_fault() {
        let faults = Levels::faults_in("limit=off, enum=loud, size=off, range");
        let messages: Vec<&str> = faults.iter().map(|fault| &*fault.message).collect();
        assert_eq!(
            messages,
            [
                "`limit` is not a check that can be adjusted",
                "`loud` is not a level",
                "`` is not a level"
            ]
        );
    }
}
