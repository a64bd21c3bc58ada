# Model-written cases for src/admission/policy/tests.rs, which says what a case may leave out.
# `server` is what kube-apiserver made of each. A case without it needs an applier, a webhook or the like.

# Rules
- name: a false expression
  validations: [{expression: "object.data.size == 'small'"}]
  object: {data: {size: large}}
  server: refused
  findings: |
    refused at data.size: the policy `p` with the binding `b` denies it: `object.data.size == 'small'` is false
      by p:spec.validations[0].expression b:spec
- name: a true expression
  validations: [{expression: "object.data.size == 'small'"}]
  object: {data: {size: small}}
  server: applies
- name: every subresource takes in the resource
  rule: {resources: [configmaps/*]}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec
- name: one subresource does not
  rule: {resources: [configmaps/status, "*/scale"]}
  server: applies
- name: all resources and subresources
  rule: {resources: ["*/*"], resourceNames: [subject]}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec
- name: another group
  rule: {apiGroups: [apps]}
  server: applies
- name: another name
  rule: {resourceNames: [other]}
  server: applies
- name: a rule for updates skips a create
  rule: {operations: [UPDATE, DELETE]}
  server: applies
- name: a rule for updates sees an apply that changes nothing
  rule: {operations: [UPDATE]}
  before: {}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec
- name: a rule for creates skips an update
  rule: {operations: [CREATE]}
  before: {}
  server: applies
- name: the cluster's scope skips a namespaced object
  rule: {scope: Cluster}
  server: applies
- name: a Namespace has the cluster's scope
  rule: {resources: [namespaces], scope: Cluster}
  object: &namespace {kind: Namespace, metadata: {namespace: null, labels: {tier: gold}}}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec
- name: a binding excludes a name
  binding:
    matchResources:
      excludeResourceRules:
        - {apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"], resourceNames: [subject]}
  server: applies
- name: a binding cannot widen its policy
  rule: {resources: [secrets]}
  binding:
    matchResources:
      resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
  server: applies
- name: a binding is exempt
  rule: &admission {apiGroups: [admissionregistration.k8s.io], resources: ["*"]}
  object:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {namespace: null}
    spec: {policyName: other, validationActions: [Deny]}
  server: applies
- name: a webhook's configuration is not exempt
  rule: *admission
  object: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {namespace: null}}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec

# Versions
- name: an exact match skips another version
  rule: &autoscalers {apiGroups: [autoscaling], apiVersions: [v1], resources: [horizontalpodautoscalers]}
  policy: {matchConstraints: {matchPolicy: Exact}}
  object: &autoscaler
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
  server: applies
- name: a field that every version has
  rule: *autoscalers
  validations: [{expression: object.spec.maxReplicas < 5}]
  object: *autoscaler
  server: refused
  findings: |
    refused at spec.maxReplicas: the policy `p` with the binding `b` denies it: `object.spec.maxReplicas < 5` is false
      by p:spec.validations[0].expression b:spec
- name: a field that a conversion makes
  rule: *autoscalers
  validations: [{expression: has(object.spec.targetCPUUtilizationPercentage)}]
  object: *autoscaler
  server: applies
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as it reads an object after conversion to `v1`
- name: a CRD without a conversion
  rule: {apiGroups: [example.com], apiVersions: [v1], resources: [widgets]}
  validations:
    - expression: object.spec.size < 5
      messageExpression: "[string(object.apiVersion), request.kind.version, request.requestKind.version].join(' ')"
  object: {apiVersion: example.com/v2, kind: Widget, spec: {size: 9}}
  server: refused
  findings: |
    refused at spec.size: the policy `p` with the binding `b` denies it: example.com/v1 v1 v2
      by p:spec.validations[0].expression b:spec
- name: a version that is not served
  rule: {apiGroups: [example.com], apiVersions: [v3], resources: [widgets]}
  object: {apiVersion: example.com/v2, kind: Widget}
  server: applies

# Selectors
- name: a namespace selector that matches
  binding: &gold {matchResources: {namespaceSelector: {matchLabels: {tier: gold}}}}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec t:metadata.labels
- name: a namespace selector that does not
  binding: &silver {matchResources: {namespaceSelector: {matchLabels: {tier: silver}}}}
  server: applies
- name: a Namespace is selected by its new labels
  rule: {resources: [namespaces]}
  binding: *gold
  before: {kind: Namespace, metadata: {namespace: null, labels: {tier: silver}}}
  object: *namespace
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec
- name: a Namespace is not selected by its old labels
  rule: {resources: [namespaces]}
  binding: *silver
  before: {kind: Namespace, metadata: {namespace: null, labels: {tier: silver}}}
  object: *namespace
  server: applies
- name: a namespace selector takes every cluster-scoped object
  rule: &roles {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles]}
  binding: *silver
  object: &role {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {namespace: null}}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec
- name: a namespace outside Git has its name as a label
  binding: {matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}}}
  object: &outside {metadata: {namespace: default}}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec
