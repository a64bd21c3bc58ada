apiVersion: example.com/v1
kind: Queue
metadata:
  name: orders
  namespace: shop
spec:
  image: registry.example.com/shop/worker:2.1
