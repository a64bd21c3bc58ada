---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sessions
  namespace: shop
spec:
  selector:
    matchLabels:
      cache: sessions
  template:
    metadata:
      labels:
        cache: sessions
    spec:
      containers:
      - name: cache
        args:
        - --maxmemory
        - "67108864"
        image: registry.example.com/cache:8
---
apiVersion: v1
kind: Service
metadata:
  name: sessions
  namespace: shop
spec:
  ports:
  - port: 6379
  selector:
    cache: sessions
