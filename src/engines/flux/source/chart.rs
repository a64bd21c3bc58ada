//! A chart as source-controller packages it, and as helm-controller then loads it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::declared::Declared;
use super::fields::Field::{self, Followed, Inert, Nested};
use super::table::Table;
use super::view::{self, Foreign, Mounted};
use super::{Artifact, Resolver, Revision, dependencies, oci, values};
use crate::digest::sha256;
use crate::object::Id;
use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::remote::Remote;
use crate::rendered::Edition;
use crate::sys::cache::Cache;
use crate::tree::{self, Entry};
use crate::value::{Value, value};
use crate::yaml;

const CHART_FILE: &str = "Chart.yaml";
const VALUES_FILE: &str = "values.yaml";

/// How many digits of a commit or a digest Flux adds to a chart's version.
const HASH_DIGITS: usize = 12;
/// Flux adds the HelmChart's `metadata.generation` to the version if there are `valuesFiles`. A new one has this.
const FIRST_GENERATION: &str = "1";

pub const REFERENCE: &[Field] = &[
    Followed("kind"),
    Followed("name"),
    Followed("namespace"),
    Inert("apiVersion"),
];
const FIELDS: &[Field] = &[
    Followed("chart"),
    Followed("version"),
    Nested("sourceRef", REFERENCE),
    Followed("reconcileStrategy"),
    Followed("valuesFile"),
    Followed("valuesFiles"),
    Followed("ignoreMissingValuesFiles"),
    Inert("accessFrom"),
    Inert("interval"),
    Inert("suspend"),
    Inert("verify"),
];
const REPOSITORY_FIELDS: &[Field] = &[
    Followed("url"),
    Followed("type"),
    Inert("accessFrom"),
    Inert("certSecretRef"),
    Inert("insecure"),
    Inert("interval"),
    Inert("passCredentials"),
    Inert("provider"),
    Inert("secretRef"),
    Inert("suspend"),
    Inert("timeout"),
];

pub struct Chart {
    /// From the chart's folder.
    pub files: Artifact,
    /// Its `Chart.yaml`.
    pub metadata: Value,
    /// The same, as it is written.
    text: String,
    /// Whether it comes from an archive, which `.helmignore` has no more to do with.
    pub is_packaged: bool,
    /// Set if source-controller does not notice every change to it.
    pub edition: Option<Edition>,
}

/// Where a chart is in an artifact, and the text of its `Chart.yaml`.
#[derive(Serialize, Deserialize)]
struct Header {
    folder: String,
    text: String,
}

/// Where a HelmChart's `valuesFiles` are looked for.
struct Located {
    chart: Chart,
    values_in: Artifact,
    /// What is added to the version.
    build: Vec<String>,
}

/// The chart that a HelmRelease's `chartRef` names.
pub fn referenced(resolver: &Resolver, source: &Id) -> Result<Chart, Problem> {
    match source.of.kind.as_str() {
        "HelmChart" => built(resolver, &resolver.declared(source)?),
        "OCIRepository" | "ExternalArtifact" => loaded(resolver, &resolver.artifact(source)?),
        other => {
            let message = format!("`chartRef` cannot name a `{other}`");
            let kinds = ["OCIRepository", "HelmChart", "ExternalArtifact"];
            Err(Problem::new(Code::InvalidSpec, message).choose_from(other, kinds))
        }
    }
}

/// The chart of an OCIRepository that a HelmRelease describes in its own `chart`.
pub fn pulled(resolver: &Resolver, repository: &Declared) -> Result<Chart, Problem> {
    loaded(resolver, &oci::artifact(resolver, repository)?)
}

/// The chart of a HelmChart, which may be one that a HelmRelease describes.
pub fn built(resolver: &Resolver, helm_chart: &Declared) -> Result<Chart, Problem> {
    let source = helm_chart.reference("sourceRef")?;
    let located = if source.of.kind == "HelmRepository" {
        in_helm_repository(resolver, helm_chart, &source)?
    } else {
        in_artifact(resolver, helm_chart, &source)?
    };
    let mut chart = located.chart;
    let mut build = located.build;
    if let Some(defaults) = default_values(helm_chart, &located.values_in)? {
        chart.replace(VALUES_FILE, yaml::emit(&defaults));
        build.push(FIRST_GENERATION.into());
    }
    if !build.is_empty() {
        chart.set_build(&build.join("."));
    }
    if source.of.kind != "HelmRepository" && helm_chart.spec["reconcileStrategy"] != "Revision" {
        chart.edition = edition(resolver, &chart, helm_chart);
    }
    chart.files.warnings.extend(helm_chart.unfollowed(FIELDS));
    Ok(chart)
}

