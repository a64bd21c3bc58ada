//! A namespace's objects summed against each of its quotas.
//!
//! What runs outside Git only adds to a sum, so being over is certain, and being under is not promised.

use std::collections::BTreeMap;

use super::demand::{Limit, Share, Span};
use super::{Judged, Past, Setting, Standing, Stops, built_in, is_counted, judge};
use crate::object::{GroupKind, Object};
use crate::quantity::Quantity;

/// A quota that has no room for one of the objects.
pub struct Shortage {
    /// Among those that were judged.
    pub subject: usize,
    pub limit: Limit,
    pub hard: Quantity,
    /// What the namespace would need.
    pub total: Quantity,
    /// How much of that is the subject's.
    pub share: Quantity,
    pub stops: Stops,
    pub when: When,
    /// Those who hold the rest, from the largest.
    pub holders: Vec<Holder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    Always,
    /// There is no room for the pod that a rollout starts first.
    InRollout,
    /// There is room unless pods run of which Git cannot tell, such as a Job's.
    WhileAllRun,
    /// Each pod of a Workflow has room, but not all the items of a loop together. Argo tries the rest again later.
    InFanOut,
}

#[derive(Clone)]
pub struct Holder {
    /// `None` for what Kubernetes puts in every namespace.
    pub subject: Option<usize>,
    pub amount: Quantity,
    pub grows: bool,
}

/// Beyond so many, holders are not told apart.
const MOST_HOLDERS: usize = 200;

/// One object's part in one limit.
struct Part {
    subject: Option<usize>,
    span: Span,
    now: Share,
    before: Share,
    needs_a_spare_pod: bool,
}

pub fn shortages(setting: &Setting, namespace: &str, judged: &[Judged]) -> Vec<Shortage> {
    if setting.quotas.is_empty() {
        return Vec::new();
    }
    let mut parts: BTreeMap<Limit, Vec<Part>> = BTreeMap::new();
    for object in in_every_namespace(setting, namespace) {
        if !judged.iter().any(|one| one.id == object.id) {
            add_parts(&mut parts, None, &judge(setting, object, Past::Same));
        }
    }
    for (position, one) in judged.iter().enumerate() {
        add_parts(&mut parts, Some(position), one);
    }
    let mut found = Vec::new();
    for (limit, parts) in parts {
        let hard = &setting.quotas[limit.quota].value.at("spec.hard")[limit.resource.as_str()];
        if let Some(hard) = Quantity::of(hard) {
            found.extend(Ledger::new(limit, hard, &parts).shortages());
        }
    }
    found
}

/// Only those that a quota counts.
fn in_every_namespace(setting: &Setting, namespace: &str) -> Vec<Object> {
    let mut objects = Vec::new();
    for (kind, name) in [
        ("ConfigMap", "kube-root-ca.crt"),
        ("ServiceAccount", "default"),
    ] {
        let of = GroupKind::new("", kind);
        if is_counted(setting.world.catalog, setting.quotas, &of) {
            objects.extend(built_in(kind, namespace, name));
        }
    }
    objects
}

fn add_parts(parts: &mut BTreeMap<Limit, Vec<Part>>, subject: Option<usize>, judged: &Judged) {
    let mut span = judged.demand.span;
    if judged.demand.is_in_doubt && span == Span::Lasting {
        span = Span::Passing;
    }
    for (limit, now) in &judged.demand.shares {
        let before = match judged.standing {
            Standing::Unchanged => Some(now),
            Standing::New | Standing::Changed => judged.earlier_demand.shares.get(limit),
        };
        parts.entry(limit.clone()).or_default().push(Part {
            subject,
            span,
            now: now.clone(),
            before: before.cloned().unwrap_or_default(),
            needs_a_spare_pod: judged.demand.needs_a_spare_pod,
        });
    }
}

/// Takes one limit's parts in the order in which the cluster meets them: what it has, what the applier sends, and then
/// what controllers make.
struct Ledger<'a> {
    limit: Limit,
    hard: Quantity,
    parts: &'a [Part],
    /// What has found room so far.
    held: Quantity,
    /// How much of that is freed when a Job ends.
    passing: Quantity,
    /// What all want at one time.
    wanted: Quantity,
    /// Of those that controllers make.
    largest_pod: Quantity,
    /// The largest parts of what is wanted.
    holders: Vec<Holder>,
    found: Vec<Shortage>,
}

impl Part {
    fn own_span(&self) -> Span {
        // A Job counts as an object after it has ended, but a Pod takes nothing then.
        if self.now.made_kind.is_none() && self.now.one_pod > Quantity::ZERO {
            return self.span;
        }
        Span::Lasting
    }

    /// What it holds at the same time as the others.
    fn steady(&self) -> Quantity {
        match self.span {
            Span::Lasting | Span::Passing => self.now.own + self.now.made,
            Span::Occasional => self.now.own,
        }
    }

    fn grows(&self) -> bool {
        self.now.own > self.before.own || self.now.made > self.before.made
    }

    fn making(&self) -> Stops {
        match &self.now.made_kind {
            Some(kind) => Stops::Making(kind.clone()),
            None if self.now.one_pod > Quantity::ZERO => Stops::Return,
            None => Stops::Nothing,
        }
    }
}

