//! When Flux's helm-controller uninstalls a release to install another.

use super::text_or;
use crate::object::Object;

const CHART: &str = "spec.chart.spec.chart";
const TARGET: &str = "spec.targetNamespace";

pub fn redirects(old: &Object, new: &Object) -> Option<&'static str> {
    for field in [TARGET, "spec.storageNamespace"] {
        if namespace(old, field) != namespace(new, field) {
            return Some(field);
        }
    }
    if release_name(old) != release_name(new) {
        return Some("spec.releaseName");
    }
    if chart_name(old)? != chart_name(new)? && reinstalls_another_chart(new) {
        return Some(CHART);
    }
    None
}

/// Whether a chart of another name would be installed anew, while the two do not say their charts' names.
pub fn may_hide_another_chart(old: &Object, new: &Object) -> bool {
    (chart_name(old).is_none() || chart_name(new).is_none()) && reinstalls_another_chart(new)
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

fn reinstalls_another_chart(release: &Object) -> bool {
    *release.value.at("spec.upgrade.chartNameChangeStrategy") != "InPlaceUpdate"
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
