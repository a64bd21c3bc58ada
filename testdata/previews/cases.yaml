# Each later document is a case, with the objects of the output `before` and `after` a change. What beget says of it is
# in verdicts.txt, which `UPDATE=1 cargo test --lib previews` rewrites.
#
# An object is the name of a sample from this document. Or it `is` one, merged with the samples in `and` and with its own
# `metadata`, `spec` and `data`. With `gives` it is a previewed parent. `chart` names its chart, and `crds` those in `crds/`.
# A side that is `{flux: OBJECTS}` is a `flux` environment, whose `root` gives those.
root: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: root, namespace: a}, spec: {prune: true}}
apps: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: a}, spec: {prune: true}}
infra: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: infra, namespace: a}, spec: {prune: true}}
shop: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop, namespace: a}, spec: {interval: 1h}}
store: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: store, namespace: a}, spec: {interval: 1h}}
namespace: {apiVersion: v1, kind: Namespace, metadata: {name: a}}
settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: a}, data: {a: one}}
password: {apiVersion: v1, kind: Secret, metadata: {name: password, namespace: a}, data: {pw: YmVnZXQtdW5rbm93bi1wdy0xMTExMTE=}}
external: {apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: password, namespace: a}}
source: {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: code, namespace: a}}
after-infra: {spec: {dependsOn: [{name: infra}]}}
with-password: {spec: {valuesFrom: [{kind: Secret, name: password, valuesKey: pw, targetPath: auth.pw}]}}
account: {apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: a}}
claim:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, namespace: a}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
web:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: a}
  spec:
    selector: {matchLabels: {app: one}}
    template: {metadata: {labels: {app: one}}, spec: {containers: [{name: a, image: web}]}}
database:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: database, namespace: a}
  spec:
    selector: {matchLabels: {app: db}}
    template: {metadata: {labels: {app: db}}, spec: {containers: [{name: a, image: db}]}}
    volumeClaimTemplates: [{metadata: {name: data}}]
job:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: migrate, namespace: a}
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "migrate:1"}]}}}
pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: shell, namespace: a}
  spec: {serviceAccountName: runner, containers: [{name: a, image: shell}]}
service:
  apiVersion: v1
  kind: Service
  metadata: {name: one, namespace: a}
  spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}
gear: {apiVersion: example.com/v1, kind: Gear, metadata: {name: first, namespace: a}, spec: {size: 1}}
crd:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: gears.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Gear, plural: gears}
    versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}
