//! Has Git convert a blob as a checkout would: by a filter such as LFS, to an encoding, or in its `$Id$` or line ends.
//!
//! The attributes are those of the commit or the index. Git before 2.40 reads them only from a work tree, so it is
//! given a temporary one that holds nothing else.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fs, io};

use super::attributes::{self, Reach, Rules};
use super::blobs::Blobs;
use super::listing::BlobListing;
use super::table::{Blob, LINK, SUBMODULE};
use super::{Git, GitFolders, Repository, output};
use crate::problem::{Code, Problem};
use crate::sys::disk;
use crate::sys::process::{self, Failure, Scratch};
use crate::text::without_credentials;
use crate::tree::{self, is_lfs_pointer, split};

/// How many files Git is asked about at once, which bounds the size of its answer.
const BATCH: usize = 5000;
/// A filter may have to download the file.
const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Filters {
    git: Git,
    folders: GitFolders,
    /// Git's configuration, by key.
    settings: HashMap<String, String>,
    /// The repository's own files of attributes, by their paths.
    tracked: BTreeMap<String, Vec<u8>>,
    /// The files that may get other line ends.
    crlf: Vec<Reach>,
    /// By path. Line ends do not count, as beget reads all alike.
    conversions: HashMap<String, Conversion>,
    stand_in: OnceLock<Result<Scratch, Problem>>,
}

#[derive(Default)]
struct Conversion {
    /// The name of a filter that has a command here.
    driver: Option<String>,
    has_encoding: bool,
    has_ident: bool,
}

impl Filters {
    pub fn load(listing: &BlobListing, blobs: &Blobs) -> Result<Filters, Problem> {
        let git = &listing.git;
        let mut filters = Filters {
            git: git.clone(),
            folders: git.folders()?,
            settings: settings(git)?,
            tracked: tracked_attributes(listing, blobs)?,
            crlf: Vec::new(),
            conversions: HashMap::new(),
            stand_in: OnceLock::new(),
        };
        let rules = filters.all_rules();
        filters.crlf = attributes::reaches(&rules, &["eol=crlf"]);
        let reaches = attributes::reaches(&rules, &["filter=", "working-tree-encoding=", "ident"]);
        let mut candidates = Vec::new();
        for (path, _) in listing.files.paths() {
            if reaches.iter().any(|reach| reach.may_match(&path)) {
                candidates.push(path);
            }
        }
        for batch in candidates.chunks(BATCH) {
            filters.learn_conversions(batch)?;
        }
        Ok(filters)
    }

    pub fn applies_to(&self, path: &str) -> bool {
        self.conversions.contains_key(path)
    }

    /// `stored` is the blob's content.
    pub fn apply(&self, path: &str, blob: &Blob, stored: Vec<u8>) -> io::Result<Vec<u8>> {
        let Some(conversion) = self.conversions.get(path) else {
            return Ok(stored);
        };
        if !conversion.may_change(&stored) || self.is_left_as_pointer(path, &stored) {
            return Ok(stored);
        }
        let mut command = self.command_for(path).map_err(io::Error::other)?;
        // Unless a filter is required, Git gives the stored content when it fails.
        if let Some(driver) = &conversion.driver {
            command.args(["-c", &format!("filter.{driver}.required=true")]);
        }
        command.args(["cat-file", "--filters", &format!("--path={path}"), &blob.id]);
        match process::run(&mut command, Vec::new(), TIMEOUT) {
            Ok(printed) => Ok(printed.stdout),
            Err(error) if matches!(error.failure, Failure::TooMuch) => Err(tree::too_large()),
            Err(error) => {
                let message = format!("Git's filter fails on `{path}`");
                let stderr = without_credentials(&error.stderr);
                Err(io::Error::other(
                    Problem::new(Code::Git, message).with_note(stderr),
                ))
            }
        }
    }

    /// Writes again those of `files` that a checkout may give CRLF. `top` holds them, and their attributes.
    pub fn convert_line_ends(&self, files: &[(String, Blob)], top: &Path) -> Result<(), Problem> {
        let is_crlf_by_default = self.is_crlf_by_default();
        let mut rows = String::new();
        for (path, Blob { mode, id }) in files {
            let may_change = is_crlf_by_default || self.crlf.iter().any(|one| one.may_match(path));
            if may_change && *mode != LINK {
                rows += &format!("{mode:o} {id}\t{path}\0");
            }
        }
        if rows.is_empty() {
            return Ok(());
        }
        let mut list = self.command_in(top)?;
        output(
            list.args(["update-index", "-z", "--index-info"]),
            rows.as_bytes(),
        )?;
        let mut check_out = self.command_in(top)?;
        output(check_out.args(["checkout-index", "--all", "--force"]), &[])?;
        Ok(())
    }

    fn is_crlf_by_default(&self) -> bool {
        let setting = |key: &str| self.settings.get(key).map(|value| value.to_lowercase());
        matches!(
            setting("core.autocrlf").as_deref(),
            Some("true" | "yes" | "on" | "1")
        ) || setting("core.eol").as_deref() == Some("crlf")
    }

