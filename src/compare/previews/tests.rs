//! The cases of `testdata/previews/cases.yaml`, whose first document says how to write one. They need neither Helm nor
//! Kustomize, as each lists its parents' children.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use similar::TextDiff;

use crate::applier::{Applier, Kind, Manager};
use crate::compare::{Comparison, compare};
use crate::input::Input;
use crate::layout::{Folder, Record};
use crate::object::{FLUX_KUSTOMIZATION, HELM_RELEASE, Id, Object};
use crate::problem::Levels;
use crate::rendered::{
    Cluster, Family, LaidOut, Origin, Packer, Preview, ReleaseFacts, Rendered, Summary,
};
use crate::schema::{Catalog, Release};
use crate::value::{Value, value};
use crate::{check, yaml};

const CASES: &str = include_str!("../../../testdata/previews/cases.yaml");
const VERDICTS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/testdata/previews/verdicts.txt"
);

/// One side of a case.
struct Side<'a> {
    samples: &'a Value,
    drafts: Vec<Draft>,
}

struct Draft {
    folder: Folder,
    parent: Option<Id>,
    preview: Option<Arc<Preview>>,
    objects: Vec<Object>,
}

#[test]
fn each_manager_has_its_own_risks() {
    let mut problems = Vec::new();
    let documents = yaml::read("", CASES.as_bytes(), &mut problems);
    assert!(problems.is_empty());
    let samples = &documents[0].value;
    let mut verdicts = String::new();
    for document in &documents[1..] {
        let case = &document.value;
        writeln!(verdicts, "## {}", case["case"].text()).unwrap();
        let before = Side::read(samples, &case["before"]);
        let after = Side::read(samples, &case["after"]);
        verdicts += &judge(&before, &after);
        verdicts.push('\n');
    }
    if std::env::var("UPDATE").is_ok_and(|value| value == "1") {
        std::fs::write(VERDICTS, &verdicts).unwrap();
    }
    let expected = std::fs::read_to_string(VERDICTS).unwrap();
    let difference = TextDiff::from_lines(&expected, &verdicts);
    assert!(expected == verdicts, "{}", difference.unified_diff());
}

fn judge(before: &Side, after: &Side) -> String {
    let mut catalog = Catalog::new(Release::embedded());
    catalog.learn(after.drafts.iter().flat_map(|draft| &draft.objects));
    let cluster = Cluster {
        catalog,
        applier: Arc::new(Applier {
            kind: Some(Kind::Flux),
            template: None,
        }),
        levels: Levels::default(),
        stateful: Vec::new(),
        parent_kinds: BTreeMap::new(),
    };
    let comparison = Comparison {
        baseline: &before.rendered(&cluster),
        wanted: &after.rendered(&cluster),
        cluster: &cluster,
        left_out_below: &|_| Ok(Vec::new()),
    };
    let mut problems = Vec::new();
    for family in &comparison.wanted.families {
        problems.extend(family.summary.warnings.iter().cloned());
    }
    let obstacles = check::obstacles(comparison.wanted, &cluster);
    problems.extend(obstacles.into_iter().map(|obstacle| obstacle.warning));
    let compared = compare(&comparison, &mut problems).unwrap();
    problems.extend(compared.blind_spots.into_iter().map(|spot| spot.warning));
    let mut text = String::new();
    for change in &compared.changes {
        writeln!(text, "{} {}", change.action.name(), change.id()).unwrap();
        for consequence in &change.risks {
            writeln!(text, "  {}: {}", consequence.risk, consequence.effect).unwrap();
        }
    }
    for problem in problems {
        writeln!(text, "[{}] {}", problem.code, problem.message).unwrap();
    }
    text
}

impl<'a> Side<'a> {
    fn read(samples: &'a Value, entries: &Value) -> Side<'a> {
        let mut side = Side {
            samples,
            drafts: Vec::new(),
        };
        if entries["flux"].is_set() {
            let root = samples["root"].clone();
            let gives = entries["flux"].clone();
            let entry = value!({"gives": gives});
            side.add_preview(&Object::new(root).unwrap(), &entry, None);
        } else {
            let objects = side.objects(entries, None);
            side.drafts.push(Draft {
                folder: Folder::of_plain(&Id::parse("ConfigMap/a/any").unwrap()),
                parent: None,
                preview: None,
                objects,
            });
        }
        side.drafts
            .sort_by(|one, other| one.folder.cmp(&other.folder));
        side
    }

    /// Adds the families of those that are parents.
    fn objects(&mut self, entries: &Value, made_by: Option<&Id>) -> Vec<Object> {
        let mut objects = Vec::new();
        for entry in entries.items() {
            let sample = entry.as_str().unwrap_or(entry["is"].text());
            let mut value = self.samples[sample].clone();
            for addition in entry["and"].items() {
                value.merge(&self.samples[addition.text()]);
            }
            for key in ["metadata", "spec", "data"] {
                if entry[key].is_set() {
                    value.entry(key).merge(&entry[key]);
                }
            }
            let object = Object::new(value).unwrap();
            if entry["gives"].is_set() {
                self.add_preview(&object, entry, made_by);
            }
            objects.push(object);
        }
        objects
    }

    fn add_preview(&mut self, parent: &Object, entry: &Value, made_by: Option<&Id>) {
        let manager = if parent.id.of.is(HELM_RELEASE) {
            Manager::HelmController
        } else if parent.id.of.is(FLUX_KUSTOMIZATION) {
            Manager::KustomizeController
        } else {
            Manager::Other
        };
        let crds = entry["crds"].items().iter();
        let preview = Preview {
            parent: Arc::new(Input::without_text(parent.clone(), "parent.yaml")),
            manager,
            made_by: made_by.cloned(),
            chart_crds: crds.map(|name| name.text().into()).collect(),
            created_namespace: None,
            secrets: Vec::new(),
            read: Default::default(),
            release: Some(ReleaseFacts {
                chart: entry["chart"].text().into(),
                ..ReleaseFacts::default()
            }),
        };
        let objects = self.objects(&entry["gives"], Some(&parent.id));
        self.drafts.push(Draft {
            folder: Folder::of_preview(&parent.id),
            parent: Some(parent.id.clone()),
            preview: Some(Arc::new(preview)),
            objects,
        });
    }

    fn rendered(&self, cluster: &Cluster) -> Rendered {
        let drafts = self.drafts.iter();
        Rendered {
            families: drafts.map(|draft| draft.family(cluster)).collect(),
            ..Rendered::default()
        }
    }
}

impl Draft {
    fn family(&self, cluster: &Cluster) -> Family {
        let mut contents = LaidOut::unencrypted(&self.objects, self.parent.as_ref()).contents;
        contents.list(&Record::default());
        let origin = Origin::Plain(Vec::new());
        let preview = self.preview.as_deref();
        let mut summary = Summary::of(&self.objects);
        check::family(cluster, &origin, preview, &self.objects, &mut summary);
        Family {
            folder: self.folder.clone(),
            parent: self.parent.clone(),
            origin,
            files: Packer::default().pack(&contents),
            summary: Arc::new(summary),
            preview: self.preview.clone(),
        }
    }
}
