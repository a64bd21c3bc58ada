//! When Flux's helm-controller uninstalls a release to install another.

use super::text_or;
use crate::object::Object;

const CHART: &str = "spec.chart.spec.chart";
const STORAGE: &str = "spec.storageNamespace";
const TARGET: &str = "spec.targetNamespace";

/// It goes by what the two say of their charts, for one whose chart has not been read.
pub fn redirects(old: &Object, new: &Object) -> Option<&'static str> {
    if let Some(field) = moves_release(old, new) {
        return Some(field);
    }
    if chart_name(old)? == chart_name(new)? {
        return None;
    }
    reinstalls_another_chart(new)
}

pub fn moves_release(old: &Object, new: &Object) -> Option<&'static str> {
    for field in [TARGET, STORAGE] {
        if namespace(old, field) != namespace(new, field) {
            return Some(field);
        }
    }
    (release_name(old) != release_name(new)).then_some("spec.releaseName")
}

/// The field that names the chart, if a chart of another name is installed anew.
pub fn reinstalls_another_chart(release: &Object) -> Option<&'static str> {
    if *release.value.at("spec.upgrade.chartNameChangeStrategy") == "InPlaceUpdate" {
        None
    } else if release.value.at(CHART).is_set() {
        Some(CHART)
    } else {
        Some("spec.chartRef")
    }
}

/// Names what Helm stores of it.
pub fn record(release: &Object) -> String {
    let storage = namespace(release, STORAGE);
    format!(
        "the Helm release `{}` in `{storage}`",
        release_name(release)
    )
}

pub fn is_same_release(one: &Object, other: &Object) -> bool {
    release_name(one) == release_name(other) && namespace(one, TARGET) == namespace(other, TARGET)
}

/// Whether an object has the marks by which Helm knows it as the release's own.
pub fn is_named_by(release: &Object, object: &Object) -> bool {
    object.value.at("metadata.labels")["app.kubernetes.io/managed-by"] == "Helm"
        && object.annotation("meta.helm.sh/release-name") == release_name(release)
        && object.annotation("meta.helm.sh/release-namespace") == namespace(release, TARGET)
}

fn namespace<'a>(release: &'a Object, field: &str) -> &'a str {
    text_or(release.value.at(field), &release.id.namespace)
}

fn release_name(release: &Object) -> String {
    let spec = &release.value["spec"];
    match (spec["releaseName"].text(), spec["targetNamespace"].text()) {
        ("", "") => release.id.name.to_string(),
        ("", namespace) => format!("{namespace}-{}", release.id.name),
        (name, _) => name.into(),
    }
}

/// In a Git repository, a chart is named by its path. `None` for a `chartRef`, which does not say the name.
fn chart_name(release: &Object) -> Option<&str> {
    let chart = release.value.at(CHART).as_str()?;
    chart.trim_end_matches('/').rsplit('/').next()
}
