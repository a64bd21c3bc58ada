//! ValidatingWebhookConfiguration and MutatingWebhookConfiguration.

use super::matching;
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const NAME: Syntax = Syntax {
    test: |name| syntax::is_dns_subdomain(name) && name.split('.').count() >= 3,
    described: "a lower-case domain of at least three parts, such as check.example.com",
};
const SERVICE_PATH: Syntax = Syntax {
    test: is_service_path,
    described: "a path that starts with `/`, with parts of lower-case letters, digits, and inner `-` and `.`",
};

pub fn check_configuration<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    for webhook in object["webhooks"].items() {
        findings.check_syntax_unless_empty(Code::Name, &webhook["name"], NAME);
        findings.one_of(&webhook["failurePolicy"], &["Fail", "Ignore"]);
        findings.one_of(&webhook["reinvocationPolicy"], &["IfNeeded", "Never"]);
        findings.one_of(&webhook["sideEffects"], &["None", "NoneOnDryRun"]);
        findings.within(&webhook["timeoutSeconds"], 1..=30);
        matching::check_rules(&webhook["rules"], findings);
        matching::check_selectors(webhook, findings);
        matching::check_conditions(webhook, findings);
        check_review_versions(webhook, findings);
        check_client(&webhook["clientConfig"], findings);
    }
}

fn check_review_versions<'v>(webhook: &'v Value, findings: &mut Findings<'v>) {
    const KEY: &str = "admissionReviewVersions";
    let versions = &webhook[KEY];
    findings.check_syntax_of_items(Code::Name, versions, syntax::DNS_1035_LABEL);
    findings.unique(versions.items());
    let is_known = |version: &Value| version == "v1" || version == "v1beta1";
    if versions.is_set() && !versions.items().iter().any(is_known) {
        findings.field(Code::Enum, webhook, KEY, "must have `v1` or `v1beta1`");
    }
}

fn check_client<'v>(client: &'v Value, findings: &mut Findings<'v>) {
    findings.exactly_one(client, &["service", "url"]);
    // The URL is not quoted, as it may hold a password.
    if let Some(url) = client["url"].as_str()
        && let Some(fault) = fault_in_url(url)
    {
        let problem = Problem::new(Code::Format, format!("a webhook's URL {fault}"));
        findings.add(
            &client["url"],
            problem.hint("write it as https://HOST/PATH"),
        );
    }
    let service = &client["service"];
    findings.check_port(&service["port"]);
    findings.check_syntax_unless_empty(Code::Path, &service["path"], SERVICE_PATH);
}

/// As Go reads a URL. The `url` crate follows browsers, which mend some that Go refuses and refuse some that it takes.
fn fault_in_url(url: &str) -> Option<&'static str> {
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    if !scheme.eq_ignore_ascii_case("https") {
        Some("must start with `https://`")
    } else if authority.contains('@') {
        Some("cannot have a user or a password")
    } else if !is_host_and_port(authority) {
        Some("must have a host, and a port only in digits")
    } else if !query.is_empty() || !fragment.is_empty() {
        Some("cannot have a query or a fragment")
    } else if url.contains(|c: char| c.is_ascii_control()) || has_broken_escape(path) {
        Some("cannot have a control character, or a `%` without two hexadecimal digits")
    } else {
        None
    }
}

fn is_host_and_port(authority: &str) -> bool {
    let after_address = authority.rsplit(']').next().unwrap_or_default();
    let (_, port) = after_address.rsplit_once(':').unwrap_or_default();
    !authority.is_empty()
        && !authority.contains([' ', '\\', '^', '`', '{', '|', '}'])
        && port.bytes().all(|byte| byte.is_ascii_digit())
}

fn has_broken_escape(path: &str) -> bool {
    path.split('%').skip(1).any(|after| {
        let digits = after.bytes().take_while(u8::is_ascii_hexdigit);
        digits.count() < 2
    })
}

fn is_service_path(path: &str) -> bool {
    let Some(parts) = path.strip_prefix('/') else {
        return false;
    };
    parts.split_terminator('/').all(syntax::is_dns_subdomain)
}
