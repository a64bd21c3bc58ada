//! A kind as the controller that has Metacontroller call `beget serve`, and what to know before applying it.

use std::collections::BTreeMap;

use super::Subject;
use crate::applier::is_protected;
use crate::builtins::Builtin;
use crate::input::Input;
use crate::logic::Kind;
use crate::metacontroller::{Controller, Definition, Flavor, Resource};
use crate::object::{GroupKind, Object, join_api_version, split_api_version};
use crate::problem::{Code, Problem, Severity, has_errors};
use crate::render::{self, OtherCrds, Request, Selection};
use crate::rendered::Cluster;
use crate::stakes;
use crate::text::listing;
use crate::value::{Value, value};

/// An object of Kubernetes' own kinds is served only if it has this label, unless its hook has a controller that says.
const OPT_IN: &str = "beget.dev/serve";

pub struct Printed {
    pub manifest: Value,
    pub warnings: Vec<Problem>,
}

/// By API version and kind: whether any child of the type is protected, or holds data.
type ChildTypes = BTreeMap<ChildType, bool>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ChildType {
    api_version: String,
    kind: String,
}

impl Subject<'_> {
    /// A built-in kind knows its children's types. Another's are those that its parents in the repository yield.
    pub fn controller(
        &self,
        kind: &Kind,
        other_crds: OtherCrds,
        url: &str,
    ) -> Result<Printed, Vec<Problem>> {
        let of = self.of;
        kind.servable(of)?;
        let is_of_kind = |input: &Input| input.object.id.of == *of;
        let request = Request {
            other_crds,
            repeats: false,
            ..Request::fresh(Selection::Inputs(&is_of_kind))
        };
        let mut problems = Vec::new();
        let rendered = render::render(self.definitions, self.inputs, &request, &mut problems);
        if has_errors(&problems) {
            return Err(problems);
        }
        let cluster = self.definitions.cluster(&rendered.crds);
        let mut types = ChildTypes::new();
        for child in self.declared_children(kind)? {
            add_type(&mut types, &child, &cluster);
        }
        for family in &rendered.families {
            for manifest in &family.summary.new_manifests {
                if manifest.id.of != *of {
                    add_type(&mut types, &manifest.object(), &cluster);
                }
            }
        }
        let mut printed = self.define(kind, &types, &cluster, url)?;
        if kind.logic.is_extended() && self.inputs.list(of, None).is_empty() {
            printed.warnings.push(lacks_extensions_types(of));
        }
        Ok(printed)
    }

    fn define(
        &self,
        kind: &Kind,
        types: &ChildTypes,
        cluster: &Cluster,
        url: &str,
    ) -> Result<Printed, Problem> {
        let of = self.of;
        let resource = |api_version: &str, kind: &str| {
            let of = GroupKind::new(split_api_version(api_version).0, kind);
            Resource {
                plural: cluster.catalog.plural(&of),
                of,
                api_version: api_version.into(),
            }
        };
        let written = Controller::new(kind.logic.controller().cloned().unwrap_or_default());
        if types.is_empty() && !written.is_from_file() {
            return Err(unknown_types(of));
        }
        let mut parent = resource(
            &join_api_version(&of.group, &self.watched_version(kind)),
            &of.kind,
        );
        if let Some(plural) = kind.schema.plural() {
            parent.plural = plural.into();
        }
        let mut warnings = Vec::new();
        let mut flavor = written.flavor();
        let mut label_selector = None;
        // A composite controller replaces its parents' status.
        if cluster.catalog.release().has(of) {
            flavor = Flavor::Decorator;
            if !written.is_from_file() {
                label_selector = Some(value!({"matchLabels": {OPT_IN: "true"}}));
                warnings.push(only_labelled(&parent));
            }
        }

        let mut children = Vec::new();
        let mut at_stake = Vec::new();
        for (child, is_at_stake) in types {
            children.push(resource(&child.api_version, &child.kind));
            if *is_at_stake {
                at_stake.push(child.kind.clone());
            }
        }
        if !at_stake.is_empty() {
            warnings.push(deleted_with_parent(&parent, &at_stake));
        }
        let definition = Definition {
            flavor,
            has_finalize_hook: !at_stake.is_empty() && parent.can_have_finalizer(),
            parent,
            children,
            written,
            label_selector,
            url,
        };
        Ok(Printed {
            manifest: definition.manifest(),
            warnings,
        })
    }

    /// The server drops what the version that is asked for lacks, and only the stored one has it all.
    fn watched_version(&self, kind: &Kind) -> String {
        let mut versions = self.versions(kind).into_iter();
        match versions.find(|version| version.is_storage && version.is_served) {
            Some(stored) => stored.name.to_string(),
            None => self.version(),
        }
    }

    /// A bare object of each type that a built-in kind may yield.
    fn declared_children(&self, kind: &Kind) -> Result<Vec<Object>, Problem> {
        let mut children = Vec::new();
        if let Some(name) = kind.builtin {
            for child in Builtin::find(name)?.child_types(&self.definitions.environment.values) {
                let bare = value!({"apiVersion": child.api_version, "kind": child.kind, "metadata": {"name": "a"}});
                children.push(Object::new(bare)?);
            }
        }
        Ok(children)
    }
}

fn add_type(types: &mut ChildTypes, child: &Object, cluster: &Cluster) {
    let child_type = ChildType {
        api_version: child.api_version().into(),
        kind: child.id.of.kind.to_string(),
    };
    let is_at_stake = is_protected(child) || stakes::lost_by_deleting(cluster, child).is_some();
    *types.entry(child_type).or_default() |= is_at_stake;
}

fn unknown_types(of: &GroupKind) -> Problem {
    let message = format!("there is no telling what types of children `{of}` has");
    let hint = "they are taken from its parents in the repository; add one that uses every feature, if only to \
                an environment with `output: false`";
    Problem::new(Code::Usage, message).hint(hint)
}

fn lacks_extensions_types(of: &GroupKind) -> Problem {
    let message =
        format!("this controller lacks any type of child that the extension of `{of}` adds");
    let mut warning = Problem::warning(Code::Usage, message);
    warning.hint = unknown_types(of).hint.clone();
    warning
}

fn only_labelled(parent: &Resource) -> Problem {
    let message = format!(
        "this controller decorates only the {} that have the label `{OPT_IN}: \"true\"`",
        parent.plural
    );
    Problem::with_severity(Severity::Note, Code::Usage, message).hint(
        "edit `labelSelector` to choose others, but leave out those whose children are in Git",
    )
}

fn deleted_with_parent(parent: &Resource, kinds: &[String]) -> Problem {
    let message = format!(
        "deleting a served {} deletes its children by their owner reference, data included: {}",
        parent.of.kind,
        listing(kinds.iter().cloned(), 5)
    );
    let note = if parent.can_have_finalizer() {
        "the finalize hook saves those that are protected from pruning, but not from `--cascade=foreground`"
    } else {
        "the controller's name is too long for a finalizer, so even those that are protected from pruning go"
    };
    Problem::new(Code::Unprotected, message)
        .with_note(note)
        .hint("`kubectl delete --cascade=orphan` keeps every child; or keep this kind in Git")
}
