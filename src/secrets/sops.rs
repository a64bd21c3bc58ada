//! The `sops` block of an encrypted object. Who can decrypt it, and which fields are encrypted, is public.

use std::collections::BTreeSet;

use super::signs::is_misplaced_value;
use super::words::has_random_word;
use super::{HIDDEN, HIDDEN_AND_CHANGED};
use crate::text::without_credentials;
use crate::value::Value;

/// The fields that say how a file is encrypted.
const RULES: [&str; 8] = [
    "encrypted_comment_regex",
    "encrypted_regex",
    "encrypted_suffix",
    "mac_only_encrypted",
    "shamir_threshold",
    "unencrypted_comment_regex",
    "unencrypted_regex",
    "unencrypted_suffix",
];
const OTHER_PUBLIC_FIELDS: [&str; 5] = [
    "aws_profile",
    "created_at",
    "lastmodified",
    "role",
    "version",
];

/// One of the lists in which SOPS records the keys that can decrypt a file.
struct KeyList {
    field: &'static str,
    label: &'static str,
    /// The fields of an item that together name a key.
    naming: &'static [&'static str],
}

const KEY_LISTS: [KeyList; 7] = [
    KeyList {
        field: "age",
        label: "age",
        naming: &["recipient"],
    },
    KeyList {
        field: "pgp",
        label: "PGP",
        naming: &["fp"],
    },
    KeyList {
        field: "kms",
        label: "AWS KMS",
        naming: &["arn"],
    },
    KeyList {
        field: "gcp_kms",
        label: "Google KMS",
        naming: &["resource_id"],
    },
    KeyList {
        field: "hckms",
        label: "Huawei KMS",
        naming: &["key_id"],
    },
    KeyList {
        field: "azure_kv",
        label: "Azure Key Vault",
        naming: &["vault_url", "name", "version"],
    },
    KeyList {
        field: "hc_vault",
        label: "Vault",
        naming: &["vault_address", "engine_path", "key_name"],
    },
];

/// What is public of how an object is encrypted. It is empty for one that is not.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Encryption {
    /// Such as `age age1…`, with its key group if there are several.
    pub recipients: BTreeSet<String>,
    /// Such as `encrypted_regex ^data$`.
    pub rules: BTreeSet<String>,
}

impl Encryption {
    pub fn of(object: &Value) -> Encryption {
        let mut encryption = Encryption::default();
        let Some(block) = block_of(object) else {
            return encryption;
        };
        encryption.recipients.extend(recipients(block));
        for (index, group) in block["key_groups"].items().iter().enumerate() {
            for recipient in recipients(group) {
                let number = index + 1;
                encryption
                    .recipients
                    .insert(format!("{recipient} in key group {number}"));
            }
        }
        for rule in RULES {
            if block[rule].is_set() {
                encryption
                    .rules
                    .insert(format!("{rule} {}", shown(&block[rule])));
            }
        }
        encryption
    }

    /// For a new object.
    pub fn phrases(&self) -> Vec<String> {
        let mut phrases = Vec::new();
        for recipient in &self.recipients {
            phrases.push(format!("can be decrypted with {recipient}"));
        }
        phrases.extend(self.rules.iter().cloned());
        phrases
    }

    /// Who gains and who loses the means to decrypt.
    pub fn readers_since(&self, earlier: &Encryption) -> Vec<String> {
        let mut phrases = Vec::new();
        for recipient in self.recipients.difference(&earlier.recipients) {
            phrases.push(format!("can now be decrypted with {recipient}"));
        }
        for recipient in earlier.recipients.difference(&self.recipients) {
            if !self.has_in_a_group(recipient) {
                phrases.push(format!("is no longer encrypted for {recipient}"));
            }
        }
        phrases
    }

    /// SOPS moves every key into a group once a file has two groups.
    fn has_in_a_group(&self, recipient: &str) -> bool {
        let start = format!("{recipient} in key group ");
        self.recipients.iter().any(|one| one.starts_with(&start))
    }

