//! The files of a source, in memory. Nothing of an archive is ever written by its own paths.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;

use flate2::read::MultiGzDecoder;

use super::{Remote, fault};
use crate::problem::{Code, Problem};
use crate::text::{LONGEST_NAME, reason, shorten};
use crate::tree::{self, Entry, Tree};

/// Helm's own limit.
const MOST_CHART_BYTES: usize = 100 << 20;
pub const MOST_BYTES: usize = 512 << 20;
const MOST_FILES: usize = 200_000;
/// Linux takes no longer one.
const LONGEST_PATH: usize = 4096;

/// The path at which a single remote file is read.
pub const ONLY_FILE: &str = "file";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// A `.tar.gz` with one folder.
    Chart,
    /// A `.tar.gz`.
    Layer,
    /// What [`pack_file`] makes.
    Commit,
    /// No archive, but the content of [`ONLY_FILE`].
    File,
}

pub struct Unpacked {
    bytes: Vec<u8>,
    files: BTreeMap<String, Range<usize>>,
}

impl Format {
    pub fn of(remote: &Remote) -> Format {
        match remote {
            Remote::Chart { .. } => Format::Chart,
            Remote::Artifact { .. } => Format::Layer,
            Remote::Git { .. } => Format::Commit,
            Remote::File { .. } => Format::File,
        }
    }
}

/// Adds a file of a commit. `beget.lock` holds the digest of these bytes, so they are a stored format. Those of
/// `git archive` differ between versions of Git, and follow attributes that Flux does not.
pub fn pack_file(packed: &mut Vec<u8>, path: &str, content: &[u8]) {
    packed.extend(format!("{} {path}\0", content.len()).as_bytes());
    packed.extend(content);
}

pub fn gunzip(bytes: &[u8], most_bytes: usize) -> Result<Vec<u8>, Problem> {
    let mut plain = Vec::new();
    let mut limited = MultiGzDecoder::new(bytes).take(most_bytes as u64 + 1);
    limited.read_to_end(&mut plain).map_err(not_an_archive)?;
    if plain.len() > most_bytes {
        return Err(too_large(most_bytes));
    }
    Ok(plain)
}

pub fn too_large(most_bytes: usize) -> Problem {
    let message = format!("unpacked, it is over the limit of {} MiB", most_bytes >> 20);
    Problem::new(Code::Limit, message)
}

impl Unpacked {
    pub fn new(archive: &[u8], format: Format) -> Result<Unpacked, Problem> {
        let bytes = match format {
            Format::Chart => gunzip(archive, MOST_CHART_BYTES)?,
            Format::Layer => gunzip(archive, MOST_BYTES)?,
            Format::Commit | Format::File => archive.to_vec(),
        };
        let files = match format {
            Format::Chart | Format::Layer => files_in_tar(&bytes, format)?,
            Format::Commit => files_in_commit(&bytes)?,
            Format::File => BTreeMap::from([(ONLY_FILE.into(), 0..bytes.len())]),
        };
        if let Some(both) = files
            .keys()
            .find(|path| tree::table_has_folder(&files, path))
        {
            return Err(bad_entry(both, "is both a file and a folder"));
        }
        let is_chart_file = |path: &String| {
            path.split_once('/')
                .is_some_and(|(_, name)| name == "Chart.yaml")
        };
        if format == Format::Chart && !files.keys().any(is_chart_file) {
            return Err(fault("its archive has no folder with a Chart.yaml"));
        }
        Ok(Unpacked { bytes, files })
    }
}

impl Tree for Unpacked {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let range = self.files.get(path).ok_or(io::ErrorKind::NotFound)?;
        if range.len() > tree::MAX_BYTES {
            return Err(tree::too_large());
        }
        Ok(self.bytes[range.clone()].to_vec())
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        tree::list_table(&self.files, path, |_| Ok(Entry::File))
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        Ok(tree::entry_in_table(&self.files, path))
    }
}

fn files_in_tar(bytes: &[u8], format: Format) -> Result<BTreeMap<String, Range<usize>>, Problem> {
    let mut files = BTreeMap::new();
    let mut archive = tar::Archive::new(bytes);
    for entry in archive.entries().map_err(not_an_archive)? {
        let entry = entry.map_err(not_an_archive)?;
        let mut path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if format == Format::Chart {
            // Old versions of Helm wrote these on Windows.
            path = path.replace('\\', "/");
        }
        let kind = entry.header().entry_type();
        // source-controller leaves an artifact's links out.
        let is_left_out = kind.is_symlink() && format == Format::Layer;
        if kind.is_dir() || kind.is_pax_global_extensions() || is_left_out {
            continue;
        }
        if !kind.is_file() {
            return Err(bad_entry(&path, "is not a plain file"));
        }
        let start = entry.raw_file_position() as usize;
        let end = start.saturating_add(entry.size() as usize);
        if end > bytes.len() {
            return Err(bad_entry(&path, "is cut short"));
        }
        add(&mut files, &path, start..end)?;
    }
    Ok(files)
}