- name: its other labels are not known
  binding: *gold
  object: *outside
  server: applies
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as it depends on a Namespace that is not in the repository
- name: which does not matter if the object passes
  validations: [{expression: "true"}]
  binding: *gold
  object: *outside
  server: applies
- name: an object selector matches the old object
  binding: &marked {matchResources: {objectSelector: {matchExpressions: [{key: mark, operator: Exists}]}}}
  before: {metadata: {labels: {mark: "1"}}}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec
- name: an object selector matches neither
  binding: *marked
  before: {}
  server: applies

# Conditions and errors
- name: a false condition outweighs an error
  policy:
    matchConditions: [&broken {name: broken, expression: "object.data.x == ''"}, {name: never, expression: "false"}]
  server: applies
- name: an error in a condition
  policy: {matchConditions: [*broken]}
  validations: [{expression: "true"}]
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: `object.data.x == ''` ends in an error: no such key: data
      by p:spec.matchConditions[0].expression b:spec
- name: an ignored error in a condition
  policy: {matchConditions: [*broken], failurePolicy: Ignore}
  server: applies
- name: an error in a condition only warns
  policy: {matchConditions: [*broken], auditAnnotations: [{key: k, valueExpression: "'v'"}]}
  binding: &warn {validationActions: [Warn, Audit]}
  server: applies
- name: a condition has no Namespace
  policy: {matchConditions: [{name: none, expression: namespaceObject == null}]}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: never
      by p:spec.validations[0].expression b:spec
- name: a condition on the user
  policy: {matchConditions: [&user {name: user, expression: "request.userInfo.username != 'root'"}]}
  server: refused
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as beget cannot evaluate a match condition: it reads a value that only the cluster knows
- name: a condition on the user, and an object that passes
  policy: {matchConditions: [*user]}
  validations: [{expression: "true"}]
  server: applies
- name: an error in a validation
  validations: [{expression: "object.data.size == 'small'"}]
  object: {data: {colour: red}}
  server: refused
  findings: |
    refused at data: the policy `p` with the binding `b` denies it: `object.data.size == 'small'` ends in an error: no such key: size
      by p:spec.validations[0].expression b:spec
- name: an ignored error leaves the other validations
  policy: {failurePolicy: Ignore}
  validations: [{expression: "object.data.size == 'small'"}, {expression: "false", message: the second}]
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: the second
      by p:spec.validations[1].expression b:spec
- name: a warning
  binding: *warn
  server: applies
- name: an error in an audit annotation refuses even with a warning
  policy: {auditAnnotations: [&audit {key: size, valueExpression: string(object.data.size)}]}
  binding: *warn
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: `string(object.data.size)` ends in an error: no such key: data
      by p:spec.auditAnnotations[0].valueExpression b:spec
- name: an ignored error in an audit annotation
  policy: {auditAnnotations: [*audit], failurePolicy: Ignore}
  validations: [{expression: "true"}]
  server: applies
- name: a null audit annotation
  policy: {auditAnnotations: [{key: size, valueExpression: "null"}]}
  validations: [{expression: "true"}]
  server: applies
- name: a variable that is not used cannot fail
  policy: {variables: [{name: broken, expression: object.data.x}]}
  validations: [{expression: "true"}]
  server: applies
- name: an authorizer
  policy: {variables: [{name: may, expression: "authorizer.group('').resource('pods').check('get').allowed()"}]}
  validations: [{expression: variables.may}]
  server: applies
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as beget cannot evaluate it: it asks the authorizer
- name: a policy that is not valid
  validations: [{expression: "false"}, {expression: "1 +"}]
  findings: |
    note: `spec.validations[1].expression` of the policy `p` is not checked, as the server would refuse the policy for it: syntax error: it ends too early

