//! A repository in memory, for tests of the whole core: render, check, compare and write, with no disk and no program.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::{Definitions, Earlier, OtherCrds, Request, Selection, render};
use crate::config::Config;
use crate::input::{self, Inputs};
use crate::logic::{Context, Expander, Expansion, Kind, Kinds, LastStep, ParentSchema, Rewritten};
use crate::object::{GroupKind, Object, Scope};
use crate::output::Stored;
use crate::patch::Patches;
use crate::pattern::Pattern;
use crate::plan::{self, Outputs, Plan};
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::{Cluster, Rendered};
use crate::schema::Catalog;
use crate::tree::Memory;
use crate::value::{Value, value};

const ROOT: &str = "rendered/default";

/// Its one kind is `Box.a.example`, whose children are what `spec.holds` lists.
pub struct Repository {
    pub files: Memory,
    pub logic: Arc<BoxLogic>,
}

/// It stands for another program, so it is asked twice for what is new.
#[derive(Default)]
pub struct BoxLogic {
    /// By the parent's name.
    calls: Mutex<BTreeMap<String, usize>>,
    pub behaviour: Mutex<Behaviour>,
}

#[derive(Clone, Copy, Default)]
pub enum Behaviour {
    #[default]
    Faithful,
    /// Gives each child a label.
    Labels,
    /// Gives each child a label only when it is asked again.
    Varies,
    Fails,
    /// Is over a limit for the parents whose names start with `slow`.
    Hangs,
}

/// A last step that changes nothing.
struct PassThrough;

impl LastStep for PassThrough {
    fn apply(&self, objects: &[&Object]) -> Result<Vec<Rewritten>, Vec<Problem>> {
        let keep = |(index, object): (usize, &&Object)| Rewritten {
            was: Some(index),
            object: (*object).clone(),
        };
        Ok(objects.iter().enumerate().map(keep).collect())
    }

    fn file(&self) -> &str {
        "step"
    }
}

impl Expander for BoxLogic {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        *self
            .calls
            .lock()
            .unwrap()
            .entry(parent.id.name.to_string())
            .or_default() += 1;
        let labels = match *self.behaviour.lock().unwrap() {
            Behaviour::Hangs if parent.id.name.starts_with("slow") => {
                return Err(Problem::new(Code::Limit, "it hangs").into());
            }
            Behaviour::Faithful | Behaviour::Hangs => false,
            Behaviour::Labels => true,
            Behaviour::Varies => context.is_repeat,
            Behaviour::Fails => return Err(Problem::new(Code::Logic, "it broke").into()),
        };
        let mut children = parent.value.at("spec.holds").items().to_vec();
        if labels {
            for child in &mut children {
                child.merge(&value!({"metadata": {"labels": {"new": "logic"}}}));
            }
        }
        Ok(Expansion {
            children,
            ..Expansion::default()
        })
    }

    fn is_external(&self) -> bool {
        true
    }
}

impl Repository {
    /// `settings` go into beget.yaml, and `kind` into its entry for Box.
    pub fn new(settings: Value, kind: Value) -> Repository {
        let mut config = value!({
            "version": 1,
            "checks": {"no-schema": "off"},
            "kinds": {"Box.a.example": {"starlark": "unused.star"}},
        });
        config.merge(&settings);
        config.entry("kinds").entry("Box.a.example").merge(&kind);
        let mut repository = Repository {
            files: Memory::default(),
            logic: Arc::default(),
        };
        repository.put("beget.yaml", &config);
        repository
            .files
            .0
            .insert("parents/.keep".into(), Vec::new());
        repository
    }

    pub fn put(&mut self, path: &str, document: &Value) {
        self.files
            .0
            .insert(path.into(), crate::yaml::emit(document).into());
    }

    /// How often each parent's logic has run since this was last asked.
    pub fn take_calls(&self) -> Value {
        Value::of(&std::mem::take(&mut *self.logic.calls.lock().unwrap()))
    }

