# Model-written cases for src/admission/policy/tests.rs, which says what a case may leave out.
# `server` is what kube-apiserver made of each. A case without it needs something that only a real cluster has.

# Rules
- name: a false expression
  validations: [{expression: "object.data.size == 'small'"}]
  object: {data: {size: large}}
- name: a true expression
  validations: [{expression: "object.data.size == 'small'"}]
  object: {data: {size: small}}
- name: every subresource takes in the resource
  rule: {resources: [configmaps/*]}
- name: one subresource does not
  rule: {resources: [configmaps/status, "*/scale"]}
- name: all resources and subresources
  rule: {resources: ["*/*"], resourceNames: [subject]}
- name: another group
  rule: {apiGroups: [apps]}
- name: another name
  rule: {resourceNames: [other]}
- name: a rule for updates skips a create
  rule: {operations: [UPDATE, DELETE]}
- name: a rule for updates sees an apply that changes nothing
  rule: {operations: [UPDATE]}
  before: {}
- name: a rule for creates skips an update
  rule: {operations: [CREATE]}
  before: {}
- name: the cluster's scope skips a namespaced object
  rule: {scope: Cluster}
- name: a Namespace has the cluster's scope
  rule: {resources: [namespaces], scope: Cluster}
  object: &namespace {kind: Namespace, metadata: {namespace: null, labels: {tier: gold}}}
- name: a binding excludes a name
  binding:
    matchResources:
      excludeResourceRules:
        - {apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"], resourceNames: [subject]}
- name: a binding cannot widen its policy
  rule: {resources: [secrets]}
  binding:
    matchResources:
      resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
- name: a binding is exempt
  rule: &admission {apiGroups: [admissionregistration.k8s.io], resources: ["*"]}
  object:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {namespace: null}
    spec: {policyName: other, validationActions: [Deny]}
- name: a webhook's configuration is not exempt
  rule: *admission
  object: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {namespace: null}}

# Versions
- name: an exact match skips another version
  rule: &autoscalers {apiGroups: [autoscaling], apiVersions: [v1], resources: [horizontalpodautoscalers]}
  policy: {matchConstraints: {matchPolicy: Exact}}
  object: &autoscaler
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
- name: a field that every version has
  rule: *autoscalers
  validations: [{expression: object.spec.maxReplicas < 5}]
  object: *autoscaler
- name: a field that a conversion makes
  rule: *autoscalers
  validations: [{expression: has(object.spec.targetCPUUtilizationPercentage)}]
  object: *autoscaler
- name: two versions of a CRD with one schema
  rule: &widgets {apiGroups: [example.com], apiVersions: [v1], resources: [widgets]}
  validations:
    - expression: object.spec.size < 5
      messageExpression: "[string(object.apiVersion), request.kind.version, request.requestKind.version].join(' ')"
  object: {apiVersion: example.com/v2, kind: Widget, spec: {size: 9}}
- name: a version that is not served
  rule: {apiGroups: [example.com], apiVersions: [v3], resources: [widgets]}
  object: {apiVersion: example.com/v2, kind: Widget}

# Selectors
- name: a namespace selector that matches
  binding: &gold {matchResources: {namespaceSelector: {matchLabels: {tier: gold}}}}
- name: a namespace selector that does not
  binding: &silver {matchResources: {namespaceSelector: {matchLabels: {tier: silver}}}}
- name: a Namespace is selected by its new labels
  rule: {resources: [namespaces]}
  binding: *gold
  before: {kind: Namespace, metadata: {namespace: null, labels: {tier: silver}}}
  object: *namespace
- name: a Namespace is not selected by its old labels
  rule: {resources: [namespaces]}
  binding: *silver
  before: {kind: Namespace, metadata: {namespace: null, labels: {tier: silver}}}
  object: *namespace
- name: a namespace selector takes every cluster-scoped object
  rule: &roles {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles]}
  binding: *silver
  object: &role {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {namespace: null}}
- name: a namespace outside Git has its name as a label
  binding: {matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}}}
  object: &outside {metadata: {namespace: default}}
- name: its other labels are not known
  binding: *gold
  object: *outside
- name: which does not matter if the object passes
  validations: [{expression: "true"}]
  binding: *gold
  object: *outside
- name: an object selector matches the old object
  binding: &marked {matchResources: {objectSelector: {matchExpressions: [{key: mark, operator: Exists}]}}}
  before: {metadata: {labels: {mark: "1"}}}
- name: an object selector matches neither
  binding: *marked
  before: {}

# Conditions and errors
- name: a false condition outweighs an error
  policy:
    matchConditions: [&broken {name: broken, expression: "object.data.x == ''"}, {name: never, expression: "false"}]