/// A HelmChart as a source of files, which are in a folder of the chart's name.
pub fn artifact(resolver: &Resolver, helm_chart: &Declared) -> Result<Artifact, Problem> {
    let chart = built(resolver, helm_chart)?;
    let mut artifact = resolver.derive("HelmChart", &[&chart.files], || {
        let mut archive = Mounted::on(Arc::new(Table::default()), "");
        archive.mount(chart.metadata["name"].text(), chart.files.view.clone(), "");
        Ok(Arc::new(archive))
    })?;
    artifact.revision = Revision::Version;
    Ok(artifact)
}

/// A chart of a Helm repository or of a registry.
pub(super) fn fetched(resolver: &Resolver, remote: &Remote) -> Result<Chart, Problem> {
    let fetched = resolver.tools.sources.open(remote)?;
    let archive = Artifact::fixed(Arc::new(Foreign(fetched.files)), &fetched.digest);
    Chart::in_archive(resolver, &archive)
}

/// A chart's folder or its `.tgz`.
pub(super) fn at_path(
    resolver: &Resolver,
    source: &Artifact,
    path: &str,
) -> Result<Chart, Problem> {
    match view::entry(&*source.tree, path)? {
        None => Err(view::missing(&*source.view, path)),
        Some(Entry::Folder) => Chart::new(resolver, source, Header::in_folder(source, path)?),
        Some(_) => {
            let archive = resolver.derive(&format!("unpack {path}"), &[source], || {
                view::unpack(&*source.tree, path)
            })?;
            Chart::in_archive(resolver, &archive)
        }
    }
}

fn in_helm_repository(
    resolver: &Resolver,
    helm_chart: &Declared,
    source: &Id,
) -> Result<Located, Problem> {
    let repository = resolver
        .declared(source)
        .map_err(|problem| helm_chart.at("sourceRef.name", problem))?;
    let url = repository.required("url")?;
    if url.starts_with("oci://") != (repository.spec["type"] == "oci") {
        let message = "`type: oci` and a `url` that starts with `oci://` need each other";
        return Err(repository.at("url", Problem::new(Code::InvalidSpec, message)));
    }
    let remote = Remote::Chart {
        repository: url.into(),
        name: helm_chart.required("chart")?.into(),
        version: helm_chart.optional("version")?.unwrap_or("*".into()),
    };
    let mut chart =
        fetched(resolver, &remote).map_err(|problem| helm_chart.at("chart", problem))?;
    chart
        .files
        .warnings
        .extend(repository.unfollowed(REPOSITORY_FIELDS));
    Ok(Located {
        values_in: chart.files.clone(),
        chart,
        build: Vec::new(),
    })
}

fn in_artifact(
    resolver: &Resolver,
    helm_chart: &Declared,
    source: &Id,
) -> Result<Located, Problem> {
    if source.of.kind == "OCIRepository" {
        let problem = Problem::new(
            Code::InvalidSpec,
            "a chart's `sourceRef` cannot be an OCIRepository",
        );
        return Err(helm_chart.at(
            "sourceRef.kind",
            problem.hint("name it in `chartRef`, in place of `chart`"),
        ));
    }
    let artifact = resolver
        .artifact(source)
        .map_err(|problem| helm_chart.at("sourceRef.name", problem))?;
    let path = view::confined(helm_chart.required("chart")?);
    let at_chart = |problem| helm_chart.at("chart", problem);
    let mut chart = at_path(resolver, &artifact, &path).map_err(at_chart)?;
    if view::entry(&*artifact.tree, &path)? == Some(Entry::Folder) {
        dependencies::add_missing(resolver, &mut chart, &artifact, &path).map_err(at_chart)?;
    }
    let mut build = Vec::new();
    if helm_chart.spec["reconcileStrategy"] == "Revision" {
        build.extend(short_hash(resolver, &artifact.revision, &chart)?);
    }
    Ok(Located {
        chart,
        values_in: artifact,
        build,
    })
}

/// A file that cannot be read matters only if Helm needs it, and is reported then.
fn edition(resolver: &Resolver, chart: &Chart, helm_chart: &Declared) -> Option<Edition> {
    Some(Edition {
        label: format!(
            "{} {} {}",
            chart.metadata["name"],
            chart.version(),
            helm_chart.spec
        ),
        content: chart.content_digest(&resolver.tools.cache).ok()?,
    })
}

