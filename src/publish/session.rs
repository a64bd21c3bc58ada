//! Requests to one repository of a registry, with Docker's credentials. No credential and no query is ever printed.

use std::time::Duration;

use base64::Engine;
use docker_credential::{CredentialRetrievalError, DockerCredential};
use ureq::http::{Method, Request};

use crate::problem::{Problem, shorten};
use crate::sys::http;
use crate::value::from_json;

const TIMEOUT: Duration = Duration::from_secs(300);
const MOST_REDIRECTS: usize = 5;

pub struct Session {
    /// As the user wrote it, and as Docker's configuration knows it.
    host: String,
    repository: String,
    plain_http: bool,
    /// `https://host`, once it is known which scheme it speaks.
    origin: Option<String>,
    authorization: Option<String>,
}

pub struct Reply {
    pub status: u16,
    pub location: String,
    pub body: Vec<u8>,
    challenge: String,
}

impl Session {
    pub fn new(host: &str, repository: &str, plain_http: bool) -> Session {
        Session { host: host.into(), repository: repository.into(), plain_http, origin: None, authorization: None }
    }

    /// `path` is below the repository, or else a `location` that the registry gave.
    pub fn send(
        &mut self,
        method: Method,
        path: &str,
        header: (&str, &str),
        body: &[u8],
        expected: &[u16],
    ) -> Result<Reply, Problem> {
        let origin = self.origin();
        let absolute = |base: &str, location: &str| match location {
            _ if location.starts_with('/') => {
                format!("{}{location}", base.splitn(4, '/').take(3).collect::<Vec<_>>().join("/"))
            }
            _ if location.starts_with("http://") || location.starts_with("https://") => location.into(),
            _ => format!("{origin}/v2/{}/{location}", self.repository),
        };
        let (mut url, mut authorization, mut has_logged_in) =
            (absolute(&origin, path), self.authorization.clone(), false);
        for _ in 0..=MOST_REDIRECTS {
            // A redirect often leads to a storage service, which must not see the credential.
            let is_registry = http::address(&url) == http::address(&origin);
            let credential = authorization.as_deref().filter(|_| is_registry).map(|value| ("authorization", value));
            let reply = self.exchange(method.clone(), &url, [header].into_iter().chain(credential), body)?;
            match reply.status {
                401 if is_registry && !std::mem::replace(&mut has_logged_in, true) => {
                    authorization = Some(self.log_in(&reply.challenge)?)
                }
                301..=303 | 307 | 308 if method == Method::GET || reply.status > 303 => {
                    url = absolute(&url, &reply.location)
                }
                status if expected.contains(&status) => {
                    self.authorization = authorization;
                    return Ok(reply);
                }
                _ => return Err(self.refusal(&reply)),
            }
        }
        Err(self.problem("redirects too often".into()))
    }

    fn origin(&mut self) -> String {
        let host = if self.host == "docker.io" { "registry-1.docker.io" } else { &self.host };
        let (plain, secure) = (format!("http://{host}"), format!("https://{host}"));
        // A server that speaks TLS answers plain HTTP with 400, or not at all.
        let answers_plain =
            || self.exchange(Method::GET, &format!("{plain}/v2/"), [], &[]).is_ok_and(|reply| reply.status != 400);
        let known = self.origin.clone().unwrap_or_else(|| {
            if self.plain_http || (http::is_loopback(&http::address(&plain)) && answers_plain()) {
                plain.clone()
            } else {
                secure
            }
        });
        self.origin.insert(known).clone()
    }

