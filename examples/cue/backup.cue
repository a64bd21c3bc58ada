#Spec: {
	claim!:   string
	schedule: *"0 3 * * *" | string
}

request: {
	parent: {metadata: name: string, spec: #Spec}
	values: backupImage: string
}

response: children: [{
	apiVersion: "batch/v1"
	kind:       "CronJob"
	metadata: name: "backup-\(request.parent.metadata.name)"
	spec: {
		schedule: request.parent.spec.schedule
		jobTemplate: spec: template: spec: {
			restartPolicy: "OnFailure"
			containers: [{
				name:  "backup"
				image: request.values.backupImage
				volumeMounts: [{name: "data", mountPath: "/data", readOnly: true}]
			}]
			volumes: [{name: "data", persistentVolumeClaim: claimName: request.parent.spec.claim}]
		}
	}
}]
