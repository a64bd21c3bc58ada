//! The HTTP client that webhooks and registries share.

use std::net::IpAddr;
use std::time::Duration;

use ureq::http::{Response, Uri};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, TcpConnector};

use super::proxy;
use super::tls::TlsConnector;
use crate::tree::MAX_BYTES;

/// For requests to the host of `url`. It follows no redirect, and sends nothing for loopback through a proxy.
pub fn agent(url: &str, timeout: Duration) -> ureq::Agent {
    let proxy = proxy::choose(&url.parse().unwrap_or_default(), |name| {
        std::env::var(name).ok()
    });
    let proxy = proxy
        .filter(|_| !is_loopback(&address(url)))
        .and_then(|proxy| ureq::Proxy::new(&proxy).ok());
    let config = ureq::Agent::config_builder()
        .timeout_global(Some(timeout))
        .http_status_as_error(false)
        .max_redirects(0)
        .max_redirects_will_error(false)
        // Simple servers close a connection without saying so, or serve only one at a time.
        .max_idle_connections(0)
        .user_agent(concat!("beget/", env!("CARGO_PKG_VERSION")))
        .proxy(proxy);
    let connector =
        ().chain(ConnectProxyConnector::default())
            .chain(TcpConnector::default())
            .chain(TlsConnector);
    ureq::Agent::with_parts(config.build(), connector, DefaultResolver::default())
}

/// A URL's `host:port`.
pub fn address(url: &str) -> String {
    let uri: Uri = url.parse().unwrap_or_default();
    format!(
        "{}:{}",
        uri.host().unwrap_or_default(),
        uri.port_u16()
            .unwrap_or(if url.starts_with("https:") { 443 } else { 80 })
    )
}

/// Takes `host:port`.
pub fn is_loopback(address: &str) -> bool {
    let host = address
        .rsplit_once(':')
        .map_or(address, |(host, _)| host)
        .trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse::<IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}

pub fn body(response: &mut Response<ureq::Body>) -> Result<Vec<u8>, ureq::Error> {
    response
        .body_mut()
        .with_config()
        .limit(MAX_BYTES as u64)
        .read_to_vec()
}

pub fn describe(error: &ureq::Error) -> String {
    if let ureq::Error::Io(error) = error {
        crate::text::reason(error)
    } else {
        crate::text::without_credentials(&error.to_string())
    }
}
