//! How large a volume is, and where its data is.

use super::{Fact, plain, without_digits, words};
use crate::value::Value;

/// The attributes by which the common CSI drivers name a share or a bucket.
const LOCATIONS: [&str; 5] = ["source", "server", "share", "bucketName", "dnsname"];

pub fn of_claim(spec: &Value) -> Fact {
    let mut text = size_and_modes(spec.at("resources.requests.storage"), spec);
    if !spec["storageClassName"].text().is_empty() {
        text += &format!(", class {}", spec["storageClassName"].text());
    }
    let shape = without_digits(&text);
    if let Some(volume) = spec["volumeName"].as_str() {
        text += &format!(", volume {volume}");
    }
    if let Some(source) = spec.at("dataSource.name").as_str() {
        text += &format!(", a copy of {source}");
    }
    Fact::shaped(text, shape)
}

pub fn of_volume(spec: &Value) -> Fact {
    let mut text = size_and_modes(spec.at("capacity.storage"), spec);
    if spec["persistentVolumeReclaimPolicy"] == "Delete" {
        text += ", deleted with its claim";
    }
    for field in ["hostPath", "local"] {
        if let Some(path) = spec[field]["path"].as_str() {
            return Fact::broad(format!("{text}, {field} {path}"));
        }
    }
    let shape = without_digits(&text);
    if let Some(nfs) = spec.get("nfs") {
        let server = nfs["server"].text();
        let text = format!("{text}, NFS {server}:{}", nfs["path"].text());
        return Fact::shaped(text, format!("{shape} {server}"));
    }
    if let Some(csi) = spec.get("csi") {
        let driver = csi["driver"].text();
        let text = format!("{text}, {driver} {}", location(csi));
        return Fact::shaped(text, format!("{shape} {driver}"));
    }
    Fact::shaped(text, shape)
}

fn size_and_modes(size: &Value, spec: &Value) -> String {
    let mut parts = words(size);
    parts.extend(words(&spec["accessModes"]));
    parts.join(" ")
}

fn location(csi: &Value) -> String {
    let mut parts = Vec::new();
    for key in LOCATIONS {
        parts.extend(words(&csi["volumeAttributes"][key]));
    }
    if parts.is_empty() {
        return plain(&csi["volumeHandle"]);
    }
    parts.join(" ")
}
