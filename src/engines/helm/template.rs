//! Runs `helm template` so that a chart sees what it would on the cluster.

use std::collections::BTreeSet;

pub use super::chart::Chart;
use super::copy::Changes;
use super::invocation::{Invocation, Opened};
use super::numbers::{self, Integer};
use super::pins::Clock;
use super::survey::{self, Survey};
use super::{copies, manifests};
use crate::engines::Tools;
use crate::logic::Context;
use crate::problem::{Code, Problem};
use crate::rendered::Upgrade;
use crate::schema::Catalog;
use crate::value::{FieldPath, Value};

/// Every supported release lists these too. They are requests or subresources, so the catalog has no schema for them.
const NEVER_STORED: [&str; 20] = [
    "apps/v1/Scale",
    "authentication.k8s.io/v1",
    "authentication.k8s.io/v1/SelfSubjectReview",
    "authentication.k8s.io/v1/TokenReview",
    "authorization.k8s.io/v1",
    "authorization.k8s.io/v1/LocalSubjectAccessReview",
    "authorization.k8s.io/v1/SelfSubjectAccessReview",
    "authorization.k8s.io/v1/SelfSubjectRulesReview",
    "authorization.k8s.io/v1/SubjectAccessReview",
    "v1/Binding",
    "v1/ComponentStatus",
    "v1/Eviction",
    "v1/NodeProxyOptions",
    "v1/PodAttachOptions",
    "v1/PodExecOptions",
    "v1/PodPortForwardOptions",
    "v1/PodProxyOptions",
    "v1/Scale",
    "v1/ServiceProxyOptions",
    "v1/TokenRequest",
];

pub struct Release<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    /// As in one file of values.
    pub values: &'a Value,
    /// A later one wins, and `values` wins over all.
    pub values_files: &'a [ValuesFile],
    pub numbers: Numbers<'a>,
    /// The default is the environment's.
    pub kube_version: Option<&'a str>,
    /// Besides those that the cluster serves.
    pub api_versions: &'a [String],
    /// Whether the values are held to the chart's `values.schema.json`.
    pub checks_values: bool,
    /// Whether the chart's `crds/` are in the cluster by the time that its templates run.
    pub installs_crds: bool,
    /// Whether the chart's folder is an unpacked archive, to which `.helmignore` has been applied already.
    pub is_packaged: bool,
}

pub struct ValuesFile {
    /// In the repository, without links.
    pub path: String,
    pub content: Vec<u8>,
}

