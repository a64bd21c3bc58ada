//! Loads what an environment says of its applier.

use super::Workspace;
use crate::applier::{Applier, Kind, Template};
use crate::config::{Environment, Placed};
use crate::input::Input;
use crate::problem::Problem;
use crate::tree::{self, join, normalize};

impl Workspace {
    pub(super) fn applier(
        &self,
        environment: &Environment,
        inputs: &[Input],
    ) -> Result<Applier, Vec<Problem>> {
        let kind = environment.applier_kind;
        let (Some(Placed { value: file, place }), Some(output)) =
            (&environment.applier_template, &environment.output)
        else {
            return Ok(Applier {
                kind,
                template: None,
            });
        };
        if inputs.iter().any(|input| input.source.file() == file) {
            let problem = place.error(format!(
                "`{file}` is among the `parents`, so it would be rendered as it is too"
            ));
            return Err(problem
                .hint("move it beside beget.yaml, or add it to `exclude`")
                .into());
        }
        let bytes =
            tree::read_inside(&*self.files, file).map_err(|problem| place.blame(problem))?;
        let root = normalize(&join(&self.path_in_git(), output));
        let template = Template::read(file, &bytes, &environment.name, &root)?;
        if let Some(kind) = kind.filter(|kind| *kind != template.kind) {
            let needed = if kind == Kind::Flux {
                "a Kustomization"
            } else {
                "an Application"
            };
            let problem = place.error(format!(
                "`{file}` is for {}, and `applier.kind` says {kind}",
                template.kind
            ));
            return Err(problem
                .hint(format!(
                    "name a template that holds {needed}, or change `applier.kind`"
                ))
                .into());
        }
        Ok(Applier {
            kind: Some(template.kind),
            template: Some(template),
        })
    }

    /// The folder of beget.yaml, from the top of the work tree. It is part of the output, so it does not depend on
    /// whether the `git` program is there, or trusts the folder.
    fn path_in_git(&self) -> String {
        let top = self
            .root
            .ancestors()
            .find(|folder| folder.join(".git").exists())
            .unwrap_or(&self.root);
        self.root
            .strip_prefix(top)
            .map(|path| path.to_string_lossy().into())
            .unwrap_or_default()
    }
}
