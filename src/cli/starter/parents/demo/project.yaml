# yaml-language-server: $schema=../../.beget/schemas/parents.json
# A built-in kind. `beget explain Project` lists its fields.
apiVersion: beget.dev/v1
kind: Project
metadata:
  name: demo
spec:
  members:
  - {group: demo-developers, role: edit}
  quota: {cpu: 8, memory: 16Gi}
