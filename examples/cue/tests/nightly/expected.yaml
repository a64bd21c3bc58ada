---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup-uploads
  namespace: shop
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers:
          - name: backup
            image: registry.example.com/platform/backup:1.2
            volumeMounts:
            - name: data
              mountPath: /data
              readOnly: true
          restartPolicy: OnFailure
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: uploads
  schedule: 30 1 * * *
