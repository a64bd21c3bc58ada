//! The sum over a namespace, against plain arithmetic.

use proptest::prelude::*;

use super::{Past, Setting, Shortage, built_in, judge, shortages};
use crate::admission::policy::Policies;
use crate::admission::{Minimums, Objects, World};
use crate::object::Object;
use crate::quantity::Quantity;
use crate::schema::{Catalog, Release};
use crate::testing::seeded;
use crate::value::value;

/// `before` is 0 for one that is new.
#[derive(Debug)]
struct Workload {
    before: i64,
    replicas: i64,
    cpu: i64,
}

fn replica_set(position: usize, replicas: i64, cpu: i64) -> Object {
    let container = value!({"name": "a", "image": "a", "resources": {"requests": {"cpu": cpu}}});
    let value = value!({
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": {"name": format!("w{position}"), "namespace": "a"},
        "spec": {"replicas": replicas, "template": {"spec": {"containers": [container]}}},
    });
    Object::new(value).unwrap()
}

fn shortages_of(workloads: &[Workload], hard: i64) -> Vec<Shortage> {
    let mut quota = built_in("ResourceQuota", "a", "budget").unwrap();
    quota
        .value
        .set("spec", value!({"hard": {"requests.cpu": hard}}));
    let setting = Setting {
        world: World {
            catalog: &Catalog::new(Release::embedded()),
            policies: &Policies::default(),
            shared: &Objects::default(),
            local: &Objects::default(),
        },
        quotas: &[quota],
        claims: Default::default(),
        minimums: Minimums::of(&[]),
        argo: &Default::default(),
        judges_pods: true,
    };
    let mut judged = Vec::new();
    for (position, one) in workloads.iter().enumerate() {
        let past = match one.before {
            0 => Past::None,
            same if same == one.replicas => Past::Same,
            other => Past::Other(replica_set(position, other, one.cpu)),
        };
        judged.push(judge(
            &setting,
            replica_set(position, one.replicas, one.cpu),
            past,
        ));
    }
    shortages(&setting, "a", &judged)
}

fn any_workload() -> impl Strategy<Value = Workload> {
    (0..4i64, 0..4i64, 1..4i64).prop_map(|(before, replicas, cpu)| Workload {
        before,
        replicas,
        cpu,
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn there_is_a_shortage_just_when_the_sum_is_over(workloads in prop::collection::vec(any_workload(), 1..5), hard in 0..20i64) {
        let total: i64 = workloads.iter().map(|one| one.replicas * one.cpu).sum();
        let found = shortages_of(&workloads, hard);
        prop_assert_eq!(!found.is_empty(), total > hard);
        for shortage in found {
            let held: Quantity = shortage.holders.iter().map(|holder| holder.amount).sum();
            prop_assert_eq!(shortage.total, Quantity::whole(total));
            prop_assert_eq!(shortage.share + held, shortage.total);
        }
    }
}
