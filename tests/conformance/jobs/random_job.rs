//! Writes a Job that is right, or that has a slip in it which may make it wrong.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::Random;

pub const FEATURES: [&str; 17] = [
    "schedule",
    "schedule with settings",
    "image",
    "finally",
    "finally with an output of steps",
    "script",
    "forEach over a list",
    "forEach over mappings",
    "forEach over a parameter",
    "forEach over an output",
    "output of a fan-out",
    "when",
    "artifact by its tag",
    "artifact at a path",
    "artifact of a fan-out",
    "sharedMemory",
    "restricted",
];

/// Some are words of Argo's languages.
const STEP_NAMES: [&str; 10] = [
    "a",
    "b-1",
    "item",
    "in",
    "not",
    "main",
    "name",
    "train-all",
    "steps",
    "z9",
];
const PRODUCT_NAMES: [&str; 4] = ["out", "a-b", "1_X", "item"];
const TEXTS: [&str; 8] = [
    "plain",
    "two words",
    "it's",
    "\"q\"",
    "a\\b",
    "é-1",
    "$HOME",
    "",
];
const SCHEDULES: [&str; 5] = [
    "0 2 * * *",
    "*/5 0-6 ? JAN,jul mon-fri",
    "@weekly",
    "@every 1h30m",
    " 1  1 1 1 0",
];
/// Each is wrong in most places.
const SLIPS: [&str; 10] = [
    "{{item}}",
    "{{item.rate}}",
    "{{item.a.b}}",
    "{{workflow.status}}",
    "{{workflow.scheduledTime}}",
    "{{steps.a.outputs.out}}",
    "{{steps.main.artifacts.out}}",
    "{{parameters.none}}",
    "{{pod.name}}",
    "{{inputs.parameters.ITEM}}",
];

pub struct RandomJob {
    pub parent: Value,
    pub features: BTreeSet<&'static str>,
    pub has_a_slip: bool,
    random: Random,
    steps: Vec<MadeStep>,
}

#[derive(Clone)]
struct MadeStep {
    name: &'static str,
    is_final: bool,
    fans_out: bool,
    output: Option<&'static str>,
    artifact: Option<&'static str>,
}

impl RandomJob {
    pub fn new(name: &str, random: Random) -> RandomJob {
        let mut job = RandomJob {
            parent: Value::Null,
            features: BTreeSet::new(),
            has_a_slip: false,
            random,
            steps: Vec::new(),
        };
        let mut metadata = json!({"name": name, "namespace": "open"});
        if job.one_in(5) {
            metadata["name"] = format!("{name}-{}", "long".repeat(15)).into();
        }
        if job.has("restricted", 2) {
            metadata["namespace"] = "strict".into();
        }
        let spec = job.spec();
        job.parent = json!({"apiVersion": "beget.dev/v1", "kind": "Job", "metadata": metadata, "spec": spec});
        job
    }

    fn spec(&mut self) -> Value {
        let text = self.random.pick(&TEXTS);
        let mut spec = json!({"parameters": {"text": text, "a-list": "[1, \"two\"]"}});
        if self.has("schedule", 4) {
            spec["schedule"] = json!(self.random.pick(&SCHEDULES));
        } else if self.has("schedule with settings", 5) {
            spec["schedule"] = json!({
                "cron": self.random.pick(&SCHEDULES),
                "timeZone": "Europe/Oslo",
                "concurrencyPolicy": self.random.pick(&["Allow", "Forbid", "Replace"]),
                "suspend": self.one_in(2),
                "startingDeadline": "5m",
            });
        }
        let has_image = self.has("image", 2);
        if has_image {
            spec["image"] = "shared:1".into();
        }
        spec["steps"] = self.steps(6, false, has_image);
        if self.has("finally", 2) {
            spec["finally"] = self.steps(3, true, has_image);
        }
        spec
    }

    /// In any order, since a step may come before those that it needs.
    fn steps(&mut self, most: usize, is_final: bool, has_image: bool) -> Value {
        let mut steps = Vec::new();
        for _ in 0..=self.random.below(most) {
            let mut step = self.step(is_final);
            if !has_image || self.one_in(4) {
                step["image"] = "own:1".into();
            }
            steps.insert(self.random.below(steps.len() + 1), step);
        }
        steps.into()
    }

    fn step(&mut self, is_final: bool) -> Value {
        let name = STEP_NAMES[self.steps.len()];
        let mut step = json!({"name": name, "retries": self.random.below(2)});
        let mut sources = self.steps.clone();
        sources.retain(|_| !self.one_in(3));
        let needs = sources.iter().filter(|source| source.is_final == is_final);
        step["needs"] = needs.map(|source| source.name).collect();

        let outputs = self.output_tags(&sources, is_final);
        let mut values = vec![
            "{{parameters.text}}".to_owned(),
            "{{ workflow.name }}".to_owned(),
        ];
        values.extend(outputs.iter().cloned());
        values.extend(self.fan_out(&mut step, &outputs));
        if self.has("when", 3) {
            step["when"] = self.condition(&values, is_final, 2).into();
        }
        values.push("{{pod.name}}".into());
        values.extend(self.take_artifacts(&mut step, &sources));
        self.add_program(&mut step, &values);
        if self.has("sharedMemory", 5) {
            step["sharedMemory"] = json!(self.random.pick(&["64Mi", "1.5Gi", "2G"]));
        }

        let made = MadeStep {
            name,
            is_final,
            fans_out: !step["forEach"].is_null(),
            output: self.product(),
            artifact: self.product(),
        };
        if let Some(output) = made.output {
            step["outputs"][output] = "/out/value".into();
        }
        if let Some(artifact) = made.artifact {
            let path =
                json!(
                    self.random
                        .pick(&["/out/ab", "/tmp/model/", "/out/{{parameters.text}}.pt"])
                );
            if self.one_in(2) {
                step["artifacts"][artifact] = path;
            } else {
                step["artifacts"]["outputs"][artifact] = path;
            }
        }
        self.steps.push(made);
        step
    }

