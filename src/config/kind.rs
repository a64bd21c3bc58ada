//! The `kinds` of beget.yaml.

use std::collections::BTreeMap;
use std::time::Duration;

use super::file::SchemaFiles;
use super::{Extension, KindSource, Place, file, relative_path};
use crate::object::{FLUX_KUSTOMIZATION, GROUP, GroupKind, HELM_RELEASE, Id, Scope};
use crate::pattern::Pattern;
use crate::problem::Problem;
use crate::schema::Release;
use crate::syntax;
use crate::value::Value;

const ENGINES: [&str; 4] = ["builtin", "starlark", "exec", "webhook"];
const DEFAULT_TIMEOUT: &str = "30s";

/// The kinds that have logic in every `flux` environment.
const FLUX_KINDS: [FluxKind; 2] = [
    FluxKind {
        kind: FLUX_KUSTOMIZATION,
        builtin: "FluxKustomization",
        engine: Engine::FluxKustomization,
    },
    FluxKind {
        kind: HELM_RELEASE,
        builtin: "HelmRelease",
        engine: Engine::HelmRelease,
    },
];

struct FluxKind {
    kind: &'static str,
    builtin: &'static str,
    engine: Engine,
}

#[derive(Clone)]
pub struct KindConfig {
    pub engine: Engine,
    pub controller: Option<String>,
    pub schema: Option<SchemaFiles>,
    pub extension: Option<Extension>,
    pub scope: Option<Scope>,
    /// `None` leaves it to the kind.
    pub freeze: Option<Coverage>,
    pub preview: Option<Coverage>,
    pub keep: Option<bool>,
    pub source: Option<KindSource>,
    pub revision: Option<String>,
    pub canary: Vec<Pattern>,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Engine {
    Builtin(String),
    FluxKustomization,
    HelmRelease,
    Starlark(String),
    Exec {
        command: Vec<String>,
        stream: bool,
        timeout: Duration,
    },
    Webhook {
        url: String,
        start: Option<Vec<String>>,
        timeout: Duration,
    },
}

/// Which of a kind's parents a setting holds for.
#[derive(Clone)]
pub enum Coverage {
    All,
    Only(Vec<Pattern>),
}

impl Coverage {
    fn resolve(
        written: &Option<file::AllOrSome>,
        place: &Place,
    ) -> Result<Option<Coverage>, Problem> {
        Ok(match written {
            None => None,
            Some(file::AllOrSome::All(true)) => Some(Coverage::All),
            Some(file::AllOrSome::All(false)) => Some(Coverage::Only(Vec::new())),
            Some(file::AllOrSome::Some(texts)) => {
                Some(Coverage::Only(parse_patterns(texts, place)?))
            }
        })
    }

    pub fn covers(&self, parent: &Id) -> bool {
        match self {
            Coverage::All => true,
            Coverage::Only(patterns) => patterns.iter().any(|pattern| pattern.matches(parent)),
        }
    }
}

/// Merges an environment's `kinds` over those that it inherits.
pub(super) fn merge(inherited: &mut Value, own: &Value) {
    remove_replaced_engines(inherited, own);
    inherited.merge(own);
}

pub(super) fn remove_replaced_engines(inherited: &mut Value, own: &Value) {
    for (name, own_kind) in own.entries() {
        if let Some(engine) = written_engines(own_kind).next()
            && let Some(inherited_kind) = inherited.get_mut(name)
        {
            remove_other_engines(inherited_kind, engine);
        }
    }
}

/// Gives Flux's kinds their logic, unless they have another.
pub(super) fn add_flux_kinds(written: &mut Value) {
    for flux in FLUX_KINDS {
        let kind = written.entry(flux.kind);
        if written_engines(kind).next().is_none() {
            kind.set("builtin", flux.builtin);
        }
    }
}

fn written_engines(kind: &Value) -> impl Iterator<Item = &'static str> {
    ENGINES.into_iter().filter(|engine| kind[engine].is_set())
}

fn remove_other_engines(kind: &mut Value, kept: &str) {
    for engine in ENGINES {
        if engine != kept {
            kind.remove(engine);
        }
    }
    // A controller describes a hook.
    if matches!(kept, "builtin" | "starlark") {
        kind.remove("controller");
    }
}

pub(super) fn resolve_all(
    written: &Value,
    place: &Place,
    release: &Release,
    problems: &mut Vec<Problem>,
) -> BTreeMap<GroupKind, KindConfig> {
    let mut kinds = BTreeMap::new();
    for (name, written_kind) in written.entries() {
        let of = GroupKind::parse(name);
        match KindConfig::resolve(&of, written_kind, place.below_key(name), release, problems) {
            Ok(kind) => {
                kinds.insert(of, kind);
            }
            Err(problem) => problems.push(problem),
        }
    }
    kinds
}

