//! CustomResourceDefinition. Whether its schema is structural is not checked.

use super::update::Update;
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

pub fn definition<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let (spec, name) = (&object["spec"], &object["metadata"]["name"]);
    let expected = format!(
        "{}.{}",
        spec["names"]["plural"].text(),
        spec["group"].text()
    );
    if spec["names"]["plural"].is_set() && spec["group"].is_set() && *name != *expected {
        f.invalid(Code::Name, name, format!("must be `{expected}`"));
    }
    f.may(
        Code::Name,
        &spec["group"],
        Syntax {
            test: |group| group.contains('.') && syntax::is_dns_subdomain(group),
            described: "a domain with a dot",
        },
    );
    f.choice(&spec["scope"], &["Namespaced", "Cluster"]);
    ["plural", "singular"]
        .iter()
        .for_each(|key| f.may(Code::Name, &spec["names"][key], syntax::DNS_1035_LABEL));
    let versions = spec["versions"].items();
    f.unique(versions.iter().map(|version| &version["name"]));
    for version in versions {
        f.may(Code::Name, &version["name"], syntax::DNS_1035_LABEL);
        f.require(version, &["schema"]);
    }
    if versions
        .iter()
        .filter(|version| version["storage"].is_true())
        .count()
        != 1
    {
        f.field(
            Code::Conflict,
            spec,
            "versions",
            "must have exactly one with `storage: true`",
        );
    }
}

pub fn update_definition<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    update.keeps(
        &["spec.scope", "spec.names.kind"],
        "define a new kind, and move the objects to it",
        f,
    );
    let versions = |object: &'_ Value| object["spec"]["versions"].items().to_vec();
    for stored in versions(update.old)
        .iter()
        .filter(|version| version["storage"].is_true())
    {
        if !versions(update.new)
            .iter()
            .any(|version| version["name"] == stored["name"])
        {
            update.refuse(
                "spec.versions",
                format!("objects are stored as {}, so it must stay", stored["name"]),
                "keep it with `served: false` until they are migrated",
                f,
            );
        }
    }
}