    fn product(&mut self) -> Option<&'static str> {
        let name = *self.random.pick(&PRODUCT_NAMES);
        (!self.one_in(3)).then_some(name)
    }

    fn output_tags(&mut self, sources: &[MadeStep], is_final: bool) -> Vec<String> {
        let mut tags = Vec::new();
        for source in sources {
            let Some(output) = source.output else {
                continue;
            };
            let leaves_its_dag = source.is_final != is_final;
            match (source.fans_out, leaves_its_dag) {
                (true, true) => continue,
                (true, false) => self.note("output of a fan-out"),
                (false, true) => self.note("finally with an output of steps"),
                (false, false) => {}
            }
            tags.push(braced(&format!("steps.{}.outputs.{output}", source.name)));
        }
        tags
    }

    /// Returns the tags of its item.
    fn fan_out(&mut self, step: &mut Value, outputs: &[String]) -> Vec<String> {
        let text = *self.random.pick(&TEXTS);
        let mut tags = vec![braced("item")];
        if self.has("forEach over a list", 8) {
            step["forEach"] = json!([text, 1, 0.5, true, self.maybe_slip("{{parameters.text}}")]);
        } else if self.has("forEach over mappings", 8) {
            step["forEach"] = json!([{"rate": 1e-5, "a-b": text}, {"rate": 2, "a-b": [1]}]);
            tags.extend([braced("item.rate"), braced("item.a-b")]);
        } else if self.has("forEach over a parameter", 8) {
            step["forEach"] = self.maybe_slip("{{parameters.a-list}}").into();
        } else if !outputs.is_empty() && self.has("forEach over an output", 3) {
            step["forEach"] = json!(self.random.pick(outputs));
            tags.push(braced("item.any"));
        } else {
            tags.clear();
        }
        tags
    }

    fn condition(&mut self, values: &[String], is_final: bool, depth: usize) -> String {
        if depth > 0 && self.one_in(3) {
            let left = self.condition(values, is_final, depth - 1);
            let right = self.condition(values, is_final, depth - 1);
            return format!(
                "{left} {} ({right})",
                self.random.pick(&["&&", "||", "and not"])
            );
        }
        if is_final && self.one_in(2) {
            return "{{workflow.status}} != Succeeded".into();
        }
        let value = self.random.pick(values).clone();
        let value = self.maybe_slip(&value);
        let text = json!(self.random.pick(&TEXTS));
        match self.random.below(6) {
            0 => format!("{value} == true"),
            1 => format!("'{value}' != {text}"),
            2 => format!("{value} >= 0.5"),
            3 => format!("{value} =~ '^a{{2}}'"),
            4 => format!("{value} in [a, 2, {text}]"),
            _ => format!("!{value}"),
        }
    }

    /// Returns the tags of those that it takes.
    fn take_artifacts(&mut self, step: &mut Value, sources: &[MadeStep]) -> Vec<String> {
        let mut tags = Vec::new();
        for source in sources {
            let (name, Some(artifact)) = (source.name, source.artifact) else {
                continue;
            };
            if self.has("artifact at a path", 3) {
                step["artifacts"]["inputs"][format!("{name}.{artifact}")] =
                    format!("/in/{name}").into();
            } else if self.has("artifact by its tag", 2) {
                tags.push(braced(&format!("steps.{name}.artifacts.{artifact}")));
            } else {
                continue;
            }
            if source.fans_out {
                self.note("artifact of a fan-out");
            }
        }
        tags
    }

    /// It uses each of `values`, so that what has been noted is in the Job.
    fn add_program(&mut self, step: &mut Value, values: &[String]) {
        let last = self.maybe_slip("{{.Name}}");
        let line = format!("{} {last}", values.join(" "));
        if self.has("script", 2) {
            let first_line = self.random.pick(&["", "#!/usr/bin/env python3\n"]);
            step["script"] = format!("{first_line}{line}\n").into();
        } else {
            step["command"] = json!(["run"]);
            step["env"]["LINE"] = line.into();
        }
        if self.one_in(3) {
            step["args"] = json!([self.random.pick(values), self.random.pick(&TEXTS)]);
        }
    }

    fn maybe_slip(&mut self, right: &str) -> String {
        if !self.one_in(35) {
            return right.into();
        }
        self.has_a_slip = true;
        self.random.pick(&SLIPS).to_string()
    }

    fn has(&mut self, feature: &'static str, one_in: usize) -> bool {
        let is_chosen = self.one_in(one_in);
        if is_chosen {
            self.note(feature);
        }
        is_chosen
    }

    fn note(&mut self, feature: &'static str) {
        assert!(FEATURES.contains(&feature), "{feature}");
        self.features.insert(feature);
    }

    fn one_in(&mut self, cases: usize) -> bool {
        self.random.below(cases) == 0
    }
}

fn braced(tag: &str) -> String {
    ["{{", tag, "}}"].concat()
}
