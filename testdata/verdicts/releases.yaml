# Model-written cases, each judged by the kube-apiserver of 1.33 to 1.37 with its default feature gates.
#
# `with` is merged into the base, and so is `before`, which makes the case an update. `refused`, `dropped` and
# `deprecated` list the releases whose server does so. `missed` lists those in which beget lets it pass all the same.
bases:
  pod: {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: demo}, spec: {containers: [{name: a, image: a}]}}
  deployment: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: demo}, spec: &workload {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}}
  stateful-set: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a, namespace: demo}, spec: *workload}
  job: {apiVersion: batch/v1, kind: Job, metadata: {name: a, namespace: demo}, spec: &job {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}
  cron-job: {apiVersion: batch/v1, kind: CronJob, metadata: {name: a, namespace: demo}, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
  service: {apiVersion: v1, kind: Service, metadata: {name: a, namespace: demo}, spec: {ports: [{port: 80}]}}
  ingress: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, namespace: demo}, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
  network-policy: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a, namespace: demo}, spec: {podSelector: {}}}
  mutating-policy: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy, metadata: {name: a}, spec: {reinvocationPolicy: Never, matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [things]}]}, mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{}"}}]}}
  autoscaler: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a, namespace: demo}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
  claim: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, namespace: demo}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  volume: {apiVersion: v1, kind: PersistentVolume, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nfs: {server: a, path: /a}}}
  none: {metadata: {name: a}}
cases:
- name: service name with a digit first
  base: service
  with: {metadata: {name: 1a}}
  refused: [33, 34, 35]
- name: ingress to a service with a digit first
  base: ingress
  with: {spec: {defaultBackend: {service: {name: 1a}}}}
  refused: [33, 34, 35]
- name: traffic to the same zone
  base: service
  with: {spec: {trafficDistribution: PreferSameZone}}
  refused: [33]
- name: traffic to what is close
  base: service
  with: {spec: {trafficDistribution: PreferClose}}
  deprecated: [35, 36, 37]
- name: external addresses
  base: service
  with: {spec: {externalIPs: [192.0.2.1]}}
  deprecated: [36, 37]
- name: external addresses of a headless service
  base: service
  with: {spec: {clusterIP: None, externalIPs: [192.0.2.1]}}
- name: load balancer address
  base: service
  with: {spec: {type: LoadBalancer, loadBalancerIP: 192.0.2.01}}
- name: topology hints
  base: service
  with: {metadata: {annotations: {service.kubernetes.io/topology-aware-hints: auto}}}
  deprecated: [33, 34, 35, 36, 37]
- name: external address with a leading zero
  base: service
  with: {spec: {externalIPs: [192.0.2.01]}}
  refused: [36, 37]
- name: cluster address with a leading zero
  base: service
  with: {spec: {clusterIP: 10.96.0.077}}
  refused: [36, 37]
- name: source range with host bits
  base: service
  with: {spec: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.1/24]}}
  refused: [36, 37]
- name: source range with spaces
  base: service
  with: {spec: {type: LoadBalancer, loadBalancerSourceRanges: [" 192.0.2.0/24"]}}
- name: source range annotation with host bits
  base: service
  with: {metadata: {annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "192.0.2.1/24"}}, spec: {type: LoadBalancer}}
  refused: [36, 37]
- name: block with host bits
  base: network-policy
  with: {spec: {egress: [{to: [{ipBlock: {cidr: 10.0.0.1/8}}]}]}}
  refused: [36, 37]
- name: block with a zero before its length
  base: network-policy
  with: {spec: {egress: [{to: [{ipBlock: {cidr: 10.0.0.0/08}}]}]}}
  refused: [36, 37]
- name: block in capitals
  base: network-policy
  with: {spec: {egress: [{to: [{ipBlock: {cidr: "2001:DB8:0::/64"}}]}]}}
- name: block of mapped addresses
  base: network-policy
  with: {spec: {egress: [{to: [{ipBlock: {cidr: "::ffff:10.0.0.0/104"}}]}]}}
  refused: [36, 37]
- name: exception with host bits
  base: network-policy
  with: {spec: {egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.1/16]}}]}]}}
  refused: [36, 37]
- name: name server with a leading zero
  base: pod
  with: {spec: {dnsConfig: {nameservers: [010.0.0.1]}}}
  refused: [36, 37]
- name: host alias with a mapped address
  base: pod
  with: {spec: {hostAliases: [{ip: "::ffff:10.0.0.1", hostnames: [a]}]}}
  refused: [36, 37]
- name: host alias in capitals
  base: pod
  with: {spec: {hostAliases: [{ip: "2001:DB8:0::1", hostnames: [a]}]}}
- name: search domain with an underscore
  base: pod
  with: {spec: {dnsConfig: {searches: [_a.example.com]}}}
- name: variable with a space
  base: pod
  with: {spec: {containers: [{name: a, image: a, env: [{name: "a b", value: a}]}]}}
