//! The URL of a source: which ones inputs may name, and what of one may be shown.

use url::Url;

use super::fault;
use crate::problem::Problem;

/// Without a login, a query, which may be a token, or a slash at its end. SSH's user is no secret, and stays.
pub fn public(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else {
        return url.into();
    };
    let (login, place) = rest.split_at(login_length(rest));
    let place = place.split(['?', '#']).next().unwrap_or_default();
    let place = place.trim_end_matches('/');
    if scheme == "ssh" && !login.is_empty() {
        let user = login.split([':', '@']).next().unwrap_or_default();
        return format!("ssh://{user}@{place}");
    }
    format!("{scheme}://{place}")
}

/// Of `user:password@`. A password may hold a slash that should have been escaped.
fn login_length(after_scheme: &str) -> usize {
    let authority = after_scheme.split('/').next().unwrap_or_default();
    if let Some(at) = authority.rfind('@') {
        return at + 1;
    }
    let has_host = Url::parse(&format!("https://{authority}")).is_ok();
    match after_scheme.rfind('@') {
        Some(at) if !has_host => at + 1,
        _ => 0,
    }
}

/// Refuses a URL that would read this machine's files, make Git run a program, or leave a mirror's folder.
pub fn check(url: &str, schemes: &[&str]) -> Result<(), Problem> {
    let shown = public(url);
    let scheme = url.split_once("://").map(|(scheme, _)| scheme);
    if !scheme.is_some_and(|scheme| schemes.contains(&scheme)) {
        let starts: Vec<String> = schemes
            .iter()
            .map(|scheme| format!("`{scheme}://`"))
            .collect();
        let problem = fault(format!(
            "`{shown}` does not start with {}",
            starts.join(" or ")
        ));
        if scheme == Some("file") || url.starts_with(['/', '.']) {
            return Err(problem.hint("only `mirrors` in beget.yaml can lead to a folder"));
        }
        return Err(problem);
    }
    let has_odd_character =
        url.contains(|character: char| character.is_control() || " \\".contains(character));
    let has_host = Url::parse(url).is_ok_and(|parsed| {
        let host = parsed.host_str().unwrap_or_default();
        !host.is_empty() && !host.starts_with(['-', '%']) && !parsed.username().starts_with('-')
    });
    if has_odd_character || !has_host || leads_upward(url) {
        return Err(fault(format!("`{shown}` is not a valid URL")));
    }
    Ok(())
}

/// Whether it has a `..`, however that is escaped.
pub fn leads_upward(url: &str) -> bool {
    let plain = url.to_lowercase().replace("%2e", ".").replace("%2f", "/");
    plain.split(['/', '?', '#']).any(|part| part == "..")
}

/// Words between slashes, which mean nothing else in a URL.
pub fn is_plain_path(path: &str) -> bool {
    let is_special = |character: char| character.is_control() || " \\?#%@:".contains(character);
    !path.contains(is_special) && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_secret_is_left_of_a_url() {
        let cases = [
            ("https://a.test/charts/", "https://a.test/charts"),
            ("https://ci:hunter2@a.test/x", "https://a.test/x"),
            ("https://token@a.test", "https://a.test"),
            ("https://ci:hun/ter2@a.test/x", "https://a.test/x"),
            ("https://a.test/x?sig=hunter2", "https://a.test/x"),
            ("https://a.test/@team/x", "https://a.test/@team/x"),
            ("ssh://git@a.test/x.git", "ssh://git@a.test/x.git"),
            ("ssh://git:hunter2@a.test/x", "ssh://git@a.test/x"),
        ];
        for (url, expected) in cases {
            assert_eq!(public(url), expected, "{url}");
        }
    }

    #[test]
    fn an_input_names_only_a_server() {
        let cases = [
            ("https://a.test/x.git", true),
            ("ssh://git@a.test:2222/x", true),
            ("ext::true", false),
            ("--upload-pack=true", false),
            ("ssh://-oProxyCommand=true/x", false),
            ("ssh://-o@a.test/x", false),
            ("file:///srv/x", false),
            ("/srv/x", false),
            ("https://a.test/x/../y", false),
            ("https://a.test/x/%2E%2e%2fy", false),
            ("https://a.test/x\ny", false),
            ("https://", false),
        ];
        for (url, is_allowed) in cases {
            assert_eq!(check(url, &["https", "ssh"]).is_ok(), is_allowed, "{url}");
        }
    }
}
