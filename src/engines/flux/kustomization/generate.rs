//! The kustomization that Flux builds: the one at `spec.path` or a generated one, with the edits that `spec` asks for.

use super::at_field;
use super::shape::{self, Fault, Misfit, SELECTOR, Shape, TEXTS};
use crate::engines::kustomize::{Origin, inline_patches, looks_remote};
use crate::problem::{Code, Problem};
use crate::tree::{self, Entry, join};
use crate::value::{FieldPath, Value, value};
use crate::yaml::Document;

const ORIGIN_ANNOTATIONS: &str = "originAnnotations";

/// Flux reads the file at `spec.path` into Kustomize's type, more leniently than Kustomize would.
const KUSTOMIZATION: Shape = Shape::Fields(&[
    ("apiVersion", Shape::Text),
    ("bases", TEXTS),
    ("buildMetadata", TEXTS),
    ("commonAnnotations", Shape::TextsByKey),
    ("commonLabels", Shape::TextsByKey),
    ("components", TEXTS),
    ("configMapGenerator", Shape::List(&GENERATOR)),
    ("configurations", TEXTS),
    ("crds", TEXTS),
    ("generatorOptions", GENERATOR_OPTIONS),
    ("generators", TEXTS),
    ("helmChartInflationGenerator", Shape::Any),
    ("helmCharts", Shape::Any),
    ("helmGlobals", Shape::Any),
    ("imageTags", Shape::List(&IMAGE)),
    ("images", Shape::List(&IMAGE)),
    ("kind", Shape::Text),
    ("labels", Shape::List(&LABELS)),
    ("metadata", METADATA),
    ("namePrefix", Shape::Text),
    ("nameSuffix", Shape::Text),
    ("namespace", Shape::Text),
    ("openapi", Shape::TextsByKey),
    ("patches", Shape::List(&PATCH)),
    ("patchesJson6902", Shape::List(&PATCH)),
    ("patchesStrategicMerge", TEXTS),
    ("replacements", Shape::Any),
    ("replicas", Shape::List(&REPLICAS)),
    ("resources", TEXTS),
    ("secretGenerator", Shape::List(&GENERATOR)),
    ("sortOptions", Shape::Any),
    ("transformers", TEXTS),
    ("validators", TEXTS),
    ("vars", Shape::Any),
]);
const GENERATOR: Shape = Shape::Fields(&[
    ("behavior", Shape::Text),
    ("env", Shape::Text),
    ("envs", TEXTS),
    ("files", TEXTS),
    ("literals", TEXTS),
    ("name", Shape::Text),
    ("namespace", Shape::Text),
    ("options", GENERATOR_OPTIONS),
    ("type", Shape::Text),
]);
const GENERATOR_OPTIONS: Shape = Shape::Fields(&[
    ("annotations", Shape::TextsByKey),
    ("disableNameSuffixHash", Shape::Flag),
    ("immutable", Shape::Flag),
    ("labels", Shape::TextsByKey),
]);
const IMAGE: Shape = Shape::Fields(&[
    ("digest", Shape::Text),
    ("name", Shape::Text),
    ("newName", Shape::Text),
    ("newTag", Shape::Text),
    ("tagSuffix", Shape::Text),
]);
const LABELS: Shape = Shape::Fields(&[
    ("fields", Shape::Any),
    ("includeSelectors", Shape::Flag),
    ("includeTemplates", Shape::Flag),
    ("includeVolumeClaimTemplates", Shape::Flag),
    ("pairs", Shape::TextsByKey),
]);
const METADATA: Shape = Shape::Fields(&[
    ("annotations", Shape::TextsByKey),
    ("labels", Shape::TextsByKey),
    ("name", Shape::Text),
    ("namespace", Shape::Text),
]);
const PATCH: Shape = Shape::Fields(&[
    ("options", Shape::Any),
    ("patch", Shape::Text),
    ("path", Shape::Text),
    ("target", SELECTOR),
]);
const REPLICAS: Shape = Shape::Fields(&[("count", Shape::Any), ("name", Shape::Text)]);

pub struct Root {
    /// In the artifact.
    pub folder: String,
    pub kustomization: Value,
    /// Whether the objects have Kustomize's origin annotation in the cluster too.
    pub keeps_origins: bool,
    written: Option<Written>,
}

struct Written {
    /// In the artifact.
    path: String,
    document: Document,
}

