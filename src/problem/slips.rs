//! Slips that are hard to see in the text at fault: odd characters, and what is left of a template.

use super::{Code, Problem};

pub const BRACES: &str =
    "`{{` looks like a Helm or Jinja template; render it first, or quote it if it is text";
const YTT: &str = "`#@` looks like a ytt template; render it first, or add the file to `exclude`";

/// A character that cannot be seen, or that passes for one of ASCII's.
#[derive(Clone, Copy)]
pub struct OddCharacter {
    character: char,
    class: Class,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Space,
    Invisible,
    Quote,
    Punctuation,
    Letter,
}

impl OddCharacter {
    fn new(character: char) -> Option<OddCharacter> {
        let class = match character {
            ' '..='~' | '\t' | '\n' | '\r' => return None,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{180E}' | '\u{3164}' | '\u{FEFF}' => {
                Class::Invisible
            }
            '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{2069}' => {
                Class::Invisible
            }
            '\u{FE00}'..='\u{FE0F}' | '\u{E0000}'..='\u{E007F}' => Class::Invisible,
            '\u{2018}'..='\u{201F}' => Class::Quote,
            '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{FF01}'..='\u{FF5E}' => Class::Punctuation,
            // Greek and Cyrillic.
            '\u{391}'..='\u{3C9}' | '\u{400}'..='\u{45F}' => Class::Letter,
            _ if character.is_control() => Class::Invisible,
            _ if character.is_whitespace() => Class::Space,
            _ => return None,
        };
        Some(OddCharacter { character, class })
    }

    /// `holder` is the sentence's subject.
    pub fn advice(self, holder: &str) -> String {
        let name = match (self.character, self.class) {
            ('\u{A0}' | '\u{202F}', _) => "a no-break space",
            ('\u{200B}', _) => "a zero-width space",
            ('\u{FEFF}', _) => "a byte-order mark",
            (_, Class::Space) => "an unusual space",
            (_, Class::Invisible) => "an invisible character",
            (_, Class::Quote) => "a curly quote",
            (_, Class::Punctuation) => "a typographic character",
            (_, Class::Letter) => "a Greek or Cyrillic letter",
        };
        let remedy = match self.class {
            Class::Space => ", which YAML does not take for a space",
            Class::Invisible => "; remove it",
            Class::Quote => ", which YAML does not take for a quote",
            Class::Punctuation | Class::Letter => ", which only looks like ASCII",
        };
        let number = u32::from(self.character);
        format!("{holder} has {name} (U+{number:04X}){remedy}")
    }
}

pub fn invisible_character(text: &str) -> Option<OddCharacter> {
    let mut odd = text.chars().filter_map(OddCharacter::new);
    odd.find(|odd| matches!(odd.class, Class::Space | Class::Invisible))
}

/// An invisible character, or else one that looks like another.
pub fn odd_character(text: &str) -> Option<OddCharacter> {
    if let Some(invisible) = invisible_character(text) {
        return Some(invisible);
    }
    for word in text.split(' ') {
        // A word that is all Greek or Cyrillic is meant to be.
        let has_latin = word.contains(|c: char| c.is_ascii_alphabetic());
        let mut odd = word.chars().filter_map(OddCharacter::new);
        if let Some(found) = odd.find(|odd| odd.class != Class::Letter || has_latin) {
            return Some(found);
        }
    }
    None
}

/// Advice for a text that another tool was meant to fill in.
pub fn template(text: &str) -> Option<&'static str> {
    if text.contains("{%") {
        Some("this looks like a Jinja template; render it first, or add the file to `exclude`")
    } else if text.contains("{{") {
        Some(BRACES)
    } else if text.contains("${") {
        Some(
            "`${` looks like a variable, which beget fills in only for a Flux Kustomization with `postBuild`",
        )
    } else if text.contains("#@ ") {
        Some(YTT)
    } else {
        None
    }
}

/// What an error's own text shows of its cause.
pub(super) fn cause(problem: &Problem) -> Option<String> {
    // The reader knows more of the first two, and logic and substitution have their own words.
    let has_own_cause = matches!(
        problem.code,
        Code::YamlSyntax
            | Code::YamlKey
            | Code::BreaksBuild
            | Code::Logic
            | Code::Limit
            | Code::Substitution
            | Code::UndefinedVariable
    );
    if has_own_cause || !problem.is_error() {
        return None;
    }
    let marked = marked_text(problem);
    if let Some(character) = odd_character(&marked) {
        return Some(character.advice("this text"));
    }
    if let Some(character) = invisible_character(&problem.message) {
        return Some(character.advice("the quoted text"));
    }
    let may_be_tag_of_a_job = problem.code == Code::InvalidSpec && marked.contains("{{");
    if !may_be_tag_of_a_job && let Some(cause) = template(&marked) {
        return Some(cause.into());
    }
    // To YAML, ytt's value is a comment.
    let line = problem.location.as_ref()?.text.as_ref()?;
    line.contains(": #@ ").then(|| YTT.into())
}

/// The part of its line that a problem points at.
fn marked_text(problem: &Problem) -> String {
    let Some(location) = &problem.location else {
        return String::new();
    };
    let line = location.text.as_deref().unwrap_or_default();
    let from_mark = line.chars().skip(location.column.saturating_sub(1));
    from_mark.take(location.width).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::Location;

    #[test]
    fn the_marked_text_gives_the_cause() {
        let cases = [
            ("db\u{200B}", Some("a zero-width space (U+200B)")),
            ("d\u{AD}b", Some("an invisible character (U+00AD)")),
            ("db\u{A0}", Some("a no-break space (U+00A0)")),
            ("“db”", Some("a curly quote (U+201C)")),
            ("my–db", Some("a typographic character (U+2013)")),
            ("d\u{430}ta", Some("a Greek or Cyrillic letter (U+0430)")),
            ("${NAME}", Some("postBuild")),
            ("'{{ name }}'", Some("Helm or Jinja")),
            ("#@ data.values.name", Some("ytt")),
            ("база", None),
            ("Db", None),
        ];
        for (value, expected) in cases {
            let location = Location {
                column: "name: ".len() + 1,
                width: value.chars().count(),
                text: Some(format!("name: {value} # “{{{{ not marked")),
                ..Location::default()
            };
            let found = cause(&Problem::new(Code::Pattern, "wrong").at(location));
            match expected {
                Some(words) => assert!(found.unwrap().contains(words), "{value}"),
                None => assert_eq!(found, None, "{value}"),
            }
        }
    }
}
