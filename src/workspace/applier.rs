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
        let (Some(setting), Some(output)) = (&environment.applier_template, &environment.output)
        else {
            return Ok(Applier {
                kind: environment.applier_kind,
                template: None,
            });
        };
        let Placed { value: file, place } = setting;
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
        if let Some(stated) = environment.applier_kind
            && stated != template.kind
        {
            return Err(for_another_applier(setting, template.kind, stated).into());
        }
        Ok(Applier {
            kind: Some(template.kind),
            template: Some(template),
        })
    }

    /// The folder of beget.yaml, from the top of the work tree. It is part of the output, so it does not depend on
    /// whether the `git` program is there, or trusts the folder.
    fn path_in_git(&self) -> String {
        let mut folders = self.root.ancestors();
        let Some(top) = folders.find(|folder| folder.join(".git").exists()) else {
            return String::new();
        };
        match self.root.strip_prefix(top) {
            Ok(path) => path.to_string_lossy().into(),
            Err(_) => String::new(),
        }
    }
}

fn for_another_applier(template: &Placed<String>, found: Kind, stated: Kind) -> Problem {
    let needed = match stated {
        Kind::Flux => "a Kustomization",
        Kind::ArgoCd => "an Application",
    };
    let file = &template.value;
    let message = format!("`{file}` is for {found}, and `applier.kind` says {stated}");
    let hint = format!("name a template that holds {needed}, or change `applier.kind`");
    template.place.error(message).hint(hint)
}
