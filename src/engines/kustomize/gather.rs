//! Follows the paths in a kustomization, and puts all that Kustomize will read into a bundle.

use std::collections::BTreeSet;

use super::FILE_NAMES;
use super::bundle::Bundle;
use super::origin::Origin;
use super::references::{self, Reference, Role, field_of};
use super::remote_base::{RemoteBase, is_file_url, is_web_url, looks_remote};
use crate::input::{empty_file, is_left_empty};
use crate::object::{LOCAL_CONFIG, flatten};
use crate::problem::{Code, Problem};
use crate::remote::archive::ONLY_FILE;
use crate::remote::{Remote, address};
use crate::sources::Sources;
use crate::sys::cache::Cache;
use crate::text::without_credentials;
use crate::tree::{self, Entry, join};
use crate::value::Value;
use crate::yaml::{self, Document, Duplicates};

/// How long a chain of bases may be, so that the stack holds.
const MOST_LEVELS: usize = 100;

#[derive(Clone, Copy)]
pub enum RemoteBases<'a> {
    Refuse,
    Open(&'a Sources),
}

/// Unless it says otherwise, a path here is one in the bundle.
pub struct Gatherer<'a> {
    pub bundle: Bundle,
    pub warnings: Vec<Problem>,
    /// The files that kustomizations name, in the order in which they are met.
    pub named: Vec<Named>,
    pub kustomizations: Vec<String>,
    cache: &'a Cache,
    remote_bases: RemoteBases<'a>,
    followed: BTreeSet<String>,
    levels: usize,
}

pub struct Named {
    pub path: String,
    pub role: Role,
}

/// A folder whose kustomization names something.
#[derive(Clone, Copy)]
struct Folder<'a> {
    origin: &'a Origin,
    /// In the origin.
    path: &'a str,
}

