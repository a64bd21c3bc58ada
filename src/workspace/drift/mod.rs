//! Renders an environment, and compares it with a cluster.

mod reader;

use std::sync::Arc;
use std::time::Duration;

use self::reader::Reader;
use super::Workspace;
use super::expand::View;
use super::history::HeadHistory;
use crate::compare::History;
use crate::config::Environment;
use crate::drift::{Git, Past, Survey, Wanted};
use crate::layout::Folder;
use crate::pattern::Pattern;
use crate::plan::{self, Plan};
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::{Cluster, Family, Origin, Packer, Rendered, Summary, appliers};

pub struct DriftRequest<'a> {
    /// With none, all is compared.
    pub parents: &'a [Pattern],
    pub context: Option<&'a str>,
    /// For each run of kubectl.
    pub timeout: Duration,
}

impl Workspace {
    pub fn drift(
        &self,
        environment: &Environment,
        request: &DriftRequest,
    ) -> Result<Plan, Vec<Problem>> {
        // A render may take a while, and a slip in the context is told sooner than that.
        let reader = Reader::open(request.context, request.timeout)?;
        let loaded = self.load(environment);
        let View {
            mut rendered,
            previews,
            cluster,
            mut problems,
        } = self.view(&loaded);
        if has_errors(&problems) {
            // The warnings are `render`'s to tell.
            problems.retain(Problem::is_error);
            return Err(problems);
        }
        if environment.output.is_some() {
            rendered.appliers = applier_family(&rendered, &cluster)?;
        }
        let names = self.config.environments.iter().map(|one| one.name.as_str());
        let git = Git {
            environment,
            other_environments: names.filter(|name| *name != environment.name).collect(),
            rendered: &rendered,
            previews: &previews,
            cluster: &cluster,
            past: self.past(environment),
            patterns: request.parents,
        };
        if let Some(pattern) = git.unmatched_pattern() {
            return Err(super::plan::no_parent_matches(pattern).into());
        }
        if environment.flux.is_some() && rendered.families.is_empty() {
            let message = format!("beget can see nothing of `{}`", environment.name);
            return Err(Problem::new(Code::Empty, message)
                .hint("`beget expand` says why")
                .into());
        }

        let resources = reader.resources()?;
        let wanted = Wanted::new(&git, &resources)?;
        let mut survey = Survey::new(&wanted);
        reader.read_into(&mut survey)?;
        Ok(plan::plan_drift(&git, reader.name(), survey.finish()))
    }

    /// The files that the committed output has, or that commits have deleted from it.
    fn past(&self, environment: &Environment) -> Past {
        let Some(folder) = &environment.output else {
            return Past::default();
        };
        let history = HeadHistory {
            workspace: self,
            folder,
        };
        let mut names = history.departed_names();
        names.extend(history.present_names());
        Past::new(names, history.is_cut_short())
    }
}

/// A render gives `_appliers` only beside stored output.
fn applier_family(rendered: &Rendered, cluster: &Cluster) -> Result<Option<Family>, Problem> {
    let Some(template) = &cluster.applier.template else {
        return Ok(None);
    };
    let written = rendered
        .families
        .iter()
        .filter(|family| family.preview.is_none());
    let mut tops: Vec<String> = written.map(|family| family.folder.top.clone()).collect();
    tops.dedup();
    let objects = appliers::objects(template, &tops)?;
    Ok(Some(Family {
        folder: Folder::of_appliers(),
        parent: None,
        origin: Origin::Template,
        preview: None,
        files: Packer::default().pack(&appliers::contents(&objects)),
        summary: Arc::new(Summary::of(&objects)),
    }))
}
