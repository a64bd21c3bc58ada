//! Which proxy a request goes through, by the variables that curl and Go read.

use hyper_util::client::proxy::matcher::Matcher;
use ureq::http::Uri;
use url::Url;

/// The proxy's URL, if there is one for `url`. `variable` looks one up in the environment.
pub fn choose(url: &Url, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let for_scheme = match url.scheme() {
        "https" => "https_proxy",
        _ => "http_proxy",
    };
    let proxy = setting(for_scheme, &variable).or_else(|| setting("all_proxy", &variable))?;
    let no_proxy = setting("no_proxy", &variable).unwrap_or_default();
    if is_exempt(url, &no_proxy) {
        return None;
    }
    Some(proxy)
}

/// The variable in upper case, or else in lower case. An empty one counts as unset.
fn setting(name: &str, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    [name.to_uppercase(), name.to_owned()]
        .iter()
        .filter_map(|spelling| variable(spelling))
        .find(|value| !value.is_empty())
}

fn is_exempt(url: &Url, no_proxy: &str) -> bool {
    // The matcher knows hosts, domains and ranges. Go also takes `*.example.com` and `example.com:5000`.
    let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
    let mut hosts = Vec::new();
    for entry in no_proxy.split(',').map(str::trim) {
        let host = entry.strip_suffix(&port).unwrap_or(entry);
        if host == "*" {
            return true;
        }
        if host.starts_with("*.") {
            hosts.push(&host[1..]);
        } else {
            hosts.push(host);
        }
    }
    // It cannot be asked about `no_proxy` alone, so it gets a proxy that is never used.
    let matcher = Matcher::builder()
        .all("http://proxy")
        .no(hosts.join(","))
        .build();
    let uri: Uri = url.as_str().parse().unwrap_or_default();
    matcher.intercept(&uri).is_none()
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn the_scheme_chooses_the_variable_and_no_proxy_covers_subdomains() {
        let cases = [
            (
                "https://a.corp.test",
                "HTTP_PROXY=plain HTTPS_PROXY=secure",
                Some("secure"),
            ),
            (
                "http://a.corp.test",
                "HTTP_PROXY=plain HTTPS_PROXY=secure",
                Some("plain"),
            ),
            ("https://a.corp.test", "HTTP_PROXY=plain", None),
            (
                "https://a.corp.test",
                "ALL_PROXY=all https_proxy=secure HTTPS_PROXY=",
                Some("secure"),
            ),
            ("https://a.corp.test", "ALL_PROXY=all", Some("all")),
            (
                "https://a.corp.test",
                "ALL_PROXY=all NO_PROXY=corp.test",
                None,
            ),
            (
                "https://A.Corp.test",
                "ALL_PROXY=all no_proxy=other.test,.corp.test",
                None,
            ),
            (
                "https://a.corp.test",
                "ALL_PROXY=all NO_PROXY=*.corp.test",
                None,
            ),
            (
                "https://a.notcorp.test",
                "ALL_PROXY=all NO_PROXY=corp.test",
                Some("all"),
            ),
            (
                "https://corp.test:5000",
                "ALL_PROXY=all NO_PROXY=corp.test:5000",
                None,
            ),
            (
                "https://corp.test",
                "ALL_PROXY=all NO_PROXY=corp.test:5000",
                Some("all"),
            ),
            (
                "https://192.0.2.7",
                "ALL_PROXY=all NO_PROXY=192.0.2.0/24",
                None,
            ),
            ("https://192.0.2.7", "ALL_PROXY=all NO_PROXY=*", None),
        ];
        for (url, variables, expected) in cases {
            let environment: HashMap<&str, &str> = variables
                .split(' ')
                .filter_map(|assignment| assignment.split_once('='))
                .collect();
            let variable = |name: &str| environment.get(name).map(|value| value.to_string());
            assert_eq!(
                choose(&url.parse().unwrap(), variable).as_deref(),
                expected,
                "{url} {variables}"
            );
        }
    }
}