# Messages
- name: a message from variables
  policy: {variables: [{name: data, expression: object.data}, {name: size, expression: variables.data.size}]}
  validations: [{expression: "variables.size == 'small'", messageExpression: "'not ' + variables.size"}]
  object: {data: {size: large}}
  server: refused
  findings: |
    refused at data.size: the policy `p` with the binding `b` denies it: not large
      by p:spec.validations[0].expression b:spec
- name: a message expression that fails
  validations: [{expression: "false", messageExpression: string(object.data.x), message: plain}]
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: plain
      by p:spec.validations[0].expression b:spec
- name: a message expression of two lines
  validations: [{expression: "false", messageExpression: "'a\\nb'", message: plain}]
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: plain
      by p:spec.validations[0].expression b:spec
- name: a blank message expression
  validations: [{expression: "false", messageExpression: "' '"}]
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: `false` is false
      by p:spec.validations[0].expression b:spec
- name: a Secret's values are not shown
  rule: {resources: [secrets]}
  validations:
    - {expression: "false", messageExpression: string(object.data.key), message: plain}
    - expression: "{'a': true}[object.data.key]"
  object: {kind: Secret, data: {key: aHVudGVyMg==}}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: plain
      by p:spec.validations[0].expression b:spec
    refused at data.key: the policy `p` with the binding `b` denies it: `{'a': true}[object.data.key]` ends in an error
      by p:spec.validations[1].expression b:spec
- name: the item at fault
  rule: {resources: [pods]}
  policy: {variables: [{name: all, expression: "object.spec.containers + object.spec.?initContainers.orValue([])"}]}
  validations: [{expression: "variables.all.all(c, c.image.startsWith('own/'))", message: foreign}]
  object: &pod {kind: Pod, spec: {containers: [{name: a, image: own/a}, {name: b, image: other/b}]}}
  server: refused
  findings: |
    refused at spec.containers[1].image: the policy `p` with the binding `b` denies it: foreign
      by p:spec.validations[0].expression b:spec
- name: no item at fault
  rule: {resources: [pods]}
  validations: [{expression: "object.spec.containers.exists(c, c.name == 'proxy')", message: no proxy}]
  object: *pod
  server: refused
  findings: |
    refused at spec.containers: the policy `p` with the binding `b` denies it: no proxy
      by p:spec.validations[0].expression b:spec

# The request and its Namespace
- name: a create's request
  validations:
    - expression: oldObject != null
      messageExpression: &request >-
        [request.operation, request.kind.kind, request.resource.resource, request.name,
        string(has(request.namespace)), string(has(request.subResource)), string(request.options.kind)].join(' ')
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: CREATE ConfigMap configmaps subject true false CreateOptions
      by p:spec.validations[0].expression b:spec
- name: an update's request
  validations: [{expression: oldObject == null, messageExpression: *request}]
  before: {}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: UPDATE ConfigMap configmaps subject true false UpdateOptions
      by p:spec.validations[0].expression b:spec
- name: a Namespace's request
  rule: {resources: [namespaces]}
  validations: [{expression: namespaceObject != null, messageExpression: *request}]
  object: *namespace
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: CREATE Namespace namespaces subject true false CreateOptions
      by p:spec.validations[0].expression b:spec
- name: a cluster-scoped request
  rule: *roles
  validations: [{expression: namespaceObject != null, messageExpression: *request}]
  object: *role
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: CREATE ClusterRole clusterroles subject false false CreateOptions
      by p:spec.validations[0].expression b:spec
- name: a dry run
  validations: [{expression: "!request.dryRun"}]
  server: refused
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as beget cannot evaluate it: it reads a value that only the cluster knows
- name: the Namespace's fields
  validations:
    - expression: "namespaceObject.metadata.labels.tier == 'silver'"
      messageExpression: >-
        [namespaceObject.status.phase, namespaceObject.spec.finalizers[0],
        string(has(namespaceObject.metadata.annotations)), string(has(dyn(namespaceObject).kind))].join(' ')
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: Active kubernetes false false
      by p:spec.validations[0].expression b:spec t:metadata.labels.tier
