//! A chart in a Helm repository: an `index.yaml`, and the archives that it names.

use std::fs::File;
use std::sync::Arc;

use url::Url;

use super::{Download, Network, Wanted, is_oci, oci};
use crate::digest::{is_oci_digest, oci_digest};
use crate::problem::{Code, Problem};
use crate::remote::{ChartVersion, Index, address, archive, fault};
use crate::sys::disk::read_limited;
use crate::sys::http;
use crate::sys::registry::{
    Client, Header, MOST_REDIRECTS, Purpose, RegistryRequest, Scheme, is_redirect, retry,
};
use crate::text::reason;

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

    fn get(&self, mut url: Url, headers: &[Header]) -> Result<Vec<u8>, Problem> {
        if url.scheme() == "file" {
            return read_file(&url);
        }
        let name = address::public(url.as_str());
        let scheme = if url.scheme() == "http" {
            Scheme::PlainHttp
        } else {
            Scheme::Https
        };
        for _ in 0..=MOST_REDIRECTS {
            let client = Client::new(
                &http::host_and_port(&url),
                scheme,
                Purpose::FetchFromHelmRepository,
            );
            let request = self.request(&url, headers);
            let reply = client.send(&request)?;
            if reply.status == 200 {
                return Ok(reply.body);
            }
            if !is_redirect(reply.status, &request.method) {
                return Err(refusal(&client, reply.status, &name));
            }
            url = client.resolve(&reply.url, &reply.location)?;
        }
        Err(unavailable(format!("{name} redirects too often")))
    }

    /// The repository's login goes to its own host, and another host gets only its own.
    fn request(&self, url: &Url, headers: &[Header]) -> RegistryRequest<'static> {
        let logins = &self.network.logins;
        let mut login = logins.find(url);
        if login.is_none() && url.origin() == self.url.origin() {
            login = logins.find(&self.url);
        }
        let mut request = RegistryRequest::get(url.clone(), headers.to_vec());
        request.url.set_username("").ok();
        request.url.set_password(None).ok();
        if let Some(login) = login {
            request
                .headers
                .push(Header::basic_authorization(&login.user, &login.password));
        }
        request
    }
}

fn parse(url: &str) -> Result<Url, Problem> {
    match Url::parse(url) {
        Ok(parsed) if matches!(parsed.scheme(), "https" | "http" | "file") => Ok(parsed),
        _ => Err(fault(format!(
            "`{}` cannot be a Helm repository",
            address::public(url)
        ))),
    }
}

fn read_file(url: &Url) -> Result<Vec<u8>, Problem> {
    let path = url
        .to_file_path()
        .map_err(|()| fault(format!("`{url}` is not a path")))?;
    File::open(&path).and_then(read_limited).map_err(|error| {
        unavailable(format!(
            "cannot read `{}`: {}",
            path.display(),
            reason(&error)
        ))
    })
}

fn refusal(client: &Client, status: u16, name: &str) -> Problem {
    let problem = client.problem(&format!("answered {status} for {name}"));
    if retry::is_transient_status(status) {
        problem.hint("it is busy or out of order; try again later")
    } else if matches!(status, 401 | 403) {
        problem.hint("give your login with `helm repo add --username`, or in ~/.netrc")
    } else {
        problem
    }
}

fn unavailable(message: String) -> Problem {
    Problem::new(Code::Unfetched, message).circumstantial()
}
