nameOverride: ""
fullnameOverride: ""
commonLabels: {}
commonAnnotations: {}
image:
  registry: registry.example.com
  repository: apps/CHART
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []
components:
  server:
    replicas: 2
    args: [serve]
    ports: {http: 8080, metrics: 9090}
    resources:
      requests: {cpu: 100m, memory: 128Mi}
      limits: {memory: 256Mi}
  worker:
    replicas: 1
    args: [work, "--queue={{ .Release.Name }}"]
    ports: {metrics: 9090}
    resources:
      requests: {cpu: 250m, memory: 256Mi}
      limits: {memory: 512Mi}
env:
  LOG_FORMAT: json
  PUBLIC_URL: "https://{{ .Values.ingress.host }}"
config:
  log: {level: info}
  server: {timeout: 30s, maxConnections: 512}
  features: {search: true, export: false}
credentials:
  user: CHART
  password: example
probes:
  liveness: {path: /healthz, periodSeconds: 10, failureThreshold: 3}
  readiness: {path: /readyz, periodSeconds: 5, failureThreshold: 3}
  startup: {path: /healthz, periodSeconds: 5, failureThreshold: 30}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1001
  fsGroup: 1001
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
nodeSelector: {}
tolerations: []
rbac:
  rules:
  - {apiGroups: [""], resources: [configmaps, endpoints, pods], verbs: [get, list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update]}
ingress:
  enabled: true
  className: nginx
  host: CHART.example.com
  paths: [/, /api]
autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 6, cpu: 75}
persistence: {enabled: false, size: 8Gi, storageClass: ""}
backup: {enabled: true, schedule: "0 3 * * *"}
networkPolicy: {enabled: true, namespaces: [ingress, monitoring]}