- name: the name of a namespace outside Git
  validations: [{expression: "namespaceObject.metadata.name != 'default'"}]
  object: *outside
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: `namespaceObject.metadata.name != 'default'` is false
      by p:spec.validations[0].expression b:spec
- name: the labels of a namespace outside Git
  validations: [{expression: "'tier' in namespaceObject.metadata.labels"}]
  object: *outside
  server: refused
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as it depends on a Namespace that is not in the repository

# Parameters
- name: a parameter beside the object
  rule: &services {resources: [serviceaccounts]}
  policy: &from-map {paramKind: {apiVersion: v1, kind: ConfigMap}}
  validations: &allowed [{expression: "params.data.allowed == 'yes'", messageExpression: string(params.metadata.name)}]
  binding: &required {paramRef: {name: limits, parameterNotFoundAction: Deny}}
  world: [{metadata: {name: limits}, data: {allowed: "no"}}]
  object: &account {kind: ServiceAccount}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: limits
      by p:spec.validations[0].expression b:spec limits:data.allowed
- name: every selected parameter must allow it
  rule: *services
  policy: *from-map
  validations: *allowed
  binding: &selected {paramRef: {selector: {matchLabels: {use: limits}}, parameterNotFoundAction: Deny}}
  world:
    - {metadata: {name: a}, data: {allowed: "no"}}
    - {metadata: {name: b, labels: {use: limits}}, data: {allowed: "yes"}}
    - {metadata: {name: c, labels: {use: limits}}, data: {allowed: "no"}}
  object: *account
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: c
      by p:spec.validations[0].expression b:spec c:data.allowed
- name: no parameter is selected
  policy: *from-map
  binding: *selected
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: its parameter is missing: a ConfigMap in t with the labels that it selects
      by p:spec.paramKind b:spec.paramRef
- name: a required parameter is missing
  policy: *from-map
  binding: *required
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: its parameter is missing: ConfigMap t/limits
      by p:spec.paramKind b:spec.paramRef limits:
- name: a missing parameter refuses even with a warning
  policy: *from-map
  binding: {validationActions: [Warn], paramRef: {name: limits, parameterNotFoundAction: Deny}}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: its parameter is missing: ConfigMap t/limits
      by p:spec.paramKind b:spec.paramRef limits:
- name: a missing parameter is a failure that can be ignored
  policy: {paramKind: {apiVersion: v1, kind: ConfigMap}, failurePolicy: Ignore}
  binding: *required
  server: applies
- name: a missing parameter comes before the conditions
  policy: {paramKind: {apiVersion: v1, kind: ConfigMap}, matchConditions: [{name: never, expression: "false"}]}
  binding: *required
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: its parameter is missing: ConfigMap t/limits
      by p:spec.paramKind b:spec.paramRef limits:
- name: an optional parameter is missing
  policy: *from-map
  binding: {paramRef: {name: limits, parameterNotFoundAction: Allow}}
  server: applies
- name: a required parameter in a namespace outside Git
  policy: *from-map
  binding: {paramRef: {name: limits, namespace: default, parameterNotFoundAction: Deny}}
  server: refused
  findings: |
    missing ConfigMap default/limits: the policy `p` with the binding `b` denies it unless the cluster has its parameter: ConfigMap default/limits
      by p:spec.paramKind b:spec.paramRef limits:
- name: an optional parameter in a namespace outside Git
  policy: *from-map
  binding: {paramRef: {name: limits, namespace: default, parameterNotFoundAction: Allow}}
  server: applies
  findings: |
    note: `spec.paramKind` of the policy `p` is not checked, as it depends on parameters that only the cluster knows
- name: a parameter that every namespace has
  policy: *from-map
  validations: [{expression: "true"}]
  binding: {paramRef: {name: kube-root-ca.crt, parameterNotFoundAction: Deny}}
  findings: |
    note: `spec.paramKind` of the policy `p` is not checked, as it depends on parameters that only the cluster knows
- name: a binding without a reference gives null
  policy: *from-map
  validations: [{expression: params != null}]
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: `params != null` is false
      by p:spec.validations[0].expression b:spec
- name: a reference without a kind is ignored
  validations: [{expression: "true"}]
  binding: *required
  server: applies
