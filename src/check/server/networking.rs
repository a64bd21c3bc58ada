//! Ingress, IngressClass and NetworkPolicy.

use super::field::is_given;
use super::field_checks::FieldChecks;
use super::meta;
use super::update::{RECREATE_HINT, Update};
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const RULE_HOST: Syntax = Syntax {
    test: |host| syntax::HOST.accepts(host) && syntax::ip(host).is_none(),
    described: "a lower-case DNS name, which may start with `*.`, and not an address",
};
const CLEAN_PATH: Syntax = Syntax {
    test: is_clean_path,
    described: "an absolute path without `//`, `.`, `..` or `%2F`",
};
const CONTROLLER: Syntax = Syntax {
    test: is_controller,
    described: "a domain and a path, such as example.com/ingress",
};

fn is_clean_path(path: &str) -> bool {
    const FORBIDDEN: [&str; 5] = ["//", "/./", "/../", "%2f", "%2F"];
    path.starts_with('/')
        && !FORBIDDEN.iter().any(|part| path.contains(part))
        && !path.ends_with("/..")
        && !path.ends_with("/.")
}

fn is_controller(name: &str) -> bool {
    let Some((domain, path)) = name.split_once('/') else {
        return false;
    };
    name.len() <= 250
        && syntax::is_dns_subdomain(domain)
        && !path.is_empty()
        && path.bytes().all(is_url_path_byte)
}

fn is_url_path_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte)
}

pub fn check_ingress<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    if spec["defaultBackend"].is_null() {
        findings.require_because(spec, "rules", "without `defaultBackend`");
    }
    check_backend(&spec["defaultBackend"], findings);

    let class = &spec["ingressClassName"];
    let annotated_class = &object["metadata"]["annotations"]["kubernetes.io/ingress.class"];
    findings.check_syntax(Code::Name, class, syntax::DNS_SUBDOMAIN);
    if annotated_class.is_set() && class.is_set() && annotated_class != class {
        let complaint = "must equal `spec.ingressClassName`";
        findings.invalid(Code::Conflict, annotated_class, complaint);
    }

    for rule in spec["rules"].items() {
        check_ingress_rule(rule, findings);
    }
    for tls in spec["tls"].items() {
        findings.check_syntax_of_items(Code::Name, &tls["hosts"], syntax::HOST);
        findings.check_syntax_unless_empty(Code::Name, &tls["secretName"], syntax::DNS_SUBDOMAIN);
    }
}

fn check_ingress_rule<'v>(rule: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Name, &rule["host"], RULE_HOST);
    findings.require(&rule["http"], &["paths"]);
    for path in rule["http"]["paths"].items() {
        if path["pathType"] == "ImplementationSpecific" {
            findings.check_syntax_unless_empty(Code::Path, &path["path"], syntax::ABSOLUTE_PATH);
        } else {
            findings.require(path, &["path"]);
            findings.check_syntax_unless_empty(Code::Path, &path["path"], CLEAN_PATH);
        }
        check_backend(&path["backend"], findings);
    }
}

fn check_backend<'v>(backend: &'v Value, findings: &mut Findings<'v>) {
    findings.exactly_one(backend, &["service", "resource"]);
    let service = &backend["service"];
    let name_syntax = meta::service_name_syntax(findings);
    findings.check_syntax_unless_empty(Code::Name, &service["name"], name_syntax);
    findings.require(service, &["port"]);
    let port = &service["port"];
    if port["number"] == Value::Int(0) {
        findings.require(port, &["name"]);
    } else {
        findings.exactly_one(port, &["name", "number"]);
    }
    findings.check_optional_port(&port["name"]);
    findings.check_optional_port(&port["number"]);
    check_reference(&backend["resource"], findings);
}

fn check_reference<'v>(reference: &'v Value, findings: &mut Findings<'v>) {
    findings.require(reference, &["kind"]);
    findings.check_syntax(Code::Name, &reference["apiGroup"], syntax::DNS_SUBDOMAIN);
    findings.check_syntax(Code::Name, &reference["kind"], syntax::PATH_SEGMENT);
    findings.check_syntax(Code::Name, &reference["name"], syntax::PATH_SEGMENT);
}

pub fn check_ingress_class<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    findings.require(spec, &["controller"]);
    findings.check_syntax(Code::Name, &spec["controller"], CONTROLLER);

    let parameters = &spec["parameters"];
    check_reference(parameters, findings);
    findings.one_of(&parameters["scope"], &["Cluster", "Namespace"]);
    if parameters["scope"] == "Namespace" {
        findings.require_because(parameters, "namespace", "with `scope: Namespace`");
    } else {
        findings.forbid(parameters, &["namespace"], "without `scope: Namespace`");
    }
    findings.check_syntax(Code::Name, &parameters["namespace"], syntax::DNS_LABEL);
}

pub fn check_ingress_class_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    update.forbid_changes(&["spec.controller"], RECREATE_HINT, findings);
}

pub fn check_network_policy<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.check_label_selector(&spec["podSelector"]);
    findings.at_most_items(&spec["policyTypes"], 2);
    for policy_type in spec["policyTypes"].items() {
        findings.one_of(policy_type, &["Ingress", "Egress"]);
    }
    for rule in spec["ingress"].items().iter().chain(spec["egress"].items()) {
        for port in rule["ports"].items() {
            check_policy_port(port, findings);
        }
        for peer in rule["from"].items().iter().chain(rule["to"].items()) {
            check_peer(peer, findings);
        }
    }
}

fn check_policy_port<'v>(port: &'v Value, findings: &mut Findings<'v>) {
    findings.one_of(&port["protocol"], &["TCP", "UDP", "SCTP"]);
    findings.check_port(&port["port"]);
    findings.check_port(&port["endPort"]);
    match port["port"].as_int() {
        Some(first) => findings.at_least(port, &["endPort"], first),
        None => findings.forbid(port, &["endPort"], "unless `port` is a number"),
    }
}

fn check_peer<'v>(peer: &'v Value, findings: &mut Findings<'v>) {
    findings.check_label_selector(&peer["podSelector"]);
    findings.check_label_selector(&peer["namespaceSelector"]);
    if peer.is_null() {
        findings.invalid(Code::Required, peer, "is not a peer");
    } else if peer["ipBlock"].is_set() {
        let selectors = ["podSelector", "namespaceSelector"];
        findings.forbid(peer, &selectors, "together with `ipBlock`");
    } else if !is_given(&peer["namespaceSelector"]) {
        findings.exactly_one(peer, &["podSelector", "namespaceSelector", "ipBlock"]);
    }
    check_ip_block(&peer["ipBlock"], findings);
}

fn check_ip_block<'v>(block: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Address, &block["cidr"], syntax::CIDR);
    findings.check_syntax_of_items(Code::Address, &block["except"], syntax::CIDR);
    for exception in block["except"].items() {
        if let Some(whole) = syntax::cidr(block["cidr"].text())
            && let Some(part) = syntax::cidr(exception.text())
            && (!whole.contains(&part) || part.prefix_len() <= whole.prefix_len())
        {
            let complaint = "must be a smaller range within `cidr`";
            findings.invalid(Code::Address, exception, complaint);
        }
    }
}
