{{- if .Values.backup.enabled }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "CHART.metadata" (list . "-backup") | nindent 2 }}
spec:
  schedule: {{ .Values.backup.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec: {{- include "CHART.pod" . | nindent 10 }}
          restartPolicy: OnFailure
          containers:
          - name: backup
            {{- include "CHART.container" . | nindent 12 }}
            args: [backup]
{{- end }}
