# Quotas on compute, storage and counts, with and without scopes, in namespaces that already hold something.

groundwork: [$(storage-class), $(classes), !one [~, $(default-resources)]]
default-resources:
  apiVersion: v1
  kind: LimitRange
  metadata: {name: defaults, namespace: $(namespace)}
  spec: {limits: [{type: Container, default: {cpu: 500m, memory: 512Mi}, defaultRequest 70%: {cpu: 100m, memory: 128Mi}}]}
residents: 3
resident: !one [$(pod), $(growing-claim), $(inner-service), $(config-map), $(older-$(Older)), $(older-$(Older))]
# A ReplicaSet that is older than a quota on their number would stop only a later rollout, which is not tried.
Older: $(deployments|deployments|pods)
older-deployments: $(small-deployment)
older-pods: $(pod)
replica-sets-beside-deployments: "9"
replica-sets-beside-pods: $(0|0|1)
small-deployment: !merge [$(deployment), {spec: {replicas: !one [1, 2]}}]

rules: $(quotas)
quotas:
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: budget, namespace: $(namespace)}
  spec: {hard: !merge [{count/pods: $(6|8|20)}, !one [~, $(compute), $(compute), $(compute)], $(storage), $(counts)]}
- !one
  - ~
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: scoped, namespace: $(namespace)}
    spec: $(scoped)
compute:
  $(requests.cpu|cpu) 65%: $(750m|1|1500m|2|4)
  $(requests.memory|memory) 55%: $(1Gi|1536Mi|2G|4Gi)
  limits.cpu 25%: $(3|5|10)
  limits.memory 30%: $(3Gi|5G|10Gi)
  $(requests.ephemeral-storage|limits.ephemeral-storage|ephemeral-storage) 25%: $(500Mi|1Gi)
  requests.example.com/gpu 30%: $(0|1|2)
  pods 30%: $(2|3|5)
storage:
  requests.storage 45%: $(2Gi|5G|6Gi|10Gi)
  persistentvolumeclaims 25%: $(0|1|2)
  fast.storageclass.storage.k8s.io/requests.storage 25%: $(1Gi|5Gi)
  $(fast|slow).storageclass.storage.k8s.io/persistentvolumeclaims 20%: $(0|1)
counts:
  $(services|count/services) 25%: $(0|1|2)
  services.nodeports 35%: $(0|1|2)
  services.loadbalancers 25%: $(0|1)
  $(configmaps|count/configmaps) 40%: $(1|2|3)
  $(secrets|count/secrets) 30%: $(0|1)
  count/deployments.apps 15%: $(0|1|2)
  count/replicasets.apps 30%: $(replica-sets-beside-$(Older))
  count/$(statefulsets.apps|daemonsets.apps|jobs.batch|cronjobs.batch) 30%: $(0|1)
scoped: !one
- {scopes: [BestEffort], hard: {pods: $(0|1)}}
- {scopes: [$(NotBestEffort|Terminating|NotTerminating)], hard: $(scoped-amounts)}
- {scopes: [NotBestEffort, $(Terminating|NotTerminating)], hard: $(scoped-amounts)}
- {scopeSelector: {matchExpressions: [$(scope-expression)]}, hard: $(scoped-amounts)}
- {scopeSelector: {matchExpressions: [$(scope-expression)]}, hard: $(scoped-amounts)}
scope-expression: !one
- {scopeName: PriorityClass, operator: $(In|NotIn), values: [$(high|low)]}
- {scopeName: PriorityClass, operator: $(Exists|DoesNotExist)}
- {scopeName: $(CrossNamespacePodAffinity|Terminating), operator: Exists}
scoped-amounts: {pods: $(0|1|2|4), requests.cpu 40%: $(500m|1|2), limits.memory 20%: $(1Gi|4Gi)}

subject: !one [$(pod), $(pod), $(pod), $(pod), $(claim), $(claim), $(service), $(service), $(config-map), $(secret)]
container: !one [$(sized-container), $(sized-container), $(sized-container), $(sized-container), {image: $(image)}]
pod-spec: !merge [$(plain-pod-spec), $(pod-resources), $(scoping)]
scoping:
  priorityClassName 35%: $(high|low)
  runtimeClassName 15%: sandbox
  affinity 15%:
    $(podAffinity|podAntiAffinity):
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: zone, labelSelector: {}, namespaces 40%: [other], namespaceSelector 40%: {}}