with-teeth:
  spec:
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties: {spec: {type: object, properties: {size: {type: integer}, teeth: {type: integer}}}}
reselected: {spec: {selector: {matchLabels: {app: two}}, template: {metadata: {labels: {app: two}}}}}
newer: {spec: {template: {spec: {containers: [{name: a, image: "migrate:2"}]}}}}
deleting: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}
suspended: {spec: {suspend: true}}
keep: {metadata: {annotations: {helm.sh/resource-policy: keep}}}
unpruned: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}}
forced: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/force: enabled}}}
hook: {metadata: {annotations: {helm.sh/hook: "pre-install, pre-upgrade"}}}
---
case: An upgrade changes a selector and drops a claim, and Flux's annotations mean nothing
before: [{is: shop, gives: [{is: web, and: [forced]}, {is: claim, and: [unpruned]}]}]
after: [{is: shop, gives: [{is: web, and: [forced, reselected]}]}]
---
case: upgrade.force recreates nothing
before: [{is: shop, spec: {upgrade: {force: true}}, gives: [web, claim]}]
after: [{is: shop, spec: {upgrade: {force: true}}, gives: [{is: web, and: [reselected]}, claim]}]
---
case: With client-side apply, upgrade.force replaces even an unchanged claim
before: [{is: shop, gives: [settings, claim]}]
after: [{is: shop, spec: {upgrade: {force: true, serverSideApply: disabled}}, gives: [{is: settings, data: {a: two}}, claim]}]
---
case: An upgrade leaves what has the policy, and crds/, and deletes a templated CRD
before:
- {is: shop, crds: [gears.example.com], gives: [crd, {is: claim, and: [keep]}]}
- {is: store, gives: [{is: crd, metadata: {name: cogs.example.com}, spec: {names: {kind: Cog, plural: cogs}}}]}
after: [{is: shop, gives: []}, {is: store, gives: []}]
---
case: A claim loses the policy
before: [{is: shop, gives: [{is: claim, and: [keep]}]}]
after: [{is: shop, gives: [claim]}]
---
case: An uninstall deletes a claim, and runs its own hooks
before: [{is: shop, gives: [claim, {is: job, metadata: {annotations: {helm.sh/hook: pre-delete}}}]}]
after: []
---
case: An uninstall keeps all the data
before: [{is: shop, crds: [gears.example.com], gives: [crd, {is: claim, and: [keep]}, database, web]}]
after: []
---
case: An uninstall deletes a StatefulSet's claims only through the garbage collector
before:
- {is: shop, gives: [{is: database, and: [deleting]}]}
- {is: store, spec: {uninstall: {deletionPropagation: orphan}}, gives: [{is: database, and: [deleting], metadata: {name: other}}]}
after: []
---
case: A suspended release is not uninstalled
before: [{is: shop, and: [suspended], gives: [claim]}]
after: []
---
case: Nothing is kept in a Namespace that goes
before: [namespace, {is: shop, gives: [{is: claim, and: [keep]}]}]
after: []
---
case: Hooks run again at an upgrade, changed or not
before: [{is: shop, gives: [{is: job, and: [hook]}, {is: claim, and: [hook]}]}]
after: [{is: shop, gives: [{is: job, and: [hook, newer]}, {is: claim, and: [hook]}]}]
---
case: Hooks do not run without an upgrade
before: [{is: shop, gives: [{is: job, and: [hook]}]}]
after: [{is: shop, spec: {interval: 2h}, gives: [{is: job, and: [hook]}]}]
---
case: A hook for the install is not refused in an upgrade
before: [{is: shop, gives: [{is: job, metadata: {annotations: {helm.sh/hook: post-install}}}]}]
after: [{is: shop, gives: [{is: job, and: [newer], metadata: {annotations: {helm.sh/hook: post-install}}}]}]
---
case: Helm makes a Job with a TTL again only to correct drift
before: []
after:
- {is: shop, gives: [{is: job, spec: {ttlSecondsAfterFinished: 60}}]}
- {is: store, spec: {driftDetection: {mode: enabled}}, gives: [{is: job, metadata: {name: other}, spec: {ttlSecondsAfterFinished: 60}}]}
---
case: The cluster keeps the earlier schema of crds/
before: [{is: shop, crds: [gears.example.com], gives: [crd]}, {is: apps, gives: [gear]}]
after: [{is: shop, crds: [gears.example.com], gives: [{is: crd, and: [with-teeth]}]}, {is: apps, gives: [{is: gear, spec: {teeth: 9}}]}]
---
case: CreateReplace updates it
before: [{is: shop, crds: [gears.example.com], gives: [crd]}, {is: apps, gives: [gear]}]
after:
- {is: shop, spec: {upgrade: {crds: CreateReplace}}, crds: [gears.example.com], gives: [{is: crd, and: [with-teeth]}]}
- {is: apps, gives: [{is: gear, spec: {teeth: 9}}]}
---
case: A CRD that moves from the templates to crds/ is deleted
before: [{is: shop, gives: [crd]}]
after: [{is: shop, crds: [gears.example.com], gives: [crd]}]
---
case: Another storage namespace makes the same objects anew
before: [{is: shop, gives: [claim, web, settings, {is: claim, and: [keep], metadata: {name: kept}}]}]
after: [{is: shop, spec: {storageNamespace: b}, gives: [claim, {is: web, and: [reselected]}, settings, {is: claim, and: [keep], metadata: {name: kept}}]}]
---
case: Another release name loses nothing if there is no data
before: [{is: shop, gives: [settings]}]
after: [{is: shop, spec: {releaseName: other}, gives: [{is: settings, metadata: {name: other}}]}]
---
case: Another chart behind a chartRef is installed anew
before: [{is: shop, chart: shop, gives: [{is: claim, metadata: {labels: {helm.sh/chart: shop-1.0.0}}}]}]
after: [{is: shop, chart: store, gives: [{is: claim, metadata: {labels: {helm.sh/chart: store-1.0.0}}}]}]
---
case: Another chart may be taken in place
before: [{is: shop, chart: shop, spec: {chart: {spec: {chart: shop}}}, gives: [claim]}]
after: [{is: shop, chart: store, spec: {chart: {spec: {chart: store}}, upgrade: {chartNameChangeStrategy: InPlaceUpdate}}, gives: [claim]}]
---
case: A release is suspended and changed at once
before: [{is: shop, gives: [web, claim]}]
after: [{is: shop, and: [suspended], gives: [{is: web, and: [reselected]}]}]
---
case: What piles up under a suspended release keeps its risks
before: [{is: shop, and: [suspended], gives: [claim, web]}]
after: [{is: shop, and: [suspended], gives: [{is: web, and: [reselected]}]}]
---
case: So does a release that leaves a suspended Kustomization
before: [{is: apps, and: [suspended], gives: [{is: shop, gives: [claim]}]}]
after: [{is: apps, and: [suspended], gives: []}]
---
case: What moves out of a suspended Kustomization is not pruned
before: [{is: apps, and: [suspended], gives: [claim]}, {is: infra, gives: []}]
after: [{is: apps, and: [suspended], gives: []}, {is: infra, gives: [claim]}]
---
case: A release is resumed
before: [{is: shop, and: [suspended], gives: [web]}]
after: [{is: shop, gives: [web]}]
---
case: A Kustomization has its own prune and force
before: [{is: apps, spec: {prune: false, force: true}, gives: [{is: claim, and: [keep]}, job]}, {is: infra, gives: [web, namespace]}]
after: [{is: apps, spec: {prune: false, force: true}, gives: [{is: job, and: [newer]}]}, {is: infra, gives: [{is: web, and: [reselected]}, namespace]}]
---
case: prune is turned off too late
before: [{is: apps, gives: [claim]}]
after: [{is: apps, spec: {prune: false}, gives: []}]
---
case: A removal cascades through a Kustomization and a release
before: [{is: infra, gives: [{is: apps, gives: [{is: shop, gives: [claim]}]}]}]
after: []
---
case: It stops at a parent that is not pruned
before: [{is: apps, gives: [{is: shop, and: [unpruned], gives: [claim]}]}]
after: []
---
case: It stops at Orphan
before: [{is: apps, spec: {deletionPolicy: Orphan}, gives: [{is: shop, gives: [claim]}]}]
after: []
---
case: Delete cascades without prune
before: [{is: apps, spec: {deletionPolicy: Delete, prune: false}, gives: [claim]}]
after: []
---
case: Another path is judged by its objects
before: [{is: apps, spec: {path: one}, gives: [claim]}]
after: [{is: apps, spec: {path: two}, gives: [claim]}]
---
case: A Kustomization is renamed, with a release that has data and one that has none
before: [{is: apps, gives: [{is: shop, gives: [claim]}, {is: store, gives: [web]}]}]
after: [{is: infra, gives: [{is: shop, gives: [claim]}, {is: store, gives: [web]}]}]
---
case: A protected claim moves between Kustomizations, and another is not protected
before: [{is: apps, gives: [claim, {is: claim, and: [unpruned], metadata: {name: safe}}]}, {is: infra, gives: []}]
after: [{is: apps, gives: []}, {is: infra, gives: [claim, {is: claim, and: [unpruned], metadata: {name: safe}}]}]
---
case: A claim moves from a release to a Kustomization
before: [{is: shop, gives: [claim]}, {is: apps, gives: []}]
after: [{is: shop, gives: []}, {is: apps, gives: [claim]}]
---
case: A release may refuse to adopt
before: [{is: shop, spec: {upgrade: {disableTakeOwnership: true}}, gives: []}, {is: apps, gives: [{is: claim, and: [unpruned]}]}]
after: [{is: shop, spec: {upgrade: {disableTakeOwnership: true}}, gives: [claim]}, {is: apps, gives: []}]
---
case: The output takes over from a release
before: [{is: shop, gives: [claim, settings]}]
after: [claim, settings]
---
case: The output takes over from a suspended release
before: [{is: shop, and: [suspended], gives: [claim, settings]}]
after: [claim, settings]
---
case: The output takes over from a release that is only protected
before: [{is: shop, and: [unpruned], gives: [claim]}]
after: [claim]
---
case: A release takes over from the output
before: [claim]
after: [{is: shop, gives: [claim]}]
---
case: A suspended Kustomization holds back its release, but not a Kustomization's files
before: [{is: infra, and: [suspended], gives: [{is: shop, gives: [claim]}, {is: apps, gives: [web]}]}]
after: [{is: infra, and: [suspended], gives: [{is: shop, spec: {values: {a: 1}}, gives: []}, {is: apps, gives: [{is: web, and: [reselected]}]}]}]
---
case: A Kustomization may apply the commit that suspends it
before: [{is: apps, gives: [claim]}]
after: [{is: apps, and: [suspended], gives: []}]
---
case: A custom resource blocks the release that brings its CRD
before: [{is: apps, gives: []}]
after: [{is: apps, gives: [gear, {is: shop, gives: [crd]}]}]
---
case: In another Kustomization it only waits
before: [{is: apps, gives: []}]
after: [{is: apps, gives: [gear]}, {is: infra, gives: [{is: shop, gives: [crd]}]}]
---
case: A Pod cannot come with its account in one Kustomization
before: [{is: apps, gives: []}]
after: [{is: apps, gives: [pod, account]}]
---
case: In a chart it can
before: [{is: shop, gives: []}]
after: [{is: shop, gives: [pod, account]}]
---
case: A node port is not free within one Kustomization
before: [{is: apps, gives: [service]}]
after: [{is: apps, gives: [{is: service, metadata: {name: two}}]}]
---
case: Another Kustomization waits for it
before: [{is: apps, gives: [service]}, {is: infra, gives: []}]
after: [{is: apps, gives: []}, {is: infra, gives: [{is: service, metadata: {name: two}}]}]
---
case: A dependency is mistyped
before: {flux: [{is: apps, and: [after-infra], gives: []}, {is: infra, gives: []}]}
after: {flux: [{is: apps, spec: {dependsOn: [{name: infro}]}, gives: []}, {is: infra, gives: []}]}
---
case: A dependency may come from a parent that is not seen
before: {flux: [{is: shop, gives: []}, infra]}
after: {flux: [{is: shop, spec: {dependsOn: [{name: db}]}, gives: []}, infra]}
---
case: Beside an output, the cluster may have a dependency
before: [{is: apps, gives: []}]
after: [{is: apps, and: [after-infra], gives: []}]
---
case: A dependency that was missing before is no risk
before: {flux: [{is: apps, and: [after-infra], gives: []}]}
after: {flux: [{is: apps, and: [after-infra], spec: {interval: 1m}, gives: []}]}
---
case: Dependencies close a circle
before: {flux: [{is: apps, and: [after-infra], gives: []}, {is: infra, gives: []}]}
after: {flux: [{is: apps, and: [after-infra], gives: []}, {is: infra, spec: {dependsOn: [{name: apps}]}, gives: []}]}
---
case: A dependency is renamed
before: {flux: [{is: apps, and: [after-infra], gives: []}, {is: infra, gives: []}]}
after: {flux: [{is: apps, and: [after-infra], gives: []}, {is: infra, metadata: {name: base}, gives: []}]}
---
case: A required Secret is deleted, and an optional ConfigMap
before:
  flux:
  - password
  - settings
  - {is: shop, and: [with-password], gives: []}
  - {is: store, spec: {valuesFrom: [{kind: ConfigMap, name: settings, optional: true}]}, gives: []}
