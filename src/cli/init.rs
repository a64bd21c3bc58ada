//! `beget init`.

use std::path::PathBuf;

use super::{Exit, Outcome, console, usage};
use crate::sys::disk;

macro_rules! starter {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("starter/", $path)))),*] };
}

const FILES: [(&str, &str); 7] = starter![
    "beget.yaml",
    "parents/demo/project.yaml",
    "parents/demo/website.yaml",
    "kinds/website.star",
    "kinds/website.schema.json",
    "tests/website/input.yaml",
    "tests/website/expected.yaml"
];

#[derive(clap::Args)]
pub struct Args {
    /// Where to write it
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn run(args: &Args) -> Outcome {
    if let Some((taken, _)) = FILES
        .iter()
        .find(|(path, _)| args.folder.join(path).symlink_metadata().is_ok())
    {
        return Err(
            usage(format!("`{taken}` exists already, so nothing was written"))
                .hint("to see the starter files, run `beget init` in an empty folder")
                .into(),
        );
    }
    // beget.yaml comes last, as it is what makes the folder a repository.
    FILES
        .iter()
        .rev()
        .try_for_each(|(path, text)| disk::replace(&args.folder.join(path), text.as_bytes()))?;
    let listed: String = FILES
        .iter()
        .map(|(path, _)| format!("  {path}\n"))
        .collect();
    console::print(&format!(
        "Wrote:\n{listed}\nNext, run `beget render`. Then edit a parent, and run `beget render --diff`.\n"
    ))?;
    Ok(Exit::Fine)
}
