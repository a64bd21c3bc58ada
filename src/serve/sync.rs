//! One sync request. Metacontroller deletes every child that a reply leaves out, so a failure lists them all.

use std::sync::Arc;

use crate::digest::digest;
use crate::expand::{Family, Platform};
use crate::input::{Fence, Input};
use crate::object::{Id, Object};
use crate::problem::{Code, Problem, has_errors};
use crate::text::{count, shorten};
use crate::value::{Value, from_json, value};
use crate::yaml::Source;

const LAST_APPLIED: &str = "metacontroller.k8s.io/last-applied-configuration";
/// The last phases of a Workflow or a Pod.
const ENDED: [&str; 3] = ["Succeeded", "Failed", "Error"];
const MOST_PROBLEMS: usize = 10;
const MOST_REPORTED_CHILDREN: usize = 100;

/// The reply and a line for the log. An error means that the request is not Metacontroller's.
pub fn answer(platform: &Platform, body: &[u8]) -> Result<(String, String), String> {
    let mut request =
        from_json(body).map_err(|error| format!("the request is not JSON: {error}"))?;
    let (parent_key, children_key) = if request["object"].is_set() {
        ("object", "attachments")
    } else {
        ("parent", "children")
    };
    let mut parent = Object::new(request.remove(parent_key).unwrap_or_default())
        .map_err(|problem| format!("`{parent_key}` is not valid: {}", problem.message))?;
    let observed = observed(&request[children_key])
        .ok_or_else(|| format!("`{children_key}` must map each type to its objects by name"))?;
    let earlier = parent.value.remove("status").unwrap_or_default();
    parent.drop_server_fields();
    let (id, spec) = (
        parent.id.clone(),
        format!("v1:{}", digest(&parent.value["spec"])),
    );
    let Family {
        objects,
        mut problems,
        status: from_hook,
        ..
    } = expand(platform, parent);
    platform.redact(&mut problems);
    let (failed, kept) = (has_errors(&problems), || {
        observed.iter().map(as_last_applied).collect::<Vec<_>>()
    });
    let is_frozen = platform.kind(&id).is_some_and(|kind| kind.freezes(&id));
    let is_same_run = is_frozen && earlier["specDigest"] == *spec;
    // Argo Workflows may delete a Workflow that has ended. Listing it again would run it again.
    let ended = [&earlier["endedAs"], &earlier["phase"]]
        .map(Value::text)
        .into_iter()
        .find(|phase| ENDED.contains(phase));
    let is_over = is_same_run && ended.is_some();
    let is_held = is_over || (is_same_run && !observed.is_empty());
    let is_same = |a: &Object, b: &Object| {
        a.id.of == b.id.of
            && a.id.name == b.id.name
            && (a.id.namespace == b.id.namespace || !id.namespace.is_empty())
    };
    let today: Vec<Value> = objects.iter().map(|object| object.value.clone()).collect();
    let sealed = is_frozen.then(|| format!("v1:{}", digest(&today.clone().into())));
    let gives_the_same = !failed && earlier["childrenDigest"].as_str() == sealed.as_deref();
    // The child of an earlier `spec` may still be there, and its end is not this run's.
    let is_current = |seen: &&Object| {
        !is_frozen
            || (is_held && !gives_the_same)
            || objects.iter().any(|object| is_same(seen, object))
    };
    let phase = observed
        .iter()
        .filter(is_current)
        .find_map(|child| phase_of(platform, &id, child));
    let is_collected = is_over && phase.is_none();
    let phase = if is_collected { ended } else { phase };
    let mut status = if from_hook.as_map().is_some() {
        from_hook
    } else {
        value!({})
    };
    let children = if is_held || failed {
        ["specDigest", "childrenDigest"]
            .iter()
            .filter(|key| earlier[key].is_set())
            .for_each(|key| status.set(key, earlier[key].clone()));
        // A child that is yet to be made can be had only while today's logic gives what it first gave.
        let can_complete = gives_the_same
            && observed
                .iter()
                .all(|seen| objects.iter().any(|object| is_same(seen, object)));
        let is_due = |object: &&Object| {
            can_complete
                && !(is_over && is_run(object))
                && !observed.iter().any(|seen| is_same(seen, object))
        };
        let missing = objects.iter().filter(is_due);
        // `phase` is `Invalid` for as long as an edit is bad, and the end must outlast that.
        if let Some(ended) = ended.filter(|_| !is_held) {
            status.set("endedAs", ended);
        }
        kept()
            .into_iter()
            .chain(missing.map(|object| object.value.clone()))
            .collect()
    } else {
        status.set("specDigest", spec);
        sealed
            .into_iter()
            .for_each(|sealed| status.set("childrenDigest", sealed));
        today
    };
    problems.retain(|problem| problem.is_error() && !is_held);
    let outcome = describe(&mut status, phase, &observed, &problems, is_held);
    let note = format!(
        "{} {outcome}, {}",
        id.as_parent(),
        count(children.len(), "object")
    );
    let mut reply: Value = [("status", status), (children_key, children.into())]
        .into_iter()
        .collect();
    if request["finalizing"].is_true() {
        reply.set("finalized", true);
    }
    Ok((reply.to_string(), note))
}

