# The CRDs for custom-resources.jsonl: one with each way to merge, and six that are served in two versions.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gears.merge.example.com
spec:
  group: merge.example.com
  scope: Namespaced
  names: {kind: Gear, plural: gears}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .spec.free.selector}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer}
                plain: {type: object, properties: {min: {type: integer}, inner: {type: object, properties: {min: {type: integer}}}}}
                notes: {type: object, additionalProperties: {type: string}}
                groups: {type: object, additionalProperties: {type: object, properties: {min: {type: integer}}}}
                sets: {type: object, additionalProperties: {type: array, x-kubernetes-list-type: set, items: {type: string}}}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                any: {x-kubernetes-preserve-unknown-fields: true}
                defaultInside: {type: object, properties: {min: {type: integer}, max: {type: integer, default: 1}}}
                defaulted: {type: object, default: {}, properties: {min: {type: integer}}}
                nullable: {type: object, nullable: true, properties: {min: {type: integer}}}
                atomic: {type: object, x-kubernetes-map-type: atomic, properties: {inner: {type: object, properties: {min: {type: integer}}}}}
                list: {type: array, items: {type: object, properties: {inner: {type: object, properties: {min: {type: integer}}}}}}
                set: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                keyed:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties: {name: {type: string}, inner: {type: object, properties: {min: {type: integer}}}}
                needs:
                  type: object
                  required: [set, list]
                  properties:
                    set: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                    list: {type: array, items: {type: string}}
                ruled:
                  type: object
                  x-kubernetes-validations: [{rule: has(self.set) == has(oldSelf.set)}]
                  properties:
                    min: {type: integer}
                    set: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                source:
                  type: object
                  default: {git: main}
                  maxProperties: 1
                  properties: {git: {type: string}, oci: {type: string}}
                pinned:
                  type: object
                  default: {git: main}
                  x-kubernetes-validations: [{rule: "!has(oldSelf.git) || has(self.git)"}]
                  properties: {git: {type: string}, oci: {type: string}}
                port: {x-kubernetes-int-or-string: true}
                id: {type: string, format: uuid}
                id4: {type: string, format: uuid4}
                mac: {type: string, format: mac}
                mode: {type: string, anyOf: [{enum: [a, bb], minLength: 2}, {enum: [c]}]}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                closed: {type: object}
                optional:
                  type: object
                  x-kubernetes-validations: [{rule: "self.?min.orValue(1) > 0"}]
                  properties: {min: {type: integer}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cogs.merge.example.com
spec:
  group: merge.example.com
  scope: Namespaced
  names: {kind: Cog, plural: cogs}
  versions:
    - name: v1
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
                old: {type: string}
                size: {type: string}
    - name: v2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
                policy: {type: string}
                size: {type: integer}
                limits: {type: object, properties: {max: {type: integer, default: 1}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cams.merge.example.com
spec:
  group: merge.example.com
  scope: Namespaced
  names: {kind: Cam, plural: cams}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
                old: {type: string}
                size: {type: string}
    - name: v2
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
                policy: {type: string}
                size: {type: integer}
                limits: {type: object, properties: {max: {type: integer, default: 1}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pins.merge.example.com
spec:
  group: merge.example.com
  scope: Namespaced
  names: {kind: Pin, plural: pins}
  versions:
    - name: v1
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
    - name: v2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
                policy: {type: string, default: deny}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rods.merge.example.com
spec:
  group: merge.example.com
  scope: Namespaced
  names: {kind: Rod, plural: rods}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
    - name: v2
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
                policy: {type: string, default: deny}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nuts.merge.example.com
spec:
  group: merge.example.com
  scope: Namespaced
  names: {kind: Nut, plural: nuts}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
                policy: {type: string, default: deny}
    - name: v2
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hubs.merge.example.com
spec:
  group: merge.example.com
  scope: Namespaced
  names: {kind: Hub, plural: hubs}
  versions:
    - name: v1
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
                policy: {type: string, default: deny}
    - name: v2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                notes: {type: object, additionalProperties: {type: string}}
