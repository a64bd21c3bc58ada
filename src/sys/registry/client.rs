//! Single requests for a registry or a Helm repository, repeated after a transient failure.
//!
//! No credential and no query is ever printed.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rustls::CertificateError;
use ureq::http::header::{self, HeaderName};
use ureq::http::{Method, Response};
use url::Url;

use super::retry;
use crate::problem::{Code, Problem};
use crate::sys::{http, tls};

const TIMEOUT: Duration = Duration::from_secs(300);
const PLAIN_MIRROR: &str = "to do without TLS, give it an `http://` mirror in beget.yaml";

/// How to reach a registry.
#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    /// TLS is needed everywhere but on loopback.
    Https,
    /// The registry is asked without TLS, and may lead to other hosts that have none.
    PlainHttp,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Publish,
    FetchFromRegistry,
    FetchFromServer,
}

pub struct Client {
    /// As the user wrote it, and as Docker's configuration knows it.
    pub host: String,
    pub purpose: Purpose,
    scheme: Scheme,
}

#[derive(Clone)]
pub struct RegistryRequest<'a> {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<Header>,
    pub body: &'a [u8],
}

#[derive(Clone)]
pub struct Header {
    name: HeaderName,
    value: String,
}

/// A header that is missing is empty here.
pub struct RegistryReply {
    /// The URL that gave this reply.
    pub url: Url,
    pub status: u16,
    pub location: String,
    /// `WWW-Authenticate`.
    pub challenge: String,
    /// `Link`, which leads to a list's next page.
    pub link: String,
    retry_after: String,
    pub body: Vec<u8>,
}

impl Client {
    pub fn new(host: &str, scheme: Scheme, purpose: Purpose) -> Client {
        Client {
            host: host.into(),
            purpose,
            scheme,
        }
    }

    /// The URL of the registry's `/v2/`. On loopback, it asks the registry whether it speaks TLS.
    pub fn find_api(&self) -> Result<Url, Problem> {
        let plain = self.api_url("http")?;
        if self.scheme == Scheme::PlainHttp
            || (http::is_loopback(&plain) && answers_without_tls(&plain))
        {
            return Ok(plain);
        }
        self.api_url("https")
    }

    fn api_url(&self, scheme: &str) -> Result<Url, Problem> {
        // Docker Hub's name in a reference is not the host of its API.
        let host = match self.host.as_str() {
            "docker.io" => "registry-1.docker.io",
            host => host,
        };
        Url::parse(&format!("{scheme}://{host}/v2/"))
            .map_err(|error| self.problem(&format!("cannot be reached: {error}")))
    }

    /// Resolves a URL that may be relative. It is not quoted, as its query may be a credential.
    pub fn resolve(&self, base: &Url, reference: &str) -> Result<Url, Problem> {
        match base.join(reference) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
            _ => Err(self.problem("leads to something that is not an HTTP URL")),
        }
    }

    /// Gives the reply whatever its status, and follows no redirect.
    pub fn send(&self, request: &RegistryRequest) -> Result<RegistryReply, Problem> {
        self.check_tls(&request.url)?;
        let mut tries = 0;
        loop {
            let result = send_once(request);
            tries += 1;
            let pause = match &result {
                Ok(reply) if retry::is_transient_status(reply.status) => {
                    retry::pause(tries, &reply.retry_after, SystemTime::now())
                }
                Err(error) if retry::is_transient_error(error) => {
                    retry::pause(tries, "", SystemTime::now())
                }
                _ => None,
            };
            match pause {
                Some(pause) => std::thread::sleep(pause),
                None => return result.map_err(|error| self.cannot_reach(&error)),
            }
        }
    }

    fn check_tls(&self, url: &Url) -> Result<(), Problem> {
        if url.scheme() == "https" || self.scheme == Scheme::PlainHttp || http::is_loopback(url) {
            return Ok(());
        }
        let address = http::host_and_port(url);
        let problem = self.problem(&format!("leads to {address} without TLS"));
        Err(match self.purpose {
            Purpose::Publish => problem.hint("if that is meant, pass --plain-http"),
            _ => problem.hint(PLAIN_MIRROR),
        })
    }

    fn cannot_reach(&self, error: &ureq::Error) -> Problem {
        if matches!(error, ureq::Error::BodyExceedsLimit(_)) {
            return self.problem("sends more than the limit of 64 MiB");
        }
        // The description may quote a URL, whose query may be a credential.
        let description = http::describe(error);
        let before_query = description.split('?').next().unwrap_or_default();
        let problem = self.problem(&format!("cannot be reached: {before_query}"));
        match tls::failure(error) {
            Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => problem
                .hint("to trust its CA or its own certificate, name that file in SSL_CERT_FILE"),
            // What came back was not TLS at all.
            Some(rustls::Error::InvalidMessage(_)) if self.purpose != Purpose::Publish => problem.hint(PLAIN_MIRROR),
            Some(rustls::Error::InvalidMessage(_)) => problem.hint(
                "for a registry without TLS, pass --plain-http; it sends your password in the clear",
            ),
            _ => problem,
        }
    }

    /// Completes "the registry HOST …".
    pub fn problem(&self, what: &str) -> Problem {
        let noun = match self.purpose {
            Purpose::Publish | Purpose::FetchFromRegistry => "registry",
            Purpose::FetchFromServer => "server",
        };
        let message = format!("the {noun} {} {what}", self.host);
        match self.purpose {
            Purpose::Publish => Problem::new(Code::Publish, message),
            _ => Problem::new(Code::Unfetched, message).circumstantial(),
        }
    }
}

