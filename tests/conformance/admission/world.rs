//! One random namespace: how it is set up, and the changes that are tried in it.

use serde_json::{Value, json};

use super::grammar::{Drawer, merge};
use super::judge::{Judge, Ruling};
use crate::support::admission::{Case, Verdict};
use crate::support::items;

pub struct World<'a> {
    family: &'a str,
    namespace: String,
    drawer: Drawer<'a>,
    /// What the cluster holds of this world. The Namespace is first.
    objects: Vec<Value>,
    /// Those of the objects that may be updated. They are older than the rules, and may break them.
    residents: Vec<Value>,
    cases: Vec<Case>,
}

impl<'a> World<'a> {
    pub fn new(family: &'a str, round: usize, mut drawer: Drawer<'a>) -> World<'a> {
        let namespace = format!("{family}-{round}");
        drawer.set("namespace", &namespace);
        World {
            family,
            namespace,
            drawer,
            objects: Vec::new(),
            residents: Vec::new(),
            cases: Vec::new(),
        }
    }

    /// Stores the Namespace, and what changes a pod as it is admitted. No pod is older than those.
    pub fn lay_groundwork(&mut self, judge: &Judge) {
        let namespace = self.drawer.draw("bare-namespace");
        judge.store(&namespace);
        self.objects.push(namespace);
        self.store_all(judge, "groundwork");
    }

    pub fn await_ready(&mut self, judge: &Judge) {
        for object in &self.objects {
            judge.await_ready(object);
        }
    }

    pub fn move_in(&mut self, judge: &Judge) {
        for index in 0..self.count("residents") {
            let object = self.draw_named("resident", &format!("resident{index}"));
            if settle(judge, &object) {
                self.objects.push(object.clone());
                self.residents.push(object);
            }
        }
    }

    pub fn impose_rules(&mut self, judge: &Judge) {
        let labels = self.drawer.draw("namespace-labels");
        merge(&mut self.objects[0]["metadata"]["labels"], labels);
        judge.store(&self.objects[0]);
        self.store_all(judge, "rules");
    }

    pub fn try_changes(&mut self, judge: &Judge) {
        for index in 0..self.count("subjects") {
            let object = self.draw_named("subject", &format!("subject{index}"));
            self.record(&Value::Null, &object, judge.dry_run(&object));
        }
        for before in self.residents.clone() {
            if !makes_pods(&before) {
                self.try_update(judge, &before);
            }
        }
        if self
            .objects
            .iter()
            .any(|object| object["kind"] == "ResourceQuota")
        {
            self.try_one_workload(judge);
        } else {
            self.try_workloads(judge);
        }
    }

    pub fn into_cases(self) -> Vec<Case> {
        self.cases
    }

    fn try_update(&mut self, judge: &Judge, before: &Value) {
        let object = self.draw_update(before);
        let mut twin = object.clone();
        twin["metadata"]["name"] = json!("twin");
        let is_twin_refused = judge.dry_run(&twin).verdict == Verdict::Refused;
        let mut ruling = if makes_pods(&object) {
            judge.run(&object)
        } else {
            judge.dry_run(&object)
        };
        if ruling.verdict == Verdict::Applies && is_twin_refused {
            ruling.verdict = Verdict::Lingers;
        }
        self.record(before, &object, ruling);
    }

    /// A workload that the server takes uses up the quota, so it is the last.
    fn try_one_workload(&mut self, judge: &Judge) {
        let resident = self.residents.iter().find(|object| makes_pods(object));
        if let Some(before) = resident.cloned()
            && self.drawer.random.below(2) == 0
        {
            self.try_update(judge, &before);
            return;
        }
        for index in 0..self.count("workloads") {
            let object = self.draw_named("workload", &format!("workload{index}"));
            if self.record(&Value::Null, &object, judge.run(&object)) != Verdict::Refused {
                return;
            }
        }
    }

    /// Without a quota, one workload has no bearing on the next.
    fn try_workloads(&mut self, judge: &Judge) {
        for index in 0..self.count("workloads") {
            let object = self.draw_named("workload", &format!("workload{index}"));
            let mut verdict = self.record(&Value::Null, &object, judge.run(&object));
            if verdict == Verdict::Applies && object["kind"] == "Deployment" {
                let mut next = object.clone();
                merge(&mut next, self.drawer.draw("rollout"));
                next["spec"]["template"]["spec"] = self.drawer.draw("pod-spec");
                verdict = self.record(&object, &next, judge.run(&next));
            }
            if verdict == Verdict::Stalls {
                judge.abandon(&object);
            }
        }
    }

    fn store_all(&mut self, judge: &Judge, rule: &str) {
        for object in items(&self.drawer.draw(rule)) {
            judge.store(object);
            self.objects.push(object.clone());
        }
    }

    fn count(&mut self, rule: &str) -> u64 {
        self.drawer.draw(rule).as_u64().unwrap()
    }

    fn draw_named(&mut self, rule: &str, name: &str) -> Value {
        self.drawer.set("name", name);
        self.drawer.draw(rule)
    }

    fn draw_update(&mut self, before: &Value) -> Value {
        let kind = before["kind"].as_str().unwrap();
        let mut object = before.clone();
        merge(&mut object, self.drawer.draw(&format!("update-of-{kind}")));
        // A list cannot be merged into, and of a pod's containers only the image may change.
        if kind == "Pod" && self.drawer.random.below(2) == 0 {
            object["spec"]["containers"][0]["image"] = json!("registry.example.com/next:2.0");
        }
        object
    }

    fn record(&mut self, before: &Value, object: &Value, ruling: Ruling) -> Verdict {
        let others = self.objects.iter().filter(|other| *other != before);
        self.cases.push(Case {
            id: format!("{}/{}", self.namespace, self.cases.len()),
            family: self.family.to_owned(),
            world: others.cloned().collect(),
            before: before.clone(),
            object: object.clone(),
            verdict: ruling.verdict,
            message: ruling.message,
        });
        ruling.verdict
    }
}

fn makes_pods(object: &Value) -> bool {
    !object["spec"]["template"].is_null()
}

/// Stores an object, unless it or its pods would be refused.
fn settle(judge: &Judge, object: &Value) -> bool {
    if !makes_pods(object) {
        return judge.offer(object);
    }
    let spec = &object["spec"]["template"]["spec"];
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": object["metadata"], "spec": spec});
    if judge.dry_run(&pod).verdict == Verdict::Refused {
        return false;
    }
    let ruling = judge.run(object);
    assert_eq!(ruling.verdict, Verdict::Applies, "{}", ruling.message);
    true
}
