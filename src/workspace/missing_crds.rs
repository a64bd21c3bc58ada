//! Saves into `crds` the CRDs that the output needs and lacks, from a cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Workspace;
use crate::config::Environment;
use crate::input::is_manifest_name;
use crate::object::{GROUP, GroupKind};
use crate::problem::{Code, Problem};
use crate::render::Definitions;
use crate::rendered::{Previews, Rendered};
use crate::schema::Lookup;
use crate::sys::disk;
use crate::sys::kubectl::{self, Kubectl};
use crate::text::listing;
use crate::tree::{self, Tree};
use crate::value::{Value, from_json, value};
use crate::yaml;

const TIMEOUT: Duration = Duration::from_secs(120);
const MOST_ENVIRONMENTS: usize = 3;
const COLUMNS: &str =
    "--output=custom-columns=NAME:.metadata.name,KIND:.spec.names.kind,GROUP:.spec.group";
/// A CRD in one of Kubernetes' own groups is not valid without it.
const APPROVAL: &str = "api-approved.kubernetes.io";

#[derive(Default)]
pub struct MissingCrds {
    kinds: BTreeMap<GroupKind, Need>,
    /// How many were looked at.
    environments: usize,
}

/// Who lacks one kind's CRD.
#[derive(Default)]
struct Need {
    environments: BTreeSet<String>,
    /// The folders that should get it. `None` stands for an environment with no such folder.
    folders: BTreeSet<Option<String>>,
}

#[derive(Default)]
pub struct SavedCrds {
    pub files: Vec<String>,
    pub problems: Vec<Problem>,
}

/// The CRDs that a cluster has.
struct Installed(Kubectl);

impl MissingCrds {
    pub(super) fn add(
        &mut self,
        definitions: &Definitions,
        written: &Rendered,
        previews: &Previews,
    ) -> Result<(), Problem> {
        let cluster = definitions.cluster(&[&written.crds[..], &previews.crds[..]].concat());
        let folder = folder_of(&definitions.environment);
        self.environments += 1;
        for family in written
            .families
            .iter()
            .chain(&written.appliers)
            .chain(&previews.families)
        {
            for object in family.objects(&cluster)? {
                let of = &object.id.of;
                if of.group != GROUP
                    && matches!(
                        cluster.catalog.lookup(of, object.version()),
                        Lookup::Unknown
                    )
                {
                    let need = self.kinds.entry(of.clone()).or_default();
                    need.environments
                        .insert(definitions.environment.name.clone());
                    need.folders.insert(folder.clone());
                }
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    /// Each environment tends to have its own cluster, so this tells whose context to try.
    fn name_with_environments(&self, of: &GroupKind, need: &Need) -> String {
        if need.environments.len() == self.environments {
            return format!("`{of}`");
        }
        let environments = listing(need.environments.iter().cloned(), MOST_ENVIRONMENTS);
        format!("`{of}`, for {environments}")
    }
}

impl Workspace {
    pub fn save_crds(
        &self,
        missing: &MissingCrds,
        context: Option<&str>,
    ) -> Result<SavedCrds, Problem> {
        let installed = Installed(Kubectl::new(context, TIMEOUT)?);
        let names = installed.crd_names()?;
        let mut saved = SavedCrds::default();
        let mut absent = Vec::new();
        for (of, need) in &missing.kinds {
            let Some(name) = names.get(&of.to_string()) else {
                absent.push(missing.name_with_environments(of, need));
                continue;
            };
            let text = yaml::emit(&installed.crd(name)?);
            for folder in &need.folders {
                match self.save_crd(of, folder.as_deref(), &text) {
                    Ok(file) => saved.files.push(file),
                    Err(problem) => saved.problems.push(problem),
                }
            }
        }
        saved.problems.extend(not_in_the_cluster(&absent));
        Ok(saved)
    }

    fn save_crd(
        &self,
        of: &GroupKind,
        folder: Option<&str>,
        text: &str,
    ) -> Result<String, Problem> {
        let Some(folder) = folder else {
            let problem = Problem::new(
                Code::Config,
                format!("`crds` names no folder to save `{of}` in"),
            );
            return Err(problem.hint("add one in beget.yaml"));
        };
        let file = tree::join(folder, &format!("{of}.yaml"));
        for step in tree::way_to(folder) {
            if !matches!(self.disk.entry(step), Ok(None)) {
                tree::resolve(&*self.disk, step)?;
            }
        }
        if !matches!(self.disk.entry(&file), Ok(None)) {
            let message = format!("`{file}` exists, and does not hold the CRD of `{of}`");
            return Err(Problem::new(Code::Io, message).hint("rename it or delete it"));
        }
        disk::replace(&self.root.join(&file), text.as_bytes())?;
        Ok(file)
    }
}

impl Installed {
    /// By `Kind.group`. A CRD's name has the plural, which cannot be guessed.
    fn crd_names(&self) -> Result<BTreeMap<String, String>, Problem> {
        let listing = self.get_crds(&["--no-headers", COLUMNS])?;
        let mut names = BTreeMap::new();
        for line in String::from_utf8_lossy(&listing).lines() {
            if let [name, kind, group] = line.split_whitespace().collect::<Vec<_>>()[..] {
                names.insert(format!("{kind}.{group}"), name.to_owned());
            }
        }
        Ok(names)
    }

    /// Without what differs from one cluster, or one day, to the next.
    fn crd(&self, name: &str) -> Result<Value, Problem> {
        let json = self.get_crds(&["--output=json", "--", name])?;
        let live = from_json(&json)
            .map_err(|_| Problem::new(Code::Io, format!("`kubectl` gave no JSON for `{name}`")))?;
        let mut crd = value!({"apiVersion": live["apiVersion"].clone(), "kind": live["kind"].clone(), "metadata": {"name": name}});
        if let Some(approval) = live["metadata"]["annotations"].get(APPROVAL) {
            crd.entry("metadata")
                .entry("annotations")
                .set(APPROVAL, approval.clone());
        }
        let mut spec = live["spec"].clone();
        if spec.at("conversion.webhook.clientConfig.caBundle").is_set() {
            spec.entry("conversion")
                .entry("webhook")
                .entry("clientConfig")
                .remove("caBundle");
        }
        crd.set("spec", spec);
        Ok(crd)
    }

    fn get_crds(&self, arguments: &[&str]) -> Result<Vec<u8>, Problem> {
        let arguments = [&["get", "customresourcedefinitions"], arguments].concat();
        self.0.run(&arguments).map_err(|error| {
            kubectl::failure(&error)
                .hint("--crds needs kubectl on PATH, and a context that may list CRDs")
        })
    }
}

fn not_in_the_cluster(kinds: &[String]) -> Option<Problem> {
    let warning = match kinds {
        [] => return None,
        [kind] => Problem::warning(Code::NoSchema, format!("the cluster has no CRD for {kind}"))
            .hint("get it from its operator's release, or from another --context"),
        _ => {
            let message = format!("the cluster has no CRD for {} kinds", kinds.len());
            Problem::warning(Code::NoSchema, message)
                .with_note(kinds.join("\n"))
                .hint("get them from their operators' releases, or from another --context")
        }
    };
    Some(warning)
}

/// The first entry of `crds` that is not a file.
fn folder_of(environment: &Environment) -> Option<String> {
    let mut paths = environment.crds.iter().map(|entry| &entry.path);
    paths.find(|path| !is_manifest_name(path)).cloned()
}
