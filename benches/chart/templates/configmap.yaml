apiVersion: v1
kind: ConfigMap
metadata: {{- include "CHART.metadata" (list . "") | nindent 2 }}
data:
  config.yaml: | {{- toYaml .Values.config | nindent 4 }}
