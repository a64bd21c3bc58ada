//! The entries of a ConfigMap or a Secret, as a controller reads them.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::object::Object;
use crate::placeholder;

/// One that is encrypted is a placeholder.
pub fn entries(holder: &Object) -> BTreeMap<String, String> {
    if holder.is_encrypted() {
        return entries(&placeholder::decrypted(holder));
    }
    let is_secret = holder.id.of.is_secret();
    let mut found = BTreeMap::new();
    for (key, value) in holder.value["data"].entries() {
        let text = if is_secret {
            decoded(value.text())
        } else {
            value.text().to_owned()
        };
        found.insert(key.to_string(), text);
    }
    if is_secret {
        for (key, value) in holder.value["stringData"].entries() {
            found.insert(key.to_string(), value.text().to_owned());
        }
    }
    found
}

/// Kustomize breaks long values into lines. What is not base64 is refused where the Secret is checked.
fn decoded(text: &str) -> String {
    let joined = text.replace(['\n', '\r'], "");
    let bytes = STANDARD.decode(joined).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into()
}
