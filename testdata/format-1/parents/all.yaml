apiVersion: example.com/v1
kind: Task
metadata: {name: frozen, namespace: a, labels: {a: b}}
spec: {texts: ["no", "1.10", "a: b", 'say "hi"', "it's \"so\"", "one\ntwo\n", " \t", é], numbers: [9007199254740993, 0.5, 1e21], empty: [{}, [], null]}
---
{apiVersion: example.com/v1, kind: Task, metadata: {name: open, namespace: con}, spec: {name: a, kind: b}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "shop:Reader"}}
