# The first document has samples, and the second has cases. All are model-written. A case has:
#
#   of, with    A sample, and a patch of it. That is Git's object. In a patch, a number as a key names a list's item.
#   git         A patch of Git's side alone.
#   applied     A patch of what is applied alone.
#   by          flux (the default), argo, helm, metacontroller, or arguments for kubectl.
#   earlier     `by` and `with` for an applier that had the object first.
#   then        Shell commands, with the functions of record.py. `$IT` is the object.
#
# `autoscaled`, `parent`, `template` and `withoutCrd` are what beget is told besides the two objects.
deployment:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: default}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        hostNetwork: false
        containers:
        - {name: web, image: "web:1", env: [{name: MODE, value: live}], resources: {limits: {cpu: 0.5}}}
statefulSet:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db, namespace: default}
  spec:
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec:
        containers:
        - {name: db, image: db, env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}
    volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}
job:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: once, namespace: default}
  spec: {template: {metadata: {labels: {app: once}}, spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: web, namespace: default}
  spec: {tolerations: [{key: gpu, operator: Exists}], containers: [{name: web, image: "web:1"}]}
service: {apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {ports: [{port: 80}]}}
configMap: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {mode: live}}
secret: {apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: default}, stringData: {password: hunter2}}
namespace: {apiVersion: v1, kind: Namespace, metadata: {name: team}}
claim:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, namespace: default}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
definition:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: notes.example.com}
  spec:
    group: example.com
    names: {kind: Note, plural: notes}
    scope: Cluster
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            text: {type: string, nullable: false, description: "", default: ""}
            more: {type: object, required: [], properties: {}}
role:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: reader}
  rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: readers, namespace: default}
  roleRef: {kind: ClusterRole, name: view}
  subjects: [{kind: Group, name: team}]
networkPolicy:
  apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: web, namespace: default}
  spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}
autoscaler:
  apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: web, namespace: default}
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5}
webhook:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: guard}
  webhooks:
  - name: guard.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: guard, namespace: default}}
route:
  apiVersion: example.com/v1
  kind: Route
  metadata: {name: web, namespace: default}
  spec: {backends: [{name: a}], ports: [{port: 80}], zones: [a, b]}
---
# What the server makes of an object
- {case: a Deployment as Flux applied it, of: deployment, then: [await .status.observedGeneration]}
- {case: a StatefulSet as Argo CD applied it, of: statefulSet, by: argo}
- {case: a Job that kubectl created, of: job, by: create}
- {case: a Job as Flux applied it, of: job}
- {case: a LoadBalancer with its addresses and ports, of: service, with: {spec: {type: LoadBalancer}}}
- {case: a bound claim of the default class, of: claim, then: [await .spec.volumeName]}
- {case: a Namespace, of: namespace, by: apply --server-side}
- {case: defaults inside an atomic list, of: networkPolicy}
- {case: a subject's default group, of: binding}
- {case: an autoscaler's default metric, of: autoscaler, by: create}
- {case: a Pod after admission, of: pod}
- {case: a field whose feature is off, of: statefulSet, with: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}}}
- case: base64 in several lines
  of: secret
  with: {stringData: null, data: {password: "aHVu\ndGVyMg==\n"}}
- case: aggregated rules
  of: role
  with: {rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: all}}]}}
  then: ["await .rules[0]"]
- case: a token's Secret
  of: secret
  with:
    metadata: {annotations: {kubernetes.io/service-account.name: default}}
    type: kubernetes.io/service-account-token
    stringData: null
  then: [await .data.token]

# Git's fields
- {case: another image, of: deployment, then: [kubectl set image $IT web=web:2]}
- {case: a variable removed by hand, of: deployment, then: [kubectl set env $IT MODE-]}
- {case: a field that Git has and was never applied, of: configMap, git: {data: {new: x}}}
- case: a field of Git's that a controller has changed
  of: route
  with: {spec: {region: us}}
  then: [status operator, "patch operator '{spec: {region: eu}}'"]
