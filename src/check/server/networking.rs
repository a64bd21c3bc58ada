//! Ingress, IngressClass and NetworkPolicy.

use super::rules::is_given;
use super::update::{RECREATE, Update};
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const RULE_HOST: Syntax = Syntax {
    test: |host| (syntax::HOST.test)(host) && syntax::ip(host).is_none(),
    described: "a lower-case DNS name, which may start with `*.`, and not an address",
};
const CLEAN_PATH: Syntax = Syntax {
    test: |path| {
        path.starts_with('/')
            && !["//", "/./", "/../", "%2f", "%2F"]
                .iter()
                .any(|part| path.contains(part))
            && !path.ends_with("/..")
            && !path.ends_with("/.")
    },
    described: "an absolute path without `//`, `.`, `..` or `%2F`",
};

pub fn ingress<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let spec = &object["spec"];
    f.require(object, &["spec"]);
    if spec["defaultBackend"].is_null() {
        f.require_because(spec, "rules", "without `defaultBackend`");
    }
    backend(&spec["defaultBackend"], f);
    f.must(Code::Name, &spec["ingressClassName"], syntax::DNS_SUBDOMAIN);
    let annotated = &object["metadata"]["annotations"]["kubernetes.io/ingress.class"];
    if annotated.is_set()
        && spec["ingressClassName"].is_set()
        && *annotated != spec["ingressClassName"]
    {
        f.invalid(
            Code::Conflict,
            annotated,
            "must equal `spec.ingressClassName`",
        );
    }
    for rule in spec["rules"].items() {
        f.may(Code::Name, &rule["host"], RULE_HOST);
        f.require(&rule["http"], &["paths"]);
        for path in rule["http"]["paths"].items() {
            if path["pathType"] == "ImplementationSpecific" {
                f.may(Code::Path, &path["path"], syntax::ABSOLUTE_PATH);
            } else {
                f.require(path, &["path"]);
                f.may(Code::Path, &path["path"], CLEAN_PATH);
            }
            backend(&path["backend"], f);
        }
    }
    for tls in spec["tls"].items() {
        f.each_must(Code::Name, &tls["hosts"], syntax::HOST);
        f.may(Code::Name, &tls["secretName"], syntax::DNS_SUBDOMAIN);
    }
}

fn backend<'v>(backend: &'v Value, f: &mut Findings<'v>) {
    let (service, port) = (&backend["service"], &backend["service"]["port"]);
    f.exactly_one(backend, &["service", "resource"]);
    f.may(Code::Name, &service["name"], syntax::DNS_1035_LABEL);
    f.require(service, &["port"]);
    if port["number"] == Value::Int(0) {
        f.require(port, &["name"])
    } else {
        f.exactly_one(port, &["name", "number"])
    }
    ["name", "number"]
        .iter()
        .for_each(|key| f.optional_port(&port[key]));
    reference(&backend["resource"], f);
}

fn reference<'v>(reference: &'v Value, f: &mut Findings<'v>) {
    f.require(reference, &["kind"]);
    f.must(Code::Name, &reference["apiGroup"], syntax::DNS_SUBDOMAIN);
    ["kind", "name"]
        .iter()
        .for_each(|key| f.must(Code::Name, &reference[key], syntax::PATH_SEGMENT));
}

pub fn ingress_class<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let (spec, parameters) = (&object["spec"], &object["spec"]["parameters"]);
    f.require(object, &["spec"]);
    f.require(spec, &["controller"]);
    let is_path = |path: &str| {
        !path.is_empty()
            && path
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte))
    };
    if spec["controller"].as_str().is_some_and(|name| {
        name.len() > 250
            || !name
                .split_once('/')
                .is_some_and(|(domain, path)| syntax::is_dns_subdomain(domain) && is_path(path))
    }) {
        f.invalid(
            Code::Name,
            &spec["controller"],
            "must be a domain and a path, such as example.com/ingress",
        );
    }
    reference(parameters, f);
    f.choice(&parameters["scope"], &["Cluster", "Namespace"]);
    f.exactly_when(
        parameters,
        "namespace",
        parameters["scope"] == "Namespace",
        "`scope: Namespace`",
    );
    f.must(Code::Name, &parameters["namespace"], syntax::DNS_LABEL);
}

pub fn update_ingress_class<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    update.keeps(&["spec.controller"], RECREATE, f);
}

pub fn network_policy<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let spec = &object["spec"];
    f.selector(&spec["podSelector"]);
    f.at_most_items(&spec["policyTypes"], 2);
    spec["policyTypes"]
        .items()
        .iter()
        .for_each(|kind| f.choice(kind, &["Ingress", "Egress"]));
    for rule in spec["ingress"].items().iter().chain(spec["egress"].items()) {
        for port in rule["ports"].items() {
            f.choice(&port["protocol"], &["TCP", "UDP", "SCTP"]);
            ["port", "endPort"]
                .iter()
                .for_each(|key| f.port(&port[key]));
            match port["port"].as_int() {
                Some(first) => f.at_least(port, &["endPort"], first),
                None => f.forbid(port, &["endPort"], "unless `port` is a number"),
            }
        }
        rule["from"]
            .items()
            .iter()
            .chain(rule["to"].items())
            .for_each(|each| peer(each, f));
    }
}

fn peer<'v>(peer: &'v Value, f: &mut Findings<'v>) {
    let block = &peer["ipBlock"];
    ["podSelector", "namespaceSelector"]
        .iter()
        .for_each(|key| f.selector(&peer[key]));
    if peer.is_null() {
        f.invalid(Code::Required, peer, "is not a peer");
    } else if block.is_set() {
        f.forbid(
            peer,
            &["podSelector", "namespaceSelector"],
            "together with `ipBlock`",
        );
    } else if !is_given(&peer["namespaceSelector"]) {
        f.exactly_one(peer, &["podSelector", "namespaceSelector", "ipBlock"]);
    }
    f.may(Code::Address, &block["cidr"], syntax::CIDR);
    f.each_must(Code::Address, &block["except"], syntax::CIDR);
    for exception in block["except"].items() {
        let ranges = syntax::cidr(block["cidr"].text()).zip(syntax::cidr(exception.text()));
        if ranges.is_some_and(|(whole, part)| {
            !whole.contains(&part) || part.prefix_len() <= whole.prefix_len()
        }) {
            f.invalid(
                Code::Address,
                exception,
                "must be a smaller range within `cidr`",
            );
        }
    }
}
