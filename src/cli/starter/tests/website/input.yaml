# `beget test` compares this parent's children with expected.yaml.
apiVersion: example.com/v1
kind: Website
metadata:
  name: blog
  namespace: demo
spec:
  image: registry.example.com/blog:1.0
