//! Asks Git for the files that a commit or its index holds.

use std::collections::HashSet;
use std::process::Command;

use super::table::{MISNAMED, Row, SUBMODULE, Table};
use super::{Git, Version, attributes, output, submodules};
use crate::problem::{Code, Problem};
use crate::tree::{is_within, way_to};

pub struct BlobListing {
    pub git: Git,
    /// By Git's own paths.
    pub files: Table,
}

impl BlobListing {
    /// Lists everything, or `only` one folder and the files that say how to read it.
    pub fn load(git: Git, version: &Version, only: Option<&str>) -> Result<BlobListing, Problem> {
        let mut command = match version {
            Version::Head => git.command(&["ls-tree", "-r", "-z", "HEAD", "--"]),
            Version::Commit(commit) => git.command(&["ls-tree", "-r", "-z", commit, "--"]),
            Version::Index => git.command(&["ls-files", "--stage", "-z", "--"]),
        };
        let only = only.filter(|folder| !folder.is_empty());
        if let Some(folder) = only {
            command.args([folder, submodules::FILE_NAME]);
            command.args(attributes::files_for(folder));
        }
        let printed = output(&mut command, &[])?;
        let mut rows = parse_rows(&printed, version)?;
        if let Version::Index = version {
            // `git add --intent-to-add` makes an empty entry that no commit will hold.
            let intended = git.run(&["diff-files", "--name-only", "--diff-filter=A", "-z"])?;
            let intended: HashSet<&str> = intended.split_terminator('\0').collect();
            rows.retain(|row| !intended.contains(&*row.path));
        }
        // Git lists nothing for a folder that is inside a submodule.
        let printed_above;
        if let Some(folder) = only
            && folder.contains('/')
            && !rows.iter().any(|row| is_within(&row.path, folder))
        {
            printed_above = output(&mut list_way_to(&git, version, folder), &[])?;
            let mut above = parse_rows(&printed_above, version)?;
            above.retain(|row| row.mode == SUBMODULE && is_within(folder, &row.path));
            rows.extend(above);
        }
        let files = Table::new(rows)
            .map_err(|_| Problem::new(Code::Git, "Git lists a file without a valid ID"))?;
        Ok(BlobListing { git, files })
    }
}

fn list_way_to(git: &Git, version: &Version, folder: &str) -> Command {
    let mut command = match version {
        Version::Head => git.command(&["ls-tree", "-z", "HEAD", "--"]),
        Version::Commit(commit) => git.command(&["ls-tree", "-z", commit, "--"]),
        Version::Index => git.command(&["ls-files", "--stage", "-z", "--"]),
    };
    command.args(way_to(folder));
    command
}

fn parse_rows<'a>(printed: &'a [u8], version: &Version) -> Result<Vec<Row<'a>>, Problem> {
    let mut rows = Vec::new();
    for line in printed.split(|byte| *byte == 0) {
        // Git's own part of a row is ASCII, so the valid start of one has all but some of the path.
        let Some(chunk) = line.utf8_chunks().next() else {
            continue;
        };
        let mut row = parse_row(chunk.valid(), version)?;
        if !chunk.invalid().is_empty() {
            // As on disk, nothing is seen of a folder with such a name but the name.
            let rest = String::from_utf8_lossy(&line[chunk.valid().len()..]);
            let (rest_of_name, _) = rest.split_once('/').unwrap_or((&rest, ""));
            row.path.to_mut().push_str(rest_of_name);
            row.mode = MISNAMED;
        }
        rows.push(row);
    }
    Ok(rows)
}

/// A row is `MODE TYPE ID<tab>PATH` from `ls-tree`, and `MODE ID STAGE<tab>PATH` from `ls-files`.
fn parse_row<'a>(row: &'a str, version: &Version) -> Result<Row<'a>, Problem> {
    let (fields, path) = row.split_once('\t').unwrap_or_default();
    let fields: Vec<&str> = fields.split(' ').collect();
    let (octal_mode, id) = match (version, fields.as_slice()) {
        (Version::Head | Version::Commit(_), [mode, _type, id]) => (*mode, *id),
        // The other stages are the sides of a conflict.
        (Version::Index, [mode, id, "0"]) => (*mode, *id),
        _ => {
            return Err(
                Problem::new(Code::Git, format!("`{path}` has a merge conflict"))
                    .hint("resolve it and stage it; in the output, `beget render` resolves it"),
            );
        }
    };
    Ok(Row {
        path: path.into(),
        mode: u32::from_str_radix(octal_mode, 8).unwrap_or_default(),
        id,
    })
}
