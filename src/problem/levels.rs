//! The levels that a repository, or one object, gives to codes.

use std::collections::BTreeMap;

use super::code::AdjustableBy;
use super::{Code, Problem, Severity};
use crate::value::FieldPath;

/// An object's own levels, such as `unknown-field=off, enum=warning`.
pub const ANNOTATION: &str = "beget.dev/checks";

/// The strictest is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

/// How far an object's annotation can lower a level. It can always raise one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Leeway {
    #[default]
    Full,
    /// A tenant's: an error becomes a warning, unless the repository has set its level.
    ToWarning,
    None,
}

/// A code that is not here keeps the level that its problem was given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Levels {
    repository: BTreeMap<Code, Level>,
    annotated: BTreeMap<Code, Level>,
    leeway: Leeway,
}

impl Level {
    fn severity(self) -> Option<Severity> {
        match self {
            Level::At(severity) => Some(severity),
            Level::Off => None,
        }
    }

    fn name(self) -> &'static str {
        self.severity().map_or("off", Severity::name)
    }
}

impl Levels {
    /// Takes one entry of `checks`.
    pub fn set(&mut self, code: &str, level: &str) -> Result<(), Problem> {
        self.repository
            .insert(adjustable_code(code)?, named_level(level)?);
        Ok(())
    }

    /// These levels for an object whose annotation a tenant may have written.
    pub fn for_tenant(&self) -> Levels {
        Levels {
            leeway: Leeway::ToWarning,
            ..self.clone()
        }
    }

    /// The levels by which a change's risks are judged. A tenant lowers none of them.
    pub fn for_risks(&self) -> Levels {
        let mut levels = self.clone();
        if self.is_for_tenant() {
            levels.leeway = Leeway::None;
        }
        levels
    }

    pub fn is_for_tenant(&self) -> bool {
        self.leeway != Leeway::Full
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
            if let Err(fault) = self.annotate(code.trim(), level.trim()) {
                faults.push(fault.field(annotation_path()));
            }
        }
        faults
    }

    fn annotate(&mut self, code: &str, level: &str) -> Result<(), Problem> {
        let code = adjustable_code(code)?;
        if code.adjustable_by() == AdjustableBy::Repository {
            let problem = Problem::new(Code::Config, format!("`{code}` is not about an object"));
            return Err(problem.hint("set its level in `checks` in beget.yaml"));
        }
        self.annotated.insert(code, named_level(level)?);
        Ok(())
    }

    /// A warning for each entry of the annotation that does not get what it asks for.
    pub fn overruled(&self) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for (code, asked) in &self.annotated {
            let level = self.level(*code, code.default_level());
            if level == *asked {
                continue;
            }
            let reason = if self.repository.contains_key(code) {
                "which beget.yaml sets"
            } else if self.lowest(*code, code.default_level()) == Level::At(Severity::Error) {
                "at which it is a risk"
            } else {
                "the lowest that a tenant can ask for"
            };
            let message = format!(
                "`{code}={}` is overruled: the check has the level `{}`, {reason}",
                asked.name(),
                level.name()
            );
            warnings.push(Problem::warning(Code::Tenant, message).field(annotation_path()));
        }
        warnings
    }

    /// `given` is the severity that a problem of this code was made with.
    fn level(&self, code: Code, given: Severity) -> Level {
        match self.annotated.get(&code) {
            Some(asked) => self.lowest(code, given).min(*asked),
            None => self
                .repository
                .get(&code)
                .copied()
                .unwrap_or(Level::At(given)),
        }
    }

    /// The lowest level that the annotation can ask for.
    fn lowest(&self, code: Code, given: Severity) -> Level {
        if self.leeway == Leeway::Full {
            return Level::Off;
        }
        if let Some(level) = self.repository.get(&code) {
            return *level;
        }
        // `immutable` is never more than a risk, and a note stops nothing.
        if self.leeway == Leeway::None || code == Code::Immutable {
            Level::At(given)
        } else if given == Severity::Note {
            Level::Off
        } else {
            Level::At(Severity::Warning)
        }
    }

    /// The severity that a problem gets. `None` if its code is off.
    pub fn severity(&self, problem: &Problem) -> Option<Severity> {
        self.level(problem.code, problem.severity).severity()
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

fn annotation_path() -> FieldPath {
    FieldPath::from("metadata.annotations").key(ANNOTATION)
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

    fn repository() -> Levels {
        let mut levels = Levels::default();
        levels.set("enum", "off").unwrap();
        levels.set("plain-secret", "error").unwrap();
        levels
    }

    #[test]
    fn a_tenant_raises_any_level_and_lowers_few() {
        // The code, what is asked for, the level of a problem, and that by which risks are judged.
        let cases = [
            (Code::Enum, "error", "error", "error"),
            (Code::Enum, "off", "off", "off"),
            (Code::PlainSecret, "warning", "error", "error"),
            (Code::UnknownField, "warning", "warning", "error"),
            (Code::UnknownField, "off", "warning", "error"),
            (Code::Immutable, "warning", "error", "error"),
            (Code::ApplyOrder, "note", "warning", "warning"),
            (Code::DuplicateHost, "error", "error", "error"),
            (Code::NoSchema, "off", "off", "note"),
        ];
        for (code, asked, of_problem, of_risk) in cases {
            let entry = format!("{code}={asked}");
            let levels = repository().for_tenant().with_annotation(&entry);
            let name = |levels: &Levels| levels.level(code, code.default_level()).name();
            assert_eq!(name(&levels), of_problem, "{entry}");
            assert_eq!(name(&levels.for_risks()), of_risk, "{entry}");
            assert_eq!(
                levels.overruled().is_empty(),
                asked == of_problem,
                "{entry}"
            );
        }
    }

    #[test]
    fn an_annotation_wins_over_the_repository_for_the_codes_that_it_names() {
        let repository = repository();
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