after:
  flux:
  - {is: shop, and: [with-password], gives: []}
  - {is: store, spec: {valuesFrom: [{kind: ConfigMap, name: settings, optional: true}]}, gives: []}
---
case: A required Secret leaves and is not pruned
before: {flux: [{is: password, and: [unpruned]}, {is: shop, and: [with-password], gives: []}]}
after: {flux: [{is: shop, and: [with-password], gives: []}]}
---
case: An ExternalSecret takes over a required Secret
before: {flux: [password, {is: shop, and: [with-password], gives: []}]}
after: {flux: [external, {is: shop, and: [with-password], gives: []}]}
---
case: A source is deleted
before: {flux: [source, {is: apps, spec: {sourceRef: {kind: GitRepository, name: code}}}]}
after: {flux: [{is: apps, spec: {sourceRef: {kind: GitRepository, name: code}}}]}
---
case: A reference turns away from a Secret that is still here
before: {flux: [password, {is: shop, and: [with-password], gives: []}]}
after: {flux: [password, {is: shop, spec: {valuesFrom: [{kind: Secret, name: pasword}]}, gives: []}]}
---
case: The cluster may have what a new reference names, and does have what another parent needs
before: {flux: [{is: apps, gives: []}, {is: shop, and: [with-password], gives: []}]}
after:
  flux:
  - {is: apps, spec: {postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: password}]}}, gives: []}
  - {is: shop, and: [with-password], gives: []}
