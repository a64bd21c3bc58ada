//! All the files of one build. Kustomize runs on a copy of just these, so their digest cannot miss one that it reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use super::failure::Failure;
use crate::digest::sha256;
use crate::problem::Problem;
use crate::sys::cache::Cache;
use crate::sys::process::{self, Printed, RunError, Scratch};
use crate::tree::{self, Memory};
use crate::value::Value;
use crate::yaml::{self, Duplicates, Limit, Load, Source};

/// The bundle's folder for the repository, or for Flux's artifact. Remote bases lie beside it.
pub const SOURCE: &str = "source";

pub const PROGRAM: &str = "kustomize";
const ARGUMENTS: [&str; 3] = ["build", "--load-restrictor", "LoadRestrictionsNone"];
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Bundle {
    pub files: Memory,
    /// With their targets.
    pub(super) links: BTreeMap<String, String>,
    /// A link's target may lead through a folder that holds none of the files.
    pub(super) folders: BTreeSet<String>,
    /// Where each file is in the repository, if it is.
    pub(super) in_repository: BTreeMap<String, String>,
    /// What the files held whose content has been replaced.
    replaced: BTreeMap<String, Vec<u8>>,
}

/// An object that Kustomize printed.
pub struct Built {
    pub value: Value,
    pub printed: Source,
}

impl Bundle {
    /// Adds a file, or replaces its content.
    pub fn add_made_up(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        if let Some(earlier) = self.files.0.insert(path.into(), content.into()) {
            self.replaced.entry(path.into()).or_insert(earlier);
        }
    }

    /// A whole file, if it is in the repository.
    pub fn as_written(&self, path: &str) -> Option<Source> {
        let name = self.in_repository(path)?;
        let bytes = self.replaced.get(path).or(self.files.0.get(path))?;
        let text = yaml::decode(name, bytes).ok()?;
        Some(Source::new(&name.into(), &text, 1))
    }

    pub fn text(&self, path: &str) -> Option<String> {
        yaml::decode(path, self.files.0.get(path)?).ok()
    }

    pub fn in_repository(&self, path: &str) -> Option<&str> {
        self.in_repository.get(path).map(String::as_str)
    }

    pub fn paths_in_repository(&self) -> Vec<String> {
        self.in_repository.values().cloned().collect()
    }

    pub fn digest(&self) -> String {
        let mut listing = String::new();
        for (path, content) in &self.files.0 {
            writeln!(listing, "file {path:?} {}", sha256(content)).ok();
        }
        for (path, target) in &self.links {
            writeln!(listing, "link {path:?} {target:?}").ok();
        }
        for path in &self.folders {
            writeln!(listing, "folder {path:?}").ok();
        }
        sha256(listing)
    }

    pub fn build(&self, cache: &Cache, folder: &str) -> Result<Vec<Built>, Failure> {
        let inputs = sha256(format!("{ARGUMENTS:?} {folder:?} {}", self.digest()));
        let printed = cache
            .prepare_and_run(PROGRAM, &inputs, || self.run(folder))
            .map_err(Failure::Other)?
            .map_err(Failure::Run)?;
        read_objects(&printed.stdout).map_err(Failure::Other)
    }

    fn run(&self, folder: &str) -> Result<Result<Printed, RunError>, Problem> {
        let not_written =
            |error| Problem::io("write", "a temporary folder", &error).circumstantial();
        let scratch = Scratch::new()?;
        let top = scratch.path().canonicalize().map_err(not_written)?;
        self.write(&top).map_err(not_written)?;
        let mut command = process::command(&top, &[PROGRAM]);
        command
            .args(ARGUMENTS)
            .arg(format!("./{folder}"))
            .env_remove("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL");
        let mut outcome = process::run_with_whole_lines(&mut command, Vec::new(), TIMEOUT);
        if let Err(error) = &mut outcome {
            let top = top.to_string_lossy();
            error.stderr = error.stderr.replace(&format!("{top}/"), "/");
            error.stderr = error.stderr.replace(&*top, "/");
        }
        Ok(outcome)
    }

    fn write(&self, top: &Path) -> io::Result<()> {
        for folder in &self.folders {
            fs::create_dir_all(top.join(folder))?;
        }
        for (path, content) in &self.files.0 {
            let (folder, _) = tree::split(path);
            fs::create_dir_all(top.join(folder))?;
            fs::write(top.join(path), content)?;
        }
        for (path, target) in &self.links {
            std::os::unix::fs::symlink(target, top.join(path))?;
        }
        Ok(())
    }
}

fn read_objects(stdout: &[u8]) -> Result<Vec<Built>, Problem> {
    let mut objects = Vec::new();
    let mut load = Load::default();
    for printed in yaml::split(PROGRAM, &yaml::decode(PROGRAM, stdout)?) {
        let parsed = yaml::parse(printed.clone(), Duplicates::Warn);
        if let Some(fault) = parsed.problems.iter().find(|fault| fault.is_error()) {
            // The fault's location is left out, as its line may be a Secret's.
            let message = format!("in the output of `{PROGRAM}`: {}", fault.message);
            return Err(Problem::new(fault.code, message));
        }
        load.add(parsed.load);
        Limit::REPLY.check(&load)?;
        if let Some(document) = parsed.document {
            let value = document.value;
            objects.push(Built { value, printed });
        }
    }
    Ok(objects)
}
