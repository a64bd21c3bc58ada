//! One object of the repository on its way into the cluster, with all that its controllers make of it.

use std::collections::HashSet;

use super::demand::{Demand, Span};
use super::made::{self, Made};
use super::{
    Admitted, Finding, Request, Sender, Verdict, World, admit, as_stored, quota, scaling, stored,
};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::quantity::Quantity;
use crate::schema::Catalog;
use crate::value::{FieldPath, Value};

const UNLESS_CONFIGURED: &str =
    "that is, if the step runs, and the Workflow controller's own defaults do not mend it";

/// What the cluster has of an object before the change.
pub enum Past {
    None,
    Same,
    Other(Object),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    New,
    Changed,
    Unchanged,
}

/// What the objects of one namespace are judged by.
pub struct Setting<'a> {
    pub world: World<'a>,
    pub quotas: &'a [Object],
    /// The names of the claims that the repository has in it.
    pub claims: HashSet<&'a str>,
    /// Whether any rule may bear on its pods.
    pub judges_pods: bool,
}

pub struct Judged {
    pub id: Id,
    pub standing: Standing,
    pub objections: Vec<Objection>,
    /// What it takes of the namespace's quotas.
    pub demand: Demand,
    /// What it took before the change, if it has changed.
    pub earlier_demand: Demand,
    /// The field that most likely says how much it takes.
    pub size_field: FieldPath,
    /// What may alter it or its pods on the way in.
    pub mutator: Option<Id>,
}

#[derive(Clone)]
pub struct Objection {
    /// Its problem's path is in the repository's object.
    pub finding: Finding,
    pub stops: Stops,
    pub doubt: Doubt,
    /// By how much a quota is exceeded.
    pub excess: Quantity,
}

/// Why an object may pass after all.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    None,
    /// By this webhook or policy.
    MayBeAltered(Id),
    JobsMayHaveEnded,
    MayGetDefaultClass,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stops {
    /// The applier's request.
    Apply,
    /// A controller's request for an object of this kind.
    Making(GroupKind),
    /// The applier's request for a Pod that is there now, once that is gone.
    Return,
    /// Only what comes after it.
    Nothing,
}

impl Past {
    pub fn standing(&self) -> Standing {
        match self {
            Past::None => Standing::New,
            Past::Same => Standing::Unchanged,
            Past::Other(_) => Standing::Changed,
        }
    }
}

impl Objection {
    pub fn surely_stops_apply(&self) -> bool {
        self.stops == Stops::Apply
            && self.finding.verdict == Verdict::Refused
            && self.doubt == Doubt::None
    }

    /// Whether `other` says nothing worse of the same object.
    pub fn covers(&self, other: &Objection) -> bool {
        let is_less_sure = self.doubt != Doubt::None && self.doubt != other.doubt;
        self.finding.problem.code == other.finding.problem.code
            && self.finding.verdict == other.finding.verdict
            && self.finding.rules.first() == other.finding.rules.first()
            && self.stops == other.stops
            && self.excess >= other.excess
            && !is_less_sure
    }
}

/// Whether an object of this kind may take something of one of the quotas.
pub fn is_counted(catalog: &Catalog, quotas: &[Object], kind: &GroupKind) -> bool {
    quotas
        .iter()
        .any(|one| quota::may_count(catalog, one, kind))
}

