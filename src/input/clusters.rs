//! Finds the folders of a Flux repository at which a cluster begins.

use std::collections::{BTreeMap, BTreeSet};

use crate::object::{FLUX_INSTANCE, FLUX_KUSTOMIZATION, HELM_RELEASE, Object, flatten};
use crate::tree::{Entry, Tree, below, is_within, join, normalize, split, way_to};
use crate::value::Value;
use crate::yaml;

const FLUX_SYSTEM: &str = "flux-system";
const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// What `flux bootstrap` writes.
const BOOTSTRAP_FILES: [&str; 2] = ["gotk-components.yaml", "gotk-sync.yaml"];

pub struct Clusters {
    /// The folder at which Flux's paths start. It is not the top if only that folder is pushed as an artifact.
    pub top: String,
    /// Each cluster's folder from there, by a name for its environment.
    pub folders: BTreeMap<String, String>,
}

/// What the repository's files say.
#[derive(Default)]
struct Signs {
    /// The folders that hold bootstrap's files.
    bootstrapped: BTreeSet<String>,
    /// The paths that bootstrap or the Flux Operator sync.
    synced: BTreeSet<String>,
    /// The files that hold a Kustomization of Flux's.
    holders: BTreeSet<String>,
    /// By folder that a Kustomization applies, the files that hold those.
    applied: BTreeMap<String, Vec<String>>,
    /// The part of `applied` whose source may hold only one folder of the repository.
    maybe_pushed: BTreeMap<String, Vec<String>>,
    /// By folder, what its kustomization.yaml lists.
    listed: BTreeMap<String, Vec<String>>,
}

pub fn find_clusters(tree: &dyn Tree) -> Clusters {
    let mut signs = Signs::default();
    signs.read_folder(tree, "");
    let top = signs.top(tree);
    signs.start_paths_at(&top);
    let mut folders = signs.synced.clone();
    folders.retain(|path| is_folder(tree, path));
    for folder in &signs.bootstrapped {
        // Some sync only the folder that has bootstrap's files, and then the one above it is no second cluster.
        if !folders.contains(&join(folder, FLUX_SYSTEM)) {
            folders.insert(folder.clone());
        }
    }
    let mut others = signs.unapplied_folders();
    // One that applies only what is below it is most likely an app that is switched off.
    if !folders.is_empty() || others.iter().any(|folder| signs.reaches_out(folder)) {
        others.retain(|folder| signs.reaches_out(folder));
    }
    // Where some are sure, the others count only beside those.
    if !folders.is_empty() {
        others.retain(|other| folders.iter().any(|sure| split(sure).0 == split(other).0));
    }
    others.retain(|other| !folders.iter().any(|sure| is_within(other, sure)));
    folders.extend(others);
    let from_top = folders.iter().filter_map(|folder| below(folder, &top));
    Clusters {
        folders: named(&from_top.map(String::from).collect()),
        top,
    }
}

fn is_folder(tree: &dyn Tree, path: &str) -> bool {
    path.is_empty() || matches!(tree.entry(path), Ok(Some(Entry::Folder)))
}

impl Signs {
    fn read_folder(&mut self, tree: &dyn Tree, folder: &str) {
        for (name, entry) in tree.list(folder).unwrap_or_default() {
            let path = join(folder, &name);
            if name.starts_with('.') || name == "node_modules" {
                continue;
            }
            match entry {
                Entry::Folder => self.read_folder(tree, &path),
                Entry::File
                    if name.ends_with(".yaml")
                        || name.ends_with(".yml")
                        || name == "Kustomization" =>
                {
                    self.read_file(&path, &tree.read(&path).unwrap_or_default());
                }
                _ => {}
            }
        }
    }

    /// Much here is no manifest, such as a chart's templates. What is wrong with one is told when it is rendered.
    fn read_file(&mut self, path: &str, bytes: &[u8]) {
        let (folder, name) = split(path);
        let (above, folder_name) = split(folder);
        if BOOTSTRAP_FILES.contains(&name) && folder_name == FLUX_SYSTEM {
            self.bootstrapped.insert(above.into());
        }
        for document in yaml::read(path, bytes, &mut Vec::new()) {
            if KUSTOMIZATION_FILES.contains(&name) && document.value["spec"].is_null() {
                self.listed
                    .insert(folder.into(), listed_in(folder, &document.value));
            }
            // The values of the chart that installs a FluxInstance.
            let synced = document.value.at("instance.sync.path").as_str();
            self.synced.extend(synced.map(normalize));
            for item in flatten(document.value) {
                if let Ok(object) = Object::new(item.value) {
                    self.read_object(path, &object);
                }
            }
        }
    }

