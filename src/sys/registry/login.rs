//! Answers a registry's challenge with Docker's or Helm's credentials, or with a token that they are exchanged for.

use docker_credential::{CredentialRetrievalError, DockerCredential};
use ureq::http::Method;
use url::{Url, form_urlencoded};

use super::client::{Client, Header, Purpose, RegistryReply, RegistryRequest};
use crate::problem::Problem;
use crate::sys::credentials;
use crate::value::from_json;

/// What a session is for. Its token asks for all of that from the start, as Quay answers 401 for a repository that does
/// not exist, and creates one only when a token to push is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    Pull,
    Push,
}

/// What to log in for.
pub struct TokenScope {
    pub repository: String,
    pub access: Permission,
}

/// `Bearer realm="https://auth.example.com/token",service="example.com",scope="repository:a:pull"`.
struct BearerChallenge<'a> {
    /// The URL that gives tokens.
    realm: &'a str,
    service: &'a str,
    scope: Option<&'a str>,
}

/// The `Authorization` header that answers the registry's 401.
pub fn log_in(
    client: &Client,
    scope: &TokenScope,
    unauthorized: &RegistryReply,
) -> Result<Header, Problem> {
    let credential = find_credential(client)?;
    let Some(challenge) = BearerChallenge::parse(&unauthorized.challenge) else {
        return basic_authorization(credential.as_ref())
            .ok_or_else(|| client.problem("needs a login").hint(hint(client, scope)));
    };
    let realm = client.resolve(&unauthorized.url, challenge.realm)?;
    let scopes = scopes_to_ask_for(scope, &challenge);
    let reply = if let Some(DockerCredential::IdentityToken(token)) = &credential {
        let form = refresh_form(challenge.service, &scopes, token);
        client.send(&RegistryRequest {
            method: Method::POST,
            url: realm,
            headers: vec![Header::content_type("application/x-www-form-urlencoded")],
            body: form.as_bytes(),
        })?
    } else {
        // Without a credential, the token is an anonymous one.
        client.send(&RegistryRequest {
            method: Method::GET,
            url: token_url(realm, challenge.service, &scopes),
            headers: Vec::from_iter(basic_authorization(credential.as_ref())),
            body: &[],
        })?
    };
    match token_in(&reply) {
        Some(token) => Ok(Header::authorization(format!("Bearer {token}"))),
        None => Err(client
            .problem(&format!("refused the login with status {}", reply.status))
            .hint(hint(client, scope))),
    }
}

/// Says how to log in.
pub fn hint(client: &Client, scope: &TokenScope) -> String {
    let action = match scope.access {
        Permission::Pull => "pull from",
        Permission::Push => "push to",
    };
    format!(
        "run `docker login {}` as someone who may {action} `{}`",
        client.host, scope.repository
    )
}

impl BearerChallenge<'_> {
    fn parse(header: &str) -> Option<BearerChallenge<'_>> {
        if !header.to_lowercase().starts_with("bearer") {
            return None;
        }
        Some(BearerChallenge {
            realm: quoted_parameter(header, "realm")?,
            service: quoted_parameter(header, "service").unwrap_or_default(),
            scope: quoted_parameter(header, "scope"),
        })
    }
}

fn quoted_parameter<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = header.split_once(&format!("{name}=\""))?;
    let (value, _) = rest.split_once('"')?;
    Some(value)
}

fn find_credential(client: &Client) -> Result<Option<DockerCredential>, Problem> {
    // `docker login` keeps Docker Hub's credential under this name.
    let server = match client.host.as_str() {
        "docker.io" => "https://index.docker.io/v1/",
        host => host,
    };
    let is_fetching = client.purpose != Purpose::Publish;
    if is_fetching && let Some(credential) = credentials::of_helm_for_registry(server) {
        return Ok(Some(credential));
    }
    match docker_credential::get_credential(server) {
        Ok(credential) => Ok(Some(credential)),
        // Most sources are public, and need no helper.
        Err(_) if is_fetching => Ok(None),
        Err(error) if is_helper_broken(&error) => Err(client
            .problem("needs a login, and Docker's credential helper failed")
            .hint("is the helper on PATH, and is it logged in?")),
        Err(_) => Ok(None),
    }
}

