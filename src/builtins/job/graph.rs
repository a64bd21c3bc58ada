//! The steps' `needs`. Argo's CRD accepts cycles and unknown steps, so they are caught here.

use std::collections::HashMap;

use super::Step;
use crate::builtins::build::{Build, invalid};

pub struct Graph<'a> {
    indexes: HashMap<&'a str, usize>,
    /// For each step, whether it depends on each other one, directly or not.
    ancestors: Vec<Vec<bool>>,
}

impl<'a> Graph<'a> {
    pub fn new(steps: &'a [Step], build: &mut Build) -> Graph<'a> {
        let names = || steps.iter().map(|step| step.name.as_str());
        build.require_unique(names(), |index| format!("spec.steps[{index}].name"));
        let mut graph = Graph {
            indexes: names().zip(0..).collect(),
            ancestors: vec![Vec::new(); steps.len()],
        };
        for (index, step) in steps.iter().enumerate() {
            let field = |position: usize| format!("spec.steps[{index}].needs[{position}]");
            build.require_unique(step.needs.iter().map(String::as_str), field);
            for (position, need) in step
                .needs
                .iter()
                .enumerate()
                .filter(|(_, need)| graph.index(need).is_none())
            {
                build.report(
                    invalid(field(position), format!("there is no step `{need}`"))
                        .choose_from(need, names()),
                );
            }
        }
        (0..steps.len()).for_each(|step| graph.visit(steps, step, &mut Vec::new(), build));
        graph
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.indexes.get(name).copied()
    }

    pub fn depends(&self, step: usize, on: usize) -> bool {
        self.ancestors[step][on]
    }

    /// Depth first. `trail` holds the steps that are waiting for this one.
    fn visit(&mut self, steps: &[Step], step: usize, trail: &mut Vec<usize>, build: &mut Build) {
        if !self.ancestors[step].is_empty() {
            return;
        }
        let mut ancestors = vec![false; steps.len()];
        trail.push(step);
        for (position, name) in steps[step].needs.iter().enumerate() {
            let Some(need) = self.index(name) else {
                continue;
            };
            if let Some(start) = trail.iter().position(|waiting| *waiting == need) {
                let cycle: Vec<&str> = [step]
                    .iter()
                    .chain(&trail[start..])
                    .map(|index| steps[*index].name.as_str())
                    .collect();
                build.report(invalid(
                    format!("spec.steps[{step}].needs[{position}]"),
                    format!("the steps form a cycle: {}", cycle.join(" needs ")),
                ));
            } else {
                self.visit(steps, need, trail, build);
                ancestors
                    .iter_mut()
                    .zip(&self.ancestors[need])
                    .for_each(|(own, inherited)| *own |= inherited);
            }
            ancestors[need] = true;
        }
        trail.pop();
        self.ancestors[step] = ancestors;
    }
}
