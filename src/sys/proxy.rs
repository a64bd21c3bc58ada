//! Which proxy a request goes through, by the variables that curl and Go read.

use hyper_util::client::proxy::matcher::Matcher;
use ureq::http::Uri;

/// The proxy's URL, if there is one for `url`. `variable` looks one up in the environment.
pub fn choose(url: &Uri, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let setting = |name: &str| {
        let spellings = [name.to_uppercase(), name.to_owned()];
        spellings
            .iter()
            .filter_map(|name| variable(name))
            .find(|value| !value.is_empty())
    };
    let is_secure = url.scheme_str() == Some("https");
    let proxy = setting(if is_secure {
        "https_proxy"
    } else {
        "http_proxy"
    })
    .or_else(|| setting("all_proxy"))?;
    let port = format!(
        ":{}",
        url.port_u16().unwrap_or(if is_secure { 443 } else { 80 })
    );
    let no_proxy = setting("no_proxy").unwrap_or_default();
    // The matcher knows hosts, domains and ranges. Go also takes `*.example.com` and `example.com:5000`.
    let mut exempt = Vec::new();
    for entry in no_proxy.split(',').map(str::trim) {
        let entry = entry.strip_suffix(&port).unwrap_or(entry);
        exempt.push(if entry.starts_with("*.") {
            &entry[1..]
        } else {
            entry
        });
    }
    if exempt.contains(&"*") {
        return None;
    }
    let matcher = Matcher::builder()
        .all("http://proxy")
        .no(exempt.join(","))
        .build();
    matcher.intercept(url).map(|_| proxy)
}

#[cfg(test)]
mod tests {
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
            let variable = |name: &str| {
                variables
                    .split(' ')
                    .find_map(|one| Some(one.strip_prefix(name)?.strip_prefix('=')?.into()))
            };
            assert_eq!(
                choose(&url.parse().unwrap(), variable).as_deref(),
                expected,
                "{url} {variables}"
            );
        }
    }
}