- name: sleep of zero
  base: pod
  with: {spec: {containers: [{name: a, image: a, lifecycle: {preStop: {sleep: {seconds: 0}}}}]}}
- name: toleration that compares
  base: pod
  with: {spec: {tolerations: [{key: a, operator: Gt, value: "1"}]}}
  refused: [33, 34, 35, 36, 37]
- name: stop signal
  base: pod
  with: {spec: {containers: [{name: a, image: a, lifecycle: {stopSignal: SIGTERM}}]}}
  dropped: [33, 34, 35, 36, 37]
- name: container that restarts
  base: pod
  with: {spec: {containers: [{name: a, image: a, restartPolicy: Always}]}}
  refused: [33]
  dropped: [34]
- name: container that never restarts
  base: pod
  with: {spec: {containers: [{name: a, image: a, restartPolicy: Never}]}}
  refused: [33]
  dropped: [34]
- name: container with a wrong restart policy
  base: pod
  with: {spec: {containers: [{name: a, image: a, restartPolicy: Sometimes}]}}
  refused: [33, 35, 36, 37]
  dropped: [34]
- name: init container that restarts on failure
  base: pod
  with: {spec: {initContainers: [{name: i, image: a, restartPolicy: OnFailure}]}}
  refused: [33]
  dropped: [34]
- name: init container with a wrong restart policy
  base: pod
  with: {spec: {initContainers: [{name: i, image: a, restartPolicy: Sometimes}]}}
  refused: [33, 35, 36, 37]
  dropped: [34]
- name: init container with a resize policy
  base: pod
  with: {spec: {initContainers: [{name: i, image: a, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]}}
  refused: [36, 37]
- name: init container that resizes in place
  base: pod
  with: {spec: {initContainers: [{name: i, image: a, resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]}]}}
- name: restart rule
  base: pod
  with: {spec: {containers: [{name: a, image: a, restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}]}}
  refused: [33]
  dropped: [34]
- name: restart rule without a policy
  base: pod
  with: {spec: {containers: [{name: a, image: a, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}]}}
  refused: [33, 35, 36, 37]
  dropped: [34]
- name: restart rule without an action
  base: pod
  with: {spec: {containers: [{name: a, image: a, restartPolicy: Never, restartPolicyRules: [{exitCodes: {operator: In, values: [1]}}]}]}}
  refused: [33, 35, 36, 37]
  dropped: [34]
- name: restart rule without codes
  base: pod
  with: {spec: {containers: [{name: a, image: a, restartPolicy: Never, restartPolicyRules: [{action: Restart}]}]}}
  refused: [33, 35, 36, 37]
  dropped: [34]
- name: restart rule with a wrong operator
  base: pod
  with: {spec: {containers: [{name: a, image: a, restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: Is, values: [1]}}]}]}}
  refused: [33, 35, 36, 37]
  dropped: [34]
- name: restart rule for all containers
  base: pod
  with: {spec: {containers: [{name: a, image: a, restartPolicy: Never, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [1]}}]}]}}
  refused: [33, 35]
  dropped: [34]
- name: restart rule of a sidecar
  base: pod
  with: {spec: {initContainers: [{name: i, image: a, restartPolicy: Always, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}]}}
  refused: [33, 35]
  dropped: [34]
- name: variable from a file
  base: pod
  with: {spec: {volumes: [{name: v, emptyDir: {}}], containers: [{name: a, image: a, env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: a, key: A}}}]}]}}
  refused: [33, 34]
  missed: [34]
- name: variable from a file without a key
  base: pod
  with: {spec: {volumes: [{name: v, emptyDir: {}}], containers: [{name: a, image: a, env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: a}}}]}]}}
  refused: [33, 34, 35, 36, 37]
  missed: [34]
- name: variable from a file in no volume
  base: pod
  with: {spec: {containers: [{name: a, image: a, env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: a, key: A}}}]}]}}
  refused: [33, 34, 35, 36, 37]
  missed: [34]
- name: variable from a file in a secret
  base: pod
  with: {spec: {volumes: [{name: v, secret: {secretName: a}}], containers: [{name: a, image: a, env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: a, key: A}}}]}]}}
  refused: [33, 34, 35, 36, 37]
  missed: [34]
- name: host name override
  base: pod
  with: {spec: {hostnameOverride: a.example.com}}
  refused: [33]
  dropped: [34]
- name: host name override in capitals
  base: pod
  with: {spec: {hostnameOverride: A}}
  refused: [33, 35, 36, 37]
  dropped: [34]
- name: host name override on the host's network
  base: pod
  with: {spec: {hostnameOverride: a, hostNetwork: true}}
  refused: [33, 35, 36, 37]
  dropped: [34]
- name: host name override as a full name
  base: pod
  with: {spec: {hostnameOverride: a, setHostnameAsFQDN: true}}
  refused: [33, 35, 36, 37]
  dropped: [34]