impl<'a> Gatherer<'a> {
    pub fn new(cache: &'a Cache, remote_bases: RemoteBases<'a>) -> Gatherer<'a> {
        Gatherer {
            bundle: Bundle::default(),
            warnings: Vec::new(),
            named: Vec::new(),
            kustomizations: Vec::new(),
            cache,
            remote_bases,
            followed: BTreeSet::new(),
            levels: 0,
        }
    }

    /// Adds the kustomization at a path of `origin`, and gives its folder.
    pub fn add_path(&mut self, origin: &Origin, path: &str) -> Result<String, Problem> {
        self.follow(Folder { origin, path: "" }, path, Role::Resource)
    }

    /// Adds a kustomization in place of what a folder of `origin` has. A problem in it has a field and no place.
    pub fn add_kustomization(
        &mut self,
        origin: &Origin,
        folder: &str,
        kustomization: &Value,
    ) -> Result<(), Problem> {
        self.followed.insert(origin.in_bundle(folder));
        let file = match origin.kustomization_in(folder)? {
            Some(file) => self.add_file(origin, &file)?,
            None => origin.in_bundle(&join(folder, FILE_NAMES[0])),
        };
        self.bundle.add_made_up(&file, kustomization.to_string());
        let folder = Folder {
            origin,
            path: folder,
        };
        self.follow_kustomization(folder, &file, kustomization)
    }

    fn follow(&mut self, from: Folder, reference: &str, role: Role) -> Result<String, Problem> {
        if looks_remote(reference) {
            return self.follow_remote(reference, role);
        }
        let written = if tree::is_absolute(reference) {
            reference.to_owned()
        } else {
            join(from.path, reference)
        };
        // Kustomize takes `..` out before it follows links.
        let clean = tree::normalize(&written);
        let is_inside = tree::is_within(&clean, "") && !tree::is_absolute(&written);
        let path = if is_inside { clean } else { written };
        let resolved = from.origin.resolve(&path, &mut self.bundle)?;
        if resolved.entry == Entry::Folder {
            return self.add_folder(from.origin, &resolved.path);
        }
        let file = self.add_file(from.origin, &resolved.path)?;
        if role == Role::Resource {
            self.warn_if_empty(&file);
        }
        self.named.push(Named {
            path: file.clone(),
            role,
        });
        Ok(file)
    }

    fn follow_remote(&mut self, reference: &str, role: Role) -> Result<String, Problem> {
        let RemoteBases::Open(sources) = self.remote_bases else {
            return Err(self.refusal(reference));
        };
        let may_be_folder = matches!(role, Role::Resource | Role::Component | Role::Plugin);
        if is_file_url(reference) || (is_web_url(reference) && !may_be_folder) {
            return self.add_remote_file(sources, reference, role);
        }
        let may_be_base = matches!(role, Role::Resource | Role::Component);
        let Some(base) = RemoteBase::parse(reference).filter(|_| may_be_base) else {
            return Err(self.refusal(reference));
        };
        let origin = Origin::remote(&sources.open(&base.repository)?);
        let top = Folder {
            origin: &origin,
            path: "",
        };
        self.follow(top, &format!("./{}", base.folder), role)
    }

    /// The copy keeps its name, which a generator takes for the key.
    fn add_remote_file(
        &mut self,
        sources: &Sources,
        url: &str,
        role: Role,
    ) -> Result<String, Problem> {
        let origin = Origin::remote(&sources.open(&Remote::file(url))?);
        let public = address::public(url);
        let (_, name) = tree::split(&public);
        let file = origin.in_bundle(if name == "." { ONLY_FILE } else { name });
        self.bundle
            .files
            .0
            .insert(file.clone(), origin.read(ONLY_FILE)?);
        self.named.push(Named {
            path: file.clone(),
            role,
        });
        Ok(file)
    }

    fn refusal(&self, remote: &str) -> Problem {
        let shown = without_credentials(remote);
        let problem = match self.remote_bases {
            RemoteBases::Refuse => {
                Problem::new(Code::OutsideRepository, format!("`{shown}` is remote"))
            }
            RemoteBases::Open(_) => Problem::new(
                Code::NotFollowed,
                format!("beget does not download `{shown}`"),
            ),
        };
        problem.hint("what it holds could change with no commit; copy it into the repository, as `kustomize localize` does")
    }

    fn add_file(&mut self, origin: &Origin, path: &str) -> Result<String, Problem> {
        let file = origin.in_bundle(path);
        if !self.bundle.files.0.contains_key(&file) {
            self.bundle.files.0.insert(file.clone(), origin.read(path)?);
            if let Some(name) = origin.in_repository(path) {
                self.bundle.in_repository.insert(file.clone(), name);
            }
        }
        Ok(file)
    }

    fn warn_if_empty(&mut self, file: &str) {
        let content = &self.bundle.files.0[file];
        // This spares nearly every file a parse.
        let text = String::from_utf8_lossy(content);
        let has_object = text.contains("\nkind: ") && !text.contains("items");
        if !has_object
            && let Some(name) = self.bundle.in_repository(file)
            && is_left_empty(name, content)
        {
            let warning = empty_file(name).hint(
                "any objects that it held are removed; if that is meant, take it out of the kustomization",
            );
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }

    fn add_folder(&mut self, origin: &Origin, path: &str) -> Result<String, Problem> {
        let folder = origin.in_bundle(path);
        if !self.followed.insert(folder.clone()) {
            return Ok(folder);
        }
        let Some(name) = origin.kustomization_in(path)? else {
            let message = format!("`{path}` has no kustomization.yaml");
            return Err(Problem::new(Code::MissingPath, message));
        };
        // The copy is no link, so that it can be rewritten.
        let file = self.add_file(origin, &name)?;
        let Document { value, source } = origin.parse(&name, &self.bundle.files.0[&file])?;
        self.follow_kustomization(Folder { origin, path }, &file, &value)
            .map_err(|problem| origin.place(&name, &source, problem))?;
        Ok(folder)
    }

    fn follow_kustomization(
        &mut self,
        folder: Folder,
        file: &str,
        kustomization: &Value,
    ) -> Result<(), Problem> {
        refuse_charts(kustomization)?;
        if self.levels == MOST_LEVELS {
            let message = format!("kustomizations are nested more than {MOST_LEVELS} deep");
            return Err(Problem::new(Code::Limit, message));
        }
        self.levels += 1;
        let at_field = |field, problem: Problem| match problem.location {
            Some(_) => problem,
            None => problem.field(kustomization.path_of(field).unwrap_or_default()),
        };
        let mut localized = None;
        for Reference { field, path, role } in references::in_kustomization(kustomization) {
            let target = self
                .follow(folder, path, role)
                .map_err(|problem| at_field(field, problem))?;
            if role == Role::Plugin {
                self.follow_plugins_at(folder, &target)
                    .map_err(|problem| at_field(field, problem))?;
            }
            if looks_remote(path) {
                let copy = localized.get_or_insert_with(|| kustomization.clone());
                let field_path = kustomization.path_of(field).unwrap_or_default();
                if let Some(entry) = field_path.follow_mut(copy) {
                    let key = field.text().strip_suffix(path).unwrap_or_default();
                    let way_up = "../".repeat(file.matches('/').count());
                    *entry = format!("{key}{way_up}{target}").into();
                }
            }
        }
        for field in references::inline_plugins(kustomization) {
            self.follow_plugins(folder, documents(field.text()))
                .map_err(|problem| at_field(field, problem))?;
        }
        if let Some(localized) = localized {
            self.bundle.add_made_up(file, localized.to_string());
        }
        self.kustomizations.push(file.into());
        self.levels -= 1;
        Ok(())
    }

    /// A folder's kustomization may patch the settings, so only its build tells which files they name.
    fn follow_plugins_at(&mut self, folder: Folder, target: &str) -> Result<(), Problem> {
        if let Some(text) = self.bundle.text(target) {
            return self.follow_plugins(folder, documents(&text));
        }
        let mut settings = match self.bundle.build(self.cache, target) {
            Ok(built) => super::values(built),
            Err(failure) => return Err(failure.into_problem(&self.bundle, target)),
        };
        // A build leaves out what is marked as local configuration.
        for named in &self.named {
            if named.role == Role::Resource {
                let text = self.bundle.text(&named.path).unwrap_or_default();
                if text.contains(LOCAL_CONFIG) {
                    settings.extend(documents(&text));
                }
            }
        }
        self.follow_plugins(folder, settings)
    }

    fn follow_plugins(&mut self, folder: Folder, settings: Vec<Value>) -> Result<(), Problem> {
        for plugin in settings.into_iter().flat_map(flatten) {
            for reference in references::in_plugin(&plugin.value) {
                // Only a kustomization is rewritten to name the copy, so Kustomize would download this itself.
                if looks_remote(reference.path) {
                    return Err(self.refusal(reference.path));
                }
                self.follow(folder, reference.path, reference.role)?;
            }
        }
        Ok(())
    }
}