pub fn judge(setting: &Setting, mut object: Object, past: Past) -> Judged {
    let world = &setting.world;
    let standing = past.standing();
    let id = object.id.clone();
    let mut earlier = Walk::new(setting, Standing::Unchanged);
    let mut walk = Walk::new(setting, standing);

    let mut old = None;
    let mut admitted = match past {
        Past::None => admit(world, object, Sender::Applier),
        Past::Same => walk.before_update(object),
        Past::Other(before) => {
            stored::keep_earlier_defaults(&before, &mut object);
            let mut before = earlier.before_update(before).object;
            earlier.follow_root(&mut before);
            walk.earlier_claims = std::mem::take(&mut earlier.claims);
            old = Some(before);
            walk.before_update(object)
        }
    };
    let mut old_as_sent = old.as_ref();
    if standing == Standing::Unchanged {
        old_as_sent = Some(&admitted.object);
    }
    let request = Request {
        object: &admitted.object,
        old: old_as_sent,
        sender: Sender::Applier,
    };
    if standing != Standing::New {
        super::validate(world, &request, &mut admitted.findings);
    }
    walk.note_mutator(&request);
    walk.object_to(admitted.findings, &Stops::Apply);

    let rolls = old.is_some_and(|old| scaling::needs_a_spare_pod(&old, &admitted.object));
    walk.follow_root(&mut admitted.object);
    walk.demand.needs_a_spare_pod = rolls;
    if walk.objections.iter().any(Objection::surely_stops_apply) {
        // Nothing comes of it, so the rest would only repeat that.
        walk.objections.retain(|one| one.stops == Stops::Apply);
    }
    Judged {
        id,
        standing,
        objections: walk.objections,
        demand: walk.demand,
        earlier_demand: earlier.demand,
        size_field: size_field(&admitted.object),
        mutator: walk.mutator,
    }
}

fn size_field(object: &Object) -> FieldPath {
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

fn not_followed(path: FieldPath) -> Finding {
    let message = "a Workflow's pods are not judged where they depend on a `templateRef`, or on a `podSpecPatch` with variables";
    Finding {
        verdict: Verdict::NotChecked,
        problem: Problem::new(Code::NotChecked, message).field(path),
        rules: Vec::new(),
    }
}

/// Goes from an object down to its pods.
struct Walk<'a> {
    setting: &'a Setting<'a>,
    standing: Standing,
    objections: Vec<Objection>,
    demand: Demand,
    mutator: Option<Id>,
    /// The claims that its controller makes.
    claims: HashSet<String>,
    earlier_claims: HashSet<String>,
}

impl<'a> Walk<'a> {
    fn new(setting: &'a Setting<'a>, standing: Standing) -> Walk<'a> {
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

    /// An object that the cluster has already, as its update shows it. A Pod is also tried as if it were new.
    fn before_update(&mut self, object: Object) -> Admitted {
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
        Admitted {
            object,
            findings: Vec::new(),
        }
    }

    fn follow_root(&mut self, object: &mut Object) {
        self.demand.span = Span::of(object);
        self.demand.add_own(self.setting, object);
        if made::is_maker(&object.id.of) {
            scaling::autoscale(&self.setting.world, object);
            self.follow(object, 1);
        }
    }

    /// There are `copies` of the maker. The paths of the objections that this adds are in the maker.
    fn follow(&mut self, maker: &Object, copies: u64) {
        for mut made in made::made_by(maker) {
            let start = self.objections.len();
            self.make(&mut made, copies);
            for objection in &mut self.objections[start..] {
                let is_refused = objection.finding.verdict == Verdict::Refused;
                let problem = &mut objection.finding.problem;
                if is_refused && !made.is_sure(&problem.path) {
                    problem.notes.push(UNLESS_CONFIGURED.into());
                }
                problem.path = made.source_of(&problem.path);
            }
        }
        if self.setting.judges_pods {
            for path in made::not_followed(maker) {
                self.object_to(vec![not_followed(path)], &Stops::Nothing);
            }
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
        self.demand.add_made(self.setting, &object, count);
        let known = self.objections.len();
        self.follow(&object, count);
        if is_refused {
            self.objections.truncate(known);
        }
    }

    fn note_mutator(&mut self, request: &Request) {
        if self.mutator.is_none() {
            let world = &self.setting.world;
            self.mutator = world.policies.mutator(world, request);
        }
    }

    fn object_to(&mut self, findings: Vec<Finding>, stops: &Stops) {
        for mut finding in findings {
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