impl Root {
    pub fn generate(
        origin: &Origin,
        spec: &Value,
        warnings: &mut Vec<Problem>,
    ) -> Result<Root, Problem> {
        let at_path = |problem| at_field(problem, "spec.path");
        let folder = find_folder(origin, spec["path"].text()).map_err(at_path)?;
        let written = Written::read(origin, &folder).map_err(at_path)?;
        let mut kustomization = match &written {
            Some(written) => written.as_flux_reads_it(origin, warnings),
            None => list_manifests(origin, &folder).map_err(at_path)?,
        };
        edit(&mut kustomization, spec);
        for component in components(origin, &folder, spec)? {
            append(&mut kustomization, "components", component.into());
        }
        let mut asked = kustomization["buildMetadata"].items().iter();
        let keeps_origins = asked.any(|option| option == ORIGIN_ANNOTATIONS);
        if !keeps_origins {
            append(
                &mut kustomization,
                "buildMetadata",
                ORIGIN_ANNOTATIONS.into(),
            );
        }
        // This is the default of Kustomize as a library.
        if kustomization["sortOptions"].is_null() {
            kustomization.set("sortOptions", value!({"order": "fifo"}));
        }
        Ok(Root {
            folder,
            kustomization,
            keeps_origins,
            written,
        })
    }

    /// Points a problem with a field of `kustomization` at where that field comes from.
    pub fn place(&self, origin: &Origin, spec: &Value, problem: Problem) -> Problem {
        if problem.location.is_some() {
            return problem;
        }
        if let Some(written) = &self.written
            && problem.path.follow(&written.document.value).is_some()
        {
            let placed = origin.place(&written.path, &written.document.source, problem);
            return at_field(placed, "spec.path");
        }
        let entry = problem.path.follow(&self.kustomization);
        let mut listed = spec["components"].items().iter();
        match listed.position(|component| Some(component) == entry) {
            Some(index) => problem.field(FieldPath::from("spec.components").index(index)),
            None => problem.field("spec.path"),
        }
    }

    /// Kustomize cannot tell a patch of `spec` from one of the file.
    pub fn blame(&self, spec: &Value, mut problem: Problem) -> Problem {
        let has_patches = |holder: &Value| !holder["patches"].items().is_empty();
        let is_in_root = match (&problem.location, &self.written) {
            (None, _) => true,
            (Some(location), Some(written)) => location.file == written.document.source.file(),
            (Some(_), None) => false,
        };
        if !is_in_root || problem.is_circumstantial {
            return problem;
        }
        let has_own_patches = self
            .written
            .as_ref()
            .is_some_and(|one| has_patches(&one.document.value));
        let is_about_patch = problem.notes.iter().any(|note| speaks_of_patch(note));
        if !has_patches(spec) || !is_about_patch {
            return at_field(problem, "spec.path");
        }
        if has_own_patches {
            return problem
                .with_note("the patch may also be one of the Flux Kustomization's `spec.patches`");
        }
        problem.location = None;
        problem.key("spec.patches")
    }
}

fn speaks_of_patch(stderr: &str) -> bool {
    let signs = [
        "patch",
        "Patch",
        "operation does not apply",
        "testing value",
        " for path: ",
        "no matches for Id",
    ];
    signs.iter().any(|sign| stderr.contains(sign))
}

impl Written {
    fn read(origin: &Origin, folder: &str) -> Result<Option<Written>, Problem> {
        let Some(path) = origin.kustomization_in(folder)? else {
            return Ok(None);
        };
        let document = origin.parse(&path, &origin.read(&path)?)?;
        if document.value.is_set() && document.value.as_map().is_none() {
            let message = format!(
                "expected a kustomization, found {}",
                document.value.type_name()
            );
            return Err(origin.place(&path, &document.source, Problem::new(Code::Logic, message)));
        }
        Ok(Some(Written { path, document }))
    }

    fn as_flux_reads_it(&self, origin: &Origin, warnings: &mut Vec<Problem>) -> Value {
        let mut kustomization = self.document.value.clone();
        while respell_a_key(&mut kustomization) {}
        for Misfit { path, fault } in KUSTOMIZATION.misfits(&kustomization) {
            match fault {
                Fault::Unknown(known) => {
                    shape::take(&mut kustomization, &path);
                    let key = shape::last_key(&path);
                    let message =
                        format!("a kustomization has no field `{key}`, and Flux passes over it");
                    let problem = Problem::warning(Code::UnknownField, message).suggest(key, known);
                    if origin.in_repository(&self.path).is_some() {
                        warnings.push(self.document.source.place(problem.key(path)));
                    }
                }
                Fault::NotText => {
                    if let Some(field) = path.follow_mut(&mut kustomization)
                        && field.is_scalar()
                    {
                        *field = field.to_string().into();
                    }
                }
                // Kustomize refuses it too.
                Fault::OtherType(_) => {}
            }
        }
        // Flux does this so that Kustomize does not call the file empty.
        if kustomization["resources"].items().is_empty() {
            kustomization.set("buildMetadata", value!([ORIGIN_ANNOTATIONS]));
        }
        kustomization
    }
}

/// Go takes a key in any case. Says whether one has been given its proper spelling.
fn respell_a_key(kustomization: &mut Value) -> bool {
    for Misfit { path, fault } in KUSTOMIZATION.misfits(kustomization) {
        let key = shape::last_key(&path);
        if let Fault::Unknown(known) = fault
            && let Some(proper) = known.iter().find(|name| name.eq_ignore_ascii_case(key))
            && let Some(field) = shape::take(kustomization, &path)
            && let Some(holder) = shape::holder_of(&path).follow_mut(kustomization)
        {
            holder.set(proper, field);
            return true;
        }
    }
    false
}

