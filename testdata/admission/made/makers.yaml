# Each object is a case, named by its kind and name. ../stored/record.py writes what its controller creates.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {own: label}, annotations: {own: note}}
spec: {replicas: 2, minReadySeconds: 5, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: paused}
spec: {paused: true, selector: {matchLabels: {app: paused}}, template: {metadata: {labels: {app: paused}}, spec: {containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: a-name-that-is-so-long-that-the-server-must-cut-it-for-its-suffix}
spec:
  replicas: 3
  selector: {matchLabels: {app: set}}
  template:
    metadata: {name: ignored, labels: {app: set}, annotations: {a: b}, finalizers: [example.com/keep]}
    spec: {containers: [{name: app, image: "a:1", resources: {limits: {cpu: 1}}}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: none}
spec: {replicas: 0, selector: {matchLabels: {app: none}}, template: {metadata: {labels: {app: none}}, spec: {containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: older}
spec: {template: {metadata: {labels: {app: older}}, spec: {containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}, {operator: Exists}]
      containers: [{name: app, image: "a:1"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  ordinals: {start: 5}
  podManagementPolicy: Parallel
  serviceName: peers
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: app, image: "a:1"}], volumes: [{name: tmp}, {name: data}]}
  volumeClaimTemplates:
  - metadata: {name: data, labels: {own: label}, annotations: {own: note}}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: few-completions}
spec: {parallelism: 5, completions: 2, template: {spec: {restartPolicy: Never, containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec: {completions: 3, completionMode: Indexed, backoffLimitPerIndex: 1, template: {spec: {restartPolicy: Never, containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended}
spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: queued}
spec: {managedBy: example.com/queue, template: {spec: {restartPolicy: Never, containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: often}
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  jobTemplate: {metadata: {labels: {own: label}}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "a:1"}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: scratch}
spec:
  containers: [{name: app, image: "a:1"}]
  volumes:
  - {name: tmp}
  - name: work
    ephemeral: {volumeClaimTemplate: {metadata: {labels: {own: label}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: settings}
spec:
  entrypoint: all
  arguments: {parameters: [{name: tag, value: "2"}]}
  serviceAccountName: default
  securityContext: {runAsNonRoot: true}
  nodeSelector: {from: workflow}
  imagePullSecrets: [{name: pull}]
  podMetadata: {labels: {from: workflow, team: a}}
  podSpecPatch: '{"containers": [{"name": "wait", "resources": {"requests": {"cpu": "10m"}}}]}'
  volumes: [{name: used, emptyDir: {}}, {name: unused, hostPath: {path: /}}]
  volumeClaimTemplates: [{metadata: {name: work}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  templateDefaults: {activeDeadlineSeconds: 600, container: {image: "", imagePullPolicy: Never}}
  templates:
  - name: all
    nodeSelector: {from: caller}
    dag: {tasks: [{name: a, template: first}, {name: b, template: second}, {name: c, template: third}]}
  - name: first
    metadata: {labels: {from: template}}
    securityContext: {runAsUser: 1}
    podSpecPatch: "containers: [{name: main, resources: {limits: {cpu: {{workflow.parameters.tag}} }}}]"
    container:
      image: "a:{{workflow.parameters.tag}}"
      command: [run]
      volumeMounts: [{name: used, mountPath: /used}, {name: work, mountPath: /work}]
    initContainers: [{name: before, image: "a:1", command: [run], mirrorVolumeMounts: true}]
    sidecars: [{name: side, image: "a:1", command: [run]}]
  - name: second
    nodeSelector: {from: template}
    script: {image: "a:1", command: [sh], source: "true"}
  - name: third
    volumes: [{name: own, emptyDir: {}}]
    containerSet:
      volumeMounts: [{name: own, mountPath: /own}]
      containers: [{name: one, image: "a:1", command: [run]}, {name: two, image: "a:1", command: [run], dependencies: [one]}]
  - name: unreached
    container: {image: "a:1", command: [run]}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: suspended}
spec: {suspend: true, entrypoint: only, templates: [{name: only, container: {image: "a:1", command: [run]}}]}
