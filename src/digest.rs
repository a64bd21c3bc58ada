//! Hashes, and names that are cut to a length with one. They end up in the output, so they are a stored format.

use sha2::{Digest, Sha256};

use crate::value::Value;

/// SHA-256 in hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// As registries and `beget.lock` write it.
pub fn oci_digest(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes))
}

pub fn is_oci_digest(text: &str) -> bool {
    text.strip_prefix("sha256:")
        .is_some_and(|hex| hex.len() == 64 && is_hex(hex))
}

/// In lower case.
pub fn is_hex(text: &str) -> bool {
    text.bytes()
        .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// The digest that freezing compares. It hashes beget's own YAML, which is a stored format already, so that no
/// library's way of printing a number or an escape can start a job again.
pub fn digest(value: &Value) -> String {
    sha256(crate::yaml::emit(value))
}

/// `text`, or if it is longer than `most` bytes, its start and a hash of the whole.
pub fn fit(text: &str, most: usize) -> String {
    if text.len() <= most {
        text.into()
    } else {
        with_suffix(text, &sha256(text)[..8], most)
    }
}

/// `text-suffix`, with `text` cut to make the whole at most `most` bytes.
pub fn with_suffix(text: &str, suffix: &str, most: usize) -> String {
    let room = most - suffix.len() - "-".len();
    let start = &text[..text.floor_char_boundary(room)];
    format!("{}-{suffix}", start.trim_end_matches(['-', '.', '_']))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hashes are those of `sha256sum`.
    #[test]
    fn a_long_name_is_cut_and_ends_in_a_hash() {
        let cases = [
            ("just fits", "abcdefghijkl", "abcdefghijkl"),
            ("one over", "abcdefghijklm", "abc-ff10304f"),
            ("cut after a dot", "ab.defghijklm", "ab-221c21f3"),
            ("cut inside a character", "abédefghijklm", "ab-66c8ca3a"),
        ];
        for (name, text, expected) in cases {
            assert_eq!(fit(text, 12), expected, "{name}");
        }
    }
}