impl RegistryRequest<'static> {
    pub fn get(url: Url, headers: Vec<Header>) -> RegistryRequest<'static> {
        RegistryRequest {
            method: Method::GET,
            url,
            headers,
            body: &[],
        }
    }
}

impl Header {
    pub fn accept(media_types: &str) -> Header {
        Header {
            name: header::ACCEPT,
            value: media_types.into(),
        }
    }

    pub fn accept_gzip() -> Header {
        Header {
            name: header::ACCEPT_ENCODING,
            value: "gzip".into(),
        }
    }

    pub fn basic_authorization(user: &str, password: &str) -> Header {
        let encoded = BASE64.encode(format!("{user}:{password}"));
        Header::authorization(format!("Basic {encoded}"))
    }

    pub fn content_type(media_type: &str) -> Header {
        Header {
            name: header::CONTENT_TYPE,
            value: media_type.into(),
        }
    }

    pub fn authorization(value: String) -> Header {
        Header {
            name: header::AUTHORIZATION,
            value,
        }
    }
}

/// A server that speaks TLS answers plain HTTP with 400, or not at all.
fn answers_without_tls(api: &Url) -> bool {
    let request = RegistryRequest::get(api.clone(), Vec::new());
    send_once(&request).is_ok_and(|reply| reply.status != 400)
}

fn send_once(request: &RegistryRequest) -> Result<RegistryReply, ureq::Error> {
    let url = request.url.as_str();
    let mut builder = ureq::http::Request::builder()
        .method(&request.method)
        .uri(url);
    for header in &request.headers {
        builder = builder.header(&header.name, &header.value);
    }
    let agent = http::agent(url, TIMEOUT);
    let mut response = if request.method == Method::GET {
        agent.run(builder.body(())?)?
    } else {
        agent.run(builder.body(request.body)?)?
    };
    Ok(RegistryReply {
        url: request.url.clone(),
        status: response.status().as_u16(),
        location: header_text(&response, header::LOCATION),
        challenge: header_text(&response, header::WWW_AUTHENTICATE),
        link: header_text(&response, header::LINK),
        retry_after: header_text(&response, header::RETRY_AFTER),
        body: http::body(&mut response)?,
    })
}

fn header_text(response: &Response<ureq::Body>, name: HeaderName) -> String {
    let value = response.headers().get(name);
    let text = value.and_then(|value| value.to_str().ok());
    text.unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_resolved_against_the_url_that_gave_it() {
        let client = Client::new("r.test", Scheme::Https, Purpose::Publish);
        let base = Url::parse("https://r.test/v2/a/blobs/uploads/").unwrap();
        let cases = [
            (
                "absolute",
                "https://s.test/1?sig=a%2Bb",
                Some("https://s.test/1?sig=a%2Bb"),
            ),
            (
                "from the root",
                "/up/1?state=x",
                Some("https://r.test/up/1?state=x"),
            ),
            ("relative", "1", Some("https://r.test/v2/a/blobs/uploads/1")),
            ("without a scheme", "//s.test/1", Some("https://s.test/1")),
            ("another protocol", "ftp://s.test/1", None),
            ("no such port", "https://s.test:99999/1", None),
        ];
        for (name, location, expected) in cases {
            let url = client.resolve(&base, location).ok();
            assert_eq!(url.as_ref().map(Url::as_str), expected, "{name}");
        }
    }

    #[test]
    fn only_loopback_goes_without_tls_unless_asked() {
        let cases = [
            (Scheme::Https, "https://s.test/", true),
            (Scheme::Https, "http://127.0.0.1:5000/", true),
            (Scheme::Https, "http://s.test/", false),
            (Scheme::PlainHttp, "http://s.test/", true),
        ];
        for (scheme, url, is_allowed) in cases {
            let checked = Client::new("r.test", scheme, Purpose::Publish)
                .check_tls(&Url::parse(url).unwrap());
            assert_eq!(checked.is_ok(), is_allowed, "{url}");
        }
    }
}
