//! A chart or an artifact in an OCI registry.

use regex::Regex;

use super::{Download, Wanted};
use crate::digest::{is_oci_digest, oci_digest};
use crate::problem::{Code, Problem};
use crate::remote::{ArtifactRef, Range, Version, address, fault, no_such_version};
use crate::sources::store::Store;
use crate::sys::registry::{
    self, ANY_MANIFEST, Client, Header, Permission, Purpose, RegistryRequest, Scheme, Session,
};
use crate::value::{Value, from_json};

/// Today's type, and that of Helm before 3.7.
const CHART_LAYERS: [&str; 2] = [
    "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
    "application/tar+gzip",
];
const MOST_PAGES: usize = 1000;

/// One repository of a registry.
struct Repository<'a> {
    session: Session,
    store: &'a Store,
}

struct Manifest {
    digest: String,
    content: Value,
}

/// `url` ends in the chart's name.
pub fn chart(store: &Store, url: &str, version: &str, wanted: Wanted) -> Result<Download, Problem> {
    let mut repository = Repository::new(store, url)?;
    let version = match wanted {
        Wanted::Locked(pin) => pin.version.clone(),
        Wanted::Newest { .. } if Version::parse(version).is_some() => version.to_owned(),
        Wanted::Newest { .. } => repository.chart_version(version)?,
    };
    // A tag cannot hold a `+`.
    let manifest = repository.manifest(&version.replace('+', "_"), wanted)?;
    let archive = repository.layer(&manifest, &CHART_LAYERS)?;
    Ok(Download::new(&version, &manifest.digest, archive))
}

/// For a Helm repository whose index leads to a registry.
pub fn chart_by_tag(store: &Store, url: &str, tag: &str) -> Result<Vec<u8>, Problem> {
    let mut repository = Repository::new(store, url)?;
    let manifest = repository.manifest(&tag.replace('+', "_"), Wanted::Newest { earlier: None })?;
    repository.layer(&manifest, &CHART_LAYERS)
}

pub fn artifact(
    store: &Store,
    url: &str,
    reference: &ArtifactRef,
    layer: Option<&str>,
    wanted: Wanted,
) -> Result<Download, Problem> {
    let mut repository = Repository::new(store, url)?;
    let tag = match (wanted, reference) {
        (_, ArtifactRef::Digest(_)) => String::new(),
        (_, ArtifactRef::Tag(tag)) => tag.clone(),
        (Wanted::Locked(pin), _) => pin.version.clone(),
        (_, ArtifactRef::Semver { range, filter }) => {
            repository.newest_tag(range, filter.as_deref(), layer)?
        }
    };
    let manifest = match reference {
        ArtifactRef::Digest(digest) => repository.manifest(digest, wanted)?,
        _ => repository.manifest(&tag.replace('+', "_"), wanted)?,
    };
    let archive = repository.layer(&manifest, layer.as_slice())?;
    Ok(Download::new(&tag, &manifest.digest, archive))
}

