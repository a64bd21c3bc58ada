//! Requests to one repository of a registry: logs in when asked to, and follows redirects without the credential.

use ureq::http::Method;
use url::Url;

use super::client::{Client, Header, Purpose, RegistryReply, RegistryRequest};
use super::login::{self, Permission, TokenScope};
use super::retry;
use crate::problem::Problem;
use crate::text::shorten;
use crate::value::from_json;

pub const MOST_REDIRECTS: usize = 5;

pub struct Session {
    client: Client,
    scope: TokenScope,
    /// The registry's `/v2/`, once it is known which scheme it speaks.
    api: Option<Url>,
    /// The last one that the registry accepted.
    authorization: Option<Header>,
}

impl Session {
    pub fn new(client: Client, repository: &str, access: Permission) -> Session {
        Session {
            client,
            scope: TokenScope {
                repository: repository.into(),
                access,
            },
            api: None,
            authorization: None,
        }
    }

    /// The URL of a path below the repository.
    pub fn url(&mut self, path: &str) -> Result<Url, Problem> {
        let api = self.api()?;
        let below_api = format!("{}/{path}", self.scope.repository);
        self.client.resolve(&api, &below_api)
    }

    /// Where a reply's `Location` leads.
    pub fn location(&self, reply: &RegistryReply) -> Result<Url, Problem> {
        self.client.resolve(&reply.url, &reply.location)
    }

    /// Where the next page of a list is, if there is one.
    pub fn next_page(&self, reply: &RegistryReply) -> Result<Option<Url>, Problem> {
        let mut links = reply
            .link
            .split('<')
            .filter_map(|link| link.split_once('>'));
        match links.find(|(_, parameters)| parameters.contains("next")) {
            Some((target, _)) => self.client.resolve(&reply.url, target).map(Some),
            None => Ok(None),
        }
    }

    /// Fails unless the last reply has one of the `expected` statuses.
    pub fn send(
        &mut self,
        mut request: RegistryRequest,
        expected: &[u16],
    ) -> Result<RegistryReply, Problem> {
        let registry = self.api()?.origin();
        let mut authorization = self.authorization.clone();
        let mut has_logged_in = false;
        for _ in 0..=MOST_REDIRECTS {
            // A redirect often leads to a storage service, which must not see the credential.
            let is_for_registry = request.url.origin() == registry;
            let mut outgoing = request.clone();
            if is_for_registry && let Some(authorization) = &authorization {
                outgoing.headers.push(authorization.clone());
            }
            let reply = self.client.send(&outgoing)?;

            if reply.status == 401 && is_for_registry && !has_logged_in {
                authorization = Some(login::log_in(&self.client, &self.scope, &reply)?);
                has_logged_in = true;
            } else if is_redirect(reply.status, &request.method) {
                request.url = self.location(&reply)?;
            } else if expected.contains(&reply.status) {
                self.authorization = authorization;
                return Ok(reply);
            } else {
                return Err(self.refusal(&reply));
            }
        }
        Err(self.client.problem("redirects too often"))
    }

    fn api(&mut self) -> Result<Url, Problem> {
        if let Some(api) = &self.api {
            return Ok(api.clone());
        }
        let api = self.client.find_api()?;
        self.api = Some(api.clone());
        Ok(api)
    }

    fn refusal(&self, reply: &RegistryReply) -> Problem {
        let mut what = format!("answered {}", reply.status);
        // Only the codes are shown, as a message could echo the request.
        let body = from_json(&reply.body).unwrap_or_default();
        for error in body["errors"].items() {
            what.push(' ');
            what.push_str(&shorten(error["code"].text(), 40));
        }
        let problem = self.client.problem(&what);
        if retry::is_transient_status(reply.status) {
            return problem.hint("it is busy or out of order; try again later");
        }
        if !matches!(reply.status, 401 | 403) {
            return problem;
        }
        let problem = problem.hint(login::hint(&self.client, &self.scope));
        if self.client.purpose != Purpose::Publish
            || self.authorization.is_some()
            || reply.challenge.starts_with("Basic")
        {
            return problem;
        }
        // To take the refusal for "nothing is there" would lose the risks and the frozen children.
        problem.with_note(
            "some registries answer so for a repository or a tag that does not exist yet",
        )
    }
}

/// Whether to send the same request elsewhere. Only 307 and 308 promise that the method and the body still apply.
pub fn is_redirect(status: u16, method: &Method) -> bool {
    match status {
        301..=303 => method == Method::GET,
        307 | 308 => true,
        _ => false,
    }
}
