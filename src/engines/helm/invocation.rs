//! One run of `helm template`, or its result from the cache.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use sha2::{Digest, Sha256};

use super::archive;
use super::chart::{Chart, Content};
use super::copy::Changes;
use super::template::{Release, ValuesFile};
use crate::digest::sha256;
use crate::engines::{Tools, program};
use crate::problem::Problem;
use crate::sys::process::{self, Printed, RunError, Scratch};
use crate::yaml;

const TIMEOUT: Duration = Duration::from_secs(300);

/// A chart whose digest is known. It is read only if that takes it, or if Helm must run.
pub struct Opened<'a> {
    chart: &'a Chart,
    content: Option<Content>,
    pub digest: String,
}

impl<'a> Opened<'a> {
    pub fn new(chart: &'a Chart) -> Result<Opened<'a>, Problem> {
        let mut hash = Hash::default();
        let mut content = None;
        if let Some(digest) = &chart.digest {
            hash.add(digest);
            hash.add(&chart.path);
        } else {
            let read = content.insert(chart.content()?);
            hash.add(read.is_packaged.to_string());
            for (path, bytes) in &read.files {
                hash.add(path);
                hash.add(bytes);
            }
        }
        Ok(Opened {
            chart,
            content,
            digest: hash.finish(),
        })
    }

    pub fn content(&self) -> Result<Content, Problem> {
        match &self.content {
            Some(content) => Ok(content.clone()),
            None => self.chart.content(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub chart: &'a Opened<'a>,
    pub release: &'a Release<'a>,
    pub kube_version: &'a str,
    pub api_versions: &'a BTreeSet<String>,
    /// For `--set`.
    pub settings: &'a [String],
    pub changes: Changes<'a>,
    /// A second answer has its own place in the cache.
    pub is_second: bool,
}

impl Invocation<'_> {
    /// What Helm prints.
    pub fn run(&self, tools: &Tools) -> Result<String, Problem> {
        let flags = self.flags();
        let values = yaml::emit(self.release.values);
        let key = self.key(&flags, &values);
        let start = || self.start(&tools.root, &flags, values);
        match tools.cache.prepare_and_run("helm", &key, start)? {
            Ok(printed) => yaml::decode("helm", &printed.stdout),
            Err(error) => Err(program::failed("helm", &error.failure, &error.stderr)),
        }
    }

    fn flags(&self) -> Vec<String> {
        let mut flags = vec![
            "--include-crds".to_owned(),
            format!("--namespace={}", self.release.namespace),
            format!("--kube-version={}", self.kube_version),
        ];
        for api_version in self.api_versions {
            flags.push(format!("--api-versions={api_version}"));
        }
        for setting in self.settings {
            flags.push(format!("--set={setting}"));
        }
        flags
    }

    fn key(&self, flags: &[String], values: &str) -> String {
        let mut hash = Hash::default();
        hash.add(&self.chart.digest);
        hash.add(self.release.name);
        hash.add(self.release.is_packaged.to_string());
        hash.add(self.is_second.to_string());
        hash.add(format!("{:?}", self.changes));
        hash.add(flags.join("\0"));
        hash.add(values);
        for file in self.release.values_files {
            hash.add(&file.path);
            hash.add(&file.content);
        }
        hash.finish()
    }

    fn start(
        &self,
        root: &Path,
        flags: &[String],
        values: String,
    ) -> Result<Result<Printed, RunError>, Problem> {
        let content = self.chart.content()?;
        let scratch = Scratch::new()?;
        let folder = scratch.path();
        let cannot_write =
            |error| Problem::io("write", "a copy of the chart", &error).circumstantial();
        let chart = self.write_chart(content, folder).map_err(cannot_write)?;
        // A version manager picks its Helm by the working directory.
        let mut command = process::command(root, &["helm", "template"]);
        isolate(&mut command, folder);
        command.args(flags);
        for file in self.release.values_files {
            command.arg(write_values(file, folder).map_err(cannot_write)?);
        }
        command.args(["--values=-", "--", self.release.name]);
        command.arg(folder.join(chart));
        let mut outcome = process::run(&mut command, values.into_bytes(), TIMEOUT);
        match &mut outcome {
            Ok(printed) => printed.stderr.clear(),
            Err(error) => error.stderr = without_folder(&error.stderr, folder),
        }
        Ok(outcome)
    }

    /// Gives its name in `folder`.
    fn write_chart(&self, mut content: Content, folder: &Path) -> io::Result<&'static str> {
        self.changes.apply(&mut content.files)?;
        if content.is_packaged || self.release.is_packaged {
            fs::write(folder.join("chart.tgz"), archive::pack(&content.files)?)?;
            return Ok("chart.tgz");
        }
        for (path, bytes) in &content.files {
            write_file(&folder.join("chart").join(path), bytes)?;
        }
        Ok("chart")
    }
}

/// Keeps the user's cluster, settings, plugins and time zone from Helm. A version manager needs the other variables.
fn isolate(command: &mut Command, scratch: &Path) {
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("HELM_") || text.starts_with("KUBERNETES_") {
            command.env_remove(&name);
        }
    }
    let nowhere = scratch.join("home");
    for name in [
        "HELM_CACHE_HOME",
        "HELM_CONFIG_HOME",
        "HELM_DATA_HOME",
        "KUBECONFIG",
    ] {
        command.env(name, &nowhere);
    }
    command.env_remove("ZONEINFO");
    command.env_remove("GODEBUG");
    command.env("TZ", "UTC");
}

/// Gives the flag that names it.
fn write_values(file: &ValuesFile, scratch: &Path) -> io::Result<String> {
    let path = scratch.join("repository").join(&file.path);
    write_file(&path, &file.content)?;
    // Helm reads this flag as CSV, so a comma in a path needs the quotes.
    let quoted = path.to_string_lossy().replace('"', "\"\"");
    Ok(format!("--values=\"{quoted}\""))
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, bytes)
}

fn without_folder(stderr: &str, scratch: &Path) -> String {
    let folder = format!("{}/", scratch.display());
    stderr
        .replace(&format!("{folder}repository/"), "")
        .replace(&folder, "")
}

/// A digest of a list of byte strings.
#[derive(Default)]
struct Hash(Sha256);

impl Hash {
    fn add(&mut self, part: impl AsRef<[u8]>) {
        let bytes = part.as_ref();
        self.0.update((bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    fn finish(self) -> String {
        sha256(self.0.finalize())
    }
}
