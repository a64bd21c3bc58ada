//! Files to inputs.

use std::sync::Arc;

use super::empty::{empty_file, is_commented_out};
use super::parents::{self, InputFile};
use super::{DefaultNamespace, EncryptedFile, Input};
use crate::config::Environment;
use crate::object::{Object, flatten};
use crate::problem::{Code, Problem};
use crate::tree::{self, Tree};
use crate::value::Size;
use crate::yaml::{self, Limit, Load};

/// Reads every input file of an environment. `output` is the folder above all environments' output.
pub fn read(
    tree: &dyn Tree,
    environment: &Environment,
    output: &str,
    problems: &mut Vec<Problem>,
) -> Vec<Input> {
    let files = Vec::from_iter(parents::input_files(tree, environment, output, problems));
    let limited = Limit::ENVIRONMENT.read_all(
        &files,
        |(path, file)| read_file(tree, path, file),
        FileContents::load,
    );
    if let Some(excess) = limited.excess {
        problems.push(naming_the_largest(excess, &limited.results));
        problems.extend(limited.results.into_iter().flat_map(|file| file.problems));
        return Vec::new();
    }
    let mut inputs = Vec::new();
    for file in limited.results {
        inputs.extend(file.inputs);
        problems.extend(file.problems);
    }
    inputs
}

fn naming_the_largest(excess: Problem, files: &[FileContents]) -> Problem {
    let inputs = files.iter().flat_map(|file| &file.inputs);
    let Some(largest) = inputs.max_by_key(|input| Size::of(&input.object.value).bytes) else {
        return excess;
    };
    let note = format!("the largest object that was read is {}", largest.object.id);
    excess.in_file(largest.source.file()).with_note(note)
}

struct FileContents {
    inputs: Vec<Input>,
    problems: Vec<Problem>,
    /// The length of the file, whose text the inputs keep.
    length: usize,
}

impl FileContents {
    fn load(&self) -> Load {
        let mut load = Load::default();
        for input in &self.inputs {
            load.add_document(&input.object.value);
        }
        load.size.bytes = load.size.bytes.max(self.length);
        load.add_problems(&self.problems);
        load
    }
}

fn read_file(tree: &dyn Tree, path: &str, file: &InputFile) -> FileContents {
    let bytes = match read_content(tree, path) {
        Ok(bytes) => bytes,
        Err(problem) => {
            return FileContents {
                inputs: Vec::new(),
                problems: vec![problem],
                length: 0,
            };
        }
    };
    let mut problems = Vec::new();
    let mut inputs = parse(path, &bytes, &mut problems);
    let mut problems = file.route.fit_to_show(path, &bytes, problems);
    if inputs.is_empty() && problems.is_empty() && !is_commented_out(path, &bytes) {
        problems.push(empty_file(path).hint(
            "the children of any parent that it held are removed; if that is meant, delete the file",
        ));
    }
    let default_namespace = DefaultNamespace::among(&file.offers);
    for input in &mut inputs {
        input.fences.clone_from(&file.fences);
        input.default_namespace.clone_from(&default_namespace);
    }
    inputs.shrink_to_fit();
    FileContents {
        inputs,
        problems,
        length: bytes.len(),
    }
}

/// Reads a file by its real path.
pub fn read_content(tree: &dyn Tree, path: &str) -> Result<Vec<u8>, Problem> {
    let bytes = tree
        .read(path)
        .map_err(|error| Problem::io("read", path, &error))?;
    tree::refuse_placeholder(path, &bytes)?;
    Ok(bytes)
}

/// The inputs in one file.
pub fn parse(file: &str, bytes: &[u8], problems: &mut Vec<Problem>) -> Vec<Input> {
    let mut inputs = Vec::new();
    for document in yaml::read(file, bytes, problems) {
        inputs.extend(from_document(document, problems));
    }
    let Some(first_encrypted) = inputs.iter().find(|input| input.object.is_encrypted()) else {
        return inputs;
    };
    match encrypted_file(&inputs, bytes) {
        Ok(encrypted) => {
            for input in &mut inputs {
                input.encrypted = Some(encrypted.clone());
            }
        }
        Err(problem) if problem.location.is_some() => problems.push(problem),
        Err(problem) => problems.push(problem.at(first_encrypted.location())),
    }
    inputs
}

/// `inputs` are all those of the file, which has at least one.
fn encrypted_file(inputs: &[Input], bytes: &[u8]) -> Result<Arc<EncryptedFile>, Problem> {
    let first = &inputs[0].object.id;
    // SOPS writes an encrypted value as `ENC[AES256_GCM,…]`.
    if first.name.starts_with("ENC[") {
        let message = "Flux and Argo CD need `metadata` in plain text";
        return Err(Problem::new(Code::Encrypted, message)
            .hint("encrypt with `--encrypted-regex '^(data|stringData)$'`"));
    }
    let can_be_copied_whole = inputs
        .iter()
        .all(|input| input.object.is_encrypted() && input.object.id.namespace == first.namespace);
    if !can_be_copied_whole {
        let message = "an encrypted file is copied whole, so all its objects must be encrypted and in one namespace";
        return Err(Problem::new(Code::Encrypted, message));
    }
    let Ok(text) = std::str::from_utf8(bytes) else {
        return Err(Problem::new(
            Code::Encrypted,
            "an encrypted file must be UTF-8",
        ));
    };
    yaml::check_verbatim(inputs[0].source.file(), text)?;
    Ok(Arc::new(EncryptedFile {
        text: text.into(),
        first: first.clone(),
    }))
}

pub fn from_document(document: yaml::Document, problems: &mut Vec<Problem>) -> Vec<Input> {
    let mut inputs = Vec::new();
    for item in flatten(document.value) {
        let source = document.source.within(&item.path);
        match Object::new(item.value) {
            Ok(mut object) => {
                object.drop_server_fields();
                inputs.push(Input::new(object, source));
            }
            Err(problem) => problems.push(source.place(problem)),
        }
    }
    inputs
}
