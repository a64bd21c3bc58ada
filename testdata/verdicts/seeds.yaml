# Valid objects that use many fields each. The differential test mutates them one field at a time.
apiVersion: v1
kind: Pod
metadata: {name: containers, namespace: demo, labels: {app: web}, annotations: {example.com/note: text}, finalizers: [example.com/hold]}
spec:
  restartPolicy: OnFailure
  activeDeadlineSeconds: 600
  terminationGracePeriodSeconds: 20
  serviceAccountName: web
  imagePullSecrets: [{name: pull}]
  initContainers:
  - {name: setup, image: busybox:1, command: [sh]}
  - {name: proxy, image: proxy:1, restartPolicy: Always, startupProbe: {grpc: {port: 9000}}}
  containers:
  - name: web
    image: web:1
    imagePullPolicy: IfNotPresent
    workingDir: /srv
    terminationMessagePolicy: FallbackToLogsOnError
    ports: [{name: http, containerPort: 8080, hostPort: 8080, protocol: TCP}, {name: dns, containerPort: 53, protocol: UDP, hostIP: 10.0.0.1}]
    env:
    - {name: PLAIN, value: text}
    - {name: FIELD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
    - {name: LABEL, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
    - {name: LIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
    - {name: KEY, valueFrom: {secretKeyRef: {name: keys, key: token, optional: true}}}
    - {name: SETTING, valueFrom: {configMapKeyRef: {name: settings, key: mode}}}
    envFrom: [{prefix: APP_, configMapRef: {name: settings}}, {secretRef: {name: keys}}]
    resources:
      requests: {cpu: 100m, memory: 64Mi, ephemeral-storage: 1Gi, nvidia.com/gpu: 1}
      limits: {cpu: 1, memory: 128Mi, nvidia.com/gpu: 1, hugepages-2Mi: 4Mi}
    resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
    livenessProbe: {httpGet: {path: /, port: http, scheme: HTTP, httpHeaders: [{name: X-Probe, value: "1"}]}, initialDelaySeconds: 5, timeoutSeconds: 2, successThreshold: 1, terminationGracePeriodSeconds: 5}
    readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, successThreshold: 2, failureThreshold: 4}
    lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {sleep: {seconds: 5}}}
    securityContext: {runAsUser: 1000, runAsGroup: 1000, allowPrivilegeEscalation: false, privileged: false, procMount: Default, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volumes, namespace: demo}
spec:
  replicas: 2
  minReadySeconds: 5
  progressDeadlineSeconds: 300
  revisionHistoryLimit: 3
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: In, values: [front]}]}
  template:
    metadata: {labels: {app: web, tier: front}, annotations: {example.com/note: text}}
    spec:
      containers:
      - name: web
        image: web:1
        volumeMounts:
        - {name: settings, mountPath: /etc/web, subPath: web.conf, readOnly: true, recursiveReadOnly: IfPossible}
        - {name: host, mountPath: /host, mountPropagation: HostToContainer, subPathExpr: $(POD)}
        volumeDevices: [{name: data, devicePath: /dev/data}]
      volumes:
      - {name: settings, configMap: {name: settings, defaultMode: 288, items: [{key: a, path: web.conf, mode: 256}]}}
      - {name: keys, secret: {secretName: keys, items: [{key: token, path: token}]}}
      - {name: host, hostPath: {path: /var/log, type: Directory}}
      - {name: data, persistentVolumeClaim: {claimName: data}}
      - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
      - {name: share, nfs: {server: files.example.com, path: /share}}
      - {name: vault, csi: {driver: secrets.example.com, nodePublishSecretRef: {name: keys}}}
      - {name: own, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}, {path: cpu, resourceFieldRef: {containerName: web, resource: limits.cpu}}]}}
      - name: all
        projected:
          defaultMode: 420
          sources:
          - serviceAccountToken: {path: token, expirationSeconds: 3600, audience: api}
          - configMap: {name: settings, items: [{key: a, path: other}]}
          - secret: {name: keys, items: [{key: b, path: b}]}
      - {name: fresh, ephemeral: {volumeClaimTemplate: {metadata: {labels: {app: web}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain, namespace: demo}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Always, hostUsers: false, os: {name: linux}, containers: [{name: web, image: web:1}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: placement, namespace: demo}
spec:
  minReadySeconds: 1
  revisionHistoryLimit: 2
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: agent, image: agent:1, ports: [{containerPort: 9100, hostPort: 9100}], securityContext: {privileged: true, appArmorProfile: {type: Localhost, localhostProfile: agent}}}]
      hostNetwork: true
      hostPID: true
      shareProcessNamespace: false
      hostname: agent
      subdomain: agents
      nodeName: node-1
      priorityClassName: high
      runtimeClassName: runc
      schedulerName: other
      preemptionPolicy: Never
      dnsPolicy: None
      dnsConfig: {nameservers: [10.0.0.10], searches: [example.com], options: [{name: ndots, value: "2"}]}
      hostAliases: [{ip: 10.0.0.2, hostnames: [db.example.com]}]
      readinessGates: [{conditionType: example.com/ready}]
      nodeSelector: {kubernetes.io/os: linux}
      securityContext: {runAsUser: 0, fsGroup: 2000, fsGroupChangePolicy: Always, supplementalGroups: [3000], sysctls: [{name: kernel.shm_rmid_forced, value: "1"}], seccompProfile: {type: Localhost, localhostProfile: agent.json}}
      tolerations: [{operator: Exists}, {key: spot, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 30}]
      topologySpreadConstraints: [{maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {app: agent}}, matchLabelKeys: [revision]}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}, {key: cores, operator: Gt, values: ["4"]}], matchFields: [{key: metadata.name, operator: NotIn, values: [node-2]}]}]
          preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, preference: {matchExpressions: [{key: ssd, operator: Exists}]}}]
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, namespaces: [demo], labelSelector: {matchLabels: {app: db}}}]
          preferredDuringSchedulingIgnoredDuringExecution: [{weight: 50, podAffinityTerm: {topologyKey: zone, namespaceSelector: {matchLabels: {team: a}}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: demo}
spec:
  replicas: 3
  serviceName: db
  podManagementPolicy: Parallel
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Delete}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db:1, volumeMounts: [{name: data, mountPath: /data}]}], volumes: [{name: scratch, emptyDir: {}}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], storageClassName: standard, volumeMode: Filesystem, resources: {requests: {storage: 1Gi}}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: manual, namespace: demo}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db:1}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed, namespace: demo}
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 2
  backoffLimit: 4
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  activeDeadlineSeconds: 60
  ttlSecondsAfterFinished: 60
  podReplacementPolicy: Failed
  successPolicy: {rules: [{succeededCount: 1}]}
  podFailurePolicy:
    rules:
    - {action: FailIndex, onExitCodes: {containerName: work, operator: In, values: [1, 42]}}
    - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template: {metadata: {labels: {app: work}}, spec: {restartPolicy: Never, containers: [{name: work, image: work:1, args: [go], resources: {limits: {cpu: 500m}}}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended, namespace: demo}
spec:
  suspend: true
  manualSelector: true
  selector: {matchLabels: {app: work}}
  template: {metadata: {labels: {app: work}}, spec: {restartPolicy: OnFailure, nodeSelector: {zone: a}, containers: [{name: work, image: work}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: demo}
spec:
  schedule: "*/15 0-6 1,15 jan-jun mon"
  timeZone: Europe/Oslo
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate: {spec: {backoffLimit: 1, completionMode: NonIndexed, template: {spec: {restartPolicy: Never, containers: [{name: work, image: work:1}]}}}}
---
apiVersion: v1
kind: Service
metadata: {name: outer, namespace: demo}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http, nodePort: 30080, appProtocol: http}, {name: dns, port: 53, targetPort: 5353, protocol: UDP}]
  externalTrafficPolicy: Local
  healthCheckNodePort: 30090
  loadBalancerClass: example.com/outer
  loadBalancerSourceRanges: [10.0.0.0/8]
  allocateLoadBalancerNodePorts: true
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
---
apiVersion: v1
kind: Service
metadata: {name: inner, namespace: demo}
spec: {type: ClusterIP, clusterIP: 10.96.3.4, ipFamilies: [IPv4], ipFamilyPolicy: SingleStack, externalIPs: [192.0.2.1], internalTrafficPolicy: Local, trafficDistribution: PreferClose, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: headless, namespace: demo}
spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: alias, namespace: demo}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: demo}
spec:
  ingressClassName: contour
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: static}}
  tls: [{hosts: [web.example.com], secretName: web-tls}]
  rules:
  - host: web.example.com
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
      - {path: /api/.*, pathType: ImplementationSpecific, backend: {service: {name: api, port: {name: http}}}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec: {controller: example.com/edge, parameters: {apiGroup: example.com, kind: Edge, name: main, scope: Namespace, namespace: demo}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web, namespace: demo}
spec:
  podSelector: {matchLabels: {app: web}}
  policyTypes: [Ingress, Egress]
  ingress: [{from: [{podSelector: {matchLabels: {app: api}}, namespaceSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}}], ports: [{port: http, protocol: TCP}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{port: 8000, endPort: 9000}]}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: shared}