- name: image volume
  base: pod
  with: {spec: {volumes: [{name: v, image: {reference: a}}]}}
  dropped: [33, 34]
- name: image volume in a template
  base: deployment
  with: {spec: {template: {spec: {volumes: [{name: v, image: {reference: a}}]}}}}
  dropped: [33, 34]
- name: mounted image volume
  base: pod
  with: {spec: {volumes: [{name: v, image: {reference: a}}], containers: [{name: a, image: a, volumeMounts: [{name: v, mountPath: /v}]}]}}
  dropped: [33, 34]
- name: image volume without a reference
  base: pod
  with: {spec: {volumes: [{name: v, image: {}}]}}
  refused: [35, 36, 37]
  dropped: [33, 34]
- name: image volume without a reference in a template
  base: deployment
  with: {spec: {template: {spec: {volumes: [{name: v, image: {}}]}}}}
  refused: [37]
  dropped: [33, 34]
- name: image volume with a wrong pull policy
  base: pod
  with: {spec: {volumes: [{name: v, image: {reference: a, pullPolicy: Sometimes}}]}}
  refused: [35, 36, 37]
  dropped: [33, 34]
- name: trust bundle
  base: pod
  with: {spec: {volumes: [{name: v, projected: {sources: [{clusterTrustBundle: {name: a, path: a}}]}}]}}
  dropped: [33, 34, 35, 36]
- name: trust bundle without a path
  base: pod
  with: {spec: {volumes: [{name: v, projected: {sources: [{clusterTrustBundle: {name: a}}]}}]}}
  refused: [37]
  dropped: [33, 34, 35, 36]
- name: trust bundle without a name
  base: pod
  with: {spec: {volumes: [{name: v, projected: {sources: [{clusterTrustBundle: {path: a}}]}}]}}
  refused: [37]
  dropped: [33, 34, 35, 36]
- name: pod certificate
  base: pod
  with: {spec: {volumes: [{name: v, projected: {sources: [{podCertificate: {signerName: example.com/a, keyType: ED25519, credentialBundlePath: a}}]}}]}}
  refused: [33]
  dropped: [34, 35, 36]
- name: pod certificate without a signer
  base: pod
  with: {spec: {volumes: [{name: v, projected: {sources: [{podCertificate: {keyType: ED25519, credentialBundlePath: a}}]}}]}}
  refused: [33, 37]
  dropped: [34, 35, 36]
- name: resources of a whole pod
  base: pod
  with: {spec: {resources: {limits: {cpu: "1"}}}}
  dropped: [33]
- name: storage for a whole pod
  base: pod
  with: {spec: {resources: {limits: {ephemeral-storage: 1Gi}}}}
  refused: [34, 35, 36, 37]
  dropped: [33]
- name: workload reference
  base: pod
  with: {spec: {workloadRef: {name: a, podGroup: a}}}
  refused: [33, 34, 36, 37]
  dropped: [35]
- name: workload reference without a group
  base: pod
  with: {spec: {workloadRef: {name: a}}}
  refused: [33, 34, 36, 37]
  dropped: [35]
- name: scheduling group
  base: pod
  with: {spec: {schedulingGroup: {podGroupName: a}}}
  refused: [33, 34, 35]
  dropped: [36, 37]
