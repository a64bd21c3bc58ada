//! `beget init`.

use std::path::{Path, PathBuf};

use super::{Exit, Outcome, console, usage};
use crate::config::FILE_NAME;
use crate::input::{Clusters, find_clusters};
use crate::sys::disk::{self, Disk};
use crate::text::count;
use crate::tree::join;
use crate::yaml::emit_scalar;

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

const FOR_FLUX: &str = include_str!("starter/flux.yaml");

#[derive(clap::Args)]
pub struct Args {
    /// Where to write it
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Find the clusters of a Flux repository, and write only a beget.yaml
    #[arg(long)]
    flux: bool,
}

pub fn run(args: &Args) -> Outcome {
    if args.flux {
        return for_flux(&args.folder);
    }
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

fn for_flux(folder: &Path) -> Outcome {
    let Clusters {
        top,
        folders: clusters,
    } = find_clusters(&Disk::open(folder)?);
    if clusters.is_empty() {
        let hint = "run it at the top of the repository, or write `environments: {prod: {flux: PATH}}` in a beget.yaml";
        return Err(
            usage("no valid YAML file below this folder holds a Kustomization of Flux's")
                .hint(hint)
                .into(),
        );
    }
    let mut environments = String::new();
    for (name, path) in &clusters {
        let name = emit_scalar(&name.as_str().into());
        let path = if path.is_empty() { "." } else { path };
        let path = emit_scalar(&path.into());
        environments += &format!("  {name}:\n    flux: {path}\n");
    }
    let name = join(&top, FILE_NAME);
    let file = folder.join(&name);
    if file.symlink_metadata().is_ok() {
        let message = format!("`{name}` exists already, so nothing was written");
        let note = format!(
            "these would go below `environments`:\n{}",
            environments.trim_end()
        );
        return Err(usage(message).with_note(note).into());
    }
    disk::replace(&file, [FOR_FLUX, &environments].concat().as_bytes())?;
    let mut next = String::from("Next,");
    if !top.is_empty() {
        next = format!("Flux's paths start at `{top}`. In that folder,");
    }
    console::print(&format!(
        "Wrote {name}, with {}:\n{environments}\n{next} run `beget fetch`. Then edit a file, and run `beget render --diff`.\n",
        count(clusters.len(), "cluster")
    ))?;
    Ok(Exit::Fine)
}
