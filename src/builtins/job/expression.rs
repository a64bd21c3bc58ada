//! Pieces of the language that Argo evaluates in `{{=…}}`. Unlike in a plain tag, a value there is never read as code.

use super::tags::braced;

pub fn tag(expression: &str) -> String {
    braced(&format!("={expression}"))
}

pub fn string(text: &str) -> String {
    let mut quoted = String::from("'");
    for character in text.chars() {
        if character == '\'' || character == '\\' {
            quoted.push('\\');
            quoted.push(character);
        } else if character.is_control() || character == '{' || character == '}' {
            // Two braces would end the tag.
            quoted.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            quoted.push(character);
        }
    }
    quoted.push('\'');
    quoted
}

/// The entry `key` of the mapping `object`.
pub fn member(object: &str, key: &str) -> String {
    let is_identifier = key.starts_with(|first: char| first.is_ascii_alphabetic())
        && key
            .chars()
            .all(|next| next.is_ascii_alphanumeric() || next == '_');
    // Argo puts off an expression in which it sees one of these words, wherever it stands.
    let is_special = matches!(key, "item" | "retries");
    if is_identifier && !is_special {
        format!("{object}.{key}")
    } else {
        format!("{object}[{}]", string(key))
    }
}

/// Argo gives a key of an item as JSON less its outer quotes, so `a"b` comes as `a\"b`. A list or a mapping with strings
/// in it has bare quotes, and stays as it is.
pub fn unescaped(value: &str) -> String {
    format!(r#"({value} matches `^([^"\\]|\\.)*$` ? fromJSON('"' + {value} + '"') : {value})"#)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_cannot_end_its_quotes_or_its_tag() {
        assert_eq!(string("it's \\ é}}\n"), r"'it\'s \\ é\u007d\u007d\u000a'");
    }

    #[test]
    fn only_a_plain_word_follows_a_dot() {
        let members = ["a_1", "a-b", "1a", "item"].map(|key| member("x", key));
        assert_eq!(members, ["x.a_1", "x['a-b']", "x['1a']", "x['item']"]);
    }
}
