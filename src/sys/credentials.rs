//! The logins that the user has given Helm, or put in `.netrc`.

use std::fs::{self, File};
use std::path::PathBuf;

use docker_credential::DockerCredential;
use url::Url;

use super::http;
use crate::yaml;

#[derive(Clone, Debug, PartialEq)]
pub struct Login {
    pub user: String,
    pub password: String,
}

/// For Helm repositories.
pub struct Logins {
    repositories: Vec<Repository>,
    netrc: String,
}

/// One that `helm repo add` was given a login for.
struct Repository {
    url: Url,
    login: Login,
}

impl Logins {
    /// A file that cannot be read has none, as most repositories need none.
    pub fn read() -> Logins {
        let helms = helm_file("HELM_REPOSITORY_CONFIG", "repositories.yaml")
            .and_then(|path| fs::read(path).ok());
        let netrc = variable("NETRC").or_else(|| Some(variable("HOME")?.join(".netrc")));
        Logins {
            repositories: parse_repositories(&helms.unwrap_or_default()),
            netrc: netrc
                .and_then(|path| fs::read_to_string(path).ok())
                .unwrap_or_default(),
        }
    }

    /// The login in the URL itself, or that of the nearest repository above it, or that of its host.
    pub fn find(&self, url: &Url) -> Option<Login> {
        if !url.username().is_empty() {
            return Some(Login {
                user: unescape(url.username()),
                password: unescape(url.password().unwrap_or_default()),
            });
        }
        let above = self
            .repositories
            .iter()
            .filter(|one| is_below(url, &one.url));
        if let Some(nearest) = above.max_by_key(|one| one.url.path().len()) {
            return Some(nearest.login.clone());
        }
        // An entry names no scheme, and an input must not be able to have it sent in the clear.
        if url.scheme() != "https" && !http::is_loopback(url) {
            return None;
        }
        find_in_netrc(&self.netrc, url.host_str()?)
    }
}

/// What `helm registry login` has kept.
pub fn of_helm_for_registry(server: &str) -> Option<DockerCredential> {
    let file = File::open(helm_file("HELM_REGISTRY_CONFIG", "registry/config.json")?).ok()?;
    docker_credential::get_credential_from_reader(file, server).ok()
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn helm_file(own_variable: &str, name: &str) -> Option<PathBuf> {
    if let Some(path) = variable(own_variable) {
        return Some(path);
    }
    let folder = if let Some(folder) = variable("HELM_CONFIG_HOME") {
        folder
    } else if let Some(folder) = variable("XDG_CONFIG_HOME") {
        folder.join("helm")
    } else if cfg!(target_os = "macos") {
        variable("HOME")?.join("Library/Preferences/helm")
    } else {
        variable("HOME")?.join(".config/helm")
    };
    Some(folder.join(name))
}

fn parse_repositories(bytes: &[u8]) -> Vec<Repository> {
    let Ok(document) = yaml::read_one("repositories.yaml", bytes) else {
        return Vec::new();
    };
    let mut repositories = Vec::new();
    for entry in document.value["repositories"].items() {
        let login = Login {
            user: entry["username"].text().into(),
            password: entry["password"].text().into(),
        };
        if let Ok(url) = Url::parse(entry["url"].text())
            && !login.password.is_empty()
        {
            repositories.push(Repository { url, login });
        }
    }
    repositories
}

fn is_below(url: &Url, folder: &Url) -> bool {
    let rest = url.path().strip_prefix(folder.path().trim_end_matches('/'));
    url.origin() == folder.origin()
        && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The entry `default` is not taken, as it would go to whatever host an input names.
fn find_in_netrc(netrc: &str, host: &str) -> Option<Login> {
    let lines = netrc
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let mut words = lines.flat_map(str::split_whitespace);
    let mut is_wanted = false;
    let mut user = None;
    let mut password = None;
    while let Some(word) = words.next() {
        match word {
            "machine" | "default" if is_wanted => break,
            "machine" => is_wanted = words.next()?.eq_ignore_ascii_case(host),
            "login" => user = words.next().filter(|_| is_wanted),
            "password" => password = words.next().filter(|_| is_wanted),
            _ => {}
        }
    }
    Some(Login {
        user: user?.trim_matches('"').into(),
        password: password?.trim_matches('"').into(),
    })
}

fn unescape(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_only_for_its_host() {
        let helms = "repositories:
- {url: 'https://a.test/', username: all, password: x}
- {url: 'https://a.test/team', username: team, password: x}
- {url: 'https://a.test/team/open', username: '', password: ''}";
        let logins = Logins {
            repositories: parse_repositories(helms.as_bytes()),
            netrc: "# machine c.test\nmachine b.test login net\n  password x\ndefault login any password x".into(),
        };
        let cases = [
            ("https://a.test/index.yaml", Some("all")),
            ("https://a.test/team/index.yaml", Some("team")),
            ("https://a.test/teams/index.yaml", Some("all")),
            ("https://c%40i:x@a.test/", Some("c@i")),
            ("https://b.test/", Some("net")),
            ("http://a.test/", None),
            ("https://a.test:8443/", None),
            ("http://b.test/", None),
            ("https://c.test/", None),
        ];
        for (url, expected) in cases {
            let login = logins.find(&Url::parse(url).unwrap());
            assert_eq!(login.map(|login| login.user).as_deref(), expected, "{url}");
        }
    }
}
