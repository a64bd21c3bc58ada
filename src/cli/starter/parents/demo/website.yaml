# yaml-language-server: $schema=../../.beget/schemas/parents.json
# A kind of your own. kinds/website.star makes its children.
apiVersion: example.com/v1
kind: Website
metadata:
  name: docs
  namespace: demo
spec:
  image: registry.example.com/docs:1.0
  replicas: 2
