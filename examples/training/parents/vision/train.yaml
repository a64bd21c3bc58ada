apiVersion: beget.dev/v1
kind: Job
metadata:
  name: train
  namespace: vision
spec:
  schedule: {cron: "0 2 * * *", timeZone: Europe/Oslo}
  image: registry.example.com/vision/trainer:3.1
  timeout: 12h
  parameters: {epochs: "20"}
  volumes:
  - {name: datasets, mountPath: /data}
  steps:
  - name: list-shards
    script: |
      #!/usr/bin/env python3
      import json, os
      with open("/tmp/shards", "w") as out:
          json.dump(sorted(os.listdir("/data/raw")), out)
    outputs: {shards: /tmp/shards}

  - name: preprocess
    needs: [list-shards]
    forEach: "{{steps.list-shards.outputs.shards}}"
    command: [preprocess, "/data/raw/{{item}}", "/data/clean/{{item}}"]
    retries: 2

  - name: trial
    needs: [preprocess]
    forEach: ["0.1", "0.01", "0.001"]
    command: [train, --rate, "{{item}}", --epochs, "{{parameters.epochs}}", --out, /tmp/model]
    resources:
      requests: {cpu: 4, memory: 16Gi}
      limits: {nvidia.com/gpu: 1}
    sharedMemory: 8Gi
    artifacts: {models: /tmp/model}
    timeout: 6h

  - name: pick-best
    needs: [trial]
    command: [pick-best, "{{steps.trial.artifacts.models}}", --out, /tmp/best]
    artifacts: {model: /tmp/best}

  - name: evaluate
    needs: [pick-best]
    command: [evaluate, "{{steps.pick-best.artifacts.model}}", --out, /tmp/accuracy]
    resources:
      limits: {nvidia.com/gpu: 1}
    outputs: {accuracy: /tmp/accuracy}

  - name: publish
    needs: [evaluate]
    when: "{{steps.evaluate.outputs.accuracy}} > 0.9"
    command: [publish, "{{steps.pick-best.artifacts.model}}"]

  finally:
  - name: notify
    command: [notify, "{{workflow.name}}", "{{workflow.status}}"]
