//! Draws random objects from the rules in `testdata/admission/grammar`, whose `common.yaml` explains the notation.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use serde_yaml::Value as Template;

use crate::support::{Random, read_project_file};

/// Templates by name.
pub struct Grammar(BTreeMap<String, Template>);

/// Draws the objects of one world.
pub struct Drawer<'a> {
    grammar: &'a Grammar,
    pub random: Random,
    /// What was set from outside, and the rules that are drawn only once.
    fixed: BTreeMap<String, Value>,
}

impl Grammar {
    /// A rule replaces one of the same name in an earlier file.
    pub fn read(files: &[&str]) -> Grammar {
        let mut rules = BTreeMap::new();
        for file in files {
            let text = read_project_file(&format!("testdata/admission/grammar/{file}.yaml"));
            let more: BTreeMap<String, Template> = serde_yaml::from_str(&text).expect(file);
            rules.extend(more);
        }
        Grammar(rules)
    }

    pub fn drawer(&self, random: Random) -> Drawer<'_> {
        Drawer {
            grammar: self,
            random,
            fixed: BTreeMap::new(),
        }
    }
}

impl Drawer<'_> {
    pub fn set(&mut self, rule: &str, text: &str) {
        self.fixed.insert(rule.to_owned(), text.into());
    }

    pub fn draw(&mut self, rule: &str) -> Value {
        if let Some(value) = self.fixed.get(rule) {
            return value.clone();
        }
        let Some(template) = self.grammar.0.get(rule) else {
            panic!("there is no rule `{rule}`");
        };
        let value = self.expand(template);
        if rule.starts_with(char::is_uppercase) {
            self.fixed.insert(rule.to_owned(), value.clone());
        }
        value
    }

    fn expand(&mut self, template: &Template) -> Value {
        match template {
            Template::String(text) => self.expand_text(text),
            Template::Sequence(parts) => self.expand_list(parts),
            Template::Mapping(fields) => self.expand_fields(fields),
            Template::Tagged(tagged) => {
                let parts = tagged.value.as_sequence().unwrap();
                self.combine(&tagged.tag.to_string(), parts)
            }
            scalar => serde_json::to_value(scalar).unwrap(),
        }
    }

    fn combine(&mut self, tag: &str, parts: &[Template]) -> Value {
        match tag {
            "!one" => {
                let part = self.random.pick(parts);
                self.expand(part)
            }
            "!merge" => {
                let mut merged = Value::Null;
                for part in parts {
                    merge(&mut merged, self.expand(part));
                }
                merged
            }
            _ => panic!("there is no tag `{tag}`"),
        }
    }

    fn expand_list(&mut self, parts: &[Template]) -> Value {
        let mut list = Vec::new();
        for part in parts {
            match self.expand(part) {
                Value::Null => {}
                Value::Array(items) => list.extend(items),
                item => list.push(item),
            }
        }
        Value::Array(list)
    }

    fn expand_fields(&mut self, fields: &serde_yaml::Mapping) -> Value {
        let mut map = Map::new();
        for (key, template) in fields {
            let mut key = key.as_str().unwrap();
            if let Some(with_chance) = key.strip_suffix('%') {
                let (name, percent) = with_chance.rsplit_once(' ').unwrap();
                if self.random.below(100) >= percent.parse().unwrap() {
                    continue;
                }
                key = name;
            }
            let value = self.expand(template);
            if !value.is_null() {
                map.insert(spell(self.expand_text(key)), value);
            }
        }
        Value::Object(map)
    }

    /// Goes from the last `$(` to the first, so that one may be a part of another's name.
    fn expand_text(&mut self, text: &str) -> Value {
        let mut text = text.to_owned();
        while let Some(start) = text.rfind("$(") {
            let end = start + text[start..].find(')').unwrap();
            let inside = &text[start + 2..end];
            let value = if inside.contains('|') {
                let choices: Vec<&str> = inside.split('|').collect();
                Value::from(*self.random.pick(&choices))
            } else {
                self.draw(inside)
            };
            if start == 0 && end + 1 == text.len() {
                return value;
            }
            text.replace_range(start..=end, &spell(value));
        }
        text.into()
    }
}

/// Mappings are merged, and all else is replaced. Null changes nothing.
pub fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (_, Value::Null) => {}
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}

fn spell(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}
