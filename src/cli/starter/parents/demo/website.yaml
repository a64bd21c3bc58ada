# A kind of your own. Its logic is in kinds/website.star.
apiVersion: example.com/v1
kind: Website
metadata:
  name: docs
  namespace: demo
spec:
  image: registry.example.com/docs:1.0
  replicas: 2
