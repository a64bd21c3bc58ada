//! One entry of an ArtifactGenerator's `copy`, as source-watcher carries it out.

use globset::{GlobBuilder, GlobMatcher};

use super::name_pattern::NamePattern;
use super::table::{Content, Table};
use super::{Artifact, values, view};
use crate::problem::{Code, Problem};
use crate::tree::{self, Entry};
use crate::value::{Value, value};
use crate::yaml;

const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

pub struct Operation {
    pub source: Artifact,
    /// A path or a pattern, without its alias.
    pub from: String,
    /// Without `@artifact/`, but with any slash at its end.
    pub to: String,
    pub exclude: Vec<GlobMatcher>,
    pub strategy: Strategy,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    Overwrite,
    Merge,
    Extract,
}

struct Copier<'a> {
    operation: &'a Operation,
    staged: &'a mut Table,
    /// A pattern of `exclude` may also start from here.
    base: String,
}

pub fn apply(operation: &Operation, staged: &mut Table) -> Result<(), Problem> {
    let to = tree::normalize(&operation.to);
    if !tree::is_within(&to, "") {
        return Err(Problem::new(
            Code::InvalidSpec,
            "`to` leads out of the artifact",
        ));
    }
    let from = tree::normalize(&operation.from);
    let plain_parts: Vec<&str> = from
        .split('/')
        .take_while(|part| !part.contains(WILDCARDS))
        .collect();
    let mut copier = Copier {
        operation,
        staged,
        base: plain_parts.join("/"),
    };
    if from.contains(WILDCARDS) {
        copier.copy_matches(&to)
    } else {
        copier.copy_one(&from, &to)
    }
}

pub fn exclusions(patterns: &Value) -> Result<Vec<GlobMatcher>, Problem> {
    let mut matchers = Vec::new();
    for pattern in patterns.items() {
        matchers.push(deep_pattern(pattern.text())?);
    }
    Ok(matchers)
}

/// One in which `**` crosses folders.
fn deep_pattern(pattern: &str) -> Result<GlobMatcher, Problem> {
    let built = GlobBuilder::new(pattern).literal_separator(true).build();
    Ok(built.map_err(|_| malformed(pattern))?.compile_matcher())
}

fn malformed(pattern: &str) -> Problem {
    Problem::new(
        Code::InvalidSpec,
        format!("`{pattern}` is not a valid pattern"),
    )
}

fn is_tarball(path: &str) -> bool {
    let path = path.to_lowercase();
    path.ends_with(".tar.gz") || path.ends_with(".tgz")
}

impl Strategy {
    pub fn named(name: &str) -> Result<Strategy, Problem> {
        match name {
            "" | "Overwrite" => Ok(Strategy::Overwrite),
            "Merge" => Ok(Strategy::Merge),
            "Extract" => Ok(Strategy::Extract),
            _ => {
                let message = format!("beget does not know the strategy `{name}`");
                let known = ["Overwrite", "Merge", "Extract"];
                Err(Problem::new(Code::NotFollowed, message).choose_from(name, known))
            }
        }
    }
}

