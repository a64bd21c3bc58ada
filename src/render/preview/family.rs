//! Makes a family of a previewed parent's children.

use std::slice::from_ref;
use std::sync::Arc;

use super::Checks;
use super::outcome::Outcome;
use super::world::Reached;
use crate::applier::is_suspended;
use crate::applier::nested::helm_release;
use crate::check;
use crate::digest::digest;
use crate::input::Input;
use crate::layout::{Folder, Record};
use crate::object::Object;
use crate::problem::Problem;
use crate::render::Renderer;
use crate::render::finish::{Draft, metadata_digest, verdicts_that};
use crate::rendered::{Claim, Cluster, Family, LaidOut, Looked, Manager, Origin, Preview, Summary};

pub struct Finished {
    /// `None` if the children are not known.
    pub family: Option<Family>,
    pub looked: Looked,
    pub problems: Vec<Problem>,
}

impl Renderer<'_> {
    pub(super) fn finish_preview(
        &self,
        parent: &Reached,
        outcome: &Outcome,
        cluster: &Cluster,
        checks: Checks,
    ) -> Finished {
        let preview = Arc::new(Preview {
            parent: parent.input.clone(),
            manager: outcome.manager.clone(),
            made_by: parent.made_by.clone(),
            chart_crds: outcome.chart_crds.clone(),
            created_namespace: outcome.created_namespace.clone(),
            secrets: outcome.answers.secrets(),
            read: outcome.answers.read(),
            release: outcome.release.clone(),
        });
        let mut problems = outcome.problems.clone();
        let children = self.settle_previewed(outcome, &cluster.catalog, &mut problems);
        let objects: Vec<Object> = children.iter().map(|one| one.object.clone()).collect();
        self.hide_own_secrets(&parent.input.object.id, &objects, &mut problems);
        let mut family = None;
        if outcome.is_seen {
            family = Some(self.family_of(&preview, children, objects, cluster, checks));
        }
        Finished {
            family,
            looked: Looked {
                preview,
                is_seen: outcome.is_seen,
                fingerprint: outcome.answers.fingerprint(&parent.input),
                other_copies: parent.other_copies.clone(),
                unfollowed: outcome.unfollowed.clone(),
            },
            problems,
        }
    }

    fn family_of(
        &self,
        preview: &Arc<Preview>,
        mut children: Vec<Arc<Input>>,
        objects: Vec<Object>,
        cluster: &Cluster,
        checks: Checks,
    ) -> Family {
        let parent = &preview.parent;
        let id = &parent.object.id;
        let folder = Folder::of_preview(id);
        let origin = if preview.manager == Manager::KustomizeController {
            children.sort_by(|one, other| one.object.id.cmp(&other.object.id));
            Origin::Plain(children)
        } else {
            Origin::Parent(parent.clone())
        };
        let mut laid_out = LaidOut::unencrypted(&objects, Some(id));
        laid_out.contents.list(&Record {
            parent: Some(id.clone()),
            spec: Some(digest(&parent.object.value["spec"])),
            metadata: metadata_digest(parent),
            ..Record::default()
        });
        let files = self.pack(&laid_out.contents, &folder);
        let mut summary = Summary::of(&objects);
        if checks == Checks::All {
            let draft = Draft {
                verdicts: self.verdicts_in_preview(preview, &origin, &objects, cluster),
                objects,
                laid_out,
            };
            summary = self.summarize(draft, &origin, Some(preview), &folder, &files, cluster);
            self.hide_input_secrets(&mut summary.verdicts);
            self.hide_input_secrets(&mut summary.warnings);
        }
        summary.claims.extend(claim_of_release(preview));
        Family {
            folder,
            parent: Some(id.clone()),
            origin,
            files,
            summary: Arc::new(summary),
            preview: Some(preview.clone()),
        }
    }

    fn verdicts_in_preview(
        &self,
        preview: &Preview,
        origin: &Origin,
        objects: &[Object],
        cluster: &Cluster,
    ) -> Vec<Problem> {
        let mut found = Vec::new();
        for object in objects {
            let input = origin.input_of(&object.id).unwrap_or(&preview.parent);
            let holds = |problem: &_| check::holds_in_preview(&preview.manager, object, problem);
            for mut verdict in verdicts_that(cluster, input, from_ref(object), holds) {
                check::doubt_for_unknown_values(preview, object, &mut verdict);
                found.push(verdict);
            }
        }
        self.hide_own_secrets(&preview.parent.object.id, objects, &mut found);
        found
    }
}

/// Two HelmReleases with one record would each upgrade it to their own chart.
fn claim_of_release(preview: &Preview) -> Option<Claim> {
    let release = &preview.parent.object;
    if preview.manager != Manager::HelmController || is_suspended(release) {
        return None;
    }
    Some(Claim {
        what: helm_release::record(release),
        field: "spec.releaseName".into(),
    })
}
