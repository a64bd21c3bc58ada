//! What beget says when one object is added to a rendered environment or changed in it, beside a cluster's verdict.
//! Each case is an environment of its own, named by its index.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Repo, items, read_project_file};

/// The codes of what admission refuses.
const RULES: [&str; 4] = ["pod-security", "quota", "limit-range", "policy"];
const MISSING: &str = "missing-reference";

/// How the server says that an account, a priority class or a runtime class does not exist.
const NOT_FOUND: [&str; 3] = [
    "error looking up service account",
    "no PriorityClass with name",
    "pod rejected: RuntimeClass",
];

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    pub family: String,
    /// All else that is in the cluster.
    pub world: Vec<Value>,
    /// Null for a create.
    pub before: Value,
    pub object: Value,
    pub verdict: Verdict,
    /// The server's reason, unless it applies.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The server takes the object, and its controller creates all its pods.
    Applies,
    /// The server takes an update of an object that is older than a rule, but would refuse another like it.
    Lingers,
    Refused,
    /// The server takes the object, but refuses a pod or something that a pod needs.
    Stalls,
}

/// A way in which beget stops a change, or warns of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    Error,
    /// A warning with the code of one of admission's rules, or any that comes with the risk `stalled`.
    Warning,
    MissingReference,
    RiskRejected,
    RiskStalled,
}

/// What beget says of a case's object.
#[derive(Default)]
pub struct Answer {
    pub signals: BTreeSet<Signal>,
    /// The codes of its errors and warnings.
    pub codes: BTreeSet<String>,
    has_other_warning: bool,
    messages: Vec<String>,
}

impl Case {
    /// What beget must say, at the least.
    pub fn expected(&self) -> BTreeSet<Signal> {
        if NOT_FOUND.iter().any(|phrase| self.message.contains(phrase)) {
            return BTreeSet::from([Signal::MissingReference]);
        }
        match self.verdict {
            Verdict::Applies | Verdict::Lingers => BTreeSet::new(),
            Verdict::Refused if self.before.is_null() => BTreeSet::from([Signal::Error]),
            Verdict::Refused => BTreeSet::from([Signal::RiskRejected]),
            Verdict::Stalls => BTreeSet::from([Signal::Warning, Signal::RiskStalled]),
        }
    }

    /// Whether beget says that the server refuses what it takes, or warns of what applies in full.
    pub fn is_wrongly_stopped_by(&self, answer: &Answer) -> bool {
        match self.verdict {
            Verdict::Applies => !answer.signals.is_empty(),
            Verdict::Refused => false,
            Verdict::Lingers | Verdict::Stalls => {
                answer.signals.contains(&Signal::Error)
                    || answer.signals.contains(&Signal::RiskRejected)
            }
        }
    }

    pub fn is_missed_by(&self, answer: &Answer) -> bool {
        // An object that is invalid in itself is an error, even as an update.
        let is_invalid = self.verdict == Verdict::Refused && self.message.contains(" is invalid: ");
        if is_invalid && answer.signals.contains(&Signal::Error) {
            return false;
        }
        // A cluster may have a default class that is not in Git, so beget gives the risk and no error.
        if self.verdict == Verdict::Refused && self.lacks_class() {
            return answer
                .signals
                .is_disjoint(&BTreeSet::from([Signal::Error, Signal::RiskRejected]));
        }
        !self.expected().is_subset(&answer.signals)
    }

    fn lacks_class(&self) -> bool {
        let spec = &self.object["spec"];
        (self.object["kind"] == "PersistentVolumeClaim" && spec["storageClassName"].is_null())
            || (self.object["kind"] == "Ingress" && spec["ingressClassName"].is_null())
    }

    pub fn beside(&self, answer: &Answer) -> String {
        let Case {
            id,
            verdict,
            message,
            ..
        } = self;
        format!("{id}\n  server: {verdict:?} {message:.300}\n  beget: {answer}")
    }
}

impl Answer {
    fn add_problem(&mut self, problem: &Value) {
        let code = problem["code"].as_str().unwrap();
        let signal = match problem["severity"].as_str().unwrap() {
            "error" => Some(Signal::Error),
            "warning" if code == MISSING => Some(Signal::MissingReference),
            "warning" if RULES.contains(&code) => Some(Signal::Warning),
            _ => None,
        };
        if signal.is_none() && problem["severity"] == "warning" {
            self.has_other_warning = true;
        }
        if let Some(signal) = signal {
            self.signals.insert(signal);
            self.codes.insert(code.to_owned());
        }
        self.messages
            .push(format!("{code}: {}", problem["message"]));
    }

