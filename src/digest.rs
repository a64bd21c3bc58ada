//! Hashes, and names that are cut to a length with one. They end up in the output, so they are a stored format.

use sha2::{Digest, Sha256};

use crate::value::Value;

/// SHA-256 in hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    Sha256::digest(bytes)
        .iter()
        .flat_map(|byte| [digit(byte >> 4), digit(byte & 15)])
        .collect()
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
    let start = &text[..text.floor_char_boundary(most - suffix.len() - 1)];
    format!("{}-{suffix}", start.trim_end_matches(['-', '.', '_']))
}