/// What `valuesFiles` put in place of the chart's `values.yaml`.
fn default_values(helm_chart: &Declared, source: &Artifact) -> Result<Option<Value>, Problem> {
    let mut fields = Vec::new();
    let mut merged = value!({});
    // The older, single file is added to the chart's own.
    if helm_chart.optional("valuesFile")?.is_some() {
        merged = values::first(
            values::documents_of_file(&*source.tree, VALUES_FILE).unwrap_or_default(),
        );
        fields.push("valuesFile".to_owned());
    }
    for index in 0..helm_chart.spec["valuesFiles"].items().len() {
        fields.push(format!("valuesFiles[{index}]"));
    }
    for field in &fields {
        let path = view::confined(helm_chart.required(field)?);
        if view::entry(&*source.tree, &path)?.is_some() {
            let documents = values::documents_of_file(&*source.tree, &path)
                .map_err(|problem| helm_chart.at(field, problem))?;
            values::merge(&mut merged, &values::first(documents));
        } else if !helm_chart.spec["ignoreMissingValuesFiles"].is_true() {
            return Err(helm_chart.at(field, missing_values_file(helm_chart, source, &path)));
        }
    }
    Ok((!fields.is_empty()).then_some(merged))
}

fn missing_values_file(helm_chart: &Declared, source: &Artifact, path: &str) -> Problem {
    let problem = view::missing(&*source.view, path);
    let in_chart = view::confined(&tree::join(helm_chart.spec["chart"].text(), path));
    if matches!(source.tree.entry(&in_chart), Ok(Some(_))) {
        return problem.hint(format!(
            "the path starts at the top of the source: did you mean `{in_chart}`?"
        ));
    }
    problem
}

/// helm-controller adds the artifact's digest to the version, so that a tag which moves is an upgrade.
fn loaded(resolver: &Resolver, archive: &Artifact) -> Result<Chart, Problem> {
    let mut chart = Chart::in_archive(resolver, archive)?;
    if let Revision::Known { name, .. } = &archive.revision
        && let Some(tagged) = precedence(&name.replace('_', "+"))
        && precedence(&chart.version()).is_some_and(|own| own != tagged)
    {
        let message = format!(
            "the tag `{name}` holds version {} of the chart, and Flux refuses that",
            chart.version()
        );
        return Err(Problem::new(Code::InvalidSpec, message)
            .hint("a tag that is a version must be the chart's"));
    }
    if let Some(hash) = short_hash(resolver, &archive.revision, &chart)? {
        chart.set_build(&hash);
    }
    Ok(chart)
}

/// Where beget writes the children, no commit or archive of Flux's goes with them.
fn short_hash(
    resolver: &Resolver,
    revision: &Revision,
    chart: &Chart,
) -> Result<Option<String>, Problem> {
    Ok(match revision {
        Revision::Known { hash, .. } => Some(hash.chars().take(HASH_DIGITS).collect()),
        Revision::Version => None,
        _ if !resolver.context.is_preview => None,
        Revision::Future => Some(placeholder::new("commit", "commit")),
        Revision::OfContent => Some(placeholder::new(
            "digest",
            &chart.content_digest(&resolver.tools.cache)?,
        )),
    })
}

/// A version as Helm compares it: `v1.2+a` is `1.2.0`.
fn precedence(text: &str) -> Option<semver::Version> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let text = text.split('+').next().unwrap_or_default();
    let numbers_end = text.find('-').unwrap_or(text.len());
    let (numbers, prerelease) = text.split_at(numbers_end);
    let padding = ".0".repeat(3_usize.checked_sub(numbers.split('.').count())?);
    semver::Version::parse(&format!("{numbers}{padding}{prerelease}")).ok()
}

impl Chart {
    /// It differs just if a file does, whatever else the source holds.
    pub fn content_digest(&self, cache: &Cache) -> Result<String, Problem> {
        match &self.files.digest {
            Some(digest) => {
                cache.remember(&format!("files of chart {digest}"), || self.hash_files())
            }
            None => self.hash_files(),
        }
    }

    fn hash_files(&self) -> Result<String, Problem> {
        let mut listing = String::new();
        for path in view::files_below(&*self.files.tree, "")? {
            let bytes = self.files.tree.read(&path);
            let bytes = bytes.map_err(|error| Problem::io("read", &path, &error))?;
            listing += &format!("{path}\0{}\n", sha256(bytes));
        }
        Ok(sha256(listing))
    }

    /// What stands for its files, if that is known without reading them again.
    pub fn digest(&self) -> Option<String> {
        match &self.edition {
            Some(edition) => Some(edition.content.clone()),
            None => self.files.digest.clone(),
        }
    }

