//! A commit or Git's index as a tree, with no checkout.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, OnceLock};

use super::{Git, output};
use crate::problem::{Code, Problem};
use crate::sys::Files;
use crate::sys::process::{Scratch, locked};
use crate::tree::{self, Entry, MAX_BYTES, Tree, is_within};

/// How many of a folder's files to ask for in one round trip. Their names must fit a pipe's buffer.
const READ_AHEAD: usize = 48;

#[derive(Clone)]
pub enum Version {
    Commit(String),
    /// `HEAD`, or nothing where there is no repository or no commit.
    Head,
    Index,
}

/// Git is first asked when the tree is first read.
pub struct Snapshot {
    root: PathBuf,
    version: Version,
    /// The one folder of interest, which spares listing a large repository.
    only: Option<String>,
    /// What outside programs have no use for.
    unexported: OnceLock<String>,
    listing: OnceLock<Result<Option<Listing>, Problem>>,
    idle: Mutex<Vec<Reader>>,
    exported: OnceLock<Result<Scratch, Problem>>,
}

struct Listing {
    git: Git,
    /// By Git's own paths.
    files: BTreeMap<String, Blob>,
}

struct Blob {
    mode: u32,
    id: Box<str>,
}

/// A `git cat-file --batch`, and what it has read ahead.
struct Reader {
    child: Child,
    stdout: BufReader<ChildStdout>,
    ahead: HashMap<Box<str>, io::Result<Vec<u8>>>,
}

const LINK: u32 = 0o120000;
const SUBMODULE: u32 = 0o160000;

impl Snapshot {
    /// `root` is beget.yaml's folder.
    pub fn new(root: PathBuf, version: Version, only: Option<&str>) -> Snapshot {
        let (listing, exported, unexported) = (OnceLock::new(), OnceLock::new(), OnceLock::new());
        Snapshot {
            root,
            version,
            only: only.map(String::from),
            unexported,
            listing,
            idle: Mutex::default(),
            exported,
        }
    }

    /// Asks Git now, for an error that is clearer than a failed read.
    pub fn opened(self) -> Result<Snapshot, Problem> {
        self.listing()?;
        Ok(self)
    }

    pub fn skip_on_disk(&self, folder: &str) {
        self.unexported.get_or_init(|| folder.into());
    }

    fn listing(&self) -> Result<Option<&Listing>, Problem> {
        self.listing
            .get_or_init(|| self.load())
            .as_ref()
            .map(Option::as_ref)
            .map_err(Problem::clone)
    }

    fn load(&self) -> Result<Option<Listing>, Problem> {
        let git = match Git::find(&self.root) {
            // Any other failure must not pass for "there is no committed copy".
            Err(_)
                if matches!(self.version, Version::Head)
                    && !self
                        .root
                        .ancestors()
                        .any(|folder| folder.join(".git").exists()) =>
            {
                return Ok(None);
            }
            found => found?,
        };
        let mut command = match &self.version {
            Version::Head if git.commit("HEAD").is_none() => return Ok(None),
            Version::Head => git.command(&["ls-tree", "-r", "-z", "HEAD", "--"]),
            Version::Commit(commit) => git.command(&["ls-tree", "-r", "-z", commit, "--"]),
            Version::Index => git.command(&["ls-files", "--stage", "-z", "--"]),
        };
        let only = self.only.as_ref().map(|folder| git.path(folder));
        if only.as_ref().is_some_and(|folder| !is_within(folder, "")) {
            return Ok(None);
        }
        let mut files = BTreeMap::new();
        for row in String::from_utf8_lossy(&output(command.args(only), &[])?).split_terminator('\0')
        {
            let (about, path) = row.split_once('\t').unwrap_or_default();
            let (mode, id) = match (&self.version, &about.split(' ').collect::<Vec<_>>()[..]) {
                (Version::Index, [mode, id, "0"])
                | (Version::Head | Version::Commit(_), [mode, _, id]) => (*mode, *id),
                _ => {
                    return Err(
                        Problem::new(Code::Git, format!("`{path}` has a merge conflict")).hint(
                            "resolve it and stage it; in the output, `beget render` resolves it",
                        ),
                    );
                }
            };
            files.insert(
                path.to_owned(),
                Blob {
                    mode: u32::from_str_radix(mode, 8).unwrap_or_default(),
                    id: id.into(),
                },
            );
        }
        if let Version::Index = self.version {
            // `git add --intent-to-add` makes an empty entry that no commit will hold.
            let intended = git.run(&["diff-files", "--name-only", "--diff-filter=A", "-z"])?;
            intended
                .split_terminator('\0')
                .for_each(|path| drop(files.remove(path)));
        }
        Ok(Some(Listing { git, files }))
    }

    fn find(&self, path: &str) -> io::Result<Option<(&Listing, String)>> {
        let listing = self.listing().map_err(|problem| {
            io::Error::other(
                problem
                    .notes
                    .iter()
                    .fold(problem.message.clone(), |all, note| {
                        format!("{all}: {note}")
                    }),
            )
        })?;
        Ok(listing.map(|listing| (listing, listing.git.path(path))))
    }