- name: eviction responders
  base: pod
  with: {spec: {evictionResponders: [{name: example.com/a, priority: 1}]}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: eviction responder without a name
  base: pod
  with: {spec: {evictionResponders: [{}]}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: owner of a volume's files
  base: pod
  with: {spec: {volumes: [{name: v, secret: {secretName: a, defaultUser: 1}}]}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: owner of one file
  base: pod
  with: {spec: {volumes: [{name: v, configMap: {name: a, items: [{key: a, path: a, user: 1}]}}]}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: mode of an empty folder
  base: pod
  with: {spec: {volumes: [{name: v, emptyDir: {mode: 448}}]}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: probe with TLS
  base: pod
  with: {spec: {containers: [{name: a, image: a, livenessProbe: {grpc: {port: 80, mode: TLS}}}]}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: probe with a wrong mode
  base: pod
  with: {spec: {containers: [{name: a, image: a, livenessProbe: {grpc: {port: 80, mode: x}}}]}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: probe with HTTP/2
  base: pod
  with: {spec: {containers: [{name: a, image: a, livenessProbe: {httpGet: {port: 80, protocol: HTTP2}}}]}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: probe with a wrong protocol
  base: pod
  with: {spec: {containers: [{name: a, image: a, livenessProbe: {httpGet: {port: 80, protocol: x}}}]}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: options of a mount
  base: pod
  with: {spec: {volumes: [{name: v, emptyDir: {}}], containers: [{name: a, image: a, volumeMounts: [{name: v, mountPath: /v, bindMountOptions: [noexec]}]}]}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: user namespace on the host's network
  base: pod
  with: {spec: {hostUsers: false, hostNetwork: true}}
  refused: [33, 34, 35, 36, 37]
- name: user namespace with a device
  base: pod
  with: {spec: {hostUsers: false, volumes: [{name: v, persistentVolumeClaim: {claimName: a}}], containers: [{name: a, image: a, volumeDevices: [{name: v, devicePath: /v}]}]}}
  refused: [34, 35, 36, 37]
- name: SELinux by mount option
  base: pod
  with: {spec: {securityContext: {seLinuxChangePolicy: MountOption}}}
  refused: [33, 34, 35, 36]
  missed: [34]
- name: spread by a key that is in a template's selector
  base: deployment
  with: {spec: {template: {spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [app], labelSelector: {matchLabels: {app: a}}}]}}}}
  refused: [33]
- name: git volume
  base: pod
  with: {spec: {volumes: [{name: v, gitRepo: {repository: a}}]}}
  deprecated: [33, 34, 35, 36, 37]
- name: ceph volume
  base: deployment
  with: {spec: {template: {spec: {volumes: [{name: v, cephfs: {monitors: [a]}}]}}}}
  deprecated: [33, 34, 35, 36, 37]
- name: gluster volume
  base: pod
  with: {spec: {volumes: [{name: v, glusterfs: {endpoints: a, path: a}}]}}
  deprecated: [33, 34, 35, 36, 37]
- name: disk volume
  base: pod
  with: {spec: {volumes: [{name: v, awsElasticBlockStore: {volumeID: a}}]}}
- name: portworx volume
  base: pod
  with: {spec: {volumes: [{name: v, portworxVolume: {volumeID: a}}]}}
- name: flex volume
  base: pod
  with: {spec: {volumes: [{name: v, flexVolume: {driver: a}}]}}
- name: older account field
  base: pod
  with: {spec: {serviceAccount: a}}
- name: old node label
  base: pod
  with: {spec: {nodeSelector: {beta.kubernetes.io/os: linux}}}
  deprecated: [33, 34, 35, 36, 37]
- name: master label
  base: cron-job
  with: {spec: {jobTemplate: {spec: {template: {spec: {nodeSelector: {node-role.kubernetes.io/master: ""}}}}}}}
  deprecated: [33, 34, 35, 36, 37]
- name: created-by label
  base: pod
  with: {spec: {nodeSelector: {app.kubernetes.io/created-by: a}}}
  deprecated: [33, 34, 35, 36, 37]
- name: master toleration
  base: pod
  with: {spec: {tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]}}
- name: old label in a required affinity
  base: job
  with: {spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: beta.kubernetes.io/arch, operator: Exists}]}]}}}}}}}
  deprecated: [33, 34, 35, 36, 37]
- name: old label in a preferred affinity
  base: pod
  with: {spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: beta.kubernetes.io/instance-type, operator: Exists}]}}]}}}}
  deprecated: [33, 34, 35, 36, 37]
- name: old label in a pod affinity
  base: pod
  with: {spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}, topologyKey: failure-domain.beta.kubernetes.io/zone}]}}}}
- name: old label to spread by
  base: pod
  with: {spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: failure-domain.beta.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]}}
  deprecated: [33, 34, 35, 36, 37]
- name: critical pod
  base: pod
  with: {metadata: {annotations: {scheduler.alpha.kubernetes.io/critical-pod: ""}}}
  deprecated: [33, 34, 35, 36, 37]
- name: sysctls annotation
  base: pod
  with: {metadata: {annotations: {security.alpha.kubernetes.io/sysctls: a=1}}}
  deprecated: [33, 34, 35, 36, 37]
- name: seccomp annotation
  base: pod
  with: {metadata: {annotations: {seccomp.security.alpha.kubernetes.io/pod: runtime/default}}}
  deprecated: [33, 34, 35, 36, 37]
- name: seccomp annotation beside its field
  base: pod
  with: {metadata: {annotations: {seccomp.security.alpha.kubernetes.io/pod: runtime/default}}, spec: {securityContext: {seccompProfile: {type: RuntimeDefault}}}}
- name: seccomp annotation of a container
  base: pod
  with: {metadata: {annotations: {container.seccomp.security.alpha.kubernetes.io/a: runtime/default}}}
  deprecated: [33, 34, 35, 36, 37]
- name: AppArmor annotation
  base: deployment
  with: {spec: {template: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/a: runtime/default}}}}}
  deprecated: [33, 34, 35, 36, 37]
- name: AppArmor annotation of a Pod
  base: pod
  with: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/a: runtime/default}}}
  deprecated: [33, 34, 35, 36, 37]
- name: AppArmor annotation beside its field
  base: deployment
  with: {spec: {template: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/a: runtime/default}}, spec: {securityContext: {appArmorProfile: {type: RuntimeDefault}}}}}}
