{{- define "CHART.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "CHART.fullname" -}}
{{- if .Values.fullnameOverride }}
{{- .Values.fullnameOverride | trunc 63 | trimSuffix "-" }}
{{- else if contains (include "CHART.name" .) .Release.Name }}
{{- .Release.Name | trunc 63 | trimSuffix "-" }}
{{- else }}
{{- printf "%s-%s" .Release.Name (include "CHART.name" .) | trunc 63 | trimSuffix "-" }}
{{- end }}
{{- end }}

{{- define "CHART.selector" -}}
app.kubernetes.io/name: {{ include "CHART.name" . }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "CHART.labels" -}}
{{ include "CHART.selector" . }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Takes a list of the root context and a suffix for the name. */}}
{{- define "CHART.metadata" -}}
{{- $root := first . -}}
name: {{ include "CHART.fullname" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace }}
labels: {{- include "CHART.labels" $root | nindent 2 }}
{{- with $root.Values.commonAnnotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "CHART.image" -}}
{{- with .Values.image }}{{ .registry }}/{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}

{{- define "CHART.container" -}}
image: {{ include "CHART.image" . }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
envFrom:
- secretRef:
    name: {{ include "CHART.fullname" . }}
env:
- name: POD_NAME
  valueFrom:
    fieldRef:
      fieldPath: metadata.name
{{- range $name, $value := .Values.env }}
- name: {{ $name }}
  value: {{ tpl $value $ | quote }}
{{- end }}
volumeMounts:
- {name: config, mountPath: /etc/CHART, readOnly: true}
- {name: data, mountPath: /var/lib/CHART}
{{- end }}

{{- define "CHART.pod" -}}
serviceAccountName: {{ include "CHART.fullname" . }}
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $field, $value := pick .Values "nodeSelector" "tolerations" }}
{{- with $value }}
{{ $field }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
volumes:
- name: config
  configMap:
    name: {{ include "CHART.fullname" . }}
- name: data
  {{- if .Values.persistence.enabled }}
  persistentVolumeClaim:
    claimName: {{ include "CHART.fullname" . }}
  {{- else }}
  emptyDir: {}
  {{- end }}
{{- end }}