impl KindConfig {
    /// What may be the paths of its logic and its schema in this repository. A command's words need not be.
    pub fn possible_files(&self) -> Vec<&str> {
        if self.source.is_some() {
            return Vec::new();
        }
        let mut files: Vec<&String> = self.controller.iter().collect();
        match &self.schema {
            Some(SchemaFiles::One(file)) => files.push(file),
            Some(SchemaFiles::ByVersion(by_version)) => files.extend(by_version.values()),
            None => {}
        }
        files.extend(self.extension.iter().flat_map(Extension::files));
        match &self.engine {
            Engine::Starlark(file) => files.push(file),
            Engine::Exec { command, .. } => files.extend(command),
            Engine::Webhook { start, .. } => files.extend(start.iter().flatten()),
            Engine::Builtin(_) | Engine::FluxKustomization | Engine::HelmRelease => {}
        }
        files.into_iter().map(String::as_str).collect()
    }

    /// A fault in a path goes to `problems`. Any other is returned, and leaves the kind out.
    fn resolve(
        of: &GroupKind,
        written: &Value,
        place: Place,
        release: &Release,
        problems: &mut Vec<Problem>,
    ) -> Result<KindConfig, Problem> {
        check_name(of, &place, release)?;
        let parsed: Option<file::Kind> = written
            .parse()
            .map_err(|error| place.error(error.to_string()))?;
        let kind = parsed.unwrap_or_default();
        if written_engines(written).count() > 1 {
            return Err(place
                .error(format!("`{of}` has more than one generator"))
                .hint("keep one of `builtin`, `starlark`, `exec` and `webhook`"));
        }
        let controller = optional_path(&kind.controller, &place.below("controller"), problems);
        let schema = resolve_schema(kind.schema.clone(), &place.below("schema"), problems)?;
        let extension = Extension::resolve(kind.extend.as_ref(), place.below("extend"), problems);
        let engine = resolve_engine(of, &kind, &place, problems)?;
        check_keys_apply(written, &engine, &place)?;
        let source = KindSource::resolve(kind.from.as_ref(), place.below("from"))?;
        let freeze = Coverage::resolve(&kind.freeze, &place.below("freeze"))?;
        let preview = Coverage::resolve(&kind.preview, &place.below("preview"))?;
        let canary = parse_patterns(&kind.canary.unwrap_or_default(), &place.below("canary"))?;
        Ok(KindConfig {
            engine,
            controller,
            schema,
            extension,
            scope: kind.scope,
            freeze,
            preview,
            keep: kind.keep,
            source,
            revision: kind.revision,
            canary,
            place,
        })
    }
}

fn check_name(of: &GroupKind, place: &Place, release: &Release) -> Result<(), Problem> {
    let is_kind = of.kind.starts_with(|c: char| c.is_ascii_uppercase())
        && of.kind.chars().all(|c| c.is_ascii_alphanumeric());
    // Only Kubernetes' own kinds are in the core group.
    let is_group = if of.group.is_empty() {
        release.has(of)
    } else {
        syntax::is_dns_subdomain(&of.group)
    };
    if is_kind && is_group {
        return Ok(());
    }
    Err(place
        .error(format!("`{of}` is not `Kind.group`"))
        .hint("write it as in `Tenant.example.com`, with no version"))
}

fn check_keys_apply(written: &Value, engine: &Engine, place: &Place) -> Result<(), Problem> {
    match engine {
        Engine::Builtin(_) | Engine::FluxKustomization | Engine::HelmRelease => {
            refuse_keys(written, &["controller", "scope"], "a built-in kind", place)?;
            refuse_keys(written, &["schema"], "a built-in kind", place).map_err(|problem| {
                problem.hint("to add fields to it, write `extend: {schema: FILE}`")
            })?;
            // An environment may take the extension away and still inherit its `ref`.
            if place.below("extend").is_written() {
                return Ok(());
            }
            let described = "a built-in kind without `extend`";
            refuse_keys(written, &["from", "ref", "canary"], described, place)
        }
        Engine::Starlark(_) => refuse_keys(written, &["controller"], "a Starlark kind", place),
        Engine::Exec { .. } | Engine::Webhook { .. } => Ok(()),
    }
}

fn refuse_keys(
    written: &Value,
    keys: &[&str],
    described: &str,
    place: &Place,
) -> Result<(), Problem> {
    match keys.iter().find(|key| written[key].is_set()) {
        Some(key) => Err(place
            .below(*key)
            .error(format!("`{key}` does not apply to {described}"))),
        None => Ok(()),
    }
}

