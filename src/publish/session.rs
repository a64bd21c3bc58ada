//! Requests to one repository of a registry, with Docker's credentials. No credential and no query is ever printed.

use std::time::{Duration, SystemTime};

use base64::Engine;
use docker_credential::{CredentialRetrievalError, DockerCredential};
use ureq::http::{Method, Request};

use super::retry;
use crate::problem::{Code, Problem};
use crate::sys::{http, tls};
use crate::text::shorten;
use crate::value::from_json;

const TIMEOUT: Duration = Duration::from_secs(300);
const MOST_REDIRECTS: usize = 5;

pub struct Session {
    /// As the user wrote it, and as Docker's configuration knows it.
    host: String,
    repository: String,
    access: Access,
    plain_http: bool,
    /// `https://host`, once it is known which scheme it speaks.
    origin: Option<String>,
    authorization: Option<String>,
}

/// What a session is for. Its token asks for all of that from the start, as Quay answers 401 for a repository that does
/// not exist, and creates one only when a token to push is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Pull,
    Push,
}

pub struct Reply {
    pub status: u16,
    pub location: String,
    pub body: Vec<u8>,
    challenge: String,
    retry_after: String,
}

impl Session {
    pub fn new(host: &str, repository: &str, access: Access, plain_http: bool) -> Session {
        Session {
            host: host.into(),
            repository: repository.into(),
            access,
            plain_http,
            origin: None,
            authorization: None,
        }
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
                format!(
                    "{}{location}",
                    base.splitn(4, '/').take(3).collect::<Vec<_>>().join("/")
                )
            }
            _ if location.starts_with("http://") || location.starts_with("https://") => {
                location.into()
            }
            _ => format!("{origin}/v2/{}/{location}", self.repository),
        };
        let (mut url, mut authorization, mut has_logged_in) =
            (absolute(&origin, path), self.authorization.clone(), false);
        for _ in 0..=MOST_REDIRECTS {
            // A redirect often leads to a storage service, which must not see the credential.
            let is_registry = http::address(&url) == http::address(&origin);
            let credential = authorization
                .as_deref()
                .filter(|_| is_registry)
                .map(|value| ("authorization", value));
            let reply = self.exchange(
                method.clone(),
                &url,
                [header].into_iter().chain(credential),
                body,
            )?;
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
        let host = if self.host == "docker.io" {
            "registry-1.docker.io"
        } else {
            &self.host
        };
        let (plain, secure) = (format!("http://{host}"), format!("https://{host}"));
        // A server that speaks TLS answers plain HTTP with 400, or not at all.
        let answers_plain = || {
            request(&Method::GET, &format!("{plain}/v2/"), &[], &[])
                .is_ok_and(|reply| reply.status != 400)
        };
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
        let headers: Vec<_> = headers.into_iter().collect();
        let mut tries = 0;
        loop {
            let outcome = request(&method, url, &headers, body);
            tries += 1;
            let pause = match &outcome {
                Ok(reply) if retry::is_passing_status(reply.status) => {
                    retry::pause(tries, &reply.retry_after, SystemTime::now())
                }
                Err(error) if retry::is_passing_error(error) => {
                    retry::pause(tries, "", SystemTime::now())
                }
                _ => None,
            };
            match pause {
                Some(pause) => std::thread::sleep(pause),
                None => return outcome.map_err(|error| self.unreachable(&error)),
            }
        }
    }

    fn unreachable(&self, error: &ureq::Error) -> Problem {
        let description = http::describe(error);
        let problem = self.problem(format!(
            "cannot be reached: {}",
            description.split('?').next().unwrap_or_default()
        ));
        match tls::failure(error) {
            Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer)) => {
                problem.hint("to trust its CA or its own certificate, name that file in SSL_CERT_FILE")
            }
            // What came back was not TLS at all.
            Some(rustls::Error::InvalidMessage(_)) => {
                problem.hint("for a registry without TLS, pass --plain-http; it sends your password in the clear")
            }
            _ => problem,
        }
    }

    /// Answers a challenge with the value for `Authorization`.
    fn log_in(&self, challenge: &str) -> Result<String, Problem> {
        let credential = match docker_credential::get_credential(if self.host == "docker.io" {
            "https://index.docker.io/v1/"
        } else {
            &self.host
        }) {
            Err(CredentialRetrievalError::HelperFailure { stdout, .. })
                if stdout.contains("credentials not found") =>
            {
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
        let parameter = |name: &str| {
            Some(
                challenge
                    .split_once(&format!("{name}=\""))?
                    .1
                    .split_once('"')?
                    .0,
            )
        };
        let Some(realm) =
            parameter("realm").filter(|_| challenge.to_lowercase().starts_with("bearer"))
        else {
            return basic.ok_or_else(|| {
                self.problem("needs a login".into())
                    .hint(self.how_to_log_in())
            });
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
        let resource = format!("repository:{}:", self.repository);
        let actions = if self.access == Access::Push {
            "pull,push"
        } else {
            "pull"
        };
        let mut scopes = vec![format!("{resource}{actions}")];
        // A registry may know the repository by another name than the one in the URL.
        scopes.extend(
            parameter("scope")
                .filter(|scope| !scope.starts_with(&resource))
                .map(String::from),
        );
        let service = encode(parameter("service").unwrap_or_default());
        let reply = if let Some(DockerCredential::IdentityToken(token)) = &credential {
            let (scope, token) = (encode(&scopes.join(" ")), encode(token));
            let form = format!(
                "service={service}&scope={scope}&grant_type=refresh_token&client_id=beget&refresh_token={token}"
            );
            self.exchange(
                Method::POST,
                realm,
                [("content-type", "application/x-www-form-urlencoded")],
                form.as_bytes(),
            )?
        } else {
            let query = scopes
                .iter()
                .fold(format!("service={service}"), |query, scope| {
                    query + "&scope=" + &encode(scope)
                });
            self.exchange(
                Method::GET,
                &format!(
                    "{realm}{}{query}",
                    if realm.contains('?') { '&' } else { '?' }
                ),
                basic.as_deref().map(|basic| ("authorization", basic)),
                &[],
            )?
        };
        let answer = from_json(&reply.body).unwrap_or_default();
        let token = answer["token"]
            .as_str()
            .or(answer["access_token"].as_str())
            .filter(|_| reply.status == 200);
        token.map(|token| format!("Bearer {token}")).ok_or_else(|| {
            self.problem(format!("refused the login with status {}", reply.status))
                .hint(self.how_to_log_in())
        })
    }

    fn refusal(&self, reply: &Reply) -> Problem {
        // Only the codes are shown, as a message could echo the request.
        let errors = from_json(&reply.body).unwrap_or_default();
        let codes: String = errors["errors"]
            .items()
            .iter()
            .map(|error| format!(" {}", shorten(error["code"].text(), 40)))
            .collect();
        let problem = self.problem(format!("answered {}{codes}", reply.status));
        match reply.status {
            // To take either for "nothing is there" would lose the risks and the frozen children.
            401 | 403 if self.authorization.is_none() && !reply.challenge.starts_with("Basic") => {
                problem.hint(self.how_to_log_in()).with_note(
                    "some registries answer so for a repository or a tag that does not exist yet",
                )
            }
            401 | 403 => problem.hint(self.how_to_log_in()),
            status if retry::is_passing_status(status) => {
                problem.hint("it is busy or out of order; try again later")
            }
            _ => problem,
        }
    }

    fn how_to_log_in(&self) -> String {
        let action = if self.access == Access::Push {
            "push to"
        } else {
            "pull from"
        };
        format!(
            "run `docker login {}` as someone who may {action} `{}`",
            self.host, self.repository
        )
    }

    fn problem(&self, what: String) -> Problem {
        Problem::new(Code::Publish, format!("the registry {} {what}", self.host))
    }
}

fn request(
    method: &Method,
    url: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> Result<Reply, ureq::Error> {
    let mut request = Request::builder().method(method).uri(url);
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let agent = http::agent(url, TIMEOUT);
    let mut response = if method == Method::GET {
        agent.run(request.body(())?)?
    } else {
        agent.run(request.body(body)?)?
    };
    let body = http::body(&mut response)?;
    let header = |name| {
        response
            .headers()
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
            .into()
    };
    Ok(Reply {
        status: response.status().as_u16(),
        location: header("location"),
        challenge: header("www-authenticate"),
        retry_after: header("retry-after"),
        body,
    })
}