    fn exchange<'h>(
        &self,
        method: Method,
        url: &str,
        headers: impl IntoIterator<Item = (&'h str, &'h str)>,
        body: &[u8],
    ) -> Result<Reply, Problem> {
        let address = http::address(url);
        if !url.starts_with("https://") && !self.plain_http && !http::is_loopback(&address) {
            return Err(self
                .problem(format!("leads to {address} without TLS"))
                .hint("if that is meant, pass --plain-http"));
        }
        let failed = |error: ureq::Error| {
            let problem = self.problem(format!(
                "cannot be reached: {}",
                http::describe(&error).split('?').next().unwrap_or_default()
            ));
            if url.starts_with("https://") && !http::is_loopback(&address) {
                problem.hint("for a registry without TLS, pass --plain-http")
            } else {
                problem
            }
        };
        let request = headers
            .into_iter()
            .fold(Request::builder().method(&method).uri(url), |request, (name, value)| request.header(name, value));
        let agent = http::agent(&address, TIMEOUT);
        let sent = if method == Method::GET {
            request.body(()).map(|request| agent.run(request))
        } else {
            request.body(body).map(|request| agent.run(request))
        };
        let mut response = sent.map_err(|error| failed(error.into()))?.map_err(failed)?;
        let [location, challenge] = ["location", "www-authenticate"].map(|name| {
            response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned()
        });
        Ok(Reply {
            status: response.status().as_u16(),
            location,
            challenge,
            body: http::body(&mut response).map_err(failed)?,
        })
    }

    /// Answers a challenge with the value for `Authorization`.
    fn log_in(&self, challenge: &str) -> Result<String, Problem> {
        let credential = match docker_credential::get_credential(if self.host == "docker.io" {
            "https://index.docker.io/v1/"
        } else {
            &self.host
        }) {
            Err(CredentialRetrievalError::HelperFailure { stdout, .. }) if stdout.contains("credentials not found") => {
                None
            }
            Err(
                CredentialRetrievalError::HelperFailure { .. }
                | CredentialRetrievalError::HelperCommunicationError
                | CredentialRetrievalError::MalformedHelperResponse,
            ) => {
                return Err(self
                    .problem("needs a login, and Docker's credential helper failed".into())
                    .hint("is the helper on PATH, and is it logged in?"));
            }
            found => found.ok(),
        };
        let basic = match &credential {
            Some(DockerCredential::UsernamePassword(user, password)) => Some(format!(
                "Basic {}",
                base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"))
            )),
            _ => None,
        };
        let parameter = |name: &str| Some(challenge.split_once(&format!("{name}=\""))?.1.split_once('"')?.0);
        let Some(realm) = parameter("realm").filter(|_| challenge.to_lowercase().starts_with("bearer")) else {
            return basic.ok_or_else(|| self.problem("needs a login".into()).hint(self.how_to_log_in()));
        };
        let encode = |text: &str| {
            text.bytes()
                .map(|byte| {
                    if byte.is_ascii_alphanumeric() || b"-._".contains(&byte) {
                        char::from(byte).into()
                    } else {
                        format!("%{byte:02X}")
                    }
                })
                .collect::<String>()
        };
        let own_scope = format!("repository:{}:pull,push", self.repository);
        let query = format!(
            "service={}&scope={}",
            encode(parameter("service").unwrap_or_default()),
            encode(parameter("scope").unwrap_or(&own_scope))
        );
        let reply = if let Some(DockerCredential::IdentityToken(token)) = &credential {
            let form = format!("{query}&grant_type=refresh_token&client_id=beget&refresh_token={}", encode(token));
            self.exchange(
                Method::POST,
                realm,
                [("content-type", "application/x-www-form-urlencoded")],
                form.as_bytes(),
            )?
        } else {
            self.exchange(
                Method::GET,
                &format!("{realm}{}{query}", if realm.contains('?') { '&' } else { '?' }),
                basic.as_deref().map(|basic| ("authorization", basic)),
                &[],
            )?
        };
        let answer = from_json(&reply.body).unwrap_or_default();
        let token = answer["token"].as_str().or(answer["access_token"].as_str()).filter(|_| reply.status == 200);
        token.map(|token| format!("Bearer {token}")).ok_or_else(|| {
            self.problem(format!("refused the login with status {}", reply.status)).hint(self.how_to_log_in())
        })
    }

    fn refusal(&self, reply: &Reply) -> Problem {
        // Only the codes are shown, as a message could echo the request.
        let errors = from_json(&reply.body).unwrap_or_default();
        let codes: String =
            errors["errors"].items().iter().map(|error| format!(" {}", shorten(error["code"].text(), 40))).collect();
        let problem = self.problem(format!("answered {}{codes}", reply.status));
        if matches!(reply.status, 401 | 403) { problem.hint(self.how_to_log_in()) } else { problem }
    }

    fn how_to_log_in(&self) -> String {
        format!("run `docker login {}` as someone who may push to `{}`", self.host, self.repository)
    }

    fn problem(&self, what: String) -> Problem {
        Problem::error("publish", format!("the registry {} {what}", self.host))
    }
}
