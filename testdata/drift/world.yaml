# What the cluster of record.py has besides each case's object.
apiVersion: storage.k8s.io/v1
kind: StorageClass
provisioner: disk.example.com
metadata:
  name: standard
  annotations: {storageclass.kubernetes.io/is-default-class: 'true'}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  storageClassName: standard
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /data}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: part
  labels: {part-of: all}
rules:
- apiGroups: ['']
  resources: [pods]
  verbs: [get]
