//! Which objects a patch is for, or one of Flux's rules for fields to ignore.

use regex::Regex;

use super::file;
use crate::object::Object;
use crate::selector;
use crate::value::Value;

pub struct Target {
    group: Matcher,
    version: Matcher,
    kind: Matcher,
    name: Matcher,
    namespace: Matcher,
    label_selector: Value,
    annotation_selector: Value,
}

/// What one field of an object's identity must be.
enum Matcher {
    Any,
    Exactly(String),
    Regex {
        written: String,
        whole: Regex,
    },
    /// To Kustomize, no namespace and `default` are the same.
    DefaultNamespace {
        written: String,
    },
}

impl Target {
    pub fn new(target: &file::Target) -> Result<Target, String> {
        Ok(Target {
            group: Matcher::parse(target.group.as_deref())?,
            version: Matcher::parse(target.version.as_deref())?,
            kind: Matcher::parse(target.kind.as_deref())?,
            name: Matcher::parse(target.name.as_deref())?,
            namespace: Matcher::parse(target.namespace.as_deref())?,
            label_selector: parse_selector(target.label_selector.as_deref())?,
            annotation_selector: parse_selector(target.annotation_selector.as_deref())?,
        })
    }

    pub fn exactly(object: &Object) -> Target {
        let id = &object.id;
        let written = id.namespace.to_string();
        let namespace = if is_default_namespace(&written) {
            Matcher::DefaultNamespace { written }
        } else {
            Matcher::Exactly(written)
        };
        Target {
            group: Matcher::Exactly(id.of.group.to_string()),
            version: Matcher::Exactly(object.version().into()),
            kind: Matcher::Exactly(id.of.kind.to_string()),
            name: Matcher::Exactly(id.name.to_string()),
            namespace,
            label_selector: Value::Null,
            annotation_selector: Value::Null,
        }
    }

    pub fn matches(&self, object: &Object) -> bool {
        let id = &object.id;
        let metadata = &object.value["metadata"];
        self.group.matches(&id.of.group)
            && self.version.matches(object.version())
            && self.kind.matches(&id.of.kind)
            && self.name.matches(&id.name)
            && self.namespace.matches(&id.namespace)
            && selector::matches(&self.label_selector, &metadata["labels"])
            && selector::matches(&self.annotation_selector, &metadata["annotations"])
    }

    /// What the namespace of every object that it matches starts with.
    pub fn namespace_prefix(&self) -> &str {
        self.namespace.prefix()
    }

    /// What the name of every object that it matches starts with.
    pub fn name_prefix(&self) -> &str {
        self.name.prefix()
    }

    pub fn describe(&self) -> String {
        let fields = [
            ("group", &self.group),
            ("version", &self.version),
            ("kind", &self.kind),
            ("name", &self.name),
            ("namespace", &self.namespace),
        ];
        let mut wanted = Vec::new();
        for (field, matcher) in fields {
            match matcher.written() {
                None => {}
                Some("") => wanted.push(format!("no {field}")),
                Some(text) => wanted.push(format!("{field} `{text}`")),
            }
        }
        if has_terms(&self.label_selector) || has_terms(&self.annotation_selector) {
            wanted.push("what its selector matches".into());
        }
        format!("it looks for {}", wanted.join(", "))
    }
}

impl Matcher {
    fn parse(written: Option<&str>) -> Result<Matcher, String> {
        let written = written.unwrap_or_default();
        if written.is_empty() {
            return Ok(Matcher::Any);
        }
        if written.chars().all(stands_for_itself) {
            return Ok(Matcher::Exactly(written.into()));
        }
        let whole = Regex::new(&format!("^(?:{written})$"))
            .map_err(|_| format!("`{written}` is not a regular expression"))?;
        Ok(Matcher::Regex {
            written: written.into(),
            whole,
        })
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Matcher::Any => true,
            Matcher::Exactly(wanted) => text == wanted,
            Matcher::Regex { whole, .. } => whole.is_match(text),
            Matcher::DefaultNamespace { .. } => is_default_namespace(text),
        }
    }

    fn prefix(&self) -> &str {
        match self {
            Matcher::Any | Matcher::DefaultNamespace { .. } => "",
            Matcher::Exactly(wanted) => wanted,
            Matcher::Regex { written, .. } => literal_prefix(written),
        }
    }

    fn written(&self) -> Option<&str> {
        match self {
            Matcher::Any => None,
            Matcher::Exactly(written)
            | Matcher::Regex { written, .. }
            | Matcher::DefaultNamespace { written } => Some(written),
        }
    }
}

/// In a regular expression, outside brackets.
fn stands_for_itself(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | ':')
}

/// What every match of a regular expression starts with.
fn literal_prefix(pattern: &str) -> &str {
    if pattern.contains('|') {
        return "";
    }
    let rest = pattern.trim_start_matches(stands_for_itself);
    let mut length = pattern.len() - rest.len();
    // Only `.` and an escape are sure to leave the character before them as it is.
    if !rest.starts_with(['.', '\\']) {
        length = length.saturating_sub(1);
    }
    // A bracket that closes early makes what is before it optional, as in `ab)?(c`.
    if rest.contains(')') {
        ""
    } else {
        &pattern[..length]
    }
}

fn is_default_namespace(namespace: &str) -> bool {
    matches!(namespace, "" | "default")
}

fn parse_selector(written: Option<&str>) -> Result<Value, String> {
    let written = written.unwrap_or_default();
    selector::parse(written).ok_or_else(|| format!("`{written}` is not a selector"))
}

fn has_terms(selector: &Value) -> bool {
    !selector["matchExpressions"].items().is_empty()
}
