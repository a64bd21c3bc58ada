//! Makes a family of a parent's objects: checks them, holds a frozen parent's, and lays them out as files.

use std::collections::HashSet;
use std::sync::Arc;

use super::Renderer;
use super::expanded::Parent;
use super::frozen::{self, Frozen};
use super::settle::Settled;
use super::totals::{Load, ProblemBudget};
use crate::applier::ttl::EndlessRun;
use crate::check;
use crate::digest::digest;
use crate::freeze::{self, Continuity, Run};
use crate::input::Input;
use crate::layout::{Folder, Record};
use crate::object::Object;
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::{
    Cluster, Contents, Family, Held, LaidOut, Manifest, Origin, Packed, Preview, Summary, blame,
    encode_guarded,
};
use crate::value::Value;
use crate::yaml;

/// Once a parent has an error and so many verdicts, its other children are not checked.
const MOST_VERDICTS: usize = 100;

pub struct Finished {
    pub family: Family,
    pub problems: Vec<Problem>,
}

impl Finished {
    pub fn load(&self) -> Load {
        let mut load = Load {
            kept_bytes: self.family.files.compressed_bytes(),
            ..Load::default()
        };
        load.add_problems(&self.problems);
        load.add_summary(&self.family.summary);
        load
    }
}

/// The objects that a folder is to hold, with their files.
pub struct Draft {
    pub objects: Vec<Object>,
    pub laid_out: LaidOut,
    /// What the API server would say to them.
    pub verdicts: Vec<Problem>,
}

impl Renderer<'_> {
    pub(super) fn finish(&self, settled: Settled, cluster: &Cluster) -> Finished {
        let Settled {
            mut parent,
            objects,
            before_last_step,
        } = settled;
        let id = parent.input.object.id.clone();
        let folder = Folder::of_parent(&id);
        let mut draft = Draft {
            verdicts: verdicts(cluster, &parent.input, &objects),
            laid_out: LaidOut::unencrypted(&objects, Some(&id)),
            objects,
        };
        self.hide_own_secrets(&id, &draft.objects, &mut parent.problems);
        self.hide_own_secrets(&id, &draft.objects, &mut draft.verdicts);

        let mut held = None;
        match &parent.frozen {
            Frozen::InPlace(files) => {
                let files = files.unpack();
                held = self.keep_frozen_files(files, &mut parent, &mut draft, cluster);
            }
            Frozen::Damaged(problem) => {
                parent.problems = vec![problem.clone()];
                draft = Draft::empty();
            }
            Frozen::No | Frozen::FromNow | Frozen::LeftOut => {
                if self.should_repeat(&parent, &draft, &folder) {
                    let first = before_last_step.as_ref().unwrap_or(&draft.objects);
                    let problems = self.repeat(&parent, first, cluster);
                    parent.problems.extend(problems);
                }
                let record = record(&parent, &draft.laid_out.contents);
                draft.laid_out.contents.list(&record);
            }
        }

        let origin = Origin::Parent(parent.input);
        let files = self.pack(&draft.laid_out.contents, &folder);
        let summary = Summary {
            claims: parent.claims,
            guarded: parent.guarded,
            status: parent.status,
            metadata: parent.metadata,
            held: held.map(Box::new),
            ..self.summarize(draft, &origin, None, &folder, &files, cluster)
        };
        Finished {
            family: Family {
                folder,
                parent: Some(id),
                origin,
                files,
                summary: Arc::new(summary),
                preview: None,
            },
            problems: parent.problems,
        }
    }

    /// Puts a frozen parent's stored files in place of those that its logic gives now.
    fn keep_frozen_files(
        &self,
        files: Contents,
        parent: &mut Parent,
        draft: &mut Draft,
        cluster: &Cluster,
    ) -> Option<Held> {
        // A held parent's failure is reported apart from the problems.
        self.hide_input_secrets(&mut parent.problems);
        self.hide_input_secrets(&mut draft.verdicts);
        let held = held(parent, draft, &files);
        if held.is_none() {
            draft.laid_out.contents = files;
            return None;
        }
        // What today's logic gives is then of no account, and nor are its problems.
        parent.problems = Vec::from_iter(self.doubt_of_holding(parent));
        let input = &parent.input;
        match frozen::read_children(&files, input, cluster) {
            Ok(objects) => {
                let mut verdicts = verdicts(cluster, input, &objects);
                verdicts.extend(frozen::outside_fences(input, &objects));
                frozen::note_that_it_is_held(input, &mut verdicts);
                self.hide_own_secrets(&input.object.id, &objects, &mut verdicts);
                let laid_out = LaidOut {
                    contents: files,
                    positions: (0..objects.len()).collect(),
                };
                *draft = Draft {
                    objects,
                    laid_out,
                    verdicts,
                };
            }
            Err(problem) => {
                parent.problems.push(problem);
                *draft = Draft::empty();
            }
        }
        held
    }

    pub(super) fn pack(&self, contents: &Contents, folder: &Folder) -> Packed {
        let copies = self
            .request
            .earlier
            .copies()
            .filter_map(|copy| copy.family(folder));
        self.packer
            .pack_or_share(contents, copies.map(|family| &family.files))
    }

    /// All that later stages need of the objects while they are values.
    pub(super) fn summarize(
        &self,
        draft: Draft,
        origin: &Origin,
        preview: Option<&Preview>,
        folder: &Folder,
        files: &Packed,
        cluster: &Cluster,
    ) -> Summary {
        let mut summary = Summary::of(&draft.objects);
        check::family(cluster, origin, preview, &draft.objects, &mut summary);
        if self.in_baseline(folder).is_none() {
            summary.new_manifests = manifests(&draft, files, cluster);
        }
        summary.verdicts = self.shared_notes.share(draft.verdicts);
        for (object, position) in draft.objects.iter().zip(&draft.laid_out.positions) {
            let text = &draft.laid_out.contents.files[*position].text;
            if let Err(problem) = yaml::check_readable(object, text) {
                summary.verdicts.push(origin.place(object, problem));
            }
        }
        if self.request.selection.is_alone() {
            summary.objects = Some(draft.objects.into());
        }
        summary
    }

    fn in_baseline(&self, folder: &Folder) -> Option<&Family> {
        self.request.earlier.baseline?.family(folder)
    }

    /// An answer that the baseline has too has been given twice already.
    fn should_repeat(&self, parent: &Parent, draft: &Draft, folder: &Folder) -> bool {
        if !self.request.repeats
            || !parent.is_external
            || has_errors(&parent.problems)
            || has_errors(&draft.verdicts)
        {
            return false;
        }
        let earlier = self
            .in_baseline(folder)
            .map(|family| family.files.unpack())
            .unwrap_or_default();
        let today = &draft.laid_out.contents.files;
        today.len() != earlier.files.len() || today.iter().any(|file| !earlier.has(file))
    }
}