- name: an error in a condition
  policy: {matchConditions: [*broken]}
  validations: [{expression: "true"}]
- name: an ignored error in a condition
  policy: {matchConditions: [*broken], failurePolicy: Ignore}
- name: an error in a condition only warns
  policy: {matchConditions: [*broken], auditAnnotations: [{key: k, valueExpression: "'v'"}]}
  binding: &warn {validationActions: [Warn, Audit]}
- name: a condition has no Namespace
  policy: {matchConditions: [{name: none, expression: namespaceObject == null}]}
- name: a condition on the user
  policy: {matchConditions: [&user {name: user, expression: "request.userInfo.username != 'root'"}]}
- name: a condition on the user, and an object that passes
  policy: {matchConditions: [*user]}
  validations: [{expression: "true"}]
- name: an error in a validation
  validations: [{expression: "object.data.size == 'small'"}]
  object: {data: {colour: red}}
- name: an ignored error leaves the other validations
  policy: {failurePolicy: Ignore}
  validations: [{expression: "object.data.size == 'small'"}, {expression: "false", message: the second}]
- name: a warning
  binding: *warn
- name: an error in an audit annotation refuses even with a warning
  policy: {auditAnnotations: [&audit {key: size, valueExpression: string(object.data.size)}]}
  binding: *warn
- name: an ignored error in an audit annotation
  policy: {auditAnnotations: [*audit], failurePolicy: Ignore}
  validations: [{expression: "true"}]
- name: a null audit annotation
  policy: {auditAnnotations: [{key: size, valueExpression: "null"}]}
  validations: [{expression: "true"}]
- name: a variable that is not used cannot fail
  policy: {variables: [{name: broken, expression: object.data.x}]}
  validations: [{expression: "true"}]
- name: an authorizer
  policy: {variables: [{name: may, expression: "authorizer.group('').resource('pods').check('get').allowed()"}]}
  validations: [{expression: variables.may}]
- name: a policy that is not valid
  validations: [{expression: "false"}, {expression: "1 +"}]
  offline: true

# Messages
- name: a message from variables
  policy: {variables: [{name: data, expression: object.data}, {name: size, expression: variables.data.size}]}
  validations: [{expression: "variables.size == 'small'", messageExpression: "'not ' + variables.size"}]
  object: {data: {size: large}}
- name: a message expression that fails
  validations: [{expression: "false", messageExpression: string(object.data.x), message: plain}]
- name: a message expression of two lines
  validations: [{expression: "false", messageExpression: "'a\\nb'", message: plain}]
- name: a blank message expression
  validations: [{expression: "false", messageExpression: "' '"}]
- name: a Secret's values are not shown
  rule: {resources: [secrets]}
  validations:
    - {expression: "false", messageExpression: string(object.data.key), message: plain}
    - expression: "{'a': true}[object.data.key]"
  object: {kind: Secret, data: {key: aHVudGVyMg==}}
- name: the item at fault
  rule: {resources: [pods]}
  policy: {variables: [{name: all, expression: "object.spec.containers + object.spec.?initContainers.orValue([])"}]}
  validations: [{expression: "variables.all.all(c, c.image.startsWith('own/'))", message: foreign}]
  object: &pod {kind: Pod, spec: {containers: [{name: a, image: own/a}, {name: b, image: other/b}]}}
- name: no item at fault
  rule: {resources: [pods]}
  validations: [{expression: "object.spec.containers.exists(c, c.name == 'proxy')", message: no proxy}]
  object: *pod

# The request and its Namespace
- name: a create's request
  validations:
    - expression: oldObject != null
      messageExpression: &request >-
        [request.operation, request.kind.kind, request.resource.resource, request.name,
        string(has(request.namespace)), string(has(request.subResource)), string(request.options.kind)].join(' ')
- name: an update's request
  validations: [{expression: oldObject == null, messageExpression: *request}]
  before: {}
- name: a Namespace's request
  rule: {resources: [namespaces]}
  validations: [{expression: namespaceObject != null, messageExpression: *request}]
  object: *namespace
- name: a cluster-scoped request
  rule: *roles
  validations: [{expression: namespaceObject != null, messageExpression: *request}]
  object: *role
- name: a dry run
  validations: [{expression: "!request.dryRun"}]
- name: the Namespace's fields
  validations:
    - expression: "namespaceObject.metadata.labels.tier == 'silver'"
      messageExpression: >-
        [namespaceObject.status.phase, namespaceObject.spec.finalizers[0],
        string(has(namespaceObject.metadata.annotations)), string(has(dyn(namespaceObject).kind))].join(' ')
- name: the name of a namespace outside Git
  validations: [{expression: "namespaceObject.metadata.name != 'default'"}]
  object: *outside
