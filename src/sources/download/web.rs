//! A file on a web server, or in the folder that is its mirror.

use std::fs::File;

use url::Url;

use super::Download;
use crate::problem::{Code, Problem};
use crate::remote::{address, fault};
use crate::sys::credentials::Logins;
use crate::sys::disk::read_limited;
use crate::sys::http;
use crate::sys::registry::{
    Client, Header, MOST_REDIRECTS, Purpose, RegistryRequest, Scheme, is_redirect, retry,
};
use crate::text::reason;

pub struct Site<'a> {
    pub logins: &'a Logins,
    pub url: &'a Url,
}

pub fn file(logins: &Logins, url: &str) -> Result<Download, Problem> {
    let url = parse(url)?;
    let site = Site { logins, url: &url };
    Ok(Download::new("", "", site.get(url.clone(), &[])?))
}

impl Site<'_> {
    pub fn get(&self, mut url: Url, headers: &[Header]) -> Result<Vec<u8>, Problem> {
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
            let client = Client::new(&http::host_and_port(&url), scheme, Purpose::FetchFromServer);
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

    /// The site's login goes to its own host, and another host gets only its own.
    fn request(&self, url: &Url, headers: &[Header]) -> RegistryRequest<'static> {
        let mut login = self.logins.find(url);
        if login.is_none() && url.origin() == self.url.origin() {
            login = self.logins.find(self.url);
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

pub fn parse(url: &str) -> Result<Url, Problem> {
    match Url::parse(url) {
        Ok(parsed) if matches!(parsed.scheme(), "https" | "http" | "file") => Ok(parsed),
        _ => Err(fault(format!(
            "`{}` is neither a web server nor a folder",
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

pub fn unavailable(message: String) -> Problem {
    Problem::new(Code::Unfetched, message).circumstantial()
}
