apiVersion: v1
kind: ServiceAccount
metadata: {{- include "CHART.metadata" (list . "") | nindent 2 }}
