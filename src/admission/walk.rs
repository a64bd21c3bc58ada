//! Admits an object, and then each object that a controller makes for it, down to its pods.

use std::collections::HashSet;

use super::demand::{Demand, Span};
use super::made::{self, Made};
use super::{
    Admitted, Doubt, Finding, Judged, Objection, Request, Sender, Setting, Standing, Stops,
    UNKNOWN, Verdict, admit, as_stored, classes, stored, workflows,
};
use crate::object::{Id, Object};
use crate::problem::Problem;
use crate::quantity::Quantity;
use crate::value::{FieldPath, Value};

pub struct Walk<'a> {
    pub setting: &'a Setting<'a>,
    standing: Standing,
    objections: Vec<Objection>,
    pub demand: Demand,
    mutator: Option<Id>,
    /// The claims that its controller makes.
    pub claims: HashSet<String>,
    pub earlier_claims: HashSet<String>,
}

impl<'a> Walk<'a> {
    pub fn new(setting: &'a Setting<'a>, standing: Standing) -> Walk<'a> {
        Walk {
            setting,
            standing,
            objections: Vec::new(),
            demand: Demand::default(),
            mutator: None,
            claims: HashSet::new(),
            earlier_claims: HashSet::new(),
        }
    }

    pub fn finish(mut self, mut object: Object) -> Judged {
        self.follow_root(&mut object);
        if self.objections.iter().any(Objection::surely_stops_apply) {
            // Nothing comes of it, so the rest would only repeat that.
            self.objections.retain(|one| one.stops == Stops::Apply);
        }
        let mut size_field = FieldPath::default();
        if !self.demand.shares.is_empty() {
            size_field = likely_size_field(&object);
        }
        Judged {
            id: object.id,
            standing: self.standing,
            may_start_pods: self.standing == Standing::New,
            objections: self.objections,
            demand: self.demand,
            earlier_demand: Demand::default(),
            size_field,
            mutator: self.mutator,
        }
    }

    /// An object that the cluster has already, as its update shows it. A Pod is also tried as if it were new.
    pub fn existing(&mut self, object: Object) -> Object {
        let world = &self.setting.world;
        let mut object = if object.id.of.is("Pod") {
            let created = admit(world, object, Sender::Applier);
            self.note_mutator(&Request::to_create(&created.object, Sender::Applier));
            self.object_to(created.findings, &Stops::Return);
            created.object
        } else {
            as_stored(world, object, &mut Vec::new())
        };
        stored::as_existing(&mut object);
        object
    }

    /// What the applier's own manifest of an existing Pod would undo.
    pub fn apply_again(&mut self, sent: &Object) {
        if sent.id.of.is("Pod") {
            let findings = classes::undone_by_apply(&self.setting.world, sent);
            self.object_to(findings, &Stops::Apply);
        }
    }

    pub fn update(&mut self, old: &Object, new: &Object) {
        let request = Request {
            object: new,
            old: Some(old),
            sender: Sender::Applier,
        };
        let mut findings = Vec::new();
        super::validate(&self.setting.world, &request, &mut findings);
        self.note_mutator(&request);
        self.object_to(findings, &Stops::Apply);
    }

    pub fn follow_root(&mut self, object: &mut Object) {
        self.demand.span = Span::of(object);
        self.demand.add_own(self.setting, object);
        if made::is_maker(&object.id.of) {
            self.setting.minimums.raise(object);
            self.follow(object, 1);
        }
    }

    /// There are `copies` of the maker. The paths of the objections that this adds are in the maker.
    fn follow(&mut self, maker: &Object, copies: u64) {
        if made::is_workflow(maker) {
            self.follow_workflow(maker, copies);
            return;
        }
        for mut made in made::made_by(maker, None) {
            let start = self.objections.len();
            self.make(&mut made, copies);
            for objection in &mut self.objections[start..] {
                let problem = &mut objection.finding.problem;
                problem.path = made.source_of(&problem.path);
            }
        }
    }

    fn follow_workflow(&mut self, workflow: &Object, copies: u64) {
        let argo = self.setting.argo.for_workflow(workflow);
        let known = self.objections.len();
        for mut made in made::made_by(workflow, argo.config()) {
            let start = self.objections.len();
            self.make(&mut made, copies);
            for objection in &mut self.objections[start..] {
                let finding = &mut objection.finding;
                if made.takes_turns() {
                    let notes = workflows::notes_on_pod(workflow, &made, argo, finding);
                    finding.problem.notes.extend(notes);
                }
                finding.problem.path = made.source_of(&finding.problem.path);
            }
        }
        if self.setting.judges_pods {
            let said = &self.objections[known..];
            let unchecked = workflows::not_checked(&self.setting.world, workflow, argo, said);
            self.object_to(unchecked, &Stops::Nothing);
        }
    }

    fn make(&mut self, made: &mut Made, copies: u64) {
        let mut count = made.count;
        let mut is_created = true;
        if !made.names.is_empty() {
            is_created = false;
            for name in std::mem::take(&mut made.names) {
                if self.setting.claims.contains(name.as_str()) {
                    count -= 1;
                    continue;
                }
                is_created |=
                    self.standing != Standing::Unchanged && !self.earlier_claims.contains(&name);
                self.claims.insert(name);
            }
        }
        let sent = if made.takes_turns() {
            // `is_sure` looks at it again.
            made.object.clone()
        } else {
            Object {
                id: made.object.id.clone(),
                value: std::mem::replace(&mut made.object.value, Value::Null),
            }
        };
        let Admitted {
            object,
            mut findings,
        } = admit(&self.setting.world, sent, Sender::Controller);
        if made.takes_turns() {
            findings.extend(workflows::request_over_limit(&made.object));
        }
        if !is_created {
            findings.clear();
        }
        self.note_mutator(&Request::to_create(&object, Sender::Controller));
        let is_refused = findings.iter().any(|one| one.verdict == Verdict::Refused);
        self.object_to(findings, &Stops::Making(object.id.of.clone()));
        let count = count.saturating_mul(copies);
        // What is refused takes no room and makes nothing, unless it was let in earlier.
        if is_refused && self.standing == Standing::New {
            return;
        }
        if is_refused {
            self.demand.is_in_doubt = true;
        }
        self.demand.add_made(self.setting, &object, count);
        if made.items_at_once > 1 {
            self.demand
                .add_fan_out(self.setting, &object, made.items_at_once);
        }
        let known = self.objections.len();
        self.follow(&object, count);
        if is_refused {
            self.objections.truncate(known);
        }
    }

    pub fn note_mutator(&mut self, request: &Request) {
        if self.mutator.is_none() {
            let world = &self.setting.world;
            self.mutator = world.policies.mutator(world, request);
        }
    }

    pub fn object_to(&mut self, findings: Vec<Finding>, stops: &Stops) {
        for mut finding in findings {
            without_marker(&mut finding.problem);
            let mut doubt = Doubt::None;
            if finding.verdict == Verdict::RefusedWithoutClass {
                finding.verdict = Verdict::Refused;
                doubt = Doubt::MayGetDefaultClass;
            }
            if let Some(mutator) = &self.mutator {
                doubt = Doubt::MayBeAltered(mutator.clone());
            }
            self.objections.push(Objection {
                finding,
                stops: stops.clone(),
                doubt,
                excess: Quantity::ZERO,
            });
        }
    }
}

fn likely_size_field(object: &Object) -> FieldPath {
    let spec = &object.value["spec"];
    for key in ["replicas", "parallelism"] {
        if spec[key].as_int() > Some(1) {
            return FieldPath::from("spec").key(key);
        }
    }
    let mut has_requests = |value: &Value| value["requests"].is_set();
    match spec.find(&mut has_requests) {
        Some(path) => FieldPath::from("spec").join(&path),
        None => FieldPath::default(),
    }
}

/// A message may quote a name that is not known.
fn without_marker(problem: &mut Problem) {
    let details = &mut **problem;
    let texts = details.hint.iter_mut().chain(&mut details.notes);
    for text in texts.chain([&mut details.message]) {
        *text = text.replace(UNKNOWN, "…");
    }
}
