//! The steps' `needs`. Argo's CRD accepts cycles and unknown steps, so they are caught here.

use std::collections::HashMap;

use super::Step;
use crate::builtins::build::{Build, invalid, refusal};
use crate::problem::Problem;

const MOST_CYCLES: usize = 20;

/// A step is known by its index. Those of `finally` come after those of `steps`.
pub struct Graph<'a> {
    steps: Vec<&'a Step>,
    first_final: usize,
    indexes: HashMap<&'a str, usize>,
    /// For each step that has been visited, whether it depends on each other one, directly or not.
    ancestors: Vec<Option<Vec<bool>>>,
    cycles: Vec<Problem>,
}

impl<'a> Graph<'a> {
    pub fn new(steps: &'a [Step], finally: &'a [Step]) -> Graph<'a> {
        let all: Vec<&Step> = steps.iter().chain(finally).collect();
        let indexes = all
            .iter()
            .enumerate()
            .map(|(index, step)| (step.name.as_str(), index))
            .collect();
        let mut graph = Graph {
            first_final: steps.len(),
            indexes,
            ancestors: vec![None; all.len()],
            cycles: Vec::new(),
            steps: all,
        };
        for step in 0..graph.steps.len() {
            graph.visit(step, &mut Vec::new());
        }
        graph
    }

    pub fn check(&self, build: &mut Build) {
        build.require_unique(self.steps().map(|step| &step.name), |index| {
            format!("{}.name", self.path(index))
        });
        for (index, step) in self.steps().enumerate() {
            build.require_unique(&step.needs, |position| self.need_field(index, position));
            for (position, need) in step.needs.iter().enumerate() {
                if build.has_enough_errors() {
                    return;
                }
                if let Err(problem) = self.check_need(index, need) {
                    build.report(problem.field(self.need_field(index, position)));
                }
            }
        }
        for cycle in &self.cycles {
            build.report(cycle.clone());
        }
    }

    pub fn steps(&self) -> impl ExactSizeIterator<Item = &'a Step> {
        self.steps.iter().copied()
    }

    pub fn step(&self, index: usize) -> &'a Step {
        self.steps[index]
    }

    pub fn is_final(&self, step: usize) -> bool {
        step >= self.first_final
    }

    /// Where the Job has the step.
    pub fn path(&self, step: usize) -> String {
        if self.is_final(step) {
            format!("spec.finally[{}]", step - self.first_final)
        } else {
            format!("spec.steps[{step}]")
        }
    }

    pub fn find(&self, name: &str) -> Result<usize, Problem> {
        if let Some(index) = self.indexes.get(name) {
            return Ok(*index);
        }
        let names = self.steps.iter().map(|step| step.name.as_str());
        Err(refusal(format!("there is no step `{name}`")).choose_from(name, names))
    }

    pub fn ends_before(&self, earlier: usize, later: usize) -> bool {
        if self.is_final(earlier) == self.is_final(later) {
            self.depends(later, earlier)
        } else {
            self.is_final(later)
        }
    }

    fn check_need(&self, step: usize, name: &str) -> Result<(), Problem> {
        let need = self.find(name)?;
        if self.is_final(need) == self.is_final(step) {
            return Ok(());
        }
        if self.is_final(need) {
            return Err(refusal(format!(
                "`{name}` is in `finally`, which runs last"
            )));
        }
        let problem = refusal(format!(
            "a step of `finally` cannot need `{name}`, as it runs however that ends"
        ));
        Err(problem.hint("leave it out; for a run that went well, write `when: \"{{workflow.status}} == Succeeded\"`"))
    }

    fn depends(&self, step: usize, on: usize) -> bool {
        self.ancestors[step]
            .as_ref()
            .is_some_and(|ancestors| ancestors[on])
    }

    /// Depth first. `trail` holds the steps that are waiting for this one.
    fn visit(&mut self, step: usize, trail: &mut Vec<usize>) {
        if self.ancestors[step].is_some() {
            return;
        }
        let mut ancestors = vec![false; self.steps.len()];
        trail.push(step);
        for (position, name) in self.steps[step].needs.iter().enumerate() {
            let Some(&need) = self.indexes.get(name.as_str()) else {
                continue;
            };
            if self.is_final(need) != self.is_final(step) {
                continue;
            }
            // It is listed twice, or another need has led to it.
            if ancestors[need] && !trail.contains(&need) {
                continue;
            }
            ancestors[need] = true;
            if let Some(start) = trail.iter().position(|waiting| *waiting == need) {
                if self.cycles.len() < MOST_CYCLES {
                    let message = self.describe_cycle(step, &trail[start..]);
                    self.cycles
                        .push(invalid(self.need_field(step, position), message));
                }
                continue;
            }
            self.visit(need, trail);
            for (other, is_ancestor) in ancestors.iter_mut().enumerate() {
                *is_ancestor |= self.depends(need, other);
            }
        }
        trail.pop();
        self.ancestors[step] = Some(ancestors);
    }

    /// `way_back` leads from what `step` needs to `step` itself.
    fn describe_cycle(&self, step: usize, way_back: &[usize]) -> String {
        let mut names = vec![self.steps[step].name.as_str()];
        for index in way_back {
            names.push(&self.steps[*index].name);
        }
        format!("the steps form a cycle: {}", names.join(" needs "))
    }

    fn need_field(&self, step: usize, position: usize) -> String {
        format!("{}.needs[{position}]", self.path(step))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Value, value};

    /// From a mapping of each step's name to its needs.
    fn steps(needs: &Value) -> Vec<Step> {
        let entries = needs.entries().iter();
        entries
            .map(|(name, needs)| value!({"name": name, "image": "i", "needs": needs}))
            .map(|step| step.parse().unwrap())
            .collect()
    }

    #[test]
    fn a_step_depends_on_what_its_needs_depend_on() {
        let steps = steps(&value!({"a": ["b"], "b": ["c", "unknown"], "c": [], "d": ["c"]}));
        let graph = Graph::new(&steps, &[]);
        let ancestors: Vec<Vec<usize>> = (0..4)
            .map(|step| (0..4).filter(|on| graph.depends(step, *on)).collect())
            .collect();
        assert_eq!(ancestors, [vec![1, 2], vec![2], vec![], vec![2]]);
    }

    #[test]
    fn each_cycle_is_reported_once_at_the_need_that_closes_it() {
        let cases = [
            (
                "a diamond",
                value!({"a": ["b", "c"], "b": ["d"], "c": ["d"], "d": []}),
                vec![],
            ),
            (
                "a step that needs itself",
                value!({"a": ["a"]}),
                vec!["spec.steps[0].needs[0]: the steps form a cycle: a needs a"],
            ),
            (
                "a cycle behind another step",
                value!({"a": ["b"], "b": ["c"], "c": ["d", "b"], "d": []}),
                vec!["spec.steps[2].needs[1]: the steps form a cycle: c needs b needs c"],
            ),
        ];
        for (name, needs, expected) in cases {
            let cycles = Graph::new(&steps(&needs), &[]).cycles;
            let lines: Vec<String> = cycles.iter().map(Problem::in_one_line).collect();
            assert_eq!(lines, expected, "{name}");
        }
    }
}
