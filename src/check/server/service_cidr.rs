//! ServiceCIDR.

use ipnet::IpNet;

use super::field_checks::FieldChecks;
use super::update::{RECREATE_HINT, Update};
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const EXACT_CIDR: Syntax = Syntax {
    test: |text| syntax::cidr(text).is_some_and(|range| range.trunc().to_string() == text),
    described: "a CIDR in its shortest form, with no bits set after the prefix, such as 10.0.0.0/16",
};

pub fn check_service_cidr<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let ranges = object.at("spec.cidrs");
    findings.require(object, &["spec"]);
    findings.require(&object["spec"], &["cidrs"]);
    findings.at_most_items(ranges, 2);
    findings.no_empty_items(ranges);
    findings.check_syntax_of_items(Code::Address, ranges, EXACT_CIDR);
    if let [first, second] = ranges.items()
        && let (Some(IpNet::V4(_)), Some(IpNet::V4(_))) | (Some(IpNet::V6(_)), Some(IpNet::V6(_))) =
            (syntax::cidr(first.text()), syntax::cidr(second.text()))
    {
        let complaint = "must be of the other IP family than the first range";
        findings.invalid(Code::Conflict, second, complaint);
    }
}

/// A range of the other family may be added.
pub fn check_service_cidr_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let old = update.old.at("spec.cidrs").items();
    if !update.new.at("spec.cidrs").items().starts_with(old) {
        update.forbid_changes(&["spec.cidrs"], RECREATE_HINT, findings);
    }
}
