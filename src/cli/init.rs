//! `beget init`.

use std::path::PathBuf;

use super::{Exit, Outcome, console, usage};
use crate::sys::disk;

struct StarterFile {
    path: &'static str,
    text: &'static str,
}

macro_rules! starter_file {
    ($path:literal) => {
        StarterFile {
            path: $path,
            text: include_str!(concat!("starter/", $path)),
        }
    };
}

const FILES: [StarterFile; 7] = [
    starter_file!("beget.yaml"),
    starter_file!("parents/demo/project.yaml"),
    starter_file!("parents/demo/website.yaml"),
    starter_file!("kinds/website.star"),
    starter_file!("kinds/website.schema.json"),
    starter_file!("tests/website/input.yaml"),
    starter_file!("tests/website/expected.yaml"),
];

#[derive(clap::Args)]
pub struct Args {
    /// Where to write it
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn run(args: &Args) -> Outcome {
    for file in &FILES {
        if args.folder.join(file.path).symlink_metadata().is_ok() {
            let message = format!("`{}` exists already, so nothing was written", file.path);
            let hint = "to see the starter files, run `beget init` in an empty folder";
            return Err(usage(message).hint(hint).into());
        }
    }
    // beget.yaml comes last, as it is what makes the folder a repository.
    for file in FILES.iter().rev() {
        disk::replace(&args.folder.join(file.path), file.text.as_bytes())?;
    }
    let listed: String = FILES
        .iter()
        .map(|file| format!("  {}\n", file.path))
        .collect();
    console::print(&format!(
        "Wrote:\n{listed}\nNext, run `beget render`. Then edit a parent, and run `beget render --diff`.\n"
    ))?;
    Ok(Exit::Fine)
}