- name: ingress class annotation
  base: ingress
  with: {metadata: {annotations: {kubernetes.io/ingress.class: a}}}
  deprecated: [33, 34, 35, 36, 37]
- name: ingress class annotation beside its field
  base: ingress
  with: {metadata: {annotations: {kubernetes.io/ingress.class: a}}, spec: {ingressClassName: a}}
- name: storage class annotation
  base: claim
  with: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}}
  deprecated: [33, 34, 35, 36, 37]
- name: storage class annotation in a template
  base: stateful-set
  with: {spec: {volumeClaimTemplates: [{metadata: {name: v, annotations: {volume.beta.kubernetes.io/storage-class: a}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
- name: storage class annotation of a volume
  base: volume
  with: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}}
  deprecated: [33, 34, 35, 36, 37]
- name: mount options annotation
  base: volume
  with: {metadata: {annotations: {volume.beta.kubernetes.io/mount-options: a}}}
  deprecated: [33, 34, 35, 36, 37]
- name: recycled volume
  base: volume
  with: {spec: {persistentVolumeReclaimPolicy: Recycle}}
  deprecated: [33, 34, 35, 36, 37]
- name: rbd volume
  base: volume
  with: {spec: {nfs: null, rbd: {monitors: [a], image: a}}}
  deprecated: [33, 34, 35, 36, 37]
- name: old label of a volume
  base: volume
  with: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: failure-domain.beta.kubernetes.io/region, operator: Exists}]}]}}}}
  deprecated: [33, 34, 35, 36, 37]
- name: old label of a storage class
  base: none
  with: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: a, allowedTopologies: [{matchLabelExpressions: [{key: failure-domain.beta.kubernetes.io/zone, values: [a]}]}]}
  deprecated: [33, 34, 35, 36, 37]
- name: old label of a runtime class
  base: none
  with: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a, scheduling: {nodeSelector: {beta.kubernetes.io/os: linux}}}
  deprecated: [33, 34, 35, 36, 37]
- name: old label of a capacity
  base: none
  with: {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {namespace: demo}, storageClassName: a, nodeTopology: {matchLabels: {beta.kubernetes.io/os: linux}}}
  deprecated: [33, 34, 35, 36, 37]
- name: mountable secrets
  base: none
  with: {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: demo, annotations: {kubernetes.io/enforce-mountable-secrets: "true"}}}
  deprecated: [33, 34, 35, 36, 37]
- name: endpoints
  base: none
  with: {apiVersion: v1, kind: Endpoints, metadata: {namespace: demo}}
  deprecated: [33, 34, 35, 36, 37]
- name: endpoints with a leading zero
  base: none
  with: {apiVersion: v1, kind: Endpoints, metadata: {namespace: demo}, subsets: [{addresses: [{ip: 10.0.0.01}], ports: [{port: 80}]}]}
  refused: [36, 37]
  deprecated: [33, 34, 35]
- name: first autoscaler
  base: autoscaler
  with: {apiVersion: autoscaling/v1}
- name: attributes class of a claim
  base: claim
  with: {spec: {volumeAttributesClassName: a}}
  dropped: [33]
- name: wrong attributes class of a claim
  base: claim
  with: {spec: {volumeAttributesClassName: A}}
  refused: [34, 35, 36, 37]
  dropped: [33]
- name: attributes class of a volume
  base: volume
  with: {spec: {nfs: null, csi: {driver: a, volumeHandle: a}, volumeAttributesClassName: a}}
  dropped: [33]
- name: source in another namespace
  base: claim
  with: {spec: {dataSourceRef: {kind: PersistentVolumeClaim, name: b, namespace: b}}}
  dropped: [33, 34, 35, 36, 37]
- name: attributes class
  base: none
  with: {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: a, parameters: {a: b}}
  refused: [33]
- name: quota by attributes class
  base: none
  with: {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: demo}, spec: {hard: {persistentvolumeclaims: "1"}, scopeSelector: {matchExpressions: [{scopeName: VolumeAttributesClass, operator: Exists}]}}}
- name: unavailable pods of a stateful set
  base: stateful-set
  with: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}}
  dropped: [33, 34, 35, 36]
- name: no unavailable pods of a stateful set
  base: stateful-set
  with: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 0}}}}
  refused: [37]
  dropped: [33, 34, 35, 36]
- name: too many unavailable pods of a stateful set
  base: stateful-set
  with: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 101%}}}}
  refused: [37]
  dropped: [33, 34, 35, 36]
- name: stateful set that is recreated
  base: stateful-set
  with: {spec: {updateStrategy: {type: Recreate}}}
  refused: [33, 34, 35, 36, 37]
- name: stateful set with a wrong service
  base: stateful-set
  with: {spec: {serviceName: A.b}}
  refused: [33, 34, 35, 36, 37]
- name: stateful set with a negative history
  base: stateful-set
  with: {spec: {revisionHistoryLimit: -1}}