spec:
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteMany, ReadOnlyMany]
  persistentVolumeReclaimPolicy: Retain
  storageClassName: slow
  mountOptions: [ro]
  claimRef: {namespace: demo, name: shared}
  csi: {driver: smb.csi.k8s.io, volumeHandle: one, readOnly: false, volumeAttributes: {source: //files/share}, nodeStageSecretRef: {name: keys, namespace: demo}, nodePublishSecretRef: {name: keys, namespace: demo}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOncePod]
  volumeMode: Block
  local: {path: /dev/sdb}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restored, namespace: demo}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: standard
  volumeMode: Filesystem
  selector: {matchLabels: {tier: fast}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: static, namespace: demo}
spec: {accessModes: [ReadWriteMany], storageClassName: "", volumeName: shared, resources: {requests: {storage: 1Gi}, limits: {storage: 2Gi}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zoned}
provisioner: disk.example.com
parameters: {type: ssd}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a, b]}]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: demo}
rules: [{apiGroups: [""], resources: [pods], resourceNames: [web], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: monitor}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
aggregationRule: {clusterRoleSelectors: [{matchLabels: {monitor: "true"}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: readers, namespace: demo}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: web}, {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "team:a"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: monitors}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: monitor}
subjects: [{kind: ServiceAccount, name: web, namespace: demo}, {kind: User, name: lead@example.com}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fixed, namespace: demo, ownerReferences: [{apiVersion: v1, kind: Pod, name: web, uid: 0a1b, controller: true}]}
immutable: true
data: {web.conf: text}
binaryData: {logo.png: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: certificate, namespace: demo}
type: kubernetes.io/tls
immutable: true
data: {tls.crt: AAEC}
stringData: {tls.key: text}
---
apiVersion: v1
kind: Secret
metadata: {name: pull, namespace: demo}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {}}'}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: demo}
type: kubernetes.io/basic-auth
stringData: {username: web, ssh-privatekey: text}
---
apiVersion: v1
kind: Namespace
metadata: {name: team, labels: {pod-security.kubernetes.io/enforce: restricted}}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: demo}
automountServiceAccountToken: false
secrets: [{name: token}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: scoped, namespace: demo}
spec:
  hard: {pods: 10, requests.cpu: 4, limits.memory: 8Gi, requests.nvidia.com/gpu: 2}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}, {scopeName: NotBestEffort, operator: Exists}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: counts, namespace: demo}
