//! A chart's archive, to and from its files.

use std::io::{self, Read};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::chart::{Files, MOST_BYTES};
use crate::tree;

/// By their paths from the chart's folder, whatever its name.
pub fn unpack(bytes: &[u8]) -> io::Result<Files> {
    let mut archive = tar::Archive::new(MultiGzDecoder::new(bytes).take(MOST_BYTES as u64));
    let mut files = Files::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        if kind.is_gnu_sparse() {
            return Err(io::Error::other("it holds a sparse file"));
        }
        let name = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        let (_, below_top) = name.split_once('/').unwrap_or_default();
        let path = tree::normalize(below_top);
        if path.is_empty() || !tree::is_within(&path, "") {
            return Err(io::Error::other(format!(
                "`{name}` is outside the chart's folder"
            )));
        }
        let mut content = Vec::new();
        entry.read_to_end(&mut content)?;
        files.insert(path, content);
    }
    Ok(files)
}

pub fn pack(files: &Files) -> io::Result<Vec<u8>> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        builder.append_data(&mut header, tree::join("chart", path), &content[..])?;
    }
    builder.into_inner()?.finish()
}