- case: a port changed inside an atomic list
  of: networkPolicy
  then: ["edit '{spec: {ingress: [{ports: [{port: 81}]}]}}'"]
- case: a limit and a label removed by hand
  of: deployment
  with: {metadata: {labels: {tier: web}}, spec: {minReadySeconds: 5}}
  then:
  - kubectl label $IT tier-
  - "json k9s '[{op: remove, path: /spec/minReadySeconds}, {op: remove, path: /spec/template/spec/containers/0/resources}]'"
- case: a value inside JSON
  of: configMap
  with: {data: {policy: '{"allow": false}'}}
  then: ["edit '{data: {policy: \"{\\\"allow\\\": true}\"}}'"]

# Replicas
- {case: scaled by hand, of: deployment, with: {spec: {replicas: 2}}, then: [kubectl scale $IT --replicas=5]}
- {case: scaled by hand where Git has no replicas, of: deployment, then: [kubectl scale $IT --replicas=5]}
- case: scaled under an autoscaler
  of: deployment
  with: {spec: {replicas: 2}}
  autoscaled: true
  then: [kubectl scale $IT --replicas=5]
- case: scaled to nothing under an autoscaler
  of: deployment
  with: {spec: {replicas: 2}}
  autoscaled: true
  then: [kubectl scale $IT --replicas=0]

# What Git lacks
- case: a container of an unknown manager
  of: deployment
  then: ["strategic injector '{spec: {template: {spec: {containers: [{name: spy, image: spy}]}}}}'"]
- case: a container whose manager's entry was removed
  of: deployment
  then: ["strategic old '{spec: {template: {spec: {containers: [{name: spy, image: spy}]}}}}'", disown old]
- case: a field that admission added to a template
  of: deployment
  then: ["patch webhook '{spec: {template: {spec: {nodeSelector: {pool: a}}}}}'", disown webhook]
- case: a variable and a label and an annotation by hand
  of: deployment
  then: [kubectl set env $IT DEBUG=1, kubectl label $IT owner=me, kubectl annotate $IT note=mine]
- case: a changed default, a dropped false, and a pause
  of: deployment
  then:
  - "strategic k9s '{spec: {template: {spec: {hostNetwork: true, containers: [{name: web, imagePullPolicy: Never}]}}}}'"
  - kubectl rollout pause $IT
- case: a second variable of the same name
  of: deployment
  then: ["json kubectl-edit '[{op: add, path: /spec/template/spec/containers/0/env/-, value: {name: MODE, value: test}}]'"]
- {case: a restart, of: deployment, then: [kubectl rollout restart $IT]}
- {case: a key by hand, of: configMap, then: ["edit '{data: {debug: yes please}}'"]}
- case: a key by hand that Flux is told to merge
  of: configMap
  with: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: merge}}}
  then: ["edit '{data: {debug: yes please}}'"]
- {case: a key by hand under Argo CD, of: configMap, by: argo, then: ["edit '{data: {debug: yes please}}'"]}
- {case: a key that has left Git, of: configMap, applied: {data: {old: x}}}
- {case: a variable that has left Git under Argo CD, of: deployment, by: argo,
   applied: {spec: {template: {spec: {containers: {0: {env: {1: {name: OLD, value: x}}}}}}}}}
- case: a rule by hand
  of: role
  then: ["json kubectl-edit '[{op: add, path: /rules/0, value: {apiGroups: [\"\"], resources: [secrets], verbs: [get]}}]'"]
- {case: a subject by hand, of: binding, then: [kubectl set subject $IT --user=mallory]}
- {case: a Service made a NodePort, of: service, then: ["edit '{spec: {type: NodePort}}'"]}
- case: a node port chosen by hand
  of: service
  with: {spec: {type: NodePort}}
  then: ["strategic kubectl-patch '{spec: {ports: [{port: 80, nodePort: 30080}]}}'"]