spec: {hard: {services: 5, requests.storage: 1Ti, count/deployments.apps: 3, ephemeral-storage: 1Gi}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits, namespace: demo}
spec:
  limits:
  - {type: Container, min: {cpu: 100m}, defaultRequest: {cpu: 200m}, default: {cpu: 500m, memory: 1Gi}, max: {cpu: 2}, maxLimitRequestRatio: {cpu: 4}}
  - {type: Pod, max: {memory: 4Gi}}
  - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: demo}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 5
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  - {type: ContainerResource, containerResource: {name: memory, container: web, target: {type: AverageValue, averageValue: 1Gi}}}
  - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 10}}}
  - {type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: web}, metric: {name: hits}, target: {type: Value, value: 10}}}
  - {type: External, external: {metric: {name: queue, selector: {matchLabels: {queue: a}}}, target: {type: Value, value: 10}}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 60, selectPolicy: Min, policies: [{type: Percent, value: 10, periodSeconds: 60}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: demo}
spec: {minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: web}}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
preemptionPolicy: Never
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
- name: check.example.com
  admissionReviewVersions: [v1, v2]
  sideEffects: None
  failurePolicy: Ignore
  matchPolicy: Exact
  timeoutSeconds: 5
  clientConfig: {service: {name: guard, namespace: demo, path: /validate/v1, port: 8443}, caBundle: Y2E=}
  rules: [{apiGroups: ["", apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, "deployments/*"], scope: Namespaced}]
  namespaceSelector: {matchExpressions: [{key: team, operator: NotIn, values: [ops]}]}
  matchConditions: [{name: people, expression: "!request.userInfo.username.startsWith('system:')"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: inject}
webhooks:
- name: inject.example.com
  admissionReviewVersions: [v1beta1]
  sideEffects: NoneOnDryRun
  reinvocationPolicy: IfNeeded
  clientConfig: {url: "https://hooks.example.com:8443/inject"}
  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*", "*/scale"]}]
  objectSelector: {matchLabels: {inject: "yes"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
    excludeResourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [DELETE], resources: ["*/*"], resourceNames: [web]}]
  matchConditions: [{name: example.com/scaled, expression: has(object.spec.replicas)}]
  variables: [{name: most, expression: int(params.data.most)}]
  validations:
  - {expression: object.spec.replicas <= variables.most, message: too many, messageExpression: "'over ' + string(variables.most)", reason: Invalid}
  auditAnnotations: [{key: count, valueExpression: string(object.spec.replicas)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec:
  policyName: replicas
  validationActions: [Deny, Audit]
  paramRef: {name: limits, namespace: demo, parameterNotFoundAction: Deny}
  matchResources: {matchPolicy: Equivalent, namespaceSelector: {matchLabels: {team: shop}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: selected}
spec: {policyName: replicas, validationActions: [Warn], paramRef: {selector: {}, parameterNotFoundAction: Allow}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec:
  group: metrics.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: false
  caBundle: Y2E=
  service: {name: metrics, namespace: demo, port: 443}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: runsc
overhead: {podFixed: {cpu: 250m, memory: 120Mi}}
scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Equal, value: "true", effect: NoSchedule}]}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: web, namespace: demo}
spec:
  replicas: 2
  minReadySeconds: 5
  selector: {app: web}
  template: {metadata: {labels: {app: web, tier: front}}, spec: {containers: [{name: web, image: web:1}]}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: web, namespace: demo}
template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Never, containers: [{name: web, image: web:1}]}}
---
apiVersion: v1
kind: Endpoints
metadata: {name: database, namespace: demo}
subsets:
- addresses: [{ip: 10.1.0.4, hostname: first, nodeName: node-1}]
  ports: [{name: sql, port: 5432, protocol: TCP, appProtocol: example.com/sql}, {name: metrics, port: 9187}]