- name: the labels of a namespace outside Git
  validations: [{expression: "'tier' in namespaceObject.metadata.labels"}]
  object: *outside

# Parameters
- name: a parameter beside the object
  rule: &services {resources: [serviceaccounts]}
  policy: &from-map {paramKind: {apiVersion: v1, kind: ConfigMap}}
  validations: &allowed [{expression: "params.data.allowed == 'yes'", messageExpression: string(params.metadata.name)}]
  binding: &required {paramRef: {name: limits, parameterNotFoundAction: Deny}}
  world: [{metadata: {name: limits}, data: {allowed: "no"}}]
  object: &account {kind: ServiceAccount}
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
- name: no parameter is selected
  policy: *from-map
  binding: *selected
- name: a required parameter is missing
  policy: *from-map
  binding: *required
- name: a missing parameter refuses even with a warning
  policy: *from-map
  binding: {validationActions: [Warn], paramRef: {name: limits, parameterNotFoundAction: Deny}}
- name: a missing parameter is a failure that can be ignored
  policy: {paramKind: {apiVersion: v1, kind: ConfigMap}, failurePolicy: Ignore}
  binding: *required
- name: a missing parameter comes before the conditions
  policy: {paramKind: {apiVersion: v1, kind: ConfigMap}, matchConditions: [{name: never, expression: "false"}]}
  binding: *required
- name: an optional parameter is missing
  policy: *from-map
  binding: {paramRef: {name: limits, parameterNotFoundAction: Allow}}
- name: a required parameter in a namespace outside Git
  policy: *from-map
  binding: {paramRef: {name: limits, namespace: default, parameterNotFoundAction: Deny}}
- name: an optional parameter in a namespace outside Git
  policy: *from-map
  binding: {paramRef: {name: limits, namespace: default, parameterNotFoundAction: Allow}}
- name: a parameter that every namespace has
  policy: *from-map
  validations: [{expression: "true"}]
  binding: {paramRef: {name: kube-root-ca.crt, parameterNotFoundAction: Deny}}
  offline: true
- name: a binding without a reference gives null
  policy: *from-map
  validations: [{expression: params != null}]
- name: a reference without a kind is ignored
  validations: [{expression: "true"}]
  binding: *required
- name: a namespaced parameter for a cluster-scoped object
  rule: *roles
  policy: *from-map
  binding: {paramRef: {name: limits, parameterNotFoundAction: Allow}}
  object: *role
- name: a namespace for a cluster-scoped parameter
  policy: &from-class {paramKind: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass}}
  binding: {paramRef: {name: limits, namespace: default, parameterNotFoundAction: Allow}}
- name: a cluster-scoped parameter is missing
  policy: *from-class
  binding: *required
- name: a parameter in another version
  policy: {paramKind: {apiVersion: example.com/v1, kind: Widget}}
  validations: [{expression: params.spec.size < 5, messageExpression: string(params.apiVersion)}]
  binding: *required
  world: [{apiVersion: example.com/v2, kind: Widget, metadata: {name: limits}, spec: {size: 9}}]
- name: a kind of parameter that is not served refuses whatever the binding matches
  policy: {paramKind: {apiVersion: v2, kind: ConfigMap}}
  validations: [{expression: "true"}]
  binding: *silver
- name: a kind of parameter without a CRD
  policy: {paramKind: {apiVersion: other.example.com/v1, kind: Limits}}
  binding: *required

# What only a cluster has
- name: a label that Flux adds
  validations: [{expression: "'kustomize.toolkit.fluxcd.io/name' in object.metadata.labels"}]
  object: {metadata: {labels: {a: b}}}
  offline: true
- name: a selector on a label that Flux adds
  binding:
    matchResources:
      objectSelector: {matchExpressions: [{key: kustomize.toolkit.fluxcd.io/name, operator: DoesNotExist}]}
  offline: true
- name: a label that Flux only reads
  validations: [{expression: "'kustomize.toolkit.fluxcd.io/prune' in object.metadata.labels"}]
  object: {metadata: {labels: {a: b}}}
- name: a field that is set, of a kind without a CRD
  rule: &indexes {apiGroups: [other.example.com], resources: [indexes]}
  validations: [{expression: object.spec.size < 5}]
  object: &index {apiVersion: other.example.com/v1, kind: Index, spec: {size: 9}}
  offline: true
- name: a field that its CRD may fill
  rule: *indexes
  validations: [{expression: has(object.spec.replicas)}]
  object: *index
  offline: true
- name: a plural that is not the guessed one
  rule: {apiGroups: [other.example.com], resources: [indices]}
  object: *index
  offline: true
