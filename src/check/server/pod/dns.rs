//! A pod's own host name, and how it resolves others.

use crate::check::server::feature::Feature;
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const SEARCH_DOMAIN: Syntax = Syntax {
    test: is_search_domain,
    described: "a lower-case DNS name",
};
const HOST_NAME: Syntax = Syntax {
    test: |name| name.len() <= 64 && syntax::is_dns_subdomain(name),
    described: "a lower-case DNS name of at most 64 characters",
};

pub fn check_dns<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    for key in ["hostname", "subdomain"] {
        findings.check_syntax_unless_empty(Code::Name, &spec[key], syntax::DNS_LABEL);
    }
    if Feature::HostNameOverride.is_on(findings) {
        check_host_name_override(spec, findings);
    }
    let config = &spec["dnsConfig"];
    if spec["dnsPolicy"] == "None" {
        findings.require_because(spec, "dnsConfig", "with `dnsPolicy: None`");
        findings.require_because(config, "nameservers", "with `dnsPolicy: None`");
    }
    findings.at_most_items(&config["nameservers"], 3);
    findings.check_syntax_of_items(Code::Address, &config["nameservers"], syntax::IP);
    findings.at_most_items(&config["searches"], 32);
    findings.check_syntax_of_items(Code::Name, &config["searches"], SEARCH_DOMAIN);
    for option in config["options"].items() {
        findings.require(option, &["name"]);
    }
    for alias in spec["hostAliases"].items() {
        findings.check_syntax(Code::Address, &alias["ip"], syntax::IP);
        findings.check_syntax_of_items(Code::Name, &alias["hostnames"], syntax::DNS_SUBDOMAIN);
    }
}

fn check_host_name_override<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax(Code::Name, &spec["hostnameOverride"], HOST_NAME);
    if spec["hostNetwork"].is_true() {
        findings.forbid(spec, &["hostnameOverride"], "with `hostNetwork`");
    }
    if spec["setHostnameAsFQDN"].is_true() {
        findings.forbid(spec, &["hostnameOverride"], "with `setHostnameAsFQDN`");
    }
}

/// Unlike other DNS names, it may end in a dot, and have `_` at the start of a part or within it.
fn is_search_domain(name: &str) -> bool {
    if name == "." {
        return true;
    }
    let name = name.strip_suffix('.').unwrap_or(name);
    name.split('.').all(|part| {
        let part = part.strip_prefix('_').unwrap_or(part);
        syntax::is_dns_subdomain(&part.replace('_', "-"))
    })
}
