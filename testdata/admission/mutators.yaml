# Model-written cases for src/admission/policy/tests.rs. `mutator` is the one that may alter the object, if any.

- name: a webhook for the kind
  world:
    - &webhooks
      apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: &wide {name: m, namespace: null}
      webhooks:
        - rules: &rules [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  mutator: MutatingWebhookConfiguration m
- name: what a webhook added at the create is there at an update
  world: [*webhooks]
  before: {}
  mutator: MutatingWebhookConfiguration m
- name: a webhook for another kind
  world: [*webhooks]
  object: &pod {kind: Pod}
- name: a webhook without rules
  world: [{<<: *webhooks, webhooks: [{name: none}]}]
- name: a webhook for other namespaces
  world: &injector [{<<: *webhooks, webhooks: [{rules: *rules, namespaceSelector: {matchLabels: {inject: "yes"}}}]}]
- name: a namespace outside Git may be one of them
  world: *injector
  object: {metadata: {namespace: default}}
  mutator: MutatingWebhookConfiguration m
- name: a false condition
  world: [{<<: *webhooks, webhooks: [{rules: *rules, matchConditions: [{expression: has(object.data)}]}]}]
- name: a condition that cannot be evaluated
  world: [{<<: *webhooks, webhooks: [{rules: *rules, matchConditions: [{expression: "request.userInfo.username == ''"}]}]}]
  mutator: MutatingWebhookConfiguration m

- name: a mutating policy without a binding
  world:
    - &policy
      apiVersion: admissionregistration.k8s.io/v1beta1
      kind: MutatingAdmissionPolicy
      metadata: *wide
      spec: {matchConstraints: {resourceRules: *rules}}
- name: a bound mutating policy
  world: [*policy, {<<: *policy, kind: MutatingAdmissionPolicyBinding, spec: {policyName: m}}]
  mutator: MutatingAdmissionPolicy m
- name: a binding for other objects
  world:
    - *policy
    - <<: *policy
      kind: MutatingAdmissionPolicyBinding
      spec: {policyName: m, matchResources: {objectSelector: {matchLabels: {a: b}}}}

- name: Kyverno's rule for Pods covers their controllers
  world:
    - &kyverno
      apiVersion: kyverno.io/v1
      kind: ClusterPolicy
      metadata: *wide
      spec:
        rules:
          - {match: {any: [{resources: {kinds: [v1/Pod]}}]}, mutate: {}}
          - {match: {resources: {kinds: [ConfigMap]}}, validate: {}}
  object: &deployment {apiVersion: apps/v1, kind: Deployment}
  mutator: ClusterPolicy.kyverno.io m
- name: Kyverno only validates this kind
  world: [*kyverno]
- name: Kyverno's Policy in another namespace
  world: [{<<: *kyverno, kind: Policy, metadata: {name: m, namespace: other}}]
  object: *pod
- name: Kyverno's MutatingPolicy
  world: &cel [{<<: *policy, apiVersion: policies.kyverno.io/v1alpha1, kind: MutatingPolicy}]
  mutator: MutatingPolicy.policies.kyverno.io m
- name: Kyverno's MutatingPolicy for another kind
  world: *cel
  object: *pod

- name: Gatekeeper's Assign
  world:
    - &assign
      apiVersion: mutations.gatekeeper.sh/v1
      kind: Assign
      metadata: *wide
      spec: {applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}]}
  object: *pod
  mutator: Assign.mutations.gatekeeper.sh m
- name: Gatekeeper's Assign for another kind
  world: [*assign]
  object: *deployment
- name: Gatekeeper's AssignMetadata for every kind
  world: [{<<: *assign, kind: AssignMetadata, spec: {}}]
  mutator: AssignMetadata.mutations.gatekeeper.sh m
