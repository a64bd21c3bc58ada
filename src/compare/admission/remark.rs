//! What an objection comes to: an error, a warning or a note at the object's line, and perhaps a risk.

use std::collections::HashMap;
use std::sync::Mutex;

use super::index::Entry;
use super::survey::Raised;
use crate::admission::{Doubt, Objection, Rule, Standing, Stops, Verdict};
use crate::applier::{Effect, PlainUpdate};
use crate::compare::{Consequence, risks};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, LEVELS_ANNOTATION, Levels, Location, Problem, Severity};
use crate::rendered::Cluster;
use crate::risk::Risk;
use crate::text::plural;
use crate::value::FieldPath;

pub struct Remark {
    pub subject: Id,
    pub standing: Standing,
    pub objection: Objection,
    /// At its level and in its place. `None` if its check is off.
    pub problem: Option<Problem>,
    /// For the change that causes it, if there is one.
    pub consequence: Option<Consequence>,
    /// Whether it is worth telling only when a change causes it.
    pub is_only_news: bool,
    /// Whether its object is unchanged, and the baseline has nothing as bad of it.
    pub is_news: bool,
}

pub struct Wording<'a> {
    cluster: &'a Cluster,
    shared_entries: &'a [Entry<'a>],
    /// To find a line, a file is parsed again, and one policy may stop a whole fleet.
    shared_locations: Mutex<HashMap<Rule, Option<Location>>>,
}

