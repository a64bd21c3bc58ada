//! Output that no environment renders any more. An applier may still follow it, so beget leaves it alone, and it
//! counts as a change only when someone deletes or edits it.

use std::sync::Arc;

use super::Workspace;
use super::revision::{Revision, Settings};
use crate::output::{Stored, read_index};
use crate::plan::{self, Outputs, Plan, PlanRequest};
use crate::problem::{Code, Problem};
use crate::render::Definitions;
use crate::tree::{Entry, join};

impl Workspace {
    pub fn abandoned_output(&self) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for path in self.abandoned_folders() {
            let message = format!("no environment renders `{path}` any more");
            warnings.push(
                Problem::new(Code::AbandonedOutput, message)
                    .hint("delete it once no cluster syncs it"),
            );
        }
        warnings
    }

    /// No later run looks at what a change of `output` leaves behind.
    pub(super) fn left_by_a_move(&self, revision: &Revision) -> Vec<Problem> {
        let mut warnings = Vec::new();
        if revision.output == self.config.output {
            return warnings;
        }
        for name in revision.environments() {
            let path = revision.folder(&name);
            if read_index(&*self.files, &path).is_some() {
                let message = format!(
                    "`{path}` is no longer below `output`, so no later change to it is judged"
                );
                let hint =
                    "delete it in this change, or as soon as Flux or Argo CD has the new path";
                warnings.push(Problem::new(Code::AbandonedOutput, message).hint(hint));
            }
        }
        warnings
    }

    pub(super) fn abandoned_folders(&self) -> Vec<String> {
        let mut folders = Vec::new();
        for (name, entry) in self
            .files
            .list_with_absent(&self.config.output)
            .unwrap_or_default()
        {
            let path = join(&self.config.output, &name);
            if entry == Entry::Folder
                && !self.renders_into(&path)
                && read_index(&*self.files, &path).is_some()
            {
                folders.push(path);
            }
        }
        folders
    }

    fn renders_into(&self, folder: &str) -> bool {
        let mut environments = self.config.environments.iter();
        environments.any(|one| one.output.as_deref() == Some(folder))
    }

    /// The environments of a revision that none of today's goes on from.
    pub(super) fn dropped_since(&self, revision: &Revision) -> Vec<String> {
        let mut names = revision.environments();
        for environment in &self.config.environments {
            if environment.output.is_some()
                && let Some(earlier) = self.earlier_name(revision, &environment.name)
            {
                names.retain(|name| *name != earlier);
            }
        }
        names
    }

    /// `definitions` are another environment's, for their schemas. `None` if the folder is as it was.
    pub(super) fn plan_dropped(
        &self,
        revision: &Revision,
        name: &str,
        definitions: &mut Definitions,
    ) -> Result<Option<Plan>, Vec<Problem>> {
        let folder = revision.folder(name);
        let before = Stored::read(&*revision.files, &folder, None, &[])?;
        let now = Stored::read(&*self.files, &folder, None, &[&before.rendered])?;
        definitions.applier = Arc::default();
        if let Settings::Read(earlier) = &revision.settings {
            definitions
                .environment
                .inherit_stateful(&earlier.stateful(name));
        }
        let plan = plan::plan_abandoned(&PlanRequest {
            environment: name,
            cluster: &definitions.cluster(&[]),
            outputs: Outputs {
                baseline: &before,
                checked: &now,
                destination: &now,
            },
            history: None,
            allow_empty: true,
            previews: None,
        });
        let has_news = plan.has_news() || !plan.problems.is_empty();
        Ok(has_news.then_some(plan))
    }
}
