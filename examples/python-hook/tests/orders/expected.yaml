---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders-workers
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      queue: orders
  template:
    metadata:
      labels:
        queue: orders
    spec:
      containers:
      - name: worker
        env:
        - name: QUEUE
          value: orders
        image: registry.example.com/shop/worker:2.1
