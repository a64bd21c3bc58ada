# Pods that name accounts and classes, which may be missing, and that state what a class would fill in.

groundwork:
- $(classes)
- !one [~, $(account), $(account), $(account)]
- apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: {name: pinned}
  handler: pinned
  scheduling: {nodeSelector: {pool: special}}

# A DaemonSet with a node selector wants no pod.
workload: !one [$(deployment), $(deployment), $(replica-set), $(stateful-set), $(job), $(cron-job)]
pod-spec: !merge [$(plain-pod-spec), !one [~, $(names-account)], !one [~, $(names-priority)], !one [~, $(names-runtime)]]
names-account:
  $(serviceAccountName|serviceAccountName|serviceAccount): $(runner|runner|runner|default|runer)
  automountServiceAccountToken 20%: false
names-priority:
  priorityClassName 85%: $(high|high|low|low|system-cluster-critical|system-node-critical|absent)
  priority 25%: !one [0, 10, 1000, 2000000000]
  preemptionPolicy 25%: $(Never|PreemptLowerPriority)
names-runtime:
  runtimeClassName 90%: $(sandbox|sandbox|sandbox|pinned|pinned|absent)
  overhead 25%: {cpu: $(250m|0.25|300m), memory 85%: $(128Mi|134217728)}
  nodeSelector 35%: {$(pool|pool|zone): $(special|common)}