impl<'a> Wording<'a> {
    pub fn new(cluster: &'a Cluster, shared_entries: &'a [Entry<'a>]) -> Wording<'a> {
        Wording {
            cluster,
            shared_entries,
            shared_locations: Mutex::default(),
        }
    }

    /// `entries` are those that were surveyed.
    pub fn remark(&self, entries: &[Entry], raised: Raised) -> Option<Remark> {
        let entry = &entries[raised.entry];
        let object = entry.object(self.cluster)?;
        let objection = &raised.objection;
        let levels = self.levels_for(entries, entry, &object, &objection.finding.problem);
        let problem = levels.apply(self.placed(entries, &raised, &object));
        let mut consequence = None;
        if objection.finding.verdict != Verdict::NotChecked {
            consequence = self.consequence(entry, &raised, &object, &levels);
        }
        // An error needs no risk. Only a tenant's annotation can have left one of a new object's refusal.
        if problem.as_ref().is_some_and(Problem::is_error) {
            consequence = None;
        }
        let has_run = entry.holder.is_frozen || objection.doubt == Doubt::PodsMayNotRun;
        let is_only_news = raised.standing == Standing::Unchanged
            && (entry.holder.family.is_none() || (has_run && objection.stops != Stops::Apply));
        Some(Remark {
            subject: entry.id.clone(),
            standing: raised.standing,
            objection: raised.objection,
            problem,
            consequence,
            is_only_news,
            is_news: false,
        })
    }

    /// A Namespace's annotation can make an exception for all that is in it.
    fn levels_for(
        &self,
        entries: &[Entry],
        entry: &Entry,
        object: &Object,
        problem: &Problem,
    ) -> Levels {
        let repository = &self.cluster.levels;
        let own = entry.origin().levels_asked_for(object, repository);
        let id = Id {
            of: GroupKind::new("", "Namespace"),
            namespace: Default::default(),
            name: entry.id.namespace.clone(),
        };
        if let Some(of_namespace) = find(entries, &id)
            && of_namespace.text.contains(LEVELS_ANNOTATION)
            && let Some(namespace) = of_namespace.object(self.cluster)
        {
            let levels = of_namespace
                .origin()
                .levels_asked_for(&namespace, repository);
            if levels.severity(problem) != repository.severity(problem) {
                return levels;
            }
        }
        own
    }

    fn placed(&self, entries: &[Entry], raised: &Raised, object: &Object) -> Problem {
        let finding = &raised.objection.finding;
        let rule = finding.rules.first();
        let rule_location = rule.and_then(|rule| self.location_of(rule, entries));
        if finding.verdict == Verdict::NotChecked {
            // It is about the rule, and so comes out once for all objects.
            let mut note = finding.problem.clone().field(FieldPath::default());
            note.location = rule_location;
            return note;
        }
        let origin = entries[raised.entry].origin();
        let mut problem = origin.place(object, worded(raised, &object.id));
        let misses_account =
            matches!(&finding.verdict, Verdict::Missing(id) if id.of.is("ServiceAccount"));
        // A Workflow that names none has it from Argo's defaults.
        let names_none = !entries[raised.entry].text.contains("serviceAccount");
        if misses_account && names_none && object.id.of.group != "argoproj.io" {
            problem = problem.hint(
                "the server keeps the earlier account unless you set `serviceAccountName: default`",
            );
        }
        match rule {
            Some(rule) if rule.id != object.id => with_rule(problem, rule, rule_location),
            _ => problem,
        }
    }

    fn consequence(
        &self,
        entry: &Entry,
        raised: &Raised,
        object: &Object,
        levels: &Levels,
    ) -> Option<Consequence> {
        let objection = &raised.objection;
        let mut refusal = objection.finding.problem.clone();
        if matches!(objection.doubt, Doubt::MayBeAltered(_)) {
            return None;
        }
        if objection.stops != Stops::Apply {
            refusal.severity = Severity::Warning;
        }
        // What is turned down is no risk.
        if levels.for_risks().severity(&refusal)? > refusal.severity {
            return None;
        }
        let reason = refusal.message.trim_end_matches('.');
        match &objection.stops {
            Stops::Apply if objection.doubt != Doubt::None => {
                let effect = format!("may be refused: {reason}.");
                Some(Consequence::new(Risk::Rejected, effect))
            }
            Stops::Apply if raised.standing == Standing::New => Some(risks::rejected(&refusal)),
            Stops::Apply => {
                let handler = entry.handler(self.cluster);
                let outcomes = handler.update(object, object, PlainUpdate::Accepted);
                let is_sent = outcomes.iter().any(|one| one.effect != Effect::Skips);
                is_sent.then(|| risks::rejected(&refusal))
            }
            Stops::Making(_) | Stops::Return => {
                let effect = format!("applies, but {}: {reason}.", plight(&objection.stops));
                Some(Consequence::new(Risk::Stalled, effect))
            }
            Stops::Nothing => None,
        }
    }

    fn location_of(&self, rule: &Rule, entries: &[Entry]) -> Option<Location> {
        if let Some(entry) = find(entries, &rule.id) {
            return self.place(entry, rule);
        }
        let entry = find(self.shared_entries, &rule.id)?;
        let mut known = self
            .shared_locations
            .lock()
            .expect("no thread has panicked");
        known
            .entry(rule.clone())
            .or_insert_with(|| self.place(entry, rule))
            .clone()
    }

    fn place(&self, entry: &Entry, rule: &Rule) -> Option<Location> {
        let object = entry.object(self.cluster)?;
        let pointer = Problem::new(Code::Policy, "").field(rule.path.clone());
        entry.origin().place(&object, pointer).location.take()
    }
}

fn find<'e>(entries: &'e [Entry<'e>], id: &Id) -> Option<&'e Entry<'e>> {
    let found = entries.binary_search_by(|entry| entry.id.cmp(id));
    Some(&entries[found.ok()?])
}

fn worded(raised: &Raised, subject: &Id) -> Problem {
    let objection = &raised.objection;
    let mut problem = objection.finding.problem.clone();
    let is_refused = objection.finding.verdict == Verdict::Refused;
    let what = match (&objection.stops, raised.standing) {
        _ if !is_refused => None,
        (Stops::Apply, _) if objection.doubt != Doubt::None => Some("may be refused".into()),
        (Stops::Apply, Standing::New) => Some("will be refused".into()),
        (Stops::Apply, Standing::Changed) => Some("cannot be updated".into()),
        (Stops::Apply, Standing::Unchanged) => Some("will be refused at the next apply".into()),
        (Stops::Making(_) | Stops::Return, _) => Some(plight(&objection.stops)),
        (Stops::Nothing, _) => None,
    };
    if let Some(what) = what {
        problem.message = format!("{subject} {what}: {}", problem.message);
    }
    let is_error = is_refused
        && objection.stops == Stops::Apply
        && raised.standing == Standing::New
        && objection.doubt == Doubt::None;
    problem.severity = if is_error {
        Severity::Error
    } else if is_refused && objection.stops == Stops::Nothing && problem.severity == Severity::Note
    {
        Severity::Note
    } else {
        Severity::Warning
    };
    if let Doubt::MayBeAltered(mutator) = &objection.doubt {
        problem = problem.with_note(format!("{mutator} may alter it first, so that it passes"));
    }
    problem
}

fn plight(stops: &Stops) -> String {
    match stops {
        Stops::Making(kind) if kind.is("Pod") => "cannot create its pods".into(),
        Stops::Making(kind) if kind.is("PersistentVolumeClaim") => {
            "cannot create its claims".into()
        }
        Stops::Making(kind) => format!("cannot create its {}", plural(&kind.kind)),
        Stops::Apply | Stops::Return | Stops::Nothing => "could not be created again".into(),
    }
}

fn with_rule(problem: Problem, rule: &Rule, location: Option<Location>) -> Problem {
    match location {
        Some(location) => problem.also(format!("the rule, in {}", rule.id), location),
        None => problem.with_note(format!("the rule is at `{}` in {}", rule.path, rule.id)),
    }
}
