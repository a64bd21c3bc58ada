# All of admission at once, on top of the other families' rules. Each part is there only now and then.

Older: pods
Target: $(pod|pod|workload|claim)
groundwork: [$(storage-class), $(classes), $(account), $(parameters), !one [~, $(limit-ranges), $(default-resources)]]
residents: 2
subjects: 6
workloads: 2
resident: !one [$(pod), $(growing-claim), $(inner-service)]
namespace-labels: !one [~, $(security-labels), $(security-labels)]
rules: [!one [~, $(quotas), $(quotas)], !one [~, $(policies), $(policies)]]
subject: !one [$(pod), $(pod), $(pod), $(claim), $(service)]
pod-spec: !merge
- $(varied-pod-spec)
- securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
- $(scoping)
- !one [~, ~, ~, $(names-account)]
- !one [~, ~, ~, ~, $(pod-flaw)]
container: !merge
- $(varied-container)
- securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
