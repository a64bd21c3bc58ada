//! An OCI artifact with one layer, of a type that both Flux and Argo CD take.

use std::sync::Arc;

use ureq::http::Method;

use super::archive::Contents;
use super::session::{Access, Session};
use super::{Target, Update};
use crate::digest::sha256;
use crate::plan::Edits;
use crate::problem::{Code, Problem};
use crate::tree::Tree;
use crate::value::{from_json, value};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG: &str = "application/vnd.cncf.flux.config.v1+json";
const LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";

pub struct Registry {
    session: Session,
    /// `registry/repository:tag`.
    name: String,
    tag: String,
    contents: Contents,
    /// The manifest when last read.
    manifest: Option<Vec<u8>>,
}

impl Registry {
    pub fn new(
        reference: &str,
        folder: &str,
        access: Access,
        plain_http: bool,
    ) -> Result<Registry, Problem> {
        // It is not quoted, in case it holds a password.
        let invalid = || {
            Problem::new(
                Code::Usage,
                "--oci needs registry/repository:tag, as in registry.example.com/platform/manifests:prod",
            )
        };
        let (host, rest) = reference
            .trim_start_matches("oci://")
            .split_once('/')
            .filter(|_| !reference.contains('@'))
            .ok_or_else(invalid)?;
        let (repository, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        let is_word = |word: &str| {
            !word.is_empty()
                && !word.starts_with(['.', '-'])
                && word
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        let is_host = host == "localhost" || (host.contains(['.', ':']) && !host.ends_with(':'));
        if !is_host
            || !is_word(tag)
            || !repository.split('/').all(is_word)
            || repository != repository.to_lowercase()
        {
            return Err(invalid());
        }
        let session = Session::new(host, repository, access, plain_http);
        Ok(Registry {
            session,
            name: format!("{host}/{repository}:{tag}"),
            tag: tag.into(),
            contents: Contents::new(folder),
            manifest: None,
        })
    }

    fn fetch_manifest(&mut self) -> Result<Option<Vec<u8>>, Problem> {
        // A registry hides a manifest of a type that is not asked for, which would then be overwritten.
        let others = "application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json";
        let reply = self.session.send(
            Method::GET,
            &format!("manifests/{}", self.tag),
            ("accept", &format!("{MANIFEST}, {others}")),
            &[],
            &[200, 404],
        )?;
        Ok((reply.status == 200).then_some(reply.body))
    }

    fn upload(&mut self, bytes: &[u8], media_type: &str) -> Result<crate::value::Value, Problem> {
        let (digest, binary) = (digest(bytes), ("content-type", "application/octet-stream"));
        let location = self
            .session
            .send(Method::POST, "blobs/uploads/", binary, &[], &[202])?
            .location;
        let url = format!(
            "{location}{}digest={digest}",
            if location.contains('?') { '&' } else { '?' }
        );
        self.session
            .send(Method::PUT, &url, binary, bytes, &[201, 204])?;
        Ok(value!({"mediaType": media_type, "digest": digest, "size": bytes.len()}))
    }
}

impl Target for Registry {
    fn read(&mut self) -> Result<Arc<dyn Tree>, Problem> {
        self.manifest = self.fetch_manifest()?;
        let Some(manifest) = &self.manifest else {
            return self.contents.unpack(None, &self.name);
        };
        let manifest = from_json(manifest).unwrap_or_default();
        let refuse = |why: &str| Problem::new(Code::Publish, format!("`{}` {why}", self.name));
        let wanted = match manifest["layers"].items() {
            [layer]
                if layer["digest"]
                    .text()
                    .strip_prefix("sha256:")
                    .is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit())) =>
            {
                layer["digest"].text()
            }
            _ => {
                return Err(refuse("holds something that beget did not publish")
                    .hint("publish to another tag"));
            }
        };
        let layer = self
            .session
            .send(
                Method::GET,
                &format!("blobs/{wanted}"),
                ("accept", "*/*"),
                &[],
                &[200],
            )?
            .body;
        if digest(&layer) != wanted {
            return Err(refuse("does not match its digest"));
        }
        self.contents.unpack(Some(&layer), &self.name)
    }

    fn update(&mut self, edits: &Edits, _: &str) -> Result<Update, Problem> {
        if let Some(manifest) = self.manifest.as_ref().filter(|_| edits.is_empty()) {
            return Ok(Update::Done(format!(
                "{} is up to date: {}",
                self.name,
                digest(manifest)
            )));
        }
        let (config, layer) = (
            self.upload(b"{}", CONFIG)?,
            self.upload(&self.contents.pack(edits)?, LAYER)?,
        );
        // It has no time and no revision, so that equal output has an equal digest.
        let manifest =
            value!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [layer]}).to_string();
        // A registry cannot compare and swap, so this only narrows the window.
        if self.fetch_manifest()? != self.manifest {
            return Ok(Update::LostRace);
        }
        self.session.send(
            Method::PUT,
            &format!("manifests/{}", self.tag),
            ("content-type", MANIFEST),
            manifest.as_bytes(),
            &[200, 201],
        )?;
        Ok(Update::Done(format!(
            "Published {}: {}",
            self.name,
            digest(manifest.as_bytes())
        )))
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes))
}
