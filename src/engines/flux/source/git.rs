//! A GitRepository.

use std::sync::Arc;

use super::archive::Archive;
use super::declared::Declared;
use super::fields::Field::{self, Followed, Inert, Nested};
use super::table::Table;
use super::view::{self, Foreign, Mounted, Unreadable, View};
use super::{Artifact, Resolver, Revision, branch, own};
use crate::problem::{Code, Problem};
use crate::remote::{GitRef, Remote, is_same_repository};
use crate::sys::git::submodule_paths;
use crate::tree::{Entry, Tree, join, normalize};
use crate::value::Value;
use crate::yaml;

const FIELDS: &[Field] = &[
    Followed("url"),
    Nested(
        "ref",
        &[
            Followed("commit"),
            Followed("name"),
            Followed("tag"),
            Followed("semver"),
            Followed("branch"),
        ],
    ),
    Followed("ignore"),
    Nested(
        "include",
        &[
            Followed("repository"),
            Followed("fromPath"),
            Followed("toPath"),
        ],
    ),
    Followed("recurseSubmodules"),
    Followed("sparseCheckout"),
    Inert("accessFrom"),
    Inert("gitImplementation"),
    Inert("interval"),
    Inert("provider"),
    Inert("proxySecretRef"),
    Inert("secretRef"),
    Inert("serviceAccountName"),
    Inert("suspend"),
    Inert("timeout"),
    Inert("verify"),
];

/// An entry of `spec.include`.
struct Include {
    artifact: Artifact,
    from: String,
    to: String,
}

pub fn artifact(resolver: &Resolver, repository: &Declared) -> Result<Artifact, Problem> {
    let cloned = clone(resolver, repository)?;
    let includes = includes(resolver, repository, &cloned)?;
    let ignore = repository.known("ignore")?.text();
    let mut parts = vec![&cloned];
    parts.extend(includes.iter().map(|include| &include.artifact));
    let how = format!("GitRepository {}", repository.spec);
    let mut artifact = resolver.derive(&how, &parts, || {
        let mut content = Mounted::on(cloned.view.clone(), "");
        replace_submodules(&mut content, repository, &cloned);
        let mut sparse = sparse_paths(&repository.spec);
        for include in &includes {
            content.mount(&include.to, include.artifact.view.clone(), &include.from);
            if !sparse.is_empty() {
                sparse.push(include.to.clone());
            }
        }
        Ok(Arc::new(Archive::new(Arc::new(content), ignore, sparse)))
    })?;
    artifact.revision = cloned.revision.clone();
    artifact.warnings.extend(repository.unfollowed(FIELDS));
    Ok(artifact)
}

fn clone(resolver: &Resolver, repository: &Declared) -> Result<Artifact, Problem> {
    if own::is_root(resolver.context, repository) {
        return Ok(of_cluster(resolver, repository));
    }
    if !is_own(resolver, repository) {
        let copy = fetched(resolver, repository, reference(repository)?)?;
        if !is_copy_of_checkout(resolver, repository, &copy) {
            return Ok(copy);
        }
    }
    let Some(pin) = pin(resolver, repository)? else {
        return Ok(own::checkout(resolver.tools));
    };
    let in_clone = match &pin {
        GitRef::Commit(commit) => own::at_revision(resolver, commit),
        GitRef::Tag(tag) => own::at_revision(resolver, &format!("refs/tags/{tag}")),
        _ => None,
    };
    let mut artifact = match in_clone {
        Some(artifact) => artifact,
        None => fetched(resolver, repository, pin)?,
    };
    let message = format!(
        "{} takes this repository at another revision than the checkout's",
        repository.name()
    );
    let note = Problem::note(Code::NotChecked, message)
        .hint("an edit to its files shows in the diff when `ref` moves to it");
    artifact.warnings.push(repository.at("ref", note));
    Ok(artifact)
}

/// Its own manifest is among the files that it brings, so even if it is pinned, the checkout is its next revision.
fn of_cluster(resolver: &Resolver, repository: &Declared) -> Artifact {
    let mut artifact = own::checkout(resolver.tools);
    if !branch::is_on_branch(&repository.spec) {
        let message = format!(
            "{} follows no branch, so a merge alone changes nothing in the cluster",
            repository.name()
        );
        let note = Problem::note(Code::NotChecked, message)
            .hint("beget shows what the checkout gives once `ref` leads to it");
        artifact.warnings.push(repository.at("ref", note));
    }
    artifact
}

fn is_own(resolver: &Resolver, repository: &Declared) -> bool {
    let url = repository.spec["url"].text();
    own::is_remote(resolver, url)
        || own::url_of_cluster(resolver.context).is_some_and(|own| is_same_repository(url, &own))
}

/// In a fork where no file says what the cluster's source is, the sign is that the copy has this very manifest too: in
/// the same file, or in the environment's folder.
fn is_copy_of_checkout(resolver: &Resolver, repository: &Declared, copy: &Artifact) -> bool {
    let (Some(file), Some(folder)) = (repository.file(), &resolver.context.environment.flux) else {
        return false;
    };
    if own::url_of_cluster(resolver.context).is_some() {
        return false;
    }
    let prefix = own::flux_prefix(resolver.tools);
    let from_top = |path: &str| normalize(&join(&prefix, path));
    has_manifest(&*copy.tree, &from_top(file), repository)
        || has_manifest(&*copy.tree, &from_top(&folder.value), repository)
}

