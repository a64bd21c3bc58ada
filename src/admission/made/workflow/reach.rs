//! Finds the templates that a Workflow can reach and that make a pod.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::loops;
use super::tags::Tags;
use crate::value::{FieldPath, Value};

pub const POD_KINDS: [&str; 5] = ["container", "containerSet", "data", "resource", "script"];
/// Each pod copies the Workflow's own settings, so their number needs a limit.
const MOST_PODS: usize = 250;

#[derive(Clone)]
pub struct Reached<'a> {
    pub template: &'a Value,
    pub path: String,
    /// The `steps` or `dag` template that calls it, whose scheduling it inherits.
    pub caller: &'a Value,
    pub caller_path: String,
    /// Whether only a `when` or a hook leads to it.
    pub is_conditional: bool,
    /// How many of it the loops that lead to it start together, as far as that is known.
    pub at_once: u64,
}

struct Search<'a, 'b> {
    templates: &'a [Value],
    tags: &'b Tags<'b>,
    by_name: BTreeMap<&'a str, usize>,
    /// The conditional ones are last, so that a template that is also reached without a condition counts as such.
    waiting: VecDeque<Reached<'a>>,
    not_followed: &'b mut Vec<FieldPath>,
}

/// In the order of their paths.
pub fn pod_templates<'a>(
    spec: &'a Value,
    tags: &Tags,
    not_followed: &mut Vec<FieldPath>,
) -> Vec<Reached<'a>> {
    let templates = spec["templates"].items();
    let mut search = Search {
        templates,
        tags,
        by_name: BTreeMap::new(),
        waiting: VecDeque::new(),
        not_followed,
    };
    for (index, template) in templates.iter().enumerate() {
        search
            .by_name
            .entry(template["name"].text())
            .or_insert(index);
    }
    let root = Reached {
        template: &Value::Null,
        path: String::new(),
        caller: &Value::Null,
        caller_path: String::new(),
        is_conditional: false,
        at_once: 1,
    };
    search.call_by_name(&spec["entrypoint"], "spec.entrypoint", &root, Runs::Always);
    search.call_by_name(&spec["onExit"], "spec.onExit", &root, Runs::Always);
    search.call_hooks(spec, "spec", &root, Runs::Always);

    let mut seen = BTreeSet::new();
    let mut pods = Vec::new();
    while let Some(mut reached) = search.waiting.pop_front() {
        if !seen.insert(reached.path.clone()) {
            continue;
        }
        reached.at_once = loops::within_parallelism(reached.at_once, spec);
        if !POD_KINDS.iter().any(|kind| reached.template[kind].is_set()) {
            search.call_all(&reached);
        } else if pods.len() < MOST_PODS {
            pods.push(reached);
        } else {
            search.not_followed.push("spec.templates".into());
        }
    }
    pods.sort_by_cached_key(|reached| FieldPath::from(reached.path.as_str()));
    pods
}

#[derive(Clone, Copy, PartialEq)]
enum Runs {
    Always,
    OnCondition,
}

impl<'a> Search<'a, '_> {
    fn call_all(&mut self, caller: &Reached<'a>) {
        let path = &caller.path;
        for (index, task) in caller.template.at("dag.tasks").items().iter().enumerate() {
            self.call_step(task, &format!("{path}.dag.tasks[{index}]"), caller);
        }
        for (row, group) in caller.template["steps"].items().iter().enumerate() {
            for (column, step) in group.items().iter().enumerate() {
                self.call_step(step, &format!("{path}.steps[{row}][{column}]"), caller);
            }
        }
    }

    fn call_step(&mut self, step: &'a Value, path: &str, caller: &Reached<'a>) {
        // `depends` and `dag.target` can leave a task out, as an empty `withParam` can.
        let may_be_skipped = step["when"].is_set()
            || step["withParam"].is_set()
            || step["depends"].text().contains('.')
            || caller.template.at("dag.target").is_set();
        let runs = if may_be_skipped {
            Runs::OnCondition
        } else {
            Runs::Always
        };
        let items = loops::within_parallelism(loops::items(step, self.tags), caller.template);
        let caller = &Reached {
            at_once: caller.at_once.saturating_mul(items),
            ..caller.clone()
        };
        if step["inline"].is_set() {
            self.wait(&step["inline"], format!("{path}.inline"), caller, runs);
        }
        self.call(step, path, caller, runs);
        self.call_by_name(&step["onExit"], path, caller, runs);
        self.call_hooks(step, path, caller, runs);
    }

    fn call_hooks(&mut self, holder: &Value, path: &str, caller: &Reached<'a>, runs: Runs) {
        for (_, hook) in holder["hooks"].entries() {
            let runs = if hook["expression"].is_set() {
                Runs::OnCondition
            } else {
                runs
            };
            self.call(hook, &format!("{path}.hooks"), caller, runs);
        }
    }

    fn call(&mut self, call: &Value, path: &str, caller: &Reached<'a>, runs: Runs) {
        if call["templateRef"].is_set() {
            self.not_followed
                .push(FieldPath::from(path).key("templateRef"));
        }
        self.call_by_name(&call["template"], path, caller, runs);
    }

    fn call_by_name(&mut self, name: &Value, path: &str, caller: &Reached<'a>, runs: Runs) {
        if name.text().is_empty() {
            return;
        }
        match self.by_name.get(name.text()) {
            Some(&index) => {
                let path = format!("spec.templates[{index}]");
                self.wait(&self.templates[index], path, caller, runs);
            }
            None => self.not_followed.push(path.into()),
        }
    }

    fn wait(&mut self, template: &'a Value, path: String, caller: &Reached<'a>, runs: Runs) {
        let reached = Reached {
            template,
            path,
            caller: caller.template,
            caller_path: caller.path.clone(),
            is_conditional: caller.is_conditional || runs == Runs::OnCondition,
            at_once: caller.at_once,
        };
        if reached.is_conditional {
            self.waiting.push_back(reached);
        } else {
            self.waiting.push_front(reached);
        }
    }
}
