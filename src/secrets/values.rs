//! Gathers the values that are to be kept out of messages.

use super::PLACEHOLDER_PREFIX;
use super::embedded::{self, Search};
use super::nested;
use super::signs::is_misplaced_value;
use super::words::{has_random_word, is_common, is_credential_key};
use crate::object::Object;
use crate::syntax;
use crate::value::{Value, from_json};

#[derive(Default)]
pub struct Values(pub(super) Vec<Known>);

pub(super) struct Known {
    pub bytes: Vec<u8>,
    pub certainty: Certainty,
}

/// How sure it is that a message which has these letters gives a secret away. It matters only for ordinary words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Such as `admin`, or one word of a longer value.
    Unlikely,
    /// A chart's value, of which it is not known whether it goes into a Secret.
    Possible,
    Certain,
}

impl Values {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The values of the Secrets that an object is or holds.
    pub fn add_object(&mut self, object: &Object) {
        if object.is_encrypted() {
            return;
        }
        let first_new = self.0.len();
        self.add_secrets_in(&object.value);
        // A database is often named after its namespace.
        for known in &mut self.0[first_new..] {
            let id = &object.id;
            if known.bytes == id.name.as_bytes() || known.bytes == id.namespace.as_bytes() {
                known.certainty = Certainty::Unlikely;
            }
        }
    }

    pub fn add_secrets_in(&mut self, value: &Value) {
        for part in nested::find(value).parts {
            if part.is_document {
                self.add_secrets_in_text(part.content.text());
            } else {
                self.add_leaves(&part.content, Certainty::Certain);
            }
        }
    }

    /// The text need not be valid YAML.
    pub fn add_secrets_in_text(&mut self, text: &str) {
        for span in embedded::find(text, Search::Secrets).spans {
            match span.decoded {
                Some(decoded) => self.add_secrets_in_text(&decoded),
                None => {
                    let value = text[span.range].trim_matches(['"', '\'']);
                    self.add_text(value, Certainty::Certain);
                }
            }
        }
    }

    /// What is under such a key as `password`. Logic that fails has made no Secret to go by.
    pub fn add_credentials(&mut self, value: &Value) {
        for item in value.items() {
            // As in a container's `env`.
            if is_credential_key(item["name"].text()) {
                self.add_leaves(&item["value"], Certainty::Certain);
            }
            self.add_credentials(item);
        }
        for (key, field) in value.entries() {
            if is_credential_key(key) && field.as_map().is_none() {
                self.add_leaves(field, Certainty::Certain);
            } else if is_credential_key(key) || matches!(key.as_str(), "secret" | "secrets") {
                // This may as well name a Secret.
                self.add_random_leaves(field);
            }
            self.add_credentials(field);
        }
    }

    /// A chart may put any of its values into a Secret.
    pub fn add_chart_values(&mut self, values: &Value) {
        self.add_leaves(values, Certainty::Possible);
        self.add_credentials(values);
    }

    /// The same for a file of values that cannot be parsed.
    pub fn add_broken_chart_values(&mut self, text: &str) {
        for line in text.lines() {
            let value = line.split_once(": ").map_or(line, |(_, value)| value);
            self.add_text(value, Certainty::Possible);
        }
    }

    /// All of a text that goes into a Secret, such as a generator's file or its `KEY=value`.
    pub fn add_content(&mut self, text: &str) {
        self.add_text(text, Certainty::Certain);
    }

    /// The strings that look like a password, of fields that may go into a Secret.
    pub fn add_random_leaves(&mut self, value: &Value) {
        if has_random_word(value.text()) {
            self.add_text(value.text(), Certainty::Possible);
        }
        for item in value.items() {
            self.add_random_leaves(item);
        }
        for (_, field) in value.entries() {
            self.add_random_leaves(field);
        }
    }

    fn add_leaves(&mut self, value: &Value, certainty: Certainty) {
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Int(_) | Value::Float(_) => self.add_text(&value.to_string(), certainty),
            Value::Str(text) => self.add_text(text, certainty),
            Value::List(items) => {
                for item in items {
                    self.add_leaves(item, certainty);
                }
            }
            Value::Map(entries) => {
                for (key, entry) in entries.iter() {
                    if entry.is_null() || is_misplaced_value(key) {
                        self.add_text(key, certainty);
                    }
                    self.add_leaves(entry, certainty);
                }
            }
        }
    }

    /// As written, and decoded if it is base64.
    fn add_text(&mut self, text: &str, certainty: Certainty) {
        if is_placeholder(text) {
            return;
        }
        self.add_with_fields(text, certainty);
        let Some(bytes) = syntax::base64(text.trim()) else {
            return;
        };
        match std::str::from_utf8(&bytes) {
            Ok(decoded) => self.add_with_fields(decoded, certainty),
            Err(_) => self.0.push(Known { bytes, certainty }),
        }
    }

    /// A value may be a whole file of settings, and logic may take it apart.
    fn add_with_fields(&mut self, text: &str, certainty: Certainty) {
        self.add_whole(text, certainty);
        if text.starts_with('{')
            && let Ok(json) = from_json(text.as_bytes())
        {
            self.add_credentials(&json);
        }
        for line in text.lines() {
            if let Some((key, value)) = line.split_once([':', '=']) {
                if is_credential_key(key.trim()) {
                    self.add_whole(value, certainty);
                } else if let Some(password) = password_in_url(line) {
                    self.add_whole(password, certainty);
                }
            }
        }
    }

    fn add_whole(&mut self, text: &str, mut certainty: Certainty) {
        let text = text.trim();
        if is_common(text) {
            certainty = Certainty::Unlikely;
        }
        self.0.push(Known {
            bytes: text.into(),
            certainty,
        });
    }
}

fn password_in_url(text: &str) -> Option<&str> {
    let (_, after_scheme) = text.split_once("://")?;
    let (credentials, _) = after_scheme.rsplit_once('@')?;
    let (_, password) = credentials.split_once(':')?;
    Some(password)
}

/// As it is, or in base64. It stands for a value, and is none.
fn is_placeholder(text: &str) -> bool {
    let is_one =
        |text: &str| text.starts_with(PLACEHOLDER_PREFIX) && !text.contains(char::is_whitespace);
    let decoded = syntax::base64(text).unwrap_or_default();
    is_one(text) || is_one(&String::from_utf8_lossy(&decoded))
}
