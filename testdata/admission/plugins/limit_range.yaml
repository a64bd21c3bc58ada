- name: defaults fill only what is absent
  world:
    - {kind: LimitRange, spec: {limits: [{type: Container, default: {cpu: 1, memory: 1Gi}, defaultRequest: {cpu: 100m}}]}}
  show: ['spec.containers[0].resources', metadata.annotations]
  object: {kind: Pod, spec: {initContainers: [{name: wait, image: a}], containers: [{name: app, image: a, resources: {limits: {memory: 2Gi}}}]}}
  expected:
    - 'spec.containers[0].resources = {"limits":{"cpu":"1","memory":"2Gi"},"requests":{"cpu":"100m","memory":"2Gi"}}'
    - 'metadata.annotations = {"kubernetes.io/limit-ranger":"LimitRanger plugin set: cpu request for container app; cpu limit for container app; cpu, memory request for init container wait; cpu, memory limit for init container wait"}'

- name: ranges that disagree refuse nothing
  world:
    - {kind: LimitRange, spec: {limits: [{type: Container, default: {cpu: 1}}]}}
    - {kind: LimitRange, metadata: {name: b}, spec: {limits: [{type: Container, default: {cpu: 3}}]}}
  show: ['spec.containers[0].resources']
  object: {kind: Pod, spec: {containers: [{name: app, image: a, resources: {requests: {cpu: 2}}}]}}
  expected:
    - 'spec.containers[0].resources = {"limits":{"cpu":"unknown"},"requests":{"cpu":"2"}}'

- name: a request above the default limit
  world:
    - {kind: LimitRange, spec: {limits: [{type: Container, default: {cpu: 500m}}]}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a, resources: {requests: {cpu: 700m}}}]}}
  expected:
    - 'spec.containers[0].resources.requests.cpu: LimitRange a gives container `app` a limit of 500m for cpu, which is below its request of 700m (give the container its own request and limit for cpu)'
    - 'by LimitRange/a/a spec.limits[0].default.cpu'

- name: a default request of a device needs a limit
  world:
    - {kind: LimitRange, spec: {limits: [{type: Container, defaultRequest: {example.com/gpu: 1}}]}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a}]}}
  expected:
    - 'spec.containers[0]: LimitRange a gives container `app` a request of 1 for example.com/gpu, which needs an equal limit (give the container its own request and limit for example.com/gpu)'
    - 'by LimitRange/a/a spec.limits[0].defaultRequest["example.com/gpu"]'

- name: default huge pages need memory
  world:
    - {kind: LimitRange, spec: {limits: [{type: Container, default: {hugepages-2Mi: 2Mi}}]}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a}]}}
  expected:
    - 'spec.containers[0]: LimitRange a gives container `app` a limit of 2Mi for hugepages-2Mi, which needs cpu or memory beside it (give the container its own request and limit for hugepages-2Mi)'
    - 'by LimitRange/a/a spec.limits[0].default.hugepages-2Mi'

- name: a default above the pod's own request
  world:
    - {kind: LimitRange, spec: {limits: [{type: Container, defaultRequest: {cpu: 2}}]}}
  object: {kind: Pod, spec: {resources: {requests: {cpu: 1}}, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.resources.requests.cpu: LimitRange a gives container `app` a request of 2 for cpu, so that the containers need 2, but the pod''s own request is 1 (give the container its own request and limit for cpu)'
    - 'by LimitRange/a/a spec.limits[0].defaultRequest.cpu'

- name: below min and above max
  world:
    - {kind: LimitRange, spec: {limits: [{type: Container, min: {cpu: 100m}, max: {memory: 1Gi}}]}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a, resources: {requests: {cpu: 50m}, limits: {memory: 1.5Gi}}}]}}
  expected:
    - 'spec.containers[0].resources.requests.cpu: container `app` has a request of 50m for cpu, but LimitRange a needs at least 100m (raise the request, or lower the range''s `min`)'
    - 'by LimitRange/a/a spec.limits[0].min.cpu'
    - 'spec.containers[0].resources.limits.memory: container `app` has a limit of 1536Mi for memory, but LimitRange a needs at most 1Gi (lower the limit, or raise the range''s `max`)'
    - 'by LimitRange/a/a spec.limits[0].max.memory'

- name: exactly at the bounds
  world:
    - {kind: LimitRange, spec: {limits: [{type: Container, min: {cpu: 250m}, max: {cpu: 1}, maxLimitRequestRatio: {cpu: 4}}]}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a, resources: {requests: {cpu: 250m}, limits: {cpu: 1}}}]}}
  expected: []

- name: a default limit breaks the ratio
  world:
    - {kind: LimitRange, spec: {limits: [{type: Container, default: {cpu: 1}, maxLimitRequestRatio: {cpu: 5}}]}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a, resources: {requests: {cpu: 50m}}}]}}
  expected:
    - 'spec.containers[0].resources.limits.cpu: container `app` has a limit of 1 and a request of 50m for cpu, but LimitRange a needs a limit of at most 5 times the request (raise the request, or set a lower limit)'
    - 'by LimitRange/a/a spec.limits[0].maxLimitRequestRatio.cpu'

- name: a sidecar adds to the pod's sum
  world:
    - {kind: LimitRange, spec: {limits: [{type: Pod, max: {cpu: 2, memory: 1Gi}}]}}
  object: {kind: Pod, spec: {initContainers: [{name: s, image: a, restartPolicy: Always, resources: {limits: {cpu: 1}}}], containers: [{name: app, image: a, resources: {limits: {cpu: 1500m}}}]}}
  expected:
    - 'spec: the pod as a whole has a limit of 2500m for cpu, but LimitRange a needs at most 2 (lower the limit, or raise the range''s `max`)'
    - 'by LimitRange/a/a spec.limits[0].max.cpu'
    - 'spec: the pod as a whole has no memory limit, but LimitRange a needs at most 1Gi (set `resources.limits.memory`)'
    - 'by LimitRange/a/a spec.limits[0].max.memory'

- name: a pod is not checked again
  world:
    - {kind: LimitRange, spec: {limits: [{type: Pod, max: {cpu: 2}}]}}
  old: {kind: Pod, spec: {containers: [{name: app, image: a}]}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a}]}}
  expected: []

- name: a claim is checked again
  world:
    - {kind: LimitRange, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1Gi}}]}}
  old: {kind: PersistentVolumeClaim, spec: {resources: {requests: {storage: 2Gi}}}}
  object: {kind: PersistentVolumeClaim, spec: {resources: {requests: {storage: 2Gi}}}}
  expected:
    - 'spec.resources.requests.storage: the claim has a request of 2Gi for storage, but LimitRange a needs at most 1Gi (lower the request, or raise the range''s `max`)'
    - 'by LimitRange/a/a spec.limits[0].max.storage'