- name: claim template without a size
  base: stateful-set
  with: {spec: {volumeClaimTemplates: [{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce]}}]}}
  refused: [34, 35, 36, 37]
- name: scheduling of a job
  base: job
  with: {spec: {scheduling: {}}}
  refused: [33, 34, 35, 36]
  dropped: [37]
- name: cron with a zone
  base: cron-job
  with: {spec: {schedule: "TZ=UTC 0 0 * * *"}}
  refused: [33, 34, 35, 36, 37]
- name: scaling to zero by an external metric
  base: autoscaler
  with: {spec: {minReplicas: 0, metrics: [{type: External, external: {metric: {name: a}, target: {type: Value, value: "1"}}}]}}
  refused: [33, 34, 35, 36]
- name: scaling to zero by CPU
  base: autoscaler
  with: {spec: {minReplicas: 0}}
  refused: [33, 34, 35, 36, 37]
- name: scaling tolerance
  base: autoscaler
  with: {spec: {behavior: {scaleUp: {tolerance: 50m}}}}
  dropped: [33, 34]
- name: negative scaling tolerance
  base: autoscaler
  with: {spec: {behavior: {scaleUp: {tolerance: "-1"}}}}
  refused: [35, 36, 37]
  dropped: [33, 34]
- name: scaling a target without a group
  base: autoscaler
  with: {spec: {scaleTargetRef: {apiVersion: null}}}
  refused: [34, 35, 36, 37]
- name: scaling by an object with a wrong version
  base: autoscaler
  with: {spec: {metrics: [{type: Object, object: {describedObject: {apiVersion: a/b/c, kind: A, name: a}, metric: {name: a}, target: {type: Value, value: "1"}}}]}}
  refused: [34, 35, 36, 37]
- name: network policy without a selector
  base: network-policy
  with: {spec: {podSelector: null, policyTypes: [Ingress]}}
- name: driver that updates its count
  base: none
  with: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {nodeAllocatableUpdatePeriodSeconds: 60}}
  dropped: [33, 34]
- name: driver that holds pods back
  base: none
  with: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {preventPodSchedulingIfMissing: true}}
  refused: [33, 34, 35]
  dropped: [36]
- name: device class without a spec
  base: none
  with: {apiVersion: resource.k8s.io/v1, kind: DeviceClass}
  refused: [33]
- name: resource claim without a spec
  base: none
  with: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {namespace: demo}}
  refused: [33]
- name: claim template without a spec
  base: none
  with: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {namespace: demo}, spec: {}}
  refused: [33]
- name: mutating policy
  base: mutating-policy
  with: {}
  refused: [33, 34, 35]