fn files_in_commit(bytes: &[u8]) -> Result<BTreeMap<String, Range<usize>>, Problem> {
    let damaged = || fault("its archive is not that of a commit");
    let mut files = BTreeMap::new();
    let mut position = 0;
    while position < bytes.len() {
        let header = bytes[position..].split(|byte| *byte == 0).next();
        let header = header
            .and_then(|header| str::from_utf8(header).ok())
            .ok_or_else(damaged)?;
        let (size, path) = header.split_once(' ').ok_or_else(damaged)?;
        let start = position + header.len() + 1;
        position = start.saturating_add(size.parse().map_err(|_| damaged())?);
        if position > bytes.len() {
            return Err(damaged());
        }
        add(&mut files, path, start..position)?;
    }
    Ok(files)
}

/// Of two files with one path the last counts, as on a disk.
fn add(
    files: &mut BTreeMap<String, Range<usize>>,
    path: &str,
    content: Range<usize>,
) -> Result<(), Problem> {
    if path.starts_with('/') || path.split('/').any(|part| part == "..") {
        return Err(bad_entry(path, "leads out of its folder"));
    }
    let normal = tree::normalize(path);
    if normal.is_empty() || normal.len() > LONGEST_PATH || normal.contains('\0') {
        return Err(bad_entry(path, "is not a valid path"));
    }
    if files.len() == MOST_FILES {
        return Err(Problem::new(
            Code::Limit,
            "it is over the limit of 200,000 files",
        ));
    }
    files.insert(normal, content);
    Ok(())
}

fn bad_entry(path: &str, what: &str) -> Problem {
    fault(format!(
        "`{}` in its archive {what}",
        shorten(path, LONGEST_NAME)
    ))
}

fn not_an_archive(error: io::Error) -> Problem {
    fault(format!(
        "it is not a valid .tar.gz: {}",
        shorten(&reason(&error), 80)
    ))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::GzEncoder;
    use proptest::prelude::*;
    use tar::EntryType;

    use super::*;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    /// A chart, and one more entry.
    fn tar_with(path: &str, kind: EntryType) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (path, kind) in [("a/Chart.yaml", EntryType::Regular), (path, kind)] {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_entry_type(kind);
            header.set_size(1);
            header.set_cksum();
            builder.append(&header, &b"x"[..]).unwrap();
        }
        builder.into_inner().unwrap()
    }

    #[test]
    fn only_plain_files_within_the_folder_are_taken() {
        let cases = [
            (
                "./a/b",
                EntryType::Regular,
                Format::Chart,
                "a/Chart.yaml a/b",
            ),
            (
                "a\\b",
                EntryType::Regular,
                Format::Chart,
                "a/Chart.yaml a/b",
            ),
            ("a/b", EntryType::Symlink, Format::Layer, "a/Chart.yaml"),
            (
                "a/b",
                EntryType::Symlink,
                Format::Chart,
                "`a/b` in its archive is not a plain file",
            ),
            (
                "a/b",
                EntryType::Link,
                Format::Layer,
                "`a/b` in its archive is not a plain file",
            ),
            (
                "a/b",
                EntryType::Fifo,
                Format::Layer,
                "`a/b` in its archive is not a plain file",
            ),
            (
                "a/../b",
                EntryType::Regular,
                Format::Layer,
                "`a/../b` in its archive leads out of its folder",
            ),
            (
                "a\\..\\b",
                EntryType::Regular,
                Format::Chart,
                "`a/../b` in its archive leads out of its folder",
            ),
            (
                "/b",
                EntryType::Regular,
                Format::Layer,
                "`/b` in its archive leads out of its folder",
            ),
            (
                "a",
                EntryType::Regular,
                Format::Layer,
                "`a` in its archive is both a file and a folder",
            ),
        ];
        for (path, kind, format, expected) in cases {
            let actual = match Unpacked::new(&gzip(&tar_with(path, kind)), format) {
                Ok(unpacked) => Vec::from_iter(unpacked.files.into_keys()).join(" "),
                Err(problem) => problem.message.clone(),
            };
            assert_eq!(actual, expected, "{path}");
        }
    }

    #[test]
    fn unpacking_stops_at_the_limit() {
        let bomb = gzip(&[0; 1 << 16]).repeat(17);
        assert_eq!(
            gunzip(&bomb, 1 << 20).unwrap_err().message,
            "unpacked, it is over the limit of 1 MiB"
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn a_packed_commit_gives_its_files_back(files in prop::collection::btree_map("[ab]/[a-c 0-9\n]{1,4}", any::<Vec<u8>>(), 0..5)) {
            let mut packed = Vec::new();
            for (path, content) in &files {
                pack_file(&mut packed, path, content);
            }
            let unpacked = Unpacked::new(&packed, Format::Commit).unwrap();
            let read = unpacked.files.keys().map(|path| (path.clone(), unpacked.read(path).unwrap()));
            prop_assert_eq!(BTreeMap::from_iter(read), files);
        }
    }
}