fn observed(children: &Value) -> Option<Vec<Object>> {
    let is_mapping = |value: &Value| value.is_null() || value.as_map().is_some();
    let by_type = children.entries().iter().map(|(_, by_name)| by_name);
    (is_mapping(children) && by_type.clone().all(is_mapping)).then_some(())?;
    by_type
        .flat_map(Value::entries)
        .map(|(_, child)| Object::new(child.clone()).ok())
        .collect()
}

/// Parents come from tenants here, so a namespaced one reaches only its own namespace.
fn expand(platform: &Platform, parent: Object) -> Family {
    let Id { of, namespace, .. } = &parent.id;
    let fence = (!namespace.is_empty()).then(|| {
        Arc::new(Fence {
            holder: parent.id.as_parent(),
            namespaces: Some(vec![namespace.to_string()]),
            kinds: None,
        })
    });
    let no_logic = || {
        Problem::new(
            Code::UnknownKind,
            format!("`{of}` has no logic in `{}`", platform.environment.name),
        )
    };
    let servable = platform
        .kind(&parent.id)
        .ok_or_else(no_logic)
        .and_then(|kind| kind.servable(of));
    let input = Input {
        object: parent,
        source: Source::new(&"".into(), "", 1),
        fences: fence.into_iter().collect(),
        encrypted: None,
        unpatched: None,
    };
    match servable.and_then(|()| platform.admit(input)) {
        Ok(Some(input)) => {
            let mut family = platform.expand_alone(&input);
            family.objects.retain(|object| object.id != input.object.id);
            family
        }
        other => Family {
            problems: vec![
                other
                    .err()
                    .unwrap_or_else(|| Problem::new(Code::Patch, "a patch deletes this parent")),
            ],
            ..Family::default()
        },
    }
}

/// Echoing the observed object would change this annotation, and so update or recreate the child.
fn as_last_applied(child: &Object) -> Value {
    let applied = from_json(child.annotation(LAST_APPLIED).as_bytes())
        .ok()
        .and_then(|applied| Object::new(applied).ok());
    // Whoever may edit the child may edit the annotation, so it cannot name another object.
    let is_this = |applied: &Object| {
        applied.id == child.id
            || applied.id
                == Id {
                    namespace: "".into(),
                    ..child.id.clone()
                }
    };
    applied
        .filter(is_this)
        .map(|applied| applied.value)
        .unwrap_or_else(|| {
            let mut bare = child.clone();
            bare.drop_server_fields();
            bare.value
                .entry("metadata")
                .get_mut("annotations")
                .map(|annotations| annotations.remove(LAST_APPLIED));
            bare.value
        })
}

fn is_run(child: &Object) -> bool {
    matches!(child.id.of.kind.as_str(), "Workflow" | "Pod")
}

/// The phase that a child gives its parent.
fn phase_of<'a>(platform: &Platform, parent: &Id, child: &'a Object) -> Option<&'a str> {
    let builtin = platform.kind(parent).and_then(|kind| kind.builtin);
    match child.id.of.kind.as_str() {
        _ if is_run(child) => child.value.at("status.phase").as_str(),
        "Deployment" if builtin == Some("Container") => {
            let is_ready = child
                .value
                .at("status.readyReplicas")
                .as_int()
                .is_some_and(|ready| ready > 0);
            Some(if is_ready { "Running" } else { "Pending" })
        }
        _ => None,
    }
}

/// Adds the problems and the children's state to a status, and sums it up. It holds no time, so it settles.
fn describe(
    status: &mut Value,
    running: Option<&str>,
    observed: &[Object],
    errors: &[Problem],
    is_held: bool,
) -> String {
    let state = |child: &Object| {
        let its = &child.value["status"];
        let ready = its["conditions"]
            .items()
            .iter()
            .find(|condition| matches!(condition["type"].text(), "Ready" | "Available"));
        let fields = [
            ("apiVersion", &child.value["apiVersion"]),
            ("kind", &child.value["kind"]),
            ("name", child.value.at("metadata.name")),
            ("phase", &its["phase"]),
            ("message", &its["message"]),
        ];
        fields
            .into_iter()
            .chain(ready.map(|condition| ("ready", &condition["status"])))
            .filter(|(_, value)| value.is_set())
            .map(|(key, value)| (key, value.clone()))
            .collect::<Value>()
    };
    let messages: Vec<String> = errors
        .iter()
        .take(MOST_PROBLEMS)
        .map(|problem| shorten(&problem.in_one_line(), 500))
        .collect();
    let reason = if !errors.is_empty() {
        "Invalid"
    } else if is_held {
        "Frozen"
    } else {
        "Expanded"
    };
    let condition = value!({"type": "Expanded", "status": if errors.is_empty() { "True" } else { "False" }, "reason": reason, "message": messages.join("; ")});
    let phase = running
        .filter(|_| errors.is_empty())
        .unwrap_or(if errors.is_empty() {
            "Expanded"
        } else {
            "Invalid"
        });
    let children: Vec<Value> = observed
        .iter()
        .take(MOST_REPORTED_CHILDREN)
        .map(state)
        .collect();
    let ours = value!({"phase": phase, "message": messages.first(), "conditions": [condition], "children": children});
    // A hook's own status has the last word.
    for (key, value) in ours.entries() {
        if value.is_set() && status.get(key).is_none() {
            status.set(key, value.clone());
        }
    }
    errors.first().map_or(reason.to_lowercase(), |problem| {
        format!("invalid ({})", problem.code)
    })
}
