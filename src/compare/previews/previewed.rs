//! A previewed family, on both sides of a change.

use std::sync::Arc;

use crate::applier::{Handler, Manager, nested};
use crate::compare::ParentState;
use crate::input::Input;
use crate::object::Id;
use crate::rendered::{Cluster, Family, Origin, Preview};

pub struct Previewed {
    /// As it will be, or as it was if the family is gone.
    pub latest: Arc<Preview>,
    pub earlier: Option<Arc<Preview>>,
    /// The field for which helm-controller uninstalls the release, and installs another.
    pub reinstalled_for: Option<&'static str>,
    /// The children that are written in files of their own, today's first. Each list is sorted.
    inputs: Vec<Vec<Arc<Input>>>,
}

impl Previewed {
    pub fn of(before: Option<&Family>, after: Option<&Family>) -> Option<Previewed> {
        let mut previewed = Previewed {
            latest: after.or(before)?.preview.clone()?,
            earlier: before.and_then(|family| family.preview.clone()),
            reinstalled_for: None,
            inputs: Vec::new(),
        };
        for family in after.into_iter().chain(before) {
            if let Origin::Plain(inputs) = &family.origin {
                previewed.inputs.push(inputs.clone());
            }
        }
        if let (Some(before), Some(after)) = (before, after)
            && previewed.latest.manager == Manager::HelmController
        {
            previewed.reinstalled_for = reinstalled_for(before, after);
        }
        Some(previewed)
    }

    pub fn handler<'a>(&'a self, cluster: &'a Cluster) -> Handler<'a> {
        let mut handler = cluster.handler(Some(&self.latest));
        if let Handler::Helm(release) = &mut handler
            && let Some(earlier) = &self.earlier
        {
            release.earlier_crds = &earlier.chart_crds;
            release.created_namespace = earlier.created_namespace.as_ref();
            release.reinstalled_for = self.reinstalled_for;
        }
        handler
    }

    /// For a family that is still there.
    pub fn state(&self) -> ParentState {
        match &self.earlier {
            None => ParentState::New,
            Some(earlier) if earlier.parent.object.value == self.latest.parent.object.value => {
                ParentState::Untouched
            }
            Some(_) => ParentState::Edited,
        }
    }

    /// Whether Helm has work to do even if all the objects are the same.
    pub fn is_rearranged(&self) -> bool {
        let earlier = self.earlier.as_ref();
        self.reinstalled_for.is_some()
            || earlier.is_some_and(|earlier| earlier.chart_crds != self.latest.chart_crds)
    }

    /// Those that `file_of` gives, but for the parent's.
    pub fn files_of_children(&self) -> impl Iterator<Item = &str> {
        let children = self.inputs.iter().flatten();
        children.map(|child| child.source.file())
    }

    /// The file that a person would edit to change a child.
    pub fn file_of(&self, child: &Id) -> &str {
        for inputs in &self.inputs {
            if let Ok(position) = inputs.binary_search_by(|input| input.object.id.cmp(child)) {
                return inputs[position].source.file();
            }
        }
        self.latest.parent.source.file()
    }
}

fn reinstalled_for(before: &Family, after: &Family) -> Option<&'static str> {
    let earlier = before.preview.as_ref()?;
    let later = after.preview.as_ref()?;
    let new = &later.parent.object;
    let old = &super::unknowns::aligned(&earlier.parent.object, new);
    if let Some(field) = nested::helm_release::moves_release(old, new) {
        return Some(field);
    }
    if earlier.release.as_ref()?.chart == later.release.as_ref()?.chart {
        return None;
    }
    nested::helm_release::reinstalls_another_chart(new)
}
