//! Reports on large changes.

use crate::support::Repo;

#[test]
fn one_removed_volume_stands_above_a_fleet_wide_change() {
    let repo = Repo::new().fleet(1000);
    repo.ok("beget render");
    repo.ok("edit tenant.star s/contour/nginx/");
    repo.ok("edit parents/tenant-00417.yaml '/name: scratch/,/mountName/d'");
    let expected = "\
data-loss in default, Tenant/tenant-00417
  PersistentVolume tenant-00417-scratch is removed, and the cluster loses the data on it. No annotation stops
    Flux or Argo CD from deleting it.
  PersistentVolumeClaim tenant-00417/scratch is removed, and its pods lose the data on its volume. No
    annotation stops Flux or Argo CD from deleting it.

default
  1,000 parents: Tenant/tenant-00000, Tenant/tenant-00001 and 998 more (the platform changed)
    ~ 3,000 Ingresses: tenant-00000/airflow, tenant-00000/grafana, tenant-00000/jupyter and 2,997 more
        ~ spec.ingressClassName: contour → nginx
  Tenant/tenant-00417 (parent edited in parents/tenant-00417.yaml)
    - PersistentVolume tenant-00417-scratch
    - PersistentVolumeClaim tenant-00417/scratch

default: 3,000 changed, 2 removed (13,998 objects)
";
    assert_eq!(repo.ok("beget render --diff"), expected);
}

#[test]
fn a_change_that_differs_only_by_name_is_shown_once() {
    let repo = Repo::new().fleet(20);
    repo.ok("beget render");
    repo.ok(r#"edit tenant.star 's/app + "-tls"/name + "-" + app/'"#);
    let report = repo.ok("beget render --diff");
    assert_eq!(report.matches("secretName").count(), 1, "{report}");
    assert!(report.contains("60 Ingresses"), "{report}");
    assert!(report.contains("‹name›-tls → ‹parent›-‹name›"), "{report}");
    let full = repo.ok("beget render --diff --full");
    assert_eq!(full.matches("secretName").count(), 60);
}

#[test]
fn markdown_fits_a_comment_when_8000_parents_each_change_in_their_own_way() {
    let repo = Repo::new();
    let logic = r#"
def expand(parent, ctx):
    name = parent["metadata"]["name"]
    data = {sha256(name)[:9]: ctx.values["text"]}
    lost = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}] if ctx.values["text"] == "old" and name == "t7999" else []
    return [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}] + lost
"#;
    let mut parents = String::new();
    for index in 0..8000 {
        parents += &format!(
            "---\n{{apiVersion: a.example/v1, kind: T, metadata: {{name: t{index}, namespace: a}}}}\n"
        );
    }
    repo.write(
        "beget.yaml",
        "{version: 1, values: {text: old}, kinds: {T.a.example: {starlark: t.star}}}",
    );
    repo.write("t.star", logic);
    repo.write("parents/all.yaml", parents);
    repo.ok("beget render; edit beget.yaml s/old/new/");
    for flags in ["", "--full"] {
        let report = repo.ok(&format!("beget render --diff --format markdown {flags}"));
        assert!(report.len() <= 65_536, "{}", report.len());
        assert!(report.contains("| default | 0 | 8,000 | 1 | 0 | 1 data-loss |"));
        assert!(report.contains("Not shown: changes to"));
        let risk = report.find("Namespace t7999 is removed").unwrap();
        let first_details = report.find("<details").unwrap();
        assert!(risk < first_details);
        assert_eq!(
            report.matches("<details").count(),
            report.matches("</details>").count()
        );
    }
}
