//! What an editor and a cluster need to know about a kind: its JSON Schema, its CRD and its controller.

mod schemas;

use std::collections::BTreeSet;

use crate::builtins::{self, Builtin};
use crate::input::{Input, Inputs};
use crate::logic::Kind;
use crate::metacontroller::{self, Resource};
use crate::object::{GroupKind, join_api_version, split_api_version};
use crate::problem::{Code, Problem, has_errors};
use crate::render::{self, Definitions, OtherCrds, Request, Selection};
use crate::value::Value;

/// One kind of one environment.
pub struct Subject<'a> {
    pub definitions: &'a Definitions,
    pub inputs: &'a Inputs,
    pub of: &'a GroupKind,
    /// Leaves out the kind's other versions.
    pub only_version: Option<&'a str>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ChildType {
    api_version: String,
    kind: String,
}

impl Subject<'_> {
    /// The version to describe where there is room for only one: that of its parents, or else its best.
    pub fn version(&self) -> String {
        if let Some(version) = self.only_version {
            return version.into();
        }
        if let Some(parent) = self.inputs.list(self.of, None).first() {
            return parent.object.version().into();
        }
        if let Some(kind) = self.definitions.kinds.get(self.of)
            && let Some(best) = kind.schema.versions(self.of).first()
        {
            return best.name.to_string();
        }
        let served = self.definitions.catalog.versions(self.of);
        served.last().copied().unwrap_or(builtins::VERSION).into()
    }

    /// A built-in kind knows its children's types. Another's are those that its parents in the repository yield.
    pub fn controller(
        &self,
        kind: &Kind,
        other_crds: OtherCrds,
        url: &str,
    ) -> Result<Value, Vec<Problem>> {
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
        let mut types = self.declared_types(kind)?;
        for family in &rendered.families {
            for manifest in family
                .summary
                .new_manifests
                .iter()
                .filter(|child| child.id.of != *of)
            {
                types.insert(ChildType {
                    api_version: manifest.api_version(),
                    kind: manifest.id.of.kind.to_string(),
                });
            }
        }
        if types.is_empty() {
            let message = format!("there is no telling what types of children `{of}` has");
            let hint = "they are taken from its parents in the repository; add one that uses every feature, if only to \
                        an environment with `output: false`";
            return Err(Problem::new(Code::Usage, message).hint(hint).into());
        }

        let catalog = self.definitions.cluster(&rendered.crds).catalog;
        let resource = |api_version: String, kind: &str| {
            let of = GroupKind::new(split_api_version(&api_version).0, kind);
            Resource {
                plural: catalog.plural(&of),
                of,
                api_version,
            }
        };
        let mut parent = resource(join_api_version(&of.group, &self.version()), &of.kind);
        if let Some(plural) = kind.schema.plural() {
            parent.plural = plural.into();
        }
        let children: Vec<Resource> = types
            .into_iter()
            .map(|child| resource(child.api_version, &child.kind))
            .collect();
        Ok(metacontroller::composite_controller(
            &parent, &children, url,
        ))
    }

    fn declared_types(&self, kind: &Kind) -> Result<BTreeSet<ChildType>, Problem> {
        let mut types = BTreeSet::new();
        if let Some(name) = kind.builtin {
            for child in Builtin::find(name)?.child_types(&self.definitions.environment.values) {
                types.insert(ChildType {
                    api_version: child.api_version.into(),
                    kind: child.kind.into(),
                });
            }
        }
        Ok(types)
    }
}
