//! What source-controller packs of a folder: no links, and nothing that an ignore rule leaves out.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use super::ignore::{self, Candidate, Rule};
use super::view::View;
use crate::input::is_manifest_name;
use crate::sys::process::locked;
use crate::tree::{self, Entry, Tree};

const IGNORE_FILE: &str = ".sourceignore";

static ALWAYS: LazyLock<Vec<Option<Rule>>> =
    LazyLock::new(|| ignore::parse(".git/\n.gitignore\n.gitmodules\n.gitattributes"));

/// They hold only for a source that has no rule of its own, anywhere.
static DEFAULTS: LazyLock<Vec<Option<Rule>>> = LazyLock::new(|| {
    let patterns = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
        .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml \
        .goreleaser.yml .sops.yaml .flux.yaml";
    ignore::parse(&patterns.replace(' ', "\n"))
});

/// A folder is listed once, and only when a path leads through it.
pub struct Archive {
    content: Arc<dyn View>,
    /// `None` where the source can have no rules, not even in files.
    spec_rules: Option<Vec<Option<Rule>>>,
    /// A path is checked out if it starts with one of these, or if there are none.
    sparse: Vec<String>,
    folders: Mutex<HashMap<String, Arc<Folder>>>,
    has_own_rules: OnceLock<bool>,
}

/// As it is before it is packed.
struct Folder {
    entries: Vec<(String, Entry)>,
    rules: Vec<Option<Rule>>,
    above: Option<Arc<Folder>>,
    path: String,
    has_packed_entry: OnceLock<bool>,
}

impl Archive {
    /// `ignore` is the text of `spec.ignore`.
    pub fn new(content: Arc<dyn View>, ignore: &str, sparse: Vec<String>) -> Archive {
        Archive {
            spec_rules: Some(ignore::parse(ignore)),
            sparse,
            ..Archive::with_default_rules(content)
        }
    }

    pub fn with_default_rules(content: Arc<dyn View>) -> Archive {
        Archive {
            content,
            spec_rules: None,
            sparse: Vec::new(),
            folders: Mutex::default(),
            has_own_rules: OnceLock::new(),
        }
    }

    /// `None` unless every step of the way is a real folder.
    fn folder(&self, path: &str) -> io::Result<Option<Arc<Folder>>> {
        if let Some(known) = locked(&self.folders).get(path) {
            return Ok(Some(known.clone()));
        }
        let mut above = None;
        if !path.is_empty() {
            let (parent, name) = tree::split(path);
            above = self.folder(parent)?;
            if above.as_ref().and_then(|folder| folder.get(name)) != Some(&Entry::Folder) {
                return Ok(None);
            }
        }
        let mut entries = self.content.list(path)?;
        entries.retain(|(name, entry)| self.is_checked_out(&tree::join(path, name), entry));
        let mut folder = Folder {
            entries,
            rules: Vec::new(),
            above,
            path: path.into(),
            has_packed_entry: OnceLock::new(),
        };
        if self.spec_rules.is_some() && folder.get(IGNORE_FILE) == Some(&Entry::File) {
            let bytes = self.content.read(&tree::join(path, IGNORE_FILE))?;
            folder.rules = ignore::parse(&String::from_utf8_lossy(&bytes));
        }
        let folder = Arc::new(folder);
        locked(&self.folders).insert(path.into(), folder.clone());
        Ok(Some(folder))
    }

    /// go-git compares text, so `app` also brings `apps`.
    fn is_checked_out(&self, path: &str, entry: &Entry) -> bool {
        let leads_to = |wanted: &str| *entry == Entry::Folder && tree::is_within(wanted, path);
        let mut all_wanted = self.sparse.iter();
        self.sparse.is_empty()
            || all_wanted.any(|wanted| path.starts_with(wanted) || leads_to(wanted))
    }

