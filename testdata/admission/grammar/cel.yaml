# Expressions for the world's `Target`. Many read a field that only the server's defaults or admission's own changes
# supply, and some read one that may be absent, which is an error.

condition: !one
- $(fact)
- $(fact)
- "!$(fact)"
- $(fact) $(junction) $(fact)
- "$(fact) ? $(fact) : $(fact)"
- $(fact) == $(fact)
- variables.$(first|second)
- variables.first || $(fact)
junction: !one ["||", "&&"]
fact: !one [($(fact-$(Target))), ($(fact-$(Target))), ($(fact-$(Target))), ($(fact-$(Target))), ($(common-fact))]
is: $(==|==|!=)
compares: $(<|<=|==|>=|>)
every: $(all|all|exists|exists_one)

common-fact: !one
- object.metadata.labels.team $(is) 'red'
- "'team' in object.metadata.labels"
- object.metadata.?labels.?team.orValue('red') $(is) 'red'
- object.metadata.labels.size() $(compares) $(3|4)
- object.metadata.labels.exists(k, v, k.startsWith('te') && v.size() > 3)
- has(object.metadata.annotations)
- object.metadata.namespace == namespaceObject.metadata.name
- namespaceObject.metadata.labels.stage $(is) 'prod'
- namespaceObject.metadata.labels['kubernetes.io/metadata.name'] == request.namespace
- request.operation $(is) 'CREATE'
- request.kind.kind == object.kind && request.resource.version == 'v1'
- request.resource.group $(is) ''
- oldObject $(is) null
- oldObject == null || oldObject.metadata.labels == object.metadata.labels
- oldObject.metadata.labels.team == object.metadata.labels.team
- has(object.metadata.ownerReferences)
- object.metadata.?ownerReferences.orValue([]).all(o, o.kind $(is) '$(ReplicaSet|Job|Deployment)')
- object.metadata.labels.app.matches('^[a-z]+[0-$(1|3)]$')

parameter-fact: !one
- (object.metadata.labels.team $(is) params.data.team)
- (object.metadata.labels.size() > int(params.data.most))
- (params.metadata.name $(is) 'limits')
- (params != null && 'team' in params.data)
- (quantity(params.data.size).isLessThan(quantity('$(2G|2Gi)')))

spec: $(spec-of-$(Target))
spec-of-pod: object.spec
spec-of-workload: object.spec.template.spec

