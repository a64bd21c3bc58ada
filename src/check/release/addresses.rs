//! The spellings of addresses that the server takes up to 1.35, and refuses from then on.

use std::net::IpAddr;

use super::places::{pod_of, visit};
use crate::object::Object;
use crate::problem::{Code, Findings, Problem};
use crate::syntax;
use crate::value::Value;

const FIRST_STRICT_MINOR: u32 = 36;
const SOURCE_RANGES_ANNOTATION: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

/// What is no address at all is left to the kind's own rules.
pub fn check<'v>(minor: u32, object: &'v Object, findings: &mut Findings<'v>) {
    if minor < FIRST_STRICT_MINOR {
        return;
    }
    let value = &object.value;
    if let Some(pod) = pod_of(object) {
        check_fields(
            pod,
            &["spec.dnsConfig.nameservers", "spec.hostAliases.ip"],
            findings,
        );
    }
    match object.id.of.kind.as_str() {
        "Service" => {
            let paths = [
                "spec.clusterIP",
                "spec.clusterIPs",
                "spec.externalIPs",
                "spec.loadBalancerSourceRanges",
            ];
            check_fields(value, &paths, findings);
            // The field takes the annotation's place.
            if value["spec"]["loadBalancerSourceRanges"].items().is_empty() {
                let annotation = &value["metadata"]["annotations"][SOURCE_RANGES_ANNOTATION];
                for range in annotation.text().split(',') {
                    check_spelling(annotation, range, findings);
                }
            }
        }
        "NetworkPolicy" => {
            let paths = [
                "spec.ingress.from.ipBlock.cidr",
                "spec.ingress.from.ipBlock.except",
                "spec.egress.to.ipBlock.cidr",
                "spec.egress.to.ipBlock.except",
            ];
            check_fields(value, &paths, findings);
        }
        "Endpoints" => check_fields(
            value,
            &["subsets.addresses.ip", "subsets.notReadyAddresses.ip"],
            findings,
        ),
        "EndpointSlice" if value["addressType"] != "FQDN" => {
            check_fields(value, &["endpoints.addresses"], findings)
        }
        _ => {}
    }
}

fn check_fields<'v>(holder: &'v Value, paths: &[&str], findings: &mut Findings<'v>) {
    for path in paths {
        visit(holder, path, &mut |field| {
            check_spelling(field, field.text(), findings);
            for item in field.items() {
                check_spelling(item, item.text(), findings);
            }
        });
    }
}

fn check_spelling<'v>(at: &'v Value, text: &str, findings: &mut Findings<'v>) {
    let text = text.trim();
    let Some(fault) = fault_in(text) else {
        return;
    };
    let message = format!(
        "`{text}` {}, which Kubernetes refuses from 1.{FIRST_STRICT_MINOR} on",
        fault.complaint
    );
    let hint = format!(
        "write `{}`; only an object that the cluster already holds may keep it",
        fault.meant
    );
    findings.add(at, Problem::new(Code::Address, message).hint(hint));
}

struct Fault {
    complaint: &'static str,
    meant: String,
}

/// `text` is an address or a range.
fn fault_in(text: &str) -> Option<Fault> {
    const MAPPED: &str = "is an IPv4 address written as IPv6";
    const ZERO: &str = "has a leading zero";
    let Some((written_address, written_length)) = text.split_once('/') else {
        let address = syntax::ip(text)?;
        let complaint = if is_mapped(address) {
            MAPPED
        } else if text.parse::<IpAddr>().is_err() {
            ZERO
        } else {
            return None;
        };
        return Some(Fault {
            complaint,
            meant: address.to_canonical().to_string(),
        });
    };
    let range = syntax::cidr(text)?;
    let network = range.trunc();
    if is_mapped(network.addr()) {
        let meant = format!(
            "{}/{}",
            network.addr().to_canonical(),
            network.prefix_len() - 96
        );
        return Some(Fault {
            complaint: MAPPED,
            meant,
        });
    }
    let has_padded_length = written_length.len() > 1 && written_length.starts_with('0');
    let complaint = if has_padded_length || written_address.parse::<IpAddr>().is_err() {
        ZERO
    } else if range != network {
        "has bits set beyond its prefix"
    } else {
        return None;
    };
    Some(Fault {
        complaint,
        meant: network.to_string(),
    })
}

fn is_mapped(address: IpAddr) -> bool {
    address.to_canonical() != address
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ambiguous_spelling_is_given_its_plain_one() {
        let cases = [
            ("10.0.0.1", None),
            ("0.0.0.0/0", None),
            ("2001:DB8:0::/64", None),
            ("None", None),
            ("10.0.0.0/33", None),
            ("010.0.0.1", Some("10.0.0.1")),
            ("::ffff:10.0.0.1", Some("10.0.0.1")),
            ("10.0.0.1/8", Some("10.0.0.0/8")),
            ("10.0.0.0/08", Some("10.0.0.0/8")),
            ("::ffff:10.0.0.0/104", Some("10.0.0.0/8")),
            ("::ffff:0.0.0.0/96", Some("0.0.0.0/0")),
            ("::ffff:10.0.0.0/8", Some("::/8")),
        ];
        for (text, expected) in cases {
            let meant = fault_in(text).map(|fault| fault.meant);
            assert_eq!(meant.as_deref(), expected, "{text}");
        }
    }
}