    fn read_object(&mut self, file: &str, object: &Object) {
        let of = &object.id.of;
        let spec = &object.value["spec"];
        let mut synced = &Value::Null;
        if of.is(FLUX_INSTANCE) {
            synced = spec.at("sync.path");
        } else if of.is(HELM_RELEASE) {
            // The chart that installs a FluxInstance.
            synced = spec.at("values.instance.sync.path");
        } else if of.is(FLUX_KUSTOMIZATION) {
            let folder = normalize(spec["path"].text());
            // A clone is whole, and a generated artifact has a layout of its own.
            if !matches!(
                spec.at("sourceRef.kind").text(),
                "GitRepository" | "ExternalArtifact"
            ) {
                let holders = self.maybe_pushed.entry(folder.clone()).or_default();
                holders.push(file.into());
            }
            self.holders.insert(file.into());
            self.applied.entry(folder).or_default().push(file.into());
            if object.id.name == FLUX_SYSTEM && object.id.namespace == FLUX_SYSTEM {
                synced = &spec["path"];
            }
        }
        self.synced.extend(synced.as_str().map(normalize));
    }

    /// The folder at which most of the paths start.
    fn top(&self, tree: &dyn Tree) -> String {
        let candidates: BTreeSet<&str> = self
            .holders
            .iter()
            .flat_map(|file| way_to(split(file).0).take(2))
            .collect();
        let mut best = "";
        for candidate in candidates {
            let fits_more = self.paths_from(candidate, tree) > self.paths_from(best, tree);
            if fits_more && !self.is_entered_from_outside(candidate) {
                best = candidate;
            }
        }
        best.into()
    }

    /// How many paths speak for an artifact that is made from `top`.
    fn paths_from(&self, top: &str, tree: &dyn Tree) -> usize {
        let mut paths = BTreeSet::from_iter(&self.synced);
        for (path, holders) in &self.maybe_pushed {
            // The artifact holds its Kustomizations. And `./staging` in `clusters/staging` is as likely a folder in
            // an app's own artifact.
            let folder = join(top, path);
            let is_witness = |file: &String| is_within(file, top) && !is_within(file, &folder);
            if holders.iter().any(is_witness) {
                paths.insert(path);
            }
        }
        paths.retain(|path| !path.is_empty() && is_folder(tree, &join(top, path)));
        paths.len()
    }

    /// Whether a Kustomization outside a folder applies a part of it. A cluster then begins outside it too.
    fn is_entered_from_outside(&self, folder: &str) -> bool {
        self.applied.iter().any(|(path, holders)| {
            is_within(path, folder) && holders.iter().any(|file| !is_within(file, folder))
        })
    }

    fn start_paths_at(&mut self, top: &str) {
        self.synced = self
            .synced
            .iter()
            .map(|path| normalize(&join(top, path)))
            .collect();
        for (path, holders) in std::mem::take(&mut self.applied) {
            let from_top = if path.is_empty() {
                path
            } else {
                join(top, &path)
            };
            self.applied.insert(from_top, holders);
        }
    }

    /// Whether a folder leads to a Kustomization that applies what is outside it.
    fn reaches_out(&self, folder: &str) -> bool {
        self.applied.iter().any(|(path, holders)| {
            !is_within(path, folder) && holders.iter().any(|file| self.leads_to(folder, file))
        })
    }

    /// The topmost folders that lead to a Kustomization, and that no Kustomization outside them applies.
    fn unapplied_folders(&self) -> BTreeSet<String> {
        let mut folders = BTreeSet::new();
        for file in &self.holders {
            if !self.is_applied_from_elsewhere(file) {
                folders.extend(self.tops_above(file));
            }
        }
        let all = folders.clone();
        folders.retain(|folder| {
            !all.iter()
                .any(|other| other != folder && is_within(folder, other))
        });
        folders
    }