pod-spec-fact: !one
- $(spec).containers.$(every)(c, $(container-fact))
- $(spec).containers.$(every)(c, $(container-fact))
- $(spec).containers.$(every)(c, $(container-fact))
- ($(spec).containers + $(spec).?initContainers.orValue([])).$(every)(c, $(container-fact))
- $(spec).containers.filter(c, $(container-fact)).size() $(compares) 1
- $(spec).containers.all(i, c, i > 0 || $(container-fact))
- $(spec).initContainers.all(c, has(c.restartPolicy))
- $(spec).containers.map(c, c.name).isSorted()
- $(spec).containers.map(c, c.image.size()).$(sum|min|max)() $(compares) 26
- sets.$(contains|equivalent|intersects)($(spec).containers.map(c, c.name), ['main', '$(main|helper)'])
- $(spec).restartPolicy $(is) 'Always'
- $(spec).dnsPolicy == 'ClusterFirst' && $(spec).schedulerName $(is) 'default-scheduler'
- $(spec).terminationGracePeriodSeconds $(compares) 30
- has($(spec).$(securityContext|hostNetwork|serviceAccountName|serviceAccount|volumes|tolerations|enableServiceLinks|priority))
- "!$(spec).hostNetwork"
- $(spec).?hostNetwork.orValue(false) == false
- $(spec).securityContext.?runAsNonRoot.orValue(false) == true
- $(spec).securityContext.runAsUser != 0
- $(spec).?automountServiceAccountToken.hasValue()
- $(spec).?volumes.orValue([]).$(every)(v, has(v.$(emptyDir|projected|hostPath|persistentVolumeClaim)))
- $(spec).?volumes.orValue([]).all(v, !has(v.configMap) || v.configMap.defaultMode $(is) 420)
- $(spec).?volumes.orValue([]).all(v, v.?emptyDir.?sizeLimit.orValue('1Gi') == '1Gi')
- $(spec).?tolerations.orValue([]).size() $(compares) 2
container-fact: !one
- c.image.$(startsWith|contains)('registry.example.com/')
- c.image.endsWith(':latest')
- c.image.split(':').size() == 2
- c.image.split(':')[1] $(is) 'latest'
- c.image.substring(c.image.lastIndexOf('/') + 1).startsWith('shop')
- c.image.find('[0-9]+[.][0-9]+') $(is) ''
- c.image.findAll('[a-z]+').size() $(compares) 4
- isSemver(c.image.split(':')[1]) && semver(c.image.split(':')[1]).major() > 1
- c.imagePullPolicy $(is) '$(Always|IfNotPresent)'
- c.terminationMessagePolicy == 'File' && c.terminationMessagePath $(is) '/dev/termination-log'
- has(c.resources) && has(c.resources.$(limits|requests))
- "'$(cpu|memory)' in c.resources.$(limits|requests)"
- c.resources.?requests.?cpu.orValue('') in ['100m', '250m', '500m', '1']
- c.resources.?limits.?memory.orValue('1Gi') $(is) '$(1Gi|1536Mi)'
- quantity(c.resources.requests.cpu).$(isLessThan|isGreaterThan)(quantity('0.25'))
- quantity(c.resources.?limits.?memory.orValue('0')).compareTo(quantity('1Gi')) $(compares) 0
- quantity(c.resources.?requests.?memory.orValue('0')).add(quantity('64Mi')).asApproximateFloat() > 2.5e8
- quantity(c.resources.?limits.?cpu.orValue('1')).isInteger()
- c.?ports.orValue([]).all(p, p.protocol == 'TCP' && p.containerPort > 1024)
- c.?ports.orValue([]).exists(p, has(p.hostPort))
- c.?env.orValue([]).$(every)(e, has(e.value))
- c.?env.orValue([]).all(e, e.?valueFrom.?fieldRef.?apiVersion.orValue('v1') $(is) 'v1')
- c.?securityContext.?readOnlyRootFilesystem == optional.of(true)
- "!c.securityContext.privileged"
- c.?volumeMounts.orValue([]).exists(m, m.mountPath.startsWith('/var/run/secrets/'))

fact-pod: !one
- $(pod-spec-fact)
- $(pod-spec-fact)
- $(pod-spec-fact)
- $(made-pod-fact)
made-pod-fact: !one
- object.spec.serviceAccountName $(is) 'default'
- object.spec.priority == 0 && object.spec.preemptionPolicy $(is) 'PreemptLowerPriority'
- object.spec.tolerations.exists(t, t.key == 'node.kubernetes.io/not-ready' && t.?tolerationSeconds.orValue(0) == 300)
- object.spec.?volumes.orValue([]).exists(v, v.name.startsWith('kube-api-access-'))
- has(object.metadata.generateName)
- "'$(pod-template-hash|controller-revision-hash|job-name|batch.kubernetes.io/job-name|apps.kubernetes.io/pod-index)' in object.metadata.labels"
- has(object.spec.$(hostname|affinity|activeDeadlineSeconds))

fact-workload: !one
- $(pod-spec-fact)
- $(workload-fact)
workload-fact: !one
- object.spec.replicas $(compares) $(1|2)
- object.spec.?replicas.orValue(1) % 2 == 1
- object.kind $(is) '$(Deployment|Job|StatefulSet)'
- object.spec.?strategy.?rollingUpdate.?maxSurge.orValue('') $(is) '25%'
- object.spec.?updateStrategy.?type.orValue('') $(is) 'RollingUpdate'
- object.spec.?revisionHistoryLimit.orValue(0) $(is) 10
- object.spec.?backoffLimit.orValue(6) == 6 && object.spec.?completions.orValue(0) $(compares) 1
- has(object.spec.$(suspend|progressDeadlineSeconds|selector|completionMode|persistentVolumeClaimRetentionPolicy))
- object.spec.?volumeClaimTemplates.orValue([]).all(t, t.spec.volumeMode $(is) 'Filesystem')
- object.spec.template.metadata.labels.?team == object.metadata.labels.?team
- oldObject == null || object.spec.replicas >= oldObject.spec.replicas

