- name: a plain pod meets baseline
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a}]}}
  expected: []

- name: a plain pod lacks four settings of restricted
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}
  object: {kind: Pod, spec: {initContainers: [{name: wait, image: a}], containers: [{name: app, image: a}]}}
  expected:
    - 'spec.initContainers[0]: the pod breaks the level restricted (v1.34) that Namespace a enforces: allowPrivilegeEscalation is not false in `wait`, `app`; capabilities.drop lacks ALL in `wait`, `app`; seccompProfile is not set in `wait`, `app`; runAsNonRoot is not set in `wait`, `app` (set `securityContext.allowPrivilegeEscalation: false`; set `securityContext.capabilities.drop: [ALL]`; set `securityContext.seccompProfile.type: RuntimeDefault`; set `securityContext.runAsNonRoot: true`)'
    - 'by Namespace/a metadata.labels["pod-security.kubernetes.io/enforce"]'

- name: the pod may set what its containers lack
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}
  object: {kind: Pod, spec: {securityContext: {runAsNonRoot: true}, containers: [{name: app, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}}
  expected: []

- name: a container does not make up for its pod
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}
  object: {kind: Pod, spec: {securityContext: {runAsNonRoot: false, runAsUser: 0}, containers: [{name: app, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, runAsNonRoot: true}}]}}
  expected:
    - 'spec.securityContext.runAsNonRoot: the pod breaks the level restricted (v1.34) that Namespace a enforces: runAsNonRoot is false; runAsUser is 0 (set `securityContext.runAsNonRoot: true`; run as another user)'
    - 'by Namespace/a metadata.labels["pod-security.kubernetes.io/enforce"]'

- name: what reaches the host
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
  object: {kind: Pod, spec: {hostPID: true, volumes: [{name: v, hostPath: {path: /}}], containers: [{name: app, image: a, securityContext: {privileged: true, capabilities: {add: [CHOWN, NET_RAW]}}, ports: [{containerPort: 80, hostPort: 80}]}]}}
  expected:
    - 'spec.hostPID: the pod breaks the level baseline (v1.34) that Namespace a enforces: hostPID is true; volume `v` is a hostPath; privileged is true in `app`; capability NET_RAW is added in `app`; hostPort 80 is used in `app` (share no namespace with the host; use a claim or an `emptyDir`; remove `privileged`; do not add the capability; use a Service for the port)'
    - 'by Namespace/a metadata.labels["pod-security.kubernetes.io/enforce"]'

- name: profiles and labels
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
  object: {kind: Pod, metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/app: unconfined}}, spec: {securityContext: {seccompProfile: {type: Unconfined}}, containers: [{name: app, image: a, securityContext: {seLinuxOptions: {type: spc_t, level: s0}}}]}}
  expected:
    - 'metadata.annotations["container.apparmor.security.beta.kubernetes.io/app"]: the pod breaks the level baseline (v1.34) that Namespace a enforces: annotation container.apparmor.security.beta.kubernetes.io/app is unconfined; seccompProfile.type is Unconfined; appArmorProfile.type is Unconfined in `app`; seLinuxOptions.type is spc_t in `app` (set the annotation to `runtime/default`; set `seccompProfile.type: RuntimeDefault`; set `appArmorProfile.type: RuntimeDefault`; keep only `level` in `seLinuxOptions`)'
    - 'by Namespace/a metadata.labels["pod-security.kubernetes.io/enforce"]'

- name: restricted allows fewer volumes
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}
  object: {kind: Pod, spec: {volumes: [{name: v, nfs: {server: a, path: /}}], containers: [{name: app, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, runAsNonRoot: true}}]}}
  expected:
    - 'spec.volumes[0].nfs: the pod breaks the level restricted (v1.34) that Namespace a enforces: volume `v` is of type nfs (use a claim or an `emptyDir`)'
    - 'by Namespace/a metadata.labels["pod-security.kubernetes.io/enforce"]'

- name: a probe's host is refused from 1.34
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a, livenessProbe: {tcpSocket: {host: b, port: 80}}}]}}
  expected:
    - 'spec.containers[0].livenessProbe.tcpSocket.host: the pod breaks the level baseline (v1.34) that Namespace a enforces: livenessProbe.tcpSocket.host is set in `app` (remove `host`)'
    - 'by Namespace/a metadata.labels["pod-security.kubernetes.io/enforce"]'