    fn is_packed(&self, folder: &Folder, name: &str, entry: &Entry) -> bool {
        let path = tree::join(&folder.path, name);
        match entry {
            Entry::Link(_) => false,
            // Its name is not UTF-8. Flux may apply it, so reading it must fail.
            Entry::Other => {
                is_manifest_name(name) && self.rule_against(folder, &path, entry).is_none()
            }
            _ if self.rule_against(folder, &path, entry).is_none() => true,
            Entry::Folder => self.has_packed_entry(&path),
            Entry::File => false,
        }
    }

    /// A folder that cannot be listed is one that a rule leaves out, so nobody misses it.
    fn has_packed_entry(&self, path: &str) -> bool {
        let Ok(Some(folder)) = self.folder(path) else {
            return false;
        };
        *folder.has_packed_entry.get_or_init(|| {
            let mut entries = folder.entries.iter();
            entries.any(|(name, entry)| self.is_packed(&folder, name, entry))
        })
    }

    /// `path` is an entry of `folder`.
    fn rule_against<'a>(
        &'a self,
        folder: &'a Folder,
        path: &str,
        entry: &Entry,
    ) -> Option<&'a Rule> {
        let candidate = Candidate {
            path,
            is_folder: *entry == Entry::Folder,
        };
        let own = ignore::deciding(self.spec_rules.as_deref().unwrap_or_default(), candidate)
            .or_else(|| folder.deciding(candidate));
        if let Some(rule) = own {
            return (!rule.keeps).then_some(rule);
        }
        ignore::deciding(&ALWAYS, candidate)
            .or_else(|| ignore::deciding(&DEFAULTS, candidate).filter(|_| !self.has_own_rules()))
    }

    /// It may have to walk the whole tree, so it is asked last.
    fn has_own_rules(&self) -> bool {
        *self.has_own_rules.get_or_init(|| match &self.spec_rules {
            Some(rules) => !rules.is_empty() || self.has_rules_below(""),
            None => false,
        })
    }

    fn has_rules_below(&self, path: &str) -> bool {
        let Ok(Some(folder)) = self.folder(path) else {
            return false;
        };
        let mut entries = folder.entries.iter();
        !folder.rules.is_empty()
            || entries.any(|(name, entry)| {
                *entry == Entry::Folder && self.has_rules_below(&tree::join(path, name))
            })
    }
}

impl Folder {
    fn get(&self, name: &str) -> Option<&Entry> {
        let found = self
            .entries
            .binary_search_by(|(other, _)| other.as_str().cmp(name));
        Some(&self.entries[found.ok()?].1)
    }

    /// A deeper file's rules come first.
    fn deciding(&self, candidate: Candidate) -> Option<&Rule> {
        let from_here = Candidate {
            path: tree::below(candidate.path, &self.path)?,
            ..candidate
        };
        ignore::deciding(&self.rules, from_here)
            .or_else(|| self.above.as_ref()?.deciding(candidate))
    }
}

impl Tree for Archive {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.entry(path)? {
            Some(Entry::File) => self.content.read(path),
            Some(Entry::Other) => Err(tree::misnamed()),
            Some(_) => Err(io::ErrorKind::IsADirectory.into()),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        if self.entry(path)?.is_none() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let folder = self.folder(path)?.ok_or(io::ErrorKind::NotADirectory)?;
        let mut entries = folder.entries.clone();
        entries.retain(|(name, entry)| self.is_packed(&folder, name, entry));
        Ok(entries)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        if path.is_empty() {
            return Ok(Some(Entry::Folder));
        }
        let (parent, name) = tree::split(path);
        let Some(folder) = self.folder(parent)? else {
            return Ok(None);
        };
        let found = folder.get(name);
        Ok(found
            .filter(|entry| self.is_packed(&folder, name, entry))
            .cloned())
    }
}

impl View for Archive {
    fn in_repository(&self, path: &str) -> Option<String> {
        self.content.in_repository(path)
    }