fact-service: !one
- object.spec.type $(is) '$(ClusterIP|NodePort|LoadBalancer)'
- object.spec.type in ['ClusterIP', 'NodePort']
- object.spec.sessionAffinity $(is) 'None'
- object.spec.?sessionAffinityConfig.?clientIP.?timeoutSeconds.orValue(0) $(is) 10800
- object.spec.ports.$(every)(p, p.protocol == 'TCP')
- object.spec.ports.$(every)(p, p.targetPort == p.port)
- object.spec.ports.$(every)(p, type(p.targetPort) == $(int|string))
- object.spec.ports.map(p, p.port).$(sum|min|max)() $(compares) 80
- object.spec.externalTrafficPolicy $(is) 'Cluster'
- object.spec.internalTrafficPolicy $(is) 'Cluster'
- object.spec.?allocateLoadBalancerNodePorts.orValue(false) == true
- object.spec.?clusterIP.orValue('') $(is) 'None'
- oldObject == null || oldObject.spec.type == object.spec.type

fact-claim: !one
- quantity(object.spec.resources.requests.storage).$(isLessThan|isGreaterThan)(quantity('$(1Gi|2G|5G)'))
- sign(quantity(object.spec.resources.requests.storage).sub(quantity('2Gi'))) $(compares) 0
- quantity(object.spec.resources.requests.storage).asInteger() % 1024 == 0
- object.spec.resources.requests.storage $(is) '$(1Gi|512Mi)'
- object.spec.resources.requests.storage.endsWith('Gi')
- object.spec.storageClassName $(is) 'fast'
- has(object.spec.storageClassName)
- object.spec.volumeMode $(is) 'Filesystem'
- "'ReadWriteMany' in object.spec.accessModes"
- object.spec.accessModes.indexOf('ReadWriteOnce') == 0
- oldObject == null || oldObject.spec.resources == object.spec.resources

fact-config-map: !one
- object.data.mode.$(lowerAscii|upperAscii|trim)() $(is) object.data.mode
- object.data.mode.charAt(1) $(is) 'a'
- object.data.mode.replace('a', 'o').indexOf('o') $(compares) 1
- "'%s-%d'.format([object.data.mode, object.data.size()]) $(is) 'fast-5'"
- format.$(dns1123Label|labelValue|qualifiedName)().validate(object.data.$(mode|version)).hasValue()
- int(object.data.size) $(compares) 12
- double(object.data.size) > 1.0
- isQuantity(object.data.size)
- isURL(object.data.url)
- url(object.data.url).$(getScheme|getHostname|getPort|getEscapedPath)().size() $(compares) 4
- url(object.data.url).getQuery().size() == 0
- isIP(object.data.address)
- ip(object.data.address).$(isLoopback|isGlobalUnicast)()
- ip(object.data.address).family() == 4
- cidr('$(10.0.0.0/8|192.168.0.0/16|0.0.0.0/0)').containsIP(object.data.address)
- isSemver(object.data.version$(|, true))
- semver(object.data.version).$(isLessThan|isGreaterThan)(semver('$(1.0.0|2.0.0)'))
- object.data.list.split(',').isSorted()
- object.data.list.split(',').join('').size() $(compares) 2
- sets.contains(['a', 'b'], object.data.list.split(',').map(x, x.trim()))
- object.data.$(every)(k, k.size() <= 4)
- object.data.transformList(k, v, v.size()).max() $(compares) 11
- oldObject == null || oldObject.data == object.data