- name: mutating policy with a JSON patch
  base: mutating-policy
  with: {spec: {mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/a', value: variables.a}]"}}], variables: [{name: a, expression: "1"}]}}
  refused: [33, 34, 35]
- name: mutating policy that ignores failures and runs again
  base: mutating-policy
  with: {spec: {failurePolicy: Ignore, reinvocationPolicy: IfNeeded}}
  refused: [33, 34, 35]
- name: mutating policy without mutations
  base: mutating-policy
  with: {spec: {mutations: null}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy without a reinvocation policy
  base: mutating-policy
  with: {spec: {reinvocationPolicy: null}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy with an unknown reinvocation policy
  base: mutating-policy
  with: {spec: {reinvocationPolicy: Always}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy without constraints
  base: mutating-policy
  with: {spec: {matchConstraints: null}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy on deletions
  base: mutating-policy
  with: {spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [DELETE], resources: [things]}]}}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy with the other type's patch
  base: mutating-policy
  with: {spec: {mutations: [{patchType: JSONPatch, applyConfiguration: {expression: "Object{}"}}]}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy with an unknown type of patch
  base: mutating-policy
  with: {spec: {mutations: [{patchType: Merge, applyConfiguration: {expression: "Object{}"}}]}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy with no type of patch
  base: mutating-policy
  with: {spec: {mutations: [{applyConfiguration: {expression: "Object{}"}}]}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy with an unfinished expression
  base: mutating-policy
  with: {spec: {mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{"}}]}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy with nested messages
  base: mutating-policy
  with: {spec: {mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{metadata: Object.metadata{namespace: 'a', labels: {'a': 'b'}}, spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name,}) + []}}"}}]}}
  refused: [33, 34, 35]
- name: mutating policy with an optional field
  base: mutating-policy
  with: {spec: {mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{?spec: object.?spec}"}}]}}
  refused: [33, 34, 35]
- name: mutating policy with an escaped key
  base: mutating-policy
  with: {spec: {mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('a/b'), value: Object.metadata{}}]"}}]}}
  refused: [33, 34, 35]
- name: mutating policy with a string as a field's name
  base: mutating-policy
  with: {spec: {mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{'spec': 1}"}}]}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy with a message in a variable
  base: mutating-policy
  with: {spec: {mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{}"}}], variables: [{name: a, expression: "Object.spec{}"}]}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy with an escaped key in a variable
  base: mutating-policy
  with: {spec: {mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{}"}}], variables: [{name: a, expression: "jsonpatch.escapeKey('a')"}]}}
  refused: [33, 34, 35, 36, 37]
- name: mutating policy with an undeclared name
  base: mutating-policy
  with: {spec: {mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{spec: nothing}"}}]}}
  refused: [33, 34, 35, 36, 37]
  missed: [36, 37]
- name: mutating binding
  base: none
  with: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, spec: {policyName: a}}
  refused: [33, 34, 35]
- name: resources of a suspended job
  base: job
  before: {spec: {suspend: true}}
  with: {spec: {suspend: true, template: {spec: {containers: [{name: a, image: a, resources: {limits: {cpu: "1"}}}]}}}}
  refused: [33, 34, 35]
- name: resources of a job that is resumed
  base: job
  before: {spec: {suspend: true}}
  with: {spec: {template: {spec: {containers: [{name: a, image: a, resources: {limits: {cpu: "1"}}}]}}}}
  refused: [33, 34, 35]
- name: resources of a suspended job's init container
  base: job
  before: {spec: {suspend: true, template: {spec: {initContainers: [{name: i, image: a}]}}}}
  with: {spec: {suspend: true, template: {spec: {initContainers: [{name: i, image: a, resources: {limits: {cpu: "1"}}}]}}}}
  refused: [33, 34, 35]
- name: resources of a suspended job's pod
  base: job
  before: {spec: {suspend: true}}
  with: {spec: {suspend: true, template: {spec: {resources: {limits: {cpu: "1"}}}}}}
  refused: [34, 35, 36, 37]
  dropped: [33]
- name: image of a suspended job
  base: job
  before: {spec: {suspend: true}}
  with: {spec: {suspend: true, template: {spec: {containers: [{name: a, image: b}]}}}}
  refused: [33, 34, 35, 36, 37]
- name: resources of a running job
  base: job
  before: {}
  with: {spec: {template: {spec: {containers: [{name: a, image: a, resources: {limits: {cpu: "1"}}}]}}}}
  refused: [33, 34, 35, 36, 37]
- name: dropped field of a running job
  base: job
  before: {spec: {template: {spec: {containers: [{name: a, image: a, lifecycle: {stopSignal: SIGTERM}}]}}}}
  with: {spec: {template: {spec: {containers: [{name: a, image: a, lifecycle: {stopSignal: SIGINT}}]}}}}
  dropped: [33, 34, 35, 36, 37]
- name: affinity of a volume
  base: volume
  before: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}}
  with: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: b, operator: Exists}]}]}}}}
  refused: [33, 34, 35, 36, 37]
- name: service of a stateful set
  base: stateful-set
  before: {spec: {serviceName: a}}
  with: {spec: {serviceName: b}}
  refused: [33, 34, 35, 36, 37]
- name: sidecar that restarts itself
  base: pod
  with: {spec: {initContainers: [{name: i, image: a, restartPolicy: Always, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]}}
- name: init container with a resize policy in a template
  base: deployment
  with: {spec: {template: {spec: {initContainers: [{name: i, image: a, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]}}}}
  refused: [36, 37]
- name: sidecar's rule for all containers
  base: pod
  with: {spec: {initContainers: [{name: i, image: a, restartPolicy: Always, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [1]}}]}]}}
  refused: [33, 35]
  dropped: [34]
- name: restart rule without values
  base: pod
  with: {spec: {containers: [{name: a, image: a, restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In}}]}]}}
  refused: [33]
  dropped: [34]
- name: container that restarts in a job
  base: job
  with: {spec: {template: {spec: {containers: [{name: a, image: a, restartPolicy: Always}]}}}}
  refused: [33]
  dropped: [34]
- name: variable from a file above its volume
  base: pod
  with: {spec: {volumes: [{name: v, emptyDir: {}}], containers: [{name: a, image: a, env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: ../a, key: A}}}]}]}}
  refused: [33, 34, 35, 36, 37]
  missed: [34]
- name: variable from a file in a volume without a source
  base: pod
  with: {spec: {volumes: [{name: v}], containers: [{name: a, image: a, env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: /a, key: A}}}]}]}}
  refused: [33, 34]
  missed: [34]
- name: image volume without a reference in a job
  base: job
  with: {spec: {template: {spec: {volumes: [{name: v, image: {}}]}}}}
  refused: [37]
  dropped: [33, 34]
- name: image volume beside another source
  base: pod
  with: {spec: {volumes: [{name: v, image: {reference: a}, emptyDir: {}}]}}
  refused: [35, 36, 37]
  dropped: [33, 34]
- name: mounted image volume in a stateful set
  base: stateful-set
  with: {spec: {template: {spec: {volumes: [{name: v, image: {reference: a}}], containers: [{name: a, image: a, volumeMounts: [{name: v, mountPath: /v, subPath: a}]}]}}}}
  dropped: [33, 34]