    /// The same, and how the rules differ.
    pub fn news_since(&self, earlier: &Encryption) -> Vec<String> {
        let mut phrases = self.readers_since(earlier);
        for rule in self.rules.difference(&earlier.rules) {
            phrases.push(format!("now has {rule}"));
        }
        for rule in earlier.rules.difference(&self.rules) {
            phrases.push(format!("no longer has {rule}"));
        }
        phrases
    }
}

pub(super) fn block_of(object: &Value) -> Option<&Value> {
    object.get("sops").filter(|block| block["mac"].is_set())
}

/// A block that has changed never reads like the earlier one, even if only a hidden key's name differs.
pub(super) fn masked_after(block: &Value, earlier: &Value) -> Value {
    let mut shown = masked(block, earlier);
    if block != earlier && shown == masked(earlier, &Value::Null) {
        shown.set("mac", HIDDEN_AND_CHANGED);
    }
    shown
}

/// The block with all but its public fields hidden. A hidden one says if it differs from that in `earlier`.
pub(super) fn masked(block: &Value, earlier: &Value) -> Value {
    let mut masked = Vec::new();
    for (index, (key, value)) in block.entries().iter().enumerate() {
        let key = key.as_str();
        let list = KEY_LISTS.iter().find(|list| list.field == key);
        let has_mappings =
            matches!(value, Value::List(items) if items.iter().all(|item| item.as_map().is_some()));
        let field = match list {
            Some(list) if has_mappings => masked_keys(list, value, &earlier[key]),
            None if has_mappings && key == "key_groups" => masked_groups(value, &earlier[key]),
            _ if is_public_field(key) && is_harmless(value) => value.clone(),
            _ => hidden(value, &earlier[key]),
        };
        // A line of a value that has lost its place may read as a key.
        if is_misplaced_value(key) || has_random_word(key) {
            masked.push((format!("(hidden key {})", index + 1), field));
        } else {
            masked.push((key.to_owned(), field));
        }
    }
    masked.into_iter().collect()
}

fn masked_groups(groups: &Value, earlier: &Value) -> Value {
    let mut all = Vec::new();
    for (index, group) in groups.items().iter().enumerate() {
        all.push(masked(
            group,
            earlier.items().get(index).unwrap_or(&Value::Null),
        ));
    }
    Value::List(all)
}

fn masked_keys(list: &KeyList, keys: &Value, earlier: &Value) -> Value {
    let mut all = Vec::new();
    for key in keys.items() {
        let is_same = |other: &&Value| list.naming.iter().all(|field| other[*field] == key[*field]);
        let counterpart = earlier.items().iter().find(is_same).unwrap_or(&Value::Null);
        let mut item = masked(key, counterpart);
        for field in list.naming {
            if key[*field].is_set() {
                item.set(field, shown(&key[*field]));
            }
        }
        all.push(item);
    }
    Value::List(all)
}

fn is_public_field(key: &str) -> bool {
    RULES.contains(&key) || OTHER_PUBLIC_FIELDS.contains(&key)
}

fn hidden(value: &Value, earlier: &Value) -> Value {
    if earlier.is_set() && earlier != value {
        HIDDEN_AND_CHANGED.into()
    } else {
        HIDDEN.into()
    }
}

fn recipients(group: &Value) -> Vec<String> {
    let mut recipients = Vec::new();
    for list in &KEY_LISTS {
        for key in group[list.field].items() {
            let fields = list.naming.iter().map(|field| &key[*field]);
            let parts: Vec<String> = fields.filter(|part| part.is_set()).map(shown).collect();
            recipients.push(format!("{} {}", list.label, parts.join("/")));
        }
    }
    recipients
}

fn shown(value: &Value) -> String {
    match value.as_str() {
        _ if !is_harmless(value) => HIDDEN.into(),
        Some(text) => text.into(),
        None => value.to_string(),
    }
}

/// A private key may have been pasted where its public half belongs, and a URL may hold a password.
fn is_harmless(value: &Value) -> bool {
    const MARKS: [&str; 5] = ["AGE-SECRET-KEY-", "AGE-PLUGIN-", "-----BEGIN", "ENC[", "\n"];
    let text = value.text().trim_end();
    let upper = text.to_ascii_uppercase();
    value.is_scalar()
        && !MARKS.iter().any(|mark| upper.contains(mark))
        && (!text.contains("://") || without_credentials(text) == text)
}
