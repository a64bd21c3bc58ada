apiVersion: beget.dev/v1
kind: Project
metadata:
  name: speech
spec:
  costCentre: cc-7
  podSecurity: restricted
