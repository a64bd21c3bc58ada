//! The files of one program. They are read once, so that every worker loads the same logic however late it starts.

use std::collections::{HashMap, HashSet};

use crate::problem::{Code, Problem};
use crate::tree::{self, Tree};
use crate::yaml;

/// What loading a program has found.
#[derive(Default)]
pub struct Sources {
    texts: HashMap<String, String>,
    existing: HashSet<String>,
}

/// Where a worker's files come from.
pub enum Shelf<'a> {
    /// The first load, whose findings are recorded.
    Tree(&'a dyn Tree, &'a mut Sources),
    Recorded(&'a Sources),
}

impl Sources {
    pub fn files(&self) -> Vec<&str> {
        let mut files: Vec<&str> = self.texts.keys().map(String::as_str).collect();
        files.sort_unstable();
        files
    }
}

impl Shelf<'_> {
    pub fn text(&mut self, file: &str) -> Result<String, Problem> {
        match self {
            Shelf::Tree(tree, sources) => {
                let text = yaml::decode(file, &tree::read_inside(*tree, file)?)?;
                sources.texts.insert(file.into(), text.clone());
                Ok(text)
            }
            Shelf::Recorded(sources) => sources.texts.get(file).cloned().ok_or_else(|| {
                Problem::new(Code::Internal, format!("`{file}` was not loaded at first"))
            }),
        }
    }

    pub fn has(&mut self, file: &str) -> bool {
        match self {
            Shelf::Tree(tree, sources) => {
                let exists = tree::is_within(file, "") && matches!(tree.entry(file), Ok(Some(_)));
                if exists {
                    sources.existing.insert(file.into());
                }
                exists
            }
            Shelf::Recorded(sources) => sources.existing.contains(file),
        }
    }
}
