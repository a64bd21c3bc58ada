//! KustomizeBase and an environment's last step, through `kustomize build`.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::builtins::{KustomizeBase, parse_spec};
use crate::config::Place;
use crate::expand::LastStep;
use crate::logic::{Context, Expander, Expansion};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::sys::process::Scratch;
use crate::sys::{Files, disk};
use crate::tree::{self, Entry, Tree, join};
use crate::value::{Value, value};
use crate::yaml::{self, Duplicates};

/// Follows an object through the last step, so that a change of identity is seen for what it is.
const TAG: &str = "beget.dev/position";

pub struct Base(pub Arc<dyn Files>);

pub struct Component {
    pub files: Arc<dyn Files>,
    pub path: String,
    pub place: Place,
}

impl Expander for Base {
    fn expand(&self, parent: &Object, _: &Context) -> Result<Expansion, Vec<Problem>> {
        let spec: KustomizeBase = parse_spec(parent)?;
        let folder = require_local(&*self.0, "", &spec.path, &mut BTreeSet::new())
            .map_err(|problem| problem.field("spec.path"))?;
        let mut warnings = Vec::new();
        let children = super::manifests(
            &self.0.on_disk()?,
            &["kustomize".into(), "build".into(), format!("./{folder}")],
            Vec::new(),
            &mut warnings,
        )?;
        Ok(Expansion {
            children,
            warnings,
            ..Expansion::default()
        })
    }

    fn is_external(&self) -> bool {
        true
    }
}

impl LastStep for Component {
    fn apply(&self, objects: &[&Object]) -> Result<Vec<(Option<usize>, Object)>, Vec<Problem>> {
        self.build(objects)
            .map_err(|problem| self.place.blame(problem).into())
    }

    fn file(&self) -> &str {
        &self.path
    }
}

impl Component {
    fn build(&self, objects: &[&Object]) -> Result<Vec<(Option<usize>, Object)>, Problem> {
        let folder = self.files.on_disk()?.join(require_local(
            &*self.files,
            "",
            &self.path,
            &mut BTreeSet::new(),
        )?);
        let scratch = Scratch::new()?;
        let mut stream = String::new();
        for (position, object) in objects.iter().enumerate() {
            let mut tagged = object.value.clone();
            tagged
                .entry("metadata")
                .entry("annotations")
                .set(TAG, position.to_string());
            // As JSON, since Kustomize retypes some strings that YAML needs no quotes for.
            stream.extend(["---\n", &tagged.to_string(), "\n"]);
        }
        // Kustomize takes only a relative path.
        let real = |path: &std::path::Path| {
            path.canonicalize()
                .map_err(|error| Problem::io("read", &self.path, &error))
        };
        let component = format!(
            "{}{}",
            "../".repeat(real(scratch.path())?.components().count() - 1),
            real(&folder)?.to_string_lossy().trim_start_matches('/')
        );
        let kustomization = value!({"resources": ["objects.yaml"], "components": [component]});
        disk::replace(&scratch.path().join("objects.yaml"), stream.as_bytes())?;
        disk::replace(
            &scratch.path().join("kustomization.yaml"),
            yaml::emit(&kustomization).as_bytes(),
        )?;
        let by_identity: HashMap<_, _> = objects
            .iter()
            .enumerate()
            .map(|(position, object)| (&object.id, position))
            .collect();
        let untag = |mut value: Value| {
            let metadata = value.entry("metadata");
            let tag = metadata
                .get_mut("annotations")
                .and_then(|annotations| annotations.remove(TAG)?.text().parse::<usize>().ok());
            let tag = tag.filter(|position| *position < objects.len());
            if let Some(position) = tag.filter(|_| metadata["annotations"].entries().is_empty()) {
                metadata.remove("annotations");
                objects[position].value["metadata"]
                    .get("annotations")
                    .filter(|had| had.entries().is_empty())
                    .inspect(|had| metadata.set("annotations", (*had).clone()));
            }
            let object = Object::new(value)?;
            Ok((tag.or_else(|| by_identity.get(&object.id).copied()), object))
        };
        super::manifests(
            scratch.path(),
            &["kustomize".into(), "build".into()],
            Vec::new(),
            &mut Vec::new(),
        )?
        .into_iter()
        .map(untag)
        .collect()
    }
}

/// Refuses a base or a file that is remote or outside the repository, at any depth. Gives the real path.
fn require_local(
    tree: &dyn Tree,
    from: &str,
    entry: &str,
    seen: &mut BTreeSet<String>,
) -> Result<String, Problem> {
    let remote = || {
        let problem = Problem::new(
            Code::OutsideRepository,
            format!("`{}` is remote", crate::text::without_credentials(entry)),
        );
        problem.hint(
            "what it holds could change with no commit; copy it into the repository, as `kustomize localize` does",
        )
    };
    let looks_remote = entry.contains("://")
        || entry.starts_with("git::")
        || entry.contains("?ref=")
        || entry.starts_with("github.com")
        || entry
            .split('/')
            .next()
            .is_some_and(|host| host.contains('@'));
    if looks_remote {
        return Err(remote());
    }
    let (path, kind) = tree::resolve(
        tree,
        &if tree::is_absolute(entry) {
            entry.into()
        } else {
            join(from, entry)
        },
    )?;
    if kind != Entry::Folder || !seen.insert(path.clone()) {
        return Ok(path);
    }
    let names =
        ["kustomization.yaml", "kustomization.yml", "Kustomization"].map(|name| join(&path, name));
    let file = names
        .iter()
        .find(|file| tree.entry(file).is_ok_and(|entry| entry.is_some()));
    let file = file.ok_or_else(|| {
        Problem::new(
            Code::MissingPath,
            format!("`{path}` has no kustomization.yaml"),
        )
    })?;
    let mut problems = Vec::new();
    let documents = yaml::read_text(
        file,
        &yaml::decode(file, &tree::read_inside(tree, file)?)?,
        Duplicates::Warn,
        &mut problems,
    );
    problems
        .into_iter()
        .find(Problem::is_error)
        .map_or(Ok(()), Err)?;
    for yaml::Document { value, source } in &documents {
        for named in named_files(value) {
            // A generator's file may be `key=path`.
            let entry = named
                .text()
                .split_once('=')
                .filter(|(key, _)| !key.contains('/'))
                .map_or(named.text(), |(_, path)| path);
            require_local(tree, &path, entry, seen).map_err(|problem| {
                source.place(problem.field(value.path_of(named).unwrap_or_default()))
            })?;
        }
    }
    Ok(path)
}

fn named_files(kustomization: &Value) -> impl Iterator<Item = &Value> {
    let lists =
        |keys: &'static [&'static str]| keys.iter().flat_map(|key| kustomization[key].items());
    let direct = lists(&[
        "resources",
        "bases",
        "components",
        "crds",
        "configurations",
        "generators",
        "transformers",
        "validators",
        "patchesStrategicMerge",
    ]);
    let by_path = lists(&["patches", "patchesJson6902", "replacements"])
        .chain(kustomization.get("openapi"))
        .map(|entry| &entry["path"]);
    let generated = lists(&["configMapGenerator", "secretGenerator"]).flat_map(|entry| {
        entry["files"]
            .items()
            .iter()
            .chain(entry["envs"].items())
            .chain(entry.get("env"))
    });
    // Some of these lists take a document in place of a path.
    direct.chain(by_path).chain(generated).filter(|entry| {
        entry
            .as_str()
            .is_some_and(|text| !text.contains(['\n', '{']))
    })
}