- name: a namespaced parameter for a cluster-scoped object
  rule: *roles
  policy: *from-map
  binding: {paramRef: {name: limits, parameterNotFoundAction: Allow}}
  object: *role
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: its parameter is namespaced, and neither the object nor `paramRef` has a namespace
      by p:spec.paramKind b:spec.paramRef
- name: a namespace for a cluster-scoped parameter
  policy: &from-class {paramKind: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass}}
  binding: {paramRef: {name: limits, namespace: default, parameterNotFoundAction: Allow}}
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: its parameter is cluster-scoped, but `paramRef` has a namespace
      by p:spec.paramKind b:spec.paramRef
- name: a cluster-scoped parameter is missing
  policy: *from-class
  binding: *required
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: its parameter is missing: PriorityClass limits
      by p:spec.paramKind b:spec.paramRef limits:
- name: a parameter in another version
  policy: {paramKind: {apiVersion: example.com/v1, kind: Widget}}
  validations: [{expression: params.spec.size < 5, messageExpression: string(params.apiVersion)}]
  binding: *required
  world: [{apiVersion: example.com/v2, kind: Widget, metadata: {name: limits}, spec: {size: 9}}]
  server: refused
  findings: |
    refused: the policy `p` with the binding `b` denies it: example.com/v1
      by p:spec.validations[0].expression b:spec limits:spec.size
- name: a kind of parameter that is not served refuses whatever the binding matches
  policy: {paramKind: {apiVersion: v2, kind: ConfigMap}}
  validations: [{expression: "true"}]
  binding: *silver
  server: refused
  findings: |
    refused: the policy `p` denies it: its `paramKind`, `ConfigMap` in `v2`, is not served
      by p:spec.paramKind
- name: a kind of parameter without a CRD
  policy: {paramKind: {apiVersion: other.example.com/v1, kind: Limits}}
  binding: *required
  server: refused
  findings: |
    missing Limits.other.example.com t/limits: the policy `p` with the binding `b` denies it unless the cluster has its parameter: Limits.other.example.com t/limits
      by p:spec.paramKind b:spec.paramRef limits:

# What a bare server cannot judge
- name: a CRD with a conversion webhook
  rule: {apiGroups: [example.com], apiVersions: [v1], resources: [gadgets]}
  validations: [{expression: object.spec.size < 5}]
  object: {apiVersion: example.com/v2, kind: Gadget, spec: {size: 9}}
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as it reads an object after conversion to `v1`
- name: a label that Flux adds
  validations: [{expression: "'kustomize.toolkit.fluxcd.io/name' in object.metadata.labels"}]
  object: {metadata: {labels: {a: b}}}
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as it depends on labels or annotations that Flux or Argo CD adds
- name: a selector on a label that Flux adds
  binding:
    matchResources:
      objectSelector: {matchExpressions: [{key: kustomize.toolkit.fluxcd.io/name, operator: DoesNotExist}]}
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as it depends on labels or annotations that Flux or Argo CD adds
- name: a label that Flux only reads
  validations: [{expression: "'kustomize.toolkit.fluxcd.io/prune' in object.metadata.labels"}]
  object: {metadata: {labels: {a: b}}}
  server: refused
  findings: |
    refused at metadata.labels: the policy `p` with the binding `b` denies it: `'kustomize.toolkit.fluxcd.io/prune' in object.metadata.labels` is false
      by p:spec.validations[0].expression b:spec
- name: a field that is set, of a kind without a CRD
  rule: &indexes {apiGroups: [other.example.com], resources: [indexes]}
  validations: [{expression: object.spec.size < 5}]
  object: &index {apiVersion: other.example.com/v1, kind: Index, spec: {size: 9}}
  findings: |
    refused at spec.size: the policy `p` with the binding `b` denies it: `object.spec.size < 5` is false
      by p:spec.validations[0].expression b:spec
- name: a field that its CRD may fill
  rule: *indexes
  validations: [{expression: has(object.spec.replicas)}]
  object: *index
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as it depends on the CRD of `Index`
- name: a plural that is not the guessed one
  rule: {apiGroups: [other.example.com], resources: [indices]}
  object: *index
  findings: |
    note: `spec.validations[0].expression` of the policy `p` is not checked, as it depends on the CRD of `Index`
