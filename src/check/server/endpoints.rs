//! Endpoints, and EndpointSlice, which takes its place.

use std::collections::HashSet;
use std::net::IpAddr;

use super::field::{field_of_each, is_given};
use super::field_checks::FieldChecks;
use super::update::{RECREATE_HINT, Update};
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const MOST_ENDPOINTS: usize = 1000;
const MOST_ADDRESSES: usize = 100;
const MOST_PORTS: usize = 20_000;
const MOST_HINTS: usize = 8;
const PROTOCOLS: &[&str] = &["SCTP", "TCP", "UDP"];

const ANY_IP: Syntax = Syntax {
    test: |text| reachable_ip(text).is_some(),
    described: "an IP address that is not loopback or link-local",
};
const IP_V4: Syntax = Syntax {
    test: |text| reachable_ip(text).is_some_and(|ip| ip.is_ipv4()),
    described: "an IPv4 address that is not loopback or link-local",
};
const IP_V6: Syntax = Syntax {
    test: |text| reachable_ip(text).is_some_and(|ip| ip.is_ipv6() && ip.to_string() == text),
    described: "an IPv6 address in its shortest lower-case form, that is not loopback or link-local",
};
const DOMAIN: Syntax = Syntax {
    test: |text| {
        let name = text.strip_suffix('.').unwrap_or(text);
        name.len() <= 253 && name.contains('.') && name.split('.').all(syntax::is_dns_label)
    },
    described: "a lower-case domain of at least two parts",
};

pub fn check_endpoints<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    findings.no_empty_items(&object["subsets"]);
    for subset in object["subsets"].items() {
        if !is_given(&subset["notReadyAddresses"]) {
            findings.require_because(subset, "addresses", "without `notReadyAddresses`");
        }
        for key in ["addresses", "notReadyAddresses"] {
            findings.no_empty_items(&subset[key]);
            for address in subset[key].items() {
                findings.check_syntax_unless_empty(Code::Address, &address["ip"], ANY_IP);
                let hostname = &address["hostname"];
                findings.check_syntax_unless_empty(Code::Name, hostname, syntax::DNS_LABEL);
                findings.check_syntax(Code::Name, &address["nodeName"], syntax::DNS_SUBDOMAIN);
            }
        }
        findings.no_empty_items(&subset["ports"]);
        let ports = subset["ports"].items();
        for port in ports {
            if ports.len() > 1 {
                findings.require_because(port, "name", "when there are several ports");
            }
            findings.check_port(&port["port"]);
            check_port_names(port, findings);
        }
    }
}

pub fn check_slice<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    findings.at_most_items(&object["endpoints"], MOST_ENDPOINTS);
    findings.no_empty_items(&object["endpoints"]);
    for endpoint in object["endpoints"].items() {
        check_addresses(endpoint, &object["addressType"], findings);
        findings.check_syntax(Code::Name, &endpoint["hostname"], syntax::DNS_LABEL);
        findings.check_syntax(Code::Name, &endpoint["nodeName"], syntax::DNS_SUBDOMAIN);
        let hints = &endpoint["hints"];
        check_hints(&hints["forZones"], syntax::LABEL_VALUE, findings);
        check_hints(&hints["forNodes"], syntax::DNS_SUBDOMAIN, findings);
    }

    findings.at_most_items(&object["ports"], MOST_PORTS);
    let mut names = HashSet::new();
    for port in object["ports"].items() {
        if !names.insert(port["name"].text()) {
            let complaint = "must differ from those of the other ports";
            findings.field(Code::Duplicate, port, "name", complaint);
        }
        findings.one_of(&port["protocol"], PROTOCOLS);
        check_port_names(port, findings);
    }
}

pub fn check_slice_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    update.forbid_changes(&["addressType"], RECREATE_HINT, findings);
}

fn check_addresses<'v>(endpoint: &'v Value, address_type: &Value, findings: &mut Findings<'v>) {
    let addresses = &endpoint["addresses"];
    findings.require(endpoint, &["addresses"]);
    findings.at_most_items(addresses, MOST_ADDRESSES);
    let syntax = match address_type.text() {
        "IPv4" => IP_V4,
        "IPv6" => IP_V6,
        "FQDN" => DOMAIN,
        _ => return,
    };
    findings.check_syntax_of_items(Code::Address, addresses, syntax);
}

fn check_hints<'v>(hints: &'v Value, syntax: Syntax, findings: &mut Findings<'v>) {
    findings.at_most_items(hints, MOST_HINTS);
    findings.unique(field_of_each(hints, "name"));
    for name in field_of_each(hints, "name") {
        findings.check_syntax_unless_empty(Code::Name, name, syntax);
    }
}

fn check_port_names<'v>(port: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Name, &port["name"], syntax::DNS_LABEL);
    findings.check_syntax(Code::Name, &port["appProtocol"], syntax::QUALIFIED_NAME);
}

/// `None` for an address that would lead each node to itself, or to its own link.
fn reachable_ip(text: &str) -> Option<IpAddr> {
    let ip = syntax::ip(text)?.to_canonical();
    let is_link_local = match ip {
        IpAddr::V4(ip) => ip.is_link_local() || matches!(ip.octets(), [224, 0, 0, _]),
        IpAddr::V6(ip) => ip.is_unicast_link_local() || ip.segments()[0] & 0xff0f == 0xff02,
    };
    if ip.is_unspecified() || ip.is_loopback() || is_link_local {
        return None;
    }
    Some(ip)
}
