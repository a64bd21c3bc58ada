//! An OCIRepository.

use std::sync::Arc;

use super::archive::Archive;
use super::declared::Declared;
use super::fields::Field::{self, Followed, Inert, Nested};
use super::view::{Foreign, Mounted};
use super::{Artifact, Resolver, Revision, own};
use crate::problem::Problem;
use crate::remote::{ArtifactRef, Remote};

const FIELDS: &[Field] = &[
    Followed("url"),
    Nested(
        "ref",
        &[
            Followed("digest"),
            Followed("semver"),
            Followed("semverFilter"),
            Followed("tag"),
        ],
    ),
    Followed("ignore"),
    Nested(
        "layerSelector",
        &[Followed("mediaType"), Followed("operation")],
    ),
    Inert("certSecretRef"),
    Inert("insecure"),
    Inert("interval"),
    Inert("provider"),
    Inert("proxySecretRef"),
    Inert("secretRef"),
    Inert("serviceAccountName"),
    Inert("suspend"),
    Inert("timeout"),
    Inert("verify"),
];

pub fn artifact(resolver: &Resolver, repository: &Declared) -> Result<Artifact, Problem> {
    let layer = if is_pushed_from_here(resolver, repository) {
        pushed(resolver)
    } else {
        fetched(resolver, repository)?
    };
    let mut artifact = layer.clone();
    if repository.spec["layerSelector"]["operation"] != "copy" {
        let ignore = repository.known("ignore")?.text();
        artifact = resolver.derive(&format!("OCIRepository {ignore}"), &[&layer], || {
            Ok(Arc::new(Archive::new(
                layer.view.clone(),
                ignore,
                Vec::new(),
            )))
        })?;
        artifact.revision = layer.revision.clone();
    }
    artifact.warnings.extend(repository.unfollowed(FIELDS));
    Ok(artifact)
}

/// What the cluster is synchronised from is built from these files. To read the last push would hide every edit.
fn is_pushed_from_here(resolver: &Resolver, repository: &Declared) -> bool {
    if !repository.spec["ref"]["digest"].text().is_empty() {
        return false;
    }
    if own::is_root(resolver.context, repository) {
        return true;
    }
    let of_root = own::root_spec(resolver.context);
    of_root["url"].is_set()
        && of_root["url"] == repository.spec["url"]
        && of_root["ref"] == repository.spec["ref"]
}

/// Nothing says which folder is pushed, so it is taken to be beget.yaml's.
fn pushed(resolver: &Resolver) -> Artifact {
    let folder = Mounted::on(
        own::checkout(resolver.tools).view,
        &own::flux_prefix(resolver.tools),
    );
    Artifact::new(Arc::new(folder), "pushed".into())
}

fn fetched(resolver: &Resolver, repository: &Declared) -> Result<Artifact, Problem> {
    let remote = Remote::Artifact {
        url: repository.required("url")?.into(),
        reference: reference(repository)?,
        layer: repository.optional("layerSelector.mediaType")?,
    };
    let fetched = resolver.tools.sources.open(&remote)?;
    let mut artifact = Artifact::fixed(Arc::new(Foreign(fetched.files)), &fetched.digest);
    artifact.revision = Revision::Known {
        name: fetched.version,
        hash: fetched
            .revision
            .rsplit(':')
            .next()
            .unwrap_or_default()
            .into(),
    };
    Ok(artifact)
}

fn reference(repository: &Declared) -> Result<ArtifactRef, Problem> {
    if let Some(digest) = repository.optional("ref.digest")? {
        return Ok(ArtifactRef::Digest(digest));
    }
    if let Some(range) = repository.optional("ref.semver")? {
        let filter = repository.optional("ref.semverFilter")?;
        return Ok(ArtifactRef::Semver { range, filter });
    }
    let tag = repository.optional("ref.tag")?;
    Ok(ArtifactRef::Tag(tag.unwrap_or("latest".into())))
}