    fn why_absent(&self, path: &str) -> Option<String> {
        let is_absent = |step: &&str| matches!(self.entry(step), Ok(None));
        let absent = tree::way_to(path).find(is_absent)?;
        let Ok(Some(entry)) = self.content.entry(absent) else {
            return self.content.why_absent(path);
        };
        if !self.is_checked_out(absent, &entry) {
            return Some(format!(
                "the source's `sparseCheckout` leaves out `{absent}`"
            ));
        }
        if let Entry::Link(_) = entry {
            return Some(format!(
                "`{absent}` is a symbolic link, and Flux leaves those out of a source"
            ));
        }
        let (above, _) = tree::split(absent);
        let Ok(Some(folder)) = self.folder(above) else {
            return None;
        };
        let rule = &self.rule_against(&folder, absent, &entry)?.text;
        Some(format!(
            "Flux leaves `{absent}` out of the source, by the ignore rule `{rule}`"
        ))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::view::{Foreign, files_below};
    use super::*;
    use crate::tree::Memory;

    fn archive(files: &[(&str, &str)], ignore: &str, sparse: &[&str]) -> Archive {
        let files = files
            .iter()
            .map(|(path, text)| (path.to_string(), text.as_bytes().to_vec()));
        let content = Foreign(Arc::new(Memory(files.collect())));
        let sparse = sparse.iter().map(|path| path.to_string()).collect();
        Archive::new(Arc::new(content), ignore, sparse)
    }

    #[test]
    fn any_rule_of_the_source_turns_the_defaults_off() {
        let cases = [
            ("", "", "a.yaml deep/.sourceignore deep/b.yaml"),
            ("# none", "", "a.yaml deep/.sourceignore deep/b.yaml"),
            (
                "b.yaml",
                "",
                ".github/ci.yaml a.yaml deep/.sourceignore logo.png",
            ),
            (
                "a.yaml",
                "",
                ".github/ci.yaml a.yaml deep/.sourceignore deep/b.yaml logo.png",
            ),
            ("b.yaml", "/*\n!b.yaml", "deep/b.yaml"),
        ];
        for (in_file, in_spec, expected) in cases {
            let files = [
                (".github/ci.yaml", ""),
                (".gitignore", ""),
                ("a.yaml", ""),
                ("deep/.sourceignore", in_file),
                ("deep/b.yaml", ""),
                ("logo.png", ""),
            ];
            let packed = files_below(&archive(&files, in_spec, &[]), "").unwrap();
            assert_eq!(packed.join(" "), expected, "{in_file:?} and {in_spec:?}");
        }
    }

    #[test]
    fn a_sparse_checkout_goes_by_the_start_of_a_path() {
        let files = [
            (".sourceignore", "*"),
            ("a/app/x", ""),
            ("a/apps/x", ""),
            ("a/b/x", ""),
        ];
        let packed = files_below(&archive(&files, "", &["a/app"]), "").unwrap();
        assert_eq!(packed, ["a/app/x", "a/apps/x"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 128,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_walk_finds_the_files_that_the_rules_keep(
            paths in prop::collection::btree_set("([ab]/){0,3}[xy]", 1..12),
            lines in prop::collection::vec("!?/?((a|b|\\*|\\*\\*)/){0,2}(a|b|x|\\*)/?", 1..4),
        ) {
            let text = lines.join("\n");
            let rules = ignore::parse(&text);
            let mut expected = Vec::new();
            for path in &paths {
                let candidate = Candidate { path, is_folder: false };
                if ignore::deciding(&rules, candidate).is_none_or(|rule| rule.keeps) {
                    expected.push(path.clone());
                }
            }
            let files: Vec<(&str, &str)> = paths.iter().map(|path| (path.as_str(), "")).collect();
            prop_assert_eq!(files_below(&archive(&files, &text, &[]), "").unwrap(), expected);
        }
    }
}
