//! Keeps a Secret's values out of everything that beget prints.
//!
//! These are the ways by which text reaches the user, each with its guard:
//!
//! | Text | Guard |
//! |---|---|
//! | An object in a diff or a report | [`mask`] |
//! | A line of YAML under a problem, and the parser's words about it | [`may_hold_secret`] and [`may_be_fragment`], through `Source::is_sensitive` |
//! | A line of Starlark under a problem | [`starlark_line`] |
//! | The stderr of a hook, Helm or Kustomize | [`with_stderr`], and then [`redact`] |
//! | The body of a webhook's HTTP error | [`with_response_body`], and then [`redact`] |
//! | Starlark's `print`, `fail` and errors, within `expand` | [`redact`] |
//! | A message about a child | [`redact`] |
//! | A hook's reply, and the stdout of Helm or Kustomize | Never shown, but for a key or a customize hook's rule that is at fault |
//! | A value that a check finds fault with | `Findings::quote`, which quotes none of a Secret's |
//! | The parent's line under a problem with its child | `blame`, which shows none if the child is a Secret |
//!
//! [`redact`] hides only the values of the Secrets that it is given: those among the inputs, and a parent's children,
//! present and earlier (see `render/redaction.rs`). What the user asks for as manifests is not guarded: the rendered files, the output of
//! `beget expand` and the replies of `beget serve`. Nor is the message of an error in loading a Starlark file.

mod logs;
mod mask;
mod redact;
mod source;

pub use logs::{with_response_body, with_stderr};
pub use mask::mask;
pub use redact::redact;
pub use source::{may_be_fragment, may_hold_secret, starlark_line};

/// What stands for a value.
const HIDDEN: &str = "(hidden)";
