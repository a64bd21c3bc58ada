# Where Argo Workflows keeps this namespace's artifacts.
apiVersion: v1
kind: ConfigMap
metadata:
  name: artifact-repositories
  namespace: vision
  annotations:
    workflows.argoproj.io/default-artifact-repository: models
data:
  models: |
    s3: {endpoint: s3.example.com, bucket: vision-artifacts, useSDKCreds: true}
