//! A chart in a Helm repository: an `index.yaml`, and the archives that it names.

use std::sync::Arc;

use url::Url;

use super::web::{Site, parse, unavailable};
use super::{Download, Network, Wanted, is_oci, oci};
use crate::digest::{is_oci_digest, oci_digest};
use crate::problem::Problem;
use crate::remote::{ChartVersion, Index, address, archive, fault};
use crate::sys::registry::Header;

const MOST_INDEX_BYTES: usize = 256 << 20;
const GZIP_MARK: [u8; 2] = [0x1f, 0x8b];

struct Repository<'a> {
    network: &'a Network,
    /// Its path ends in a slash.
    url: Url,
}

pub fn chart(
    network: &Network,
    url: &str,
    name: &str,
    version: &str,
    wanted: Wanted,
) -> Result<Download, Problem> {
    let repository = Repository::new(network, url)?;
    let index = network
        .indexes
        .get_or_make(&repository.url, || repository.index())?;
    let chart = match wanted {
        Wanted::Newest { .. } => index.find(name, version)?,
        Wanted::Locked(pin) => index.find(name, &pin.version)?,
    };
    Ok(Download::new(
        &chart.version,
        "",
        repository.archive(chart)?,
    ))
}

impl<'a> Repository<'a> {
    fn new(network: &'a Network, url: &str) -> Result<Repository<'a>, Problem> {
        let mut url = parse(url)?;
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        Ok(Repository { network, url })
    }

    fn index(&self) -> Result<Arc<Index>, Problem> {
        let mut bytes = self.get(self.below("index.yaml")?, &[Header::accept_gzip()])?;
        if bytes.starts_with(&GZIP_MARK) {
            bytes = archive::gunzip(&bytes, MOST_INDEX_BYTES)?;
        }
        match Index::parse(&bytes) {
            Ok(index) => Ok(Arc::new(index)),
            Err(what) => Err(unavailable(format!("its index.yaml {what}"))
                .hint("is this the URL that `helm repo add` takes?")),
        }
    }

    fn archive(&self, chart: &ChartVersion) -> Result<Vec<u8>, Problem> {
        let Some(location) = chart.urls.first() else {
            return Err(fault("the index has no URL for it"));
        };
        if is_oci(location) {
            return self.archive_in_registry(location, &chart.version);
        }
        let listed = format!(
            "sha256:{}",
            chart.digest.trim_start_matches("sha256:").to_lowercase()
        );
        let listed = is_oci_digest(&listed).then_some(listed);
        if let Some(archive) = listed
            .as_ref()
            .and_then(|digest| self.network.store.archive(digest))
        {
            return Ok(archive);
        }
        let archive = self.get(self.archive_url(location)?, &[])?;
        if listed.is_some_and(|digest| digest != oci_digest(&archive)) {
            return Err(fault(
                "its archive does not match the digest in the repository's index",
            ));
        }
        Ok(archive)
    }

    fn archive_in_registry(&self, location: &str, version: &str) -> Result<Vec<u8>, Problem> {
        let tagged = location
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'));
        let (url, tag) = tagged.unwrap_or((location, version));
        address::check(url, &["oci"])?;
        let mirror = self.network.mirror_of(url);
        oci::chart_by_tag(&self.network.store, mirror.as_deref().unwrap_or(url), tag)
    }

    fn archive_url(&self, location: &str) -> Result<Url, Problem> {
        let Ok(absolute) = Url::parse(location) else {
            return self.below(location);
        };
        // Only an index in a folder may lead to a file.
        if absolute.scheme() != "file" || self.url.scheme() != "file" {
            address::check(absolute.as_str(), &["https", "http"])?;
        }
        match self.network.mirror_of(absolute.as_str()) {
            Some(mirror) => parse(&mirror),
            None => Ok(absolute),
        }
    }

    /// The repository's query may be its token, so Helm adds it to each relative URL.
    fn below(&self, relative: &str) -> Result<Url, Problem> {
        let mut url = self
            .url
            .join(relative)
            .map_err(|_| fault("its URL in the index is not valid"))?;
        if self.url.query().is_some() && url.origin() == self.url.origin() {
            url.set_query(self.url.query());
        }
        Ok(url)
    }

    fn get(&self, url: Url, headers: &[Header]) -> Result<Vec<u8>, Problem> {
        let site = Site {
            logins: &self.network.logins,
            url: &self.url,
        };
        site.get(url, headers)
    }
}