- {case: a Service that is headless in the cluster alone, of: service, applied: {spec: {clusterIP: None}}}
- case: an owner by hand
  of: configMap
  then: ["edit '{metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: web, uid: \"1\"}]}}'"]
- case: a finalizer by hand beside a controller's
  of: configMap
  then: ["patch manager '{metadata: {finalizers: [a.io/a]}}'", "edit '{metadata: {finalizers: [a.io/a, b.io/b]}}'"]
- case: an edit in another version of the API
  of: autoscaler
  then:
  - kubectl get hpa.v1.autoscaling/web -o yaml | sed '/targetCPU/s/80/10/' | kubectl replace -f -
- case: an object without managedFields
  of: deployment
  with: {metadata: {name: bare}}
  then: [await .status.conditions, kubectl set env $IT DEBUG=1, kubectl rollout restart $IT, sleep 1, disown all]

# Controllers
- case: the fields of the manager that writes the status
  of: route
  then: [status provider, "patch provider '{metadata: {annotations: {a.io/id: x}}, spec: {region: eu}}'"]
- {case: the same fields from another manager, of: route, then: ["patch provider '{spec: {region: eu}}'"]}
- {case: suspended by the manager that writes the status, of: route, then: [status ui, "patch ui '{spec: {suspend: true}}'"]}
- case: a spec that its controller has rewritten
  of: route
  with: {spec: {timeout: 1h, tls: false, backends: [{name: a, mirror: false}], values: {count: 3, size: 0.5}}}
  then:
  - status operator
  - "patch operator '{spec: {timeout: 1h0m0s, tls: null, backends: [{name: a}], values: {count: \"3\", size: 500m}}}'"
- case: an item that the controller has added
  of: route
  then: [status operator, "patch operator '{spec: {backends: [{name: a}, {name: canary}]}}'"]
- case: a subject that a controller has added
  of: binding
  then: ["json crossplane '[{op: add, path: /subjects/-, value: {kind: User, name: eve}}]'"]
- case: rules that a controller has given an empty role
  of: role
  with: {rules: null}
  then: ["patch k3s '{rules: [{apiGroups: [apps], resources: [deployments], verbs: [patch]}]}'"]
- case: a person's toleration in a list that a controller has written since
  of: deployment
  with: {metadata: {name: tolerant}, spec: {template: {spec: {tolerations: [{key: a, operator: Exists}]}}}}
  then:
  - "json kubectl-edit '[{op: add, path: /spec/template/spec/tolerations/-, value: {key: b, operator: Exists}}]'"
  - "json kueue '[{op: add, path: /spec/template/spec/tolerations/-, value: {key: c, operator: Exists}}]'"
- case: the same rewriting by hand
  of: route
  with: {spec: {tls: false, version: "1.10"}}
  then: ["edit '{spec: {tls: null, version: \"1.1\"}}'"]
- case: an injected CA bundle
  of: webhook
  with: {webhooks: {0: {clientConfig: {caBundle: Cg==}}}}
  then: ["strategic certgen '{webhooks: [{name: guard.example.com, clientConfig: {caBundle: Y2E=}}]}'"]
- case: a CA bundle by hand
  of: webhook
  then: ["strategic kubectl-edit '{webhooks: [{name: guard.example.com, clientConfig: {caBundle: Y2E=}}]}'"]
- case: an annotation that quotes a part of a Secret's value
  of: secret
  with: {stringData: {url: "postgres://app:hunter2-hunter2@db"}}
  then: [kubectl annotate $IT password=hunter2-hunter2]
- case: an empty Secret that a controller has filled
  of: secret
  with: {stringData: null}
  then: ["patch rotator '{stringData: {tls.key: hunter3}}'"]
- case: a platform's annotations, and a request to reconcile
  of: configMap
  then:
  - "patch agent '{metadata: {annotations: {field.cattle.io/projectId: p, openshift.io/sa.scc.mcs: s}}}'"
  - kubectl annotate $IT reconcile.fluxcd.io/requestedAt=now