/// In the file at `path`, or in any below it.
fn has_manifest(tree: &dyn Tree, path: &str, repository: &Declared) -> bool {
    if let Ok(entries) = tree.list(path) {
        let mut paths = entries.iter().map(|(name, _)| join(path, name));
        return paths.any(|below| has_manifest(tree, &below, repository));
    }
    let url = repository.spec["url"].text();
    let bytes = tree.read(path).unwrap_or_default();
    if !String::from_utf8_lossy(&bytes).contains(url) {
        return false;
    }
    let documents = yaml::read(path, &bytes, &mut Vec::new());
    documents.iter().any(|document| {
        *document.value.at("metadata.name") == repository.id.name.as_str()
            && *document.value.at("spec.url") == url
    })
}

/// The revision of this repository that a source stays at, whatever is merged.
fn pin(resolver: &Resolver, repository: &Declared) -> Result<Option<GitRef>, Problem> {
    if branch::is_merged_into(resolver, &repository.spec) {
        return Ok(None);
    }
    reference(repository).map(Some)
}

/// In the order of source-controller's code, where `tag` comes before `semver`.
fn reference(repository: &Declared) -> Result<GitRef, Problem> {
    if let Some(commit) = repository.optional("ref.commit")? {
        return Ok(GitRef::Commit(commit));
    }
    if let Some(name) = repository.optional("ref.name")? {
        return Ok(match name.strip_prefix("refs/tags/") {
            Some(tag) => GitRef::Tag(tag.into()),
            None => GitRef::Name(name),
        });
    }
    if let Some(tag) = repository.optional("ref.tag")? {
        return Ok(GitRef::Tag(tag));
    }
    if let Some(range) = repository.optional("ref.semver")? {
        return Ok(GitRef::Semver(range));
    }
    let branch = repository.optional("ref.branch")?;
    Ok(GitRef::Branch(
        branch.unwrap_or(branch::DEFAULT_BRANCH.into()),
    ))
}

fn fetched(
    resolver: &Resolver,
    repository: &Declared,
    reference: GitRef,
) -> Result<Artifact, Problem> {
    let url = repository.required("url")?.into();
    let fetched = resolver
        .tools
        .sources
        .open(&Remote::Git { url, reference })?;
    let mut artifact = Artifact::fixed(Arc::new(Foreign(fetched.files)), &fetched.digest);
    artifact.revision = Revision::Known {
        name: fetched.version,
        hash: fetched.revision,
    };
    Ok(artifact)
}

fn includes(
    resolver: &Resolver,
    repository: &Declared,
    cloned: &Artifact,
) -> Result<Vec<Include>, Problem> {
    let mut includes = Vec::new();
    for index in 0..repository.known("include")?.items().len() {
        let field = |name: &str| format!("include[{index}].{name}");
        let name = repository.required(&field("repository.name"))?;
        let id = super::id("GitRepository", &repository.id.namespace, name);
        let artifact = resolver
            .artifact(&id)
            .map_err(|problem| repository.at(&field("repository.name"), problem))?;
        let from = view::confined(&repository.optional(&field("fromPath"))?.unwrap_or_default());
        let to = view::confined(
            &repository
                .optional(&field("toPath"))?
                .unwrap_or(name.into()),
        );
        if view::entry(&*artifact.tree, &from)?.is_none() {
            return Err(repository.at(&field("fromPath"), view::missing(&*artifact.view, &from)));
        }
        if view::entry(&*cloned.tree, &to)? == Some(Entry::Folder) {
            let message =
                format!("the repository has a folder `{to}`, so Flux cannot move `{name}` there");
            let problem = Problem::new(Code::NotFollowed, message)
                .hint("choose a `toPath` that does not exist");
            return Err(repository.at(&field("toPath"), problem));
        }
        includes.push(Include { artifact, from, to });
    }
    Ok(includes)
}

fn sparse_paths(spec: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    for path in spec["sparseCheckout"].items() {
        paths.push(path.text().strip_prefix("./").unwrap_or(path.text()).into());
    }
    paths
}

/// A submodule is an empty folder, unless it is asked for. Only the checkout's own can then be read.
fn replace_submodules(content: &mut Mounted, repository: &Declared, cloned: &Artifact) {
    let recurses = repository.spec["recurseSubmodules"].is_true();
    if recurses && cloned.digest.is_none() {
        return;
    }
    let declarations = cloned.tree.read(".gitmodules").unwrap_or_default();
    for path in submodule_paths(&declarations) {
        if !recurses {
            let reason =
                format!("`{path}` is a submodule, and the source has no `recurseSubmodules: true`");
            let empty = Table {
                reason: Some(reason),
                ..Table::default()
            };
            content.mount(&path, Arc::new(empty), "");
        } else if cloned.tree.list(&path).unwrap_or_default().is_empty() {
            let message =
                format!("beget does not fetch the submodule `{path}` of another repository");
            let unknown: Arc<dyn View> =
                Arc::new(Unreadable(Problem::new(Code::NotFollowed, message)));
            content.mount(&path, unknown, "");
        }
    }
}