impl<'a> Ledger<'a> {
    fn new(limit: Limit, hard: Quantity, parts: &'a [Part]) -> Ledger<'a> {
        let made = parts
            .iter()
            .filter(|part| part.before.made > Quantity::ZERO);
        Ledger {
            largest_pod: made
                .map(|part| part.before.one_pod)
                .max()
                .unwrap_or_default(),
            limit,
            hard,
            parts,
            held: Quantity::ZERO,
            passing: Quantity::ZERO,
            wanted: parts.iter().map(Part::steady).sum(),
            holders: Vec::new(),
            found: Vec::new(),
        }
    }

    fn shortages(mut self) -> Vec<Shortage> {
        if self.wanted > self.hard {
            self.hold_what_is_there();
            let is_too_small = self.held > self.hard;
            self.grow();
            if is_too_small {
                self.blame_all();
            }
        }
        let lasting = self.lasting();
        for part in self.parts {
            if part.span == Span::Occasional && part.now.made > Quantity::ZERO {
                self.try_occasion(part, lasting);
            } else if part.needs_a_spare_pod && self.wanted <= self.hard {
                self.try_rollout(part, lasting);
            }
        }
        self.found
    }

    fn lasting(&self) -> Quantity {
        let mut lasting = Quantity::ZERO;
        for part in self.parts {
            if part.own_span() == Span::Lasting {
                lasting = lasting + part.now.own;
            }
            if part.span == Span::Lasting {
                lasting = lasting + part.now.made;
            }
        }
        lasting
    }

    fn hold_what_is_there(&mut self) {
        for part in self.parts {
            self.hold(part.now.own.min(part.before.own), part.own_span());
            self.hold(part.now.made.min(part.before.made), part.span);
        }
    }

    fn hold(&mut self, amount: Quantity, span: Span) {
        match span {
            Span::Lasting => self.held = self.held + amount,
            Span::Passing => {
                self.held = self.held + amount;
                self.passing = self.passing + amount;
            }
            Span::Occasional => {}
        }
    }

    fn grow(&mut self) {
        for part in self.parts {
            if part.now.own > part.before.own {
                let growth = part.now.own - part.before.own;
                self.take(part, growth, part.own_span(), Stops::Apply);
            }
        }
        for part in self.parts {
            if part.now.made > part.before.made && part.span != Span::Occasional {
                let growth = part.now.made - part.before.made;
                self.take(part, growth, part.span, part.making());
            }
        }
    }

    fn take(&mut self, part: &Part, growth: Quantity, span: Span, stops: Stops) {
        if self.held + growth <= self.hard {
            self.hold(growth, span);
            return;
        }
        let mut when = When::Always;
        if self.held - self.passing + growth <= self.hard {
            when = When::WhileAllRun;
        }
        // Where the workloads never all fitted, what they have left is less than one of their pods.
        if stops == Stops::Apply && self.held > self.hard && growth < self.largest_pod {
            when = When::WhileAllRun;
        }
        self.report(part, self.wanted, stops, when);
    }

    /// The quota is too small for what is there already, so no pod that ends can be replaced.
    fn blame_all(&mut self) {
        let mut when = When::Always;
        if self.lasting() <= self.hard {
            when = When::WhileAllRun;
        }
        let is_stopped = |part: &&Part| {
            // A claim that is there stays.
            part.now.one_pod > Quantity::ZERO && part.steady() > Quantity::ZERO && !part.grows()
        };
        for part in self.parts.iter().filter(is_stopped) {
            self.report(part, self.wanted, part.making(), when);
        }
        let in_repository = self.parts.iter().filter(|part| part.subject.is_some());
        if self.found.is_empty()
            && let Some(largest) = in_repository.max_by_key(|part| part.steady())
        {
            self.report(largest, self.wanted, Stops::Nothing, when);
        }
    }

    fn try_occasion(&mut self, part: &Part, lasting: Quantity) {
        let total = lasting + part.now.made;
        if total > self.hard {
            self.report(part, total, part.making(), When::Always);
            return;
        }
        let with_all_items = lasting + part.now.fan_out;
        if with_all_items > self.hard {
            self.report(part, with_all_items, Stops::Nothing, When::InFanOut);
        }
    }

    /// It is tightest at the first new pod, or at the last.
    fn try_rollout(&mut self, part: &Part, lasting: Quantity) {
        let Part { now, before, .. } = part;
        if now.one_pod == Quantity::ZERO || before.one_pod == Quantity::ZERO {
            return;
        }
        let mut peak = now.made + before.one_pod;
        // Pods that are no longer wanted go first, so no more of the old are certain than there will be new ones.
        let pods = now.made.in_units_of(now.one_pod).unwrap_or_default();
        let old_pods = before.made.min(before.one_pod.times(pods.unsigned_abs()));
        peak = peak.max(old_pods + now.one_pod);
        let total = lasting - now.made + peak;
        if total > self.hard {
            self.report(part, total, part.making(), When::InRollout);
        }
    }

    fn report(&mut self, part: &Part, total: Quantity, stops: Stops, when: When) {
        let Some(subject) = part.subject else {
            return;
        };
        if self.holders.is_empty() {
            self.holders = self.largest_holders();
        }
        let mut holders = self.holders.clone();
        holders.retain(|holder| holder.subject != part.subject);
        let made = match when {
            When::InFanOut => part.now.fan_out,
            _ => part.now.made,
        };
        self.found.push(Shortage {
            subject,
            limit: self.limit.clone(),
            hard: self.hard,
            total,
            share: part.now.own + made,
            stops,
            when,
            holders,
        });
    }

    fn largest_holders(&self) -> Vec<Holder> {
        let mut holders = Vec::new();
        for part in self.parts {
            if part.steady() > Quantity::ZERO {
                holders.push(Holder {
                    subject: part.subject,
                    amount: part.steady(),
                    grows: part.grows(),
                });
            }
        }
        holders.sort_by_key(|holder| std::cmp::Reverse(holder.amount));
        holders.truncate(MOST_HOLDERS);
        holders
    }
}
