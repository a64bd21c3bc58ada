# The hook's controller, as it runs in the cluster.
apiVersion: metacontroller.k8s.io/v1alpha1
kind: CompositeController
metadata:
  name: queues
spec:
  generateSelector: true
  parentResource: {apiVersion: example.com/v1, resource: queues}
  childResources:
  - {apiVersion: apps/v1, resource: deployments, updateStrategy: {method: InPlace}}
  hooks:
    sync:
      webhook: {url: "http://queues.platform/sync"}
