# Pods that are hardened but for a flaw or two, under every level and many versions.

residents: 2
namespace-labels: $(security-labels)
security-labels:
  pod-security.kubernetes.io/enforce 95%: $(baseline|baseline|baseline|restricted|restricted|restricted|restricted|restricted|restricted|privileged)
  pod-security.kubernetes.io/enforce-version 65%: !one [$(latest|v1.99|v1.0), v1.$(7|8|18|19|21|22|23|24|25|26|27|28|29|30|31|32|33|34)]
  pod-security.kubernetes.io/warn 20%: restricted
  pod-security.kubernetes.io/audit 20%: restricted

pod-spec: !one [$(linux-pod), $(linux-pod), $(linux-pod), $(linux-pod), $(linux-pod), $(linux-pod), $(linux-pod), $(windows-pod)]
pod-annotations: !one [~, ~, ~, ~, ~, ~, ~, ~, $(profile-annotation)]
profile-annotation: !one
- {container.apparmor.security.beta.kubernetes.io/main: $(runtime/default|unconfined|localhost/own)}
- {seccomp.security.alpha.kubernetes.io/pod: $(runtime/default|unconfined|docker/default)}
- {container.seccomp.security.alpha.kubernetes.io/main: $(runtime/default|unconfined|localhost/own)}

linux-pod: !merge
- $(plain-pod-spec)
- securityContext: {runAsNonRoot 92%: true, seccompProfile 92%: {type: RuntimeDefault}}
- !one [~, $(pod-flaw), $(pod-flaw), $(pod-flaw)]
pod-flaw: !one
- {$(hostNetwork|hostPID|hostIPC): !one [true, true, false]}
- {hostUsers: false, securityContext 60%: {runAsUser: 0}}
- {securityContext: {runAsNonRoot: false}}
- {securityContext: {$(runAsUser|runAsUser|runAsGroup|fsGroup): !one [0, 0, 1000]}}
- {securityContext: {seccompProfile: $(profile)}}
- {securityContext: {appArmorProfile: $(profile)}}
- {securityContext: {seLinuxOptions: $(se-linux)}}
- {securityContext: {sysctls: [{name: $(sysctl), value: "1"}]}}
- {securityContext: {sysctls: [{name: $(sysctl), value: "1"}]}}
- {volumes: [!merge [{name: files}, $(volume)]]}
- {volumes: [!merge [{name: files}, $(volume)]]}
profile: !one [{type: Unconfined}, {type: Unconfined}, {type: RuntimeDefault}, {type: Localhost, localhostProfile: own}]
se-linux:
  type 70%: $(container_t|container_init_t|container_kvm_t|container_engine_t|spc_t)
  user 15%: system_u
  role 15%: system_r
  level 40%: s0:c1
sysctl: !one
- kernel.$(shm_rmid_forced|msgmax)
- net.core.somaxconn
- net.ipv4.$(ip_local_port_range|tcp_syncookies|ping_group_range|ip_unprivileged_port_start|ip_local_reserved_ports)
- net.ipv4.$(tcp_keepalive_time|tcp_fin_timeout|tcp_keepalive_intvl|tcp_keepalive_probes|tcp_rmem|tcp_wmem)
volume: !one
- {}
- {emptyDir: {}}
- {hostPath: {path: /var/log}}
- {hostPath: {path: /}}
- {nfs: {server: files.example.com, path: /}}
- {iscsi: {targetPortal: "10.0.0.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0}}
- {csi: {driver: disk.example.com}}
- {configMap: {name: settings}}
- {downwardAPI: {}}
- {projected: {sources: [{serviceAccountToken: {path: token}}]}}

container: !merge
- image: $(image)
  securityContext: {allowPrivilegeEscalation 96%: false, capabilities 96%: {drop: [ALL]}}
- !one [~, $(container-flaw)]
container-flaw: !one
- {securityContext: {privileged: true, allowPrivilegeEscalation: true}}
- {securityContext: {allowPrivilegeEscalation: true, privileged 50%: false}}
- {securityContext: {capabilities: {add: [$(NET_BIND_SERVICE|NET_BIND_SERVICE|CHOWN|SYS_CHROOT|NET_RAW|SYS_ADMIN|chown)]}}}
- {securityContext: {capabilities: {drop: [$(all|NET_RAW), !one [~, ALL]]}}}
- {securityContext: {runAsNonRoot: !one [true, false]}}
- {securityContext: {runAsUser: !one [0, 1000]}}
- {securityContext: {seccompProfile: $(profile)}}
- {securityContext: {appArmorProfile: $(profile)}}
- {securityContext: {seLinuxOptions: $(se-linux)}}
- {securityContext: {procMount: $(Default|Default|Unmasked)}}
- {ports: [{containerPort: 8080, hostPort 60%: !one [8080, 0]}]}
- {$(livenessProbe|readinessProbe|startupProbe): {$(httpGet|tcpSocket): {port: 80, host 70%: 10.0.0.1}}}
- {lifecycle: {$(postStart|preStop): {httpGet: {port: 80, host 70%: 10.0.0.1}}}}

windows-pod:
  os 80%: {name: windows}
  securityContext: {runAsNonRoot 80%: true, windowsOptions 30%: {hostProcess: false}}
  containers: [{name: main, image: $(image)}]
