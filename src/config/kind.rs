//! The `kinds` of beget.yaml.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Place, file, relative};
use crate::object::{GROUP, GroupKind, Id, Scope};
use crate::pattern::Pattern;
use crate::problem::Problem;
use crate::schema::Release;
use crate::syntax;
use crate::value::{FieldPath, Value, value};

const ENGINES: [&str; 4] = ["builtin", "starlark", "exec", "webhook"];

#[derive(Clone)]
pub struct KindConfig {
    pub engine: Engine,
    pub controller: Option<String>,
    pub schema: Option<String>,
    pub scope: Option<Scope>,
    /// `None` leaves it to the kind.
    pub freeze: Option<Freeze>,
    pub keep: Option<bool>,
    pub revision: Option<String>,
    pub canary: Vec<Pattern>,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Engine {
    Builtin(String),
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

#[derive(Clone)]
pub enum Freeze {
    All,
    Only(Vec<Pattern>),
}

impl Freeze {
    pub fn covers(&self, parent: &Id) -> bool {
        match self {
            Freeze::All => true,
            Freeze::Only(patterns) => patterns.iter().any(|pattern| pattern.matches(parent)),
        }
    }
}

pub(super) fn resolve(
    shared: Option<&Value>,
    own: Option<&Value>,
    place: &Place,
    release: &Release,
    problems: &mut Vec<Problem>,
) -> BTreeMap<GroupKind, KindConfig> {
    let mut all = shared.cloned().unwrap_or(value!({}));
    for (name, over) in own.iter().flat_map(|own| own.entries()) {
        if let Some(named) = ENGINES.into_iter().find(|engine| over[engine].is_set()) {
            ENGINES
                .into_iter()
                .filter(|engine| *engine != named)
                .for_each(|engine| drop(all.entry(name).remove(engine)));
            // A controller describes a hook.
            if matches!(named, "builtin" | "starlark") {
                all.entry(name).remove("controller");
            }
        }
    }
    own.inspect(|own| all.merge(own));
    let mut kinds = BTreeMap::new();
    for (name, written) in all.entries() {
        let (of, place) = (
            GroupKind::parse(name),
            place.below(FieldPath::default().key(name)),
        );
        match KindConfig::resolve(&of, written, place, release, problems) {
            Ok(kind) => drop(kinds.insert(of, kind)),
            Err(problem) => problems.push(problem),
        }
    }
    kinds
}

impl KindConfig {
    fn resolve(
        of: &GroupKind,
        written: &Value,
        place: Place,
        release: &Release,
        problems: &mut Vec<Problem>,
    ) -> Result<KindConfig, Problem> {
        let is_kind = of.kind.starts_with(|c: char| c.is_ascii_uppercase())
            && of.kind.chars().all(|c| c.is_ascii_alphanumeric());
        let is_group = if of.group.is_empty() {
            release.has(of)
        } else {
            syntax::is_dns_subdomain(&of.group)
        };
        if !is_kind || !is_group {
            return Err(place
                .error(format!("`{of}` is not `Kind.group`"))
                .hint("write it as in `Tenant.example.com`, with no version"));
        }
        let kind: file::Kind = written
            .parse::<Option<_>>()
            .map_err(|error| place.error(error.to_string()))?
            .unwrap_or_default();
        if ENGINES
            .iter()
            .filter(|engine| written[engine].is_set())
            .count()
            > 1
        {
            return Err(place
                .error(format!("`{of}` has more than one engine"))
                .hint("keep one of `builtin`, `starlark`, `exec` and `webhook`"));
        }
        let mut path = |key: &str, path: &Option<String>| {
            path.as_ref()
                .map(|path| relative(path, &place.below(key), problems))
        };
        let (controller, schema) = (
            path("controller", &kind.controller),
            path("schema", &kind.schema),
        );
        let engine = match path("starlark", &kind.starlark) {
            Some(file) => Engine::Starlark(file),
            None => engine(of, &kind, &place)?,
        };
        let misplaced = match engine {
            Engine::Builtin(_) => &["controller", "schema", "scope", "ref", "canary"][..],
            Engine::Starlark(_) => &["controller"],
            _ => &[],
        };
        if let Some(key) = misplaced.iter().find(|key| written[key].is_set()) {
            let engine = if let Engine::Builtin(_) = engine {
                "a built-in kind"
            } else {
                "a Starlark kind"
            };
            return Err(place
                .below(*key)
                .error(format!("`{key}` does not apply to {engine}")));
        }
        let patterns = |key: &str, texts: &[String]| {
            let parse = |(index, text): (usize, &String)| {
                text.parse().map_err(|error: String| {
                    place.below(FieldPath::from(key).index(index)).error(error)
                })
            };
            texts
                .iter()
                .enumerate()
                .map(parse)
                .collect::<Result<Vec<Pattern>, _>>()
        };
        let freeze = match &kind.freeze {
            None => None,
            Some(file::Freeze::All(true)) => Some(Freeze::All),
            Some(file::Freeze::All(false)) => Some(Freeze::Only(Vec::new())),
            Some(file::Freeze::Some(texts)) => Some(Freeze::Only(patterns("freeze", texts)?)),
        };
        let canary = patterns("canary", kind.canary.as_deref().unwrap_or_default())?;
        Ok(KindConfig {
            engine,
            controller,
            schema,
            scope: kind.scope,
            freeze,
            keep: kind.keep,
            revision: kind.revision,
            canary,
            place,
        })
    }
}

fn engine(of: &GroupKind, kind: &file::Kind, place: &Place) -> Result<Engine, Problem> {
    let timeout = |key: &str, text: &Option<String>| {
        let seconds =
            syntax::duration(text.as_deref().unwrap_or("30s")).filter(|seconds| *seconds > 0.0);
        seconds.map(Duration::from_secs_f64).ok_or_else(|| {
            place
                .below(key)
                .error("this must be a duration, such as `30s` or `2m`")
        })
    };
    if let Some(exec) = &kind.exec {
        let command = exec
            .command
            .clone()
            .ok_or_else(|| place.below("exec").error("`exec` needs a `command`"))?;
        return Ok(Engine::Exec {
            command,
            stream: exec.stream == Some(true),
            timeout: timeout("exec.timeout", &exec.timeout)?,
        });
    }
    if let Some(hook) = &kind.webhook {
        let url = hook
            .url
            .clone()
            .filter(|url| url.starts_with("http://") || url.starts_with("https://"));
        let url = url.ok_or_else(|| {
            place
                .below("webhook.url")
                .error("`webhook` needs a `url` that starts with `http://` or `https://`")
        })?;
        if hook.pure != Some(true) {
            return Err(place.below("webhook.pure").error("`webhook` needs `pure: true`").hint(
                "it is your word that the hook has no side effects, since even `--diff` calls it; leave any other hook in the cluster",
            ));
        }
        return Ok(Engine::Webhook {
            url,
            start: hook.start.clone(),
            timeout: timeout("webhook.timeout", &hook.timeout)?,
        });
    }
    let own = (of.group == GROUP).then(|| of.kind.to_string());
    kind.builtin
        .clone()
        .or(own)
        .map(Engine::Builtin)
        .ok_or_else(|| {
            place
                .error(format!("`{of}` has no engine"))
                .hint("add one of `builtin`, `starlark`, `exec` and `webhook`")
        })
}
