# The rules from which `cargo test --test conformance admission` draws its worlds. A family's file replaces some.
#
#   $(rule)       what that rule gives; alone in a string, it may be of any type
#   $(a|b)        one of the words
#   !one [...]    one of the items
#   !merge [...]  the items, merged
#   key 30%:      a field that is there 30 times in 100
#
# A null field or item is left out, and a list in a list is spliced. A rule with a capital is drawn once for each
# world. The test sets `namespace` and `name`, and asks for the rules of this first block.

bare-namespace:
  apiVersion: v1
  kind: Namespace
  metadata: {name: $(namespace), labels: {world: $(namespace), stage: $(prod|dev)}}
groundwork: []
residents: 1
subjects: 6
workloads: 2
resident: $(pod)
namespace-labels: ~
rules: []
subject: $(pod)
workload: !one [$(deployment), $(deployment), $(replica-set), $(stateful-set), $(daemon-set), $(job), $(cron-job)]
rollout: {spec: {replicas: 1, template: {metadata: {labels: {revision: "2"}}}}}
update-of-Pod: {metadata: $(touch)}
update-of-ConfigMap: {metadata: $(touch), data: {mode 50%: $(fast|slow|Safe)}}
update-of-Service: {metadata: $(touch), spec: {type 70%: $(NodePort|LoadBalancer)}}
update-of-PersistentVolumeClaim: {metadata: $(touch), spec 80%: {resources: {requests: {storage: $(3Gi|5G|5Gi|12Gi)}}}}
update-of-Deployment: {metadata: $(touch), spec: {replicas: !one [3, 4, 6]}}

touch: {annotations: {touched: "yes"}, labels 50%: {team: $(red|blue|green)}}
metadata: {name: $(name), namespace: $(namespace), labels: $(labels)}
labels: {app: $(name)}

pod:
  apiVersion: v1
  kind: Pod
  metadata: !merge [$(metadata), {annotations: $(pod-annotations)}]
  spec: !merge [$(pod-spec), $(deadline)]
pod-annotations: ~
deadline: {activeDeadlineSeconds 25%: 600}
pod-spec: $(plain-pod-spec)
plain-pod-spec: {containers: $(containers), initContainers 30%: $(init-containers)}
containers:
- !merge [$(container), {name: main}]
- !one [~, ~, !merge [$(container), {name: helper}]]
init-containers:
- !merge [$(container), {name: first, restartPolicy 40%: Always}]
- !one [~, !merge [$(container), {name: second, restartPolicy 30%: Always}]]
container: {image: $(image)}
image: $(registry.example.com|registry.example.com|docker.io)/$(shop|team/api)$(:1.4.2|:2.0.0|:latest|)

template:
  metadata: {labels: !merge [$(labels), {revision: "1"}], annotations: $(pod-annotations)}
  spec: $(pod-spec)
replicated: {replicas 85%: $(replicas), selector: {matchLabels: {app: $(name)}}, template: $(template)}
replicas: !one [0, 1, 1, 2, 2, 3, 4]
deployment: {apiVersion: apps/v1, kind: Deployment, metadata: $(metadata), spec: $(replicated)}
replica-set: {apiVersion: apps/v1, kind: ReplicaSet, metadata: $(metadata), spec: $(replicated)}
stateful-set:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: $(metadata)
  spec: !merge
  - $(replicated)
  - {podManagementPolicy: Parallel, volumeClaimTemplates 50%: [{metadata: {name: store}, spec: $(claim-spec)}]}
daemon-set:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata: $(metadata)
  spec: {selector: {matchLabels: {app: $(name)}}, template: $(template)}
job: {apiVersion: batch/v1, kind: Job, metadata: $(metadata), spec: $(job-spec)}
job-spec:
  parallelism 50%: !one [1, 2, 3]
  completions 40%: !one [1, 2, 5]
  activeDeadlineSeconds 20%: 300
  suspend 5%: true
  template: !merge [$(template), {spec: $(deadline)}, {spec: {restartPolicy: $(Never|OnFailure)}}]
cron-job:
  apiVersion: batch/v1
  kind: CronJob
  metadata: $(metadata)
  spec: {schedule: "15 3 * * *", jobTemplate: {metadata 50%: {labels: $(labels)}, spec: $(job-spec)}}

claim: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: $(metadata), spec: $(claim-spec)}
claim-spec:
  accessModes: [$(ReadWriteOnce|ReadWriteMany)]
  storageClassName 70%: $(fast|fast|slow)
  resources: {requests: {storage: $(500Mi|1Gi|1024Mi|2G|5G|5Gi|8Gi|0.5Gi)}}
# It is small and its class can expand, so that every update is one that only admission can refuse.
growing-claim: !merge [$(claim), {spec: {storageClassName: fast, resources: {requests: {storage: $(1Gi|2Gi)}}}}]
storage-class:
  apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: fast}
  provisioner: disk.example.com
  allowVolumeExpansion: true

service:
  apiVersion: v1
  kind: Service
  metadata: $(metadata)
  spec: !merge
  - $(service-spec)
  - !one [~, ~, {type: NodePort}, {type: LoadBalancer, allocateLoadBalancerNodePorts 30%: false}, {clusterIP: None}]
inner-service: {apiVersion: v1, kind: Service, metadata: $(metadata), spec: $(service-spec)}
service-spec:
  selector: {app: $(name)}
  sessionAffinity 20%: ClientIP
  ports:
  - {name: http, port: !one [80, 8080], targetPort 50%: !one [8080, http]}
  - !one [~, {name: dns, port: 53, protocol 50%: UDP}]

config-map:
  apiVersion: v1
  kind: ConfigMap
  metadata: $(metadata)
  data:
    mode: $(fast|slow|Safe)
    size 80%: $(1|12|250m|1Gi|1.5|many)
    url 80%: $(https://example.com/a?b=1|http://example.com:8080|https://[::1]/x%20y|/relative|nowhere)
    address 80%: $(10.1.2.3|192.168.0.1|127.0.0.1|2001:db8::1|010.1.1.1|8.8.8.8)
    version 80%: $(1.2.3|2.0.0-rc.1|v1.2|0.9.10)
    list 80%: "$(a,b,c|c,a|a,a| b |)"
secret: {apiVersion: v1, kind: Secret, metadata: $(metadata), type 50%: Opaque}

# Each request is at most each limit, so that only a LimitRange's defaults can put them in conflict.
resources:
  requests 80%: {cpu 85%: $(small-cpu), memory 85%: $(small-memory), ephemeral-storage 10%: $(100Mi|1Gi)}
  limits 65%: {cpu 80%: $(large-cpu), memory 85%: $(large-memory), ephemeral-storage 10%: $(1Gi|2G), example.com/gpu 8%: $(1|2)}
small-cpu: !one [$(50m|100m|0.1|250m|0.5|500m), 0.25, "0"]
large-cpu: !one [$(500m|1|1000m|1500m|2), 1]
small-memory: $(64Mi|128Mi|128M|0.25Gi|256Mi|500M|512Mi)
large-memory: $(512Mi|1G|1Gi|1024Mi|1.5Gi|2Gi)
sized-container: {image: $(image), resources 92%: $(resources)}
pod-resources: {resources 6%: {requests 70%: {cpu 80%: "2", memory 80%: 2Gi}, limits 70%: {cpu 80%: "4", memory: 4Gi}}}

classes:
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 10, preemptionPolicy: Never}
- apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: {name: sandbox}
  handler: sandbox
  overhead: {podFixed: {cpu: 250m, memory: 128Mi}}
account: {apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: $(namespace)}, automountServiceAccountToken 30%: false}
