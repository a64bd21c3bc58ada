apiVersion: beget.dev/v1
kind: Project
metadata:
  name: shop
spec:
  apps: [jupyter, mlflow]
