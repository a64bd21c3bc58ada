//! The platform's `values`, as the built-in kinds read them. A fault is reported in beget.yaml, once for all parents.

use super::build::Build;
use crate::problem::{Code, Problem};
use crate::syntax::{self, Syntax};
use crate::text::nearest;
use crate::value::{FieldPath, Value};

impl<'a> Build<'a> {
    pub fn raw_value(&self, path: &str) -> &'a Value {
        self.context.environment.values.at(path)
    }

    /// A string that must be set. After reporting a fault, it gives a stand-in.
    pub fn value(&mut self, path: &str, syntax: Syntax) -> &'a str {
        if self.raw_value(path).is_null() && self.mistyped(path).is_none() {
            let problem = Problem::new(
                Code::Values,
                format!(
                    "`values.{path}` is not set, and every {} needs it",
                    self.parent.id.of.kind
                ),
            );
            self.refuse_value(
                path,
                problem.hint(format!("it must be {}", syntax.described)),
            );
        }
        self.optional_value(path, syntax).unwrap_or("unset")
    }

    pub fn optional_value(&mut self, path: &str, syntax: Syntax) -> Option<&'a str> {
        let fault =
            |complaint: String| Problem::new(Code::Values, format!("`values.{path}` {complaint}"));
        let (at, problem) = match self.raw_value(path) {
            Value::Str(text) if (syntax.test)(text) => return Some(text),
            Value::Null => {
                let (typo, meant) = self.mistyped(path)?;
                (
                    typo,
                    fault("is not set".into()).hint(format!("did you mean `{meant}`?")),
                )
            }
            Value::Str(_) | Value::List(_) | Value::Map(_) => {
                (path.into(), fault(format!("must be {}", syntax.described)))
            }
            other => (
                path.into(),
                fault(format!("must be a string, not {}", other.type_name())).hint("quote it"),
            ),
        };
        self.refuse_value(&at, problem);
        None
    }

    pub fn refuse_value(&mut self, path: &str, problem: Problem) {
        self.report(
            self.context
                .environment
                .place
                .below(FieldPath::from("values").join(&path.into()))
                .blame(problem),
        );
    }

    pub fn domain(&mut self) -> &'a str {
        self.value(
            "domain",
            Syntax {
                described: "a lower-case DNS name, such as example.com",
                ..syntax::DNS_SUBDOMAIN
            },
        )
    }

    pub fn region(&mut self) -> &'a str {
        let test =
            |text: &str| syntax::is_dns_label(text) && text.ends_with(|c: char| c.is_ascii_digit());
        self.value(
            "aws.region",
            Syntax {
                test,
                described: "an AWS region, such as eu-central-1",
            },
        )
    }

    /// The path of a key that looks like a typo of the last one in `path`, and the key that was meant.
    fn mistyped<'p>(&self, path: &'p str) -> Option<(String, &'p str)> {
        let (above, key) = path.rsplit_once('.').unwrap_or(("", path));
        let holder = if above.is_empty() {
            &self.context.environment.values
        } else {
            self.raw_value(above)
        };
        let typo = nearest(key, holder.entries().iter().map(|(name, _)| name.as_str()))
            .filter(|name| *name != key)?;
        Some((format!("{above}.{typo}"), key))
    }
}