fn optional_path(
    path: &Option<String>,
    place: &Place,
    problems: &mut Vec<Problem>,
) -> Option<String> {
    Some(relative_path(path.as_ref()?, place, problems))
}

fn resolve_schema(
    mut written: Option<SchemaFiles>,
    place: &Place,
    problems: &mut Vec<Problem>,
) -> Result<Option<SchemaFiles>, Problem> {
    match &mut written {
        None => {}
        Some(SchemaFiles::One(file)) => *file = relative_path(file, place, problems),
        Some(SchemaFiles::ByVersion(files)) if files.is_empty() => {
            let problem = place.error("`schema` names no version");
            return Err(problem.hint("write it as in `schema: {v1: kinds/v1.json}`"));
        }
        Some(SchemaFiles::ByVersion(files)) => {
            for (version, file) in files {
                let place = place.below_key(version);
                check_version_name(version, &place)?;
                *file = relative_path(file, &place, problems);
            }
        }
    }
    Ok(written)
}

/// The API server's rule for the name of a CRD's version.
fn check_version_name(name: &str, place: &Place) -> Result<(), Problem> {
    if syntax::is_dns_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase()) {
        return Ok(());
    }
    Err(place
        .error(format!("`{name}` is not the name of a version"))
        .hint("write it as in `v1` or `v2beta1`, with no group"))
}

fn parse_patterns(texts: &[String], place: &Place) -> Result<Vec<Pattern>, Problem> {
    let mut patterns = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        match text.parse::<Pattern>() {
            Ok(pattern) => patterns.push(pattern),
            Err(message) => return Err(place.item(index).error(message)),
        }
    }
    Ok(patterns)
}

fn resolve_engine(
    of: &GroupKind,
    kind: &file::Kind,
    place: &Place,
    problems: &mut Vec<Problem>,
) -> Result<Engine, Problem> {
    if let Some(path) = &kind.starlark {
        let path = relative_path(path, &place.below("starlark"), problems);
        Ok(Engine::Starlark(path))
    } else if let Some(exec) = &kind.exec {
        resolve_exec(exec, &place.below("exec"))
    } else if let Some(webhook) = &kind.webhook {
        resolve_webhook(webhook, &place.below("webhook"))
    } else if let Some(builtin) = &kind.builtin {
        resolve_builtin(of, builtin, &place.below("builtin"))
    } else if of.group == GROUP {
        Ok(Engine::Builtin(of.kind.to_string()))
    } else {
        Err(place
            .error(format!("`{of}` has no generator"))
            .hint("add one of `builtin`, `starlark`, `exec` and `webhook`"))
    }
}

fn resolve_builtin(of: &GroupKind, name: &str, place: &Place) -> Result<Engine, Problem> {
    for flux in FLUX_KINDS {
        if flux.builtin != name {
            continue;
        }
        if !of.is(flux.kind) {
            return Err(place.error(format!("`{name}` is only for `{}`", flux.kind)));
        }
        return Ok(flux.engine);
    }
    Ok(Engine::Builtin(name.into()))
}

fn resolve_exec(exec: &file::Exec, place: &Place) -> Result<Engine, Problem> {
    let Some(command) = &exec.command else {
        return Err(place.error("`exec` needs a `command`"));
    };
    Ok(Engine::Exec {
        command: command.clone(),
        stream: exec.stream == Some(true),
        timeout: parse_timeout(exec.timeout.as_deref(), &place.below("timeout"))?,
    })
}

fn resolve_webhook(webhook: &file::Webhook, place: &Place) -> Result<Engine, Problem> {
    let url = webhook.url.as_deref().unwrap_or_default();
    if !url.starts_with("http://") && !url.starts_with("https://") {
        let message = "`webhook` needs a `url` that starts with `http://` or `https://`";
        return Err(place.below("url").error(message));
    }
    if webhook.pure != Some(true) {
        let problem = place.below("pure").error("`webhook` needs `pure: true`");
        return Err(problem.hint(
            "it is your word that the hook has no side effects, since even `--diff` calls it; leave any other hook in the cluster",
        ));
    }
    Ok(Engine::Webhook {
        url: url.to_owned(),
        start: webhook.start.clone(),
        timeout: parse_timeout(webhook.timeout.as_deref(), &place.below("timeout"))?,
    })
}

fn parse_timeout(text: Option<&str>, place: &Place) -> Result<Duration, Problem> {
    match syntax::duration(text.unwrap_or(DEFAULT_TIMEOUT)) {
        Some(seconds) if seconds > 0.0 => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(place.error("this must be a duration, such as `30s` or `2m`")),
    }
}
