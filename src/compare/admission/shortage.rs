//! Words a quota's shortage: by how much, and which parents hold the rest.

use super::index::Entry;
use crate::admission::quota::show;
use crate::admission::{Doubt, Finding, Judged, Objection, Rule, Setting, Shortage, Stops, When};
use crate::problem::{Code, Problem, Severity};
use crate::quantity::Quantity;
use crate::text::listing;
use crate::value::FieldPath;

const MOST_HOLDERS_NAMED: usize = 5;

/// One objection for each object and quota. `subjects` has the entry of each that was judged.
pub fn add_objections(
    setting: &Setting,
    subjects: &[&Entry],
    mut shortages: Vec<Shortage>,
    judged: &mut [Judged],
) {
    // The gravest comes first.
    shortages.sort_by_key(|one| {
        (
            one.subject,
            one.limit.quota,
            one.when,
            one.stops != Stops::Apply,
        )
    });
    let is_alike = |one: &Shortage, other: &Shortage| {
        one.subject == other.subject && one.limit.quota == other.limit.quota
    };
    for alike in shortages.chunk_by(is_alike) {
        let first = &alike[0];
        let quota = &setting.quotas[first.limit.quota];
        let subject = &mut judged[first.subject];
        let mut problem = Problem::new(Code::Quota, message(&quota.id.name, first))
            .field(subject.size_field.clone())
            .hint(hint(first.when));
        let mut alike: Vec<&Shortage> = alike.iter().collect();
        if first.when == When::InFanOut {
            problem.severity = Severity::Note;
        } else {
            // That items must wait is of no account beside a pod that never starts.
            alike.retain(|one| one.when != When::InFanOut);
        }
        if let Some(note) = holders(subjects, first) {
            problem = problem.with_note(note);
        }
        if alike.len() > 1 {
            let others = alike[1..].iter().copied().map(excess);
            problem = problem.with_note(format!("it is also over by {}", listing(others, 5)));
        }
        let path = FieldPath::from("spec.hard").key(&first.limit.resource);
        let mut finding = Finding::refused(problem, Rule::new(&quota.id, path));
        for holder in first.holders.iter().filter(|holder| holder.grows) {
            let growing = holder.subject.map(|position| &subjects[position].id);
            finding
                .rules
                .extend(growing.map(|id| Rule::new(id, "spec")));
        }
        subject.objections.push(Objection {
            finding,
            stops: first.stops.clone(),
            doubt: doubt(subject, first),
            excess: alike.iter().map(|one| one.total - one.hard).sum(),
        });
    }
}

fn doubt(subject: &Judged, shortage: &Shortage) -> Doubt {
    // Nothing that alters an object makes fewer of it.
    let resource = &shortage.limit.resource;
    let is_count = resource.starts_with("count/")
        || [
            "pods",
            "configmaps",
            "secrets",
            "services",
            "persistentvolumeclaims",
        ]
        .contains(&resource.as_str());
    match &subject.mutator {
        Some(mutator) if !is_count => Doubt::MayBeAltered(mutator.clone()),
        _ if shortage.when == When::WhileAllRun => Doubt::PodsMayNotRun,
        _ => Doubt::None,
    }
}

fn message(quota: &str, shortage: &Shortage) -> String {
    let amount = |amount| show(&shortage.limit.resource, amount);
    let when = match shortage.when {
        When::Always => "",
        When::WhileAllRun => " while all its pods run",
        When::InRollout => " during the rollout",
        When::InFanOut => " to run all items of a step at once",
    };
    format!(
        "the namespace needs {} of `{}`{when}, which is {} over the {} of the quota `{quota}`",
        amount(shortage.total),
        shortage.limit.resource,
        amount(shortage.total - shortage.hard),
        amount(shortage.hard)
    )
}

fn excess(shortage: &Shortage) -> String {
    let resource = &shortage.limit.resource;
    format!(
        "{} of `{resource}`",
        show(resource, shortage.total - shortage.hard)
    )
}

fn hint(when: When) -> &'static str {
    match when {
        When::Always | When::WhileAllRun => "ask for less, or raise the quota",
        When::InFanOut => {
            "Argo starts the rest as room comes free, and the run's timeout goes on meanwhile; `parallelism` limits how many it tries"
        }
        When::InRollout => {
            "a new pod starts before an old one stops: set `maxUnavailable: 1`, or raise the quota"
        }
    }
}

struct Holding {
    name: String,
    amount: Quantity,
}

fn holders(subjects: &[&Entry], shortage: &Shortage) -> Option<String> {
    let mut holdings: Vec<Holding> = Vec::new();
    for holder in &shortage.holders {
        let name = match holder.subject {
            Some(position) => name_of(subjects[position]),
            None => "what Kubernetes adds to a namespace".into(),
        };
        match holdings.iter_mut().find(|holding| holding.name == name) {
            Some(holding) => holding.amount = holding.amount + holder.amount,
            None => holdings.push(Holding {
                name,
                amount: holder.amount,
            }),
        }
    }
    if holdings.is_empty() {
        return None;
    }
    holdings.sort_by_key(|holding| std::cmp::Reverse(holding.amount));
    let amount = |amount| show(&shortage.limit.resource, amount);
    let named = holdings
        .iter()
        .map(|holding| format!("{} ({})", holding.name, amount(holding.amount)));
    Some(format!(
        "this takes {}, beside {}",
        amount(shortage.share),
        listing(named, MOST_HOLDERS_NAMED)
    ))
}

fn name_of(entry: &Entry) -> String {
    entry
        .holder
        .parent
        .as_ref()
        .unwrap_or(&entry.id)
        .as_parent()
}
