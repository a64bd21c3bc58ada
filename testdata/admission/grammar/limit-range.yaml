# Bounds and defaults for containers, pods and claims. One LimitRange has the defaults, as the server takes several in
# no fixed order.

groundwork: [$(storage-class), $(limit-ranges)]
limit-ranges:
- apiVersion: v1
  kind: LimitRange
  metadata: {name: containers, namespace: $(namespace)}
  spec: {limits: [$(container-limits), !one [~, $(claim-limits)]]}
- !one
  - ~
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: pods, namespace: $(namespace)}
    spec: {limits: [$(pod-limits), !one [~, $(claim-limits)]]}
container-limits:
  type: Container
  min 45%: {cpu 60%: $(50m|100m), memory 60%: $(64Mi|128M)}
  defaultRequest 50%: {cpu 80%: $(100m|0.25), memory 80%: $(128Mi|256Mi)}
  default 55%: {cpu 80%: $(250m|500m|1), memory 80%: $(256Mi|512Mi|1Gi), ephemeral-storage 10%: 500Mi}
  max 60%: {cpu 80%: $(1|1|1500m), memory 80%: $(1Gi|1Gi|1500M)}
  maxLimitRequestRatio 20%: {$(cpu|memory): $(4|8|8200m|7500m)}
pod-limits:
  type: Pod
  min 30%: {$(cpu|memory): 100m}
  max 75%: {cpu 60%: $(2|3|4), memory 60%: $(2Gi|3G|4Gi)}
  maxLimitRequestRatio 15%: {$(cpu|memory): $(4|10)}
claim-limits: !merge
- {type: PersistentVolumeClaim}
- !one [{min: {storage: $(1G|1Gi)}}, {max: {storage: $(5G|5Gi)}}, {min: {storage: 512Mi}, max: {storage: 4Gi}}]

resident: !one [$(pod), $(growing-claim)]
subject: !one [$(pod), $(pod), $(pod), $(pod), $(claim)]
pod-spec: !merge [$(plain-pod-spec), $(pod-resources)]
container: $(sized-container)
