//! Every field of a Kustomization's `spec`, and what beget makes of it.

use super::not_followed;
use super::shape::{self, Fault, Misfit, SELECTOR, Shape, TEXTS};
use crate::object::Object;
use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Value};

/// One that does not change the objects. Some say how they are applied, which is for `compare` to judge.
const NO_EFFECT: Shape = Shape::Any;
/// One that [`check_followed`] refuses.
const NOT_FOLLOWED: Shape = Shape::Any;

const SPEC: Shape = Shape::Fields(&[
    ("buildMetadata", TEXTS),
    ("commonMetadata", COMMON_METADATA),
    ("components", TEXTS),
    ("decryption", DECRYPTION),
    ("deletionPolicy", NO_EFFECT),
    ("dependsOn", NO_EFFECT),
    ("force", NO_EFFECT),
    ("healthCheckExprs", NO_EFFECT),
    ("healthChecks", NO_EFFECT),
    ("ignore", NOT_FOLLOWED),
    ("ignoreMissingComponents", Shape::Flag),
    ("images", Shape::List(&IMAGE)),
    ("interval", NO_EFFECT),
    ("kubeConfig", NOT_FOLLOWED),
    ("namePrefix", Shape::Text),
    ("nameSuffix", Shape::Text),
    ("patches", Shape::List(&PATCH)),
    ("patchesJson6902", Shape::List(&JSON_PATCH)),
    ("patchesStrategicMerge", Shape::List(&Shape::Any)),
    ("path", Shape::Text),
    ("postBuild", POST_BUILD),
    ("prune", NO_EFFECT),
    ("retryInterval", NO_EFFECT),
    ("serviceAccountName", NO_EFFECT),
    ("sourceRef", SOURCE_REF),
    ("suspend", NO_EFFECT),
    ("targetNamespace", Shape::Text),
    ("timeout", NO_EFFECT),
    ("validation", NO_EFFECT),
    ("wait", NO_EFFECT),
]);

const GONE_IN_V1: [&str; 2] = ["patchesJson6902", "patchesStrategicMerge"];

const COMMON_METADATA: Shape = Shape::Fields(&[
    ("annotations", Shape::TextsByKey),
    ("labels", Shape::TextsByKey),
]);
const DECRYPTION: Shape = Shape::Fields(&[
    ("provider", Shape::Text),
    ("secretRef", NO_EFFECT),
    ("serviceAccountName", NO_EFFECT),
]);
const IMAGE: Shape = Shape::Fields(&[
    ("digest", Shape::Text),
    ("name", Shape::Text),
    ("newName", Shape::Text),
    ("newTag", Shape::Text),
]);
const PATCH: Shape = Shape::Fields(&[("patch", Shape::Text), ("target", SELECTOR)]);
const JSON_PATCH: Shape =
    Shape::Fields(&[("patch", Shape::List(&Shape::Any)), ("target", SELECTOR)]);
const POST_BUILD: Shape = Shape::Fields(&[
    ("substitute", Shape::TextsByKey),
    ("substituteFrom", Shape::List(&HOLDER)),
    ("substituteStrategy", Shape::Text),
]);
const HOLDER: Shape = Shape::Fields(&[
    ("kind", Shape::Text),
    ("name", Shape::Text),
    ("optional", Shape::Flag),
]);
const SOURCE_REF: Shape = Shape::Fields(&[
    ("apiVersion", NO_EFFECT),
    ("kind", Shape::Text),
    ("name", Shape::Text),
    ("namespace", Shape::Text),
]);

/// These decide which files are read.
const MUST_BE_KNOWN: [&str; 3] = ["components", "path", "sourceRef"];

