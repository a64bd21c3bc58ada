---
apiVersion: v1
kind: Namespace
metadata:
  name: speech
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/component: project
    app.kubernetes.io/managed-by: beget
    app.kubernetes.io/name: speech
    app.kubernetes.io/part-of: speech
    example.com/company: example
    example.com/cost-centre: cc-7
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: same-namespace-only
  labels:
    example.com/company: example
    example.com/cost-centre: cc-7
  namespace: speech
spec:
  ingress:
  - from:
    - podSelector: {}
  podSelector: {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argo-executor
  labels:
    app.kubernetes.io/component: project
    app.kubernetes.io/managed-by: beget
    app.kubernetes.io/name: speech
    app.kubernetes.io/part-of: speech
    example.com/company: example
    example.com/cost-centre: cc-7
  namespace: speech
rules:
- apiGroups:
  - argoproj.io
  resources:
  - workflowtaskresults
  verbs:
  - create
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argo-executor
  labels:
    app.kubernetes.io/component: project
    app.kubernetes.io/managed-by: beget
    app.kubernetes.io/name: speech
    app.kubernetes.io/part-of: speech
    example.com/company: example
    example.com/cost-centre: cc-7
  namespace: speech
roleRef:
  name: argo-executor
  kind: Role
  apiGroup: rbac.authorization.k8s.io
subjects:
- name: project
  kind: ServiceAccount
  namespace: speech
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: project
  labels:
    app.kubernetes.io/component: project
    app.kubernetes.io/managed-by: beget
    app.kubernetes.io/name: speech
    app.kubernetes.io/part-of: speech
    example.com/company: example
    example.com/cost-centre: cc-7
  namespace: speech
