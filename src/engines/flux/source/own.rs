//! Which sources mean this repository, and its files as a push would deliver them.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use super::declared::Declared;
use super::view::{Foreign, View};
use super::{Artifact, Resolver, Revision};
use crate::applier::nested::{is_bootstrap_source, is_repository};
use crate::engines::Tools;
use crate::logic::Context;
use crate::object::{FLUX_INSTANCE, GroupKind, Id};
use crate::remote::is_same_repository;
use crate::sys::git::{self, Git, Snapshot, Version};
use crate::tree::{self, Entry, Tree};
use crate::value::{Value, value};

/// Whether the cluster is synchronised from this source.
pub fn is_root(context: &Context, source: &Declared) -> bool {
    source.is_installers || is_named_as_root(context, &source.id)
}

/// The source of the cluster, where it is an installer that makes it.
pub fn undeclared(context: &Context, id: &Id) -> Option<Declared> {
    if !is_named_as_root(context, id) && !is_sync_of_instance(context, id) {
        return None;
    }
    let mut source = Declared::in_parent(id.clone(), value!({}), "");
    source.is_installers = true;
    Some(source)
}

/// The first Kustomization applies a folder of the checkout, so its source is this repository, even in a fork.
fn is_named_as_root(context: &Context, id: &Id) -> bool {
    is_bootstrap_source(id) || (is_repository(id) && context.surroundings.root_source() == *id)
}

/// The `spec` of the source that the cluster is synchronised from, or null if no file says it.
pub fn root_spec(context: &Context) -> Value {
    let surroundings = context.surroundings;
    if let Some(input) = surroundings.find(&surroundings.root_source()) {
        return input.object.value["spec"].clone();
    }
    for instance in surroundings.list(&GroupKind::parse(FLUX_INSTANCE)) {
        let sync = instance.object.value.at("spec.sync");
        let reference = match sync["kind"].text() {
            "GitRepository" => value!({"name": sync["ref"].clone()}),
            "OCIRepository" => value!({"tag": sync["ref"].clone()}),
            _ => continue,
        };
        return value!({"url": sync["url"].clone(), "ref": reference});
    }
    Value::Null
}

pub fn url_of_cluster(context: &Context) -> Option<String> {
    root_spec(context)["url"].as_str().map(String::from)
}

pub fn is_remote(resolver: &Resolver, url: &str) -> bool {
    let tools = resolver.tools;
    let remotes = tools
        .served
        .remotes
        .get_or_init(|| git::remote_urls(&tools.root));
    remotes.iter().any(|remote| is_same_repository(url, remote))
}

fn is_sync_of_instance(context: &Context, id: &Id) -> bool {
    for input in context.surroundings.list(&GroupKind::parse(FLUX_INSTANCE)) {
        let instance = &input.object;
        let sync = &instance.value["spec"]["sync"];
        let name = sync["name"].as_str().unwrap_or(&instance.id.namespace);
        if *id == super::id(sync["kind"].text(), &instance.id.namespace, name) {
            return true;
        }
    }
    false
}

/// The version that is being rendered, from the top of its work tree.
pub fn checkout(tools: &Tools) -> Artifact {
    let view = tools.served.checkout.get_or_init(|| {
        let mut checkout = Checkout {
            files: tools.files.clone(),
            prefix: git::prefix(&tools.root),
            ignored: tools.files.ignored_by_git(),
        };
        // Then the repository around it is another, such as that of a home folder.
        if tree::way_to(&checkout.prefix).any(|folder| checkout.ignored.contains(folder)) {
            checkout.prefix.clear();
            checkout.ignored.clear();
        }
        Arc::new(checkout)
    });
    Artifact::new(view.clone(), "checkout".into())
}

/// The way to beget.yaml's folder from where a GitRepository's paths start.
pub fn flux_prefix(tools: &Tools) -> String {
    let prefix = git::prefix(&tools.root);
    if prefix.is_empty() || checkout(tools).in_repository(&prefix).as_deref() == Some("") {
        prefix
    } else {
        String::new()
    }
}

/// A tag or a commit, if this clone has it.
pub fn at_revision(resolver: &Resolver, revision: &str) -> Option<Artifact> {
    let root = &resolver.tools.root;
    let found = resolver.once(&format!("revision {revision}"), || {
        let commit = Git::find(root)?.resolve(revision)?;
        let snapshot = Snapshot::new(root.clone(), Version::Commit(commit.clone()), None);
        let from_top = Checkout {
            files: Arc::new(snapshot),
            prefix: git::prefix(root),
            ignored: BTreeSet::new(),
        };
        let mut artifact = Artifact::fixed(Arc::new(Foreign(Arc::new(from_top))), &commit);
        artifact.revision = Revision::Known {
            name: revision.strip_prefix("refs/tags/").unwrap_or("").into(),
            hash: commit,
        };
        Ok(artifact)
    });
    found.ok()
}

/// Flux's paths start at the top of the repository, and beget's at beget.yaml's folder.
struct Checkout {
    files: Arc<dyn Tree>,
    prefix: String,
    /// Files and folders that no commit will have.
    ignored: BTreeSet<String>,
}

impl Checkout {
    fn own_path(&self, path: &str) -> String {
        let mut common = self.prefix.as_str();
        let mut way_up = String::new();
        loop {
            if let Some(rest) = tree::below(path, common) {
                return tree::normalize(&format!("{way_up}{rest}"));
            }
            if common.is_empty() {
                return format!("{way_up}{path}");
            }
            common = tree::split(common).0;
            way_up.push_str("../");
        }
    }

    fn is_ignored(&self, path: &str) -> bool {
        tree::way_to(path).any(|step| self.ignored.contains(step) || tree::split(step).1 == ".git")
    }
}

impl Tree for Checkout {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.files.read(&self.own_path(path))
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        let mut entries = self.files.list_with_absent(&self.own_path(path))?;
        entries.retain(|(name, _)| !self.is_ignored(&tree::join(path, name)));
        Ok(entries)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        if self.is_ignored(path) {
            return Ok(None);
        }
        self.files.entry(&self.own_path(path))
    }
}

impl View for Checkout {
    fn in_repository(&self, path: &str) -> Option<String> {
        Some(self.own_path(path))
    }

    fn why_absent(&self, path: &str) -> Option<String> {
        if let Some(step) = tree::way_to(path).find(|step| self.ignored.contains(*step)) {
            return Some(format!(
                "Git ignores `{step}`, so it does not reach the cluster"
            ));
        }
        let is_there = matches!(self.files.entry(path), Ok(Some(_)));
        if is_there && matches!(self.entry(path), Ok(None)) {
            let meant = tree::join(&self.prefix, path);
            return Some(format!(
                "paths start at the top of the Git repository: did you mean `{meant}`?"
            ));
        }
        None
    }
}
