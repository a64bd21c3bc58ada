//! An OCI artifact with one layer, of a type that both Flux and Argo CD take.

use std::sync::Arc;

use ureq::http::Method;

use super::artifact::Artifact;
use super::{PublishAttempt, PublishTarget};
use crate::digest::{is_oci_digest, oci_digest};
use crate::output::Edits;
use crate::problem::{Code, Problem};
use crate::sys::registry::{
    ANY_MANIFEST, ArtifactReference, Client, Header, MANIFEST, Permission, Purpose,
    RegistryRequest, Scheme, Session,
};
use crate::tree::Tree;
use crate::value::{Value, from_json, value};

const CONFIG: &str = "application/vnd.cncf.flux.config.v1+json";
const LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";
const BINARY: &str = "application/octet-stream";

pub struct Registry {
    session: Session,
    /// `registry/repository:tag`.
    name: String,
    tag: String,
    artifact: Artifact,
    /// The manifest when last read.
    manifest: Option<Vec<u8>>,
}

impl Registry {
    pub fn new(
        reference: &str,
        folder: &str,
        access: Permission,
        scheme: Scheme,
    ) -> Result<Registry, Problem> {
        let Some(reference) = ArtifactReference::parse(reference) else {
            // It is not quoted, in case it holds a password.
            return Err(Problem::new(
                Code::Usage,
                "--oci needs registry/repository:tag, as in registry.example.com/platform/manifests:prod",
            ));
        };
        let client = Client::new(reference.host, scheme, Purpose::Publish);
        Ok(Registry {
            session: Session::new(client, reference.repository, access),
            name: reference.to_string(),
            tag: reference.tag.into(),
            artifact: Artifact::new(folder),
            manifest: None,
        })
    }

    fn pull_manifest(&mut self) -> Result<Option<Vec<u8>>, Problem> {
        let request = RegistryRequest {
            method: Method::GET,
            url: self.session.url(&format!("manifests/{}", self.tag))?,
            headers: vec![Header::accept(&ANY_MANIFEST.join(", "))],
            body: &[],
        };
        let reply = self.session.send(request, &[200, 404])?;
        if reply.status == 404 {
            return Ok(None);
        }
        Ok(Some(reply.body))
    }

    fn push_manifest(&mut self, manifest: &[u8]) -> Result<(), Problem> {
        let request = RegistryRequest {
            method: Method::PUT,
            url: self.session.url(&format!("manifests/{}", self.tag))?,
            headers: vec![Header::content_type(MANIFEST)],
            body: manifest,
        };
        self.session.send(request, &[200, 201])?;
        Ok(())
    }

    fn pull_blob(&mut self, wanted_digest: &str) -> Result<Vec<u8>, Problem> {
        let request = RegistryRequest {
            method: Method::GET,
            url: self.session.url(&format!("blobs/{wanted_digest}"))?,
            headers: vec![Header::accept("*/*")],
            body: &[],
        };
        let blob = self.session.send(request, &[200])?.body;
        if oci_digest(&blob) != wanted_digest {
            let message = format!("`{}` does not match its digest", self.name);
            return Err(Problem::new(Code::Publish, message));
        }
        Ok(blob)
    }

    /// Uploads a blob in one piece, and gives its descriptor for a manifest.
    fn push_blob(&mut self, blob: &[u8], media_type: &str) -> Result<Value, Problem> {
        let start = RegistryRequest {
            method: Method::POST,
            url: self.session.url("blobs/uploads/")?,
            headers: vec![Header::content_type(BINARY)],
            body: &[],
        };
        let started = self.session.send(start, &[202])?;

        // The registry may keep the upload's state in the query.
        let digest = oci_digest(blob);
        let mut url = self.session.location(&started)?;
        let query = match url.query() {
            Some(state) => format!("{state}&digest={digest}"),
            None => format!("digest={digest}"),
        };
        url.set_query(Some(&query));
        let finish = RegistryRequest {
            method: Method::PUT,
            url,
            headers: vec![Header::content_type(BINARY)],
            body: blob,
        };
        self.session.send(finish, &[201, 204])?;
        Ok(value!({"mediaType": media_type, "digest": digest, "size": blob.len()}))
    }
}

impl PublishTarget for Registry {
    fn read(&mut self) -> Result<Arc<dyn Tree>, Problem> {
        self.manifest = self.pull_manifest()?;
        let Some(manifest) = &self.manifest else {
            return self.artifact.unpack(None, &self.name);
        };
        let Some(layer_digest) = digest_of_only_layer(manifest) else {
            let message = format!("`{}` holds something that beget did not publish", self.name);
            return Err(Problem::new(Code::Publish, message).hint("publish to another tag"));
        };
        let layer = self.pull_blob(&layer_digest)?;
        self.artifact.unpack(Some(&layer), &self.name)
    }

    fn update(&mut self, edits: &Edits, _summary: &str) -> Result<PublishAttempt, Problem> {
        if let Some(manifest) = &self.manifest
            && edits.is_empty()
        {
            let line = format!("{} is up to date: {}", self.name, oci_digest(manifest));
            return Ok(PublishAttempt::Published(line));
        }
        let config = self.push_blob(b"{}", CONFIG)?;
        let packed = self.artifact.pack(edits)?;
        let layer = self.push_blob(&packed, LAYER)?;
        // It has no time and no revision, so that equal output has an equal digest.
        let manifest = value!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": config,
            "layers": [layer]
        });
        let manifest = manifest.to_string().into_bytes();
        // A registry cannot compare and swap, so this only narrows the window.
        if self.pull_manifest()? != self.manifest {
            return Ok(PublishAttempt::LostRace);
        }
        self.push_manifest(&manifest)?;
        let line = format!("Published {}: {}", self.name, oci_digest(&manifest));
        Ok(PublishAttempt::Published(line))
    }
}

/// The digest goes into a URL, so it counts only if it is well formed.
fn digest_of_only_layer(manifest: &[u8]) -> Option<String> {
    let manifest = from_json(manifest).ok()?;
    let [layer] = manifest["layers"].items() else {
        return None;
    };
    let digest = layer["digest"].text();
    is_oci_digest(digest).then(|| digest.into())
}
