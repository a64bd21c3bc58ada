//! What Flux decrypts with SOPS. beget has no keys, so each encrypted value becomes a placeholder.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::{Captures, Regex};

use super::{Child, not_followed};
use crate::engines::kustomize::{Gatherer, Role};
use crate::logic::Context;
use crate::object::{Id, Object};
use crate::problem::{Code, Problem};
use crate::value::Value;
use crate::yaml::{self, Duplicates};
use crate::{placeholder, syntax};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/decrypt";
const ADD_DECRYPTION: &str = "add `decryption: {provider: sops, secretRef: {name: sops-age}}` to the Flux Kustomization's `spec`";

static CIPHERTEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:([\w.-]+)"?\s*[:=]\s*["']?)?(ENC\[AES256_GCM,[^\]]*\])"#)
        .expect("the pattern is valid")
});

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Yaml,
    Json,
    Dotenv,
    Ini,
    Binary,
}

/// Patches and env files cannot wait until after the build. A generator's other files are found again in its Secret.
pub fn decrypt_files(spec: &Value, gatherer: &mut Gatherer, warnings: &mut Vec<Problem>) {
    for named in &gatherer.named {
        if !matches!(named.role, Role::Patch | Role::SecretEnv) {
            continue;
        }
        let text = gatherer.bundle.text(&named.path).unwrap_or_default();
        let Some(format) = Format::of_encrypted(&text) else {
            continue;
        };
        if spec["decryption"].is_set() {
            let plain = decrypted_text(&text, format, format, &named.path);
            gatherer.bundle.add_made_up(&named.path, plain);
        } else if let Some(file) = gatherer.bundle.in_repository(&named.path) {
            let message = format!("`{file}` is encrypted, and Flux would use it as it is");
            let problem = Problem::warning(Code::NoDecryption, message);
            warnings.push(problem.in_file(file).hint(ADD_DECRYPTION));
        }
    }
}

pub fn decrypt_objects(
    spec: &Value,
    context: &Context,
    children: &mut Vec<Child>,
    problems: &mut Vec<Problem>,
) {
    let decrypts = spec["decryption"].is_set();
    for child in children.iter_mut() {
        let choice = child.value["metadata"]["annotations"][OPT_OUT].text();
        if choice.eq_ignore_ascii_case("disabled") {
            continue;
        }
        let is_encrypted = child.value["sops"]["mac"].is_set();
        if is_encrypted && child.is_secret() && !decrypts {
            let message = format!(
                "{} is encrypted, and its Kustomization has no `decryption`",
                child.name()
            );
            let problem = Problem::new(Code::NoDecryption, message).hint(ADD_DECRYPTION);
            problems.push(child.place(problem, "metadata.name".into()));
        }
        // What beget writes stays encrypted, for whatever applies it.
        if !context.is_preview {
            continue;
        }
        if is_encrypted && (decrypts || child.is_secret()) {
            child.value = decrypted_object(&child.value);
        } else if decrypts && child.is_secret() {
            decrypt_entries(&mut child.value);
        }
    }
    children.retain(|child| {
        if has_known_kind(&child.value) {
            return true;
        }
        let problem = not_followed(
            "beget cannot tell what this object is, as its kind is encrypted or unknown",
        )
        .hint("have SOPS encrypt less, with `encrypted_regex: ^(data|stringData)$`");
        problems.push(match &child.written_in {
            Some(source) => problem.in_file(source.file()),
            None => problem,
        });
        false
    });
}

fn has_known_kind(object: &Value) -> bool {
    let is_unknown = |text: &str| placeholder::is_in_text(text) || text.starts_with("ENC[");
    !is_unknown(object["apiVersion"].text()) && !is_unknown(object["kind"].text())
}

fn decrypted_object(encrypted: &Value) -> Value {
    // Its name may be encrypted too, so only its kind is read.
    let id = Id::parse(&format!("{}/name", encrypted["kind"].text()));
    match id {
        Some(id) => {
            let value = encrypted.clone();
            placeholder::decrypted(&Object { id, value }).value
        }
        None => encrypted.clone(),
    }
}

/// A Secret may hold whole encrypted files.
fn decrypt_entries(secret: &mut Value) {
    let Some(Value::Map(data)) = secret.get_mut("data") else {
        return;
    };
    for (key, entry) in data.iter_mut() {
        let bytes = syntax::base64(&entry.text().replace('\n', "")).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        if let Some(format) = Format::of_encrypted(&text) {
            let plain = decrypted_text(&text, format, Format::for_name(key), key);
            *entry = STANDARD.encode(plain).into();
        }
    }
}

impl Format {
    fn of_encrypted(text: &str) -> Option<Format> {
        if !text.contains("ENC[") {
            return None;
        }
        let marks = [
            ("\"mac\": \"ENC[", Format::Json),
            ("sops_mac=ENC[", Format::Dotenv),
            ("mac: ENC[", Format::Yaml),
            ("[sops]", Format::Ini),
        ];
        let (_, format) = marks.into_iter().find(|(mark, _)| text.contains(mark))?;
        Some(format)
    }

    fn for_name(name: &str) -> Format {
        match name.rsplit_once('.').map(|(_, extension)| extension) {
            Some("yaml" | "yml") => Format::Yaml,
            Some("json" | "dockerconfigjson") => Format::Json,
            Some("env") => Format::Dotenv,
            Some("ini") => Format::Ini,
            _ => Format::Binary,
        }
    }
}

/// The file keeps its structure, since a chart may take its values from it.
fn decrypted_text(text: &str, from: Format, to: Format, name: &str) -> String {
    let masked = with_placeholders(text);
    match (from, to) {
        (Format::Yaml | Format::Json, Format::Yaml | Format::Json) => {
            let mut printed = Vec::new();
            for mut document in yaml::read_text(name, &masked, Duplicates::Warn, &mut Vec::new()) {
                document.value.remove("sops");
                printed.push(match to {
                    Format::Json => document.value.to_string(),
                    _ => yaml::emit(&document.value),
                });
            }
            printed.join("---\n")
        }
        (Format::Dotenv, Format::Dotenv) => {
            let lines = masked.split_inclusive('\n');
            lines.filter(|line| !line.starts_with("sops_")).collect()
        }
        (Format::Ini, Format::Ini) => masked.split("[sops]").next().unwrap_or_default().into(),
        _ => placeholder::new(name, text),
    }
}

fn with_placeholders(text: &str) -> String {
    let replaced = CIPHERTEXT.replace_all(text, |found: &Captures| {
        let key = found.get(1).map_or("", |key| key.as_str());
        found[0].replace(&found[2], &placeholder::new(key, &found[2]))
    });
    replaced.into_owned()
}
