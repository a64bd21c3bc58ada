//! The inputs that have no logic. They pass through, in a folder for each namespace.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::Renderer;
use super::finish::{Draft, Finished, verdicts};
use super::totals::{Load, Weighed};
use crate::check;
use crate::input::{Input, Inputs};
use crate::layout::{Folder, Record};
use crate::object::{GroupKind, Object};
use crate::problem::{Problem, has_errors};
use crate::rendered::{Cluster, Family, LaidOut, Origin, ToLayOut, blame};
use crate::schema::Crd;

pub struct Plain {
    pub input: Arc<Input>,
    pub after_last_step: AfterLastStep,
}

/// A plain object, and what the API server would say to it.
pub struct Checked {
    plain: Plain,
    pub verdicts: Vec<Problem>,
}

pub enum AfterLastStep {
    Untouched,
    /// The step may have changed it, or deleted it.
    Became(Vec<Object>),
}

impl Plain {
    pub fn objects(&self) -> &[Object] {
        match &self.after_last_step {
            AfterLastStep::Untouched => std::slice::from_ref(&self.input.object),
            AfterLastStep::Became(objects) => objects,
        }
    }

    pub fn check(self, cluster: &Cluster) -> Weighed<Checked> {
        let verdicts = self.verdicts(cluster);
        let mut load = Load::default();
        load.add_problems(&verdicts);
        Weighed {
            input: self.input.clone(),
            result: Checked {
                plain: self,
                verdicts,
            },
            load,
        }
    }

    fn verdicts(&self, cluster: &Cluster) -> Vec<Problem> {
        let input = &self.input;
        let mut problems = verdicts(cluster, input, self.objects());
        input.suggest_default_namespace(&mut problems);
        // A mistyped kind has no scope either, and its own error says more.
        if !has_errors(&problems) {
            for object in self.objects() {
                let scope = cluster.scope(&object.id.of);
                if let Err(problem) = check::own_object(input, object, scope) {
                    problems.push(blame(input, object, problem));
                }
            }
        }
        problems
    }
}

impl Renderer<'_> {
    /// Those whose CRD is among `learned` are admitted again, since only now is their scope known.
    pub(super) fn plain_objects(
        &self,
        cluster: &Cluster,
        learned: &[Arc<Crd>],
        problems: &mut Vec<Problem>,
    ) -> Vec<Plain> {
        if self.request.selection.is_alone() {
            return Vec::new();
        }
        let learned: HashSet<&GroupKind> = learned.iter().map(|crd| &crd.of).collect();
        let mut inputs = Vec::new();
        let mut admitted_again = Vec::new();
        for input in self.inputs.all() {
            if self.definitions.is_parent(input) {
                continue;
            }
            if !learned.contains(&input.object.id.of) {
                inputs.push(input.clone());
                continue;
            }
            match self.admit_again(input, cluster) {
                Ok(input) => admitted_again.extend(input),
                Err(problem) => problems.push(problem),
            }
        }
        // Without their namespaces, two may have become one.
        inputs.extend(Inputs::new(admitted_again, problems).all().iter().cloned());
        let untouched = |input| Plain {
            input,
            after_last_step: AfterLastStep::Untouched,
        };
        inputs.into_iter().map(untouched).collect()
    }

    fn admit_again(&self, input: &Input, cluster: &Cluster) -> Result<Option<Input>, Problem> {
        let as_written = Input {
            object: Object::new(input.written().clone())?,
            unpatched: None,
            ..input.clone()
        };
        self.definitions.admit(as_written, &cluster.catalog)
    }

    pub(super) fn finish_plain(&self, all: Vec<Checked>, cluster: &Cluster) -> Vec<Finished> {
        let mut by_folder: BTreeMap<Folder, Vec<Checked>> = BTreeMap::new();
        for one in all {
            by_folder
                .entry(Folder::of_plain(&one.plain.input.object.id))
                .or_default()
                .push(one);
        }
        by_folder
            .into_par_iter()
            .map(|(folder, members)| self.finish_folder(folder, members, cluster))
            .collect()
    }

    fn finish_folder(
        &self,
        folder: Folder,
        mut checked: Vec<Checked>,
        cluster: &Cluster,
    ) -> Finished {
        checked.sort_by(|one, other| one.plain.input.object.id.cmp(&other.plain.input.object.id));
        let mut members = Vec::with_capacity(checked.len());
        let mut verdicts = Vec::new();
        for one in checked {
            members.push(one.plain);
            verdicts.extend(one.verdicts);
        }
        let mut to_lay_out = Vec::with_capacity(members.len());
        for plain in &members {
            for object in plain.objects() {
                to_lay_out.push(ToLayOut {
                    object,
                    encrypted: plain.input.encrypted.as_deref(),
                });
            }
        }
        let mut draft = Draft {
            laid_out: LaidOut::new(&to_lay_out, None),
            objects: to_lay_out.iter().map(|one| one.object.clone()).collect(),
            verdicts,
        };
        draft.laid_out.contents.list(&Record::default());
        let files = self.pack(&draft.laid_out.contents, &folder);
        let origin = Origin::Plain(members.into_iter().map(|plain| plain.input).collect());
        let summary = Arc::new(self.summarize(draft, &origin, None, &folder, &files, cluster));
        Finished {
            family: Family {
                folder,
                parent: None,
                origin,
                files,
                summary,
                preview: None,
            },
            problems: Vec::new(),
        }
    }
}
