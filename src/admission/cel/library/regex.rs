//! `matches`, `find` and `findAll`.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use regex::{Regex, RegexBuilder};

use super::re2::{self, Fault};
use super::{Function, Run, special};
use crate::admission::cel::CompileError;
use crate::admission::cel::datum::{Datum, Stop};

const MATCHES: &str = "(string string) bool; string.(string) bool";
const FIND_ALL: &str = "string.(string) list<string>; string.(string int) list<string>";

pub const FUNCTIONS: &[Function] = &[
    special("matches", MATCHES, Run::Search(Kind::Matches)),
    special("find", "string.(string) string", Run::Search(Kind::Find)),
    special("findAll", FIND_ALL, Run::Search(Kind::FindAll)),
];

const MOST_REMEMBERED: usize = 256;
/// In bytes.
const LARGEST_REGEX: usize = 2_000_000;
const MOST_MATCHES: usize = crate::admission::cel::evaluate::MOST_STEPS;

#[derive(Clone, Copy)]
pub enum Kind {
    Matches,
    Find,
    FindAll,
}

type Compiled = Result<Regex, Fault>;

/// One call in an expression.
pub struct Search {
    kind: Kind,
    literal: Option<Compiled>,
    /// Patterns that come from parameters, and so are the same for many objects.
    remembered: RwLock<HashMap<String, Arc<Compiled>>>,
}

fn compile(pattern: &str) -> Compiled {
    let built = RegexBuilder::new(&re2::translate(pattern)?)
        .size_limit(LARGEST_REGEX)
        .nest_limit(50)
        .build();
    built.map_err(|_| Fault::Unsure)
}

impl Search {
    pub fn new(kind: Kind, pattern: Option<&str>) -> Result<Search, CompileError> {
        let literal = pattern.map(compile);
        if let Some(Err(Fault::Invalid(reason))) = literal {
            return Err(CompileError::Invalid(reason.into()));
        }
        Ok(Search {
            kind,
            literal,
            remembered: RwLock::default(),
        })
    }

    pub fn is_literal(&self) -> bool {
        self.literal.is_some()
    }

    /// `limit` is the most matches to find, unless it is negative.
    pub fn run<'a>(&self, text: &str, pattern: &str, limit: i64) -> Result<Datum<'a>, Stop<'a>> {
        match &self.literal {
            Some(compiled) => self.search(compiled, text, limit),
            None => self.search(&self.recall(pattern), text, limit),
        }
    }

    fn recall(&self, pattern: &str) -> Arc<Compiled> {
        let known = self
            .remembered
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(compiled) = known.get(pattern) {
            return compiled.clone();
        }
        drop(known);
        let compiled = Arc::new(compile(pattern));
        let mut known = self
            .remembered
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        if known.len() >= MOST_REMEMBERED {
            known.clear();
        }
        known.insert(pattern.into(), compiled.clone());
        compiled
    }

    fn search<'a>(
        &self,
        compiled: &Compiled,
        text: &str,
        limit: i64,
    ) -> Result<Datum<'a>, Stop<'a>> {
        let regex = match compiled {
            Ok(regex) => regex,
            Err(Fault::Invalid(reason)) => return Err(Stop::Error(reason)),
            Err(Fault::Unsure) => return Err(Stop::Unknown("a regex is unusual or too large")),
        };
        Ok(match self.kind {
            Kind::Matches => Datum::Bool(regex.is_match(text)),
            Kind::Find => Datum::text(regex.find(text).map_or("", |found| found.as_str())),
            Kind::FindAll => {
                let most = usize::try_from(limit).unwrap_or(usize::MAX);
                let all = regex.find_iter(text).take(most.min(MOST_MATCHES));
                Datum::list(all.map(|found| Datum::text(found.as_str())).collect())
            }
        })
    }
}