/// The `spec`, without the fields that Flux would not see.
pub fn read(parent: &Object, warnings: &mut Vec<Problem>) -> Result<Value, Vec<Problem>> {
    let mut spec = parent.value["spec"].clone();
    let mut failures = Vec::new();
    for Misfit { path, fault } in SPEC.misfits(&spec) {
        let field = FieldPath::from("spec").join(&path);
        let wanted = match fault {
            Fault::Unknown(known) => {
                let key = shape::last_key(&path);
                let message = format!("beget does not know `{field}`, and builds without it");
                warnings.push(not_followed(message).key(field).suggest(key, known));
                shape::take(&mut spec, &path);
                continue;
            }
            Fault::NotText => "a string",
            Fault::OtherType(wanted) => wanted,
        };
        let found = path.follow(&spec).unwrap_or(&Value::Null);
        failures.push(wrong_type(field, wanted, found));
    }
    for key in GONE_IN_V1 {
        if parent.version() == "v1" && spec.remove(key).is_some() {
            let message = format!("`v1` has no `spec.{key}`, so beget builds without it");
            let problem = not_followed(message).key(FieldPath::from("spec").key(key));
            warnings.push(problem.hint("move its patches to `spec.patches`"));
        }
    }
    if failures.is_empty() {
        check_choices(&spec, &mut failures);
        check_followed(&spec, warnings, &mut failures);
    }
    if failures.is_empty() {
        Ok(spec)
    } else {
        Err(failures)
    }
}

fn wrong_type(field: FieldPath, wanted: &str, found: &Value) -> Problem {
    if placeholder::is_in_text(found.text()) {
        return unknown_value(field);
    }
    let message = format!("expected {wanted}, found {}", found.type_name());
    let problem = Problem::new(Code::InvalidSpec, message).field(field);
    if wanted == "a string" && found.is_scalar() {
        return problem.hint(
            "put it in quotes; those around a `${variable}` are lost before it is substituted",
        );
    }
    problem
}

fn unknown_value(field: FieldPath) -> Problem {
    let message = format!(
        "`{field}` has a value that only the cluster knows, so beget cannot tell what is applied"
    );
    not_followed(message).field(field)
}

fn check_choices(spec: &Value, failures: &mut Vec<Problem>) {
    let mut require = |field: FieldPath, choices: &[&str]| {
        let found = field.follow(spec).map_or("", Value::text);
        let field = FieldPath::from("spec").join(&field);
        if found.is_empty() {
            let message = format!("`{field}` is missing");
            failures.push(Problem::new(Code::InvalidSpec, message).field(field));
        } else if !choices.is_empty()
            && !choices.contains(&found)
            && !placeholder::is_in_text(found)
        {
            let problem = Problem::new(Code::InvalidSpec, format!("Flux does not take `{found}`"));
            failures.push(
                problem
                    .field(field)
                    .choose_from(found, choices.iter().copied()),
            );
        }
    };
    require("sourceRef.kind".into(), &[]);
    require("sourceRef.name".into(), &[]);
    if spec["decryption"].is_set() {
        require("decryption.provider".into(), &["sops"]);
    }
    if spec["postBuild"]["substituteStrategy"].is_set() {
        require(
            "postBuild.substituteStrategy".into(),
            &["WithVariables", "Always"],
        );
    }
    for index in 0..spec["postBuild"]["substituteFrom"].items().len() {
        let holder = FieldPath::from("postBuild.substituteFrom").index(index);
        require(holder.clone().key("kind"), &["ConfigMap", "Secret"]);
        require(holder.key("name"), &[]);
    }
    for index in 0..spec["buildMetadata"].items().len() {
        let choices = ["originAnnotations", "transformerAnnotations"];
        require(FieldPath::from("buildMetadata").index(index), &choices);
    }
}

fn check_followed(spec: &Value, warnings: &mut Vec<Problem>, failures: &mut Vec<Problem>) {
    if spec["kubeConfig"].is_set() {
        let problem =
            not_followed("this Kustomization applies to another cluster").key("spec.kubeConfig");
        failures.push(
            problem.hint("to see what it applies, give its path a `flux` environment of its own"),
        );
    }
    for key in MUST_BE_KNOWN {
        if placeholder::is_in(&spec[key]) {
            failures.push(unknown_value(FieldPath::from("spec").key(key)));
        }
    }
    if !spec["ignore"].items().is_empty() {
        let message = "beget does not follow `spec.ignore`, so it may show a change to a field that Flux leaves alone";
        warnings.push(not_followed(message).key("spec.ignore"));
    }
}