    /// A Kustomization that applies its own file is where a cluster begins. One with `./` is most often a tenant's, for
    /// another repository.
    fn is_applied_from_elsewhere(&self, file: &str) -> bool {
        self.applied.iter().any(|(folder, holders)| {
            let is_own = |holder: &String| self.leads_to(folder, holder);
            !folder.is_empty()
                && !holders.iter().all(is_own)
                && (is_within(file, folder) || self.leads_to(folder, file))
        })
    }

    /// The folders from which a file is reached, and which no kustomization.yaml lists in its turn.
    fn tops_above(&self, file: &str) -> Vec<String> {
        let is_listed = |folder: &String| self.listed.values().any(|paths| paths.contains(folder));
        let mut tops = Vec::new();
        for folder in self.listed.keys() {
            if !is_listed(folder) && self.leads_to(folder, file) {
                tops.push(folder.clone());
            }
        }
        for (folder, holders) in &self.applied {
            if !folder.is_empty()
                && holders.iter().any(|holder| holder == file)
                && self.leads_to(folder, file)
            {
                tops.push(folder.clone());
            }
        }
        if tops.is_empty() {
            tops.push(split(file).0.into());
        }
        tops
    }

    fn leads_to(&self, folder: &str, file: &str) -> bool {
        if !self.listed.contains_key(folder) {
            return is_within(file, folder);
        }
        let mut seen = BTreeSet::new();
        let mut open = vec![folder];
        while let Some(path) = open.pop() {
            if path == file {
                return true;
            }
            if seen.insert(path) {
                open.extend(
                    self.listed
                        .get(path)
                        .into_iter()
                        .flatten()
                        .map(String::as_str),
                );
            }
        }
        false
    }
}

fn listed_in(folder: &str, kustomization: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    for key in ["resources", "bases", "components"] {
        for item in kustomization[key].items() {
            paths.push(normalize(&join(folder, item.text())));
        }
    }
    paths
}