/// What does not parse is for Kustomize to refuse.
fn documents(text: &str) -> Vec<Value> {
    let documents = yaml::read_text("", text, Duplicates::Warn, &mut Vec::new());
    documents.into_iter().map(|one| one.value).collect()
}

fn refuse_charts(kustomization: &Value) -> Result<(), Problem> {
    for key in ["helmCharts", "helmChartInflationGenerator"] {
        if !field_of(kustomization, key).items().is_empty() {
            let message = format!(
                "`{key}` needs `--enable-helm`, which neither beget nor Flux gives Kustomize"
            );
            return Err(Problem::new(Code::Logic, message)
                .key(key)
                .hint("make each chart a HelmChart, or under Flux a HelmRelease"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::engines::kustomize::origin::TheRepository;
    use crate::sys::cache::Results;
    use crate::tree::Memory;

    #[test]
    fn every_path_must_stay_in_the_repository() {
        let cases = [
            ("a file", "resources: [a.txt]", "source/base"),
            ("itself", "resources: [../base]", "source/base"),
            (
                "a document",
                "patchesStrategicMerge: ['{kind: A}']",
                "source/base",
            ),
            (
                "a generator's key",
                "configMapGenerator: [{files: [key=a.txt]}]",
                "source/base",
            ),
            (
                "a URL",
                "resources: ['https://u:p@a.example/b']",
                "base/kustomization.yaml: `https://a.example/b` is remote",
            ),
            (
                "in another base",
                "components: [../other]",
                "other/Kustomization: `git@a.example:b` is remote",
            ),
            (
                "a patch above the root",
                "patches: [{path: ../../a}]",
                "base/kustomization.yaml: `base/../../a` leads out of the repository",
            ),
            (
                "in a plugin's settings",
                "transformers: ['{kind: PatchTransformer, path: ../../a}']",
                "base/kustomization.yaml: `base/../../a` leads out of the repository",
            ),
            (
                "under a key in another case",
                "Patches: [{PATH: 'http://a.example/b'}]",
                "base/kustomization.yaml: `http://a.example/b` is remote",
            ),
            (
                "an absolute path",
                "secretGenerator: [{envs: [/a]}]",
                "base/kustomization.yaml: `/a` leads out of the repository",
            ),
        ];
        for (name, kustomization, expected) in cases {
            let files = [
                ("base/kustomization.yaml", kustomization),
                ("base/a.txt", ""),
                ("other/Kustomization", "bases: ['git@a.example:b']"),
            ];
            let tree = Memory(files.map(|(path, text)| (path.into(), text.into())).into());
            let origin = Origin::new(Arc::new(tree), TheRepository);
            let cache = Cache::new(Results::RunAnew);
            let found = Gatherer::new(&cache, RemoteBases::Refuse)
                .add_path(&origin, "./base")
                .unwrap_or_else(|problem| {
                    format!(
                        "{}: {}",
                        problem.location.as_ref().unwrap().file,
                        problem.message
                    )
                });
            assert_eq!(found, expected, "{name}");
        }
    }
}