- name: trust bundle with a name and a signer
  base: pod
  with: {spec: {volumes: [{name: v, projected: {sources: [{clusterTrustBundle: {name: a, signerName: example.com/a, path: a}}]}}]}}
  refused: [37]
  dropped: [33, 34, 35, 36]
- name: pod certificate with a wrong key type
  base: pod
  with: {spec: {volumes: [{name: v, projected: {sources: [{podCertificate: {signerName: example.com/a, keyType: x, credentialBundlePath: a}}]}}]}}
  refused: [33, 37]
  dropped: [34, 35, 36]
- name: empty host name override
  base: pod
  with: {spec: {hostnameOverride: ""}}
  refused: [33, 35, 36, 37]
  dropped: [34]
- name: claim template with a wrong name
  base: stateful-set
  with: {spec: {volumeClaimTemplates: [{metadata: {name: V}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  refused: [34, 35, 36, 37]
- name: external addresses of an external name
  base: service
  with: {spec: {externalIPs: [192.0.2.1], type: ExternalName, externalName: a}}
- name: cluster address that is mapped
  base: service
  with: {spec: {clusterIP: "::ffff:10.96.0.77"}}
  refused: [36, 37]
- name: claims of a whole pod
  base: pod
  with: {spec: {resources: {claims: [{name: a}]}, resourceClaims: [{name: a, resourceClaimName: a}]}}
  refused: [34, 35, 36, 37]
  dropped: [33]
- name: resources of a whole pod on Windows
  base: pod
  with: {spec: {os: {name: windows}, resources: {limits: {cpu: "1"}}}}
  refused: [34, 35, 36, 37]
  dropped: [33]
- name: resource claim of a pod without a source
  base: pod
  with: {spec: {resourceClaims: [{name: a}]}}
  refused: [34, 35, 36, 37]
  dropped: [33]
- name: container with a claim that its pod lacks
  base: pod
  with: {spec: {containers: [{name: a, image: a, resources: {claims: [{name: a}]}}]}}
  refused: [34, 35, 36, 37]
  dropped: [33]
- name: resource claim of a pod
  base: pod
  with: {spec: {resourceClaims: [{name: a, resourceClaimName: a}]}}
  dropped: [33]
- name: SELinux recursively
  base: pod
  with: {spec: {securityContext: {seLinuxChangePolicy: Recursive}}}
- name: driver with tokens in secrets
  base: none
  with: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {tokenRequests: [{audience: a}], serviceAccountTokenInSecrets: true}}
  refused: [33, 34]
- name: flocker volume
  base: pod
  with: {spec: {volumes: [{name: v, flocker: {datasetName: a}}]}}
  deprecated: [33, 34, 35, 36, 37]
- name: photon volume
  base: volume
  with: {spec: {nfs: null, photonPersistentDisk: {pdID: a}}}
  deprecated: [33, 34, 35, 36, 37]
- name: flocker as a volume
  base: volume
  with: {spec: {nfs: null, flocker: {datasetName: a}}}
- name: storage class annotation beside its field
  base: claim
  with: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}, spec: {storageClassName: a}}
  deprecated: [33, 34, 35, 36, 37]
- name: git volume of a replication controller
  base: none
  with: {apiVersion: v1, kind: ReplicationController, metadata: {namespace: demo}, spec: {template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: a}], volumes: [{name: v, gitRepo: {repository: a}}]}}}}
  deprecated: [33, 34, 35, 36, 37]
- name: git volume of a pod template
  base: none
  with: {apiVersion: v1, kind: PodTemplate, metadata: {namespace: demo}, template: {spec: {containers: [{name: a, image: a}], volumes: [{name: v, gitRepo: {repository: a}}]}}}
  deprecated: [33, 34, 35, 36, 37]
- name: stateful set without an image
  base: stateful-set
  with: {spec: {template: {spec: {containers: [{name: a}]}}}}
  refused: [34, 35, 36, 37]
- name: stateful set without containers
  base: stateful-set
  with: {spec: {template: {spec: {containers: null}}}}
  refused: [34, 35, 36, 37]
- name: stateful set that never restarts
  base: stateful-set
  with: {spec: {template: {spec: {restartPolicy: Never}}}}
  refused: [33, 34, 35, 36, 37]
- name: hint for a node
  base: none
  with: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {namespace: demo}, addressType: IPv4, endpoints: [{addresses: [10.0.0.1], hints: {forNodes: [{name: a}]}}]}
  dropped: [33]
- name: two hints for one node
  base: none
  with: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {namespace: demo}, addressType: IPv4, endpoints: [{addresses: [10.0.0.1], hints: {forNodes: [{name: a}, {name: a}]}}]}
  dropped: [33]
  refused: [34, 35, 36, 37]
