apiVersion: beget.dev/v1
kind: Project
metadata:
  name: vision
spec:
  costCentre: cc-42   # the extension's field
  podSecurity: restricted
  quota: {cpu: 32, memory: 128Gi, gpus: 4, storage: 1Ti}
  volumes:
  - name: datasets
    storageClass: shared
    size: 500Gi
    accessModes: [ReadWriteMany]   # the trials run on several nodes