/// What a chart gets for the integers among its values.
#[derive(Clone, Copy)]
pub enum Numbers<'a> {
    /// As from helm-controller: floats, but integers for what a `targetPath` has set.
    Floats { except: &'a [FieldPath] },
    /// Floats, but where the chart prints one of the integers in these values, it is exact.
    ExactInPrint(&'a Value),
}

/// Each object is there once, and no list holds them.
#[derive(Default)]
pub struct Templated {
    /// From `crds/`, of the chart and of those it depends on.
    pub crds: Vec<Value>,
    /// From the templates, hooks of every kind included.
    pub manifests: Vec<Value>,
    pub warnings: Vec<Problem>,
    /// Whether a second answer could differ.
    pub may_vary: bool,
    /// Only a preview asks for it.
    pub upgrade: Upgrade,
}

impl Templated {
    fn claims(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for object in &self.manifests {
            if object["kind"] == "PersistentVolumeClaim" {
                names.insert(object.at("metadata.name").text().to_owned());
            }
        }
        names
    }
}

impl<'a> Release<'a> {
    /// As `helm install` would have it.
    pub fn new(name: &'a str, namespace: &'a str, values: &'a Value) -> Release<'a> {
        Release {
            name,
            namespace,
            values,
            values_files: &[],
            numbers: Numbers::Floats { except: &[] },
            kube_version: None,
            api_versions: &[],
            checks_values: true,
            installs_crds: true,
            is_packaged: false,
        }
    }
}

/// A problem has no place, and may quote the values. The chart's digest goes to `note_content`.
pub fn template(
    tools: &Tools,
    context: &Context,
    chart: &Chart,
    release: &Release,
) -> Result<Templated, Problem> {
    let chart = Opened::new(chart)?;
    context.surroundings.note_content(&chart.digest);
    let survey = survey_of(tools, &chart, release)?;
    let question = Question {
        tools,
        context,
        chart: &chart,
        release,
        survey: &survey,
    };
    let mut own = BTreeSet::new();
    if release.installs_crds {
        own.clone_from(&survey.own_api_versions);
    }
    let supposed = question.api_versions(&own);
    let templated = question.answer(&supposed)?;
    // Only Helm's answer shows which of the charts that this one depends on are enabled.
    let installed: BTreeSet<String> = templated.crds.iter().flat_map(survey::served_by).collect();
    if own.is_subset(&installed) {
        return Ok(templated);
    }
    let served = question.api_versions(&installed);
    if served == supposed {
        return Ok(templated);
    }
    question.answer(&served)
}

fn survey_of(tools: &Tools, chart: &Opened, release: &Release) -> Result<Survey, Problem> {
    let key = format!("survey of chart {}", chart.digest);
    let compute = || Ok::<_, Problem>(Survey::of_chart(&chart.content()?.files));
    let mut survey = tools.cache.remember(&key, compute)?;
    survey.add_values(release.values);
    for file in release.values_files {
        survey.add_values_file(&file.content);
    }
    Ok(survey)
}

struct Question<'a> {
    tools: &'a Tools,
    context: &'a Context<'a>,
    chart: &'a Opened<'a>,
    release: &'a Release<'a>,
    survey: &'a Survey,
}

impl Question<'_> {
    /// Kubernetes' own, and of the rest only what the chart can ask for: a new CRD should not run every chart again.
    fn api_versions(&self, of_own_crds: &BTreeSet<String>) -> BTreeSet<String> {
        let surroundings = self.context.surroundings;
        let mut served = Catalog::new(self.context.catalog.release().clone()).api_versions();
        served.extend(NEVER_STORED.map(String::from));
        // Helm splits its flag at commas.
        for list in self.release.api_versions {
            served.extend(
                list.split(',')
                    .filter(|one| !one.is_empty())
                    .map(String::from),
            );
        }
        if self.survey.asks_for_any {
            served.extend(surroundings.api_versions());
            served.extend(of_own_crds.iter().cloned());
            return served;
        }
        for asked in &self.survey.asks_for {
            if !served.contains(asked)
                && (of_own_crds.contains(asked) || surroundings.serves(asked))
            {
                served.insert(asked.clone());
            }
        }
        served
    }

    fn answer(&self, api_versions: &BTreeSet<String>) -> Result<Templated, Problem> {
        let kube_version = self.kube_version();
        let loose_actions = self.survey.loose_actions();
        let first = Invocation {
            chart: self.chart,
            release: self.release,
            kube_version: &kube_version,
            api_versions,
            settings: &[],
            changes: Changes {
                clock: Clock::Early,
                is_other_helm: false,
                is_later_revision: false,
                is_upgrade: false,
                checks_values: self.release.checks_values,
                api_versions: api_versions.len(),
                loose_actions: &loose_actions,
            },
            is_second: false,
        };
        if self.context.is_repeat && self.may_vary() {
            return self.read(&self.second_output(first)?);
        }
        let output = self.output(first)?;
        let mut templated = self.read(&output)?;
        if self.survey.reads_helm_version && self.depends_on_helm(first, &output) {
            let message = "the chart's output holds Helm's version, so it differs between machines";
            let warning = Problem::new(Code::HelmVersion, message)
                .hint("give everyone the same Helm, or remove the field with a patch");
            templated.warnings.push(warning);
        }
        if self.survey.reads_step && self.context.is_preview {
            templated.upgrade = self.as_upgrade(first, &templated)?;
        }
        Ok(templated)
    }

    fn as_upgrade(
        &self,
        mut invocation: Invocation,
        install: &Templated,
    ) -> Result<Upgrade, Problem> {
        invocation.changes.is_upgrade = true;
        match self
            .output(invocation)
            .and_then(|output| self.read(&output))
        {
            Ok(upgrade) => Ok(Upgrade {
                fails: false,
                dropped_claims: &install.claims() - &upgrade.claims(),
            }),
            Err(problem) if problem.is_circumstantial => Err(problem),
            Err(_) => Ok(Upgrade {
                fails: true,
                ..Upgrade::default()
            }),
        }
    }

    /// A cluster's has all three numbers, which only Helm 3 fills in.
    fn kube_version(&self) -> String {
        match self.release.kube_version {
            Some(own) if own.matches('.').count() == 1 && !own.contains(['-', '+']) => {
                format!("{own}.0")
            }
            Some(own) => own.to_owned(),
            None => self.context.environment.kubernetes.to_string(),
        }
    }

    fn may_vary(&self) -> bool {
        self.survey.may_vary() || self.has_revisions()
    }

    /// Children that beget writes belong to no release, so their revision stays 1.
    fn has_revisions(&self) -> bool {
        self.survey.reads_revision && self.context.is_preview
    }

    fn second_output(&self, first: Invocation) -> Result<String, Problem> {
        let mut second = first;
        second.is_second = true;
        second.changes.is_later_revision = self.has_revisions();
        let mut late = second;
        late.changes.clock = Clock::Late;
        match self.output(late) {
            // A chart may refuse a certificate that has expired by then, and print nothing of the clock.
            Err(_) if self.survey.reads_clock => self.output(second),
            outcome => outcome,
        }
    }

    fn depends_on_helm(&self, first: Invocation, output: &str) -> bool {
        let mut with_other_helm = first;
        with_other_helm.changes.is_other_helm = true;
        let Ok(other) = self.output(with_other_helm) else {
            return false;
        };
        if other == output {
            return false;
        }
        let mut again = first;
        again.is_second = true;
        !self.survey.is_random || self.output(again).is_ok_and(|again| again == output)
    }

    fn output(&self, with_floats: Invocation) -> Result<String, Problem> {
        let with_integers = |integers: &[Integer]| {
            let settings: Vec<String> = integers.iter().map(Integer::setting).collect();
            let invocation = Invocation {
                settings: &settings,
                ..with_floats
            };
            invocation.run(self.tools)
        };
        let integers = match self.release.numbers {
            Numbers::Floats { except } => {
                let find = |path| Integer::at(self.release.values, path);
                let integers: Vec<Integer> = except.iter().filter_map(find).collect();
                return with_integers(&integers);
            }
            Numbers::ExactInPrint(values) => numbers::large_integers(values),
        };
        let floats = with_floats.run(self.tools);
        if integers.is_empty() {
            return floats;
        }
        match (floats, with_integers(&integers)) {
            (Ok(floats), Ok(exact)) => Ok(numbers::respell(&floats, &exact, &integers)),
            (Ok(floats), Err(problem)) if problem.code == Code::Logic => {
                Ok(numbers::respell(&floats, "", &integers))
            }
            // Such a chart was written for `--set`.
            (Err(problem), Ok(exact)) if problem.code == Code::Logic => Ok(exact),
            (Err(problem), _) | (_, Err(problem)) => Err(problem),
        }
    }

    fn read(&self, output: &str) -> Result<Templated, Problem> {
        let mut templated = Templated {
            may_vary: self.may_vary(),
            ..Templated::default()
        };
        let objects = manifests::read(&self.tools.cache, output, &mut templated.warnings)?;
        let namespace = self.release.namespace;
        for object in copies::merge(objects, namespace, self.context, &mut templated.warnings)? {
            if object.is_from_crds() {
                templated.crds.push(object.value);
            } else {
                templated.manifests.push(object.value);
            }
        }
        if self.survey.has_remote_schema && self.release.checks_values {
            let message = "the values are not checked by a values.schema.json that refers to another document";
            templated
                .warnings
                .push(Problem::new(Code::NotChecked, message));
        }
        Ok(templated)
    }
}
