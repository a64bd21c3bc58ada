apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "CHART.metadata" (list . "") | nindent 2 }}
rules: {{- toYaml .Values.rbac.rules | nindent 0 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "CHART.metadata" (list . "") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "CHART.fullname" . }}
subjects:
- kind: ServiceAccount
  name: {{ include "CHART.fullname" . }}
  namespace: {{ .Release.Namespace }}