    /// Reads the first of `blobs`, and the others ahead.
    fn fetch<'a>(
        &self,
        git: &Git,
        mut blobs: impl Iterator<Item = &'a Blob>,
    ) -> io::Result<Vec<u8>> {
        let Some(wanted) = blobs.next() else {
            return Err(io::ErrorKind::NotFound.into());
        };
        let idle = {
            let mut idle = locked(&self.idle);
            if let Some(found) = idle
                .iter_mut()
                .find_map(|reader| reader.ahead.remove(&wanted.id))
            {
                return found;
            }
            let emptiest = (0..idle.len()).min_by_key(|index| idle[*index].ahead.len());
            emptiest.map(|index| idle.swap_remove(index))
        };
        let mut reader = idle.map_or_else(|| Reader::start(git), Ok)?;
        reader.read([wanted].into_iter().chain(blobs.take(READ_AHEAD)).collect())?;
        let found = reader.ahead.remove(&wanted.id);
        locked(&self.idle).push(reader);
        found.unwrap_or_else(|| Err(io::ErrorKind::NotFound.into()))
    }

    fn kind(&self, git: &Git, blob: &Blob) -> io::Result<Entry> {
        Ok(match blob.mode {
            LINK => {
                Entry::Link(String::from_utf8_lossy(&self.fetch(git, [blob].into_iter())?).into())
            }
            SUBMODULE => Entry::Other,
            _ => Entry::File,
        })
    }

    fn export(&self) -> Result<Scratch, Problem> {
        let scratch = Scratch::new()?;
        let Some(Listing { git, files }) = self.listing()? else {
            return Ok(scratch);
        };
        let skipped = self.unexported.get().map(|folder| git.path(folder));
        let is_wanted = |path: &str| {
            skipped
                .as_ref()
                .is_none_or(|skipped| !is_within(path, skipped))
        };
        let place = |path: &str| {
            let target = scratch.path().join(path);
            target
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .map(|()| target)
        };
        let write = |path: &str, blob: &Blob| match self.kind(git, blob)? {
            Entry::Link(target) => symlink(target, place(path)?),
            Entry::File => match self.fetch(git, [blob].into_iter()) {
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Ok(()),
                bytes => fs::write(place(path)?, bytes?).and_then(|()| {
                    fs::set_permissions(place(path)?, fs::Permissions::from_mode(blob.mode & 0o777))
                }),
            },
            _ => symlink(git.top.join(path), place(path)?),
        };
        let mut wanted = files.iter().filter(|(path, _)| is_wanted(path));
        wanted.try_for_each(|(path, blob)| {
            write(path, blob).map_err(|error| Problem::io("export", path, &error))
        })?;
        // A program also needs what Git ignores, such as its virtual environment.
        let ignored = git.run(&[
            "ls-files",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
            "-z",
        ])?;
        for path in ignored
            .split_terminator('\0')
            .map(|path| path.trim_end_matches('/'))
            .filter(|path| is_wanted(path) && !path.contains("__pycache__"))
        {
            place(path)
                .and_then(|target| symlink(git.top.join(path), target))
                .ok();
        }
        Ok(scratch)
    }
}

impl Tree for Snapshot {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let found = self
            .find(path)?
            .filter(|(listing, path)| listing.files.contains_key(path));
        let (Listing { git, files }, path) = found.ok_or(io::ErrorKind::NotFound)?;
        let folder = tree::split(&path).0;
        let beside = files
            .range(path.clone()..)
            .take_while(|(other, blob)| tree::split(other).0 == folder && blob.mode != SUBMODULE);
        self.fetch(
            git,
            beside
                .take_while(|(other, _)| **other == path || other.ends_with(".yaml"))
                .map(|(_, blob)| blob),
        )
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        let (Listing { git, files }, path) = self.find(path)?.ok_or(io::ErrorKind::NotFound)?;
        tree::list_table(files, &path, |blob| self.kind(git, blob))
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        let Some((Listing { git, files }, path)) = self.find(path)? else {
            return Ok(None);
        };
        match files.get(&path) {
            Some(blob) => self.kind(git, blob).map(Some),
            None => Ok(tree::table_has_folder(files, &path).then_some(Entry::Folder)),
        }
    }
}

impl Files for Snapshot {
    fn on_disk(&self) -> Result<PathBuf, Problem> {
        let scratch = self
            .exported
            .get_or_init(|| self.export())
            .as_ref()
            .map_err(Problem::clone)?;
        Ok(scratch
            .path()
            .join(self.listing()?.map_or("", |listing| &listing.git.prefix)))
    }
}

impl Reader {
    fn start(git: &Git) -> io::Result<Reader> {
        let mut child = git
            .command(&["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let stdout = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Reader {
            child,
            stdout,
            ahead: HashMap::new(),
        })
    }

    fn read(&mut self, blobs: Vec<&Blob>) -> io::Result<()> {
        let request: String = blobs.iter().flat_map(|blob| [&blob.id, "\n"]).collect();
        self.child
            .stdin
            .as_mut()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(request.as_bytes())?;
        if self.ahead.len() > 8 * READ_AHEAD {
            self.ahead.clear();
        }
        for blob in blobs {
            let mut header = String::new();
            self.stdout.read_line(&mut header)?;
            let content = match header
                .trim_end()
                .split_once(" blob ")
                .and_then(|(_, size)| size.parse::<usize>().ok())
            {
                None => Err(io::Error::other("Git does not have its content")),
                Some(size) if size > MAX_BYTES => io::copy(
                    &mut (&mut self.stdout).take(size as u64 + 1),
                    &mut io::sink(),
                )
                .and(Err(tree::too_large())),
                Some(size) => {
                    let mut bytes = vec![0; size + 1];
                    self.stdout.read_exact(&mut bytes)?;
                    bytes.pop();
                    Ok(bytes)
                }
            };
            self.ahead.insert(blob.id.clone(), content);
        }
        Ok(())
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
