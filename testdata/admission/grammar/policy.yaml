# Two policies on one kind of object, with bindings, parameters, variables and match conditions. See cel.yaml.

Target: $(pod|pod|pod|workload|workload|service|claim|config-map)
groundwork: [$(storage-class), $(parameters), !one [~, $(account)]]
resident: $(resident-$(Target))
resident-pod: $(pod)
resident-workload: $(inner-service)
resident-service: $(inner-service)
resident-claim: $(growing-claim)
resident-config-map: $(config-map)
subjects: $(subjects-$(Target))
subjects-pod: 6
subjects-workload: 0
subjects-service: 6
subjects-claim: 6
subjects-config-map: 6
workloads: $(workloads-$(Target))
workloads-pod: 3
workloads-workload: 6
workloads-service: 0
workloads-claim: 1
workloads-config-map: 0
subject: $(subject-$(Target))
subject-pod: $(pod)
subject-service: $(service)
subject-claim: $(claim)
subject-config-map: $(config-map)

labels: {app: $(name), audience: $(a|b), team 75%: $(red|blue), exempt 10%: "true"}
pod-spec: $(varied-pod-spec)
container: $(varied-container)
varied-pod-spec: !merge
- $(plain-pod-spec)
- hostNetwork 15%: !one [true, false]
  automountServiceAccountToken 25%: !one [true, false]
  terminationGracePeriodSeconds 25%: !one [0, 60]
  securityContext 40%: {runAsNonRoot 70%: !one [true, false], runAsUser 50%: !one [0, 1000]}
  tolerations 20%: [{key: $(dedicated|node.kubernetes.io/not-ready), operator: Exists}]
  volumes 35%: [!merge [{name: files}, !one [{}, {emptyDir: {sizeLimit: 1024Mi}}, {configMap: {name: a}}, {hostPath: {path: /a}}]]]
varied-container:
  image: $(image)
  imagePullPolicy 20%: $(Always|Never)
  resources 75%: $(resources)
  ports 40%: [{containerPort: !one [80, 8080, 9090]}]
  env 40%: [{name: MODE, value: $(fast|)}, !one [~, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]]
  securityContext 30%: {privileged 50%: false, readOnlyRootFilesystem 60%: !one [true, false]}

parameters:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: limits, namespace: $(namespace), labels: {role: limits}}
  data: {most: $(1|2|3), team: $(red|blue), size: $(1Gi|2G), registry: $(registry.example.com|docker.io)}
- !one
  - ~
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: more-limits, namespace: $(namespace), labels: {role: limits}}
    data: {most: "2", team 70%: red, size: 4Gi, registry: registry.example.com}

rules: $(policies)
policies:
- !merge [$(policy), $(parameterised-$(ParametersOfA)), {metadata: {name: $(namespace)-a}}]
- !merge [$(binding), $(reference-$(ParametersOfA)), $(for-a)]
- !merge [$(policy), {metadata: {name: $(namespace)-b}}]
- !merge [$(binding), $(for-b)]
for-a:
  metadata: {name: $(namespace)-a}
  spec: {policyName: $(namespace)-a, matchResources: {objectSelector 85%: {matchLabels: {audience: a}}}}
for-b:
  metadata: {name: $(namespace)-b}
  spec:
    policyName: $(namespace)-b
    matchResources: {objectSelector 85%: {matchExpressions: [{key: audience, operator: NotIn, values: [a]}]}}

policy:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  spec:
    failurePolicy 20%: $(Ignore|Ignore|Fail)
    matchConstraints:
      resourceRules: $(rules-$(Target))
      objectSelector 15%: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
      excludeResourceRules 10%: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"], resourceNames: [subject1, resident0]}]
    matchConditions 15%: [{name: only-some, expression: $(fact)}]
    variables:
    - {name: first, expression: $(fact)}
    - {name: second, expression: $(variables.first|!variables.first) $(junction) $(fact)}
    validations:
    - {expression: $(condition), messageExpression 20%: "'no: ' + object.metadata.labels.team"}
    - !one [~, {expression: $(condition), reason 50%: $(Forbidden|Invalid)}]
binding:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  spec:
    validationActions: !one [[Deny], [Deny], [Deny], [Deny], [Deny], [Deny], [Deny], [Deny, Audit], [Deny, Audit], [Warn]]
    matchResources:
      namespaceSelector:
        matchLabels: {$(world|kubernetes.io/metadata.name): $(namespace), stage 5%: prod}

ParametersOfA: $(yes|no)
parameterised-no: ~
reference-no: ~
parameterised-yes:
  spec:
    paramKind: {apiVersion: v1, kind: ConfigMap}
    validations: [{expression: $(parameter-fact) $(junction) $(condition)}]
reference-yes:
  spec:
    paramRef: !merge
    - {parameterNotFoundAction: $(Allow|Deny), namespace 50%: $(namespace)}
    - !one [{name: $(limits|limits|limits|absent)}, {selector: {matchLabels: {role: $(limits|limits|limits|absent)}}}]

operations: !one [[CREATE, UPDATE], [CREATE, UPDATE], [CREATE, UPDATE], ["*"], ["*"], [CREATE], [CREATE], [CREATE, DELETE], [UPDATE]]
core-rule: {apiGroups: [""], apiVersions: [$(v1|*)], operations: $(operations), scope 20%: $(Namespaced|*)}
rules-pod: [!merge [$(core-rule), {resources: [pods]}]]
rules-service: [!merge [$(core-rule), {resources: [services]}]]
rules-claim: [!merge [$(core-rule), {resources: [persistentvolumeclaims]}]]
rules-config-map: [!merge [$(core-rule), {resources: [configmaps]}]]
# A controller that cannot update its ReplicaSet leaves no event, and so there would be no verdict.
rules-workload:
- {apiGroups: [apps], apiVersions: [v1], operations: $(operations), resources: [!one [~, deployments, deployments], statefulsets, daemonsets]}
- !one [~, {apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [replicasets]}]
- {apiGroups: [batch], apiVersions: [v1], operations: $(operations), resources: [jobs]}
