# A custom resource with defaults, with each type of list, and with a part that has no schema.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Route, plural: routes}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            properties:
              tier: {type: string, default: standard}
              region: {type: string}
              version: {type: string}
              timeout: {type: string}
              suspend: {type: boolean}
              tls: {type: boolean}
              values: {type: object, x-kubernetes-preserve-unknown-fields: true}
              zones: {type: array, items: {type: string}, x-kubernetes-list-type: set}
              backends:
                type: array
                items:
                  type: object
                  properties: {name: {type: string}, weight: {type: integer, default: 1}, mirror: {type: boolean}}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items:
                  type: object
                  required: [port]
                  properties: {port: {type: integer}, protocol: {type: string, default: TCP}}
