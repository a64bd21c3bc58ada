//! The platform's `values`, as the built-in kinds read them. A fault is reported in beget.yaml, once for all parents.

use super::build::Build;
use crate::problem::{Code, Problem};
use crate::syntax::{self, Syntax};
use crate::text::nearest;
use crate::value::{FieldPath, Value};

const DOMAIN: Syntax = Syntax {
    described: "a lower-case DNS name, such as example.com",
    ..syntax::DNS_SUBDOMAIN
};
const AWS_REGION: Syntax = Syntax {
    test: |text| syntax::is_dns_label(text) && text.ends_with(|c: char| c.is_ascii_digit()),
    described: "an AWS region, such as eu-central-1",
};

impl<'a> Build<'a> {
    pub fn raw_value(&self, path: &str) -> &'a Value {
        self.context.environment.values.at(path)
    }

    /// A string that must be set. After reporting a fault, it gives a stand-in.
    pub fn value(&mut self, path: &str, syntax: Syntax) -> &'a str {
        let values = &self.context.environment.values;
        // A typo is reported below, with a better hint.
        if values.at(path).is_null() && Typo::find(values, path).is_none() {
            let kind = &self.parent.id.of.kind;
            let problem = bad_value(path, &format!("is not set, and every {kind} needs it"))
                .hint(format!("it must be {}", syntax.described));
            self.refuse_value(path, problem);
        }
        self.optional_value(path, syntax).unwrap_or("unset")
    }

    pub fn optional_value(&mut self, path: &str, syntax: Syntax) -> Option<&'a str> {
        match self.raw_value(path) {
            Value::Str(text) if syntax.accepts(text) => return Some(text),
            Value::Null => {
                if let Some(typo) = Typo::find(&self.context.environment.values, path) {
                    let problem = bad_value(path, "is not set")
                        .hint(format!("did you mean `{}`?", typo.meant));
                    self.refuse_value(&typo.path, problem);
                }
            }
            Value::Str(_) | Value::List(_) | Value::Map(_) => {
                let complaint = format!("must be {}", syntax.described);
                self.refuse_value(path, bad_value(path, &complaint));
            }
            other => {
                let complaint = format!("must be a string, not {}", other.type_name());
                self.refuse_value(path, bad_value(path, &complaint).hint("quote it"));
            }
        }
        None
    }

    /// Reports a problem at `values.<path>` in beget.yaml.
    pub fn refuse_value(&mut self, path: &str, problem: Problem) {
        let field = FieldPath::from("values").join(&path.into());
        let place = self.context.environment.place.below(field);
        self.report(place.blame(problem));
    }

    pub fn domain(&mut self) -> &'a str {
        self.value("domain", DOMAIN)
    }

    pub fn region(&mut self) -> &'a str {
        self.value("aws.region", AWS_REGION)
    }
}

pub fn bad_value(path: &str, complaint: &str) -> Problem {
    Problem::new(Code::Values, format!("`values.{path}` {complaint}"))
}

/// A key in `values` that looks like a slip for another.
struct Typo<'p> {
    /// The path to the key as it is written.
    path: String,
    meant: &'p str,
}

impl<'p> Typo<'p> {
    /// Looks for a typo of the last key in `path`.
    fn find(values: &Value, path: &'p str) -> Option<Typo<'p>> {
        let (above, meant) = path.rsplit_once('.').unwrap_or(("", path));
        let mapping = if above.is_empty() {
            values
        } else {
            values.at(above)
        };
        let keys = mapping.entries().iter().map(|(key, _)| key.as_str());
        let written = nearest(meant, keys)?;
        if written == meant {
            return None;
        }
        Some(Typo {
            path: format!("{above}.{written}"),
            meant,
        })
    }
}
