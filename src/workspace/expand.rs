//! Renders for the commands that print objects rather than write them: `expand` and `test`.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Against, Loaded, Workspace};
use crate::applier::Applier;
use crate::check;
use crate::compare::{Comparison, compare};
use crate::config::Environment;
use crate::input::Input;
use crate::object::Id;
use crate::plan::PreviewPair;
use crate::problem::{Problem, has_errors};
use crate::render::{self, Checks, Earlier, OtherCrds, Selection};
use crate::rendered::{Cluster, Family, Manifest, Previews, Rendered};
use crate::sys::git::Version;
use crate::tree::Tree;

pub struct ExpandedManifests {
    /// CRDs and Namespaces first, so that they can be applied in this order. There are none if there is an error.
    pub manifests: Vec<Arc<Manifest>>,
    pub problems: Vec<Problem>,
}

/// Which objects are printed. A `flux` environment has nothing but previews.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    Written,
    WithPreviews,
}

/// Inputs from outside the repository, with the problems of reading them.
#[derive(Default)]
pub struct Given {
    pub inputs: Vec<Input>,
    pub problems: Vec<Problem>,
}

/// All that an environment puts into its cluster today.
pub(super) struct View {
    /// The output, with the previews' families.
    pub rendered: Rendered,
    pub previews: Previews,
    pub cluster: Cluster,
    pub problems: Vec<Problem>,
}

impl Workspace {
    /// The repository's inputs, so that logic can read them, with the given ones in place of their namesakes.
    pub fn beside_repository(&self, environment: &Environment, given: Given) -> Given {
        let Given {
            inputs: mut given,
            mut problems,
        } = given;
        let mut inputs = if given.is_empty() {
            self.read_inputs(environment, &mut problems)
        } else {
            self.read_inputs(&self.without_absent_default(environment), &mut problems)
        };
        // A file that is an input anyway is taken as such, with its tenant's limits.
        let files: HashSet<&str> = inputs.iter().map(|input| input.source.file()).collect();
        given.retain(|input| !files.contains(input.source.file()));
        // No kind's scope is known yet, so each is compared both with its default namespace and without.
        let mut replaced: HashSet<Id> = HashSet::new();
        for input in &given {
            replaced.insert(input.object.id.clone());
            replaced.insert(input.id_if_namespaced(environment));
        }
        inputs.retain(|input| {
            !replaced.contains(&input.object.id)
                && !replaced.contains(&input.id_if_namespaced(environment))
        });
        inputs.extend(given);
        Given { inputs, problems }
    }

    /// The objects that `render` would write for some of the inputs, frozen children included.
    pub fn expand(
        &self,
        environment: &Environment,
        given: Given,
        selection: Selection,
        shown: Shown,
    ) -> ExpandedManifests {
        let loaded = self.load_with(environment, given.inputs, given.problems);
        let head = self.output_at(Version::Head);
        let outputs: [&dyn Tree; 2] = [&*self.disk, &head];
        let mut request = render::Request::fresh(selection);
        if environment.output.is_some() {
            request.earlier = Earlier {
                fallbacks: &outputs,
                ..Earlier::default()
            };
            request.other_crds = OtherCrds::InOutput(&*self.disk);
        }
        if environment.flux.is_some()
            || (shown == Shown::WithPreviews && environment.has_previews())
        {
            return self.expand_with_previews(&loaded, &request.selection);
        }
        loaded.expand(&request)
    }

    /// The previews' problems are judged against `HEAD`, as in a diff.
    pub(super) fn view(&self, loaded: &Loaded) -> View {
        let mut problems = Vec::new();
        let written = self.written_today(loaded, &mut problems);
        let previews = loaded.preview(&written, Checks::All, &|_| ());
        let cluster = loaded.definitions.cluster(&previews.crds);
        // Where Git fails, nothing is excused.
        let checked = || match self.then(loaded, &Against::Folder) {
            Ok(Some(then)) => Some(then.checked()),
            Ok(None) | Err(_) => None,
        };
        let no_previews = Previews::default();
        let pair = PreviewPair::new(&previews, &no_previews, &checked, &[]);
        let rendered = pair.check(&written, &cluster, &mut problems);
        View {
            rendered,
            previews,
            cluster,
            problems: loaded.with_problems(problems),
        }
    }

