# Ten policies for all tenants, and their parameter. Every tenant passes them.
apiVersion: v1
kind: Namespace
metadata: {name: platform}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: limits, namespace: platform}
data: {registries: "mirror.example.com,registry.example.com", maxMemory: 8Gi, maxReplicas: "10"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: approved-registries}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [pods]
  paramKind: {apiVersion: v1, kind: ConfigMap}
  variables:
  - name: containers
    expression: object.spec.containers + object.spec.?initContainers.orValue([])
  - name: registries
    expression: params.data.registries.split(',')
  validations:
  - expression: variables.containers.all(c, variables.registries.exists(r, c.image.startsWith(r + '/')))
    messageExpression: "'images must come from ' + params.data.registries"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: approved-registries}
spec:
  policyName: approved-registries
  validationActions: [Deny]
  paramRef: {name: limits, namespace: platform, parameterNotFoundAction: Deny}
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: bench.example.com/tenant, operator: Exists}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pinned-images}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [pods]
  variables:
  - name: containers
    expression: object.spec.containers + object.spec.?initContainers.orValue([])
  validations:
  - expression: variables.containers.all(c, c.image.matches(':[0-9]+([.][0-9]+)*$') || c.image.contains('@sha256:'))
    message: images need a version or a digest
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: pinned-images}
spec:
  policyName: pinned-images
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: bench.example.com/tenant, operator: Exists}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: bounded-memory}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [pods]
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
  - expression: object.spec.containers.all(c, has(c.resources.limits) && 'memory' in c.resources.limits)
    message: containers need a memory limit
  - expression: >-
      object.spec.containers.all(c,
        !quantity(c.resources.limits.memory).isGreaterThan(quantity(params.data.maxMemory)))
    message: a memory limit is too high
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: bounded-memory}
spec:
  policyName: bounded-memory
  validationActions: [Deny]
  paramRef: {name: limits, namespace: platform, parameterNotFoundAction: Deny}
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: bench.example.com/tenant, operator: Exists}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: own-account}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [pods]
  matchConditions:
  - name: is-not-a-job
    expression: "!object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'Job')"
  validations:
  - expression: object.spec.serviceAccountName != 'default'
    message: pods may not use the default account
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: own-account}
spec:
  policyName: own-account
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: bench.example.com/tenant, operator: Exists}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: owner-label}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [apps]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [deployments, statefulsets, daemonsets]
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [services, persistentvolumeclaims]
  variables:
  - name: owner
    expression: object.metadata.?labels['bench.example.com/owner'].orValue('')
  validations:
  - expression: variables.owner == namespaceObject.metadata.labels['bench.example.com/owner']
    message: the owner must be the namespace's
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: owner-label}
spec:
  policyName: owner-label
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: bench.example.com/tenant, operator: Exists}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replica-limit}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [apps]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [deployments, statefulsets]
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
  - expression: object.spec.replicas <= int(params.data.maxReplicas)
    messageExpression: "'at most ' + params.data.maxReplicas + ' replicas are allowed'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replica-limit}
spec:
  policyName: replica-limit
  validationActions: [Deny]
  paramRef: {name: limits, namespace: platform, parameterNotFoundAction: Deny}
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: bench.example.com/tenant, operator: Exists}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: readiness-probes}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [apps]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [deployments, statefulsets, daemonsets]
  variables:
  - name: servers
    expression: object.spec.template.spec.containers.filter(c, has(c.ports))
  validations:
  - expression: variables.servers.all(c, has(c.readinessProbe))
    message: a container with ports needs a readiness probe
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: readiness-probes}
spec:
  policyName: readiness-probes
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: bench.example.com/tenant, operator: Exists}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: own-hosts}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [networking.k8s.io]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [ingresses]
  variables:
  - name: hosts
    expression: object.spec.rules.map(r, r.host)
  validations:
  - expression: variables.hosts.all(h, h.endsWith('.' + request.namespace + '.apps.example.com'))
    message: hosts must be below the tenant's domain
  - expression: variables.hosts.all(h, object.spec.?tls.orValue([]).exists(t, h in t.hosts))
    message: each host needs a certificate
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: own-hosts}
spec:
  policyName: own-hosts
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: bench.example.com/tenant, operator: Exists}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: claim-size}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [persistentvolumeclaims]
  validations:
  - expression: quantity(object.spec.resources.requests.storage).compareTo(quantity('4Ti')) <= 0
    message: a claim may have at most 4Ti
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: claim-size}
spec:
  policyName: claim-size
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: bench.example.com/tenant, operator: Exists}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: modest-bindings}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [rbac.authorization.k8s.io]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [rolebindings]
  validations:
  - expression: object.roleRef.name in ['view', 'edit', 'admin']
    message: only view, edit and admin may be granted
  - expression: object.?subjects.orValue([]).all(s, s.kind != 'User' || s.name.endsWith('@example.com'))
    message: users must be the company's
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: modest-bindings}
spec:
  policyName: modest-bindings
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: bench.example.com/tenant, operator: Exists}]