    /// The rendered files, by their paths below the environment's folder.
    pub fn output(&self) -> BTreeMap<String, String> {
        let mut output = BTreeMap::new();
        for (path, bytes) in &self.files.0 {
            if let Some(below) = path.strip_prefix(ROOT) {
                output.insert(below[1..].into(), String::from_utf8_lossy(bytes).into());
            }
        }
        output
    }

    /// Like `beget render PARENTS`. It writes nothing if there is an error.
    pub fn render(&mut self, parents: &[&str]) -> Plan {
        let patterns: Vec<Pattern> = parents.iter().map(|text| text.parse().unwrap()).collect();
        let plan = self.plan(&patterns);
        if !has_errors(&plan.problems) {
            for file in plan.edits.files() {
                match file.text {
                    Some(text) => self.files.0.insert(file.path, text.into()),
                    None => self.files.0.remove(&file.path),
                };
            }
        }
        plan
    }

    /// What the inputs give, whatever the output holds.
    pub fn render_afresh(&self) -> (Rendered, Cluster) {
        let mut problems = Vec::new();
        let definitions = self.definitions(&mut problems);
        let inputs = self.inputs(&definitions, &mut problems);
        let rendered = render(
            &definitions,
            &inputs,
            &Request::fresh(Selection::All),
            &mut problems,
        );
        assert_eq!(problems, []);
        let cluster = definitions.cluster(&rendered.crds);
        (rendered, cluster)
    }

    fn plan(&self, patterns: &[Pattern]) -> Plan {
        let mut problems = Vec::new();
        let definitions = self.definitions(&mut problems);
        let inputs = self.inputs(&definitions, &mut problems);
        let selection = match patterns {
            [] => Selection::All,
            _ => Selection::Parents(patterns),
        };
        let part = selection.part(&definitions, &inputs);
        let stored = Stored::read(&self.files, ROOT, part.as_ref(), &[]).unwrap();
        let request = Request {
            earlier: Earlier {
                baseline: Some(&stored.rendered),
                ..Earlier::default()
            },
            other_crds: OtherCrds::InOutput(&self.files),
            ..Request::fresh(selection)
        };
        let wanted = render(&definitions, &inputs, &request, &mut problems);
        let request = plan::PlanRequest {
            previews: None,
            environment: "default",
            cluster: &definitions.cluster(&wanted.crds),
            outputs: Outputs {
                baseline: &stored,
                checked: &stored,
                destination: &stored,
            },
            history: None,
            allow_empty: true,
        };
        plan::plan(&wanted, &request, problems)
    }

    fn inputs(&self, definitions: &Definitions, problems: &mut Vec<Problem>) -> Inputs {
        let inputs = input::read(&self.files, &definitions.environment, "rendered", problems);
        definitions.admit_all(inputs, problems)
    }

    fn definitions(&self, problems: &mut Vec<Problem>) -> Definitions {
        let environment = Config::read(&self.files).unwrap().environments.remove(0);
        let of = GroupKind::new("a.example", "Box");
        let kind = Kind {
            scope: Scope::Namespaced,
            schema: ParentSchema::None,
            logic: self.logic.clone(),
            builtin: None,
            names_files: false,
            freeze: environment.kinds[&of].freeze.clone(),
            keep: environment.kinds[&of].keep == Some(true),
            canary: None,
            elsewhere: None,
            warnings: Vec::new(),
        };
        let mut last_step: Option<Box<dyn LastStep>> = None;
        if environment.kustomize.is_some() {
            last_step = Some(Box::new(PassThrough));
        }
        let kinds = Kinds::from([(of, kind)]);
        Definitions {
            root: ROOT.into(),
            checkout: Default::default(),
            applier: Arc::default(),
            catalog: Catalog::new(environment.kubernetes.release()),
            guards: super::Guards::new(&kinds),
            kinds,
            patches: Patches::load(&self.files, &environment.patches, problems),
            last_step,
            environment,
        }
    }
}