# Pods
- case: a Pod's sidecar, volume and variable that nobody holds
  of: pod
  applied:
    spec:
      containers: {0: {env: [{name: AWS_ROLE_ARN, value: x}]}, 1: {name: proxy, image: proxy}}
      volumes: [{name: certificates, emptyDir: {}}]
  then: [disown all]
- {case: a Pod's container that has left Git, of: pod, applied: {spec: {containers: {1: {name: old, image: old}}}}}
- {case: a Pod's container from an unknown applier, of: pod, by: create,
   applied: {spec: {containers: {1: {name: b, image: b}}}}}
- {case: a Pod's image and deadline by hand, of: pod,
   then: [kubectl set image $IT web=web:2, "edit '{spec: {activeDeadlineSeconds: 5}}'"]}

# Custom resources
- {case: a CRD's defaults, of: route}
- {case: a CRD's defaults under a client that holds them, of: route, by: create}
- {case: a CRD's default changed by hand, of: route, then: ["edit '{spec: {tier: gold}}'"]}
- {case: a field that has left an atomic list in Git, of: route, applied: {spec: {backends: {0: {mirror: true}}}}}
- {case: a set in another order and with one more item, of: route, then: ["edit '{spec: {zones: [c, b, a]}}'"]}
- {case: a field that the server prunes, of: route, by: argo, with: {spec: {colour: red}}}
- {case: defaults without the CRD, of: route, withoutCrd: true}
- {case: defaults without the CRD under Argo CD, of: route, by: argo, withoutCrd: true}
- {case: defaults without the CRD under kubectl, of: route, by: apply --server-side, withoutCrd: true}
- {case: a pruned field without the CRD, of: route, by: argo, with: {spec: {colour: red}}, withoutCrd: true}
- case: a field removed by hand without the CRD
  of: route
  by: argo
  with: {spec: {region: eu}}
  withoutCrd: true
  then: ["edit '{spec: {region: null}}'"]
- {case: a field that has left Git without the CRD, of: route, applied: {spec: {region: eu}}, withoutCrd: true}
- case: edits by hand without the CRD
  of: route
  withoutCrd: true
  then: ["edit '{spec: {suspend: true, backends: [{name: b}, {name: a}], ports: [{port: 80}, {port: 81}]}}'"]

# Secrets, and what beget does not know
- {case: a Secret's value changed and one added, of: secret, then: ["edit '{stringData: {password: hunter3, b: hunter4}}'"]}
- {case: a Secret's key removed by hand, of: secret, with: {stringData: {b: hunter1}}, then: ["edit '{data: {b: null}}'"]}
- {case: a Secret's key that has left Git, of: secret, applied: {stringData: {old: hunter1}}}
- case: annotations that hold a Secret's values
  of: secret
  by: apply
  then: ["edit '{stringData: {password: hunter3}}'", kubectl annotate $IT was=hunter2]
- case: an encrypted Secret that lacks a key
  of: secret
  git: {stringData: {password: "ENC[AES256_GCM,data:a]", new: "ENC[AES256_GCM,data:b]"}, sops: {mac: "ENC[c]"}}
- case: placeholders that fit, and one that does not
  of: configMap
  with: {data: {url: "db://hunter2@a", other: "db://hunter2@c", key-x: a}}
  git:
    data:
      url: db://beget-unknown-password-0a0a0a@a
      other: db://beget-unknown-password-0a0a0a@b
      key-x: null
      key-beget-unknown-name-0a0a0a: a
- {case: a placeholder for a number, of: deployment, git: {spec: {replicas: beget-unknown-replicas-0a0a0a}}}

# What the applier was told to leave
- case: IfNotPresent
  of: configMap
  with: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}}
  then: ["edit '{data: {mode: test}}'"]
- case: IfNotPresent means nothing to Argo CD
  of: configMap
  by: argo
  with: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}}
  then: ["edit '{data: {mode: test}}'"]
- case: reconciling disabled by hand
  of: configMap
  then: [kubectl annotate $IT kustomize.toolkit.fluxcd.io/reconcile=disabled, "edit '{data: {mode: test}}'"]
- case: a Kustomization's ignore rules
  of: configMap
  parent:
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: all, namespace: flux-system}
    spec: {ignore: [{paths: [/data/mode], target: {kind: Config.*}}, {paths: [/data/b], target: {kind: Secret}}]}
  then: ["edit '{data: {mode: test, b: x}}'"]
- case: Argo CD's ignoreDifferences
  of: deployment
  by: argo
  template: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: "{folder}", namespace: argocd}
    spec:
      source: {path: "{path}"}
      ignoreDifferences:
      - {group: apps, kind: Deployment, namespace: "{folder}", jsonPointers: [/spec/replicas]}
      - {group: "*", kind: "*", managedFieldsManagers: [tuner]}
      - {group: apps, kind: Deployment, jqPathExpressions: ['.spec.template.spec.containers[]? | select(.name == "spy")']}
      - {kind: Deployment, jsonPointers: [/spec/paused]}
  then:
  - kubectl scale $IT --replicas=5
  - "patch tuner '{spec: {minReadySeconds: 5}}'"
  - "strategic kubectl-edit '{spec: {paused: true, template: {spec: {containers: [{name: spy, image: spy}]}}}}'"
- case: a template's commonMetadata
  of: configMap
  applied: {metadata: {labels: {team: default, fleet: old}}}
  template: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: "{folder}", namespace: flux-system}
    spec: {path: "{path}", commonMetadata: {labels: {team: "{folder}", fleet: new}}}