/// Flux holds `spec.path` to the artifact, whose top is both `/` and what lies above it.
fn find_folder(origin: &Origin, path: &str) -> Result<String, Problem> {
    let clean = tree::normalize(path);
    let inside: Vec<&str> = clean.split('/').skip_while(|part| *part == "..").collect();
    let resolved = origin.find(&inside.join("/"))?;
    if resolved.entry != Entry::Folder {
        let problem = Problem::new(Code::MissingPath, format!("`{path}` is not a folder"));
        return Err(problem.hint("name the folder that holds the manifests"));
    }
    Ok(resolved.path)
}

fn list_manifests(origin: &Origin, folder: &str) -> Result<Value, Problem> {
    let mut resources = Vec::new();
    scan(origin, folder, ".", &mut resources)?;
    if resources.is_empty() {
        // Flux does this so that Kustomize does not call the file empty.
        return Ok(value!({"namespace": "_placeholder"}));
    }
    Ok(value!({"resources": resources}))
}

/// `way` leads to `folder` from `spec.path`.
fn scan(
    origin: &Origin,
    folder: &str,
    way: &str,
    resources: &mut Vec<Value>,
) -> Result<(), Problem> {
    let entries = origin.tree().list(folder);
    for (name, entry) in entries.map_err(|error| Problem::io("read", folder, &error))? {
        let path = join(folder, &name);
        let resource = join(way, &name);
        let is_resource = match entry {
            Entry::Folder => origin.kustomization_in(&path)?.is_some(),
            _ => name.ends_with(".yaml") || name.ends_with(".yml"),
        };
        if is_resource {
            resources.push(resource.into());
        } else if entry == Entry::Folder {
            scan(origin, &path, &resource, resources)?;
        }
    }
    Ok(())
}

fn edit(kustomization: &mut Value, spec: &Value) {
    let replaced = [
        ("targetNamespace", "namespace"),
        ("namePrefix", "namePrefix"),
        ("nameSuffix", "nameSuffix"),
    ];
    for (from, to) in replaced {
        if !spec[from].text().is_empty() {
            kustomization.set(to, spec[from].clone());
        }
    }
    if !spec["buildMetadata"].items().is_empty() {
        kustomization.set("buildMetadata", spec["buildMetadata"].clone());
    }
    for patch in inline_patches(&spec["patches"]) {
        append(kustomization, "patches", patch);
    }
    for patch in spec["patchesStrategicMerge"].items() {
        append(
            kustomization,
            "patchesStrategicMerge",
            patch.to_string().into(),
        );
    }
    for patch in spec["patchesJson6902"].items() {
        let mut inline = patch.clone();
        inline.set("patch", patch["patch"].to_string());
        append(kustomization, "patchesJson6902", inline);
    }
    for image in spec["images"].items() {
        set_image(kustomization, image);
    }
}

fn set_image(kustomization: &mut Value, image: &Value) {
    let mut listed = kustomization.entry("images").items_mut().iter_mut();
    let Some(existing) = listed.find(|one| one["name"] == image["name"]) else {
        append(kustomization, "images", image.clone());
        return;
    };
    let has = |key: &str| !image[key].text().is_empty();
    if has("newName") {
        existing.set("newName", image["newName"].clone());
    }
    if has("newTag") || has("digest") {
        existing.set("newTag", image["newTag"].clone());
        existing.set("digest", image["digest"].clone());
    }
}

fn components<'a>(origin: &Origin, folder: &str, spec: &'a Value) -> Result<Vec<&'a str>, Problem> {
    let mut kept = Vec::new();
    for (index, component) in spec["components"].items().iter().enumerate() {
        let path = component.text();
        if looks_remote(path) || tree::is_absolute(path) {
            let problem = Problem::new(
                Code::InvalidSpec,
                "a component's path must be local and relative",
            );
            return Err(problem
                .field(FieldPath::from("spec.components").index(index))
                .hint("it counts from `spec.path`"));
        }
        let found = origin.find(&tree::normalize(&join(folder, path)));
        let is_missing = found.is_err_and(|problem| {
            matches!(problem.code, Code::MissingPath | Code::OutsideRepository)
        });
        if !(is_missing && spec["ignoreMissingComponents"].is_true()) {
            kept.push(path);
        }
    }
    Ok(kept)
}

/// What is no list stays as it is, for Kustomize to refuse.
fn append(kustomization: &mut Value, key: &str, item: Value) {
    let list = kustomization.entry(key);
    if list.is_null() || matches!(list, Value::List(_)) {
        let mut items = list.items().to_vec();
        items.push(item);
        *list = items.into();
    }
}
