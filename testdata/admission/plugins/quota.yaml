- name: an init container runs beside the sidecars before it
  world:
    - {kind: ResourceQuota, spec: {hard: {cpu: 9, pods: 9, count/pods: 9, services: 9}}}
  object: {kind: Pod, spec: {initContainers: [{name: s, image: a, restartPolicy: Always, resources: {requests: {cpu: 500m}}}, {name: i, image: a, resources: {requests: {cpu: 2}}}], containers: [{name: app, image: a, resources: {requests: {cpu: 1}}}]}}
  expected:
    - 'takes 1 of count/pods'
    - 'takes 2500m of cpu'
    - 'takes 1 of pods'

- name: overhead adds to requests and limits
  world:
    - {kind: ResourceQuota, spec: {hard: {requests.memory: 9, limits.memory: 9}}}
    - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a, overhead: {podFixed: {memory: 64Mi}}}
  object: {kind: Pod, spec: {runtimeClassName: a, containers: [{name: app, image: a, resources: {limits: {memory: 1Gi}}}]}}
  expected:
    - 'takes 1088Mi of limits.memory'
    - 'takes 1088Mi of requests.memory'

- name: devices and huge pages count as requests
  world:
    - {kind: ResourceQuota, spec: {hard: {requests.example.com/gpu: 9, limits.example.com/gpu: 9, hugepages-2Mi: 9, limits.ephemeral-storage: 9}}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a, resources: {limits: {cpu: 1, example.com/gpu: 2, hugepages-2Mi: 4Mi, ephemeral-storage: 1Gi}}}]}}
  expected:
    - 'takes 4Mi of hugepages-2Mi'
    - 'takes 1Gi of limits.ephemeral-storage'
    - 'takes 2 of requests.example.com/gpu'

- name: containers must specify cpu and memory
  world:
    - {kind: ResourceQuota, spec: {hard: {limits.cpu: 9, memory: 9, ephemeral-storage: 9}}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a}]}}
  expected:
    - 'spec.containers[0]: ResourceQuota a needs every container to specify limits.cpu, requests.memory, which `app` does not (set that in `resources`, or give the namespace a LimitRange with defaults)'
    - 'by ResourceQuota/a/a spec.hard["limits.cpu"]'

- name: a pod's own resources stand for its containers'
  world:
    - {kind: ResourceQuota, spec: {hard: {cpu: 9, limits.memory: 9}}}
  object: {kind: Pod, spec: {resources: {requests: {cpu: 2}}, containers: [{name: app, image: a}]}}
  expected:
    - 'takes 2 of cpu'

- name: but not before 1.34
  world:
    - {kind: ResourceQuota, spec: {hard: {cpu: 9}}}
  minor: 33
  object: {kind: Pod, spec: {resources: {requests: {cpu: 2}}, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.containers[0]: ResourceQuota a needs every container to specify requests.cpu, which `app` does not (set that in `resources`, or give the namespace a LimitRange with defaults)'
    - 'by ResourceQuota/a/a spec.hard.cpu'

- name: a scope leaves a pod out
  world:
    - {kind: ResourceQuota, spec: {scopes: [Terminating], hard: {cpu: 9}}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a}]}}
  expected: []

- name: all scopes match
  world:
    - {kind: ResourceQuota, spec: {scopes: [BestEffort, Terminating], scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [b]}]}, hard: {pods: 9}}}
  object: {kind: Pod, spec: {activeDeadlineSeconds: 5, containers: [{name: app, image: a}]}}
  expected:
    - 'takes 1 of pods'

- name: empty resources make a pod best effort
  world:
    - {kind: ResourceQuota, spec: {scopes: [BestEffort], hard: {pods: 9}}}
  minor: 36
  object: {kind: Pod, spec: {resources: {}, containers: [{name: app, image: a, resources: {requests: {cpu: 1}}}]}}
  expected:
    - 'takes 1 of pods'

- name: but not from 1.37
  world:
    - {kind: ResourceQuota, spec: {scopes: [BestEffort], hard: {pods: 9}}}
  minor: 37
  object: {kind: Pod, spec: {resources: {}, containers: [{name: app, image: a, resources: {requests: {cpu: 1}}}]}}
  expected: []

- name: affinity across namespaces
  world:
    - {kind: ResourceQuota, spec: {scopes: [CrossNamespacePodAffinity], hard: {pods: 9}}}
  object: {kind: Pod, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a, namespaceSelector: {}}]}}, containers: [{name: app, image: a}]}}
  expected:
    - 'takes 1 of pods'

- name: a load balancer takes node ports
  world:
    - {kind: ResourceQuota, spec: {hard: {services: 9, services.loadbalancers: 9, services.nodeports: 9}}}
  object: {kind: Service, spec: {type: LoadBalancer, ports: [{name: a, port: 1}, {name: b, port: 2}]}}
  expected:
    - 'takes 1 of services'
    - 'takes 1 of services.loadbalancers'
    - 'takes 2 of services.nodeports'

- name: or only those that it chooses
  world:
    - {kind: ResourceQuota, spec: {hard: {services: 9, services.loadbalancers: 9, services.nodeports: 9}}}
  object: {kind: Service, spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{name: a, port: 1, nodePort: 30001}, {name: b, port: 2}]}}
  expected:
    - 'takes 1 of services'
    - 'takes 1 of services.loadbalancers'
    - 'takes 1 of services.nodeports'

- name: an annotation names the class of a claim
  world:
    - {kind: ResourceQuota, spec: {hard: {requests.storage: 9, a.storageclass.storage.k8s.io/requests.storage: 9}}}
  object: {kind: PersistentVolumeClaim, metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}, spec: {resources: {requests: {storage: 1Gi}}}}
  expected:
    - 'takes 1Gi of a.storageclass.storage.k8s.io/requests.storage'
    - 'takes 1Gi of requests.storage'

- name: an unknown class is not charged
  world:
    - {kind: ResourceQuota, spec: {hard: {requests.storage: 9, a.storageclass.storage.k8s.io/requests.storage: 9}}}
  object: {kind: PersistentVolumeClaim, spec: {resources: {requests: {storage: 1Gi}}}}
  expected:
    - 'takes 1Gi of requests.storage'

- name: the largest alternative of a request for devices
  world:
    - {kind: ResourceQuota, spec: {hard: {gpu.deviceclass.resource.k8s.io/devices: 9}}}
  object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, spec: {devices: {requests: [{name: a, exactly: {deviceClassName: gpu}}, {name: b, firstAvailable: [{name: a, deviceClassName: gpu, count: 2}, {name: b, deviceClassName: gpu, allocationMode: All}]}]}}}
  expected:
    - 'takes 33 of gpu.deviceclass.resource.k8s.io/devices'

- name: any kind is counted
  world:
    - {kind: ResourceQuota, spec: {hard: {count/widgets.example.com: 9, count/widgets: 9}}}
  object: {apiVersion: example.com/v1, kind: Widget}
  expected:
    - 'takes 1 of count/widgets.example.com'

- name: both names count a Secret
  world:
    - {kind: ResourceQuota, spec: {hard: {secrets: 9, count/secrets: 9, configmaps: 9}}}
  object: {kind: Secret}
  expected:
    - 'takes 1 of count/secrets'
    - 'takes 1 of secrets'