    fn add_effect(&mut self, effect: &Value) {
        let signal = match effect["risk"].as_str().unwrap() {
            "rejected" => Signal::RiskRejected,
            "stalled" => Signal::RiskStalled,
            _ => return,
        };
        self.signals.insert(signal);
        if signal == Signal::RiskStalled && self.has_other_warning {
            self.signals.insert(Signal::Warning);
        }
        self.messages.push(effect["effect"].to_string());
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?} {}", self.signals, self.messages.join("; "))
    }
}

pub fn recorded() -> Vec<Case> {
    read_project_file("testdata/admission/cases.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// beget's answers, in the order of the cases.
pub fn answers(cases: &[Case]) -> Vec<Answer> {
    // The cluster holds the earlier objects, so they are rendered whatever beget thinks of them.
    let repo = earlier_repo(cases);
    write_settings(&repo, cases, &RULES);
    repo.ok("beget render 2>&1");
    write_settings(&repo, cases, &[]);
    for (index, case) in cases.iter().enumerate() {
        write_subject(&repo, index, &case.object);
    }

    // A report with an error has no changes, and so no risks.
    let mut refused = BTreeMap::new();
    loop {
        let mut answers = read_answers(&repo.report(""), cases);
        let known = refused.len();
        for (index, answer) in answers.iter_mut().enumerate() {
            if answer.signals.contains(&Signal::Error) {
                write_subject(&repo, index, &cases[index].before);
                let earlier = refused.insert(index, std::mem::take(answer));
                assert!(
                    earlier.is_none(),
                    "{}: `before` is an error",
                    cases[index].id
                );
            }
        }
        if refused.len() == known {
            for (index, answer) in refused {
                answers[index] = answer;
            }
            return answers;
        }
    }
}

/// The errors and admission's warnings of a first render of the cases' worlds and earlier objects.
pub fn complaints_of_worlds(cases: &[Case]) -> Vec<String> {
    let repo = earlier_repo(cases);
    write_settings(&repo, cases, &[]);
    let mut complaints = Vec::new();
    for problem in items(&repo.report("")["problems"]) {
        let mut answer = Answer::default();
        answer.add_problem(problem);
        if !answer.signals.is_empty() {
            complaints.push(format!("{}: {answer}", problem["file"]));
        }
    }
    complaints
}

fn read_answers(report: &Value, cases: &[Case]) -> Vec<Answer> {
    let mut answers: Vec<Answer> = cases.iter().map(|_| Answer::default()).collect();
    for problem in items(&report["problems"]) {
        let file = problem["file"].as_str().unwrap_or_default();
        match file.strip_suffix("/subject.yaml") {
            Some(index) => answers[index.parse::<usize>().unwrap()].add_problem(problem),
            None => assert!(problem["severity"] != "error", "in no subject: {problem}"),
        }
    }
    for change in items(&report["changes"]) {
        let index: usize = change["environment"].as_str().unwrap().parse().unwrap();
        let object = &cases[index].object;
        if change["kind"] == object["kind"] && change["name"] == object["metadata"]["name"] {
            for effect in items(&change["effects"]) {
                answers[index].add_effect(effect);
            }
        }
    }
    answers
}

fn earlier_repo(cases: &[Case]) -> Repo {
    let repo = Repo::new();
    for (index, case) in cases.iter().enumerate() {
        let documents: Vec<String> = case.world.iter().map(Value::to_string).collect();
        repo.write(&format!("{index}/world.yaml"), documents.join("\n---\n"));
        write_subject(&repo, index, &case.before);
    }
    repo
}

fn write_subject(repo: &Repo, index: usize, object: &Value) {
    let path = format!("{index}/subject.yaml");
    if !object.is_null() {
        repo.write(&path, object.to_string());
    } else if repo.path(&path).exists() {
        std::fs::remove_file(repo.path(&path)).unwrap();
    }
}

fn write_settings(repo: &Repo, cases: &[Case], checks_off: &[&str]) {
    let mut environments = Map::new();
    for index in 0..cases.len() {
        environments.insert(index.to_string(), json!({"parents": [index.to_string()]}));
    }
    let checks: Value = checks_off.iter().map(|code| (*code, "off")).collect();
    let settings = json!({"version": 1, "environments": environments, "checks": checks});
    repo.write("beget.yaml", settings.to_string());
}
