//! `beget.yaml` as it is written. The comments here become its JSON Schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::object::Scope;
use crate::value::Value;

/// How beget renders a repository. Every path is relative to this file.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "beget.yaml")]
pub struct File {
    /// The version of this file's format.
    #[schemars(extend("enum" = [1]))]
    #[expect(dead_code, reason = "read before the rest is parsed")]
    pub version: u32,
    /// Which versions of beget may render this repository, such as `>=0.1`.
    #[expect(dead_code, reason = "read before the rest is parsed")]
    pub requires: Option<String>,
    /// The folder that holds a folder for each environment. The default is `rendered`.
    pub output: Option<String>,
    /// Where `fetch` goes in place of a URL, by the URL's start. The longest start counts.
    pub mirrors: Option<BTreeMap<String, String>>,
    /// The environments by name. Without this key there is one, named `default`.
    pub environments: Option<BTreeMap<String, Option<Environment>>>,
    #[serde(flatten)]
    pub settings: Settings,
}

/// Its `values`, `kinds`, `checks` and `applier` merge over the top level's, and its lists are added to the top level's.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Environment {
    /// Another environment, whose settings lie between the top level's and these. Its `output` and `allow` stay its own.
    #[expect(dead_code, reason = "followed before the rest is resolved")]
    pub extends: Option<String>,
    /// If false, the environment is only for `expand` and `serve`, and is never written or checked.
    pub output: Option<bool>,
    /// The folder that Flux applies to a cluster. All that follows from it is previewed, and nothing is written.
    #[expect(dead_code, reason = "read as data, where `null` shows")]
    pub flux: Option<String>,
    #[serde(flatten)]
    pub settings: Settings,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Settings {
    /// The cluster's release of Kubernetes, from `1.33` to `1.37`, with or without a patch. The default is `1.34`.
    pub kubernetes: Option<Value>,
    /// The folders and files to read. At the top level the default is `parents`.
    pub parents: Option<Vec<Parents>>,
    /// The namespace for namespaced inputs that have none, unless their entry of `parents` gives one.
    pub namespace: Option<String>,
    /// Globs of files and folders below `parents` that are not inputs.
    pub exclude: Option<Vec<String>>,
    /// Folders and files of CRDs, used as schemas and never rendered. The default is `crds`, if it exists.
    pub crds: Option<Vec<String>>,
    /// Settings that every generator can read.
    pub values: Option<BTreeMap<String, Value>>,
    /// Generators, by `Kind.group`. The built-in kinds of beget.dev need no entry.
    #[schemars(with = "Option<BTreeMap<String, Option<Kind>>>")]
    pub kinds: Option<Value>,
    /// Patches in Kustomize's syntax, applied to a parent before it expands and to a child after.
    pub patches: Option<Vec<Patch>>,
    /// The folder of a Kustomize Component, which the real program runs last.
    #[expect(dead_code, reason = "read as data, where `null` shows")]
    pub kustomize: Option<String>,
    /// Approved risks, each `RISK=PARENT`, such as `data-loss=Project/retired`.
    pub allow: Option<Vec<String>>,
    /// More kinds, as `Kind.group`, whose removal loses data.
    pub stateful: Option<Vec<String>>,
    /// The level of a problem by its code: `error`, `warning`, `note` or `off`.
    pub checks: Option<BTreeMap<String, Value>>,
    /// What applies the output to the cluster.
    #[expect(dead_code, reason = "merged before it is parsed")]
    pub applier: Option<Applier>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Applier {
    /// Whose rules the checks and risks follow. The default is that of `template`, or else what holds for both.
    pub kind: Option<ApplierKind>,
    /// A file with a Flux Kustomization or an Argo CD Application, to write into `_appliers` for each top folder. It
    /// may use `{environment}`, `{folder}` and `{path}`.
    pub template: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ApplierKind {
    Flux,
    ArgoCd,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Parents {
    Path(String),
    Tenants(Tenants),
}

/// Folders whose files have a default namespace, may hold only some kinds, or reach only some namespaces.
#[derive(Deserialize, JsonSchema)]
pub struct Tenants {
    /// A path, in which `*` stands for each tenant's folder.
    pub path: String,
    /// The namespace for namespaced inputs that have none. `{folder}` is what `*` matched. It limits nothing.
    pub namespace: Option<String>,
    /// The namespaces of the inputs and of their children. `{folder}` is what `*` matched.
    pub namespaces: Option<Vec<String>>,
    /// The kinds of the inputs, as `Kind.group`.
    pub kinds: Option<Vec<String>>,
}

/// A kind's schema and its one generator.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Kind {
    /// A built-in kind, to serve under your own API group. Or `HelmRelease` or `FluxKustomization`, for those of Flux.
    pub builtin: Option<String>,
    /// A Starlark file that defines `expand(parent, ctx)`.
    pub starlark: Option<String>,
    /// A program that reads Metacontroller's sync request and prints its response.
    pub exec: Option<Exec>,
    /// An existing Metacontroller hook.
    pub webhook: Option<Webhook>,
    /// The hook's CompositeController or DecoratorController.
    pub controller: Option<String>,
    /// A JSON Schema for `spec` or for the whole parent, or a CRD: one file, or one for each version. Without it, the
    /// schema comes from the kind's CRD.
    pub schema: Option<SchemaFiles>,
    /// Adds fields to the kind and changes its children, whichever generator it has.
    pub extend: Option<Extension>,
    /// The default is the CRD's scope, or else `Namespaced`.
    pub scope: Option<Scope>,
    /// Keeps children as first rendered until the parent's `spec` changes: for all parents, or for those listed.
    pub freeze: Option<AllOrSome>,
    /// Also writes the parent to the output, for a controller that must still see it.
    pub keep: Option<bool>,
    /// Leaves the parents to their controller, and only checks and shows their children: for all, or for those listed.
    pub preview: Option<AllOrSome>,
    /// Takes the kind's files from another Git repository, which `beget fetch` downloads.
    pub from: Option<KindSource>,
    /// Takes all of the kind's files from this Git revision, with any chart that it wraps. With `from`, it is a revision
    /// of that repository.
    #[serde(rename = "ref")]
    pub revision: Option<String>,
    /// The parents that use the current generator in spite of `ref`.
    pub canary: Option<Vec<String>>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Extension {
    /// A Starlark file that defines `extend(parent, children, ctx)`, which returns the final children.
    pub starlark: Option<String>,
    /// A JSON Schema, whose `properties` are added to `spec`.
    pub schema: Option<String>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct KindSource {
    /// The repository's URL, or its folder. The kind's paths start at its top.
    pub git: Option<String>,
    /// A tag, a branch or a commit's whole hash. The default is the default branch.
    #[serde(rename = "ref")]
    pub revision: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum SchemaFiles {
    One(String),
    ByVersion(BTreeMap<String, String>),
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum AllOrSome {
    All(bool),
    Some(Vec<String>),
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Exec {
    /// The program and its arguments. No shell is involved.
    #[schemars(length(min = 1))]
    pub command: Option<Vec<String>>,
    /// If true, the program stays up and answers one JSON line with one JSON line.
    pub stream: Option<bool>,
    /// How long one answer may take. The default is `30s`.
    pub timeout: Option<String>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Webhook {
    /// Where the hook listens.
    pub url: Option<String>,
    /// Must be true: your word that the hook has no side effects, since even `--diff` calls it.
    pub pure: Option<bool>,
    /// A command that runs the hook for the length of the render.
    #[schemars(length(min = 1))]
    pub start: Option<Vec<String>>,
    /// How long starting, and one answer, may take. The default is `30s`.
    pub timeout: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
pub struct Patch {
    /// A file that holds a strategic merge patch or a JSON 6902 patch.
    pub path: Option<String>,
    /// The patch itself, as text.
    pub patch: Option<String>,
    /// Which objects to patch. A strategic merge patch can name its object itself.
    pub target: Option<Target>,
}

/// Each of `group`, `version`, `kind`, `name` and `namespace` is a regular expression for the whole field.
#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub group: Option<String>,
    pub version: Option<String>,
    pub kind: Option<String>,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub label_selector: Option<String>,
    pub annotation_selector: Option<String>,
}
