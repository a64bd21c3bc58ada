//! The defaults of a pod's parts, and those that only a Pod gets and no template.

use std::collections::BTreeSet;

use crate::admission::UNKNOWN;
use crate::admission::stored::edit::{fill, fill_from, is_unknown, items_at};
use crate::admission::stored::pod_resources;
use crate::value::{Map, Value};

pub fn pod(pod: &mut Value, minor: u32) {
    let spec = pod.entry("spec");
    fill(spec, "enableServiceLinks", true);
    let on_host_network = spec["hostNetwork"].is_true();
    for list in ["containers", "initContainers"] {
        for container in items_at(spec, list) {
            request_limits(container);
            if on_host_network {
                use_host_ports(container);
            }
        }
    }
    if minor < 37 {
        pod_resources::default_pod_level(spec, minor);
    }
}

fn request_limits(container: &mut Value) {
    let Some(resources) = container.get_mut("resources") else {
        return;
    };
    if let Some(limits) = resources.remove("limits") {
        fill_from(resources, "requests", &limits);
        resources.set("limits", limits);
    }
}

fn use_host_ports(container: &mut Value) {
    for port in items_at(container, "ports") {
        let number = port["containerPort"].clone();
        fill(port, "hostPort", number);
    }
}

pub fn spec(spec: &mut Value, minor: u32) {
    mirror_account(spec);
    if minor < 35 {
        drop_image_volumes(spec);
    }
}

/// With their feature off, the server drops them and their mounts.
fn drop_image_volumes(spec: &mut Value) {
    let mut names = BTreeSet::new();
    drop_items(spec, "volumes", |volume| {
        let is_image = volume["image"].is_set();
        if is_image {
            names.insert(volume["name"].text().to_owned());
        }
        is_image
    });
    if names.is_empty() {
        return;
    }
    for list in ["containers", "initContainers"] {
        for container in items_at(spec, list) {
            drop_items(container, "volumeMounts", |mount| {
                names.contains(mount["name"].text())
            });
        }
    }
}

fn drop_items(holder: &mut Value, key: &str, mut is_dropped: impl FnMut(&Value) -> bool) {
    if let Some(Value::List(items)) = holder.get_mut(key) {
        items.retain(|item| !is_dropped(item));
        if items.is_empty() {
            holder.remove(key);
        }
    }
}

/// `serviceAccount` is an older name of `serviceAccountName`, and the server writes both.
fn mirror_account(spec: &mut Value) {
    if let Some(name) = spec.get("serviceAccountName") {
        spec.set("serviceAccount", name.clone());
    } else if let Some(name) = spec.get("serviceAccount") {
        spec.set("serviceAccountName", name.clone());
    }
}

pub fn container(container: &mut Value, _minor: u32) {
    let policy = pull_policy(&container["image"]);
    fill(container, "imagePullPolicy", policy);
}

pub fn image_volume(source: &mut Value, _minor: u32) {
    let policy = pull_policy(&source["reference"]);
    fill(source, "pullPolicy", policy);
}

pub fn volume(volume: &mut Value, _minor: u32) {
    if volume.entries().iter().all(|(key, _)| key == "name") {
        volume.set("emptyDir", Map::default());
    }
}

pub fn pull_policy(image: &Value) -> &'static str {
    if is_unknown(image) {
        UNKNOWN
    } else if is_latest(image.text()) {
        "Always"
    } else {
        "IfNotPresent"
    }
}

/// An image with neither tag nor digest is `latest`. One that the server cannot parse has no tag.
fn is_latest(image: &str) -> bool {
    let tagged = image.split('@').next().unwrap_or_default();
    let name = match tagged.rsplit_once(':') {
        Some((name, "latest")) => name,
        Some((_, tag)) if !tag.contains('/') => return false,
        _ if image.contains('@') => return false,
        _ => tagged,
    };
    let path = match name.split_once('/') {
        Some((host, path)) if is_host(host) => path,
        _ => name,
    };
    path.split('/').all(is_path_component)
}

fn is_host(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-:[]".contains(&byte);
    !text.is_empty() && text.bytes().all(is_allowed)
}

fn is_path_component(text: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text
            .chars()
            .all(|letter| is_plain(letter) || "._-".contains(letter))
}
