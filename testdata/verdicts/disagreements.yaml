# Where beget is known to disagree with a recorded verdict. A test fails on any other disagreement, and on any entry
# here that no longer holds. Take entries away; do not add them to make a test pass.
cases.jsonl:
  wrongly-refused: []
  missed: []
  other-field:
  - why: The server blames the `job-name` label, which it makes from the name. Only the name is in the manifest.
    blames: metadata.name
    cases: [job-name-64-chars]
  - why: The server blames the missing limit, and beget the request that needs it.
    blames: spec.containers[0].resources.requests["example.com/gpu"]
    cases: [pod-gpu-request-without-limit]
  - why: Two containers share a name. The server blames the init container, and beget the other.
    blames: spec.containers[0].name
    cases: [pod-init-container-shares-name]
  - why: The selector and the labels do not match. The server blames the labels, and beget the selector.
    blames: spec.selector
    cases: [deployment-selector-misses-template, statefulset-selector-has-extra-label]
  - why: A fault of beget's. It blames the type, though the key is there and it is its value that is not JSON.
    blames: type
    cases: [secret-docker-config-not-json]
  - why: The server blames the address that it has kept, and beget the new type that conflicts with it.
    blames: spec.type
    cases: [service-headless-to-load-balancer]
  - why: The server blames the `rollingUpdate` that it has filled in, which is not in the manifest.
    blames: spec.updateStrategy.type
    cases: [statefulset-default-strategy-to-on-delete]

custom-resources.jsonl:
  wrongly-refused: []
  missed:
  - why: A warning. The object has the storage version's default only if it was written since that became the storage version.
    cases: [Pin v1 -> v2, Nut v2 -> v1]
  other-field: []

definitions.jsonl:
  wrongly-refused: []
  missed:
  - why: The rule fails on a missing field, which beget cannot tell from a rule that it cannot evaluate.
    cases:
    - "schema: type: object, default: {}, properties: {a: {type: integer, default: 1}}, x-validations: [{rule: self.a > 0}]"
  - why: beget does not follow the types of optional values.
    cases:
    - 'schema: type: string, x-validations: [{rule: "oldSelf == self", optionalOldSelf: true}]'
  other-field: []

edges.jsonl:
  wrongly-refused:
  - why: The server takes these updates once, dropping a field, and would refuse the next apply of the same manifest.
    cases:
    - "Service spec: {type: NodePort, ports: [{port: 80, nodePort: 30001}]} -> spec: {ports: [{port: 80, nodePort: 30001}]}"
    - "Service spec: {type: NodePort, externalTrafficPolicy: Local} -> spec: {externalTrafficPolicy: Local}"
  missed:
  - why: Only the cluster knows the address that the Service has.
    cases:
    - "Service  -> spec: {clusterIP: 10.96.1.9}"
  - why: An empty value takes the place of none, which beget counts as no change.
    cases:
    - "Job  -> spec: {template: {spec: {containers: [{name: a, image: a:1, securityContext: {}}]}}}"
    - "Job  -> spec: {podFailurePolicy: {rules: []}}"
    - "ConfigMap immutable: true, data: {a: b} -> immutable: true, data: {a: b}, binaryData: {}"
    - "StorageClass  -> parameters: {}"
  - why: The field has no effect beside a name.
    cases:
    - 'ConfigMap metadata: {generateName: "A_"}'
  other-field:
  - why: The server blames the `rollingUpdate` that it has filled in, which is not in the manifest.
    blames: spec.strategy.type
    cases:
    - "Deployment  -> spec: {strategy: {type: Recreate}}"
    - "Deployment spec: {strategy: {type: RollingUpdate}} -> spec: {strategy: {type: Recreate}}"
    - "Deployment spec: {strategy: {}} -> spec: {strategy: {type: Recreate}}"
  - why: The server blames the `rollingUpdate` that it has filled in, which is not in the manifest.
    blames: spec.updateStrategy.type
    cases:
    - "StatefulSet spec: {updateStrategy: {}} -> spec: {updateStrategy: {type: OnDelete}}"
  - why: Two fields conflict. The server blames `maxSurge`, and beget the mapping that holds both.
    blames: spec.updateStrategy.rollingUpdate
    cases:
    - "DaemonSet  -> spec: {updateStrategy: {rollingUpdate: {maxSurge: 1}}}"
  - why: Two sources conflict. The server blames the new one, and beget the volume that holds both.
    blames: spec.template.spec.volumes[0]
    cases:
    - "Deployment spec: {template: {spec: {volumes: [{name: v}]}}} -> spec: {template: {spec: {volumes: [{name: v, configMap: {name: a}}]}}}"
  - why: The server blames the address that it has kept, and beget the new type that conflicts with it.
    blames: spec.type
    cases:
    - "Service spec: {clusterIP: None} -> spec: {type: NodePort}"
  - why: The families and their policy conflict. The server blames the policy, and beget the families.
    blames: spec.ipFamilies
    cases:
    - "Service spec: {ipFamilies: [IPv4, IPv6], ipFamilyPolicy: SingleStack}"
  - why: The server blames the missing annotation, and beget the type that needs it.
    blames: type
    cases:
    - "Secret type: kubernetes.io/service-account-token"
  - why: A fault of beget's. It calls all annotations immutable, though only the storage class's is.
    blames: metadata.annotations
    cases:
    - "PersistentVolumeClaim  -> metadata: {annotations: {volume.beta.kubernetes.io/storage-class: standard}}"

kinds.jsonl:
  wrongly-refused: []
  missed: []
  other-field:
  - why: Two fields conflict. The server blames `insecureSkipTLSVerify`, and beget the other.
    blames: spec.caBundle
    cases: [api-service-bundle-and-no-verification]
  - why: The server checks the overhead as a container's limits, and blames a field that is not in the manifest.
    blames: overhead.podFixed.cpu
    cases: [runtime-class-negative-overhead]
  - why: The selector and the labels do not match. The server blames the labels, and beget the selector.
    blames: spec.selector
    cases: [controller-selector-misses]
  - why: The server misspells the field as `attachedRequired`.
    blames: spec.attachRequired
    cases: [driver-stops-attaching]