- case: Argo CD's tracking by label
  of: configMap
  by: apply --field-manager=argocd-controller
  with: {metadata: {labels: {app.kubernetes.io/instance: chart}}}
  applied: {metadata: {labels: {app.kubernetes.io/instance: application}}}

# Previewed children, and after a takeover
- case: a chart's object, edited
  of: configMap
  by: helm
  parent: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: default}}
  then: ["edit '{data: {mode: test}}'"]
- case: Metacontroller's child
  of: deployment
  by: metacontroller
  parent: &queue {apiVersion: example.com/v1, kind: Queue, metadata: {name: orders, namespace: default}}
- {case: Metacontroller's child without the CRD, of: route, by: metacontroller, parent: *queue, withoutCrd: true}
- case: a variable that the hook gives and beget does not
  of: deployment
  by: metacontroller
  parent: *queue
  applied: {spec: {template: {spec: {containers: {0: {env: {1: {name: DEBUG, value: "1"}}}}}}}}
- {case: taken over from Metacontroller, of: secret, earlier: {by: metacontroller, with: {stringData: {old: hunter1}}}}
- {case: taken over from kubectl, of: configMap, earlier: {by: create}}
- {case: taken over from Helm, of: deployment, earlier: {by: create --field-manager=helm}}

# What the server drops from a schema, what it refuses, and what it does not record.
- {case: empty keywords in a CRD's schema, of: definition}
- case: an empty default removed from a CRD's schema
  of: definition
  then: ["json kubectl-edit '[{op: remove, path: /spec/versions/0/schema/openAPIV3Schema/properties/text/default}]'"]
- {case: made immutable by hand, of: configMap, then: ["edit '{immutable: true, data: {mode: test}, metadata: {labels: {a: b}}}'"]}
- {case: made immutable by a manager whose fields stay, of: configMap, then: ["patch alice '{immutable: true}'", "edit '{metadata: {labels: {a: b}}}'"]}
- case: made immutable under force
  of: configMap
  with: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/force: enabled}}}
  then: ["patch alice '{immutable: true, data: {mode: test}}'"]
- case: variables moved by hand
  of: deployment
  with: {spec: {template: {spec: {containers: {0: {env: {1: {name: COPY, value: $(MODE)}}}}}}}}
  then: ["json kubectl-edit '[{op: move, from: /spec/template/spec/containers/0/env/1, path: /spec/template/spec/containers/0/env/0}]'"]
