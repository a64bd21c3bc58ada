//! ConfigMap, Secret and Namespace.

use std::collections::BTreeMap;

use crate::check::server::rules::or_default;
use crate::check::server::update::Update;
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::{Value, from_json};

const MOST_BYTES: usize = 1 << 20;
const NEW_NAME: &str = "give it a new name, such as one that ends in a hash of its content";

pub fn config_map<'v>(object: &'v Value, f: &mut Findings<'v>) {
    data(object, ["binaryData", "data"], f);
    for (key, _) in object["binaryData"]
        .entries()
        .iter()
        .filter(|(key, _)| object["data"].get(key).is_some())
    {
        f.field(
            Code::Duplicate,
            &object["binaryData"],
            key,
            "is in `data` too",
        );
    }
}

pub fn secret<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let (content, kind) = (
        data(object, ["data", "stringData"], f),
        object["type"].text(),
    );
    let has = |key: &str| content.contains_key(key);
    let missing = match kind.strip_prefix("kubernetes.io/").unwrap_or_default() {
        "tls" if !has("tls.crt") || !has("tls.key") => "the keys `tls.crt` and `tls.key`",
        "basic-auth" if !has("username") && !has("password") => "the key `username` or `password`",
        "ssh-auth" if content.get("ssh-privatekey").is_none_or(Vec::is_empty) => {
            "the key `ssh-privatekey`"
        }
        "service-account-token"
            if object["metadata"]["annotations"]["kubernetes.io/service-account.name"]
                .text()
                .is_empty() =>
        {
            "the annotation `kubernetes.io/service-account.name`"
        }
        name @ ("dockercfg" | "dockerconfigjson")
            if !content
                .get(&*format!(".{name}"))
                .is_some_and(|text| matches!(from_json(text), Ok(Value::Map(_) | Value::Null))) =>
        {
            &format!("a JSON object under the key `.{name}`")
        }
        _ => return,
    };
    f.field(
        Code::Required,
        object,
        "type",
        format!("is `{kind}`, which needs {missing}"),
    );
}

/// Checks the keys and the size, and gives the content. The first field holds base64, and the second wins over it.
fn data<'v>(
    object: &'v Value,
    fields: [&str; 2],
    f: &mut Findings<'v>,
) -> BTreeMap<&'v str, Vec<u8>> {
    for holder in fields.map(|field| &object[field]) {
        holder
            .entries()
            .iter()
            .for_each(|(key, _)| f.key_must(Code::Name, holder, key, syntax::DATA_KEY));
    }
    let content = content(object, fields);
    if content.values().map(Vec::len).sum::<usize>() > MOST_BYTES {
        f.add(
            object,
            Problem::new(Code::Size, "the data is over the limit of 1 MiB").key("data"),
        );
    }
    content
}

fn content<'v>(object: &'v Value, [encoded, plain]: [&str; 2]) -> BTreeMap<&'v str, Vec<u8>> {
    let decoded = object[encoded].entries().iter().map(|(key, text)| {
        (
            key.as_str(),
            syntax::base64(text.text()).unwrap_or_default(),
        )
    });
    decoded
        .chain(
            object[plain]
                .entries()
                .iter()
                .map(|(key, text)| (key.as_str(), text.text().into())),
        )
        .collect()
}

pub fn update_config_map<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    frozen(update, ["binaryData", "data"], f);
}

pub fn update_secret<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    let kind = |object: &Value| or_default(&object["type"], "Opaque").into();
    update.keeps_as("type", &kind(update.old), &kind(update.new), NEW_NAME, f);
    frozen(update, ["data", "stringData"], f);
}

fn frozen<'v>(update: Update<'_, 'v>, fields: [&str; 2], f: &mut Findings<'v>) {
    if !update.old["immutable"].is_true() {
        return;
    }
    update.keeps(&["immutable"], NEW_NAME, f);
    // What `stringData` once wrote is no one's, so it stays when it is left out.
    let (old, mut new) = (content(update.old, fields), content(update.new, fields));
    for (key, _) in update.old["stringData"].entries() {
        new.entry(key).or_insert_with(|| old[key.as_str()].clone());
    }
    if old != new {
        update.refuse(
            "data",
            "the data cannot change while `immutable` is true",
            NEW_NAME,
            f,
        );
    }
}

pub fn namespace<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let test = |name: &str| {
        name == "kubernetes" || (name.contains('/') && syntax::is_qualified_name(name))
    };
    f.each_must(
        Code::Name,
        &object["spec"]["finalizers"],
        Syntax {
            test,
            described: "`kubernetes`, or a name with a domain",
        },
    );
    for (key, level) in object["metadata"]["labels"].entries() {
        if matches!(
            key.strip_prefix("pod-security.kubernetes.io/"),
            Some("enforce" | "audit" | "warn")
        ) {
            f.choice(level, &["privileged", "baseline", "restricted"]);
        }
    }
}