- name: a pinned version keeps its checks
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: v1.33}}}
  object: {kind: Pod, spec: {containers: [{name: app, image: a, livenessProbe: {tcpSocket: {host: b, port: 80}}}]}}
  expected: []

- name: no version is later than the release
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: v1.40}}}
  minor: 33
  object: {kind: Pod, spec: {containers: [{name: app, image: a, livenessProbe: {tcpSocket: {host: b, port: 80}}}]}}
  expected: []

- name: a sysctl before it is safe
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
  minor: 36
  object: {kind: Pod, spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_notsent_lowat, value: '1'}]}, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.securityContext.sysctls[0].name: the pod breaks the level baseline (v1.36) that Namespace a enforces: sysctl net.ipv4.tcp_notsent_lowat is not among the safe ones (remove the sysctl)'
    - 'by Namespace/a metadata.labels["pod-security.kubernetes.io/enforce"]'

- name: a sysctl once it is safe
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
  minor: 37
  object: {kind: Pod, spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_notsent_lowat, value: '1'}]}, containers: [{name: app, image: a}]}}
  expected: []

- name: root in a user namespace before 1.35
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}
  object: {kind: Pod, spec: {hostUsers: false, containers: [{name: app, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, runAsUser: 0}}]}}
  expected:
    - 'spec.containers[0].securityContext.runAsUser: the pod breaks the level restricted (v1.34) that Namespace a enforces: runAsUser is 0 in `app`; runAsNonRoot is not set in `app` (run as another user; set `securityContext.runAsNonRoot: true`)'
    - 'by Namespace/a metadata.labels["pod-security.kubernetes.io/enforce"]'

- name: root in a user namespace from 1.35
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}
  minor: 35
  object: {kind: Pod, spec: {hostUsers: false, containers: [{name: app, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, runAsUser: 0}}]}}
  expected: []

- name: baseline lets a user namespace unmask proc
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
  minor: 35
  object: {kind: Pod, spec: {hostUsers: false, containers: [{name: app, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, procMount: Unmasked}}]}}
  expected: []

- name: restricted does not
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}
  minor: 35
  object: {kind: Pod, spec: {hostUsers: false, containers: [{name: app, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, procMount: Unmasked}}]}}
  expected:
    - 'spec.containers[0].securityContext.procMount: the pod breaks the level restricted (v1.35) that Namespace a enforces: procMount is Unmasked in `app` (remove `procMount`)'
    - 'by Namespace/a metadata.labels["pod-security.kubernetes.io/enforce"]'

- name: Windows needs none of Linux's settings
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}
  object: {kind: Pod, spec: {os: {name: windows}, securityContext: {runAsNonRoot: true}, containers: [{name: app, image: a}]}}
  expected: []

- name: warn refuses nothing
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/warn: restricted}}}
  object: {kind: Pod, spec: {hostPID: true, containers: [{name: app, image: a}]}}
  expected: []

- name: an update that keeps the images passes
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
  old: {kind: Pod, spec: {hostPID: true, containers: [{name: app, image: a}]}}
  object: {kind: Pod, metadata: {labels: {a: b}}, spec: {hostPID: true, containers: [{name: app, image: a}]}}
  expected: []

- name: a new image is checked
  world:
    - {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
  old: {kind: Pod, spec: {hostPID: true, containers: [{name: app, image: b}]}}
  object: {kind: Pod, spec: {hostPID: true, containers: [{name: app, image: a}]}}
  expected:
    - 'spec.hostPID: the pod breaks the level baseline (v1.34) that Namespace a enforces: hostPID is true (share no namespace with the host)'
    - 'by Namespace/a metadata.labels["pod-security.kubernetes.io/enforce"]'

- name: invalid labels
  object: {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: restriced, pod-security.kubernetes.io/enforce-version: '1.30'}}}
  expected:
    - 'metadata.labels["pod-security.kubernetes.io/enforce"]: `restriced` is not a level of Pod Security (did you mean `restricted`?)'
    - 'metadata.labels["pod-security.kubernetes.io/enforce-version"]: `1.30` is not a version of Pod Security (write `latest`, or such as `v1.34`)'

- name: an update to an invalid label
  old: {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
  object: {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforce: strict}}}
  expected:
    - 'metadata.labels["pod-security.kubernetes.io/enforce"]: `strict` is not a level of Pod Security (expected one of `privileged`, `baseline`, `restricted`)'

- name: the server ignores an unknown label
  object: {kind: Namespace, metadata: {labels: {pod-security.kubernetes.io/enforced: x}}}
  expected: []
