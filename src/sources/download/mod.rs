//! Gets a source from its server, or from the mirror that stands for it.

mod git;
mod helm_repository;
mod oci;
mod web;

use std::path::PathBuf;
use std::sync::Arc;

use url::Url;

use super::memo::Memo;
use super::store::Store;
use crate::digest::oci_digest;
use crate::problem::Problem;
use crate::remote::{Index, Mirrors, Pin, Remote, address, is_folder};
use crate::sys::credentials::Logins;

pub struct Network {
    mirrors: Mirrors,
    root: PathBuf,
    logins: Logins,
    /// What is in it need not be downloaded, once a server has named its digest.
    store: Store,
    indexes: Memo<Url, Result<Arc<Index>, Problem>>,
}

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// What the source means now. `earlier` is what it meant, if that is in the cache.
    Newest {
        earlier: Option<&'a Pin>,
    },
    Locked(&'a Pin),
}

pub struct Download {
    pub pin: Pin,
    pub archive: Vec<u8>,
}

impl Network {
    pub fn new(mirrors: Mirrors, root: PathBuf, store: Store) -> Network {
        Network {
            mirrors,
            root,
            logins: Logins::read(),
            store,
            indexes: Memo::default(),
        }
    }

    pub fn download(&self, remote: &Remote, wanted: Wanted) -> Result<Download, Problem> {
        let url = match remote {
            Remote::Chart {
                repository, name, ..
            } if is_oci(repository) => format!("{}/{name}", address::public(repository)),
            _ => remote.url().to_owned(),
        };
        let Some(mirror) = self.mirror_of(&url) else {
            return self.download_from(&self.as_url(url), remote, wanted);
        };
        self.download_from(&mirror, remote, wanted)
            .map_err(|problem| {
                problem.with_note(format!("its mirror is {}", address::public(&mirror)))
            })
    }

    fn download_from(
        &self,
        url: &str,
        remote: &Remote,
        wanted: Wanted,
    ) -> Result<Download, Problem> {
        match remote {
            Remote::Chart {
                repository,
                version,
                ..
            } if is_oci(repository) => oci::chart(&self.store, url, version, wanted),
            Remote::Chart { name, version, .. } if is_oci(url) => {
                oci::chart(&self.store, &format!("{url}/{name}"), version, wanted)
            }
            Remote::Chart { name, version, .. } => {
                helm_repository::chart(self, url, name, version, wanted)
            }
            Remote::Artifact {
                reference, layer, ..
            } => oci::artifact(&self.store, url, reference, layer.as_deref(), wanted),
            Remote::Git { reference, .. } => git::commit(&self.store, url, reference, wanted),
            Remote::File { .. } => web::file(&self.logins, url),
        }
    }

    fn mirror_of(&self, url: &str) -> Option<String> {
        Some(self.as_url(self.mirrors.find(url)?))
    }

    /// A folder is given as a `file://` URL.
    fn as_url(&self, place: String) -> String {
        if is_folder(&place)
            && let Ok(folder) = Url::from_file_path(self.root.join(&place))
            // Parsing takes out each `..`.
            && let Ok(plain) = Url::parse(folder.as_str())
        {
            return plain.into();
        }
        place
    }
}

impl Download {
    fn new(version: &str, revision: &str, archive: Vec<u8>) -> Download {
        let pin = Pin {
            version: version.into(),
            revision: revision.into(),
            digest: oci_digest(&archive),
        };
        Download { pin, archive }
    }
}

fn is_oci(url: &str) -> bool {
    url.starts_with("oci://")
}