/// A helper that merely has no credential for a server exits with 1 too. In the helpers' protocol, only the words that
/// it prints tell the two apart.
fn is_helper_broken(error: &CredentialRetrievalError) -> bool {
    match error {
        CredentialRetrievalError::HelperFailure { stdout, .. } => {
            !stdout.contains("credentials not found")
        }
        CredentialRetrievalError::HelperCommunicationError
        | CredentialRetrievalError::MalformedHelperResponse => true,
        _ => false,
    }
}

fn basic_authorization(credential: Option<&DockerCredential>) -> Option<Header> {
    let Some(DockerCredential::UsernamePassword(user, password)) = credential else {
        return None;
    };
    Some(Header::basic_authorization(user, password))
}

fn scopes_to_ask_for(scope: &TokenScope, challenge: &BearerChallenge) -> Vec<String> {
    let resource = format!("repository:{}:", scope.repository);
    let actions = match scope.access {
        Permission::Pull => "pull",
        Permission::Push => "pull,push",
    };
    let mut scopes = vec![format!("{resource}{actions}")];
    // A registry may know the repository by another name than the one in the URL.
    if let Some(demanded) = challenge.scope
        && !demanded.starts_with(&resource)
    {
        scopes.push(demanded.into());
    }
    scopes
}

/// Docker's token protocol repeats `scope` in the query.
fn token_url(mut realm: Url, service: &str, scopes: &[String]) -> Url {
    realm.query_pairs_mut().append_pair("service", service);
    for scope in scopes {
        realm.query_pairs_mut().append_pair("scope", scope);
    }
    realm
}

/// An identity token is OAuth 2's refresh token, and OAuth 2 has one `scope` with spaces in it.
fn refresh_form(service: &str, scopes: &[String], identity_token: &str) -> String {
    form_urlencoded::Serializer::new(String::new())
        .append_pair("service", service)
        .append_pair("scope", &scopes.join(" "))
        .append_pair("grant_type", "refresh_token")
        .append_pair("client_id", "beget")
        .append_pair("refresh_token", identity_token)
        .finish()
}

/// Docker's protocol calls it `token`, and OAuth 2 `access_token`.
fn token_in(reply: &RegistryReply) -> Option<String> {
    if reply.status != 200 {
        return None;
    }
    let body = from_json(&reply.body).ok()?;
    let token = body["token"].as_str().or(body["access_token"].as_str())?;
    Some(token.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_says_where_to_ask_for_a_token() {
        let scope = TokenScope {
            repository: "a".into(),
            access: Permission::Push,
        };
        let cases = [
            (
                "the challenge asks for less than is needed",
                r#"Bearer realm="https://r.test/t",service="r.test",scope="repository:a:pull""#,
                Some("https://r.test/t?service=r.test&scope=repository%3Aa%3Apull%2Cpush"),
            ),
            (
                "the registry has another name for the repository",
                r#"bearer scope="repository:b:pull",realm="https://r.test/t""#,
                Some(
                    "https://r.test/t?service=&scope=repository%3Aa%3Apull%2Cpush&scope=repository%3Ab%3Apull",
                ),
            ),
            (
                "the realm has a query",
                r#"Bearer realm="https://r.test/t?v=2",service="a&b""#,
                Some("https://r.test/t?v=2&service=a%26b&scope=repository%3Aa%3Apull%2Cpush"),
            ),
            ("no tokens", r#"Basic realm="https://r.test/t""#, None),
        ];
        for (name, header, expected) in cases {
            let url = BearerChallenge::parse(header).map(|challenge| {
                let realm = Url::parse(challenge.realm).unwrap();
                token_url(
                    realm,
                    challenge.service,
                    &scopes_to_ask_for(&scope, &challenge),
                )
            });
            assert_eq!(url.as_ref().map(Url::as_str), expected, "{name}");
        }
    }

    #[test]
    fn an_identity_token_is_sent_as_a_refresh_token() {
        assert_eq!(
            refresh_form("r.test", &["a:pull".into(), "b:pull".into()], "x+y="),
            "service=r.test&scope=a%3Apull+b%3Apull&grant_type=refresh_token&client_id=beget&refresh_token=x%2By%3D"
        );
    }

    #[test]
    fn a_helper_that_has_no_credential_is_not_broken() {
        let cases = [
            ("credentials not found in native keychain\n", false),
            ("the keychain is locked\n", true),
        ];
        for (stdout, is_broken) in cases {
            let error = CredentialRetrievalError::HelperFailure {
                helper: "docker-credential-test".into(),
                stdout: stdout.into(),
                stderr: String::new(),
            };
            assert_eq!(is_helper_broken(&error), is_broken, "{stdout}");
        }
    }
}
