version: 1
kinds:
  Queue.example.com:
    webhook:
      url: http://127.0.0.1:8431/sync
      pure: true
      start: [python3, hook.py, "8431"]
    controller: controller.yaml
    # python3 hook.py schema > queue.schema.json
    schema: queue.schema.json
