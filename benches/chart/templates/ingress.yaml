{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "CHART.metadata" (list . "") | nindent 2 }}
spec:
  ingressClassName: {{ .Values.ingress.className }}
  tls:
  - hosts: [{{ .Values.ingress.host }}]
    secretName: {{ include "CHART.fullname" . }}-tls
  rules:
  - host: {{ .Values.ingress.host }}
    http:
      paths:
      {{- range .Values.ingress.paths }}
      - path: {{ . }}
        pathType: Prefix
        backend:
          service:
            name: {{ include "CHART.fullname" $ }}-server
            port: {name: http}
      {{- end }}
{{- end }}
