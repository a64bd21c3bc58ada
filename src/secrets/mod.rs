//! Keeps a Secret's values out of everything that beget prints.
//!
//! These are the ways by which text reaches the user, each with its guard:
//!
//! | Text | Guard |
//! |---|---|
//! | An object in a diff or a report | [`mask`] and [`mask_both`] |
//! | A line of YAML under a problem, and the parser's words about it | [`Private`], through `Source`, and then [`redact`] |
//! | A line of Starlark under a problem | [`starlark_line`], and then [`redact`] |
//! | The stderr of a hook, Helm or Kustomize | [`with_stderr`], and then [`redact`] |
//! | The body of a webhook's HTTP error | [`with_response_body`], and then [`redact`] |
//! | Starlark's `print`, `fail`, `warn` and errors, within `expand` or `extend` | [`redact`] |
//! | Any other message of a render | [`redact`] |
//! | A hook's reply, and the stdout of Helm or Kustomize | Never shown, but for a key or a customize hook's rule that is at fault |
//! | A value that a check finds fault with | `Findings::quote`, which quotes none of a Secret's, and then [`redact`] |
//! | The parent's line under a problem with its child | `blame`, which shows none if the child is a Secret, and then [`redact`] |
//!
//! [`redact`] hides any long enough run of the [`Values`] that it is given, so text may be cut before it gets there.
//! `render/redaction.rs` says which values those are, and Helm and Kustomize add what they are given.
//!
//! What the user asks for as manifests is not guarded: the rendered files, the output of `beget expand` and the replies
//! of `beget serve`. Nor is the message of an error in loading a Starlark file.

mod embedded;
mod layout;
mod logs;
mod mask;
mod nested;
mod readings;
mod redact;
mod runs;
mod signs;
mod sops;
mod source;
mod values;
mod words;

pub use logs::{with_response_body, with_stderr};
pub use mask::{mask, mask_as_secret, mask_both, may_need_mask, spells_out_secret};
pub use nested::{holds_secret, nested_plain_value};
pub use redact::{hide_in, hide_in_path, keep_lines, may_quote, redact};
pub use signs::is_secret_kind;
pub use sops::Encryption;
pub use source::{Private, has_several_fields, may_be_fragment, starlark_line};
pub use values::Values;
pub use words::has_random_word;

/// How a preview's stand-in for an unknown value starts.
pub const PLACEHOLDER_PREFIX: &str = "beget-unknown-";
/// What stands for a value.
pub const HIDDEN: &str = "(hidden)";
const HIDDEN_AND_CHANGED: &str = "(hidden, changed)";
