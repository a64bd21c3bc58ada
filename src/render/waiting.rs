//! Keeps a parent's children until every CRD is known, so that its logic need not run again.
//!
//! A fleet's children would not fit in memory as values, so they wait as compressed text.

use std::collections::HashSet;
use std::sync::Arc;

use super::Renderer;
use super::expanded::{Child, Expanded, Parent, Role};
use super::frozen::Frozen;
use super::settle::Settled;
use super::shared_crds::CrdCopy;
use super::totals::Load;
use crate::logic::compact::{Compact, Values};
use crate::object::Object;
use crate::problem::Problem;
use crate::rendered::{Cluster, PackedText};
use crate::schema::Crd;
use crate::value::Str;

pub struct Waiting {
    pub parent: Parent,
    /// The CRDs that the cluster will get from it.
    pub crds: Vec<Arc<Crd>>,
    pub crd_copies: Vec<CrdCopy>,
    slots: Box<[Slot]>,
    /// The packed children, as the text of a [`Compact`].
    packed: PackedText,
}

/// One child's place in the order.
enum Slot {
    Packed { namespace: Str },
    KeptParent(Box<Object>),
}

impl Waiting {
    pub fn load(&self) -> Load {
        Load {
            kept_bytes: self.packed.compressed_bytes(),
            problem_bytes: self.parent.counted_problem_bytes,
            ..Load::default()
        }
    }
}

impl Renderer<'_> {
    pub(super) fn put_aside(&self, mut expanded: Expanded) -> Waiting {
        let parent = &mut expanded.parent;
        parent.counted_problem_bytes = parent.problems.iter().map(Problem::bytes).sum();
        let definitions = self.crds_of(&expanded);
        let release = self.definitions.catalog.release();
        let crds = definitions
            .iter()
            .filter_map(|object| Crd::from_object(object, release))
            .collect();
        let mut slots = Vec::with_capacity(expanded.children.len());
        let mut compact = Compact::default();
        for child in expanded.children {
            match child.role {
                Role::Given { namespace } => {
                    compact.push(&child.object.value);
                    slots.push(Slot::Packed { namespace });
                }
                Role::KeptParent => slots.push(Slot::KeptParent(Box::new(child.object))),
            }
        }
        Waiting {
            parent: expanded.parent,
            crds,
            crd_copies: definitions.iter().map(CrdCopy::of).collect(),
            slots: slots.into(),
            packed: self.waiting_room.pack_text(compact.text()),
        }
    }

    pub(super) fn resume(&self, waiting: Waiting, cluster: &Cluster) -> Settled {
        let Waiting {
            mut parent,
            slots,
            packed,
            ..
        } = waiting;
        let text = packed.unpack();
        let mut values = Values::new(&text);
        let mut children = Vec::with_capacity(slots.len());
        for slot in slots {
            match slot {
                Slot::KeptParent(object) => children.push(Child {
                    object: *object,
                    role: Role::KeptParent,
                    written_in: None,
                }),
                Slot::Packed { namespace } => {
                    match Object::new(values.next().unwrap_or_default()) {
                        Ok(object) => children.push(Child {
                            object,
                            role: Role::Given { namespace },
                            written_in: None,
                        }),
                        Err(problem) => parent.problems.push(problem.at(parent.input.location())),
                    }
                }
            }
        }
        let held_elsewhere = std::mem::take(&mut parent.crds_held_elsewhere);
        let mut expanded = self.correct_guesses(Expanded { parent, children }, &cluster.catalog);
        expanded.parent.crds_held_elsewhere = held_elsewhere;
        self.settle(expanded, cluster)
    }

    fn crds_of(&self, expanded: &Expanded) -> Vec<Object> {
        let mut definitions = Vec::new();
        if let Frozen::InPlace(files) = &expanded.parent.frozen {
            definitions = files.unpack().objects_of_kind("CustomResourceDefinition");
        } else if !expanded.parent.keeps_earlier_children() {
            for child in expanded
                .children
                .iter()
                .filter(|child| child.object.id.of.is_crd())
            {
                // What is wrong with one is said when it is settled with the others.
                let input = &expanded.parent.input;
                let settled = self.settle_child(
                    input,
                    child.clone(),
                    &self.definitions.catalog,
                    &mut HashSet::new(),
                );
                definitions.extend(settled.unwrap_or_default());
            }
        }
        definitions
    }
}
