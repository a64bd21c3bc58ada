//! ConfigMap, Secret and Namespace.

use std::collections::BTreeMap;

use crate::check::server::field::or_default;
use crate::check::server::field_checks::FieldChecks;
use crate::check::server::update::Update;
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::{Value, from_json};

const MOST_DATA_BYTES: usize = 1 << 20;
const NEW_NAME_HINT: &str = "give it a new name, such as one that ends in a hash of its content";

const NAMESPACE_FINALIZER: Syntax = Syntax {
    test: |name| name == "kubernetes" || (name.contains('/') && syntax::is_qualified_name(name)),
    described: "`kubernetes`, or a name with a domain",
};

/// The two fields in which a kind holds its data.
#[derive(Clone, Copy)]
struct DataFields {
    base64: &'static str,
    plain: &'static str,
    /// Whether the server moves what `plain` holds into `base64`, and does not store `plain`.
    is_plain_write_only: bool,
}

const CONFIG_MAP_FIELDS: DataFields = DataFields {
    base64: "binaryData",
    plain: "data",
    is_plain_write_only: false,
};
const SECRET_FIELDS: DataFields = DataFields {
    base64: "data",
    plain: "stringData",
    is_plain_write_only: true,
};

/// The bytes under each key.
type Data<'v> = BTreeMap<&'v str, Vec<u8>>;

impl DataFields {
    /// Where both fields have a key, the plain one wins.
    fn read(self, object: &Value) -> Data<'_> {
        let mut data = Data::new();
        for (key, encoded) in object[self.base64].entries() {
            data.insert(key, syntax::base64(encoded.text()).unwrap_or_default());
        }
        for (key, plain) in object[self.plain].entries() {
            data.insert(key, plain.text().into());
        }
        data
    }
}

pub fn check_config_map<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    check_keys(object, CONFIG_MAP_FIELDS, findings);
    check_size(object, &CONFIG_MAP_FIELDS.read(object), findings);
    let binary_data = &object["binaryData"];
    for (key, _) in binary_data.entries() {
        if object["data"].get(key).is_some() {
            findings.field(Code::Duplicate, binary_data, key, "is in `data` too");
        }
    }
}

pub fn check_secret<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let data = SECRET_FIELDS.read(object);
    check_keys(object, SECRET_FIELDS, findings);
    check_size(object, &data, findings);
    if let Some(missing) = missing_for_type(object, &data) {
        let complaint = format!("is `{}`, which needs {missing}", object["type"].text());
        findings.field(Code::Required, object, "type", complaint);
    }
}

/// What a Secret's `type` needs, if the Secret lacks it.
fn missing_for_type(secret: &Value, data: &Data) -> Option<&'static str> {
    let account = &secret["metadata"]["annotations"]["kubernetes.io/service-account.name"];
    match secret["type"].text().strip_prefix("kubernetes.io/")? {
        "tls" if !data.contains_key("tls.crt") || !data.contains_key("tls.key") => {
            Some("the keys `tls.crt` and `tls.key`")
        }
        "basic-auth" if !data.contains_key("username") && !data.contains_key("password") => {
            Some("the key `username` or `password`")
        }
        "ssh-auth" if data.get("ssh-privatekey").is_none_or(Vec::is_empty) => {
            Some("the key `ssh-privatekey`")
        }
        "service-account-token" if account.text().is_empty() => {
            Some("the annotation `kubernetes.io/service-account.name`")
        }
        "dockercfg" if !has_json_object(data, ".dockercfg") => {
            Some("a JSON object under the key `.dockercfg`")
        }
        "dockerconfigjson" if !has_json_object(data, ".dockerconfigjson") => {
            Some("a JSON object under the key `.dockerconfigjson`")
        }
        _ => None,
    }
}

/// Go reads `null` into a map without complaint.
fn has_json_object(data: &Data, key: &str) -> bool {
    let Some(bytes) = data.get(key) else {
        return false;
    };
    matches!(from_json(bytes), Ok(Value::Map(_) | Value::Null))
}

fn check_keys<'v>(object: &'v Value, fields: DataFields, findings: &mut Findings<'v>) {
    for holder in [&object[fields.base64], &object[fields.plain]] {
        for (key, _) in holder.entries() {
            findings.check_syntax_of_key(Code::Name, holder, key, syntax::DATA_KEY);
        }
    }
}

fn check_size<'v>(object: &'v Value, data: &Data, findings: &mut Findings<'v>) {
    let bytes: usize = data.values().map(Vec::len).sum();
    if bytes > MOST_DATA_BYTES {
        let problem = Problem::new(Code::Size, "the data is over the limit of 1 MiB");
        findings.add(object, problem.key("data"));
    }
}

pub fn check_config_map_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    check_immutable_data(update, CONFIG_MAP_FIELDS, findings);
}

pub fn check_secret_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let secret_type = |secret: &Value| or_default(&secret["type"], "Opaque").into();
    update.forbid_change_by("type", secret_type, NEW_NAME_HINT, findings);
    check_immutable_data(update, SECRET_FIELDS, findings);
}

/// Once `immutable` is true, neither it nor the data can change.
fn check_immutable_data<'v>(
    update: Update<'_, 'v>,
    fields: DataFields,
    findings: &mut Findings<'v>,
) {
    if !update.old["immutable"].is_true() {
        return;
    }
    update.forbid_changes(&["immutable"], NEW_NAME_HINT, findings);
    let old = fields.read(update.old);
    let mut new = fields.read(update.new);
    if fields.is_plain_write_only {
        // No field manager owns what `stringData` once wrote to `data`, so it stays when it is left out.
        for (key, plain) in update.old[fields.plain].entries() {
            new.entry(key).or_insert_with(|| plain.text().into());
        }
    }
    if old != new {
        let message = "the data cannot change while `immutable` is true";
        update.refuse("data", message, NEW_NAME_HINT, findings);
    }
}

pub fn check_namespace<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let finalizers = &object["spec"]["finalizers"];
    findings.check_syntax_of_items(Code::Name, finalizers, NAMESPACE_FINALIZER);
    for (key, level) in object["metadata"]["labels"].entries() {
        let mode = key.strip_prefix("pod-security.kubernetes.io/");
        if matches!(mode, Some("enforce" | "audit" | "warn")) {
            findings.one_of(level, &["privileged", "baseline", "restricted"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn only_a_secret_keeps_string_data_that_is_left_out() {
        let cases = [
            (
                "a Secret",
                SECRET_FIELDS,
                value!({"immutable": true, "stringData": {"a": "b"}}),
                vec![],
            ),
            (
                "a ConfigMap, which has no such field",
                CONFIG_MAP_FIELDS,
                value!({"immutable": true, "stringData": {"a": "b"}}),
                vec![],
            ),
            (
                "a ConfigMap that loses the same key from `data`",
                CONFIG_MAP_FIELDS,
                value!({"immutable": true, "data": {"a": "b"}, "stringData": {"a": "b"}}),
                vec!["the data cannot change while `immutable` is true"],
            ),
        ];
        let new = value!({"immutable": true});
        for (name, fields, old, expected) in cases {
            let mut findings = Findings::default();
            check_immutable_data(
                Update {
                    old: &old,
                    new: &new,
                },
                fields,
                &mut findings,
            );
            let problems = findings.finish(&new);
            let messages: Vec<&str> = problems.iter().map(|one| one.message.as_str()).collect();
            assert_eq!(messages, expected, "{name}");
        }
    }
}
