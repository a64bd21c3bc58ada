//! The `sops` block of an encrypted object. Who can decrypt it, and which fields are encrypted, is public.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::signs::is_misplaced_value;
use super::words::has_random_word;
use super::{HIDDEN, HIDDEN_AND_CHANGED};
use crate::text::{joined, without_credentials};
use crate::value::Value;

/// The fields that say how a file is encrypted.
const RULES: [&str; 7] = [
    "encrypted_comment_regex",
    "encrypted_regex",
    "encrypted_suffix",
    "mac_only_encrypted",
    "unencrypted_comment_regex",
    "unencrypted_regex",
    "unencrypted_suffix",
];
const THRESHOLD: &str = "shamir_threshold";
const OTHER_PUBLIC_FIELDS: [&str; 6] = [
    THRESHOLD,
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
    /// Such as `age age1…`, each with the numbers of its key groups.
    pub recipients: BTreeMap<String, BTreeSet<usize>>,
    /// `None` if one key is enough.
    quorum: Option<Quorum>,
    /// Such as `encrypted_regex ^data$`.
    rules: BTreeSet<String>,
}

/// SOPS splits the data key among the key groups, so that it takes a key of several to decrypt.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Quorum {
    needed: usize,
    groups: usize,
}

impl Encryption {
    pub fn of(object: &Value) -> Encryption {
        let mut encryption = Encryption::default();
        let Some(block) = block_of(object) else {
            return encryption;
        };
        for recipient in recipients(block) {
            encryption.recipients.entry(recipient).or_default();
        }
        for (index, group) in block["key_groups"].items().iter().enumerate() {
            for recipient in recipients(group) {
                let groups = encryption.recipients.entry(recipient).or_default();
                groups.insert(index + 1);
            }
        }
        encryption.quorum = Quorum::of(block);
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
        for (recipient, groups) in &self.recipients {
            let place = in_groups(groups);
            phrases.push(format!("can be decrypted with {recipient}{place}"));
        }
        phrases.extend(self.quorum.map(|quorum| format!("needs {quorum}")));
        phrases.extend(self.rules.iter().cloned());
        phrases
    }

    /// Who gains and who loses the means to decrypt.
    pub fn readers_since(&self, earlier: &Encryption) -> Vec<String> {
        let mut phrases = Vec::new();
        for (recipient, groups) in &self.recipients {
            let place = in_groups(groups);
            match earlier.recipients.get(recipient) {
                None => phrases.push(format!("can now be decrypted with {recipient}{place}")),
                Some(before) if before != groups && !groups.is_empty() => {
                    phrases.push(format!("now has {recipient}{place}"));
                }
                Some(_) => {}
            }
        }
        for recipient in earlier.recipients.keys() {
            if !self.recipients.contains_key(recipient) {
                phrases.push(format!("is no longer encrypted for {recipient}"));
            }
        }
        if self.quorum != earlier.quorum && !self.recipients.is_empty() {
            phrases.push(match self.quorum {
                Some(quorum) => format!("now needs {quorum}"),
                None => "now needs only one of its keys".into(),
            });
        }
        phrases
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

impl Quorum {
    fn of(block: &Value) -> Option<Quorum> {
        let groups = block["key_groups"].items().len();
        let needed = match block[THRESHOLD] {
            Value::Int(threshold) if threshold > 0 => usize::try_from(threshold).ok()?,
            _ => groups,
        };
        (groups > 1).then_some(Quorum { needed, groups })
    }
}

impl fmt::Display for Quorum {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Quorum { needed, groups } = self;
        write!(out, "keys from {needed} of its {groups} key groups")
    }
}

/// What follows a recipient.
fn in_groups(groups: &BTreeSet<usize>) -> String {
    let numbers: Vec<String> = groups.iter().map(usize::to_string).collect();
    match &numbers[..] {
        [] => String::new(),
        [only] => format!(" in key group {only}"),
        _ => format!(" in key groups {}", joined(&numbers, "and")),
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
