//! What an editor and a cluster need to know about a kind: its JSON Schema, its CRD and its controller.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Platform;
use crate::builtins;
use crate::logic::{Kind, ParentSchema};
use crate::object::{GroupKind, Scope, join_api_version, split_api_version};
use crate::problem::{Code, Problem, has_errors};
use crate::schema::to_structural;
use crate::value::{Value, value};

impl Platform {
    /// The version of a kind to describe: its CRD's last, or that of its parents.
    pub fn version(&self, of: &GroupKind) -> String {
        let in_use = self
            .inputs
            .list(of, None)
            .first()
            .map(|input| input.object.version());
        in_use
            .or(self.catalog.versions(of).last().copied())
            .unwrap_or(builtins::VERSION)
            .into()
    }
}

pub fn json_schema(platform: &Platform, of: &GroupKind, kind: &Kind) -> Option<Value> {
    let version = platform.version(of);
    let mut schema = match &kind.schema {
        ParentSchema::Spec(spec) => {
            let mut spec = spec.source.clone();
            ["$schema", "$id"]
                .iter()
                .for_each(|key| drop(spec.remove(key)));
            rebase_references(&mut spec);
            value!({"type": "object", "additionalProperties": false, "properties": {"spec": spec, "status": {}}})
        }
        ParentSchema::Crd(catalog) => catalog.crd(of)?.version(&version).ok()??.source.clone(),
        ParentSchema::None | ParentSchema::Unloaded => return None,
    };
    let metadata = value!({"type": "object", "required": if kind.scope == Scope::Cluster { &["name"][..] } else { &["name", "namespace"] }});
    let properties = value!({"apiVersion": {"const": join_api_version(&of.group, &version)}, "kind": {"const": of.kind}, "metadata": metadata});
    let needs_spec = schema["required"].items().contains(&"spec".into())
        || schema.at("properties.spec.required").is_set();
    let required = &["apiVersion", "kind", "metadata", "spec"][..3 + usize::from(needs_spec)];
    schema.merge(&value!({"$schema": "https://json-schema.org/draft/2020-12/schema", "title": of.kind, "required": required, "properties": properties}));
    Some(schema)
}

/// The schema of `spec` is no longer the root.
fn rebase_references(schema: &mut Value) {
    if let Some(pointer) = schema["$ref"]
        .as_str()
        .and_then(|reference| reference.strip_prefix('#'))
    {
        schema.set("$ref", format!("#/properties/spec{pointer}"));
    }
    schema.items_mut().iter_mut().for_each(rebase_references);
    if let Value::Map(map) = schema {
        map.iter_mut()
            .for_each(|(_, below)| rebase_references(below));
    }
}

pub fn crd(platform: &Platform, of: &GroupKind, kind: &Kind) -> Value {
    let (version, plural) = (platform.version(of), platform.catalog.plural(of));
    let anything = value!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let own = || {
        platform
            .catalog
            .crd(of)?
            .version(&version)
            .ok()?
            .map(|found| found.source.clone())
    };
    let mut schema = match &kind.schema {
        // The server writes defaults into `spec`, which would change a frozen parent's digest.
        ParentSchema::Spec(spec) => {
            value!({"type": "object", "properties": {"spec": to_structural(&spec.source, kind.freeze.is_none())}})
        }
        _ => own().unwrap_or_else(|| value!({"type": "object", "properties": {"spec": anything}})),
    };
    schema.entry("properties").set("status", anything);
    let column =
        |name: &str, kind: &str, path: &str| value!({"name": name, "type": kind, "jsonPath": path});
    let columns = [
        column("Phase", "string", ".status.phase"),
        column("Message", "string", ".status.message"),
        column("Age", "date", ".metadata.creationTimestamp"),
    ];
    value!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{}", of.group)},
        "spec": {
            "group": of.group,
            "names": {"kind": of.kind, "plural": plural, "singular": of.kind.to_lowercase()},
            "scope": format!("{:?}", kind.scope),
            "versions": [{
                "name": version,
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": schema},
            }],
        },
    })
}

/// A built-in kind knows its children's types. Another's are those that its parents in the repository yield.
pub fn controller(
    platform: &Platform,
    of: &GroupKind,
    kind: &Kind,
    url: &str,
) -> Result<Value, Vec<Problem>> {
    kind.servable(of)?;
    let declared = kind.builtin.into_iter().flat_map(|name| {
        builtins::Builtin::find(name)
            .unwrap()
            .child_types(&platform.environment.values)
    });
    let mut types: BTreeSet<(String, String)> = declared
        .map(|(version, kind)| (version.into(), kind.into()))
        .collect();
    for family in platform
        .inputs
        .list(of, None)
        .par_iter()
        .map(|input| platform.expand(&platform.catalog, input))
        .collect::<Vec<_>>()
    {
        if has_errors(&family.problems) {
            return Err(family.problems);
        }
        types.extend(
            family
                .objects
                .iter()
                .filter(|child| child.id.of != *of)
                .map(|child| (child.api_version().into(), child.id.of.kind.to_string())),
        );
    }
    if types.is_empty() {
        let problem = Problem::new(
            Code::Usage,
            format!("there is no telling what types of children `{of}` has"),
        );
        return Err(problem.hint("they are taken from its parents in the repository; add one that uses every feature, if only to an environment with `output: false`").into());
    }
    let rule = |(version, kind): &(String, String)| {
        let resource = platform
            .catalog
            .plural(&GroupKind::new(split_api_version(version).0, kind));
        // Argo writes its progress into a Workflow, which must then be left alone.
        value!({"apiVersion": version, "resource": resource, "updateStrategy": {"method": if kind == "Workflow" { "OnDelete" } else { "InPlace" }}})
    };
    let plural = platform.catalog.plural(of);
    Ok(value!({
        "apiVersion": "metacontroller.k8s.io/v1alpha1",
        "kind": "CompositeController",
        "metadata": {"name": format!("{plural}.{}", of.group)},
        "spec": {
            "generateSelector": true,
            "parentResource": {"apiVersion": join_api_version(&of.group, &platform.version(of)), "resource": plural},
            "childResources": types.iter().map(rule).collect::<Vec<_>>(),
            "hooks": {"sync": {"webhook": {"url": url}}},
        },
    }))
}