    /// Its `values.yaml`, as far as that can be read.
    pub fn default_values(&self) -> Value {
        values::first(values::documents_of_file(&*self.files.tree, VALUES_FILE).unwrap_or_default())
    }

    pub fn version(&self) -> String {
        match &self.metadata["version"] {
            Value::Str(text) => text.to_string(),
            number => number.to_string(),
        }
    }

    /// The archive stays packed if the cache knows it.
    fn in_archive(resolver: &Resolver, archive: &Artifact) -> Result<Chart, Problem> {
        let header = match &archive.digest {
            Some(digest) => {
                let key = format!("header of chart {digest}");
                resolver
                    .tools
                    .cache
                    .remember(&key, || Header::in_archive(archive))?
            }
            None => Header::in_archive(archive)?,
        };
        let mut chart = Chart::new(resolver, archive, header)?;
        chart.is_packaged = true;
        Ok(chart)
    }

    fn new(resolver: &Resolver, source: &Artifact, header: Header) -> Result<Chart, Problem> {
        let Header { folder, text } = header;
        let files = resolver.derive(&format!("folder {folder}"), &[source], || {
            Ok(Arc::new(Mounted::on(source.view.clone(), &folder)))
        })?;
        let name = format!("`{}`", tree::join(&folder, CHART_FILE));
        Ok(Chart {
            files,
            metadata: values::first(values::documents(&name, &text)?),
            text,
            is_packaged: false,
            edition: None,
        })
    }

    /// Sets what follows `+` in the version.
    fn set_build(&mut self, build: &str) {
        // Helm refuses such a chart, and says why.
        let Some(version) = precedence(&self.version()) else {
            return;
        };
        self.metadata.set("version", format!("{version}+{build}"));
        self.text = with_version(&self.text, &self.metadata);
        self.replace(CHART_FILE, self.text.clone());
    }

    pub(super) fn replace(&mut self, name: &str, text: String) {
        let digest = sha256(&text);
        let file = Table::of_one_file(name, text.into_bytes());
        self.mount(name, &Artifact::fixed(Arc::new(file), &digest), name);
    }

    pub(super) fn mount(&mut self, to: &str, other: &Artifact, from: &str) {
        let mut view = Mounted::on(self.files.view.clone(), "");
        view.mount(to, other.view.clone(), from);
        let recipe = sha256(format!(
            "{}\0{to}\0{}\0{from}",
            self.files.recipe, other.recipe
        ));
        let mut files = Artifact::new(Arc::new(view), recipe);
        if self.files.digest.is_some() && other.digest.is_some() {
            files.digest = Some(files.recipe.clone());
        }
        files.warnings = std::mem::take(&mut self.files.warnings);
        self.files = files;
    }
}

impl Header {
    /// Helm takes the first folder off each path of an archive, whatever its name.
    fn in_archive(archive: &Artifact) -> Result<Header, Problem> {
        for (name, _) in view::list(&*archive.tree, "")? {
            if name == CHART_FILE {
                let message =
                    "the archive has `Chart.yaml` at its top, and Helm needs it in a folder";
                return Err(Problem::new(Code::InvalidSpec, message));
            }
            if view::entry(&*archive.tree, &tree::join(&name, CHART_FILE))?.is_some() {
                return Header::in_folder(archive, &name);
            }
        }
        let problem = Problem::new(
            Code::MissingPath,
            "the archive has no folder with a `Chart.yaml`",
        );
        Err(problem.hint("if an artifact has several layers, name the chart's in `layerSelector`"))
    }

    fn in_folder(source: &Artifact, folder: &str) -> Result<Header, Problem> {
        let path = tree::join(folder, CHART_FILE);
        if view::entry(&*source.tree, &path)?.is_none() {
            return Err(view::missing(&*source.view, &path));
        }
        let bytes = tree::read_inside(&*source.tree, &path)?;
        Ok(Header {
            folder: folder.into(),
            text: yaml::decode(&path, &bytes)?,
        })
    }
}

/// The other lines stay as they are if they can, as `appVersion: 1.10` would not survive being read and written.
fn with_version(text: &str, metadata: &Value) -> String {
    let mut edited = String::new();
    for line in text.lines() {
        if line.starts_with("version:") {
            edited += &format!("version: {}\n", metadata["version"]);
        } else {
            edited += &format!("{line}\n");
        }
    }
    match values::documents(CHART_FILE, &edited).map(values::first) {
        Ok(read_back) if read_back == *metadata => edited,
        _ => yaml::emit(metadata),
    }
}
