{{- range $name, $component := .Values.components }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "CHART.metadata" (list $ (printf "-%s" $name)) | nindent 2 }}
spec:
  {{- if not (and $.Values.autoscaling.enabled (eq $name "server")) }}
  replicas: {{ $component.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "CHART.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name }}
  template:
    metadata:
      labels: {{- include "CHART.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $name }}
      annotations:
        checksum/config: {{ include (print $.Template.BasePath "/configmap.yaml") $ | sha256sum }}
        checksum/secret: {{ include (print $.Template.BasePath "/secret.yaml") $ | sha256sum }}
    spec: {{- include "CHART.pod" $ | nindent 6 }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "CHART.selector" $ | nindent 12 }}
      containers:
      - name: {{ $name }}
        {{- include "CHART.container" $ | nindent 8 }}
        args: {{- tpl (toYaml $component.args) $ | nindent 8 }}
        resources: {{- toYaml $component.resources | nindent 10 }}
        ports:
        {{- range $port, $number := $component.ports }}
        - {name: {{ $port }}, containerPort: {{ $number }}}
        {{- end }}
        {{- range $probe, $settings := $.Values.probes }}
        {{ $probe }}Probe:
          httpGet: {path: {{ $settings.path }}, port: metrics}
          {{- omit $settings "path" | toYaml | nindent 10 }}
        {{- end }}
{{- end }}
