//! The HTTP client that webhooks and registries share.

use std::time::Duration;

use ureq::http::Response;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, TcpConnector};
use url::{Host, Url};

use super::proxy;
use super::reset::ResetConnector;
use super::tls::TlsConnector;
use crate::text::{reason, without_credentials};
use crate::tree::MAX_BYTES;

/// A firewall that drops packets would otherwise hold up a download for minutes.
const LONGEST_CONNECT: Duration = Duration::from_secs(30);

/// For requests to the host of `url`. It follows no redirect, and sends nothing for loopback through a proxy.
pub fn agent(url: &str, timeout: Duration) -> ureq::Agent {
    let connector =
        ().chain(ConnectProxyConnector::default())
            .chain(TcpConnector::default())
            .chain(TlsConnector);
    let config = config(timeout, proxy_for(url));
    ureq::Agent::with_parts(config, connector, DefaultResolver::default())
}

/// For a server that beget has started, and may start again at once.
pub fn agent_that_resets(timeout: Duration) -> ureq::Agent {
    let connector = ResetConnector.chain(TlsConnector);
    ureq::Agent::with_parts(config(timeout, None), connector, DefaultResolver::default())
}

fn config(timeout: Duration, proxy: Option<ureq::Proxy>) -> ureq::config::Config {
    ureq::Agent::config_builder()
        .timeout_global(Some(timeout))
        .timeout_connect((timeout > LONGEST_CONNECT).then_some(LONGEST_CONNECT))
        .http_status_as_error(false)
        .max_redirects(0)
        .max_redirects_will_error(false)
        // Simple servers close a connection without saying so, or serve only one at a time.
        .max_idle_connections(0)
        .user_agent(concat!("beget/", env!("CARGO_PKG_VERSION")))
        .proxy(proxy)
        .build()
}

fn proxy_for(url: &str) -> Option<ureq::Proxy> {
    let url = Url::parse(url).ok()?;
    if is_loopback(&url) {
        return None;
    }
    let proxy = proxy::choose(&url, |name| std::env::var(name).ok())?;
    ureq::Proxy::new(&proxy).ok()
}

/// A URL's `host:port`. A text that is not a URL stands for itself, and nothing can be connected to there.
pub fn address(url: &str) -> String {
    match Url::parse(url) {
        Ok(url) => host_and_port(&url),
        Err(_) => without_credentials(url),
    }
}

pub fn host_and_port(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default().unwrap_or_default();
    format!("{host}:{port}")
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Reads a response's body, within the limit for a file.
pub fn body(response: &mut Response<ureq::Body>) -> Result<Vec<u8>, ureq::Error> {
    response
        .body_mut()
        .with_config()
        .limit(MAX_BYTES as u64)
        .read_to_vec()
}

pub fn describe(error: &ureq::Error) -> String {
    match error {
        ureq::Error::Io(error) => reason(error),
        other => without_credentials(&other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_has_an_address_that_may_be_loopback() {
        let cases = [
            ("http://localhost/sync", "localhost:80", true),
            ("https://ci:hunter2@127.0.0.2", "127.0.0.2:443", true),
            ("http://[::1]:8080?a=b", "[::1]:8080", true),
            ("http://localhost.r.test", "localhost.r.test:80", false),
            ("http://localhost@r.test:5000", "r.test:5000", false),
        ];
        for (url, expected, expects_loopback) in cases {
            assert_eq!(address(url), expected, "{url}");
            assert_eq!(
                is_loopback(&Url::parse(url).unwrap()),
                expects_loopback,
                "{url}"
            );
        }
    }
}
