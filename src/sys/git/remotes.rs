//! Where a folder is in its repository, and which remotes that has, without starting Git.

use std::fs;
use std::path::Path;

use super::checkout::git_folder;

/// The way from the top of the work tree to `folder`. It is empty outside a repository.
pub fn prefix(folder: &Path) -> String {
    let below = top(folder).and_then(|top| folder.strip_prefix(top).ok());
    below.map_or(String::new(), |path| path.to_string_lossy().into())
}

/// As the repository's own configuration has them.
pub fn remote_urls(folder: &Path) -> Vec<String> {
    let Some(top) = top(folder) else {
        return Vec::new();
    };
    let own = git_folder(top);
    // A linked work tree shares the configuration of the main one.
    let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
    let config = fs::read(own.join(common.trim_end()).join("config")).unwrap_or_default();
    urls_in(&String::from_utf8_lossy(&config))
}

pub(super) fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

fn urls_in(config: &str) -> Vec<String> {
    let mut urls = Vec::new();
    let mut is_in_remote = false;
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            is_in_remote = line.starts_with("[remote ");
        } else if is_in_remote
            && let Some((key, value)) = line.split_once('=')
            && matches!(key.trim().to_lowercase().as_str(), "url" | "pushurl")
        {
            urls.push(value.trim().trim_matches('"').to_owned());
        }
    }
    urls
}