impl Copier<'_> {
    /// As `cp -r` does.
    fn copy_one(&mut self, from: &str, to: &str) -> Result<(), Problem> {
        let source = &self.operation.source;
        let Some(entry) = view::entry(&*source.tree, from)? else {
            return Err(view::missing(&*source.view, from));
        };
        if entry == Entry::File && self.is_excluded(from) {
            return Ok(());
        }
        if self.operation.strategy == Strategy::Extract {
            if entry != Entry::File || !is_tarball(from) {
                let message =
                    format!("`Extract` needs a .tar.gz or a .tgz, and `{from}` is neither");
                return Err(Problem::new(Code::InvalidSpec, message));
            }
            return self.extract(from, to);
        }
        let inside = tree::normalize(&tree::join(to, tree::split(from).1));
        if entry == Entry::Folder {
            return self.copy_folder(from, &inside);
        }
        let is_to_folder =
            self.operation.to.ends_with('/') || tree::table_has_folder(&self.staged.files, to);
        self.copy_file(from, if is_to_folder { &inside } else { to })
    }

    /// A match keeps its whole path, but for the folder before a final `/**`.
    fn copy_matches(&mut self, to: &str) -> Result<(), Problem> {
        let pattern = &self.operation.from;
        let mut matches = self.matches()?;
        if matches.is_empty() {
            let problem = Problem::new(Code::MissingPath, format!("no file matches `{pattern}`"));
            return Err(match self.operation.source.why_absent(&self.base) {
                Some(reason) => problem.hint(reason),
                None => problem,
            });
        }
        matches.retain(|path| !self.is_excluded(path));
        if matches.is_empty() {
            let message = format!("`exclude` leaves nothing of what `{pattern}` matches");
            return Err(Problem::new(Code::MissingPath, message));
        }
        let dropped = pattern
            .strip_suffix("**")
            .filter(|folder| folder.ends_with('/'));
        for path in &matches {
            let kept = dropped.and_then(|folder| path.strip_prefix(folder));
            let destination = tree::join(to, kept.unwrap_or(path));
            if self.operation.strategy == Strategy::Extract {
                if is_tarball(path) {
                    self.extract(path, to)?;
                }
            } else if view::entry(&*self.operation.source.tree, path)? == Some(Entry::Folder) {
                self.copy_folder(path, &destination)?;
            } else {
                self.copy_file(path, &destination)?;
            }
        }
        Ok(())
    }

    /// Only for `Extract` does `**` cross folders. Otherwise it is `*`, and a folder that matches is copied whole.
    fn matches(&self) -> Result<Vec<String>, Problem> {
        let files = &*self.operation.source.tree;
        let pattern = &self.operation.from;
        if view::entry(files, &self.base)? != Some(Entry::Folder) {
            return Ok(Vec::new());
        }
        if self.operation.strategy == Strategy::Extract {
            let matcher = deep_pattern(pattern)?;
            let mut paths = view::files_below(files, &self.base)?;
            paths.retain(|path| matcher.is_match(path));
            return Ok(paths);
        }
        let mut paths = vec![String::new()];
        for part in pattern.split('/') {
            let wanted = NamePattern::new(part).ok_or_else(|| malformed(pattern))?;
            for folder in std::mem::take(&mut paths) {
                if view::entry(files, &folder)? != Some(Entry::Folder) {
                    continue;
                }
                for (name, _) in view::list(files, &folder)? {
                    if wanted.matches(&name) {
                        paths.push(tree::join(&folder, &name));
                    }
                }
            }
        }
        Ok(paths)
    }

    /// The files in a folder overwrite, whatever the strategy.
    fn copy_folder(&mut self, from: &str, to: &str) -> Result<(), Problem> {
        for (name, entry) in view::list(&*self.operation.source.tree, from)? {
            let path = tree::join(from, &name);
            if self.is_excluded(&path) {
                continue;
            }
            let destination = tree::join(to, &name);
            if entry == Entry::Folder {
                self.copy_folder(&path, &destination)?;
            } else {
                self.overwrite(&path, &destination)?;
            }
        }
        Ok(())
    }

    fn copy_file(&mut self, from: &str, to: &str) -> Result<(), Problem> {
        if self.operation.strategy != Strategy::Merge || !self.staged.files.contains_key(to) {
            return self.overwrite(from, to);
        }
        let mut documents = values::documents_of_file(self.staged, to)?;
        documents.extend(values::documents_of_file(
            &*self.operation.source.tree,
            from,
        )?);
        let mut merged = value!({});
        for document in &documents {
            values::merge(&mut merged, document);
        }
        self.put(to, Content::Bytes(yaml::emit(&merged).into_bytes()))
    }

    fn overwrite(&mut self, from: &str, to: &str) -> Result<(), Problem> {
        let content = Content::Copy {
            view: self.operation.source.view.clone(),
            path: from.into(),
        };
        self.put(to, content)
    }

    fn extract(&mut self, archive: &str, to: &str) -> Result<(), Problem> {
        let unpacked = view::unpack(&*self.operation.source.tree, archive)?;
        for path in view::files_below(&*unpacked, "")? {
            let destination = tree::join(to, &path);
            let view = unpacked.clone();
            self.put(&destination, Content::Copy { view, path })?;
        }
        Ok(())
    }

    fn put(&mut self, path: &str, content: Content) -> Result<(), Problem> {
        let files = &mut self.staged.files;
        let file_above = tree::way_to(tree::split(path).0).find(|step| files.contains_key(*step));
        if file_above.is_some() || tree::table_has_folder(files, path) {
            let message = format!(
                "`{}` would be both a file and a folder",
                file_above.unwrap_or(path)
            );
            return Err(Problem::new(Code::InvalidSpec, message)
                .hint("end `to` with `/` to copy into a folder"));
        }
        files.insert(path.into(), content);
        Ok(())
    }

    fn is_excluded(&self, path: &str) -> bool {
        let from_base = tree::below(path, &self.base).filter(|rest| !rest.is_empty());
        self.operation.exclude.iter().any(|matcher| {
            let is_for_names = !matcher.glob().glob().contains('/');
            matcher.is_match(path)
                || from_base.is_some_and(|rest| matcher.is_match(rest))
                || (is_for_names && matcher.is_match(tree::split(path).1))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::tree::Memory;

    fn copied(from: &str, to: &str, exclude: &[&str]) -> String {
        let paths = [
            "a/x.yaml",
            "a/r.md",
            "a/b/y.yaml",
            "a/b/r.md",
            "a/c/b/z.yaml",
        ];
        let files = Memory(paths.map(|path| (path.into(), Vec::new())).into());
        let operation = Operation {
            source: Artifact::new(Arc::new(view::Foreign(Arc::new(files))), String::new()),
            from: from.into(),
            to: to.into(),
            exclude: exclusions(&Value::of(&exclude)).unwrap(),
            strategy: Strategy::Overwrite,
        };
        let mut staged = Table::default();
        match apply(&operation, &mut staged) {
            Ok(()) => Vec::from_iter(staged.files.into_keys()).join(" "),
            Err(problem) => problem.message.clone(),
        }
    }

    #[test]
    fn files_land_where_source_watcher_puts_them() {
        let cases: [(&str, &str, &[&str], &str); 13] = [
            ("a/x.yaml", "", &[], "x.yaml"),
            ("a/x.yaml", "d", &[], "d"),
            ("a/x.yaml", "d/", &[], "d/x.yaml"),
            ("a/b/", "d", &[], "d/b/r.md d/b/y.yaml"),
            ("a/b/**", "d", &[], "d/r.md d/y.yaml"),
            ("a/b/*", "d", &[], "d/a/b/r.md d/a/b/y.yaml"),
            ("a/**/*.yaml", "", &[], "a/b/y.yaml"),
            ("a/**", "", &["*.md", "c"], "b/y.yaml x.yaml"),
            ("a/**", "", &["b/**"], "c/b/z.yaml r.md x.yaml"),
            ("", "", &["**/b/**"], "a/r.md a/x.yaml"),
            ("a/*.json", "", &[], "no file matches `a/*.json`"),
            (
                "a/*.md",
                "",
                &["r.*"],
                "`exclude` leaves nothing of what `a/*.md` matches",
            ),
            ("a", "../d", &[], "`to` leads out of the artifact"),
        ];
        for (from, to, exclude, expected) in cases {
            assert_eq!(copied(from, to, exclude), expected, "{from} to {to}");
        }
    }
}
