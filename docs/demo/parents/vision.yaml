apiVersion: beget.dev/v1
kind: Project
metadata:
  name: vision
spec:
  quota: {cpu: 16}
