//! Finds a frozen parent's children. The earlier output is the only cache.

use super::stored::Stored;
use crate::layout::{self, Record};
use crate::object::Id;
use crate::problem::{Code, Problem};

/// The first of `copies` that was rendered from this `spec`, with its record sealed. `None` means a new run.
pub fn find(
    parent: &Id,
    spec: &str,
    path: &str,
    copies: impl Iterator<Item = Result<Stored, Problem>>,
) -> Result<Option<Stored>, Problem> {
    let damaged = |why: &str| {
        let problem = Problem::new(
            Code::FrozenOutput,
            format!("{} is frozen, but {why}", parent.as_parent()),
        );
        problem.hint(format!(
            "restore it with `git restore {path}`, or expand it anew with `--thaw {}`",
            parent.as_parent()
        ))
    };
    for copy in copies {
        let mut copy = copy?;
        let Some(index) = copy.index.clone() else {
            if copy.holds_ours() {
                return Err(damaged(&format!(
                    "`{path}` has lost its kustomization.yaml"
                )));
            } else {
                continue;
            }
        };
        let (record, listed) = layout::read_index(&index);
        if record.spec.is_none() || *index != *layout::index_text(&record, listed.iter().copied()) {
            return Err(damaged(&format!(
                "`{path}/kustomization.yaml` is damaged or was edited"
            )));
        }
        copy.files
            .retain(|(name, _)| listed.binary_search(&name.as_str()).is_ok());
        let digest = layout::children_digest(
            spec,
            copy.files
                .iter()
                .map(|(name, text)| (name.as_str(), &**text)),
        );
        let (same_spec, intact) = (
            record.spec.as_deref() == Some(spec),
            record.children.as_ref().map(|sealed| *sealed == digest),
        );
        match (same_spec, intact) {
            (false, Some(true)) => {
                return Err(damaged(&format!(
                    "the digest in `{path}/kustomization.yaml` was edited"
                )));
            }
            (false, _) => continue,
            // Without a seal, the parent was rendered before its kind was frozen. What is there is what runs.
            (true, Some(true) | None) if copy.files.len() == listed.len() => {}
            (true, _) => {
                return Err(damaged(&format!(
                    "its children in `{path}` are damaged or were edited"
                )));
            }
        }
        copy.index = Some(layout::index_text(
            &Record {
                children: Some(digest),
                ..record
            },
            listed,
        ));
        return Ok(Some(copy));
    }
    Ok(None)
}