    fn expand_with_previews(&self, loaded: &Loaded, selection: &Selection) -> ExpandedManifests {
        let View {
            rendered,
            previews,
            problems,
            ..
        } = self.view(loaded);
        let is_selected = |family: &Family, id: &Id| {
            let mut inputs = Vec::from_iter(family.origin.input_of(id));
            if let Some(parent) = family.parent.as_ref().filter(|_| family.preview.is_some()) {
                let lineage = previews
                    .lineage(parent)
                    .filter_map(|id| previews.parents.get(id));
                inputs.extend(lineage.map(|looked| &*looked.preview.parent));
            }
            inputs.into_iter().any(|input| selection.has(input))
        };
        ExpandedManifests::of(&rendered, problems, is_selected)
    }
}

impl Loaded {
    pub fn expand(mut self, request: &render::Request) -> ExpandedManifests {
        // Whoever applies these objects is their applier, and has no template.
        self.definitions.applier = Arc::new(Applier {
            kind: self.definitions.applier.kind,
            template: None,
        });
        let mut problems = Vec::new();
        let rendered = render::render(&self.definitions, &self.inputs, request, &mut problems);
        let cluster = self.definitions.cluster(&rendered.crds);
        check::environment(&rendered, &cluster, &mut problems);
        if !has_errors(&problems) {
            problems.extend(warnings_on_creating(&rendered, &cluster));
        }
        let is_selected = |family: &Family, id: &Id| {
            let input = family.origin.input_of(id);
            input.is_some_and(|input| request.selection.has(input))
        };
        ExpandedManifests::of(&rendered, self.with_problems(problems), is_selected)
    }
}

/// What an applier would say to these objects in an empty cluster, such as that it skips one.
fn warnings_on_creating(rendered: &Rendered, cluster: &Cluster) -> Vec<Problem> {
    let comparison = Comparison {
        baseline: &Rendered::default(),
        wanted: rendered,
        cluster,
        left_out_below: &|_| Ok(Vec::new()),
    };
    let mut problems = Vec::new();
    if let Err(problem) = compare(&comparison, &mut problems) {
        problems.push(problem);
    }
    problems
}

impl ExpandedManifests {
    fn of(
        rendered: &Rendered,
        problems: Vec<Problem>,
        is_selected: impl Fn(&Family, &Id) -> bool,
    ) -> ExpandedManifests {
        let mut manifests = Vec::new();
        if !has_errors(&problems) {
            for family in &rendered.families {
                // With no baseline, every object is new.
                let all = family.summary.new_manifests.iter();
                manifests.extend(all.filter(|one| is_selected(family, &one.id)).cloned());
            }
        }
        manifests
            .sort_by_key(|manifest| (!manifest.id.of.is_crd(), !manifest.id.of.is("Namespace")));
        ExpandedManifests {
            manifests,
            problems,
        }
    }

    /// The objects' files as one stream, without beget's first line.
    pub fn stream(&self) -> String {
        let mut stream = String::new();
        let mut encrypted = HashSet::new();
        for manifest in &self.manifests {
            let text = manifest.text();
            if crate::layout::is_marked(&text) {
                let (_, below_mark) = text.split_once('\n').unwrap_or_default();
                stream.extend(["---\n", below_mark]);
            } else if encrypted.insert(text.clone()) {
                // An encrypted file is copied whole, and may hold several objects.
                stream.extend(["---\n", text.trim_start_matches("---\n")]);
                if !text.ends_with('\n') {
                    stream.push('\n');
                }
            }
        }
        stream
    }
}
