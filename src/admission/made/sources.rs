//! Where in its maker each part of a made object is written.

use std::borrow::Cow;

use crate::value::FieldPath;

/// Paths stay text until one is asked for, which is only when something is wrong.
type PathText = Cow<'static, str>;

#[derive(Clone)]
pub struct Sources {
    /// Stands for whatever no link covers.
    nearest: PathText,
    links: Vec<Link>,
}

#[derive(Clone)]
struct Link {
    made: PathText,
    source: PathText,
    relation: Relation,
}

#[derive(Clone, Copy)]
enum Relation {
    /// What is below the one is below the other too.
    Copy,
    Cause,
}

impl Sources {
    pub fn near(nearest: impl Into<PathText>) -> Sources {
        Sources {
            nearest: nearest.into(),
            links: Vec::new(),
        }
    }

    /// For an object that has the `metadata` and the `spec` of the template at this path.
    pub fn template(path: impl Into<PathText>) -> Sources {
        let mut sources = Sources::near("");
        sources.copied("", path);
        sources
    }

    pub fn copied(&mut self, made: impl Into<PathText>, source: impl Into<PathText>) {
        self.add(made.into(), source.into(), Relation::Copy);
    }

    pub fn caused(&mut self, made: impl Into<PathText>, source: impl Into<PathText>) {
        self.add(made.into(), source.into(), Relation::Cause);
    }

    fn add(&mut self, made: PathText, source: PathText, relation: Relation) {
        self.links.push(Link {
            made,
            source,
            relation,
        });
    }

    /// The longest link decides, and of two such the later.
    pub fn of(&self, path: &FieldPath) -> FieldPath {
        let mut found = FieldPath::from(&*self.nearest);
        let mut longest = 0;
        for link in &self.links {
            let made = FieldPath::from(&*link.made);
            let Some(rest) = path.0.strip_prefix(made.0.as_slice()) else {
                continue;
            };
            if made.0.len() < longest {
                continue;
            }
            longest = made.0.len();
            found = FieldPath::from(&*link.source);
            if matches!(link.relation, Relation::Copy) {
                found.0.extend_from_slice(rest);
            }
        }
        found
    }
}
