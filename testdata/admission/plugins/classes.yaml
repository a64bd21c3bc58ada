- name: what every pod gets
  world:
    - {kind: Namespace}
  show: [spec.serviceAccountName, spec.priority, spec.preemptionPolicy, spec.tolerations, spec.volumes, 'spec.containers[0].volumeMounts', spec.imagePullSecrets]
  object: {kind: Pod, spec: {containers: [{name: app, image: a}]}}
  expected:
    - 'spec.serviceAccountName = "default"'
    - 'spec.priority = 0'
    - 'spec.preemptionPolicy = "PreemptLowerPriority"'
    - 'spec.tolerations = [{"effect":"NoExecute","key":"node.kubernetes.io/not-ready","operator":"Exists","tolerationSeconds":300},{"effect":"NoExecute","key":"node.kubernetes.io/unreachable","operator":"Exists","tolerationSeconds":300}]'
    - 'spec.volumes = [{"name":"kube-api-access-xxxxx","projected":{"defaultMode":420,"sources":[{"serviceAccountToken":{"expirationSeconds":3607,"path":"token"}},{"configMap":{"items":[{"key":"ca.crt","path":"ca.crt"}],"name":"kube-root-ca.crt"}},{"downwardAPI":{"items":[{"fieldRef":{"apiVersion":"v1","fieldPath":"metadata.namespace"},"path":"namespace"}]}}]}}]'
    - 'spec.containers[0].volumeMounts = [{"mountPath":"/var/run/secrets/kubernetes.io/serviceaccount","name":"kube-api-access-xxxxx","readOnly":true}]'
    - 'spec.imagePullSecrets = null'

- name: an account withholds its token and gives its Secrets
  world:
    - {kind: ServiceAccount, automountServiceAccountToken: false, imagePullSecrets: [{name: s}]}
  show: [spec.volumes, spec.imagePullSecrets]
  object: {kind: Pod, spec: {serviceAccountName: a, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.volumes = null'
    - 'spec.imagePullSecrets = [{"name":"s"}]'

- name: a misspelt account
  world:
    - {kind: ServiceAccount, metadata: {name: reader}}
  show: [spec.volumes, spec.imagePullSecrets]
  object: {kind: Pod, spec: {serviceAccount: readers, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.serviceAccountName: ServiceAccount `readers` is not in the repository, and the pod is refused without it (did you mean `reader`?)'
    - 'missing ServiceAccount/a/readers'
    - 'spec.volumes = ["unknown"]'
    - 'spec.imagePullSecrets = "unknown"'

- name: an account in another's namespace
  object: {kind: Pod, spec: {serviceAccountName: b, containers: [{name: app, image: a}]}}
  expected: []

- name: an account that lists its Secrets
  world:
    - {kind: ServiceAccount, metadata: {annotations: {kubernetes.io/enforce-mountable-secrets: 'true'}}, secrets: [{name: s}]}
  object: {kind: Pod, spec: {serviceAccountName: a, containers: [{name: app, image: a, envFrom: [{secretRef: {name: s}}, {secretRef: {name: t}}]}]}}
  expected:
    - 'spec.containers[0].envFrom[1].secretRef.name: ServiceAccount a allows only the Secrets that it lists, and `t` is not in its `secrets` (list it there, or remove the annotation `kubernetes.io/enforce-mountable-secrets`)'
    - 'by ServiceAccount/a/a secrets'

- name: the default priority
  world:
    - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 5, globalDefault: true}
  show: [spec.priorityClassName, spec.priority]
  object: {kind: Pod, spec: {priority: 5, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.priorityClassName = "a"'
    - 'spec.priority = 5'

- name: a system class
  show: [spec.priority]
  object: {kind: Pod, spec: {priorityClassName: system-node-critical, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.priority = 2000001000'

- name: a priority without a class
  object: {kind: Pod, spec: {priority: 1000, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.priority: priority is 1000, but a pod without a class has 0 (remove it, and choose a class with `priorityClassName`)'

- name: a policy that is not the class's
  world:
    - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 5}
  object: {kind: Pod, spec: {priorityClassName: a, preemptionPolicy: Never, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.preemptionPolicy: preemptionPolicy is "Never", but PriorityClass a gives "PreemptLowerPriority" (remove it, and choose a class with `priorityClassName`)'
    - 'by PriorityClass.scheduling.k8s.io/a preemptionPolicy'

- name: missing classes leave no conflict
  object: {kind: Pod, spec: {priorityClassName: high, priority: 3, runtimeClassName: gvisor, overhead: {cpu: 1}, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.priorityClassName: PriorityClass `high` is not in the repository, and the pod is refused without it (add it, unless the cluster has it from somewhere else)'
    - 'missing PriorityClass.scheduling.k8s.io/high'
    - 'spec.runtimeClassName: RuntimeClass `gvisor` is not in the repository, and the pod is refused without it (add it, unless the cluster has it from somewhere else)'
    - 'missing RuntimeClass.node.k8s.io/gvisor'

- name: a runtime class places the pod
  world:
    - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a, scheduling: {nodeSelector: {a: b}, tolerations: [{operator: Exists}]}}
  show: [spec.nodeSelector, spec.tolerations]
  object: {kind: Pod, spec: {runtimeClassName: a, nodeSelector: {c: d}, tolerations: [{key: e, operator: Exists}], containers: [{name: app, image: a}]}}
  expected:
    - 'spec.nodeSelector = {"a":"b","c":"d"}'
    - 'spec.tolerations = [{"operator":"Exists"}]'

- name: conflicts with a runtime class
  world:
    - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a, overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {a: b}}}
  object: {kind: Pod, spec: {runtimeClassName: a, nodeSelector: {a: c}, overhead: {cpu: 2}, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.overhead: overhead is {"cpu":"2"}, but RuntimeClass a gives {"cpu":"1"} (remove it, as the server takes it from the class)'
    - 'by RuntimeClass.node.k8s.io/a overhead.podFixed'
    - 'spec.nodeSelector.a: the pod selects nodes whose a is "c", but RuntimeClass a needs "b" (remove the label, or choose another class)'
    - 'by RuntimeClass.node.k8s.io/a scheduling.nodeSelector.a'

- name: overhead without a class
  object: {kind: Pod, spec: {overhead: {cpu: 1}, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.overhead: overhead is set, but the pod has no RuntimeClass to give it (remove it, as the server takes it from the class)'

- name: the default storage class
  world:
    - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}, provisioner: a}
  show: [spec.storageClassName, metadata.finalizers]
  object: {kind: PersistentVolumeClaim, spec: {resources: {requests: {storage: 1Gi}}}}
  expected:
    - 'spec.storageClassName = "a"'
    - 'metadata.finalizers = ["kubernetes.io/pvc-protection"]'

- name: an empty storage class stays
  world:
    - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}, provisioner: a}
  show: [spec.storageClassName]
  object: {kind: PersistentVolumeClaim, spec: {storageClassName: '', resources: {requests: {storage: 1Gi}}}}
  expected:
    - 'spec.storageClassName = ""'

- name: the default ingress class
  world:
    - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}}}
  show: [spec.ingressClassName]
  object: {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
  expected:
    - 'spec.ingressClassName = "a"'

- name: ingress classes without a default
  world:
    - {apiVersion: networking.k8s.io/v1, kind: IngressClass}
  show: [spec.ingressClassName]
  object: {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
  expected:
    - 'spec.ingressClassName = null'

- name: no ingress class in the repository
  show: [spec.ingressClassName]
  object: {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
  expected:
    - 'spec.ingressClassName = null'