- notReadyAddresses: [{ip: "fd00::4"}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: database, namespace: demo}
addressType: IPv4
endpoints:
- {addresses: [10.1.0.4], conditions: {ready: true}, hostname: first, nodeName: node-1, zone: a, hints: {forZones: [{name: a}], forNodes: [{name: node-1}]}}
ports: [{name: sql, port: 5432, protocol: TCP, appProtocol: example.com/sql}, {port: 9187}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: outside, namespace: demo}
addressType: FQDN
endpoints: [{addresses: [db.example.com]}]
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: more}
spec: {cidrs: [10.200.0.0/24, "fd00:1::/112"]}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disk.example.com}
spec:
  attachRequired: false
  podInfoOnMount: true
  storageCapacity: true
  fsGroupPolicy: File
  nodeAllocatableUpdatePeriodSeconds: 60
  volumeLifecycleModes: [Persistent, Ephemeral]
  tokenRequests: [{audience: vault, expirationSeconds: 3600}]
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: fast}
driverName: disk.example.com
parameters: {iops: "3000"}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader, namespace: demo}
spec: {holderIdentity: web-0, leaseDurationSeconds: 15, leaseTransitions: 1, renewTime: "2025-01-01T00:00:00.000000Z"}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: operator}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: workload-high}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - {kind: ServiceAccount, serviceAccount: {name: operator, namespace: demo}}
    - {kind: Group, group: {name: operators}}
    - {kind: User, user: {name: ada}}
    resourceRules: [{verbs: [get, list], apiGroups: [""], resources: ["*"], namespaces: [demo], clusterScope: false}]
    nonResourceRules: [{verbs: ["*"], nonResourceURLs: [/healthz, "/metrics/*"]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: operators}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 20
    borrowingLimitPercent: 50
    limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec:
  selectors: [{cel: {expression: device.driver == 'gpu.example.com'}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {sharing: slices}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpus, namespace: demo}
spec:
  devices:
    requests:
    - {name: main, exactly: {deviceClassName: gpu.example.com, allocationMode: ExactCount, count: 2}}
    - {name: spare, firstAvailable: [{name: large, deviceClassName: large, allocationMode: All}, {name: small, deviceClassName: small}]}
    constraints: [{requests: [main, spare/large], matchAttribute: example.com/numa}]
    config: [{requests: [main], opaque: {driver: gpu.example.com, parameters: {sharing: none}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu, namespace: demo}
spec:
  metadata: {labels: {app: web}}
  spec: {devices: {requests: [{name: main, exactly: {deviceClassName: gpu.example.com}}]}}
