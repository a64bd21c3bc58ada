//! A kind's `from`: the other repository that has its files.

use super::{Place, file};
use crate::problem::Problem;
use crate::remote::{GitRef, Remote, is_commit};

#[derive(Clone)]
pub struct KindSource {
    url: String,
    /// Without one, the repository's default branch counts.
    revision: Option<String>,
    pub place: Place,
}

impl KindSource {
    pub(super) fn resolve(
        written: Option<&file::KindSource>,
        place: Place,
    ) -> Result<Option<KindSource>, Problem> {
        let Some(written) = written else {
            return Ok(None);
        };
        let Some(url) = &written.git else {
            let hint =
                "write it as in `from: {git: https://git.example.com/platform/kinds, ref: v1}`";
            return Err(place
                .error("`from` needs `git`, a repository's URL")
                .hint(hint));
        };
        Ok(Some(KindSource {
            url: as_url(url),
            revision: written.revision.clone(),
            place,
        }))
    }

    /// `pinned` is the kind's own `ref`, which is a revision of that repository too.
    pub fn remote(&self, pinned: Option<&str>) -> Remote {
        let reference = match pinned.or(self.revision.as_deref()) {
            None => GitRef::Default,
            Some(commit) if is_commit(commit) => GitRef::Commit(commit.into()),
            Some(name) => GitRef::Name(name.into()),
        };
        Remote::Git {
            url: self.url.clone(),
            reference,
        }
    }
}

/// Git's hosts offer `git@host:path` to copy, and serve the same repository at `ssh://git@host/path`.
fn as_url(written: &str) -> String {
    match written.split_once(':') {
        Some((host, path)) if host.contains('@') && !host.contains('/') => {
            format!("ssh://{host}/{}", path.trim_start_matches('/'))
        }
        _ => written.into(),
    }
}
