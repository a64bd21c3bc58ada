apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {cache: {{ .Release.Name }} }
  template:
    metadata:
      labels: {cache: {{ .Release.Name }} }
    spec:
      containers:
      - name: cache
        image: {{ .Values.image }}
        args: [--maxmemory, {{ .Values.maxBytes | quote }}]
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {cache: {{ .Release.Name }} }
  ports:
  - port: 6379
