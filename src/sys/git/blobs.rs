//! Reads the content of blobs through `git cat-file --batch`, with one such process for each thread that is reading.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Mutex;

use super::Git;
use super::table::{Blob, LINK, MISNAMED, SUBMODULE};
use crate::sys::process::locked;
use crate::tree::{self, Entry, MAX_BYTES};

/// How many further blobs to ask for in one round trip. Their names must fit a pipe's buffer.
const READ_AHEAD: usize = 48;
/// Above this, what was read ahead and never asked for is dropped.
const MOST_KEPT: usize = 8 * READ_AHEAD;

#[derive(Default)]
pub struct Blobs {
    idle: Mutex<Vec<CatFile>>,
}

/// A running `git cat-file --batch`.
struct CatFile {
    child: Child,
    stdout: BufReader<ChildStdout>,
    /// Content that has been read and not yet taken, by the blob's ID.
    kept: HashMap<Box<str>, io::Result<Vec<u8>>>,
}

impl Blobs {
    pub fn read(&self, git: &Git, blob: &Blob) -> io::Result<Vec<u8>> {
        self.read_ahead(git, blob, std::iter::empty())
    }

    /// Reads `wanted`. If that takes a round trip to Git, it also fetches the first of those `likely_next`.
    pub fn read_ahead(
        &self,
        git: &Git,
        wanted: &Blob,
        likely_next: impl Iterator<Item = Blob>,
    ) -> io::Result<Vec<u8>> {
        let mut idle = locked(&self.idle);
        for cat_file in idle.iter_mut() {
            if let Some(content) = cat_file.kept.remove(&wanted.id) {
                return content;
            }
        }
        let emptiest = take_emptiest(&mut idle);
        drop(idle);

        let mut cat_file = match emptiest {
            Some(cat_file) => cat_file,
            None => CatFile::start(git)?,
        };
        let mut batch = vec![wanted.clone()];
        batch.extend(likely_next.take(READ_AHEAD));
        cat_file.fetch(&batch)?;
        let content = cat_file.kept.remove(&wanted.id);
        locked(&self.idle).push(cat_file);
        content.unwrap_or_else(|| Err(io::ErrorKind::NotFound.into()))
    }

    /// What a blob is in a tree. The content of a link is its target.
    pub fn entry(&self, git: &Git, blob: &Blob) -> io::Result<Entry> {
        match blob.mode {
            LINK => {
                let target = self.read(git, blob)?;
                Ok(Entry::Link(String::from_utf8_lossy(&target).into()))
            }
            SUBMODULE => Ok(Entry::Folder),
            MISNAMED => Ok(Entry::Other),
            _ => Ok(Entry::File),
        }
    }
}

/// Other threads cannot see what a busy process has kept, so the one with the least is put to work.
fn take_emptiest(idle: &mut Vec<CatFile>) -> Option<CatFile> {
    let index = (0..idle.len()).min_by_key(|&index| idle[index].kept.len())?;
    Some(idle.swap_remove(index))
}

impl CatFile {
    fn start(git: &Git) -> io::Result<CatFile> {
        let mut child = git
            .command(&["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(CatFile {
            child,
            stdout: BufReader::new(stdout),
            kept: HashMap::new(),
        })
    }

    /// Puts each blob's content, or why it has none, in `kept`. An error means that the process is of no more use.
    fn fetch(&mut self, blobs: &[Blob]) -> io::Result<()> {
        let mut request = String::new();
        for blob in blobs {
            request.push_str(&blob.id);
            request.push('\n');
        }
        let stdin = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        stdin.write_all(request.as_bytes())?;
        if self.kept.len() > MOST_KEPT {
            self.kept.clear();
        }
        for blob in blobs {
            let content = match self.read_header()? {
                None => Err(io::Error::other("Git does not have its content")),
                Some(size) if size > MAX_BYTES => {
                    self.skip_content(size)?;
                    Err(tree::too_large())
                }
                Some(size) => Ok(self.read_content(size)?),
            };
            self.kept.insert(blob.id.clone(), content);
        }
        Ok(())
    }

    /// The size in `ID blob SIZE`, or `None` for `ID missing`.
    fn read_header(&mut self) -> io::Result<Option<usize>> {
        let mut header = String::new();
        self.stdout.read_line(&mut header)?;
        match header.trim_end().split_once(" blob ") {
            Some((_, size)) => Ok(size.parse().ok()),
            None => Ok(None),
        }
    }

    /// Git puts a line break after the content.
    fn read_content(&mut self, size: usize) -> io::Result<Vec<u8>> {
        let mut content = vec![0; size + 1];
        self.stdout.read_exact(&mut content)?;
        content.pop();
        Ok(content)
    }

    fn skip_content(&mut self, size: usize) -> io::Result<()> {
        let mut content = self.stdout.by_ref().take(size as u64 + 1);
        io::copy(&mut content, &mut io::sink())?;
        Ok(())
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
