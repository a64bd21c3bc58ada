apiVersion: beget.dev/v1
kind: Project
metadata:
  name: speech
spec:
  podSecurity: restricted
