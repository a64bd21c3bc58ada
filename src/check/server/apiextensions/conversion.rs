//! A CRD's `conversion`.

use crate::check::server::field::is_given;
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const URL: Syntax = Syntax {
    test: is_webhook_url,
    described: "an https URL with a host, and without a user, a query or a fragment",
};
const PATH: Syntax = Syntax {
    test: is_webhook_path,
    described: "a path that starts with `/` and has lower-case names, such as /convert",
};

pub fn check<'v>(conversion: &'v Value, findings: &mut Findings<'v>) {
    let strategy = &conversion["strategy"];
    let webhook = &conversion["webhook"];
    findings.one_of(strategy, &["None", "Webhook"]);
    if strategy != "Webhook" {
        let keys = ["clientConfig", "conversionReviewVersions"];
        findings.forbid(webhook, &keys, "unless `strategy` is `Webhook`");
        return;
    }
    findings.require_because(conversion, "webhook", "with `strategy: Webhook`");
    findings.require(webhook, &["clientConfig", "conversionReviewVersions"]);
    check_client(&webhook["clientConfig"], findings);

    let versions = &webhook["conversionReviewVersions"];
    findings.unique(versions.items());
    findings.check_syntax_of_items(Code::Name, versions, syntax::DNS_1035_LABEL);
    let is_known = |version: &Value| matches!(version.text(), "v1" | "v1beta1");
    if is_given(versions) && !versions.items().iter().any(is_known) {
        findings.invalid(Code::Enum, versions, "must have `v1` or `v1beta1`");
    }
}

fn check_client<'v>(client: &'v Value, findings: &mut Findings<'v>) {
    findings.exactly_one(client, &["url", "service"]);
    findings.check_syntax(Code::Format, &client["url"], URL);
    let service = &client["service"];
    findings.within(&service["port"], 1..=65535);
    findings.check_syntax(Code::Path, &service["path"], PATH);
}

fn is_webhook_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once("://") else {
        return false;
    };
    let end_of_host = rest.find(['/', '?', '#']).unwrap_or(rest.len());
    let host = &rest[..end_of_host];
    // An empty query or fragment counts as none.
    let has_more = rest.trim_end_matches(['?', '#']).contains(['?', '#']);
    scheme.eq_ignore_ascii_case("https") && !host.is_empty() && !host.contains('@') && !has_more
}

fn is_webhook_path(path: &str) -> bool {
    if matches!(path, "" | "/") {
        return true;
    }
    let Some(steps) = path.strip_prefix('/') else {
        return false;
    };
    let steps = steps.strip_suffix('/').unwrap_or(steps);
    steps.split('/').all(syntax::is_dns_subdomain)
}