    /// The repository's attributes, and those of this clone, the user and the system.
    fn all_rules(&self) -> Vec<Rules> {
        let mut all = Vec::new();
        for (path, text) in &self.tracked {
            let (folder, _) = split(path);
            all.push(Rules {
                folder: folder.into(),
                text: text.clone(),
            });
        }
        let untracked = [
            self.folders.common.join("info/attributes"),
            self.users_attributes(),
            "/etc/gitattributes".into(),
        ];
        for file in untracked {
            all.push(Rules {
                folder: String::new(),
                text: fs::read(file).unwrap_or_default(),
            });
        }
        all
    }

    fn users_attributes(&self) -> PathBuf {
        let home = PathBuf::from(env::var_os("HOME").unwrap_or_default());
        if let Some(file) = self.settings.get("core.attributesfile") {
            return match file.strip_prefix("~/") {
                Some(below_home) => home.join(below_home),
                None => self.git.top.join(file),
            };
        }
        match env::var_os("XDG_CONFIG_HOME") {
            Some(folder) if !folder.is_empty() => Path::new(&folder).join("git/attributes"),
            _ => home.join(".config/git/attributes"),
        }
    }

    fn learn_conversions(&mut self, paths: &[String]) -> Result<(), Problem> {
        let mut command = self.command_in(self.stand_in()?)?;
        command.args(["check-attr", "--stdin", "-z", "--all"]);
        let answer = output(&mut command, (paths.join("\0") + "\0").as_bytes())?;
        let answer = String::from_utf8_lossy(&answer);
        let fields: Vec<&str> = answer.split('\0').collect();
        let (rows, _) = fields.as_chunks::<3>();
        for &[path, attribute, value] in rows {
            match attribute {
                "filter" if self.has_command(value) => {
                    self.conversion_of(path).driver = Some(value.into());
                }
                "working-tree-encoding" if value != "unset" => {
                    self.conversion_of(path).has_encoding = true;
                }
                "ident" if value == "set" => self.conversion_of(path).has_ident = true,
                _ => {}
            }
        }
        Ok(())
    }

    fn conversion_of(&mut self, path: &str) -> &mut Conversion {
        self.conversions.entry(path.into()).or_default()
    }

    /// Without one, a checkout gives the stored content.
    fn has_command(&self, driver: &str) -> bool {
        ["smudge", "process"].iter().any(|key| {
            let command = self.settings.get(&format!("filter.{driver}.{key}"));
            command.is_some_and(|command| !command.is_empty())
        })
    }

    /// What the checkout chose not to download, beget does not download either.
    fn is_left_as_pointer(&self, path: &str, stored: &[u8]) -> bool {
        let file = self.git.top.join(path);
        is_lfs_pointer(stored)
            && fs::metadata(&file).is_ok_and(|found| found.len() == stored.len() as u64)
            && fs::read(&file).is_ok_and(|content| content == stored)
    }

    /// A filter may run a script of the work tree's, so it runs there if the attributes there are the same.
    fn command_for(&self, path: &str) -> Result<Command, Problem> {
        for file in attributes::files_for(path) {
            let in_work_tree = fs::read(self.git.top.join(&file)).ok();
            if in_work_tree.as_ref() != self.tracked.get(&file) {
                return self.command_in(self.stand_in()?);
            }
        }
        self.command_in(&self.git.top)
    }

    /// Git in another work tree, with an index of its own.
    fn command_in(&self, top: &Path) -> Result<Command, Problem> {
        let git = Git::at(top, Repository::At(self.folders.own.clone()));
        let mut command = git.command(&[]);
        command.env("GIT_INDEX_FILE", self.stand_in()?.join(".index"));
        // A split index would leave a file in the repository, and a monitor would start on a temporary folder.
        command.args(["-c", "core.splitIndex=false", "-c", "core.fsmonitor="]);
        Ok(command)
    }

    /// A work tree with only the attributes.
    fn stand_in(&self) -> Result<&Path, Problem> {
        let made = self.stand_in.get_or_init(|| {
            let scratch = Scratch::new()?;
            for (path, text) in &self.tracked {
                disk::replace(&scratch.path().join(path), text)?;
            }
            Ok(scratch)
        });
        made.as_ref().map(Scratch::path).map_err(Problem::clone)
    }
}

impl Conversion {
    fn may_change(&self, stored: &[u8]) -> bool {
        self.driver.is_some()
            || self.has_encoding
            || (self.has_ident && stored.windows(3).any(|bytes| bytes == b"$Id"))
    }
}

fn settings(git: &Git) -> Result<HashMap<String, String>, Problem> {
    let mut settings = HashMap::new();
    for row in git.run(&["config", "--list", "-z"])?.split_terminator('\0') {
        let (key, value) = row.split_once('\n').unwrap_or((row, "true"));
        settings.insert(key.to_owned(), value.to_owned());
    }
    Ok(settings)
}

fn tracked_attributes(
    listing: &BlobListing,
    blobs: &Blobs,
) -> Result<BTreeMap<String, Vec<u8>>, Problem> {
    let mut tracked = BTreeMap::new();
    for (path, mode) in listing.files.paths() {
        let (folder, name) = split(&path);
        // Only a crafted commit has `..` in a path.
        let is_inside = || tree::is_within(&tree::normalize(folder), "");
        if name == attributes::FILE_NAME
            && !matches!(mode, LINK | SUBMODULE)
            && is_inside()
            && let Some(blob) = listing.files.get(&path)
        {
            let text = blobs
                .read(&listing.git, &blob)
                .map_err(|error| Problem::io("read", &path, &error))?;
            tracked.insert(path, text);
        }
    }
    Ok(tracked)
}