/// What the API server would say to each object, placed at the input.
pub fn verdicts(cluster: &Cluster, input: &Input, objects: &[Object]) -> Vec<Problem> {
    verdicts_that(cluster, input, objects, |_| true)
}

/// Only those that hold are placed, which takes parsing the input again.
pub fn verdicts_that(
    cluster: &Cluster,
    input: &Input,
    objects: &[Object],
    holds: impl Fn(&Problem) -> bool,
) -> Vec<Problem> {
    let mut verdicts = Vec::new();
    let mut has_failed = false;
    let mut budget = ProblemBudget::default();
    let mut noted_kinds = HashSet::new();
    for object in objects {
        if has_failed && verdicts.len() >= MOST_VERDICTS {
            break;
        }
        let levels = input.levels_for(object, &cluster.levels);
        for problem in check::object(&cluster.catalog, object, &levels) {
            if !holds(&problem) {
                continue;
            }
            // `serve` leaves these out, so they must hide no other.
            has_failed |= problem.is_error() && problem.code != Code::BreaksBuild;
            if problem.is_note_on_a_kind() && !noted_kinds.insert(&object.id.of) {
                continue;
            }
            let mut problem = blame(input, object, problem);
            problem.cut_huge_parts();
            if let Err(excess) = budget.spend(&problem, input) {
                verdicts.push(excess);
                return verdicts;
            }
            verdicts.push(problem);
        }
    }
    verdicts
}

/// `None` if today's logic gives a frozen parent the children that it has.
fn held(parent: &Parent, today: &Draft, earlier: &Contents) -> Option<Held> {
    let spec = parent.spec_digest.as_str();
    let mut all_problems = parent.problems.iter().chain(&today.verdicts);
    let failure = all_problems
        .find(|problem| problem.is_error())
        .map(|problem| problem.message.clone());
    let recorded = earlier.record();
    let digest = today.laid_out.contents.digest(spec);
    let earlier_run = Run {
        spec,
        children: recorded.children.as_deref(),
    };
    let todays_run = Run {
        spec,
        children: if failure.is_none() {
            Some(&digest)
        } else {
            None
        },
    };
    if freeze::continuity(Some(earlier_run), todays_run) == Continuity::Reproduced {
        return None;
    }
    Some(Held {
        parent: parent.input.object.id.clone(),
        failure,
    })
}

impl Draft {
    fn empty() -> Draft {
        Draft {
            objects: Vec::new(),
            laid_out: LaidOut::unencrypted(&[], None),
            verdicts: Vec::new(),
        }
    }
}

/// What the folder's kustomization remembers of its parent.
fn record(parent: &Parent, contents: &Contents) -> Record {
    let children = match parent.frozen {
        Frozen::No => None,
        _ => Some(contents.digest(&parent.spec_digest)),
    };
    Record {
        format: None,
        parent: Some(parent.input.object.id.clone()),
        spec: Some(parent.spec_digest.clone()),
        metadata: metadata_digest(&parent.input),
        children,
        guarded: encode_guarded(&parent.guarded),
    }
}

/// A digest of all that a parent says besides its identity and its `spec`, if that is anything.
pub fn metadata_digest(input: &Input) -> Option<String> {
    let mut rest = Value::Null;
    for (key, value) in input.written().entries() {
        if !["apiVersion", "kind", "metadata", "spec"].contains(&key.as_str()) {
            rest.set(key, value.clone());
        }
    }
    let metadata = &input.written()["metadata"];
    for key in ["labels", "annotations"] {
        if metadata[key].is_set() {
            rest.entry("metadata").set(key, metadata[key].clone());
        }
    }
    rest.is_set().then(|| digest(&rest))
}

fn manifests(draft: &Draft, files: &Packed, cluster: &Cluster) -> Box<[Arc<Manifest>]> {
    let texts = files.texts();
    let mut manifests = Vec::with_capacity(draft.objects.len());
    for (object, position) in draft.objects.iter().zip(&draft.laid_out.positions) {
        manifests.push(Arc::new(Manifest {
            is_ordinary: is_ordinary(cluster, object),
            ..Manifest::new(object, texts[*position].clone())
        }));
    }
    manifests.sort_by(|one, other| one.id.cmp(&other.id));
    manifests.into()
}

fn is_ordinary(cluster: &Cluster, object: &Object) -> bool {
    let applier = &cluster.applier;
    !object.has_own_levels()
        && applier.ignoring(object).is_empty()
        && applier.at_every_sync(object).is_none()
        && EndlessRun::of(cluster.handler(None), object).is_none()
}