/// A name is what tells a folder from the others: its path without the parts that all have.
fn named(folders: &BTreeSet<String>) -> BTreeMap<String, String> {
    let mut by_name = BTreeMap::new();
    for folder in folders {
        let own = folder.strip_suffix("/flux-system").unwrap_or(folder);
        let mut parts: Vec<&str> = own.split('/').collect();
        let last = parts[parts.len() - 1];
        parts.retain(|part| {
            !folders
                .iter()
                .all(|other| other.split('/').any(|one| one == *part))
        });
        if parts.is_empty() {
            parts.push(last);
        }
        let wanted = portable_name(&parts.join("-"));
        let mut name = wanted.clone();
        let mut number = 1;
        while by_name.contains_key(&name) {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        by_name.insert(name, folder.clone());
    }
    by_name
}

fn portable_name(text: &str) -> String {
    const LONGEST: usize = 56;
    let lower = text.to_ascii_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric());
    let mut name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    name.truncate(LONGEST);
    match name.trim_end_matches('-') {
        "" => "cluster".into(),
        trimmed => trimmed.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Memory;

    fn applies(name: &str, path: &str) -> String {
        format!(
            "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, \
             metadata: {{name: {name}, namespace: flux-system}}, spec: {{path: {path}}}}}"
        )
    }

    fn clones(name: &str, path: &str) -> String {
        applies(name, &format!("{path}, sourceRef: {{kind: GitRepository}}"))
    }

    fn pulls(name: &str, path: &str) -> String {
        applies(name, &format!("{path}, sourceRef: {{kind: OCIRepository}}"))
    }

    #[test]
    fn a_cluster_is_found_in_each_layout() {
        let instance = "{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: flux}, \
                        spec: {sync: {path: k8s/Main/flux}}}";
        let cases = [
            (
                "bootstrapped, beside one that is not yet",
                vec![
                    (
                        "clusters/prod/flux-system/gotk-sync.yaml",
                        applies("flux-system", "./clusters/prod"),
                    ),
                    ("clusters/test/apps.yaml", applies("apps", "./apps")),
                    ("archive/old/ks.yaml", applies("old", "./archive/old/app")),
                ],
                "prod=clusters/prod test=clusters/test",
            ),
            (
                "bootstrap's files are still empty",
                vec![("clusters/prod/flux-system/gotk-sync.yaml", "# later".into())],
                "prod=clusters/prod",
            ),
            (
                "only the folder with bootstrap's files is synced",
                vec![(
                    "clusters/prod/flux-system/gotk-sync.yaml",
                    applies("flux-system", "./clusters/prod/flux-system"),
                )],
                "prod=clusters/prod/flux-system",
            ),
            (
                "the operator",
                vec![
                    ("instance.yaml", instance.into()),
                    ("k8s/Main/flux/ks.yaml", applies("apps", "./k8s/apps")),
                    (
                        "k8s/edge/flux/flux-system/gotk-components.yaml",
                        String::new(),
                    ),
                ],
                "edge=k8s/edge/flux main=k8s/Main/flux",
            ),
            (
                "a shared base, and a tenant's own repository",
                vec![
                    (
                        "clusters/a/kustomization.yaml",
                        "resources: [../base]".into(),
                    ),
                    (
                        "clusters/b/kustomization.yaml",
                        "resources: [../base]".into(),
                    ),
                    (
                        "clusters/base/kustomization.yaml",
                        "resources: [ks.yaml]".into(),
                    ),
                    ("clusters/base/ks.yaml", applies("tenants", "./tenants")),
                    ("tenants/sync.yaml", applies("team", "./")),
                ],
                "a=clusters/a b=clusters/b",
            ),
            (
                "one that applies itself",
                vec![
                    (
                        "k8s/flux/config/cluster.yaml",
                        applies("cluster", "./k8s/flux"),
                    ),
                    ("k8s/flux/apps.yaml", applies("apps", "./k8s/apps")),
                    ("k8s/apps/web/ks.yaml", applies("web", "./k8s/apps/web/app")),
                ],
                "flux=k8s/flux",
            ),
            (
                "the top of the repository",
                vec![("flux-system/gotk-sync.yaml", applies("flux-system", "./"))],
                "cluster=",
            ),
            (
                "one folder is pushed as an artifact, and an app is switched off",
                vec![
                    ("k8s/clusters/a/ks.yaml", applies("apps", "./apps/on")),
                    ("k8s/apps/on/ks.yaml", applies("on", "./apps/on/app")),
                    ("k8s/apps/off/ks.yaml", applies("off", "./apps/off/app")),
                ],
                "k8s: a=clusters/a",
            ),
            (
                "a path in a generated artifact has the cluster's name",
                vec![
                    ("clusters/prod/flux-system/gotk-sync.yaml", "# later".into()),
                    (
                        "clusters/prod/apps.yaml",
                        applies("apps", "./prod, sourceRef: {kind: ExternalArtifact}"),
                    ),
                ],
                "prod=clusters/prod",
            ),
            (
                "a tenant's patch names a path that has the cluster's name",
                vec![
                    ("clusters/prod/flux-system/gotk-sync.yaml", "# later".into()),
                    ("clusters/prod/tenants.yaml", clones("tenants", "./tenants")),
                    ("tenants/patch.yaml", applies("team", "./prod")),
                ],
                "prod=clusters/prod",
            ),
            (
                "a path in an app's own artifact has the cluster's name",
                vec![
                    ("clusters/prod/flux-system/gotk-sync.yaml", "# later".into()),
                    ("clusters/prod/web.yaml", pulls("web", "./prod")),
                ],
                "prod=clusters/prod",
            ),
            (
                "a path in an app's own artifact has the name of a folder beside it",
                vec![
                    ("clusters/prod/apps.yaml", clones("apps", "./apps/prod")),
                    ("apps/prod/web.yaml", pulls("web", "./base")),
                    ("apps/base/namespace.yaml", String::new()),
                ],
                "prod=clusters/prod",
            ),
            ("no Flux", vec![("a.yaml", "{".into())], ""),
        ];
        for (name, files, expected) in cases {
            let files = files
                .into_iter()
                .map(|(path, text)| (path.into(), text.into()));
            let found = find_clusters(&Memory(files.collect()));
            let mut listed: Vec<String> = found
                .folders
                .iter()
                .map(|(name, path)| format!("{name}={path}"))
                .collect();
            if !found.top.is_empty() {
                listed.insert(0, format!("{}:", found.top));
            }
            assert_eq!(listed.join(" "), expected, "{name}");
        }
    }
}
