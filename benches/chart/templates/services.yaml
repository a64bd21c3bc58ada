{{- range $name, $component := .Values.components }}
---
apiVersion: v1
kind: Service
metadata: {{- include "CHART.metadata" (list $ (printf "-%s" $name)) | nindent 2 }}
spec:
  selector: {{- include "CHART.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $name }}
  ports:
  {{- range $port, $number := $component.ports }}
  - {name: {{ $port }}, port: {{ $number }}, targetPort: {{ $port }}}
  {{- end }}
{{- end }}
