apiVersion: example.com/v1
kind: Backup
metadata:
  name: uploads
  namespace: shop
spec:
  claim: uploads
