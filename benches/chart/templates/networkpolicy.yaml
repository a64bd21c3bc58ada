{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "CHART.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "CHART.selector" . | nindent 6 }}
  ingress:
  - from:
    - podSelector: {}
    {{- range .Values.networkPolicy.namespaces }}
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: {{ . }}
    {{- end }}
{{- end }}
