//! `beget init`.

use std::path::{Path, PathBuf};

use super::{Exit, Outcome, console, editors, usage};
use crate::config::FILE_NAME;
use crate::describe::editors::FOLDER as SCHEMAS;
use crate::input::{Clusters, find_clusters};
use crate::problem::Problem;
use crate::sys::disk::{self, Disk};
use crate::sys::git::{self, Git};
use crate::text::count;
use crate::tree::{join, way_to};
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
const FOR_VS_CODE: &str = include_str!("starter/vscode.json");
const FOR_PRE_COMMIT: &str = include_str!("starter/pre-commit.yaml");

const NEXT_STEPS: &str = "  \
  beget render         # write the manifests into rendered/, which you commit
  beget render --diff  # after an edit of a parent: what would change in the cluster
  beget explain        # list the kinds; with a kind's name, its fields
  pre-commit install   # if you use pre-commit: render before each commit
";

/// A file of another tool's, which the repository may have already.
struct Setting {
    path: &'static str,
    text: String,
    /// Whether the tool would read it in the new folder.
    is_here: bool,
    /// For when it is not written.
    advice: &'static str,
}

const AFTER_HELP: &str = "\
Examples:
  beget init platform  # Start a repository in a new folder
  beget init --flux    # Start at the top of a Flux repository";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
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
    let root = args
        .folder
        .canonicalize()
        .map_err(|error| Problem::io("open", &args.folder.to_string_lossy(), &error))?;
    let Tools { written, by_hand } = set_up_tools(&root)?;
    let starter = FILES.iter().map(|file| file.path);
    let listed = indented(starter.chain(written.iter().map(String::as_str)));
    let steps = next_steps(&args.folder, &root);
    console::print(&format!("Wrote:\n{listed}{by_hand}\nNext:\n{steps}"))?;
    Ok(Exit::Fine)
}

/// What has become of the settings for editors and pre-commit.
struct Tools {
    written: Vec<String>,
    /// What the user must do for those that were not written.
    by_hand: String,
}

fn set_up_tools(root: &Path) -> Result<Tools, Problem> {
    let mut written = Vec::new();
    let mut by_hand = String::new();
    match editors::write_schemas(root, None) {
        Ok(_) => written.push(format!("{SCHEMAS}/")),
        // The repository works without them.
        Err(problems) => {
            let reasons = indented(problems.iter().map(|problem| problem.message.as_str()));
            by_hand += &format!(
                "\nFor the editors' schemas, mend this and run `beget schema --for-editors`:\n{reasons}"
            );
        }
    }
    for setting in settings(&git::prefix(root)) {
        if setting.is_here && is_free(root, setting.path) {
            disk::replace(&root.join(setting.path), setting.text.as_bytes())?;
            written.push(setting.path.into());
        } else {
            by_hand += &format!("\n{}\n{}", setting.advice, indented(setting.text.lines()));
        }
    }
    Ok(Tools { written, by_hand })
}

/// `prefix` is the way from the top of the Git repository to the new folder.
fn settings(prefix: &str) -> [Setting; 2] {
    let mut entry = String::from("beget render --staged");
    if !prefix.is_empty() {
        entry = format!("beget -C {} render --staged", quoted(prefix));
    }
    [
        Setting {
            path: ".vscode/settings.json",
            text: FOR_VS_CODE.into(),
            is_here: true,
            advice: "For VS Code to check every parent, add this to .vscode/settings.json:",
        },
        Setting {
            path: ".pre-commit-config.yaml",
            text: FOR_PRE_COMMIT.replace("ENTRY", &emit_scalar(&entry.into())),
            // pre-commit reads it only at the top.
            is_here: prefix.is_empty(),
            advice: "To render before each commit, add this to .pre-commit-config.yaml at the top of the repository:",
        },
    ]
}

/// Whether a file can be written there without replacing one, or going through a link.
fn is_free(root: &Path, path: &str) -> bool {
    way_to(path).all(|step| match root.join(step).symlink_metadata() {
        Ok(found) => found.is_dir() && step != path,
        Err(_) => true,
    })
}

fn next_steps(folder: &Path, root: &Path) -> String {
    let mut steps = String::new();
    if folder != Path::new(".") {
        steps += &format!("  cd {}\n", quoted(&folder.to_string_lossy()));
    }
    if Git::find(root).is_err() {
        steps += "  git init\n";
    }
    steps + NEXT_STEPS
}

fn indented<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| format!("  {line}\n")).collect()
}

/// As one word for a shell.
fn quoted(path: &str) -> String {
    let is_ordinary = |c: char| c.is_alphanumeric() || matches!(c, '/' | '.' | '_' | '-');
    if path.chars().all(is_ordinary) {
        return path.into();
    }
    format!("'{}'", path.replace('\'', r"'\''"))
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
