apiVersion: beget.dev/v1
kind: Project
metadata:
  name: atlas
spec:
  apps: [jupyter, mlflow]
