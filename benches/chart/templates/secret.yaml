apiVersion: v1
kind: Secret
metadata: {{- include "CHART.metadata" (list . "") | nindent 2 }}
data:
  {{- range $key, $value := .Values.credentials }}
  {{ upper $key }}: {{ b64enc $value }}
  {{- end }}