impl<'a> Repository<'a> {
    /// A mirror may have `http://` or `https://` in place of `oci://`.
    fn new(store: &'a Store, url: &str) -> Result<Repository<'a>, Problem> {
        let url = address::public(url);
        let invalid = || fault(format!("`{url}` is not a repository in a registry"));
        let (scheme, rest) = url.split_once("://").ok_or_else(invalid)?;
        let scheme = match scheme {
            "oci" | "https" => Scheme::Https,
            "http" => Scheme::PlainHttp,
            _ => return Err(invalid()),
        };
        let (host, path) = rest.split_once('/').ok_or_else(invalid)?;
        if !registry::is_repository(path) {
            return Err(invalid().hint("its path must be in lower case, with no tag"));
        }
        let is_official_image = host == "docker.io" && !path.contains('/');
        let path = if is_official_image {
            format!("library/{path}")
        } else {
            path.into()
        };
        let client = Client::new(host, scheme, Purpose::FetchFromRegistry);
        Ok(Repository {
            session: Session::new(client, &path, Permission::Pull),
            store,
        })
    }

    /// The newest in a range.
    fn chart_version(&mut self, wanted: &str) -> Result<String, Problem> {
        let range = Range::parse(wanted)?;
        let mut versions: Vec<String> = self
            .tags()?
            .iter()
            .map(|tag| tag.replace('_', "+"))
            .collect();
        // Helm lists only tags that are strict versions, so a range never finds `v1.2.3`.
        versions.retain(|version| semver::Version::parse(version).is_ok());
        match range.newest(&versions, |version| Version::parse(version)) {
            Some(newest) => Ok(newest.clone()),
            None => Err(no_such_version(versions.iter().map(String::as_str))),
        }
    }

    fn newest_tag(
        &mut self,
        range: &str,
        filter: Option<&str>,
        layer: Option<&str>,
    ) -> Result<String, Problem> {
        let range = Range::parse(range)?;
        let filter = filter.unwrap_or_default();
        let filter = Regex::new(filter)
            .map_err(|_| fault(format!("`{filter}` is not a regular expression")))?;
        let mut tags = self.tags()?;
        tags.retain(|tag| filter.is_match(tag));
        // Flux reads `_` as `+` only where a chart's layer is selected.
        let version_of = |tag: &&String| match layer {
            Some(layer) if layer == CHART_LAYERS[0] => Version::parse(&tag.replace('_', "+")),
            _ => Version::parse(tag),
        };
        match range.newest(&tags, version_of) {
            Some(newest) => Ok(newest.clone()),
            None => Err(no_such_version(tags.iter().map(String::as_str))),
        }
    }

    /// Sorted.
    fn tags(&mut self) -> Result<Vec<String>, Problem> {
        let mut tags = Vec::new();
        let mut url = self.session.url("tags/list?n=1000")?;
        for _ in 0..MOST_PAGES {
            let request = RegistryRequest::get(url, vec![Header::accept("application/json")]);
            let reply = self.session.send(request, &[200])?;
            let page =
                from_json(&reply.body).map_err(|_| bad_reply("a list of tags that is not JSON"))?;
            tags.extend(page["tags"].items().iter().map(|tag| tag.text().to_owned()));
            let Some(next) = self.session.next_page(&reply)? else {
                tags.sort();
                return Ok(tags);
            };
            url = next;
        }
        Err(bad_reply("a list of tags that does not end"))
    }

    /// The one that is locked while the registry has it, even if the tag has moved on.
    fn manifest(&mut self, tag_or_digest: &str, wanted: Wanted) -> Result<Manifest, Problem> {
        if let Wanted::Locked(pin) = wanted
            && !pin.revision.is_empty()
            && let Some(manifest) = self.find_manifest(&pin.revision)?
        {
            return Ok(manifest);
        }
        if !registry::is_tag(tag_or_digest) && !is_oci_digest(tag_or_digest) {
            return Err(fault(format!("`{tag_or_digest}` is not a valid tag")));
        }
        if let Some(manifest) = self.find_manifest(tag_or_digest)? {
            return Ok(manifest);
        }
        // A registry that lacks the whole repository may be a mirror that has not been filled.
        let tags = self.tags()?;
        let mut problem = no_such_version(tags.iter().map(String::as_str));
        problem.message = format!("the registry has no `{tag_or_digest}`");
        Err(problem)
    }

    fn find_manifest(&mut self, tag_or_digest: &str) -> Result<Option<Manifest>, Problem> {
        let url = self.session.url(&format!("manifests/{tag_or_digest}"))?;
        let request = RegistryRequest::get(url, vec![Header::accept(&ANY_MANIFEST.join(", "))]);
        let reply = self.session.send(request, &[200, 404])?;
        if reply.status == 404 {
            return Ok(None);
        }
        let digest = oci_digest(&reply.body);
        if is_oci_digest(tag_or_digest) && digest != tag_or_digest {
            return Err(fault("its manifest does not match its digest"));
        }
        let content =
            from_json(&reply.body).map_err(|_| bad_reply("a manifest that is not JSON"))?;
        Ok(Some(Manifest { digest, content }))
    }

    /// The first of one of the types, or with none the first of all.
    fn layer(&mut self, manifest: &Manifest, media_types: &[&str]) -> Result<Vec<u8>, Problem> {
        let of_platform = match default_platform(&manifest.content) {
            Some(digest) => self.find_manifest(digest)?,
            None => None,
        };
        let layers = of_platform.as_ref().unwrap_or(manifest).content["layers"].items();
        let is_wanted = |layer: &&Value| {
            media_types.is_empty() || media_types.contains(&layer["mediaType"].text())
        };
        let Some(layer) = layers.iter().find(is_wanted) else {
            let Some(media_type) = media_types.first() else {
                return Err(fault("it has no layer"));
            };
            let present = layers.iter().map(|layer| layer["mediaType"].text());
            return Err(fault(format!("it has no layer of the type `{media_type}`"))
                .choose_from("", present));
        };
        let digest = layer["digest"].text();
        if !is_oci_digest(digest) {
            return Err(fault("its layer has no SHA-256 digest"));
        }
        if let Some(archive) = self.store.archive(digest) {
            return Ok(archive);
        }
        let url = self.session.url(&format!("blobs/{digest}"))?;
        let request = RegistryRequest::get(url, vec![Header::accept("*/*")]);
        let archive = self.session.send(request, &[200])?.body;
        if oci_digest(&archive) != digest {
            return Err(fault("its layer does not match its digest"));
        }
        Ok(archive)
    }
}

/// Of an index of manifests, source-controller takes that for Linux on amd64, or one that names no platform.
fn default_platform(index: &Value) -> Option<&str> {
    let is_default = |entry: &&Value| {
        let platform = &entry["platform"];
        platform.is_null()
            || (platform["os"].text() == "linux" && platform["architecture"].text() == "amd64")
    };
    let digest = index["manifests"].items().iter().find(is_default)?["digest"].text();
    is_oci_digest(digest).then_some(digest)
}

/// As from a proxy that answers with its own page.
fn bad_reply(what: &str) -> Problem {
    Problem::new(Code::Unfetched, format!("the registry gave {what}")).circumstantial()
}
