# Each object is a case, named by its kind and name. record.py writes what the server makes of them.
apiVersion: v1
kind: Pod
metadata: {name: empty-values, labels: {}, annotations: {blank: null}, creationTimestamp: null}
spec:
  hostPID: false
  serviceAccount: default
  nodeSelector: {}
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  containers:
  - name: app
    image: registry.example.com:5000/app
    args: [""]
    command: []
    env: [{name: A, value: ""}, {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]
    securityContext: {privileged: false, runAsUser: 0, capabilities: {add: []}}
    resources: {limits: {}}
    readinessProbe: {httpGet: {port: 80}, periodSeconds: 0}
    livenessProbe: {grpc: {port: 80}}
---
apiVersion: v1
kind: Pod
metadata: {name: images}
spec:
  containers:
  - {name: a, image: "app:latest"}
  - {name: b, image: "app:1"}
  - {name: c, image: "app@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}
  - {name: d, image: "app:latest@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}
  - {name: e, image: App}
---
apiVersion: v1
kind: Pod
metadata: {name: guaranteed-on-host-network}
spec:
  hostNetwork: true
  schedulingGates: [{name: wait}]
  initContainers: [{name: first, image: "a:1", resources: {limits: {cpu: 0.0001, memory: 1.5Gi}}}]
  containers:
  - {name: app, image: "a:1", ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5, memory: 1024Mi, ephemeral-storage: 1000000}}}
---
apiVersion: v1
kind: Pod
metadata: {name: pod-level}
spec:
  resources: {limits: {cpu: 4, memory: 4Gi}}
  initContainers:
  - {name: side, image: "a:1", restartPolicy: Always, resources: {requests: {memory: 512Mi}}}
  - {name: first, image: "a:1", resources: {requests: {memory: 600Mi}}}
  containers: [{name: app, image: "a:1", resources: {limits: {memory: 1Gi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: huge-pages}
spec:
  resources: {limits: {cpu: 1}}
  containers: [{name: app, image: "a:1", resources: {limits: {memory: 1G, hugepages-2Mi: 4Mi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: label-keys
  labels: {app: a, team: b}
  annotations: {container.apparmor.security.beta.kubernetes.io/app: localhost/mine, container.apparmor.security.beta.kubernetes.io/side: runtime/default}
spec:
  securityContext: {appArmorProfile: {type: RuntimeDefault}}
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}, matchLabelKeys: [app, other], mismatchLabelKeys: [team]}]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {}, matchLabelKeys: [app]}}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [app]}]
  containers: [{name: app, image: "a:1"}, {name: side, image: "a:1"}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: volumes}
template:
  spec:
    containers: [{name: app, image: "a:1", resources: {limits: {cpu: 1}}}]
    volumes:
    - {name: bare}
    - {name: a, emptyDir: {sizeLimit: 2048Mi}}
    - {name: b, hostPath: {path: /x}}
    - {name: c, secret: {secretName: s}}
    - {name: d, configMap: {name: c, defaultMode: 0}}
    - {name: e, downwardAPI: {items: [{path: p, fieldRef: {fieldPath: metadata.name}}]}}
    - {name: f, projected: {sources: [{serviceAccountToken: {path: t}}]}}
    - {name: g, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
    - {name: h, azureDisk: {diskName: d, diskURI: "https://a.blob.core.windows.net/c/d.vhd"}}
    - {name: i, rbd: {monitors: [m], image: i}}
    - {name: j, iscsi: {targetPortal: t, iqn: "iqn.2001-04.com.example:a", lun: 0}}
    - {name: k, scaleIO: {gateway: g, system: s, volumeName: v, secretRef: {name: s}}}
    - {name: l, image: {reference: a}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {serviceAccountName: mine, containers: [{name: app, image: "a:1"}]}
status: {replicas: 3}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreate}
spec: {replicas: 0, paused: false, strategy: {type: Recreate}, selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: plain}
spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: plain}
spec: {template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: plain}
spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: claims}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "a:1"}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: named-strategy}
spec: {updateStrategy: {type: RollingUpdate}, selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: plain}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: template-labels}
spec: {parallelism: 2, template: {metadata: {labels: {app: a}}, spec: {restartPolicy: Never, containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed, labels: {own: label}}
spec:
  completions: 2
  completionMode: Indexed
  backoffLimitPerIndex: 1
  podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: "a:1"}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: manual}
spec: {manualSelector: true, selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {restartPolicy: Never, containers: [{name: app, image: "a:1"}]}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: plain}
spec:
  schedule: "@daily"
  jobTemplate:
    spec: {podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}, template: {spec: {restartPolicy: Never, containers: [{name: app, image: "a:1"}]}}}
---
{apiVersion: v1, kind: Service, metadata: {name: plain}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None, selector: {app: a}, sessionAffinity: ClientIP}}
---
{apiVersion: v1, kind: Service, metadata: {name: balancer}, spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80, targetPort: web}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: no-node-ports}, spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: node-port}, spec: {type: NodePort, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: external}, spec: {type: ExternalName, externalName: example.com}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: plain}, subsets: [{addresses: [{ip: 10.0.0.1}], ports: [{port: 80}]}]}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: plain}, addressType: IPv4, endpoints: [{addresses: [10.0.0.1]}], ports: [{port: 80}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}, data: {blank: ""}, binaryData: {}, immutable: false}
---
{apiVersion: v1, kind: Secret, metadata: {name: plain}, data: {a: YQ==, b: Yg==}, stringData: {b: c, d: e}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: plain}, secrets: [{name: a, namespace: b}], automountServiceAccountToken: false}
---
{apiVersion: v1, kind: Namespace, metadata: {name: plain}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: plain}
spec: {limits: [{type: Container, max: {cpu: 2}, min: {cpu: 0.1, memory: 1Mi}}, {type: Pod, max: {cpu: 4}}]}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: plain}, spec: {hard: {pods: 1000, cpu: "1.50", memory: "1e3", services: 0}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: clone}
spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 0.5Gi}}, dataSource: {kind: PersistentVolumeClaim, name: a}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: plain}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: a.example.com, volumeHandle: b}}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: plain}, provisioner: example.com/a}
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: plain}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: plain}, globalDefault: false}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: plain}, handler: a, overhead: {podFixed: {cpu: 0.25}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: no-rules}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: plain}, rules: [{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: []}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plain}
roleRef: {kind: Role, name: a}
subjects: [{kind: User, name: a}, {kind: Group, name: b}, {kind: ServiceAccount, name: c, apiGroup: ""}]
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: plain}, spec: {ingress: [{}], egress: [{ports: [{port: 53}], to: [{podSelector: {}}]}]}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: empty}, spec: {egress: []}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: plain}
spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: plain}, spec: {controller: example.com/a, parameters: {kind: A, name: a}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: plain}, spec: {maxUnavailable: 0, selector: {}}}
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: first-version}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: behavior}
spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: plain}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: plain}
webhooks:
- name: a.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {name: a, namespace: b}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: plain}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations: [{expression: "true"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: plain}
spec: {policyName: a, validationActions: [Deny], matchResources: {}}
---
{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: {name: plain}, spec: {priorityLevelConfiguration: {name: a}}}
---
{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, metadata: {name: plain}, spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {}}}}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: plain}, spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: b}}]}}}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.a.example.com}, spec: {group: a.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: a, namespace: b}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer, default: 1}, shared: {type: boolean}, note: {type: string, nullable: true}}}
          status: {type: object, properties: {phase: {type: string}}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: custom, labels: {}}, spec: {shared: false, note: null}, status: {phase: Done}}
