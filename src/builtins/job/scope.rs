//! What a tag can name in one step, and how the step's task gets that from Argo.

use std::collections::{BTreeMap, BTreeSet};

use super::expression::{self, member};
use super::fan_out::{ForEach, Items};
use super::graph::Graph;
use super::tags::{braced, is_reserved};
use super::{Job, PARAMETER_NAME, Step};
use crate::builtins::build::refusal;
use crate::problem::Problem;

/// Argo's own tags that resolve in every step.
pub const PASSED_ON: [&str; 5] = [
    "workflow.name",
    "workflow.namespace",
    "workflow.uid",
    CREATED,
    POD_NAME,
];
pub const STATUS: &str = "workflow.status";
const CREATED: &str = "workflow.creationTimestamp";
const POD_NAME: &str = "pod.name";
pub const FORMS: &str = "a step can use `{{parameters.NAME}}`, `{{steps.STEP.outputs.NAME}}`, \
    `{{steps.STEP.artifacts.NAME}}`, `{{item}}` and `{{workflow.name}}`";

#[derive(Clone, Copy)]
pub enum Reference<'t> {
    Known(Known<'t>),
    /// The path at which the step finds it.
    Artifact(Product<'t>),
    PodName,
}

/// A value that is known before the step has a pod, so that `when` and `forEach` can use it too.
#[derive(Clone, Copy)]
pub enum Known<'t> {
    Parameter(&'t str),
    Output(Product<'t>),
    Item,
    ItemKey(&'t str),
    /// A tag of Argo's about the whole run.
    Run(&'t str),
}

/// An output or an artifact of an earlier step.
#[derive(Clone, Copy)]
pub struct Product<'t> {
    pub source: usize,
    pub name: &'t str,
}

pub struct Scope<'a> {
    pub job: &'a Job,
    pub graph: &'a Graph<'a>,
    index: usize,
    items: Items,
    /// The products that this step of `finally` takes from `steps`, which must be made global to reach it.
    globals: BTreeSet<String>,
}

impl<'a> Scope<'a> {
    pub fn new(job: &'a Job, graph: &'a Graph<'a>, index: usize) -> Scope<'a> {
        Scope {
            job,
            graph,
            index,
            items: Items::of(job, graph.step(index)),
            globals: BTreeSet::new(),
        }
    }

    pub fn step(&self) -> &'a Step {
        self.graph.step(self.index)
    }

    pub fn into_globals(self) -> BTreeSet<String> {
        self.globals
    }

    /// `None` for a tag that is neither ours nor Argo's.
    pub fn resolve<'t>(&mut self, tag: &'t str) -> Result<Option<Reference<'t>>, Problem> {
        let parameters = &self.job.parameters;
        let is_final = self.graph.is_final(self.index);
        let parts: Vec<&str> = tag.split('.').collect();
        let known = match parts[..] {
            ["parameters", name] | ["workflow", "parameters", name]
                if parameters.contains_key(name) =>
            {
                Known::Parameter(name)
            }
            ["parameters", name] => {
                let problem = refusal(format!("there is no parameter `{name}`"));
                return Err(problem.choose_from(name, parameters.keys().map(String::as_str)));
            }
            ["steps", source, "outputs", name]
            | ["steps", source, "outputs", "parameters", name] => {
                Known::Output(self.output(source, name)?)
            }
            ["steps", source, "artifacts", name]
            | ["steps", source, "outputs", "artifacts", name] => {
                return Ok(Some(Reference::Artifact(self.artifact(source, name)?)));
            }
            ["item"] => {
                self.require_for_each(tag)?;
                Known::Item
            }
            ["item", key] if PARAMETER_NAME.accepts(key) => {
                self.require_for_each(tag)?;
                self.items.require_key(key)?;
                Known::ItemKey(key)
            }
            ["workflow", "status" | "failures"] if is_final => Known::Run(tag),
            ["workflow", "status" | "failures"] => {
                return Err(refusal(format!(
                    "`{}` is known only in `finally`",
                    braced(tag)
                )));
            }
            ["status"] | ["job" | "run", "status"] if is_final => {
                return Err(unresolved(tag).hint("did you mean `{{workflow.status}}`?"));
            }
            ["workflow", "scheduledTime"] if self.job.schedule.is_some() => Known::Run(tag),
            _ if tag == POD_NAME => return Ok(Some(Reference::PodName)),
            _ if PASSED_ON.contains(&tag) => Known::Run(tag),
            _ if is_reserved(tag) => return Err(unresolved(tag)),
            _ => return Ok(None),
        };
        Ok(Some(Reference::Known(known)))
    }

    /// Resolves a tag in `field`, which is `when` or `forEach`. Argo leaves no tag in those as it is.
    pub fn resolve_before_pod<'t>(
        &mut self,
        tag: &'t str,
        field: &str,
    ) -> Result<Known<'t>, Problem> {
        match self.resolve(tag)? {
            Some(Reference::Known(known)) => Ok(known),
            Some(_) => Err(refusal(format!(
                "`{}` cannot be used in `{field}`, as the step has no pod yet",
                braced(tag)
            ))),
            None => Err(unresolved(tag)),
        }
    }

    /// The value as a tag of Argo's, for the step's task.
    pub fn tag(&self, known: Known) -> String {
        match known {
            Known::Parameter(name) => braced(&format!("workflow.parameters.{name}")),
            Known::Output(output) if self.is_always_set(output) => {
                let source = &self.graph.step(output.source).name;
                braced(&format!(
                    "tasks.{source}.outputs.parameters.{}",
                    output.name
                ))
            }
            Known::Item => braced("item"),
            Known::ItemKey(key) if !self.items.may_be_escaped(key) => {
                braced(&format!("item.{key}"))
            }
            Known::Run(tag) => braced(tag),
            Known::Output(_) | Known::ItemKey(_) => expression::tag(&self.expression(known)),
        }
    }

    /// The value in Argo's expression language, where it is a string.
    pub fn expression(&self, known: Known) -> String {
        match known {
            Known::Parameter(name) => member("workflow.parameters", name),
            Known::Output(output) => self.output_expression(output),
            Known::Item if self.items.are_scalars() => "item".into(),
            // An expression gets a mapping's keys in place of its text.
            Known::Item => "(type(item) == 'string' ? item : toJson(item))".into(),
            Known::ItemKey(key) if self.items.may_be_escaped(key) => {
                expression::unescaped(&member("item", key))
            }
            Known::ItemKey(key) => member("item", key),
            // Here too the time's formats take the place of its text.
            Known::Run(CREATED) => format!("{CREATED}.RFC3339"),
            Known::Run(tag) => tag.into(),
        }
    }

    fn output_expression(&self, output: Product) -> String {
        if self.is_global(output) {
            // It is missing if its step never ran.
            let name = expression::string(&self.full_name(output));
            return format!("sprig.dig('outputs', 'parameters', {name}, '', workflow)");
        }
        let source = self.graph.step(output.source);
        let task = member("tasks", &source.name);
        let all = format!("{task}.outputs.parameters");
        if self.is_always_set(output) {
            return member(&all, output.name);
        }
        if source.for_each.is_none() {
            // A skipped step's is empty up to Argo 4.0.6, and after that `nil`, which would fail the task.
            return format!("({} ?? '')", member(&all, output.name));
        }
        // Without an item, the step is skipped. If each item is, the output is missing, and a task that names it waits
        // for ever.
        let name = expression::string(output.name);
        format!("({task}.status == 'Skipped' || {all} == '[]' ? '[]' : get({all}, {name}))")
    }

    /// Whether its step has surely run, in the same DAG.
    fn is_always_set(&self, output: Product) -> bool {
        let source = self.graph.step(output.source);
        let may_have_no_items = matches!(source.for_each, Some(ForEach::Tag(_)));
        source.when.is_none() && !may_have_no_items && !self.is_global(output)
    }

    /// Whether it comes from `steps` to `finally`, which is another DAG.
    pub fn is_global(&self, product: Product) -> bool {
        self.graph.is_final(self.index) && !self.graph.is_final(product.source)
    }

    pub fn full_name(&self, product: Product) -> String {
        full_name(&self.graph.step(product.source).name, product.name)
    }

    pub fn can_reach(&self, source: usize) -> bool {
        self.graph.ends_before(source, self.index)
    }

    fn output<'t>(&mut self, source: &str, name: &'t str) -> Result<Product<'t>, Problem> {
        let source = self.graph.find(source)?;
        let output = Product { source, name };
        let step = self.graph.step(source);
        if !step.outputs.contains_key(name) && step.artifacts.outputs().contains_key(name) {
            let meant = braced(&format!("steps.{}.artifacts.{name}", step.name));
            let problem = refusal(format!(
                "`{name}` is an artifact of `{}`, not an output",
                step.name
            ));
            return Err(problem.hint(format!("did you mean `{meant}`?")));
        }
        self.check_product(output, "output", &step.outputs)?;
        if self.is_global(output) && step.for_each.is_some() {
            let message = format!(
                "`finally` cannot use an output of `{}`, which has `forEach`",
                step.name
            );
            return Err(
                refusal(message).hint("gather it in a later step, and use that step's output")
            );
        }
        Ok(output)
    }

    pub fn artifact<'t>(&mut self, source: &str, name: &'t str) -> Result<Product<'t>, Problem> {
        let source = self.graph.find(source)?;
        let artifact = Product { source, name };
        let made = self.graph.step(source).artifacts.outputs();
        self.check_product(artifact, "artifact", &made)?;
        Ok(artifact)
    }

    /// Checks that the product is among those that its step has `made`, and that the step is over before this starts.
    fn check_product(
        &mut self,
        product: Product,
        noun: &str,
        made: &BTreeMap<String, String>,
    ) -> Result<(), Problem> {
        let name = product.name;
        let source = &self.graph.step(product.source).name;
        if !made.contains_key(name) {
            let problem = refusal(format!("`{source}` has no {noun} `{name}`"));
            return Err(problem.choose_from(name, made.keys().map(String::as_str)));
        }
        if self.is_global(product) {
            self.globals.insert(self.full_name(product));
        }
        if self.can_reach(product.source) {
            return Ok(());
        }
        let user = &self.step().name;
        let problem = refusal(format!(
            "`{user}` uses an {noun} of `{source}`, but does not depend on it"
        ));
        if product.source == self.index {
            Err(problem)
        } else if self.graph.is_final(product.source) == self.graph.is_final(self.index) {
            Err(problem.hint(format!("add `{source}` to its `needs`")))
        } else {
            Err(problem.hint(format!("`{source}` is in `finally`, which runs last")))
        }
    }

    fn require_for_each(&self, tag: &str) -> Result<(), Problem> {
        let step = self.step();
        if step.for_each.is_some() {
            return Ok(());
        }
        let message = format!(
            "`{}` would not resolve, as `{}` has no `forEach`",
            braced(tag),
            step.name
        );
        Err(refusal(message))
    }
}

/// Names a step's output or artifact within the whole Job. A step's name has no `_`, so no two share this.
pub fn full_name(step: &str, product: &str) -> String {
    format!("{step}_{product}")
}

fn unresolved(tag: &str) -> Problem {
    refusal(format!("`{}` would not resolve", braced(tag))).hint(FORMS)
}