---
case: An immutable field gets another placeholder, with and without force
before:
- {is: apps, gives: [{is: claim, spec: {storageClassName: beget-unknown-class-111111}}]}
- {is: infra, spec: {force: true}, gives: [{is: claim, metadata: {name: logs}, spec: {storageClassName: fast}}]}
after:
- {is: apps, gives: [{is: claim, spec: {storageClassName: beget-unknown-class-222222}}]}
- {is: infra, spec: {force: true}, gives: [{is: claim, metadata: {name: logs}, spec: {storageClassName: beget-unknown-class-222222}}]}
---
case: What is known of an immutable field changes too
before: [{is: apps, gives: [{is: claim, spec: {storageClassName: beget-unknown-zone-111111-ssd}}]}]
after: [{is: apps, gives: [{is: claim, spec: {storageClassName: beget-unknown-zone-222222-hdd}}]}]
---
case: The names of a release and of its claim get another placeholder
before: [{is: shop, spec: {releaseName: beget-unknown-app-111111}, gives: [{is: claim, metadata: {name: beget-unknown-app-111111-data}}]}]
after: [{is: shop, spec: {releaseName: beget-unknown-app-222222}, gives: [{is: claim, metadata: {name: beget-unknown-app-222222-data}}]}]
---
case: Unknown values change, of which one shows in the children
before:
  flux:
  - password
  - is: shop
    and: [with-password]
    spec: {values: {host: beget-unknown-host-111111, persistence: {enabled: beget-unknown-persist-111111}}}
    gives: [{is: settings, data: {a: beget-unknown-host-111111}}]
after:
  flux:
  - {is: password, data: {pw: YmVnZXQtdW5rbm93bi1wdy0yMjIyMjI=}}
  - is: shop
    and: [with-password]
    spec: {values: {host: beget-unknown-host-222222, persistence: {enabled: beget-unknown-persist-222222}}}
    gives: [{is: settings, data: {a: beget-unknown-host-222222}}]
---
case: Only one of four namespaces is not known to exist
before: {flux: [settings]}
after:
  flux:
  - settings
  - account
  - {is: account, metadata: {namespace: kube-system}}
  - {is: namespace, metadata: {name: blog}}
  - {is: account, metadata: {namespace: blog}}
  - {is: shop, metadata: {namespace: blogs}, gives: [{is: account, metadata: {namespace: blogs}}]}
