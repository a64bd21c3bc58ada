//! An environment's inputs: the parents and the plain objects.

mod fence;
mod walk;

use std::sync::Arc;

pub use fence::Fence;
use rayon::prelude::*;
pub use walk::{files_below, is_manifest_name};

use crate::config::Environment;
use crate::object::{GroupKind, Id, Object, flatten};
use crate::problem::{Code, Location, Problem};
use crate::tree::Tree;
use crate::value::Value;
use crate::yaml::{self, Source};

#[derive(Clone)]
pub struct Input {
    pub object: Object,
    pub source: Source,
    pub fences: Vec<Arc<Fence>>,
    /// For a SOPS-encrypted file, which is copied whole.
    pub encrypted: Option<Arc<EncryptedFile>>,
    /// The object before patches, if one applied.
    pub unpatched: Option<Box<Value>>,
}

pub struct EncryptedFile {
    pub text: Arc<str>,
    /// The object that gives the output file its name.
    pub first: Id,
}

/// Sorted by identity.
#[derive(Default)]
pub struct Inputs(Vec<Arc<Input>>);

impl Input {
    /// The object as its file has it.
    pub fn written(&self) -> &Value {
        self.unpatched.as_deref().unwrap_or(&self.object.value)
    }

    pub fn location(&self) -> Location {
        self.source.find(&"metadata.name".into(), false)
    }
}

impl Inputs {
    /// Of two inputs with one identity, the second is a problem.
    pub fn new(mut all: Vec<Input>, problems: &mut Vec<Problem>) -> Inputs {
        all.sort_by(|a, b| a.object.id.cmp(&b.object.id));
        all.dedup_by(|second, first| {
            let same = second.object.id == first.object.id;
            if same {
                let problem = Problem::new(
                    Code::DuplicateObject,
                    format!("{} is defined twice", first.object.id),
                );
                problems.push(
                    problem
                        .at(second.location())
                        .also("first defined here", first.location()),
                );
            }
            same
        });
        Inputs(all.into_iter().map(Arc::new).collect())
    }

    pub fn all(&self) -> &[Arc<Input>] {
        &self.0
    }

    /// Each kind that there is an input of.
    pub fn kinds(&self) -> impl Iterator<Item = &GroupKind> {
        let first_from = |start: usize| Some((&self.0.get(start)?.object.id.of, start));
        std::iter::successors(first_from(0), move |(kind, start)| {
            first_from(start + self.list(kind, None).len())
        })
        .map(|(kind, _)| kind)
    }

    pub fn get(&self, id: &Id) -> Option<&Arc<Input>> {
        self.0
            .binary_search_by(|input| input.object.id.cmp(id))
            .ok()
            .map(|index| &self.0[index])
    }

    /// The inputs of a kind, in one namespace or in all.
    pub fn list(&self, kind: &GroupKind, namespace: Option<&str>) -> &[Arc<Input>] {
        let order = |input: &Arc<Input>| {
            let id = &input.object.id;
            id.of.cmp(kind).then_with(|| {
                namespace.map_or(std::cmp::Ordering::Equal, |wanted| {
                    id.namespace.as_str().cmp(wanted)
                })
            })
        };
        &self.0[self.0.partition_point(|input| order(input).is_lt())
            ..self.0.partition_point(|input| order(input).is_le())]
    }
}

/// Reads every input file of an environment. `output` is the folder above all environments' output.
pub fn read(
    tree: &dyn Tree,
    environment: &Environment,
    output: &str,
    problems: &mut Vec<Problem>,
) -> Vec<Input> {
    let files = walk::input_files(tree, environment, output, problems);
    let read_one = |(path, fences): (String, Vec<Arc<Fence>>)| {
        let mut problems = Vec::new();
        let bytes = tree
            .read(&path)
            .map_err(|error| problems.push(Problem::io("read", &path, &error)))
            .unwrap_or_default();
        if bytes.trim_ascii().is_empty() && problems.is_empty() {
            let warning = Problem::new(
                Code::EmptyFile,
                format!("`{path}` is empty, as a failed export would leave it"),
            )
            .in_file(&path);
            problems.push(
                warning.hint("the children of any parent that it held are removed; if that is meant, delete the file"),
            );
        }
        let mut inputs = parse(&path, &bytes, &mut problems);
        inputs
            .iter_mut()
            .for_each(|input| input.fences.clone_from(&fences));
        inputs.shrink_to_fit();
        (inputs, problems)
    };
    let (inputs, found): (Vec<_>, Vec<_>) = files.into_par_iter().map(read_one).unzip();
    problems.extend(found.into_iter().flatten());
    inputs.into_iter().flatten().collect()
}

/// The inputs in one file.
pub fn parse(file: &str, bytes: &[u8], problems: &mut Vec<Problem>) -> Vec<Input> {
    let mut inputs = Vec::new();
    for document in yaml::read(file, bytes, problems) {
        inputs.extend(from_document(document, problems));
    }
    let Some(encrypted) = inputs.iter().find(|input| input.object.is_encrypted()) else {
        return inputs;
    };
    let first = &inputs[0].object.id;
    let unfit = |why: &str| Problem::new(Code::Encrypted, why).at(encrypted.location());
    match std::str::from_utf8(bytes) {
        _ if first.name.starts_with("ENC[") => {
            problems.push(
                unfit("the appliers need `metadata` in plain text")
                    .hint("encrypt with `--encrypted-regex '^(data|stringData)$'`"),
            );
        }
        _ if inputs.iter().any(|input| {
            input.object.id.namespace != first.namespace || !input.object.is_encrypted()
        }) =>
        {
            problems.push(unfit(
                "an encrypted file is copied whole, so all its objects must be encrypted and in one namespace",
            ));
        }
        Err(_) => problems.push(unfit("an encrypted file must be UTF-8")),
        Ok(text) => {
            let file = Arc::new(EncryptedFile {
                text: text.into(),
                first: first.clone(),
            });
            inputs
                .iter_mut()
                .for_each(|input| input.encrypted = Some(file.clone()));
        }
    }
    inputs
}

pub fn from_document(document: yaml::Document, problems: &mut Vec<Problem>) -> Vec<Input> {
    let mut inputs = Vec::new();
    for (path, value) in flatten(document.value) {
        let source = document.source.within(&path);
        match Object::new(value) {
            Ok(mut object) => {
                object.drop_server_fields();
                inputs.push(Input {
                    object,
                    source,
                    fences: Vec::new(),
                    encrypted: None,
                    unpatched: None,
                });
            }
            Err(problem) => problems.push(source.place(problem)),
        }
    }
    inputs
}
