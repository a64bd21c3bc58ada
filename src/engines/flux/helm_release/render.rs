//! Runs Helm for a release, and keeps an unknown value from passing for a mistake.

use super::failure::{self, Failure};
use super::values::{Values, is_whole_placeholder};
use crate::engines::Tools;
use crate::engines::flux::source::chart::Chart;
use crate::engines::helm::template::{self, Numbers, Release, Templated};
use crate::logic::Context;
use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::value::Value;

pub struct Rendering<'a> {
    pub tools: &'a Tools,
    pub context: &'a Context<'a>,
    pub spec: &'a Value,
    pub chart: &'a Chart,
    pub values: &'a Values,
    pub name: &'a str,
    pub namespace: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Schema {
    Checked,
    Skipped,
}

impl Rendering<'_> {
    pub fn template(&self) -> Result<Templated, Problem> {
        self.template_with_unknowns().map_err(|problem| {
            if problem.location.is_some() || !problem.path.is_empty() {
                return problem;
            }
            let is_about_values =
                Failure::of(&problem).is_of_schema() && self.spec["values"].is_set();
            problem.key(if is_about_values {
                "spec.values"
            } else {
                self.chart_field()
            })
        })
    }

    pub fn chart_field(&self) -> &'static str {
        if self.spec["chartRef"].is_set() {
            "spec.chartRef"
        } else {
            "spec.chart"
        }
    }

    /// One who skips them at the install has them from elsewhere, and the default for an upgrade then changes nothing.
    pub fn applies_crds(&self) -> bool {
        let upgrade = self.spec["upgrade"]["crds"].text();
        self.spec["install"]["crds"] != "Skip" || matches!(upgrade, "Create" | "CreateReplace")
    }

    fn template_with_unknowns(&self) -> Result<Templated, Problem> {
        let values = &self.values.merged;
        let mut problem = match self.run(values, self.schema()) {
            Ok(templated) => return Ok(templated),
            Err(problem) => problem,
        };
        let has_unknowns = self.values.is_partial || placeholder::is_in(values);
        if !has_unknowns || !self.context.is_preview || !is_helms_verdict(&problem) {
            return Err(problem);
        }
        let failure = Failure::of(&problem);
        if failure.is_of_schema() {
            if failure.refuses_known_value(self.chart.metadata["name"].text(), self.values) {
                return Err(problem);
            }
            problem = match self.run(values, Schema::Skipped) {
                Ok(templated) => return Ok(templated),
                Err(problem) => problem,
            };
        }
        if !is_helms_verdict(&problem) || self.fails_in_any_case(&problem) {
            return Err(problem);
        }
        let message = "the chart fails without values that only the cluster has, so its children are not known";
        Err(failure::excused(message, &problem))
    }

    /// The cluster may be at either step, so one that skips the schema is enough to doubt a failure.
    fn schema(&self) -> Schema {
        let skips = |action: &str| self.spec[action]["disableSchemaValidation"].is_true();
        if skips("install") || skips("upgrade") {
            Schema::Skipped
        } else {
            Schema::Checked
        }
    }

    /// A template's failure counts if it names no unknown value, and is the same with a false one and with a number.
    fn fails_in_any_case(&self, problem: &Problem) -> bool {
        let failure = Failure::of(problem);
        if failure.precedes_values() {
            return true;
        }
        if self.values.is_partial || failure.names_unknown(&self.values.merged) {
            return false;
        }
        [Value::from(""), Value::Int(1)].iter().all(|stand_in| {
            let mut values = self.values.merged.clone();
            replace_unknowns(&mut values, stand_in);
            let result = self.run(&values, Schema::Skipped);
            result.is_err_and(|other| Failure::of(&other) == failure)
        })
    }

    fn run(&self, values: &Value, schema: Schema) -> Result<Templated, Problem> {
        let chart = template::Chart {
            tree: self.chart.files.tree.clone(),
            path: String::new(),
            digest: self.chart.digest(),
        };
        let release = Release {
            numbers: Numbers::Floats {
                except: &self.values.integers,
            },
            checks_values: schema == Schema::Checked,
            installs_crds: self.applies_crds(),
            is_packaged: self.chart.is_packaged,
            ..Release::new(self.name, self.namespace, values)
        };
        template::template(self.tools, self.context, &chart, &release)
    }
}

/// Whether Helm ran, and the fault is in what it was given or in what it made of that.
fn is_helms_verdict(problem: &Problem) -> bool {
    !problem.is_circumstantial && matches!(problem.code, Code::Logic | Code::YamlSyntax)
}

fn replace_unknowns(values: &mut Value, stand_in: &Value) {
    match values {
        Value::Str(text) if is_whole_placeholder(text) => *values = stand_in.clone(),
        Value::Map(fields) => {
            for (_, field) in fields.iter_mut() {
                replace_unknowns(field, stand_in);
            }
        }
        _ => {
            for item in values.items_mut() {
                replace_unknowns(item, stand_in);
            }
        }
    }
}
