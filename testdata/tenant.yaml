apiVersion: bench.example.com/v1
kind: Tenant
metadata:
  name: tenant-00000
spec:
  owner: team-00
  quota:
    cpu: "4"
    memory: 16Gi
  members:
  - ada@example.com
  - dara@example.com
  volumes:
  - name: home
    type: smb
    size: 50Gi
    server: files0.example.com
    share: tenant-00000
  - name: data
    type: s3
    size: 500Gi
    bucket: example-tenant-00000-data
    region: eu-central-1
  - name: scratch
    type: fsx
    size: 1200Gi
    fileSystemId: fs-09e3779b97f4a7c15
    mountName: m0000000
  apps:
  - jupyter
  - grafana
  - airflow
