//! What Flux does to each object's labels and annotations, but for the labels by which it owns the object.

use super::Child;
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Value};

pub fn apply(common: &Value, child: &mut Child, warnings: &mut Vec<Problem>) {
    drop_unreadable_labels(child, warnings);
    let metadata = child.value.entry("metadata");
    for key in ["labels", "annotations"] {
        for (name, text) in common[key].entries() {
            metadata.entry(key).set(name, text.text());
        }
    }
    if let Some(Value::Map(labels)) = metadata.get_mut("labels") {
        for (_, label) in labels.iter_mut() {
            if label.is_null() {
                *label = "".into();
            }
        }
    }
}

/// To add its own labels Flux reads the others as strings, and takes a failure to mean that there are none.
fn drop_unreadable_labels(child: &mut Child, warnings: &mut Vec<Problem>) {
    let mut labels = child.value["metadata"]["labels"].entries().iter();
    let Some((key, label)) = labels.find(|(_, label)| label.is_set() && label.as_str().is_none())
    else {
        return;
    };
    let message = format!(
        "the label `{key}` is {}, so Flux applies this object with none of its labels",
        label.type_name()
    );
    let problem = Problem::warning(Code::Label, message)
        .hint("put it in quotes; around a variable, write `${quote}${name}${quote}` and set `quote` to `\"`");
    warnings.push(child.place(problem, FieldPath::from("metadata.labels").key(key)));
    child.value.entry("metadata").remove("labels");
}
